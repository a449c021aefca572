"""Each collection against what Microsoft's TraceEvent made of the same file."""
import csv

import pytest

from harness import corpus, query, tables, value

KINDS = {"NonConcurrentGC": "blocking", "BackgroundGC": "background", "ForegroundGC": "foreground"}
GENERATIONS = ["gen0", "gen1", "gen2", "loh", "poh"]


def near(ms):
    return pytest.approx(float(ms) * 1e6, abs=300)


@pytest.mark.parametrize("table", corpus("nettrace/*.gc.tsv"))
def test_collections_agree_with_traceevent(table):
    [trace] = table.parent.glob(table.name.removesuffix("gc.tsv") + "net*.gz")
    start = value(trace, "select start_ts from source")
    ours = {row["number"]: row for row in tables("gc", trace)["collections"]}
    theirs = [row for row in csv.DictReader(table.open(), delimiter="\t") if row["complete"] == "1"]
    assert theirs
    for right in theirs:
        found = ours[int(right["number"])]
        assert (found["generation"], found["reason"], found["kind"], found["promoted_bytes"]) == (
            int(right["gen"]), right["reason"], KINDS[right["type"]], int(right["promoted"]))
        assert (found["ts"] - start, found["dur"]) == (near(right["start_ms"]), near(right["duration_ms"]))
        assert found["suspend_dur"] == near(right["suspend_ms"])
        # TraceEvent loses part of a background collection's stops, and nothing of any other's.
        assert found["pause_dur"] == near(right["pause_ms"]) or (
            found["kind"] == "background" and found["pause_dur"] > float(right["pause_ms"]) * 1e6)
        for column in [f"{name}_{when}" for name in GENERATIONS for when in ("before", "after")]:
            assert right[column] == "-" or (found[column] or 0) == int(right[column]), (right["number"], column)


@pytest.mark.parametrize("trace", corpus("nettrace/*.gz"))
def test_every_event_of_the_runtime_has_a_name_and_a_layout_that_fits(trace):
    assert query(trace, "select distinct provider, event_id, version from event where provider like 'Microsoft-%NET%' "
                        "and (name is null or field(id, '_bytes') is not null)") == []


@pytest.mark.parametrize("path", corpus("nettrace/net10-killed.nettrace*"))
def test_a_precompiled_method_that_is_compiled_again_is_one_function(path):
    assert query(path, "select function from stack group by 1 having count(distinct ifnull(module, '')) > 1") == []
