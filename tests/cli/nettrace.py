"""Writes EventPipe files of format 4 from the specification. The clock counts nanoseconds from 0."""
import struct
from collections import Counter

RUNTIME = "Microsoft-Windows-DotNETRuntime"
INT32, STRING = 9, 18


def text(string):
    return string.encode("utf-16-le", "surrogatepass") + b"\0\0"


def varuint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varuint(number >> 7)


def opening(name, version):
    return b"\5\5\1" + struct.pack("<III", version, version, len(name)) + name.encode() + b"\6"


class Nettrace:
    """Events can be added in any order. `block()` starts a new block."""

    def __init__(self, pid=100, second=0):
        self.pid, self.second = pid, second
        self.types, self.stacks, self.code, self.sequences = {}, {}, {}, Counter()
        self.blocks, self.sequence_points = [[]], set()

    def block(self, sequence_point=False):
        """A sequence point claims that nothing after it is earlier than what came before."""
        if sequence_point:
            self.sequence_points.add(len(self.blocks))
        self.blocks.append([])

    def lose(self, tid, count):
        self.sequences[tid] += count

    def address(self, function):
        """The address of `Type.Method`, which the rundown will name."""
        return self.code.setdefault(function, 0x10000 + 0x100 * len(self.code))

    def event(self, ts, event_id, payload=b"", *, tid=1, provider=RUNTIME, version=0, name="", fields=(), stack=(),
              activity=0, related=0):
        """`stack` is outermost first."""
        kind = self.types.setdefault((provider, event_id, name, version, tuple(fields)), len(self.types) + 1)
        frames = tuple(frame if isinstance(frame, int) else self.address(frame) + 8 for frame in reversed(stack))
        stack_id = self.stacks.setdefault(frames, len(self.stacks) + 1) if frames else 0
        self.sequences[tid] += 1
        self.blocks[-1].append((kind, self.sequences[tid], tid, stack_id, ts, activity, related, payload))

    def sample(self, ts, stack, managed=True, tid=1):
        self.event(ts, 0, struct.pack("<I", 2 if managed else 1), provider="Microsoft-DotNETCore-SampleProfiler",
                   stack=stack, tid=tid)

    def process(self, cmdline):
        self.event(0, 1, text(cmdline) + text("Linux") + text("x64"), provider="Microsoft-DotNETCore-EventPipe",
                   version=1, name="ProcessInfo",
                   fields=[(STRING, "CommandLine"), (STRING, "OSInformation"), (STRING, "ArchInformation")])

    def module(self, ts, module_id, path):
        self.event(ts, 152, struct.pack("<QQII", module_id, 0, 0, 0) + text(path) + text("") + b"\0\0", version=1)

    def suspend(self, begin, end, reason=1, tid=1):
        self.event(begin, 9, struct.pack("<IIH", reason, 0, 0), version=1, tid=tid)
        self.event(end, 8, b"\0\0", version=1, tid=tid)

    def restart(self, begin, end, tid=1):
        self.event(begin, 7, b"\0\0", version=1, tid=tid)
        self.event(end, 3, b"\0\0", version=1, tid=tid)

    def gc_start(self, ts, number, generation, reason=0, kind=0, tid=1):
        self.event(ts, 1, struct.pack("<IIIIH", number, generation, reason, kind, 0), version=1, tid=tid)

    def gc_end(self, ts, number, generation, sizes=(0, 0, 0, 0), promoted=(0, 0, 0, 0), tid=1):
        self.event(ts, 2, struct.pack("<IIH", number, generation, 0), version=1, tid=tid)
        pairs = [amount for pair in zip(sizes, promoted) for amount in pair]
        self.event(ts, 4, struct.pack("<10Q3IH", *pairs, 0, 0, 0, 0, 0, 0), version=1, tid=tid)

    def collection(self, begin, end, number, generation=0, reason=0):
        """A blocking one, which takes 10 ns to suspend and 5 ns to restart."""
        self.suspend(begin, begin + 10)
        self.gc_start(begin + 11, number, generation, reason)
        self.gc_end(end - 6, number, generation)
        self.restart(end - 5, end)

    def tick(self, ts, type_name, amount, large=False, stack=(), tid=1):
        payload = struct.pack("<IIHQQ", amount, large, 0, amount, 0) + text(type_name) + struct.pack("<I", 0)
        self.event(ts, 10, payload, version=2, stack=stack, tid=tid)

    @staticmethod
    def names(function):
        owner, _, method = function.rpartition(".")
        return text(owner) + text(method) + text("void  ()")

    def jit_start(self, ts, function, il_size, tid=1):
        self.event(ts, 145, struct.pack("<QQII", 0, 0, 0, il_size) + self.names(function), tid=tid)

    def jit_end(self, ts, function, size, tier=3, tid=1):
        code = struct.pack("<QQQIII", 0, 0, self.address(function), size, 0, 8 | tier << 7)
        self.event(ts, 143, code + self.names(function), tid=tid)

    def throw(self, ts, type_name, message="", stack=(), nested=False, tid=1):
        payload = text(type_name) + text(message) + struct.pack("<QIHH", 0, 0, 2 * nested, 0)
        self.event(ts, 80, payload, version=1, stack=stack, tid=tid)

    def handler(self, kind, begin, end, method="M", tid=1):
        event_id = {"catch": 250, "finally": 252, "filter": 254}[kind]
        self.event(begin, event_id, bytes(16) + text(method) + b"\0\0", tid=tid)
        if end is not None:
            self.event(end, event_id + 1, tid=tid)
        if end is not None and kind == "catch":
            self.event(end, 256, tid=tid)

    def wait(self, begin, end, lock, owner, stack=(), tid=1):
        self.event(begin, 81, struct.pack("<BHQQQ", 0, 0, lock, 0, owner), version=2, stack=stack, tid=tid)
        self.event(end, 91, struct.pack("<BHd", 0, 0, end - begin), version=1, tid=tid)

    def own(self, ts, name, number=0, **more):
        """An EventSource event with one field."""
        self.event(ts, sum(name.encode()), struct.pack("<i", number), provider="App", name=name,
                   fields=[(INT32, "number")], **more)

    @staticmethod
    def rows(rows):
        out = struct.pack("<HHQQ", 20, 1, min((row[4] for row in rows), default=0), 0)
        last_sequence = last_ts = 0
        for kind, sequence, tid, stack_id, ts, activity, related, payload in rows:
            numbers = kind, (sequence - last_sequence - 1) % 2**32, tid, 0, tid, stack_id, ts - last_ts
            out += b"\xbf" + b"".join(map(varuint, numbers))
            out += activity.to_bytes(16, "little") + related.to_bytes(16, "little") + varuint(len(payload)) + payload
            last_sequence, last_ts = sequence, ts
        return out

    def __bytes__(self):
        end = max((row[4] for block in self.blocks for row in block), default=0)
        for function, address in self.code.items():
            code = struct.pack("<QQQIII", 0, 0, address, 0x100, 0, 8)
            self.event(end, 144, code + self.names(function), provider=RUNTIME + "Rundown")
        self.code = {}
        metadata = []
        for (provider, event_id, name, version, fields), kind in self.types.items():
            record = struct.pack("<I", kind) + text(provider) + struct.pack("<I", event_id) + text(name)
            record += struct.pack("<QIII", 0, version, 4, len(fields))
            record += b"".join(struct.pack("<I", code) + text(field) for code, field in fields)
            metadata.append((0, 0, 0, 0, 0, 0, 0, record))
        stacks = struct.pack("<II", 1, len(self.stacks))
        stacks += b"".join(struct.pack(f"<I{len(frames)}Q", 8 * len(frames), *frames) for frames in self.stacks)
        out = b"Nettrace\x14\0\0\0!FastSerialization.1" + opening("Trace", 4)
        out += struct.pack("<8HQQ4I", 2024, 1, 1, 1, 0, 0, self.second, 0, 0, 10**9, 8, self.pid, 4, 10**6) + b"\6"
        blocks = [("MetadataBlock", self.rows(metadata)), ("StackBlock", stacks)]
        for i, block in enumerate(self.blocks):
            blocks += [("SPBlock", bytes(12))] * (i in self.sequence_points) + [("EventBlock", self.rows(block))]
        for name, body in blocks:
            out += opening(name, 2) + struct.pack("<I", len(body))
            out += bytes(-len(out) % 4) + body + b"\6"
        return out + b"\1"


