/* Makes a slice and a row of `span` of each node. A span lies on its parent's track if it fits there. Any other takes
 * a free track of its service, so that there are only as many tracks as spans were under way side by side. */
#include "base/heap.h"
#include "decode/spans/span_ids.h"
#include "import/spans/reader.h"
#include "model/clock.h"

/* A span that starts a nest of its own. */
typedef struct {
    int64_t start_ns, end_ns;
    uint32_t node, upid;
} Nest;

typedef VEC(HeapItem) TrackHeap; /* by when each is free again */

static uint32_t track_take(const SpanReader *reader, Arena *arena, TrackHeap *heap, const Nest *nest) {
    HeapItem busy = {MAX(nest->end_ns, nest->start_ns + 1)};
    if (heap->count > 0 && heap->at->key <= nest->start_ns) {
        busy.rank = heap->at->rank;
        heap_sink(heap->at, heap->count, 0, busy);
        return busy.rank;
    }
    busy.rank = slices_new_track(reader->pass->slices, nest->upid, NONE, trace_intern(reader->pass->trace, "spans"));
    VEC_RESERVE(arena, heap, heap->count + 1);
    heap_push(heap->at, heap->count++, busy);
    return busy.rank;
}

/* By node; NONE for one that lies on its parent's. */
static uint32_t *tracks_choose(const SpanReader *reader, Arena *arena) {
    const SpanNode *nodes = reader->nodes.at;
    uint32_t *tracks = ARENA_ARRAY(arena, uint32_t, reader->nodes.count);
    int64_t *free_ns = ARENA_ARRAY(arena, int64_t, reader->nodes.count); /* from when a child fits under it */
    VEC(Nest) nests = {0};
    for (uint32_t index = 0; index < reader->nodes.count; index++) {
        const SpanNode *node = &nodes[index], *parent = node->parent == NONE ? NULL : &nodes[node->parent];
        tracks[index] = NONE;
        free_ns[index] = node->start_ns;
        if (parent && parent->upid == node->upid && node->start_ns >= free_ns[node->parent] &&
            node->start_ns < parent->end_ns && node->end_ns <= parent->end_ns)
            free_ns[node->parent] = node->end_ns;
        else
            *VEC_ADD(arena, &nests) = (Nest){node->start_ns, node->end_ns, index, node->upid};
    }
    sort_records_on(arena, reader->pass->options->jobs, nests.at, nests.count, sizeof(Nest));
    TrackHeap *heaps = ARENA_ARRAY(arena, TrackHeap, reader->pass->trace->process.table.count);
    VEC_EACH(const Nest, nest, nests) tracks[nest->node] = track_take(reader, arena, &heaps[nest->upid], nest);
    return tracks;
}

/* The types of a file's arguments. */
typedef struct {
    uint32_t span, resource;
} ArgTypes;

/* The span with which a service starts its part of a trace also has the attributes of the service. */
static uint32_t args_add(SpanReader *reader, const ArgTypes *all_types, const SpanNode *node) {
    const Pass *pass = reader->pass;
    const SpanRecord *record = &reader->records.at[node->record];
    Resource *resource = &reader->resources.at[record->resource];
    ArgTypes types = all_types[resource->source - pass->source];
    bool is_first =
        node->parent == NONE || reader->nodes.at[node->parent].upid != node->upid || record->kind == SPAN_SERVER;
    if (is_first && resource->arg_set == NONE && resource->text.size < LIMIT_SPAN_BYTES)
        resource->arg_set = slices_args(pass->slices, NONE,
                                        &(Event){0, resource->text.at, (uint32_t)resource->text.size, types.resource});
    Bytes text = payload_at(pass->trace, types.span, record->payload);
    return slices_args(pass->slices, is_first ? resource->arg_set : NONE,
                       &(Event){0, text.at, (uint32_t)text.size, types.span});
}

static void arrow_add(Trace *trace, uint32_t from_slice, uint32_t to_slice) {
    uint32_t row = flow_add(&trace->flow);
    trace->flow.slice_out[row] = from_slice;
    trace->flow.slice_in[row] = to_slice;
}

