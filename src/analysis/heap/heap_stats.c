#include "analysis/heap/heap_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"

static bool snapshot_is_in_scope(const AnalysisContext *context, uint32_t row) {
    const HeapSnapshotTable *snapshots = &context->trace->heap_snapshot;
    return scope_has_process(&context->scope, snapshots->upid[row]) &&
           scope_has_time(&context->scope, snapshots->ts[row]);
}

/* The snapshot of the same process that comes before this one in scope, or NONE. */
static uint32_t snapshot_before(const AnalysisContext *context, uint32_t snapshot) {
    const uint32_t *upids = context->trace->heap_snapshot.upid;
    for (uint32_t row = snapshot == NONE ? 0 : snapshot; row-- > 0;)
        if (upids[row] == upids[snapshot] && snapshot_is_in_scope(context, row)) return row;
    return NONE;
}

/* What only the variables of Main held is gone by the program's exit. If that was most, the snapshot before says more.
 */
static uint32_t snapshot_telling(const AnalysisContext *context, uint32_t last) {
    const HeapSnapshotTable *snapshots = &context->trace->heap_snapshot;
    uint32_t before = snapshots->at_exit[last] == true ? snapshot_before(context, last) : NONE;
    return before != NONE && snapshots->bytes[last] < snapshots->bytes[before] / 2 ? before : last;
}

uint32_t snapshot_chosen(const AnalysisContext *context, HeapFilter filter) {
    for (uint32_t row = context->trace->heap_snapshot.table.count; row-- > 0;)
        if (snapshot_is_in_scope(context, row) && (!filter.snapshot_plus_1 || filter.snapshot_plus_1 - 1 == row))
            return filter.snapshot_plus_1 ? row : snapshot_telling(context, row);
    return NONE;
}

const uint32_t *snapshots_last(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    uint32_t *lasts = ARENA_ARRAY(context->arena, uint32_t, trace->process.table.count);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) lasts[upid] = NONE;
    for (uint32_t row = 0; row < trace->heap_snapshot.table.count; row++)
        if (snapshot_is_in_scope(context, row)) lasts[trace->heap_snapshot.upid[row]] = snapshot_telling(context, row);
    return lasts;
}

/* `snapshot_ids` is a column of the table. */
static IndexVec rows_of_snapshot(Arena *arena, const Table *table, const uint32_t *snapshot_ids, uint32_t snapshot) {
    IndexVec rows = {0};
    for (uint32_t row = 0; row < table->count; row++)
        if (snapshot_ids[row] == snapshot) *VEC_ADD(arena, &rows) = row;
    return rows;
}

IndexVec heap_types_chosen(const AnalysisContext *context, HeapFilter filter) {
    const HeapTypeTable *types = &context->trace->heap_type;
    IndexVec rows =
        rows_of_snapshot(context->arena, &types->table, types->snapshot_id, snapshot_chosen(context, filter));
    rows_keep_matching(context, &rows, types->type, filter.type);
    rows_sort_descending(context->arena, &rows, types->bytes);
    return rows;
}

const char *heap_root_phrase(const AnalysisContext *context, uint32_t root) {
    static const char *const holders[ROOT_KIND_COUNT] = {[ROOT_STATIC] = "the static field",
                                                         [ROOT_THREAD_STATIC] = "the thread-static field",
                                                         [ROOT_HANDLE] = "a handle to",
                                                         [ROOT_PINNED] = "a pinning handle to",
                                                         [ROOT_STACK] = "a local variable of type",
                                                         [ROOT_FINALIZER] = "the finalizer queue, through",
                                                         [ROOT_OTHER] = "the runtime, through"};
    const HeapRootTable *roots = &context->trace->heap_root;
    if (root == NONE) return NULL;
    return text_format(context->arena, "%s %s", holders[roots->kind[root]],
                       roots->name[root] ? trace_text(context->trace, roots->name[root]) : "[no name]");
}

