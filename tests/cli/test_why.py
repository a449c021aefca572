"""`weft why`, and the `why()` table."""
import json
import random

import pytest

from etl import READY, end_at, machine
from harness import EXAMPLE, corpus, pick, prose, query, refusal, tables
from nettrace import Nettrace
from perf_data import Perf
from test_chrome import event
from test_frames import game
from test_ftrace import SWITCH

MS = 10**6


def details(*words):
    return pick(tables("why", *words)["details"], "cause dur detail")


def service(second=0):
    """On thread 5, jobs of 10, 100 and 12 ms. The slow one has 20 ms of a collection, 30 ms of a lock that thread 6
    holds while it compiles, and 5 ms of compiling."""
    t = Nettrace(pid=5, second=second)
    t.process("dotnet app.dll")
    for number, (begin, end) in enumerate([(10, 20), (100, 200), (300, 312)], 1):
        t.own(begin * MS, "JobStart", tid=5, activity=number)
        t.own(end * MS, "JobStop", tid=5, activity=number)
    t.collection(110 * MS, 130 * MS, 7, generation=2, reason=1)
    t.wait(140 * MS, 170 * MS, 8, 6, stack=["N.App.Main", "N.App.Save"], tid=5)
    for tid, begin, end, method in (6, 135, 171, "N.Db.Open"), (5, 180, 185, "N.App.Reply"):
        t.jit_start(begin * MS, method, 1, tid=tid)
        t.jit_end(end * MS, method, 1, tid=tid)
    return t


def test_the_slowest_instance_is_split_and_set_beside_the_median(save):
    trace = save(service())
    assert details(trace, "--slice", "Job") == [
        ("unknown", 45 * MS, "in Job"),
        ("lock", 30 * MS, "in App.Save, held by thread 6 of app, which was compiling Db.Open"),
        ("gc", 20 * MS, "collection 7 (gen 2, Induced)"), ("jit", 5 * MS, "App.Reply")]
    found = tables("why", trace)
    assert pick(found["subject"], "name ts dur instances median_dur") == [("Job", 100 * MS, 100 * MS, 3, 12 * MS)]
    assert pick(found["causes"], "cause median_dur extra_dur")[0] == ("unknown", 12 * MS, 33 * MS)
    assert "--switch-events" in found["advice"][0]["advice"]
    assert query(trace, "select cause, sum(w.dur) from slice s, why(s.id) w where name = 'Job' group by 1") == [
        ("gc", 20 * MS), ("jit", 5 * MS), ("lock", 30 * MS), ("unknown", 67 * MS)]
    assert "Job, at 0.100s on main (5), took 100 ms against a median of 12.0 ms" in prose("report", trace)


def scheduler(clock=1, shift=0, name="app"):
    """Thread 5 of `service` sleeps for its lock, and loses its core to `hog` from 186 to 196 ms."""
    p = Perf()
    p.event("cpu-clock", clock=clock)
    p.name(shift, 5, 5, name)
    p.name(shift, 9, 9, "hog")
    for ms, tid, way in ((1, 5, "in"), (141, 5, "out"), (169, 5, "in"), (186, 5, "preempted"), (186, 9, "in"),
                         (196, 9, "out"), (196, 5, "in"), (320, 5, "out")):
        p.switch(ms * MS + shift, tid, way)
    return p


JOINED = [("running", 35 * MS), ("lock", 30 * MS), ("gc", 20 * MS), ("runnable", 10 * MS), ("jit", 5 * MS)]


def test_a_runtime_and_a_scheduler_explain_one_job_together(save):
    runtime, system = save(service(), "a"), save(scheduler(), "b")
    for order in (runtime, system), (system, runtime):
        found = tables("why", *order)
        assert pick(found["causes"], "cause dur") == JOINED
        assert ("runnable", "behind hog (9)") in pick(found["details"], "cause detail")
        assert pick(found["clocks"], "clock alignment clock_offset") == [("monotonic", "clock", 0)]
    assert pick(tables("why", runtime, save(scheduler(name="dotnet"), "c"), "--process", "app")["causes"],
                "cause dur") == JOINED
    assert "shares its kind of clock with the first trace" in prose("why", runtime, system)


def test_clocks_with_nothing_in_common_need_an_offset(save):
    pair = save(service(), "a"), save(scheduler(None, 5000 * MS), "b")
    assert "do not overlap" in prose("why", *pair) and "-k monotonic" in prose("why", *pair)
    assert pick(tables("why", *pair, "--clock-offset", "-5s")["causes"], "cause dur") == JOINED


