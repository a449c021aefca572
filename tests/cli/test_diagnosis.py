"""Findings on stored recordings of programs with planted faults; own code, producers, and rules of the user's."""
import csv
import json
import re
from pathlib import Path

import pytest

from harness import EXAMPLE, ROOT, pick, prose, query, refusal, run, tables, value
from test_chrome import event

MS = 10**6
with open(ROOT / "bench/workloads/causes/known/cases.tsv", newline="") as table:
    CASES = {row["case"]: row for row in csv.DictReader(table, delimiter="\t")}


def recording(name):
    return ROOT / ("examples" if name == "journal" else "tests/recordings") / f"{name}.weft.zip"


JOURNAL = recording("journal")


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case["cause"] != "none"])
def test_the_first_sentence_names_the_planted_fault(name):
    case, first = CASES[name], tables("query", recording(name), "--sql", "select * from finding")["rows"][0]
    assert any(word in re.split(r"\.\s", first["message"])[0] for word in case["named"].split("|"))
    assert first["cause"] in case["cause"].split("|") and first["advice"]
    assert first["severity"] == ("info" if first["cause"] == "cpu" else "warning")
    assert case["line"] == "-" or f"{Path(first['file']).name}:{first['line']}" in case["line"].split("|")


@pytest.mark.parametrize("name", CASES)
def test_the_run_is_explained_whole_and_no_share_passes_it(name):
    found = tables("why", recording(name))
    assert sum(row["dur"] for row in found["causes"]) == found["subject"][0]["dur"]
    assert value(recording(name), "select count(*) from finding where share > 1") == 0


def test_a_healthy_program_is_called_so():
    assert "looks healthy" in prose("report", recording("survey"))


def test_a_hitch_is_explained_down_to_the_holder_and_its_period():
    message = value(recording("arena"), "select message from finding where rank = 1")
    assert re.match(r"find_texture .* waits for a lock .* loader, runs unpack_level", message)
    assert "50 frames" in message


def test_a_build_names_the_processes_on_its_critical_path():
    assert tables("why", recording("site"))["processes"][0]["cmdline"] == "bin/schemagen 1100"
    assert query(recording("site"), "select count(*) from finding group by rule, culprit having count(*) > 1") == []


def test_native_locks_are_shown():
    assert "post_entry" in prose("locks", recording("ledger"))
    assert len(tables("locks", recording("ledger"))["locks"]) == 1


def test_the_report_ends_with_the_next_step():
    assert re.search(r"Next Start with append_row, at journal.c:8: weft tree [^ ]+ --weight wall [^.]*$",
                     prose("report", JOURNAL))


@pytest.mark.parametrize("pattern, culprit", [("!append_row", "main"), ("main", "main"), ("journal.c", "append_row"),
                                              ("libc.so*", "fsync")])
def test_own_corrects_whose_code_it_is(pattern, culprit):
    assert culprit in value(JOURNAL, "select culprit from finding where rank = 1", "--own", pattern)


def test_own_frames_take_the_weight_of_what_they_call(save):
    path = save(b"main;std::sort;compare 3\nmain;std::sort;memcpy 5\nmain;parse;malloc 2\n")
    assert pick(tables("top", path, "--own")["functions"], "function self total") == [
        ("main", 5, 10), ("compare", 3, 3), ("parse", 2, 2)]


def test_clang_is_blamed_on_a_header_and_not_on_its_totals(save):
    def source(path, ts, dur):
        return event("X", "Source", ts, dur, args={"detail": path})
    trace = [event("X", "ExecuteCompiler", 0, 1000000), event("X", "Frontend", 0, 900000),
             source("/src/big.h", 1000, 600000), source("/src/inner.h", 2000, 100000),
             source("/src/small.h", 700000, 50000), event("X", "Total Source", 0, 650000, tid=3, args={"count": 2})]
    found = query(save(json.dumps({"traceEvents": trace, "beginningOfTime": 1}).encode()),
                  "select rule, stake_dur, message from finding")
    assert found[0][:2] == ("slow_header", 600 * MS) and "big.h" in found[0][2]
    assert not any("Total" in message for _, _, message in found)


def test_a_browser_is_blamed_on_the_script_of_its_long_tasks(save):
    call = {"data": {"functionName": "sortRows", "url": "https://example.com/app.js", "lineNumber": 12}}
    trace = [event("M", "thread_name", 0, args={"name": "CrRendererMain"}), event("X", "RunTask", 0, 300000),
             event("X", "FunctionCall", 1000, 280000, args=call), event("X", "RunTask", 900000, 10000)]
    assert query(save(json.dumps(trace).encode()), "select rule, culprit from finding where rank = 1") == [
        ("long_tasks", "sortRows")]


RULES = """-- Two rules.
select 'Too many.' as message, 2000000000 as stake_dur, 'lock' as cause;
select 'mine' as rule, 'info' as severity, count(*) || ' processes.' as message, 'a.c' as file, 3 as line from process;
"""


@pytest.mark.parametrize("encoding, line_end", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_users_rules_rank_among_the_others(save, encoding, line_end):
    rules = save(RULES.replace("\n", line_end).encode(encoding), "team.sql")
    found = query(JOURNAL, "select rank, rule, severity, message, advice, line from finding", "--rules", rules)
    assert found[0] == (1, "team", "warning", "Too many.", "Do less while the lock is held, or split it.", None)
    assert found[1][1] == "file_io" and found[-1] == (len(found), "mine", "info", "1 processes.", None, 3)
    assert "1. Too many." in prose("report", JOURNAL, "--rules", rules)
    assert "Too many." in run("report", JOURNAL, "--rules", rules, "--format", "html").stdout


def test_the_rule_in_the_docs_works(save):
    sql = re.search(r"```sql\n(.*?)```", (ROOT / "docs/diagnosis.md").read_text(), re.S)[1].replace("1000000", "0")
    assert value(JOURNAL, "select count(*) from finding where rule = 'slow_sync'", "--rules", save(sql.encode())) >= 1


@pytest.mark.parametrize("sql, told", [
    ("attach 'made.db' as x", ""), ("vacuum into 'made.db'", ""), ("create table t(a)", ""),
    ("select readfile('rules.sql') as message", ""), ("select load_extension('x') as message", ""),
    ("select 1 as rule", "no column `message`"), ("select 'a' as message, 1 as colour", "`colour`"),
    ("select 'a' as message, 'x' as cause", "one of cpu"), ("select 'a' as message, 99 as upid", "a row of `process`"),
    ("-- nothing", "no SELECT"), ("selct 1", "syntax"),
    ("with recursive n(i) as (select 1 union all select i + 1 from n) select 'a' as message from n", "more than 1000")])
def test_a_bad_rule_is_refused_and_reaches_no_file(save, tmp_path, sql, told):
    said = refusal("report", JOURNAL, "--rules", save(sql.encode(), "rules.sql"), status=2, cwd=tmp_path)
    assert "rules.sql" in said and told in said and [path.name for path in tmp_path.iterdir()] == ["rules.sql"]


@pytest.mark.parametrize("pattern, own", [("Program.HotLoop", 1), ("!Program.HotLoop", 0), ("*.HotLoop(*", 1)])
def test_own_takes_a_method_by_the_name_that_text_shows(pattern, own):
    assert query(EXAMPLE, "select distinct own from stack where function like '%.HotLoop(%'", "--own",
                 pattern) == [(own,)]
