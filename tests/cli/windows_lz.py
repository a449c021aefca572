"""Simple compressors for the three formats of [MS-XCA]."""
import struct


def tokens(data, most_distance, most_length):
    """Yields a byte, or a distance and a length. The limits are functions of the position."""
    at = 0
    while at < len(data):
        start = data.rfind(data[at:at + 3], max(at - most_distance(at), 0), at + 2)
        length = 0
        while start >= 0 and at + length < len(data) and length < most_length(at) and \
                data[start + length] == data[at + length]:
            length += 1
        yield (at - start, length) if length >= 3 else data[at]
        at += length if length >= 3 else 1


def long_length(extra, whole):
    return bytes([extra]) if extra < 255 else b"\xff" + struct.pack("<H", whole)


def xpress(data):
    out, count, flags_at, nibble_at = bytearray(), 0, 0, None
    for token in [*tokens(data, lambda at: 8192, lambda at: 60000), None]:
        if count % 32 == 0:
            flags_at = len(out)
            out += bytes(4)
        if isinstance(token, int):
            out.append(token)
        else:
            out[flags_at + 3 - count % 32 // 8] |= 0x80 >> count % 8
        if isinstance(token, tuple):
            length = token[1] - 3
            out += struct.pack("<H", (token[0] - 1) << 3 | min(length, 7))
            if length >= 7 and nibble_at is None:
                nibble_at = len(out)
                out.append(min(length - 7, 15))
            elif length >= 7:
                out[nibble_at] |= min(length - 7, 15) << 4
                nibble_at = None
            if length >= 22:
                out += long_length(length - 22, length)
        count += 1
    return bytes(out)


def xpress_huffman(data):
    """One block, in which every code has nine bits and so is its own symbol."""
    out, slots, bits = bytearray(b"\x99" * 256 + bytes(4)), [256, 258], ""

    def write(number, width):
        nonlocal bits
        bits += format(number, f"0{width}b") if width else ""
        if len(bits) > 16:
            struct.pack_into("<H", out, slots.pop(0), int(bits[:16], 2))
            slots.append(len(out))
            out.extend(bytes(2))
            bits = bits[16:]

    for token in tokens(data, lambda at: 65535, lambda at: 60000):
        if isinstance(token, int):
            write(token, 9)
            continue
        length, width = token[1] - 3, token[0].bit_length() - 1
        write(256 + width * 16 + min(length, 15), 9)
        if length >= 15:
            out += long_length(length - 15, length)
        write(token[0] - (1 << width), width)
    write(256, 9)
    struct.pack_into("<H", out, slots[0], int(bits.ljust(16, "0"), 2))
    return bytes(out)


def lznt1(data):
    def length_bits(at):
        return 16 - max((at - 1).bit_length(), 4)

    out = b""
    for chunk in (data[at:at + 4096] for at in range(0, len(data), 4096)):
        body, at = bytearray(), 0
        for count, token in enumerate(tokens(chunk, lambda at: at, lambda at: (1 << length_bits(at)) + 2)):
            if count % 8 == 0:
                flags_at = len(body)
                body.append(0)
            if isinstance(token, int):
                body.append(token)
            else:
                body[flags_at] |= 1 << count % 8
                body += struct.pack("<H", (token[0] - 1) << length_bits(at) | token[1] - 3)
            at += 1 if isinstance(token, int) else token[1]
        smaller = len(body) < len(chunk)
        out += struct.pack("<H", (0xB000 + len(body) if smaller else 0x3000 + len(chunk)) - 1)
        out += body if smaller else chunk
    return out


BY_KIND = {2: lznt1, 3: xpress, 4: xpress_huffman}
