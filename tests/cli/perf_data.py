"""Builds perf.data, after perf.data-file-format.txt and perf_event.h."""
from struct import pack

from archives import zstd

IP, TID, TIME, ADDRESS, COUNTS, CHAIN, CPU, PERIOD, RAW = 1, 2, 4, 8, 0x10, 0x20, 0x80, 0x100, 0x400
REGISTERS, STACK, IDENTIFIER = 0x1000, 0x2000, 0x10000
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512


def padded(data):
    return data + bytes(8 - len(data) % 8)


def string(text):
    return pack("<I", len(padded(text.encode()))) + padded(text.encode())


def record(kind, body, misc=0):
    return pack("<IHH", kind, misc, 8 + len(body)) + body


class Perf:
    def __init__(self, layout="file"):
        self.layout, self.events, self.records, self.features = layout, [], [], {6: string("x86_64")}

    def event(self, name, kind=1, config=0, has=0, period=1000, read_format=0, registers=0, clock=None, switches=False):
        """Returns its id."""
        attributes = pack("<IIQQQQQ32xQ4xi", kind, 96, config, period, USUAL | has, read_format,
                          1 << 18 | (clock is not None) << 25 | switches << 26, registers, clock or 0)
        self.events.append((name, attributes, USUAL | has))
        return len(self.events)

    def sample(self, ts, tid, chain, event=1, pid=None, cpu=0, period=1000, address=0, counts=b"", rest=b""):
        has = self.events[event - 1][2]
        self.records.append(record(9, pack("<QQIIQ", event, chain[-1 if len(chain) == 1 else 1], pid or tid, tid, ts) +
                                   pack("<Q", address) * bool(has & ADDRESS) + pack("<QQ", cpu, period) + counts +
                                   pack(f"<{len(chain) + 1}Q", len(chain), *chain) * bool(has & CHAIN) + rest, 2))

    def side(self, kind, body, ts, pid, tid, cpu=0, misc=0):
        self.records.append(record(kind, body + pack("<iiQQQ", pid, tid, ts, cpu, 1), misc))

    def name(self, ts, pid, tid, name, is_exec=False):
        self.side(3, pack("<II", pid, tid) + padded(name.encode()), ts, pid, tid, misc=is_exec << 13)

    def map(self, ts, pid, start, size, path, offset=0):
        self.side(1, pack("<iiQQQ", pid, max(pid, 0), start, size, offset) + padded(str(path).encode()), ts, pid, pid)

    def family(self, kind, ts, pid, tid, parent, cpu=0):
        self.side({"fork": 7, "exit": 4}[kind], pack("<IIIIQ", pid, parent, tid, parent, ts), ts, pid, tid, cpu)

    def switch(self, ts, tid, way, cpu=0):
        self.side(14, b"", ts, tid, tid, cpu, {"in": 0, "out": 1 << 13, "preempted": 3 << 13}[way])

    def build_id(self, path, hexadecimal):
        entry = pack("<i20sB3x", -1, bytes.fromhex(hexadecimal), len(hexadecimal) // 2) + padded(str(path).encode())
        self.features[2] = self.features.get(2, b"") + record(0, entry, 1 << 15)

    def tracepoints(self, system, *formats):
        self.features[1] = (b"\27\10\104tracing0.6\0\0\10" + pack("<I", 4096) + b"header_page\0" + bytes(8) +
                            b"header_event\0" + bytes(8) + pack("<II", 0, 1) + system.encode() + b"\0" +
                            pack("<I", len(formats)) + b"".join(pack("<Q", len(f)) + f.encode() for f in formats))

    def data(self):
        data = b"".join(self.records)
        if self.layout not in ("zstd", "sized zstd"):
            return data
        packed = zstd(data[:77]) + zstd(data[77:])  # a record goes on in the next frame, and a frame in the next piece
        pieces = [packed[at:at + 50] for at in range(0, len(packed), 50)]
        if self.layout == "zstd":
            return b"".join(record(81, piece) for piece in pieces)
        return b"".join(record(83, pack("<Q", len(piece)) + padded(piece)) for piece in pieces)

    def __bytes__(self):
        features = {**self.features, 12: pack("<II", len(self.events), 96) + b"".join(
            attributes + pack("<I", 1) + string(name) + pack("<Q", id)
            for id, (name, attributes, _) in enumerate(self.events, 1))}
        if self.layout == "pipe":
            heads = [record(64, event[1] + pack("<Q", id)) for id, event in enumerate(self.events, 1)]
            heads += [record(66, pack("<I", len(padded(body)))) + padded(body) if number == 1 else
                      record(80, pack("<Q", number) + body) for number, body in features.items()]
            return b"PERFILE2" + pack("<Q", 16) + b"".join(heads) + self.data()
        count, data, is_finished = len(self.events), self.data(), self.layout != "unfinished"
        entries = b"".join(event[1] + pack("<QQ", 104 + 8 * i, 8) for i, event in enumerate(self.events))
        data_at = 104 + 8 * count + len(entries)
        at, table, bodies = data_at + len(data) + 16 * len(features), b"", b""
        for _, body in sorted(features.items()):
            table, bodies = table + pack("<QQ", at + len(bodies), len(body)), bodies + body
        header = pack("<8s6Q16xQ24x", b"PERFILE2", 104, 112, 104 + 8 * count, len(entries), data_at,
                      len(data) * is_finished, sum(1 << number for number in features))
        return header + pack(f"<{count}Q", *range(1, count + 1)) + entries + data + (table + bodies) * is_finished
