"""What `weft record` and its zones cost the program that is recorded."""
import os
import statistics
import subprocess

from inputs import CACHE, ROOT, WORKLOADS, compiled, with_dotnet
from timing import ROUNDS, verdict


def slowdown(weft: str, command: list[str]) -> float:
    """In percent, by the figure that the program prints first: the median over pairs of runs."""
    env = with_dotnet()

    def taken(*before: str) -> float:
        return float(subprocess.check_output([*before, *command], env=env, stderr=subprocess.DEVNULL).split()[0])
    return statistics.median(100 * (taken(weft, "record", "-o", f"{CACHE}/spin.zip", "--") / taken() - 1)
                             for _ in range(2 * ROUNDS - 1))


def record(weft: str) -> bool:
    for name in "Spin", "Service":
        subprocess.run([WORKLOADS / "dotnet/compile.sh", WORKLOADS / f"record/{name}.cs", CACHE / f"{name}.dll"],
                       env=with_dotnet(), check=True)
    programs = {"C": [str(compiled("record/spin.c", "-O2", "-pthread"))], ".NET": ["dotnet", f"{CACHE}/Spin.dll"]}
    figures = [(f"% slower: {name} on {label}", slowdown(weft, [*command, str(threads)]), 3)
               for name, command in programs.items()
               for label, threads in [("one core", 1), ("all cores", len(os.sched_getaffinity(0)))]]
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
