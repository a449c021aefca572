"""Checks src/ against docs/architecture.md: layers.py BUILD_FOLDER

Includes point only down the layers, and never from one format to another. Only the folders for one system see it,
nothing else asks which it is, and an optional library is seen from one place. No two files call each other, even by
way of others."""
import graphlib
import json
import re
import subprocess
import sys
from pathlib import Path

LAYERS = [["weft", "os"], ["base"], ["model"], ["symbols"], ["decode"], ["import", "analysis"], ["diagnosis"], ["load"],
          ["query", "export", "record"], ["report"], ["api", "server", "mcp", "cli"], ["manual", "main.c"]]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}
SOURCE = Path(__file__).resolve().parent.parent / "src"

# The headers of ISO C, strings.h, and those of the libraries that every platform has.
PORTABLE = re.compile(r"(assert|ctype|errno|float|inttypes|limits|math|setjmp|signal|std\w+|strings?|time|immintrin"
                      r"|sanitizer/\w+|archive\w*|expat|iconv|jansson|libiberty/\w+|microhttpd|sqlite3"
                      r"|isa-l/igzip_lib|uni(case|str|width)|xxhash|zlib|zstd\w*)\.h")
SIDES = "os/posix/", "os/linux/", "os/unix/", "os/windows/", "record/linux/", "record/windows/"
OPTIONAL = {"dwarf.h": "symbols/libdw/", "elfutils/": "symbols/libdw/", "gelf.h": "symbols/libdw/",
            "libelf.h": "symbols/libdw/", "seccomp.h": "decode/linux/syscall_names.c"}


def may_include(user: Path, header: Path) -> bool:
    if ".." in header.parts:
        return False
    if header.as_posix().startswith(SIDES) and not user.as_posix().startswith(SIDES):
        return False
    if user.parts[0] == header.parts[0] == "import" and len(user.parts) > 2:
        return user.parts[1] == header.parts[1]
    return user.parts[0] == header.parts[0] or RANKS.get(header.parts[0], len(LAYERS)) < RANKS[user.parts[0]]


def may_include_system(user: Path, header: str) -> bool:
    places = [place for prefix, place in OPTIONAL.items() if header.startswith(prefix)]
    return bool(PORTABLE.fullmatch(header)) or user.as_posix().startswith(tuple(places or SIDES))


def include_faults() -> list[str]:
    return [f"src/{user} may not include {header}"
            for user in sorted(path.relative_to(SOURCE) for path in SOURCE.rglob("*.[ch]"))
            for bracket, header in re.findall(r'^\s*#\s*include\s*([<"])([^>"]*)', (SOURCE / user).read_text(), re.M)
            if not (may_include_system(user, header) if bracket == "<" else may_include(user, Path(header)))]


def condition_faults() -> list[str]:
    return [f"src/{path.relative_to(SOURCE)} may not ask which system it is on"
            for path in sorted(SOURCE.rglob("*.[ch]")) if not path.is_relative_to(SOURCE / "os")
            if re.search(r"\b(_WIN32|_WIN64|__MINGW32__|_MSC_VER|__APPLE__|__linux__)\b", path.read_text())]


def cycle_faults(build: Path) -> list[str]:
    """Reads from the objects which file uses which."""
    owners: dict[str, str] = {}
    needs: dict[str, set[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(SOURCE):
            continue
        file = source.relative_to(SOURCE).as_posix()
        listing = subprocess.check_output(["nm", "-gP", re.findall(r" -o (\S+)", entry["command"])[-1]],
                                          cwd=entry["directory"], text=True)
        symbols = [line.split()[:2] for line in listing.splitlines()]
        owners.update((name, file) for name, kind in symbols if kind != "U")
        needs[file] = {name for name, kind in symbols if kind == "U"}
    del needs["report/commands.c"]  # the list of commands, which one of them, `report`, goes through
    uses = {file: {owners[name] for name in names if name in owners} for file, names in needs.items()}
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        return ["Each of these files uses the next: " + ", ".join(reversed(cycle.args[1]))]
    return []


def main(build: Path) -> int:
    faults = include_faults() + condition_faults() + cycle_faults(build)
    print("\n".join(faults) or "The source follows the layers.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(__doc__ if len(sys.argv) != 2 else main(Path(sys.argv[1])))
