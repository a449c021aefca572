/* The rows of an event or metadata block, in each of their three encodings. This is the hottest code of the reader. */
#pragma once

#include "import/nettrace/file.h"

enum { ROW_NEW_TYPE = 1, ROW_NEW_WRITER = 2, ROW_NEW_THREAD = 4, ROW_NEW_STACK = 8, ROW_NEW_LABELS = 16 };
enum { ROW_NEW_RELATED = 32, ROW_NEW_SIZE = 128 };

/* A compressed row gives only what differs from the one before; a block starts from all zeros. */
typedef struct {
    uint64_t ticks;
    uint64_t thread, writer; /* the thread that it is about, and the one that numbered it */
    uint32_t type_id, sequence, cpu, stack_id, label_id, size;
    const uint8_t *activity_id, *related_id; /* before format 6 */
    const uint8_t *payload;
    Bytes stack; /* format 3 */
} Row;

/* Steps over a block's header. Returns whether its rows are compressed. */
static inline bool rows_begin(const File *file, Cursor *c) {
    if (file->version == 3) return false;
    size_t header_size = cursor_u16(c);
    bool compressed = cursor_u16(c) & 1;
    cursor_skip(c, header_size - 4);
    return compressed;
}

/* Each reader returns ROW_NEW_ bits for what may have changed. The cursor fails if the row is not whole. */
static inline __attribute__((always_inline)) unsigned row_read_compressed(Cursor *c, Row *row, bool labelled) {
    unsigned flags = cursor_u8(c);
    if (flags & ROW_NEW_TYPE) row->type_id = (uint32_t)cursor_varuint(c);
    if (UNLIKELY(flags & ROW_NEW_WRITER)) {
        row->sequence += (uint32_t)cursor_varuint(c);
        row->writer = cursor_varuint(c);
        row->cpu = (uint32_t)cursor_varuint(c);
    }
    row->sequence++;
    if (flags & ROW_NEW_THREAD) row->thread = cursor_varuint(c);
    if (flags & ROW_NEW_STACK) row->stack_id = (uint32_t)cursor_varuint(c);
    row->ticks += cursor_varuint_uneven(c); /* goes back by wrapping */
    if (UNLIKELY(flags & (ROW_NEW_LABELS | ROW_NEW_RELATED))) {
        if (labelled && (flags & ROW_NEW_LABELS)) row->label_id = (uint32_t)cursor_varuint(c);
        if (!labelled && (flags & ROW_NEW_LABELS)) row->activity_id = cursor_bytes(c, 16).at;
        if (!labelled && (flags & ROW_NEW_RELATED)) row->related_id = cursor_bytes(c, 16).at;
    }
    if (flags & ROW_NEW_SIZE) row->size = (uint32_t)cursor_varuint(c);
    row->payload = c->at;
    cursor_skip(c, row->size);
    return flags;
}

unsigned row_read_plain(const File *file, Cursor *c, Row *row);
