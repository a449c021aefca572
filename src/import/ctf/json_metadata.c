/* The metadata of CTF 2: JSON objects, each led by a record separator. An error names the line where its object starts.
 */
#include <stdlib.h>

#include "decode/encoding/json_tree.h"
#include "import/ctf/metadata.h"

typedef struct {
    Metadata *metadata;
    Arena *arena;
    size_t line;
    Interner alias_names;
    VEC(const Type *) aliases;
} Parser;

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *text_kept(const Parser *parser, const json_t *object, const char *key) {
    return arena_copy(parser->arena, bytes_of(text_of(object, key)));
}

static uint64_t number_of(const json_t *object, const char *key, uint64_t otherwise) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? (uint64_t)json_integer_value(value) : otherwise;
}

static const json_t *required(const Parser *parser, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (!value) metadata_fail(parser->line, "an object lacks \"%s\"", key);
    return value;
}

/* The place of a word in a list that ends in NULL, which is that of the NULL if it is not there. */
static size_t place_among(const char *const *words, const char *word) {
    size_t place = 0;
    while (words[place] && strcmp(words[place], word) != 0) place++;
    return place;
}

static void ranges_add(const Parser *parser, RangeVec *ranges, const char *label, const json_t *pairs) {
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const json_t *pair = json_array_get(pairs, i);
        *VEC_ADD(parser->arena, ranges) = (Range){label, (uint64_t)json_integer_value(json_array_get(pair, 0)),
                                                  (uint64_t)json_integer_value(json_array_get(pair, 1))};
    }
}

/* A null in a path steps outwards, which the search for its first name does by itself. */
static Path path_of(const Parser *parser, const json_t *object, const char *key) {
    static const char *const origins[SCOPE_COUNT + 1] = {"packet-header",
                                                         "packet-context",
                                                         "event-record-header",
                                                         "event-record-common-context",
                                                         "event-record-specific-context",
                                                         "event-record-payload"};
    const json_t *location = required(parser, object, key), *names = required(parser, location, "path");
    Path path = {(BitScope)place_among(origins, text_of(location, "origin"))};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name) *VEC_ADD(parser->arena, &path.names) = arena_copy(parser->arena, bytes_of(name));
    }
    if (path.names.count == 0) metadata_fail(parser->line, "\"%s\" names no field", key);
    return path;
}

static void number_describe(const Parser *parser, Type *type, const json_t *object) {
    static const char *const roles[SLOT_FIRST_FREE + 1] = {"",
                                                           [SLOT_CLOCK] = "default-clock-timestamp",
                                                           [SLOT_MAGIC] = "packet-magic-number",
                                                           [SLOT_STREAM_CLASS] = "data-stream-class-id",
                                                           [SLOT_STREAM] = "data-stream-id",
                                                           [SLOT_CONTENT_BITS] = "packet-content-length",
                                                           [SLOT_PACKET_BITS] = "packet-total-length",
                                                           [SLOT_PACKET_END] = "packet-end-default-clock-timestamp",
                                                           [SLOT_SEQUENCE] = "packet-sequence-number",
                                                           [SLOT_DISCARDED] = "discarded-event-record-counter-snapshot",
                                                           [SLOT_CPU] = "",
                                                           [SLOT_EVENT_CLASS] = "event-record-class-id"};
    const char *role = json_string_value(json_array_get(json_object_get(object, "roles"), 0)), *label;
    type->role = (Slot)(place_among(roles, role ? role : "") % SLOT_FIRST_FREE);
    if (type->kind != BITS_VARUINT && type->kind != BITS_VARINT) {
        type_set_bits(type, (uint64_t)json_integer_value(required(parser, object, "length")));
        type_align(type, number_of(object, "alignment", 1));
        type->order = strcmp(text_of(object, "byte-order"), "big-endian") == 0 ? ORDER_BIG : ORDER_LITTLE;
        const char *bit_order = text_of(object, "bit-order");
        if (*bit_order && (strcmp(bit_order, "last-to-first") == 0) != (type->order == ORDER_BIG))
            metadata_fail(parser->line, "a field's bit order is the reverse of the usual, which Weft does not read");
    }
    if (number_of(object, "preferred-display-base", 10) == 16) type->flags |= BITS_HEX;
    json_t *pairs;
    if (json_object_get(object, "flags")) type->flags |= BITS_MAP;
    json_object_foreach(json_object_get(object, type->flags & BITS_MAP ? "flags" : "mappings"), label, pairs) {
        ranges_add(parser, &type->labels, arena_copy(parser->arena, bytes_of(label)), pairs);
    }
}

