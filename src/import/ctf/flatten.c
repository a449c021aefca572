#include "import/ctf/flatten.h"

/* The structs, arrays and variants that are being added, innermost first. Their spans are still 0. */
typedef struct Open {
    uint32_t field;
    unsigned depth;
    const struct Open *outer;
} Open;

FlatLayout flat_new(Arena *arena, Trace *trace, const Metadata *metadata) {
    return (FlatLayout){arena, trace, metadata, .slot_count = SLOT_FIRST_FREE};
}

static uint32_t field_add(FlatLayout *flat, BitField field, Origin origin) {
    *VEC_ADD(flat->arena, &flat->fields) = field;
    *VEC_ADD(flat->arena, &flat->origins) = origin;
    return (uint32_t)flat->fields.count - 1;
}

FlatLayout flat_copy(const FlatLayout *flat) {
    FlatLayout copy = *flat;
    memset(&copy.fields, 0, sizeof copy.fields);
    memset(&copy.origins, 0, sizeof copy.origins);
    for (size_t i = 0; i < flat->fields.count; i++) field_add(&copy, flat->fields.at[i], flat->origins.at[i]);
    return copy;
}

uint8_t flat_slot(FlatLayout *flat, BitField *field) {
    if (field && !field->slot && flat->slot_count < BIT_SLOT_COUNT) field->slot = (uint8_t)flat->slot_count++;
    return field ? field->slot : 0;
}

static uint32_t field_end(const FlatLayout *flat, uint32_t field) {
    return flat->fields.at[field].span ? field + flat->fields.at[field].span : (uint32_t)flat->fields.count;
}

/* Follows names down from a field, and gives the number that they lead to a slot. Through a variant they may lead to
 * one in each option, and those share it. `*found` is the first, or NONE. */
static void path_follow(FlatLayout *flat, uint32_t from, const char *const *names, size_t count, uint32_t *found) {
    BitField *field = &flat->fields.at[from];
    if (field->kind <= BITS_BOOL && count == 0) {
        if (*found == NONE)
            flat_slot(flat, field), *found = from;
        else if (!field->slot)
            field->slot = flat->fields.at[*found].slot;
    }
    if (field->kind < BITS_ARRAY || (field->kind == BITS_ARRAY && field->span > 0)) return;
    for (uint32_t child = from + 1; child < field_end(flat, from); child = field_end(flat, child)) {
        const char *name = flat->origins.at[child].name;
        if (field->kind != BITS_ARRAY && count > 0 && name && strcmp(name, names[0]) == 0 &&
            (field->kind == BITS_STRUCT || flat->metadata->version == 1))
            path_follow(flat, child, names + 1, count - 1, found);
        else if (field->kind != BITS_STRUCT)
            path_follow(flat, child, names, count, found);
    }
}

static uint32_t path_resolve(FlatLayout *flat, const Type *type, const Open *open) {
    const Path *path = &type->path;
    if (path->names.count == 0) metadata_fail(type->line, "a variant has no tag");
    uint32_t found = NONE;
    for (; open && found == NONE && path->scope == SCOPE_COUNT; open = open->outer)
        if (flat->fields.at[open->field].kind == BITS_STRUCT)
            path_follow(flat, open->field, path->names.at, path->names.count, &found);
    for (BitScope scope = flat->scope_count; scope-- > 0 && found == NONE;)
        if (path->scope == scope || path->scope == SCOPE_COUNT)
            path_follow(flat, flat->roots[scope], path->names.at, path->names.count, &found);
    const char *name = path->names.at[path->names.count - 1];
    if (found == NONE) metadata_fail(type->line, "no integer named '%s' comes before the field that needs it", name);
    if (!flat->fields.at[found].slot) metadata_fail(type->line, "an event has over 200 lengths and tags");
    flat->looks_back |= flat->scope_count > SCOPE_EVENT_CONTEXT && found < flat->roots[SCOPE_STREAM_CONTEXT];
    return found;
}

