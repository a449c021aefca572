"""OpenTelemetry's and Jaeger's spans: their forms, their critical paths, and the findings."""
import gzip
import json
import re
import struct
import tarfile
from collections import Counter
from dataclasses import replace

import pytest

import test_perfetto
import test_profiles
from harness import ROOT, health, pick, prose, query, refusal, run, tables, value
from protobuf import varint
from span_traces import ZERO, Spans, in_snake_case, shop

MS = 10**6
SPANS = """select p.name, s.name, kind, (ts - {}) / 1e6, dur / 1e6, (select name from slice where id =
    (select slice_id from span where id = n.parent_id)) as parent, failed, trace_id
    from span n join slice s on s.id = slice_id join process p on p.upid = n.upid order by ts, dur desc""".format(ZERO)


def small():
    t = Spans()
    root = t.serve(None, "front", "/cart/{id}", 0, 50)
    t.query(t.call(root, "carts", "/load", 10, 40, way=2), "carts", 15, 35.5, error="no such table")
    t.add(None, "mailer", "send", 60, 70, "consumer", links=[root], events=[(61, "retry", {"count": 2})])
    return t


def dumped(document, **options):
    return json.dumps(document, **options).encode()


def forms(t):
    otlp, generic, jaeger = {"resourceSpans": t.groups()}, {"resourceSpans": t.groups(True)}, t.jaeger()
    lone = [{**span, "process": trace["processes"][span["processID"]]} for trace in jaeger for span in trace["spans"]]
    return {
        "otlp document": dumped(otlp, indent=2),
        "otlp lines": bytes(t),
        "otlp lines after metrics": b'{"resourceMetrics":[{"scopeMetrics":[]}]}\r\n' + bytes(t),
        "otlp with no line ends": bytes(t).replace(b"}\n", b"}"),
        "otlp with no indent": dumped(otlp, indent=0),
        "otlp in an array": b"\xef\xbb\xbf" + dumped([{"resourceSpans": [group]} for group in t.groups()]),
        "otlp with numbers": re.sub(rb'"(\d{19})"', rb"\1", bytes(t)),
        "otlp with points": re.sub(rb'("kind":\d)', rb"\1.0", bytes(t)),
        "otlp with capital ids": re.sub(rb'"fbff\w+"', lambda found: found[0].upper(), bytes(t)),
        "otlp from a generic encoder": dumped(generic),
        "otlp with escapes": dumped(generic).replace(b"=", b"\\u003d").replace(b"/", b"\\/"),
        "otlp in snake case": in_snake_case(json.dumps(generic)).encode(),
        "otlp with the resource last": dumped(json.loads(json.dumps(otlp).replace(
            "scopeSpans", "instrumentationLibrarySpans")), sort_keys=True),
        "otlp from Tempo": dumped({"batches": t.groups(True)}),
        "otlp from Tempo's second API": dumped({"trace": generic, "metrics": {}}),
        "otlp from Jaeger's third API": b"\n".join(dumped({"result": {"resourceSpans": [one]}}) for one in t.groups()),
        "otlp protobuf": b"".join(t.messages()),
        "otlp protobuf of libraries": b"".join(t.messages("f1000")),
        "otlp protobuf with lengths": b"".join(struct.pack(">I", len(one)) + one for one in t.messages()),
        "otlp protobuf of gRPC": b"".join(struct.pack(">BI", 0, len(one)) + one for one in t.messages()),
        "otlp protobuf with varints": b"".join(varint(len(one)) + one for one in t.messages()),
        "otlp in gzip": gzip.compress(b"".join(t.messages())),
        "jaeger API": dumped({"data": jaeger, "total": 0, "errors": None}, indent=1),
        "jaeger with the processes first": dumped(jaeger, sort_keys=True),
        "jaeger bare traces": b"\n".join(map(dumped, jaeger)),
        "jaeger lone spans": b"\n".join(map(dumped, lone))}


def seeds(name):
    return [content for form, content in forms(small()).items() if form.startswith(name) and "gzip" not in form] + [
        forms(shop(calls=12))["otlp protobuf" if name == "otlp" else "jaeger API"]]


