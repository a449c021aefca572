/* Reading the protobuf wire format, in place. */
#pragma once

#include "base/cursor.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

typedef struct {
    uint32_t number, wire;
    uint64_t value; /* 0 for bytes */
    Bytes bytes;    /* empty for a number */
} ProtoField;

/* False at the end, and on failure. */
static inline __attribute__((always_inline)) bool proto_next(Cursor *in, ProtoField *field) {
    if (in->left == 0) return false;
    uint64_t tag = cursor_varuint(in);
    *field = (ProtoField){(uint32_t)(tag >> 3), tag & 7};
    if (field->wire == WIRE_VARINT)
        field->value = cursor_varuint(in);
    else if (field->wire == WIRE_BYTES)
        field->bytes = cursor_bytes(in, cursor_varuint(in));
    else if (field->wire == WIRE_FIXED64 || field->wire == WIRE_FIXED32)
        field->value = cursor_uint(in, field->wire == WIRE_FIXED64 ? 8 : 4);
    else
        cursor_fail(in);
    if (UNLIKELY(field->number == 0)) cursor_fail(in);
    return !in->failed;
}

#define PROTO_EACH(field, message) \
    for (Cursor field##_in = cursor_of(message), *field##_go = &field##_in; field##_go; field##_go = NULL) \
        for (ProtoField field; proto_next(field##_go, &(field));)

/* The last of each field whose number is under `count`, by number. An absent one is all zero. */
static inline void proto_pick(Bytes message, ProtoField *fields, size_t count) {
    memset(fields, 0, count * sizeof *fields);
    PROTO_EACH(field, message) {
        if (field.number < count) fields[field.number] = field;
    }
}

/* Takes the next number off a repeated field, packed or not. `wire` is that of one number. */
static inline bool proto_next_repeated(ProtoField *field, uint32_t wire, uint64_t *value) {
    if (field->wire != WIRE_BYTES) {
        *value = field->value;
        field->wire = WIRE_BYTES;
        return true;
    }
    Cursor in = cursor_of(field->bytes);
    *value = wire == WIRE_VARINT ? cursor_varuint(&in) : cursor_u64(&in);
    field->bytes = cursor_rest(&in);
    return !in.failed;
}

static inline double proto_real(ProtoField field) { return load_f64((const uint8_t *)&field.value); }

/* All the numbers of one repeated field, wherever they lie in the message. */
typedef struct {
    Cursor in;
    uint32_t number, wire;
    ProtoField field;
} ProtoRepeated;

static inline ProtoRepeated proto_repeated(Bytes message, uint32_t number, uint32_t wire) {
    return (ProtoRepeated){cursor_of(message), number, wire, {.wire = WIRE_BYTES}};
}

/* Leaves `*value` as it is at the end. */
static inline bool proto_repeated_next(ProtoRepeated *all, uint64_t *value) {
    uint64_t next;
    while (all->field.number != all->number || !proto_next_repeated(&all->field, all->wire, &next))
        if (!proto_next(&all->in, &all->field)) return false;
    *value = next;
    return true;
}
