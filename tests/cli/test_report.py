"""`weft report` and its findings."""
import json
import shlex
import struct

import pytest

from harness import EXAMPLE, needs_linux, pick, prose, refusal, run, tables
from nettrace import Nettrace

MS = 10**6


def heavy_gc():
    t = Nettrace()
    for i in range(4):
        t.tick(i * 100 * MS, "System.Byte[]", 230, large=True, stack=["App.Cache.Fill", "System.Array.Resize"])
        t.collection(i * 100 * MS + 1, (i * 100 + 45) * MS + 1, i + 1, generation=2, reason=4 if i else 1)
    t.tick(500 * MS, "System.String", 80, large=True)
    t.own(1000 * MS, "Last")
    return t


def test_a_finding_has_its_figures_and_its_cause(save):
    assert pick(tables("report", save(heavy_gc()))["findings"], "rule stake_dur share message") == [(
        "gc_time", 180 * MS, 0.18,
        "GC paused the process for 18.0% of the run (180 ms, longest 45.0 ms); 3 of 4 gen 2 collections were caused "
        "by large allocations, 92.0% of whose bytes were System.Byte[] from Cache.Fill.")]


def test_findings_are_ranked_by_time_and_at_most_five_are_shown(save):
    t = heavy_gc()
    t.wait(0, 300 * MS, 1, 1, tid=2)
    t.jit_start(0, "N.A.M", 1, tid=3)
    t.jit_end(60 * MS, "N.A.M", 1, tid=3)
    t.throw(0, "E", tid=4)
    t.handler("catch", 30 * MS, 31 * MS, tid=4)
    t.event(5, 55, struct.pack("<dIIH", 0, 9, 6, 0), tid=5)
    for i in range(12):
        t.own(i * MS, "JobStart", tid=6)
        t.own(i * MS + (MS if i < 11 else 121 * MS), "JobStop", tid=6)
    path = save(t)
    assert pick(tables("report", path)["findings"], "rule stake_dur") == [
        ("pool_starvation", 500 * MS), ("lock_waits", 300 * MS), ("gc_time", 180 * MS), ("slow_slice", 120 * MS),
        ("jit_time", 60 * MS), ("exceptions", 30 * MS)]
    text = run("report", path).stdout
    assert "\n5. " in text and "\n6. " not in text and "and 1 more" in text


def test_one_long_pause_is_found_in_a_quiet_run(save):
    t = Nettrace()
    t.collection(0, 150 * MS, 1)
    t.own(100_000 * MS, "Last")
    assert pick(tables("report", save(t))["findings"], "rule focus_dur") == [("gc_long_pause", 150 * MS)]


def test_a_healthy_trace_is_told_so_and_an_empty_one_is_not(save):
    t = Nettrace()
    t.own(1000 * MS, "Last")
    assert "looks healthy" not in prose("report", save(t))
    t.collection(0, MS, 1)
    assert "does not account for 100% of the run" in prose("report", save(t))
    for i in range(1000):
        t.sample(i * MS, [f"N.T.Step{i % 3}"])
    text = prose("report", save(t))
    assert "looks healthy" in text and "nothing was lost" in text


def test_a_loss_shows_beside_the_figures(save):
    t = heavy_gc()
    t.lose(1, 12)
    t.own(1000 * MS, "Last")
    path = save(t)
    text = prose("report", path)
    assert "were lost while recording (12)" in text and "at least 18.0%" in text and "[events lost]" in text
    assert "events were lost while recording (12), so totals are lower bounds" in prose("gc", path)


@needs_linux
def test_the_example_fits_two_screens_and_its_commands_run(save):
    path = save(EXAMPLE.read_bytes(), "it's a trace")
    lines = run("report", path.name, cwd=path.parent).stdout.splitlines()
    assert len(lines) <= 54 and max(map(len, lines)) <= 100
    commands = [shlex.split(line) for line in lines if line.lstrip().startswith("weft ")]
    assert len(commands) >= 3
    for command in commands:
        assert run(*command[1:], cwd=path.parent).stdout