def path_of(trace, *words):
    return [(row["dur"] / MS, row["object"]) for row in tables("why", trace, "--table", "steps", *words)["steps"]]


def findings(trace, columns="rule severity culprit"):
    return pick(tables("report", trace, "--table", "findings")["findings"], columns)


def first_message(trace):
    return value(trace, "select message from finding where rank = 1")


@pytest.mark.parametrize("form", forms(small()))
def test_each_form_gives_the_same_spans(save, form):
    path, first, second = save(forms(small())[form]), "fbff00000000000100000000000000ab", \
        "fbff00000000000500000000000000ab"
    assert value(path, "select format from source") == form.split()[0]
    assert query(path, SPANS) == [("front", "GET /cart/{id}", "server", 0, 50, None, 0, first),
                                  ("front", "GET /load on carts", "client", 10, 30, "GET /cart/{id}", 0, first),
                                  ("carts", "GET /load", "server", 12, 26, "GET /load on carts", 0, first),
                                  ("carts", "SELECT carts", "client", 15, 20.5, "GET /load", 1, first),
                                  ("mailer", "send", "consumer", 60, 10, None, 0, second)]
    assert query(path, "select direction, name, path, parent_id from request") == [
        ("in", "GET /cart/{id}", "/cart/77", None), ("out", "GET /load on carts", "/load", 0),
        ("in", "GET /load", "/load", 1), ("out", "SELECT carts", None, 2)]
    assert query(path, "select slice_out, slice_in from flow order by 1") == [(0, 4), (1, 2)]
    assert query(path, "select extract_arg(arg_set_id, 'span_id'), extract_arg(arg_set_id, 'events[0].count'), "
                 "extract_arg(arg_set_id, 'events[0].time') from slice where name = 'send'") == [
        ("fbff000000000005", 2, ZERO + 61 * MS)]
    assert health(path) == ({"unknown_packet": 1} if "metrics" in form else {})


@pytest.mark.parametrize("form", ["otlp lines", "otlp protobuf"])
def test_attributes_are_arguments(save, form):
    t = Spans()
    attributes = {"text": 'é"\n', "int": -3, "real": 0.5, "yes": True, "list": [1, "a"], "map": {"k": [False]}}
    t.add(None, "app", "work", 0, 1, attributes=attributes, error="broke")
    [row] = tables("slices", save(forms(t)[form]), "--table", "longest")["longest"]
    assert row["args"] == {**attributes, "trace_id": "fbff00000000000100000000000000ab", "span_id": "fbff000000000001",
                           "otel.status_code": "ERROR", "otel.status_description": "broke", "service.name": "app"}


@pytest.mark.parametrize("kind, attributes, expected", [
    ("server", {"http.method": "PUT", "http.target": "/a/123?key=secret", "http.status_code": 503},
     ("PUT /a/{id}", "/a/123", None, 503, 1)),
    ("server", {"http.method": "GET", "http.url": "https://me/a#b", "http.route": "a", "http.status_code": "200"},
     ("GET /a", "/a", None, 200, 0)),
    ("client", {"http.request.method": "GET", "url.full": "http://me:secret@far:81?key=secret"},
     ("GET / on far:81", "/", "far:81", None, 0)),
    ("client", {"http.method": "GET", "http.target": "/b", "net.peer.name": "far", "net.peer.port": 82},
     ("GET /b on far:82", "/b", "far:82", None, 0)),
    ("client", {"rpc.system": "grpc", "server.address": "far", "server.port": 83},
     ("its name on far:83", None, "far:83", None, 0)),
    ("client", {"db.system": "redis", "peer.service": "cache"}, ("its name on cache", None, "cache", None, 0)),
    ("server", {"rpc.system": "grpc", "server.address": "me"}, ("its name", None, None, None, 0))])
def test_old_and_new_conventions_name_a_request(save, kind, attributes, expected):
    t = Spans()
    t.add(None, "app", "its name", 0, 1, kind, attributes)
    for form in "otlp lines", "otlp protobuf", "jaeger API":
        assert query(save(forms(t)[form]), "select name, path, host, status, failed from request") == [expected]


