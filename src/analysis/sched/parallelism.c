#include "analysis/sched/parallelism.h"

#include "analysis/sched/cores.h"
#include "analysis/tally.h"
#include "base/heap.h"

/* What a thread is for some time. */
typedef enum { AS_BUSY, AS_OTHER, AS_IDLE, AS_READY, ROLE_COUNT } Role;

typedef struct {
    uint32_t core_count;
    Span span;           /* in which all cores were recorded, and which the rest is about */
    int64_t *level_durs; /* by the count of busy cores */
    int64_t *alone_durs; /* by thread: its time as the only busy one */
    int64_t unknown_dur; /* in which no core is known to be busy, and most are not known at all */
    int64_t known_dur;   /* added up over the cores */
    int64_t starved_dur; /* in which a core idled and a thread was ready */
    Span longest_starved;
} Levels;

/* Goes through time. Both tables are in the order of their starts, so only the ends need a heap. */
typedef struct {
    Arena *arena;
    Levels levels;
    VEC(HeapItem) ends; /* their rank is the thread, and their tag the role */
    int64_t counts[ROLE_COUNT], ts;
    uint32_t busy_ids; /* all of them, combined so that one alone is itself */
    Span starved;
} Sweep;

static void sweep_pass(Sweep *sweep, int64_t ts) {
    Levels *levels = &sweep->levels;
    const int64_t *counts = sweep->counts;
    int64_t dur = ts - sweep->ts, busy = MIN(counts[AS_BUSY], levels->core_count),
            known = busy + counts[AS_OTHER] + counts[AS_IDLE];
    if (dur <= 0) return;
    *(busy == 0 && 2 * known < levels->core_count ? &levels->unknown_dur : &levels->level_durs[busy]) += dur;
    levels->known_dur += known * dur;
    if (counts[AS_BUSY] == 1) levels->alone_durs[sweep->busy_ids] += dur;
    bool starves = counts[AS_IDLE] > 0 && counts[AS_READY] > 0;
    levels->starved_dur += starves ? dur : 0;
    sweep->starved = (Span){starves ? sweep->starved.start_ts : ts, sweep->ts = ts};
    if (span_dur(sweep->starved) > span_dur(levels->longest_starved)) levels->longest_starved = sweep->starved;
}

static void sweep_until(Sweep *sweep, int64_t ts) {
    for (HeapItem *ends = sweep->ends.at; sweep->ends.count > 0 && ends->key <= ts;) {
        sweep_pass(sweep, ends->key);
        sweep->counts[ends->tag]--;
        if (ends->tag == AS_BUSY) sweep->busy_ids ^= ends->rank;
        sweep->ends.count--;
        heap_sink(ends, sweep->ends.count, 0, ends[sweep->ends.count]);
    }
    sweep_pass(sweep, ts);
}

static void sweep_add(Sweep *sweep, int64_t ts, int64_t dur, uint32_t utid, Role role) {
    Span span = span_clip((Span){ts, ts + int_or(dur, 0)}, sweep->levels.span);
    if (span_dur(span) == 0) return;
    sweep_until(sweep, span.start_ts);
    sweep->counts[role]++;
    if (role == AS_BUSY) sweep->busy_ids ^= utid;
    VEC_RESERVE(sweep->arena, &sweep->ends, sweep->ends.count + 1);
    heap_push(sweep->ends.at, sweep->ends.count++, (HeapItem){span.end_ts, utid, role});
}

