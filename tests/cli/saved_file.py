"""Takes a .weft file apart and puts it together, by docs/weft-file.md. What it writes has no checksums."""
import struct

MAGIC = b"\x89WEFT\r\n\x1a"


def sections_of(content):
    start, count, _, magic = struct.unpack("<3Q8s", content[-32:])
    assert content[:8] == magic == MAGIC and content[8:12] in (b"\1\0\0\0", b"\2\0\0\0")
    entries = struct.iter_unpack("<40s3Q", content[start:start + 64 * count])
    return {name.rstrip(b"\0").decode(): content[offset:offset + size] for name, offset, size, _ in entries}


def saved_file(sections, version=2):
    content, directory = MAGIC + struct.pack("<II", version, 0), b""
    for name, section in sections.items():
        directory += struct.pack("<40s3Q", name.encode(), len(content), len(section), 0)
        content += section + bytes(-len(section) % 8)
    return content + directory + struct.pack("<3Q8s", len(content), len(sections), 0, MAGIC)
