/* The bytes of a source that its tables refer to, with the rest left out. They keep their order, and their alignment to
 * eight bytes. It takes 1/32 of the source's size. */
#pragma once

#include "model/trace.h"

typedef struct {
    const Blob *blob;
    uint64_t *kept;    /* a bit for each eight bytes */
    uint64_t *befores; /* for each word of those: how many are set before it */
    size_t word_count;
} Excerpt;

/* By source. Needs PARTS_READ. */
Excerpt *excerpts_choose(Arena *arena, const Trace *trace);

/* Where a byte of the source goes; for one that is left out, where the next does. */
uint64_t excerpt_offset(const Excerpt *excerpt, uint64_t offset);

/* What payload_ref() would give if the sources were their excerpts. */
int64_t excerpt_payload_ref(const Excerpt *excerpts, const Trace *trace, uint32_t type, int64_t ref);

/* The next stretch that is kept, from `*offset` on; empty at the end. Only the source's last may be short of eight. */
Bytes excerpt_next(const Excerpt *excerpt, uint64_t *offset);