/* CTF 1.8 goes by names, as both versions do for the core. */
static Slot role_of(const FlatLayout *flat, const char *name, const Type *type, unsigned depth) {
    static const struct {
        const char *name;
        BitScope scope;
        Slot role;
    } roles[] = {{"magic", SCOPE_PACKET_HEADER, SLOT_MAGIC},
                 {"stream_id", SCOPE_PACKET_HEADER, SLOT_STREAM_CLASS},
                 {"stream_instance_id", SCOPE_PACKET_HEADER, SLOT_STREAM},
                 {"timestamp_begin", SCOPE_PACKET_CONTEXT, SLOT_CLOCK},
                 {"timestamp_end", SCOPE_PACKET_CONTEXT, SLOT_PACKET_END},
                 {"content_size", SCOPE_PACKET_CONTEXT, SLOT_CONTENT_BITS},
                 {"packet_size", SCOPE_PACKET_CONTEXT, SLOT_PACKET_BITS},
                 {"packet_seq_num", SCOPE_PACKET_CONTEXT, SLOT_SEQUENCE},
                 {"events_discarded", SCOPE_PACKET_CONTEXT, SLOT_DISCARDED},
                 {"cpu_id", SCOPE_PACKET_CONTEXT, SLOT_CPU},
                 {"id", SCOPE_EVENT_HEADER, SLOT_EVENT_CLASS},
                 {"timestamp", SCOPE_EVENT_HEADER, SLOT_CLOCK}};
    BitScope scope = flat->scope_count - 1;
    if (type->kind > BITS_VARINT || scope > SCOPE_EVENT_HEADER) return SLOT_NONE;
    if (type->role || (type->clock && scope == SCOPE_EVENT_HEADER)) return type->role ? type->role : SLOT_CLOCK;
    for (size_t i = 0; name && i < COUNT_OF(roles); i++)
        if (roles[i].scope == scope && (depth == 1 || scope == SCOPE_EVENT_HEADER) &&
            strcmp(roles[i].name, name) == 0 && (flat->metadata->version == 1 || roles[i].role == SLOT_CPU))
            return roles[i].role;
    return SLOT_NONE;
}

static void range_add(FlatLayout *flat, Range range, bool labelled, size_t line) {
    if (flat->fields.count >= LIMIT_TYPE_FIELDS)
        metadata_fail(line, "an event has over %d fields and labels", LIMIT_TYPE_FIELDS);
    field_add(flat,
              (BitField){range.low, range.high - range.low,
                         labelled ? trace_intern(flat->trace, range.label) : STR_NULL, 1, .kind = BITS_RANGE},
              (Origin){0});
}

/* Writers differ on whether a label has the underscore that its option's name does. */
static void option_ranges_add(FlatLayout *flat, const Member *option, const Type *selector) {
    size_t before = flat->fields.count;
    for (size_t i = 0; i < option->ranges.count; i++) range_add(flat, option->ranges.at[i], false, selector->line);
    for (int bare = 0; bare <= (*option->name == '_') && flat->fields.count == before; bare++)
        for (size_t i = 0; i < selector->labels.count; i++)
            if (strcmp(selector->labels.at[i].label, option->name + bare) == 0)
                range_add(flat, selector->labels.at[i], false, selector->line);
}

