/* A tracepoint's `format` file, which says where each field lies in its records. */
#pragma once

#include "base/lines.h"
#include "model/events.h"

/* A zeroed one stands for a field that the format lacks, and reads as nothing. */
typedef struct {
    Bytes name;
    uint32_t offset, size;
    uint8_t item_size;   /* of the number, or of each element of the array */
    uint8_t length_kind; /* LENGTH_FIXED, _REST, _ABSOLUTE or _RELATIVE */
    bool is_array, is_text, is_signed, is_pointer;
} TracepointField;

typedef struct {
    Bytes name, print_format;
    VEC(TracepointField) fields; /* by offset, and none overlaps another */
} TracepointFormat;

/* Returns the id that its records start with, or NULL_INT. It reads only the first lines. */
int64_t tracepoint_format_id(Bytes text);

TracepointFormat tracepoint_format_parse(Arena *arena, Bytes text, unsigned long_size);

TracepointField tracepoint_field(const TracepointFormat *format, const char *name);

static inline bool tracepoint_field_is_common(const TracepointField *field) {
    return bytes_start_with(field->name, bytes_of("common_"));
}

/* Returns a layout of events_add_layout() with all fields but the common ones. */
uint32_t tracepoint_layout_add(Trace *trace, Arena *scratch, const TracepointFormat *format);

/* Returns NULL_INT if the field is no number, or the record is too short for it. */
static inline int64_t tracepoint_int(Bytes record, const TracepointField *field) {
    if (field->is_array || field->size == 0 || (uint64_t)field->offset + field->size > record.size) return NULL_INT;
    uint64_t value = load_uint(record.at + field->offset, field->size);
    unsigned spare_bits = 64 - 8 * field->size;
    return field->is_signed ? (int64_t)(value << spare_bits) >> spare_bits : (int64_t)value;
}

/* Returns the bytes of a field's value, wherever they lie. Empty if they are not all in the record. */
Bytes tracepoint_bytes(Bytes record, const TracepointField *field);

static inline Bytes tracepoint_text(Bytes record, const TracepointField *field) {
    Bytes bytes = tracepoint_bytes(record, field);
    return bytes_split(&bytes, '\0');
}

/* Turns a big-endian record into a little-endian one, in place. */
void tracepoint_swap_bytes(const TracepointFormat *format, uint8_t *record, size_t size);
