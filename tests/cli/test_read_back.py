"""Chrome and Perfetto exports, as Weft reads them back and as a viewer adds up their times."""
import json
import random
import subprocess
from collections import Counter, defaultdict

import pytest

import test_capture
import test_export
import test_sched
from harness import BUILD, EXAMPLE, corpus, health, needs_linux, query, run, tables, value
from test_chrome import ASYNC, event
from test_export import export  # noqa: F401

both_formats = pytest.mark.parametrize("extension", ["json", "pftrace"])

# Times count from the trace's start, which an export may move.
START = "(select start_ts from trace_bounds)"
THREAD = "left join thread h using (utid)"
MODEL = {
    "slices": f"select s.name, coalesce(category, ''), ts - {START}, dur, self_dur, repaired, tid, h.name "
              f"from slice s {THREAD}",
    "frames": f"select kind, ts - {START}, dur, number from frame",
    "tasks": f"select t.name, ts - {START}, dur, work_dur, wait_dur, delay_dur, tid from task t {THREAD} "
             "where ts is not null",
    "runs": f"select ts - {START}, tid, slice_id is null from task_run {THREAD}",
    "edges": "select a.name, b.name, b.ts - a.ts from task_edge join task a on a.id = from_id join task b on "
             "b.id = to_id where a.ts is not null and b.ts is not null",
    "flows": "select a.name, a.dur, b.name, b.dur, b.ts - a.ts from flow join slice a on a.id = slice_out "
             "join slice b on b.id = slice_in",
    "exceptions": f"select type, message, caught, ts - {START}, dur, dispatch_dur, tid from exception {THREAD}",
    "locks": f"select lock, ts - {START}, dur, tid from contention {THREAD}"}
COUNTERS = f"select t.name, ts - {START}, value, tid from counter join counter_track t on t.id = track_id {THREAD}"


def assert_same(path, out, *more):
    for name, sql in [*MODEL.items(), *enumerate(more)]:
        assert Counter(query(out, sql)) == Counter(query(path, sql)), name
    assert sorted(map(totals, tables("slices", out, "--limit", 10**6)["names"])) == sorted(
        map(totals, tables("slices", path, "--limit", 10**6)["names"]))


def totals(row):
    return row["name"] or "", row["count"], row["total_dur"], row["self_dur"], row["wall_dur"]


@both_formats
def test_frames_are_frames_and_tasks_do_not_add_to_zones(save, export, extension):  # noqa: F811
    path = save(test_capture.whole())
    out = export(path, extension)
    assert query(out, "select ts, dur from frame where kind = 'engine'") == [(0, 100)]
    assert query(out, "select distinct category from slice order by 1") == [("marker",), ("zone",)]
    assert_same(path, out, "select state, ts, dur, tid from thread_state join thread using (utid)")
    assert health(out) == {}


@both_formats
def test_the_runtime_and_its_samples_do_not_add_to_slices(save, export, extension):  # noqa: F811
    out = export(save(test_export.dotnet()), extension)
    assert tables("slices", out)["names"] == []
    assert query(out, "select category, ts, dur from slice") == [("jit", 100, 50), ("gc", 200, 100)]
    assert query(out, "select type, message, ts, dur from exception") == [("N.Oops", "why", 400, 20)]
    assert query(out, "select ts, sample.sampled_dur, function from sample join stack s on s.id = stack_id "
                      "join thread using (utid) where tid = 1") == [
        (1000, 1000, "N.B()"), (2000, 1000, "N.B()"), (3000, 1000, "N.C()"),
        (4000, 1000, "N.A()")]


SAMPLES = ("select tid, kind, function, module, count(*), sum(weight), sum(sample_count), "
           "sum(sample.sampled_dur) from sample "
           f"left join stack s on s.id = stack_id {THREAD} group by 1, 2, 3, 4")


