"""Many traces, and traces that are larger than the memory that they may take."""
import json
import os
import resource
import subprocess

import pytest

from harness import IS_SANITIZED, WEFT, needs_linux, pick, refusal, run, tables
from programs import compiled

TOTALS = "select count(*) n, sum(dur) total from slice where dur > 0"


def trace_of(number):
    return json.dumps([{"ph": "X", "name": f"é{number}", "tid": 1, "ts": i, "dur": 1} for i in range(number % 7)]
                      + [{"ph": "M", "name": "thread_name", "tid": 1, "args": {"name": "t"}}]).encode()


@pytest.mark.parametrize("jobs", [1, 5])
def test_each_trace_is_queried_by_itself_and_in_order(save, tmp_path, jobs):
    paths = [save(trace_of(i), f"t{i}").name for i in range(600)]
    rows = tables("query", "--each", *paths, "-j", jobs, "--sql",
                  "create view v as select * from slice; "
                  "select name, count(*) n, sum(dur) / 1e3 us from v group by 1", cwd=tmp_path)["rows"]
    assert pick(rows, "trace name n us") == [(paths[i], f"é{i}", i % 7, i % 7) for i in range(600) if i % 7]


def test_a_bad_trace_is_reported_and_the_rest_go_on(save, tmp_path):
    paths = [save(b"\1\2\3", "bad"), save(trace_of(3), "good"), tmp_path / "missing", save(trace_of(5)[:-30], "cut")]
    done = run("query", "--each", *paths, "--sql", TOTALS, "--format", "csv", "-o", tmp_path / "out", status=3)
    assert (tmp_path / "out").read_text() == f"trace,n,total\n{paths[1]},3,3000\n{paths[3]},5,5000\n"
    lines = done.stderr.splitlines()
    assert len(lines) == 4 and all(str(paths[i]) in line for i, line in zip([0, 2, 3], lines)) and "2 of 4" in lines[3]


@pytest.mark.parametrize("sql, words", [("select nope from slice", "no such column"),
                                        ("select 1; select 2", "exactly one")])
def test_wrong_sql_is_said_once(save, sql, words):
    assert words in refusal("query", "--each", save(trace_of(1), "a"), save(trace_of(2), "b"), "--sql", sql, status=2)


def test_a_limit_is_for_all_rows(save):
    paths = [save(trace_of(6), name) for name in "abc"]
    assert len(tables("query", "--each", *paths, "--sql", "select ts from slice", "--limit", 8)["rows"]) == 8


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """About 200 MB of JSON, and what its generator counted."""
    path = tmp_path_factory.mktemp("large") / "trace"
    with open(path, "wb") as out:
        done = subprocess.run([compiled("bench/workloads/chrome-json/make_chrome_json.c"),
                               "20" if IS_SANITIZED else "200"],
                              stdout=out, stderr=subprocess.PIPE, text=True, check=True)
    yield path, dict(line.split("\t") for line in done.stderr.splitlines())
    path.unlink()


def test_past_its_memory_the_answers_are_the_same(large, tmp_path):
    path, totals = large
    options = {"env": {**os.environ, "TMPDIR": str(tmp_path)}}
    assert run("report", path, "--memory", "1M", **options).stdout == run("report", path).stdout
    rows = run("query", "-", "--memory", "2.5MB", "--sql", TOTALS, stdin=path.read_bytes(), **options).stdout
    assert rows.split()[-1].replace(",", "") == totals["total_dur_ns"]
    assert [name for name in os.listdir(tmp_path) if not name.startswith("wine-")] == []


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizer needs all the address space")
@needs_linux
def test_a_limit_on_the_process_is_the_usual_cap(large):
    """Its columns alone take 60 MB."""
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (48 << 20, 48 << 20))
    words = "slices", large[0], "--jobs", 1
    assert "out of memory" in refusal(*words, "--memory", "1G", status=3, preexec_fn=limit)
    assert run(*words, preexec_fn=limit).stdout == run(*words).stdout


@needs_linux
def test_a_full_disk_is_a_clear_error(large, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    if not IS_SANITIZED:  # whose columns of this size are on the heap
        message = refusal("slices", large[0], "--memory", "1M", status=3, preexec_fn=limit)
        assert "set TMPDIR to a folder with room" in message
    for to in "weft", "parquet":
        done = subprocess.run([WEFT, "export", large[0], "--to", to, "-o", tmp_path / to], preexec_fn=limit,
                              capture_output=True)
        assert done.returncode == 3 and b"cannot be written: File too large" in done.stderr
    assert not (tmp_path / "weft").exists() and not list(tmp_path.glob("parquet/source/*")) + list(tmp_path.rglob(".*"))


@pytest.mark.parametrize("size", ["1", "G", "0M", "-1G", "1X", "9e30T"])
def test_a_size_needs_a_unit(save, size):
    assert "such as" in refusal("info", save(trace_of(1)), f"--memory={size}", status=2)


def test_sql_that_fails_on_the_first_trace_s_data_goes_on_to_the_others(save):
    paths = [save(json.dumps([{"ph": "X", "name": name, "ts": 1, "dur": 1}]).encode(), file)
             for file, name in [("odd", "plain"), ("good", "[7]")]]
    done = run("query", "--each", *paths, "--sql", "select name ->> 0 n from slice", "--format", "csv", status=3)
    assert done.stdout == f"trace,n\n{paths[1]},7\n" and f"{paths[0]}: SQL: malformed JSON" in done.stderr