def test_files_of_several_services_are_one_trace(save):
    t = shop(1)
    files = [save(t.of("stock"), "a"), save(t.of("front").messages()[0], "b"), save(t.of("orders"), "c")]
    assert path_of(*files) == path_of(save(t)) == [
        (1, "front: GET /checkout"), (1, "front: GET /orders/{id} on orders"), (1, "orders: GET /orders/{id}"),
        (5, "orders: price"), (1, "orders: GET /stock/{id} on stock"), (1, "stock: GET /stock/{id}"),
        (10, "stock: SELECT stock"), (1, "stock: GET /stock/{id}"), (1, "orders: GET /stock/{id} on stock"),
        (1, "orders: GET /orders/{id}"), (1, "front: GET /orders/{id} on orders"), (1, "front: GET /checkout")]
    assert health(files[0]) == {"missing_parent": 1}


@pytest.mark.parametrize("children, expected", [
    ([(10, 60), (20, 90)], [(10, ""), (10, "0"), (70, "1"), (10, "")]),
    ([(10, 90), (20, 60)], [(10, ""), (80, "0"), (10, "")]),
    ([(0, 95), (0, 50), (50, 100)], [(50, "1"), (50, "2")]),
    ([(0, 50.5), (50, 100)], [(50, "0"), (50, "1")]),
    ([(10, 30), (20, 500)], [(10, ""), (20, "0"), (70, "")]),
    ([(10, 102)], [(10, ""), (90, "0")]),
    ([(120, 130), (40, 40)], [(100, "")])],
    ids=["the last to end", "one within another", "one that ends as the next starts", "rounded starts",
         "not waited for", "a little too long", "after the end, or of no length"])
def test_the_path_through_children(save, children, expected):
    t = Spans()
    root = t.serve(None, "app", "/", 0, 100)
    for number, (start, end) in enumerate(children):
        t.add(root, "app", str(number), start, end)
    assert path_of(save(t)) == [(dur, f"app: {name or 'GET /'}") for dur, name in expected]


def test_a_span_that_outlives_its_parent_holds_up_the_one_above(save):
    t = Spans()
    t.add(t.add(t.serve(None, "app", "/", 0, 100), "app", "middleware", 0, 10), "app", "handler", 10, 95)
    assert path_of(save(t)) == [(10, "app: middleware"), (85, "app: handler"), (5, "app: GET /")]


def test_a_call_that_times_out_is_followed_until_it_does(save):
    t = Spans()
    server = t.call(t.serve(None, "app", "/", 0, 100), "far", "/slow", 0, 100, error="timeout")
    server.end = 300
    t.query(server, "big", 1, 299)
    assert path_of(save(t), "--request", 0) == [(1, "app: GET /slow on far"), (99, "far: SELECT big")]
    assert health(save(t)) == {}


@pytest.mark.parametrize("sign", ["an error", "no status"])
def test_a_server_whose_caller_hangs_up_was_still_waiting(save, sign):
    t = Spans()
    server = t.call(t.serve(None, "web", "/a", 0, 62), "api", "/b", 0, 60)
    server.end = 60.5
    if sign == "an error":
        t.all[1].error = "aborted"
    else:
        server.attributes["http.response.status_code"] = 200
    t.query(t.add(server, "api", "handler", 2, 60.5), "orders", 3, 203)
    assert path_of(save(t), "--request", 0) == [(1, "web: GET /b on api"), (1, "api: GET /b"), (1, "api: handler"),
                                                (57, "api: SELECT orders"), (2, "web: GET /a")]
    if sign == "an error":
        t.all[0].error = "timeout"
        assert first_message(save(t)).endswith(
            "begins in web, in GET /b on api, whose time is mostly in api, waiting for SELECT orders.")


@pytest.mark.parametrize("start, said", [
    (10, "app either works or waits for SELECT audit, which outlives the span, in GET /: 200 ms."),
    (190, "app spends its own time in GET /, outside any span that it waits for: 200 ms.")])
def test_own_time_beside_a_child_that_outlives_it_is_in_doubt(save, start, said):
    t = Spans()
    t.query(t.serve(None, "app", "/", 0, 200), "audit", start, 900)
    assert first_message(save(t)).startswith(said)