@both_formats
def test_samples_keep_their_kinds_and_modules(export, extension):  # noqa: F811
    out = export(EXAMPLE, extension)
    assert query(out, SAMPLES) == query(EXAMPLE, SAMPLES)
    assert query(out, "select distinct kind from sample order by 1") == [("external",), ("managed",)]
    for options in [], ["--kind", "managed"]:
        ours, theirs = (tables("top", path, "--limit", 10**6, *options)["functions"] for path in (out, EXAMPLE))
        assert sorted(ours, key=repr) == sorted(theirs, key=repr) != []
    hottest = "select substr(message, 1, instr(message, ' ')) from finding where rule = 'hot_function'"
    assert query(out, hottest) == query(EXAMPLE, hottest) != []


@both_formats
def test_samples_of_no_time_keep_their_weights_and_stacks(save, export, extension):  # noqa: F811
    """Three come at one time, so two of those are drawn with no length. The last 70 are more than one run holds."""
    faults = [(1, 5, "main a", "x"), (2, 7, "main b", "x"), (2, 1, "main", "x"), (2, 2, "main b", "y"),
              *((3 + i, 3, "main a", "x") for i in range(70))]
    path = save("".join(f"app 1/1 1.{us:06}: {weight} page-faults:\n" + "".join(
        f"\t1000 {name} (/{module if name != 'main' else 'app'})\n" for name in reversed(stack.split())) + "\n"
        for us, weight, stack, module in faults).encode())
    assert query(export(path, extension), SAMPLES) == [
        (1, "page-faults", "a", "x", 71, 215, 71, None), (1, "page-faults", "b", "x", 1, 7, 1, None),
        (1, "page-faults", "b", "y", 1, 2, 1, None), (1, "page-faults", "main", "app", 1, 1, 1, None)]


def test_a_damaged_run_of_samples_is_a_loss(save):
    mark = {"table": "sample", "thread": 2, "runs": [[1000, 500, 2], [0, 500, 10**9]], "kinds": [{"name": "cpu"}]}
    path = save(json.dumps([event("M", "weft_lane", 0, args=mark), event("B", "a", 1), event("E", "a", 2)]).encode())
    assert (query(path, "select ts, kind from sample"), health(path)) == ([(1000, "cpu"), (1250, "cpu")],
                                                                          {"bad_drawing": 1})


def test_states_and_cores_come_back_from_chrome(save, export):  # noqa: F811
    path = save(test_sched.small())
    out = export(path, "json")
    for sql in (f"select tid, state, ts, dur from thread_state {THREAD} where dur > 0 order by 1, 3",
                f"select cpu, ts, dur, tid, end_state from sched {THREAD} where dur > 0 and tid > 0 order by 1, 2"):
        assert query(out, sql) == query(path, sql) != []
    assert query(out, f"select ts, dur from sched {THREAD} where cpu = 0 and tid = 1") == [(10, 20)]
    assert (value(out, "select count(*) from slice"), health(out)) == (0, {})


def test_chrome_keeps_the_wall_time(save, export):  # noqa: F811
    path = save(json.dumps({"baseTimeNanoseconds": 10**18, "traceEvents": [event("X", "a", -5, 1)]}).encode())
    assert value(export(path, "json"), "select wall_start_ts from source") == 10**18 - 5000


@both_formats
def test_arrows_operations_and_counters_keep_their_ends_and_owners(save, export, extension):  # noqa: F811
    path = save(json.dumps(ASYNC + [
        event("X", "outer", 20, 9, bind_id=1, flow_in=True), event("X", "inner", 20, 3, bind_id=2, flow_out=True),
        event("X", "late", 21, 1, tid=3, bind_id=1, flow_out=True), event("i", "at once", 20, bind_id=2, flow_in=True),
        event("B", "open", 40), event("C", "heap", 1, args={"used": 5}), event("i", "all", 50, s="p")]).encode())
    out = export(path, extension)
    assert sorted(row[::2][:2] for row in query(out, MODEL["flows"])) == [("inner", "at once"), ("late", "outer")]
    assert_same(path, out, COUNTERS, "select count(*) from thread_track t where id in (select track_id from slice)")


