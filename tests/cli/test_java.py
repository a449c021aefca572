"""Recordings of real JVMs, beside what the JDK's own `jfr` reads from them."""
import collections
import datetime
import json
import re
import shutil
import subprocess
import zipfile

import pytest

from harness import ROOT, needs_linux, query, run, tables, value

pytestmark = pytest.mark.skipif(not (shutil.which("javac") and shutil.which("jfr")), reason="there is no JDK")
SOURCE = ROOT / "tests/programs/java/Shop.java"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "-d", folder, SOURCE], check=True)
    return folder


def recorded(classes, folder, fault, *options, ms=1500, settings="default"):
    subprocess.run(["java", "-Xmx300m", f"-XX:StartFlightRecording=filename=shop.jfr,settings={settings}", *options,
                    "-cp", classes, "Shop", fault, str(ms)], cwd=folder, check=True, capture_output=True, timeout=100)
    return folder / "shop.jfr"


def printed(path):
    return json.loads(subprocess.check_output(["jfr", "print", "--json", "--stack-depth", "999",
                                               path]))["recording"]["events"]


def instant_ns(text):
    seconds, fraction, zone = re.fullmatch(r"([^.Z+]+)\.?(\d*)(.*)", text).groups()
    return int(datetime.datetime.fromisoformat(seconds + zone).timestamp()) * 10**9 + int(fraction.ljust(9, "0"))


def duration_ns(text):
    minutes, seconds, fraction = re.fullmatch(r"PT(?:(\d+)M)?(\d*)\.?(\d*)S?", text).groups()
    return (int(minutes or 0) * 60 + int(seconds or 0)) * 10**9 + int(fraction.ljust(9, "0"))


def plain_fields(values):
    """The integers, flags and texts of an event. `jfr` writes times as texts, and unsigned numbers as signed."""
    return {name: own % 2**32 if isinstance(own, int) else own for name, own in values.items()
            if isinstance(own, (int, str)) and not re.match(r"-?PT|[-+]?\d{4,}-\d\d-\d\dT", str(own)) and own != ""}


def frames_of(event):
    return [(frame["method"]["type"]["name"].replace("/", ".") + "." + frame["method"]["name"],
             frame["lineNumber"] if frame["lineNumber"] > 0 else None, frame["type"] == "Inlined")
            for frame in event["stackTrace"]["frames"] if not frame["method"]["hidden"]]


def assert_agrees(path):
    theirs = collections.defaultdict(list)
    for event in sorted(printed(path), key=lambda event: instant_ns(event["values"]["startTime"])):
        theirs[event["type"]].append(event["values"])
    assert dict(query(path, "select name, count(*) from event group by 1")) == {
        name: len(events) for name, events in theirs.items()}

    ours = collections.defaultdict(list)
    for row in tables("events", path, "--limit", "all")["events"]:
        ours[row["name"]].append(row["fields"])
    for name, events in theirs.items():
        wanted = collections.Counter(pair for event in events for pair in plain_fields(event).items())
        assert not wanted - collections.Counter(pair for event in ours[name]
                                                for pair in plain_fields(event).items()), name

    stacks = {id: rest for id, *rest in query(path, "select id, parent_id, function, line, inlined from stack")}
    samples = query(path, "select ts, stack_id from sample where kind = 'cpu'")
    for (ts, stack), event in zip(samples, theirs["jdk.ExecutionSample"], strict=True):
        frames = []
        while stack is not None and stacks[stack][1] != "[truncated]":
            stack, function, line, inlined = stacks[stack]
            frames.append((function.split("(")[0], line, inlined))
        assert frames == frames_of(event) and abs(ts - instant_ns(event["startTime"])) < 10**6

    collected = query(path, "select number, collector, reason, pause_dur from gc where complete order by 1")
    for row, event in zip(collected, sorted(theirs["jdk.GarbageCollection"], key=lambda event: event["gcId"]),
                          strict=True):
        assert row[:3] == (event["gcId"], event["name"], event["cause"])
        assert row[3] == pytest.approx(duration_ns(event["sumOfPauses"]), abs=100)
    assert value(path, "select count(*) from allocation") == len(theirs["jdk.ObjectAllocationSample"])
    return theirs


def first_finding(path, *words):
    [found] = query(path, "select cause, culprit from finding where rank = 1", *words)
    return found


@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1", "Z"])
def test_a_recording_agrees_with_jfr_print(classes, tmp_path, collector):
    path = recorded(classes, tmp_path, "churn", f"-XX:+Use{collector}GC", ms=1000, settings="profile")
    assert assert_agrees(path)["jdk.GarbageCollection"]
    assert first_finding(path) == ("alloc", "Shop.copyCarts")


@pytest.mark.parametrize("fault, cause, culprit", [
    ("hot-pool", "cpu", "Shop.rankOffers"), ("monitor", "lock", "Shop.postEntry"),
    ("lock", "lock", "Shop.reserveStock"), ("socket", "wait", "Shop.fetchPrice"),
    ("collect", "alloc", "Shop.closeDay")])
def test_the_first_finding_names_a_planted_fault(classes, tmp_path, fault, cause, culprit):
    assert first_finding(recorded(classes, tmp_path, fault, ms=2500)) == (cause, culprit)


@needs_linux
def test_a_thread_that_the_sampler_stops_has_not_finished_work_that_another_polls_for(classes, tmp_path):
    archive = tmp_path / "shop.weft.zip"
    run("record", "-o", archive, "--", "java", "-cp", classes, "Shop", "sleep-beside-work", "1500")
    assert first_finding(archive) == ("sleep", "Shop.retryLater")


@needs_linux
def test_record_adds_a_flight_recording_that_keeps_no_environment(classes, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "open sesame")
    archive = tmp_path / "shop.weft.zip"
    done = run("record", "-o", archive, "--", "java", "-cp", classes, "Shop", "monitor", "1000")
    assert "Started recording" not in done.stdout
    assert b"sesame" not in zipfile.ZipFile(archive).read("java.jfr")
    assert query(archive, "select distinct lock_type, line from contention join stack on stack.id = stack_id "
                          "where function = 'Shop.postEntry'")[0][0] == "java.lang.Object"
    [(start_ts, end_ts)] = query(archive, "select min(start_ts), max(end_ts) from source")
    assert end_ts - start_ts < 100 * 10**9 and value(archive, "select count(*) from process") == 1


@needs_linux
@pytest.mark.parametrize("own, java", [(["--no-jfr"], []), ([], ["-XX:FlightRecorderOptions=stackdepth=9"])])
def test_record_leaves_the_flight_recorder_alone_if_told_or_if_it_is_in_use(classes, tmp_path, own, java):
    run("record", "-o", tmp_path / "shop.zip", *own, "--", "java", *java, "-cp", classes, "Shop", "hot", "1")
    assert not (tmp_path / "shop.zip").exists() or "java.jfr" not in zipfile.ZipFile(tmp_path / "shop.zip").namelist()
