"""Times Weft on a million spans, as OTLP's JSON lines and as its protobuf."""
import json
import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inputs import CACHE
from timing import best_seconds, peak_mb, rows, size_mb, verdict

TRACES, SPANS_A_TRACE, TRACES_A_BATCH = 100_000, 10, 200
INTERNAL, SERVER, CLIENT = 1, 2, 3
Attributes = dict[str, str | int]


@dataclass
class Span:
    service: str
    name: str
    kind: int
    attributes: Attributes
    trace_id: bytes
    span_id: bytes
    parent_id: bytes
    start_ns: int
    end_ns: int


def trace_spans(chance: random.Random, number: int) -> Iterator[Span]:
    """`front` calls `orders`, which calls `stock`, whose query takes most. About 25 traces are under way at once."""
    def http(route: str, is_call: bool) -> Attributes:
        path = f"{route}/{chance.randrange(50_000)}"
        where: Attributes = {"url.full": f"http://host:8080{path}"} if is_call else {"url.path": path,
                                                                                     "http.route": f"{route}/:id"}
        return {"http.request.method": "GET", **where, "server.port": 8080, "http.response.status_code": 200}

    def sql(table: str) -> Attributes:
        return {"db.system.name": "postgresql", "db.query.text": f"SELECT * FROM {table} WHERE id = $1"}

    end = 15_000 + chance.randrange(20_000)
    shape: list[tuple[str, str, int, Attributes, int | None, int, int]] = [
        ("front", "GET", SERVER, http("/checkout", False), None, 0, end),
        ("front", "SELECT banners", CLIENT, sql("banners"), 0, 100, 2000),
        ("front", "GET", CLIENT, http("/orders", True), 0, 200, end - 100),
        ("orders", "GET", SERVER, http("/orders", False), 2, 400, end - 300),
        ("orders", "price", INTERNAL, {"price.rules": 3}, 3, 500, 1500),
        ("orders", "SELECT orders", CLIENT, sql("orders"), 3, 1600, 2600),
        ("orders", "GET", CLIENT, http("/stock", True), 3, 2700, end - 400),
        ("stock", "GET", SERVER, http("/stock", False), 6, 2900, end - 600),
        ("stock", "reserve", INTERNAL, {}, 7, 3000, end - 700),
        ("stock", "SELECT stock", CLIENT, sql("stock"), 8, 3100, end - 800)]
    trace_id, ids, zero = chance.randbytes(16), [chance.randbytes(8) for _ in shape], 17 * 10**17 + number * 10**6
    for (service, name, kind, attributes, parent, start_us, end_us), span_id in zip(shape, ids):
        yield Span(service, name, kind, attributes, trace_id, span_id, b"" if parent is None else ids[parent],
                   zero + 1000 * start_us, zero + 1000 * end_us)


def as_json(service: str, spans: list[Span]) -> bytes:
    def pairs(attributes: Attributes) -> list[object]:
        return [{"key": key, "value": {"stringValue" if isinstance(value, str) else "intValue": str(value)}}
                for key, value in attributes.items()]

    listed = [{"traceId": span.trace_id.hex(), "spanId": span.span_id.hex(), "parentSpanId": span.parent_id.hex(),
               "name": span.name, "kind": span.kind, "startTimeUnixNano": str(span.start_ns),
               "endTimeUnixNano": str(span.end_ns), "attributes": pairs(span.attributes), "status": {}}
              for span in spans]
    group = {"resource": {"attributes": pairs({"service.name": service})}, "scopeSpans": [{"spans": listed}]}
    return json.dumps({"resourceSpans": [group]}, separators=(",", ":")).encode() + b"\n"


def as_protobuf(service: str, spans: list[Span]) -> bytes:
    def varint(number: int) -> bytes:
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def sized(number: int, body: bytes) -> bytes:
        return bytes([number << 3 | 2]) + varint(len(body)) + body

    def pairs(number: int, attributes: Attributes) -> bytes:
        return b"".join(sized(number, sized(1, key.encode()) + sized(
            2, sized(1, value.encode()) if isinstance(value, str) else b"\x18" + varint(value)))
            for key, value in attributes.items())

    listed = (sized(1, span.trace_id) + sized(2, span.span_id) + sized(4, span.parent_id) + sized(5, span.name.encode())
              + struct.pack("<BBBQBQ", 0x30, span.kind, 0x39, span.start_ns, 0x41, span.end_ns)
              + pairs(9, span.attributes) for span in spans)
    return sized(1, sized(1, pairs(1, {"service.name": service})) + sized(2, b"".join(sized(2, one) for one in listed)))


def million() -> list[Path]:
    paths = [CACHE / "spans.jsonl", CACHE / "spans.pb"]
    if all(path.exists() for path in paths):
        return paths
    chance = random.Random(1)
    drafts = [path.with_name(path.name + ".part") for path in paths]
    with drafts[0].open("wb") as text, drafts[1].open("wb") as binary:
        for first in range(0, TRACES, TRACES_A_BATCH):
            batch = [span for number in range(first, first + TRACES_A_BATCH) for span in trace_spans(chance, number)]
            for service in "stock", "orders", "front":
                own = sorted((span for span in batch if span.service == service), key=lambda span: span.end_ns)
                text.write(as_json(service, own))
                binary.write(as_protobuf(service, own))
    return [draft.rename(path) for draft, path in zip(drafts, paths)]


def spans(weft: str) -> bool:
    most_seconds, all_met = 2, True
    for trace in million():
        commands = [[weft, name, str(trace)] for name in ("info", "requests", "why", "report")]
        print(f"\n{f'{trace.name}: {size_mb(trace):.0f} MB':40}{'ms':>7}{'bar':>6}{'peak MB':>10}")
        for command, took in zip(commands, best_seconds(commands, 3)):
            all_met &= took <= most_seconds
            print(f"{command[1]:40}{took * 1e3:7.0f}{most_seconds * 1000:6}{peak_mb(command):10.0f}"
                  f"{verdict(took <= most_seconds)}")
        sql = "select (select count(*) from span) as spans, culprit from finding where rank = 1"
        is_right = rows(weft, "query", trace, "--sql", sql) == [{"spans": TRACES * SPANS_A_TRACE,
                                                                 "culprit": "SELECT stock"}]
        all_met &= is_right
        print(f"  its answer {'agrees' if is_right else 'DISAGREES'} with what was planted")
    return all_met