def relay():
    """Thread 1 waits for 2, which waits for 3, which reads a file. Then thread 9 keeps 1 off its core."""
    t = machine()
    t.file_name(0, 7, "data.db")
    for ts, cpu, old, new in (0, 0, 0, 1), (0, 1, 0, 2), (5, 1, 2, 3), (100, 0, 1, 9), (110, 1, 3, 0):
        t.switch(ts, cpu, old, new)
    t.disk(110, 700, 3, 4096, key=7)
    for ts, tid, by in (700, 3, 0), (720, 2, 3), (750, 1, 2):
        t.ready(ts, tid, (by, 100 * bool(by)), cpu=1)
    t.switch(700, 1, 0, 3)
    t.switch(720, 1, 3, 2)
    t.switch(900, 0, 9, 1, state=READY)
    return end_at(t, 1000)


def test_a_wait_is_followed_along_its_chain(save):
    words = save(relay()), "--thread", "1", "--time", "50ns..950ns"
    assert details(*words) == [
        ("blocked", 650, "in UserRequest, woken by thread 2 of app.exe, which was blocked in UserRequest, "
                         "woken by thread 3 of app.exe, which was waiting for I/O: disk_read of data.db"),
        ("runnable", 150, "behind thread 9 of other.exe"), ("running", 100, None)]
    assert pick(tables("why", *words)["chain"], "tid ts dur cause") == [(2, 100, 650, "blocked"), (3, 100, 620, "io")]


def test_samples_of_elapsed_time_tell_work_from_sleep(save):
    t = Nettrace()
    t.own(0, "JobStart", activity=1)
    for ms in range(11):
        t.sample(ms * MS, ["N.App.Main", "N.App.Sum" if ms < 3 else "System.Threading.Thread.Sleep"], managed=ms < 3)
    t.own(10 * MS, "JobStop", activity=1)
    assert details(save(t)) == [("blocked", 7 * MS, "in Thread.Sleep under App.Main"),
                                ("running", 3 * MS, "in App.Sum")]


@pytest.mark.parametrize("stopping_tid, other_end_ms, activity", [(6, 60, 1), (5, 120, 1), (6, 60, None)],
                         ids=["stops elsewhere", "overlaps", "has no id"])
def test_an_activity_that_left_its_thread_is_not_blamed_for_other_work(save, stopping_tid, other_end_ms, activity):
    """While the cart awaits, its thread serves a search, which waits 30 ms for a lock."""
    def named(number):
        return {"activity": number} if activity else {}
    t = Nettrace()
    t.own(0, "CartStart", tid=5, **named(1))
    t.own(10 * MS, "SearchStart", tid=5, **named(2))
    t.wait(20 * MS, 50 * MS, 8, 7, stack=["N.App.Search"], tid=5)
    for ms, name, tid, number in sorted([(100, "CartStop", stopping_tid, 1), (other_end_ms, "SearchStop", 5, 2)]):
        t.own(ms * MS, name, tid=tid, **named(number))
    assert details(save(t), "--slice", "Cart") == [("unknown", 100 * MS, "on no one thread")]


def test_a_request_has_left_its_thread_once_that_begins_the_next(save):
    t = Nettrace()
    t.own(0, "RequestStart", tid=5, activity=1)
    t.own(10 * MS, "RequestStart", tid=5, activity=2)
    t.wait(20 * MS, 50 * MS, 8, 7, tid=5)
    t.own(60 * MS, "RequestStop", tid=5, activity=2)
    t.own(100 * MS, "RequestStop", tid=5, activity=1)
    assert query(save(t), "select s.dur, w.dur from slice s, why(s.id) w where cause = 'lock'") == [(50 * MS, 30 * MS)]


def test_an_async_slice_is_not_explained_by_the_thread_that_began_it(save):
    events = [{"ph": "b", "name": "fetch", "cat": "net", "id": 1, "ts": 0},
              {"ph": "X", "name": "paint", "ts": 1, "dur": 8},
              {"ph": "e", "name": "fetch", "cat": "net", "id": 1, "ts": 10}]
    trace = save(json.dumps([{**event, "pid": 1, "tid": 1} for event in events]).encode())
    assert details(trace, "--slice", "fetch") == [("unknown", 10_000, "on no one thread")]


def test_the_worst_frame_is_the_default(save):
    trace = save(game())
    assert pick(tables("why", trace)["subject"], "what number dur median_dur") == [("frame", 103, 40 * MS, 9 * MS)]
    assert tables("why", trace, "--frame", "101")["subject"][0]["dur"] == 9 * MS
    assert "Solve grew most" in prose("why", trace) and "Solve grew most" in prose("report", trace)


