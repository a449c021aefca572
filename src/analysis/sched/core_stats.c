#include "analysis/sched/core_stats.h"

#include "analysis/sched/cores.h"

typedef struct {
    int64_t durs[OWNER_COUNT], switches, migrations, ready_dur, page_faults;
} Split;

typedef struct {
    const AnalysisContext *context;
    ResultTable *result;
    const int64_t *interrupt_durs; /* by lane, for the whole time; NULL otherwise */
    Span recorded;
    const int64_t *recorded_busy_durs; /* by lane, within `recorded` */
} Visit;

/* Adds up the cells from `*next` on that are of its lane. */
static void split_add_lane(const AnalysisContext *context, CoreCells in, size_t *next, Split *split) {
    for (uint32_t lane = in.cells[*next].lane; *next < in.count && in.cells[*next].lane == lane; ++*next) {
        const CoreCell *cell = &in.cells[*next];
        Owner owner = owner_of(context, cell->utid);
        split->durs[owner] += cell->running_dur;
        if (owner != OWNER_PROCESS) continue;
        split->switches += cell->switches;
        split->migrations += cell->migrations;
        split->ready_dur += cell->ready_dur;
        split->page_faults += cell->page_faults;
    }
}

#define LANE_CELLS_DECL \
    {"source_id", UNIT_NONE, SHOW_DETAIL}, { "cpu", .heading = "core" }
#define LANE_CELLS(lanes, lane) value_id((lanes)->source[lane]), value_int((lanes)->cpu[lane])
#define SPLIT_CELLS_DECL \
    {"busy_dur", UNIT_DUR}, {"busy_share", UNIT_SHARE, .heading = "%"}, {"other_dur", UNIT_DUR}, \
        {"idle_dur", UNIT_DUR}, {"unknown_dur", UNIT_DUR}, {"switches", UNIT_COUNT}, { \
        "migrations", UNIT_COUNT \
    }
#define SPLIT_CELLS(context, split, whole_dur) \
    SPLIT_CELLS_WITH(context, split, value_ratio((split).durs[OWNER_PROCESS], whole_dur))
#define SPLIT_CELLS_WITH(context, split, busy_share) \
    value_int((split).durs[OWNER_PROCESS]), busy_share, \
        value_int((context)->scope.has_thread ? (split).durs[OWNER_OTHER] : NULL_INT), \
        value_int((split).durs[OWNER_IDLE]), value_int((split).durs[OWNER_UNKNOWN]), value_int((split).switches), \
        value_int((split).migrations)

static ResultTable *sweep_into(Visit *visit, Intervals intervals, bool everything, void (*add)(void *, CoreCells)) {
    if (visit->context->trace->sched.table.count > 0) cores_sweep(visit->context, intervals, everything, add, visit);
    return visit->result;
}

static Intervals usual_intervals(const AnalysisContext *context, int64_t interval_ns) {
    return intervals_new(context, interval_ns, cores_usual_interval(context));
}

/* Own time, so that an interrupt inside a DPC counts once. NULL if the trace has none. */
static const int64_t *interrupt_durs(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    Lanes lanes = lanes_of(context);
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, lanes.count);
    bool any = false;
    for (uint32_t row = 0; row < trace->slice.table.count; row++) {
        uint32_t track = trace->slice.track_id[row], first = lanes.first[trace->track.source[track]],
                 lane = first + trace->track.cpu[track];
        if (trace->track.cpu[track] == NULL_U16 || first == NONE || lane >= lanes.count) continue;
        if (scope_has_time(&context->scope, trace->slice.ts[row])) durs[lane] += trace->slice.self_dur[row];
        any = true;
    }
    return any ? durs : NULL;
}

static void add_cores(void *context, CoreCells in) {
    Visit *visit = context;
    for (size_t next = 0; next < in.count;) {
        uint32_t lane = in.cells[next].lane;
        Split split = {0};
        split_add_lane(visit->context, in, &next, &split);
        RESULT_ADD(visit->result, LANE_CELLS(in.lanes, lane),
                   SPLIT_CELLS_WITH(visit->context, split,
                                    value_ratio(visit->recorded_busy_durs[lane], span_dur(visit->recorded))),
                   value_int(visit->interrupt_durs ? visit->interrupt_durs[lane] : NULL_INT));
    }
}

ResultTable *core_stats_cores(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        LANE_CELLS_DECL, SPLIT_CELLS_DECL, {"interrupt_dur", UNIT_DUR, .heading = "in interrupts"}};
    Span whole = scope_span(context->trace), recorded = cores_recorded_span(context);
    return sweep_into(&(Visit){context, RESULT_NEW(context->arena, columns, context->limit), interrupt_durs(context),
                               recorded, cores_busy_durs(context, recorded)},
                      (Intervals){whole, MAX(span_dur(whole), 1), 1}, false, add_cores);
}

