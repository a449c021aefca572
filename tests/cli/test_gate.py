"""`weft baseline` and `weft check`."""
import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from archives import zipped
from etl import end_at, machine
from harness import BUILD, ROOT, pick, prose, refusal, run, tables
from nettrace import Nettrace
from perf_data import Perf
from test_frames import game

MB, MS = 10**6, 10**6
STORED = ROOT / "tests/stored/baseline-1.json"
STORED_2 = ROOT / "tests/stored/baseline-2.json"


def app(megabytes=100, modules=("app.dll",), lost=0):
    t = Nettrace()
    t.process("dotnet app.dll")
    for number, name in enumerate(modules):
        t.module(1, number + 1, f"/srv/{megabytes}/{name}")
    t.collection(100, 200, 1)
    t.lose(1, lost)
    if megabytes:
        t.tick(300, "N.T", megabytes * MB)
    return t


def timed(us):
    return json.dumps([{"ph": "X", "name": "work", "ts": 0, "dur": us, "pid": 1, "tid": 1}]).encode()


@pytest.fixture
def make(save, tmp_path):
    """Makes a baseline of some runs."""
    def make(runs, *words, name="startup"):
        run("baseline", *(save(one, f"run{i}") for i, one in enumerate(runs)), "--name", name, *words,
            "-o", tmp_path / "base.json")
        return tmp_path / "base.json"
    return make


def check(trace, base, *words, status=0):
    return json.loads(run("check", trace, "--baseline", base, "--format", "json", *words, status=status).stdout)


def means(base):
    return {name: metric["mean"] for name, metric in json.loads(base.read_text())["metrics"].items()}


def test_metrics_of_a_runtime(make):
    t = app()
    t.collection(400, 700, 2)
    t.jit_start(800, "N.T.M", 1)
    t.jit_end(850, "N.T.M", 1)
    t.throw(900, "E")
    t.wait(1000, 1070, 8, 2)
    assert means(make([t])) == {"allocated_bytes": 100 * MB, "gc_count": 2, "gc_pause_dur": 400, "jit_count": 1,
                                "gc_max_pause_dur": 300, "jit_dur": 50, "exceptions": 1, "lock_dur": 70}


def test_metrics_of_a_system_are_of_the_chosen_process(make):
    t = machine()
    t.switch(100, 0, 0, 1)
    t.switch(400, 0, 1, 9)
    t.switch(500, 0, 9, 1)
    t.switch(600, 0, 1, 0)
    t.disk(150, 200, 1, 4096)
    t.disk(410, 420, 9, 512)
    t.hard_fault(210, 220, 1)
    assert means(make([end_at(t, 1000)], "--process", "APP")) == {"cpu_dur": 400, "switches": 2, "io_bytes": 4096,
                                                                  "page_faults": 1}


def test_frame_percentiles(make):
    """The last two lie between the frames of 10 and 40 ms, at 80% and 96% of the way."""
    assert means(make([game()])) == {"frame_p50_dur": 9 * MS, "frame_p95_dur": 34 * MS, "frame_p99_dur": 38800000}


def test_the_tolerance_is_a_prediction_interval(make, save):
    base = make([timed(us) for us in (90, 95, 100, 105, 110)], "--metric", "work_dur=select sum(dur) from slice")
    stored = json.loads(base.read_text())
    assert base.read_text() == json.dumps(stored, indent=2, sort_keys=True) + "\n"
    metric = stored["metrics"]["work_dur"]
    assert (metric["unit"], metric["direction"], metric["mean"]) == ("ns", "lower", 100000)
    assert metric["values"] == [90000, 95000, 100000, 105000, 110000]
    assert metric["tolerance"] == pytest.approx(3.747 * 7905.7 * 1.2**0.5, rel=1e-4)  # t(1%, 4) s sqrt(1 + 1/n)
    for us, verdict, status in (132, "ok", 0), (133, "regressed", 1), (67, "improved", 0):
        found = check(save(timed(us)), base, status=status)["metrics"]
        assert pick(found, "baseline value change verdict") == [(100000, us * 1000, (us - 100) * 1000, verdict)]


