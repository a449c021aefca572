#include "analysis/dotnet/jit_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"

IndexVec compilations_chosen(const AnalysisContext *context, CompilationFilter filter) {
    const JitTable *jit = &context->trace->jit;
    IndexVec rows = rows_in_scope(context, jit->utid, jit->ts, jit->dur, jit->table.count);
    size_t kept = 0;
    VEC_EACH(const uint32_t, row, rows) {
        if (!filter.only_foreground || !jit->background[*row]) rows.at[kept++] = *row;
    }
    rows.count = kept;
    return rows;
}

/* By row, for those given: the compilation that it lies in, or NONE. */
static const uint32_t *parents_find(const AnalysisContext *context, IndexVec rows) {
    const JitTable *jit = &context->trace->jit;
    uint32_t *parents = ARENA_ARRAY(context->arena, uint32_t, jit->table.count);
    Map latest = {.arena = context->arena};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        parents[row] = NONE;
        if (jit->dur[row] == NULL_INT) continue;
        uint32_t *last = map_at(&latest, 0, jit->utid[row]), *link = last;
        while (*last != NONE && jit->ts[*last] + jit->dur[*last] <= jit->ts[row]) *last = parents[*last];
        /* Of those that start together, the inner one has the earlier row. */
        while (*link != NONE && jit->ts[*link] == jit->ts[row]) link = &parents[*link];
        parents[row] = *link;
        *link = row;
    }
    return parents;
}

const int64_t *compilations_self_durs(const AnalysisContext *context, IndexVec rows) {
    const JitTable *jit = &context->trace->jit;
    if (!scope_is_timed(&context->scope)) return jit->self_dur;
    const uint32_t *parents = parents_find(context, rows);
    int64_t *durs = ARENA_ARRAY(context->arena, int64_t, jit->table.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        int64_t dur = scope_clip(&context->scope, jit->ts[row], jit->dur[row]);
        durs[row] += dur;
        if (parents[row] != NONE) durs[parents[row]] -= dur;
    }
    return durs;
}

Tally compilations_tally(const AnalysisContext *context, CompilationFilter filter, const Str *column) {
    const JitTable *jit = &context->trace->jit;
    IndexVec rows = compilations_chosen(context, filter);
    const int64_t *self_durs = compilations_self_durs(context, rows);
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], key = column ? column[row] : thread_process(context->trace, jit->utid[row]);
        int64_t dur = scope_clip(&context->scope, jit->ts[row], jit->dur[row]), self_dur = self_durs[row];
        Group *group = tally_add(&tally, key, self_dur, row);
        int_accumulate(&group->extra[JIT_IL_SIZE], jit->il_size[row]);
        int_accumulate(&group->extra[JIT_NATIVE_SIZE], jit->native_size[row]);
        int_accumulate(&group->extra[JIT_TOTAL_DUR], dur);
        if (jit->self_dur[row] != NULL_INT)
            int_accumulate(&group->extra[JIT_FOREGROUND_DUR], jit->background[row] ? 0 : self_dur);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

ResultTable *jit_stats_summary(const AnalysisContext *context, CompilationFilter filter) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL,
                                           {"compilations", UNIT_COUNT},
                                           {"self_dur", UNIT_DUR, .heading = "time"},
                                           {"total_dur", UNIT_DUR, SHOW_DETAIL},
                                           {"foreground_dur", UNIT_DUR},
                                           {"foreground_share", UNIT_SHARE, .heading = "of run"},
                                           {"il_size", UNIT_BYTES, .heading = "IL"},
                                           {"native_size", UNIT_BYTES, .heading = "native"}};
    const Trace *trace = context->trace;
    Tally tally = compilations_tally(context, filter, NULL);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        RESULT_ADD(result, PROCESS_CELLS(trace, upid), value_int(group->count), value_int(group->sum),
                   value_int(group->extra[JIT_TOTAL_DUR]), value_int(group->extra[JIT_FOREGROUND_DUR]),
                   value_ratio(group->extra[JIT_FOREGROUND_DUR], run_dur_of(context, upid)),
                   value_int(group->extra[JIT_IL_SIZE]), value_int(group->extra[JIT_NATIVE_SIZE]));
    }
    return result;
}

