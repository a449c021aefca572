/* Fills `operation` and its tables from all that can move between threads: requests, activities, async slices,
 * tasks and spans. */
#include "analysis/dotnet/snapshot_collections.h"
#include "analysis/intervals.h"
#include "analysis/requests/follow.h"
#include "analysis/requests/logical_stacks.h"
#include "analysis/requests/parts.h"
#include "analysis/requests/routes.h"
#include "analysis/requests/span_requests.h"
#include "base/map.h"
#include "base/units.h"
#include "model/slices.h"

/* The slices of activities that no request or operation has yet. */
typedef struct {
    const Trace *trace;
    Map firsts;     /* by process and start */
    uint32_t *next; /* by slice: another with the same of those */
} FreeSlices;

/* An activity's slice starts at the very time of its event. Of several, its length tells which. May return NONE. */
static uint32_t slice_take(FreeSlices *slices, uint32_t upid, int64_t ts, int64_t dur) {
    enum { MOST_TRIED = 64 };
    uint32_t *first = map_at(&slices->firsts, upid, (uint64_t)ts), *place = first;
    for (int i = 0; i < MOST_TRIED && *place != NONE && slices->trace->slice.dur[*place] != dur; i++)
        place = &slices->next[*place];
    if (*place == NONE) place = first;
    uint32_t slice = *place;
    if (slice != NONE) *place = slices->next[slice];
    return slice;
}

static void slices_link(Trace *trace, Arena *scratch, bool *is_taken) {
    RequestTable *requests = &trace->request;
    OperationTable *operations = &trace->operation;
    Str activity = strings_find(&trace->strings, bytes_of("activity"));
    if (!activity || operations->table.count + requests->table.count == 0) return;
    FreeSlices slices = {trace, {scratch}, ARENA_ARRAY(scratch, uint32_t, trace->slice.table.count)};
    for (uint32_t row = trace->slice.table.count; row-- > 0;) {
        if (trace->slice.category[row] != activity) continue;
        uint32_t *first =
            map_at(&slices.firsts, trace->track.upid[trace->slice.track_id[row]], (uint64_t)trace->slice.ts[row]);
        slices.next[row] = *first, *first = row;
    }
    for (uint32_t row = 0; row < requests->table.count; row++)
        requests->slice_id[row] = slice_take(&slices, requests->upid[row], requests->ts[row], requests->dur[row]);
    for (uint32_t row = 0; row < operations->table.count; row++) {
        if (operations->kind[row] == OPERATION_STARTUP) continue;
        uint32_t slice = operations->slice_id[row] =
            operations->request_id[row] != NONE
                ? requests->slice_id[operations->request_id[row]]
                : slice_take(&slices, operations->upid[row], operations->ts[row], operations->dur[row]);
        if (slice != NONE) is_taken[slice] = true, operations->name[row] = trace->slice.name[slice];
    }
}

static void warm_ups_mark(Trace *trace, Arena *scratch) {
    RequestTable *requests = &trace->request;
    const AsyncEventTable *events = &trace->async_event;
    bool *has_start = ARENA_ARRAY(scratch, bool, trace->process.table.count);
    for (uint32_t row = 0; row < events->table.count; row++)
        has_start[trace->thread.upid[events->utid[row]]] |= events->kind[row] == ASYNC_SERVER_READY;
    Map firsts = {scratch};
    for (uint32_t row = 0; row < requests->table.count; row++) {
        uint32_t upid = requests->upid[row], *first = map_at(&firsts, upid, requests->name[row]);
        if (*first == NONE) *first = row;
        requests->warm_up[row] = (has_start[upid] || trace->process.start_ts[upid] != NULL_INT) &&
                                 requests->ts[row] <= requests->ts[*first] + int_or(requests->dur[*first], 0);
        if (requests->direction[row] == DIRECTION_IN)
            trace->operation.name[requests->operation_id[row]] = requests->name[row];
    }
}

static void disturbed_mark(Trace *trace, Arena *scratch) {
    RequestTable *requests = &trace->request;
    const Coverage *stops = snapshot_pauses(trace, scratch);
    for (uint32_t row = 0; stops && row < requests->table.count; row++)
        requests->disturbed[row] =
            coverage_within(&stops[requests->upid[row]], span_from(requests->ts[row], requests->dur[row])) > 0;
}

/* By process: when as many threads work on operations as there are cores. The pool starts that many freely, and more
 * only slowly. */
static const Coverage *full_pools_find(const Trace *trace, Arena *scratch) {
    typedef struct {
        int64_t ts;
        uint32_t upid;
        int32_t more;
    } Change;
    const OperationRunTable *runs = &trace->operation_run;
    VEC(Change) changes = {0};
    for (uint32_t row = 0; row < runs->table.count; row++) {
        uint32_t upid = trace->thread.upid[runs->utid[row]];
        *VEC_ADD(scratch, &changes) = (Change){runs->ts[row], upid, 1};
        *VEC_ADD(scratch, &changes) = (Change){runs->ts[row] + runs->dur[row], upid, -1};
    }
    sort_records(scratch, changes.at, changes.count, sizeof(Change));
    Coverage *full = ARENA_ARRAY(scratch, Coverage, trace->process.table.count);
    Change *sums = ARENA_ARRAY(scratch, Change, trace->process.table.count);
    VEC_EACH(const Change, change, changes) {
        Change *sum = &sums[change->upid];
        if (sum->more >= MAX(int_or(trace->source.cpu_count[trace->process.source_id[change->upid]], INT32_MAX), 1))
            coverage_add(scratch, &full[change->upid], (Span){sum->ts, change->ts});
        sum->ts = change->ts, sum->more += change->more;
    }
    return full;
}