static void links_add(const SpanReader *reader, Arena *arena, uint32_t first_slice) {
    if (reader->links.count == 0) return;
    uint32_t *nodes_plus_1 = ARENA_ARRAY(arena, uint32_t, reader->records.count);
    for (uint32_t node = 0; node < reader->nodes.count; node++) nodes_plus_1[reader->nodes.at[node].record] = node + 1;
    for (size_t link = 0; link < reader->links.count; link++) {
        uint32_t from = reader->link_targets[link], to = nodes_plus_1[reader->links.at[link].record] - 1;
        if (from != NONE && to != NONE && from != to)
            arrow_add(reader->pass->trace, first_slice + from, first_slice + to);
    }
}

static Str trace_id_of(const SpanReader *reader, Text *scratch, uint32_t index) {
    const Trace *trace = reader->pass->trace;
    const uint8_t *id = reader->traces.items.at[index].at;
    if (!(load_u64(id) | load_u64(id + 8))) return STR_NULL;
    scratch->size = 0;
    text_add_span_id(scratch, (SpanId){load_u64(id), load_u64(id + 8)},
                     strcmp(trace_text(trace, trace->source.format[reader->pass->source]), "otlp") == 0);
    return strings_add(&reader->pass->trace->strings, text_bytes(scratch));
}

static void span_row_add(Trace *trace, const SpanNode *node, const SpanRecord *record, uint32_t first_row,
                         uint32_t slice, Str trace_id) {
    SpanTable *spans = &trace->span;
    uint32_t row = span_add(spans);
    spans->slice_id[row] = slice;
    spans->upid[row] = node->upid;
    spans->trace_id[row] = trace_id;
    spans->kind[row] = record->kind;
    if (node->parent != NONE) spans->parent_id[row] = first_row + node->parent;
    if (node->waiter != NONE) spans->waiter_id[row] = first_row + node->waiter;
    spans->failed[row] = record->failed;
    spans->partial[row] = node->is_partial;
    spans->shift[row] = node->shift_ns;
    spans->database[row] = record->database;
    spans->method[row] = record->method;
    spans->path[row] = record->path;
    spans->route[row] = record->route;
    spans->host[row] = record->host;
    spans->status[row] = record->status;
}

void span_rows_add(SpanReader *reader) {
    static const char *const kind_names[] = {SPAN_KIND_NAMES};
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    Arena *arena = arena_new(pass->arena);
    Str categories[COUNT_OF(kind_names)], trace_id = STR_NULL;
    for (size_t kind = 0; kind < COUNT_OF(kind_names); kind++) categories[kind] = trace_intern(trace, kind_names[kind]);
    ArgTypes *types = ARENA_ARRAY(arena, ArgTypes, pass->source_count);
    for (uint32_t file = 0; file < pass->source_count; file++)
        types[file] = (ArgTypes){events_add_args_type(trace, pass->source + file, FIELD_SPAN),
                                 events_add_args_type(trace, pass->source + file, FIELD_SPAN_RESOURCE)};
    uint32_t *tracks = tracks_choose(reader, arena), first_slice = trace->slice.table.count,
             first_row = trace->span.table.count, last_trace = NONE;
    Table *filled[] = {&trace->slice.table, &trace->span.table, &trace->arg_set.table};
    for (size_t i = 0; i < COUNT_OF(filled); i++) table_expect(filled[i], trace->jobs, reader->nodes.count);
    Text scratch = {.arena = arena};
    for (uint32_t index = 0; index < reader->nodes.count; index++) {
        const SpanNode *node = &reader->nodes.at[index];
        const SpanRecord *record = &reader->records.at[node->record];
        if (tracks[index] == NONE)
            tracks[index] = tracks[node->parent];
        else if (node->parent != NONE)
            arrow_add(trace, first_slice + node->parent, first_slice + index);
        int64_t ts = clock_shift(node->start_ns, reader->offset_ns);
        uint32_t slice =
            slices_complete(pass->slices, tracks[index], ts, clock_shift(node->end_ns, reader->offset_ns) - ts,
                            (SliceLabel){categories[record->kind], record->name, args_add(reader, types, node)});
        trace->slice.repaired[slice] = record->is_clamped || node->shift_ns != 0;
        if (record->trace != last_trace) trace_id = trace_id_of(reader, &scratch, last_trace = record->trace);
        span_row_add(trace, node, record, first_row, slice, trace_id);
    }
    links_add(reader, arena, first_slice);
    arena_free(arena);
}
