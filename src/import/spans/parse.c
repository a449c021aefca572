#include "import/spans/parse.h"

#include <strings.h>

#include "base/number.h"
#include "decode/spans/otlp_fields.h"
#include "decode/spans/span_json.h"

/* The attributes that are no Fact. */
enum { KEY_PORT = FACT_COUNT, KEY_STATUS, KEY_KIND, KEY_ERROR, KEY_STATUS_CODE, KEY_OTHER };

#define KEY(text, meaning) \
    if (bytes_are(key, text)) return meaning

static int key_meaning(Bytes key) {
    switch (key.size ? key.at[0] : 0) {
    case 'd':
        KEY("db.system.name", FACT_DATABASE);
        KEY("db.system", FACT_DATABASE);
        KEY("db.type", FACT_DATABASE);
        break;
    case 'e': KEY("error", KEY_ERROR); break;
    case 'h':
        KEY("http.request.method", FACT_METHOD);
        KEY("http.method", FACT_METHOD);
        KEY("http.route", FACT_ROUTE);
        KEY("http.target", FACT_PATH);
        KEY("http.url", FACT_URL);
        KEY("http.response.status_code", KEY_STATUS);
        KEY("http.status_code", KEY_STATUS);
        break;
    case 'n':
        KEY("net.peer.name", FACT_HOST);
        KEY("net.peer.port", KEY_PORT);
        break;
    case 'o': KEY("otel.status_code", KEY_STATUS_CODE); break;
    case 'p':
        KEY("peer.hostname", FACT_HOST);
        KEY("peer.port", KEY_PORT);
        KEY("peer.service", FACT_PEER);
        break;
    case 's':
        KEY("server.address", FACT_HOST);
        KEY("server.port", KEY_PORT);
        KEY("service.peer.name", FACT_PEER);
        KEY("span.kind", KEY_KIND);
        break;
    case 'u':
        KEY("url.path", FACT_PATH);
        KEY("url.full", FACT_URL);
        KEY("url.template", FACT_ROUTE);
        break;
    default: break;
    }
    return KEY_OTHER;
}

static bool word_is(Bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp((const char *)text.at, word, text.size) == 0;
}

static SpanKind kind_of_number(uint64_t number) {
    return number >= 1 && number <= SPAN_CONSUMER + 1 ? (SpanKind)(number - 1) : SPAN_INTERNAL;
}

static SpanKind kind_of_text(Bytes text) {
    static const char *const names[] = {SPAN_KIND_NAMES};
    if (text.size > 0 && is_digit(text.at[0])) return kind_of_number((uint64_t)parse_scaled(text, 0));
    bytes_skip(&text, "SPAN_KIND_");
    for (SpanKind kind = 0; kind < COUNT_OF(names); kind++)
        if (word_is(text, names[kind])) return kind;
    return SPAN_INTERNAL;
}

/* `number` is the value if it is not text. */
static void attribute_take(ParsedSpan *span, int meaning, Bytes text, int64_t number) {
    switch (meaning) {
    case KEY_PORT: span->port = text.size ? parse_scaled(text, 0) : number; break;
    case KEY_STATUS: span->status = text.size ? parse_scaled(text, 0) : number; break;
    case KEY_KIND: span->kind = span->kind == SPAN_INTERNAL ? kind_of_text(text) : span->kind; break;
    case KEY_ERROR: span->failed |= number != 0 || word_is(text, "true"); break;
    case KEY_STATUS_CODE: span->failed |= word_is(text, "error"); break;
    default: span->facts[meaning] = text;
    }
}

static Bytes json_text(Bytes value) { return bytes_are(value, "null") ? (Bytes){0} : json_bare(value); }

/* protobuf.js writes a 64-bit number as its two halves. */
static int64_t json_time(Bytes value) {
    if (!bytes_start_with(value, bytes_of("{"))) return json_to_scaled(value, 0);
    int64_t low = json_to_scaled(json_member(value, "low"), 0), high = json_to_scaled(json_member(value, "high"), 0);
    return low == NULL_INT || high == NULL_INT ? NULL_INT : (int64_t)((uint64_t)high << 32 | (uint32_t)low);
}

