"""Writes method logs from the specification. A tick is a nanosecond by default."""
import struct

from nettrace import varuint


def record(thread, call, reading, name=None, kind=None):
    """An entry, or with no name an exit."""
    text = name if isinstance(name, bytes) else (name or "").encode()
    return struct.pack("<iqqqi", thread, -1, call, reading, kind or int(name is None)) + varuint(len(text)) + text


def method_log(*records, hz=10**9, reading=0, version=1):
    header = b"MTG!" + struct.pack("<iqqq32x", version, 637488144000000000, hz, reading)
    return header + b"".join(record(*arguments) for arguments in records)
