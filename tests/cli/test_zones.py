"""weft/record.h, and the files that it writes."""
import os
import signal
import struct
import subprocess

import pytest

from harness import ROOT, health, pick, query, refusal, tables, value
from programs import compiled, game

BEGIN, END, FRAME_BEGIN, FRAME_END, COUNTER, TASK, AFTER, MARKER, NAME = range(1, 10)
S = 10**9
STRICT = "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror"
DIALECTS = {"c": ("cc", "-std=c99"), "c++": ("c++", "-x", "c++", "-std=c++11")}


def record(kind, ns=0, name=0, more=b""):
    """`ns` counts from the whole second in which the chunk starts."""
    return struct.pack("<Q", kind | name << 4 | ns % S << 19 | ns // S << 49) + more


def text(content):
    return struct.pack("<Q", len(content)) + content + bytes(-len(content) % 8)


def chunk(tid, start_ns, *records, sequence=0, name=b"", spare=0):
    body = b"".join(records)
    return struct.pack("<4I3Q32s", 0x4b4e4843, 72 + len(body) + spare, tid, 1, start_ns, sequence, len(body) // 8,
                       name) + body + bytes(spare)


def zone_file(*chunks, version=1, is_dump=0, lost=0):
    return struct.pack("<8s4I3Q32s", b"WEFTZONE", version, 80, is_dump, 7, 5 * S, 1700000000 * S, lost,
                       b"app") + b"".join(chunks)


def everything():
    load, draw = 1 << 15 | 2, 2 << 15 | 3
    return zone_file(
        chunk(7, 5 * S + 10, record(NAME, 10, 1, text(b"update")), record(NAME, 10, 4, text(b"bodies")),
              record(FRAME_BEGIN, 100, more=struct.pack("<Q", 41)), record(BEGIN, 110, 1),
              record(AFTER, 115, more=struct.pack("<QQ", draw, load)), record(COUNTER, 120, 4, struct.pack("<d", 2.5)),
              record(MARKER, 130, more=text("café".encode())), name=b"main", spare=64),
        bytes(32),
        chunk(8, 5 * S + 20, record(NAME, 20, 2, text(b"load")), record(NAME, 20, 3, text(b"draw")),
              record(TASK, 200, 2, struct.pack("<Q", load)), record(END, 300), name=b"worker"),
        chunk(7, 6 * S, record(TASK, 400, 3, struct.pack("<Q", draw)), record(END, 450), record(END, S + 500),
              record(FRAME_END, S + 600), sequence=1, name=b"main"))


def test_every_kind_of_record(save):
    trace = save(everything())
    assert query(trace, "select ts, dur, s.name, category, depth, t.name thread from slice s "
                        "join thread t using (utid) order by ts") == [
        (5 * S + 110, 2 * S + 390, "update", "zone", 0, "main"), (5 * S + 130, 0, "café", "marker", 0, "main"),
        (5 * S + 200, 100, "load", "zone", 0, "worker"), (6 * S + 400, 50, "draw", "zone", 1, "main")]
    assert query(trace, "select ts, dur, number from frame") == [(5 * S + 100, 2 * S + 500, 41)]
    assert query(trace, "select name, ts, value from counter join counter_track t on t.id = track_id") == [
        ("bodies", 5 * S + 120, 2.5)]
    assert query(trace, "select a.name, a.work_dur, b.name next from task_edge join task a on a.id = from_id "
                        "join task b on b.id = to_id") == [("load", 100, "draw")]
    assert query(trace, "select pid, name from process") == [(7, "app")]
    assert health(trace) == {}


def test_losses_and_damage_are_counted(save):
    first = chunk(7, 5 * S, record(NAME, 0, 1, text(b"a")), record(BEGIN, 1, 1), record(END, 2))
    later = chunk(7, 6 * S, record(BEGIN, 1, 9), record(END, 2), record(BEGIN, 3, 1), record(END, 4), sequence=3)
    trace = save(zone_file(first, b"garbage!" * 3, later[:-4], lost=5))
    assert health(trace) == {"events_lost": 5, "buffers_lost": 2, "damaged": 1, "truncated": 1, "unknown_id": 1,
                             "unclosed_begin": 1}
    assert query(trace, "select name, dur, repaired from slice") == [("a", 1, 0), ("unknown 9", 1, 0), ("a", 0, 1)]


def test_a_later_version_is_refused(save):
    assert "version 2, and this Weft reads version 1" in refusal("info", save(zone_file(version=2)), status=3)


def test_the_stored_sample_opens_whole():
    check_game(ROOT / "tests/stored/zones-1.zones.zst")


def check_game(trace):
    assert value(trace, "select count(*) from frame") == 120
    assert dict(query(trace, "select name, count from slice_summary")) == {
        "input": 120, "wait_for_jobs": 120, "physics": 120, "solve": 480, "animation": 120, "stream_assets": 120,
        "draw": 120, "load_texture": 1, "texture cache miss": 1}
    assert query(trace, "select count(*), min(value), max(value) from counter") == [(120, 100, 219)]
    assert value(trace, "select count(*) from task_edge") == 360
    assert value(trace, "select dur >= 120e6 from frame where number = 70") == 1


def test_the_game_streams_by_itself(tmp_path):
    subprocess.run([game(), "stream", tmp_path / "out"], check=True)
    check_game(tmp_path / "out")
    assert health(tmp_path / "out") == {}


def test_the_game_dumps_its_hitch(tmp_path):
    subprocess.run([game(), "ring", tmp_path / "out"], check=True)
    [hitch] = query(tmp_path / "out", "select f.number from frame f, slice s "
                                      "where s.name = 'load_texture' and s.ts between f.ts and f.ts + f.dur")
    assert hitch == (70,)


def written(tmp_path, mode, *flags, dialect="c", status=0, **options):
    compiler, *standard = DIALECTS[dialect]
    program = compiled("tests/programs/zones.c", *standard, *STRICT, *flags, compiler=compiler)
    done = subprocess.run([program, mode, tmp_path / "out"], capture_output=True, text=True, timeout=300, **options)
    assert (done.returncode, done.stderr) == (status, "")
    return tmp_path / "out"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_threads_lose_nothing_and_do_not_race(tmp_path, dialect):
    trace = written(tmp_path, "threads", "-fsanitize=thread", dialect=dialect)
    assert query(trace, "select t.name, s.name zone, depth, count(*) from slice s join thread t using (utid) "
                        "group by 1, 2, 3") == [
        (thread, zone, depth, 20000) for thread in ("four", "one", "three", "two")
        for zone, depth in (("inner", 1), ("outer", 0))]
    assert query(trace, "select count(*), sum(value) from counter") == [(80, 4 * 190000)]
    assert health(trace) == {}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_starting_stopping_and_dumping_beside_busy_threads_does_not_race(tmp_path, dialect):
    trace = written(tmp_path, "restart", "-fsanitize=thread", dialect=dialect)
    assert {name for name, in query(trace, "select name from slice")} <= {"job", "a marker", "outer", "inner"}
    assert value(trace, "select count(*) from slice") > 3000 and set(health(trace)) <= {"lost_before_start"}


def test_a_ring_keeps_the_latest(tmp_path):
    trace = written(tmp_path, "ring")
    counts = dict(pick(tables("slices", trace)["names"], "name count"))
    # 15 or 16 chunks of 4,096 bytes, each with a header of 72; a round takes 32
    assert 15 * 125 - 2 <= counts.pop("outer") <= counts.pop("inner") <= 16 * 126 and counts == {"under way": 1}
    assert value(trace, "select max(value) from counter") == 19000
    assert set(health(trace)) == {"lost_before_start"}


def test_a_kill_loses_nothing(tmp_path):
    trace = written(tmp_path, "kill", status=-signal.SIGKILL)
    assert query(trace, "select name, count(*), max(repaired) from slice group by 1") == [
        ("fatal", 1, 1), ("inner", 20000, 0), ("outer", 20000, 0)]


def test_a_full_disk_is_counted_and_the_program_goes_on(tmp_path):
    trace = written(tmp_path, "full")
    assert health(trace)["events_lost"] > 30000 and 1000 < value(trace, "select count(*) from slice") < 4096


def test_long_texts_are_cut_between_characters(tmp_path):
    trace = written(tmp_path, "texts")
    assert query(trace, "select name from slice") == [("x" + "é" * 499,), ("x",)]
    assert value(trace, "select name from thread") == "x" + "é" * 15


def test_a_child_leaves_the_parents_file_alone(tmp_path):
    assert query(written(tmp_path, "fork"), "select name from slice") == [("parent",)]


def test_wrong_calls_set_errno(tmp_path):
    assert value(written(tmp_path, "refusals"), "select count(*) from slice") == 0


@pytest.mark.parametrize("dialect", DIALECTS)
def test_one_macro_compiles_it_all_out(tmp_path, dialect):
    written(tmp_path, "threads", "-DWEFT_RECORD_DISABLED", "-O0", dialect=dialect,
            env={**os.environ, "WEFT_RECORD_DIR": str(tmp_path)})
    compiler, *standard = DIALECTS[dialect]
    program = compiled("tests/programs/zones.c", *standard, *STRICT, "-DWEFT_RECORD_DISABLED", "-O0", compiler=compiler)
    assert list(tmp_path.iterdir()) == [] and b"weft" not in subprocess.check_output(["nm", program]).lower()
