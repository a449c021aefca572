#include "analysis/sched/cores.h"

#include "base/sort.h"
#include "base/units.h"
#include "model/health.h"

Lanes lanes_of(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    uint32_t source_count = trace->source.table.count, *counts = ARENA_ARRAY(context->arena, uint32_t, source_count);
    for (uint32_t row = 0; row < trace->sched.table.count; row++) {
        if (trace->sched.utid[row] == NONE || trace->sched.cpu[row] >= LIMIT_CORES) continue;
        uint32_t *count = &counts[trace->process.source_id[trace->thread.upid[trace->sched.utid[row]]]];
        *count = MAX(*count, trace->sched.cpu[row] + 1u);
    }
    Lanes lanes = {.first = ARENA_ARRAY(context->arena, uint32_t, source_count)};
    for (uint32_t source = 0; source < source_count; source++) {
        int64_t claimed = trace->source.cpu_count[source];
        if (!scope_has_source(&context->scope, source)) counts[source] = 0;
        if (counts[source] > 0 && claimed > counts[source] && claimed <= LIMIT_CORES)
            counts[source] = (uint32_t)claimed;
        lanes.first[source] = counts[source] ? lanes.count : NONE;
        lanes.count += counts[source];
    }
    lanes.source = ARENA_ARRAY(context->arena, uint32_t, lanes.count);
    lanes.cpu = ARENA_ARRAY(context->arena, uint16_t, lanes.count);
    for (uint32_t source = 0; source < source_count; source++)
        for (uint32_t cpu = 0; cpu < counts[source]; cpu++)
            lanes.source[lanes.first[source] + cpu] = source, lanes.cpu[lanes.first[source] + cpu] = (uint16_t)cpu;
    return lanes;
}

/* These have a ring buffer for each core, and the rings fill up at different times. */
static bool source_has_rings(const Trace *trace, uint32_t source) {
    static const char *const formats[] = {"ftrace", "perfetto", "chrome", "ctf"};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(trace_text(trace, trace->source.format[source]), formats[i]) == 0) return true;
    return false;
}

/* A core is recorded from its first switch to the end of its last slice of known length. One with hardly any switches
 * has not filled its ring, and is merely quiet. */
Span cores_recorded_span(const AnalysisContext *context) {
    enum { QUIET_ONE_IN = 20 };
    const Trace *trace = context->trace;
    const SchedTable *sched_slices = &trace->sched;
    Span whole = scope_span(trace), recorded = whole;
    Lanes lanes = lanes_of(context);
    if (lanes.count == 0 || lanes.source[0] != lanes.source[lanes.count - 1] ||
        !source_has_rings(trace, lanes.source[0]) ||
        sched_is_filtered(health_total(trace, &context->scope, HEALTH_BROKEN_CHAIN), sched_slices->table.count))
        return whole;
    Span *spans = ARENA_ARRAY(context->arena, Span, lanes.count);
    uint32_t *counts = ARENA_ARRAY(context->arena, uint32_t, lanes.count), most = 0;
    for (uint32_t row = 0; row < sched_slices->table.count; row++) {
        uint32_t lane = lane_of(&lanes, trace, sched_slices->utid[row], sched_slices->cpu[row]);
        if (lane == NONE) continue;
        if (counts[lane]++ == 0) spans[lane].start_ts = sched_slices->ts[row];
        spans[lane].end_ts = sched_slices->ts[row] + sched_known_dur(sched_slices, row);
        most = MAX(most, counts[lane]);
    }
    for (uint32_t lane = 0; lane < lanes.count; lane++)
        if (counts[lane] > most / QUIET_ONE_IN)
            recorded = (Span){MAX(recorded.start_ts, spans[lane].start_ts), MIN(recorded.end_ts, spans[lane].end_ts)};
    return recorded.start_ts < recorded.end_ts ? recorded : whole;
}

