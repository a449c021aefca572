#include "analysis/requests/parts.h"

#include "base/map.h"
#include "base/sort.h"
#include "model/scope.h"

enum { MOST_DEPTH = 200 };

typedef struct {
    Trace *trace;
    Map methods;                  /* by operation and task: a key of `waits` */
    Groups waits, runs;           /* by method, and by operation */
    uint32_t operation, next_run; /* under way; the latter is a place in `runs` */
} Splitter;

static void part_add(Splitter *self, Span span, uint32_t utid, uint32_t wait) {
    OperationPartTable *parts = &self->trace->operation_part;
    if (span_dur(span) == 0) return;
    uint32_t row = operation_part_add(parts);
    parts->start[row] = span.start_ts;
    parts->end[row] = span.end_ts;
    parts->thread_id[row] = utid;
    parts->task_wait_id[row] = wait;
    if (utid == NONE && wait != NONE && self->trace->task_wait.self_dur[wait] != NULL_INT)
        self->trace->task_wait.self_dur[wait] += span_dur(span);
}

/* For time in which a method has no wait of its own. Spans come in time order. Of two runs, the earlier counts: it is
 * that of a thread which blocks for the other. */
static void gap_split(Splitter *self, Span span, uint32_t outer) {
    const OperationRunTable *runs = &self->trace->operation_run;
    while (span_dur(span) > 0 && self->next_run < self->runs.starts[self->operation + 1]) {
        uint32_t row = self->runs.rows[self->next_run];
        if (runs->ts[row] >= span.end_ts) break;
        Span run = span_from(runs->ts[row], runs->dur[row]), piece = span_clip(run, span);
        self->next_run += run.end_ts <= span.end_ts;
        if (span_dur(piece) == 0) continue;
        part_add(self, (Span){span.start_ts, piece.start_ts}, NONE, outer);
        part_add(self, piece, runs->utid[row], outer);
        span.start_ts = piece.end_ts;
    }
    part_add(self, span, NONE, outer);
}

/* The method that completed a wait's task. Of several that ran side by side, that is the one that ended last. */
static uint32_t method_inside(const Splitter *self, uint32_t wait) {
    const TaskWaitTable *waits = &self->trace->task_wait;
    uint32_t task = waits->ender_id[wait] == NONE ? waits->task[wait] : waits->continuation[waits->ender_id[wait]];
    return task == NONE || task == waits->continuation[wait] ? NONE
                                                             : map_get(&self->methods, waits->operation_id[wait], task);
}

/* Returns the place of the method's last wait that starts no later than a time, or of its first. */
static uint32_t place_at(const Splitter *self, uint32_t method, int64_t ts) {
    uint32_t low = self->waits.starts[method];
    for (uint32_t high = self->waits.starts[method + 1]; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(self->trace->task_wait.ts[self->waits.rows[middle]] <= ts ? &low : &high) = middle;
    }
    return low;
}

static void method_split(Splitter *self, uint32_t method, Span span, uint32_t outer,
                         int depth) { // NOLINT(misc-no-recursion): the depth is bounded
    TaskWaitTable *waits = &self->trace->task_wait;
    for (uint32_t place = place_at(self, method, span.start_ts); place < self->waits.starts[method + 1]; place++) {
        uint32_t wait = self->waits.rows[place];
        if (waits->ts[wait] >= span.end_ts) break;
        Span piece = span_clip(span_from(waits->ts[wait], waits->dur[wait]), span);
        if (span_dur(piece) == 0 || (outer != NONE && wait == outer)) continue;
        gap_split(self, (Span){span.start_ts, piece.start_ts}, outer);
        uint32_t inner = depth < MOST_DEPTH ? method_inside(self, wait) : NONE;
        if (waits->outer_id[wait] == NONE) waits->outer_id[wait] = outer;
        if (inner != NONE) {
            method_split(self, inner, piece, wait, depth + 1);
        } else {
            int64_t self_dur = waits->self_dur[wait];
            part_add(self, piece, NONE, wait);
            waits->self_dur[wait] = self_dur;
        }
        span.start_ts = piece.end_ts;
    }
    gap_split(self, span, outer);
}

void operation_parts_make(Trace *trace, Arena *scratch, IndexVec enders) {
    TaskWaitTable *waits = &trace->task_wait;
    OperationTable *operations = &trace->operation;
    Splitter self = {trace, {scratch}};
    uint32_t *methods = ARENA_ARRAY(scratch, uint32_t, waits->table.count), method_count = 0;
    for (uint32_t wait = 0; wait < waits->table.count; wait++) {
        methods[wait] = NONE;
        if (waits->kind[wait] >= TASK_WAIT_BLOCKING || waits->continuation[wait] == NONE) continue;
        uint32_t *method = map_at(&self.methods, waits->operation_id[wait], waits->continuation[wait]);
        methods[wait] = *method = *method == NONE ? method_count++ : *method;
    }
    self.waits = groups_of(scratch, methods, NULL, waits->table.count, method_count);
    self.runs =
        groups_of(scratch, trace->operation_run.operation_id, NULL, trace->operation_run.table.count, enders.count);
    for (uint32_t wait = 0; wait < waits->table.count; wait++)
        if (methods[wait] != NONE && waits->dur[wait] != NULL_INT && method_inside(&self, wait) != NONE)
            waits->self_dur[wait] = 0;
    for (uint32_t row = 0; row < enders.count; row++) {
        Span span = span_from(operations->ts[row], operations->dur[row]);
        self.next_run = self.runs.starts[self.operation = row];
        operations->first_part[row] = trace->operation_part.table.count;
        if (enders.at[row] != NONE && methods[enders.at[row]] != NONE)
            method_split(&self, methods[enders.at[row]], span, NONE, 0);
        else
            gap_split(&self, span, NONE);
        operations->end_part[row] = trace->operation_part.table.count;
    }
}

uint32_t task_wait_site(const Trace *trace, uint32_t wait) {
    const TaskWaitTable *waits = &trace->task_wait;
    if (wait != NONE && waits->awaited_site_id[wait] != NONE) return waits->awaited_site_id[wait];
    for (int i = 0; wait != NONE && i < MOST_DEPTH; i++, wait = waits->outer_id[wait])
        if (waits->site_id[wait] != NONE) return waits->site_id[wait];
    return NONE;
}

uint32_t task_wait_call(const Trace *trace, uint32_t wait) {
    const TaskWaitTable *waits = &trace->task_wait;
    for (int i = 0; wait != NONE && i < MOST_DEPTH; i++, wait = waits->outer_id[wait])
        if (waits->call_id[wait] != NONE) return waits->call_id[wait];
    return NONE;
}
