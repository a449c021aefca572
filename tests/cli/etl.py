"""Writes ETL files from the layouts in Windows' headers. The clock counts nanoseconds, unless a test says otherwise."""
import struct
import uuid
from collections import defaultdict

BUFFER_BYTES = 8192
START_FILETIME = 133_590_312_000_000_000  # 2024-05-01 10:00:00 UTC
READY, STANDBY, TERMINATED, WAITING = 1, 3, 4, 5
HARVESTER = "fe2625c1-c10d-452c-b813-a8703ea9d2ba"
CLR = "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4"


def wide(string):
    return string.encode("utf-16-le") + b"\0\0"


def padded(record):
    return record + bytes(-len(record) % 8)


def item(kind, data, more):
    return padded(struct.pack("<4H", (len(data) + 15) & ~7, kind, more, len(data)) + data)


class Etl:
    def __init__(self, cores=2, pointer=8, clock=1, hz=10**9, zero=0, build=19041, zone=bytes(172)):
        self.cores, self.pointer, self.clock, self.hz, self.zero = cores, pointer, clock, hz, zero
        self.build, self.zone = build, zone
        self.events_lost = self.buffers_lost = 0
        self.compression, self.compress = 3, None
        self.records = defaultdict(list)

    def pack(self, layout, *values):
        """As struct.pack, with P for a pointer."""
        return struct.pack("<" + layout.replace("P", "Q" if self.pointer == 8 else "I"), *values)

    def add(self, ts, cpu, record):
        self.records[cpu].append((ts, padded(record)))

    def kernel_record(self, ts, group, opcode, payload, version=2, origin=None, counters=()):
        body = struct.pack(f"<{len(counters)}Q", *counters) + payload
        rest = struct.pack("<IIQQ", *origin, self.zero + ts, 0) if origin else struct.pack("<Q", self.zero + ts)
        kind = (1 if origin else 16) + (self.pointer == 8)
        size = 8 + len(rest + body)
        return struct.pack("<4BHBB", version, len(counters), kind, 0xC0, size, opcode, group) + rest + body

    def kernel(self, ts, group, opcode, payload, cpu=0, **more):
        """`origin` is a tid and a pid, for a system header in place of a perfinfo one."""
        self.add(ts, cpu, self.kernel_record(ts, group, opcode, payload, **more))

    def classic(self, ts, guid, opcode, payload, version=0, tid=1, pid=1):
        header = struct.pack("<HBBBBHIIQ", 48 + len(payload), 10 + 10 * (self.pointer == 8), 0xC0, opcode, 0, version,
                             tid, pid, self.zero + ts)
        self.add(ts, 0, header + uuid.UUID(guid).bytes_le + bytes(8) + payload)

    def event(self, ts, guid, event_id, payload=b"", tid=1, pid=1, cpu=0, version=0, opcode=0, items=(), activity=0):
        extra = b"".join(item(kind, data, i + 1 < len(items)) for i, (kind, data) in enumerate(items))
        header = struct.pack("<HBBHHIIQ", 80 + len(extra + payload), 18 + (self.pointer == 8), 0xC0, bool(items), 0,
                             tid, pid, self.zero + ts)
        header += uuid.UUID(guid).bytes_le + struct.pack("<H4BHQ", event_id, version, 0, 4, opcode, 0, 0) + bytes(8)
        self.add(ts, cpu, header + activity.to_bytes(16, "little") + extra + payload)

    def process(self, ts, pid, name, opcode=3, parent=0, threads=()):
        sid = self.pack("PP", 1, 0) + b"\1\1\0\0\0\0\0\5" + struct.pack("<I", 18)
        payload = self.pack("PIIiiP", 0, pid, parent, 0, 0, 0) + sid + name.encode() + b"\0" + wide(name + " /x")
        self.kernel(ts, 3, opcode, payload, version=3)
        for tid in threads:
            self.thread(ts, pid, tid, opcode)

    def thread(self, ts, pid, tid, opcode=3, name=None):
        payload = self.pack("II7PI4B", pid, tid, *[0] * 12) + (wide(name) if name else b"")
        self.kernel(ts, 5, opcode, payload, version=3)

    def image(self, ts, pid, base, size, path):
        self.kernel(ts, 20, 3, self.pack("PPIIIIP16x", base, size, pid, 0, 0, 0, 0) + wide(path))

    def switch(self, ts, cpu, old, new, state=WAITING, reason=6, **more):
        self.kernel(ts, 5, 36, struct.pack("<II4x4BII", new, old, reason, 0, state, 0, 0, 0), cpu, **more)

    def ready(self, ts, tid, by, from_dpc=False, cpu=0):
        self.kernel(ts, 5, 50, struct.pack("<I4B", tid, 1, 0, from_dpc, 0), cpu, origin=by)

    def sample(self, ts, tid, ip, cpu=0):
        self.kernel(ts, 15, 46, self.pack("PIHBB", ip, tid, 1, 0, 0), cpu)

    def stack(self, ts, owner_ts, tid, words, opcode=32, cpu=0):
        """`words` are frames, innermost first, or one key."""
        self.kernel(ts, 24, opcode, self.pack(f"QII{len(words)}P", self.zero + owner_ts, 0, tid, *words), cpu)

    def hard_fault(self, begin, end, tid, key=0, cpu=0):
        self.kernel(end, 2, 32, self.pack("QQPPII", self.zero + begin, 0, 0x5000, key, tid, 4096), cpu)

    def disk(self, begin, end, tid, size, key=0, irp=0, write=False):
        self.kernel(end, 1, 10 + write, self.pack("4IQPPQI", 2, 0, size, 0, 0, key, irp, end - begin, tid), version=3)

    def file_name(self, ts, key, path, opcode=36):
        self.kernel(ts, 4, opcode, self.pack("P", key) + wide(path))

    def buffer(self, cpu, body, kind=0):
        compressed = self.compress and kind == 0
        stored = self.compress(body) if compressed else body.ljust(0 if self.compress else BUFFER_BYTES - 72, b"\xff")
        return struct.pack("<I36xHHIIHH16x", 72 + len(stored), cpu, 1, self.compression, 72 + len(body),
                           0x60 if compressed else 0x20, kind) + stored

    def buffers(self):
        for cpu, records in self.records.items():
            body = b""
            for _, record in sorted(records, key=lambda pair: pair[0]):
                if len(body + record) > BUFFER_BYTES - 72:
                    yield self.buffer(cpu, body)
                    body = b""
                body += record
            yield self.buffer(cpu, body)

    def header(self, buffer_count):
        start = self.pack("I4BIIQ8IPP", BUFFER_BYTES, 10, 0, 1, 5, self.build, self.cores, 0, 0, 0,
                          0x04000000 * bool(self.compress), buffer_count, 1, self.pointer, self.events_lost,
                          self.hz // 10**6, 0, 0)
        times = struct.pack("<QQQII", START_FILETIME - 10**9, self.hz, START_FILETIME, self.clock, self.buffers_lost)
        payload = start + self.zone + bytes(4) + times + wide("logger") + wide("file")
        return self.buffer(0, padded(self.kernel_record(0, 0, 0, payload, origin=(2**32 - 1, 2**32 - 1))), kind=4)

    def __bytes__(self):
        buffers = list(self.buffers())
        return self.header(1 + len(buffers)) + b"".join(buffers)


def machine(cores=2, **more):
    """With the idle process, app.exe (pid 100; threads 1 to 3) and other.exe (pid 200; thread 9)."""
    t = Etl(cores, **more)
    t.process(0, 0, "Idle", threads=[0])
    t.process(0, 100, "app.exe", threads=[1, 2, 3])
    t.process(0, 200, "other.exe", threads=[9])
    return t


def end_at(t, ts):
    t.kernel(ts, 0, 8, b"")
    return t
