"""Chrome's trace JSON, clean and as people really have it."""
import json
import random

import pytest

from harness import health, prose, query, refusal, run, value

SLICES = "select name, ts, dur, depth, repaired from slice"


def event(ph, name, ts, dur=None, pid=1, tid=2, **more):
    return {"ph": ph, "name": name, "ts": ts, **({} if dur is None else {"dur": dur}), "pid": pid, "tid": tid, **more}


@pytest.fixture
def trace(save):
    return lambda *events: save(json.dumps(events).encode())


CLEAN = [event("B", "outer", 1, args={"a": [1, {"b": "}"}]}), event("X", "inner é", 2.5, 3), event("E", "outer", 10),
         event("i", "mark", 12)]
CLEAN_SLICES = [("outer", 1000, 9000, 0, 0), ("inner é", 2500, 3000, 1, 0), ("mark", 12000, 0, 0, 0)]
LINES = [json.dumps(one, ensure_ascii=False) for one in CLEAN]
ARRAY = "[" + ",\n".join(LINES) + "]"


@pytest.mark.parametrize("content", [
    ARRAY.encode(), json.dumps({"other": {"traceEvents": 1}, "traceEvents": CLEAN, "last": "]"}).encode(),
    json.dumps(CLEAN, indent="\t").encode(), json.dumps(CLEAN, separators=(",", ":"), sort_keys=True).encode(),
    ARRAY[:-1].encode(), (ARRAY[:-1] + ",\n").encode(), (ARRAY[:-1] + ",]").encode(), (ARRAY[:-1] + ",{}]").encode(),
    ARRAY.replace("2}", "2,}").encode(), "\n".join(LINES).encode(), ARRAY.replace("\n", "\r\n").encode("utf-8-sig"),
    ARRAY.encode("utf-16"), ("\ufeff" + ARRAY).encode("utf-16-be"), json.dumps(CLEAN[::-1]).encode(),
    json.dumps([{name: str(v) if name != "args" else v for name, v in one.items()} for one in CLEAN]).encode(),
    ARRAY.replace("2.5", "25e-1").encode(), (json.dumps(CLEAN[:2]) + json.dumps(CLEAN[2:])).encode(),
    b"".join((line + "\n").encode("utf-16") for line in LINES),
    json.dumps(CLEAN[:2]).encode("utf-8-sig") + json.dumps(CLEAN[2:]).encode("utf-8-sig")],
    ids=lambda content: str(len(content)))
def test_every_way_to_save_a_trace_gives_the_same(save, content):
    path = save(content)
    assert (query(path, SLICES), health(path)) == (CLEAN_SLICES, {})


def test_a_cut_inside_an_event_keeps_the_rest(save):
    path = save(ARRAY[:-20].encode())
    assert (query(path, SLICES), health(path)) == (CLEAN_SLICES[:2], {"truncated": 1})


def test_garbage_between_events_is_stepped_over(save):
    path = save(ARRAY.replace('{"ph": "X"', 'oops\n{"ph": "X"').encode())
    assert (query(path, SLICES), health(path)) == (CLEAN_SLICES, {"damaged": 1})


@pytest.mark.parametrize("text, noted", [
    ("starting\n" + "\n".join(LINES), "skipped_line"), (f"// note\n{ARRAY}", "skipped_line"),
    (f"{json.dumps(CLEAN[:2])}\nrun 2\n{json.dumps(CLEAN[2:])}", "skipped_line"),
    ('"ts": 5},\n' + ARRAY[1:], "damaged"), ('[{"name": "C:\\dir\\", "ph": "i"},\n' + ARRAY[1:], "damaged")])
def test_other_text_before_or_between_events_is_told(save, text, noted):
    path = save(text.encode())
    assert (query(path, SLICES), health(path)) == (CLEAN_SLICES, {noted: 1})


