"""weft record, on .NET programs that these tests start."""
import errno
import os
import re
import signal
import struct

import pytest

from harness import WEFT, health, pick, query, refusal, tables, value
from nettrace import Nettrace
from programs import dotnet_program, dotnet_workload
from test_record import on_other_kernel, record, started, until

SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
MANAGED_SAMPLES = "select count(*) from sample where kind in ('managed', 'external')"


def record_dotnet(trace, *words, rounds=10, through=()):
    """Returns what the program counted itself."""
    command, environment = dotnet_workload()
    lines = record(trace, *words, "--", *through, *command, rounds, env=environment).stdout.splitlines()
    return {line.split("\t")[0]: int(line.split("\t")[1]) for line in lines if "\t" in line}


@pytest.fixture(scope="module")
def managed(tmp_path_factory):
    trace = tmp_path_factory.mktemp("dotnet") / "out"
    return trace, record_dotnet(trace, through=["sh", "-c", '"$@"; true', "-"])


def test_a_dotnet_child_agrees_with_its_own_counts(managed):
    trace, own = managed
    assert [value(trace, f"select count(*) from gc where generation = {n}") for n in range(3)] == [
        own[f"gc.gen{n}"] for n in range(3)]
    own["exception.Workload.AppleException"] -= own["eh.rethrows"]  # the runtime logs no event for those
    assert dict(query(trace, "select 'exception.' || type, count(*) from exception group by 1")) == {
        key: count for key, count in own.items() if key.startswith("exception.")}
    assert value(trace, "select count(*) from contention") >= own["lock.handovers"] == 10
    assert value(trace, "select count(*) from jit where method like '%HotLoop%'") > 0
    assert value(trace, "select sum(bytes) from allocation") == pytest.approx(own["alloc.bytes"], rel=0.05)
    assert value(trace, f"select count(*) from process where pid = {own['pid']}") == 1


def test_jitted_frames_in_native_stacks_have_names(perf, managed):
    trace, _ = managed
    hottest = dict(pick(tables("top", trace)["functions"], "function self"))
    hot, warm = (sum(n for name, n in hottest.items() if f"Program.{loop}Loop" in name) for loop in ("Hot", "Warm"))
    assert hot > warm > 0 and tables("top", trace)["summary"][0]["kind"] == "cpu-clock"


@pytest.mark.parametrize("profile, has", [("gc", ["gc"]), ("alloc", ["gc", "jit", "allocation"]),
                                          ("all", ["gc", "jit", "allocation", "exception", "contention"])])
def test_profiles(tmp_path, profile, has):
    record_dotnet(tmp_path / "out", "--profile", profile, rounds=2)
    assert [table for table in ("gc", "jit", "allocation", "exception", "contention")
            if value(tmp_path / "out", f"select count(*) from {table}")] == has


def test_providers(tmp_path):
    record_dotnet(tmp_path / "out", "--providers", "Workload-Events:*:Informational", rounds=3)
    counts = dict(query(tmp_path / "out", "select name, count(*) from event "
                                          "where provider = 'Workload-Events' group by 1"))
    assert counts["RoundStart"] == 3 and "Item" not in counts  # that is verbose


def test_attaching_to_dotnet(tmp_path):
    command, environment = dotnet_workload()
    with started(*command, 100000, env={**environment, "TMPDIR": str(tmp_path)}) as program:
        until(lambda: list(tmp_path.glob("dotnet-diagnostic-*")))
        record(tmp_path / "out", "--pid", program.pid, "--duration", "1.5s")
        assert program.poll() is None
    assert ("Workload.AppleException",) in query(tmp_path / "out", "select distinct type from exception")
    assert "Program.HotLoop" in tables("top", tmp_path / "out")["functions"][0]["function"]
    assert "truncated" not in health(tmp_path / "out")
    assert value(tmp_path / "out", MANAGED_SAMPLES) == 0 or not value(tmp_path / "out", "select count(*) from sched")


def endless(**settings):
    command, environment = dotnet_program("tests/programs/Endless.cs")
    return command, {**environment, **settings}


# The runtime's own sampler

