/* The numbers of the fields of OpenTelemetry's trace.proto and common.proto. */
#pragma once

#include "decode/encoding/protobuf.h"

enum { OTLP_DATA_RESOURCE_SPANS = 1 };
enum { OTLP_GROUP_RESOURCE = 1, OTLP_GROUP_SCOPES, OTLP_GROUP_LIBRARIES = 1000 }; /* ResourceSpans */
enum { OTLP_RESOURCE_ATTRIBUTE = 1 };
enum { OTLP_SCOPE_SPAN = 2 };
enum {
    OTLP_SPAN_TRACE_ID = 1,
    OTLP_SPAN_ID,
    OTLP_SPAN_PARENT_ID = 4,
    OTLP_SPAN_NAME,
    OTLP_SPAN_KIND,
    OTLP_SPAN_START,
    OTLP_SPAN_END,
    OTLP_SPAN_ATTRIBUTE,
    OTLP_SPAN_EVENT = 11,
    OTLP_SPAN_LINK = 13,
    OTLP_SPAN_STATUS = 15
};
enum { OTLP_EVENT_TIME = 1, OTLP_EVENT_NAME, OTLP_EVENT_ATTRIBUTE };
enum { OTLP_LINK_TRACE_ID = 1, OTLP_LINK_SPAN_ID, OTLP_LINK_ATTRIBUTE = 4 };
enum { OTLP_STATUS_MESSAGE = 2, OTLP_STATUS_CODE };
enum { OTLP_CODE_OK = 1, OTLP_CODE_ERROR };
enum { OTLP_PAIR_KEY = 1, OTLP_PAIR_VALUE };
enum {
    OTLP_VALUE_TEXT = 1,
    OTLP_VALUE_BOOL,
    OTLP_VALUE_INT,
    OTLP_VALUE_REAL,
    OTLP_VALUE_ARRAY,
    OTLP_VALUE_PAIRS,
    OTLP_VALUE_BYTES
};
enum { OTLP_LIST_ITEM = 1 }; /* of an array, and of a list of pairs */

/* The one field that an AnyValue has; all zero if it has none. */
static inline ProtoField otlp_value_field(Bytes value) {
    Cursor in = cursor_of(value);
    ProtoField field;
    return proto_next(&in, &field) ? field : (ProtoField){0};
}

/* Gives the key of a KeyValue, and returns its AnyValue. */
static inline Bytes otlp_pair_split(Bytes pair, Bytes *key) {
    Bytes value = *key = (Bytes){0};
    PROTO_EACH(field, pair) {
        if (field.number == OTLP_PAIR_KEY) *key = field.bytes;
        if (field.number == OTLP_PAIR_VALUE) value = field.bytes;
    }
    return value;
}
