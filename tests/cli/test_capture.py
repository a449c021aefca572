"""Engine captures: every section, every version, and each repair."""
import struct
import subprocess
import sys

import pytest

from capture import END, GATE, START, STOP, Capture
from harness import ROOT, health, pick, prose, query, refusal, tables, value

ZONES = "select name, ts, dur, depth, repaired from slice where category = 'zone'"


def whole(version=5, **more):
    t = Capture(version, **more)
    t.os_threads["Main"] = 41
    for begin in 0, 100:
        t.zone(begin, begin + 5, "BeginFrameTask")
        t.task(begin + 10, begin + 40, "Update", (begin + 20, begin + 30, "AI"), then=["Draw"])
        t.task(begin + 50, begin + 70, "Draw", thread="Worker")
        t.zone(begin + 70, begin + 90, "Frame", thread="GPU")
        t.task_event(begin + 95, GATE, 0, "Update")
        t.task_event(begin + 95, GATE, 0, "Draw")
    t.marker(60, "late", "Main")
    t.marker(15, "early")
    for ticks, away, to in (110, 41, 9), (40, 41, 9), (100, 9, 41):
        t.switch(ticks, away, to)
    return t


@pytest.mark.parametrize("version", range(1, 6))
def test_each_version_gives_what_it_holds(save, version):
    path = save(whole(version))
    assert query(path, "select format_version, description from source") == [(version, "a game")]
    assert query(path, ZONES + " and ts < 50") == [("BeginFrameTask", 0, 5, 0, 0), ("Update", 10, 30, 0, 0),
                                                   ("AI", 20, 10, 1, 0)]
    assert query(path, "select s.name, ts, t.name from slice s left join thread t using (utid) "
                       "where category = 'marker'") == [("early", 15, None), ("late", 60, "Main")]
    assert query(path, "select kind, ts, dur from frame") == [("engine", 0, 100), ("graphic", 70, 20),
                                                              ("graphic", 170, 20)]
    assert query(path, "select from_id, to_id from task_edge") == [(0, 1), (2, 3)] * (version >= 2)
    assert query(path, "select state, ts, dur from thread_state") == [
        ("S", 40, 60), ("Running", 100, 10)] * (version >= 3)
    assert health(path) == {}


@pytest.mark.parametrize("options", ["--version 1", "--frame-records present --frequency 3579545",
                                     f"--frame-records counted-but-missing --first-tick {2**55} --hitch 3"])
def test_a_simulated_game_reads_as_it_was_made(tmp_path, options):
    made = subprocess.check_output([sys.executable, ROOT / "bench/workloads/capture/make_capture.py", tmp_path / "g",
                                    "--frames", "9", *options.split()], text=True)
    for sql, right in (line.split("\t") for line in made.splitlines()):
        assert value(tmp_path / "g", sql) == int(right), sql


@pytest.mark.parametrize("edges, zones, noted", [
    ([(1, STOP, "A"), (2, START, "B"), (3, STOP, "A"), (4, STOP, "B")], [("B", 2, 2, 0, 0)], {"unmatched_end": 2}),
    ([(1, START, "A"), (2, START, "B"), (3, START, "C"), (9, STOP, "A")],
     [("A", 1, 8, 0, 0), ("B", 2, 7, 1, 1), ("C", 3, 6, 2, 1)], {"unclosed_begin": 2}),
    ([(5, START, "A"), (3, START, "B"), (7, STOP, "B"), (6, STOP, "A")], [("A", 5, 2, 0, 1), ("B", 5, 2, 1, 1)],
     {"time_clamped": 2}),
    ([(1, START, "A"), (2, START, "B"), (4, STOP, "B")], [("A", 1, 3, 0, 1), ("B", 2, 2, 1, 0)], {"unclosed_begin": 1}),
    ([(1, START, 99), (2, STOP, 99), (3, START, 99), (5, STOP, 99)],
     [("unknown 99", 1, 1, 0, 1), ("unknown 99", 3, 2, 0, 1)], {"unknown_id": 1}),
    ([(1, START, "A"), (2, 7, "A"), (3, STOP, "A")], [("A", 1, 2, 0, 0)], {"dropped_record": 1})])
def test_repairs(save, edges, zones, noted):
    t = Capture()
    for edge in edges:
        t.edge(*edge)
    assert (query(save(t), ZONES), health(save(t))) == (zones, noted)


def test_a_task_in_pieces_has_work_and_waiting(save):
    t = Capture()
    t.task(10, 20, "Load", (12, 15, "Read"))
    t.task_event(13, START, "Load")  # in a zone that is already counted
    t.task(50, 55, "Load", then=["Show", "Show"], thread="Worker")
    t.task_event(60, END, "Never started")
    t.task_event(60, GATE, 0, "Load")
    t.task(70, 71, "Load")
    t.tasks.reverse()
    t.tasks.sort(key=lambda event: struct.unpack_from("<H", event, 18))  # out of time order, as a ring leaves them
    path = save(t)
    assert query(path, "select name, ts, dur, work_dur, wait_dur from task") == [
        ("Show", None, None, None, None), ("Load", 10, 45, 15, 30), ("Load", 70, 1, 1, 0)]
    assert query(path, "select from_id, to_id from task_edge") == [(1, 0)]
    assert pick(tables("tasks", path, "--task", "Show")["critical_path"], "name") == [("Load",), ("Show",)]


def test_counts_are_claims(save):
    sound = bytes(whole())
    huge = sound[:280] + struct.pack("<I", 2**32 - 1) + sound[284:]
    assert "its counts come to" in refusal("info", save(huge), status=3)
    assert "version is not 1 to 5" in refusal("info", save(b"\6" + sound[1:]), "--input-format", "capture", status=3)
    cut = save(sound[:-20])
    assert (value(cut, "select count(*) from task"), health(cut)) == (4, {"truncated": 1})


def test_a_name_may_fill_its_field_and_be_any_bytes(save):
    t = Capture()
    t.zone(0, 1, "x" * 60)
    t.zone(1, 2, b"a\xff\x1b[0m")
    assert query(save(t), "select name from slice") == [("x" * 60,), ("a\ufffd\x1b[0m",)]
    assert "\x1b" not in prose("slices", save(t))


def test_threads_tell_sleep_and_claim_no_more(save):
    assert pick(tables("threads", save(whole()))["threads"], "thread running_dur wait_dur ready_dur switches") == [
        ("Main", 10, 60, None, None)]
