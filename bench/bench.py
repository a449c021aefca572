"""Times Weft beside md5sum on large inputs, and holds the ratios and peak memory against their bars.

    bench.py WEFT [SUITE...]

Inputs are made once and kept in $WEFT_BENCH_DIR, or else in ~/.cache/weft. Exits 1 if a bar is missed.
"""
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "bench/workloads"
CACHE = Path(os.environ.get("WEFT_BENCH_DIR") or Path.home() / ".cache/weft").resolve()
CORPUS = Path(os.environ.get("WEFT_CORPUS") or ROOT.parent / "shared/corpus")
ROUNDS = 5
FULL_LOAD = ["query", "--sql", "select max(ts) from event"]


@dataclass
class Case:
    words: list[str]
    most_ratio: float | None = None
    most_mb: float | None = None
    peer: list[str] | None = None
    least_speedup: float = 0
    is_right: Callable[[], bool] | None = None  # whether the answer agrees with an independent one


def rows(weft: str, *words: str | Path) -> list[dict[str, Any]]:
    tables = json.loads(subprocess.check_output([weft, *words, "--format", "json"], stderr=subprocess.DEVNULL))
    return list(next(iter(tables.values())))


def full_load_mb(weft: str, trace: Path) -> float:
    return 32 + 40 * int(rows(weft, "info", trace, "--table", "trace")[0]["events"]) / 1e6


def comparisons(weft: str, trace: Path) -> list[Case]:
    """Against the trace itself, so that `diff` loads it twice."""
    baseline = CACHE / "baseline.json"
    rows(weft, "baseline", trace, "--name", "bench", "-o", baseline)
    return [Case(["why"]), Case(["check", "--baseline", str(baseline)]), Case(["diff", str(trace)])]


def with_dotnet() -> dict[str, str]:
    folder = subprocess.check_output([ROOT / "scripts/conda", "dotnet"], text=True).strip()
    return {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}


def nettrace(weft: str) -> tuple[Path, list[Case]]:
    trace = CACHE / "big.nettrace"
    if not trace.exists():
        print(f"Recording {trace}; this takes a minute or two.", flush=True)
        subprocess.run([WORKLOADS / "dotnet/record.sh", "big", CACHE / "recording", "1210"], env=with_dotnet(),
                       check=True)
        (CACHE / "recording.nettrace").rename(trace)
    mb = full_load_mb(weft, trace)
    return trace, [Case(["info"]), Case(["gc"], 0.6, 85), Case(["report"], 1.2, mb),
                   Case(["export", "--to", "speedscope"], 2, mb), Case(FULL_LOAD, None, mb), *comparisons(weft, trace)]


def etl(weft: str) -> tuple[Path, list[Case]]:
    trace = CACHE / "slow-ppt.etl"
    if not trace.exists():
        if not (CORPUS / "etl/slow-ppt.zip").exists():
            print("\nThe ETL suite is skipped: it needs etl/slow-ppt.zip in $WEFT_CORPUS. See docs/performance.md.")
            return trace, []
        with zipfile.ZipFile(CORPUS / "etl/slow-ppt.zip") as archive:
            trace.write_bytes(archive.read(archive.namelist()[0]))
    mb = full_load_mb(weft, trace)
    return trace, [Case(["info"], 1, mb), Case(["cores"]), Case(["report"]), Case(FULL_LOAD, None, mb)]