/* No event tells when an awaited task is complete, only when its continuation runs. */
static void queueing_mark(Trace *trace, Arena *scratch) {
    enum { LEAST_NS = 5 * NS_PER_MS };
    const double busy_share = 0.6;
    const OperationRunTable *runs = &trace->operation_run;
    TaskWaitTable *waits = &trace->task_wait;
    Coverage *busy = ARENA_ARRAY(scratch, Coverage, trace->thread.table.count);
    for (uint32_t row = 0; row < runs->table.count; row++)
        coverage_add(scratch, &busy[runs->utid[row]], span_from(runs->ts[row], runs->dur[row]));
    const Coverage *full = full_pools_find(trace, scratch);
    for (uint32_t row = 0; row < waits->table.count; row++) {
        Span span = span_from(waits->ts[row], waits->dur[row]);
        uint32_t resumer = waits->resumer_id[row];
        waits->may_queue[row] = resumer != NONE && waits->kind[row] != TASK_WAIT_QUEUED && span_dur(span) >= LEAST_NS &&
                                ratio_of(MAX(coverage_within(&busy[resumer], span),
                                             coverage_within(&full[trace->thread.upid[resumer]], span)),
                                         span_dur(span)) >= busy_share;
    }
}

static uint32_t operation_make(Trace *trace, OperationKind kind, Str name, uint32_t upid, int64_t ts, int64_t dur) {
    OperationTable *operations = &trace->operation;
    uint32_t row = operation_add(operations);
    operations->ts[row] = ts;
    operations->dur[row] = dur;
    operations->upid[row] = upid;
    operations->kind[row] = (uint8_t)kind;
    operations->name[row] = name;
    operations->first_part[row] = operations->end_part[row] = 0;
    return row;
}

static void slices_take(Trace *trace, Arena *scratch, const bool *is_taken) {
    const SliceTable *slices = &trace->slice;
    const bool *is_threads = tracks_of_threads(scratch, trace);
    bool *has_moved = ARENA_ARRAY(scratch, bool, slices->table.count);
    for (uint32_t row = 0; row < trace->moved_slice.table.count; row++)
        has_moved[trace->moved_slice.slice_id[row]] = true;
    bool has_any = trace->moved_slice.table.count > 0;
    for (uint32_t track = 0; track < trace->track.table.count; track++)
        has_any |= !is_threads[track] && trace->track.utid[track] != NONE;
    for (uint32_t row = 0; has_any && row < slices->table.count; row++) {
        uint32_t track = slices->track_id[row];
        bool is_async = !is_threads[track] && trace->track.utid[track] != NONE;
        if (!(is_async || has_moved[row]) || is_taken[row] || slices->depth[row] > 0 || slices->dur[row] == 0) continue;
        uint32_t operation = operation_make(trace, is_async ? OPERATION_ASYNC : OPERATION_ACTIVITY, slices->name[row],
                                            trace->track.upid[track], slices->ts[row], slices->dur[row]);
        trace->operation.slice_id[operation] = row;
    }
}

static void tasks_take(Trace *trace, Arena *scratch) {
    const TaskTable *tasks = &trace->task;
    const TaskRunTable *starts = &trace->task_run;
    OperationRunTable *runs = &trace->operation_run;
    uint32_t *operations = ARENA_ARRAY(scratch, uint32_t, tasks->table.count);
    table_expect(&trace->operation.table, trace->jobs, tasks->table.count);
    table_expect(&runs->table, trace->jobs, starts->table.count);
    for (uint32_t task = 0; task < tasks->table.count; task++) {
        operations[task] = tasks->ts[task] == NULL_INT
                               ? NONE
                               : operation_make(trace, OPERATION_TASK, tasks->name[task], tasks->upid[task],
                                                tasks->ts[task], tasks->dur[task]);
        if (operations[task] != NONE) trace->operation.task_id[operations[task]] = task;
    }
    for (uint32_t start = 0; start < starts->table.count; start++) {
        uint32_t slice = starts->slice_id[start];
        if (slice == NONE || starts->utid[start] == NONE || operations[starts->task_id[start]] == NONE) continue;
        uint32_t row = operation_run_add(runs);
        runs->ts[row] = trace->slice.ts[slice];
        runs->dur[row] = trace->slice.dur[slice];
        runs->utid[row] = starts->utid[start];
        runs->operation_id[row] = operations[starts->task_id[start]];
    }
}

void operations_tabulate(Trace *trace) {
    Arena *scratch = arena_new(trace->arena);
    bool *is_taken = ARENA_ARRAY(scratch, bool, trace->slice.table.count); /* by slice */
    operation_parts_make(trace, scratch, operations_follow(trace, scratch));
    queueing_mark(trace, scratch);
    routes_find(trace, scratch, 0);
    logical_frames_intern(trace);
    slices_link(trace, scratch, is_taken);
    warm_ups_mark(trace, scratch);
    disturbed_mark(trace, scratch);
    slices_take(trace, scratch, is_taken);
    tasks_take(trace, scratch);
    span_requests_add(trace, scratch);
    arena_free(scratch);
}
