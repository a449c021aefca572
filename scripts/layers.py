"""Checks the includes of src/ against docs/architecture.md.

They point only down the layers, and never from one format to another. No two files include each other's headers, even
by way of others. Only os/ and record/ see the operating system, and an optional library is seen from one place."""
import graphlib
import re
import sys
from collections import defaultdict
from pathlib import Path

LAYERS = [["weft", "os"], ["base"], ["model"], ["symbols"], ["decode"], ["import", "analysis"], ["diagnosis"], ["load"],
          ["query", "export", "record"], ["report"], ["api", "server", "cli"], ["manual", "main.c"]]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}
SOURCE = Path(__file__).resolve().parent.parent / "src"

# The headers of ISO C, and of the libraries that every platform has.
PORTABLE = re.compile(r"(assert|ctype|errno|float|inttypes|limits|math|setjmp|signal|std\w+|strings?|time|immintrin"
                      r"|sanitizer/\w+|archive\w*|editline/\w+|expat|iconv|jansson|libiberty/\w+|microhttpd|sqlite3"
                      r"|uni(case|str|width)|xxhash|zlib|zstd\w*)\.h")
OPTIONAL = {"dwarf.h": "symbols/libdw/", "elfutils/": "symbols/libdw/", "seccomp.h": "decode/linux/syscall_names.c"}


def may_include(user: Path, header: Path) -> bool:
    if user.parts[0] == header.parts[0] == "import" and len(user.parts) > 2:
        return user.parts[1] == header.parts[1]
    return user.parts[0] == header.parts[0] or RANKS.get(header.parts[0], len(LAYERS)) < RANKS[user.parts[0]]


def may_include_system(user: Path, header: str) -> bool:
    places = [place for prefix, place in OPTIONAL.items() if header.startswith(prefix)]
    return bool(PORTABLE.fullmatch(header)) or user.as_posix().startswith(tuple(places or ["os/posix/", "record/"]))


def main() -> int:
    faults: list[str] = []
    uses: dict[str, set[str]] = defaultdict(set)
    for path in sorted(SOURCE.rglob("*.[ch]")):
        user = path.relative_to(SOURCE)
        for bracket, header in re.findall(r'^#include ([<"])(.*)[>"]', path.read_text(), re.M):
            if not (may_include_system(user, header) if bracket == "<" else may_include(user, Path(header))):
                faults.append(f"src/{user} may not include {header}")
            if bracket == '"' and Path(header).with_suffix("") != user.with_suffix(""):
                uses[str(user.with_suffix(""))].add(str(Path(header).with_suffix("")))
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        faults.append("These include each other: " + ", ".join(reversed(cycle.args[1])))
    print("\n".join(faults) or "Includes follow the layers.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
