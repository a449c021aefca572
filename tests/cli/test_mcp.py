"""weft mcp, message by message. web/tests/mcp.test.js has it talk to the protocol's own client."""
import json
import os
import re
import shutil
import subprocess
import threading

import pytest

from harness import EXAMPLE, ROOT, WEFT, needs_linux, refusal, run, tables
from test_lines import speedscope
from test_view import FOREVER

META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
TOOLS = "report why top tree source requests diff tables query".split()
RECORDINGS = sorted(ROOT.glob("tests/recordings/*.zip")) + [EXAMPLE, ROOT / "examples/game.capture.gz"]


def request(number, method, meta=META, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": {"_meta": meta, **params}}).encode()


def seeds():
    calls = [("report", {}), ("top", {"time": "..1s", "limit": 2}), ("query", {"sql": "select * from slice"}),
             ("report", {"subject": "slices", "options": {"name": "*"}}), ("why", {"table": "causes"})]
    return [request(1, "initialize", {}), request(1, "tools/list"), request(1, "server/discover"),
            *(request(1, "tools/call", name=name, arguments={"trace": "zones-1.zones.zst", **more}) for name,
              more in calls)]


class Server:
    def __init__(self, *words, **options):
        self.process = subprocess.Popen([WEFT, "mcp", *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.deadline = threading.Timer(120, self.process.kill)
        self.deadline.start()

    def send(self, line):
        self.process.stdin.write(line + b"\n"), self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, line):
        self.send(line)
        return self.receive()

    def call(self, tool, fails=False, **arguments):
        result = self.ask(request(1, "tools/call", name=tool,
                                  arguments=json.loads(json.dumps(arguments, default=str))))["result"]
        assert result["isError"] == fails, result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        self.size = len(result["content"][0]["text"].encode())
        return result["structuredContent"]["error"] if fails else result["structuredContent"]


@pytest.fixture
def serve():
    """Each server must end well with its input, and have nothing more to say."""
    started = []

    def start(*words, **options):
        started.append(Server(*words, **options))
        return started[-1]
    yield start
    for server in started:
        server.deadline.cancel()
        assert (server.process.communicate(timeout=60)[0], server.process.returncode) == (b"", 0)


def dicts(table):
    return [dict(zip(table["columns"], row)) for row in table["rows"]]


def test_the_tools_have_the_options_of_their_help(serve):
    tools = {tool["name"]: tool for tool in serve().ask(request(1, "tools/list"))["result"]["tools"]}
    assert list(tools) == TOOLS and all(tool["annotations"]["readOnlyHint"] for tool in tools.values())
    own = run("tree", "--help").stdout.partition("\nOptions")[2].partition("Shared options")[0]
    properties = tools["tree"]["inputSchema"]["properties"]
    assert {*re.findall(r"^  --([\w-]+)", own, re.M), "trace", "time"} <= set(properties)
    assert [properties[name]["type"] for name in ("depth", "bottom-up", "min")] == ["integer", "boolean", "number"]


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.name)
def test_answers_are_small_and_each_finding_s_call_works(serve, path):
    server = serve(ROOT)
    findings = server.call("report", trace=path)["findings"]
    assert [finding["message"] for finding in findings] == [row["message"]
                                                            for row in tables("report", path)["findings"][:4]]
    sizes = [server.size]
    for tool, arguments in [*((finding["next"]["tool"], finding["next"]["arguments"]) for finding in findings),
                            *((tool, {"trace": path})
                              for tool in ("why", "top", "tree", "source", "requests", "tables"))]:
        answer = server.call(tool, **arguments)
        sizes.append(server.size)
        assert "losses" in answer and not answer.get("headline", "").startswith("Nothing matches")
    assert max(sizes) < 7500
    if findings and "lines" in findings[0]:
        lines = dicts(server.call("source", **findings[0]["lines"]["arguments"])["tables"]["lines"])
        assert findings[0]["line"] in [row.get("line") for row in lines if row.get("total")]


def test_what_was_left_out_can_be_had(serve):
    server, whole = serve(ROOT), tables("top", EXAMPLE, "--time", "100ms..")["functions"]
    [left] = [entry for entry in server.call("top", trace=EXAMPLE, time="100ms..", limit=2)["left_out"]
              if entry["table"] == "functions"]
    assert (left["rows_shown"], left["rows_in_all"]) == (2, len(whole))
    rows = dicts(server.call("top", trace=EXAMPLE, time="100ms..", **left["call_again_with"])["tables"]["functions"])
    assert [(row["function"], row["self"]) for row in rows] == [(row["function"], row["self"]) for row in whole[:50]]
    huge = server.call("query", trace=EXAMPLE, sql="select hex(zeroblob(99999)), * from event", limit=10**6)
    assert server.size < 61000 and "LIMIT and OFFSET" in huge["left_out"][0]["advice"]


def test_a_changed_trace_is_loaded_again_and_its_losses_are_told(serve, save, tmp_path):
    server, content = serve(cwd=tmp_path), EXAMPLE.read_bytes()

    def asked():
        answer = server.call("query", trace="input", sql="select count(*), 9007199254740993 from event")
        return answer["tables"]["rows"]["rows"][0], [loss["name"] for loss in answer["losses"]]
    save(content)
    assert asked() == ([22445, "9007199254740993"], [])  # as TraceEvent counts them
    save(content[:len(content) // 2])
    [count, _], losses = asked()
    assert 0 < count < 22445 and "truncated" in losses
    assert "cut short" in json.dumps(server.call("diff", before="input", after=["input"])["losses"])


@pytest.mark.parametrize("tool, arguments, advice", [
    ("top", {}, "`trace` takes the path"), ("top", {"trace": EXAMPLE, "limt": 1}, "this call takes category"),
    ("top", {"trace": EXAMPLE, "weight": "x"}, "samples|bytes"), ("tree", {"trace": EXAMPLE, "hot-path": "no"},
                                                                  "true or false"),
    ("top", {"trace": EXAMPLE, "output": "x"}, "no argument `output`"), ("report", {"trace": EXAMPLE, "rules": "x"},
                                                                         "no argument"),
    ("source", {"trace": EXAMPLE, "source": "/"}, "no argument"), ("report", {"trace": EXAMPLE, "subject": "baseline"},
                                                                   "gc, allocs"),
    ("top", {"trace": EXAMPLE, "process": "none"}, "the trace has"), ("top", {"trace": "README.md"}, "no format"),
    ("query", {"trace": EXAMPLE, "sql": "select 1; select 2"}, "one SELECT"),
    ("top", {"trace": "-"}, "is not there"), ("query", {"trace": EXAMPLE, "sql": "select * from slce"},
                                              "did you mean 'slice'"),
    *(("query", {"trace": EXAMPLE, "sql": sql}, "SQL") for sql in
      ("create table t(a)", "attach 'x' as x", "vacuum into 'x'", "pragma temp_store_directory='.'",
       "select load_extension('x')"))])
def test_a_bad_call_says_how_to_mend_it(serve, tool, arguments, advice):
    server = serve(cwd=ROOT)
    assert advice in server.call(tool, fails=True, **arguments)
    assert server.call("tables", name="gc")["tables"]["columns"]["rows"] and not (ROOT / "x").exists()


def test_bad_messages_are_refused_and_the_server_lives(serve):
    server = serve()
    for line, code in [(b"{", -32700), (b'"\xff"', -32700), (b"[]", -32600), (b" " * (2 << 20) + b"{}", -32600),
                       (request(None, "ping"), -32600), (request(1, "resources/list"), -32601),
                       (request(1, "tools/call", name="record"), -32602), (request(1, "server/discover", {}), -32602),
                       (request(1, "tools/list", {**META, "io.modelcontextprotocol/protocolVersion": "1900-01-01"}),
                        -32022)]:
        assert server.ask(line)["error"]["code"] == code, line[:80]
    server.send(b'\r\n{"jsonrpc": "2.0", "method": "notifications/initialized"}')
    assert server.ask(b"\xef\xbb\xbf" + request("a", "ping", {}) + b"\r") == {"jsonrpc": "2.0", "id": "a", "result": {}}


@needs_linux
def test_it_reads_only_under_its_folders(serve, save, tmp_path):
    inside = tmp_path / "in"
    (inside / "folder").mkdir(parents=True), (tmp_path / "in2").mkdir()
    outside, secret = shutil.copy(EXAMPLE, tmp_path / "in2/trace"), save(b"secret\nsecret", "main.c")
    for name, target in ("link", outside), ("folder/link", outside), ("up", tmp_path), ("main.c", secret):
        (inside / name).symlink_to(target)
    os.mkfifo(inside / "pipe")
    server = serve(inside)
    for path in outside, "../in2/trace", "link", "folder", "up/in2/trace":
        assert "outside the folders" in server.call("report", fails=True, trace=path)
        assert "outside the folders" in server.call("diff", fails=True, before=path, after=path)
    assert "neither a file nor a folder" in server.call("report", fails=True, trace="pipe")
    save(speedscope(secret), "in/profile")
    assert "secret" not in json.dumps(server.call("source", trace="profile"))
    (inside / "main.c").unlink(), save(b"mine\nmine", "in/main.c")
    assert "mine" in json.dumps(server.call("source", trace="profile")["tables"]["lines"])


def test_a_long_call_tells_of_progress_and_can_be_cancelled(serve):
    server = serve(ROOT)
    for number in 1, 2:
        server.send(request(number, "tools/call", {**META, "progressToken": "p"}, name="query",
                            arguments={"trace": str(EXAMPLE), "sql": FOREVER}))
    steps = [server.receive()["params"] for _ in range(3)]
    assert [step["progress"] for step in steps] == [1, 2, 3] and steps[2]["message"] == "querying"
    for number in 2, 1:
        server.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/cancelled",
                                "params": {"requestId": number}}).encode())
    server.send(request(3, "tools/call", name="report", arguments={"trace": str(EXAMPLE)}))
    while "id" not in (message := server.receive()):
        continue
    assert message["id"] == 3 and message["result"]["structuredContent"]["findings"]


def test_the_page_s_calls_work(serve):
    setting, calls = re.findall(r"```json\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.S)
    server = serve(*json.loads(setting)["mcpServers"]["weft"]["args"][1:], cwd=ROOT)
    for call in map(json.loads, calls.splitlines()):
        answer = server.call(call["name"], **call["arguments"])
        assert answer.get("findings") or answer["tables"]


def test_wrong_usage():
    assert "is not a folder" in refusal("mcp", EXAMPLE, status=2) and "each call" in refusal("mcp", "--time=1s..",
                                                                                             status=2)
