/* A schema record is a TRACE_EVENT_INFO: a header, a list of properties, and the text that they point into. */
#include "import/etl/in_type.h"
#include "import/etl/schemas.h"

enum { PROVIDER_AT = 52, TASK_AT = 68, OPCODE_AT = 72, COUNT_AT = 100, TOP_COUNT_AT = 104, PROPERTIES_AT = 112 };
enum { PROPERTY_BYTES = 24 };
enum { IS_STRUCT = 1, LENGTH_FROM_PROPERTY = 2, COUNT_FROM_PROPERTY = 4, COUNT_IS_FIXED = 0x20 };

typedef struct {
    Strings *strings;
    Bytes info;
    unsigned pointer_size;
    uint32_t count;
    uint32_t *fields_plus_1; /* by property */
    LayoutBuilder layout;
} Info;

/* The text that the u32 at `at` points to, without the space that Windows puts after it. */
static Bytes text_at(Bytes info, const uint8_t *at) {
    Cursor c = cursor_of(info);
    cursor_skip(&c, load_u32(at) ? load_u32(at) : SIZE_MAX);
    Bytes text = cursor_utf16z(&c);
    while (text.size > 0 && load_u16(text.at + text.size - 2) == ' ') text.size -= 2;
    return text;
}

/* An array of `amount` elements, or of as many as the property with that number holds. FIELD_OPAQUE if that has not
 * come. */
static Field array_of(Info *info, uint32_t amount, bool from_property) {
    if (!from_property) return (Field){.kind = FIELD_ARRAY, .length_kind = LENGTH_FIXED, .length = amount};
    if (amount >= info->count || !info->fields_plus_1[amount]) return (Field){.kind = FIELD_OPAQUE};
    return layout_counted_array(&info->layout, info->fields_plus_1[amount] - 1);
}

static void add_properties(Info *info, uint32_t first, uint32_t count, unsigned depth);

static void add_property(Info *info, uint32_t number, unsigned depth) {
    LayoutBuilder *layout = &info->layout;
    const uint8_t *at = info->info.at + PROPERTIES_AT + (size_t)number * PROPERTY_BYTES;
    uint32_t flags = load_u32(at), in_type = load_u16(at + 8), count = load_u16(at + 16), length = load_u16(at + 18);
    uint32_t first = (uint32_t)layout->fields.count;
    if ((flags & (COUNT_FROM_PROPERTY | COUNT_IS_FIXED)) || count > 1)
        layout_add(layout, array_of(info, count, flags & COUNT_FROM_PROPERTY));
    if (flags & IS_STRUCT) {
        uint32_t index = layout_add(layout, (Field){.kind = FIELD_STRUCT});
        add_properties(info, in_type, load_u16(at + 10), depth + 2);
        layout_close(layout, index);
    } else {
        Field sized = array_of(info, length, flags & LENGTH_FROM_PROPERTY);
        bool has_length = (flags & LENGTH_FROM_PROPERTY) || length > 0 || in_type == IN_BINARY;
        in_type_add(layout, in_type, info->pointer_size, has_length ? &sized : NULL);
    }
    layout_close(layout, first);
    layout->fields.at[first].name = strings_add_utf16(info->strings, text_at(info->info, at + 4));
    info->fields_plus_1[number] = first + 1;
}

static void add_properties(Info *info, uint32_t first, uint32_t count, unsigned depth) {
    for (uint32_t number = first; number - first < count; number++) {
        if (number >= info->count || depth + 3 >= LIMIT_TYPE_DEPTH || info->layout.fields.count >= LIMIT_ETL_FIELDS) {
            layout_add(&info->layout, (Field){.kind = FIELD_OPAQUE});
            return;
        }
        add_property(info, number, depth);
    }
}

/* "Task/Opcode", or the task alone for the opcode that says nothing. */
static Str event_name(Trace *trace, Arena *scratch, Bytes info, uint32_t opcode) {
    Text name = {.arena = scratch};
    Bytes opcode_name = opcode == 0 ? (Bytes){0} : text_at(info, info.at + OPCODE_AT);
    const Bytes standard = {(const uint8_t *)"w\0i\0n\0:", 8};
    if (bytes_start_with(opcode_name, standard))
        opcode_name = (Bytes){opcode_name.at + standard.size, opcode_name.size - standard.size};
    text_add_utf16(&name, text_at(info, info.at + TASK_AT));
    if (name.size > 0 && opcode_name.size > 0) text_add_char(&name, '/');
    text_add_utf16(&name, opcode_name);
    return name.size > 0 ? strings_add(&trace->strings, text_bytes(&name)) : STR_NULL;
}

void event_info_describe(Trace *trace, Arena *scratch, Bytes bytes, unsigned pointer_size, EventTypeKey *type) {
    if (bytes.size < PROPERTIES_AT) return;
    uint32_t count = (uint32_t)MIN(load_u32(bytes.at + COUNT_AT), (bytes.size - PROPERTIES_AT) / PROPERTY_BYTES);
    Info info = {&trace->strings, bytes, pointer_size, count, ARENA_ARRAY(scratch, uint32_t, count), {scratch}};
    add_properties(&info, 0, load_u32(bytes.at + TOP_COUNT_AT), 0);
    Bytes provider = text_at(bytes, bytes.at + PROVIDER_AT);
    if (provider.size > 0) type->provider = strings_add_utf16(&trace->strings, provider);
    type->name = event_name(trace, scratch, bytes, type->opcode);
    type->layout = events_add_layout(trace, layout_built(&info.layout));
}
