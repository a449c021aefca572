#include "analysis/dotnet/lock_stats.h"

#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"

IndexVec lock_waits_chosen(const Inquiry *inquiry) {
    const ContentionTable *waits = &inquiry->trace->contention;
    return rows_in_scope(inquiry, waits->utid, waits->ts, waits->dur, waits->table.count);
}

typedef enum { BY_PROCESS, BY_LOCK, BY_STACK, BY_OWNER } Grouping;

static Tally waits_tally(const Inquiry *inquiry, Grouping by) {
    const ContentionTable *waits = &inquiry->trace->contention;
    IndexVec rows = lock_waits_chosen(inquiry);
    Tally tally = tally_new(inquiry->arena);
    Map first_waits = {.arena =
                           inquiry->arena}; /* numbers each lock, since an address means nothing outside its process */
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], upid = thread_process(inquiry->trace, waits->utid[row]);
        uint32_t *lock = map_at(&first_waits, upid, by == BY_LOCK ? (uint64_t)waits->lock[row] : 0);
        *lock = MIN(*lock, row);
        const uint32_t keys[] = {upid, *lock, waits->stack_id[row], waits->owner_utid[row]};
        tally_add(&tally, keys[by], scope_clip(&inquiry->scope, waits->ts[row], waits->dur[row]), row);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

#define WAIT_CELLS_DECL \
    {"waits", UNIT_COUNT}, {"wait_dur", UNIT_DUR, .heading = "waited"}, {"mean_dur", UNIT_DUR}, { "max_dur", UNIT_DUR }
#define WAIT_CELLS(group) value_int((group)->count), value_int((group)->sum), group_mean(group), value_int((group)->max)

Sheet *lock_stats_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        PROCESS_CELLS_DECL, WAIT_CELLS_DECL, {"wait_share", UNIT_SHARE, .heading = "of run"}};
    const Trace *trace = inquiry->trace;
    Tally tally = waits_tally(inquiry, BY_PROCESS);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        SHEET_ADD(sheet, PROCESS_CELLS(trace, upid), WAIT_CELLS(group),
                  value_ratio(group->sum, span_dur(scope_process_span(trace, upid))));
    }
    return sheet;
}

static Value own_code(const Trace *trace, uint32_t row) {
    return trace_str(trace, site_function(trace, site_in_own_code(trace, trace->contention.stack_id[row])));
}

Sheet *lock_stats_locks(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {WAIT_CELLS_DECL,
                                          {"share", UNIT_SHARE},
                                          {"pid", UNIT_NONE, SHOW_SEVERAL},
                                          {"lock", UNIT_ADDRESS},
                                          {"own_code", UNIT_FUNCTION, .heading = "longest wait in"}};
    const Trace *trace = inquiry->trace;
    Tally tally = waits_tally(inquiry, BY_LOCK);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, WAIT_CELLS(group), value_ratio(group->sum, tally.sum),
                  thread_pid(trace, trace->contention.utid[group->max_row]),
                  value_int(trace->contention.lock[group->max_row]), own_code(trace, group->max_row));
    }
    return sheet;
}

Sheet *lock_stats_sites(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        WAIT_CELLS_DECL, {"share", UNIT_SHARE}, {"own_code", UNIT_FUNCTION, .heading = "waited in"}};
    const Trace *trace = inquiry->trace;
    Tally stacks = waits_tally(inquiry, BY_STACK), sites = tally_new(inquiry->arena);
    TALLY_EACH(group, stacks) {
        tally_merge(&sites, site_function(trace, site_in_own_code(trace, key_low(group->key))), group);
    }
    tally_sort(&sites, TALLY_BY_SUM);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, sites) {
        SHEET_ADD(sheet, WAIT_CELLS(group), value_ratio(group->sum, sites.sum), trace_str(trace, key_low(group->key)));
    }
    return sheet;
}

Sheet *lock_stats_stacks(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {WAIT_CELLS_DECL,
                                          {"share", UNIT_SHARE},
                                          {"stack_id", UNIT_NONE, SHOW_DETAIL},
                                          {"own_code", UNIT_NONE, SHOW_DETAIL},
                                          {"stack", UNIT_STACK, .heading = "waited in"}};
    Tally tally = waits_tally(inquiry, BY_STACK);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        if (key_low(group->key) != NONE || tally.groups.count > 1)
            SHEET_ADD(sheet, WAIT_CELLS(group), value_ratio(group->sum, tally.sum), value_id(key_low(group->key)),
                      own_code(inquiry->trace, group->max_row),
                      stack_path(inquiry, site_of_call(inquiry->trace, key_low(group->key))));
    }
    return sheet;
}

Sheet *lock_stats_owners(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {WAIT_CELLS_DECL, {"share", UNIT_SHARE}, THREAD_CELLS_DECL};
    Tally tally = waits_tally(inquiry, BY_OWNER);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        if (key_low(group->key) != NONE || tally.groups.count > 1)
            SHEET_ADD(sheet, WAIT_CELLS(group), value_ratio(group->sum, tally.sum),
                      THREAD_CELLS(inquiry->trace, key_low(group->key)));
    }
    return sheet;
}

Sheet *lock_stats_longest(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        {"ts", UNIT_TS},        {"dur", UNIT_DUR, .heading = "waited"}, THREAD_CELLS_DECL,
        {"lock", UNIT_ADDRESS}, {"owner_tid", .heading = "owner"},      {"own_code", UNIT_FUNCTION, .heading = "in"}};
    const Trace *trace = inquiry->trace;
    const ContentionTable *waits = &trace->contention;
    IndexVec rows = lock_waits_chosen(inquiry);
    rows_sort_descending(inquiry->arena, &rows, waits->dur);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        SHEET_ADD(sheet, value_int(waits->ts[row]), value_int(waits->dur[row]), THREAD_CELLS(trace, waits->utid[row]),
                  value_int(waits->lock[row]), thread_tid(trace, waits->owner_utid[row]), own_code(trace, row));
    }
    return sheet;
}

Sheet *lock_stats_holds(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"holds", UNIT_COUNT},  {"hold_dur", UNIT_DUR, .heading = "held"},
                                          {"mean_dur", UNIT_DUR}, {"max_dur", UNIT_DUR},
                                          {"lock", UNIT_ADDRESS}, THREAD_CELLS_DECL};
    const LockHoldTable *holds = &inquiry->trace->lock_hold;
    IndexVec rows = rows_in_scope(inquiry, holds->utid, holds->ts, holds->dur, holds->table.count);
    Tally tally = tally_new(inquiry->arena);
    Map firsts = {.arena = inquiry->arena};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], *first = map_at(&firsts, holds->utid[row], (uint64_t)holds->lock[row]);
        *first = MIN(*first, row);
        if (holds->outer[row] == NONE)
            tally_add(&tally, *first, scope_clip(&inquiry->scope, holds->ts[row], holds->dur[row]), row);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, WAIT_CELLS(group), value_int(holds->lock[group->max_row]),
                  THREAD_CELLS(inquiry->trace, holds->utid[group->max_row]));
    }
    return sheet;
}

Sheet *lock_stats_intervals(const Inquiry *inquiry) {
    const ContentionTable *waits = &inquiry->trace->contention;
    return intervals_sheet(inquiry, 0, lock_waits_chosen(inquiry), waits->ts, waits->dur,
                           (SheetColumn){"wait_dur", UNIT_DUR, .heading = "waited"});
}