def format_6(*steps):
    """A file of format 6. A step is ("thread", index, pid, tid), ("remove", index), or an event as (name, index, ts),
    which is of `Universal.System` and has no fields."""
    def block(kind, body):
        return struct.pack("<I", kind << 24 | len(body)) + body

    def sized(row):
        return struct.pack("<H", len(row)) + row

    def string(name):
        return varuint(len(name)) + name.encode()
    names = sorted({step[0] for step in steps} - {"thread", "remove"})
    out = b"Nettrace" + struct.pack("<III", 0, 6, 0)
    out += block(1, struct.pack("<8HQQII", 2024, 1, 1, 1, 0, 0, 0, 0, 0, 10**9, 8, 0))
    out += block(3, bytes(2) + b"".join(sized(varuint(id) + string("Universal.System") + varuint(id) + string(name) +
                                              bytes(4)) for id, name in enumerate(names, 1)))
    sequences = Counter()
    for name, index, *rest in steps:
        if name == "thread":
            out += block(6, sized(varuint(index) + b"\2" + varuint(rest[0]) + b"\3" + varuint(rest[1])))
        elif name == "remove":
            out += block(7, varuint(index) + varuint(sequences.pop(index)))
        else:
            numbers = names.index(name) + 1, sequences[index], index, 0, index, rest[0]
            out += block(2, struct.pack("<HHQQ", 20, 1, rest[0], rest[0]) + b"\7" + b"".join(map(varuint, numbers)))
            sequences[index] += 1
    return out + block(0, b"")
