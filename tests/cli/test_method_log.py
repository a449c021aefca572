"""Method logs, and their conversion to speedscope."""
import json

import pytest

from harness import ROOT, health, query, refusal, run, tables, value
from method_log import method_log

CALLS = "select name, ts, dur, depth, repaired from slice"


def test_the_example_of_the_specification():
    path = ROOT / "examples/calls.bin"
    assert query(path, "select tid, s.name, depth, ts / 1e6, dur / 1e6, self_dur / 1e6, repaired from slice s "
                       "join thread using (utid) order by ts") == [
        (1, "A", 0, 0, 10, 3, 1), (1, "B", 1, 2, 3, 3, 0), (7, "C", 0, 3, 4, 4, 0), (1, "B", 1, 6, 4, 4, 0)]
    assert value(path, "select wall_start_ts from source") == 1613217600 * 10**9 - 10**6


@pytest.mark.parametrize("records, calls, noted", [
    ([(1, 2, 1, "B"), (1, 2, 3), (1, 1, 4), (1, -1, 5)], [("B", 1, 2, 0, 0)], {"unmatched_end": 2}),
    ([(1, 1, 0, "A"), (1, 2, 1, "B"), (1, 1, 5)], [("A", 0, 5, 0, 0), ("B", 1, 4, 1, 1)], {"unclosed_begin": 1}),
    ([(1, 1, 0, "A"), (1, 1, 1, "B"), (1, 1, 2), (1, 1, 3)], [("A", 0, 3, 0, 0), ("B", 1, 1, 1, 0)], {}),
    ([(1, 1, 0, "A"), (1, 2, 1, "?", 5), (1, 1, 2)], [("A", 0, 2, 0, 0)], {"dropped_record": 1}),
    ([(1, 1, 0, "A"), (1, 2, 0, "B"), (1, 2, 0), (1, 1, 0), (1, 3, 0, "C" * 200), (1, 3, 1)],
     [("A", 0, 0, 0, 0), ("B", 0, 0, 1, 0), ("C" * 200, 0, 1, 0, 0)], {})])
def test_repairs_and_ties(save, records, calls, noted):
    path = save(method_log(*records))
    assert (query(path, CALLS), health(path)) == (calls, noted)


def test_a_cut_keeps_whole_records_and_tells_where(save):
    path = save(method_log((1, 1, 0, "A"), (1, 1, 4), (1, 2, 5, "Long"))[:-2])
    assert query(path, CALLS) == [("A", 0, 4, 0, 0)]
    assert "at byte 131" in value(path, "select message from health")


@pytest.mark.parametrize("content, why", [(method_log()[:63], "64 bytes"), (method_log(version=2), "version 2"),
                                          (method_log(hz=0), "not positive"), (bytes(64), "MTG!")])
def test_a_wrong_header_is_refused_saying_which(save, content, why):
    assert why in refusal("info", save(content), "--input-format", "method-log", status=3)


def converted(path):
    summary, = tables("export", path, "--to", "speedscope")["exports"]
    document = json.loads(path.with_suffix(".speedscope.json").read_text())
    assert document["name"] == path.stem
    return document, (summary["records_read"], summary["records_dropped"], summary["closed"])


def test_conversion_to_speedscope(save):
    path = save(method_log((9, 1, 20, "A"), (2, 2, 10, "A"), (2, 2, 15), (9, 7, 40), (5, 8, 12), hz=1000, reading=15),
                "run.bin")
    document, summary = converted(path)
    assert (summary, document["shared"]["frames"]) == ((5, 2, 1), [{"name": "A"}])
    assert [(p["type"], p["unit"], p["name"], p["startValue"], p["endValue"], [e["at"] for e in p["events"]])
            for p in document["profiles"]] == [("evented", "milliseconds", "Thread 9", 0, 30, [10, 30]),
                                               ("evented", "milliseconds", "Thread 2", 0, 5, [0, 5]),
                                               ("evented", "milliseconds", "Thread 5", 0, 2, [])]
    assert "5 records read, 2 dropped, 1 closed" in run("export", path, "--to", "speedscope").stdout


def test_a_lone_thread_is_the_main_one_and_a_header_is_an_empty_trace(save):
    assert converted(save(method_log((3, 1, 0, "A"), (3, 1, 1)), "a.bin"))[0]["profiles"][0]["name"] == "Main Thread"
    document, summary = converted(save(method_log(), "b.bin"))
    assert (document["profiles"], summary) == ([], (0, 0, 0))
