"""The kernel's side of a Perfetto trace. Field numbers are those of perfetto_trace.proto."""
import random

import pytest

from harness import health, query, run
from protobuf import message as m

THREAD, RUNNABLE, ASLEEP, BLOCKED, DEAD = 0x10000, 0, 1, 2, 16
OWNERS = "select s.ts, tid, pid, t.name from sched s join thread t using (utid) join process using (upid) where tid" \
         " order by 1"
SLICES = "select s.ts, dur, s.name, t.name from slice s join track t on t.id = track_id order by s.ts, dur desc"
COUNTERS = "select ts, t.name, value, pid from counter join track t on t.id = track_id join process using (upid) " \
           "order by ts, 2"


def packet(ts=None, **fields):
    return m(f1=m(**({} if ts is None else {"f8": ts}), f10=1, **fields))


def bundle(*events, cpu=0, more={}, **fields):
    return packet(f1=m(f1=cpu, f2=list(events), **fields), **more)


def event(ts, tid, number, **fields):
    return m(f1=ts, f2=tid, **{f"f{number}": m(**fields)})


def switch(ts, from_tid, to_tid, name="", state=ASLEEP):
    return event(ts, from_tid, 4, f2=from_tid, f4=state, f5=name, f6=to_tid)


def clone(ts, parent, tid, name, flags=0):
    return event(ts, parent, 235, f1=tid, f2=name, f3=flags)


def tree(ts, processes=(), threads=()):
    return packet(ts, f2=m(f1=[m(f1=pid, f2=parent, f3=name) for pid, parent, name in processes],
                           f2=[m(f1=tid, f3=pid) for tid, pid in threads]))


def symbols(*names):
    return {"f13": 1, "f12": m(f26=[m(f1=i + 1, f2=name) for i, name in enumerate(names)])}


def test_a_tid_that_is_born_again_is_another_thread_whatever_the_order_of_the_cores(save):
    first = bundle(switch(10, 0, 5, "old"), switch(20, 5, 0, state=DEAD))
    second = bundle(clone(30, 9, 5, "new", THREAD), switch(40, 0, 5, "new"), cpu=1)
    for bundles in (first + second, second + first):
        path = save(tree(1, [(4, 1, "a"), (9, 1, "b")], [(5, 4)]) + bundles)
        assert query(path, OWNERS) == [(10, 5, 4, "old"), (40, 5, 9, "new")]
        assert query(path, "select start_ts, end_ts from thread where tid = 5 order by first_ts") == [
            (None, 20), (30, None)]


def test_a_later_tree_may_show_that_a_tid_has_changed_hands(save):
    path = save(tree(1, threads=[(5, 4)]) + bundle(switch(10, 0, 5, "old"), switch(20, 5, 0), switch(40, 0, 5, "new")) +
                tree(30, threads=[(5, 9)]))
    assert query(path, OWNERS) == [(10, 5, 4, "old"), (40, 5, 9, "new")]


def test_a_reused_pid_is_another_process_with_its_own_name_parent_and_counters(save):
    mark = lambda ts, value: event(ts, 7, 3, f2=f"C|7|n|{value}\n")  # noqa: E731
    path = save(tree(1, [(3, 1, "shell"), (7, 1, "early")]) +
                bundle(mark(10, 1), event(20, 0, 240, f2=7), clone(30, 3, 7, "shell"), mark(50, 2)) +
                tree(40, [(7, 3, "/bin/late")]))
    assert query(path, "select p.name, p.start_ts, p.end_ts, q.pid, value from counter join track t on t.id = track_id "
                       "join process p using (upid) join process q on q.upid = p.parent_upid order by ts") == [
        ("early", None, 20, 1, 1), ("late", 30, None, 3, 2)]


def test_a_poll_that_starts_before_a_birth_and_a_stranger_s_end_make_no_rows(save):
    path = save(packet(10, f9=m(f1=m(f1=7, f3=4))) + bundle(clone(20, 0, 7, "new"), event(30, 0, 240, f2=8)))
    assert query(path, "select pid, tid from process left join thread using (upid) where pid is not 0") == [(7, 7)]


