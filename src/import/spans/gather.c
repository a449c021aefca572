/* One core finds where the spans of a file lie, a few thousand at a time, and all cores parse them. */
#include <inttypes.h>

#include "base/pipeline.h"
#include "base/units.h"
#include "decode/encoding/json.h"
#include "import/spans/parse.h"
#include "import/spans/probe.h"
#include "import/spans/reader.h"

enum { UNIT_SPANS = 512, BATCH_SPANS = 32 * UNIT_SPANS, BATCH_BYTES = 16 << 20 };

/* In the year 2079. It leaves room for a span to be moved. */
#define LATEST_NS (TS_LIMIT / 4 * 3)

typedef struct {
    Bytes bytes;
    uint32_t group;
} FoundSpan;

typedef struct {
    Envelope envelope;
    SpanReader *reader;
    Arena *arena;
    const Blob *blob;
    uint32_t source;
    bool is_json;
    size_t unit_spans;
    VEC(FoundSpan) found;
    const uint8_t *released;
    Map resources; /* by group, and by Jaeger's id of a process */
    Map hosts;     /* by name and port: both as one text */
    SpanId last_trace;
    uint32_t last_trace_index; /* NONE at first */
    Text scratch;
    int64_t untimed;
} Gatherer;

static Str text_intern(Gatherer *self, Bytes text) {
    Strings *strings = &self->reader->pass->trace->strings;
    if (text.size == 0) return STR_NULL;
    if (!self->is_json || !memchr(text.at, '\\', text.size)) return strings_add(strings, text);
    self->scratch.size = 0;
    text_add_unescaped(&self->scratch, text);
    return strings_add(strings, text_bytes(&self->scratch));
}

static uint32_t resource_at(Gatherer *self, uint32_t group, Bytes id) {
    SpanReader *reader = self->reader;
    uint32_t *index = map_at(&self->resources, group, text_intern(self, id));
    if (*index != NONE) return *index;
    *VEC_ADD(reader->pass->arena, &reader->resources) = (Resource){.source = self->source, .upid = NONE, NONE};
    return *index = (uint32_t)reader->resources.count - 1;
}

static void on_resource(Envelope *envelope, uint32_t group, Bytes id, Bytes text) {
    Gatherer *self = (Gatherer *)envelope;
    if (self->is_json && !bytes_start_with(text, bytes_of("{"))) return;
    uint32_t index = resource_at(self, group, id);
    Resource *resource = &self->reader->resources.at[index];
    resource->service = text_intern(self, resource_service(text, self->is_json));
    resource->text = text;
    resource->is_defined = true;
}

/* A process within a span is known by its name, in no group. */
static uint32_t resource_of(Gatherer *self, const ParsedSpan *span, uint32_t group) {
    Bytes service = span->facts[FACT_SERVICE], id = span->facts[FACT_PROCESS_ID];
    uint32_t index = resource_at(self, service.size ? NONE : group, service.size ? service : id);
    Resource *resource = &self->reader->resources.at[index];
    if (service.size) resource->service = text_intern(self, service);
    resource->is_defined |= service.size > 0 || id.size == 0;
    return index;
}

static uint32_t trace_index(Gatherer *self, SpanId id) {
    if (self->last_trace_index == NONE || id.low != self->last_trace.low || id.high != self->last_trace.high)
        self->last_trace_index = intern_add(&self->reader->traces, (Bytes){(const uint8_t *)&id, sizeof id});
    self->last_trace = id;
    return self->last_trace_index;
}

/* Takes the scheme and the authority off a URL, and returns the latter without a user and a password. */
static Bytes url_take_host(Bytes *url) {
    Bytes rest = *url;
    bytes_split(&rest, ':');
    if (!bytes_skip(&rest, "//") && !bytes_skip(&rest, "\\/\\/")) return (Bytes){0};
    size_t start = 0, end = 0;
    for (; end < rest.size && rest.at[end] != '/' && rest.at[end] != '\\' && rest.at[end] != '?'; end++)
        if (rest.at[end] == '@') start = end + 1;
    *url = end < rest.size && rest.at[end] != '?' ? bytes_after(rest, end) : bytes_of("/");
    return bytes_after((Bytes){rest.at, end}, start);
}

static Str host_of(Gatherer *self, const ParsedSpan *span) {
    Trace *trace = self->reader->pass->trace;
    Str name = text_intern(self, span->facts[FACT_HOST]);
    if (!name) return text_intern(self, span->facts[FACT_PEER]);
    if (span->port <= 0 || span->port > UINT16_MAX ||
        memchr(span->facts[FACT_HOST].at, ':', span->facts[FACT_HOST].size))
        return name;
    uint32_t *both = map_at(&self->hosts, name, (uint64_t)span->port);
    if (*both == NONE)
        *both = trace_intern(trace, text_format(self->arena, "%s:%" PRId64, trace_text(trace, name), span->port));
    return *both;
}

static void request_facts_take(Gatherer *self, const ParsedSpan *span, SpanRecord *record) {
    Bytes url = span->facts[FACT_URL].size ? span->facts[FACT_URL] : span->facts[FACT_PATH], host = url_take_host(&url),
          path = bytes_split(&url, '?');
    record->method = text_intern(self, span->facts[FACT_METHOD]);
    record->route = text_intern(self, span->facts[FACT_ROUTE]);
    record->path = text_intern(self, bytes_split(&path, '#'));
    if (span->kind == SPAN_CLIENT) record->host = host.size ? text_intern(self, host) : host_of(self, span);
}

static void link_add(void *context, SpanId trace, uint64_t id) {
    Gatherer *self = context;
    SpanReader *reader = self->reader;
    *VEC_ADD(reader->pass->arena, &reader->links) =
        (SpanLink){(uint32_t)reader->records.count - 1, trace_index(self, trace), id};
}

