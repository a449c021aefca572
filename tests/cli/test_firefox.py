"""The Firefox Profiler's JSON, raw and processed."""
import collections
import gzip
import json
import os
import shutil
import subprocess

import pytest

from harness import corpus, health, needs_elf, needs_linux, query, refusal, value
from programs import compiled, from_conda

MS = 1_000_000
CATEGORIES = [{"name": name} for name in ("Idle", "Other", "Layout", "JavaScript")]
PAGE_STRINGS = ["(root)", "0x7010", "PollWrapper", "tick (https://a.test/app.js?v=2:8:17)[2]", "0x99",
                "score (https://a.test/app.js?v=2:1:19)[2]", "LongTask", "DOMEvent", "Load", "UserTiming", "Note"]


def tuples(columns, *rows):
    return {"schema": {name: place for place, name in enumerate(columns.split())}, "data": [*rows]}


def columns(names, *rows, **more):
    return {"length": len(rows), **{name: [row[i] for row in rows] for i, name in enumerate(names.split())}, **more}


def raw_thread(pid, samples=(), markers=(), process="Web Content"):
    """Stack 1 is in libxul.so, 2 is idle, 3 is in tick, and 5 is in score under that."""
    return {"name": "GeckoMain", "processName": process, "pid": pid, "tid": pid,
            "samples": tuples("stack time eventDelay threadCPUDelta", *samples),
            "markers": tuples("name startTime endTime phase category data", *markers),
            "stackTable": tuples("prefix frame", [None, 0], [0, 1], [1, 2], [1, 3], [3, 4], [4, 5]),
            "frameTable": tuples("location line category", [0], [1], [2, None, 0], [3, 10, 3], [4], [5, 3, 3]),
            "stringTable": PAGE_STRINGS}


def raw(*threads, start=1000, **more):
    return {"libs": [{"start": 0x7000, "end": 0x8000, "offset": 0, "name": "libxul.so", "path": "/none/libxul.so"}],
            "meta": {"version": 34, "startTime": start, "interval": 1, "categories": CATEGORIES,
                     "sampleUnits": {"threadCPUDelta": "ns"}, "markerSchema": [{"name": "Work", "isStackBased": True}]},
            "threads": [*threads], **more}


def browser():
    samples = [[1, 1], [5, 2, 0, 900_000], [5, 3, 0, 0], [2, 4, 0, 800_000], [3, 5, 0, 1_000_000], [None, 6, 0, MS]]
    markers = [[7, 1, 0, 2, 1, {"type": "Work", "eventType": "click"}], [10, 2, 0, 0, 3],
               [6, 2, 3, 1, 1, {"type": "MainThreadLongTask"}], [7, 0, 4, 3, 1],
               [8, 3, 9, 1, 1, {"type": "Network"}], [9, 5, 6, 1, 3, {"type": "UserTiming", "name": "sort"}]]
    counters = [{"name": "malloc", "category": "Memory", "samples": tuples("time count", [1, 100], [2, -30])},
                {"name": "power", "category": "power", "samples": tuples("time count", [1, 7], [2, 5])}]
    return raw(raw_thread(10, [[2, 0]], process="Parent Process"),
               processes=[raw(raw_thread(11, samples, markers), start=1010.5, counters=counters)])