ResultTable *heap_stats_snapshots(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"snapshot_id", .heading = "#"},
                                           PROCESS_CELLS_DECL,
                                           {"ts", UNIT_TS},
                                           {"count", UNIT_COUNT, .heading = "objects"},
                                           {"bytes", UNIT_BYTES},
                                           {"reachable_bytes", UNIT_BYTES},
                                           {"complete", UNIT_BOOL},
                                           {"at_exit", UNIT_BOOL, .is_sparse = true}};
    const Trace *trace = context->trace;
    const HeapSnapshotTable *snapshots = &trace->heap_snapshot;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t row = 0; row < snapshots->table.count; row++)
        if (snapshot_is_in_scope(context, row))
            RESULT_ADD(result, value_id(row), PROCESS_CELLS(trace, snapshots->upid[row]), value_int(snapshots->ts[row]),
                       value_int(snapshots->count[row]), value_int(snapshots->bytes[row]),
                       value_int(snapshots->reachable_bytes[row]), value_int(snapshots->complete[row]),
                       CELL(trace, heap_snapshot, at_exit, row));
    return result;
}

static ResultTable *types_result(const AnalysisContext *context, HeapFilter filter, const int64_t *order_by) {
    static const ResultColumn columns[] = {{"count", UNIT_COUNT, .heading = "objects"},
                                           {"bytes", UNIT_BYTES},
                                           {"share", UNIT_SHARE},
                                           {"change_bytes", UNIT_BYTES, .is_change = true},
                                           {"retained_bytes", UNIT_BYTES},
                                           {"root", UNIT_NONE, SHOW_DETAIL},
                                           {"type", UNIT_STACK}};
    const Trace *trace = context->trace;
    const HeapTypeTable *types = &trace->heap_type;
    uint32_t snapshot = snapshot_chosen(context, filter), before = snapshot_before(context, snapshot);
    Map earlier_rows = {context->arena}; /* by name */
    for (uint32_t row = 0; row < types->table.count; row++)
        if (types->snapshot_id[row] == before) *map_at(&earlier_rows, 0, types->type[row]) = row;
    IndexVec rows = heap_types_chosen(context, filter);
    rows_sort_descending(context->arena, &rows, order_by);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t earlier = map_get(&earlier_rows, 0, types->type[*row]), root = types->root_id[*row];
        int64_t bytes = types->bytes[*row];
        RESULT_ADD(result, value_int(types->count[*row]), value_int(bytes),
                   value_ratio(bytes, trace->heap_snapshot.bytes[snapshot]),
                   value_int(before == NONE ? NULL_INT : bytes - (earlier == NONE ? 0 : types->bytes[earlier])),
                   value_int(types->retained_bytes[*row]),
                   trace_str(trace, root == NONE ? STR_NULL : trace->heap_root.name[root]),
                   trace_str(trace, types->type[*row]));
    }
    return result;
}

ResultTable *heap_stats_types(const AnalysisContext *context, HeapFilter filter) {
    return types_result(context, filter, context->trace->heap_type.bytes);
}

ResultTable *heap_stats_retainers(const AnalysisContext *context, HeapFilter filter) {
    return types_result(context, filter, context->trace->heap_type.retained_bytes);
}

ResultTable *heap_stats_roots(const AnalysisContext *context, HeapFilter filter) {
    static const ResultColumn columns[] = {
        {"retained_bytes", UNIT_BYTES},   {"share", UNIT_SHARE}, {"count", UNIT_COUNT, .heading = "roots"}, {"kind"},
        {"type", UNIT_NONE, SHOW_DETAIL}, {"name", UNIT_STACK}};
    const Trace *trace = context->trace;
    const HeapRootTable *roots = &trace->heap_root;
    uint32_t snapshot = snapshot_chosen(context, filter);
    IndexVec rows = rows_of_snapshot(context->arena, &roots->table, roots->snapshot_id, snapshot),
             types = heap_types_chosen(context, filter);
    bool *holds_chosen = ARENA_ARRAY(context->arena, bool, roots->table.count);
    VEC_EACH(const uint32_t, type, types) {
        if (trace->heap_type.root_id[*type] != NONE) holds_chosen[trace->heap_type.root_id[*type]] = true;
    }
    rows_sort_descending(context->arena, &rows, roots->retained_bytes);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const uint32_t, row, rows) {
        if (filter.type && !holds_chosen[*row]) continue;
        RESULT_ADD(result, value_int(roots->retained_bytes[*row]),
                   value_ratio(roots->retained_bytes[*row], trace->heap_snapshot.bytes[snapshot]),
                   value_int(roots->count[*row]), CELL(trace, heap_root, kind, *row),
                   trace_str(trace, roots->type[*row]), trace_str(trace, roots->name[*row]));
    }
    return result;
}