def test_a_metric_may_be_better_when_higher(make, save):
    base = make([timed(100)] * 3, "--metric", "speed:higher=select 1e6 / sum(dur) from slice")
    assert check(save(timed(200)), base, status=1)["summary"][0]["message"] == \
        "startup failed: speed fell from 10 to 5 (-50.0%)."
    assert check(save(timed(50)), base)["metrics"][0]["verdict"] == "improved"


def test_a_new_module_fails_and_one_that_is_gone_is_noted(make, save):
    base = make([app(modules=["app.dll", "A.dll"]), app(101, ["app.dll", "B.dll"]), app()])
    fewer = save(app(modules=["APP.dll", "b.dll"]))
    assert pick(check(fewer, base)["modules"], "verdict module") == [("gone", "A.dll")]
    new = save(app(modules=["app.dll", "A.dll", "B.dll", "C.dll"]))
    assert pick(check(new, base, status=1)["modules"], "verdict module") == [("new", "C.dll")]
    assert check(new, base, "--tolerance", "modules=off")["modules"] == []


def test_a_file_that_a_jit_names_for_its_process_is_no_module(make):
    p = Perf()
    p.event("cpu-clock")
    p.map(1, 5, 0x1000, 0x1000, "/nowhere/app")
    p.map(1, 5, 0x2000, 0x1000, "/nowhere/jit-5.dump")
    p.sample(2, 5, [0x1008])
    assert json.loads(make([p]).read_text())["modules"] == ["app"]


def test_earlier_runs_and_edited_tolerances_are_taken_over(make, save):
    base = make([app(100), app(102)], "--process", "app", "--tolerance", "gc_*=off")
    stored = json.loads(base.read_text())
    stored["metrics"]["allocated_bytes"]["tolerance"] = "50%"
    base.write_text(json.dumps(stored))
    assert run("baseline", base, save(app(104)), "--name", "STARTUP", "--process", "App.exe", "-o", base).stderr == ""
    metrics = json.loads(base.read_text())["metrics"]
    assert metrics["allocated_bytes"]["values"] == [100 * MB, 102 * MB, 104 * MB]
    assert (metrics["allocated_bytes"]["tolerance"], metrics["gc_count"]["tolerance"]) == ("50%", "off")
    check(save(app(153)), base)
    check(save(app(154)), base, status=1)


def test_runs_that_do_not_agree_are_refused_and_the_file_is_kept(make, save):
    base = make([app()] * 3)
    before = base.read_bytes()
    arm = save(before.replace(b'"x64"', b'"arm64"'), "arm.json")
    for words, named in (([base, "--name", "other"], ["'other'", "'startup'"]), ([base, arm], ["'arm64'", "'x64'"]),
                         ([base, save(end_at(machine(), 9))], ["'Windows'", "'Linux'"]),
                         ([save(app(), "a"), "--name", "n", "--process", "absent"], ["absent"])):
        message = refusal("baseline", *words, "-o", base, status=3)
        assert all(name in message for name in named) and base.read_bytes() == before
    assert "arm64" in refusal("check", save(app()), "--baseline", arm, status=3)


def test_few_runs_warn(save):
    assert "fewer than three" in run("baseline", save(app()), save(app()), "--name", "n").stderr


def test_a_missing_metric_is_never_a_zero(make, save):
    throwing = app()
    throwing.throw(900, "E")
    found = check(save(app(0)), make([throwing] * 3), status=3)
    assert {("allocated_bytes", "missing"), ("exceptions", "missing")} <= set(pick(found["metrics"], "metric verdict"))
    assert found["summary"][0]["result"] == "not judged"


