#include "import/etl/in_type.h"

static const struct {
    const char *name;
    uint8_t kind, size;
    bool counted; /* a u16 size in bytes comes first */
} types[] = {
    {"", FIELD_OPAQUE},
    {"UnicodeString", FIELD_UTF16Z},
    {"AnsiString", FIELD_UTF8Z},
    {"Int8", FIELD_INT, 1},
    {"UInt8", FIELD_UINT, 1},
    {"Int16", FIELD_INT, 2},
    {"UInt16", FIELD_UINT, 2},
    {"Int32", FIELD_INT, 4},
    {"UInt32", FIELD_UINT, 4},
    {"Int64", FIELD_INT, 8},
    {"UInt64", FIELD_UINT, 8},
    {"Float", FIELD_REAL, 4},
    {"Double", FIELD_REAL, 8},
    {"Boolean", FIELD_BOOL, 4},
    {"Binary", FIELD_BYTE, 1, true},
    {"GUID", FIELD_GUID, 16},
    {"Pointer", FIELD_POINTER},
    {"FILETIME", FIELD_FILETIME, 8},
    {"SYSTEMTIME", FIELD_SYSTEMTIME, 16},
    {"SID", FIELD_SID},
    {"HexInt32", FIELD_POINTER, 4},
    {"HexInt64", FIELD_POINTER, 8},
    {"CountedUnicodeString", FIELD_CHAR, 2, true},
    {"CountedAnsiString", FIELD_CHAR, 1, true},
    {"", FIELD_OPAQUE},
    {"CountedBinary", FIELD_BYTE, 1, true},
};

uint32_t in_type_add(LayoutBuilder *builder, unsigned in_type, unsigned pointer_size, const Field *sized) {
    if (in_type >= COUNT_OF(types)) in_type = 0;
    Field field = {.kind = types[in_type].kind, .size = types[in_type].size};
    if (field.kind == FIELD_POINTER && field.size == 0) field.size = (uint8_t)pointer_size;
    if (in_type != IN_UTF16 && in_type != IN_ANSI && in_type != IN_BINARY) sized = NULL;
    if (!sized && !types[in_type].counted) return layout_add(builder, field);
    uint32_t array = layout_add(builder, sized ? *sized : (Field){.kind = FIELD_ARRAY, .length_kind = LENGTH_BYTES});
    layout_add(builder,
               types[in_type].counted ? field : (Field){.kind = FIELD_CHAR, .size = in_type == IN_UTF16 ? 2 : 1});
    layout_close(builder, array);
    return array;
}

unsigned in_type_named(const char *name) {
    const char *colon = strchr(name, ':');
    for (unsigned in_type = 1; in_type < COUNT_OF(types); in_type++)
        if (strcmp(colon ? colon + 1 : name, types[in_type].name) == 0) return in_type;
    return 0;
}
