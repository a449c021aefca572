"""Times Weft beside md5sum and the peers on a large trace of each format."""
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs
import shapes
from inputs import CACHE
from timing import ROUNDS, best_seconds, md5sum, peak_mb, rows, seconds, size_mb, verdict

# perf counts an inlined call for the function that it lies in.
HOTTEST_SYMBOLS = """with recursive up(id, weight) as (
    select stack_id, sum(weight) from sample where kind like 'cpu-clock%' group by 1
    union all select parent_id, weight from up join stack using (id) where inlined)
select function, 1.0 * sum(weight) / (select sum(weight) from sample where kind like 'cpu-clock%') as self_share
from up join stack using (id) where not coalesce(inlined, 0) group by 1 order by 2 desc limit 5"""
FULL_LOAD = ["query", "--sql", "select max(ts) from event"]


@dataclass
class Case:
    words: list[str]
    most_ratio: float | None = None
    most_mb: float | None = None
    peer: list[str] | None = None
    least_speedup: float = 0
    is_right: Callable[[], bool] | None = None  # whether the answer agrees with an independent one
    label: str = ""


def measure(weft: str, trace: Path, cases: list[Case], source: Path | None = None) -> bool:
    """The times are held against md5sum of `source`, if there is one."""
    commands = [[weft, case.words[0], str(trace), *case.words[1:]] for case in cases]
    hash_time, *times = best_seconds([md5sum(source or trace), *commands])
    print(f"\n{trace.name}: {size_mb(trace):.0f} MB, md5sum {f'of {source.name} ' if source else ''}"
          f"{hash_time * 1e3:.0f} ms, best of {ROUNDS}")
    print(f"{'':40}{'ms':>7}{'x md5sum':>10}{'bar':>6}{'peak MB':>10}{'bar':>6}")
    all_met = True
    for case, command, best in zip(cases, commands, times):
        ratio, mb = best / hash_time, peak_mb(command)
        met = ratio <= (case.most_ratio or ratio) and mb <= (case.most_mb or mb)
        all_met &= met
        label = case.label or " ".join(case.words).replace(f"{CACHE}/", "")
        print(f"{label:40}{best * 1e3:7.0f}{ratio:10.2f}{case.most_ratio or '':>6}{mb:10.0f}"
              f"{round(case.most_mb or 0) or '':>6}{verdict(met)}")
        if case.peer:
            speedup = seconds([*case.peer, str(trace)]) / best
            all_met &= speedup >= case.least_speedup
            print(f"  {speedup:.1f} times as fast as one run of {' '.join(case.peer)}"
                  f"{f'; bar {case.least_speedup}' if case.least_speedup else ''}"
                  f"{verdict(speedup >= case.least_speedup)}")
        if case.is_right:
            is_right = case.is_right()
            all_met &= is_right
            print(f"  its answer {'agrees' if is_right else 'DISAGREES'} with the independent one")
    return all_met


def full_load_mb(weft: str, trace: Path) -> float:
    return 32 + 40 * int(rows(weft, "info", trace, "--table", "trace")[0]["events"]) / 1e6


def comparisons(weft: str, trace: Path) -> list[Case]:
    """Against the trace itself, so that `diff` loads it twice."""
    baseline = CACHE / "baseline.json"
    rows(weft, "baseline", trace, "--name", "bench", "-o", baseline)
    return [Case(["why"]), Case(["check", "--baseline", str(baseline)]), Case(["diff", str(trace)])]


def nettrace(weft: str) -> bool:
    trace = inputs.nettrace()
    mb = full_load_mb(weft, trace)
    return measure(weft, trace, [Case(["info"]), Case(["gc"], 0.6, 85), Case(["report"], 0.4, 130),
                                 Case(["export", "--to", "speedscope"], 2, mb), Case(FULL_LOAD, None, mb),
                                 Case(["export", "--to", "weft", "-o", "-"], 1.5), *comparisons(weft, trace)])


def etl(weft: str) -> bool:
    trace = inputs.etl()
    if not trace:
        print("\nThe ETL suite is skipped: it needs etl/slow-ppt.zip in $WEFT_CORPUS. See docs/performance.md.")
        return True
    mb = full_load_mb(weft, trace)
    return measure(weft, trace, [Case(["info"], 1, mb), Case(["cores"]), Case(["report"], 1.3, 50),
                                 Case(FULL_LOAD, None, mb)])


def ctf(weft: str) -> bool:
    trace = inputs.ctf()
    mb = full_load_mb(weft, trace)
    cases = [Case(["info"], 0.7, mb, ["babeltrace2", "-o", "dummy"], 20), Case(["report"], 0.3, 100),
             Case(FULL_LOAD, None, mb)]
    return measure(weft, trace, cases)


def kernel(weft: str) -> bool:
    trace = inputs.kernel_ctf()
    if not trace:
        print("\nThe kernel suite is skipped: it needs ctf/kernel-apt.tar.zst in $WEFT_CORPUS.")
        return True
    cases = [Case(["info"], peer=["babeltrace2", "-o", "dummy"], least_speedup=10), Case(["report"], 2)]
    return all([measure(weft, trace, cases), measure(weft, inputs.long_kernel_ctf(trace), cases)])


