"""Parquet, as DuckDB reads it."""
import json
import shutil
import subprocess

import pytest

import test_sched
from harness import EXAMPLE, ROOT, pick, refusal, run, tables
from programs import from_conda

GAME = ROOT / "examples/game.capture.gz"
FUNCTIONS = {"core_interval", "core_counter", "why"}


def duck(sql, folder):
    done = subprocess.run([from_conda("duckdb") / "duckdb", "-json", "-c", sql], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace(b"[{]", b"[]") or b"[]")


def export(folder, *words):
    return [row["trace_id"] for row in tables("export", *words, "--to", "parquet", "-o", folder)["exports"]]


@pytest.mark.parametrize("words", [[EXAMPLE], [EXAMPLE, "--time", "1s..1.2s"], [GAME],
                                   ["kernel", ROOT / "examples/pcm.csv"]])
def test_every_table_has_the_rows_of_sql(tmp_path, save, words):
    words = [save(test_sched.small()) if word == "kernel" else word for word in words]
    [trace_id] = export(tmp_path / "set", *words)
    names = [row["name"] for row in tables("tables")["tables"] if row["name"] not in FUNCTIONS]
    assert sorted(path.name for path in (tmp_path / "set").iterdir()) == sorted(names)
    ours = tables("query", *words, "--sql", "".join(f"select '{trace_id}' trace_id, * from {name};" for name in names))
    for name, rows in zip(names, ours.values()):
        assert duck(f"select * from '{name}/*.parquet'", tmp_path / "set") == rows, name


def test_columns_are_typed_encoded_and_compressed(tmp_path):
    export(tmp_path, EXAMPLE)
    types = dict(pick(duck("from (describe from 'gc/*.parquet')", tmp_path), "column_name column_type"))
    assert [types[name] for name in ("trace_id", "ts", "generation", "kind")] == [
        "VARCHAR", "BIGINT", "INTEGER", "VARCHAR"]
    assert duck("select column_type from (describe select value from 'counter/*.parquet')", tmp_path) == [
        {"column_type": "DOUBLE"}]
    chunks = {row["path_in_schema"]: row for row in duck("from parquet_metadata('sample/*.parquet')", tmp_path)}
    assert {chunk["compression"] for chunk in chunks.values()} == {"ZSTD"}
    assert "RLE_DICTIONARY" in chunks["kind"]["encodings"] and "RLE_DICTIONARY" not in chunks["ts"]["encodings"]


def test_many_rows_and_names_take_several_groups(tmp_path, save):
    count = 600_000
    events = ",".join(f'{{"ph":"X","tid":1,"ts":{2 * i},"dur":1,"name":"n{i % 70000}"}}' for i in range(count))
    export(tmp_path / "set", save(f"[{events}]".encode()))
    assert duck("select count(*) n, count(distinct name) kinds, count(parent_id) nested, count(*) filter "
                "(ts = 2000 * id and name = 'n' || id % 70000) sound, count(*) filter (ts >= 1100000000) late "
                "from 'slice/*.parquet'", tmp_path / "set") == [
        {"n": count, "kinds": 70000, "nested": 0, "sound": count, "late": 50000}]


def test_traces_add_up_and_none_twice(tmp_path):
    ids = export(tmp_path / "set", "--each", EXAMPLE, GAME)
    assert len(set(ids)) == 2 and export(tmp_path / "set", shutil.copy(GAME, tmp_path)) == ids[1:]
    assert duck("select trace_id, format from 'source/*.parquet' order by format desc", tmp_path / "set") == [
        {"trace_id": ids[0], "format": "nettrace"}, {"trace_id": ids[1], "format": "capture"}]
    assert duck("select count(*) n from 'trace_bounds/*.parquet'", tmp_path / "set") == [{"n": 2}]


def test_it_needs_a_folder(save):
    assert "-o" in refusal("export", GAME, "--to", "parquet", status=2)
    assert "cannot be made as a folder" in run("export", GAME, "--to", "parquet", "-o", save(b""), status=3).stderr


def test_a_part_of_a_trace_does_not_replace_the_whole(tmp_path):
    whole = export(tmp_path, EXAMPLE)
    assert whole == export(tmp_path, EXAMPLE, "-j", 1) != export(tmp_path, EXAMPLE, "--time", "1s..")
