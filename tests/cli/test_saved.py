""".weft files. Every sample also goes through one in unit/sample_check.c."""
import gzip
import json
import struct
import subprocess

import pytest

import test_counters
import test_ctf
import test_perfetto
import test_sched
from archives import tarred
from harness import EXAMPLE, ROOT, health, prose, query, refusal, run, tables, value
from saved_file import saved_file, sections_of
from test_ftrace import KERNEL

GAME = ROOT / "examples/game.capture.gz"
STORED = [ROOT / f"tests/stored/model-{version}.weft.zst" for version in (1, 2)]
EVENTS = [{"ph": "X", "name": "outer", "pid": 1, "tid": 2, "ts": 10, "dur": 5, "args": {"k": {"deep": [1, "é"]}}},
          {"ph": "X", "name": "inner", "pid": 1, "tid": 2, "ts": 11, "dur": 2},
          {"ph": "E", "pid": 1, "tid": 2, "ts": 20}]
SLICES = "select ts, dur, self_dur, name, depth, extract_arg(arg_set_id, 'args.k.deep[1]') from slice"
NESTED = [(10000, 5000, 3000, "outer", 0, "é"), (11000, 2000, 2000, "inner", 1, None)]


@pytest.fixture
def saved(tmp_path):
    def write(*words, name="saved.weft"):
        run("merge" if len(words) > 1 else "export", *words, "-o", tmp_path / name)
        return tmp_path / name
    return write


@pytest.fixture
def small(save, saved):
    """Its source is gone."""
    source = save(json.dumps(EVENTS).encode())
    path = saved(source)
    source.unlink()
    return path


def test_it_stands_alone(small):
    assert query(small, SLICES) == NESTED and health(small) == {"unmatched_end": 1}
    assert value(small, "select format from source") == "chrome" and "saved.weft, saved from" in prose("info", small)
    assert b'"ph"' not in small.read_bytes()  # only what the tables refer to is kept


def test_it_goes_through_pipes_and_compression(small, save):
    piped = small.parent / "again.weft.gz"
    run("export", small, "--to", "weft", "-o", piped)
    assert query(piped, SLICES) == NESTED
    assert "inner" in run("slices", "-", stdin=gzip.decompress(piped.read_bytes())).stdout


def test_it_can_be_narrowed_when_it_is_opened_and_not_before(saved):
    words = "--time", "1s..2s", "--thread", "main"
    assert tables("report", saved(EXAMPLE), *words) == tables("report", EXAMPLE, *words)
    assert "whole trace" in refusal("export", EXAMPLE, "--to", "weft", *words, status=2)


def test_events_keep_their_fields(saved, save):
    kernel = test_ctf.kernel()
    for source in EXAMPLE, save(tarred(metadata=kernel[0], **{f"s{i}": s for i, s in enumerate(kernel[1:])})):
        assert run("events", saved(source), "--format", "csv").stdout == run("events", source, "--format", "csv").stdout


def test_slices_and_frames_can_be_made_later(saved, save):
    jobs = save(tarred(metadata=test_ctf.metadata(test_ctf.JOBS), stream=b"".join(test_ctf.jobs())))
    for source, pair in (jobs, "job_begin:job_end:job"), (EXAMPLE, "GCSuspendEEBegin:GCRestartEEEnd"):
        sql = "select ts, dur, utid, name, repaired from slice where category = 'pair'"
        assert query(saved(source), sql, "--pair", pair) == query(source, sql, "--pair", pair) != []
    later, at_once = (tables("frames", path, "--frame-slice", "Round") for path in (saved(EXAMPLE), EXAMPLE))
    assert {**later, "health": None} == {**at_once, "health": None}  # the saved one has the notes of every table


def test_options_that_come_too_late_are_refused(small):
    assert "when saving it" in refusal("info", small, "--clock-offset", "1s", status=2)
    assert "version 1 keeps the names" in refusal("info", STORED[0], "--symbols", ".", status=2)


@pytest.mark.parametrize("which", [[0], [1], [2], [0, 1, 2]])
def test_among_other_inputs_it_is_as_its_source(saved, save, which):
    sources = [EXAMPLE, save(test_perfetto.busy()), GAME]
    mixed = [saved(source, name=f"{i}.weft") if i in which else source for i, source in enumerate(sources)]
    for sql in ["select * from source", "select * from thread", "select * from health", "select * from task",
                "select * from slice_summary order by name", "select * from function_summary order by 1, 2",
                "select ts, name, utid, activity_id, field(id, 'Count'), stack_text(stack_id) from event",
                "select ts, dur, name, utid, depth, extract_arg(arg_set_id, 'source') from slice order by 1, 2, 3, 4"]:
        words = "--clock-offset", "5ms", "--sql", sql, "--format", "csv"
        assert run("query", *mixed, *words).stdout == run("query", *sources, *words).stdout, sql


