#include "decode/payload/payload.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "decode/payload/field_text.h"
#include "decode/payload/items.h"
#include "decode/payload/jfr_values.h"

typedef struct {
    Payload *payload;
    const Trace *trace;
    uint32_t source;
    Bytes whole;
    size_t first_item, loose_bool_size;
    uint64_t counts[LAYOUT_COUNT_SLOTS];
    size_t reach;      /* the end of the furthest array that lies out of line */
    size_t steps_left; /* empty structs in nested arrays take no bytes, but must not take for ever */
    bool met_loose_bool;
} Walk;

void payload_init(Payload *payload, Arena *arena) {
    *payload = (Payload){.arena = arena, .strings.arena = arena, .composed.arena = arena, .names.arena = arena};
}

static PayloadItem read_real(const Field *field, Cursor *c) {
    Bytes bytes = cursor_bytes(c, field->size);
    if (!bytes.at) return (PayloadItem){0};
    return (PayloadItem){.single = field->size == 4,
                         .value = value_real(field->size == 4 ? load_f32(bytes.at) : load_f64(bytes.at))};
}

static PayloadItem read_scalar(Walk *walk, const Field *field, Cursor *c) {
    Payload *payload = walk->payload;
    if (field->kind >= FIELD_JFR_INT) return jfr_field_read(payload, walk->trace, walk->source, field, c);
    unsigned unused_bits = 64 - 8u * field->size;
    switch ((FieldKind)field->kind) {
    case FIELD_INT: {
        int64_t integer = (int64_t)(cursor_uint(c, field->size) << unused_bits) >> unused_bits;
        return (PayloadItem){.value = {VALUE_INT, .integer = integer}};
    }
    case FIELD_BYTE:
    case FIELD_UINT: return (PayloadItem){.value = value_uint(cursor_uint(c, field->size))};
    case FIELD_POINTER: return (PayloadItem){.address = true, .value = value_uint(cursor_uint(c, field->size))};
    case FIELD_REAL: return read_real(field, c);
    case FIELD_BOOL: return (PayloadItem){.boolean = true, .value = value_int(cursor_uint(c, field->size) != 0)};
    case FIELD_LOOSE_BOOL:
        walk->met_loose_bool = true;
        return (PayloadItem){.boolean = true, .value = value_int(cursor_uint(c, walk->loose_bool_size) != 0)};
    case FIELD_CHAR:
        return (PayloadItem){.value = payload_string(payload, field->size == 2 ? text_add_utf16 : text_add_utf8,
                                                     cursor_bytes(c, field->size))};
    case FIELD_VARINT: return (PayloadItem){.value = {VALUE_INT, .integer = cursor_varint(c)}};
    case FIELD_VARUINT: return (PayloadItem){.value = value_uint(cursor_varuint(c))};
    case FIELD_GUID: return (PayloadItem){.value = payload_string(payload, payload_text_guid, cursor_bytes(c, 16))};
    case FIELD_FILETIME:
        return (PayloadItem){.value = payload_string(payload, payload_text_filetime, cursor_bytes(c, 8))};
    case FIELD_SYSTEMTIME:
        return (PayloadItem){.value = payload_string(payload, payload_text_systemtime, cursor_bytes(c, 16))};
    case FIELD_SID:
        return (PayloadItem){.value = payload_string(payload, payload_text_sid, payload_take_sid(c, field->length))};
    case FIELD_IP:
        return (PayloadItem){.value = payload_string(payload, payload_text_ip, cursor_bytes(c, field->size))};
    case FIELD_PORT: return (PayloadItem){.value = value_int(__builtin_bswap16(cursor_u16(c)))};
    case FIELD_UTF8Z: return (PayloadItem){.value = payload_string(payload, text_add_utf8, cursor_utf8z(c))};
    case FIELD_UTF16Z: return (PayloadItem){.value = payload_string(payload, text_add_utf16, cursor_utf16z(c))};
    default: cursor_fail(c); return (PayloadItem){0};
    }
}

