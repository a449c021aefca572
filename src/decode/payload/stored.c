/* Payloads as tables refer to them, which may be records with a bit layout. */
#include "decode/payload/bit_walk.h"
#include "decode/payload/items.h"

typedef struct {
    BitVisitor visitor;
    Payload *payload;
    const Trace *trace;
    uint32_t type;
    unsigned depth;
} PayloadFiller;

static void item_add(const PayloadFiller *filler, Str name, PayloadItem item) {
    payload_item_add(filler->payload, name ? trace_text(filler->trace, name) : NULL, item);
}

static bool range_is_one_bit(const BitField *range) {
    return range->reach == 0 && __builtin_popcountll(range->length) == 1;
}

/* CTF 1.8 has no type for flags, so LTTng declares an enumeration of them. One that counts would have a label for 3. */
static bool is_set_of_flags(const BitField *field, uint64_t value) {
    enum { LEAST_FLAGS = 3 };
    uint64_t flags = 0;
    for (const BitField *range = field + 1; range < field + field->span; range++) {
        if (bit_range_holds(range, value) || bit_range_holds(range, 3)) return false;
        if (range_is_one_bit(range)) flags |= range->length;
    }
    return __builtin_popcountll(flags) >= LEAST_FLAGS && !(value & ~flags);
}

static bool label_applies(const BitField *field, const BitField *range, uint64_t value, bool as_flags) {
    if (field->flags & BITS_MAP)
        return range->length < 64 && (value >> range->length) << (63 - MIN(range->reach, 63)) != 0;
    return as_flags ? range_is_one_bit(range) && (value & range->length) : bit_range_holds(range, value);
}

/* A label may have several ranges, which follow each other. */
static const char *labels_of(const PayloadFiller *filler, const BitField *field, uint64_t value) {
    Payload *payload = filler->payload;
    Text *labels = &payload->composed;
    bool as_flags = is_set_of_flags(field, value);
    Str last = STR_NULL;
    labels->size = 0;
    for (const BitField *range = field + 1; range < field + field->span; range++) {
        if (range->name == last || !label_applies(field, range, value, as_flags)) continue;
        if (last) text_add_char(labels, '|');
        text_add(labels, trace_text(filler->trace, last = range->name));
    }
    return last ? payload_keep(payload, text_bytes(labels)) : NULL;
}

static void on_number(BitVisitor *self, const BitField *field, Str name, uint64_t bits) {
    const PayloadFiller *filler = (const PayloadFiller *)self;
    PayloadItem item = {.address = field->flags & BITS_HEX, .value = value_uint(bits)};
    if (field->kind == BITS_INT || field->kind == BITS_VARINT)
        item.value = (Value){VALUE_INT, .integer = (int64_t)bits};
    if (field->kind == BITS_BOOL) item = (PayloadItem){.boolean = true, .value = value_int(bits != 0)};
    if (field->kind == BITS_REAL) {
        const uint8_t *at = (const uint8_t *)&bits;
        item = (PayloadItem){.single = field->bits == 32,
                             .value = value_real(field->bits == 32 ? load_f32(at) : load_f64(at))};
    }
    if (field->kind == BITS_INT) item.spare_bits = (uint8_t)((64 - field->bits) & ~3); /* whole digits are shown */
    if (field->span > 1) item.label = labels_of(filler, field, bits);
    item_add(filler, name, item);
}

static void on_bytes(BitVisitor *self, const BitField *field, Str name, Bytes bytes) {
    const PayloadFiller *filler = (const PayloadFiller *)self;
    if (field->flags & BITS_EMBEDS) {
        payload_add_fields(filler->payload, filler->trace, filler->type, bytes);
        return;
    }
    bool text = field->kind != BITS_BLOB, utf16 = field->bits == 16 && !(field->flags & BITS_BIG_ENDIAN);
    Value value = payload_string(filler->payload,
                                 text && field->bits == 8 ? text_add_utf8
                                 : text && utf16          ? text_add_utf16
                                                          : text_add_hex,
                                 bytes);
    item_add(filler, name, (PayloadItem){.value = value});
}

/* The members of all scopes go side by side. */
static uint32_t on_open(BitVisitor *self, const BitField *field, Str name) {
    PayloadFiller *filler = (PayloadFiller *)self;
    if (filler->depth++ == 0) return NONE;
    item_add(filler, name, (PayloadItem){.shape = field->kind == BITS_ARRAY ? ITEM_ARRAY : ITEM_OBJECT});
    return (uint32_t)filler->payload->items.count - 1;
}

static void on_close(BitVisitor *self, uint32_t opened) {
    PayloadFiller *filler = (PayloadFiller *)self;
    filler->depth--;
    if (opened != NONE) payload_item_close(filler->payload, opened);
}

static void record_read(Payload *payload, const Trace *trace, uint32_t type, Bytes packet, uint64_t bit) {
    uint64_t slots[BIT_SLOT_COUNT] = {0};
    PayloadFiller filler = {{on_number, on_bytes, on_open, on_close}, payload, trace, type};
    BitWalk walk = {packet.at, 0, 8 * packet.size, slots, &filler.visitor};
    const BitField *field = trace->bit_layouts.at[trace->event_type.bit_layout[type]].fields;
    payload_begin(payload);
    for (BitScope scope = 0; scope < SCOPE_COUNT; scope++, field += field->span) {
        if (scope == SCOPE_EVENT_HEADER) walk.at = bit;
        if (!bit_walk(&walk, field)) break;
    }
    payload_end(payload);
}

void payload_read_stored(Payload *payload, const Trace *trace, uint32_t type, int64_t ref) {
    const Blob *source = &trace->blobs.at[trace->event_type.source_id[type]];
    Bytes bytes = payload_at(trace, type, ref);
    checksums_verify(source->checksums, bytes);
    if (trace->event_type.bit_layout[type] == NONE)
        payload_read(payload, trace, type, bytes);
    else
        record_read(payload, trace, type, bytes, (uint64_t)ref - 8 * (uint64_t)(bytes.at - source->bytes.at));
}
