/* Metadata records: what each type of event is called, and the layout of its payload. A field list that is cut short or
 * has a type that we do not know still gives the fields before that. */
#include "decode/clr/events.h"
#include "import/nettrace/row.h"

enum {
    CODE_OBJECT = 1,
    CODE_BOOL = 3,
    CODE_ARRAY = 19,
    CODE_FIXED_ARRAY = 22,
    CODE_UTF8_UNIT = 23,
    CODE_RELATIVE = 24,
    CODE_ABSOLUTE = 25,
};

/* The three ways in which a list of fields is written. */
typedef enum { LIST_PLAIN, LIST_TAGGED, LIST_FORMAT_6 } ListForm;

typedef struct {
    Strings *strings;
    LayoutBuilder layout;
    ListForm form;
    bool universal; /* of a `Universal.*` provider */
} Reader;

static Field scalar_field(uint32_t code) {
    static const Field fields[] = {
        [CODE_BOOL] = {.kind = FIELD_LOOSE_BOOL, .span = 1}, /* self-describing sources write one byte, not four */
        [4] = {.kind = FIELD_CHAR, .size = 2, .span = 1},
        [5] = {.kind = FIELD_INT, .size = 1, .span = 1},
        [6] = {.kind = FIELD_UINT, .size = 1, .span = 1},
        [7] = {.kind = FIELD_INT, .size = 2, .span = 1},
        [8] = {.kind = FIELD_UINT, .size = 2, .span = 1},
        [9] = {.kind = FIELD_INT, .size = 4, .span = 1},
        [10] = {.kind = FIELD_UINT, .size = 4, .span = 1},
        [11] = {.kind = FIELD_INT, .size = 8, .span = 1},
        [12] = {.kind = FIELD_UINT, .size = 8, .span = 1},
        [13] = {.kind = FIELD_REAL, .size = 4, .span = 1},
        [14] = {.kind = FIELD_REAL, .size = 8, .span = 1},
        [15] = {.kind = FIELD_REAL, .size = 8, .span = 1},     /* a decimal is written as a double */
        [16] = {.kind = FIELD_FILETIME, .size = 8, .span = 1}, /* whatever the specification says */
        [17] = {.kind = FIELD_GUID, .size = 16, .span = 1},
        [18] = {.kind = FIELD_UTF16Z, .span = 1},
        [20] = {.kind = FIELD_VARINT, .span = 1},
        [21] = {.kind = FIELD_VARUINT, .span = 1},
        [CODE_UTF8_UNIT] = {.kind = FIELD_CHAR, .size = 1, .span = 1},
        [26] = {.kind = FIELD_BOOL, .size = 1, .span = 1},
    };
    return code < COUNT_OF(fields) && fields[code].span ? fields[code] : (Field){.kind = FIELD_OPAQUE};
}

static void read_fields(Reader *reader, Cursor *c, unsigned depth);

/* Adds a field of the type at the cursor, and returns its index. */
static uint32_t read_type(Reader *reader, Cursor *c, unsigned depth) {
    LayoutBuilder *layout = &reader->layout;
    uint32_t code = reader->form == LIST_FORMAT_6 ? cursor_u8(c) : cursor_u32(c), index;
    bool array = code == CODE_ARRAY || code == CODE_FIXED_ARRAY || code == CODE_RELATIVE || code == CODE_ABSOLUTE;
    if (depth >= LIMIT_TYPE_DEPTH) cursor_fail(c);
    if (c->failed) return layout_add(layout, (Field){.kind = FIELD_OPAQUE});
    if (code == CODE_OBJECT) {
        index = layout_add(layout, (Field){.kind = FIELD_STRUCT});
        read_fields(reader, c, depth + 1);
    } else if (array && reader->form != LIST_PLAIN) {
        uint8_t length_kind = code == CODE_ARRAY         ? LENGTH_PREFIX
                              : code == CODE_FIXED_ARRAY ? LENGTH_FIXED
                              : code == CODE_RELATIVE    ? LENGTH_RELATIVE
                                                         : LENGTH_ABSOLUTE;
        index = layout_add(layout, (Field){.kind = FIELD_ARRAY, .length_kind = length_kind});
        read_type(reader, c, depth + 1);
        if (code == CODE_FIXED_ARRAY) layout->fields.at[index].length = cursor_u16(c);
    } else if (code == CODE_UTF8_UNIT && reader->universal && depth == 0) {
        /* These providers declare a string as one unit, and write a length and the units. */
        index = layout_add(layout, (Field){.kind = FIELD_ARRAY, .length_kind = LENGTH_PREFIX});
        layout_add(layout, scalar_field(code));
    } else {
        index = layout_add(layout, scalar_field(code));
    }
    layout_close(layout, index);
    return index;
}

static void read_field(Reader *reader, Cursor *c, unsigned depth) {
    Str name;
    uint32_t index;
    if (reader->form == LIST_PLAIN) {
        index = read_type(reader, c, depth);
        name = strings_add_utf16(reader->strings, cursor_utf16z(c));
    } else if (reader->form == LIST_TAGGED) {
        Cursor field = cursor_take(c, cursor_u32(c) - 4u); /* the size counts itself */
        name = strings_add_utf16(reader->strings, cursor_utf16z(&field));
        index = read_type(reader, &field, depth);
    } else {
        Cursor field = cursor_take(c, cursor_u16(c));
        name = strings_add(reader->strings, cursor_string(&field));
        index = read_type(reader, &field, depth);
    }
    reader->layout.fields.at[index].name = name;
}

