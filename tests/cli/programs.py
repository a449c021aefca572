"""Compiles the programs that tests run and record."""
import functools
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import ROOT

FOLDER = tempfile.TemporaryDirectory()
os.chmod(FOLDER.name, 0o755)  # some tests run them as another user


@functools.cache
def compiled(source, *flags, compiler="cc"):
    program = Path(tempfile.mkdtemp(dir=FOLDER.name), Path(source).stem)
    program.parent.chmod(0o755)
    subprocess.run([compiler, "-O2", "-g", "-pthread", "-I", ROOT / "include", *flags, ROOT / source, "-o", program],
                   check=True)
    return program


def game():
    return compiled("examples/game.c")


def workers():
    return compiled("bench/workloads/perf/workers.c", "-D_GNU_SOURCE")


@functools.cache
def from_conda(program):
    """Its folder."""
    found = subprocess.run([ROOT / "scripts/conda", program, "--installed"], capture_output=True, text=True)
    if found.returncode:
        pytest.skip(f"no {program}; `scripts/conda {program}` installs it")
    return Path(found.stdout.strip())


@functools.cache
def dotnet_program(source, *flags):
    """The command that runs it, and its environment."""
    environment = {**os.environ, "PATH": f"{from_conda('dotnet')}:{os.environ['PATH']}",
                   "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    program = Path(tempfile.mkdtemp(dir=FOLDER.name), Path(source).stem + ".dll")
    program.parent.chmod(0o755)
    subprocess.run([ROOT / "bench/workloads/dotnet/compile.sh", ROOT / source, program, *flags], env=environment,
                   check=True)
    return ["dotnet", program], environment


def dotnet_workload():
    return dotnet_program("bench/workloads/dotnet/Workload.cs")
