"""weft record, on an ASP.NET Core service that these tests start."""
import os
import re
import signal
import subprocess
import zipfile
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import pytest

from harness import WEFT, health, pick, prose, query, run, tables, value
from programs import compiled, dotnet_program
from test_record import started, until

SERVED = "select count(*) from request where direction = 'in' and dur is not null"


@contextmanager
def service(*before, **options):
    """Gives its pid and its port, and ends it afterwards."""
    command, environment = dotnet_program("bench/workloads/record/Web.cs", "-debug:portable")
    with started(*before, *command, env={**environment, **options}) as process:
        pid, port = map(int, process.stdout.readline().split())
        yield pid, port
        os.kill(pid, signal.SIGTERM)
        assert process.wait(100) == 0


def ask(port, path):
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}", timeout=60) as answer:
        answer.read()


def ask_until_routes_are_recorded(port, folder):
    def has_route():
        ask(port, "/items/7?token=s3cr3t")
        return any("http.route".encode("utf-16-le") in path.read_bytes() for path in folder.glob("*/requests-*"))
    until(has_route)


def test_a_command_gets_requests_awaits_and_templates(tmp_path):
    trace = tmp_path / "out"
    with service(WEFT, "record", "-o", trace, "--", TMPDIR=str(tmp_path)) as (_, port):
        ask_until_routes_are_recorded(port, tmp_path)
    assert query(trace, "select distinct name from request") == [("GET /items/{number}",)]
    assert value(trace, SERVED + " and dur = (select sum(dur) from why(request.slice_id))") == value(trace, SERVED) > 0
    assert value(trace, "select count(*) from wait where awaited and stack_text(stack_id) like '%Web%'") > 0
    assert "s3cr3t" not in run("report", "--strict", trace, "--format", "html").stdout


def test_a_running_service_gets_them_too_and_a_snapshot(tmp_path):
    """The name of its socket is cut short, since its folder's is so long."""
    trace, folder = tmp_path / "out", tmp_path / ("x" * max(79 - len(str(tmp_path)), 1))
    folder.mkdir()
    with service(TMPDIR=str(folder)) as (pid, port):
        with started(WEFT, "record", "--pid", pid, "--heap", "-o", trace,
                     env={**os.environ, "TMPDIR": str(tmp_path)}) as recorder:
            ask_until_routes_are_recorded(port, tmp_path)
            recorder.send_signal(signal.SIGINT)
            recorder.wait(100)
    assert value(trace, SERVED) > 0 and query(trace, "select complete from heap_snapshot") == [(1,)]
    assert value(trace, "select count from heap_type where type like '%.WebApplication'") == 1
    assert value(trace, "select count(*) - count(distinct number) from gc") == 0


def test_a_snapshot_after_others_still_names_its_types(tmp_path):
    trace = tmp_path / "out"
    with service(WEFT, "record", "--heap", "-o", trace, "--", TMPDIR=str(tmp_path)):
        seen = set()

        def has_third_snapshot():
            seen.update(path.stat().st_mtime_ns for path in tmp_path.glob("*/heap-*.nettrace"))
            return len(seen) >= 3
        until(has_third_snapshot)
    assert value(trace, "select count(*) from heap_type where type is null") == 0
    if value(trace, "select count(*) from thread where name = '.NET EventPipe'"):
        metrics = dict(pick(tables("diff", trace, trace)["metrics"], "metric before"))
        assert metrics["gc_count"] == value(trace, "select count(*) from gc where reason != 'Induced'")
    assert value(trace, "select count from heap_type where type like '%.WebApplication'") == 1


def heap_recorded(tmp_path, way):
    """Returns what the recorder said. A program that reads a line gets it once there have been two snapshots."""
    command, environment = dotnet_program("tests/programs/Keeper.cs")
    with subprocess.Popen([WEFT, "record", "--heap", "-o", tmp_path / "out", "--", *command, way], text=True,
                          env={**environment, "TMPDIR": str(tmp_path)}, stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as recorder:
        seen = set()

        def has_second_snapshot():
            seen.update(path.stat().st_mtime_ns for path in tmp_path.glob("*/heap-*.nettrace"))
            return way in ("return", "thread") or len(seen) >= 2
        until(has_second_snapshot)
        said = recorder.communicate("\n", 100)[1]
    assert recorder.returncode == 3
    return said


@pytest.mark.parametrize("way, count, at_exit", [("return", 1500, 1), ("exit", 1000, None)])
def test_a_command_has_a_snapshot_when_main_returns(tmp_path, way, count, at_exit):
    assert ("did not end by returning from Main" in heap_recorded(tmp_path, way)) == (not at_exit)
    assert ("Item", count) in pick(tables("heap", tmp_path / "out", "--type", "Item")["types"], "type count")
    assert query(tmp_path / "out", "select at_exit, complete from heap_snapshot")[-1] == (at_exit, 1)
    findings = str(query(tmp_path / "out", "select message from finding"))
    assert not re.search("Hook|sleeps|for locks|for a lock|clr-debug", findings)


def test_a_snapshot_is_not_called_the_last_if_a_thread_goes_on(tmp_path):
    assert "only an earlier one" in heap_recorded(tmp_path, "thread")


def test_a_wait_lasts_until_the_recording_stops(perf, tmp_path):
    command, environment = dotnet_program("tests/programs/Keeper.cs")
    with subprocess.Popen([WEFT, "record", "--duration", "3s", "-o", tmp_path / "out", "--", *command, "local"],
                          env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as recorder:
        assert recorder.wait(100) == 0
    assert value(tmp_path / "out", "select max(ts + dur) - (select start_ts from trace_bounds) from wait") > 2.9e9
    assert "clr-debug" not in prose("report", tmp_path / "out")


def test_what_only_main_held_is_shown_from_the_snapshot_before_the_exit(tmp_path):
    heap_recorded(tmp_path, "local")
    assert query(tmp_path / "out", "select at_exit, bytes > 2e7 from heap_snapshot") == [(None, 1), (1, 0)]
    assert tables("heap", tmp_path / "out")["types"][0]["type"] == "System.Byte[]"


def test_a_busy_service_is_recorded_in_windows(perf, tmp_path):
    trace, client = tmp_path / "out", compiled("bench/workloads/record/http_load.c", "-D_GNU_SOURCE")

    def has_second_window():
        subprocess.run([client, str(port), "32", "0.5"], check=True, capture_output=True)
        return len(list(tmp_path.glob("*/requests-*"))) >= 3  # one has the routes
    with service(WEFT, "record", "-o", trace, "--", TMPDIR=str(tmp_path)) as (_, port):
        for _ in range(200):
            if has_second_window():
                break
    assert health(trace)["paused"] >= 1 and "broken_chain" not in health(trace)
    assert "no requests, awaits or samples" in zipfile.ZipFile(trace).read("recording.json").decode()
    assert "were left out" in prose("report", "--strict", trace)
    [(start, end)] = query(trace, "select min(ts) filter (where name = 'THROTTLE'), "
                                  "min(ts) filter (where name = 'UNTHROTTLE') from event")
    assert value(trace, f"select count(*) from thread_state where ts < {end} and ts + dur > {start}") == 0