static const Type *type_of(Parser *parser, const json_t *object, unsigned depth);

static void members_add(Parser *parser, Type *type, const json_t *members, unsigned depth) {
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *object = json_array_get(members, i);
        Member *member = type_add_member(parser->metadata, type, text_kept(parser, object, "name"),
                                         type_of(parser, required(parser, object, "field-class"), depth + 1));
        ranges_add(parser, &member->ranges, NULL, json_object_get(object, "selector-field-ranges"));
    }
}

/* It is a variant with one option, which a boolean chooses unless it has ranges. */
static void optional_describe(Parser *parser, Type *type, const json_t *object, unsigned depth) {
    Member *member = type_add_member(parser->metadata, type, "",
                                     type_of(parser, required(parser, object, "field-class"), depth + 1));
    ranges_add(parser, &member->ranges, NULL, json_object_get(object, "selector-field-ranges"));
    if (member->ranges.count == 0) *VEC_ADD(parser->arena, &member->ranges) = (Range){NULL, 1, UINT64_MAX};
    type->flags |= BITS_OPTIONAL;
}

static BitKind kind_of(const Parser *parser, const char *name) {
    static const struct {
        const char *name;
        BitKind kind;
    } kinds[] = {{"fixed-length-unsigned-integer", BITS_UINT},
                 {"fixed-length-signed-integer", BITS_INT},
                 {"fixed-length-bit-array", BITS_UINT},
                 {"fixed-length-bit-map", BITS_UINT},
                 {"fixed-length-boolean", BITS_BOOL},
                 {"fixed-length-floating-point-number", BITS_REAL},
                 {"variable-length-unsigned-integer", BITS_VARUINT},
                 {"variable-length-signed-integer", BITS_VARINT},
                 {"null-terminated-string", BITS_STRING},
                 {"static-length-string", BITS_TEXT},
                 {"dynamic-length-string", BITS_TEXT},
                 {"static-length-blob", BITS_BLOB},
                 {"dynamic-length-blob", BITS_BLOB},
                 {"static-length-array", BITS_ARRAY},
                 {"dynamic-length-array", BITS_ARRAY},
                 {"structure", BITS_STRUCT},
                 {"variant", BITS_VARIANT},
                 {"optional", BITS_VARIANT}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0) return kinds[i].kind;
    metadata_fail(parser->line, "'%s' is no kind of field", name);
}

static const Type *type_of(Parser *parser, const json_t *object, unsigned depth) {
    if (!object) return NULL;
    if (depth > LIMIT_TYPE_DEPTH) metadata_fail(parser->line, "types nest too deeply");
    if (json_is_string(object)) {
        uint32_t alias = intern_find(&parser->alias_names, bytes_of(json_string_value(object)));
        if (alias == NONE) metadata_fail(parser->line, "the type '%s' is not declared", json_string_value(object));
        return parser->aliases.at[alias];
    }
    const char *name = text_of(object, "type"), *encoding = text_of(object, "encoding");
    BitKind kind = kind_of(parser, name);
    Type *type =
        kind == BITS_ARRAY
            ? type_array(parser->metadata, type_of(parser, required(parser, object, "element-field-class"), depth + 1),
                         parser->line)
            : type_new(parser->metadata, kind, parser->line);
    if (kind <= BITS_REAL) number_describe(parser, type, object);
    if (kind == BITS_STRING || kind == BITS_TEXT) {
        type->bits = text_starts_with(encoding, "utf-16") ? 16 : text_starts_with(encoding, "utf-32") ? 32 : 8;
        type->order = text_ends_with(encoding, "be") ? ORDER_BIG : ORDER_LITTLE;
    }
    if (text_starts_with(name, "static"))
        type->length = (uint64_t)json_integer_value(required(parser, object, "length"));
    if (text_starts_with(name, "dynamic")) type->path = path_of(parser, object, "length-field-location");
    if (kind == BITS_VARIANT) type->path = path_of(parser, object, "selector-field-location");
    if (strcmp(name, "optional") == 0)
        optional_describe(parser, type, object, depth);
    else if (kind >= BITS_STRUCT)
        members_add(parser, type, json_object_get(object, kind == BITS_STRUCT ? "member-classes" : "options"), depth);
    type_align(type, number_of(object, "minimum-alignment", 1));
    return type;
}

