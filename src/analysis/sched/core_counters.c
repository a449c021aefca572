#include "analysis/sched/core_counters.h"

#include "base/sort.h"

/* One counter at one place, in the interval in hand. */
typedef struct {
    uint32_t row; /* any of its readings */
    bool touched;
    double amount; /* for a level, its value times its time */
    int64_t observed_dur;
} Series;

typedef struct {
    const AnalysisContext *context;
    Arena *arena;
    CoreCounterTable *rows;
    Intervals intervals;
    size_t index;
    SpanCursor readings;
    uint32_t *series_ids; /* by reading */
    VEC(Series) series;
    IntVec touched;
} CounterSplitter;

static void series_number(CounterSplitter *splitter) {
    const HwCounterTable *readings = &splitter->context->trace->hw_counter;
    Interner keys = {.arena = splitter->arena};
    splitter->series_ids = ARENA_ARRAY(splitter->arena, uint32_t, readings->table.count);
    for (uint32_t row = 0; row < readings->table.count; row++) {
        const uint32_t key[] = {readings->name[row], readings->place[row], readings->utid[row], readings->cpu[row],
                                readings->scope[row]};
        splitter->series_ids[row] = intern_add(&keys, (Bytes){(const uint8_t *)key, sizeof key});
        VEC_AT(splitter->arena, &splitter->series, splitter->series_ids[row])->row = row;
    }
}

static void readings_cut(CounterSplitter *splitter, Span span) {
    const HwCounterTable *readings = &splitter->context->trace->hw_counter;
    spanning_advance(splitter->arena, &splitter->readings,
                     intervals_reach(splitter->context, &splitter->intervals, splitter->index++));
    for (size_t i = 0; i < splitter->readings.rows.count; i++) {
        uint32_t row = splitter->readings.rows.at[i];
        int64_t dur = int_or(readings->dur[row], 0), piece_dur = span_overlap(span, readings->ts[row], dur);
        if (isnan(readings->value[row]) || (dur > 0 && piece_dur == 0)) continue;
        Series *series = &splitter->series.at[splitter->series_ids[row]];
        if (!series->touched) *VEC_ADD(splitter->arena, &splitter->touched) = splitter->series_ids[row];
        series->touched = true;
        series->observed_dur += piece_dur;
        series->amount +=
            readings->value[row] * (dur == 0 ? 1 : (double)piece_dur / (readings->additive[row] ? (double)dur : 1));
    }
    sort_ints(splitter->arena, splitter->touched.at, splitter->touched.count);
}

static void share_add(CounterSplitter *splitter, Span span, const Series *series, uint32_t utid, double value,
                      bool exact) {
    const HwCounterTable *readings = &splitter->context->trace->hw_counter;
    CoreCounterTable *rows = splitter->rows;
    uint32_t row = core_counter_add(rows);
    rows->ts[row] = span.start_ts;
    rows->dur[row] = span_dur(span);
    rows->cpu[row] = readings->cpu[series->row];
    rows->utid[row] = utid;
    rows->scope[row] = readings->scope[series->row];
    rows->place[row] = readings->place[series->row];
    rows->name[row] = readings->name[series->row];
    rows->value[row] = value;
    rows->unit[row] = readings->unit[series->row];
    if (series->observed_dur > 0) rows->coverage[row] = fmin((double)series->observed_dur / (double)span_dur(span), 1);
    rows->exact[row] = exact;
}

/* Idle time is left out, since a halted core counts almost nothing, unless nothing else ran. Time that cannot be known
 * takes its share, for no thread. Counters are of the first machine. */
static void series_share(CounterSplitter *splitter, CoreCells in, const Series *series, double value) {
    const Trace *trace = splitter->context->trace;
    uint32_t lane = trace->hw_counter.cpu[series->row], idle_utid = NONE, sharers = 0;
    size_t first = 0, end;
    for (size_t high = lane < in.lanes->count && in.lanes->cpu[lane] == lane ? in.count : 0; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (in.cells[middle].lane < lane)
            first = middle + 1;
        else
            high = middle;
    }
    int64_t busy_dur = 0;
    for (end = first; end < in.count && in.cells[end].lane == lane && in.lanes->cpu[lane] == lane; end++) {
        if (thread_is_idle(trace, in.cells[end].utid))
            idle_utid = in.cells[end].utid;
        else if (in.cells[end].running_dur > 0)
            busy_dur += in.cells[end].running_dur, sharers++;
    }
    if (sharers == 0) share_add(splitter, in.span, series, idle_utid, value, true);
    for (const CoreCell *cell = in.cells + first; sharers > 0 && cell < in.cells + end; cell++)
        if (cell->running_dur > 0 && !thread_is_idle(trace, cell->utid))
            share_add(splitter, in.span, series, cell->utid, value * ((double)cell->running_dur / (double)busy_dur),
                      sharers == 1);
}

static void interval_share(void *context, CoreCells in) {
    CounterSplitter *splitter = context;
    const HwCounterTable *readings = &splitter->context->trace->hw_counter;
    readings_cut(splitter, in.span);
    for (size_t i = 0; i < splitter->touched.count; i++) {
        Series *series = &splitter->series.at[splitter->touched.at[i]];
        uint32_t row = series->row;
        /* A thread's own counter stands still while it is off the core: there is nothing to make up for. */
        double whole = !readings->additive[row] ? 1
                                                : (double)(readings->scope[row] == COUNTED_THREAD ? series->observed_dur
                                                                                                  : span_dur(in.span));
        double value =
            series->observed_dur > 0 ? series->amount * (whole / (double)series->observed_dur) : series->amount;
        if (readings->scope[row] == COUNTED_CPU && readings->additive[row])
            series_share(splitter, in, series, value);
        else
            share_add(splitter, in.span, series, readings->utid[row], value, true);
        *series = (Series){row};
    }
    splitter->touched.count = 0;
}

const Table *core_counters_tabulate(const AnalysisContext *context, int64_t interval_ns) {
    const HwCounterTable *readings = &context->trace->hw_counter;
    CoreCounterTable *rows = ARENA_NEW(context->arena, CoreCounterTable);
    rows->table = (Table){&table_decls[TABLE_CORE_COUNTER], context->arena};
    if (readings->table.count == 0) return &rows->table;
    CounterSplitter splitter = {context, arena_new(context->arena), rows, core_counters_intervals(context, interval_ns),
                                .readings = {readings->ts, readings->dur, readings->table.count}};
    series_number(&splitter);
    cores_sweep(context, splitter.intervals, false, interval_share, &splitter);
    arena_free(splitter.arena);
    return &rows->table;
}
