/* The arguments of a span: its attributes, ids and status, and its events and links. JSON and protobuf give the same.
 */
#include "decode/payload/items.h"
#include "decode/spans/otlp_fields.h"
#include "decode/spans/span_ids.h"
#include "decode/spans/span_json.h"

static void id_add(Payload *payload, const char *name, SpanId id, bool is_wide) {
    size_t start = payload->strings.size;
    if (!(id.high | id.low)) return;
    text_add_span_id(&payload->strings, id, is_wide);
    payload_item_add(payload, name, (PayloadItem){.value = payload_string_since(payload, start)});
}

static void text_item_add(Payload *payload, const char *name, Bytes text) {
    payload_item_add(payload, name, (PayloadItem){.value = payload_string(payload, text_add_utf8, text)});
}

/* By the names that Jaeger gives a status. */
static void status_code_add(Payload *payload, uint64_t code) {
    if (code) text_item_add(payload, "otel.status_code", bytes_of(code == OTLP_CODE_OK ? "OK" : "ERROR"));
}

static void json_attributes_add(Payload *payload, Bytes list, unsigned depth);

static void json_value_add(Payload *payload, const char *name, Bytes wrapped,
                           unsigned depth) { // NOLINT(misc-no-recursion): the depth is bounded
    Bytes type, value = span_value_unwrap(wrapped, &type);
    bool is_array = bytes_start_with(type, bytes_of("array")), is_object = bytes_start_with(type, bytes_of("kvlist"));
    if ((is_array || is_object) && depth < LIMIT_ARGUMENT_DEPTH) {
        uint32_t item = payload_item_add(payload, name, (PayloadItem){.shape = is_array ? ITEM_ARRAY : ITEM_OBJECT});
        Bytes list = json_member(value, "values");
        if (is_object)
            json_attributes_add(payload, list, depth + 1);
        else
            JSON_EACH_ELEMENT(element, list) json_value_add(payload, NULL, element, depth + 1);
        payload_item_close(payload, item);
        return;
    }
    if (bytes_start_with(type, bytes_of("int"))) value = bytes_trim(json_bare(value));
    if (value.size == 0 || bytes_are(value, "\""))
        payload_item_add(payload, name, (PayloadItem){0});
    else
        payload_add_json_value(payload, name, value, depth);
}

static void json_attributes_add(Payload *payload, Bytes list,
                                unsigned depth) { // NOLINT(misc-no-recursion): the depth is bounded
    Json json = json_of(list);
    if (!json_enter(&json, '[')) return;
    for (Bytes key, value; span_attribute_next(&json, &key, &value);)
        if (key.size > 0) json_value_add(payload, payload_name(payload, text_add_unescaped, key), value, depth);
}

static void json_members_add(Payload *payload, Bytes object, bool is_span);

/* An empty list is left out, as protobuf leaves it. */
static void json_list_add(Payload *payload, const char *name, Bytes list) { // NOLINT(misc-no-recursion): only once
    uint32_t array = NONE;
    JSON_EACH_ELEMENT(element, list) {
        if (array == NONE) array = payload_item_add(payload, name, (PayloadItem){.shape = ITEM_ARRAY});
        uint32_t item = payload_item_add(payload, NULL, (PayloadItem){.shape = ITEM_OBJECT});
        json_members_add(payload, element, false);
        payload_item_close(payload, item);
    }
    if (array != NONE) payload_item_close(payload, array);
}

static void json_members_add(Payload *payload, Bytes object, bool is_span) { // NOLINT(misc-no-recursion): only once
    JSON_EACH_MEMBER(name, value, object) {
        SpanMember member = span_member_of(name);
        if (member == MEMBER_TRACE_ID) id_add(payload, "trace_id", span_id_of_json(value), value.size > 20);
        if (member == MEMBER_SPAN_ID) id_add(payload, "span_id", span_id_of_json(value), false);
        if (member == MEMBER_PARENT_ID) id_add(payload, "parent_span_id", span_id_of_json(value), false);
        if (member == MEMBER_ATTRIBUTES) json_attributes_add(payload, value, 0);
        if (member == MEMBER_LINK_TYPE) payload_add_json_value(payload, "type", value, 0);
        if (member == MEMBER_NAME && !is_span) payload_add_json_value(payload, "name", value, 0);
        if (member == MEMBER_TIME_NS || member == MEMBER_TIME_US)
            payload_item_add(
                payload, "time",
                (PayloadItem){.value = value_int(json_to_scaled(value, member == MEMBER_TIME_US ? 3 : 0))});
        if (member == MEMBER_EVENTS && is_span) json_list_add(payload, "events", value);
        if (member == MEMBER_LINKS && is_span)
            json_list_add(payload, name.at[0] == 'l' ? "links" : "references", value);
        if (member != MEMBER_STATUS) continue;
        Bytes message = json_member(value, "message");
        status_code_add(payload, (uint64_t)span_status_code(value));
        if (json_bare(message).size > 0) payload_add_json_value(payload, "otel.status_description", message, 0);
    }
}

static void proto_attributes_add(Payload *payload, Bytes message, uint32_t number, unsigned depth);

