#include "analysis/dotnet/jit_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"

enum { IL_SIZE, NATIVE_SIZE, FOREGROUND_DUR, TOTAL_DUR };

IndexVec compilations_chosen(const Inquiry *inquiry) {
    const JitTable *jit = &inquiry->trace->jit;
    return rows_in_scope(inquiry, jit->utid, jit->ts, jit->dur, jit->table.count);
}

/* By row, for those given: the compilation that it lies in, or NONE. */
static const uint32_t *parents_find(const Inquiry *inquiry, IndexVec rows) {
    const JitTable *jit = &inquiry->trace->jit;
    uint32_t *parents = ARENA_ARRAY(inquiry->arena, uint32_t, jit->table.count);
    Map latest = {.arena = inquiry->arena};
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

const int64_t *compilations_self_durs(const Inquiry *inquiry, IndexVec rows) {
    const JitTable *jit = &inquiry->trace->jit;
    if (!scope_is_timed(&inquiry->scope)) return jit->self_dur;
    const uint32_t *parents = parents_find(inquiry, rows);
    int64_t *durs = ARENA_ARRAY(inquiry->arena, int64_t, jit->table.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        int64_t dur = scope_clip(&inquiry->scope, jit->ts[row], jit->dur[row]);
        durs[row] += dur;
        if (parents[row] != NONE) durs[parents[row]] -= dur;
    }
    return durs;
}

/* By the values of a column, or by process if it is NULL. */
static Tally compilations_tally(const Inquiry *inquiry, const Str *column) {
    const JitTable *jit = &inquiry->trace->jit;
    IndexVec rows = compilations_chosen(inquiry);
    const int64_t *self_durs = compilations_self_durs(inquiry, rows);
    Tally tally = tally_new(inquiry->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], key = column ? column[row] : thread_process(inquiry->trace, jit->utid[row]);
        int64_t dur = scope_clip(&inquiry->scope, jit->ts[row], jit->dur[row]), self_dur = self_durs[row];
        Group *group = tally_add(&tally, key, self_dur, row);
        int_accumulate(&group->extra[IL_SIZE], jit->il_size[row]);
        int_accumulate(&group->extra[NATIVE_SIZE], jit->native_size[row]);
        int_accumulate(&group->extra[TOTAL_DUR], dur);
        if (jit->self_dur[row] != NULL_INT)
            int_accumulate(&group->extra[FOREGROUND_DUR], jit->background[row] ? 0 : self_dur);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

Sheet *jit_stats_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {PROCESS_CELLS_DECL,
                                          {"compilations", UNIT_COUNT},
                                          {"self_dur", UNIT_DUR, .heading = "time"},
                                          {"total_dur", UNIT_DUR, SHOW_DETAIL},
                                          {"foreground_dur", UNIT_DUR},
                                          {"foreground_share", UNIT_SHARE, .heading = "of run"},
                                          {"il_size", UNIT_BYTES, .heading = "IL"},
                                          {"native_size", UNIT_BYTES, .heading = "native"}};
    const Trace *trace = inquiry->trace;
    Tally tally = compilations_tally(inquiry, NULL);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        SHEET_ADD(sheet, PROCESS_CELLS(trace, upid), value_int(group->count), value_int(group->sum),
                  value_int(group->extra[TOTAL_DUR]), value_int(group->extra[FOREGROUND_DUR]),
                  value_ratio(group->extra[FOREGROUND_DUR], span_dur(scope_process_span(trace, upid))),
                  value_int(group->extra[IL_SIZE]), value_int(group->extra[NATIVE_SIZE]));
    }
    return sheet;
}

static Sheet *totals_by(const Inquiry *inquiry, const char *name, const Str *column) {
    const SheetColumn columns[] = {{"count", UNIT_COUNT},
                                   {"self_dur", UNIT_DUR, .heading = "time"},
                                   {"share", UNIT_SHARE},
                                   {"total_dur", UNIT_DUR, SHOW_DETAIL},
                                   {"foreground_dur", UNIT_DUR},
                                   {"il_size", UNIT_BYTES, .heading = "IL"},
                                   {"native_size", UNIT_BYTES, .heading = "native"},
                                   {name}};
    Tally tally = compilations_tally(inquiry, column);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, value_int(group->count), value_int(group->sum), value_ratio(group->sum, tally.sum),
                  value_int(group->extra[TOTAL_DUR]), value_int(group->extra[FOREGROUND_DUR]),
                  value_int(group->extra[IL_SIZE]), value_int(group->extra[NATIVE_SIZE]),
                  trace_str(inquiry->trace, key_low(group->key)));
    }
    return sheet;
}

Sheet *jit_stats_tiers(const Inquiry *inquiry) { return totals_by(inquiry, "tier", inquiry->trace->jit.tier); }

Sheet *jit_stats_modules(const Inquiry *inquiry) { return totals_by(inquiry, "module", inquiry->trace->jit.module); }

static Sheet *compilations_sheet(const Inquiry *inquiry, IndexVec rows) {
    static const SheetColumn columns[] = {{"ts", UNIT_TS},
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
    const Trace *trace = inquiry->trace;
    const JitTable *jit = &trace->jit;
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        SHEET_ADD(sheet, value_int(jit->ts[row]), value_int(jit->dur[row]), value_int(jit->self_dur[row]),
                  thread_pid(trace, jit->utid[row]), thread_tid(trace, jit->utid[row]), value_int(jit->il_size[row]),
                  value_int(jit->native_size[row]), trace_str(trace, jit->tier[row]), value_int(jit->background[row]),
                  trace_str(trace, jit->module[row]), trace_str(trace, jit->method[row]));
    }
    return sheet;
}

Sheet *jit_stats_compilations(const Inquiry *inquiry) {
    return compilations_sheet(inquiry, compilations_chosen(inquiry));
}

Sheet *jit_stats_slowest(const Inquiry *inquiry) {
    IndexVec rows = compilations_chosen(inquiry);
    rows_sort_descending(inquiry->arena, &rows, inquiry->trace->jit.self_dur);
    return compilations_sheet(inquiry, rows);
}

Sheet *jit_stats_intervals(const Inquiry *inquiry) {
    const JitTable *jit = &inquiry->trace->jit;
    IndexVec rows = compilations_chosen(inquiry);
    const uint32_t *parents = parents_find(inquiry, rows);
    int64_t *outer_durs = ARENA_ARRAY(inquiry->arena, int64_t, jit->table.count);
    for (size_t i = 0; i < rows.count; i++)
        if (parents[rows.at[i]] == NONE) outer_durs[rows.at[i]] = jit->dur[rows.at[i]];
    return intervals_sheet(inquiry, 0, rows, jit->ts, outer_durs,
                           (SheetColumn){"self_dur", UNIT_DUR, .heading = "time"});
}