def streamed(end):
    """The call ends at 22 ms, and its server at 300 ms."""
    t = Spans()
    server = t.call(t.serve(None, "web", "/a", 0, end), "api", "/b", 2, 22)
    server.end = 300
    t.query(server, "rows", 25, 298)
    return t


def test_a_caller_waits_for_the_body_after_its_call_has_ended(save):
    path = save(streamed(305))
    assert path_of(path, "--request", 0) == [(2, "web: GET /a"), (1, "web: GET /b on api"), (22, "api: GET /b"),
                                             (273, "api: SELECT rows"), (2, "api: GET /b"), (5, "web: GET /a")]
    assert findings(path) == [("slow_call", "warning", "SELECT rows")]
    assert query(path, "select self_dur / 1000000 from slice") == [(7,), (1,), (24,), (273,)]


def test_a_caller_that_ends_or_moves_on_does_not_wait_for_the_body(save):
    start = [(2, "web: GET /a"), (1, "web: GET /b on api"), (19, "api: GET /b")]
    assert path_of(save(streamed(30)), "--request", 0) == start + [(8, "web: GET /a")]
    t = streamed(305)
    t.query(t.all[0], "next", 22, 305)
    assert path_of(save(t), "--request", 0) == start + [(283, "web: SELECT next")]


def test_messages_and_followers_are_not_waited_for(save):
    t = Spans()
    root = t.serve(None, "app", "/", 0, 100)
    t.add(t.add(root, "app", "publish", 10, 50, "producer"), "worker", "process", 20, 40, "consumer")
    t.add(root, "app", "audit", 60, 90, follows=True)
    path = save(forms(t)["jaeger API"])
    assert path_of(path) == [(10, "app: GET /"), (40, "app: publish"), (50, "app: GET /")]
    assert query(path, "select kind, name from operation") == [("request", "GET /"), ("activity", "process")]


def test_both_sides_of_a_call_may_share_an_id(save):
    t = shop(1)
    expected = path_of(save(t))
    client, server, below = t.all[-3:]
    server.id = below.parent = client.id
    server.parent = client.parent
    assert path_of(save(t)) == expected and health(save(t)) == {}


@pytest.mark.parametrize("skew", [-5000, -3, 30, 5000])
def test_a_skewed_service_is_moved_into_its_calls(save, skew):
    t = shop(2)
    expected = query(save(t), SPANS)
    for span in t.of("orders").all:
        span.start, span.end = span.start + skew, span.end + skew
    assert query(save(t), SPANS) == expected
    assert health(save(t)) == {"clock_skew": 2}
    assert query(save(t), "select distinct p.name, shift, repaired from span n join slice s on s.id = slice_id "
                 "join process p on p.upid = n.upid where shift") == [("orders", -skew * MS, 1)]


def test_work_after_the_answer_is_no_skew(save):
    t = Spans()
    for zero in range(0, 3000, 1000):
        server = t.call(t.serve(None, "web", "/a", zero, zero + 100), "api", "/b", zero + 10, zero + 90)
        server.start, server.end = zero + 50, zero + 100
    assert health(save(t)) == {} and query(save(t), "select distinct shift from span") == [(0,)]
    assert path_of(save(t), "--request", 0) == [
        (10, "web: GET /a"), (40, "web: GET /b on api"), (40, "api: GET /b"), (10, "web: GET /a")]


def test_a_server_that_fitted_its_call_moves_with_it(save):
    t = Spans()
    middle = t.call(t.serve(None, "web", "/a", 0, 100), "api", "/b", 0, 20)
    t.call(middle, "far", "/c", 2, 18)
    for span in t.all[2:]:
        span.start, span.end = span.start + 30, span.end + 30
    assert query(save(t), "select shift / 1000000 from span") == [(0,), (0,), (-30,), (-30,), (-30,)]


def test_copies_and_circles(save):
    t = small()
    expected = query(save(t), SPANS)
    twice = save(bytes(t) + bytes(t.of("carts")))
    assert query(twice, SPANS) == expected and health(twice) == {"duplicate_span": 2}
    t.all[0].parent, t.all[4].parent = t.all[3].id, t.all[4].id
    assert query(save(t), SPANS) == expected and health(save(t)) == {"missing_parent": 2}


