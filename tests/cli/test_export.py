"""What each output format holds."""
import json
import random
import shutil
import subprocess
import tarfile
from collections import Counter

import jsonschema
import pytest

import exports
import test_capture
import test_sched
from capture import START, STOP, Capture
from harness import BUILD, EXAMPLE, ROOT, corpus, health, query, refusal, run, value
from method_log import method_log
from nettrace import Nettrace

SLICES = "select name, ts, dur, depth from slice"
MODEL = ["select s.name, category, ts, dur, depth, repaired, t.name, tid from slice s left join thread t using (utid)",
         "select kind, ts, dur, number from frame", "select name, ts, dur, work_dur, wait_dur from task",
         "select from_id, to_id from task_edge", "select ts, dur, state from thread_state",
         "select name, count from health", "select description from source"]


@pytest.fixture
def export(tmp_path):
    def write(trace, extension, *words):
        run("export", trace, "-o", tmp_path / f"out.{extension}", *words)
        return tmp_path / f"out.{extension}"
    return write


def random_zones(rng, begin, end, depth):
    """As Capture.zone() takes them. Many touch or are empty."""
    cuts = sorted(rng.randint(begin, end) for _ in range(2 * rng.randint(depth == 0, 3) if depth < 4 else 0))
    return [(a, b, rng.choice("ABCDE"), *random_zones(rng, a, b, depth + 1)) for a, b in zip(cuts[::2], cuts[1::2])]


def clipped(zones, begin, end, depth=0):
    for a, b, name, *inner in zones:
        if a < end and (a >= begin or b > begin):
            yield name, max(a, begin), min(b, end) - max(a, begin), depth
            yield from clipped(inner, begin, end, depth + 1)


def self_times(zones, begin, end, above=()):
    weights = Counter()
    for a, b, name, *inner in zones:
        inside = max(min(b, end) - max(a, begin), 0)
        weights.update({above + (name,): inside})
        weights.subtract({above: inside})
        weights.update(self_times(inner, begin, end, above + (name,)))
    return weights


@pytest.mark.parametrize("seed", range(12))
def test_slices_survive_each_format_whole_or_clipped(save, export, seed):
    rng, t = random.Random(seed), Capture()
    threads = [[(0, 300, "Top", *random_zones(rng, 0, 300, 0))], random_zones(rng, 0, 300, 0)]
    for number, zones in enumerate(threads):
        for zone in zones:
            t.zone(*zone, thread=f"T{number}")
    begin, end = (rng.randint(1, 120), rng.randint(150, 299)) if seed % 3 else (0, 301)
    words = ["--time", f"{begin}ns..{end}ns"] if seed % 3 else []
    path, zones = save(t), threads[0] + threads[1]
    right = sorted(clipped(zones, begin, end))
    shallow = sorted(piece[:3] for piece in right)
    found = {"capture": sorted(query(export(path, "capture", *words), SLICES)),
             "speedscope": sorted(sum(exports.speedscope(export(path, "speedscope.json", *words)).values(), [])),
             "perfetto": exports.perfetto(export(path, "pftrace", *words))["slices"]}
    for name, pieces in found.items():
        assert [piece for piece in pieces if piece[2]] == [piece for piece in right if piece[2]], name
        assert words or pieces == right, name
    events = exports.chrome(export(path, "json", *words))["X"]
    assert sorted((e["name"], e["ts"] * 1000, round(e["dur"] * 1000)) for e in events if e["dur"]) == [
        piece for piece in shallow if piece[2]]
    assert exports.folded(export(path, "folded", *words)) == +self_times(zones, begin, end)
    assert exports.pprof(export(path, "pprof", *words)) == ([("wall", "nanoseconds")], +self_times(zones, begin, end))


