/* The arguments of a Perfetto track event: its debug annotations, and where in the source it comes from. */
#include "decode/chrome/track_event.h"
#include "decode/payload/items.h"
#include "model/definitions.h"

enum {
    NAME_ID = 1,
    BOOLEAN,
    UNSIGNED,
    SIGNED,
    REAL,
    STRING,
    POINTER,
    NESTED,
    JSON,
    NAME,
    MEMBER,
    ELEMENT,
    STRING_ID = 17
};

typedef struct {
    Payload *payload;
    const Trace *trace;
    uint32_t source, sequence;
    const uint8_t *end; /* of the packet, which may itself define what it uses */
} Context;

static Str interned(const Context *context, Interned kind, uint64_t id) {
    return definitions_text(context->trace, context->source, interned_key(context->sequence, kind, id), context->end);
}

static PayloadItem text_item(const Context *context, Interned kind, uint64_t id) {
    return (PayloadItem){.value = payload_string(context->payload, text_add_bytes,
                                                 strings_bytes(&context->trace->strings, interned(context, kind, id)))};
}

static PayloadItem scalar_of(const Context *context, const ProtoField *fields) {
    if (fields[BOOLEAN].number) return (PayloadItem){.boolean = true, .value = value_int(fields[BOOLEAN].value != 0)};
    if (fields[UNSIGNED].number) return (PayloadItem){.value = value_uint(fields[UNSIGNED].value)};
    if (fields[SIGNED].number) return (PayloadItem){.value = {VALUE_INT, .integer = (int64_t)fields[SIGNED].value}};
    if (fields[REAL].number) return (PayloadItem){.value = value_real(proto_real(fields[REAL]))};
    if (fields[POINTER].number) return (PayloadItem){.address = true, .value = value_uint(fields[POINTER].value)};
    if (fields[STRING].number)
        return (PayloadItem){.value = payload_string(context->payload, text_add_utf8, fields[STRING].bytes)};
    return fields[STRING_ID].number ? text_item(context, INTERNED_ANNOTATION_TEXT, fields[STRING_ID].value)
                                    : (PayloadItem){0};
}

/* The older form of a dictionary or array, in which the keys and the values are two lists. */
static void nested_add(Payload *payload, const char *name, Bytes message, unsigned depth) {
    enum { SHAPE = 1, KEY, KEYED, LISTED, AS_INT, AS_REAL, AS_BOOLEAN, AS_STRING };
    enum { DICTIONARY = 1, ARRAY };
    ProtoField fields[AS_STRING + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    uint64_t shape = depth < LIMIT_ARGUMENT_DEPTH ? fields[SHAPE].value : 0;
    PayloadItem item = {.shape = shape == DICTIONARY ? ITEM_OBJECT : shape == ARRAY ? ITEM_ARRAY : ITEM_VALUE};
    if (item.shape == ITEM_VALUE) {
        if (fields[AS_INT].number) item.value = (Value){VALUE_INT, .integer = (int64_t)fields[AS_INT].value};
        if (fields[AS_REAL].number) item.value = value_real(proto_real(fields[AS_REAL]));
        if (fields[AS_STRING].number) item.value = payload_string(payload, text_add_utf8, fields[AS_STRING].bytes);
        if (fields[AS_BOOLEAN].number)
            item = (PayloadItem){.boolean = true, .value = value_int(fields[AS_BOOLEAN].value != 0)};
    }
    uint32_t index = payload_item_add(payload, name, item);
    Cursor keys = cursor_of(message);
    PROTO_EACH(field, item.shape == ITEM_VALUE ? (Bytes){0} : message) {
        if (field.number != (shape == ARRAY ? LISTED : KEYED)) continue;
        ProtoField key = {0};
        while (shape == DICTIONARY && key.number != KEY && proto_next(&keys, &key)) {
        }
        if (shape == DICTIONARY && key.number != KEY) break;
        nested_add(payload, shape == ARRAY ? NULL : payload_name(payload, text_add_utf8, key.bytes), field.bytes,
                   depth + 1);
    }
    payload_item_close(payload, index);
}

static void annotation_add(const Context *context, Bytes message, unsigned depth) {
    Payload *payload = context->payload;
    ProtoField fields[STRING_ID + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    const char *name =
        fields[NAME].number
            ? payload_name(payload, text_add_utf8, fields[NAME].bytes)
            : trace_text(context->trace, interned(context, INTERNED_ANNOTATION_NAME, fields[NAME_ID].value));
    unsigned inner = fields[MEMBER].number ? MEMBER : fields[ELEMENT].number;
    if (fields[JSON].number) {
        payload_add_json_value(payload, name, fields[JSON].bytes, depth);
    } else if (fields[NESTED].number) {
        nested_add(payload, name, fields[NESTED].bytes, depth);
    } else if (!inner || depth >= LIMIT_ARGUMENT_DEPTH) {
        payload_item_add(payload, name, scalar_of(context, fields));
    } else {
        uint32_t item =
            payload_item_add(payload, name, (PayloadItem){.shape = inner == MEMBER ? ITEM_OBJECT : ITEM_ARRAY});
        PROTO_EACH(field, message) {
            if (field.number == inner) annotation_add(context, field.bytes, depth + 1);
        }
        payload_item_close(payload, item);
    }
}

void location_add_text(Text *text, Bytes location) {
    enum { FILE_NAME = 2, FUNCTION, LINE };
    ProtoField fields[LINE + 1];
    proto_pick(location, fields, COUNT_OF(fields));
    text_add_utf8(text, fields[FUNCTION].bytes);
    if (fields[FUNCTION].bytes.size > 0) text_add_char(text, ' ');
    text_add_utf8(text, fields[FILE_NAME].bytes);
    if (fields[LINE].value) text_add_char(text, ':'), text_add_uint(text, fields[LINE].value);
}

static void log_add(const Context *context, Bytes message) {
    enum { LOCATION_ID = 1, TEXT_ID };
    ProtoField fields[TEXT_ID + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    payload_item_add(context->payload, "log_message", text_item(context, INTERNED_LOG_TEXT, fields[TEXT_ID].value));
    if (fields[LOCATION_ID].number)
        payload_item_add(context->payload, "logged_from",
                         text_item(context, INTERNED_LOCATION, fields[LOCATION_ID].value));
}

void payload_add_track_event(Payload *payload, const Trace *trace, uint32_t source, Bytes packet) {
    ProtoField fields[PACKET_TRACK_EVENT + 1], task[2];
    proto_pick(packet, fields, COUNT_OF(fields));
    Context context = {payload, trace, source, (uint32_t)fields[PACKET_SEQUENCE].value, packet.at + packet.size - 1};
    PROTO_EACH(field, fields[PACKET_TRACK_EVENT].bytes) {
        if (field.number == EVENT_ANNOTATION) annotation_add(&context, field.bytes, 0);
        if (field.number == EVENT_LOCATION)
            payload_item_add(payload, "source", text_item(&context, INTERNED_LOCATION, field.value));
        if (field.number == EVENT_INLINE_LOCATION)
            payload_item_add(payload, "source",
                             (PayloadItem){.value = payload_string(payload, location_add_text, field.bytes)});
        if (field.number == EVENT_LOG) log_add(&context, field.bytes);
        if (field.number != EVENT_TASK) continue;
        proto_pick(field.bytes, task, COUNT_OF(task));
        payload_item_add(payload, "posted_from", text_item(&context, INTERNED_LOCATION, task[1].value));
    }
}
