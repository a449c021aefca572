"""Frames, tasks, slices as a profile, and the findings from them."""
import pytest

from capture import GATE, Capture
from harness import pick, prose, query, refusal, run, tables
from method_log import method_log

MS = 10**6
PHYSICS_MS = [4, 5, 6, 36, 2]


def game():
    """A frame is 1 ms of Input, then Physics beside 3 ms of Audio, then 2 ms of Draw and 1 ms of nothing. So frames
    take 8, 9, 10, 40 and 7 ms."""
    t, now = Capture(hz=1000), 0
    for number, physics in enumerate(PHYSICS_MS):
        joined = now + 1 + max(physics, 3)
        t.task(now, now + 1, "Input", then=["Physics", "Audio"])
        t.task(now + 1, now + 1 + physics, "Physics", (now + 2, now + 1 + physics, "Solve"), then=["Draw"], thread="W1")
        t.task(now + 1, now + 4, "Audio", then=["Draw"], thread="W2")
        t.task(joined, joined + 2, "Draw")
        for name in "Input", "Physics", "Audio", "Draw":
            t.task_event(joined + 2, GATE, 0, name)
        t.frame(now, now := joined + 3, 100 + number)
    return t


def test_frame_times(save):
    found = tables("frames", save(game()), "--budget", "9ms")
    assert pick(found["summary"], "count fps low_1_percent_fps min_dur p50_dur p95_dur max_dur over_budget") == [
        (5, pytest.approx(5 / 0.074), 25, 7 * MS, 9 * MS, 34 * MS, 40 * MS, 2)]
    assert pick(found["over_budget"], "number over_budget_dur") == [(102, MS), (103, 31 * MS)]
    assert [row["number"] for row in found["worst"]] == [103, 102, 101, 100, 104]
    for row in found["histogram"]:
        assert row["count"] == sum(row["from_dur"] <= ms * MS < row["to_dur"] for ms in (7, 8, 9, 10, 40))
    assert sum(row["count"] for row in found["histogram"]) == 5


def test_what_took_longer_than_in_the_median_frame(save):
    path = save(game())
    assert pick(tables("frames", path)["growth"], "number name extra_self_dur total_dur median_total_dur") == [
        (103, "Solve", 31 * MS, 35 * MS, 4 * MS), (103, "Physics", 0, 36 * MS, 5 * MS),
        (102, "Solve", MS, 5 * MS, 4 * MS), (102, "Physics", 0, 6 * MS, 5 * MS)]
    assert "Frame 102, at 0.017s, took 10.0 ms; Solve grew most in it, by 1.00 ms" \
        in prose("frames", path, "--frame", 102)
    assert "they run from 100 to 104" in refusal("frames", path, "--frame", 0, status=3)


def test_the_rate_counts_the_time_between_frames(save):
    t = Capture(hz=1000)
    for begin in 0, 20, 40:
        t.zone(begin, begin + 5, "GPUFrame")
    assert pick(tables("frames", save(t))["summary"], "kind fps p50_dur") == [("graphic", 50, 5 * MS)]


def test_any_slice_or_instant_can_be_a_frame(save):
    path = save(method_log((1, 1, 0, "Tick"), (1, 2, 1, "Tick"), (1, 2, 2), (1, 1, 5), (1, 3, 7, "Tick"), (1, 3, 8)))
    assert "The trace has no frames" in prose("frames", path)
    assert query(path, "select number, ts, dur from frame", "--frame-slice", "tick") == [(0, 0, 5), (1, 7, 1)]
    assert "did you mean 'Tick'" in refusal("frames", path, "--frame-slice", "Tock", status=3)
    t = Capture()
    for ticks in 10, 30, 35:
        t.marker(ticks, "vsync", "Main")
    assert query(save(t), "select ts, dur from frame", "--frame-slice", "vsync") == [(10, 20), (30, 5)]


def test_critical_paths(save):
    def path(*words):
        return " ".join(row["name"] for row in tables("tasks", save(game()), *words)["critical_path"])
    assert path() == path("--frame", 100) == "Input Physics Draw"
    assert path("--frame", 104) == path("--task", 19) == "Input Audio Draw"
    assert path("--task", "physics") == "Input Physics"
    assert "no task matches 'Nope'" in refusal("tasks", save(game()), "--task", "Nope", status=3)


