"""Folded stacks, speedscope, V8 and pprof profiles, and Weft's own exports read back."""
import gzip
import json

import pytest

from harness import EXAMPLE, ROOT, health, pick, prose, query, refusal, run, tables
from protobuf import message as m, packed
from test_ftrace import KERNEL

FOLDED = "main;a b;c 3\nmain;a b 1\n\nmain;c;c 6\n"
FUNCTIONS = "select function, self_samples, total_samples from function_summary order by 1"


def top(path, *words):
    return sorted(pick(tables("top", path, "--limit", "all", *words)["functions"], "function self total"))


@pytest.mark.parametrize("content", [FOLDED.encode(), FOLDED.replace("\n", "\r\n").encode("utf-16"),
                                     FOLDED.replace(" 3", "\t3  ").rstrip().encode("utf-8-sig")], ids=len)
def test_folded_stacks(save, content):
    path = save(content)
    assert top(path) == query(path, FUNCTIONS) == [("a b", 1, 4), ("c", 9, 9), ("main", 0, 10)]
    assert health(path) == {}


def test_a_profile_with_no_times_says_so_and_has_no_timeline(save):
    path = save(FOLDED.encode())
    assert "keeps no times" in prose("report", path) and "c is the hottest code" in prose("report", path)
    assert "try --to speedscope" in refusal("export", path, "--to", "chrome", status=3)


PROFILES = [
    {"type": "evented", "name": "calls", "unit": "milliseconds", "startValue": 0, "endValue": 9, "events": [
        {"type": kind, "frame": frame, "at": at} for kind, frame, at in zip("OOCC", (0, 1, 1, 0), (1, 2.5, 4, 9))]},
    {"type": "sampled", "name": "taken", "unit": "microseconds", "startValue": 0, "endValue": 5,
     "samples": [[0, 1], [0]], "weights": [2, 3]}]
SPEEDSCOPE = {"$schema": "https://www.speedscope.app/file-format-schema.json",
              "shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": PROFILES}


def test_speedscope(save):
    path = save(json.dumps(SPEEDSCOPE).encode())
    assert query(path, "select t.name, s.name, ts, dur, depth from slice s join thread t using (utid)") == [
        ("calls", "a", 1_000_000, 8_000_000, 0), ("calls", "b", 2_500_000, 1_500_000, 1)]
    assert top(path) == [("a", 3000, 5000), ("b", 2000, 2000)]


V8 = {"nodes": [{"id": id, "callFrame": {"functionName": name, "url": "file:///x/app.js"}, "children": children}
                for id, name, children in [(1, "(root)", [2]), (2, "run", [3]), (3, "step", [])]],
      "startTime": 100, "endTime": 140, "samples": [3, 2, 3], "timeDeltas": [10, 10, -5]}


def test_a_cpu_profile(save):
    assert query(save(json.dumps(V8).encode()), "select ts, function from sample join stack s on s.id = stack_id "
                                                "order by ts") == [
        (110_000, "step"), (115_000, "step"), (120_000, "run")]


def pprof():
    return m(f1=[m(f1=1, f2=2), m(f1=3, f2=4)], f2=[m(f1=packed(2, 1), f2=packed(2, 64)), m(f1=1, f2=[1, 8])],
             f4=[m(f1=1, f4=m(f1=1)), m(f1=2, f4=[m(f1=3), m(f1=2)])], f5=[m(f1=i, f2=4 + i) for i in (1, 2, 3)],
             f6=["", "alloc_objects", "count", "alloc_space", "bytes", "main", "grow", "inlined"])


def test_pprof_has_a_kind_for_each_type_and_a_frame_for_each_inlined_call(save):
    path = save(gzip.compress(pprof()))
    assert top(path) == [("grow", 0, 64), ("inlined", 64, 64), ("main", 8, 72)]
    assert top(path, "--event", "alloc_objects") == [("grow", 0, 2), ("inlined", 2, 2), ("main", 1, 3)]


GAME, SCRIPT = ROOT / "examples/game.capture.gz", ROOT / "examples/workers.perf-script.txt.gz"


def exported(tmp_path, trace, to, *words):
    run("export", trace, "--to", to, "-o", tmp_path / "out", *words)
    return tmp_path / "out"