static void add_split(void *context, CoreCells in) {
    Visit *visit = context;
    for (size_t next = 0; next < in.count;) {
        uint32_t lane = in.cells[next].lane;
        Split split = {0};
        split_add_lane(visit->context, in, &next, &split);
        RESULT_ADD(visit->result, INTERVAL_CELLS(in.span), LANE_CELLS(in.lanes, lane),
                   SPLIT_CELLS(visit->context, split, span_dur(in.span)), value_int(split.ready_dur),
                   value_int(visit->context->trace->page_fault.table.count ? split.page_faults : NULL_INT));
    }
}

ResultTable *core_stats_split(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {
        INTERVAL_CELLS_DECL, LANE_CELLS_DECL, SPLIT_CELLS_DECL, {"ready_dur", UNIT_DUR}, {"page_faults", UNIT_COUNT}};
    return sweep_into(&(Visit){context, RESULT_NEW(context->arena, columns, context->limit)},
                      usual_intervals(context, interval_ns), true, add_split);
}

static void add_interval(void *context, CoreCells in) {
    Visit *visit = context;
    Split split = {0};
    for (size_t next = 0; next < in.count;) split_add_lane(visit->context, in, &next, &split);
    RESULT_ADD(visit->result, INTERVAL_CELLS(in.span), value_ratio(split.durs[OWNER_PROCESS], span_dur(in.span)),
               SPLIT_CELLS(visit->context, split, span_dur(in.span) * in.lanes->count));
}

ResultTable *core_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {INTERVAL_CELLS_DECL, {"busy_cores", UNIT_RATE}, SPLIT_CELLS_DECL};
    return sweep_into(&(Visit){context, RESULT_NEW(context->arena, columns, context->limit)},
                      usual_intervals(context, interval_ns), false, add_interval);
}

static void add_thread(Visit *visit, CoreCells in, const CoreCell *cell, Owner owner) {
    static const char *const owners[OWNER_COUNT] = {"process", "other", "idle", "unknown"};
    const Trace *trace = visit->context->trace;
    bool has_faults = trace->page_fault.table.count > 0;
    RESULT_ADD(visit->result, INTERVAL_CELLS(in.span), LANE_CELLS(in.lanes, cell->lane), value_text(owners[owner]),
               NAMED_THREAD_CELLS(trace, cell->utid), value_int(cell->running_dur), value_int(cell->ready_dur),
               value_int(cell->standby_dur), value_int(cell->wait_dur), value_int(cell->switches),
               value_int(cell->migrations), value_int(has_faults ? cell->hard_faults : NULL_INT),
               value_int(has_faults ? cell->page_faults - cell->hard_faults : NULL_INT));
}

static void cell_merge(CoreCell *sum, const CoreCell *cell) {
    *sum = (CoreCell){NONE,
                      cell->lane,
                      sum->running_dur + cell->running_dur,
                      sum->ready_dur + cell->ready_dur,
                      sum->standby_dur + cell->standby_dur,
                      sum->wait_dur + cell->wait_dur,
                      sum->switches + cell->switches,
                      sum->migrations + cell->migrations,
                      sum->page_faults + cell->page_faults,
                      sum->hard_faults + cell->hard_faults};
}

static void add_threads(void *context, CoreCells in) {
    Visit *visit = context;
    CoreCell others = {.lane = NONE};
    for (size_t i = 0; i < in.count; i++) {
        const CoreCell *cell = &in.cells[i];
        Owner owner = owner_of(visit->context, cell->utid);
        if (owner == OWNER_OTHER)
            cell_merge(&others, cell);
        else
            add_thread(visit, in, cell, owner);
        if (others.lane == NONE || (i + 1 < in.count && cell[1].lane == cell->lane)) continue;
        add_thread(visit, in, &others, OWNER_OTHER);
        others = (CoreCell){.lane = NONE};
    }
}

ResultTable *core_stats_threads(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {INTERVAL_CELLS_DECL,
                                           LANE_CELLS_DECL,
                                           {"owner"},
                                           NAMED_THREAD_CELLS_DECL,
                                           {"running_dur", UNIT_DUR},
                                           {"ready_dur", UNIT_DUR},
                                           {"standby_dur", UNIT_DUR},
                                           {"wait_dur", UNIT_DUR},
                                           {"switches", UNIT_COUNT},
                                           {"migrations", UNIT_COUNT},
                                           {"hard_faults", UNIT_COUNT},
                                           {"soft_faults", UNIT_COUNT}};
    return sweep_into(&(Visit){context, RESULT_NEW(context->arena, columns, context->limit)},
                      usual_intervals(context, interval_ns), true, add_threads);
}