@pytest.mark.parametrize("version, hz", [(1, 10**9), (2, 3579545), (4, 3 * 10**9), (5, 1000)])
def test_a_capture_to_version_5_and_back_loses_nothing(save, export, version, hz):
    t = test_capture.whole(version, hz=hz, extra=6)
    t.edge(300, STOP, "Update")
    t.edge(290, START, 99)
    path, out = save(t), export(save(t), "capture")
    assert [query(out, sql) for sql in MODEL] == [query(path, sql) for sql in MODEL]
    assert out.read_bytes()[:8] == bytes([5, 0, 0, 0, 6 * (version == 5), 0, 0, 0])


def test_a_cut_of_a_capture_keeps_its_tasks_frames_and_sleep(save, export):
    out = export(save(test_capture.whole()), "capture", "--time", "15ns..80ns")
    assert query(out, "select name, ts, dur, work_dur from task") == [("Update", 15, 25, 25), ("Draw", 50, 20, 20)]
    assert query(out, "select from_id, to_id from task_edge") == [(0, 1)]
    assert query(out, "select kind, ts, dur from frame") == [("engine", 15, 65), ("graphic", 70, 10)]
    assert query(out, "select state, ts, dur from thread_state") == [("S", 40, 40)]
    assert (value(out, "select count(*) from slice where category = 'marker'"), health(out)) == (2, {})
    done = run("export", save(test_capture.whole()), "-o", out, "--thread", "Worker")
    assert "leaves out 2 frames, 2 task edges" in done.stderr
    assert query(out, "select name from thread") == [("Worker",)]


@pytest.mark.parametrize("hz", [10**9, 10**6])
def test_a_merge_keeps_its_inputs_apart(save, tmp_path, hz):
    a, b, out = save(test_capture.whole(), "a"), test_capture.whole(hz=hz), tmp_path / "both"
    b.zone_names = {name.lower() if name == "AI" else name: id for name, id in b.zone_names.items()}
    run("merge", a, b := save(b, "b"), "-o", out)
    for sql in ("select name, ts, dur, depth from slice", "select kind, ts, dur from frame", MODEL[2], MODEL[4],
                "select a.ts, b.ts from task_edge join task a on a.id = from_id join task b on b.id = to_id"):
        assert sorted(query(out, sql)) == sorted(query(a, sql) + query(b, sql)), sql
    assert (value(out, "select count(*) from thread"), health(out)) == (6, {})


@pytest.mark.parametrize("words", [[], ["--time", "0s..1s"]], ids=["copied", "built"])
def test_a_merge_reads_back_with_the_frames_and_tasks_of_each_input_apart(save, tmp_path, words):
    a, both, three = save(test_capture.whole(), "a"), tmp_path / "both.capture", tmp_path / "three.capture"
    run("merge", a, a, "-o", both, *words)
    run("merge", both, a, "-o", three, *words)
    for path, count in (both, 2), (three, 3):
        assert query(path, "select count(*), max(number) from frame where kind = 'graphic' group by upid") == [
            (2, 1)] * count
        assert query(path, "select ts, dur from frame where kind = 'engine' group by upid") == [(0, 100)] * count
        assert query(path, "select count(*) from task group by upid") == [(4,)] * count
        assert query(path, "select count(*) from thread where name = 'Main' group by upid") == [(1,)] * count


def test_any_inputs_merge_and_too_many_contexts_are_refused(save, tmp_path):
    a, b = save(test_capture.whole(), "a"), save(method_log((1, 1, 0, "Call"), (1, 1, 9)), "b")
    assert "tells no format" in refusal("merge", a, b, "-o", tmp_path / "both", status=2)
    run("merge", a, b, "-o", tmp_path / "both.capture")
    assert sorted(query(tmp_path / "both.capture", SLICES)) == sorted(query(a, SLICES) + [("Call", 0, 9, 0)])
    t = Capture()
    t.contexts = {f"t{id}": id for id in range(40000)}
    assert "65,534 contexts" in refusal("merge", save(t, "c"), save(t, "d"), "-o", tmp_path / "many", status=3)
    assert not (tmp_path / "many").exists()


