"""Heap snapshots, and heaps that grow."""
import random
import struct

import pytest

from harness import EXAMPLE, health, pick, prose, query, run, tables, value
from heap_dump import FINALIZER, HANDLE, PINNING, STACK, WEAK, add_dump, dump_events
from nettrace import Nettrace

# Both items refer to `shared`, so only the cache retains it. `item2` lies under `item1`, which is of its type.
SHOP = {"cache": ("Cache", 10, "item1", "item3"), "item1": ("Item", 20, "item2", "shared", "literal"),
        "item2": ("Item", 20, "text", "cache"), "item3": ("Item", 20, "shared"), "text": ("Text", 100),
        "shared": ("Text", 1000), "note": ("Note", 7), "local": ("Local", 5, "buffer"), "buffer": ("Buffer", 300),
        "dead": ("Dead", 2000, "text"), "stale": ("Note", 9), "old": ("File", 3)}
SHOP_EVENTS = dump_events(SHOP, statics=[("Items", "cache")], dependents=[("item3", "note"), ("dead", "stale")],
                          roots=[("local", STACK, 0), ("cache", HANDLE, 0), ("dead", HANDLE, WEAK),
                                 ("nothing", STACK, 0), ("buffer", HANDLE, PINNING), ("old", FINALIZER, 0)])
TYPES = "select type, count, bytes, retained_bytes from heap_type"
SHOP_TYPES = [("Dead", 1, 2000, 0), ("Text", 2, 1100, 1100), ("Buffer", 1, 300, 300), ("Item", 3, 60, 167),
              ("Note", 2, 16, 7), ("Cache", 1, 10, 1177), ("Local", 1, 5, 5), ("File", 1, 3, 3)]
MS, MB = 10**6, 10**6


def shop():
    return add_dump(Nettrace(), 100, SHOP_EVENTS)


def dump_of(objects, **more):
    return add_dump(Nettrace(), 100, dump_events(objects, statics=[("First", next(iter(objects)))], **more))


def texts(count):
    return {"list": ("List", 8, *range(count)), **{i: ("Text", 100) for i in range(count)}}


def test_types_have_their_own_and_retained_sizes(save):
    trace = save(shop())
    assert query(trace, TYPES) == SHOP_TYPES and health(trace).get("heap_incomplete") is None
    assert query(trace, "select count, bytes, reachable_bytes, complete from heap_snapshot") == [(12, 3494, 1485, 1)]


def test_a_weak_root_is_none_and_an_object_counts_for_one_root(save):
    assert query(save(shop()), "select kind, name, retained_bytes from heap_root") == [
        ("static", "Items", 1177), ("pinned", "Buffer", 300), ("stack", "Local", 5), ("finalizer", "File", 3),
        ("handle", "Cache", 0)]


def test_the_command_gives_the_path_to_the_largest_live_type(save):
    trace = save(shop())
    result = tables("heap", trace)
    assert pick(result["path"], "step retained_bytes") == [
        ("the static field Items", None), ("Cache", 1177), ("Item", 140), ("Text", 1000)]
    assert [row["type"] for row in result["retainers"][:3]] == ["Cache", "Text", "Buffer"]
    assert pick(tables("heap", trace, "--type", "Buffer")["roots"], "kind name") == [("pinned", "Buffer")]
    said = "The heap holds 3.49 kB in 12 objects; 31.5% of that is Text, of which the static field Items holds 1.10 kB."
    assert said in prose("heap", trace, "--type", "Text")
    assert "Heap The heap holds 3.49 kB" in prose("report", trace)
    assert "<h2>Heap</h2>" in run("report", trace, "--format", "html").stdout


def test_a_trace_without_a_snapshot_says_how_to_take_one():
    assert "0x1980001" in prose("heap", EXAMPLE)


def test_a_path_starts_at_a_static_field_though_a_stack_is_nearer(save):
    trace = save(dump_of({"a": ("A", 1, "b"), "b": ("B", 1, "c"), "c": ("C", 9)}, roots=[("c", STACK, 0)]))
    assert [row["step"] for row in tables("heap", trace)["path"]] == ["the static field First", "A", "B", "C"]


@pytest.mark.parametrize("kinds, path", [
    (["Link"], [("Link", 200_000), ("End", 1)]),
    (["Odd", "Even"], [("Odd", 1), ("…", 199_970), *[("Even", 1), ("Odd", 1)] * 14, ("Even", 1), ("End", 1)])])
def test_a_long_list_takes_no_stack_and_has_a_short_path(save, kinds, path):
    objects = {i: (kinds[i % len(kinds)], 1, i + 1) for i in range(200_000)} | {200_000: ("End", 10**6)}
    result = tables("heap", save(dump_of(objects, batch=2000)))
    assert pick(result["path"][1:], "step count") == path
    assert pick(result["retainers"][:1], "type retained_bytes") == [(kinds[0], 1_200_000)]


