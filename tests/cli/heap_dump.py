"""Writes the events of a heap dump into a Nettrace. Objects go by names, from which their addresses are made."""
import struct
import zlib

from nettrace import text

STACK, FINALIZER, HANDLE = 0, 1, 2
PINNING, WEAK = 1, 2
EVENT_IDS = {"types": 15, "roots": 16, "dependents": 17, "nodes": 18, "edges": 19, "statics": 38}


def address(name):
    return 0x7f0000000000 + 8 * (name if isinstance(name, int) else zlib.crc32(name.encode()))


def dump_events(objects, statics=(), roots=(), dependents=(), batch=2):
    """Returns pairs of a kind and a payload, in the runtime's order. `objects` maps a name to a type, a size and the
    names that it refers to. A static is a field and an object, a root is an object, a kind and flags, and a dependent
    is a key and a value."""
    def numbered(kind, items):
        return [(kind, struct.pack("<IIH", first // batch, len(items[first:first + batch]), 0) +
                 b"".join(items[first:first + batch])) for first in range(0, len(items), batch)]
    events = [("statics", struct.pack("<IQHQQQI", 1, 0, 0, 0, address(name), 0, 0) + text(field))
              for field, name in statics]
    events += numbered("nodes", [struct.pack("<4Q", address(name), size, address(kind), len(targets))
                                 for name, (kind, size, *targets) in objects.items()])
    events += numbered("edges", [struct.pack("<QI", address(target), 0)
                                 for _, _, *targets in objects.values() for target in targets])
    events += numbered("roots", [struct.pack("<QBIQ", address(name), kind, flags, 0) for name, kind, flags in roots])
    events += numbered("dependents", [struct.pack("<3Q", address(key), address(value), 0) for key, value in dependents])
    return events + [("types", struct.pack("<IHQQIIB", 1, 0, address(kind), 0, 0, 0, 0) + text(kind) + bytes(4))
                     for kind in sorted({kind for kind, *_ in objects.values()})]


def add_dump(t, ts, events, number=1, size=0, ends=True):
    """Within a full collection, unless `number` is None. An event of None is lost."""
    if number:
        t.gc_start(ts, number, 2, reason=1)
    for event in events:
        ts += 1
        if event:
            t.event(ts, EVENT_IDS[event[0]], event[1])
        else:
            t.lose(1, 1)
    if number and ends:
        t.gc_end(ts + 1, number, 2, sizes=(0, 0, size, 0))
    return t