static void type_add(FlatLayout *flat, const char *declared, const Type *type, const Open *outer) {
    unsigned depth = outer ? outer->depth + 1 : 0;
    if (depth >= LIMIT_TYPE_DEPTH) metadata_fail(type->line, "types nest too deeply");
    if (flat->fields.count >= LIMIT_TYPE_FIELDS)
        metadata_fail(type->line, "an event has over %d fields and labels", LIMIT_TYPE_FIELDS);
    bool is_empty = type->kind == BITS_STRUCT ? type->members.count == 0
                                              : type->kind >= BITS_TEXT && type->kind <= BITS_ARRAY &&
                                                    type->length == 0 && type->path.names.count == 0;
    if ((flat->empty_count += is_empty) > LIMIT_EMPTY_FIELDS)
        metadata_fail(type->line, "an event has over %d empty fields", LIMIT_EMPTY_FIELDS);
    const char *name = declared ? declared + (flat->metadata->version == 1 && *declared == '_') : NULL;
    bool big = type->order == ORDER_NATIVE ? flat->metadata->big_endian : type->order == ORDER_BIG;
    Slot role = role_of(flat, name, type, depth);
    uint32_t source = type->path.names.count > 0 || type->kind == BITS_VARIANT ? path_resolve(flat, type, outer) : NONE;
    BitField field = {
        type->length,
        0,
        trace_intern(flat->trace, name),
        0,
        (uint16_t)(type->align_bits - 1),
        (uint8_t)type->kind,
        (uint8_t)type->bits,
        (uint8_t)(type->flags | (big ? BITS_BIG_ENDIAN : 0) | (role && role != SLOT_CPU ? BITS_HIDDEN : 0)),
        (uint8_t)role,
        source == NONE ? 0 : flat->fields.at[source].slot};
    if (role) flat->role_bits[role] = type->kind <= BITS_INT ? field.bits : 64;
    if (role == SLOT_CLOCK && type->clock) flat->clock = type->clock;
    Open open = {field_add(flat, field, (Origin){declared, type}), depth, outer};
    for (size_t i = 0; i < type->labels.count; i++) range_add(flat, type->labels.at[i], true, type->line);
    if (type->kind == BITS_ARRAY) type_add(flat, NULL, type->element, &open);
    for (const Member *member = type->members.at; member && member < type->members.at + type->members.count; member++) {
        if (type->kind == BITS_VARIANT) option_ranges_add(flat, member, flat->origins.at[source].type);
        type_add(flat, member->name, member->type, &open);
    }
    flat->fields.at[open.field].span = (uint32_t)flat->fields.count - open.field;
}

void flat_add_scope(FlatLayout *flat, const Type *type) {
    static const Type empty = {BITS_STRUCT, .align_bits = 1};
    BitScope scope = flat->scope_count++;
    flat->roots[scope] = (uint32_t)flat->fields.count;
    type_add(flat, NULL, type ? type : &empty, NULL);
    if (scope == SCOPE_PACKET_HEADER || scope == SCOPE_EVENT_HEADER) flat_scope(flat, scope)->flags |= BITS_HIDDEN;
}

static BitField *member_named(const FlatLayout *flat, BitScope scope, Str name) {
    EACH_CHILD(member, flat_scope(flat, scope)) {
        if (member->name == name) return member;
    }
    return NULL;
}

BitField *flat_member(const FlatLayout *flat, BitScope scope, const char *name) {
    return member_named(flat, scope, strings_find(&flat->trace->strings, bytes_of(name)));
}

void flat_rename_contexts(FlatLayout *flat) {
    Map last_scopes = {.arena = arena_new(flat->arena)}; /* by name */
    for (BitScope scope = SCOPE_STREAM_CONTEXT; scope < SCOPE_COUNT; scope++) {
        EACH_CHILD(member, flat_scope(flat, scope)) * map_at(&last_scopes, 0, member->name) = scope;
    }
    for (BitScope scope = SCOPE_PACKET_CONTEXT; scope < SCOPE_PAYLOAD; scope++) {
        EACH_CHILD(member, flat_scope(flat, scope)) {
            uint32_t last = map_get(&last_scopes, 0, member->name);
            if (last != NONE && last > scope)
                member->name = trace_intern(
                    flat->trace, text_format(flat->arena, "context.%s", trace_text(flat->trace, member->name)));
        }
    }
    arena_free(last_scopes.arena);
}