/* Layouts are at most LIMIT_TYPE_DEPTH deep, which bounds this recursion. */
static void read_field(Walk *walk, const Field *field, const char *name, Cursor *c);

static void read_members(Walk *walk, const Field *first, const Field *end, Cursor *c) {
    for (const Field *field = first; field < end && !c->failed; field += field->span)
        read_field(walk, field, trace_text(walk->trace, field->name), c);
}

/* `count` is UINT64_MAX for as many as the cursor holds. */
static void read_elements(Walk *walk, const Field *element, const char *name, uint64_t count, Cursor *c) {
    Payload *payload = walk->payload;
    if (element->kind == FIELD_CHAR || element->kind == FIELD_BYTE) {
        Bytes bytes = cursor_bytes(c, count == UINT64_MAX ? c->left : MIN(count, c->left + 1) * element->size);
        if (c->failed) return;
        bool text = element->kind == FIELD_CHAR;
        Value value = payload_string(payload,
                                     !text                ? text_add_hex
                                     : element->size == 2 ? text_add_utf16
                                                          : text_add_utf8,
                                     bytes);
        value.size = (uint32_t)strlen(payload->strings.at + value.integer); /* fixed fields are padded with NULs */
        payload_item_add(payload, name, (PayloadItem){.value = value});
        return;
    }
    uint32_t array = payload_item_add(payload, name, (PayloadItem){.shape = ITEM_ARRAY});
    for (uint64_t i = 0; i < count && !c->failed && (count != UINT64_MAX || c->left > 0); i++)
        read_field(walk, element, NULL, c);
    payload_item_close(payload, array);
}

static void read_array(Walk *walk, const Field *field, const char *name, Cursor *c) {
    if (field->length_kind == LENGTH_BYTES) {
        Cursor elements = cursor_take(c, cursor_u16(c));
        if (!c->failed) read_elements(walk, field + 1, name, UINT64_MAX, &elements);
        return;
    }
    if (field->length_kind != LENGTH_RELATIVE && field->length_kind != LENGTH_ABSOLUTE) {
        uint64_t count = field->length_kind == LENGTH_FIXED     ? field->length
                         : field->length_kind == LENGTH_PREFIX  ? cursor_u16(c)
                         : field->length_kind == LENGTH_VARUINT ? MIN(cursor_varuint(c), UINT32_MAX)
                         : field->length_kind == LENGTH_REST    ? UINT64_MAX
                                                                : MIN(walk->counts[field->length], UINT32_MAX);
        if (!c->failed) read_elements(walk, field + 1, name, count, c);
        return;
    }
    size_t offset = cursor_u16(c), size = cursor_u16(c);
    if (c->failed) return;
    if (field->length_kind == LENGTH_RELATIVE) offset += (size_t)(c->at - walk->whole.at);
    Cursor rest = cursor_of(walk->whole);
    cursor_skip(&rest, offset);
    Cursor elements = cursor_take(&rest, size);
    if (elements.failed) {
        cursor_fail(c);
        return;
    }
    walk->reach = MAX(walk->reach, offset + size);
    read_elements(walk, field + 1, name, UINT64_MAX, &elements);
}

static void read_field(Walk *walk, const Field *field, const char *name, Cursor *c) {
    Payload *payload = walk->payload;
    if (walk->steps_left == 0) {
        cursor_fail(c);
        return;
    }
    walk->steps_left--;
    if (field->kind == FIELD_ARRAY) {
        read_array(walk, field, name, c);
    } else if (field->kind == FIELD_SEEK) {
        *c = cursor_of(walk->whole);
        cursor_skip(c, MIN(field->length, c->left));
    } else if (field->kind == FIELD_STRUCT) {
        uint32_t object = name && !*name ? NONE : payload_item_add(payload, name, (PayloadItem){.shape = ITEM_OBJECT});
        read_members(walk, field + 1, field + field->span, c);
        if (object != NONE) payload_item_close(payload, object);
    } else {
        Cursor before = *c;
        PayloadItem item = read_scalar(walk, field, c);
        if (c->failed) {
            c->at = before.at; /* so that `_bytes` starts with this field */
            return;
        }
        if (field->counts) walk->counts[field->counts] = (uint64_t)item.value.integer;
        if (field->kind != FIELD_JFR_SKIPPED) payload_item_add(payload, name, item);
    }
}

