"""Chrome's trace JSON, clean and as people really have it."""
import json
import random

import pytest

from harness import health, prose, query, refusal, run, tables, value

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
    ("starting\n" + "\n".join(LINES), "skipped_text"), (f"// note\n{ARRAY}", "skipped_text"),
    (f"{json.dumps(CLEAN[:2])}\nrun 2\n{json.dumps(CLEAN[2:])}", "skipped_text"),
    ('"ts": 5},\n' + ARRAY[1:], "damaged"), ('[{"name": "a" "b", "ph": "i"},\n' + ARRAY[1:], "damaged"),
    ('{"name": "half an event"\n' + ARRAY, "skipped_line")])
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
    assert query(trace(*ASYNC), "select name, ts / 1000, dur / 1000, depth from slice") == [
        ("load", 1, 5, 0), ("part", 2, 2, 1), ("load", 3, 6, 0), ("tick", 5, 0, 1), ("old", 10, 2, 0)]


@pytest.mark.parametrize("content", [
    json.dumps([event("b", "mine", 0, id=1), event("b", "other", 1, id=2, tid=3), event("e", "mine", 5, id=1, tid=3),
                event("e", "other", 9, id=2)]),
    "".join(f"app-{tid} (1) [000] 1.00000{us}: tracing_mark_write: {mark}\n" for tid, us, mark in [
        (2, 0, "S|1|mine|1"), (3, 1, "S|1|other|2"), (3, 5, "F|1|mine|1"), (2, 9, "F|1|other|2")])], ids=len)
def test_an_operation_belongs_to_the_thread_that_began_it(save, content):
    path = save(content.encode())
    assert query(path, "select name, dur from slice", "--thread", 2) == [("mine", 5000)]
    assert [row["name"] for row in tables("slices", path, "--thread", 3)["names"]] == ["other"]
    for format in "chrome", "speedscope", "folded":
        text = run("export", path, "--thread", 2, "--to", format).stdout
        assert "mine" in text and '"other"' not in text and "other " not in text


def test_a_track_of_no_thread_is_no_part_of_one(save):
    begun = "".join(f"app-{tid} (1) [000] 1.00000{us}: tracing_mark_write: {mark}\n" for tid, us, mark in [
        (2, 0, "I|1|mine"), (3, 1, "G|1|Requests|other|2"), (3, 9, "H|1|Requests|2")])
    assert query(save(begun.encode()), "select name from slice", "--thread", 2) == [("mine",)]
    assert query(save(begun.encode()), "select name from slice", "--process", 1) == [("mine",), ("other",)]


def test_why_passes_over_a_thread_s_operations(trace):
    path = trace(event("b", "request", 0, id=1), event("e", "request", 900, id=1), event("X", "work", 10, 50))
    assert "request" not in prose("why", path) and "work" in prose("why", path)


def test_flows_of_both_styles(trace):
    assert sorted(query(trace(*FLOWS), "select a.name, b.name from flow join slice a on a.id = slice_out join slice b "
                                       "on b.id = slice_in")) == [
        ("post", "run"), ("relay", "receive"), ("send", "relay")]


def arrows(path):
    return sorted(query(path, "select a.name, b.name from flow join slice a on a.id = slice_out join slice b on "
                              "b.id = slice_in"))


def point(ph, name, ts, dur=2, id=1):
    """A slice, on the thread of its phase, and a flow's event at its start."""
    return [event("X", name, ts, dur, tid=ord(ph)), event(ph, "go", ts, tid=ord(ph), id=id, bp="e")]


@pytest.mark.parametrize("points, right", [
    ("f10 s10", "s10-f10"), ("f9 s10", "s10-f9"), ("f10 s10 f20 s20", "s10-f10 s20-f20"),
    ("t9 s10 f20", "s10-t9 t9-f20"), ("f20 t15 s10", "s10-t15 t15-f20"),
    ("s10 s20 f20 f30", "s10-f20 s20-f30"), ("f5 s10 f20", "s10-f20"), ("s5 s10 f20", "s10-f20"),
    ("s10 f20 s30", "s10-f20"), ("s1 f5 f9 s10", "s1-f5 s10-f9"), ("f1 f5 s10", "s10-f5"),
    ("f9 s10 f19 s20", "s10-f9 s20-f19"), ("f9 s10 s20 f25 f39 s40", "s10-f9 s20-f25 s40-f39"),
    ("f5 s10 f40 s90", "s10-f40"), ("s1 f5 f9", "s1-f5 s1-f9")])
def test_a_flow_s_end_may_be_written_or_stamped_before_its_start(trace, points, right):
    events = [one for name in points.split() for one in point(name[0], name, int(name[1:]))]
    assert arrows(trace(*events)) == [tuple(arrow.split("-")) for arrow in right.split()]


@pytest.mark.parametrize("bp", [{"bp": "e"}, {}])
def test_a_flow_into_overlapping_slices_reaches_the_later(trace, bp):
    assert arrows(trace(*point("s", "ask", 5), event("X", "copy", 20, 12), event("X", "wait", 30, 9),
                        event("X", "other", 0, 1, tid=9), event("f", "go", 30, id=1, **bp),
                        *point("s", "again", 6, id=2), event("f", "go", 35, id=2, bp="e"))) == [
        ("again", "wait"), ("ask", "wait")]


def test_of_slices_that_start_together_a_flow_takes_the_one_written_before_it(trace):
    assert arrows(trace(*point("f", "kernel", 20, 9), *point("f", "wait", 20, 0, id=2), *point("s", "launch", 5),
                        *point("s", "ask", 8, id=2))) == [("ask", "wait"), ("launch", "kernel")]


