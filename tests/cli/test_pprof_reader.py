"""Exports opened in `go tool pprof`, whose totals must be those of `weft top`."""
import re
import subprocess

import pytest

from harness import EXAMPLE, ROOT, corpus, run, tables
from programs import from_conda

SCRIPT, GAME = ROOT / "examples/workers.perf-script.txt.gz", ROOT / "examples/game.capture.gz"


def pprof_top(path, *words):
    """The total, and (flat, cumulative) by function."""
    done = subprocess.run([from_conda("go") / "go", "tool", "pprof", "-top", "-nodefraction=0", "-symbolize=none",
                           *words, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"^ *(\d+)[a-zA-Z]* +\S+% +\S+% +(\d+)[a-zA-Z]* +\S+% +(.*)$", done.stdout, re.M)
    return int(re.search(r"of (\d+)\w* total", done.stdout)[1]), {name: (int(a), int(b)) for a, b, name in rows}


@pytest.mark.parametrize("trace, words, unit", [
    (EXAMPLE, [], "ns"), (EXAMPLE, ["--kind", "managed", "--time", "1s..2s"], "ns"),
    (EXAMPLE, ["--weight", "bytes"], "B"), (SCRIPT, [], "ns"),
    (SCRIPT, ["--event", "page-faults"], "count"), (GAME, [], "ns")])
def test_pprof_agrees_with_top(tmp_path, trace, words, unit):
    run("export", trace, "-o", tmp_path / "out.pprof", *words)
    top = tables("top", trace, "--limit", "all", *words)
    total, functions = pprof_top(tmp_path / "out.pprof", f"-unit={unit}")
    assert total == top["summary"][0]["total"]
    for row in top["functions"][:5]:
        assert functions[row["function"]] == (row["self"], row["total"])


@pytest.mark.parametrize("trace", corpus("nettrace/net10-sampled.nettrace.gz") + corpus("profiles/go-cpu.pprof") +
                         corpus("profiles/node-20.cpuprofile") + corpus("etl/slow-ppt.zip"))
def test_pprof_finds_the_time_and_the_number_of_samples(tmp_path, trace):
    run("export", trace, "-o", tmp_path / "out.pprof")
    [summary] = tables("top", trace)["summary"]
    assert pprof_top(tmp_path / "out.pprof", "-unit=ns")[0] == summary["sampled_dur"]
    assert pprof_top(tmp_path / "out.pprof", "-sample_index=samples")[0] == summary["count"]
