"""The viewer's server, and the HTML report. The page itself is tested in web/tests."""
import json
import os
import random
import re
import signal
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from http.client import HTTPConnection
from urllib.parse import urlencode, urlparse
from urllib.request import urlopen

import pytest

from harness import EXAMPLE, HAS_VIEWER, IS_WINDOWS, ROOT, WEFT, needs_linux, refusal, run, tables
from nettrace import Nettrace
from test_chrome import event
from test_diagnosis import recording
from test_frames import game
from test_requests import load
from test_why import relay

FOREVER = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"


class Viewer:
    def __init__(self, *words, **options):
        self.process = subprocess.Popen([WEFT, "view", *map(str, words)], stdout=subprocess.PIPE, text=True, **options)
        self.url = self.process.stdout.readline().strip()
        self.address, self.token = urlparse(self.url).netloc, self.url.partition("token=")[2]

    def ask(self, path, /, body=None, headers={}, **parameters):
        connection = HTTPConnection(self.address, timeout=60)
        connection.request("GET" if body is None else "POST",
                           f"{path}?{urlencode({'token': self.token, **parameters})}", body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def get(self, name, body=None, **parameters):
        response = self.ask(f"/api/{name}", body, **parameters)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def refusal(self, name, body=None, **parameters):
        response = self.ask(f"/api/{name}", body, **parameters)
        assert 400 <= response.status < 500
        return response.body.decode()


@pytest.fixture
def view():
    """Each server must still be there at the end, and stop cleanly."""
    if not HAS_VIEWER:
        pytest.skip("built without the viewer")
    started = []

    def start(*words, opens=False, **options):
        started.append(Viewer(*words, *["--no-open"] * (not opens), **options))
        return started[-1]
    yield start
    for viewer in started:
        viewer.process.send_signal(signal.SIGINT if IS_WINDOWS else signal.SIGTERM)
    assert [viewer.process.wait() for viewer in started] == [0] * len(started)


def test_data_needs_the_token_and_a_local_host(view):
    viewer, other = view(EXAMPLE), view(EXAMPLE)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", viewer.url) and viewer.token != other.token
    routes = re.findall(r'\{"(\w+)", "(/api/\w+)"', (ROOT / "src/server/server.c").read_text())
    assert len(routes) > 10
    for method, path in routes:
        for token in "", other.token, viewer.token[:-1], viewer.token + "0":
            assert viewer.ask(path, "" if method == "POST" else None, token=token).status == 403
    for host, status in (("localhost:9", 200), ("[::1]:9", 200), ("example.test", 403), ("localhost.example.test", 403),
                         ("127.0.0.1:9@example.test", 403), ("", 403)):
        assert [viewer.ask(path, headers={"Host": host}).status for path in ("/", "/api/trace")] == [status] * 2
    page = viewer.ask("/", token="", headers={"Origin": "http://example.test"})
    assert page.status == 200 and b"workload" not in page.body
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert not [name for name in page.headers if name.startswith("Access-Control")]


def test_a_port_may_be_given_and_a_taken_one_is_an_error(view):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    assert view(EXAMPLE, "--port", port).address == f"127.0.0.1:{port}"
    assert "give another --port" in refusal("view", EXAMPLE, "--port", port, status=3)


@pytest.fixture
def launched(view, save, tmp_path):
    """A viewer, and all the arguments that its browser was given."""
    browser = save(b'#!/bin/sh\necho "$@" > "$0.new" && /bin/mv "$0.new" "$0.url"\n', "browser")
    browser.chmod(0o755)
    viewer = view(EXAMPLE, opens=True, env={"BROWSER": browser})
    for _ in range(600):
        time.sleep(0 if (tmp_path / "browser.url").exists() else 0.05)
    return viewer, (tmp_path / "browser.url").read_text().strip()


@needs_linux
def test_the_browser_is_given_an_address_that_has_no_token_and_works_once(launched):
    viewer, url = launched
    code = url.partition("code=")[2]
    assert viewer.token not in url and viewer.ask("/api/trace", token=code).status == 403
    assert viewer.ask("/launch", code="0" * 32).status == 403
    assert urlopen(url).url == viewer.url
    assert viewer.ask("/launch", code=code).status == 403


@needs_linux
def test_another_user_can_neither_use_the_browser_s_address_nor_spoil_it(launched):
    if os.geteuid():
        pytest.skip("it takes root to be another user")
    viewer, url = launched
    fetch = ["bash", "-c", r'exec 3<>"/dev/tcp/$0"; printf "GET $1 HTTP/1.0\r\nHost: localhost\r\n\r\n" >&3; cat <&3',
             viewer.address.replace(":", "/"), url.partition(viewer.address)[2]]
    answer = subprocess.check_output(fetch, user=65534, text=True)
    assert " 403 " in answer and viewer.token not in answer
    assert f"Location: /?token={viewer.token}" in subprocess.check_output(fetch, text=True)


@pytest.mark.parametrize("command, table, words, parameters", [
    ("gc", "collections", [], {}), ("top", "functions", ["--weight", "bytes"], {"weight": "bytes"}),
    ("slices", "names", ["--time", "1s..2s"], {"start": 10**9, "end": 2 * 10**9})])
def test_numbers_are_those_of_the_terminal(view, command, table, words, parameters):
    viewer = view(EXAMPLE)
    origin = int(viewer.get("trace")["origin_ts"])
    parameters = {name: value + origin if name in ("start", "end") else value for name, value in parameters.items()}
    found = viewer.get("run", command=command, tables=table, **parameters)["tables"][table]
    names = [column["name"] for column in found["columns"]]
    assert [dict(zip(names, row)) for row in found["rows"]] == tables(command, EXAMPLE, *words)[table] != []


def test_a_tile_has_long_bars_whole_and_short_ones_bundled(view, save):
    epoch_us = 1_700_000_000_000_000
    viewer = view(save(json.dumps([event("X", "long", epoch_us, 500), event("X", "tall", epoch_us + 600, 2)] + [
        event("X", "tiny", epoch_us + 602 + i, 1) for i in range(30)]).encode()))
    body = viewer.ask("/api/tiles", start=epoch_us * 1000, end=(epoch_us + 1000) * 1000, width=40, levels="0.0").body
    # 121 is the second name, filled to the top, and several.
    assert struct.unpack_from("<I" + "3f2I" * 2, body) == pytest.approx(
        (2, 0, 20, 500000, 0, 0, 24, 25.28, 2000, 1, 121))
    assert json.loads(body[44:]) == ["long", "tall"]
    assert viewer.get("bar", place="0.0.1")["place"]["ts"] == str((epoch_us + 600) * 1000)
    assert viewer.get("sql", "select max(ts), 7 from slice")["rows"] == [[str((epoch_us + 631) * 1000), 7]]
    found = viewer.get("search", text="TINY", place="0.0.2", back=1)
    assert (found["count"], found["number"], found["place"]["index"]) == (30, 30, 31)


def test_arrows_of_tasks_and_wake_ups(view, save):
    viewer = view(save(game()))
    draw = viewer.get("locate", ts=64 * 10**6, dur=2 * 10**6)
    arrows = viewer.get("arrows", start=28 * 10**6, end=65 * 10**6)["arrows"]
    assert draw["name"] == "Draw"
    assert {(one["from"]["name"], one["to"]["name"], one["critical"]) for one in arrows} == {
        ("Input", "Physics", True), ("Input", "Audio", False), ("Physics", "Draw", True), ("Audio", "Draw", False)}
    viewer = view(save(relay(), "etl"))
    tracks = viewer.get("tracks")
    tids = [tracks["threads"].get(str(track["utid"]), {}).get("tid") for track in tracks["tracks"]]
    assert [(tids[one["from"]["track"]], tids[one["to"]["track"]], one["from_ts"], one["to_ts"])
            for one in viewer.get("arrows", start=0, end=1000)["arrows"]] == [("3", "2", "720", "720"),
                                                                              ("2", "1", "750", "900")]


def test_sql_only_reads_and_can_be_stopped(view, tmp_path):
    viewer = view(EXAMPLE)
    viewer.refusal("sql", "pragma hard_heap_limit = 1")
    for sql in (f"attach '{tmp_path}/made' as a", f"vacuum into '{tmp_path}/made'", "create table t(a)", "pragma x",
                "delete from gc", "select load_extension('x')", "select zeroblob(1e9)", "selec", ""):
        viewer.refusal("sql", sql)
    assert list(tmp_path.iterdir()) == []
    assert "stopped after 50.0 ms" in viewer.refusal("sql", FOREVER, limit_ms=50)
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(viewer.refusal, "sql", FOREVER, id=5)
        assert viewer.get("tracks")["tracks"] and not endless.done()
        viewer.get("cancel", "", id=5)
        assert endless.result() == "the query was cancelled"
    many = viewer.get("sql", "select id from event")
    assert (len(many["rows"]), many["omitted"]) == (10000, 1)
    assert viewer.ask("/api/sql", "select '=1' a, 2 b", csv=1).body == b"a,b\n'=1,2\n"


def test_bad_requests_are_refused_and_the_server_lives(view):
    viewer, chance = view(EXAMPLE, "--against", EXAMPLE), random.Random(8)
    assert [viewer.ask("/absent").status, viewer.ask("/api/sql").status] == [404, 405]
    assert "1 MB" in viewer.refusal("sql", "x" * 2**21)
    host, port = viewer.address.split(":")
    with socket.create_connection((host, port)) as raw:
        raw.sendall(b"\xff\0 nonsense\r\n\r\n")
    start = int(viewer.get("trace")["start_ts"])
    odd = ["", "-1", "x", "1e9", 2**31, 2**32 - 1, 2**62, -2**62 + 1, 2**63 - 1, "0.0.0", "9.9.99999", "1,2,", "\0é"]
    commands = {"gc": "sizes", "top": "functions", "tree": "callers", "why": "details", "cores": "split",
                "diff": "tree", "frames": "worst", "tasks": "edges", "runtime": "intervals", "view": "x"}

    def ask(parameters):
        return viewer.ask(f"/api/{parameters.pop('route')}", **parameters).status
    requests = []
    for _ in range(400):
        command = chance.choice(list(commands))
        sound = {"start": start, "end": start + 10**9, "width": 100, "levels": "0.0", "place": "0.0.0", "text": "a",
                 "ts": start, "dur": 5, "command": command, "tables": f"headline,{commands[command]}", "utids": "1",
                 "function": "Main"}
        for name in chance.sample([*sound, "slice_id", "upid", "interval", "limit", "weight", "frame", "depth"], 3):
            sound[name] = chance.choice([*odd, None])
        requests.append({"route": chance.choice(["tiles", "bar", "arrows", "search", "locate", "run", "run", "run"]),
                         **{name: value for name, value in sound.items() if value is not None}})
    with ThreadPoolExecutor(4) as pool:
        building = pool.submit(viewer.get, "sql", "select count(*) from event, why(0)")
        assert set(pool.map(ask, requests)) == {200, 400} and building.result()["rows"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def test_the_html_report_stands_alone():
    page = Page(run("report", EXAMPLE, "--format", "html").stdout)
    assert all(row["message"] in page.text for row in tables("report", EXAMPLE)["findings"])
    assert "svg" in page.tags and not page.tags & {"script", "link", "img"}
    assert not {name for name, _ in page.attributes} & {"src", "href"}
    hottest = tables("top", EXAMPLE, "--kind", "managed")["functions"][0]
    assert ("title", f"{hottest['function']}: {hottest['self_share']:.1%}") in page.attributes


def test_text_in_the_html_report_stays_text(save):
    nasty = "\"'><script>x</script><img src=x onerror=y>&amp;"
    t = Nettrace()
    t.process(nasty)
    t.throw(5, nasty, nasty)
    t.sample(6, ["N." + nasty])
    page = Page(run("report", save(t, "input" if IS_WINDOWS else "<img>"), "--format", "html").stdout)
    assert nasty in page.text and not page.tags & {"script", "img"}
    assert ("title", f"N.{nasty}(): 100%") in page.attributes


def test_the_html_report_has_evidence_routes_and_the_times_of_its_range(save):
    page = run("report", save(load(200_000)), "--time", "100ms..500ms", "--format", "html").stdout
    assert "<caption>The time of GET /checkout/{id}</caption>" in page and "s3cr3t" not in page
    assert re.search(r"<tr class=blamed>.*Shipping.Quote waits for GET /rates/\{id\} on db:80", page)
    assert re.search(r"<h2>Routes</h2>.*<td class=number>3.00 ms</td><td>GET</td><td>/cart/\{id\}</td>", page, re.S)
    assert set(re.findall(r"<small><span>(.*?)</span>.*<span>(.*?)</span></small>", page)) == {("100 ms", "500 ms")}


def test_a_request_cannot_choose_where_source_is_read(view):
    asked = dict(command="source", tables="summary", function="append_row", weight="wall")
    known = ROOT / "bench/workloads/causes/known"
    assert str(known) not in str(view(recording("journal")).get("run", **asked, source=known))
    assert str(known) in str(view(recording("journal"), "--source", known).get("run", **asked))


@pytest.mark.parametrize("name", ["importer", "site", "thumbs", "ledger"])
def test_the_steps_of_the_run_cover_it_once(name):
    [whole] = tables("why", recording(name), "--run")["subject"]
    steps = [step for step in tables("why", recording(name), "--run", "--table", "steps")["steps"] if not step["depth"]]
    ends = [whole["ts"]] + [step["ts"] + step["dur"] for step in steps]
    assert [step["ts"] for step in steps] + [whole["ts"] + whole["dur"]] == ends


def test_a_path_is_asked_for_by_many_at_once_and_a_bad_one_is_refused(view, save):
    viewer = view(save(load()))
    with ThreadPoolExecutor(4) as pool:
        durs = list(pool.map(lambda row: viewer.get("path", path=f"request.{row}")["dur"], [0, 1] * 10))
    assert durs == ["3000000", "2000000"] * 10
    for path in "request.999999", "frame.0", "request.", "", "run", "x":
        viewer.refusal("path", path=path)
    viewer.refusal("step", path="request.0", depth=0, ts=10**12)
    viewer.refusal("finding", rank=99)
    viewer.refusal("sql", "select 1", order=1)
    viewer.refusal("search", text="a", start=0, skipped="xyz")


def test_a_sorted_result_is_the_first_rows_of_the_whole(view):
    sql = ("with recursive n(i) as (select 1 union all select i + 1 from n where i < 50000) "
           "select iif(i % 9 = 0, null, iif(i % 2, i * 7919 % 50021, 'r' || i)) from n")
    cells = [None if i % 9 == 0 else i * 7919 % 50021 if i % 2 else f"r{i}" for i in range(1, 50001)]
    cells.sort(key=lambda cell: (0, 0) if cell is None else (1 + isinstance(cell, str), cell))
    viewer = view(EXAMPLE)
    assert [cell for cell, in viewer.get("sql", sql, order=0)["rows"]] == cells[:10000]
    assert [cell for cell, in viewer.get("sql", sql, order=0, descending=1)["rows"]] == cells[:-10001:-1]