def test_rounding_leaves_a_child_inside_its_parent(trace):
    path = trace(event("X", "a", 1.0004, 2.0004), event("X", "b", 2.0006, 1.0002))
    assert query(path, "select ts, dur, depth from slice") == [(1000, 2001, 0), (2001, 1000, 1)]


@pytest.mark.parametrize("text", ['{"name": "x"}', "[1, 2]", '[{"a": 1}]', '[{"name": "lake", "ph": 7.1}]'])
def test_json_that_is_no_trace_says_what_was_expected(save, text):
    assert "traceEvents" in refusal("info", save(text.encode()), status=3)


def test_epoch_and_negative_times_keep_their_nanoseconds(save):
    path = save(b'[{"ph":"X","ts":1700000000123456.789,"dur":0.001,"name":"a","pid":1,"tid":1,"args":{}},'
                b'{"ph":"X","ts":-2.5,"dur":1,"name":"b","pid":1,"tid":1,"args":{"padding":"' + b"x" * 99 + b'"}}]')
    assert query(path, "select ts, dur from slice") == [(-2500, 1000), (1700000000123456789, 1)]


def test_ids_may_be_huge_or_text(trace):
    path = trace(event("X", "a", 1, 1, 2**53 + 1, 2**62 + 1), event("X", "b", 2, 1, "gpu", "stream 7"),
                 event("M", "thread_name", 0, pid=2**53 + 1, tid=2**62 + 1, args={"name": "big"}))
    assert query(path, "select pid, p.name, tid, t.name from slice join thread t using (utid) join process p using "
                       "(upid)") == [(2**53 + 1, None, 2**62 + 1, "big"), (None, "gpu", None, "stream 7")]


def test_depth_is_not_limited(trace):
    path = trace(*[event("B", "f", i) for i in range(5000)], *[event("E", "f", 5000 + i) for i in range(5000)])
    assert query(path, "select max(depth), sum(self_dur) from slice") == [(4999, 9999000)]


def test_shuffled_events_give_the_same_on_any_number_of_threads(save):
    events = [one for i in range(6000) for one in (
        event("B", f"b{i % 7}", 10 * i, tid=i % 3), event("X", "x", 10 * i + 1, 2, tid=i % 3, args={"s": '},{"ph":'}),
        event("E", f"b{i % 7}", 10 * i + 5, tid=i % 3))]
    random.Random(1).shuffle(events)
    path = save(json.dumps(events).encode())
    for jobs in 1, 4:
        assert query(path, "select depth, count(*), sum(self_dur), sum(repaired) from slice group by 1", "-j", jobs) \
            == [(0, 6000, 18_000_000, 0), (1, 6000, 12_000_000, 0)]


def test_arguments_of_any_shape_come_from_both_ends(trace):
    deep = json.loads("[" * 20 + "7" + "]" * 20)
    path = trace(event("B", "a", 1, args={"n": 1, "o": {"list": [1.5, {"t": 'é"'}]}, "deep": deep}),
                 event("E", "a", 2, args={"n": 2, "yes": True}))
    keys = ["args.n", "args.o.list[0]", "args.o.list[1].t", "yes", "args.deep" + "[0]" * 20, "args.none"]
    assert [value(path, f"select extract_arg(arg_set_id, '{key}') from slice") for key in keys] == [
        2, 1.5, 'é"', 1, 7, None]


def test_overlapping_slices_keep_their_lengths(trace):
    path = trace(event("X", "a", 0, 10), event("X", "b", 5, 10), event("X", "in", 0, 4), event("B", "open", 20),
                 event("E", "other", 21), event("X", "last", 25, 5))
    assert query(path, SLICES) == [("a", 0, 10000, 0, 0), ("in", 0, 4000, 1, 0), ("b", 5000, 10000, 0, 0),
                                   ("open", 20000, 10000, 0, 1), ("last", 25000, 5000, 1, 0)]
    assert health(path) == {"unclosed_begin": 1, "unmatched_end": 1}