def test_a_time_range_counts_what_overlaps_it_for_as_much_as_does(save):
    t = heavy_gc()
    t.wait(5 * MS, 300 * MS, 1, 1, tid=2)
    t.own(0, "JobStart", tid=3)
    t.own(900 * MS, "JobStop", tid=3)
    found = tables("report", save(t), "--time", "10ms..30ms")
    assert pick(found["gc"], "collections pause_dur paused_share") == [(1, 20 * MS, 1)]
    assert pick(found["locks"], "wait_dur wait_share") == [(20 * MS, 1)]
    assert pick(found["slices"], "total_dur self_dur max_dur") == [(20 * MS, 20 * MS, 900 * MS)]


def test_another_recording_changes_nothing_about_a_process(save):
    lossy = Nettrace(pid=7, second=30)
    lossy.lose(1, 5)
    for i in range(3000):
        lossy.sample(i, ["N.T.M"])
    alone = tables("report", EXAMPLE)["findings"]
    both = tables("report", EXAMPLE, save(lossy), "--process", "workload", "--strict")
    assert pick(both["findings"], "rule stake_dur share") == pick(alone, "rule stake_dur share")
    assert pick(both["trace"], "dur") == pick(tables("info", EXAMPLE)["trace"], "dur")


def test_the_cause_of_collections_comes_from_every_thread(save):
    t = heavy_gc()
    t.tick(1, "Innocent", 1, large=True, tid=2)
    assert "System.Byte[] from Cache.Fill" in prose("report", save(t), "--thread", 2)


def test_a_subject_is_charted_for_the_process_that_it_names(save):
    busy, other = Nettrace(pid=1), Nettrace(pid=2)
    for number in range(3):
        busy.collection(1000 * number, 1000 * number + 500, number + 1)
    other.collection(100, 900, 1, generation=2)
    text = prose("report", save(busy, "a"), save(other, "b"))
    assert "100% gen 0 AllocSmall" in text and "gen 2 AllocSmall" not in text


def test_a_name_that_is_words_keeps_its_brackets(save):
    name = "[render] Load [level 2] (cold)"
    trace = save(json.dumps([{"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": 0, "dur": 900000}]).encode())
    assert prose("top", trace).startswith(f"{name} has 100%") and prose("why", trace).startswith(name)


def test_a_finding_s_command_has_the_options_of_the_report_in_any_format(tmp_path):
    commands = [row["command"] for row in tables("report", EXAMPLE, "--time", "1s..2s", "-j", "1")["findings"]]
    assert commands and all(command.count("--time") == 1 and "--jobs" not in command for command in commands)
    assert "--time 1s..2s</code>" in run("report", EXAMPLE, "--time", "1s..2s", "--format", "html").stdout
    (tmp_path / "-a").symlink_to(EXAMPLE)
    assert "weft gc ./-a\n" in run("report", "--", "-a", cwd=tmp_path).stdout


def test_a_profile_has_no_times_and_one_hottest_function(save):
    profile = save(b"a;b;c 5\na;b 5\n")
    assert "keeps no times" in refusal("top", profile, "--time", "0..1ms", status=3)
    report = prose("report", profile)
    assert "1. b is the hottest" in report and "Code b has 50" in report


def test_an_empty_table_comes_with_a_note_on_how_to_record(save):
    done = run("gc", save(b"a;b 5\n"), "--format", "csv")
    assert done.stdout.count("\n") == 1 and "no collections" in done.stderr


@pytest.mark.parametrize("gap_ms, verdict", [(1, "one place costs"), (100, "does not account for 99.0% of the run")])
def test_samples_alone_are_not_called_healthy(save, gap_ms, verdict):
    path = save("".join(f"srv 7/7 {1 + i * gap_ms / 1000:.6f}: 1000000 cpu-clock:\n\t10 f (a)\n\n"
                        for i in range(200)).encode())
    assert verdict in prose("report", path) and "looks healthy" not in prose("report", path)