def test_an_event_with_no_tid_is_the_main_thread_s(trace):
    path = trace(event("X", "outer", 0, 9, 6, 6), {"ph": "X", "name": "inner", "pid": 6, "ts": 2, "dur": 3})
    assert query(path, "select depth, tid from slice join thread using (utid)") == [(0, 6), (1, 6)]


@pytest.mark.parametrize("is_last", [False, True])
def test_a_base_time_gives_the_wall_time_and_aligns_files(save, is_last):
    def rank(name, base_s, us):
        members = [("baseTimeNanoseconds", base_s * 10**9), ("traceEvents", [event("X", name, us, 1)])]
        return save(json.dumps(dict(members[::-1] if is_last else members)).encode(), name)
    a, b = rank("a", 1700000000, 5000100), rank("b", 1700000005, 300)
    assert value(a, "select wall_start_ts from source") == 1700000005000100000
    assert query(a, "select name, ts from slice", b) == [("a", 5000100000), ("b", 5000300000)]


def test_labels_tell_processes_apart(trace):
    path = trace(*(one for pid, label in [(5, "CPU"), (0, "GPU 0")] for one in (
        event("M", "process_labels", 0, pid=pid, args={"labels": label}), event("X", label, 1, 1, pid),
        event("M", "process_name", 0, pid=pid, args={"name": "python"}))))
    assert query(path, "select name from process") == [("python: CPU",), ("python: GPU 0",)]
    assert [value(path, "select count(*) from slice", "--process", name) for name in ("python", "gpu 0")] == [2, 1]


def test_a_later_document_that_names_a_pid_otherwise_has_another_process(save):
    path = save("".join(json.dumps([event("M", "process_name", 0, args={"name": name}), event("X", name, us, 1)])
                        for name, us in [("cc", 1), ("ld", 5), ("ld", 7)]).encode())
    assert query(path, "select pid, p.name, count(*) from slice join thread using (utid) join process p using (upid) "
                       "group by upid") == [(1, "cc", 1), (1, "ld", 2)]


@pytest.mark.parametrize("padding", [0, 70])
@pytest.mark.parametrize("written, right", [
    (r"kit\nets\layer.py", None), (r"C:\users\tom", None), (r"\\host\share\new", None), ("C:\\dir\\", None),
    (r"a\nb\u00e9\\l", "a\nbé\\l"), (r"{\"a\":\"b\"}", '{"a":"b"}'), (r"\d{\"a\":\"b\"}", None)])
def test_a_string_with_an_escape_that_json_lacks_is_taken_as_written(save, written, right, padding):
    path = save(f'[{{"ph":"X","name":"{written}","args":{{"a":"{written}","b":"{written}"}},"ts":1,"dur":1}}'
                f'{" " * padding}]'.encode())
    assert query(path, "select name, extract_arg(arg_set_id, 'a'), extract_arg(arg_set_id, 'b') from slice") == [
        (right or written,) * 3]


@pytest.mark.parametrize("us, wall_ns", [
    (11644473600 * 10**6 + 1700000000 * 10**6, 1700000000 * 10**9 + 1),
    (62135596800 * 10**6 + 1700000000 * 10**6, 1700000000 * 10**9 + 1), (1700000000 * 10**9, None)])
def test_microseconds_too_large_for_nanoseconds_keep_their_differences(save, us, wall_ns):
    path = save(f'[{{"ph":"M","name":"x","ts":0}},{{"ph":"B","name":"a","ts":{us}.001}},{{"ph":"E","ts":{us + 7}.5}},'
                f'{{"ph":"X","name":"b","ts":{us + 9},"dur":2}}]'.encode())
    assert query(path, "select ts - start_ts, dur, wall_start_ts from slice, source") == [
        (0, 7499, wall_ns), (8999, 2000, wall_ns)]
    assert health(path) == {}


def test_a_thread_s_states_are_no_slices(trace):
    path = trace(event("T", "Running", 1, 5, cat="thread_state", args={"cpu": 3}),
                 event("T", "S", 6, 10, cat="thread_state"))
    assert query(path, "select ts, dur, state, cpu from thread_state") == [(1000, 5000, "Running", 3),
                                                                           (6000, 10000, "S", None)]
    assert query(path, "select ts, dur, cpu from sched") == [(1000, 5000, 3)]
    assert value(path, "select count(*) from slice") == 0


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
    sums = {"count": 1, "avg ms": 0}
    path = trace(event("X", "Compile", 5, 100), event("X", "Parse", 10, 80),
                 event("X", "Total Compile", 0, 100, tid=3, args=sums),
                 event("X", "Total Parse", 0, 80, tid=4, args=sums))
    assert [row["name"] for row in tables("slices", path)["names"]] == ["Compile", "Parse"]
    assert len(tables("slices", path, "--category", "clang_total")["names"]) == 2
    assert run("export", path, "--to", "folded").stdout == "Compile 20000\nCompile;Parse 80000\n"
    assert "Parse has the most self time: 80.0 µs in 1 slice, or 80.0% of all" in prose("report", path)


@pytest.mark.parametrize("pid, names", [("Spans", ["add"]), (1, ["Profiler", "add"])])
def test_the_span_of_pytorch_s_recording_is_no_work(trace, pid, names):
    path = trace(event("X", "Profiler", 0, 100, pid, "Profiler", cat="Trace"), event("X", "add", 5, 10, cat="cpu_op"))
    assert [row["name"] for row in tables("slices", path)["names"]] == names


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
