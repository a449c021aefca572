"""Thread states, the books of each core, parallelism, and the findings from them."""
import random
from collections import Counter, defaultdict

import pytest

from etl import READY, STANDBY, TERMINATED, WAITING, end_at, machine
from harness import health, pick, prose, query, refusal, run, tables

MS = 10**6
BOOKS = ["running_dur", "ready_dur", "standby_dur", "wait_dur", "switches", "migrations"]


def small():
    t = machine()
    t.switch(10, 0, 0, 1)
    t.switch(10, 1, 0, 9)
    t.switch(30, 0, 1, 2, WAITING, reason=15)
    t.ready(45, 1, by=(2, 100))
    t.switch(50, 0, 2, 0, STANDBY)
    t.switch(55, 1, 9, 1, READY)
    t.switch(60, 0, 0, 2)
    t.switch(80, 1, 1, 9, TERMINATED)
    t.hard_fault(62, 64, 2)
    return end_at(t, 100)


def test_states_follow_switches_and_wake_ups(save):
    assert query(save(small()), "select s.ts, s.dur, state, cpu, wait_reason, w.tid from thread_state s join thread t "
                                "using (utid) left join thread w on w.utid = waker_utid where t.tid = 1") == [
        (10, 20, "Running", 0, None, None), (30, 15, "S", None, "WrQueue", None), (45, 10, "R", None, None, 2),
        (55, 25, "Running", 1, None, None)]
    assert query(save(small()), "select dur, end_state from sched where cpu = 1") == [(45, "R"), (25, "X"), (20, None)]


def test_threads(save):
    found = tables("threads", save(small()))
    assert pick(found["threads"], "tid running_dur ready_dur standby_dur wait_dur switches migrations delay_max_dur") \
        == [(9, 65, 25, 0, 0, 2, 0, 25), (2, 60, 0, 10, 0, 2, 0, 10), (1, 45, 10, 0, 15, 2, 1, 10)]
    assert pick(found["waits"], "reason wait_dur") == [("WrQueue", 15)]
    assert pick(found["wakers"], "waker_tid tid wakeups") == [(2, 1, 1)]
    assert pick(tables("threads", save(small()), "--time", "20ns..50ns", "--thread", 1)["threads"],
                "running_dur wait_dur ready_dur") == [(10, 15, 5)]


def test_cores_of_one_process_are_split_three_ways(save):
    found = tables("cores", save(small()), "--interval", "50ns", "--process", "app")
    assert pick(found["split"], "ts cpu busy_dur other_dur idle_dur unknown_dur") == [
        (0, 0, 40, 0, 0, 10), (0, 1, 0, 40, 0, 10), (50, 0, 40, 0, 10, 0), (50, 1, 25, 25, 0, 0)]
    assert pick([row for row in found["threads"] if row["ts"] == 50],
                "cpu owner process pid tid running_dur ready_dur standby_dur hard_faults") == [
        (0, "idle", "Idle", 0, 0, 10, 0, 0, 0), (0, "process", "app.exe", 100, 2, 40, 0, 10, 1),
        (1, "process", "app.exe", 100, 1, 25, 5, 0, 0), (1, "other", None, None, None, 25, 25, 0, 0)]


def test_the_heat_map(save):
    text = run("cores", save(small()), "--interval", "10ns", "--process", "app").stdout
    assert "   0 ?████·████\n   1 ?oooo▓██oo\n" in text


def test_parallelism(save):
    found = tables("cores", save(small()), "--interval", "10ns")
    assert pick(found["levels"], "busy_cores dur") == [(1, 10), (2, 80), (None, 10)]
    assert pick(found["summary"], "busy_dur serial_dur parallel_dur idle_while_ready_dur") == [(170, 10, 80, 10)]
    assert pick(found["phases"], "ts dur kind") == [
        (0, 10, "unknown"), (10, 40, "parallel"), (50, 10, "serial"), (60, 40, "parallel")]