def dotnet():
    t = Nettrace()
    for ts, stack in (1000, "AB"), (2000, "AB"), (3000, "AC"), (4000, "A"):
        t.sample(ts, [f"N.{name}" for name in stack])
    t.sample(1500, ["N.B"], tid=2)
    t.jit_start(100, "N.J", 5)
    t.jit_end(150, "N.J", 50)
    t.collection(200, 300, 1)
    t.throw(400, "N.Oops", "why")
    t.handler("catch", 410, 420)
    t.tick(500, "N.T", 64, stack=["N.A"])
    return t


def test_samples_are_a_profile_for_each_thread_and_the_rest_is_reported(save, tmp_path):
    done = run("export", save(dotnet()), "-o", out := tmp_path / "a.speedscope.json")
    assert exports.speedscope(out) == {"Thread 1": [("N.A()", 1000, 4000, 0), ("N.B()", 1000, 2000, 1),
                                                    ("N.C()", 3000, 1000, 1)], "Thread 2": [("N.B()", 1500, 1000, 0)]}
    assert "leaves out 1 GC slice, 1 compilation, 1 exception, 1 allocation" in done.stderr


def test_a_category_is_told_truly_and_each_input_gives_its_own_profiles(save, tmp_path):
    path, out = save(dotnet()), tmp_path / "a.speedscope.json"
    for name in out, tmp_path / "a.folded":
        assert "): 1 GC slice. " in run("export", path, "--category", "gc", "-o", name).stdout
        assert "nothing to write" in refusal("export", path, "--category", "none", "-o", name, status=3)
    run("merge", path, save(method_log((1, 1, 0, "Call"), (1, 1, 9)), "log"), "-o", out)
    assert list(exports.speedscope(out)) == ["log: Main Thread", "pid 100: Thread 1", "pid 100: Thread 2"]


def test_stacks_take_any_weight(save, export):
    right = {("N.A()", "N.B()"): 2000, ("N.A()", "N.C()"): 1000, ("N.A()",): 1000, ("N.B()",): 1000}
    assert exports.folded(export(save(dotnet()), "folded")) == right
    assert exports.pprof(export(save(dotnet()), "pb.gz")) == ([("samples", "count"), ("wall", "nanoseconds")], right)
    assert run("export", save(dotnet()), "--to", "folded", "--weight", "bytes").stdout == "N.A() 64\n"
    assert run("export", save(dotnet()), "--to", "folded", "--weight", "throws").stdout == "[no stack] 1\n"
    assert "nothing to write as folded" in refusal("export", save(dotnet()), "--to=folded", "--weight=locks", status=3)


def test_the_runtime_goes_on_timelines(save, export):
    right = [("GC gen 0", 200, 100), ("N.J()", 100, 50), ("N.Oops", 400, 20)]
    found = exports.chrome(export(save(dotnet()), "json"))
    assert sorted((e["name"], e["ts"] * 1000, e["dur"] * 1000) for e in found["X"]) == right
    assert [e["args"]["message"] for e in found["X"] if e["cat"] == "exception"] == ["why"]
    assert (len(found["B"]), len(found["E"]), {e["name"] for e in found["C"]}) == (4, 4, {"GC heap (bytes)"})
    assert set(right) < {piece[:3] for piece in exports.perfetto(export(save(dotnet()), "pftrace"))["slices"]}


def test_frames_markers_and_dependencies_go_on_timelines(save, export):
    found = exports.perfetto(export(save(test_capture.whole()), "pftrace"))
    assert found["flows"] == [("Update", "Draw")] * 2
    assert {("Engine frame", 0, 100, 0), ("early", 15, 0, 0), ("Asleep", 40, 60, 0)} < set(found["slices"])
    found = exports.chrome(export(save(test_capture.whole()), "json"))
    assert [(s["ts"] * 1000, f["ts"] * 1000) for s in found["s"] for f in found["f"] if s["id"] == f["id"]] == [
        (10, 50), (110, 150)]
    assert sorted(e["name"] for e in found["i"]) == ["early", "late"]


