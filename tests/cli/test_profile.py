"""`weft top` and `weft tree`."""
import pytest

from harness import health, pick, prose, query, refusal, tables
from nettrace import Nettrace


@pytest.fixture
def trace(save):
    """Each sample lasts one nanosecond."""
    t = Nettrace()
    stacks = ["Main Walk Walk Leaf"] * 4 + ["Main Walk"] * 2 + ["Main Leaf"] * 3 + ["Idle"]
    for i, stack in enumerate(stacks):
        t.sample(i, [f"N.T.{name}" for name in stack.split()], managed=stack != "Idle")
    return save(t)


def outline(rows):
    return [" " * row["depth"] + f"{row['function'][4:-2]} {row['total']}" for row in rows]


def test_recursion_counts_once_in_a_total(trace):
    assert pick(tables("top", trace)["functions"], "function self total") == [
        ("N.T.Leaf()", 7, 7), ("N.T.Walk()", 2, 6), ("N.T.Idle()", 1, 1), ("N.T.Main()", 0, 9)]
    assert query(trace, "select total_samples from function_summary where function = 'N.T.Walk()'") == [(6,)]


def test_the_headline_says_what_samples_measure(trace):
    assert "T.Leaf has 70.0% of 10 ns of elapsed time, in 10 samples" in prose("top", trace)
    assert "T.Leaf has 77.8% of 9 ns in managed code, in 9 samples" in prose("top", trace, "--kind", "managed")


def test_trees(trace):
    assert outline(tables("tree", trace)["top_down"]) == [
        "Main 9", " Walk 6", "  Walk 4", "   Leaf 4", " Leaf 3", "Idle 1"]
    assert outline(tables("tree", trace, "--hot-path")["hot_path"]) == ["Main 9", " Walk 6", "  Walk 4", "   Leaf 4"]
    assert outline(tables("tree", trace, "--bottom-up", "--depth", 2)["bottom_up"]) == [
        "Leaf 7", " Walk 4", " Main 3", "Walk 2", " Main 2", "Idle 1"]
    assert outline(tables("tree", trace, "--min", "50%")["top_down"]) == ["Main 9", " Walk 6"]


def test_callers_and_callees(trace):
    found = tables("tree", trace, "--function", "walk")
    assert outline(found["callers"]) == ["Walk 6", " Main 6"]
    assert outline(found["callees"]) == ["Walk 6", " Walk 4", "  Leaf 4"]


def test_a_function_must_be_the_only_match(trace):
    line = refusal("tree", trace, "--function", "N.T", status=3)
    assert "4 functions match" in line and "N.T.Idle()" in line
    assert "no function matches 'zzz'" in refusal("tree", trace, "--function", "zzz", status=3)


def test_an_address_with_no_name_stays_an_address(save):
    t = Nettrace()
    t.sample(1, ["N.T.Main", 0xDEAD00])
    path = save(t)
    assert query(path, "select stack_text(stack_id) from sample") == [("0xdead00 < N.T.Main()",)]
    assert health(path) == {"unnamed_frames": 1}


def test_a_very_deep_stack(save):
    t = Nettrace()
    t.sample(1, ["N.T.Deep"] * 50_000)
    assert len(tables("tree", save(t))["top_down"]) == 50_000