ASYNC = [event("b", "load", 1, id="0x1", cat="c"), event("b", "part", 2, id=1, cat="c", tid=3),
         event("b", "load", 3, id=2, cat="c"), event("e", "part", 4, id=1, cat="c"),
         event("n", "tick", 5, id=1, cat="c"),
         event("e", "load", 6, id=1, cat="c"), event("e", "load", 9, id=2, cat="c"),
         event("S", "old", 10, id="x"), event("F", "old", 12, id="x", pid=5)]
FLOWS = [event("X", "send", 20, 5), event("s", "f", 21, id=7), event("X", "relay", 30, 5, tid=3),
         event("t", "f", 31, id=7, tid=3), event("f", "f", 39, id=7, tid=4), event("X", "receive", 40, 5, tid=4),
         event("X", "post", 50, 1, bind_id="0x9", flow_out=True), event("X", "run", 60, 1, bind_id=9, flow_in=True)]
COUNTERS = [event("C", "heap", 1, args={"used": 5, "free": "2.5"}), event("C", "heap", 2, args={"used": 6})]
EVERYTHING = json.dumps(CLEAN + ASYNC + FLOWS + COUNTERS)


def test_asynchronous_slices_nest_by_id(trace):
    assert query(trace(*ASYNC), "select name, ts / 1000, dur / 1000, depth, utid from slice") == [
        ("load", 1, 5, 0, None), ("part", 2, 2, 1, None), ("load", 3, 6, 0, None), ("tick", 5, 0, 1, None),
        ("old", 10, 2, 0, None)]


def test_flows_of_both_styles(trace):
    assert sorted(query(trace(*FLOWS), "select a.name, b.name from flow join slice a on a.id = slice_out join slice b "
                                       "on b.id = slice_in")) == [
        ("post", "run"), ("relay", "receive"), ("send", "relay")]


def test_a_counter_has_a_track_for_each_series(trace):
    assert query(trace(*COUNTERS), "select name, ts, value from counter join counter_track t on t.id = track_id "
                                   "order by ts, value desc") == [
        ("heap used", 1000, 5), ("heap free", 1000, 2.5), ("heap used", 2000, 6)]


def node(id, name, **more):
    return {"id": id, "callFrame": {"functionName": name, "url": ""}, **more}


SAMPLED = {
    "traceEvents": [
        event("P", "Profile", 100, id="0x1", args={"data": {"startTime": 100}}),
        event("P", "ProfileChunk", 130, id="0x1", tid=9, args={"data": {"timeDeltas": [10, 5], "cpuProfile": {
            "nodes": [node(1, "(root)"), node(2, "js", parent=1), node(3, "deep", parent=2)], "samples": [3, 2]}}})],
    "stackFrames": {"1": {"name": "main"}, "2": {"name": "work", "parent": "1"}},
    "samples": [{"ts": 50, "tid": 2, "sf": 2, "weight": 3}],
    "systemTraceEvents": "# tracer: nop\n"
    "app-2 [000] 0.000010: sched_switch: prev_comm=a prev_pid=0 prev_state=R ==> next_comm=app next_pid=2\n"
    "app-2 [000] 0.000030: sched_switch: prev_comm=app prev_pid=2 prev_state=S ==> next_comm=a next_pid=0\n"}


def test_samples_profile_chunks_and_kernel_text_share_their_threads(save):
    path = save(json.dumps(SAMPLED).encode())
    assert query(path, "select ts, pid, tid, weight, function from sample join thread using (utid) join process using "
                       "(upid) join stack s on s.id = stack_id order by ts") == [
        (50000, 1, 2, 3, "work"), (110000, 1, 2, 1, "deep"), (115000, 1, 2, 1, "js")]
    assert query(path, "select pid, dur from sched join thread using (utid) join process using (upid) "
                       "where tid = 2") == [(1, 20000)]


