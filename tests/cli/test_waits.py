"""The table `wait` and the critical path, on made-up traces whose times are worked out by hand."""
from struct import pack

import pytest

from etl import READY, end_at, machine
from harness import pick, prose, query, tables
from perf_data import CHAIN, RAW, Perf, padded

MS = 10**6
THREAD, PROCESS, OUTSIDE = 1, 2, 3
FIRST = "select rule, severity, cause, culprit, stake_dur from finding where rank = 1"


def recorded():
    """The process `app` starts at 1 ns."""
    p = Perf()
    p.event("cpu-clock", switches=True)
    p.event("waits", config=9, has=CHAIN | RAW)
    p.name(0, 5, 5, "app", is_exec=True)
    p.switch(1, 5, "in")
    return p


def wait(p, start_ms, end_ms, tid, cause, call, on="", peer=(0, 0), deadline_ms=0, cpu=0):
    raw = padded(bytes(4) + b"WAIT" + pack("<QQII", deadline_ms * MS, 0, *peer) + f"{cause}\0{call}\0{on}".encode())
    p.switch(start_ms * MS, tid, "out", cpu)
    p.sample(start_ms * MS + 1000, tid, [0x1000], event=2, rest=pack("<I", len(raw) - 4) + raw[4:])
    p.switch(end_ms * MS, tid, "in", cpu)


def piped():
    """`app` waits for a pipe from 100 to 900 ms. Its child `feed` syncs a file from 200 to 800 ms of that."""
    p = recorded()
    p.family("fork", 50 * MS, 6, 6, 5)
    p.switch(50 * MS, 6, "in", 1)
    p.name(51 * MS, 6, 6, "feed", is_exec=True)
    wait(p, 100, 900, 5, "wait", "read", "pipe:[1]", (PROCESS, 6))
    wait(p, 200, 800, 6, "io", "fsync", "/data/rows.log", cpu=1)
    p.family("exit", 900 * MS, 6, 6, 5, cpu=1)
    p.family("exit", 1000 * MS + 1, 5, 5, 1)
    return p


def test_a_wait_has_its_call_its_object_and_its_other_end(save):
    assert query(save(piped()), "select ts, dur, kind, call, object, b.tid from wait left join thread b "
                                "on b.utid = blocker_utid") == [
        (100 * MS, 800 * MS, "wait", "read", "pipe:[1]", 6),
        (200 * MS, 600 * MS, "io", "fsync", "/data/rows.log", None)]


def test_the_path_goes_through_the_pipe_to_the_disk(save):
    path = save(piped())
    assert query(path, "select cause, stake_dur, share, advice from finding where rank = 1") == [
        ("io", 600 * MS, 0.6, "Sync less often, or off this thread.")]
    assert "1 wait in fsync on rows.log" in prose("report", path)
    found = tables("why", path)
    assert dict(pick(found["causes"], "cause dur")) == {"io": 600 * MS, "running": 400 * MS}
    assert pick(found["processes"], "process dur") == [("feed", 850 * MS), ("app", 150 * MS)]  # from its start
    assert "rows.log" in prose("io", path)


def test_wall_time_is_running_and_waiting_of_all_threads(save):
    assert tables("top", save(piped()), "--weight", "wall")["summary"][0]["total"] == (1000 + 850) * MS


def test_a_wait_that_times_out_is_a_sleep(save):
    p = recorded()
    wait(p, 100, 400, 5, "wait", "poll", "10.0.0.1:80", (OUTSIDE, 0), deadline_ms=400)
    wait(p, 500, 800, 5, "wait", "poll", "10.0.0.1:80", (OUTSIDE, 0), deadline_ms=2000)
    assert query(save(p), "select kind from wait") == [("sleep",), ("wait",)]


def test_a_wait_that_was_missed_takes_after_one_of_its_length(save):
    p = recorded()
    wait(p, 10, 12, 5, "io", "fsync", "/a")
    wait(p, 20, 220, 5, "sleep", "nanosleep")
    p.switch(300 * MS, 5, "out")
    p.switch(302 * MS, 5, "in")
    assert query(save(p), "select call, estimated from wait") == [("fsync", 0), ("nanosleep", 0), ("fsync", 1)]


def test_a_wake_up_leads_to_the_thread_that_was_late(save):
    """Thread 1 waits for 2, which other.exe keeps off the only core from 100 to 700 ms."""
    t = machine(cores=1)
    t.switch(0, 0, 0, 1)
    t.ready(50 * MS, 2, by=(1, 100))
    t.switch(50 * MS, 0, 1, 2)
    t.switch(100 * MS, 0, 2, 9, READY)
    t.switch(700 * MS, 0, 9, 2)
    t.ready(750 * MS, 1, by=(2, 100))
    t.switch(750 * MS, 0, 2, 1)
    assert query(save(end_at(t, 1000 * MS)), FIRST, "--process", "app.exe") == [
        ("starved_threads", "warning", "no_core", "other.exe", 600 * MS)]


def test_a_recorder_is_not_what_the_user_waits_for(save):
    t = machine()
    t.process(0, 300, "PerfView.exe", threads=[30])
    t.switch(0, 0, 0, 30)
    t.switch(0, 1, 0, 1)
    t.switch(400 * MS, 1, 1, 0)
    assert query(save(end_at(t, 1000 * MS)), "select distinct name from finding join process using (upid)") == [
        ("app.exe",)]


@pytest.mark.parametrize("name, waited_for", [("fetch.exe", "fetch.exe"), ("timeout.exe", "app.exe")])
def test_a_command_that_the_trace_was_taken_for_goes_before_a_busier_process(save, name, waited_for):
    t = machine()
    t.process(50 * MS, 300, name, opcode=1, threads=[30])
    t.switch(0, 0, 0, 1)
    for ms in (50, 890):
        t.switch(ms * MS, 1, 0, 30)
        t.switch((ms + 10) * MS, 1, 30, 0)
    t.process(901 * MS, 300, name, opcode=2)
    assert f"of {waited_for}" in prose("why", save(end_at(t, 1000 * MS)))


def test_a_finding_and_the_summary_of_locks_take_the_same_run(save):
    """The main thread ends at 1,000 ms, and its process 2 ms later. 898 of 1,002 is 89.6%, and of 1,000 is 89.8%."""
    p = recorded()
    p.side(7, pack("<IIIIQ", 5, 5, 6, 5, MS), MS, 5, 6)  # a second thread starts
    p.side(14, b"", MS, 5, 6, 1)
    wait(p, 50, 948, 5, "lock", "futex")
    p.family("exit", 1000 * MS + 1, 5, 5, 1)
    p.family("exit", 1002 * MS + 1, 5, 6, 1, cpu=1)
    path = save(p)
    report = prose("report", path)
    assert "waits for a lock for 89.6% of the run" in report and "took 898 ms, 89.6% of the run" in report
    assert dict(pick(tables("why", path)["causes"], "cause dur")) == {"lock": 898 * MS, "running": 104 * MS}