def test_a_counter_log_can_go_beside_it(saved, save):
    trace, log = save(test_sched.small()), save(test_counters.PERF.encode(), "log")
    assert tables("cores", saved(trace), log) == tables("cores", trace, log)


def test_unknown_tables_and_columns_are_ignored_and_missing_ones_are_null(small, save):
    sections = sections_of(small.read_bytes())
    assert struct.unpack("<2q", sections["slice.dur"]) == (5000, 2000)
    del sections["thread.tid"]
    later = save(saved_file({"gpu.ts": bytes(24), "slice.colour": b"abc", **sections}))
    assert query(later, SLICES) == NESTED and query(later, "select tid from thread") == [(None,)]


def test_a_newer_version_is_refused(small, save):
    newer = save(saved_file(sections_of(small.read_bytes()), version=3))
    assert "version 3, and this Weft reads versions 1 to 2" in refusal("info", newer, status=3)


def test_a_cut_file_is_refused(small, save):
    content = small.read_bytes()
    for size in 8, 15, 40, len(content) // 2, len(content) - 1:
        assert "cut short" in refusal("info", save(content[:size]), status=3)


def test_a_changed_byte_is_refused_when_it_is_read(small, save):
    content = small.read_bytes()
    for at in content.index(b"outer"), content.index(b"deep"), content.index(struct.pack("<2q", 5000, 2000)), -40:
        damaged = bytearray(content)
        damaged[at] ^= 1
        assert "is damaged" in run("query", save(damaged), "--sql", SLICES, status=3).stderr


@pytest.mark.parametrize("section, cells, fault", [
    ("slice.track_id", struct.pack("<2I", 0, 99), "slice.track_id has a value that is impossible"),
    ("slice.name", struct.pack("<2I", 1, 2**31), "slice.name has a value"),
    ("slice.parent_id", struct.pack("<2I", 1, 0), "refers to a later row"),
    ("slice.ts", struct.pack("<2q", 2, 1), "out of order"), ("slice.dur", bytes(8), "differ in length"),
    ("slice.depth", struct.pack("<2I", 0, 7), "not under its parent"), ("arg_set.earlier", bytes(4), "circle"),
    ("@strings.ends", struct.pack("<Q", 2**40), "out of place"), ("@payloads.ends", b"", "do not match")])
def test_no_id_or_offset_is_trusted(small, save, section, cells, fault):
    assert fault in refusal("slices", save(saved_file({**sections_of(small.read_bytes()), section: cells})), status=3)


@pytest.mark.parametrize("path", STORED, ids=["1", "2"])
def test_the_stored_sample_opens_whole(path):
    """It was merged from EVENTS and a small trace of each other kind that has tables or payloads of its own."""
    sections = sections_of(subprocess.check_output(["zstd", "-dc", path]))
    strings = [None, *sections["@strings.items"].decode().split("\0")]
    columns = [(row["table"], row["name"]) for row in tables("tables")["columns"]
               if f"{row['table']}.{row['name']}" in sections]
    results = tables("query", path, "--sql", "".join(f"select {column} c from {table};" for table, column in columns))
    assert len(columns) > 200
    for (table, column), rows in zip(columns, results.values()):
        cells, shown = sections[f"{table}.{column}"], [row["c"] for row in rows]
        kinds = {type(cell) for cell in shown}
        is_real = float in kinds or column in ("value", "coverage")
        code = {1: "B", 2: "H", 4: "I", 8: "d" if is_real else "q"}[len(cells) // len(rows)]
        for cell, (stored,) in zip(shown, struct.iter_unpack("<" + code, cells), strict=True):
            if cell is not None and (code, type(cell)) != ("B", str):
                assert cell == (strings[stored] if type(cell) is str else stored), (table, column)
    assert query(path, SLICES + " where name in ('outer', 'inner') and ts < 20000 order by ts") == NESTED
    assert ("message",) in query(path, "select field(id, 'ExceptionMessage') from event")
    assert value(path, "select count(field(id, 'next_tid')) = count(*) from event where name = 'sched_switch'") == 1
    assert value(path, "select name from slice where extract_arg(arg_set_id, 'debug.size') = -3") == "outer"


def test_a_length_that_passes_the_end_of_time_counts_for_nothing(save, tmp_path):
    run("export", save(KERNEL.encode()), "-o", tmp_path / "kernel.weft")
    sections = sections_of((tmp_path / "kernel.weft").read_bytes())
    sections["sched.dur"] = struct.pack("<q", 2**63 - 1) * (len(sections["sched.dur"]) // 8)
    assert tables("cores", save(saved_file(sections)))["summary"][0]["busy_dur"] == 0