typedef struct {
    SpanId trace;
    uint64_t id;
    bool follows;
} Link;

static Link json_link(Bytes text) {
    Link link = {0};
    JSON_EACH_MEMBER(name, value, text) {
        SpanMember member = span_member_of(name);
        if (member == MEMBER_TRACE_ID) link.trace = span_id_of_json(value);
        if (member == MEMBER_SPAN_ID) link.id = span_id_of_json(value).low;
        if (member == MEMBER_LINK_TYPE) link.follows = bytes_are(value, "\"FOLLOWS_FROM\"");
    }
    return link;
}

static bool link_is_within(const ParsedSpan *span, Link link) {
    return !(link.trace.high | link.trace.low) || memcmp(&link.trace, &span->trace, sizeof link.trace) == 0;
}

/* In Jaeger, the parent is the first CHILD_OF within the trace, or else the first FOLLOWS_FROM. */
static void references_take(ParsedSpan *span, Bytes references) {
    size_t count = 0;
    JSON_EACH_ELEMENT(text, references) {
        Link link = json_link(text);
        count++;
        if (link_is_within(span, link) && (!span->parent || (span->follows && !link.follows)))
            span->parent = link.id, span->follows = link.follows;
    }
    span->has_links = count > (span->parent != 0);
}

static void json_attributes_take(ParsedSpan *span, Json *json) {
    if (!json_enter(json, '[')) return;
    for (Bytes key, value, type; span_attribute_next(json, &key, &value);) {
        int meaning = key_meaning(key);
        if (meaning != KEY_OTHER) attribute_take(span, meaning, json_text(span_value_unwrap(value, &type)), 0);
    }
}

static void json_parse(ParsedSpan *span, Bytes text) {
    Json json = json_of(text);
    Bytes references = {0};
    int64_t dur = NULL_INT;
    if (!json_enter(&json, '{')) return;
    for (Bytes name; json_next_member(&json, &name);) {
        SpanMember member = span_member_of(name);
        if (member == MEMBER_ATTRIBUTES) {
            json_attributes_take(span, &json);
            continue;
        }
        Bytes value = json_take(&json);
        switch (member) {
        case MEMBER_TRACE_ID: span->trace = span_id_of_json(value); break;
        case MEMBER_SPAN_ID: span->id = span_id_of_json(value).low; break;
        case MEMBER_PARENT_ID: span->parent = span_id_of_json(value).low; break;
        case MEMBER_NAME: span->facts[FACT_NAME] = json_text(value); break;
        case MEMBER_KIND: attribute_take(span, KEY_KIND, json_bare(value), 0); break;
        case MEMBER_START_NS: span->start_ns = json_time(value); break;
        case MEMBER_END_NS: span->end_ns = json_time(value); break;
        case MEMBER_START_US: span->start_ns = json_to_scaled(value, 3); break;
        case MEMBER_DUR_US: dur = json_to_scaled(value, 3); break;
        case MEMBER_STATUS: span->failed |= value.size > 2 && span_status_code(value) == OTLP_CODE_ERROR; break;
        case MEMBER_PROCESS_ID: span->facts[FACT_PROCESS_ID] = json_text(value); break;
        case MEMBER_PROCESS: span->facts[FACT_SERVICE] = resource_service(value, true); break;
        case MEMBER_LINKS:
            if (name.at[0] == 'r')
                references = value;
            else
                span->has_links = value.size > 4;
            break;
        default: break;
        }
    }
    if (references.size > 2) references_take(span, references);
    if (span->end_ns == NULL_INT && dur != NULL_INT && span->start_ns >= 0 && span->start_ns <= TS_LIMIT)
        span->end_ns = span->start_ns + MIN(dur, TS_LIMIT);
    span->is_sound = !json.failed;
}

