#include "analysis/sched/thread_stats.h"

#include "analysis/tally.h"
#include "base/sort.h"
#include "model/sched.h"

#define EACH_STATE(row, context) \
    for (uint32_t row = 0; row < (context)->trace->thread_state.table.count; row++) \
        if (state_is_chosen(context, row))

static bool state_is_chosen(const AnalysisContext *context, uint32_t row) {
    const ThreadStateTable *states = &context->trace->thread_state;
    return scope_has_thread(&context->scope, states->utid[row]) &&
           scope_meets(&context->scope, states->ts[row], states->dur[row]);
}

static int64_t state_dur(const AnalysisContext *context, uint32_t row) {
    return scope_clip(&context->scope, context->trace->thread_state.ts[row], context->trace->thread_state.dur[row]);
}

/* The rows of ready states that end with the thread running, in order of those ends. */
static IndexVec delays_chosen(const AnalysisContext *context) {
    const ThreadStateTable *states = &context->trace->thread_state;
    uint32_t *ready_plus_1 = ARENA_ARRAY(context->arena, uint32_t, context->trace->thread.table.count);
    IndexVec rows = {0};
    for (uint32_t row = 0; row < states->table.count; row++) {
        uint32_t *last = &ready_plus_1[states->utid[row]];
        if (*last && states->state[row] == STATE_RUNNING && state_is_chosen(context, *last - 1))
            *VEC_ADD(context->arena, &rows) = *last - 1;
        *last = state_is_ready(states->state[row]) && states->dur[row] != NULL_INT ? row + 1 : 0;
    }
    return rows;
}

IndexVec delays_longest(const AnalysisContext *context) {
    IndexVec rows = delays_chosen(context);
    rows_sort_descending(context->arena, &rows, context->trace->thread_state.dur);
    return rows;
}

static SchedTotalsList sched_totals(const AnalysisContext *context, bool by_process) {
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    uint32_t count = by_process ? trace->process.table.count : trace->thread.table.count;
    SchedTotals *all = ARENA_ARRAY(arena, SchedTotals, count);
    IndexVec order = {0};
#define TOTALS_OF(utid) (&all[by_process ? trace->thread.upid[utid] : (utid)])
    EACH_STATE(row, context) {
        SchedTotals *totals = TOTALS_OF(states->utid[row]);
        uint8_t state = states->state[row];
        totals->states++;
        *(state == STATE_RUNNING   ? &totals->running_dur
          : state == STATE_READY   ? &totals->ready_dur
          : state == STATE_STANDBY ? &totals->standby_dur
                                   : &totals->wait_dur) += int_or(state_dur(context, row), 0);
    }
    for (uint32_t row = 0; row < trace->sched.table.count; row++) {
        uint32_t utid = trace->sched.utid[row];
        if (utid == NONE || !scope_has(&context->scope, utid, trace->sched.ts[row])) continue;
        TOTALS_OF(utid)->switches++;
        TOTALS_OF(utid)->migrations += trace->sched.migrated[row];
    }
    IndexVec delays = delays_chosen(context);
    for (size_t i = 0; i < delays.count; i++)
        *VEC_ADD(arena, &TOTALS_OF(states->utid[delays.at[i]])->delays) = states->dur[delays.at[i]];
    int64_t *running = ARENA_ARRAY(arena, int64_t, count);
    for (uint32_t id = 0; id < count; id++) {
        all[id].id = id;
        running[id] = all[id].running_dur;
        sort_ints(arena, all[id].delays.at, all[id].delays.count);
        if (trace->sched.table.count == 0) /* switches that name no core tell none of these */
            all[id].ready_dur = all[id].standby_dur = all[id].switches = all[id].migrations = NULL_INT;
        if (all[id].states > 0) *VEC_ADD(arena, &order) = id;
    }
    rows_sort_descending(arena, &order, running);
    SchedTotalsList list = {0};
    for (size_t i = 0; i < order.count; i++) {
        *VEC_ADD(arena, &list.rows) = all[order.at[i]];
        list.running_dur += all[order.at[i]].running_dur;
    }
    return list;
}

SchedTotalsList sched_by_thread(const AnalysisContext *context) { return sched_totals(context, false); }

SchedTotalsList sched_by_process(const AnalysisContext *context) { return sched_totals(context, true); }

#define TOTALS_CELLS_DECL \
    {"running_dur", UNIT_DUR}, {"running_share", UNIT_SHARE, SHOW_DETAIL}, {"ready_dur", UNIT_DUR}, \
        {"standby_dur", UNIT_DUR}, {"wait_dur", UNIT_DUR, .heading = "waiting"}, {"switches", UNIT_COUNT}, \
        {"migrations", UNIT_COUNT}, {"delays", UNIT_COUNT, SHOW_DETAIL}, \
        {"delay_p50_dur", UNIT_DUR, .heading = "delay p50"}, {"delay_p95_dur", UNIT_DUR, .heading = "p95"}, \
        {"delay_p99_dur", UNIT_DUR, .heading = "p99"}, { \
        "delay_max_dur", UNIT_DUR, .heading = "max" \
    }
