/* A recording is a series of chunks. Each has a header, its own metadata, events in no order, and checkpoints, which
 * hold the constants that events refer to. Nothing here touches the model, so chunks can be scanned side by side. */
#pragma once

#include "import/jfr/metadata.h"

enum { CHUNK_HEADER_BYTES = 68, EVENT_METADATA = 0, EVENT_CHECKPOINT = 1 };

typedef struct {
    Bytes bytes;    /* with the header */
    Bytes metadata; /* the body of that event, perhaps of an earlier chunk; empty if there is none */
    uint32_t source;
    uint16_t major, minor;
    int64_t start_ns, dur_ns; /* by the wall clock */
    uint64_t start_ticks, hz;
    bool is_cut; /* or was still being written */
} ChunkHeader;

typedef VEC(ChunkHeader) ChunkHeaderVec;

/* Reads the header at the start of `rest`, but not its `metadata`. False if there is no possible one. */
bool jfr_chunk_header_read(Bytes rest, ChunkHeader *header);

typedef VEC(const uint8_t *) PlaceVec;

/* Appends the chunks of a file, and the places at which damage lies between them. */
void jfr_chunks_list(Arena *arena, Bytes file, uint32_t source, ChunkHeaderVec *chunks, PlaceVec *damage);

/* Takes the next event, and leaves its fields in `body`. False, with `in` as it was, if that is not whole. */
static inline bool event_take(Cursor *in, uint64_t *type_id, Cursor *body) {
    *body = *in;
    uint64_t size = jfr_uint(body);
    *type_id = jfr_uint(body);
    size_t head = in->left - body->left;
    if (UNLIKELY(body->failed || size < head || size > in->left)) return false;
    body->left = size - head;
    in->at += size;
    in->left -= size;
    return true;
}

/* An entry of a pool. */
typedef struct {
    const JfrType *type;
    uint64_t id;
    Bytes value;
    uint32_t meaning; /* what the reader has made of it: a text or a stack. NONE until then */
    uint32_t row;     /* a thread's row, or a method's number. NONE until then */
} Constant;

typedef struct {
    uint32_t function, module, file; /* each a Str */
    bool is_hidden;                  /* stacks leave it out */
} JavaMethod;

typedef struct {
    Arena *arena;
    const ChunkHeader *header;
    JfrMetadata metadata;
    bool has_metadata;
    uint64_t hz;                                           /* of its ticks, which the header may have wrong */
    uint64_t last_ticks;                                   /* of its last checkpoint, from its start */
    const JfrType *string_type, *thread_type, *stack_type; /* each may be NULL */
    PlaceVec damage;
    VEC(Constant) constants;
    Map constant_indexes;    /* by type and id */
    VEC(JavaMethod) methods; /* that the reader has met */
} Chunk;

/* Reads its metadata. */
void jfr_chunk_open(Arena *arena, const ChunkHeader *header, Chunk *chunk);

/* Adds the constants of a checkpoint. Returns whether all of it could be read. */
bool jfr_checkpoint_index(Chunk *chunk, Bytes body);

/* Once it has all its checkpoints. */
uint64_t jfr_chunk_rate(const Chunk *chunk);

/* NULL if there is none. `type` may be NULL. */
static inline Constant *chunk_constant(const Chunk *chunk, const JfrType *type, uint64_t id) {
    uint32_t index = type ? map_get(&chunk->constant_indexes, type->index, id) : NONE;
    return index == NONE ? NULL : &chunk->constants.at[index];
}