def test_lost_events_are_stated(make, save):
    base, lossy = make([app()] * 3), save(app(lost=7))
    assert check(lossy, base)["summary"][0]["lost_events"] == 7
    for form in "text", "markdown", "junit":
        assert re.search(r"lost.*7.*may be too low", prose("check", lossy, "--baseline", base, "--format", form))
    run("check", lossy, "--baseline", base, "--strict", status=3)
    strict = run("check", lossy, "--baseline", base, "--strict", "--format", "junit", status=3).stdout
    assert "lost" in ElementTree.fromstring(strict).find("*/testcase/error").get("message")


def test_a_check_is_narrowed_only_as_its_baseline_was(make, save):
    assert "with no --time" in refusal("check", save(app()), "--baseline", make([app()]), "--time", "0..1s", status=3)


def test_runs_in_one_archive_are_warned_of(save):
    later = Nettrace(second=30)
    later.tick(1, "N.T", 5)
    assert "added up as one run" in run("baseline", save(zipped(a=bytes(app()), b=bytes(later))), "--name", "n").stderr


def test_markdown_and_junit_keep_text_as_text(make, save):
    odd = "<b>|*[x]&\x1b.dll"
    base, new = make([app()] * 3, name='a "<test>"'), save(app(150, ["app.dll", odd]))
    markdown = run("check", new, "--baseline", base, "--format", "markdown", status=1).stdout
    assert "| allocated_bytes | 100 MB | 150 MB | +50.0 MB | +50.0% | 2.00 MB | **regressed** |" in markdown
    assert not re.search(r"<|\[|\x1b", markdown) and markdown.splitlines()[-1].count("|") == 3
    suite = ElementTree.fromstring(run("check", new, "--baseline", base, "--format", "junit", status=1).stdout)[0]
    failures = {case.get("name"): case[0].get("message") for case in suite.findall("testcase[failure]")}
    assert (suite.get("name"), suite.get("failures")) == ('a "<test>"', "2")
    assert set(failures) == {"allocated_bytes", "modules"} and failures["modules"].startswith("<b>|*[x]&")


@pytest.mark.parametrize("sql", ["attach '{}' as other", "vacuum into '{}'", "create table t(a)", "select 'text'",
                                 "select 1, 2", "select 1 union select 2", "select 1; attach '{}' as other"])
def test_metric_sql_gives_one_number_and_writes_nothing(save, tmp_path, sql):
    sql = sql.format(tmp_path / "made")
    assert "the metric m" in refusal("baseline", save(app()), "--name", "n", "--metric", f"m={sql}", status=2)
    edited = save(STORED.read_bytes().replace(b"select count(*) from allocation", sql.encode()), "base.json")
    assert "the metric ticks" in refusal("check", save(app()), "--baseline", edited, status=3)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("old, new, told", [
    ('"version": 1', '"version": 3', "line 49: it is a baseline of version 3"),
    ('"mean": 500,', '"mean": 500', "line 25: "),
    ('"mean": 500', '"mean": "x"', 'line 24: "mean" of jit_dur must be a number'),
    ('"tolerance": 0.5', '"tolerance": -1', 'line 34: "tolerance" of ticks'),
    ("[1, null, 1]", "[1, 1]", 'line 20: "values" of gc_count'),
    ('  "name"', '<<<<<<< ours\n  "name"', "merge conflict")])
def test_a_damaged_baseline_is_refused_with_its_line(save, old, new, told):
    base = save(STORED.read_text().replace(old, new).encode(), "base.json")
    assert told in refusal("check", save(app()), "--baseline", base, status=3)
    assert told in refusal("baseline", base, save(app()), "-o", base, status=3)
    assert base.read_text() == STORED.read_text().replace(old, new)