def test_instances_and_names(save):
    found = tables("tasks", save(game()))
    assert pick(found["instances"][:4], "name work_dur predecessors successors") == [
        ("Input", MS, None, "Physics #1, Audio #2"), ("Physics", 4 * MS, "Input #0", "Draw #3"),
        ("Audio", 3 * MS, "Input #0", "Draw #3"), ("Draw", 2 * MS, "Audio #2, Physics #1", None)]
    assert pick(found["names"], "name work_dur critical_dur critical_share") == [
        ("Physics", 53 * MS, 51 * MS, 0.8), ("Draw", 10 * MS, 10 * MS, 1), ("Input", 5 * MS, 5 * MS, 1),
        ("Audio", 15 * MS, 3 * MS, 0.2)]
    assert pick(found["edges"][:4], "from_id to_id gap_dur critical") == [
        (0, 1, 0, 1), (0, 2, 0, 1), (2, 3, MS, 0), (1, 3, 0, 1)]


def test_a_cycle_of_tasks_ends_the_path(save):
    t = Capture()
    t.task(0, 1, "A", then=["B"])
    t.task(2, 3, "B", then=["A"])
    assert pick(tables("tasks", save(t))["critical_path"], "name") == [("A",), ("B",)]


def test_findings_lead_with_the_hitch(save):
    found = tables("report", save(game()))["findings"]
    assert pick(found, "rule stake_dur") == [("hitch", 31 * MS), ("critical_tasks", 51 * MS),
                                             ("dominant_slice", 48 * MS)]
    assert "Solve grew by 31.0 ms. Frame 103, at 0.027s, took 40.0 ms against a median of 9.00 ms" \
        in found[0]["message"]
    assert "wait for Physics (on the critical path of 80.0% of them, 51.0 ms in all)" in found[1]["message"]
    assert "hitch" not in run("report", save(game()), "--time", "..26ms").stdout


def test_steady_slowness_and_a_freeze_between_frames_are_findings(save):
    t = Capture(hz=1000)
    for number, begin in enumerate([0, 50, 100, 650, 700]):
        t.frame(begin, begin + 50, number)
    assert pick(tables("report", save(t))["findings"], "rule stake_dur") == [("frame_gap", 500 * MS),
                                                                             ("slow_frames", 75 * MS)]


def test_a_task_belongs_to_each_thread_that_ran_a_piece(save):
    t = Capture()
    t.task(0, 10, "A")
    t.task(20, 30, "A", then=["Never"], thread="W")
    assert pick(tables("tasks", save(t), "--thread", "W")["instances"], "name") == [("A",)]


def test_top_and_tree_weigh_slices_by_self_time(save):
    t = Capture()
    t.zone(0, 100, "A", (10, 50, "B", (20, 30, "A")), (60, 70, "C"))
    t.marker(5, "not a zone")
    path = save(t)
    assert pick(tables("top", path)["functions"], "function self total") == [
        ("A", 60, 100), ("B", 30, 40), ("C", 10, 10)]
    assert pick(tables("tree", path)["top_down"], "depth function total self") == [
        (0, "A", 100, 50), (1, "B", 40, 30), (2, "A", 10, 10), (1, "C", 10, 10)]
    assert pick(tables("top", path, "--time", "25ns..55ns")["functions"], "function self") == [("B", 20), ("A", 10)]
    found = tables("slices", path, "--limit", 2)
    assert pick(found["names"], "name count total_dur wall_dur p50_dur") == [
        ("A", 2, 110, 100, 55), ("B", 1, 40, 40, 40)]
    assert pick(found["longest"], "dur") == [(100,), (40,)]


def test_a_critical_path_is_no_shorter_than_a_step_that_ran_around_another(save):
    c = Capture()
    c.frame(0, 20 * MS, 0)
    c.task(3 * MS, 4 * MS, "Q", thread="W")
    c.task(5 * MS, 9 * MS, "R", then=["Q"])
    c.task(10 * MS, 12 * MS, "Q", thread="W")
    assert "R → Q, 9.00 ms in all" in prose("tasks", save(c))
