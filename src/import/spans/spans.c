/* Reads all files of spans as one recording, in which each service is a process. */
#include "import/spans/spans.h"

#include "import/spans/reader.h"
#include "model/clock.h"
#include "model/threads.h"

bool spans_join(UNUSED Bytes a, UNUSED Bytes b) { return true; }

/* A service has no pid, since it may run in many processes. A later pass finds it by a stand-in made of its name. */
static uint32_t service_process(const Pass *pass, Str name) {
    Trace *trace = pass->trace;
    uint32_t upid = process_untimed(trace, pass->source, -(int64_t)name - 1);
    trace->process.pid[upid] = NULL_INT;
    trace->process.name[upid] = name;
    return upid;
}

static void processes_add(SpanReader *reader) {
    const Pass *pass = reader->pass;
    VEC_EACH(const SpanRecord, record, reader->records) {
        Resource *resource = &reader->resources.at[record->resource];
        if (resource->upid == NONE)
            resource->upid = service_process(pass, resource->service ? resource->service
                                                                     : trace_intern(pass->trace, "unknown_service"));
        if (!resource->is_defined) pass_note_in(pass, resource->source, HEALTH_UNKNOWN_ID, 1, "the process of a span");
        if (record->is_clamped)
            pass_note_in(pass, resource->source, HEALTH_TIME_CLAMPED, 1, "a span has no end after its start");
    }
}

static void troubles_note(const Pass *pass, uint32_t source, FileTroubles troubles) {
    if (troubles.damaged > 0) pass_note_damage(pass, source, troubles.damage_offset);
    pass_note_in(pass, source, HEALTH_DAMAGED, troubles.damaged - 1, NULL);
    pass_note_in(pass, source, HEALTH_TRUNCATED, troubles.is_cut, NULL);
    pass_note_in(pass, source, HEALTH_BAD_EVENT, troubles.untimed, "spans with no start");
    pass_note_in(pass, source, HEALTH_UNKNOWN_PACKET, troubles.other_signals, "metrics or logs");
    pass_note_in(pass, source, HEALTH_SKIPPED_TEXT, troubles.skipped_lines, NULL);
}

/* On the first pass. All files share the wall clock, and so the offset of the first. */
static void times_set(const SpanReader *reader) {
    const Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    Span *seen = ARENA_ARRAY(pass->arena, Span, pass->source_count), whole = SPAN_UNSEEN;
    for (uint32_t file = 0; file < pass->source_count; file++)
        seen[file] = SPAN_UNSEEN, trace->source.event_count[pass->source + file] = 0;
    VEC_EACH(const SpanNode, node, reader->nodes) {
        uint32_t source = reader->resources.at[reader->records.at[node->record].resource].source;
        Span span = {node->start_ns, node->end_ns};
        seen[source - pass->source] = span_join(seen[source - pass->source], span);
        whole = span_join(whole, span);
        trace->source.event_count[source]++;
    }
    for (uint32_t file = 0; file < pass->source_count; file++) {
        Span span = seen[file].start_ts <= seen[file].end_ts ? seen[file] : whole;
        Clock clock =
            clock_start(trace, pass->source + file, "wall", NS_PER_SECOND, (uint64_t)span.start_ts, span.start_ts);
        clock_cover(trace, pass->source + file, clock_shift(span.end_ts, clock.offset_ns));
    }
    int64_t offset_ns = trace->source.clock_offset[pass->source];
    VEC_EACH(const SpanNode, node, reader->nodes)
        process_seen(trace, node->upid, clock_shift(node->start_ns, offset_ns), clock_shift(node->end_ns, offset_ns));
    threads_settle(trace, pass->source);
}

static Status fail_empty(const Pass *pass, FileTroubles troubles, Error *error) {
    return error_set(error, STATUS_INPUT, "%s: %s", pass->blob->name,
                     troubles.is_cut    ? "is cut short before the end of its first span"
                     : troubles.untimed ? "has no span with a start time that Weft can read"
                     : troubles.other_signals
                         ? "has only metrics or logs; of OpenTelemetry's signals, Weft reads traces"
                         : "has no spans: expected OTLP as JSON or protobuf, or Jaeger's JSON");
}

Status spans_read(Pass *pass, Error *error) {
    if (!(pass->parts & (PART(BASE) | PART(SLICES)))) return STATUS_OK;
    SpanReader reader = {pass, .traces.arena = pass->arena};
    FileTroubles *troubles = ARENA_ARRAY(pass->arena, FileTroubles, pass->source_count);
    for (uint32_t file = 0; file < pass->source_count; file++) troubles[file] = spans_gather(&reader, file);
    if (reader.records.count == 0) return fail_empty(pass, troubles[0], error);
    for (uint32_t file = 0; file < pass->source_count; file++) troubles_note(pass, pass->source + file, troubles[file]);
    processes_add(&reader);
    span_trees_build(&reader);
    span_times_settle(&reader);
    if (pass->parts & PART(BASE)) times_set(&reader);
    reader.offset_ns = pass->trace->source.clock_offset[pass->source];
    if (!(pass->parts & PART(SLICES))) return STATUS_OK;
    span_waiters_find(&reader);
    span_names_settle(&reader);
    span_rows_add(&reader);
    return STATUS_OK;
}
