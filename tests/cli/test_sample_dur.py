"""What a sample is worth, which must be the same in every command and export."""
import json

import pytest

import exports
from harness import health, pick, prose, query, run, tables, value
from nettrace import Nettrace
from protobuf import message as m, packed

MS = 1_000_000


def script(rows, event="cpu-clock"):
    """The text of `perf script`, from (time in ms, period or None, function)."""
    return "".join(f"srv 100/100 {10 + ms / 1000:.6f}: {period or ''} {event}: \n\t 401000 {name}+0x1 (/srv)\n\n"
                   for ms, period, name in rows).encode()


def exported(tmp_path, trace, to):
    run("export", trace, "--to", to, "-o", tmp_path / f"out.{to}")
    return tmp_path / f"out.{to}"


def times_everywhere(tmp_path, trace):
    """The time of all samples as each output has it. Their stacks are one frame deep."""
    events = exports.chrome(exported(tmp_path, trace, "chrome"))
    compared = run("diff", trace, trace, "--format", "folded").stdout
    return {
        "top": tables("top", trace)["summary"][0]["sampled_dur"],
        "sql": value(trace, "select sum(sampled_dur) from sample"),
        "diff": sum(int(line.split()[-1]) for line in compared.splitlines()),
        "pprof": sum(exports.pprof(exported(tmp_path, trace, "pprof"))[1].values()),
        "speedscope": sum(dur for lane in exports.speedscope(exported(tmp_path, trace, "speedscope")).values()
                          for _, _, dur, _ in lane),
        "perfetto": sum(dur for _, _, dur, _ in exports.perfetto(exported(tmp_path, trace, "perfetto"))["slices"]),
        "chrome": 1000 * (sum(event["ts"] for event in events["E"]) - sum(event["ts"] for event in events["B"]))}


@pytest.mark.parametrize("gaps_ms", [[100] * 29, [1.2, 0.8, 1.1, 0.9, 50] * 5 + [1] * 4], ids=["asleep", "jitter"])
def test_a_sample_that_states_its_period_lasts_that_long(tmp_path, save, gaps_ms):
    trace = save(script([(sum(gaps_ms[:i]), MS, "ab"[i % 2]) for i in range(30)]))
    assert set(times_everywhere(tmp_path, trace).values()) == {30 * MS}


def test_the_period_of_a_program_that_mostly_sleeps_is_found_from_its_short_gaps(tmp_path, save):
    times = [100 * burst + step for burst in range(30) for step in range(2 if burst % 2 else 1)]
    assert set(times_everywhere(tmp_path, save(script([(ms, None, "f") for ms in times]))).values()) == {45 * MS}


def test_a_sample_with_no_stack_has_its_time_too(tmp_path, save):
    t = Nettrace()
    for ms in range(10):
        t.sample(ms * MS, ["N.T.Main"] if ms < 6 else [])
    assert set(times_everywhere(tmp_path, save(t)).values()) == {10 * MS}


def test_cycles_last_as_long_as_the_core_takes_for_them(save):
    """Two million cycles take 1 ms while it runs; then it sleeps between samples of a million."""
    rows = [(ms, 2_000_000, "busy") for ms in range(5)] + [(100 * i, 1_000_000, "nap") for i in range(1, 21)]
    assert query(save(script(rows, "cycles")), "select function, sum(sampled_dur) from sample join stack s "
                 "on s.id = stack_id group by 1") == [("busy", 5 * MS), ("nap", 10 * MS)]


def test_other_events_stand_for_no_time(save):
    assert value(save(script([(1, 7, "f"), (2, 7, "f")], "page-faults")), "select max(sampled_dur) from sample") is None


def elapsed(rows):
    """From (time in ms, thread, method)."""
    t = Nettrace()
    for ms, tid, name in rows:
        t.sample(ms * MS, [f"N.T.{name}"], tid=tid)
    return t


@pytest.fixture
def held_up(save):
    """Quick has 30 samples of 1 ms. Slow has 20, after each of which the sampler was held up for 10 ms."""
    return save(elapsed([(10 * i, 1, "Slow") for i in range(20)] + [(200 + i, 1, "Quick") for i in range(30)]))


def test_a_sample_of_elapsed_time_lasts_until_the_next(tmp_path, held_up):
    assert set(times_everywhere(tmp_path, held_up).values()) == {230 * MS}
    assert exports.folded(exported(tmp_path, held_up, "folded")) == {
        ("N.T.Slow()",): 200 * MS, ("N.T.Quick()",): 30 * MS}
    assert pick(tables("top", held_up)["functions"], "function self self_samples") == [
        ("N.T.Slow()", 200 * MS, 20), ("N.T.Quick()", 30 * MS, 30)]
    assert value(held_up, "select message from finding where rule = 'hot_function'") == (
        "T.Slow is the hottest code in the process: 87.0% of its time in managed code, or about 200 ms.")
    metrics = tables("diff", held_up, held_up)["metrics"]
    assert ("managed_dur", 230 * MS) in pick(metrics, "metric before")


