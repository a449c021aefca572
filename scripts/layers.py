"""Fails if an include in src/ points up or sideways through the layers, or from one format to another."""
import re
import sys
from pathlib import Path

LAYERS = [["weft", "os"], ["base"], ["model"], ["decode"], ["import", "symbols", "analysis"], ["diagnosis"], ["load"],
          ["query", "export", "record"], ["report"], ["api", "server"], ["cli"], ["manual"]]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}
SOURCE = Path(__file__).resolve().parent.parent / "src"


def is_allowed(user: tuple[str, ...], used: tuple[str, ...]) -> bool:
    if user[0] == used[0] == "import" and len(user) > 2:
        return user[1] == used[1]
    return user[0] == used[0] or RANKS.get(used[0], len(LAYERS)) < RANKS[user[0]]


def main() -> int:
    faults = [f"src/{path.relative_to(SOURCE)} may not include {header}"
              for path in sorted(SOURCE.rglob("*.[ch]"))
              for header in re.findall(r'^#include "(.*)"', path.read_text(), re.M)
              if not is_allowed(path.relative_to(SOURCE).parts, Path(header).parts)]
    print("\n".join(faults) or "Includes follow the layers.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
