#include "import/etl/in_type.h"
#include "import/etl/schemas.h"

enum { TYPE_BITS = 0x1f, SHAPE_BITS = 0x60, FIXED_ARRAY = 0x20, COUNTED_ARRAY = 0x40, CUSTOM = 0x60, MORE = 0x80 };
enum { OUT_TEXT = 2, OUT_BOOL = 3, OUT_HEX = 4 };

typedef struct {
    Strings *strings;
    LayoutBuilder layout;
    Cursor c;
    unsigned pointer_size;
} Schema;

static void skip_tags(Cursor *c) {
    while (cursor_u8(c) & MORE) continue;
}

static void field_format(Field *field, unsigned out, bool in_array) {
    if (field->kind != FIELD_UINT && field->kind != FIELD_INT) return;
    if (out == OUT_TEXT && field->size <= 2) field->kind = FIELD_CHAR;
    if (out == OUT_BOOL) field->kind = FIELD_BOOL;
    if (out == OUT_HEX) field->kind = in_array && field->size == 1 ? FIELD_BYTE : FIELD_POINTER;
}

static void read_field(Schema *schema, unsigned depth) {
    Cursor *c = &schema->c;
    LayoutBuilder *layout = &schema->layout;
    Bytes name = cursor_utf8z(c);
    unsigned in = cursor_u8(c), out = in & MORE ? cursor_u8(c) : 0, shape = in & SHAPE_BITS;
    if (out & MORE) skip_tags(c);
    uint32_t length = shape == FIXED_ARRAY || shape == CUSTOM ? cursor_u16(c) : 0,
             first = (uint32_t)layout->fields.count;
    if (shape == CUSTOM) cursor_skip(c, length);
    if (depth + 3 >= LIMIT_TYPE_DEPTH) cursor_fail(c);
    if (c->failed) return;
    bool array = shape == FIXED_ARRAY || shape == COUNTED_ARRAY;
    if (array)
        layout_add(layout, (Field){.kind = FIELD_ARRAY,
                                   .length_kind = shape == FIXED_ARRAY ? LENGTH_FIXED : LENGTH_PREFIX,
                                   .length = length});
    if ((in & TYPE_BITS) == IN_STRUCT && shape != CUSTOM) {
        uint32_t index = layout_add(layout, (Field){.kind = FIELD_STRUCT});
        for (unsigned left = out & ~(unsigned)MORE; left > 0 && c->left > 0; left--)
            read_field(schema, depth + 1 + array);
        layout_close(layout, index);
    } else {
        uint32_t index =
            in_type_add(layout, shape == CUSTOM ? IN_COUNTED_BINARY : in & TYPE_BITS, schema->pointer_size, NULL);
        field_format(&layout->fields.at[index], out & ~(unsigned)MORE, array);
    }
    layout_close(layout, first);
    layout->fields.at[first].name = strings_add(schema->strings, name);
}

bool tracelogging_describe(Trace *trace, Arena *scratch, const Record *record, EventTypeKey *type) {
    Cursor traits = cursor_of(record_item(record, ITEM_TRAITS));
    cursor_skip(&traits, 2);
    Bytes provider = cursor_utf8z(&traits);
    if (provider.size > 0) type->provider = strings_add(&trace->strings, provider);
    Schema schema = {&trace->strings, {scratch}, cursor_of(record_item(record, ITEM_SCHEMA)), record->pointer_size};
    size_t size = cursor_u16(&schema.c);
    if (size < 2) return false;
    schema.c.left = MIN(schema.c.left, size - 2);
    skip_tags(&schema.c);
    Bytes name = cursor_utf8z(&schema.c);
    if (name.size > 0) type->name = strings_add(&trace->strings, name);
    while (schema.c.left > 0) read_field(&schema, 0);
    type->layout = events_add_layout(trace, layout_built(&schema.layout));
    return true;
}