def processed(version=49, samples=None, **meta):
    """Stack 0 is in main, and 2 is in mix, which was inlined into work."""
    strings = ["main", "work", "mix", "app", "git:host/repo:src/a.c:0abc", "phase"]
    code = {"stackTable": columns("frame prefix", (0, None), (1, 0), (2, 1)),
            "frameTable": columns("func address line inlineDepth", (0, 16, 3, 0), (1, 32, 7, 0), (2, 32, 9, 1)),
            "funcTable": columns("name resource fileName", (0, 0, 4), (1, 0, 4), (2, 0, 4)),
            "resourceTable": columns("name lib", (3, 0))}
    libs = [{"name": "app", "path": "/none/app"}]
    thread = {"name": "app", "processName": "app", "pid": "7.1", "tid": "7.1",
              "samples": samples or columns("stack time", (2, 1), (0, 2.5)),
              "markers": columns("name startTime endTime phase data", (5, 1, 2, 1, None))}
    if version >= 50 and not samples:
        thread["samples"] = columns("stack timeDeltas", (2, 1), (0, 1.5))
    if version < 30:
        thread["markers"] = columns("name time data", (5, 2, {"startTime": 1, "endTime": 2}))
    shared = {}
    if version >= 58:
        code["funcTable"] = columns("name resource source", (0, 0, 0), (1, 0, 0), (2, 0, 0))
        shared["sources"] = columns("filename", (4,))
    if version >= 66:
        code["stackTable"] = columns("frame prefixOffset", (0, 0), (1, 1), (2, 1))
    if version >= 70:
        code["frameTable"]["lib"] = code["resourceTable"].pop("lib") * 3
    (shared if version >= 56 else thread)["stringArray"] = strings
    (shared if version >= 60 else thread).update(code)
    profile = {"meta": {"preprocessedProfileVersion": version, "startTime": 0, "interval": 1, **meta},
               "shared": shared, "threads": [thread]}
    (profile if version >= 41 else thread)["libs"] = libs
    return profile


def oldest():
    thread = {**raw_thread(1, [[1, 1]]), "markers": tuples(
        "name time data", [7, 1, {"type": "tracing", "interval": "start"}], [10, 2],
        [7, 3, {"type": "tracing", "interval": "end"}])}
    child = raw(thread, start=1002)
    child["libs"] = json.dumps(child["libs"])
    return raw(json.dumps(child))


def seeds():
    return [json.dumps(profile).encode() for profile in (browser(), oldest(), *map(processed, (29, 49, 70)))]


def reversed_keys(item):
    if isinstance(item, dict):
        return {key: reversed_keys(item[key]) for key in reversed(item)}
    return [*map(reversed_keys, item)] if isinstance(item, list) else item


@pytest.fixture
def saved(tmp_path):
    def save(profile):
        path = tmp_path / "profile"
        path.write_text(profile if isinstance(profile, str) else json.dumps(profile))
        return path
    return save


def first_finding(path):
    return query(path, "select rule, culprit, line from finding order by rank limit 1")[0]


@pytest.mark.parametrize("order", [dict, reversed_keys])
def test_raw_samples_run_or_idle_on_the_first_process_s_clock(saved, order):
    path = saved(order(browser()))
    assert value(path, "select format from source") == "firefox"
    assert query(path, "select ts, kind, s.sampled_dur, function, module, line from sample s join thread using (utid) "
                       "left join stack on stack.id = stack_id where tid = 11") == [
        (11_500_000, "cpu", MS, "libxul.so+0x10", "libxul.so", None),
        (12_500_000, "cpu", 900_000, "score", "app.js", 3),
        (13_500_000, "idle", MS, "score", "app.js", 3), (14_500_000, "idle", MS, "PollWrapper", "Gecko", None),
        (15_500_000, "cpu", MS, "tick", "app.js", 10), (16_500_000, "cpu", MS, None, None, None)]
    assert query(path, "select pid, name from process") == [(10, "Parent Process"), (11, "Web Content")]


def test_a_script_s_stack_has_only_scripts_and_only_they_are_own(saved):
    assert query(saved(browser()), "select s.function, p.function, s.file from stack s left join stack p "
                                   "on p.id = s.parent_id where s.own order by 1") == [
        ("score", "tick", "https://a.test/app.js"), ("tick", None, "https://a.test/app.js")]


@pytest.mark.parametrize("spelled, frame", [
    ("f(int) (in libq.so) + 12", ("f(int)", "libq.so", None)), ("g (in libq.so) (q.c:5)", ("g", "libq.so", 5)),
    ("h (http://a:80/b.js:4)", ("h", "b.js", 4)), ("file:///b.js:4:2[0]", ("(anonymous):4", "b.js", 4)),
    ("k (a.js -> http://a/:4:2)", ("k", "http://a/", 4)),
    ("Eval http://a/b.js:1", ("Eval http://a/b.js:1", "Gecko", None))])