@pytest.mark.parametrize("numbers", [(1, 2), (None, None)])
def test_snapshots_are_told_apart_with_or_without_their_collections(save, numbers):
    t = Nettrace()
    for ts, count, number in zip((1000, 2000), (3, 5), numbers):
        add_dump(t, ts, dump_events(texts(count), statics=[("All", "list")]), number)
    trace = save(t)
    assert query(trace, "select snapshot_id, name, retained_bytes from heap_root") == [(0, "All", 308), (1, "All", 508)]
    assert pick(tables("heap", trace)["types"], "type bytes change_bytes") == [("Text", 500, 200), ("List", 8, 0)]
    for words in ("--snapshot", 0), ("--time", "..1500ns"):
        assert pick(tables("heap", trace, *words)["types"], "bytes change_bytes") == [(300, None), (8, None)]
    assert value(trace, "select count(*) from heap_type", "--time", "..1500ns") == 2


def test_diff_compares_snapshots_by_type(save):
    before, after = save(dump_of(texts(3)), "before"), save(dump_of(texts(10)), "after")
    for words in [], ["--normalize"]:
        rows = tables("diff", before, after, *words)["heap"]
        assert pick(rows, "type before after count_after") == [("Text", 300, 1000, 10)]
    assert prose("diff", before, after).startswith("The memory held in Text rose by 700 B")


def test_a_saved_file_keeps_the_result(save, tmp_path):
    trace, saved = save(shop()), tmp_path / "shop.weft"
    run("export", trace, "-o", saved)
    assert query(saved, TYPES) == SHOP_TYPES and prose("heap", saved) == prose("heap", trace)
    run("merge", saved, save(dump_of(texts(2)), "other"), "-o", tmp_path / "both.weft")
    holders = "select name from heap_type t join heap_root r on r.id = root_id where t.type = 'Text' order by 1"
    assert query(tmp_path / "both.weft", holders) == [("First",), ("Items",)]


@pytest.mark.parametrize("lost", range(1, len(SHOP_EVENTS)))
def test_any_lost_event_is_told(save, lost):
    trace = save(add_dump(Nettrace(), 100, [*SHOP_EVENTS[:lost], None, *SHOP_EVENTS[lost + 1:]]))
    assert health(trace)["heap_incomplete"] == 1 and "at least" in prose("heap", trace)


def test_references_after_a_gap_go_to_no_object(save):
    objects = {"a": ("A", 1, "b"), "dead": ("Dead", 2, "c"), "b": ("B", 4), "c": ("C", 8)}
    events = dump_events(objects, statics=[("First", "a")], batch=1)
    del events[[kind for kind, _ in events].index("edges")]
    trace = save(add_dump(Nettrace(), 100, events))
    assert query(trace, "select bytes, reachable_bytes, complete from heap_snapshot") == [(15, 1, 0)]


def test_a_dump_that_is_cut_short_keeps_its_own_sizes(save):
    events = [event for event in SHOP_EVENTS if event[0] == "nodes"][:2]
    trace = save(add_dump(Nettrace(), 100, events, ends=False))
    assert query(trace, TYPES) == [(None, 4, 70, None)]
    assert "heap dumps are cut short" in prose("info", trace).lower()
    run("heap", trace, "--strict", status=3)


def test_impossible_sizes_and_counts_are_damage(save):
    nodes = struct.pack("<IIH", 0, 9, 0) + struct.pack("<8Q", 8, 2**64 - 1, 1, 2**63, 16, 5, 1, 2**40)
    trace = save(add_dump(Nettrace(), 100, [("nodes", nodes), ("edges", b"\0"), ("roots", b"")]))
    assert query(trace, "select count, bytes, complete from heap_snapshot") == [(2, 5, 0)]


