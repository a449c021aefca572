/* Every limit on what Weft takes in. Each is far above real use; docs/limits.md says what happens past it. */
#pragma once

#include "base/bytes.h"

enum {
    LIMIT_ARCHIVE_DEPTH = 8,
    LIMIT_FOLDER_DEPTH = 32,
    LIMIT_FILES = 50000,    /* in one input; each is mapped, and Linux allows a process 65,530 mappings */
    LIMIT_EXPANSION = 2000, /* times a file's size; traces shrink up to about 50 times */
    LIMIT_EXPANSION_FLOOR_BYTES = 128 << 20,
    LIMIT_PIECE_BYTES = 256 << 20, /* of a compressed piece inside a trace, unpacked */
    LIMIT_TEXT_BYTES = 16 << 20,   /* of a name, a path or a message */
    LIMIT_ARGUMENT_DEPTH = 100,    /* of JSON or protobuf that is taken apart into fields */
    LIMIT_TYPE_DEPTH = 32,         /* of the types that metadata declares */
    LIMIT_TYPE_FIELDS = 1 << 16,   /* of a CTF event, with the labels of its enums */
    LIMIT_THREAD_CONTEXTS = 32,    /* of a capture, on one thread of the system */
    LIMIT_FIELDS_A_BYTE = 16,      /* of all its events together, for each byte of metadata */
    LIMIT_EMPTY_FIELDS = 256,      /* of a CTF event: those that take no bits */
    LIMIT_JFR_FIELDS = 1024,       /* of a type, with those of the structs in it */
    LIMIT_JFR_NAME_BYTES = 1024,   /* of a name in metadata, a class or a method */
    LIMIT_TRACEPOINT_FIELDS = 256,
    LIMIT_PAGE_BYTES = 16 << 20, /* of the kernel's ring buffer */
    LIMIT_ETL_FIELDS = 4096,
    LIMIT_ETL_FRAMES = 1024,            /* of the kernel or user part of a stack; Windows takes 192 */
    LIMIT_PREFIX_BYTES = 256,           /* of a name that many counters' names start with */
    LIMIT_REREADS = 32,                 /* of a whole Chrome trace, after events that never close */
    LIMIT_INLINED = 128,                /* functions at one address */
    LIMIT_SYMBOL_NAME_BYTES = 16 << 10, /* of a function or a source file in a symbol file */
    LIMIT_DWARF_DEPTH = 1024,
    LIMIT_PE_SECTIONS = 96,
    LIMIT_SOURCE_BYTES = 64 << 20,
    LIMIT_JSON_DOCUMENTS = 1000, /* one after another in a Chrome trace */
    LIMIT_PROFILE_DEPTH = 8,     /* of the processes inside each other in a Firefox profile */
    LIMIT_SPAN_BYTES = 16 << 20, /* of a span whose attributes are kept */
    LIMIT_SERVICE_HOPS = 32,     /* server spans below each other, on one critical path */
    LIMIT_CORES = 8192,
    LIMIT_INTERVALS = 2000000,
    LIMIT_USUAL_INTERVALS = 250000,  /* of all cores together, where none are asked for */
    LIMIT_INTERVALS_A_RECORD = 1000, /* the same, of all cores, threads and counters, for each switch or reading */
    LIMIT_METRIC_STEPS = 5000,       /* of SQLite, for each row of the trace */
    LIMIT_JOBS = 256,
    LIMIT_BASELINE_BYTES = 16 << 20,
    LIMIT_MESSAGE_BYTES = 1 << 20, /* to the MCP server */
    LIMIT_SYMBOL_FILE_GIB = 8,
};

#define SYMBOL_FILE_MOST_BYTES ((uint64_t)LIMIT_SYMBOL_FILE_GIB << 30)

/* How much a file may unpack to. */
static inline uint64_t limit_unpacked_bytes(uint64_t packed_bytes) {
    return MAX(packed_bytes * LIMIT_EXPANSION, (uint64_t)LIMIT_EXPANSION_FLOOR_BYTES);
}
