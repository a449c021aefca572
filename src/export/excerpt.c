#include "export/excerpt.h"

#include "model/events.h"

enum { GRAIN_BYTES = 8, WORD_BITS = 64, WORD_BYTES = GRAIN_BYTES * WORD_BITS };

static void excerpt_keep(Excerpt *excerpt, Bytes bytes) {
    if (bytes.size == 0) return;
    uint64_t start = (uint64_t)(bytes.at - excerpt->blob->bytes.at), last = (start + bytes.size - 1) / GRAIN_BYTES;
    for (uint64_t grain = start / GRAIN_BYTES; grain <= last; grain = (grain | (WORD_BITS - 1)) + 1)
        excerpt->kept[grain / WORD_BITS] |= UINT64_MAX >> (WORD_BITS - 1 - MIN(last - grain, WORD_BITS - 1))
                                                              << grain % WORD_BITS;
}

/* Neighbours are often in one packet. */
static void payloads_keep(Excerpt *excerpts, const Trace *trace, const uint32_t *types, const int64_t *refs,
                          uint32_t count) {
    for (uint32_t row = 0; row < count; row++) {
        Excerpt *excerpt = &excerpts[trace->event_type.source_id[types[row]]];
        Bytes bytes = payload_at(trace, types[row], refs[row]);
        uint64_t middle = (uint64_t)(bytes.at - excerpt->blob->bytes.at) + bytes.size / 2;
        if (bytes.size < WORD_BYTES ||
            !(excerpt->kept[middle / WORD_BYTES] >> (middle / GRAIN_BYTES % WORD_BITS) & 1) ||
            trace->event_type.bit_layout[types[row]] == NONE)
            excerpt_keep(excerpt, bytes);
    }
}

Excerpt *excerpts_choose(Arena *arena, const Trace *trace) {
    Excerpt *excerpts = ARENA_ARRAY(arena, Excerpt, trace->source.table.count);
    for (uint32_t source = 0; source < trace->source.table.count; source++) {
        size_t count = trace->blobs.at[source].bytes.size / WORD_BYTES + 1;
        excerpts[source] = (Excerpt){&trace->blobs.at[source], ARENA_ARRAY(arena, uint64_t, count),
                                     ARENA_ARRAY(arena, uint64_t, count), count};
    }
    payloads_keep(excerpts, trace, trace->event.type_id, trace->event.payload, trace->event.table.count);
    payloads_keep(excerpts, trace, trace->arg_set.type, trace->arg_set.payload, trace->arg_set.table.count);
    for (Excerpt *excerpt = excerpts; excerpt < excerpts + trace->source.table.count; excerpt++)
        for (size_t i = 1; i < excerpt->word_count; i++)
            excerpt->befores[i] = excerpt->befores[i - 1] + (uint64_t)__builtin_popcountll(excerpt->kept[i - 1]);
    return excerpts;
}

uint64_t excerpt_offset(const Excerpt *excerpt, uint64_t offset) {
    offset = MIN(offset, excerpt->blob->bytes.size);
    uint64_t word = excerpt->kept[offset / WORD_BYTES], bit = (uint64_t)1 << (offset / GRAIN_BYTES % WORD_BITS);
    return GRAIN_BYTES * (excerpt->befores[offset / WORD_BYTES] + (uint64_t)__builtin_popcountll(word & (bit - 1))) +
           (word & bit ? offset % GRAIN_BYTES : 0);
}

int64_t excerpt_payload_ref(const Excerpt *excerpts, const Trace *trace, uint32_t type, int64_t ref) {
    const Excerpt *excerpt = &excerpts[trace->event_type.source_id[type]];
    if (trace->event_type.bit_layout[type] != NONE)
        return (int64_t)(8 * excerpt_offset(excerpt, (uint64_t)ref / 8) + (uint64_t)ref % 8);
    Bytes bytes = payload_at(trace, type, ref);
    return payload_ref_of(excerpt_offset(excerpt, (uint64_t)(bytes.at - excerpt->blob->bytes.at)), bytes.size);
}

/* The first grain from this one on whose bit, after `flip`, is set. */
static uint64_t grain_seek(const Excerpt *excerpt, uint64_t grain, uint64_t flip) {
    for (; grain / WORD_BITS < excerpt->word_count; grain = (grain | (WORD_BITS - 1)) + 1) {
        uint64_t bits = (excerpt->kept[grain / WORD_BITS] ^ flip) >> grain % WORD_BITS;
        if (bits) return grain + (uint64_t)__builtin_ctzll(bits);
    }
    return grain;
}

Bytes excerpt_next(const Excerpt *excerpt, uint64_t *offset) {
    Bytes all = excerpt->blob->bytes;
    uint64_t start = grain_seek(excerpt, *offset / GRAIN_BYTES, 0) * GRAIN_BYTES;
    if (start >= all.size) return (Bytes){0};
    *offset = grain_seek(excerpt, start / GRAIN_BYTES, UINT64_MAX) * GRAIN_BYTES;
    return (Bytes){all.at + start, MIN(*offset, all.size) - start};
}
