#include "decode/linux/tracepoint_format.h"

#include "base/cursor.h"
#include "base/number.h"

static uint32_t number_after(Bytes line, const char *label) {
    const uint8_t *at = bytes_find(line, label);
    Bytes rest = at ? bytes_after(line, (size_t)(at - line.at) + strlen(label)) : (Bytes){0};
    int64_t number = parse_scaled(bytes_trim(bytes_split(&rest, ';')), 0);
    return number < 0 || number > UINT32_MAX ? 0 : (uint32_t)number;
}

static bool is_word_size(int64_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

/* For an array that has no count. A type that is not known is taken as bytes. */
static unsigned item_size_of(Bytes type, unsigned long_size) {
    static const struct {
        const char *name;
        unsigned size;
    } types[] = {{"u16", 2}, {"s16", 2}, {"short", 2}, {"u32", 4}, {"s32", 4}, {"int", 4}, {"u64", 8}, {"s64", 8}};
    if (bytes_find(type, "long long")) return 8;
    if (bytes_find(type, "long") || bytes_find(type, "*")) return long_size;
    Bytes last = word_take_last(&type);
    bytes_cut_suffix(&last, "[]");
    bytes_skip(&last, "__");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bytes_are(last, types[i].name)) return types[i].size;
    return 1;
}

/* `char comm[16]; offset:8; size:16; signed:0;`. A field of size 0 is an array that takes the rest of the record. */
static TracepointField field_parse(Bytes line, unsigned long_size) {
    Bytes type = bytes_split(&line, ';'), length = word_take_last(&type), name = bytes_split(&length, '[');
    TracepointField field = {name, number_after(line, "offset:"), number_after(line, "size:"),
                             .is_signed = number_after(line, "signed:"), .is_pointer = bytes_find(type, "*")};
    field.length_kind = field.size == 0                                      ? LENGTH_REST
                        : field.size == 4 && bytes_find(type, "__rel_loc ")  ? LENGTH_RELATIVE
                        : field.size == 4 && bytes_find(type, "__data_loc ") ? LENGTH_ABSOLUTE
                                                                             : LENGTH_FIXED;
    bool has_brackets = bytes_cut_suffix(&length, "]"), is_fixed = field.length_kind == LENGTH_FIXED;
    int64_t count = has_brackets ? parse_scaled(length, 0) : 1;
    int64_t item_size = is_fixed && count > 0 ? field.size / count : item_size_of(type, long_size);
    field.is_array = has_brackets || !is_fixed || !is_word_size(field.size);
    field.item_size = is_word_size(item_size) ? (uint8_t)item_size : 1;
    field.is_text = field.is_array && field.item_size == 1 && bytes_find(type, "char") && !bytes_find(type, "unsigned");
    return field;
}

int64_t tracepoint_format_id(Bytes text) {
    for (int i = 0; i < 2; i++) {
        Bytes line = bytes_trim(bytes_split(&text, '\n'));
        if (bytes_skip(&line, "ID: ")) return parse_scaled(line, 0);
    }
    return NULL_INT;
}

TracepointFormat tracepoint_format_parse(Arena *arena, Bytes text, unsigned long_size) {
    TracepointFormat format = {0};
    uint64_t end = 0; /* of the fields so far */
    while (text.size > 0) {
        Bytes line = bytes_trim(bytes_split(&text, '\n'));
        if (bytes_skip(&line, "name: ")) {
            format.name = line;
        } else if (bytes_skip(&line, "print fmt: ")) {
            format.print_format = line;
        } else if (bytes_skip(&line, "field:") && format.fields.count < LIMIT_TRACEPOINT_FIELDS) {
            TracepointField field = field_parse(line, long_size);
            if (field.offset < end) continue;
            *VEC_ADD(arena, &format.fields) = field;
            end = (uint64_t)field.offset + MAX(field.size, 1u);
        }
    }
    return format;
}

TracepointField tracepoint_field(const TracepointFormat *format, const char *name) {
    VEC_EACH(const TracepointField, field, format->fields) {
        if (bytes_are(field->name, name)) return *field;
    }
    return (TracepointField){0};
}

static void field_add(LayoutBuilder *builder, Str name, const TracepointField *field) {
    uint8_t kind = field->is_pointer ? FIELD_POINTER : field->is_signed ? FIELD_INT : FIELD_UINT;
    layout_add(builder, (Field){.kind = FIELD_SEEK, .length = field->offset});
    if (!field->is_array) {
        layout_add(builder, (Field){name, .kind = kind, field->item_size});
        return;
    }
    uint32_t array = layout_add(builder, (Field){name, .length = field->size / field->item_size, FIELD_ARRAY,
                                                 .length_kind = field->length_kind});
    layout_add(builder, (Field){.kind = field->is_text         ? FIELD_CHAR
                                        : field->item_size > 1 ? kind
                                                               : FIELD_BYTE,
                                field->item_size});
    layout_close(builder, array);
}

uint32_t tracepoint_layout_add(Trace *trace, Arena *scratch, const TracepointFormat *format) {
    LayoutBuilder builder = {scratch};
    VEC_EACH(const TracepointField, field, format->fields) {
        if (!tracepoint_field_is_common(field)) field_add(&builder, strings_add(&trace->strings, field->name), field);
    }
    layout_add(&builder, (Field){.kind = FIELD_SEEK, .length = UINT32_MAX});
    return events_add_layout(trace, layout_built(&builder));
}

Bytes tracepoint_bytes(Bytes record, const TracepointField *field) {
    Cursor in = cursor_of(record);
    cursor_skip(&in, field->offset);
    if (field->length_kind == LENGTH_FIXED) return cursor_bytes(&in, field->size);
    if (field->length_kind == LENGTH_REST) return cursor_rest(&in);
    size_t offset = cursor_u16(&in), size = cursor_u16(&in);
    if (field->length_kind == LENGTH_ABSOLUTE) in = cursor_of(record);
    cursor_skip(&in, offset);
    return cursor_bytes(&in, size);
}

static void items_swap(uint8_t *at, size_t size, size_t item_size) {
    for (size_t done = 0; item_size > 1 && done + item_size <= size; done += item_size) {
        uint64_t item = __builtin_bswap64(load_uint(at + done, item_size)) >> (64 - 8 * item_size);
        memcpy(at + done, &item, item_size);
    }
}

/* The stack of `kernel_stack` is declared with 8 frames and has any number, so a last array takes what is there. */
void tracepoint_swap_bytes(const TracepointFormat *format, uint8_t *record, size_t size) {
    size_t swapped = 0; /* how far the values that lie out of line have been */
    for (size_t i = 0; i < format->fields.count && format->fields.at[i].offset < size; i++) {
        const TracepointField *field = &format->fields.at[i];
        size_t left = size - field->offset;
        if (field->length_kind == LENGTH_FIXED || field->length_kind == LENGTH_REST) {
            bool is_open = field->is_array && i + 1 == format->fields.count && swapped == 0;
            items_swap(record + field->offset, is_open ? left : MIN(field->size, left), field->item_size);
            continue;
        }
        items_swap(record + field->offset, MIN(field->size, left), field->size);
        Bytes value = tracepoint_bytes((Bytes){record, size}, field);
        if (value.size == 0 || value.at < record + swapped) continue;
        items_swap(record + (value.at - record), value.size, field->item_size);
        swapped = (size_t)(value.at - record) + value.size;
    }
}
