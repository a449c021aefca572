"""Perfetto's protobuf. Field numbers are those of perfetto_trace.proto."""
import zlib

import pytest

from archives import zstd
from harness import health, query, refusal, value
from protobuf import Fixed, message as m, packed

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
SLICES = "select name, ts, dur, depth from slice"


def packet(ts=None, sequence=1, **fields):
    return m(f1=m(**({} if ts is None else {"f8": ts}), f10=sequence, **fields))


def event(ts, kind, sequence=1, packet_fields={}, **fields):
    return packet(ts, sequence, f11=m(f9=kind, **fields), **packet_fields)


def thread_track(uuid, pid, tid, name):
    return packet(f60=m(f1=uuid, f4=m(f1=pid, f2=tid, f5=name)))


def snapshot(sequence=1, **clocks):
    return packet(None, sequence, f6=m(f1=[m(f1=int(id[1:]), f2=ns) for id, ns in clocks.items()]))


def busy():
    """Two writers with the same interned ids; the first counts microseconds in steps."""
    needs = {"f13": 2}
    return b"".join([
        snapshot(c6=1_000_000, c3=400_000, c1=1_700_000_000_000_000_000),
        packet(f60=m(f1=1, f3=m(f1=10, f6="app"))), thread_track(2, 10, 11, "first"),
        packet(f13=1, f59=m(f58=64, f11=m(f11=2)), f6=m(f1=[m(f1=3, f2=500_000), m(f1=64, f2=7, f3=1, f4=1000)])),
        event(1, BEGIN, 1, {**needs, "f12": m(f1=[m(f1=1, f2="a"), m(f1=2, f2="b")], f2=m(f1=1, f2="outer"),
                                              f3=m(f1=1, f2="size"))},
              f3=[1, 2], f10=1, f47=Fixed(9), f4=[m(f1=1, f4=-3), m(f10="o", f11=m(f10="k", f6="v"))]),
        event(2, INSTANT, 1, needs, f23="mark"),
        event(1_104_000, BEGIN, 2, {"f13": 3, "f12": m(f2=m(f1=1, f2="other"))}, f10=1, f11=3, f48=Fixed(9)),
        event(3, END, 1, needs), event(1_108_000, END, 2, needs, f11=3),
        packet(f60=m(f1=4, f5=1, f2="queue", f8=m(f4=10, f5=1))),
        event(1_100_000, COUNTER, 2, f11=4, f30=2), event(1_101_000, COUNTER, 2, f11=4, f44=0.5),
        thread_track(3, 10, 12, "described late")])


BUSY_SLICES = [("outer", 1_101_000, 5000, 0), ("mark", 1_103_000, 0, 1), ("other", 1_104_000, 4000, 0)]


def test_interning_clocks_arguments_flows_and_counters(save):
    path = save(busy())
    assert (query(path, SLICES), health(path)) == (BUSY_SLICES, {})
    assert query(path, "select category, t.name, p.name, extract_arg(arg_set_id, 'debug.size'), extract_arg("
                       "arg_set_id, 'debug.o.k') from slice join thread t using (utid) join process p using (upid) "
                       "where depth = 0") == [
        ("a,b", "first", "app", -3, "v"), (None, "described late", "app", None, None)]
    assert query(path, "select slice_out, slice_in from flow") == [(0, 2)]
    assert query(path, "select name, value from counter join counter_track t on t.id = track_id") == [
        ("queue", 20), ("queue", 25)]
    assert value(path, "select wall_start_ts from source") == 1_700_000_000_000_100_000


@pytest.mark.parametrize("pack", [lambda data: packet(f50=zlib.compress(data)), lambda data: packet(f133=zstd(data))])
def test_compressed_packets(save, pack):
    path = save(packet(f33=b"") * 2000 + pack(busy()))
    assert (query(path, SLICES), health(path)) == (BUSY_SLICES, {})


def test_unknown_fields_are_skipped_and_unknown_packets_counted(save):
    path = save(packet(f700=b"new") * 3 + event(5, INSTANT, 1, {"f701": b"x", "f702": 1}, f23="a", f5000=b"y"))
    assert (query(path, SLICES), health(path)) == ([("a", 5, 0, 0)], {"unknown_packet": 3})


def test_what_leans_on_lost_state_is_dropped_until_that_is_cleared(save):
    def named(ts, flags, name=None, **more):
        return event(ts, INSTANT, 1, {"f13": flags, **({"f12": m(f2=m(f1=1, f2=name))} if name else {}), **more}, f10=1)
    path = save(named(1, 2, f42=1) + named(2, 3, "a") + named(3, 2, f42=1) + named(4, 3, "b"))
    assert query(path, "select name, ts from slice") == [("a", 2), ("b", 4)]
    assert health(path) == {"lost_before_start": 1, "events_lost": 2}


