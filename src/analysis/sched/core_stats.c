#include "analysis/sched/core_stats.h"

#include "analysis/sched/cores.h"

typedef struct {
    int64_t durs[OWNER_COUNT], switches, migrations, ready_dur, page_faults;
} Split;

typedef struct {
    const Inquiry *inquiry;
    Sheet *sheet;
    const int64_t *interrupt_durs; /* by lane, for the whole time; NULL otherwise */
    Span recorded;
    const int64_t *recorded_busy_durs; /* by lane, within `recorded` */
} Visit;

/* Adds up the cells from `*next` on that are of its lane. */
static void split_add_lane(const Inquiry *inquiry, CoreCells in, size_t *next, Split *split) {
    for (uint32_t lane = in.cells[*next].lane; *next < in.count && in.cells[*next].lane == lane; ++*next) {
        const CoreCell *cell = &in.cells[*next];
        Owner owner = owner_of(inquiry, cell->utid);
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
#define SPLIT_CELLS(inquiry, split, whole_dur) \
    SPLIT_CELLS_WITH(inquiry, split, value_ratio((split).durs[OWNER_PROCESS], whole_dur))
#define SPLIT_CELLS_WITH(inquiry, split, busy_share) \
    value_int((split).durs[OWNER_PROCESS]), busy_share, \
        value_int((inquiry)->scope.has_thread ? (split).durs[OWNER_OTHER] : NULL_INT), \
        value_int((split).durs[OWNER_IDLE]), value_int((split).durs[OWNER_UNKNOWN]), value_int((split).switches), \
        value_int((split).migrations)

static Sheet *sweep_into(Visit *visit, Intervals intervals, bool everything, void (*add)(void *, CoreCells)) {
    if (visit->inquiry->trace->sched.table.count > 0) cores_sweep(visit->inquiry, intervals, everything, add, visit);
    return visit->sheet;
}

static Intervals usual_intervals(const Inquiry *inquiry) {
    return intervals_new(inquiry, cores_usual_interval(inquiry));
}

/* Own time, so that an interrupt inside a DPC counts once. NULL if the trace has none. */
static const int64_t *interrupt_durs(const Inquiry *inquiry) {
    const Trace *trace = inquiry->trace;
    Lanes lanes = lanes_of(inquiry);
    int64_t *durs = ARENA_ARRAY(inquiry->arena, int64_t, lanes.count);
    bool any = false;
    for (uint32_t row = 0; row < trace->slice.table.count; row++) {
        uint32_t track = trace->slice.track_id[row], first = lanes.first[trace->track.source[track]],
                 lane = first + trace->track.cpu[track];
        if (trace->track.cpu[track] == NULL_U16 || first == NONE || lane >= lanes.count) continue;
        if (scope_has_time(&inquiry->scope, trace->slice.ts[row])) durs[lane] += trace->slice.self_dur[row];
        any = true;
    }
    return any ? durs : NULL;
}

static void add_cores(void *context, CoreCells in) {
    Visit *visit = context;
    for (size_t next = 0; next < in.count;) {
        uint32_t lane = in.cells[next].lane;
        Split split = {0};
        split_add_lane(visit->inquiry, in, &next, &split);
        SHEET_ADD(visit->sheet, LANE_CELLS(in.lanes, lane),
                  SPLIT_CELLS_WITH(visit->inquiry, split,
                                   value_ratio(visit->recorded_busy_durs[lane], span_dur(visit->recorded))),
                  value_int(visit->interrupt_durs ? visit->interrupt_durs[lane] : NULL_INT));
    }
}

Sheet *core_stats_cores(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        LANE_CELLS_DECL, SPLIT_CELLS_DECL, {"interrupt_dur", UNIT_DUR, .heading = "in interrupts"}};
    Span whole = scope_span(inquiry->trace), recorded = cores_recorded_span(inquiry);
    return sweep_into(&(Visit){inquiry, SHEET_NEW(inquiry->arena, columns, inquiry->limit), interrupt_durs(inquiry),
                               recorded, cores_busy_durs(inquiry, recorded)},
                      (Intervals){whole, MAX(span_dur(whole), 1), 1}, false, add_cores);
}

static void add_split(void *context, CoreCells in) {
    Visit *visit = context;
    for (size_t next = 0; next < in.count;) {
        uint32_t lane = in.cells[next].lane;
        Split split = {0};
        split_add_lane(visit->inquiry, in, &next, &split);
        SHEET_ADD(visit->sheet, INTERVAL_CELLS(in.span), LANE_CELLS(in.lanes, lane),
                  SPLIT_CELLS(visit->inquiry, split, span_dur(in.span)), value_int(split.ready_dur),
                  value_int(visit->inquiry->trace->page_fault.table.count ? split.page_faults : NULL_INT));
    }
}

Sheet *core_stats_split(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        INTERVAL_CELLS_DECL, LANE_CELLS_DECL, SPLIT_CELLS_DECL, {"ready_dur", UNIT_DUR}, {"page_faults", UNIT_COUNT}};
    return sweep_into(&(Visit){inquiry, SHEET_NEW(inquiry->arena, columns, inquiry->limit)}, usual_intervals(inquiry),
                      true, add_split);
}

static void add_interval(void *context, CoreCells in) {
    Visit *visit = context;
    Split split = {0};
    for (size_t next = 0; next < in.count;) split_add_lane(visit->inquiry, in, &next, &split);
    SHEET_ADD(visit->sheet, INTERVAL_CELLS(in.span), value_ratio(split.durs[OWNER_PROCESS], span_dur(in.span)),
              SPLIT_CELLS(visit->inquiry, split, span_dur(in.span) * in.lanes->count));
}

Sheet *core_stats_intervals(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {INTERVAL_CELLS_DECL, {"busy_cores", UNIT_RATE}, SPLIT_CELLS_DECL};
    return sweep_into(&(Visit){inquiry, SHEET_NEW(inquiry->arena, columns, inquiry->limit)}, usual_intervals(inquiry),
                      false, add_interval);
}

static void add_thread(Visit *visit, CoreCells in, const CoreCell *cell, Owner owner) {
    static const char *const owners[OWNER_COUNT] = {"process", "other", "idle", "unknown"};
    const Trace *trace = visit->inquiry->trace;
    bool has_faults = trace->page_fault.table.count > 0;
    SHEET_ADD(visit->sheet, INTERVAL_CELLS(in.span), LANE_CELLS(in.lanes, cell->lane), value_text(owners[owner]),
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
        Owner owner = owner_of(visit->inquiry, cell->utid);
        if (owner == OWNER_OTHER)
            cell_merge(&others, cell);
        else
            add_thread(visit, in, cell, owner);
        if (others.lane == NONE || (i + 1 < in.count && cell[1].lane == cell->lane)) continue;
        add_thread(visit, in, &others, OWNER_OTHER);
        others = (CoreCell){.lane = NONE};
    }
}

Sheet *core_stats_threads(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {INTERVAL_CELLS_DECL,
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
    return sweep_into(&(Visit){inquiry, SHEET_NEW(inquiry->arena, columns, inquiry->limit)}, usual_intervals(inquiry),
                      true, add_threads);
}