def test_a_range_of_time_takes_its_part_of_an_elapsed_sample(tmp_path, held_up):
    assert pick(tables("top", held_up, "--time", "12ms..17ms")["functions"], "self") == [(5 * MS,)]


def test_a_thread_that_the_sampler_leaves_out_is_not_taken_to_have_run_meanwhile(save):
    rows = [(ms, 1, "Main") for ms in range(100)] + [(3, 2, "Finalize"), (90, 2, "Finalize")]
    assert pick(tables("top", save(elapsed(sorted(rows))))["functions"], "self") == [(100 * MS,), (2 * MS,)]


def test_a_sample_of_v8_lasts_until_the_next(save):
    nodes = [{"id": id, "callFrame": {"functionName": name}, "children": children}
             for id, name, children in [(1, "(root)", [2, 3]), (2, "slow", []), (3, "quick", [])]]
    profile = {"nodes": nodes, "startTime": 0, "samples": [2, 3, 3, 3], "timeDeltas": [0, 70, 10, 10]}
    trace = save(json.dumps(profile).encode())
    assert pick(tables("top", trace)["functions"], "function self") == [("slow", 70_000), ("quick", 30_000)]


def pprof(types, records, **more):
    """Each record is of one function, a or b."""
    names = ["", "a", "b"] + [word for pair in types for word in pair]
    return m(f1=[m(f1=3 + 2 * i, f2=4 + 2 * i) for i in range(len(types))],
             f2=[m(f1=packed(1 + i), f2=packed(*values)) for i, values in enumerate(records)],
             f4=[m(f1=i, f4=m(f1=i)) for i in (1, 2)], f5=[m(f1=i, f2=i) for i in (1, 2)], f6=names, **more)


def with_counts(a, b):
    return pprof([("samples", "count"), ("cpu", "nanoseconds")], [(a, a * 10 * MS), (b, b * 10 * MS)])


def with_period(a, b):
    return pprof([("cpu", "milliseconds")], [(10 * a,), (10 * b,)], f11=m(f1=3, f2=4), f12=10)


def of_heap(a, b):
    return pprof([("objects", "count"), ("space", "bytes")], [(a << 10, a << 19), (b << 10, b << 19)],
                 f11=m(f1=5, f2=6), f12=1 << 19)


def speedscope(a, b):
    return json.dumps({"shared": {"frames": [{"name": "a"}, {"name": "b"}]}, "profiles": [
        {"type": "sampled", "unit": "milliseconds", "startValue": 0, "samples": [[0], [1]],
         "weights": [10 * a, 10 * b]}]}).encode()


@pytest.mark.parametrize("profile", [with_counts, with_period, of_heap, speedscope])
def test_a_record_of_an_aggregated_profile_counts_as_many(tmp_path, save, profile):
    def changes(before, after):
        (tmp_path / "before").write_bytes(profile(*before))
        (tmp_path / "after").write_bytes(profile(*after))
        return prose("diff", tmp_path / "before", tmp_path / "after")
    assert changes((5, 25), (8, 22)).startswith("There are too few samples")
    assert not changes((500, 2500), (800, 2200)).startswith("Nothing changed")
    trace = tmp_path / "before"
    assert tables("top", trace)["summary"][0]["count"] == 3000
    assert value(trace, "select count(*) from sample where kind != 'objects'") == 2
    assert ("3,000 samples" in prose("top", trace)) == (profile is not speedscope)
    assert tables("top", exported(tmp_path, trace, "pprof"))["summary"][0]["count"] == 3000


def test_an_object_larger_than_the_period_is_one_sample(save):
    trace = save(pprof([("objects", "count"), ("space", "bytes")], [(2, 1 << 30)], f11=m(f1=5, f2=6), f12=1 << 19))
    assert query(trace, "select sample_count from sample") == [(2,), (2,)]


FRACTIONS = b"main;load 0.25\nmain;parse 0.4\nmain;save 0.35\nmain;idle 0.6\n"


def test_fractions_keep_their_shares(tmp_path, save):
    trace = save(FRACTIONS)
    expected = [("idle", 0.6, 0.375), ("parse", 0.4, 0.25), ("save", 0.35, 0.21875), ("load", 0.25, 0.15625)]
    for path in trace, exported(tmp_path, trace, "folded"), exported(tmp_path, trace, "speedscope"):
        assert pick(tables("top", path)["functions"], "function self self_share")[:4] == expected
        assert health(path) == {}
    assert prose("top", trace).startswith("idle has 37.5% of 1.6 in all.")


