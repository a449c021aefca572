"""How Weft scales: with cores, with the size and shape of a trace, and under a cap on memory."""
import json
import os
import shlex
import re
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import inputs
from formats import FULL_LOAD
from inputs import CACHE, ROOT
from shapes import SHAPES
from timing import Command, best_seconds, peak_mb, rows, size_mb, verdict

COMMANDS = [[name] for name in ["info", "report", "why", "frames", "tasks", "cores", "threads", "gc", "allocs", "jit",
                                "exceptions", "locks", "runtime", "top", "tree", "slices", "io", "events"]]
COMMANDS += [["tree", "--bottom-up"], ["diff", "TRACE"], ["baseline", "--name", "bench", "-o", "/dev/null"],
             ["query", "--sql", "select count(*) from finding, slice_summary, function_summary"],
             *(["export", "--to", to, "-o", "-"] for to in "speedscope chrome perfetto pprof capture weft".split())]


def command_for(weft: str, trace: Path, words: list[str]) -> Command:
    return [weft, words[0], str(trace), *(str(trace) if word == "TRACE" else word for word in words[1:])]


def seconds_on_cores(command: Command, ours: list[int], rounds: int) -> list[float]:
    """On one core, on two, and twice at once with a core for each."""
    first, second, both = (["taskset", "-c", chosen, *command]
                           for chosen in (f"{ours[0]}", f"{ours[1]}", f"{ours[0]},{ours[1]}"))
    return best_seconds([first, both, ["sh", "-c", f"{shlex.join(first)} & {shlex.join(second)}; wait"]], rounds)


def cores(weft: str) -> bool:
    """The last column is what the machine gives two runs that share nothing, each on its own core."""
    least, ours = 1.7, sorted(os.sched_getaffinity(0))
    if len(ours) < 2:
        print("\nThe cores suite is skipped: there is only one.")
        return True
    cases = [(inputs.chrome_json(), ["info"]), (inputs.chrome_json(), ["slices"]), (inputs.nettrace(), ["gc"]),
             (inputs.nettrace(), ["report"]), (inputs.nettrace(), FULL_LOAD), (inputs.ctf(), ["info"]),
             (inputs.ctf(), FULL_LOAD)]
    print(f"\n{'two cores against one':56}{'ms':>7}{'ms':>7}{'times':>7}{'bar':>6}{'machine':>9}")
    all_met = True
    for trace, words in cases:
        one, two, apart = seconds_on_cores(command_for(weft, trace, words), ours, 11)
        all_met &= one / two >= least
        print(f"{trace.name + ' ' + ' '.join(words):56}{one * 1e3:7.0f}{two * 1e3:7.0f}{one / two:7.2f}{least:6}"
              f"{2 * one / apart:9.2f}{verdict(one / two >= least)}")
    return all_met


def serial_share(weft: str, report: Command) -> float:
    """By Weft's own samples of it. A pipeline calls slot_produce() and chores_do() for what any core may take. What a
    thread does in its turn, or as one of two halves, is serial, and the innermost of those frames decides."""
    recording = CACHE / "own.weft.zip"
    repeated = ["sh", "-c", 'for i in 1 2 3; do "$@"; done', "sh", *report]
    subprocess.run([weft, "record", "--rate", "2000", "-o", recording, "--", *repeated], check=True,
                   capture_output=True)
    sql = """select stack_text(stack_id) as frames, count(*) as count from sample where kind like 'cpu%' group by 1"""
    counts = {True: 0, False: 0}
    for row in rows(weft, "query", recording, "--sql", sql):
        found = re.search(r"\b(?:(slot_produce|chores_do)|job_work|half_run)\b", row["frames"] or "")
        counts[bool(found and found[1])] += row["count"]
    return counts[False] / sum(counts.values())


def serial(weft: str) -> bool:
    """What `report` leaves to one core, and what a second core gives it of what it gives two separate runs."""
    most_share, least_gain, ours = 0.15, 0.8, sorted(os.sched_getaffinity(0))
    if len(ours) < 2:
        print("\nThe serial suite is skipped: there is only one core.")
        return True
    kernel = inputs.kernel_ctf()
    traces = [inputs.nettrace(), inputs.etl(), inputs.ctf(), kernel and inputs.long_kernel_ctf(kernel),
              inputs.capture(), inputs.chrome_json(), inputs.perfetto(), inputs.perf()]
    print(f"\n{'report':24}{'serial':>8}{'bar':>6}{'predicted for 16':>18}{'second core':>13}{'bar':>6}")
    all_met = True
    for trace in filter(None, traces):
        report = command_for(weft, trace, ["report"])
        share, (one, two, apart) = serial_share(weft, report), seconds_on_cores(report, ours, 5)
        gain = one / two / (2 * one / apart)
        is_met = share <= most_share and gain >= least_gain
        all_met &= is_met
        print(f"{trace.name:24}{share:8.0%}{most_share:6.0%}{1 / (share + (1 - share) / 16):18.1f}{gain:13.2f}"
              f"{least_gain:6}{verdict(is_met)}", flush=True)
    return all_met


def pairs() -> Iterator[list[Path]]:
    """A trace, and one of ten times its size."""
    yield [inputs.chrome_json("tenth.json", 50), inputs.chrome_json()]
    yield [inputs.nettrace("tenth.nettrace", 121), inputs.nettrace()]
    yield [inputs.capture("tenth.capture", 5000), inputs.capture()]
    for write, *sizes in SHAPES:
        traces = [CACHE / f"{write.__name__}-{size}" for size in sizes]
        for trace, size in zip(traces, sizes):
            if not trace.exists():
                (CACHE / "making").write_text("".join(write(size)))
                (CACHE / "making").rename(trace)
        yield traces