@pytest.mark.parametrize("seed", range(40))
def test_retained_sizes_are_what_would_be_freed(save, seed):
    chance = random.Random(seed)
    count = chance.randint(2, 80)

    def targets(i):
        return [chance.randrange(count) if chance.random() < 0.3 else (i + chance.randint(1, 3)) % count
                for _ in range(chance.choice([0, 1, 1, 2, 2, 3]))]
    objects = {i: (f"T{chance.randrange(count // 2)}", chance.randint(1, 999), *targets(i)) for i in range(count)}
    rooted = chance.sample(range(count), chance.randint(1, min(count, 3)))
    dependents = [(chance.randrange(count), chance.randrange(count)) for _ in range(count // 10)]

    def alive(without=None):
        seen, work = set(), list(rooted)
        while work:
            i = work.pop()
            if i != without and i not in seen:
                seen.add(i)
                work += [*objects[i][2:], *(entry for key, entry in dependents if key == i)]
        return seen

    def freed(each):
        return sum(objects[i][1] for i in set().union(*(alive() - alive(one) for one in each)))
    weak = [(chance.randrange(count), HANDLE, WEAK)]
    events = dump_events(objects, [(f"F{i}", i) for i in rooted], weak, dependents, chance.randint(1, 9))
    trace = save(add_dump(Nettrace(), 100, events))
    assert dict(query(trace, "select type, retained_bytes from heap_type")) == {
        kind: freed(i for i in objects if objects[i][0] == kind) for kind, *_ in objects.values()}
    assert dict(query(trace, "select name, retained_bytes from heap_root")) == {f"F{i}": freed([i]) for i in rooted}
    assert dict(query(trace, "select name, n.retained_bytes from heap_node n join heap_root r on r.id = root_id")) == {
        f"F{i}": freed([i]) for i in rooted}


def service(sizes_mb, fulls=(), keeps_until=None, garbage_mb=0, pause=MS, end=None, name="app"):
    """A collection each second. `Keep` allocates 10 MB a second, and `Format` the garbage."""
    t = Nettrace()
    t.process(f"dotnet {name}.dll")
    end = end or len(sizes_mb)
    for second in range(end):
        if keeps_until is None or second < keeps_until:
            t.tick((1000 * second + 790) * MS, "App.Entry", 10 * MB, stack=["App.Log.Keep", "System.List.Add"])
        if garbage_mb:
            t.tick((1000 * second + 600) * MS, "System.String", garbage_mb * MB, stack=["App.Api.Format"])
    for i, size in enumerate(sizes_mb):
        ts, generation = (i + 1) * 1000 * MS, 2 if i in fulls else 0
        t.suspend(ts - pause, ts - pause + 1)
        t.gc_start(ts - pause + 2, i + 1, generation)
        before = (sizes_mb[i - 1] if i else 0) + 10 + garbage_mb
        t.event(ts - 1, 23, struct.pack("<BQQQH", 0, 0, before * MB, 0, 0))
        t.gc_end(ts, i + 1, generation, sizes=(0, 0, size * MB, 0))
        t.restart(ts + 1, ts + 2)
    t.own(end * 1000 * MS + 10, "Stop")
    return t


LEAK = list(range(10, 130, 10))
FINDING = "select message from finding where rule = 'heap_growth'"


def test_a_leak_is_named_and_takes_the_place_of_its_pauses(save):
    trace = save(service(LEAK, fulls=[9], pause=200 * MS))
    assert query(trace, "select rule, cause, severity, culprit, message from finding") == [(
        "heap_growth", "leak", "warning", "App.Log.Keep()",
        "The heap of the process grows by 10.0 MB a second: what survives is mostly App.Entry, allocated in Log.Keep. "
        "It went from 10.0 MB to 120 MB in 12 collections, which paused it for 2.40 s.")]
    assert value(save(service([50] * 12, pause=200 * MS)), "select rule from finding") == "gc_time"


def test_the_function_that_allocates_most_is_not_blamed_for_a_small_leak(save):
    trace = save(service(LEAK, fulls=[9], garbage_mb=90))
    assert "is probably App.Entry, allocated in Log.Keep" in value(trace, FINDING)


def test_a_snapshot_names_the_root_and_may_free_some_garbage(save):
    objects = {"list": ("List", 8, "entry"), "entry": ("App.Entry", 95 * MB)}
    t = add_dump(service(LEAK, garbage_mb=12), 12_100 * MS, dump_events(objects, [("Kept", "list")]), 13, 95 * MB)
    assert "is mostly App.Entry, allocated in Log.Keep, and held by the static field Kept." in value(save(t), FINDING)


@pytest.mark.parametrize("sizes, more", [
    ([10, 20, 30], {}), ([10, 20], {}), ([50] * 8 + list(range(60, 200, 10)), {}),
    ([10 + 2 * i + 30 * (i % 5) for i in range(25)], {"fulls": range(0, 25, 5), "garbage_mb": 200})],
    ids=["few collections", "two", "late", "under garbage"])
def test_these_are_leaks(save, sizes, more):
    assert len(query(save(service(sizes, **more)), FINDING)) == 1


@pytest.mark.parametrize("sizes, more", [
    ([10, 50, 80, 100, 110, 115, 117, 118, 119], {}), (LEAK + [120, 120], {}), (LEAK[:6], {"end": 12}),
    (LEAK[:3], {"end": 5, "keeps_until": 3}), (LEAK[:6] * 2, {"fulls": [6]}), (LEAK + [10], {"fulls": [12]}),
    (LEAK, {"garbage_mb": 200}), ([10, 11, 12, 13, 14], {"fulls": [4]}), ([10] * 6 + [90] * 6, {}),
    ([10, 20, 30, 40, 50, 60, 45, 55, 65, 75], {"fulls": [6]})],
    ids=["warming up", "a full cache", "ended", "no longer allocated", "a sawtooth", "freed at last",
         "promoted garbage", "little", "one step", "a full cache that replaces its entries"])
def test_these_are_no_leaks(save, sizes, more):
    assert query(save(service(sizes, **more)), FINDING) == []


def test_the_faster_leak_ranks_first(save):
    slow, fast = service([size // 2 for size in LEAK], fulls=[11]), service(LEAK, fulls=[11], name="web")
    rows = tables("query", save(slow, "slow"), save(fast, "fast"), "--sql", FINDING + " order by rank")["rows"]
    assert ["10.0 MB a second" in row["message"] for row in rows] == [True, False]