@pytest.mark.parametrize("encoding, line_end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_baseline_of_version_1_opens_whole(save, encoding, line_end):
    base = save(STORED.read_text().replace("\n", line_end).encode(encoding), "base.json")
    found = check(save(app(104, ["app.dll", "System.Xml.dll"])), base)
    assert pick(found["metrics"][:4], "metric baseline tolerance verdict") == [
        ("allocated_bytes", 100 * MB, 5 * MB, "ok"), ("gc_count", 1, 1, "ok"), ("ticks", 1, 0.5, "ok"),
        ("jit_dur", 500, None, "not gated")]
    assert json.loads(run("baseline", base).stdout) == {**json.loads(STORED.read_text()), "version": 2}


def priced(parse_ms, price_ms):
    """Each sample is a millisecond in the C library."""
    return "".join(f"shop 7/7 {1 + i / 1000:.6f}: 1000000 cpu-clock:\n\t10 memcpy (/usr/lib/libc.so.6)\n"
                   f"\t20 {'parse' if i < parse_ms else 'price'} (/app/shop)\n\n"
                   for i in range(parse_ms + price_ms)).encode()


def test_a_failed_metric_names_the_own_function_that_rose(make, save):
    base = make([priced(300, 90), priced(300, 100), priced(300, 110)], "--tolerance", "cpu_dur=10%")
    assert json.loads(base.read_text())["functions"] == {"runs": 3, "cpu": {"parse": 300 * MS, "price": 100 * MS}}
    found = tables("check", save(priced(310, 190)), "--baseline", base, status=1)
    assert pick(found["metrics"], "metric function") == [("cpu_dur", "price")]
    assert "most in price, whose time on a core went from 100 ms to 190 ms" in found["summary"][0]["message"]
    more = json.loads(run("baseline", base, save(priced(300, 200))).stdout)
    assert more["functions"] == {"runs": 4, "cpu": {"parse": 300 * MS, "price": 125 * MS}}


def test_a_baseline_with_no_functions_gets_the_costliest_named(save):
    stored = json.loads(STORED_2.read_text())
    del stored["functions"]
    found = tables("check", save(priced(300, 400)), "--baseline", save(json.dumps(stored).encode(), "old"), status=1)
    assert "price has the most time on a core (400 ms)" in found["summary"][0]["message"]


def test_a_baseline_of_version_2_opens_whole(save):
    assert json.loads(run("baseline", STORED_2).stdout) == json.loads(STORED_2.read_text())
    found = tables("check", save(priced(400, 100)), "--baseline", STORED_2, status=1)
    assert found["metrics"][0]["function"] == "parse"
    bad = save(STORED_2.read_text().replace('"price": 100000000', '"price": "x"').encode(), "bad")
    assert '"cpu" of functions must be' in refusal("check", save(priced(1, 1)), "--baseline", bad, status=3)


def test_the_recipe_in_the_docs(save, tmp_path):
    recipe = re.search(r"```sh\n(set -eu.*?)```", (ROOT / "docs/gate.md").read_text(), re.S)[1]
    save(b'#!/bin/sh\ncp next-trace "$DOTNET_EventPipeOutputPath"\n', "dotnet").chmod(0o755)

    def gate(trace, *words):
        save(trace, "next-trace")
        return subprocess.run(["sh", save(recipe.encode(), "gate.sh"), *words], cwd=tmp_path, capture_output=True,
                              env={"PATH": f"{tmp_path}:{BUILD}:{os.environ['PATH']}"}).returncode
    assert [gate(app(), "accept"), gate(app(101)), gate(app(lost=1)), gate(app(120))] == [0, 0, 3, 1]
    assert "allocated_bytes rose from 100 MB to 120 MB" in (tmp_path / "gate.md").read_text()


def test_a_bad_baseline_does_not_leave_an_old_result(save):
    result = save(b"old", "result.xml")
    run("check", save(app()), "--baseline", save(b"{", "bad.json"), "--format", "junit", "-o", result, status=3)
    assert "bad.json" in ElementTree.parse(result).find(".//error").get("message")