def capture(weft: str) -> bool:
    trace = inputs.capture()
    return measure(weft, trace, [Case(["slices"], 1.5, full_load_mb(weft, trace)), Case(["frames"]),
                                 Case(["report"], 1.2, 180), Case(["export", "--to", "perfetto"])])


def chrome(weft: str) -> bool:
    trace = inputs.chrome_json()

    def has_totals() -> bool:
        right = inputs.chrome_totals(trace)
        names = rows(weft, "slices", trace, "--table", "names", "--limit", "all")
        return (sum(name["total_dur"] for name in names) == int(right["total_dur_ns"])
                and sum(name["count"] for name in names) == int(right["slices_with_duration"]) + int(right["instants"])
                and all(f"{names[i]['total_dur']} {names[i]['name']}" == right[f"top{i + 1}"] for i in range(3)))

    return measure(weft, trace, [Case(["info"]), Case(["slices"], 0.9, 300, is_right=has_totals),
                                 Case(["report"], 0.5, 230), Case(["export", "--to", "perfetto", "-o", "-"], 1.5, 300)])


def compressed(weft: str) -> bool:
    source = inputs.chrome_json()
    return all([measure(weft, inputs.packed(source, ".gz", "gzip", "-1"), [Case(["report"], 1, 260)], source),
                measure(weft, inputs.packed(source, ".zst", "zstd", "-3"), [Case(["report"], 0.8, 260)], source)])


def overlaps(weft: str) -> bool:
    """SQL that goes through pairs of slices, of which there are a million."""
    most_seconds, trace = 2, CACHE / "million.json"
    if not trace.exists():
        trace.write_text("".join(shapes.names(10**6)))
    statements = {"each with those that it overlaps": "select count(*) from slice a, overlapping('slice', a.ts, a.dur)",
                  "each with the next": "select max((select min(ts) from slice b where b.ts > a.ts)) from slice a"}
    times = best_seconds([[weft, "query", str(trace), "--sql", sql] for sql in statements.values()], 3)
    print(f"\n{'a million slices, with their loading':40}{'ms':>7}{'bar':>6}")
    for label, took in zip(statements, times):
        print(f"{label:40}{took * 1e3:7.0f}{most_seconds * 1000:6}{verdict(took <= most_seconds)}")
    return max(times) <= most_seconds


def saved(weft: str) -> bool:
    """The .weft file of the JSON, and SQL over its slices."""
    source, trace = inputs.chrome_json(), CACHE / "big.weft"
    rows(weft, "export", source, "-o", trace)
    statements = {
        "a filter by length": "select count(*), sum(dur) from slice where dur > 100000",
        "a filter by pattern": "select count(*), sum(dur) from slice where name like '%layout%'",
        "a group-by of names": "select name, count(*), sum(dur) from slice group by name",
        "a group-by of threads and names": "select utid, name, count(*), max(dur) from slice group by utid, name",
        "a join of each slice to its parent": "select sum(p.dur) from slice s join slice p on p.id = s.parent_id"}
    queries = [Case(["query", "--sql", sql], 1, label=label) for label, sql in statements.items()]
    return measure(weft, trace, [Case(["info"], 0.05), Case(["slices"]), *queries], source)


def perfetto(weft: str) -> bool:
    trace = inputs.perfetto()
    return measure(weft, trace, [Case(["info"]), Case(["slices"], 3, 2 * size_mb(trace)),
                                 Case(["report"], 1, size_mb(trace))])


def perf(weft: str) -> bool:
    trace = inputs.perf()

    def agrees_with_perf() -> bool:
        report = subprocess.check_output(["perf", "report", "--stdio", "-q", "--no-children", "-g", "none", "--sort",
                                          "symbol", "-i", trace], text=True, stderr=subprocess.DEVNULL)
        theirs = [line.split() for line in report.splitlines() if line.strip()][:5]
        ours = rows(weft, "query", trace, "--sql", HOTTEST_SYMBOLS)
        return len(ours) == 5 and all(
            row["function"] == words[2] and abs(100 * row["self_share"] - float(words[0].rstrip("%"))) <= 0.01
            for row, words in zip(ours, theirs))

    return measure(weft, trace, [Case(["top"], 1, None, ["perf", "report", "--stdio", "-i"], is_right=agrees_with_perf),
                                 Case(["threads"]), Case(["report"], 0.6, size_mb(trace))])


def symbols(weft: str) -> bool:
    """A command that shows no names is held against the same on a copy of the program that has no DWARF."""
    most_ratio = 1.1
    trace, bare = inputs.own_profile()
    met = measure(weft, trace, [Case(["tree"], peer=["perf", "report", "--stdio", "--inline", "-i"], least_speedup=10),
                                Case(["top", "--lines"])])
    info = [weft, "info", str(trace)]
    with_dwarf, without = best_seconds([info, [*info, "--symbols", str(bare)]], 15)
    print(f"info takes {with_dwarf / without:.2f} times as long as with no DWARF; bar {most_ratio}"
          f"{verdict(with_dwarf <= most_ratio * without)}")
    return met and with_dwarf <= most_ratio * without