def test_samples_follow_a_reused_pid(save):
    samples = b"".join(packet(ts, f66=m(f2=7, f3=7)) for ts in (10, 40, 50))
    path = save(tree(1, [(7, 1, "early")]) + bundle(clone(30, 1, 7, "late")) + samples)
    assert query(path, "select p.name, count(*) from sample join thread using (utid) join process p using (upid) "
                       "group by 1") == [("early", 1), ("late", 2)]


def test_threads_that_are_born_before_the_tree_get_their_parent_s_process(save):
    path = save(bundle(clone(10, 5, 6, "a", THREAD), clone(20, 6, 7, "b", THREAD), clone(30, 7, 8, "c")) +
                tree(40, threads=[(5, 4)]))
    assert query(path, "select tid, p.pid, q.pid from thread join process p using (upid) left join process q on "
                       "q.upid = p.parent_upid order by tid") == [(5, 4, None), (6, 4, None), (7, 4, None), (8, 8, 4)]


def test_a_thread_that_is_freed_late_does_not_end_its_heir(save):
    path = save(bundle(event(10, 5, 238, f2=5), clone(20, 3, 5, "heir"), event(30, 0, 240, f2=5), switch(40, 0, 5)))
    assert query(path, "select start_ts, end_ts from thread where tid = 5 order by 1") == [(None, 10), (20, None)]


@pytest.mark.parametrize("machine, number, name", [("x86_64", 1, "sys_write"), ("aarch64", 64, "sys_write"),
                                                   ("armv8l", 4, "sys_write"), ("i686", 3, "sys_read"),
                                                   ("aarch64", 9999, "sys_9999"), ("other", 1, "sys_1")])
def test_system_calls_are_named_by_the_architecture(save, machine, number, name):
    path = save(bundle(event(5, 7, 330, f1=number), switch(8, 0, 7), event(10, 7, 329, f1=number), switch(20, 7, 0),
                       switch(30, 0, 7), event(35, 7, 330, f1=number)) + packet(f45=m(f1=m(f1="Linux", f4=machine))))
    assert query(path, SLICES) == [(10, 25, name, "System calls")]
    assert query(path, "select wait_reason from thread_state where state = 'S'") == [(name,)]
    assert health(path) == {}


def test_function_graphs_and_the_function_that_blocked_a_thread(save):
    path = save(bundle(event(5, 7, 438, f3=3), event(10, 7, 437, f2=1), event(12, 7, 437, f2=2),
                       event(15, 7, 438, f3=2), event(20, 7, 438, f3=1), switch(21, 7, 0, state=BLOCKED),
                       event(22, 0, 437, f2=255), event(23, 0, 438, f3=255), event(24, 0, 20, f2=7),
                       event(25, 0, 18, f1=7, f2=3, f3=1), more=symbols("outer", "inner", "wait_on_page")))
    assert query(path, SLICES) == [(10, 10, "outer", "Kernel functions"), (12, 3, "inner", "Kernel functions"),
                                   (22, 1, "0xff", "CPU 0 kernel functions")]
    assert query(path, "select dur, wait_reason from thread_state where state = 'D'") == [(3, "wait_on_page")]
    assert health(path) == {}


@pytest.mark.parametrize("number, pid, name, phase, value", [
    (333, 1, 2, 3, 4), (348, 1, 4, 5, 6), (349, 1, 4, 5, 6), (350, 2, 1, 3, 4), (467, 3, 4, 2, 5), (484, 1, 2, 4, 5),
    (331, 3, 2, 1, 4)])
def test_each_vendor_s_markers(save, number, pid, name, phase, value):
    phases = [1, 4, 2] if number == 331 else b"BCE"
    path = save(bundle(*[event(10 * i + 10, 7, number, **{f"f{pid}": 6, f"f{name}": "x", f"f{phase}": letter,
                                                          f"f{value}": -3}) for i, letter in enumerate(phases)]))
    assert (query(path, SLICES), query(path, COUNTERS)) == ([(10, 20, "x", "Slices")], [(20, "x", -3, 6)])


