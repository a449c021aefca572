"""What `weft record` and its zones cost the program that is recorded."""
import os
import statistics
import subprocess
from pathlib import Path

from causes import built
from inputs import CACHE, ROOT, WORKLOADS, compiled, with_dotnet
from timing import ROUNDS, verdict


def slowdown(weft: str, command: list[str]) -> float:
    """In percent, by the figure that the program prints first: the median over pairs of runs."""
    env = with_dotnet()

    def taken(*before: str) -> float:
        return float(subprocess.check_output([*before, *command], env=env, stderr=subprocess.DEVNULL).split()[0])
    return statistics.median(100 * (taken(weft, "record", "-o", f"{CACHE}/spin.zip", "--") / taken() - 1)
                             for _ in range(2 * ROUNDS - 1))


def whole_slowdown(weft: str, program: Path, counts_rounds: bool = False) -> float:
    """In percent, from the program's start to its exit, as a shell that is recorded with it sees them. One that runs
    for a set time goes by the number of rounds that it prints."""
    def taken(*before: str) -> float:
        words = subprocess.check_output([*before, "bash", "-c", 'TIMEFORMAT=%R; { time "$0"; } 2>&1', program],
                                        stderr=subprocess.DEVNULL).split()
        return 1 / float(words[0]) if counts_rounds else float(words[1 if words[0].isdigit() else 0])
    return statistics.median(100 * (taken(weft, "record", "-o", f"{CACHE}/spin.zip", "--") / taken() - 1)
                             for _ in range(4 * ROUNDS + 1))


def record(weft: str) -> bool:
    for name in "Spin", "Service":
        subprocess.run([WORKLOADS / "dotnet/compile.sh", WORKLOADS / f"record/{name}.cs", CACHE / f"{name}.dll"],
                       env=with_dotnet(), check=True)
    programs = {"C": [str(compiled("record/spin.c", "-O2", "-pthread"))], ".NET": ["dotnet", f"{CACHE}/Spin.dll"]}
    figures = [(f"% slower: {name} on {label}", slowdown(weft, [*command, str(threads)]), 3)
               for name, command in programs.items()
               for label, threads in [("one core", 1), ("all cores", len(os.sched_getaffinity(0)))]]
    known = built("known") / "bin"
    figures += [(f"% slower: {name}, which {does}", whole_slowdown(weft, known / name, name == "journal"), 3)
                for name, does in [("ledger", "locks"), ("tiles", "faults"), ("journal", "syncs")]]
    zone_cost = compiled("record/zone_cost.c", "-O2", "-pthread", f"-I{ROOT}/include")
    off, ring, stream = map(float, subprocess.check_output([zone_cost, CACHE / "cost.zones"]).split())
    (CACHE / "cost.zones").unlink()
    figures += [("ns for a zone while off", off, 1), ("ns beyond its clock reads, to a ring", ring, 5),
                ("ns beyond its clock reads, to a stream", stream, 5)]
    print(f"\n{'recording':40}{'figure':>7}{'bar':>6}")
    for label, figure, bar in figures:
        print(f"{label:40}{figure:7.2f}{bar:6}{verdict(figure <= bar)}")
    service = slowdown(weft, ["dotnet", f"{CACHE}/Service.dll"])
    print(f"{'% more CPU for a request to a service':40}{service:7.2f}")
    return all(figure <= bar for _, figure, bar in figures)
