"""Perfetto's track events and samples: whose they are, and what they hold."""
import json

import pytest

from harness import health, query, run, value
from protobuf import Fixed, message as m, packed
from test_perfetto import BEGIN, COUNTER, END, INSTANT, event, packet, snapshot, thread_track

STATE = 5
OWNERS = "select s.name, p.name, h.name from slice s join track t on t.id = track_id join process p on p.upid = " \
         "t.upid left join thread h on h.utid = t.utid order by s.ts"


def process_track(uuid, pid, name, sequence=1, ts=None):
    return packet(ts, sequence, f60=m(f1=uuid, f3=m(f1=pid, f6=name)))


def legacy(ts, phase, name, sequence=1, old={}, **fields):
    return packet(ts, sequence, f11=m(f23=name, f6=m(f2=ord(phase), **old), **fields))


def test_a_writer_keeps_the_thread_that_it_described(save):
    path = save(process_track(1, 4, "app") + thread_track(2, 4, 5, "ui") + legacy(1, "R", "old", f11=0) +
                packet(f13=1) + event(2, INSTANT, f23="cleared") + event(3, INSTANT, f23="global", f11=0) +
                legacy(4, "I", "other's", old={"f19": 6}, f11=0) + legacy(5, "n", "far", old={"f18": 9, "f19": -1}))
    assert query(path, "select s.name, pid, tid from slice s join track t on t.id = track_id join process p on p.upid "
                       "= t.upid left join thread h on h.utid = t.utid order by s.ts") == [
        ("old", 4, 5), ("cleared", 4, 5), ("global", None, None), ("other's", 4, 6), ("far", 9, None)]


def reused():
    """The second process's thread is described before it, and the first's writer is flushed last."""
    def thread(uuid, parent, name, sequence):
        return packet(None, sequence, f60=m(f1=uuid, f5=parent, f4=m(f1=4, f2=5, f5=name)))
    return b"".join([
        process_track(1, 4, "cc"), thread(2, 1, "first", 2), thread(3, 1, "second", 3), event(20, INSTANT, 3, f23="b"),
        thread(5, 4, "third", 4), event(40, INSTANT, 4, f23="d"), process_track(4, 4, "ld", 5, 25),
        event(30, INSTANT, 5, f23="c", f11=4), thread(2, 1, "first", 2), event(10, INSTANT, 2, f23="a")])


def test_an_id_with_a_second_uuid_is_a_new_process_or_thread(save):
    path = save(reused())
    assert query(path, OWNERS) == [("a", "cc", "first"), ("b", "cc", "second"), ("c", "ld", None), ("d", "ld", "third")]
    assert query(path, "select name, first_ts, last_ts from process") == [("cc", 10, 20), ("ld", 25, 40)]


def test_a_later_pass_finds_the_same_owners(save):
    path = save(reused() + b"".join(packet(ts, 9, f66=m(f2=4, f3=5)) for ts in (11, 21, 41)))
    samples = "select h.name from sample join thread h using (utid)"
    assert query(path, samples) == [("first",), ("second",), ("third",)]
    done = run("query", path, "--format", "csv", "--sql",
               f"select count(*) from thread; {samples}; {OWNERS}; select count(*) from thread")
    assert done.stdout.split() == "count(*) 3 name first second third name,name,name a,cc,first b,cc,second c,ld, " \
                                  "d,ld,third count(*) 3".split()


def test_a_uuid_may_pass_to_another_thread(save):
    path = save(b"".join(thread_track(1, 4, tid, name) + event(tid, INSTANT, f23="e", f11=1)
                         for tid, name in [(5, "a"), (6, "b")]))
    assert query(path, "select ts, tid from slice join thread using (utid)") == [(5, 5), (6, 6)]


def nested():
    inner = m(f1=2, f4=[m(f6=0.5), m(f8="x"), m(f1=1, f2="deep", f3=m(f7=1)), m(f1=2)])
    return event(1, INSTANT, f23="e", f4=[m(f10="a", f8=m(f1=1, f2=["n", "list"], f3=[m(f5=-3), inner])),
                                          m(f10="b", f8=m(f5=7))], f33=m(f2="a.c", f3="f", f4=9), f21=m(f2=1),
                 packet_fields={"f12": m(f20=m(f1=1, f2="hello"))})


def test_nested_values_logs_and_locations_are_arguments(save):
    path = save(nested())
    keys = "debug.a.n", "debug.a.list[2].deep", "debug.b", "source", "log_message", "debug.a.list"
    assert query(path, "select " + ", ".join(f"extract_arg(arg_set_id, '{key}')" for key in keys) + " from slice") == [
        (-3, 1, 7, "f a.c:9", "hello", '[0.5,"x",{"deep":true},[]]')]