const int64_t *cores_busy_durs(const AnalysisContext *context, Span span) {
    const SchedTable *sched_slices = &context->trace->sched;
    Lanes lanes = lanes_of(context);
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, lanes.count);
    for (uint32_t row = 0; row < sched_slices->table.count; row++) {
        uint32_t lane = lane_of(&lanes, context->trace, sched_slices->utid[row], sched_slices->cpu[row]);
        if (lane != NONE && owner_of(context, sched_slices->utid[row]) == OWNER_PROCESS)
            durs[lane] += span_overlap(span, sched_slices->ts[row], sched_known_dur(sched_slices, row));
    }
    return durs;
}

/* How many of the rows are under way at a time, on average. */
static double rows_at_a_time(const int64_t *ts, const int64_t *dur, uint32_t count, Span span) {
    double sum = 0;
    for (uint32_t row = 0; row < count; row++) sum += (double)span_overlap(span, ts[row], int_or(dur[row], 0));
    return sum / (double)MAX(span_dur(span), 1);
}

int64_t cores_usual_interval(const AnalysisContext *context) {
    enum { USUAL_NS = 50 * NS_PER_MS, FREE_RECORDS = 20 };
    const ThreadStateTable *states = &context->trace->thread_state;
    const HwCounterTable *readings = &context->trace->hw_counter;
    Span span = scope_span(context->trace);
    double cores = MAX(lanes_of(context).count, 1), most = LIMIT_USUAL_INTERVALS / cores;
    double records = (double)FREE_RECORDS + context->trace->sched.table.count + readings->table.count;
    double rows = cores + rows_at_a_time(states->ts, states->dur, states->table.count, span) +
                  rows_at_a_time(readings->ts, readings->dur, readings->table.count, span);
    most = fmin(most, records * LIMIT_INTERVALS_A_RECORD / rows);
    return MAX(USUAL_NS, round_step(span_dur(span), (int)fmax(most, 2)));
}

typedef struct {
    Arena *arena;
    const Trace *trace;
    Lanes lanes;
    Span span;
    int64_t *known_durs; /* by lane */
    Map indexes;
    VEC(CoreCell) cells;
    CoreCell nowhere; /* takes what belongs to no core */
    SpanCursor sched_slices, states, faults;
} Sweep;

static CoreCell *cell_in(Sweep *sweep, uint32_t lane, uint32_t utid) {
    if (lane == NONE) return &sweep->nowhere;
    uint32_t *index = map_at(&sweep->indexes, lane, utid);
    if (*index == NONE) {
        *index = (uint32_t)sweep->cells.count;
        *VEC_ADD(sweep->arena, &sweep->cells) = (CoreCell){utid, lane};
    }
    return &sweep->cells.at[*index];
}

static CoreCell *cell_at(Sweep *sweep, uint32_t utid, uint16_t cpu) {
    return cell_in(sweep, lane_of(&sweep->lanes, sweep->trace, utid, cpu), utid);
}

static void add_sched_slices(Sweep *sweep) {
    const SchedTable *sched_slices = &sweep->trace->sched;
    for (size_t i = 0; i < sweep->sched_slices.rows.count; i++) {
        uint32_t row = sweep->sched_slices.rows.at[i];
        CoreCell *cell = cell_at(sweep, sched_slices->utid[row], sched_slices->cpu[row]);
        int64_t dur = span_overlap(sweep->span, sched_slices->ts[row], sched_known_dur(sched_slices, row));
        cell->running_dur += dur;
        if (cell != &sweep->nowhere) sweep->known_durs[cell->lane] += dur;
        if (sched_slices->ts[row] >= sweep->span.start_ts)
            cell->switches++, cell->migrations += sched_slices->migrated[row];
    }
    for (uint32_t lane = 0; lane < sweep->lanes.count; lane++) {
        int64_t unknown_dur = span_dur(sweep->span) - sweep->known_durs[lane];
        if (unknown_dur > 0) cell_in(sweep, lane, NONE)->running_dur = unknown_dur;
        sweep->known_durs[lane] = 0;
    }
}

