/* What OTLP's and Jaeger's spans in JSON have in common: the names of their members, and lists of keys and values. */
#pragma once

#include "decode/encoding/json.h"

typedef enum {
    MEMBER_OTHER,
    MEMBER_TRACE_ID,
    MEMBER_SPAN_ID,
    MEMBER_PARENT_ID,
    MEMBER_NAME,
    MEMBER_KIND,
    MEMBER_START_NS,
    MEMBER_END_NS,
    MEMBER_START_US,
    MEMBER_DUR_US,
    MEMBER_TIME_NS, /* of an event, as is the next */
    MEMBER_TIME_US,
    MEMBER_ATTRIBUTES,
    MEMBER_EVENTS,
    MEMBER_LINKS, /* or Jaeger's references */
    MEMBER_LINK_TYPE,
    MEMBER_STATUS,
    MEMBER_PROCESS_ID,
    MEMBER_PROCESS,
} SpanMember;

/* For a member of a span, an event, a link or a resource. */
SpanMember span_member_of(Bytes name);

/* Goes on to the next element of an array of attributes, and gives its key without quotes. Both are empty for an
 * element that is no attribute. */
bool span_attribute_next(Json *json, Bytes *key, Bytes *value);

/* Jaeger's values are plain. OTLP wraps each in an object, whose one member is named for its type: this returns that
 * member, and gives its name, which is empty for a plain value. */
Bytes span_value_unwrap(Bytes value, Bytes *type);

/* The OTLP_CODE of a `status`, or 0. */
int span_status_code(Bytes status);
