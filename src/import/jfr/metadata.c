/* Metadata is a table of strings, and then a tree of elements with attributes, as in XML:
 * root > metadata > class > field > annotation. */
#include "import/jfr/metadata.h"

#include "base/number.h"
#include "base/units.h"

typedef struct {
    const char *id, *name, *type, *super_type, *constant_pool, *dimension, *value, *utc_offset;
} Attributes;

/* A field's or an annotation's type may be declared later. */
typedef struct {
    uint32_t owner, field;
    uint64_t type_id;
    const char *value; /* NULL for the type of the field itself */
} TypeUse;

typedef struct {
    Arena *arena;
    Cursor in;
    VEC(const char *) strings;
    VEC(TypeUse) uses;
    JfrMetadata *metadata;
} Parser;

static const char *string_take(Parser *parser) {
    uint64_t index = cursor_varuint(&parser->in);
    if (index >= parser->strings.count) cursor_fail(&parser->in);
    return parser->in.failed ? "" : parser->strings.at[index];
}

static Attributes attributes_take(Parser *parser) {
    Attributes all = {"", "", "", "", "", "", "", ""};
    for (uint64_t count = cursor_varuint(&parser->in); count > 0 && !parser->in.failed; count--) {
        const char *key = string_take(parser), *value = string_take(parser);
        const struct {
            const char *key, **value;
        } known[] = {{"id", &all.id},
                     {"name", &all.name},
                     {"class", &all.type},
                     {"value", &all.value},
                     {"superType", &all.super_type},
                     {"constantPool", &all.constant_pool},
                     {"dimension", &all.dimension},
                     {"gmtOffset", &all.utc_offset}};
        for (size_t i = 0; i < COUNT_OF(known); i++)
            if (*key == *known[i].key && strcmp(key, known[i].key) == 0) *known[i].value = value;
    }
    return all;
}

static uint64_t id_of(const char *text) { return (uint64_t)parse_scaled(bytes_of(text), 0); }

static uint32_t class_add(Parser *parser, const Attributes *given) {
    static const struct {
        const char *name;
        Wire wire;
        uint8_t int_bytes;
    } primitives[] = {{"long", WIRE_VARINT, 8}, {"int", WIRE_VARINT, 4}, {"short", WIRE_VARINT, 2},
                      {"char", WIRE_VARINT, 2}, {"byte", WIRE_BYTE, 1},  {"boolean", WIRE_BYTE},
                      {"float", WIRE_FLOAT},    {"double", WIRE_DOUBLE}, {"java.lang.String", WIRE_STRING}};
    JfrMetadata *metadata = parser->metadata;
    JfrType type = {given->name, id_of(given->id), (uint32_t)metadata->types.count, WIRE_STRUCT,
                    .is_event = strcmp(given->super_type, "jdk.jfr.Event") == 0};
    for (size_t i = 0; i < COUNT_OF(primitives) && !type.is_event; i++)
        if (strcmp(type.name, primitives[i].name) == 0)
            type.wire = primitives[i].wire, type.int_bytes = primitives[i].int_bytes, type.depth = 1;
    *map_at(&metadata->indexes, 0, type.id) = type.index;
    *VEC_ADD(parser->arena, &metadata->types) = type;
    return type.index;
}

static uint32_t field_add(Parser *parser, uint32_t owner, const Attributes *given) {
    JfrType *type = &parser->metadata->types.at[owner];
    uint32_t field = (uint32_t)type->fields.count;
    *VEC_ADD(parser->arena, &type->fields) =
        (JfrField){given->name, .is_constant = strcmp(given->constant_pool, "true") == 0,
                   .is_array = strcmp(given->dimension, "1") == 0};
    *VEC_ADD(parser->arena, &parser->uses) = (TypeUse){owner, field, id_of(given->type)};
    return field;
}

/* `owner` and `field` are those that the element lies in, or NONE. The depth is bounded. */
static void element_take(Parser *parser, uint32_t owner, uint32_t field, unsigned depth) { // NOLINT(misc-no-recursion)
    const char *name = string_take(parser);
    Attributes given = attributes_take(parser);
    if (depth > LIMIT_TYPE_DEPTH) cursor_fail(&parser->in);
    if (owner == NONE && strcmp(name, "class") == 0) {
        owner = class_add(parser, &given);
    } else if (owner != NONE && strcmp(name, "field") == 0) {
        field = field_add(parser, owner, &given);
    } else if (field != NONE && strcmp(name, "annotation") == 0) {
        *VEC_ADD(parser->arena, &parser->uses) = (TypeUse){owner, field, id_of(given.type), given.value};
    } else if (strcmp(name, "region") == 0) {
        int64_t ms = parse_scaled(bytes_of(given.utc_offset), 0), day_ms = 24 * 3600 * 1000;
        if (ms > -day_ms && ms < day_ms) parser->metadata->utc_offset = ms * NS_PER_MS;
    }
    for (uint64_t count = cursor_varuint(&parser->in); count > 0 && !parser->in.failed; count--)
        element_take(parser, owner, field, depth + 1);
}