def test_the_spellings_of_a_raw_frame(saved, spelled, frame):
    path = saved(raw({**raw_thread(1, [[0, 1]]), "stringTable": [spelled]}))
    assert query(path, "select function, module, line from stack") == [frame]


@pytest.mark.parametrize("folder, is_own", [("/usr/lib", 0), ("/home/me", 1)])
def test_a_library_s_folder_tells_whose_it_is(saved, folder, is_own):
    path = saved(raw({**raw_thread(1, [[0, 1]]), "stringTable": [f"f (in {folder}/libq.so)"]}))
    assert query(path, "select module, own from stack") == [("libq.so", is_own)]


def test_a_process_with_no_start_time_is_noted(saved):
    assert health(saved(raw(processes=[raw(raw_thread(1, [[0, 1]]), start=None)]))) == {"time_clamped": 1}


def test_markers_nest_only_if_they_are_the_thread_s_work(saved):
    path = saved(browser())
    assert query(path, "select name, category, ts - 10500000, dur, depth, track_id in (select id from thread_track) "
                       "from slice order by ts, dur desc") == [
        ("DOMEvent", "Other", MS, 3 * MS, 0, 1), ("LongTask", "Other", 2 * MS, MS, 1, 1),
        ("Note", "JavaScript", 2 * MS, 0, 2, 1), ("Load", "Other", 3 * MS, 6 * MS, 0, 0),
        ("sort", "UserTiming", 5 * MS, MS, 0, 0)]
    assert value(path, "select extract_arg(arg_set_id, 'eventType') from slice where name = 'DOMEvent'") == "click"


def test_only_memory_adds_up(saved):
    path = saved(browser())
    assert query(path, "select name, value from counter join track on track.id = track_id order by 1, ts") == [
        ("malloc", 100), ("malloc", 70), ("power", 7), ("power", 5)]


@pytest.mark.parametrize("grouped", [lambda group: group, lambda group: [group]])
def test_old_counters_are_in_groups(saved, grouped):
    counter = {"name": "malloc", "category": "Memory", "pid": 7,
               "sampleGroups": grouped({"samples": columns("time count", (1, 4), (2, 5))})}
    assert query(saved({**processed(29), "counters": [counter]}), "select value from counter") == [(4,), (9,)]


def test_the_oldest_profiles_have_json_in_strings_and_no_phases(saved):
    path = saved(oldest())
    assert query(path, "select name, ts, dur from slice") == [("DOMEvent", 3 * MS, 2 * MS), ("Note", 4 * MS, 0)]
    assert value(path, "select function from sample join stack on stack.id = stack_id") == "libxul.so+0x10"


@pytest.mark.parametrize("order", [dict, reversed_keys])
@pytest.mark.parametrize("version", [29, 41, 50, 56, 58, 60, 66, 70])
def test_each_processed_layout_gives_the_same(saved, version, order):
    path = saved(order(processed(version)))
    assert query(path, "select ts, s.function, s.module, s.file, s.line, s.inlined, p.function from sample "
                       "join stack s on s.id = stack_id left join stack p on p.id = s.parent_id order by ts") == [
        (MS, "mix", "app", "git:host/repo:src/a.c", 9, 1, "work"),
        (2_500_000, "main", "app", "git:host/repo:src/a.c", 3, 0, None)]
    assert query(path, "select name, ts, dur from slice") == [("phase", MS, MS)]
    assert query(path, "select pid, tid from thread join process using (upid)") == [(7, 7)]
    assert health(path) == {}


@pytest.mark.parametrize("samples, expected", [
    (columns("stack time weight threadCPUDelta", (2, 1, 1, 0), (2, 2, 1, 990), (0, 3, 1, 100), (0, 53, 50, 0)),
     [("cpu", 1, MS), ("cpu", 1, 990_000), ("idle", 1, MS), ("idle", 50, 50 * MS)]),
    (columns("stack time weight threadCPUDelta", (2, 1, 1, 0), (2, 3, 2, 0)), [("cpu", 1, MS), ("cpu", 2, 2 * MS)]),
    (columns("stack time weight", (2, 1, 0.25), weightType="tracing-ms"), [("time", 250_000, 250_000)]),
    (columns("stack time weight", (2, 1, 64), (2, 2, -64), weightType="bytes"), [("bytes", 64, None)])],
    ids=["sleeps", "no CPU times", "milliseconds", "bytes"])