def test_scheduling_and_counters_go_on_timelines(save, export):
    found = exports.perfetto(export(save(test_sched.small()), "pftrace", "--thread", 1))
    assert (found["switches"], found["wakings"]) == (
        [(10, 0, 0, 0, 1), (55, 1, 0, 0, 1), (30, 0, 1, 1, 0), (80, 1, 1, 16, 0)], [(45, 2, 1)])
    events = exports.chrome(export(save(test_sched.small()), "json", "--thread", 1))["X"]
    assert [(e["ts"] * 1000, e["dur"] * 1000) for e in events if e["cat"] == "sched"] == [(10, 20), (55, 25)]
    log = save(b'{"interval": 0.5, "cpu": "0", "counter-value": "5", "event": "cycles"}\n')
    assert exports.perfetto(export(log, "pftrace"))["readings"] == [("cycles a second, cpu 0", ts, 10)
                                                                    for ts in (0, 5 * 10**8)]


def test_any_name_yields_valid_output(save, export):
    path = save(method_log((1, 1, 0, b'a"\\;\n\x01\xff 7'), (1, 2, 1, ""), (1, 2, 2), (1, 3, 2, "é" * 31), (1, 1, 3)))
    name = 'a"\\;\n\x01\ufffd 7'
    assert (name, 0, 3, 0) in exports.speedscope(export(path, "speedscope.json"))["Main Thread"]
    assert exports.chrome(export(path, "json"))["X"][0]["name"] == name
    assert (name, 0, 3, 0) in exports.perfetto(export(path, "pftrace"))["slices"]
    assert exports.pprof(export(path, "pprof"))[1][name, ] == 1
    assert [(len(stack), weight) for stack, weight in exports.folded(export(path, "folded")).items()] == [
        (1, 1), (2, 1), (2, 1)]
    assert query(export(path, "capture"), "select name from slice") == [(name,), ("",), ("é" * 30,)]


@pytest.mark.parametrize("extension", ["speedscope.json", "json", "pftrace", "pprof", "folded", "capture"])
def test_output_is_the_same_for_any_number_of_threads(export, extension):
    assert export(EXAMPLE, extension, "-j1").read_bytes() == export(EXAMPLE, extension, "-j7").read_bytes()


@pytest.fixture(scope="session")
def speedscope_schema():
    """As speedscope's own package ships it."""
    package = BUILD / "speedscope-1.25.0.tgz"
    if not package.exists() and shutil.which("npm"):
        subprocess.run(["npm", "pack", "--silent", "speedscope@1.25.0"], cwd=BUILD, capture_output=True, timeout=120)
    if not package.exists():
        pytest.skip("npm could not fetch speedscope")
    with tarfile.open(package) as files:
        return json.load(files.extractfile("package/dist/release/file-format-schema.json"))


@pytest.mark.parametrize("path, words", [(EXAMPLE, []), (EXAMPLE, ["--weight", "bytes"]),
                                         (ROOT / "examples/calls.bin", [])])
def test_speedscope_output_fits_its_schema(export, speedscope_schema, path, words):
    jsonschema.validate(json.loads(export(path, "speedscope.json", *words).read_text()), speedscope_schema)


@pytest.mark.parametrize("path", [EXAMPLE] + corpus("ctf/kernel-simple.tar.zst") + corpus("ctf/rec-cyg.tar.zst"))
def test_real_traces_come_out_well_formed(export, path):
    count = value(path, "select count(*) from slice")
    assert exports.speedscope(export(path, "speedscope.json"))
    assert len(exports.perfetto(export(path, "pftrace"))["slices"]) >= count > 0
    assert len(exports.chrome(export(path, "json"))["X"]) >= count
    assert sum(exports.pprof(export(path, "pprof"))[1].values()) == sum(exports.folded(export(path, "folded")).values())
    assert health(export(path, "capture")) == {}