def ctf(weft: str) -> tuple[Path, list[Case]]:
    trace = CACHE / "big-ctf"
    if not trace.exists():
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(WORKLOADS / "lttng", folder, dirs_exist_ok=True)
            user = []
            if os.getuid() == 0:  # whose daemon would be the system's
                shutil.chown(folder, "nobody")
                user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
            subprocess.run([*user, "./record.sh", "big", "big"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
            shutil.move(Path(folder, "big"), trace)
    mb = full_load_mb(weft, trace)
    return trace, [Case(["info"], 0.7, mb, ["babeltrace2", "-o", "dummy"], 20), Case(FULL_LOAD, None, mb)]


def capture(weft: str) -> tuple[Path, list[Case]]:
    trace = CACHE / "big.capture"
    if not trace.exists():
        subprocess.run([sys.executable, WORKLOADS / "capture/make_capture.py", CACHE / "making", "--frames", "50000"],
                       check=True, stdout=subprocess.DEVNULL)
        (CACHE / "making").rename(trace)
    mb = full_load_mb(weft, trace)
    return trace, [Case(["slices"], 1.5, mb), Case(["frames"]), Case(["report"]), Case(["export", "--to", "perfetto"])]


def compiled(source: str, *flags: str) -> Path:
    program = CACHE / Path(source).stem
    subprocess.run(["cc", "-D_GNU_SOURCE", *flags, WORKLOADS / source, "-o", program], check=True)
    return program


def chrome_json(name: str, megabytes: int) -> Path:
    trace = CACHE / name
    if not trace.exists():
        generator = compiled("chrome-json/make_chrome_json.c", "-O2")
        with open(CACHE / "making", "wb") as out, open(f"{trace}.tsv", "wb") as err:
            subprocess.run([generator, str(megabytes)], stdout=out, stderr=err, check=True)
        (CACHE / "making").rename(trace)
    return trace


def chrome(weft: str) -> tuple[Path, list[Case]]:
    trace, totals = chrome_json("big.json", 500), CACHE / "big.json.tsv"

    def has_totals() -> bool:
        right = dict(line.split("\t") for line in totals.read_text().splitlines())
        names = rows(weft, "slices", trace, "--table", "names", "--limit", "all")
        return (sum(name["total_dur"] for name in names) == int(right["total_dur_ns"])
                and sum(name["count"] for name in names) == int(right["slices_with_duration"]) + int(right["instants"])
                and all(f"{names[i]['total_dur']} {names[i]['name']}" == right[f"top{i + 1}"] for i in range(3)))

    return trace, [Case(["info"]), Case(["slices"], 0.9, 300, is_right=has_totals), Case(["report"])]


def perfetto(_weft: str) -> tuple[Path, list[Case]]:
    trace, making = CACHE / "big.pftrace", CACHE / "making.pftrace"
    if not trace.exists():
        print(f"Recording {trace}; this takes a minute.", flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            browser = subprocess.Popen(
                ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-port=0", f"--user-data-dir={profile}",
                 "--trace-startup", "--trace-startup-format=proto", "--trace-startup-duration=18",
                 f"--trace-startup-file={making}", f"{(WORKLOADS / 'chromium/index.html').as_uri()}#heavy"],
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            deadline = time.monotonic() + 180
            while not making.exists() and browser.poll() is None and time.monotonic() < deadline:
                time.sleep(1)
            browser.terminate()
            browser.wait()
        making.rename(trace)
    return trace, [Case(["info"]), Case(["slices"], 3, 2 * trace.stat().st_size / 1e6), Case(["report"])]


def perf(weft: str) -> tuple[Path, list[Case]]:
    trace = CACHE / "big.perf.data"
    if not trace.exists():
        workers = compiled("perf/workers.c", "-O1", "-g", "-fno-omit-frame-pointer", "-pthread")
        subprocess.run(["perf", "record", "-q", "-N", "-m", "2048", "-e", "cpu-clock/period=25000/", "-e",
                        "page-faults/period=1/", "-g", "--switch-events", "--sample-cpu", "-o", CACHE / "making",
                        workers, "5400"], check=True)
        (CACHE / "making").rename(trace)

    def agrees_with_perf() -> bool:
        report = subprocess.check_output(["perf", "report", "--stdio", "-q", "--no-children", "-g", "none", "--sort",
                                          "symbol", "-i", trace], text=True, stderr=subprocess.DEVNULL)
        theirs = [line.split() for line in report.splitlines() if line.strip()][:5]
        ours = rows(weft, "top", trace, "--table", "functions", "--limit", "5")
        return len(ours) == 5 and all(
            row["function"] == words[2] and abs(100 * row["self_share"] - float(words[0].rstrip("%"))) <= 0.01
            for row, words in zip(ours, theirs))

    return trace, [Case(["top"], 1, None, ["perf", "report", "--stdio", "-i"], is_right=agrees_with_perf),
                   Case(["threads"]), Case(["report"])]


SUITES: dict[str, Callable[[str], tuple[Path, list[Case]]]] = {
    suite.__name__: suite for suite in [nettrace, etl, ctf, capture, chrome, perfetto, perf]}


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def peak_mb(command: list[str]) -> float:
    """Through time(1), since a child of this process would start out with its peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def measure(weft: str, trace: Path, cases: list[Case]) -> bool:
    """The commands take turns, so that a slow spell of the machine falls on all alike."""
    if not cases:
        return True
    files = [path for path in [trace, *sorted(trace.rglob("*"))] if path.is_file()]
    commands = [["md5sum", *map(str, files)]] + [[weft, case.words[0], str(trace), *case.words[1:]] for case in cases]
    size_mb = sum(path.stat().st_size for path in files) / 1e6
    rounds = [[seconds(command) for command in commands] for _ in range(ROUNDS)]
    hash_time, *times = [min(taken[i] for taken in rounds) for i in range(len(commands))]
    print(f"\n{trace.name}: {size_mb:.0f} MB, md5sum {hash_time * 1e3:.0f} ms, best of {ROUNDS}")
    print(f"{'':40}{'ms':>7}{'x md5sum':>10}{'bar':>6}{'peak MB':>10}{'bar':>6}")
    all_met = True
    for case, command, best in zip(cases, commands[1:], times):
        ratio, mb = best / hash_time, peak_mb(command)
        met = ratio <= (case.most_ratio or ratio) and mb <= (case.most_mb or mb)
        all_met &= met
        label = " ".join(case.words).replace(f"{CACHE}/", "")
        print(f"{label:40}{best * 1e3:7.0f}{ratio:10.2f}{case.most_ratio or '':>6}{mb:10.0f}"
              f"{round(case.most_mb or 0) or '':>6}{'' if met else '  MISSED'}")
        if case.peer:
            speedup = seconds([*case.peer, str(trace)]) / best
            all_met &= speedup >= case.least_speedup
            print(f"  {speedup:.1f} times as fast as one run of {' '.join(case.peer)}"
                  f"{f'; bar {case.least_speedup}' if case.least_speedup else ''}"
                  f"{'' if speedup >= case.least_speedup else '  MISSED'}")
        if case.is_right:
            is_right = case.is_right()
            all_met &= is_right
            print(f"  its answer {'agrees' if is_right else 'DISAGREES'} with the independent one")
    return all_met


def viewer(weft: str) -> bool:
    script = ROOT / "web/bench.js"
    traces = [chrome_json("big.json", 500), chrome_json("tenth.json", 50)]
    sys.stdout.flush()
    return subprocess.run(["node", script, *traces],
                          env={**os.environ, "WEFT_BUILD": str(Path(weft).resolve().parent)}).returncode == 0


def slowdown(weft: str, command: list[str]) -> float:
    """In percent, by the program's own clock: the median over pairs of runs."""
    env = with_dotnet()

    def taken(*before: str) -> float:
        return float(subprocess.check_output([*before, *command], env=env, stderr=subprocess.DEVNULL).split()[0])
    return statistics.median(100 * (taken(weft, "record", "-o", f"{CACHE}/spin.zip", "--") / taken() - 1)
                             for _ in range(2 * ROUNDS - 1))


def record(weft: str) -> bool:
    subprocess.run([WORKLOADS / "dotnet/compile.sh", WORKLOADS / "record/Spin.cs", CACHE / "Spin.dll"],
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
        print(f"{label:40}{figure:7.2f}{bar:6}{'' if figure <= bar else '  MISSED'}")
    return all(figure <= bar for _, figure, bar in figures)


def main(weft: str, *names: str) -> int:
    others = {"viewer": viewer, "record": record}
    known = [*SUITES, *others]
    if not set(names) <= set(known):
        sys.exit(f"The suites are: {' '.join(known)}")
    CACHE.mkdir(parents=True, exist_ok=True)
    met = [others[name](weft) if name in others else measure(weft, *SUITES[name](weft)) for name in names or known]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