static ResultTable *totals_by(const AnalysisContext *context, CompilationFilter filter, const char *name,
                              const Str *column) {
    const ResultColumn columns[] = {{"count", UNIT_COUNT},
                                    {"self_dur", UNIT_DUR, .heading = "time"},
                                    {"share", UNIT_SHARE},
                                    {"total_dur", UNIT_DUR, SHOW_DETAIL},
                                    {"foreground_dur", UNIT_DUR},
                                    {"il_size", UNIT_BYTES, .heading = "IL"},
                                    {"native_size", UNIT_BYTES, .heading = "native"},
                                    {name}};
    Tally tally = compilations_tally(context, filter, column);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, value_int(group->count), value_int(group->sum), value_ratio(group->sum, tally.sum),
                   value_int(group->extra[JIT_TOTAL_DUR]), value_int(group->extra[JIT_FOREGROUND_DUR]),
                   value_int(group->extra[JIT_IL_SIZE]), value_int(group->extra[JIT_NATIVE_SIZE]),
                   trace_str(context->trace, key_low(group->key)));
    }
    return result;
}

ResultTable *jit_stats_tiers(const AnalysisContext *context, CompilationFilter filter) {
    return totals_by(context, filter, "tier", context->trace->jit.tier);
}

ResultTable *jit_stats_modules(const AnalysisContext *context, CompilationFilter filter) {
    return totals_by(context, filter, "module", context->trace->jit.module);
}

static ResultTable *compilations_result(const AnalysisContext *context, IndexVec rows) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, .heading = "time"},
                                           {"self_dur", UNIT_DUR, .heading = "own"},
                                           {"pid", UNIT_NONE, SHOW_SEVERAL},
                                           {"tid", UNIT_NONE, SHOW_DETAIL},
                                           {"il_size", UNIT_BYTES, .heading = "IL"},
                                           {"native_size", UNIT_BYTES, .heading = "native"},
                                           {"tier"},
                                           {"background", UNIT_BOOL, SHOW_DETAIL},
                                           {"module", UNIT_NONE, SHOW_DETAIL},
                                           {"method", UNIT_FUNCTION}};
    const Trace *trace = context->trace;
    const JitTable *jit = &trace->jit;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        RESULT_ADD(result, value_int(jit->ts[row]), value_int(jit->dur[row]), value_int(jit->self_dur[row]),
                   thread_pid(trace, jit->utid[row]), thread_tid(trace, jit->utid[row]), value_int(jit->il_size[row]),
                   value_int(jit->native_size[row]), trace_str(trace, jit->tier[row]), value_int(jit->background[row]),
                   trace_str(trace, jit->module[row]), trace_str(trace, jit->method[row]));
    }
    return result;
}

ResultTable *jit_stats_compilations(const AnalysisContext *context, CompilationFilter filter) {
    return compilations_result(context, compilations_chosen(context, filter));
}

ResultTable *jit_stats_slowest(const AnalysisContext *context, CompilationFilter filter) {
    IndexVec rows = compilations_chosen(context, filter);
    rows_sort_descending(context->arena, &rows, context->trace->jit.self_dur);
    return compilations_result(context, rows);
}

ResultTable *jit_stats_intervals(const AnalysisContext *context, CompilationFilter filter, int64_t interval_ns) {
    const JitTable *jit = &context->trace->jit;
    IndexVec rows = compilations_chosen(context, filter);
    const uint32_t *parents = parents_find(context, rows);
    int64_t *outer_durs = ARENA_ARRAY(context->arena, int64_t, jit->table.count);
    for (size_t i = 0; i < rows.count; i++)
        if (parents[rows.at[i]] == NONE) outer_durs[rows.at[i]] = jit->dur[rows.at[i]];
    return intervals_result(context, interval_ns, 0, rows, jit->ts, outer_durs,
                            (ResultColumn){"self_dur", UNIT_DUR, .heading = "time"});
}
