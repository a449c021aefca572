#!/usr/bin/env python3
"""Runs clang-tidy on every C file, on all cores: tidy.py BUILD_FOLDER

A file is left out if it has passed before with the same input: its text and that of every header that it includes, its
flags, the configuration, clang-tidy and this script. Each pass is an empty file in ~/.cache/weft/tidy, named by the
hash of that input. A failure is never kept."""
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSES = Path(os.environ.get("WEFT_CACHE", Path.home() / ".cache/weft"), "tidy")
TIDY = Path(shutil.which("clang-tidy") or sys.exit("clang-tidy is not installed")).resolve()
WINDOWS_FOLDERS = [ROOT / "src/os/windows", ROOT / "src/record/windows", ROOT / "tests/programs/windows"]
WINDOWS_FLAGS = ["--target=x86_64-w64-windows-gnu", "-std=c17", "-D_GNU_SOURCE", "-D_UCRT", "-D_WIN32_WINNT=0x0A00",
                 '-DWEFT_VERSION="0"', f"-I{ROOT}/src", f"-I{ROOT}/include"]
KEPT_SECONDS = 30 * 24 * 3600


def files_named(pattern: str) -> list[Path]:
    return [path for folder in ("src", "tests", "examples") for path in (ROOT / folder).rglob(pattern)]


@functools.cache
def fingerprint(path: str) -> str:
    return f"{path} {hashlib.sha256(Path(path).read_bytes()).hexdigest()}"


def input_hashes(build: Path) -> dict[Path, str]:
    """Returns a hash for each file that the build compiles, which does not depend on where the checkout is."""
    database = build / "compile_commands.json"
    scan = [TIDY.with_name("clang-scan-deps"), "-compilation-database", database, "-format", "experimental-full"]
    scanned = subprocess.run(list(map(str, scan)), stdout=subprocess.PIPE, check=True).stdout
    inputs: dict[str, set[str]] = defaultdict(set)
    for unit in json.loads(scanned)["translation-units"]:
        inputs[unit["input-file"]].update(map(fingerprint, unit["file-deps"]))
    for entry in json.loads(database.read_text()):
        if entry["file"] in inputs:
            inputs[entry["file"]].add(entry["command"])
    settings = [Path(__file__).resolve(), TIDY, ROOT / ".clang-tidy", *files_named(".clang-tidy")]
    common = {fingerprint(str(path)) for path in settings} | {str(TIDY.stat().st_mtime)}
    return {Path(file): hashlib.sha256(repr(sorted(line.replace(str(ROOT), "") for line in lines | common)).encode())
            .hexdigest() for file, lines in inputs.items()}


def main(build: Path) -> bool:
    hashes = input_hashes(build)
    PASSES.mkdir(parents=True, exist_ok=True)

    def check(source: Path) -> str:
        record = PASSES / hashes[source] if source in hashes else None
        if record and record.exists():
            record.touch()
            return "unchanged"
        flags = ["--", *WINDOWS_FLAGS] if source.parent in WINDOWS_FOLDERS else ["-p", str(build)]
        done = subprocess.run([TIDY, "--quiet", source, *flags], capture_output=True, text=True)
        if done.returncode != 0:
            print(done.stdout + done.stderr, end="", flush=True)
            return "failed"
        return "passed"

    sources = sorted(files_named("*.c"), key=lambda path: -path.stat().st_size)
    results = list(ThreadPoolExecutor(len(os.sched_getaffinity(0))).map(check, sources))
    fingerprint.cache_clear()
    hashes_after = input_hashes(build) if "passed" in results else {}
    for source, result in zip(sources, results):
        if result == "passed" and source in hashes and hashes[source] == hashes_after.get(source):  # not edited since
            (PASSES / hashes[source]).touch()
    for record in PASSES.iterdir():
        if record.stat().st_mtime < time.time() - KEPT_SECONDS:
            record.unlink()
    print("clang-tidy:", ", ".join(f"{results.count(kind)} {kind}" for kind in ("passed", "unchanged", "failed")))
    return "failed" not in results


if __name__ == "__main__":
    sys.exit(__doc__ if len(sys.argv) != 2 else not main(Path(sys.argv[1]).resolve()))