@pytest.mark.parametrize("to", ["chrome", "perfetto", "speedscope"])
def test_slices_come_back(tmp_path, to):
    zones = "select s.name, count(*), sum(dur), sum(self_dur), sum(depth) from slice s where {} group by 1"
    there = query(GAME, zones.format("category = 'zone'"))
    names = ", ".join(f"'{row[0]}'" for row in there)
    back = exported(tmp_path, GAME, to)
    own = "true" if to == "speedscope" else "category = 'zone'"
    assert len(there) > 5 and query(back, zones.format(f"{own} and s.name in ({names})")) == there
    assert health(back) == {}


@pytest.mark.parametrize("to", ["chrome", "perfetto"])
def test_arguments_arrows_and_readings_come_back(tmp_path, save, to):
    events = [{"ph": "X", "name": "a", "ts": 1, "dur": 5, "bind_id": 1, "flow_out": True, "args": {"n": -2, "s": "é"}},
              {"ph": "X", "name": "b", "ts": 7.001, "dur": 1, "bind_id": 1, "flow_in": True},
              {"ph": "C", "name": "heap", "ts": 2, "args": {"used": 1.5}}]
    back = exported(tmp_path, save(json.dumps([{**event, "pid": 3, "tid": 4} for event in events]).encode()), to)
    assert query(back, "select s.name, ts, dur, tid, extract_arg(arg_set_id, 'n'), extract_arg(arg_set_id, 's') "
                       "from slice s join thread using (utid)") == [("a", 1000, 5000, 4, -2, "é"),
                                                                    ("b", 7001, 1000, 4, None, None)]
    assert query(back, "select slice_out, slice_in from flow") == [(0, 1)]
    assert query(back, "select ts, value from counter") == [(2000, 1.5)]


def test_switches_come_back_from_perfetto(tmp_path, save):
    states = "select tid, state, ts, dur, waker_utid is null from thread_state join thread using (utid) where dur"
    path = save((KERNEL + "waker-9 [000] 1.000070: last: x\n").encode())
    assert query(exported(tmp_path, path, "perfetto"), states) == query(path, states) != []


@pytest.mark.parametrize("to", ["folded", "pprof", "speedscope"])
@pytest.mark.parametrize("trace, words", [(SCRIPT, ["--event", "page-faults"]), (EXAMPLE, ["--weight", "bytes"])])
def test_weights_come_back(tmp_path, to, trace, words):
    assert top(exported(tmp_path, trace, to, *words)) == top(trace, *words) != []


def test_cpu_time_comes_back_from_pprof_as_time(tmp_path):
    assert "mix has 67.5% of 487 ms of CPU time" in prose("top", exported(tmp_path, SCRIPT, "pprof"))


def test_a_sample_that_is_a_time_lasts_for_it_in_an_export(tmp_path, save):
    back = exported(tmp_path, save(json.dumps({**SPEEDSCOPE, "profiles": PROFILES[1:]}).encode()), "speedscope")
    assert top(back) == [("a", 3000, 5000), ("b", 2000, 2000)]


def test_folded_stacks_may_nest_late_or_have_two_counts(save):
    assert len(top(save(("".join(f"one frame {i}x 1\n" for i in range(100)) + "a;b 1\n").encode()))) == 102
    assert top(save(b"a;b 10 3\na 5 4\n")) == [("a", 4, 7), ("b", 3, 3)]


def test_negative_weights_are_told(save):
    path = save(m(f1=m(f1=1, f2=2), f2=[m(f1=packed(1), f2=weight) for weight in (5, -7)], f4=m(f1=1, f4=m(f1=1)),
                  f5=m(f1=1, f2=3), f6=["", "samples", "count", "f"]))
    assert (query(path, "select weight from sample"), health(path)) == ([(5,)], {"negative_weight": 1})


def test_rounding_that_matters_is_told(save):
    assert health(save(b"a;b 0.0004\na;c 1e15\na;d 2.0\n")) == {"rounded_weight": 1}


def test_a_profile_of_the_heap_is_not_taken_for_one_of_the_cpu(save):
    heap = {"head": {"callFrame": {"functionName": "(root)"}, "selfSize": 0, "children": []}, "samples": []}
    assert "is a V8 heap profile" in refusal("top", save(json.dumps(heap).encode()), status=3)


def test_the_default_type_of_pprof_leads_even_if_it_starts_at_zero(save):
    names = [b"", b"objects", b"count", b"wall", b"microseconds"]
    path = save(m(f1=m(f1=1, f2=2)) + m(f1=m(f1=3, f2=4)) + m(f2=m(f2=packed(5, 0))) + m(f2=m(f2=packed(1, 7))) +
                b"".join(m(f6=name) for name in names))
    assert pick(tables("top", path)["summary"], "kind total") == [("wall-time", 7000)]
