"""Slices that lie deep within one another, and so many that they are nested in parts."""
import json
import random
from collections import Counter

import pytest

import exports
from harness import query, run, tables, value


def tower(names):
    """Each slice lies in the one before it, and has 2 microseconds to itself."""
    return json.dumps([{"ph": "X", "name": name, "tid": 1, "ts": depth, "dur": 2 * (len(names) - depth)}
                       for depth, name in enumerate(names)]).encode()


@pytest.mark.parametrize("choices", ["a", "ab", "aaaaaaaaaaaaaaab"])
def test_the_callers_of_deep_stacks(save, choices):
    names = random.Random(1).choices(choices, k=400)
    right = Counter("".join(names[first:last + 1])[::-1] for last in range(len(names)) for first in range(last + 1))
    rows = tables("tree", save(tower(names)), "--bottom-up", "--min", 0, "--depth", 1000, "--limit", "all")["bottom_up"]
    found, path = {}, ""
    for row in rows:
        path = path[:row["depth"]] + row["function"]
        found[path] = row["total"]
    assert found == {path: 2000 * count for path, count in right.items()}


def test_pprof_has_every_frame_of_runaway_recursion(save, tmp_path):
    names = random.Random(2).choices("abc", k=1000)
    out = tmp_path / "out.pprof"
    assert "in groups" in run("export", save(tower(names)), "-o", out).stderr
    assert exports.pprof(out)[1] == {tuple(names[:depth + 1]): 2000 for depth in range(len(names))}


@pytest.mark.parametrize("jobs", [1, 2, 7])
def test_many_slices_nest_alike_on_any_number_of_threads(save, jobs):
    """Each of 5 threads has one slice around 14,000 groups: one of 8 microseconds, around two of 2."""
    groups = 14_000
    events = [{"ph": "X", "name": name, "tid": tid, "ts": 10 * group + start, "dur": dur} for group in range(groups)
              for tid in range(5) for name, start, dur in [("in", 1, 2), ("in", 4, 2), ("out", 1, 8)]]
    events += [{"ph": "X", "name": "all", "tid": tid, "ts": 0, "dur": 10 * groups} for tid in range(5)]
    path = save(json.dumps(events).encode())
    assert query(path, "select s.name, p.name, s.depth, s.self_dur, count(*) from slice s left join slice p on p.id = "
                 "s.parent_id and p.track_id = s.track_id and s.ts between p.ts and p.ts + p.dur group by 1, 2, 3, 4",
                 "--jobs", jobs) == [("all", None, 0, 2000 * groups, 5), ("in", "out", 2, 2000, 10 * groups),
                                     ("out", "all", 1, 4000, 5 * groups)]
    assert value(path, "select count(*) from health") == 0