static void annotation_apply(JfrField *field, const char *name, const char *value) {
    field->is_unsigned |= strcmp(name, "jdk.jfr.Unsigned") == 0;
    field->is_address |= strcmp(name, "jdk.jfr.MemoryAddress") == 0;
    if (strcmp(name, "jdk.jfr.Timespan") != 0) return;
    field->is_ticks = strcmp(value, "TICKS") == 0;
    field->hz = field->is_ticks                      ? 0
                : strcmp(value, "SECONDS") == 0      ? 1
                : strcmp(value, "MILLISECONDS") == 0 ? NS_PER_SECOND / NS_PER_MS
                : strcmp(value, "MICROSECONDS") == 0 ? NS_PER_SECOND / NS_PER_US
                                                     : NS_PER_SECOND;
}

static void uses_resolve(Parser *parser) {
    VEC_EACH(const TypeUse, use, parser->uses) {
        JfrField *field = &parser->metadata->types.at[use->owner].fields.at[use->field];
        const JfrType *type = jfr_metadata_type(parser->metadata, use->type_id);
        if (type && use->value) annotation_apply(field, type->name, use->value);
        if (!type || use->value) continue;
        field->type = type;
        field->wire = field->is_constant ? WIRE_VARINT : type->wire;
    }
}

/* A struct can be read once all that it holds can. One that holds itself never can. Nor can one with no fields, so that
 * each value takes a byte. */
static void depths_find(JfrMetadata *metadata) {
    bool has_changed = true;
    for (uint8_t depth = 2; depth <= LIMIT_TYPE_DEPTH && has_changed; depth++) {
        has_changed = false;
        VEC_EACH(JfrType, type, metadata->types) {
            bool is_ready = type->depth == 0 && type->fields.count > 0 && type->fields.count <= LIMIT_JFR_FIELDS;
            for (size_t i = 0; i < type->fields.count && is_ready; i++) {
                const JfrField *field = &type->fields.at[i];
                is_ready =
                    field->type && (field->is_constant || (field->type->depth > 0 && field->type->depth < depth));
            }
            if (!is_ready) continue;
            type->depth = depth;
            type->has_only_varints = has_changed = true;
            VEC_EACH(const JfrField, field, type->fields)
                type->has_only_varints &= field->wire == WIRE_VARINT && !field->is_array;
        }
    }
}

bool jfr_metadata_parse(Arena *arena, Bytes body, JfrMetadata *metadata) {
    *metadata = (JfrMetadata){.indexes.arena = arena, .utc_offset = NULL_INT};
    Parser parser = {arena, cursor_of(body), .metadata = metadata};
    for (int i = 0; i < 3; i++) jfr_uint(&parser.in); /* its time, its length and its number */
    Text text = {.arena = arena};
    for (uint64_t count = jfr_uint(&parser.in); count > 0 && !parser.in.failed; count--) {
        text.size = 0;
        jfr_string_add(&text, jfr_string_take(&parser.in));
        const char *string = arena_copy(
            arena, (Bytes){(const uint8_t *)text_string(&text), MIN(text.size, (size_t)LIMIT_JFR_NAME_BYTES)});
        *VEC_ADD(arena, &parser.strings) = string;
    }
    element_take(&parser, NONE, NONE, 0);
    uses_resolve(&parser);
    depths_find(metadata);
    return !parser.in.failed && metadata->types.count > 0;
}

const JfrType *jfr_metadata_type_named(const JfrMetadata *metadata, const char *name) {
    VEC_EACH(const JfrType, type, metadata->types) {
        if (type->depth > 0 && strcmp(type->name, name) == 0) return type;
    }
    return NULL;
}

uint32_t jfr_type_field_named(const JfrType *type, const char *name) {
    for (uint32_t i = 0; i < type->fields.count; i++)
        if (*type->fields.at[i].name == *name && strcmp(type->fields.at[i].name, name) == 0) return i;
    return NONE;
}

static inline void value_skip(Wire wire, const JfrType *type, Cursor *c) { // NOLINT(misc-no-recursion)
    switch (wire) {
    case WIRE_VARINT: jfr_uint(c); break;
    case WIRE_BYTE: cursor_skip(c, 1); break;
    case WIRE_FLOAT: cursor_skip(c, sizeof(float)); break;
    case WIRE_DOUBLE: cursor_skip(c, sizeof(double)); break;
    case WIRE_STRING: jfr_string_take(c); break;
    default: VEC_EACH(const JfrField, field, type->fields) jfr_field_skip(field, c);
    }
}

/* Most of a recording's constants are the frames of stacks, so these are stepped over a word at a time. */
static void varints_skip(Cursor *c, uint64_t count) {
    while (count >= sizeof(uint64_t) && c->left >= sizeof(uint64_t)) {
        uint64_t ends = ~load_u64(c->at) & 0x8080808080808080u;
        count -= ends ? (ends >> 7) * 0x0101010101010101u >> 56 : 1;
        cursor_skip(c, ends ? sizeof ends - (size_t)__builtin_clzll(ends) / 8 : sizeof ends + 1);
    }
    for (; count > 0 && !c->failed; count--) jfr_uint(c);
}

void jfr_field_skip(const JfrField *field, Cursor *c) { // NOLINT(misc-no-recursion)
    if (field->is_array && field->wire == WIRE_STRUCT && field->type->has_only_varints) {
        varints_skip(c, MIN(jfr_uint(c), (uint64_t)UINT32_MAX) * field->type->fields.count);
        return;
    }
    for (uint64_t count = field->is_array ? jfr_uint(c) : 1; count > 0 && !c->failed; count--)
        value_skip(field->wire, field->type, c);
}

void jfr_type_skip(const JfrType *type, Cursor *c) { value_skip(type->wire, type, c); }
