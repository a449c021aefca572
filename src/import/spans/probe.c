/* None of these forms has a magic number, so each is known by its first span. */
#include "import/spans/probe.h"

#include "decode/spans/otlp_fields.h"
#include "decode/spans/span_json.h"
#include "import/spans/spans.h"

typedef struct {
    Envelope envelope;
    Bytes span;
} Probe;

static void span_keep(Envelope *envelope, UNUSED uint32_t group, Bytes span) { ((Probe *)envelope)->span = span; }

static bool is_protobuf_span(Bytes span) {
    ProtoField fields[OTLP_SPAN_END + 1];
    proto_pick(span, fields, COUNT_OF(fields));
    return fields[OTLP_SPAN_TRACE_ID].bytes.size == 16 && fields[OTLP_SPAN_ID].bytes.size == 8 &&
           (fields[OTLP_SPAN_START].wire == WIRE_FIXED64 || fields[OTLP_SPAN_END].wire == WIRE_FIXED64);
}

static Form json_form_of(Bytes bytes) {
    enum { PROBE_BYTES = 1 << 20 };
    Probe probe = {{span_keep, .is_probe = true}};
    envelope_walk_json(&probe.envelope, (Bytes){bytes.at, MIN(bytes.size, (size_t)PROBE_BYTES)});
    if (probe.envelope.is_otlp) return (Form){FORM_OTLP_JSON};
    Json json = json_of(probe.span);
    bool is_object = json_enter(&json, '{'), has_id = false, has_name = false;
    for (Bytes name; is_object && json_next_member(&json, &name); json_take(&json)) {
        if (span_member_of(name) == MEMBER_START_NS) return (Form){FORM_OTLP_JSON};
        has_id |= span_member_of(name) == MEMBER_SPAN_ID;
        has_name |= bytes_are(name, "operationName");
        if (has_id && has_name) return (Form){FORM_JAEGER_JSON};
    }
    return (Form){FORM_NONE};
}

Form form_of(Bytes bytes) {
    for (Framing framing = 0; framing < FRAMING_COUNT; framing++) {
        Probe probe = {{span_keep, .is_probe = true}};
        envelope_walk_protobuf(&probe.envelope, bytes, framing);
        if (is_protobuf_span(probe.span)) return (Form){FORM_PROTOBUF, framing};
    }
    return json_form_of(bytes);
}

bool otlp_probe(Bytes bytes) {
    Form form = form_of(bytes);
    return form.encoding == FORM_OTLP_JSON || form.encoding == FORM_PROTOBUF;
}

bool jaeger_probe(Bytes bytes) { return json_form_of(bytes).encoding == FORM_JAEGER_JSON; }