static void read_fields(Reader *reader, Cursor *c, unsigned depth) {
    uint32_t count = reader->form == LIST_FORMAT_6 ? cursor_u16(c) : cursor_u32(c);
    for (; count > 0 && !c->failed; count--) read_field(reader, c, depth);
}

static void type_define(File *file, uint32_t id, EventTypeKey type, Reader *reader) {
    Pass *pass = file->pass;
    if (!*trace_text(pass->trace, type.name)) type.name = STR_NULL;
    if (reader->layout.fields.count > 0) type.layout = events_add_layout(pass->trace, layout_built(&reader->layout));
    arena_release(pass->arena, reader->layout.fields.at);
    clr_describe(pass->trace, pass->arena, file->pointer_size, &type);
    /* Writers before format 5 have no place for an opcode, and EventSource goes by the name anyway. */
    const char *name = trace_text(pass->trace, type.name);
    if ((type.opcode == NONE || type.opcode == 0) && !clr_is_provider(trace_text(pass->trace, type.provider))) {
        if (text_ends_with(name, "Start")) type.opcode = OPCODE_START;
        if (text_ends_with(name, "Stop")) type.opcode = OPCODE_STOP;
    }
    file_define(file, &file->type_ids, id, pass_add_type(pass, &type));
}

bool file_read_metadata_record(File *file, Bytes record) {
    enum { TAG_OPCODE = 1, TAG_FIELDS = 2 };
    Reader reader = {.strings = &file->pass->trace->strings, .layout.arena = file->pass->arena, .form = LIST_PLAIN};
    EventTypeKey type = event_type_unknown(file->pass->source);
    Cursor c = cursor_of(record);
    uint32_t id = cursor_u32(&c);
    type.provider = strings_add_utf16(reader.strings, cursor_utf16z(&c));
    type.event_id = cursor_u32(&c);
    type.name = strings_add_utf16(reader.strings, cursor_utf16z(&c));
    type.keywords = (int64_t)cursor_u64(&c);
    type.version = cursor_u32(&c);
    type.level = cursor_u32(&c);
    if (c.failed) return false;
    read_fields(&reader, &c, 0);
    /* Tags are the only sign of format 5: the header still says 4. */
    while (c.left > 0) {
        uint32_t size = cursor_u32(&c);
        uint8_t tag = cursor_u8(&c);
        Cursor body = cursor_take(&c, size);
        if (body.failed) break;
        file->pass->trace->source.format_version[file->pass->source] = MAX(file->version, 5);
        if (tag == TAG_OPCODE) type.opcode = cursor_u8(&body);
        if (tag == TAG_FIELDS) {
            reader.layout.fields.count = 0;
            reader.form = LIST_TAGGED;
            read_fields(&reader, &body, 0);
        }
    }
    type_define(file, id, type, &reader);
    return true;
}

static void read_options(Reader *reader, Cursor c, EventTypeKey *type) {
    enum { OPCODE = 1, KEYWORDS = 3, MESSAGE, DESCRIPTION, KEY_VALUE, PROVIDER_GUID, LEVEL, VERSION };
    while (c.left > 0) {
        switch (cursor_u8(&c)) {
        case OPCODE: type->opcode = cursor_u8(&c); break;
        case KEYWORDS: type->keywords = (int64_t)cursor_u64(&c); break;
        case LEVEL: type->level = cursor_u8(&c); break;
        case VERSION: type->version = cursor_u8(&c); break;
        case PROVIDER_GUID: type->provider_guid = strings_add_guid(reader->strings, cursor_bytes(&c, 16).at); break;
        case KEY_VALUE: cursor_string(&c); __attribute__((fallthrough));
        case MESSAGE:
        case DESCRIPTION: cursor_string(&c); break;
        default: return; /* an option has no size to skip by */
        }
    }
}

static bool read_format_6_record(File *file, Cursor c) {
    Reader reader = {.strings = &file->pass->trace->strings, .layout.arena = file->pass->arena, .form = LIST_FORMAT_6};
    EventTypeKey type = event_type_unknown(file->pass->source);
    uint32_t id = (uint32_t)cursor_varuint(&c);
    Bytes provider = cursor_string(&c);
    type.provider = strings_add(reader.strings, provider);
    type.event_id = (uint32_t)cursor_varuint(&c);
    type.name = strings_add(reader.strings, cursor_string(&c));
    if (c.failed) return false;
    reader.universal = bytes_start_with(provider, bytes_of("Universal."));
    read_fields(&reader, &c, 0);
    read_options(&reader, cursor_take(&c, cursor_u16(&c)), &type);
    type_define(file, id, type, &reader);
    return true;
}

bool file_read_metadata(File *file, Bytes block) {
    Cursor c = cursor_of(block);
    bool valid = true;
    if (file->version >= 6) {
        cursor_skip(&c, cursor_u16(&c));
        while (c.left > 0) valid &= read_format_6_record(file, cursor_take(&c, cursor_u16(&c)));
        return valid && !c.failed;
    }
    Row row = {0};
    for (bool compressed = rows_begin(file, &c); c.left > 0;) {
        if (compressed)
            row_read_compressed(&c, &row, false);
        else
            row_read_plain(file, &c, &row);
        valid &= !c.failed && file_read_metadata_record(file, (Bytes){row.payload, row.size});
    }
    return valid && !c.failed;
}
