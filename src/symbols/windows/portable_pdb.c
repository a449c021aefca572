/* The file is ECMA-335 metadata, whose first two tables are the documents and each method's sequence points. */
#include "symbols/windows/portable_pdb.h"

#include "base/limits.h"
#include "base/lines.h"
#include "symbols/windows/metadata.h"
#include "symbols/windows/pe_file.h"

struct PortablePdb {
    Arena *arena;
    const char *key;
    Metadata metadata;
    Bytes documents, methods;
    size_t document_index_bytes;
    VEC(SourceFrame) sources; /* by document, once it has been needed */
};

static size_t document_row_bytes(const PortablePdb *self) {
    return 2 * (self->metadata.blob_index_bytes + self->metadata.guid_index_bytes);
}

static size_t method_row_bytes(const PortablePdb *self) {
    return self->document_index_bytes + self->metadata.blob_index_bytes;
}

PortablePdb *portable_pdb_open(Arena *arena, Bytes file) {
    enum { DOCUMENT = 0x30, METHOD_DEBUG_INFORMATION };
    Metadata metadata;
    Bytes identity = metadata_stream(file, "#Pdb");
    if (!metadata_open(file, &metadata) || identity.size < 16) return NULL;
    PortablePdb *self = ARENA_NEW(arena, PortablePdb);
    *self = (PortablePdb){arena, pdb_key(arena, identity.at, (uint32_t)PORTABLE_PDB_AGE), metadata,
                          .document_index_bytes = metadata.counts[DOCUMENT] > UINT16_MAX ? 4 : 2};
    Cursor in = cursor_of(metadata.rows);
    self->documents = cursor_bytes(&in, metadata.counts[DOCUMENT] * document_row_bytes(self));
    self->methods = cursor_bytes(&in, metadata.counts[METHOD_DEBUG_INFORMATION] * method_row_bytes(self));
    return in.failed || metadata.present % ((uint64_t)1 << DOCUMENT) ? NULL : self;
}

const char *portable_pdb_key(const PortablePdb *self) { return self->key; }

/* Takes a blob's index from a row. */
static Bytes blob_take(const PortablePdb *self, Cursor *row) {
    return metadata_blob(&self->metadata, cursor_uint(row, self->metadata.blob_index_bytes));
}

/* A name is a separator, and the blobs of the parts between it. */
static SourceFrame document_of(PortablePdb *self, uint32_t document) {
    Cursor row = metadata_row(self->documents, document_row_bytes(self), document);
    if (row.failed) return (SourceFrame){0};
    SourceFrame *source = VEC_AT(self->arena, &self->sources, document);
    if (source->file) return *source;
    Cursor name = cursor_of(blob_take(self, &row));
    Text path = {.arena = self->arena};
    for (char separator = (char)cursor_u8(&name); name.left > 0 && path.size < LIMIT_SYMBOL_NAME_BYTES;) {
        Bytes part = metadata_blob(&self->metadata, cursor_compressed(&name));
        text_add_bytes(&path, (Bytes){part.at, MIN(part.size, LIMIT_SYMBOL_NAME_BYTES)});
        if (separator && name.left > 0) text_add_char(&path, separator);
    }
    cursor_skip(&row, self->metadata.guid_index_bytes);
    Bytes digest = blob_take(self, &row);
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
    Cursor row = metadata_row(self->methods, method_row_bytes(self), method_token & 0xffffff);
    uint32_t document = (uint32_t)cursor_uint(&row, self->document_index_bytes), found = 0, offset = 0, line = 0;
    Cursor in = cursor_of(blob_take(self, &row));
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
