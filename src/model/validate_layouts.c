/* What the readers of payloads rely on in a layout. */
#include "model/validate.h"

static bool is_word_size(unsigned size) { return size == 1 || size == 2 || size == 4 || size == 8; }

static bool field_is_valid(const Field *field) {
    if (field->counts >= LAYOUT_COUNT_SLOTS) return false;
    switch ((FieldKind)field->kind) {
    case FIELD_INT:
    case FIELD_UINT:
    case FIELD_POINTER:
    case FIELD_JFR_INT:
    case FIELD_JFR_UINT:
    case FIELD_BOOL: return is_word_size(field->size);
    case FIELD_BYTE: return field->size == 1;
    case FIELD_CHAR: return field->size == 1 || field->size == 2;
    case FIELD_JFR_REAL:
    case FIELD_REAL: return field->size == 4 || field->size == 8;
    case FIELD_IP: return field->size == 4 || field->size == 16;
    case FIELD_ARRAY:
        return field->span > 1 && (field->length_kind != LENGTH_FIELD || field->length < LAYOUT_COUNT_SLOTS);
    default: return true;
    }
}

static bool fields_are_valid(const Field *field, size_t count, unsigned depth, const Bounds *bounds) {
    for (const Field *end = field + count; field < end; field += field->span)
        if (depth > 2 * LIMIT_TYPE_DEPTH || field->span == 0 || field->span > end - field ||
            field->name > bounds->string_count || !field_is_valid(field) ||
            !fields_are_valid(field + 1, field->span - 1, depth + 1, bounds))
            return false;
    return true;
}

bool layout_is_valid(Layout layout, const Bounds *bounds) {
    return fields_are_valid(layout.fields, layout.count, 0, bounds);
}

static bool bit_field_is_valid(const BitField *field) {
    if (field->align_mask & (field->align_mask + 1)) return false;
    switch ((BitKind)field->kind) {
    case BITS_UINT:
    case BITS_INT:
    case BITS_BOOL:
    case BITS_REAL: return field->bits >= 1 && field->bits <= 64;
    case BITS_STRING:
    case BITS_TEXT: return field->bits == 8 || field->bits == 16 || field->bits == 32;
    case BITS_ARRAY: return field->span > 1;
    default: return field->kind <= BITS_RANGE;
    }
}

static bool bit_fields_are_valid(const BitField *field, size_t count, unsigned depth, const Bounds *bounds) {
    for (const BitField *end = field + count; field < end; field += field->span)
        if (depth > 2 * LIMIT_TYPE_DEPTH || field->span == 0 || field->span > end - field ||
            field->name > bounds->string_count || !bit_field_is_valid(field) ||
            !bit_fields_are_valid(field + 1, field->span - 1, depth + 1, bounds))
            return false;
    return true;
}

bool bit_layout_is_valid(BitLayout layout, const Bounds *bounds) {
    if (!bit_fields_are_valid(layout.fields, layout.count, 0, bounds)) return false;
    size_t scopes = 0;
    for (const BitField *scope = layout.fields; scope < layout.fields + layout.count; scope += scope->span, scopes++)
        if (scope->kind != BITS_STRUCT) return false;
    return scopes == SCOPE_COUNT;
}