def test_weights(saved, samples, expected):
    assert query(saved(processed(samples=samples)), "select kind, weight, sampled_dur from sample") == expected


def test_without_cpu_times_a_known_wait_is_idle(saved):
    profile = processed()
    profile["threads"][0]["stringArray"][2] = "__psynch_cvwait"
    assert query(saved(profile), "select kind from sample") == [("idle",), ("cpu",)]


def test_ids_that_are_no_numbers_stay_apart_and_samply_s_cores_are_left_out(saved):
    profile = processed()
    profile["threads"] = [{**profile["threads"][0], "pid": pid, "tid": 0, "processName": name}
                          for pid, name in [("one", "a"), ("one", "a"), ("two", "b"), ("0", "CPU")]]
    assert query(saved(profile), "select p.name, pid, tid, count(distinct utid), count(*) from sample join thread "
                                 "using (utid) join process p using (upid) group by upid") == [
        ("a", None, None, 2, 4), ("b", None, None, 1, 2)]


@pytest.mark.parametrize("is_long, rule", [(True, "long_tasks"), (False, "hot_function")])
def test_a_page_s_code_comes_before_the_browser_s(saved, is_long, rule):
    task = [6, 0, 100, 1, 1, {"type": "MainThreadLongTask"}]
    page = raw_thread(11, [[5 if ms < 100 else 2, ms, 0, MS] for ms in range(400)], [task] * is_long)
    parent = raw_thread(10, [[1, ms, 0, MS] for ms in range(400)], [task], "Parent Process")
    assert first_finding(saved(raw(parent, processes=[raw(page)]))) == (rule, "score", 3)


def test_a_cut_keeps_whole_rows(saved):
    text = json.dumps(browser())
    path = saved(text[:text.index("800000") + 3])
    assert query(path, "select ts, stack_id is null from sample") == [
        (0, 0), (11_500_000, 1), (12_500_000, 1), (13_500_000, 1)]
    assert "truncated" in health(path)
    text = json.dumps(processed(samples=columns("stack time weight threadCPUDelta", (0, 1, 1, 800), (0, 2, 77, 999))))
    assert query(saved(text[:text.index("999") + 1]), "select ts from sample") == [(MS,)]
    assert query(saved(text[:text.index("77") + 1]), "select ts from sample") == []


def test_bad_references_and_times_are_counted(saved):
    profile = processed(samples=columns("stack time", (0, 1), (2, 2), (9, 3), (0, None)))
    profile["threads"][0]["stackTable"]["prefix"][1] = 2
    profile["threads"][0]["markers"]["endTime"] = [0]
    path = saved(profile)
    assert query(path, "select stack_id is null from sample") == [(0,), (1,), (1,)]
    assert health(path) == {"unknown_id": 2, "bad_event": 1, "time_clamped": 1}


def test_processes_nest_only_so_deep(saved):
    profile = raw()
    for pid in range(20, 0, -1):
        profile = raw(raw_thread(pid, [[0, 1]]), processes=[profile])
    path = saved(profile)
    assert value(path, "select max(pid) from process") == 8
    assert health(path) == {"damaged": 1}


def test_it_is_told_from_other_json(saved):
    event = {"ph": "X", "name": "a", "ts": 1, "dur": 1}
    meta = raw()["meta"]
    assert value(saved({"meta": meta, "traceEvents": [event]}), "select format from source") == "chrome"
    with_events = raw(raw_thread(1, markers=[[10, 1, 0, 0, 1, event]] * 3))
    assert value(saved(with_events), "select format from source") == "firefox"
    assert "not like a trace" in refusal("report", saved({"meta": {"version": 1}, "threads": []}), status=3)


