"""`weft diff`."""
import json
import random
import shutil
from collections import Counter

import pytest

from harness import ROOT, pick, prose, refusal, run, tables
from nettrace import Nettrace
from test_chrome import event

MB, MS = 10**6, 10**6
BEFORE = b"main;parse 500\nmain;price;sum 300\nmain;log;sum 100\nmain;old 100\n"
AFTER = b"main;new 50\nmain;log;sum 100\nmain;price;sum 900\nmain;parse 500\n"


def test_functions_are_matched_by_name_and_the_path_is_told(save):
    pair = save(BEFORE, "a"), save(AFTER, "b")
    assert prose("diff", *pair).startswith(
        "The own weight of sum rose by 600, from 400 to 1,000 (+150%), mostly under main > price.")
    assert pick(tables("diff", *pair)["functions"], "function self_change self_change_share total_change") == [
        ("sum", 600, 1.5, 600), ("old", -100, -1, -100), ("new", 50, None, 50), ("price", 0, None, 600),
        ("main", 0, None, 550)]
    assert sorted(run("diff", *pair, "--format", "folded").stdout.splitlines()) == [
        "main;log;sum 100 100", "main;new 0 50", "main;old 100 0", "main;parse 500 500", "main;price;sum 300 900"]


def requests(count, query_us=60):
    return json.dumps([one for i in range(count) for one in (
        event("X", "request", 1000 * i, 1000), event("X", "query", 1000 * i, query_us))]).encode()


def test_slices_and_runs_of_unequal_length(save):
    short, long, slow = save(requests(2), "a"), save(requests(6), "b"), save(requests(6, 560), "c")
    assert pick(tables("diff", short, long)["slices"], "name self_change count_before count_after") == [
        ("request", 3760000, 2, 6), ("query", 240000, 2, 6)]
    assert "add --normalize" in prose("diff", short, long)
    assert prose("diff", short, long, "--normalize").startswith("Nothing changed")
    assert set(pick(tables("diff", short, slow, "--normalize")["slices"], "name self_change total_change")) == {
        ("query", MS, MS), ("request", -MS, 0)}


def service(audits=0, throws=0, modules=(), methods=()):
    t = Nettrace()
    t.process("dotnet app.dll")
    for number, name in enumerate(["app.dll", *modules]):
        t.module(1, number + 1, name)
    for i, method in enumerate([*methods, "N.App.Main"]):
        t.jit_start(10 + 10 * i, method, 1)
        t.jit_end(15 + 10 * i, method, 1)
    for i in range(100 + audits):
        t.tick(100 + i, *(("N.Row", MB, False, ["N.App.Main"]) if i < 100 else
                          ("N.Entry", MB, False, ["N.App.Main", "N.App.Audit"])))
    for i in range(throws):
        t.throw(500 + i, "N.Oops", stack=["N.App.Main"])
    t.sample(1000, ["N.App.Main"])
    return t


def test_what_the_runtime_did(save):
    before = save(service(), "a")
    after = save(service(80, 2, ["Xml.dll"], ["N.App.Audit"]), "b")
    assert prose("diff", before, after).startswith(
        "Allocation of N.Entry rose by 80.0 MB, from 0 to 80.0 MB, mostly under App.Main > App.Audit.")
    found = tables("diff", before, after)
    assert pick(found["allocations"], "type before after") == [("N.Entry", 0, 80 * MB)]
    assert pick(found["exceptions"], "type before after") == [("N.Oops", 0, 2)]
    assert pick(found["methods"], "method before after") == [("N.App.Audit()", 0, 5)]
    assert pick(found["modules"], "change module") == [("new", "Xml.dll")]
    assert ("allocated_bytes", 80 * MB, 0.8) in pick(found["metrics"], "metric change change_share")
    assert prose("diff", before, save(service(modules=["A.dll", "B.dll"]), "c")).startswith(
        "The modules A.dll and B.dll are newly loaded.")


def test_chance_in_sampling_is_no_change(save):
    assert prose("diff", save(b"a 100\nb 100\n", "a"), save(b"a 115\nb 90\n", "b")).startswith(
        "Nothing changed by more than noise, or a few percent of the whole.")


def test_traces_with_nothing_in_common(save):
    for other in b"other;thing 5\n", requests(1):
        assert prose("diff", save(BEFORE, "a"), save(other, "b")).startswith("The two traces have nothing in common")
    assert "recorded in different ways (folded, and chrome)" in prose("diff", save(BEFORE, "a"), save(requests(1), "b"))
    assert "two traces" in refusal("diff", save(BEFORE), status=2)