def test_what_is_not_there_is_named(save):
    trace = save(json.dumps([event("X", "render", 0, 5)]).encode())
    assert "did you mean 'render'" in refusal("why", trace, "--slice", "rendr", status=3)
    assert "--frame-slice" in refusal("why", trace, "--frame", "1", status=3)
    assert query(trace, "select * from why(99)") == []


WRONG_SUMS = ("select count(*), total(dur != (select coalesce(sum(w.dur), 0) from why(s.id) w)) "
              "from (select id, dur from slice order by dur desc limit 200) s")


@pytest.mark.parametrize("seed", range(5))
def test_causes_add_up_whatever_overlaps(save, seed):
    chance, t, p = random.Random(seed), Nettrace(pid=5), Perf()
    p.event("cpu-clock", clock=1)
    for i in range(40):
        def span():
            begin = 1000 * i + chance.randrange(900)
            return begin, chance.randrange(begin + 30, 1000 * i + 999)
        begin, end = span()
        t.own(begin, "JobStart", tid=5, activity=i + 1)
        t.own(end, "JobStop", tid=5, activity=i + 1)
        t.collection(*span(), i + 1)
        t.wait(*span(), 8, 6, tid=5)
        t.sample(span()[0], ["N.A.B"], chance.random() < 0.5, tid=5)
        begin, end = span()
        p.switch(begin, 5, "in")
        p.sample(begin + 9, 5, [0x1000 + i])
        p.switch(end, 5, chance.choice(["out", "preempted"]))
    assert query(save(t, "a"), WRONG_SUMS, save(p, "b")) == [(80, 0)]  # jobs and collections


@pytest.mark.parametrize("trace", [EXAMPLE, *corpus("why/*.txt"), *corpus("ftrace/a*.gz")])
def test_causes_add_up_in_real_traces(trace):
    [(count, wrong)] = query(trace, WRONG_SUMS)
    assert count > 0 and wrong == 0


def test_a_waker_is_explained_over_all_the_waits_for_it(save):
    """Thread 1 waits for thread 2 three times: twice for 9 ms while that runs, and for 10 ms while it is in state D."""
    def line(ms, tid, text):
        return f"t-{tid} [00{tid}] 1.{ms:03}000: {text}\n"

    def turn(ms, tid, state=None):
        ends = ("t", tid, state, "idle", 0) if state else ("idle", 0, "R", "t", tid)
        return line(ms, tid, SWITCH.format(*ends))
    text = turn(0, 1) + turn(0, 2) + line(0, 1, "tracing_mark_write: B|1|job")
    for start, end in (0, 9), (9, 18), (18, 28):
        text += turn(start, 1, "S") + (turn(start, 2, "D") + turn(end, 2) if end == 28 else "")
        text += line(end, 2, "sched_waking: comm=t pid=1 prio=1") + turn(end, 1)
    path = save((text + line(28, 1, "tracing_mark_write: E|1")).encode())
    assert pick(tables("why", path)["chain"], "dur share cause") == [(28 * MS, pytest.approx(18 / 28, 1e-4), "running")]


def test_a_blocked_frame_is_blamed_on_the_work_and_not_on_its_own_wait(save):
    """In the slow frame, thread 1 sleeps for 92 ms in `wait`, while thread 2 spends 90 ms in `load`."""
    def line(ms, tid, text):
        return f"t-{tid} [00{tid}] 1.{ms:03}000: {text}\n"

    def mark(ms, tid, text):
        return line(ms, tid, f"tracing_mark_write: {text}")
    text = line(0, 1, SWITCH.format("idle", 0, "R", "t", 1)) + line(0, 2, SWITCH.format("idle", 0, "R", "t", 2))
    for start, end in (0, 5), (10, 15), (20, 112):
        text += mark(start, 1, "B|1|frame") + mark(start, 1, "B|1|wait")
        text += line(start, 1, SWITCH.format("t", 1, "S", "idle", 0))
        text += mark(start + 1, 2, "B|1|load") + mark(end - 1, 2, "E|1") if end == 112 else ""
        text += line(end, 1, SWITCH.format("idle", 0, "R", "t", 1)) + mark(end, 1, "E|1") + mark(end + 1, 1, "E|1")
    answer = prose("why", save(text.encode()), "--frame-slice", "frame")
    assert "92.0 ms blocked in wait" in answer and "load grew most, by 90.0 ms" in answer


def test_the_median_is_the_same_as_in_slices(save):
    path = save(json.dumps([event("X", "a", 100 * i, dur) for i, dur in enumerate([10, 20, 30, 90])]).encode())
    assert tables("why", path)["subject"][0]["median_dur"] == tables("slices", path)["names"][0]["p50_dur"] == 25000