def test_a_cut_and_garbage_are_told(save):
    many = [event(ts, INSTANT, f23="a") for ts in range(10)]
    path = save(b"".join(many[:5]) + b"\xff" * 9 + b"".join(many[5:])[:-1])
    assert (value(path, "select count(*) from slice"), health(path)) == (9, {"damaged": 1, "truncated": 1})
    assert "no whole packet" in refusal("info", save(b"\x0a\x09x"), "--input-format", "perfetto", status=3)


def test_chrome_s_older_events(save):
    path = save(packet(f44=m(f1=1, f2=2, f5="old", f6=100)) + packet(f11=m(f1=5, f23="x", f6=m(f2=ord("X"), f3=7))) +
                packet(f11=m(f1=1, f23="op", f6=m(f2=ord("b"), f6=3))) +
                packet(f11=m(f16=120, f23="op", f6=m(f2=ord("e"), f6=3))))
    assert query(path, "select s.name, ts, dur, tid from slice s left join thread using (utid)") == [
        ("x", 105_000, 7000, 2), ("op", 106_000, 14000, 2)]


def system():
    compact = m(f5=["idle", "work"], f1=packed(100, 50, 100), f2=packed(0, 2, 0), f3=packed(7, 0, 7),
                f6=packed(1, 0, 1), f7=packed(140), f8=packed(8), f11=packed(1))
    plain = [m(f1=160, f2=0, f4=m(f2=0, f4=0, f5="helper", f6=8)), m(f1=170, f2=8, f3=m(f2="B|7|step\n")),
             m(f1=180, f2=8, f3=m(f2="E|7\n")), m(f1=200, f2=8, f20=m(f1="work", f2=7)), m(f1=205, f2=8, f999=b""),
             m(f1=210, f2=8, f11=m(f1=300000, f2=1)), m(f1=220, f2=8, f4=m(f1="helper", f2=8, f4=1, f6=0))]
    return (packet(f1=m(f1=0, f4=compact)) + packet(f1=m(f1=1, f2=plain)) +
            packet(f2=m(f1=m(f1=7, f2=1, f3=["/bin/work", "-v"]), f2=m(f1=8, f3=7))) +
            packet(300, f9=m(f1=m(f1=7, f3=2))) + packet(110, f76=m(f4=m(f1=1, f2=42, f4=7))) +
            packet(190, f76=m(f5=m(f1=1))))


def test_kernel_bundles_processes_and_frames(save):
    path = save(system())
    assert query(path, "select ts, dur, cpu, tid, end_state from sched join thread using (utid) where tid "
                       "order by ts") == [
        (100, 50, 0, 7, "D"), (160, 60, 1, 8, "S"), (250, 50, 0, 7, None)]
    assert query(path, "select ts, dur, t.tid, w.tid from thread_state s join thread t using (utid) join thread w on "
                       "w.utid = waker_utid order by ts") == [(140, 20, 8, 7), (200, 50, 7, 8)]
    assert query(path, "select s.name, dur, t.name, p.name, cmdline from slice s join thread t using (utid) join "
                       "process p using (upid)") == [("step", 10, "helper", "work", "/bin/work -v")]
    assert query(path, "select name, value from counter join counter_track t on t.id = track_id") == [
        ("CPU 1 frequency (kHz)", 300000), ("Resident memory (bytes)", 2048)]
    assert query(path, "select ts, dur, kind, number from frame") == [(110, 80, "graphic", 42)]
    assert health(path) == {"unknown_event": 1}


def sampled():
    interned = m(f5=[m(f1=1, f2="main"), m(f1=2, f2="_ZN2ns4workEi")], f17=[m(f1=1, f2="lib"), m(f1=2, f2="a.so")],
                 f19=m(f1=1, f7=[1, 2]), f6=[m(f1=1, f2=1, f3=1), m(f1=2, f2=2, f3=1), m(f1=3, f3=1, f4=255)],
                 f7=[m(f1=1, f2=[1, 2]), m(f1=2, f2=packed(1, 3))])
    return (packet(10, f13=1, f12=interned, f66=m(f1=1, f2=5, f3=6, f4=1)) + packet(20, f66=m(f2=5, f3=6, f4=2)) +
            packet(30, f66=m(f2=5, f3=6, f18=2)))


def test_stack_samples(save):
    path = save(sampled())
    assert query(path, "select ts, tid, cpu, kind, function, module from sample join thread using (utid) join stack s "
                       "on s.id = stack_id") == [(10, 6, 1, "cpu", "ns::work", "a.so"),
                                                 (20, 6, 0, "cpu", "a.so+0xff", "a.so")]
    assert value(path, "select total_samples from function_summary where function = 'main'") == 2
    assert health(path) == {"events_lost": 1, "missing_binary": 1}
