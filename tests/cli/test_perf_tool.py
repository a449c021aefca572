"""What the real perf prints of a program that the tests start, against its own perf.data."""
import os
import random
import re
import shutil
import subprocess
from collections import Counter

import pytest

from harness import ROOT, health, query, value

EVENTS = ["-e", "cpu-clock/period=500000/", "-e", "page-faults/period=7/"]
EXTRAS = ["-k", "mono", "-d", "-W", "--sample-cpu", "--switch-events", "--user-regs=sp", "--intr-regs=sp"]
SHOWN = [f"--show-{kind}-events" for kind in "task mmap switch lost namespace cgroup bpf text-poke".split()]
OTHER_FIELDS = "misc tod addr data_src weight iregs uregs insn insnlen flags srcline symoff dso".split()


def perf(*words):
    return subprocess.run(["perf", *map(str, words)], capture_output=True, env={**os.environ, "LC_ALL": "C"})


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("perf") / "named"
    subprocess.run(["cc", "-g", "-O1", "-fno-omit-frame-pointer", "-pthread", "-D_GNU_SOURCE", "-o", path,
                    ROOT / "tests/programs/named_threads.c"], check=True)
    if not shutil.which("perf") or perf("record", "-N", *EVENTS, *EXTRAS, "-o", f"{path}.try", "true").returncode:
        pytest.skip("perf is not installed, or may not record here")
    return path


def record(program, name, *options):
    path = program.with_name(name)
    assert perf("record", "-N", *EVENTS, *options, "-o", path, program).returncode == 0
    return path


@pytest.fixture(scope="module", params=["stacks", "flat"])
def recording(program, request):
    return record(program, request.param, *EXTRAS, *["-g"] * (request.param == "stacks"))


def script(recording, *options):
    limit = ["--max-stack=1"] * ("srcline" in " ".join(options))  # perf dies if it seeks the line of a stray address
    done = perf("script", "-i", recording, *options, *limit)
    assert done.returncode == 0, done.stderr
    path = recording.with_suffix(".txt")
    path.write_bytes(done.stdout)
    return path


# Code with no frame pointer can give a stack that loops, and so is cut.
TROUBLE = "(select count(*) from health where severity != 'info' and name != 'truncated_stacks')"


def samples(path):
    """Functions are compared only in the program, since perf and Weft may pick different aliases in a library. perf
    does not always print that `inner` was inlined into `add`."""
    names = "time pid tid cpu event period sym comm".split()
    rows = query(path, "select ts, pid, tid, cpu, kind, weight, "
                       "case when function in ('add', 'inner') then 'add' when function = 'face' then 'face' end, "
                       f"t.name, {TROUBLE} from sample left join thread t using (utid) left join process using (upid) "
                       "left join stack s on s.id = stack_id")
    assert {row[-1] for row in rows} == {0}
    return [dict(zip(names, row)) for row in rows]


@pytest.fixture(scope="module")
def truth(recording):
    return samples(recording)