def test_work_that_moves_between_callers_ranks_by_total(save):
    pair = save(b"main;a;leaf 1000\nmain;b;leaf 3000\n", "a"), save(b"main;a;leaf 3500\nmain;b;leaf 500\n", "b")
    assert set(pick(tables("diff", *pair)["changes"], "name amount change")) == {("a", "total", 2500),
                                                                                 ("b", "total", -2500)}
    assert "total weight of b fell by 2,500, from 3,000 to 500 (-83.3%), mostly under main" in prose("diff", *pair)


def test_threads_that_wait_in_slices_do_not_hide_a_change(save):
    def game(dur):
        return json.dumps([event("X", "Update", 100 * i, dur) for i in range(10)] +
                          [event("X", "Wait", 0, 1000, tid=tid) for tid in range(3, 20)]).encode()
    assert prose("diff", save(game(30), "a"), save(game(60), "b")).startswith("The self time of Update rose by 300 µs")


def test_a_change_on_many_paths_is_not_put_on_one(save):
    pair = [save("".join(f"main;c{i};hash {count}\n" for i in range(4)).encode(), str(count)) for count in (500, 900)]
    assert "on several paths: 25.0% of it under main > c" in prose("diff", *pair)


def folded(**counts):
    return "".join(f"main;{name} {count}\n" for name, count in counts.items()).encode()


def leads(*runs):
    return pick(tables("diff", *runs)["changes"], "name change")


def test_a_third_more_in_a_quarter_of_the_run_is_found(save):
    """110 more is 3.8 deviations of sqrt(360 + 470)."""
    assert leads(save(folded(a=540, b=360, c=290, d=250), "a"), save(folded(a=540, b=470, c=290, d=250), "b")) == [
        ("b", 110)]


def test_unchanged_pairs_seldom_lead_with_a_change(save):
    chance = random.Random(1)

    def drawn():
        return folded(**Counter(chance.choices("abcdef", [30, 25, 20, 15, 6, 4], k=round(chance.gauss(1500, 80)))))
    assert sum(leads(save(drawn(), "a"), save(drawn(), "b")) != [] for _ in range(100)) <= 5


def test_a_machine_that_is_slower_all_round_blames_no_function(save):
    assert leads(save(folded(a=50000, b=30000, c=20000), "a"), save(folded(a=59000, b=35400, c=23600), "b")) == []


@pytest.mark.parametrize("before, after, told", [
    (folded(a=20, b=20), folded(a=28, b=19), "whether anything changed: 40 before and 47 after"),
    (folded(a=80, b=320), folded(a=108, b=320), "whether a changed: 80 before and 108 after")])
def test_too_few_samples_are_said_to_be(save, before, after, told):
    assert prose("diff", save(before, "a"), save(after, "b")).startswith(f"There are too few samples to tell {told}")


def test_several_runs_find_what_one_cannot(save):
    olds = [save(folded(a=count, b=320), f"old-{i}") for i, count in enumerate([78, 80, 82, 80], 8)]
    news = [save(folded(a=count, b=320), f"new-{i}") for i, count in enumerate([106, 108, 110])]
    assert leads(olds[1], news[1]) == []
    assert leads(*olds, *news) == leads(*olds, "vs", *news) == [("a", 28)]
    assert [row["side"] for row in tables("diff", *olds, *news)["runs"]] == ["before"] * 4 + ["after"] * 3
    assert "`vs`" in refusal("diff", olds[0], news[0], olds[1], status=2)


def test_a_change_within_the_spread_of_the_runs_is_none(save):
    olds = [save(folded(a=count, b=9000), f"old-{i}") for i, count in enumerate([2000, 6000, 4000])]
    news = [save(folded(a=count, b=9000), f"new-{i}") for i, count in enumerate([7000, 3000, 5000])]
    assert leads(olds[0], news[0]) == [("a", 5000)] and leads(*olds, *news) == []


def test_recordings_of_a_planted_regression(tmp_path):
    for side in "ab":
        (tmp_path / side).mkdir()
        for path in ROOT.glob(f"tests/recordings/shop-{side}-*"):
            shutil.copy(path, tmp_path / side)
    (a1, a2), (b1, b2) = (sorted((tmp_path / side).iterdir()) for side in "ab")
    assert leads(a1, a2) == leads(b1, b2) == []
    assert [name for pair in [(a1, b1), (a2, b2), (a1.parent, b1.parent)] for name, _ in leads(*pair)] == [
        "price_cart"] * 3
    assert "of 2 runs before and 2 after" in prose("diff", a1.parent, b1.parent)