def test_weights_with_and_without_fractions_add_and_compare(tmp_path, save):
    (tmp_path / "whole.folded").write_text("main;idle 2\n")
    assert pick(tables("top", save(FRACTIONS), tmp_path / "whole.folded")["functions"], "self")[0] == (2.6,)
    assert "main;idle 0.6 2" in run("diff", save(FRACTIONS), tmp_path / "whole.folded", "--format", "folded").stdout


def test_an_empty_stack_is_a_sample(save):
    trace = save(b"main;work 6\n 4\n")
    assert pick(tables("top", trace)["summary"], "total without_stack") == [(10, 4)] and health(trace) == {}


@pytest.mark.parametrize("content, cause", [
    (b"a;b 1,234\na;c 5\n", "line 1 has a comma"), (b"a;c 5\na;b", "line 2 has no")])
def test_a_folded_line_with_no_count_is_a_loss(save, content, cause):
    assert cause in run("top", save(content)).stderr and cause in run("top", save(content), "--strict", status=3).stderr


def test_folded_frames_may_look_like_remarks_or_counts(save):
    trace = save(b"# made at 12\n#<Class:Shop>#total;worker 1 5\n#<Class:Shop>#total;worker 2 7\n")
    assert pick(tables("top", trace)["functions"], "function total") == [
        ("worker 2", 7), ("worker 1", 5), ("#<Class:Shop>#total", 12)]


@pytest.mark.parametrize("name", ["sync.(*Mutex).Lock", "example.com/shop/cart.(*List[...]).Push.func1",
                                  "layer.py(9):fit", "main.main"])
def test_a_name_with_brackets_inside_is_whole_in_a_headline(save, name):
    assert prose("top", save(f"root;{name} 9\n".encode())).startswith(f"{name} has 100%")


@pytest.mark.parametrize("references, names, notes", [
    ((1, 2), ["a", "b"], {}), ((0, 1), ["a", "b"], {}), ((1, 1), ["unknown 1"], {"unknown_id": 2})])
def test_pprof_functions_without_ids_go_by_their_place_if_that_is_certain(save, references, names, notes):
    trace = save(m(f1=m(f1=1, f2=2), f2=[m(f1=packed(i), f2=packed(3 - i)) for i in (1, 2)],
                   f4=[m(f1=1 + i, f4=m(f1=id)) for i, id in enumerate(references)], f5=[m(f2=3), m(f2=4)],
                   f6=["", "samples", "count", "a", "b"]))
    assert ([row["function"] for row in tables("top", trace)["functions"]], health(trace)) == (names, notes)


def test_a_name_that_nests_in_itself_counts_once(save):
    events = [("Source", 1, 0, 60), ("Parse", 1, 5, 50), ("Source", 1, 10, 40), ("Source", 2, 20, 10),
              ("Link", 1, 60, 80)]
    trace = save(json.dumps([{"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": ts * 1000, "dur": dur * 1000}
                             for name, tid, ts, dur in events]).encode())
    assert pick(tables("slices", trace)["names"], "name outer_dur total_dur")[:2] == [
        ("Link", 80 * MS, 80 * MS), ("Source", 70 * MS, 110 * MS)]
    assert "Link took most: 80.0 ms" in prose("report", trace)


def test_the_hit_counts_of_v8_share_its_length(save):
    nodes = [{"id": id, "callFrame": {"functionName": name}, "hitCount": hits, "children": children}
             for id, name, hits, children in [(1, "(root)", 0, [2, 3]), (2, "slow", 30, []), (3, "quick", 10, [])]]
    trace = save(json.dumps({"nodes": nodes, "startTime": 100, "endTime": 4100}).encode())
    assert query(trace, "select function, sample_count, sampled_dur from sample join stack s on s.id = stack_id") == [
        ("slow", 30, 3_000_000), ("quick", 10, 1_000_000)]


def test_the_summary_of_functions_does_not_add_events_together(save):
    trace = save(b"a 7 1.000001: 9 cpu-clock:\n\t10 f (a)\n\na 7 1.000002: 1 page-faults:\n\t10 f (a)\n")
    assert query(trace, "select function, self_samples from function_summary") == [("f", 1)]


def test_a_count_that_is_too_large_is_told(save):
    assert health(save(b"a;b 99999999999999999999999\n")) == {"rounded_weight": 1}


@pytest.mark.parametrize("content, is_cut", [(b"main;a 2250000\nmain;b 22", True), (b"main;a 10\nmain;b 5", False),
                                             (b"main;a 1\n" * 56 + b"main;b 2", True)], ids=["short", "typed", "block"])
def test_a_folded_file_that_is_cut_in_its_last_count(save, content, is_cut):
    assert health(save(content)) == ({"truncated": 1} if is_cut else {})


def test_the_start_of_a_binary_trace_is_no_folded_stack(save):
    assert "no format" in run("top", save(b"\n\x7f\x1a\x05\x08\x01a;b 12"), status=3).stderr
