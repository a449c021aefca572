#include "import/etl/record.h"

#include "import/etl/kernel_events.h"

/* For 32-bit writers; the 64-bit kind is the next. */
enum { KIND_SYSTEM = 1, KIND_COMPACT = 3, KIND_PERFINFO = 16, KIND_EVENT = 18 };
enum { KIND_CLASSIC_32 = 10, KIND_INSTANCE_32 = 11, KIND_CLASSIC_64 = 20, KIND_INSTANCE_64 = 21 };

static void read_origin(const uint8_t *at, Record *record) {
    record->tid = load_u32(at + 8);
    record->pid = load_u32(at + 12);
    record->ticks = load_u64(at + 16);
}

static size_t read_kernel(Bytes rest, unsigned kind, size_t header_size, Record *record) {
    enum { HAS_PEBS_INDEX = 0x80, COUNTER_COUNT = 7 };
    const uint8_t *at = rest.at;
    size_t size = load_u16(at + 4), before = header_size + (at[1] & HAS_PEBS_INDEX ? 8 : 0),
           counters = 8 * (size_t)(at[1] & COUNTER_COUNT);
    if (size < before + counters || size > rest.size) return 0;
    if (kind == KIND_PERFINFO)
        record->ticks = load_u64(at + 8);
    else
        read_origin(at, record);
    record->extra = (Bytes){at + before, counters};
    record->payload = (Bytes){at + before + counters, size - before - counters};
    record->id = load_u16(at + 6);
    record->style = RECORD_KERNEL;
    record->pointer_size = at[2] == kind ? 4 : 8;
    record->version = at[0];
    record->opcode = at[6];
    return size;
}

static size_t read_classic(Bytes rest, size_t header_size, Record *record) {
    const uint8_t *at = rest.at;
    size_t size = load_u16(at);
    if (size < header_size || size > rest.size) return 0;
    read_origin(at, record);
    record->payload = (Bytes){at + header_size, size - header_size};
    record->pointer_size = at[2] >= KIND_CLASSIC_64 ? 8 : 4;
    record->version = at[6];
    record->opcode = at[4];
    uint32_t group = kernel_group_of(at + GUID_AT);
    record->style = group == NONE ? RECORD_CLASSIC : RECORD_KERNEL;
    record->guid = group == NONE ? at + GUID_AT : NULL;
    record->id = group == NONE ? 0 : (uint16_t)HOOK(group, record->opcode);
    return size;
}

static size_t read_event(Bytes rest, Record *record) {
    enum { HEADER_BYTES = 80, HAS_ITEMS = 1, ANOTHER_FOLLOWS = 1 };
    const uint8_t *at = rest.at;
    size_t size = load_u16(at), end = HEADER_BYTES;
    if (size < HEADER_BYTES || size > rest.size) return 0;
    for (bool more = load_u16(at + EVENT_FLAGS_AT) & HAS_ITEMS; more;) {
        size_t item_size = size - end >= 8 ? load_u16(at + end) : 0;
        if (item_size < 8 || item_size > size - end) return 0;
        more = load_u16(at + end + 4) & ANOTHER_FOLLOWS;
        end += item_size;
    }
    read_origin(at, record);
    record->guid = at + GUID_AT;
    record->extra = (Bytes){at + HEADER_BYTES, end - HEADER_BYTES};
    record->payload = (Bytes){at + end, size - end};
    record->id = load_u16(at + 40);
    record->style = RECORD_EVENT;
    record->pointer_size = at[2] == KIND_EVENT ? 4 : 8;
    record->version = at[42];
    record->opcode = at[45];
    return size;
}

static size_t read_message(Bytes rest, Record *record) {
    enum { SEQUENCE = 1, GUID = 2, COMPONENT = 4, TIME = 8 | 0x10, ORIGIN = 0x20 };
    size_t size = load_u16(rest.at);
    if (size > rest.size) return 0;
    Cursor c = cursor_of((Bytes){rest.at, size});
    cursor_skip(&c, 4);
    record->id = cursor_u16(&c);
    unsigned flags = cursor_u16(&c);
    cursor_skip(&c, flags & SEQUENCE ? 4 : 0);
    if (flags & GUID) record->guid = cursor_bytes(&c, 16).at;
    cursor_skip(&c, (flags & (GUID | COMPONENT)) == COMPONENT ? 4 : 0);
    if (flags & TIME) record->ticks = cursor_u64(&c);
    if (flags & ORIGIN) record->tid = cursor_u32(&c);
    if (flags & ORIGIN) record->pid = cursor_u32(&c);
    record->payload = cursor_rest(&c);
    record->style = RECORD_WPP;
    record->pointer_size = record->version = record->opcode = 0;
    return c.failed ? 0 : size;
}

size_t record_read_other(Bytes rest, Record *record) {
    if (rest.size < 8) return 0;
    record->guid = NULL;
    record->extra.size = 0;
    record->pid = record->tid = NONE;
    if (rest.at[3] == 0x90) return read_message(rest, record);
    switch (rest.at[3] == 0xc0 ? rest.at[2] : 0) {
    case KIND_SYSTEM:
    case KIND_SYSTEM + 1: return read_kernel(rest, KIND_SYSTEM, 32, record);
    case KIND_COMPACT:
    case KIND_COMPACT + 1: return read_kernel(rest, KIND_COMPACT, 24, record);
    case KIND_PERFINFO:
    case KIND_PERFINFO + 1: return read_kernel(rest, KIND_PERFINFO, 16, record);
    case KIND_CLASSIC_32:
    case KIND_CLASSIC_64: return read_classic(rest, 48, record);
    case KIND_INSTANCE_32:
    case KIND_INSTANCE_64: return read_classic(rest, 72, record);
    case KIND_EVENT:
    case KIND_EVENT + 1: return read_event(rest, record);
    default: return 0;
    }
}

Bytes record_item(const Record *record, unsigned type) {
    for (size_t offset = 0; record->style == RECORD_EVENT && offset < record->extra.size;) {
        const uint8_t *item = record->extra.at + offset;
        if (load_u16(item + 2) == type) return (Bytes){item + 8, MIN(load_u16(item + 6), load_u16(item) - 8u)};
        offset += load_u16(item);
    }
    return (Bytes){0};
}
