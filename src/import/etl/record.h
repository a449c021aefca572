/* The records of a buffer, under each of their headers. This is the hottest code of the reader. */
#pragma once

#include "base/cursor.h"

typedef enum { RECORD_KERNEL, RECORD_CLASSIC, RECORD_EVENT, RECORD_WPP } RecordStyle;

#define HOOK(group, opcode) ((group) << 8 | (opcode))

/* Where the rest of a header lies. */
enum { GUID_AT = 24, EVENT_FLAGS_AT = 4, EVENT_LEVEL_AT = 44, EVENT_KEYWORDS_AT = 48, EVENT_ACTIVITY_AT = 64 };

enum { ITEM_RELATED_ID = 1, ITEM_STACK_32 = 5, ITEM_STACK_64 = 6, ITEM_SCHEMA = 11, ITEM_TRAITS = 12 };

typedef struct {
    uint64_t ticks;
    const uint8_t *header;
    const uint8_t *guid; /* NULL for a kernel record, and for some of WPP */
    Bytes payload;
    Bytes extra;       /* an event's extended items, or a kernel record's hardware counters */
    uint32_t pid, tid; /* NONE if the header has none */
    uint16_t id;       /* a kernel record's HOOK(), an event's id, or a message's number */
    uint16_t cpu, file;
    uint8_t style, pointer_size, version, opcode;
} Record;

/* For the kinds that are rarer. Returns the record's size, or 0 if there is no valid one. */
size_t record_read_other(Bytes rest, Record *record);

/* Takes the next record off a buffer's body, which is not empty. One with no time keeps that of the last. */
static inline bool record_read(Bytes *rest, Record *record) {
    const uint8_t *at = record->header = rest->at;
    size_t size;
    unsigned mark = rest->size >= 16 ? load_u32(at) >> 8 : 0; /* with no extras, it has only a kind in it */
    if (mark == 0xc01100 || mark == 0xc01000) {
        size = load_u16(at + 4);
        if (UNLIKELY(size < 16 || size > rest->size)) return false;
        record->ticks = load_u64(at + 8);
        record->guid = NULL;
        record->payload = (Bytes){at + 16, size - 16};
        record->extra.size = 0;
        record->pid = record->tid = NONE;
        record->id = load_u16(at + 6);
        record->style = RECORD_KERNEL;
        record->pointer_size = mark == 0xc01100 ? 8 : 4;
        record->version = at[0];
        record->opcode = at[6];
    } else if ((size = record_read_other(*rest, record)) == 0) {
        return false;
    }
    size = MIN((size + 7) & ~(size_t)7, rest->size);
    *rest = (Bytes){at + size, rest->size - size};
    return true;
}

/* The data of an event's extended item; `at` is NULL if it has none of that type. */
Bytes record_item(const Record *record, unsigned type);

/* The 16 bytes of a GUID, from its four parts as they are written. */
#define GUID_BYTE(part, index) (uint8_t)((uint64_t)(part) >> 8 * (index))
#define GUID_BYTES(a, b, c, d) \
    { \
        GUID_BYTE(a, 0), GUID_BYTE(a, 1), GUID_BYTE(a, 2), GUID_BYTE(a, 3), GUID_BYTE(b, 0), GUID_BYTE(b, 1), \
            GUID_BYTE(c, 0), GUID_BYTE(c, 1), GUID_BYTE(d, 7), GUID_BYTE(d, 6), GUID_BYTE(d, 5), GUID_BYTE(d, 4), \
            GUID_BYTE(d, 3), GUID_BYTE(d, 2), GUID_BYTE(d, 1), GUID_BYTE(d, 0) \
    }

static inline bool record_is_from(const Record *record, const uint8_t guid[16]) {
    return record->guid && memcmp(record->guid, guid, 16) == 0;
}