static void proto_value_add(Payload *payload, const char *name, Bytes value,
                            unsigned depth) { // NOLINT(misc-no-recursion): the depth is bounded
    ProtoField field = otlp_value_field(value);
    PayloadItem item = {0};
    switch (depth < LIMIT_ARGUMENT_DEPTH ? field.number : 0) {
    case OTLP_VALUE_TEXT: item.value = payload_string(payload, text_add_utf8, field.bytes); break;
    case OTLP_VALUE_BOOL: item = (PayloadItem){.boolean = true, .value = value_int(field.value != 0)}; break;
    case OTLP_VALUE_INT: item.value = (Value){VALUE_INT, .integer = (int64_t)field.value}; break;
    case OTLP_VALUE_REAL: item.value = value_real(proto_real(field)); break;
    case OTLP_VALUE_BYTES: item.value = payload_string(payload, text_add_hex, field.bytes); break;
    case OTLP_VALUE_ARRAY: item.shape = ITEM_ARRAY; break;
    case OTLP_VALUE_PAIRS: item.shape = ITEM_OBJECT; break;
    default: break;
    }
    uint32_t index = payload_item_add(payload, name, item);
    if (item.shape == ITEM_OBJECT) proto_attributes_add(payload, field.bytes, OTLP_LIST_ITEM, depth + 1);
    PROTO_EACH(element, item.shape == ITEM_ARRAY ? field.bytes : (Bytes){0}) {
        if (element.number == OTLP_LIST_ITEM) proto_value_add(payload, NULL, element.bytes, depth + 1);
    }
    payload_item_close(payload, index);
}

static void proto_attributes_add(Payload *payload, Bytes message, uint32_t number,
                                 unsigned depth) { // NOLINT(misc-no-recursion): the depth is bounded
    PROTO_EACH(field, message) {
        if (field.number != number) continue;
        Bytes key, value = otlp_pair_split(field.bytes, &key);
        if (key.size > 0) proto_value_add(payload, payload_name(payload, text_add_utf8, key), value, depth);
    }
}

static void proto_event_add(Payload *payload, Bytes event) {
    ProtoField fields[OTLP_EVENT_NAME + 1];
    proto_pick(event, fields, COUNT_OF(fields));
    if (fields[OTLP_EVENT_TIME].number)
        payload_item_add(payload, "time", (PayloadItem){.value = value_uint(fields[OTLP_EVENT_TIME].value)});
    text_item_add(payload, "name", fields[OTLP_EVENT_NAME].bytes);
    proto_attributes_add(payload, event, OTLP_EVENT_ATTRIBUTE, 0);
}

static void proto_link_add(Payload *payload, Bytes link) {
    ProtoField fields[OTLP_LINK_SPAN_ID + 1];
    proto_pick(link, fields, COUNT_OF(fields));
    id_add(payload, "trace_id", span_id_of_bytes(fields[OTLP_LINK_TRACE_ID].bytes), true);
    id_add(payload, "span_id", span_id_of_bytes(fields[OTLP_LINK_SPAN_ID].bytes), false);
    proto_attributes_add(payload, link, OTLP_LINK_ATTRIBUTE, 0);
}

static void proto_list_add(Payload *payload, const char *name, Bytes span, uint32_t number,
                           void (*add)(Payload *payload, Bytes message)) {
    uint32_t array = payload_item_add(payload, name, (PayloadItem){.shape = ITEM_ARRAY});
    PROTO_EACH(field, span) {
        if (field.number != number) continue;
        uint32_t item = payload_item_add(payload, NULL, (PayloadItem){.shape = ITEM_OBJECT});
        add(payload, field.bytes);
        payload_item_close(payload, item);
    }
    payload_item_close(payload, array);
}

static void proto_span_add(Payload *payload, Bytes span) {
    ProtoField fields[OTLP_SPAN_STATUS + 1], status[OTLP_STATUS_CODE + 1];
    proto_pick(span, fields, COUNT_OF(fields));
    proto_pick(fields[OTLP_SPAN_STATUS].bytes, status, COUNT_OF(status));
    id_add(payload, "trace_id", span_id_of_bytes(fields[OTLP_SPAN_TRACE_ID].bytes), true);
    id_add(payload, "span_id", span_id_of_bytes(fields[OTLP_SPAN_ID].bytes), false);
    id_add(payload, "parent_span_id", span_id_of_bytes(fields[OTLP_SPAN_PARENT_ID].bytes), false);
    proto_attributes_add(payload, span, OTLP_SPAN_ATTRIBUTE, 0);
    if (fields[OTLP_SPAN_EVENT].number) proto_list_add(payload, "events", span, OTLP_SPAN_EVENT, proto_event_add);
    if (fields[OTLP_SPAN_LINK].number) proto_list_add(payload, "links", span, OTLP_SPAN_LINK, proto_link_add);
    status_code_add(payload, status[OTLP_STATUS_CODE].value);
    if (status[OTLP_STATUS_MESSAGE].bytes.size > 0)
        text_item_add(payload, "otel.status_description", status[OTLP_STATUS_MESSAGE].bytes);
}

/* No protobuf starts with a brace. */
void payload_add_span(Payload *payload, Bytes bytes, bool is_resource) {
    if (bytes_start_with(bytes, bytes_of("{")))
        json_members_add(payload, bytes, true);
    else if (is_resource)
        proto_attributes_add(payload, bytes, OTLP_RESOURCE_ATTRIBUTE, 0);
    else
        proto_span_add(payload, bytes);
}
