#include "decode/payload/layout_spec.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    LayoutBuilder *builder;
    Strings *strings;
    const char *at;
    unsigned pointer_size;
} Parser;

static Bytes next_word(Parser *parser) {
    parser->at += strspn(parser->at, " ");
    Bytes word = {(const uint8_t *)parser->at, strcspn(parser->at, " ,[]{}")};
    parser->at += word.size;
    return word;
}

static bool next_is(Parser *parser, char c) {
    parser->at += strspn(parser->at, " ");
    if (*parser->at != c) return false;
    parser->at++;
    return true;
}

static Field field_of_type(const Parser *parser, Bytes type) {
    static const struct {
        const char *name;
        uint8_t kind, size;
    } types[] = {
        {"u8", FIELD_UINT, 1},
        {"u16", FIELD_UINT, 2},
        {"u32", FIELD_UINT, 4},
        {"u64", FIELD_UINT, 8},
        {"i8", FIELD_INT, 1},
        {"i16", FIELD_INT, 2},
        {"i32", FIELD_INT, 4},
        {"i64", FIELD_INT, 8},
        {"f32", FIELD_REAL, 4},
        {"f64", FIELD_REAL, 8},
        {"id", FIELD_POINTER, 8},
        {"bool", FIELD_BOOL, 4},
        {"byte", FIELD_BYTE, 1},
        {"guid", FIELD_GUID, 16},
        {"str", FIELD_UTF16Z, 0},
        {"sz", FIELD_UTF8Z, 0},
        {"filetime", FIELD_FILETIME, 8},
        {"hex", FIELD_POINTER, 4},
        {"char", FIELD_CHAR, 1},
        {"wchar", FIELD_CHAR, 2},
        {"ipv4", FIELD_IP, 4},
        {"ipv6", FIELD_IP, 16},
        {"port", FIELD_PORT, 2},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bytes_equal(type, bytes_of(types[i].name))) return (Field){.kind = types[i].kind, .size = types[i].size};
    if (bytes_equal(type, bytes_of("user"))) return (Field){.kind = FIELD_SID, .length = 2 * parser->pointer_size};
    bool address = bytes_equal(type, bytes_of("ptr"));
    assert(address || bytes_equal(type, bytes_of("size")));
    return (Field){.kind = address ? FIELD_POINTER : FIELD_UINT, .size = (uint8_t)parser->pointer_size};
}

/* Turns the field at `index`, the last one added, into the element of an array. */
static void wrap_in_array(Parser *parser, uint32_t index) {
    LayoutBuilder *builder = parser->builder;
    Bytes length = next_word(parser);
    parser->at++; /* the closing bracket */
    Field array = {.kind = FIELD_ARRAY, .length = (uint32_t)strtoul((const char *)length.at, NULL, 10)};
    array.length_kind = length.size ? LENGTH_FIXED : LENGTH_REST;
    if (length.size > 0 && array.length == 0) {
        uint32_t counter = index;
        Str name = strings_find(parser->strings, length);
        while (counter > 0 && builder->fields.at[--counter].name != name) continue;
        assert(builder->fields.at[counter].name == name);
        array = layout_counted_array(builder, counter);
    }
    array.name = builder->fields.at[index].name;
    layout_add(builder, array);
    Field *fields = builder->fields.at + index;
    memmove(fields + 1, fields, (builder->fields.count - 1 - index) * sizeof *fields);
    fields[0] = array;
    fields[1].name = STR_NULL;
    layout_close(builder, index);
}

static void parse_fields(Parser *parser) {
    do {
        uint32_t index;
        if (next_is(parser, '{')) {
            index = layout_add(parser->builder, (Field){.kind = FIELD_STRUCT});
            parse_fields(parser);
            parser->at++; /* the closing brace */
            layout_close(parser->builder, index);
        } else {
            index = layout_add(parser->builder, field_of_type(parser, next_word(parser)));
        }
        parser->builder->fields.at[index].name = strings_add(parser->strings, next_word(parser));
        if (next_is(parser, '[')) wrap_in_array(parser, index);
    } while (next_is(parser, ','));
}

void layout_spec_add(LayoutBuilder *builder, Strings *strings, const char *spec, unsigned pointer_size) {
    Parser parser = {builder, strings, spec, pointer_size};
    if (*spec) parse_fields(&parser);
    assert(*parser.at == '\0');
}

uint32_t layout_spec_versioned(Trace *trace, Arena *scratch, const char *const *specs, size_t count, uint32_t version,
                               unsigned pointer_size) {
    size_t last = MIN(version, count - 1), first = last;
    while (first > 0 && (!specs[first] || specs[first][0] == '+')) first--;
    if (!specs[first]) return NONE;
    LayoutBuilder builder = {.arena = scratch};
    for (size_t i = first; i <= last; i++)
        if (specs[i]) layout_spec_add(&builder, &trace->strings, specs[i] + (i > first), pointer_size);
    uint32_t layout = events_add_layout(trace, layout_built(&builder));
    arena_release(scratch, builder.fields.at);
    return layout;
}
