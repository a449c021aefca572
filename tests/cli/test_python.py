"""The Python package. tests/install has its installing."""
import gzip
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path
from urllib.request import urlopen

import pytest

from harness import EXAMPLE, HAS_VIEWER, ROOT, run, tables
from programs import FOLDER, from_conda
from python_package import package_folder
from test_ctf import kernel
from test_requests import load
from test_view import FOREVER

sys.path.insert(0, str(package_folder()))
import weft  # noqa: E402

GAME, JOURNAL = ROOT / "examples/game.capture.gz", ROOT / "examples/journal.weft.zip"
SERVICE = Path(FOLDER.name, "service.nettrace")
SERVICE.write_bytes(bytes(load()))
EPOCH_NS = 1_700_000_000_000_000_000
SLICES = json.dumps([{"ph": "X", "name": name, "pid": 1, "tid": 1, "ts": EPOCH_NS // 1000 + ts, "dur": dur}
                     for name, ts, dur in [("a", 0, 5), ("<b>é", 1, 2), ("a", 10, 4)]]).encode()
pytestmark = pytest.mark.filterwarnings("ignore::weft.TraceWarning")


def plain(result):
    """`health` has the rows of whatever tables have been built. The command line's JSON embeds `args` and `fields`."""
    return {name: [{key: json.loads(cell) if key in ("args", "fields") and isinstance(cell, str) else cell
                    for key, cell in row.items()} for row in table] for name, table in result.items()
            if name != "health"}


@pytest.mark.parametrize("path", [EXAMPLE, GAME, JOURNAL, SERVICE], ids=lambda path: path.name)
def test_every_command_has_the_tables_of_its_json(path):
    trace = weft.load(path)
    for command in set(weft.commands()) - {"diff", "baseline", "check"}:
        assert plain(trace.run(command, limit=50)) == plain(tables(command, path, "--limit", 50)), command


@pytest.mark.parametrize("path, calls", [
    (EXAMPLE, [("top", {"time": "200ms..900ms", "own": True}), ("report", {"time": "200ms.."}), ("report", {}),
               ("gc", {"thread": "pool"}), ("tree", {"own": "*Loop*", "bottom_up": True}),
               ("top", {"weight": "bytes", "thread": "main"})]),
    (GAME,
     [("frames", {"frame_slice": "Solve"}), ("why", {"frame": 3}), ("tasks", {"time": "..100ms"}), ("frames", {})]),
    (JOURNAL,
     [("io", {"time": "100ms..300ms"}), ("why", {"time": "100ms..300ms"}), ("threads", {"process": "journal"})]),
    (SERVICE, [("top", {"route": "*"}), ("requests", {"time": "1ms.."}), ("report", {"route": "*"}), ("why", {})])])
def test_options_hold_for_one_call(path, calls):
    trace = weft.load(path)
    for command, options in calls:
        words = [f"--{name.replace('_', '-')}" + ("" if word is True else f"={word}") for name, word in options.items()]
        assert plain(trace.run(command, **options)) == plain(tables(command, path, *words)), (command, options)


def test_a_call_s_option_goes_before_that_of_the_load():
    trace = weft.load(EXAMPLE, time="..300ms", thread="main")
    assert plain(trace.run("top")) == plain(tables("top", EXAMPLE, "--time=..300ms", "--thread=main"))
    assert plain(trace.run("top", time="300ms..")) == plain(tables("top", EXAMPLE, "--time=300ms..", "--thread=main"))
    assert plain(weft.load(EXAMPLE, own="*Loop*").run("top", own=True)) == plain(tables("top", EXAMPLE, "--own=*Loop*"))


def test_a_headline_and_text():
    trace = weft.load(JOURNAL)
    assert trace.run("report").headline.startswith("append_row (journal.c:8) waits for the disk")
    assert trace.run("gc").headline.startswith("The trace has no")
    assert trace.run("report", format="text").text == run("report", JOURNAL).stdout


def test_a_table_after_its_trace_is_closed(save):
    with weft.load(save(SLICES)) as trace:
        table = trace.query("select ts, name, parent_id, dur / 2e3 as half, name from slice")
    first = {"ts": EPOCH_NS, "name": "a", "parent_id": None, "half": 2.5, "name_2": "a"}
    assert (len(table), table[0], list(table)[0], table[-2:][0]["name"]) == (3, first, first, "<b>é")
    assert table["parent_id"] == [None, 0, None]
    assert "<td>&lt;b&gt;é</td>" in table._repr_html_() and repr(table).endswith("(3 rows)")
    frame = table.to_pandas()
    assert [str(frame[name].dtype) for name in ("ts", "parent_id", "half")] == ["int64", "Int64", "float64"]
    frame.loc[0, "ts"] = 0
    assert list(frame["ts"] - EPOCH_NS)[1:] == [1000, 10000] and table[0] == first
    with pytest.raises(weft.UsageError, match="closed"):
        trace.query("select 1")


def test_values_of_several_types_and_none(save):
    trace = weft.load(save(SLICES))
    mixed = trace.query("values (1, 1, null), ('a' || char(0) || 'b', 2.5, null), (null, null, null)")
    assert [list(row.values()) for row in mixed] == [[1, 1, None], ["a\0b", 2.5, None], [None] * 3]
    assert mixed.to_pandas().fillna(0).values.tolist() == [["1", 1, 0], ["a\0b", 2.5, 0], [0] * 3]
    assert trace.query("select * from gc").to_pandas().shape[0] == 0 == len(trace.query("create view v as select 1"))


@pytest.mark.parametrize("path", [EXAMPLE, GAME, SERVICE], ids=lambda path: path.name)
def test_whole_columns_are_what_sqlite_gives(path):
    trace = weft.load(path)
    for name in set(trace.run("tables")["tables"]["name"]) - {"why", "core_interval", "core_counter", "overlapping"}:
        assert list(trace.query(f"SELECT *\nFROM {name};")) == list(trace.query(f"select * from {name} where 1")), name


def test_a_view_goes_before_a_table_of_its_name(save):
    trace = weft.load(save(SLICES))
    trace.query("create temp view slice as select 7 as dur")
    assert trace.query("select dur from slice")["dur"] == [7]


def test_errors_and_repairs(save, tmp_path):
    with pytest.raises(weft.InputError, match="absent: cannot be read"):
        weft.load(tmp_path / "absent")
    with pytest.warns(weft.TraceWarning, match="cut short") as told:
        trace = weft.load(save(gzip.decompress(EXAMPLE.read_bytes())[:200_000]))
    assert told[0].filename == __file__
    for call, message in [(lambda: trace.run("tpo"), "did you mean 'top'"),
                          (lambda: trace.query("select * from slce"), "'slice'"),
                          (lambda: trace.run("top", limt=1), "--limit"), (lambda: trace.run("gc", interval=5), "50ms")]:
        with pytest.raises(weft.UsageError, match=message):
            call()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*cut short")
        assert any("cut short" in text for text in trace.run("gc").warnings)


def test_the_gate_and_diff(save, tmp_path):
    fast, slow = save(SLICES, "fast"), save(SLICES.replace(b'"dur": 4', b'"dur": 4000000'), "slow")
    made = weft.baseline([fast] * 3, name="t", metric=["work_dur=select sum(dur) from slice"],
                         output=tmp_path / "b.json")
    assert made["metrics"][0]["mean"] == 11000
    assert weft.check(fast, tmp_path / "b.json").passed
    failed = weft.check(slow, tmp_path / "b.json", format="junit")
    assert not failed.passed and "<failure" in failed.text and "work_dur" in failed.headline
    assert plain(weft.diff(fast, slow)) == plain(tables("diff", fast, slow))


def test_other_threads_go_on_and_ctrl_c_stops_it(save):
    trace = weft.load(save(SLICES))
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()  # which needs the GIL
    with pytest.raises(KeyboardInterrupt):
        trace.query(FOREVER)
    assert len(trace.query("select * from slice")) == 3


def test_ctrl_c_while_tables_are_built_loses_nothing(save):
    count = 400_000
    path = save(b"[" + b",".join(b'{"ph":"X","name":"a","ts":%d,"dur":1}' % i for i in range(count)) + b"]")
    trace = weft.load(path, jobs=1)
    trace.query("create table mine as select count(*) n from process")
    save(SLICES)
    threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        trace.query("select count(*) from slice;" + FOREVER)
    assert list(trace.query("select count(*) c, (select count(*) from process) = n same from slice, mine")) == [
        {"c": count, "same": 1}]


def test_what_cannot_work_is_refused(save):
    trace = weft.load([save(SLICES)])
    for call in lambda: pickle.dumps(trace.run("slices")), lambda: weft.diff(trace, trace), lambda: weft.load(SLICES):
        with pytest.raises(TypeError, match="Weft"):
            call()


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_large_file_is_copied_only_when_it_is_changed(tmp_path, monkeypatch, kind):
    """The files of a CTF folder are moved next to each other."""
    (tmp_path / "temporary").mkdir(), (tmp_path / "trace").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    text, stream = kernel()
    large = tmp_path / "trace" / ("large.json" if kind == "file" else "metadata")
    large.write_bytes((SLICES if kind == "file" else text) + b" " * (65 << 20))
    if kind == "folder":
        (tmp_path / "trace/stream").write_bytes(stream)
    expected = tables("query", tmp_path / "trace", "--sql", "select count(*) n from slice")["rows"]

    def mapped():
        return str(large) in open("/proc/self/maps").read()
    trace = weft.load(tmp_path / "trace")
    if not mapped():
        pytest.skip("this file system grants no lease")
    large.write_bytes(b"")
    assert not mapped() and list(trace.query("select count(*) n from slice")) == expected


@pytest.mark.skipif(not HAS_VIEWER, reason="built without the viewer")
def test_view():
    with weft.load(GAME, time="..50ms").view(open_browser=False) as viewer:
        assert json.load(urlopen(viewer.url.replace("/?", "/api/trace?")))["name"].endswith("game.capture.gz")
    with pytest.raises(weft.UsageError, match="--port"):
        weft.load(GAME).view(port="x")


def python(program, *words):
    return subprocess.run([program, "-W", "error", *words], env={"PYTHONPATH": package_folder()}, cwd=ROOT, check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def test_it_needs_no_other_package():
    script = "import sys, weft; print(len(weft.load(sys.argv[1]).run('gc')['collections'][:]))"
    assert python(sys.executable, "-S", "-c", script, EXAMPLE) == f"{len(tables('gc', EXAMPLE)['collections'])}\n"


def test_the_example(save):
    assert python(sys.executable, ROOT / "examples/data_frame.py", save(SLICES)).split()[-8:] == [
        "a", "2", "9000", "5000", "<b>é", "1", "2000", "2000"]


def test_arrow_reaches_each_library(save):
    script = """import sys, duckdb, polars, pyarrow, weft
trace = weft.load(sys.argv[1])
rows = trace.query("select ts, name, parent_id, dur / 2e3 half, null none from slice")
columns = [pyarrow.array(trace.column("slice", name)) for name in ("name", "parent_id", "id", "utid")]
names = polars.Series(trace.column("slice", "name"))
trace.close()
rows.to_arrow().validate(full=True), [column.validate(full=True) for column in columns]
print(rows.to_arrow().to_pylist() == rows.to_polars().to_dicts() == list(rows), list(rows.to_pandas()["name"]))
print(duckdb.sql("select sum(half), max(ts) from rows where name = 'a'").fetchall())
print([column.to_pylist() for column in columns], list(names))
print(dict(weft.load(sys.argv[1]).query("select name, dur from slice where 0").to_polars().schema))
left = rows.__arrow_c_stream__()"""
    assert python(from_conda("data-frames") / "python", "-c", script, save(SLICES)).splitlines() == [
        "True ['a', '<b>é', 'a']", f"[(4.5, {EPOCH_NS + 10000})]",
        "[['a', '<b>é', 'a'], [None, 0, None], [0, 1, 2], [0, 0, 0]] ['a', '<b>é', 'a']",
        "{'name': String, 'dur': Int64}"]


@pytest.mark.parametrize("number", [0, 1])
def test_the_page_s_examples_run(number):
    script = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[number]
    assert python(from_conda("data-frames") / "python", "-c", script).count("\n") > 8