@both_formats
@pytest.mark.parametrize("path", [EXAMPLE] + corpus("capture/v[35]*") + corpus("chrome/catapult-flow*.gz"))
def test_real_traces_read_back_the_same(export, path, extension):  # noqa: F811
    assert_same(path, export(path, extension))


@both_formats
@pytest.mark.parametrize("make", [test_capture.whole, test_export.dotnet, test_sched.small])
@needs_linux
def test_an_export_is_the_same_a_table_at_a_time_and_survives_damage(save, export, make, extension):  # noqa: F811
    done = subprocess.run([BUILD / "tests/sample_check", export(save(make()), extension), "unmarked"],
                          capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_lane_whose_mark_makes_no_sense_has_plain_slices(save):
    path = save(json.dumps([event("M", "weft_lane", 0, args={"table": "exception"}), event("X", "a", 1, 2)]).encode())
    assert query(path, "select name, (select count(*) from exception) from slice") == [("a", 0)]


def pieces(rng, begin, end, depth=0):
    """(name, begin, end, depth). Most touch the next one, or end with their parent."""
    cuts = sorted({begin, end, *(rng.randint(begin, end) for _ in range(rng.randint(0, 3)))})
    for a, b in zip(cuts, cuts[1:]):
        if rng.random() < 0.8:
            yield rng.choice("ab"), a, b, depth
            yield from pieces(rng, a, b, depth + 1) if depth < 5 else ()


@pytest.mark.parametrize("first_ns", [0, 1_234_567, 86_400 * 10**9 + 1, 999 * 10**12 + 7, 1_700_000_000 * 10**9 + 3])
@pytest.mark.parametrize("seed", range(3))
def test_sums_of_doubles_keep_the_nesting(save, export, seed, first_ns):  # noqa: F811
    rng, right = random.Random(seed), {}
    for tid, length in enumerate([40, 10**4, 10**7, 10**11], 1):
        right[tid] = [("early", 0, 1, 0)] * (first_ns < 10**15 and tid % 2) + list(
            pieces(rng, first_ns + 5, first_ns + length))
    path = save("\n".join(f'{{"ph":"X","pid":1,"tid":{tid},"name":"{name}","ts":{a}e-3,"dur":{b - a}e-3}}'
                          for tid in right for name, a, b, _ in right[tid]).encode())
    out, lanes = export(path, "json"), defaultdict(list)
    for one in json.loads(out.read_text())["traceEvents"]:
        lanes[one["tid"]] += [one] * (one["ph"] == "X")
    for tid, made in right.items():
        for origin in [0, lanes[tid][0]["ts"]] if made else []:
            ends, depths = [], []
            for one in lanes[tid]:
                start = one["ts"] - origin
                while ends and ends[-1] <= start:
                    ends.pop()
                assert not ends or start + one["dur"] <= ends[-1]
                depths.append(len(ends))
                ends.append(start + one["dur"])
            assert depths == [depth for *_, depth in made]
    least = min(a for made in right.values() for _, a, _, _ in made)
    assert sorted(query(out, f"select tid, s.name, ts - {START}, dur, depth from slice s {THREAD}")) == sorted(
        (tid, name, a - least, b - a, depth) for tid in right for name, a, b, depth in right[tid])


def test_only_a_length_that_would_overlap_is_shortened(save):
    path = save(json.dumps([event("X", "a", 0, 0.1), event("X", "b", 0.1, 0.2), event("X", "c", 0.3, 5),
                            event("X", "none", 0.3, 0)]).encode())
    a, b, c, none = [one for one in json.loads(run("export", path, "--to", "chrome").stdout)["traceEvents"]
                     if one["ph"] != "M"]
    assert (a["dur"], c["dur"], none["ph"]) == (0.1, 5, "i") and 0.1 + 0.2 > 0.3 >= b["ts"] + b["dur"] > 0.2999999
