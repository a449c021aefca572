/* The container of ECMA-335 metadata, which an assembly and a portable PDB file share. */
#pragma once

#include "base/cursor.h"

#define METADATA_MAGIC "BSJB"

enum { METADATA_TABLES = 64 };

typedef struct {
    Bytes strings, blobs;
    Bytes rows;       /* of all tables, one after the other */
    uint64_t present; /* a bit for each table */
    uint32_t counts[METADATA_TABLES];
    size_t string_index_bytes, guid_index_bytes, blob_index_bytes;
} Metadata;

/* Returns false if the bytes are none. */
bool metadata_open(Bytes root, Metadata *metadata);

/* Each of these returns nothing if there is none. */
Bytes metadata_stream(Bytes root, const char *name);
Bytes metadata_blob(const Metadata *metadata, uint64_t index);
Bytes metadata_string(const Metadata *metadata, uint64_t index);

/* Rows count from 1. The cursor has failed if there is no such row. */
Cursor metadata_row(Bytes table, size_t row_bytes, uint32_t row);
