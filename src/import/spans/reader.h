/* What the steps of reading spans share. gather.c collects the spans of all files, trees.c joins them to their parents,
 * timing.c puts them on one clock, waiters.c finds which waits for which, names.c adds routes to their names, and
 * rows.c makes tables of them. */
#pragma once

#include "base/units.h"
#include "decode/pass/pass.h"

/* Node.js stamps the start of a span to the millisecond, so less than this is no sign of anything. */
enum { SPAN_SLACK_NS = NS_PER_MS };

/* A resource of OTLP, or a process of Jaeger's. */
typedef struct {
    Str service; /* STR_NULL if the file does not say */
    uint32_t source;
    bool is_defined;
    Bytes text;    /* that has its attributes; may be empty */
    uint32_t upid; /* NONE until a span needs it, as is the next */
    uint32_t arg_set;
} Resource;

typedef struct {
    int64_t start_ns, dur;
    uint64_t id, parent_id; /* 0 for none */
    int64_t payload;        /* see payload_ref_of() */
    uint32_t trace, resource;
    Str name, method, path, route, host, database;
    uint16_t status;
    uint8_t kind;
    bool failed, follows, is_clamped;
} SpanRecord;

typedef struct {
    uint32_t record, trace;
    uint64_t id;
} SpanLink;

/* A span in its tree. Nodes come after their parents, and siblings in the order of their starts. */
typedef struct {
    int64_t start_ns, end_ns; /* with the shift */
    int64_t shift_ns;
    uint32_t record, upid;
    uint32_t parent, waiter; /* nodes, or NONE */
    bool is_partial;
} SpanNode;

typedef struct {
    Pass *pass;
    VEC(Resource) resources;
    VEC(SpanRecord) records;
    VEC(SpanLink) links;
    Interner traces; /* each is a SpanId */
    VEC(SpanNode) nodes;
    uint32_t *link_targets; /* by link: a node, or NONE */
    int64_t offset_ns;
} SpanReader;

static inline const SpanRecord *span_record_of(const SpanReader *reader, const SpanNode *node) {
    return &reader->records.at[node->record];
}

/* Whether a span and its parent are the two sides of a call. */
static inline bool span_serves(const SpanRecord *record, const SpanRecord *parent) {
    return record->kind == SPAN_SERVER && parent->kind == SPAN_CLIENT;
}

/* Whether the caller may have stopped waiting: the call failed, or it never saw the status that its server has. */
static inline bool span_call_is_abandoned(const SpanRecord *call, const SpanRecord *server) {
    return call->failed || (call->method && call->status == NULL_U16 && server->status != NULL_U16);
}

/* Only the first note of a kind keeps its detail. */
static inline bool span_note_is_first(const SpanReader *reader, const SpanRecord *record, HealthKind kind) {
    return (reader->pass->parts & PART(BASE)) &&
           health_count(reader->pass->trace, reader->resources.at[record->resource].source, kind) == 0;
}

/* Counts a span in `health`. `predicate` follows its name there, and may be NULL. */
static inline void span_note(const SpanReader *reader, const SpanRecord *record, HealthKind kind,
                             const char *predicate) {
    const Trace *trace = reader->pass->trace;
    const Resource *resource = &reader->resources.at[record->resource];
    pass_note_in(reader->pass, resource->source, kind, 1,
                 predicate && span_note_is_first(reader, record, kind)
                     ? text_format(reader->pass->arena, "%s in %s %s",
                                   record->name ? trace_text(trace, record->name) : "a span",
                                   trace_text(trace, trace->process.name[resource->upid]), predicate)
                     : NULL);
}

/* What went wrong in a file. It is noted only once it is sure that something can be read. */
typedef struct {
    int64_t damaged, damage_offset, untimed, other_signals, skipped_lines;
    bool is_cut;
} FileTroubles;

/* For the file with this index in the pass. */
FileTroubles spans_gather(SpanReader *reader, uint32_t file);

/* Each resource must have its process. */
void span_trees_build(SpanReader *reader);

void span_times_settle(SpanReader *reader);

/* Needs the times to be settled. */
void span_waiters_find(SpanReader *reader);

void span_names_settle(SpanReader *reader);

void span_rows_add(SpanReader *reader);