static Levels levels_of(const AnalysisContext *context) {
    static const Role roles[] = {[OWNER_PROCESS] = AS_BUSY, [OWNER_OTHER] = AS_OTHER, [OWNER_IDLE] = AS_IDLE};
    const SchedTable *sched_slices = &context->trace->sched;
    const ThreadStateTable *states = &context->trace->thread_state;
    Lanes lanes = lanes_of(context);
    Span whole = cores_recorded_span(context);
    Sweep sweep = {context->arena,
                   {lanes.count, whole, ARENA_ARRAY(context->arena, int64_t, (size_t)lanes.count + 1),
                    ARENA_ARRAY(context->arena, int64_t, context->trace->thread.table.count)},
                   .ts = whole.start_ts,
                   .starved = {whole.start_ts, whole.start_ts}};
    for (uint32_t row = 0, state = 0; row <= sched_slices->table.count; row++) {
        bool is_past = row == sched_slices->table.count;
        for (; state < states->table.count && (is_past || states->ts[state] < sched_slices->ts[row]); state++)
            if (states->state[state] == STATE_READY && scope_has_thread(&context->scope, states->utid[state]))
                sweep_add(&sweep, states->ts[state], states->dur[state], states->utid[state], AS_READY);
        if (!is_past && lane_of(&lanes, context->trace, sched_slices->utid[row], sched_slices->cpu[row]) != NONE)
            sweep_add(&sweep, sched_slices->ts[row], sched_known_dur(sched_slices, row), sched_slices->utid[row],
                      roles[owner_of(context, sched_slices->utid[row])]);
    }
    sweep_until(&sweep, whole.end_ts);
    return sweep.levels;
}

static int64_t busy_dur_within(const AnalysisContext *context, Span span, uint32_t core_count) {
    const int64_t *durs = cores_busy_durs(context, span);
    int64_t sum = 0;
    for (uint32_t lane = 0; lane < core_count; lane++) sum += durs[lane];
    return sum;
}

Parallelism parallelism_find(const AnalysisContext *context) {
    Levels levels = context->trace->sched.table.count > 0 ? levels_of(context) : (Levels){0};
    if (levels.core_count == 0) return (Parallelism){0};
    Parallelism all = {levels.core_count,
                       levels.span,
                       .idle_dur = levels.level_durs[0],
                       .serial_dur = levels.level_durs[1],
                       .unknown_dur = levels.unknown_dur,
                       .known_dur = levels.known_dur,
                       .starved_dur = levels.starved_dur,
                       .longest_starved = levels.longest_starved,
                       .alone_utid = NONE};
    for (uint32_t busy = 1; busy <= levels.core_count; busy++) {
        all.recorded_busy_dur += busy * levels.level_durs[busy];
        all.parallel_dur += busy > 1 ? levels.level_durs[busy] : 0;
    }
    Span whole = scope_span(context->trace);
    all.busy_dur = span_dur(levels.span) < span_dur(whole) ? busy_dur_within(context, whole, levels.core_count)
                                                           : all.recorded_busy_dur;
    for (uint32_t utid = 0; utid < context->trace->thread.table.count; utid++)
        if (levels.alone_durs[utid] > all.alone_dur) all.alone_utid = utid, all.alone_dur = levels.alone_durs[utid];
    return all;
}

ResultTable *parallelism_summary(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"cores", UNIT_COUNT},
                                           {"dur", UNIT_DUR, .heading = "run"},
                                           {"busy_dur", UNIT_DUR, .heading = "CPU time"},
                                           {"busy_cores", UNIT_RATE, .heading = "mean busy"},
                                           {"idle_dur", UNIT_DUR, .heading = "none busy"},
                                           {"serial_dur", UNIT_DUR},
                                           {"parallel_dur", UNIT_DUR},
                                           {"unknown_dur", UNIT_DUR},
                                           {"idle_while_ready_dur", UNIT_DUR},
                                           {"idle_while_ready_max_ts", UNIT_TS, SHOW_DETAIL},
                                           {"idle_while_ready_max_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"alone_utid", UNIT_NONE, SHOW_DETAIL},
                                           {"alone_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"known_share", UNIT_SHARE, SHOW_DETAIL},
                                           {"recorded_ts", UNIT_TS, SHOW_DETAIL},
                                           {"recorded_dur", UNIT_DUR, SHOW_DETAIL}};
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    Parallelism all = parallelism_find(context);
    int64_t whole_dur = run_dur_of(context, NONE), recorded_dur = span_dur(all.recorded);
    if (all.cores > 0)
        RESULT_ADD(result, value_int(all.cores), value_int(whole_dur), value_int(all.busy_dur),
                   value_ratio(all.recorded_busy_dur, recorded_dur), value_int(all.idle_dur), value_int(all.serial_dur),
                   value_int(all.parallel_dur), value_int(all.unknown_dur + whole_dur - recorded_dur),
                   value_int(all.starved_dur), value_int(all.starved_dur ? all.longest_starved.start_ts : NULL_INT),
                   value_int(span_dur(all.longest_starved)), value_id(all.alone_utid), value_int(all.alone_dur),
                   value_ratio(all.known_dur, recorded_dur * all.cores), value_int(all.recorded.start_ts),
                   value_int(recorded_dur));
    return result;
}