ResultTable *heap_stats_tree(const AnalysisContext *context, HeapFilter filter) {
    static const ResultColumn columns[] = {{"depth", UNIT_NONE, SHOW_INDENT},
                                           {"retained_bytes", UNIT_BYTES},
                                           {"share", UNIT_SHARE},
                                           {"bytes", UNIT_BYTES, .heading = "own"},
                                           {"count", UNIT_COUNT, .heading = "objects"},
                                           {"root", .heading = "held by", .is_sparse = true},
                                           {"type", UNIT_STACK}};
    const Trace *trace = context->trace;
    const HeapNodeTable *nodes = &trace->heap_node;
    uint32_t snapshot = snapshot_chosen(context, filter);
    IndexVec rows = rows_of_snapshot(context->arena, &nodes->table, nodes->snapshot_id, snapshot);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const uint32_t, row, rows) {
        RESULT_ADD(result, value_int(nodes->depth[*row]), value_int(nodes->retained_bytes[*row]),
                   value_ratio(nodes->retained_bytes[*row], trace->heap_snapshot.bytes[snapshot]),
                   value_int(nodes->bytes[*row]), value_int(nodes->count[*row]),
                   value_text(nodes->depth[*row] == 0 && nodes->root_id[*row] == NONE
                                  ? "several roots"
                                  : heap_root_phrase(context, nodes->root_id[*row])),
                   trace_str(trace, nodes->type[*row]));
    }
    return result;
}

ResultTable *heap_stats_path(const AnalysisContext *context, HeapFilter filter) {
    static const ResultColumn columns[] = {{"retained_bytes", UNIT_BYTES, .is_sparse = true},
                                           {"count", UNIT_COUNT, .heading = "in a row", .is_sparse = true},
                                           {"step", UNIT_STACK}};
    const Trace *trace = context->trace;
    const HeapPathTable *steps = &trace->heap_path;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    IndexVec types = heap_types_chosen(context, filter);
    size_t first = 0;
    while (first < types.count && trace->heap_type.root_id[types.at[first]] == NONE) first++;
    if (first == types.count) return result;
    RESULT_ADD(result, value_null(), value_null(),
               value_text(heap_root_phrase(context, trace->heap_type.root_id[types.at[first]])));
    for (uint32_t row = 0; row < steps->table.count; row++)
        if (steps->heap_type_id[row] == types.at[first])
            RESULT_ADD(result, value_int(steps->retained_bytes[row]), value_int(steps->count[row]),
                       steps->retained_bytes[row] == NULL_INT ? value_text("…") : trace_str(trace, steps->type[row]));
    return result;
}

ResultTable *heap_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {INTERVAL_CELLS_DECL, {"bytes", UNIT_BYTES}};
    const Trace *trace = context->trace;
    const GcTable *gcs = &trace->gc;
    Intervals intervals = intervals_new(context, interval_ns, 0);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    int64_t bytes = NULL_INT;
    for (uint32_t index = 0, gc = 0, snapshot = 0; index < intervals.count; index++) {
        int64_t end_ts = intervals_reach(context, &intervals, index).end_ts;
        for (; snapshot < trace->heap_snapshot.table.count && trace->heap_snapshot.ts[snapshot] < end_ts; snapshot++)
            if (snapshot_is_in_scope(context, snapshot)) bytes = trace->heap_snapshot.bytes[snapshot];
        for (; gc < gcs->table.count && gcs->ts[gc] < end_ts; gc++)
            if (scope_has_process(&context->scope, gcs->upid[gc])) bytes = int_or(gcs->size_after[gc], bytes);
        RESULT_ADD(result, INTERVAL_CELLS(intervals_span(&intervals, index)), value_int(bytes));
    }
    return result;
}
