#include "symbols/windows/metadata.h"

#include "base/limits.h"
#include "base/lines.h"

Bytes metadata_stream(Bytes root, const char *name) {
    Cursor in = cursor_of(root);
    cursor_skip(&in, 12);
    cursor_skip(&in, (size_t)cursor_u32(&in) + 2);
    for (unsigned count = cursor_u16(&in); count > 0 && !in.failed; count--) {
        Cursor stream = cursor_of(root);
        cursor_skip(&stream, cursor_u32(&in));
        Bytes bytes = cursor_bytes(&stream, cursor_u32(&in)), own_name = cursor_utf8z(&in);
        cursor_skip(&in, 3 - own_name.size % 4);
        if (bytes_are(own_name, name)) return bytes;
    }
    return (Bytes){0};
}

bool metadata_open(Bytes root, Metadata *metadata) {
    enum { WIDE_STRINGS = 1, WIDE_GUIDS = 2, WIDE_BLOBS = 4 };
    if (!bytes_start_with(root, bytes_of(METADATA_MAGIC))) return false;
    Cursor in = cursor_of(metadata_stream(root, "#~"));
    cursor_skip(&in, 6);
    unsigned widths = cursor_u16(&in);
    *metadata = (Metadata){metadata_stream(root, "#Strings"), metadata_stream(root, "#Blob"),
                           .present = cursor_u64(&in),        .string_index_bytes = widths & WIDE_STRINGS ? 4 : 2,
                           widths & WIDE_GUIDS ? 4 : 2,       widths & WIDE_BLOBS ? 4 : 2};
    cursor_skip(&in, 8);
    for (size_t table = 0; table < METADATA_TABLES; table++)
        if (metadata->present >> table & 1) metadata->counts[table] = cursor_u32(&in);
    metadata->rows = cursor_rest(&in);
    return !in.failed;
}

Bytes metadata_blob(const Metadata *metadata, uint64_t index) {
    Cursor in = cursor_of(metadata->blobs);
    cursor_skip(&in, index);
    return cursor_bytes(&in, cursor_compressed(&in));
}

Bytes metadata_string(const Metadata *metadata, uint64_t index) {
    Cursor in = cursor_of(metadata->strings);
    cursor_skip(&in, index);
    in.left = MIN(in.left, LIMIT_SYMBOL_NAME_BYTES);
    return cursor_utf8z(&in);
}

Cursor metadata_row(Bytes table, size_t row_bytes, uint32_t row) {
    Cursor in = cursor_of(table);
    cursor_skip(&in, row ? (row - 1) * row_bytes : SIZE_MAX);
    return cursor_take(&in, row_bytes);
}
