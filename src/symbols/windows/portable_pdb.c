/* The file is ECMA-335 metadata, whose first two tables are the documents and each method's sequence points. */
#include "symbols/windows/portable_pdb.h"

#include "base/limits.h"
#include "base/lines.h"
#include "symbols/windows/pe_file.h"

struct PortablePdb {
    Arena *arena;
    const char *key;
    Bytes blobs, documents, methods;
    size_t blob_index_bytes, guid_index_bytes, document_index_bytes;
    VEC(SourceFrame) sources; /* by document, once it has been needed */
};

static Bytes stream_find(Bytes file, const char *name) {
    Cursor in = cursor_of(file);
    cursor_skip(&in, 12);
    cursor_skip(&in, (size_t)cursor_u32(&in) + 2);
    for (unsigned count = cursor_u16(&in); count > 0 && !in.failed; count--) {
        Cursor stream = cursor_of(file);
        cursor_skip(&stream, cursor_u32(&in));
        Bytes bytes = cursor_bytes(&stream, cursor_u32(&in)), own_name = cursor_utf8z(&in);
        cursor_skip(&in, 3 - own_name.size % 4);
        if (bytes_are(own_name, name)) return bytes;
    }
    return (Bytes){0};
}

static size_t document_row_bytes(const PortablePdb *self) {
    return 2 * (self->blob_index_bytes + self->guid_index_bytes);
}

PortablePdb *portable_pdb_open(Arena *arena, Bytes file) {
    enum { DOCUMENT = 0x30, METHOD_DEBUG_INFORMATION, WIDE_GUIDS = 2, WIDE_BLOBS = 4 };
    Bytes identity = stream_find(file, "#Pdb");
    if (!bytes_start_with(file, bytes_of(PORTABLE_PDB_MAGIC)) || identity.size < 16) return NULL;
    Cursor in = cursor_of(stream_find(file, "#~"));
    cursor_skip(&in, 6);
    unsigned widths = cursor_u16(&in);
    uint64_t present = cursor_u64(&in);
    cursor_skip(&in, 8);
    size_t counts[64] = {0};
    for (size_t table = 0; table < COUNT_OF(counts); table++)
        if (present >> table & 1) counts[table] = cursor_u32(&in);
    PortablePdb *self = ARENA_NEW(arena, PortablePdb);
    *self = (PortablePdb){arena,
                          pdb_key(arena, identity.at, (uint32_t)PORTABLE_PDB_AGE),
                          stream_find(file, "#Blob"),
                          .blob_index_bytes = widths & WIDE_BLOBS ? 4 : 2,
                          widths & WIDE_GUIDS ? 4 : 2,
                          counts[DOCUMENT] > UINT16_MAX ? 4 : 2};
    self->documents = cursor_bytes(&in, counts[DOCUMENT] * document_row_bytes(self));
    self->methods =
        cursor_bytes(&in, counts[METHOD_DEBUG_INFORMATION] * (self->document_index_bytes + self->blob_index_bytes));
    return in.failed || present % ((uint64_t)1 << DOCUMENT) ? NULL : self;
}

const char *portable_pdb_key(const PortablePdb *self) { return self->key; }

static Bytes blob_at(const PortablePdb *self, uint64_t index) {
    Cursor in = cursor_of(self->blobs);
    cursor_skip(&in, index);
    return cursor_bytes(&in, cursor_compressed(&in));
}

/* Rows count from 1. */
static Cursor row_at(Bytes table, size_t row_bytes, uint32_t row) {
    Cursor in = cursor_of(table);
    cursor_skip(&in, row ? (row - 1) * row_bytes : SIZE_MAX);
    return cursor_take(&in, row_bytes);
}

/* A name is a separator, and the blobs of the parts between it. */
static SourceFrame document_of(PortablePdb *self, uint32_t document) {
    Cursor row = row_at(self->documents, document_row_bytes(self), document);
    if (row.failed) return (SourceFrame){0};
    SourceFrame *source = VEC_AT(self->arena, &self->sources, document);
    if (source->file) return *source;
    Cursor name = cursor_of(blob_at(self, cursor_uint(&row, self->blob_index_bytes)));
    Text path = {.arena = self->arena};
    for (char separator = (char)cursor_u8(&name); name.left > 0 && path.size < LIMIT_SYMBOL_NAME_BYTES;) {
        Bytes part = blob_at(self, cursor_compressed(&name));
        text_add_bytes(&path, (Bytes){part.at, MIN(part.size, LIMIT_SYMBOL_NAME_BYTES)});
        if (separator && name.left > 0) text_add_char(&path, separator);
    }
    cursor_skip(&row, self->guid_index_bytes);
    Bytes digest = blob_at(self, cursor_uint(&row, self->blob_index_bytes));
    const char *kind = digest.size == 20 ? "sha1" : digest.size == 32 ? "sha256" : NULL;
    return *source = (SourceFrame){.file = text_string(&path),
                                   .checksum = kind ? checksum_text(self->arena, kind, digest) : NULL};
}

/* The sign is in the lowest bit, and stands for the bits above those that were written. */
static uint32_t signed_take(Cursor *in) {
    size_t left = in->left;
    uint32_t bits = cursor_compressed(in), size = (uint32_t)(left - in->left);
    return (bits >> 1) - ((bits & 1) << (size == 1 ? 6 : size == 2 ? 13 : 28));
}

/* The line is that of the last sequence point at or before the offset that is not hidden, or else of the first. */
SourceFrame portable_pdb_frame(PortablePdb *self, uint32_t method_token, uint32_t il_offset) {
    Cursor row = row_at(self->methods, self->document_index_bytes + self->blob_index_bytes, method_token & 0xffffff);
    uint32_t document = (uint32_t)cursor_uint(&row, self->document_index_bytes), found = 0, offset = 0, line = 0;
    Cursor in = cursor_of(blob_at(self, cursor_uint(&row, self->blob_index_bytes)));
    cursor_compressed(&in);
    if (document == 0) document = cursor_compressed(&in);
    for (bool is_first = true; in.left > 0; is_first = false) {
        uint32_t step = cursor_compressed(&in);
        if (step == 0 && !is_first) {
            document = cursor_compressed(&in);
            continue;
        }
        if ((offset += step) > (il_offset == NONE ? 0 : il_offset) && found) break;
        uint32_t lines = cursor_compressed(&in), columns = cursor_compressed(&in);
        if (lines == 0 && columns == 0) continue;
        line += found ? signed_take(&in) : cursor_compressed(&in);
        cursor_compressed(&in);
        found = document;
    }
    SourceFrame frame = document_of(self, found);
    frame.line = frame.file && il_offset != NONE && !in.failed && line <= INT32_MAX ? line : 0;
    return frame;
}