def test_slices_nest_and_have_their_own_time(save):
    t = Spans()
    root = t.serve(None, "app", "/", 0, 100)
    t.query(root, "a", 10, 50), t.query(root, "b", 20, 60), t.query(t.call(root, "far", "/", 70, 90), "c", 75, 85)
    t.serve(None, "app", "/", 30, 40), t.serve(None, "app", "/", 100, 110)
    assert query(save(t), "select name, track_id, depth, self_dur / 1000000 from slice") == [
        ("GET /", 0, 0, 30), ("SELECT a", 0, 1, 40), ("SELECT b", 1, 0, 40), ("GET /", 2, 0, 10),
        ("GET / on far", 0, 1, 2), ("GET /", 3, 0, 8), ("SELECT c", 3, 1, 10), ("GET /", 2, 0, 10)]
    names = tables("slices", save(t), "--time", "55ms..80ms")["names"]
    assert {row["name"]: row["self_dur"] / MS for row in names} == {
        "GET /": 10 + 4, "GET / on far": 1, "SELECT b": 5, "SELECT c": 5}


def test_a_chain_of_any_depth(save):
    t, parent = Spans(), None
    for depth in range(20_000):
        parent = t.add(parent, "app", "down", depth, 40_000 - depth, "server" if depth % 2 else "internal")
    assert value(save(t), "select sum(dur) from why(0)") == 40_000 * MS


@pytest.mark.parametrize("form", ["otlp document", "otlp lines", "otlp protobuf", "otlp protobuf with lengths",
                                  "jaeger API"])
def test_a_cut_file_keeps_its_whole_spans(save, form):
    content = forms(small())[form]
    path = save(content[:content.index(b"SELECT carts")])
    assert value(path, "select count(*) from slice") == 3
    assert health(path) == {"truncated": 1, **({"unknown_id": 3} if "jaeger" in form else {})}


@pytest.mark.parametrize("between", [b"\n", b""])
def test_reading_goes_on_after_a_cut_line(save, between):
    first, second, third = bytes(small()).splitlines(True)
    path = save(first + second[:second.index(b"SELECT carts")] + between + third)
    assert query(path, "select name from slice") == [
        ("GET /cart/{id}",), ("GET /load on carts",), ("GET /load",), ("send",)]
    assert health(path) == {"damaged": 1}


def test_impossible_times(save):
    t = small()
    t.all[3].end, t.all[4].start = 1, -ZERO // MS
    assert query(save(t), "select dur / 1000000, repaired from slice") == [(50, 0), (30, 0), (26, 0), (0, 1)]
    assert health(save(t)) == {"time_clamped": 1, "bad_event": 1}


@pytest.mark.parametrize("content, said", [
    (b'{"resourceSpans":[]}', "has no spans"), (b'{"resourceLogs":[{"scopeLogs":[]}]}', "only metrics or logs"),
    (bytes(small())[:200], "cut short before the end of its first span"),
    (b'{"data":[{"spans":[{"start":1,"label":"word"}]}]}', "not like a trace")])
def test_refusals(save, content, said):
    assert said in refusal("info", save(content), status=3)


def test_other_formats_keep_their_files(save):
    event = {"ph": "X", "ts": 1, "dur": 2, "name": "a", "args": {"resourceSpans": small().groups()}}
    for name, content in [("chrome", dumped([event])), ("chrome", dumped({"traceEvents": [event]})),
                          ("perfetto", test_perfetto.busy()), ("pprof", test_profiles.pprof())]:
        assert value(save(content), "select format from source") == name
    t = Spans([replace(small().all[0], attributes={"note": '[{"ph":"X","ts":1},{"ph":"X","ts":2}]'})])
    assert value(save(t), "select format from source") == "otlp"


def test_a_slow_query_two_services_down(save):
    path = save(shop(query=lambda i: 185))
    assert findings(path) == [("slow_call", "warning", "SELECT stock")]
    assert first_message(path) == (
        "stock waits for SELECT stock (as in SELECT * FROM stock WHERE a = ? AND b2 = ?), for 185 ms a request. "
        "That is 92.5% of the critical path of GET /checkout in front, whose p99 is 200 ms against a median of 200 ms.")
    assert query(path, "select name, stake_dur, cause from finding join process using (upid)") == [
        ("stock", 4 * 185 * MS, "wait")]
    assert "took 200 ms against a median of 200 ms: 185 ms in stock, waiting for SELECT stock." in prose("why", path)
    assert "92.5% of its critical path is in stock, waiting for SELECT stock." in prose("requests", path)