/* Returns whether the layout used up the payload exactly. */
static bool read_all(Walk *walk, Layout layout) {
    Payload *payload = walk->payload;
    payload->items.count = walk->first_item;
    walk->steps_left = 16 * walk->whole.size + layout.count;
    walk->reach = 0;
    Cursor c = cursor_of(walk->whole);
    if (layout.count > 0) read_members(walk, layout.fields, layout.fields + layout.count, &c);
    size_t used = walk->whole.size ? MAX((size_t)(c.at - walk->whole.at), walk->reach) : 0;
    if (used < walk->whole.size) {
        Bytes rest = {walk->whole.at + used, walk->whole.size - used};
        payload_item_add(payload, "_bytes", (PayloadItem){.value = payload_string(payload, text_add_hex, rest)});
    }
    return !c.failed && used == walk->whole.size;
}

void payload_add_fields(Payload *payload, const Trace *trace, uint32_t type, Bytes bytes) {
    Layout layout = events_layout(trace, type);
    switch (layout.count ? layout.fields->kind : FIELD_OPAQUE) {
    case FIELD_JSON: payload_add_json(payload, bytes); return;
    case FIELD_SPAN: payload_add_span(payload, bytes, false); return;
    case FIELD_SPAN_RESOURCE: payload_add_span(payload, bytes, true); return;
    case FIELD_WORDS: payload_add_words(payload, bytes); return;
    case FIELD_TRACK_EVENT: payload_add_track_event(payload, trace, trace->event_type.source_id[type], bytes); return;
    default: break;
    }
    Walk walk = {.payload = payload,
                 .trace = trace,
                 .source = trace->event_type.source_id[type],
                 .whole = bytes,
                 .first_item = payload->items.count,
                 .loose_bool_size = 4};
    if (!read_all(&walk, layout) && walk.met_loose_bool) {
        walk.loose_bool_size = 1;
        if (!read_all(&walk, layout)) {
            walk.loose_bool_size = 4;
            read_all(&walk, layout);
        }
    }
}

void payload_read(Payload *payload, const Trace *trace, uint32_t type, Bytes bytes) {
    payload_begin(payload);
    payload_add_fields(payload, trace, type, bytes);
    payload_end(payload);
}

/* Takes one step of a path. A member's own name may hold dots, so names are matched, not split. */
static const PayloadItem *item_child(const PayloadItem *parent, const char **path) {
    const PayloadItem *child = parent + 1, *end = parent + parent->span;
    if (parent->shape == ITEM_ARRAY && **path == '[') {
        char *after;
        for (unsigned long skipped = strtoul(*path + 1, &after, 10); skipped > 0 && child < end; skipped--)
            child += child->span;
        *path = after + (*after == ']');
        return *after == ']' && child < end ? child : NULL;
    }
    for (; parent->shape == ITEM_OBJECT && child < end; child += child->span) {
        size_t size = strlen(child->name);
        if (size == 0 || strncmp(*path, child->name, size) != 0) continue;
        char next = (*path)[size];
        if (next != '\0' && (child->shape == ITEM_VALUE || (next != '.' && next != '['))) continue;
        *path += size;
        return child;
    }
    return NULL;
}

const PayloadItem *payload_find(const Payload *payload, const char *path) {
    const PayloadItem *item = payload->items.at;
    while (item && *path) {
        if (*path == '.' && item != payload->items.at) path++;
        item = item_child(item, &path);
    }
    return item;
}

Value payload_value(Payload *payload, const char *path) {
    const PayloadItem *item = payload_find(payload, path);
    if (!item) return value_null();
    if (item->shape == ITEM_VALUE) return item->value;
    payload->composed.size = 0;
    payload_write_json(item, &payload->composed);
    return (Value){VALUE_JSON, (uint32_t)payload->composed.size, .text = text_string(&payload->composed)};
}
