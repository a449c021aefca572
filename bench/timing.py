"""Runs commands, for their time, their peak memory or their rows."""
import json
import subprocess
import time
from pathlib import Path
from typing import Any

ROUNDS = 5
Command = list[str]


def rows(weft: str, *words: str | Path) -> list[dict[str, Any]]:
    tables = json.loads(subprocess.check_output([weft, *words, "--format", "json"], stderr=subprocess.DEVNULL))
    return list(next(iter(tables.values())))


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def best_seconds(commands: list[Command], rounds: int = ROUNDS) -> list[float]:
    """The commands take turns, so that a slow spell of the machine falls on all alike."""
    return [min(times) for times in zip(*([seconds(command) for command in commands] for _ in range(rounds)))]


def peak_mb(command: Command) -> float:
    """Through time(1), since a child of this process would start out with its peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def files_of(trace: Path) -> list[Path]:
    return [path for path in [trace, *sorted(trace.rglob("*"))] if path.is_file()]


def size_mb(trace: Path) -> float:
    return sum(path.stat().st_size for path in files_of(trace)) / 1e6


def md5sum(trace: Path) -> Command:
    return ["md5sum", *map(str, files_of(trace))]


def verdict(is_met: bool) -> str:
    return "" if is_met else "  MISSED"