def test_a_broken_chain_is_given_to_no_thread(save):
    t = machine(cores=3)
    t.switch(0, 0, 0, 1)
    t.switch(20, 0, 2, 3)  # nothing took thread 1 off
    t.switch(30, 1, 0, 3)  # nor thread 3, which is now on two cores
    t.switch(40, 0, 3, 0)
    path = save(end_at(t, 50))
    assert health(path) == {"broken_chain": 3}
    assert query(path, "select cpu, tid, running_dur from core_interval(50) left join thread using (utid) "
                       "where running_dur > 0") == [(0, 0, 10), (0, None, 40), (1, None, 50), (2, None, 50)]
    assert query(path, "select dur, end_state, contradicted from sched where cpu = 0") == [
        (None, None, 0), (20, "S", 1), (10, None, 0)]


def preempted_for_a_second():
    t = machine()
    t.switch(0, 1, 0, 9)
    t.switch(0, 0, 1, 2, READY)
    t.switch(10 * MS, 0, 2, 0)
    return t


def test_a_thread_is_not_ready_while_switches_are_missing(save):
    t = preempted_for_a_second()
    t.switch(500 * MS, 1, 3, 0)  # thread 1 may have run here
    t.switch(1000 * MS, 0, 0, 1)
    path = save(end_at(t, 1000 * MS))
    assert query(path, "select dur from thread_state where state = 'R'") == [(None,)]
    assert "starved_threads" not in findings(path)
    assert "At least 0.01 of 2 cores busy on average; only 75.0% of their time is known" in prose("cores", path)


def test_a_core_of_a_cut_file_is_known_only_to_its_last_switch(save):
    path = save(bytes(end_at(preempted_for_a_second(), 1000 * MS)) + bytes(machine())[:80])
    assert health(path) == {"truncated": 1}
    assert query(path, "select sum(dur) from sched") == [(10 * MS,)]
    assert query(path, "select dur from thread_state where state = 'R'") == [(None,)]


def random_schedule(rng, end, lose=0.0):
    """The trace, and for each nanosecond what each core ran and what each other thread was doing."""
    t, on, doing, history, switches = machine(cores=3), [None, None, None], {}, [], []
    for now in range(end):
        if rng.random() < 0.25 and not 60 < now < 110:
            cpu, state = rng.randrange(rng.choice([2, 3])), rng.choice([READY, STANDBY, WAITING, WAITING])
            old, new = on[cpu] or 0, rng.choice([0] + [tid for tid in (1, 2, 3, 9) if tid not in on])
            if rng.random() >= lose:
                t.switch(now, cpu, old, new, state)
            switches.append((now, cpu, new))
            on[cpu] = new
            doing[old] = {READY: "ready_dur", STANDBY: "standby_dur", WAITING: "wait_dur"}[state]
            doing.pop(new, None)
            doing.pop(0, None)
        elif rng.random() < 0.1 and doing.get(tid := rng.choice([1, 2, 3, 9])) == "wait_dur":
            t.ready(now, tid, by=(0, 0))
            doing[tid] = "ready_dur"
        history.append((list(on), dict(doing)))
    return end_at(t, end), history, switches


def slow_books(history, switches, interval):
    books = defaultdict(Counter)
    for now, (on, doing) in enumerate(history):
        start = now - now % interval
        for cpu, tid in enumerate(on):
            books[start, cpu, tid]["running_dur"] += 1
        for tid, column in doing.items():
            later = [cpu for ts, cpu, new in switches if new == tid and ts > now]
            earlier = [cpu for ts, cpu, new in switches if new == tid and ts <= now]
            books[start, (later or earlier[-1:])[0], tid][column] += 1
    last = {}
    for ts, cpu, tid in switches:
        books[ts - ts % interval, cpu, tid].update(switches=1, migrations=tid != 0 and last.get(tid, cpu) != cpu)
        last[tid] = cpu
    return {key: tuple(row[column] for column in BOOKS) for key, row in books.items()}


@pytest.mark.parametrize("seed", range(25))
def test_the_books_agree_with_counting_each_nanosecond(save, seed):
    rng = random.Random(seed)
    t, history, switches = random_schedule(rng, 200 + seed)
    interval = rng.choice([1, 7, 20, 50, 1000])
    rows = query(save(t), f"select ts, cpu, tid, {', '.join(BOOKS)} from core_interval({interval}) "
                          "left join thread using (utid)")
    assert {row[:3]: row[3:] for row in rows} == slow_books(history, switches, interval)
    levels = Counter(sum(map(bool, on)) if any(on) or on.count(None) < 2 else None for on, _ in history)
    starved = sum(0 in on and "ready_dur" in doing.values() for on, doing in history)
    found = tables("cores", save(t))
    assert dict(pick(found["levels"], "busy_cores dur")) == levels
    assert found["summary"][0]["idle_while_ready_dur"] == starved