ResultTable *parallelism_levels(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"busy_cores"}, {"dur", UNIT_DUR, .heading = "time"}, {"share", UNIT_SHARE}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    if (context->trace->sched.table.count == 0) return result;
    Levels levels = levels_of(context);
    int64_t whole_dur = span_dur(levels.span);
    for (uint32_t busy = 0; busy <= levels.core_count; busy++)
        if (levels.level_durs[busy] > 0)
            RESULT_ADD(result, value_int(busy), value_int(levels.level_durs[busy]),
                       value_ratio(levels.level_durs[busy], whole_dur));
    if (levels.unknown_dur > 0)
        RESULT_ADD(result, value_null(), value_int(levels.unknown_dur), value_ratio(levels.unknown_dur, whole_dur));
    return result;
}

typedef struct {
    const AnalysisContext *context;
    ResultTable *result;
    Span recorded;
    const char *kind; /* of the phase under way, or NULL */
    Span span;
    Arena *arena;
    Tally threads;
} Phases;

static void phase_end(Phases *phases) {
    if (!phases->kind) return;
    tally_sort(&phases->threads, TALLY_BY_SUM);
    const Group *top = phases->threads.sum > 0 ? phases->threads.groups.at : NULL;
    RESULT_ADD(phases->result, value_int(phases->span.start_ts), value_int(span_dur(phases->span)),
               value_text(phases->kind), value_ratio(phases->threads.sum, span_dur(phases->span)),
               value_ratio(top ? top->sum : NULL_INT, phases->threads.sum),
               NAMED_THREAD_CELLS(phases->context->trace, (top ? key_low(top->key) : NONE)));
    arena_free(phases->arena);
}

static void phase_extend(void *context, CoreCells in) {
    static const char *const kinds[] = {"idle", "serial", "parallel", "unknown"};
    Phases *phases = context;
    int64_t durs[OWNER_COUNT] = {0}, dur = span_dur(in.span);
    for (size_t i = 0; i < in.count; i++) durs[owner_of(phases->context, in.cells[i].utid)] += in.cells[i].running_dur;
    int64_t doubled = 2 * durs[OWNER_PROCESS];
    const char *kind = kinds[doubled >= 3 * dur                                                ? 2
                             : 2 * span_overlap(phases->recorded, in.span.start_ts, dur) < dur ? 3
                             : doubled >= dur                                                  ? 1
                             : 2 * durs[OWNER_UNKNOWN] > dur * in.lanes->count                 ? 3
                                                                                               : 0];
    if (kind != phases->kind) {
        phase_end(phases);
        phases->kind = kind;
        phases->span = in.span;
        phases->threads = tally_new(phases->arena = arena_new(phases->context->arena));
    }
    phases->span.end_ts = in.span.end_ts;
    for (size_t i = 0; i < in.count; i++)
        if (owner_of(phases->context, in.cells[i].utid) == OWNER_PROCESS)
            tally_add(&phases->threads, in.cells[i].utid, in.cells[i].running_dur, 0);
}

ResultTable *parallelism_phases(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, .heading = "for"},
                                           {"kind"},
                                           {"busy_cores", UNIT_RATE},
                                           {"top_share", UNIT_SHARE, .heading = "of that by"},
                                           NAMED_THREAD_CELLS_DECL};
    Phases phases = {context, RESULT_NEW(context->arena, columns, context->limit), cores_recorded_span(context)};
    if (context->trace->sched.table.count > 0)
        cores_sweep(context, intervals_new(context, interval_ns, 0), false, phase_extend, &phases);
    phase_end(&phases);
    return phases.result;
}
