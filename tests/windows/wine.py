"""What the tests of weft.exe share: programs for Windows, and the build for Linux to compare with."""
import functools
import os
import subprocess
import tempfile
import time
from pathlib import Path

from harness import ROOT
from programs import FOLDER

WINE = ROOT / "scripts/wine"
LINUX_WEFT = Path(os.environ.get("WEFT_LINUX_BUILD", ROOT / "build")) / "weft"
GAME = ROOT / "examples/game.capture.gz"
GCC = ["x86_64-w64-mingw32-gcc-win32"]


@functools.cache
def for_windows(source, name, *words):
    """Compiles a file with gcc, or with the compiler that the words start with."""
    program = Path(tempfile.mkdtemp(dir=FOLDER.name), name)
    compiler, flags = (words[:1], words[1:]) if words and not words[0].startswith("-") else (GCC, words)
    before = [flag for flag in flags if not flag.startswith("-l")]
    subprocess.run([*compiler, "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers", "-I",
                    ROOT / "include", *before, ROOT / source, "-o", program,
                    *(flag for flag in flags if flag.startswith("-l"))], check=True)
    return program


def other_process():
    return for_windows("tests/programs/windows/other_process.c", "other_process.exe", "-lws2_32")


def output(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, timeout=120, stdin=subprocess.DEVNULL, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