@pytest.mark.parametrize("seed", range(15))
def test_the_books_balance_when_switches_are_lost(save, seed):
    path = save(random_schedule(random.Random(seed), 300, lose=0.02 * (1 + seed))[0])
    assert query(path, "select count(*), sum(ran != dur) from (select sum(running_dur) ran, dur "
                       "from core_interval(13) group by ts, cpu)") == [(24 * 3, 0)]
    assert query(path, "select 1 from core_interval(13) join thread using (utid) where tid != 0 group by ts, utid "
                       "having sum(running_dur + ready_dur + standby_dur + wait_dur) > max(dur)") == []


def test_the_interval_is_an_argument(save):
    path = save(small())
    assert query(path, "select n, count(distinct ts) from (select 50 n union select 10) join core_interval(n) "
                       "group by n") == [(10, 10), (50, 2)]
    assert "needs an interval" in refusal("query", path, "--sql", "select * from core_interval", status=2)
    assert "above 0" in refusal("query", path, "--sql", "select * from core_counter(0)", status=2)


def findings(path):
    return dict(pick(tables("report", path)["findings"], "rule stake_dur"))


def test_a_thread_is_kept_off_an_idle_core(save):
    t = machine()
    t.switch(0, 0, 1, 9, READY)
    t.switch(0, 1, 2, 0)
    t.switch(400 * MS, 0, 9, 1)
    t.switch(410 * MS, 0, 1, 0)
    assert query(save(end_at(t, 1000 * MS)), "select rule, cause, stake_dur from finding", "--process", "app.exe") == [
        ("idle_while_ready", "no_core", 400 * MS)]


def test_heavy_migration(save):
    t = machine()
    for i in range(1501):
        t.switch(i * 100_000, i % 2, 0, 1)
        t.switch(i * 100_000 + 90_000, i % 2, 1, 0)
    assert findings(save(end_at(t, 200 * MS)))["heavy_migration"] == 1500 * 20_000
    assert "heavy_migration" not in findings(save(end_at(t, 1000 * MS)))  # it mostly waits


def test_hard_faults_and_a_slow_disk(save):
    t = machine()
    t.hard_fault(MS, 31 * MS, 1)
    t.disk(100 * MS, 150 * MS, 1, 512)
    t.disk(140 * MS, 170 * MS, 9, 512)
    t.disk(200 * MS, 210 * MS, 9, 512)
    assert findings(save(end_at(t, 1000 * MS))) == {"slow_disk": 70 * MS, "hard_faults": 30 * MS}
    assert ("slow_disk", None) in query(save(t), "select rule, upid from finding", "--process", "app.exe")


def test_busy_cores_with_no_samples_are_not_accounted_for(save):
    t = machine()
    t.switch(0, 0, 0, 1)
    t.switch(0, 1, 0, 2)
    t.switch(1000 * MS, 0, 1, 0)
    t.switch(1000 * MS, 1, 2, 0)
    text = prose("report", save(end_at(t, 1000 * MS)))
    assert "does not account for 100% of the run" in text and "Record stack samples" in text


def test_a_thread_that_is_readied_as_it_leaves_is_not_left_waiting(save):
    t = machine()
    t.switch(10, 0, 0, 1)
    t.ready(29, 1, by=(2, 100), cpu=1)
    t.switch(30, 0, 1, 0, WAITING)
    t.switch(50, 0, 0, 1)
    assert query(save(t), "select state, dur, wait_reason from thread_state where ts = 30") == [("R", 20, None)]


def test_a_second_start_is_another_lifetime_though_the_first_end_was_lost(save):
    t = machine()
    for ts, name in (10, "first.exe"), (30, "second.exe"):
        t.process(ts, 50, name, opcode=1)
        t.thread(ts + 1, 50, 7, opcode=1)
        t.switch(ts + 2, 0, 0, 7)
        t.switch(ts + 5, 0, 7, 0)
    assert query(save(t), "select p.name from sched join thread using (utid) join process p using (upid) "
                          "where tid = 7 order by ts") == [("first.exe",), ("second.exe",)]