@needs_elf
@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
@pytest.mark.parametrize("key", ["codeId", "breakpadId"])
@pytest.mark.parametrize("is_same", [True, False])
def test_addresses_are_named_from_the_same_build(saved, flag, key, is_same):
    build_id = "00112233445566778899aabbccddeeff01020304"
    program = compiled("examples/game.c", flag, f"-Wl,--build-id=0x{build_id}")
    listing = subprocess.check_output(["readelf", "-lsW", program], text=True)
    lines = [line.split() for line in listing.splitlines()]
    base = next(int(words[2], 16) for words in lines if words[:1] == ["LOAD"])
    address = next(int(words[1], 16) for words in lines if words[-1:] == ["main"]) - base
    given = build_id if key == "codeId" else "33221100554477668899AABBCCDDEEFF0"
    profile = processed(samples=columns("stack time", (0, 1)))
    profile["libs"] = [{"name": "game", "path": str(program), key: given if is_same else "9" + given[1:]}]
    thread = profile["threads"][0]
    thread["stringArray"][0], thread["frameTable"]["address"][0] = hex(address), address
    assert query(saved(profile), "select function from stack") == [("main" if is_same else f"game+{address:#x}",)]


@pytest.mark.parametrize("path", corpus("formats/samply*"))
def test_a_profile_of_samply_has_the_weights_that_python_reads(path):
    weights = collections.Counter()
    for thread in json.loads(gzip.decompress(path.read_bytes()))["threads"]:
        weights[thread["tid"]] += sum(thread["samples"]["weight"])
    assert dict(query(path, "select tid, sum(weight) from sample join thread using (utid) group by 1")) == weights


@needs_linux
def test_samply_s_profile_of_a_hot_spot(tmp_path):
    samply = from_conda("samply") / "samply"
    source, data, profile = tmp_path / "hot.c", tmp_path / "perf.data", tmp_path / "profile.json.gz"
    source.write_text("volatile long sum;\n"
                      "__attribute__((noinline)) void add_rows(void) { while (++sum < 400000000) {} }\n"
                      "int main(void) { add_rows(); }\n")
    if not shutil.which("perf") or subprocess.run(
            ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", "999", "-g", "-o", data, compiled(source)],
            capture_output=True, timeout=60).returncode:
        pytest.skip("perf cannot record here")
    subprocess.run([samply, "import", "--save-only", "-o", profile, data], check=True, capture_output=True, timeout=60)
    assert first_finding(profile) == ("hot_function", "add_rows", 2)


@needs_linux
def test_firefox_s_profile_of_a_hot_spot(tmp_path):
    offline = ["unshare", "--net"]
    if not shutil.which("firefox") or subprocess.run([*offline, "true"], capture_output=True).returncode:
        pytest.skip("no firefox, or no way to run it without a network")
    settings = {"dom.allow_scripts_to_close_windows": "true", "browser.aboutwelcome.enabled": "false",
                "datareporting.policy.dataSubmissionEnabled": "false"}  # so that the page is its only tab
    folder, page, profile = tmp_path / "settings", tmp_path / "page.html", tmp_path / "profile.json"
    folder.mkdir()
    (folder / "user.js").write_text("".join(f'user_pref("{name}", {to});\n' for name, to in settings.items()))
    page.write_text("""<script>
        function score() { let x = 1; for (let i = 0; i < 2e8; i++) x = (x * 31 + i) % 1000003; return x; }
        setTimeout(() => { document.title = score(); setTimeout(() => window.close(), 200); }, 1000);</script>""")
    environment = {**os.environ, "HOME": str(tmp_path), "MOZ_PROFILER_STARTUP": "1",
                   "MOZ_PROFILER_SHUTDOWN": str(profile)}
    subprocess.run([*offline, "firefox", "--headless", "--no-remote", "--profile", folder, page.as_uri()],
                   env=environment, check=True, capture_output=True, timeout=120)
    assert first_finding(profile) == ("long_tasks", "score", 2)
    whole = json.loads(profile.read_bytes())
    assert value(profile, "select count(*) from sample") == sum(
        len(thread["samples"]["data"]) for process in [whole, *whole["processes"]] for thread in process["threads"])