#define TOTALS_CELLS(totals, busy_dur) \
    value_int((totals)->running_dur), value_ratio((totals)->running_dur, busy_dur), value_int((totals)->ready_dur), \
        value_int((totals)->standby_dur), value_int((totals)->wait_dur), value_int((totals)->switches), \
        value_int((totals)->migrations), value_int((int64_t)(totals)->delays.count), \
        value_int(percentile_of((totals)->delays, 50)), value_int(percentile_of((totals)->delays, 95)), \
        value_int(percentile_of((totals)->delays, 99)), value_int(percentile_of((totals)->delays, 100))

ResultTable *thread_stats_threads(const AnalysisContext *context) {
    static const ResultColumn columns[] = {NAMED_THREAD_CELLS_DECL, TOTALS_CELLS_DECL};
    SchedTotalsList all = sched_by_thread(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const SchedTotals, totals, all.rows) {
        RESULT_ADD(result, NAMED_THREAD_CELLS(context->trace, totals->id), TOTALS_CELLS(totals, all.running_dur));
    }
    return result;
}

ResultTable *thread_stats_processes(const AnalysisContext *context) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL, TOTALS_CELLS_DECL};
    SchedTotalsList all = sched_by_process(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const SchedTotals, totals, all.rows) {
        RESULT_ADD(result, PROCESS_CELLS(context->trace, totals->id), TOTALS_CELLS(totals, all.running_dur));
    }
    return result;
}

ResultTable *thread_stats_waits(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"waits", UNIT_COUNT},
                                           {"wait_dur", UNIT_DUR, .heading = "waited"},
                                           {"share", UNIT_SHARE},
                                           {"mean_dur", UNIT_DUR},
                                           {"max_dur", UNIT_DUR},
                                           {"state"},
                                           {"reason"}};
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    Tally tally = tally_new(context->arena);
    EACH_STATE(row, context) {
        if (states->state[row] > STATE_STANDBY)
            tally_add(&tally, pair_key(states->state[row], states->wait_reason[row]), state_dur(context, row), row);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, value_int(group->count), value_int(group->sum), value_ratio(group->sum, tally.sum),
                   group_mean(group), value_int(group->max), CELL(trace, thread_state, state, group->max_row),
                   trace_str(trace, key_low(group->key)));
    }
    return result;
}

ResultTable *thread_stats_wakers(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"wakeups", UNIT_COUNT},
                                           {"ready_dur", UNIT_DUR, .heading = "then ready"},
                                           {"waker_utid", UNIT_NONE, SHOW_DETAIL},
                                           {"waker_process", .heading = "by process"},
                                           {"waker_pid", .heading = "pid"},
                                           {"waker_tid", .heading = "tid"},
                                           {"waker_thread", .heading = "thread"},
                                           NAMED_THREAD_CELLS_DECL};
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    Tally tally = tally_new(context->arena);
    EACH_STATE(row, context) {
        if (states->waker_utid[row] != NONE)
            tally_add(&tally, pair_key(states->waker_utid[row], states->utid[row]), state_dur(context, row), row);
    }
    tally_sort(&tally, TALLY_BY_COUNT);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    result->columns[result_column(result, "process")].heading = "woke process";
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, value_int(group->count), value_int(group->sum),
                   NAMED_THREAD_CELLS(trace, key_high(group->key)), NAMED_THREAD_CELLS(trace, key_low(group->key)));
    }
    return result;
}

ResultTable *thread_stats_delays(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, .heading = "delay"},
                                           {"cpu", .heading = "for core"},
                                           NAMED_THREAD_CELLS_DECL};
    const ThreadStateTable *states = &context->trace->thread_state;
    IndexVec rows = delays_longest(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        RESULT_ADD(result, value_int(states->ts[row]), value_int(states->dur[row]), value_int(states->home_cpu[row]),
                   NAMED_THREAD_CELLS(context->trace, states->utid[row]));
    }
    return result;
}

const int64_t *thread_stats_cpu_durs(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const ThreadStateTable *states = &trace->thread_state;
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count);
    bool *switched = ARENA_ARRAY(context->arena, bool, trace->source.table.count),
         *sampled = ARENA_ARRAY(context->arena, bool, trace->source.table.count);
    for (uint32_t row = 0; row < states->table.count; row++) {
        if (states->state[row] != STATE_RUNNING) continue;
        uint32_t upid = trace->thread.upid[states->utid[row]];
        switched[trace->process.source_id[upid]] = true;
        if (state_is_chosen(context, row)) durs[upid] += int_or(state_dur(context, row), 0);
    }
    for (uint32_t utid = 0; utid < trace->thread.table.count && !scope_is_timed(&context->scope); utid++) {
        uint32_t upid = trace->thread.upid[utid], source = trace->process.source_id[upid];
        if (switched[source] || trace->thread.sampled_dur[utid] == NULL_INT) continue;
        sampled[source] = true;
        if (scope_has_thread(&context->scope, utid)) durs[upid] += trace->thread.sampled_dur[utid];
    }
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        uint32_t source = trace->process.source_id[upid];
        if (!(switched[source] || sampled[source]) || trace->process.pid[upid] == 0) durs[upid] = NULL_INT;
    }
    return durs;
}