@pytest.mark.parametrize("number, begins", [(80, 3), (333, 5), (348, 3), (484, 3)])
def test_markers_that_only_say_whether_they_begin(save, number, begins):
    path = save(bundle(*[event(ts, 7, number, f1=6, f2="x", **{f"f{begins}": flag})
                         for ts, flag in [(10, 1), (25, 0)]]))
    assert query(path, SLICES) == [(10, 15, "x", "Slices")]


def test_tracepoints_that_the_trace_describes(save):
    def descriptor(number, name, *fields):
        return m(f1=number, f2=m(f1=name, f2=[m(f1=field, f3=i + 1) for i, field in enumerate(fields)]))
    path = save(bundle(
        event(10, 7, 70000, f1=ord("B"), f2="job"), event(15, 7, 70001, f1=-4, f2=6),
        event(30, 7, 70000, f1=ord("E"), f2=""),
        event(40, 7, 327, f1="cpu_frequency", f2=[m(f1="state", f5=900), m(f1="cpu_id", f5=2)]),
        event(50, 7, 327, f1="something_else"),
        f11=[descriptor(70000, "jobs", "track_event_type", "slice_name"),
             descriptor(70001, "depth", "counter_value", "scope_tgid")]))
    assert query(path, SLICES) == [(10, 20, "job", "jobs")]
    assert query(path, COUNTERS) == [(15, "depth", -4, 6), (40, "CPU 2 frequency (kHz)", 900, 0)]
    assert health(path) == {"unknown_event": 1}


def test_resident_memory_goes_to_the_owner_of_the_address_space(save):
    rss = lambda ts, tid, size, is_own, space: event(ts, tid, 313, f1=1, f2=size, f3=is_own, f4=space)  # noqa: E731
    path = save(tree(1, [(5, 1, "app"), (9, 2, "kswapd")]) +
                bundle(rss(10, 5, 800, 1, 77), rss(20, 9, 600, 0, 77), rss(30, 9, 1, 0, 78)))
    assert [row[2:] for row in query(path, COUNTERS)] == [(800, 5), (600, 5)]


def test_a_kernel_that_tells_of_one_thread_at_a_time(save):
    created, ready, running, asleep, destroyed = 1, 2, 3, 4, 8
    big, idle = 2**40 + 1, 3
    states = [(10, big, created), (20, big, ready), (30, big, running), (50, idle, running), (50, big, asleep),
              (60, big, ready), (70, idle, ready), (70, big, running), (90, big, destroyed), (100, big, running),
              (110, big, asleep)]
    path = save(packet(1, f122=m(f1=m(f1=idle, f2=0, f3="/bin/app -v"),
                                 f2=[m(f1=idle, f2=1, f5=1)])) +
                b"".join(packet(ts, f117=m(f1=0, f2="t", f3=tid, f4=state)) for ts, tid, state in states) +
                packet(15, f122=m(f2=m(f1=big, f2=idle))) + packet(40, f118=m(f1=0, f2=2_000_000_000)))
    assert query(path, "select ts, dur, tid, end_state, p.name from sched join thread using (utid) join process p "
                       "using (upid) order by ts") == [
        (30, 20, big, "S", "app"), (50, 20, 0, "R", "Idle"), (70, 20, big, "X", "app"), (100, 10, big, "S", None)]
    assert query(path, "select state, dur from thread_state where ts < 90") == [
        ("R", 10), ("Running", 20), ("S", 10), ("R", 10), ("Running", 20)]
    assert query(path, COUNTERS) == [(40, "CPU 0 frequency (kHz)", 2_000_000, 0)]
    assert health(path) == {}


