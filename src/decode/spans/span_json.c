#include "decode/spans/span_json.h"

#include "decode/spans/otlp_fields.h"

#define MEMBER(text, member) \
    if (bytes_are(name, text)) return member

SpanMember span_member_of(Bytes name) {
    switch (name.size ? name.at[0] : 0) {
    case 'a': MEMBER("attributes", MEMBER_ATTRIBUTES); break;
    case 'd': MEMBER("duration", MEMBER_DUR_US); break;
    case 'e':
        MEMBER("endTimeUnixNano", MEMBER_END_NS);
        MEMBER("end_time_unix_nano", MEMBER_END_NS);
        MEMBER("events", MEMBER_EVENTS);
        break;
    case 'f': MEMBER("fields", MEMBER_ATTRIBUTES); break;
    case 'k': MEMBER("kind", MEMBER_KIND); break;
    case 'l':
        MEMBER("links", MEMBER_LINKS);
        MEMBER("logs", MEMBER_EVENTS);
        break;
    case 'n': MEMBER("name", MEMBER_NAME); break;
    case 'o': MEMBER("operationName", MEMBER_NAME); break;
    case 'p':
        MEMBER("parentSpanId", MEMBER_PARENT_ID);
        MEMBER("parentSpanID", MEMBER_PARENT_ID);
        MEMBER("parent_span_id", MEMBER_PARENT_ID);
        MEMBER("processID", MEMBER_PROCESS_ID);
        MEMBER("process", MEMBER_PROCESS);
        break;
    case 'r':
        MEMBER("references", MEMBER_LINKS);
        MEMBER("refType", MEMBER_LINK_TYPE);
        break;
    case 's':
        MEMBER("spanId", MEMBER_SPAN_ID);
        MEMBER("spanID", MEMBER_SPAN_ID);
        MEMBER("span_id", MEMBER_SPAN_ID);
        MEMBER("startTimeUnixNano", MEMBER_START_NS);
        MEMBER("start_time_unix_nano", MEMBER_START_NS);
        MEMBER("startTime", MEMBER_START_US);
        MEMBER("status", MEMBER_STATUS);
        break;
    case 't':
        MEMBER("traceId", MEMBER_TRACE_ID);
        MEMBER("traceID", MEMBER_TRACE_ID);
        MEMBER("trace_id", MEMBER_TRACE_ID);
        MEMBER("tags", MEMBER_ATTRIBUTES);
        MEMBER("timeUnixNano", MEMBER_TIME_NS);
        MEMBER("time_unix_nano", MEMBER_TIME_NS);
        MEMBER("timestamp", MEMBER_TIME_US);
        break;
    default: break;
    }
    return MEMBER_OTHER;
}

static inline bool text_skip(Json *json, const char *text) {
    bool has = !json->failed && bytes_start_with(bytes_between(json->at, json->end), bytes_of(text));
    if (has) json->at += strlen(text);
    return has;
}

bool span_attribute_next(Json *json, Bytes *key, Bytes *value) {
    if (!json_next_element(json)) return false;
    *key = *value = (Bytes){0};
    if (!json_enter(json, '{')) return !json->failed;
    if (text_skip(json, "\"key\":")) *key = json_bare(json_take(json)); /* as nearly all are written */
    if (text_skip(json, ",\"value\":")) *value = json_take(json);
    for (Bytes name; json_next_member(json, &name);) {
        Bytes text = json_take(json);
        if (bytes_are(name, "key")) *key = json_bare(text);
        if (bytes_are(name, "value")) *value = text;
    }
    return !json->failed;
}

Bytes span_value_unwrap(Bytes value, Bytes *type) {
    *type = (Bytes){0};
    if (!bytes_start_with(value, bytes_of("{"))) return value;
    Bytes usual = value;
    if (bytes_skip(&usual, "{\"stringValue\":\"") && bytes_cut_suffix(&usual, "\"}") &&
        !memchr(usual.at, '"', usual.size))
        return *type = bytes_of("stringValue"), (Bytes){usual.at - 1, usual.size + 2};
    JSON_EACH_MEMBER(name, inner, value) {
        if (!bytes_are(inner, "null")) return *type = name, inner;
    }
    return (Bytes){0};
}

/* Early versions had gRPC's codes, of which all but the first are errors. */
int span_status_code(Bytes status) {
    Bytes code = json_bare(json_member(status, "code"));
    bytes_skip(&code, "STATUS_CODE_");
    if (code.size == 0 || bytes_are(code, "0") || bytes_are(code, "UNSET") || bytes_are(code, "Unset") ||
        bytes_are(code, "null"))
        return 0;
    return bytes_are(code, "1") || bytes_are(code, "OK") || bytes_are(code, "Ok") ? OTLP_CODE_OK : OTLP_CODE_ERROR;
}