def assert_same(path, truth, fields, ns_each=1000):
    kept = [name for name in ("time", "tid", "cpu", "period", "sym") if name in fields]
    kept += ["event"] * ({"event", "period"} <= fields) + [name for name in ("pid", "comm") if {name, "tid"} <= fields]

    def tally(rows):
        return Counter(tuple(row[name] // ns_each if name == "time" else row[name] for name in kept) for row in rows)

    assert tally(samples(path)) == tally(truth)


USUAL = {"comm", "tid", "cpu", "time", "period", "event", "sym"}


@pytest.mark.parametrize("options", [[], ["--header", "-I"], ["-G"], ["--no-inline"], ["-F", "+srccode"], SHOWN,
                                     ["-F", ",".join(f"+{field}" for field in OTHER_FIELDS), *SHOWN],
                                     *([option] for option in SHOWN[:3])], ids=lambda words: " ".join(words)[:40])
def test_the_usual_fields_and_all_that_can_be_shown(recording, truth, options):
    assert_same(script(recording, *options), truth, USUAL)


def test_rounds(recording, truth):
    """perf then leaves its records unsorted, and may name a sample before it has seen the map or the thread."""
    assert_same(script(recording, "--show-round-events", *SHOWN[:2]), truth, USUAL - {"sym", "comm"})


def test_nanoseconds_and_the_latency_format(recording, truth):
    assert_same(script(recording, "--ns", "-F", "+pid"), truth, USUAL | {"pid"}, ns_each=1)
    assert_same(script(recording, "-L"), truth, USUAL - {"comm"})


@pytest.mark.parametrize("option", ["--reltime", "--deltatime"])
def test_relative_times(recording, truth, option):
    assert [row["time"] for row in samples(script(recording, option, "--ns"))] == [
        row["time"] - truth[0]["time"] for row in truth]


@pytest.mark.parametrize("seed", range(40))
def test_any_choice_of_fields(recording, truth, seed):
    chance = random.Random(seed)
    fields = {name for name in "comm tid cpu time period event".split() if chance.random() < .55}
    fields |= {"pid"} if "tid" in fields and chance.random() < .5 else set()
    if chance.random() < .85 or not fields & {"time", "cpu", "pid"}:
        fields |= {"ip", "sym"} | {name for name in OTHER_FIELDS if chance.random() < .2}
    shown = [option for option in SHOWN[:3] if chance.random() < .25]
    print("-F", ",".join(sorted(fields)), *shown)
    assert_same(script(recording, "-F", ",".join(fields), *shown), truth, fields)


def test_inlined_calls_are_frames_in_the_file_of_their_caller(program):
    path = script(record(program, "dwarf", "--call-graph", "dwarf"), "--inline")
    count = len(re.findall(r": \n\t *\w+ inner\+0x", path.read_text()))
    if count == 0:
        pytest.skip("this perf does not find inlined calls")
    assert query(path, "select s.module, p.function, count(*) from sample join stack s on s.id = stack_id join stack p "
                       "on p.id = s.parent_id where s.function = 'inner'") == [("named", "add", count)]


@pytest.mark.parametrize("options", [[], ["-z"]], ids=["plain", "compressed"])
def test_the_folder_of_perf_record_threads(program, tmp_path, options):
    folder = record(program, f"threads{len(options)}", "--threads", "-g", *options)
    printed = [line.split() for line in perf("script", "-i", folder, "-F", "tid,period").stdout.decode().splitlines()]
    truth = [(len(printed), sum(int(period) for _, period in printed), len({tid for tid, _ in printed}), 0)]
    sql = f"select count(*), sum(weight), count(distinct utid), {TROUBLE} from sample"
    archive = shutil.make_archive(tmp_path / "packed", "gztar", folder)
    assert printed and query(folder, sql) == query(archive, sql) == truth
    assert value(folder, "select count(*) from stack where function = 'face'") > 0
    assert "unreadable_file" in health(folder / "data")
    part = max(folder.glob("data.*"), key=lambda path: path.stat().st_size)
    part.write_bytes(part.read_bytes()[:-5])
    assert "truncated" in health(folder)


@pytest.mark.parametrize("form", [[], ["-x,"], ["-x;"], ["-j"]], ids=" ".join)
@pytest.mark.parametrize("options", [[], ["-r2"], ["-r2", "--table"], ["-v"], ["-I10"], ["-I10", "--summary"]],
                         ids=" ".join)
def test_perf_stat_among_the_output_of_its_program(program, save, form, options):
    done = perf("stat", "-e", "task-clock,page-faults,cycles", *form, *options, "sh", "-c",
                f"echo 12 steps, 0.5 s >&2; {program}")
    if done.returncode:
        pytest.skip("this perf does not take these options together")
    lines = [line for line in done.stderr.decode().splitlines() if re.search(r'[ ,;"]page-faults(:u)?[ ,;"]', line)]
    counts = [re.search(r'(\d+)(\.0+", "unit|[ ,;]+page-faults)|<not counted>', line)[1] or 0 for line in lines]
    counts = counts[:-1] if "--summary" in options else counts
    assert query(save(done.stderr), "select value from hw_counter where name like 'page-faults%'", "--strict") == [
        (int(count),) for count in counts]