def seed():
    """A little of everything, for the fuzzer."""
    return b"".join([
        tree(1, [(4, 1, "a")], [(5, 4)]), packet(2, f122=m(f2=m(f1=8, f2=9))), packet(3, f117=m(f1=1, f3=8, f4=3)),
        bundle(switch(10, 0, 5, "a"), event(11, 5, 329, f1=1), event(12, 5, 437, f2=1), event(13, 5, 438, f3=1),
               event(14, 5, 333, f1=4, f2="x", f3=66), event(15, 5, 313, f1=1, f2=8, f3=1, f4=7), clone(16, 5, 6, "b"),
               event(17, 5, 327, f1="n", f2=m(f1="counter_value", f4=1)), event(18, 5, 700, f1=2),
               event(19, 5, 238, f2=5), switch(20, 5, 6, state=DEAD), event(21, 6, 240, f2=5), clone(22, 6, 5, "c"),
               f11=m(f1=700, f2=m(f1="n", f2=m(f1="counter_value", f3=1))), more=symbols("f"))])


@pytest.mark.parametrize("number", range(4))
def test_every_stay_has_its_own_thread_and_process_while_a_few_ids_go_round(save, number):
    pick = random.Random(number)
    alive, cores, stays = {1: (1, 0, 0)}, [[], [], []], []  # by tid: its pid, its birth and its process's
    for ts in range(10, 6000, 10):
        tid, cpu, new = pick.choice(sorted(alive)), pick.randrange(3), pick.randrange(2, 9)
        pid, _, process_ts = alive[tid]
        stays.append((ts, tid, *alive[tid]))
        cores[cpu].append(switch(ts, 0, tid))
        if new not in alive:
            flags = pick.choice([0, THREAD])
            alive[new] = (pid, ts + 1, process_ts) if flags else (new, ts + 1, ts + 1)
            cores[cpu].append(clone(ts + 1, tid, new, "t", flags))
        dies = tid > 1 and pick.random() < 0.4 and not any(of[0] == tid for other, of in alive.items() if other != tid)
        cores[cpu].append(switch(ts + 2, tid, 0, state=DEAD if dies else ASLEEP))
        if dies:
            del alive[tid]
    path = save(b"".join(bundle(*events, cpu=cpu) for cpu, events in enumerate(cores)) + tree(7000, [(1, 0, "init")]))
    assert query(path, "select ts, tid, pid, coalesce(t.start_ts, 0), coalesce(p.start_ts, 0) from sched join thread t "
                       "using (utid) join process p using (upid) where tid order by ts") == stays


@pytest.mark.parametrize("between, later, names", [
    ([], (7, 2, "second"), ["first", "second"]),
    ([switch(20, 7, 0, state=DEAD)], (7, 3, "second"), ["first", "second"]),
    ([], (7, 2, "first"), ["first"]), ([], (7, 3, "second"), ["second"])])
def test_a_list_of_processes_shows_that_a_pid_has_a_new_holder(save, between, later, names):
    path = save(tree(1, [(7, 3, "first")]) + bundle(switch(10, 0, 7, "first"), *between) + tree(30, [later]))
    assert query(path, "select name from process where pid = 7 order by first_ts") == [(name,) for name in names]


def test_the_cores_of_two_machines_are_not_mixed(save):
    host = bundle(switch(10, 0, 5, "host"), switch(30, 5, 0))
    guest = bundle(switch(20, 0, 5, "guest"), switch(25, 5, 0), more={"f98": 77})
    sql = "select name, dur from sched join thread using (utid) where tid"
    assert query(save(guest + host), sql) == [("host", 20)]
    assert health(save(guest + host)) == {"skipped_machine": 1}
    assert query(save(guest), sql, "--strict") == [("guest", 5)]


def test_polls_that_are_not_read_are_told(save):
    assert health(save(packet(5, f7=m(f2=m(f1=1, f2=7))))) == {"unknown_packet": 1}


def test_a_loss_before_the_earliest_time_that_there_is_can_be_saved(save, tmp_path):
    run("export", save(bundle(switch(2 ** 63, 1, 2), switch(5, 2, 1), f3=1)), "-o", tmp_path / "out.weft")
    assert query(tmp_path / "out.weft", "select start_ts, end_ts from source") == [(1 - 2 ** 62, 5)]