static void add_states_and_faults(Sweep *sweep) {
    const ThreadStateTable *states = &sweep->trace->thread_state;
    for (size_t i = 0; i < sweep->states.rows.count; i++) {
        uint32_t row = sweep->states.rows.at[i];
        uint8_t state = states->state[row];
        int64_t dur = span_overlap(sweep->span, states->ts[row], int_or(states->dur[row], 0));
        if (state == STATE_RUNNING || dur == 0) continue;
        CoreCell *cell = cell_at(sweep, states->utid[row], states->home_cpu[row]);
        *(state == STATE_READY     ? &cell->ready_dur
          : state == STATE_STANDBY ? &cell->standby_dur
                                   : &cell->wait_dur) += dur;
    }
    const PageFaultTable *faults = &sweep->trace->page_fault;
    Str hard = strings_find(&sweep->trace->strings, bytes_of("hard"));
    for (size_t i = 0; i < sweep->faults.rows.count; i++) {
        uint32_t row = sweep->faults.rows.at[i];
        CoreCell *cell = cell_at(sweep, faults->utid[row], faults->cpu[row]);
        int64_t count = int_or(faults->count[row], 1);
        cell->page_faults += count;
        cell->hard_faults += faults->kind[row] == hard ? count : 0;
    }
}

void cores_sweep(const AnalysisContext *context, Intervals intervals, bool everything,
                 void (*visit)(void *self, CoreCells cells), void *self) {
    const Trace *trace = context->trace;
    Arena *arena = arena_new(context->arena);
    Sweep sweep = {
        arena,
        trace,
        lanes_of(context),
        .indexes.arena = arena,
        .sched_slices = {trace->sched.ts, trace->sched.dur, trace->sched.table.count},
        .states = {trace->thread_state.ts, trace->thread_state.dur, everything ? trace->thread_state.table.count : 0},
        .faults = {trace->page_fault.ts, NULL, everything ? trace->page_fault.table.count : 0}};
    sweep.known_durs = ARENA_ARRAY(arena, int64_t, sweep.lanes.count);
    for (size_t index = 0; index < intervals.count; index++) {
        sweep.span = intervals_span(&intervals, index);
        Span reach = intervals_reach(context, &intervals, index);
        spanning_advance(arena, &sweep.sched_slices, reach);
        spanning_advance(arena, &sweep.states, reach);
        spanning_advance(arena, &sweep.faults, reach);
        add_sched_slices(&sweep);
        add_states_and_faults(&sweep);
        sort_records(arena, sweep.cells.at, sweep.cells.count, sizeof(CoreCell));
        visit(self, (CoreCells){sweep.span, &sweep.lanes, sweep.cells.at, sweep.cells.count});
        sweep.cells.count = 0;
        map_clear(&sweep.indexes);
    }
    arena_free(arena);
}

static void cells_store(void *table, CoreCells in) {
    CoreIntervalTable *rows = table;
    for (const CoreCell *cell = in.cells; in.count > 0 && cell < in.cells + in.count; cell++) {
        uint32_t row = core_interval_add(rows);
        rows->ts[row] = in.span.start_ts;
        rows->dur[row] = span_dur(in.span);
        rows->cpu[row] = in.lanes->cpu[cell->lane];
        rows->utid[row] = cell->utid;
        rows->running_dur[row] = cell->running_dur;
        rows->ready_dur[row] = cell->ready_dur;
        rows->standby_dur[row] = cell->standby_dur;
        rows->wait_dur[row] = cell->wait_dur;
        rows->switches[row] = cell->switches;
        rows->migrations[row] = cell->migrations;
        rows->page_faults[row] = cell->page_faults;
        rows->hard_faults[row] = cell->hard_faults;
        rows->source_id[row] = in.lanes->source[cell->lane];
    }
}

const Table *cores_tabulate(const AnalysisContext *context, int64_t interval_ns) {
    CoreIntervalTable *rows = ARENA_NEW(context->arena, CoreIntervalTable);
    rows->table = (Table){&table_decls[TABLE_CORE_INTERVAL], context->arena};
    if (context->trace->sched.table.count > 0)
        cores_sweep(context, intervals_new(context, interval_ns, cores_usual_interval(context)), true, cells_store,
                    rows);
    return &rows->table;
}
