"""Writes protobuf. `message(f1=7, f2=["a", "b"])` has 7 in field 1, and two strings in field 2."""
import struct


class Fixed(int):
    pass


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def packed(*numbers):
    return b"".join(map(varint, numbers))


def field(number, value):
    if isinstance(value, (float, Fixed)):
        return varint(number << 3 | 1) + struct.pack("<d" if isinstance(value, float) else "<Q", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(**fields):
    return b"".join(field(int(name[1:]), value) for name, values in fields.items()
                    for value in (values if isinstance(values, list) else [values]))
