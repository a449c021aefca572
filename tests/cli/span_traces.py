"""Builds distributed traces, and writes them as OTLP or as Jaeger's JSON. Times are in milliseconds from ZERO."""
import base64
import json
import re
from dataclasses import dataclass, field

from protobuf import Fixed, message

ZERO = 1_700_000_000 * 10**9
KINDS = ["unspecified", "internal", "server", "client", "producer", "consumer"]


def ns(ms):
    return ZERO + round(ms * 10**6)


@dataclass
class Span:
    trace: int
    id: int
    parent: int
    service: str
    name: str
    kind: str
    start: float
    end: float
    attributes: dict
    error: str = None
    events: list = field(default_factory=list)  # of a time, a name and attributes
    links: list = field(default_factory=list)
    follows: bool = False


def json_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [json_value(one) for one in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": json_pairs(value)}}
    kind = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]
    return {kind: str(value) if kind == "intValue" else value}


def json_pairs(attributes):
    return [{"key": key, "value": json_value(value)} for key, value in attributes.items()]


def proto_value(value):
    if isinstance(value, list):
        return message(f5=message(f1=[proto_value(one) for one in value]))
    if isinstance(value, dict):
        return message(f6=message(f1=proto_pairs(value)))
    return message(**{{str: "f1", bool: "f2", int: "f3", float: "f4"}[type(value)]: value})


def proto_pairs(attributes):
    return [message(f1=key, f2=proto_value(value)) for key, value in attributes.items()]


def tags(attributes):
    return [{"key": key, "type": "string" if isinstance(value, str) else "int64", "value": value}
            for key, value in attributes.items()]


def in_snake_case(text):
    return re.sub(r'"\w+":', lambda name: re.sub("[A-Z]", lambda big: "_" + big[0].lower(), name[0]), text)