def test_frames_come_from_any_slice(trace):
    path = trace(*[event("X", "draw", 20000 * i, 50000 if i == 5 else 10000) for i in range(6)])
    assert "frame 5" in run("frames", path, "--frame-slice", "draw").stdout


def test_ids_with_fractions_stay_apart(trace):
    path = trace(*(event(ph, "request", ts, cat="c", id=id) for ph, ts, id in
                   [("b", 0, "1000.1"), ("b", 10, "1000.2"), ("e", 20, "1000.1"), ("e", 100, "1000.2")]))
    assert query(path, "select dur from slice") == [(20000,), (90000,)]


def test_a_later_profile_may_have_the_id_of_an_earlier(trace):
    def profile(us):
        chunk = {"cpuProfile": {"nodes": [node(1, f"f{us}")], "samples": [1]}, "timeDeltas": [1]}
        return [event("P", "Profile", us, id="0x1", args={"data": {"startTime": us}}),
                event("P", "ProfileChunk", us, id="0x1", args={"data": chunk})]
    assert query(trace(*profile(1000), *profile(5000)), "select ts, stack_text(stack_id) from sample") == [
        (1_001_000, "f1000"), (5_001_000, "f5000")]


def test_each_of_several_documents_keeps_its_samples(save):
    path = save("\n".join(json.dumps({"traceEvents": [event("X", "a", us, 1)], "stackFrames": {"1": {"name": f"f{us}"}},
                                      "samples": [{"ts": us, "tid": 2, "sf": 1}]}) for us in (1, 9)).encode())
    assert query(path, "select ts, stack_text(stack_id) from sample") == [(1000, "f1"), (9000, "f9")]


def test_within_takes_a_slice_of_the_chosen_process_first(trace):
    path = trace(event("X", "load", 0, 10), event("X", "load", 100, 10, 7, 7), event("X", "work", 102, 5, 7, 7))
    assert query(path, "select name from slice", "--process", 7, "--within", "load") == [("load",), ("work",)]


def test_a_thread_may_start_with_a_slice_in_the_category_of_markers(trace):
    path = trace(event("X", "m", 0, 1, cat="marker"), event("X", "work", 10, 500, cat="app"))
    events = json.loads(run("export", path, "--to", "chrome").stdout)["traceEvents"]
    assert [(one["name"], one["dur"]) for one in events if one["ph"] == "X"] == [("m", 1), ("work", 500)]


def test_the_sums_of_clang_are_not_where_the_time_went(trace):
    path = trace(event("X", "Compile", 5, 100), event("X", "Parse", 10, 80), event("X", "Total Compile", 0, 100, tid=3),
                 event("X", "Total Parse", 0, 80, tid=4))
    assert "Parse has the most self time: 80.0 µs in 1 slice, or 80.0% of all" in prose("report", path)


def test_a_null_costs_no_event(trace):
    assert query(trace(CLEAN[1], None, CLEAN[3]), "select name from slice") == [("inner é",), ("mark",)]


def test_samples_as_events(save):
    whole = {"traceEvents": [event("P", "cpu", 3, sf=2), event("P", "cpu", 4, sf=1)],
             "stackFrames": {"1": {"name": "main"}, "2": {"name": "f", "parent": "1"}}}
    assert query(save(json.dumps(whole).encode()), "select ts, function from sample join stack s on s.id = stack_id") \
        == [(3000, "f"), (4000, "main")]


def test_kernel_events_are_moved_by_their_clock_sync(save):
    marks = ["trace_event_clock_sync: parent_ts=40.0", "B|1|kernel", "E|1"]
    text = "".join(f"a-2 [000] {100 + i}.0: tracing_mark_write: {mark}\n" for i, mark in enumerate(marks))
    path = save(json.dumps({"traceEvents": [event("X", "own", 40e6, 1)], "systemTraceEvents": text}).encode())
    assert query(path, "select name, ts / 1e9 from slice") == [("own", 40), ("kernel", 41)]