/* Protobuf leaves out a time of 0. It is taken as such only if the end is not decades later. */
static int64_t start_of(const ParsedSpan *span) {
    int64_t start_ns = int_or(span->start_ns, span->end_ns == NULL_INT ? -1 : 0);
    return start_ns < 0 || start_ns > LATEST_NS || (start_ns == 0 && span->end_ns > 3650 * NS_PER_DAY) ? NULL_INT
                                                                                                       : start_ns;
}

static void span_take(Gatherer *self, const ParsedSpan *span, FoundSpan found) {
    enum { LEAST_STATUS = 100, LEAST_FAILURE = 500, MOST_STATUS = 999 };
    SpanReader *reader = self->reader;
    int64_t start_ns = start_of(span);
    if (!span->is_sound) envelope_note_damage(&self->envelope, found.bytes.at);
    self->untimed += span->is_sound && start_ns == NULL_INT;
    if (!span->is_sound || start_ns == NULL_INT) return;
    bool has_status = span->status >= LEAST_STATUS && span->status <= MOST_STATUS,
         is_clamped = span->end_ns < start_ns || span->end_ns > LATEST_NS;
    SpanRecord record = {start_ns,
                         is_clamped ? 0 : span->end_ns - start_ns,
                         span->id,
                         span->parent,
                         payload_ref_of((uint64_t)(found.bytes.at - self->blob->bytes.at),
                                        found.bytes.size < LIMIT_SPAN_BYTES ? found.bytes.size : 0),
                         trace_index(self, span->trace),
                         resource_of(self, span, found.group),
                         text_intern(self, span->facts[FACT_NAME]),
                         .database = text_intern(self, span->facts[FACT_DATABASE]),
                         .status = has_status ? (uint16_t)span->status : NULL_U16,
                         (uint8_t)span->kind,
                         span->failed || (has_status && span->status >= LEAST_FAILURE),
                         span->follows,
                         is_clamped};
    if (span->kind == SPAN_SERVER || span->kind == SPAN_CLIENT) request_facts_take(self, span, &record);
    *VEC_ADD(reader->pass->arena, &reader->records) = record;
    if (span->has_links) span_links_each(span, found.bytes, self->is_json, link_add, self);
}

typedef VEC(ParsedSpan) ParsedSpanVec;

static void unit_parse(const void *context, Worker *worker, size_t unit) {
    const Gatherer *self = context;
    ParsedSpanVec *parsed = worker->state;
    size_t first = unit * self->unit_spans;
    parsed->count = MIN(self->found.count - first, self->unit_spans);
    VEC_RESERVE(worker->arena, parsed, parsed->count);
    for (size_t i = 0; i < parsed->count; i++)
        span_parse(&parsed->at[i], self->found.at[first + i].bytes, self->is_json);
}

static void unit_take(void *context, Worker *worker, size_t unit) {
    Gatherer *self = context;
    const ParsedSpanVec *parsed = worker->state;
    for (size_t i = 0; i < parsed->count; i++)
        span_take(self, &parsed->at[i], self->found.at[unit * self->unit_spans + i]);
}

static void found_parse(Gatherer *self) {
    const Pass *pass = self->reader->pass;
    if (self->found.count == 0) return;
    pipeline_run(self->arena, &(Pipeline){(self->found.count + self->unit_spans - 1) / self->unit_spans,
                                          pass->options->jobs, sizeof(ParsedSpanVec), self, unit_parse, unit_take});
    const uint8_t *reached = self->found.at[self->found.count - 1].bytes.at;
    blob_release_bytes(self->blob, self->released, reached);
    progress_report(&pass->options->progress, "reading", (uint64_t)(reached - self->blob->bytes.at),
                    self->blob->bytes.size);
    self->released = reached;
    self->found.count = 0;
}

static void on_span(Envelope *envelope, uint32_t group, Bytes span) {
    Gatherer *self = (Gatherer *)envelope;
    *VEC_ADD(self->arena, &self->found) = (FoundSpan){span, group};
    if (self->found.count >= BATCH_SPANS || span.at - self->released >= BATCH_BYTES) found_parse(self);
}

FileTroubles spans_gather(SpanReader *reader, uint32_t file) {
    enum { USUAL_SPAN_BYTES = 512 };
    const Pass *pass = reader->pass;
    const Blob *blob = &pass->blob[file];
    Arena *arena = arena_new(pass->arena);
    Form form = form_of(blob->bytes);
    Gatherer self = {{on_span, on_resource},
                     reader,
                     arena,
                     blob,
                     pass->source + file,
                     form.encoding != FORM_PROTOBUF,
                     MAX(read_unit_bytes(pass->options, (size_t)UNIT_SPANS * USUAL_SPAN_BYTES) / USUAL_SPAN_BYTES, 1u),
                     .released = blob->bytes.at,
                     .resources.arena = arena,
                     .hosts.arena = arena,
                     .last_trace_index = NONE,
                     .scratch.arena = arena};
    if (self.is_json)
        envelope_walk_json(&self.envelope, blob->bytes);
    else
        envelope_walk_protobuf(&self.envelope, blob->bytes, form.framing);
    found_parse(&self);
    blob_release(blob, 0, blob->bytes.size);
    arena_free(arena);
    const Envelope *envelope = &self.envelope;
    return (FileTroubles){envelope->damaged,
                          envelope->damaged ? envelope->first_damage - blob->bytes.at : NULL_INT,
                          self.untimed,
                          envelope->other_signals,
                          envelope->skipped_lines,
                          envelope->is_cut};
}