static const Type *scope_of(Parser *parser, const json_t *object, const char *key) {
    return type_expect_struct(type_of(parser, json_object_get(object, key), 0));
}

static void trace_read(Parser *parser, const json_t *object) {
    const char *name;
    json_t *value;
    parser->metadata->packet_header = scope_of(parser, object, "packet-header-field-class");
    json_object_foreach(json_object_get(object, "environment"), name, value) {
        *VEC_ADD(parser->arena, &parser->metadata->environment) =
            (Setting){arena_copy(parser->arena, bytes_of(name)),
                      json_is_string(value) ? arena_copy(parser->arena, bytes_of(json_string_value(value)))
                                            : text_format(parser->arena, "%lld", json_integer_value(value))};
    }
}

static void fragment_read(Parser *parser, const json_t *object) {
    Metadata *metadata = parser->metadata;
    const char *kind = text_of(object, "type");
    if (strcmp(kind, "event-record-class") == 0) {
        EventClass event = {text_kept(parser, object, "name"),
                            number_of(object, "id", 0),
                            number_of(object, "data-stream-class-id", 0),
                            true,
                            scope_of(parser, object, "specific-context-field-class"),
                            scope_of(parser, object, "payload-field-class")};
        *VEC_ADD(parser->arena, &metadata->events) = event;
    } else if (strcmp(kind, "data-stream-class") == 0) {
        StreamClass stream = {number_of(object, "id", 0), text_kept(parser, object, "default-clock-class-id"),
                              scope_of(parser, object, "packet-context-field-class"),
                              scope_of(parser, object, "event-record-header-field-class"),
                              scope_of(parser, object, "event-record-common-context-field-class")};
        *VEC_ADD(parser->arena, &metadata->streams) = stream;
    } else if (strcmp(kind, "clock-class") == 0) {
        const json_t *offset = json_object_get(object, "offset-from-origin");
        ClockClass clock = {text_kept(parser, object, "id"), number_of(object, "frequency", 0),
                            (int64_t)number_of(offset, "seconds", 0), number_of(offset, "cycles", 0)};
        if (clock.hz == 0) metadata_fail(parser->line, "a clock's frequency is 0");
        *VEC_ADD(parser->arena, &metadata->clocks) = clock;
    } else if (strcmp(kind, "field-class-alias") == 0) {
        const Type *type = type_of(parser, required(parser, object, "field-class"), 0);
        uint32_t alias = intern_add(&parser->alias_names, bytes_of(text_of(object, "name")));
        *VEC_AT(parser->arena, &parser->aliases, alias) = type;
    } else if (strcmp(kind, "trace-class") == 0) {
        trace_read(parser, object);
    } else if (strcmp(kind, "preamble") != 0) {
        metadata_fail(parser->line, "'%s' is no kind of fragment", kind);
    } else if (number_of(object, "version", 0) != 2 || json_object_size(json_object_get(object, "extensions")) > 0) {
        metadata_fail(parser->line, "it needs a version or an extension beyond CTF 2");
    }
}

/* Jansson refuses integers from 2^63 up, so each is written as the negative one with the same bits. */
static void fragment_copy(Text *copy, const char *at, const char *end) {
    copy->size = 0;
    for (bool quoted = false; at < end;) {
        size_t size = quoted ? (size_t)1 + (*at == '\\' && at + 1 < end) : MAX(strspn(at, "-+.eE0123456789"), 1);
        quoted ^= *at == '"';
        if (size >= 19 && strspn(at, "0123456789") == size)
            text_add_int(copy, (int64_t)strtoull(at, NULL, 10));
        else
            text_add_bytes(copy, (Bytes){(const uint8_t *)at, size});
        at += size;
    }
}

void json_metadata_parse(Metadata *metadata, const char *text) {
    Parser parser = {metadata, metadata->arena, 1, {metadata->arena}};
    Text copy = {.arena = metadata->arena};
    void **held = json_tree_hold(metadata->arena);
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = text + strcspn(text, "\x1e");
        if (text + strspn(text, " \t\r\n") < end) {
            json_error_t error;
            fragment_copy(&copy, text, end);
            if (!(*held = json_loadb(copy.at, copy.size, 0, &error)))
                metadata_fail(parser.line + (size_t)MAX(error.line, 1) - 1, "%s", error.text);
            fragment_read(&parser, *held);
            json_decref(*held);
            *held = NULL;
        }
        for (; text < end; text++) parser.line += *text == '\n';
    }
}