def test_a_query_that_is_slow_now_and_then(save):
    path = save(shop(50, query=lambda i: 400 if i % 25 == 7 else 10))
    assert "for 400 ms in each of 2 of 50 requests" in first_message(path)
    assert pick(tables("requests", path, "--route", "/checkout")["tails"], "extra_dur what function") == [
        (390 * MS, "call", "stock: SELECT stock")]
    assert findings(save(shop(50, query=lambda i: 400 if i == 0 else 10))) == [("slow_call", "info", "SELECT stock")]


def test_calls_in_a_row_are_blamed_on_the_caller(save):
    path = save(shop(calls=20))
    assert findings(path, "rule severity stake_dur") == [("repeated_calls", "warning", 4 * 20 * 14 * MS)]
    assert first_message(path).startswith("orders calls GET /stock/{id} on stock 20 times in a row, for 280 ms a "
                                          "request, mostly in stock, waiting for SELECT stock. That is 96.2%")


def test_calls_side_by_side_are_not_in_a_row(save):
    t = Spans()
    root = t.serve(None, "app", "/", 0, 60)
    for i in range(20):
        t.query(root, "item", 2 * i, 2 * i + 20)
    assert findings(save(t)) == [("slow_call", "info", "SELECT item")]


def test_own_time_and_time_on_the_way(save):
    assert findings(save(shop(price=180)), "rule severity culprit file line") == [
        ("span_time", "warning", "price", "price.js", 12)]
    assert findings(save(shop(way=90))) == [("slow_transit", "warning", "GET /stock/{id} on stock")]
    assert findings(save(shop())) == [("slow_call", "info", "SELECT stock")]


def test_a_missing_span_is_not_taken_for_own_time(save):
    t = shop(query=lambda i: 185)
    path = save(Spans(span for span in t.all if (span.service, span.kind) != ("stock", "server")))
    assert health(path) == {"missing_parent": 4}
    assert {severity for _, severity, _ in findings(path)} == {"info"}


def test_a_failure_is_blamed_where_it_begins(save):
    assert first_message(save(shop(error="down"))) == (
        "GET /checkout in front fails in 4 of 4 requests. In 4 of them, the failure begins in stock, in SELECT stock.")


def test_a_service_that_fails_is_found_though_its_caller_carries_on(save):
    t = Spans()
    for i in range(10):
        root = t.serve(None, "web", "/a", 100 * i, 100 * i + 10)
        t.call(root, "api", "/b", 100 * i + 1, 100 * i + 9, way=3.99, error="broke" if i < 6 else None)
    assert findings(save(t))[0] == ("failed_spans", "warning", "GET /b")
    assert query(save(t), "select message from finding where rule = 'failed_spans'") == [(
        "GET /b in api fails in 6 of 10 requests. In 6 of them, the failure begins in api, in GET /b. "
        "GET /a in web carries on without an error.",)]


@pytest.mark.parametrize("status, failures, is_found", [(503, 5, True), (None, 5, True), (404, 5, False),
                                                        (503, 4, False)])
def test_calls_that_fail_unseen(save, status, failures, is_found):
    t = Spans()
    for i in range(10):
        t.add(t.serve(None, "web", "/a", 100 * i, 100 * i + 10), "web", "ask", 100 * i + 1, 100 * i + 9, "client",
              {"http.response.status_code": status} if status and i < failures else {},
              error="broke" if i < failures else None)
    assert (("failed_spans", "warning", "ask") in findings(save(t))) == is_found


@pytest.mark.parametrize("name, expected", [("GET", "GET /a/{id}"), ("HTTP GET", "GET /a/{id}"), ("load", "load")])
def test_a_span_named_by_its_method_gets_its_route(save, name, expected):
    t = Spans()
    t.add(None, "app", name, 0, 1, "server", {"http.request.method": "GET", "url.path": "/a/123"})
    assert value(save(t), "select name from slice") == expected