def test_each_writer_sums_its_own_steps_until_it_clears_its_state(save):
    steps = [(1, 1, 10), (2, 2, 500), (3, 1, 5), (4, 2, 7)]
    path = save(packet(f60=m(f1=1, f2="n", f8=m(f5=1))) +
                b"".join(event(ts, COUNTER, sequence, f11=1, f30=step) for ts, sequence, step in steps) +
                packet(f13=1) + event(5, COUNTER, 1, f11=1, f30=1) + event(6, COUNTER, 2, f11=1, f30=1))
    assert [reading for reading, in query(path, "select value from counter")] == [10, 500, 15, 507, 1, 508]


def test_an_arrow_between_steps_leaves_the_slice_that_began_first(save):
    path = save(event(1, BEGIN, f11=1, f23="long") + event(2, INSTANT, f11=2, f23="short", f47=Fixed(7)) +
                event(3, END, f11=1, f47=Fixed(7)))
    assert query(path, "select slice_out, slice_in from flow") == [(0, 1)]


def test_a_track_keeps_its_first_name_unless_it_is_never_merged(save):
    path = save(b"".join(packet(f60=m(f1=uuid, f2=name, f15=uuid)) + event(1, INSTANT, f11=uuid)
                         for uuid in (1, 2) for name in "ab"))
    assert query(path, "select name from track") == [("a",), ("b",)]


def states():
    return b"".join([packet(f60=m(f1=1, f2="mode", f18=b"")), event(30, STATE, 2, f11=1, f23="idle"),
                     event(10, STATE, f11=1, f23="busy"), event(45, STATE, f11=1), event(50, STATE, f11=1, f23="off"),
                     event(90, INSTANT, f11=2, f23="last")])


def test_a_state_lasts_until_the_next(save):
    path = save(states())
    assert (query(path, "select name, ts, dur from slice"), health(path)) == (
        [("busy", 10, 20), ("idle", 30, 15), ("off", 50, 40), ("last", 90, 0)], {})


def test_what_a_track_cannot_hold_is_a_loss(save):
    path = save(packet(f60=m(f1=1, f8=b"")) + event(1, BEGIN, f11=1, f23="a") + event(2, INSTANT, f11=2, f23="b") +
                event(3, COUNTER, f11=2, f30=1) + event(4, 0, f23="c") + packet(f11=m(f9=INSTANT, f16=2**62)))
    assert (query(path, "select name from slice"), health(path)) == ([("b",)], {"wrong_track": 2, "bad_event": 2})


def test_a_slice_is_not_paired_across_its_writers_loss(save):
    path = save(thread_track(1, 4, 5, "ui") + event(10, BEGIN, f23="a") + event(12, INSTANT, f23="seen") +
                event(50, BEGIN, 1, {"f42": 1, "f13": 1}, f23="b") + event(60, END) + event(900, END))
    assert query(path, "select name, dur, depth, repaired from slice") == [
        ("a", 2, 0, 1), ("seen", 0, 1, 0), ("b", 10, 0, 0)]


def test_steps_in_time_are_not_added_up_across_a_loss(save):
    def step(name, **more):
        return packet(f11=m(f1=1, f9=INSTANT, f23=name), **more)
    path = save(packet(f44=m(f1=4, f2=5, f6=100)) + step("a") + step("b", f42=1) +
                packet(f13=1, f44=m(f1=4, f2=5, f6=200)) + step("c"))
    assert query(path, "select name, ts from slice") == [("a", 101_000), ("c", 201_000)]
    assert health(path) == {"events_lost": 2}


def test_obfuscated_names_and_chromes_types(save):
    path = save(packet(f60=m(f1=1, f3=m(f1=4), f6=m(f1=2))) + packet(f60=m(f1=2, f4=m(f1=4, f2=5), f7=m(f1=16))) +
                packet(f60=m(f1=3, f5=1, f2="t")) + event(1, INSTANT, f23="a") + event(2, INSTANT, f23="t", f11=3) +
                packet(f82=m(f4=m(f1=m(f1="a", f2="Draw")))) + packet(f82=m(f5=m(f1=m(f1="t", f2="Loads")))))
    assert query(path, OWNERS) == [("Draw", "Renderer", "CrRendererMain"), ("t", "Renderer", None)]
    assert value(path, "select name from track where utid is null") == "Loads"