static void protobuf_parse(ParsedSpan *span, Bytes message) {
    Cursor in = cursor_of(message);
    for (ProtoField field; proto_next(&in, &field);) {
        bool is_time = field.wire == WIRE_FIXED64;
        switch (field.number) {
        case OTLP_SPAN_TRACE_ID: span->trace = span_id_of_bytes(field.bytes); break;
        case OTLP_SPAN_ID: span->id = span_id_of_bytes(field.bytes).low; break;
        case OTLP_SPAN_PARENT_ID: span->parent = span_id_of_bytes(field.bytes).low; break;
        case OTLP_SPAN_NAME: span->facts[FACT_NAME] = field.bytes; break;
        case OTLP_SPAN_KIND: span->kind = kind_of_number(field.value); break;
        case OTLP_SPAN_START: span->start_ns = is_time ? (int64_t)field.value : NULL_INT; break;
        case OTLP_SPAN_END: span->end_ns = is_time ? (int64_t)field.value : NULL_INT; break;
        case OTLP_SPAN_LINK: span->has_links = true; break;
        case OTLP_SPAN_STATUS:
            PROTO_EACH(part, field.bytes)
            span->failed |= part.number == OTLP_STATUS_CODE && part.value >= OTLP_CODE_ERROR;
            break;
        case OTLP_SPAN_ATTRIBUTE: {
            Bytes key, value = otlp_pair_split(field.bytes, &key);
            int meaning = key_meaning(key);
            if (meaning == KEY_OTHER) break;
            ProtoField inner = otlp_value_field(value);
            attribute_take(span, meaning, inner.number == OTLP_VALUE_TEXT ? inner.bytes : (Bytes){0},
                           (int64_t)inner.value);
            break;
        }
        default: break;
        }
    }
    span->is_sound = !in.failed;
}

void span_parse(ParsedSpan *span, Bytes bytes, bool is_json) {
    *span = (ParsedSpan){.start_ns = NULL_INT, .end_ns = NULL_INT};
    (is_json ? json_parse : protobuf_parse)(span, bytes);
}

void span_links_each(const ParsedSpan *span, Bytes bytes, bool is_json,
                     void (*visit)(void *context, SpanId trace, uint64_t id), void *context) {
    PROTO_EACH(field, is_json ? (Bytes){0} : bytes) {
        if (field.number != OTLP_SPAN_LINK) continue;
        ProtoField ids[OTLP_LINK_SPAN_ID + 1];
        proto_pick(field.bytes, ids, COUNT_OF(ids));
        visit(context, span_id_of_bytes(ids[OTLP_LINK_TRACE_ID].bytes),
              span_id_of_bytes(ids[OTLP_LINK_SPAN_ID].bytes).low);
    }
    JSON_EACH_MEMBER(name, list, is_json ? bytes : (Bytes){0}) {
        JSON_EACH_ELEMENT(text, span_member_of(name) == MEMBER_LINKS ? list : (Bytes){0}) {
            Link link = json_link(text);
            if (link.id != span->parent || !link_is_within(span, link)) visit(context, link.trace, link.id);
        }
    }
}

Bytes resource_service(Bytes resource, bool is_json) {
    Bytes key, value, type;
    PROTO_EACH(field, is_json ? (Bytes){0} : resource) {
        value = otlp_pair_split(field.bytes, &key);
        if (field.number == OTLP_RESOURCE_ATTRIBUTE && bytes_are(key, "service.name"))
            return otlp_value_field(value).bytes;
    }
    JSON_EACH_MEMBER(name, member, is_json ? resource : (Bytes){0}) {
        if (bytes_are(name, "serviceName")) return json_text(member);
        Json list = json_of(member);
        if (!bytes_are(name, "attributes") || !json_enter(&list, '[')) continue;
        while (span_attribute_next(&list, &key, &value))
            if (bytes_are(key, "service.name")) return json_text(span_value_unwrap(value, &type));
    }
    return (Bytes){0};
}
