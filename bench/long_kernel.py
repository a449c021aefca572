"""Makes a long LTTng kernel trace from a short one, by repeating the packets of each stream at later times."""
import re
import shutil
import struct
from collections.abc import Iterator
from pathlib import Path

# A packet's context, after its header: first and last time, bits of content and in all, number, and events discarded.
CONTEXT, CONTEXT_OFFSET = struct.Struct("<6Q"), 32
# An event has the low 27 bits of its time, or else this header: the id 31, its real id, and the whole time.
EXTENDED_HEADER = re.compile(rb"\x1f(?=..\0\0(.{8}))", re.DOTALL)
SHORT_TIME_BITS = 27


def packets_of(stream: bytes) -> Iterator[tuple[bytearray, list[tuple[int, int]]]]:
    """Each packet, with the offset and the value of every whole time in it."""
    offset = 0
    while offset < len(stream):
        first, last, _, bits, _, _ = CONTEXT.unpack_from(stream, offset + CONTEXT_OFFSET)
        packet = bytearray(stream[offset:offset + bits // 8])
        found = [(match.start(1), int.from_bytes(match[1], "little")) for match in EXTENDED_HEADER.finditer(packet)]
        yield packet, [(CONTEXT_OFFSET, first), (CONTEXT_OFFSET + 8, last),
                       *((at, time) for at, time in found if first <= time <= last)]
        offset += len(packet)


def repeat(source: Path, target: Path, copies: int) -> None:
    """The source is little-endian, with compact event headers and no discarded events."""
    streams = {path.name: list(packets_of(path.read_bytes()))
               for path in source.iterdir() if path.is_file() and path.name != "metadata"}
    all_times = [time for packets in streams.values() for _, times in packets for _, time in times]
    step = ((max(all_times) - min(all_times) >> SHORT_TIME_BITS) + 1) << SHORT_TIME_BITS
    target.mkdir(exist_ok=True)
    shutil.copy(source / "metadata", target)
    for name, packets in streams.items():
        with open(target / name, "wb") as out:
            for number in range(copies * len(packets)):
                copy, index = divmod(number, len(packets))
                packet, times = packets[index]
                for at, value in [(CONTEXT_OFFSET + 32, number), *((at, time + copy * step) for at, time in times)]:
                    struct.pack_into("<Q", packet, at, value)
                out.write(packet)