def cost_of(command: Command) -> tuple[float, float]:
    """Seconds and megabytes."""
    began = time.perf_counter()
    mb = peak_mb(command)
    return time.perf_counter() - began, mb


def growth(weft: str) -> bool:
    """Shows the command that grows most, and all that miss. One that refuses a trace is left out."""
    most = 11
    print(f"\n{'ten times the input':60}{'ms':>7}{'x time':>8}{'x memory':>10}{'bar':>6}")
    all_met = True
    for traces in pairs():
        tenfold, lines = 10 * size_mb(traces[0]) / size_mb(traces[1]), []
        for words in COMMANDS:
            commands = [command_for(weft, trace, words) for trace in traces]
            try:
                (small, small_mb), (large, large_mb) = map(cost_of, commands)
            except subprocess.CalledProcessError as failure:
                if failure.returncode != 3:
                    raise
                continue
            if tenfold * large / small > most - 1:
                small, large = best_seconds(commands, 3)
            times, memory = tenfold * large / small, tenfold * large_mb / small_mb
            label = f"{traces[1].name} {' '.join(words[:3])}"[:59]
            lines.append((max(times, memory), f"{label:60}{large * 1e3:7.0f}{times:8.1f}{memory:10.1f}{most:6}"))
        for worst, line in [entry for entry in lines if entry[0] > most] or [max(lines)]:
            all_met &= worst <= most
            print(line + verdict(worst <= most), flush=True)
    return all_met


def start(weft: str) -> bool:
    most_ms = 100
    commands = {"--version": [weft, "--version"],
                "report on the example": [weft, "report", str(ROOT / "examples/net10-workstation.nettrace.gz")]}
    times = best_seconds(list(commands.values()))
    print(f"\n{'starting':40}{'ms':>7}{'bar':>6}")
    for label, took in zip(commands, times):
        print(f"{label:40}{took * 1e3:7.0f}{most_ms:6}{verdict(took * 1e3 <= most_ms)}")
    return max(times) * 1e3 <= most_ms


def viewer_cost(command: Command) -> tuple[float, float]:
    """Seconds and megabytes, until it has served what the overview and a screen of the timeline need."""
    began = time.perf_counter()
    with subprocess.Popen([*command, "--no-open"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = urllib.parse.urlsplit(next(word for line in server.stdout for word in line.split() if "://" in word))

            def get(path: str) -> bytes:
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return bytes(opener.open(f"http://{url.netloc}/api/{path}&{url.query}").read())

            get("overview?")
            whole, tracks = json.loads(get("trace?")), json.loads(get("tracks?"))
            levels = [f"{i}.{depth}" for i, track in enumerate(tracks["tracks"]) for depth in range(track["depth"])]
            get(f"tiles?start={whole['start_ts']}&end={whole['end_ts']}&width=1600&levels={','.join(levels[:100])}")
            status = Path(f"/proc/{server.pid}/status").read_text().split()
            return time.perf_counter() - began, int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6
        finally:
            server.terminate()


def capped_row(label: str, seconds: float, expected_seconds: float, mb: float) -> bool:
    times, most_times, most_mb = seconds / expected_seconds, 2, 2**30 / 1e6
    is_met = times <= most_times and mb <= most_mb
    print(f"{label:40}{seconds:7.1f}{times:12.2f}{most_times:6}{mb:10.0f}{most_mb:6.0f}{verdict(is_met)}", flush=True)
    return is_met


def capped(weft: str) -> bool:
    """Needs 25 GB of disk. The time for each byte is held against that of a small trace with no cap."""
    cap = ["--memory", "1G"]
    json_trace, ctf_trace = inputs.chrome_json("huge.json", 5000), inputs.ctf("huge-ctf", 3_600_000)
    totals = ["query", "--sql", "select sum(dur) n from slice"]
    cases = [(inputs.chrome_json(), json_trace, totals, int(inputs.chrome_totals(json_trace)["total_dur_ns"])),
             (inputs.ctf(), ctf_trace, ["query", "--sql", "select count(*) n from event"], 28 * 3_600_000)]
    print(f"\n{'under a cap of 1 GiB':40}{'s':>7}{'x per byte':>12}{'bar':>6}{'peak MB':>10}{'bar':>6}")
    all_met = True
    for small, large, counting, right in cases:
        for words in ["report"], counting:
            command = command_for(weft, large, words) + cap
            free, held = best_seconds([command_for(weft, small, words), command], 2)
            expected = free * size_mb(large) / size_mb(small)
            all_met &= capped_row(f"{large.name} {words[0]}", held, expected, peak_mb(command))
        (free, _), (held, mb) = viewer_cost([weft, "view", str(small)]), viewer_cost([weft, "view", str(large), *cap])
        all_met &= capped_row(f"{large.name} view", held, free * size_mb(large) / size_mb(small), mb)
        report = command_for(weft, large, ["report"])
        total = rows(weft, *command_for(weft, large, counting)[1:], *cap)[0]["n"]
        is_right = total == right and subprocess.check_output(report + cap) == subprocess.check_output(report)
        print(f"  its total and its report {'agree' if is_right else 'DISAGREE'} with the generator, and with no cap")
        all_met &= is_right
    return all_met