@pytest.mark.parametrize("words, is_on", [([], False), (["--profile", "all"], False), (["--providers", SAMPLER], True)])
def test_beside_the_kernel_s_samples_the_runtime_takes_none_unless_asked(perf, tmp_path, words, is_on):
    command, environment = endless()
    record(tmp_path / "out", *words, "--", *command, 30, env=environment)
    assert (value(tmp_path / "out", MANAGED_SAMPLES) > 0) == is_on


def test_without_the_kernel_s_samples_the_runtime_takes_them(tmp_path):
    command, environment = endless()
    record(tmp_path / "out", "--", *command, 30, env={**on_other_kernel(errno.EPERM), **environment})
    assert value(tmp_path / "out", MANAGED_SAMPLES) > 0


# Programs that a signal ends

def check_names(trace):
    """All but its first frame are the runtime's, which stay precompiled without tiering. A stub has no name."""
    total, named, in_library = query(trace, """
        select count(*), sum(text like '%System.%'), sum(text like '%.dll+0x%')
        from (select stack_text(stack_id) text from sample where kind like 'cpu-clock%')
        where text like '%Endless.Main%'""")[0]
    assert total > 20 and named > total / 2 and in_library < total / 10


@pytest.mark.parametrize("through", [[], ["sh", "-c", '"$@"; true', "-"]])
@pytest.mark.parametrize("profile", ["cpu", "gc"])
def test_ctrl_c_to_the_whole_group_keeps_the_names(perf, tmp_path, profile, through):
    (temporary := tmp_path / "tmp").mkdir()
    command, environment = endless(DOTNET_TieredCompilation="0", TMPDIR=str(temporary))
    trace = tmp_path / "out"
    with started(WEFT, "record", "-o", trace, "--profile", profile, "--", *through, *command, env=environment,
                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as weft:
        assert weft.stdout.readline().startswith("under way")
        os.killpg(weft.pid, signal.SIGINT)
        assert weft.wait() == 128 + signal.SIGINT
    check_names(trace)
    if profile == "cpu":
        assert "System.Number.Throw" in value(trace, "select stack_text(stack_id) from exception limit 1")
    assert not [name for name in os.listdir(temporary) if name.startswith(("weft", "perf"))]


def test_a_duration_ends_the_trace_in_good_order(perf, tmp_path):
    command, environment = endless(DOTNET_TieredCompilation="0", TMPDIR=str(tmp_path))
    record(tmp_path / "out", "--duration", "3s", "--", "sh", "-c", '"$@" 1; exec "$@"', "-", *command, env=environment)
    check_names(tmp_path / "out")
    assert "truncated" not in health(tmp_path / "out") and os.listdir(tmp_path) == ["out"]
    assert value(tmp_path / "out", "select count(distinct upid) from exception join thread using (utid)") == 2


@pytest.mark.parametrize("is_cut, is_from_start, lost, names", [
    (True, True, 0, ["A.First()", "A.Second()"]),
    (False, True, 0, None), (True, False, 0, None), (True, True, 1, None)])
def test_without_a_rundown_a_frame_belongs_to_the_entry_below_it_if_none_is_missing(save, is_cut, is_from_start, lost,
                                                                                    names):
    t = Nettrace()
    t.module(1, 1, "/lib/System.Private.CoreLib.dll" if is_from_start else "/lib/Late.dll")
    t.lose(1, lost)
    for ts, function, address in (2, "A.Second", 0x7100), (3, "A.First", 0x7000):
        t.event(ts, 159, bytes(8) + t.names(function) + struct.pack("<QH", address, 0))
    t.throw(4, "E", stack=[0x70f0, 0x7120])
    assert query(save(bytes(t)[:-1] if is_cut else t), "select function from stack order by id") == [
        (name,) for name in names or ["0x70f0", "0x7120"]]


# Providers' arguments, and the user's own settings

def test_arguments_with_colons_and_commas_arrive_whole(tmp_path):
    command, environment = endless()
    providers = 'Endless-Events:*:5:Spec=a/b@c:-d;List="e,f:g",Other'
    done = record(tmp_path / "out", "--providers", providers, "--", *command, 1, env=environment)
    assert "argument\tSpec\ta/b@c:-d\n" in done.stdout and "argument\tList\te,f:g\n" in done.stdout
    assert value(tmp_path / "out", "select count(*) from exception") == 1


def test_such_arguments_are_refused_where_diagnostics_are_off(tmp_path):
    said = refusal("record", "--providers", "A:*:5:B=c:d", "--", "touch", "ran", status=2, cwd=tmp_path,
                   env={**os.environ, "DOTNET_EnableDiagnostics": "0"})
    assert "DOTNET_EnableDiagnostics=0" in said and not os.listdir(tmp_path)


def test_a_runtime_that_starts_after_the_recording_does_not_wait_for_it(tmp_path):
    command, environment = endless(TMPDIR=str(tmp_path))
    late = '(until [ -e go ]; do sleep 0.05; done; "$@" && touch done) >/dev/null 2>&1 &'
    with started(WEFT, "record", "-o", "out", "--duration", "100s", "--", "sh", "-c", late, "-", *command, 1,
                 env=environment, cwd=tmp_path) as weft:
        assert weft.wait() == 0
        (tmp_path / "go").touch()
        until(lambda: (tmp_path / "done").exists() and not list(tmp_path.glob("weft*")))


def test_the_user_s_own_trace_and_map_are_written_too(tmp_path):
    command, environment = endless(DOTNET_EnableEventPipe="1", DOTNET_EventPipeOutputPath=str(tmp_path / "own"),
                                   DOTNET_PerfMapEnabled="3", DOTNET_PerfMapJitDumpPath=str(tmp_path))
    record(tmp_path / "out", "--", *command, 3, env=environment)
    assert [value(tmp_path / name, "select count(*) from exception") for name in ("own", "out")] == [3, 3]
    assert len(list(tmp_path.glob("perf-*.map"))) == 1


def test_a_method_with_no_frame_pointer_has_its_caller(perf, tmp_path):
    command, environment = dotnet_program("tests/programs/Frameless.cs")
    record(tmp_path / "out", "--rate", "4000", "--", *command, env={**environment, "DOTNET_TieredCompilation": "0"})
    calls = query(tmp_path / "out", """select stack_text(stack_id), count(*)
        from sample join stack on stack.id = stack_id
        where kind = 'cpu-clock' and function like 'Frameless.%' and function not like '%Main%' group by 1""")
    chain = ["Leaf", "Framed", "Small", "Loop", "Main"]
    counts = {True: 0, False: 0}
    for text, count in calls:
        names = re.findall(r"Frameless\.(\w+)", text)
        counts[names == chain[-len(names):]] += count
    assert counts[True] > 200 and counts[False] <= counts[True] / 200


def test_a_runtime_that_was_not_traced_is_told_of(perf, tmp_path):
    command, environment = endless()
    done = record(tmp_path / "out", "--", "env", "-u", "DOTNET_EnableEventPipe", *command, 1, env=environment)
    assert "no .NET events of 1 of the processes" in done.stderr


def test_a_stack_with_as_many_frames_as_the_runtime_lists_is_marked(save):
    t = Nettrace()
    for ts, depth in enumerate([99, 100, 100], 1):
        t.sample(ts, ["A.Down"] * depth)
    assert query(save(t), "select function from stack where parent_id is null order by 1") == [
        ("A.Down()",), ("[truncated]",)]
    assert health(save(t)) == {"truncated_stacks": 2}


def test_a_stack_of_that_depth_that_reaches_main_is_whole(save):
    t = Nettrace()
    t.sample(1, ["A.Main"] + ["A.Down"] * 98 + ["A.Main"])
    assert query(save(t), "select function from stack where parent_id is null") == [("A.Main()",)]
    assert health(save(t)) == {}


def test_a_short_program_is_not_blamed_for_what_the_runtime_compiles_as_it_starts(perf, tmp_path):
    source = tmp_path / "Short.cs"
    source.write_text("class Short { static void Main() { } }")
    command, environment = dotnet_program(source)
    record(tmp_path / "out", "--", *command, env=environment)
    assert not query(tmp_path / "out", "select * from finding where rule = 'jit_time' and culprit like 'System.%'")
    assert any("the .NET runtime's start-up" in row["detail"]
               for row in tables("why", tmp_path / "out", "--limit", "all")["details"] if row["detail"])