def test_profiles_add_up_critical_paths_unless_told(save):
    t = Spans()
    root = t.serve(None, "web", "/a", 0, 100)
    t.call(root, "api", "/a", 10, 90, way=5), t.call(root, "api", "/a", 20, 80, way=5)
    path = save(t)
    assert prose("top", path).startswith("api: GET /a has 70.0% of 100 ms")
    assert prose("tree", path).startswith("api: GET /a has 70.0% of 100 ms")
    assert run("export", path, "--to", "folded").stdout.splitlines() == [
        f"web: GET /a {20 * MS}", f"web: GET /a;web: GET /a on api {10 * MS}",
        f"web: GET /a;web: GET /a on api;api: GET /a {70 * MS}"]
    assert "of 160 ms spent in slices" in prose("top", path, "--weight", "slices")
    t = Spans()
    t.add(t.add(None, "job", "run", 0, 10), "job", "step", 1, 9)
    assert prose("top", save(t)).startswith("job: step has 80.0% of 10.0 ms")


def test_critical_paths_are_written_as_pprof(save, tmp_path):
    written = tmp_path / "paths.pprof"
    run("export", save(streamed(305)), "--to", "pprof", "-o", written)
    assert prose("top", written).startswith("api: SELECT rows has 89.5% of 305 ms")


def test_a_scope_starts_the_path_at_its_service(save):
    path = save(shop(query=lambda i: 185))
    assert pick(tables("requests", path, "--process", "stock")["path"], "mean_dur route what name") == [
        (185 * MS, "GET /stock/{id}", "call", "SELECT stock"), (2 * MS, "GET /stock/{id}", "self", "GET /stock/{id}")]
    assert run("export", path, "--route", "/stock/*", "--weight", "wall", "--to", "folded").stdout.splitlines() == [
        f"stock: GET /stock/{{id}} {4 * 2 * MS}", f"stock: GET /stock/{{id}};stock: SELECT stock {4 * 185 * MS}"]


def test_a_diff_names_the_span_that_grew(save):
    for count in 4, 30:
        said = prose("diff", save(shop(count), "before"), save(shop(count, query=lambda i: 185), "after"))
        assert "SELECT stock" in said.split(". ")[0]


def test_a_saved_trace_gives_the_same_answers(save, tmp_path):
    path, saved = save(shop(calls=12, error="down")), tmp_path / "saved.weft"
    run("export", path, "-o", saved)
    for words in ["requests"], ["why"], ["slices"], ["query", "--sql", "select message from finding"]:
        assert run(words[0], saved, *words[1:]).stdout == run(words[0], path, *words[1:]).stdout


@pytest.mark.parametrize("fault, rule, service, culprit", [
    ("database", "slow_call", "stock", "SELECT stock"), ("repeats", "repeated_calls", "orders", "GET /stock/{id} on"),
    ("busy", "span_time", "orders", "price")])
def test_what_the_sdk_for_node_writes(tmp_path, fault, rule, service, culprit):
    with tarfile.open(ROOT / f"tests/recordings/otel-{fault}.tar.gz") as archive:
        for member in archive:
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    expected = Counter((path.stem, int(span["startTimeUnixNano"]), int(span["endTimeUnixNano"]), span["spanId"])
                       for path in tmp_path.glob("*.jsonl") for line in path.read_text().splitlines()
                       for group in json.loads(line)["resourceSpans"] for scope in group["scopeSpans"]
                       for span in scope["spans"])
    for pattern in "*.jsonl", "*.pb":
        first, *others = sorted(tmp_path.glob(pattern))
        assert Counter(query(first, "select p.name, ts, ts + dur, extract_arg(arg_set_id, 'span_id') from slice s join "
                             "span n on s.id = slice_id join process p on p.upid = n.upid", *others)) == expected
        assert query(first, "select * from health", *others) == []
        [found] = query(first, "select rule, severity, name, culprit from finding join process using (upid) "
                        "where rank = 1", *others)
        assert found[:3] == (rule, "warning", service) and found[3].startswith(culprit)
        for command in "report", "requests", "why":
            assert not re.search(r"secret|await|\.NET|dotnet", run(command, first, *others).stdout)
