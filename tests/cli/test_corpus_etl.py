"""Real ETL files against the figures of independent readers, beyond those that the corpus's own checks cover."""
import csv
import json
import re

import pytest

from harness import CORPUS, corpus, health, query, run, tables

QUERIES = {
    r"cswitch\.core(\d+)": "select count(*) from sched where cpu = {}",
    r"cswitch\.chain_breaks": "select sum(end_state is null) - count(distinct cpu) from sched",
    r"samples\.not_idle_or_in_dpc_isr": "select count(*) from sample where kind = 'cpu'",
    r"samples\.tid(\d+)": "select count(*) from sample join thread using (utid) where tid = {}",
    r"stacks\.key_refs_unresolved": "select total(count) from health where name = 'undefined_stack_key'",
    r"disk\.read_bytes": "select total(bytes) from io where kind = 'disk_read'",
    r"hard_fault_bytes": "select total(bytes) from page_fault",
    r"thread_names_distinct": "select count(distinct name) from thread",
    r"clr\.gc\.start_gen(\d)": "select count(*) from gc where generation = {}",
    r"clr\.exception_type\.(.*)": "select count(*) from exception where type = '{}'",
    r"clr\.allocation_ticks": "select count(*) from allocation where kind = 'tick'",
}


def facts(trace):
    with open(CORPUS / "etl/expected.tsv") as rows:
        return [(row["key"], row["value"]) for row in csv.DictReader(rows, delimiter="\t", quoting=csv.QUOTE_NONE)
                if row["file"] == trace.name]


@pytest.mark.parametrize("trace", corpus("etl/*[46ste].etl*") + corpus("etl/slow-ppt.zip"))
def test_facts(trace):
    asked = [(sql.format(*match.groups()), int(right)) for key, right in facts(trace)
             for pattern, sql in QUERIES.items() if (match := re.fullmatch(pattern, key))]
    asked += [("select count(*) from event", int(dict(facts(trace))["records"]))]
    found = tables("query", trace, "--sql", ";".join(sql for sql, _ in asked)).values()
    assert [(sql, *rows[0].values()) for (sql, _), rows in zip(asked, found, strict=True)] == asked
    assert not {"truncated", "damaged", "time_clamped", "bad_payload"} & set(health(trace))


@pytest.mark.parametrize("trace", corpus("etl/lxcore*") + corpus("etl/SelfDescribing*"))
def test_the_first_tracelogging_event(trace):
    [(name, right)] = [(key.rpartition("/")[2], right) for key, right in facts(trace) if ".first." in key]
    assert tables("events", trace, "--name", name, "--limit", 1)["events"][0]["fields"] == json.loads(right)


@pytest.mark.parametrize("trace", corpus("etl/ms-rpc*") + corpus("etl/msbuild*") + corpus("etl/diaghub*"))
def test_events_with_a_schema_in_the_file_are_decoded_to_their_last_byte(trace):
    [(named, left_over)] = query(trace, "select count(*), count(field(id, '_bytes')) from event "
                                        "where event_id is not null and name is not null")
    assert named > 80 and left_over == 0


@pytest.mark.parametrize("path", corpus("etl/*.etl") + corpus("etl/*.zip"))
def test_an_intact_file_passes_strict_and_info_lists_all_of_its_health(path):
    run("info", path, "--strict", status=3 if "undefined_stack_key" in health(path) else 0)  # one was cut down
    assert {row["name"]: row["count"] for row in tables("info", path)["health"]} == health(path)


@pytest.mark.parametrize("path", corpus("etl/msbuild.etl.zip"))
def test_each_start_of_perfview_and_of_msbuild_finds_its_stop(path):
    sql = ("select name, count(*), sum(repaired) from slice where name in ('BuildProject', 'Rundown', 'Tracing') "
           "group by 1")
    assert query(path, sql) == [("BuildProject", 6, 0), ("Rundown", 1, 0), ("Tracing", 1, 0)]