class Spans:
    """As bytes, it is OTLP's JSON lines, with a line for each service."""

    def __init__(self, spans=()):
        self.all = list(spans)

    def add(self, parent, service, name, start, end, kind="internal", attributes=None, **more):
        number = 0xfbff_0000_0000_0001 + len(self.all)  # whose base64 has a plus and a slash
        self.all.append(Span(parent.trace if parent else number << 64 | 0xab, number, parent.id if parent else 0,
                             service, name, kind, start, end, attributes or {}, **more))
        return self.all[-1]

    def serve(self, parent, service, route, start, end, **more):
        facts = {"http.request.method": "GET", "url.path": route.replace("{id}", "77"), "http.route": route}
        return self.add(parent, service, "GET", start, end, "server", facts, **more)

    def call(self, parent, service, route, start, end, way=1, **more):
        """Adds both sides, and returns the server's. `way` is how long each direction takes."""
        facts = {"http.request.method": "GET", "url.full": f"http://{service}{route.replace('{id}', '77')}"}
        client = self.add(parent, parent.service, "GET", start, end, "client", facts, **more)
        return self.serve(client, service, route, start + way, end - way, **more)

    def query(self, parent, table, start, end, **more):
        facts = {"db.system.name": "postgresql", "db.query.text": f"SELECT *\n  FROM {table} WHERE a = 'x' AND b2 = 4"}
        return self.add(parent, parent.service, f"SELECT {table}", start, end, "client", facts, **more)

    def of(self, service):
        return Spans(span for span in self.all if span.service == service)

    def services(self):
        return list(dict.fromkeys(span.service for span in self.all))

    def groups(self, is_generic=False):
        """OTLP's ResourceSpans. A generic encoder of protobuf writes ids in base64, and enums by name."""
        def spelled(number, size):
            raw = number.to_bytes(size, "big") if number else b""
            return base64.b64encode(raw).decode() if is_generic else raw.hex()

        def one(span):
            return {"traceId": spelled(span.trace, 16), "spanId": spelled(span.id, 8),
                    "parentSpanId": spelled(span.parent, 8), "name": span.name,
                    "kind": "SPAN_KIND_" + span.kind.upper() if is_generic else KINDS.index(span.kind),
                    "startTimeUnixNano": str(ns(span.start)), "endTimeUnixNano": str(ns(span.end)),
                    "attributes": json_pairs(span.attributes),
                    "events": [{"timeUnixNano": str(ns(at)), "name": name, "attributes": json_pairs(attributes)}
                               for at, name, attributes in span.events],
                    "links": [{"traceId": spelled(to.trace, 16), "spanId": spelled(to.id, 8)} for to in span.links],
                    "status": {"code": "STATUS_CODE_ERROR" if is_generic else 2, "message": span.error}
                    if span.error else {}}

        return [{"resource": {"attributes": json_pairs({"service.name": service})},
                 "scopeSpans": [{"scope": {"name": "test"}, "spans": [one(span) for span in self.of(service).all]}]}
                for service in self.services()]

    def __bytes__(self):
        return "".join(json.dumps({"resourceSpans": [group]}, separators=(",", ":")) + "\n"
                       for group in self.groups()).encode()

    def messages(self, scopes="f2"):
        """OTLP's protobuf, with a message for each service."""
        def ids(span):
            return {"f1": span.trace.to_bytes(16, "big"), "f2": span.id.to_bytes(8, "big")}

        def one(span):
            return message(**ids(span), f4=span.parent.to_bytes(8, "big") if span.parent else b"", f5=span.name,
                           f6=KINDS.index(span.kind), f7=Fixed(ns(span.start)), f8=Fixed(ns(span.end)),
                           f9=proto_pairs(span.attributes),
                           f11=[message(f1=Fixed(ns(at)), f2=name, f3=proto_pairs(attributes))
                                for at, name, attributes in span.events],
                           f13=[message(**ids(to)) for to in span.links],
                           f15=message(f2=span.error, f3=2) if span.error else b"")

        return [message(f1=message(f1=message(f1=proto_pairs({"service.name": service})),
                                   **{scopes: message(f2=[one(span) for span in self.of(service).all])}))
                for service in self.services()]

    def jaeger(self):
        """A list of traces. Each numbers its processes for itself."""
        def reference(kind, trace, number):
            return {"refType": kind, "traceID": f"{trace:x}", "spanID": f"{number:x}"}

        def one(span, services):
            parent = [reference("FOLLOWS_FROM" if span.follows else "CHILD_OF", span.trace, span.parent)]
            return {"traceID": f"{span.trace:x}", "spanID": f"{span.id:x}", "operationName": span.name,
                    "references": [reference("FOLLOWS_FROM", to.trace, to.id) for to in span.links]
                    + parent * bool(span.parent),
                    "startTime": ns(span.start) // 1000, "duration": round((span.end - span.start) * 1000),
                    "tags": tags({**span.attributes, "span.kind": span.kind, "error": bool(span.error)}),
                    "logs": [{"timestamp": ns(at) // 1000, "fields": tags({"event": name, **attributes})}
                             for at, name, attributes in span.events],
                    "processID": f"p{services.index(span.service)}", "warnings": None}

        traces = [Spans(span for span in self.all if span.trace == trace)
                  for trace in dict.fromkeys(span.trace for span in self.all)]
        return [{"traceID": f"{own.all[0].trace:x}", "spans": [one(span, own.services()) for span in own.all],
                 "processes": {f"p{i}": {"serviceName": name, "tags": []} for i, name in enumerate(own.services())}}
                for own in traces]


def shop(count=4, query=lambda i: 10, price=5, calls=1, way=1, error=None):
    """Requests a second apart. `front` calls `orders`, which works in `price` and then calls `stock`, which asks its
    database. Beside all that, `front` has a short query of its own."""
    t = Spans()
    for i in range(count):
        zero, each = 1000 * i, query(i) + 2 + 2 * way
        end = zero + 3 + price + calls * each + 3
        front = t.serve(None, "front", "/checkout", zero, end, error=error)
        t.query(front, "banners", zero + 1, zero + 3)
        orders = t.call(front, "orders", "/orders/{id}", zero + 1, end - 1, error=error)
        t.add(orders, "orders", "price", zero + 3, zero + 3 + price,
              attributes={"code.file.path": "price.js", "code.line.number": 12})
        for start in range(zero + 3 + price, end - 3, each):
            stock = t.call(orders, "stock", "/stock/{id}", start, start + each, way, error=error)
            t.query(stock, "stock", stock.start + 1, stock.end - 1, error=error)
    return t
