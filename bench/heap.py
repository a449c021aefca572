"""A heap dump of ten million objects. It is made up, as the worst that a real one may be for caches and for depth."""
import random
import struct
from array import array
from collections.abc import Iterator
from pathlib import Path

import inputs
from timing import best_seconds, peak_mb, rows, size_mb, verdict

ENTRIES = 2_500_000  # each is four objects
BAR_SECONDS, BAR_MB = 10, 1000
TYPE, ROOT, NODE, EDGE, STATIC = 15, 16, 18, 19, 38  # the runtime's ids of the events
NAMES = ["Link[]", "Link", "Order", "System.String", "System.Byte[]"]
BASE, STRIDE, SIZE = 0x7f00_0000_0000, 64, 48


def text(string: str) -> bytes:
    return string.encode("utf-16-le") + bytes(2)


def varuint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varuint(number >> 7)


def opening(name: str, version: int) -> bytes:
    return b"\5\5\1" + struct.pack("<III", version, version, len(name)) + name.encode() + b"\6"


def events() -> Iterator[tuple[int, bytes]]:
    """A static array refers to all links, which also form one list in random order. A link has an order, and that has a
    string, an array of bytes and some other order's string. That makes six references for four objects."""
    chance = random.Random(1)
    order = list(range(ENTRIES))
    chance.shuffle(order)
    following = array("I", bytes(4 * ENTRIES))
    for place in range(ENTRIES):
        following[order[place - 1]] = order[place]
    table = BASE + 4 * ENTRIES * STRIDE
    yield TYPE, struct.pack("<IH", len(NAMES), 0) + b"".join(
        struct.pack("<QQIIB", number, 0, 0, 0, 0) + text(name) + bytes(4) for number, name in enumerate(NAMES))
    yield STATIC, struct.pack("<IQHQQQI", 1, 0, 0, 0, table, 0, 0) + text("Table")
    indexes = {NODE: 0, EDGE: 0, ROOT: 0}

    def bulk(kind: int, layout: str, numbers: list[int]) -> tuple[int, bytes]:
        indexes[kind] += 1
        count = len(numbers) // sum(map(str.isupper, layout))
        return kind, struct.pack("<IIH" + layout * count, indexes[kind] - 1, count, 0, *numbers)
    for first in range(0, ENTRIES, 500):
        nodes: list[int] = []
        edges: list[int] = []
        for entry in range(first, first + 500):
            link, item, name, data = range(BASE + 4 * entry * STRIDE, BASE + 4 * (entry + 1) * STRIDE, STRIDE)
            nodes += link, SIZE, 1, 2, item, SIZE, 2, 3, name, SIZE, 3, 0, data, SIZE, 4, 0
            edges += (BASE + 4 * following[entry] * STRIDE, item, name, data,
                      BASE + (4 * chance.randrange(ENTRIES) + 2) * STRIDE)
        yield bulk(NODE, "QQQQ", nodes)
        yield bulk(EDGE, "Q4x", edges)
    yield bulk(NODE, "QQQQ", [table, 8 * ENTRIES, 0, ENTRIES])
    chance.shuffle(order)
    for first in range(0, ENTRIES, 5000):
        yield bulk(EDGE, "Q4x", [BASE + 4 * entry * STRIDE for entry in order[first:first + 5000]])
    yield bulk(ROOT, "QBIQ", [table, 2, 0, 0])


def dump() -> Path:
    """As an EventPipe file of format 4, with a block for each event."""
    trace, partial = inputs.CACHE / "heap.nettrace", inputs.CACHE / "heap.partial"
    if trace.exists():
        return trace
    with open(partial, "wb") as file:
        def block(name: str, kind: int, number: int, payload: bytes) -> None:
            body = struct.pack("<HHQQ", 20, 1, number, number) + b"\x8f"
            body += b"".join(map(varuint, [kind, number, 1, 0, 1, 0, number, len(payload)])) + payload
            file.write(opening(name, 2) + struct.pack("<I", len(body)))
            file.write(bytes(-file.tell() % 4) + body + b"\6")
        file.write(b"Nettrace\x14\0\0\0!FastSerialization.1" + opening("Trace", 4))
        file.write(struct.pack("<8HQQ4I", 2024, 1, 1, 1, 0, 0, 0, 0, 0, 10**9, 8, 100, 4, 10**6) + b"\6")
        for kind in TYPE, ROOT, NODE, EDGE, STATIC:
            block("MetadataBlock", 0, 0, struct.pack("<I", kind) + text("Microsoft-Windows-DotNETRuntime") +
                  struct.pack("<I", kind) + text("") + struct.pack("<QIII", 0, 0, 4, 0))
        for number, (kind, payload) in enumerate(events()):
            block("EventBlock", kind, number, payload)
        file.write(b"\1")
    return partial.rename(trace)


def heap(weft: str) -> bool:
    trace = dump()
    [root, *_] = rows(weft, "heap", trace, "--table", "roots")
    assert root["retained_bytes"] == ENTRIES * (4 * SIZE + 8), root
    command = [weft, "heap", str(trace)]
    [seconds], mb = best_seconds([command], 3), peak_mb(command)
    is_met = seconds < BAR_SECONDS and mb < BAR_MB
    print(f"heap of {4 * ENTRIES + 1:,} objects, in a file of {size_mb(trace):.0f} MB: "
          f"{seconds:.1f} s (bar {BAR_SECONDS}), {mb:.0f} MB (bar {BAR_MB}){verdict(is_met)}")
    return is_met