def older_phases():
    def data(**members):
        return {"old": {"f6": 1}, "f4": m(f10="data", f9=json.dumps(members))}
    nodes = [{"id": 1, "callFrame": {"functionName": "(root)"}},
             {"id": 2, "parent": 1, "callFrame": {"functionName": "draw"}}]
    chunk = {"nodes": nodes, "samples": [2, 2]}
    return b"".join([
        snapshot(c6=1_000_000, c3=0), packet(None, 2, f44=m(f1=4, f2=6)), packet(f44=m(f1=4, f2=5)),
        legacy(0, "M", "thread_name", f4=m(f10="name", f6="js")), legacy(0, "M", "process_name", f4=m(f6="tab")),
        legacy(1_090_000, "P", "ProfileChunk", 2, **data(cpuProfile=chunk, timeDeltas=[5, 10])),
        legacy(1_020_000, "P", "Profile", **data(startTime=20)),
        legacy(1_030_000, "C", "heap", f4=[m(f10="used", f4=3), m(f10="share", f5=0.5)])])


def test_older_names_counters_and_profiles(save):
    path = save(older_phases())
    assert query(path, "select ts, h.name, p.name, stack_text(stack_id) from sample join thread h using (utid) join "
                       "process p using (upid)") == [(1_025_000, "js", "tab", "draw"), (1_035_000, "js", "tab", "draw")]
    assert query(path, "select name, value from counter join counter_track t on t.id = track_id") == [
        ("heap used", 3), ("heap share", 0.5)]
    assert (value(path, "select start_ts from trace_bounds"), health(path)) == (1_020_000, {})


def stack_samples():
    interned = m(f5=m(f1=1, f2="leaf"), f6=m(f1=1, f2=1), f7=m(f1=1, f2=1), f48=m(f1=1, f2=4, f3=5),
                 f49=m(f1=1, f2=3), f50=m(f1=1, f2="allocated", f3=4, f5=1024))
    frames = m(f1=[m(f1="main", f2="/src/a.py"), m(f1="work", f2="/src/b.py")])
    return b"".join([
        packet(f13=1, f12=interned, f59=m(f100=m(f1="python", f2=m(f2="wall-time", f3=1)))),
        packet(10, f135=m(f1=m(f2=4, f3=6), f5=frames, f11=700)),
        packet(20, f135=m(f2=1, f4=1, f6=1, f10=1, f11=2)),
        packet(30, f135=m(f1=m(f2=4, f4=9), f6=1, f9=m(f2="cpu-time", f3=1), f11=50)),
        packet(40, f135=m(f1=m(f3=6), f6=1, f9=m(f3=2), f11=9000)), packet(50, f135=m(f6=1, f9=m(f3=3)))])


def test_stack_samples_of_any_profiler(save):
    path = save(stack_samples())
    assert query(path, "select pid, tid, cpu, kind, weight, stack_text(stack_id) from sample left join thread using "
                       "(utid) left join process using (upid)") == [
        (4, 6, None, "wall-time", 700, "work < main"), (4, 5, 3, "allocated-bytes", 2048, "leaf"),
        (4, None, None, "cpu-clock", 50, "leaf"), (4, 6, None, "cycles", 9000, "leaf"),
        (None, None, None, "instructions", 1, "leaf")]
    assert health(path) == {}


@pytest.mark.parametrize("timebase, worth", [
    (m(f4=1, f2=100), ("cpu", 1, 10_000_000)), (m(f4=3, f1=250_000), ("cpu", 1, 250_000)),
    (m(f4=2, f1=64), ("page-faults", 64, None))])
def test_a_sample_is_worth_the_period_that_its_profiler_states(save, timebase, worth):
    path = save(packet(f59=m(f12=m(f1=timebase))) + b"".join(packet(ts, f66=m(f2=4, f3=5)) for ts in (0, 10**9)))
    assert query(path, "select kind, weight, sampled_dur from sample") == [worth] * 2


def test_chromes_samples_are_of_the_thread_of_their_track(save):
    path = save(packet(f60=m(f1=1, f4=m(f1=4, f2=5, f6=100))) +
                packet(f12=m(f7=m(f1=1)), f54=m(f1=packed(1, 1), f2=packed(1, 2))))
    assert query(path, "select ts, tid from sample join thread using (utid)") == [(101_000, 5), (103_000, 5)]


def symbolized(build="b"):
    interned = m(f16=m(f1=1, f2="b"), f17=m(f1=1, f2="a.so"), f19=m(f1=1, f2=1, f7=1), f6=m(f1=1, f3=1, f4=16),
                 f7=m(f1=1, f2=1))
    return (packet(1, f12=interned, f66=m(f2=4, f3=5, f4=1)) +
            packet(f61=m(f1="/a.so", f2=build, f3=m(f1=16, f2=[m(f1="inlined"), m(f1="outer")]))))


@pytest.mark.parametrize("build, stack", [("b", "inlined < outer"), ("c", "a.so+0x10")])
def test_symbols_after_the_trace_name_frames_of_their_build(save, build, stack):
    assert value(save(symbolized(build)), "select stack_text(stack_id) from sample") == stack


def seeds():
    return [reused(), nested(), states(), older_phases(), stack_samples(), symbolized()]
