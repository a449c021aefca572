#include "analysis/waits/lock_stats.h"

#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"

static uint32_t row_add(ContentionTable *rows, int64_t ts, int64_t dur, uint32_t utid, int64_t lock, uint32_t owner,
                        uint32_t stack) {
    uint32_t row = contention_add(rows);
    rows->ts[row] = ts;
    rows->dur[row] = dur;
    rows->utid[row] = utid;
    rows->lock[row] = lock;
    rows->owner_utid[row] = owner;
    rows->stack_id[row] = stack;
    return row;
}

const ContentionTable *lock_waits_table(const AnalysisContext *context) {
    const ContentionTable *told = &context->trace->contention;
    const WaitTable *seen = &context->trace->wait;
    ContentionTable *all = ARENA_NEW(context->arena, ContentionTable);
    all->table = (Table){&table_decls[TABLE_CONTENTION], context->arena};
    uint32_t next = 0;
    for (uint32_t row = 0; row <= seen->table.count; row++) {
        bool is_last = row == seen->table.count;
        if (is_last && all->table.count == 0) return told;
        if (!is_last && (seen->kind[row] != CAUSE_LOCK || seen->contention_id[row] != NONE)) continue;
        for (; next < told->table.count && (is_last || told->ts[next] <= seen->ts[row]); next++) {
            uint32_t copy = row_add(all, told->ts[next], told->dur[next], told->utid[next], told->lock[next],
                                    told->owner_utid[next], told->stack_id[next]);
            all->lock_type[copy] = told->lock_type[next];
        }
        if (!is_last)
            row_add(all, seen->ts[row], seen->dur[row], seen->utid[row], seen->address[row], seen->blocker_utid[row],
                    seen->stack_id[row]);
    }
    return all;
}

IndexVec lock_waits_chosen(const AnalysisContext *context, const ContentionTable *waits) {
    return rows_in_scope(context, waits->utid, waits->ts, waits->dur, waits->table.count);
}

typedef enum { BY_PROCESS, BY_LOCK, BY_STACK, BY_OWNER } Grouping;

/* Locks that have no address are told apart by the function that takes them. */
static uint64_t lock_key(const Trace *trace, const ContentionTable *waits, uint32_t row) {
    return waits->lock[row] != NULL_INT
               ? (uint64_t)waits->lock[row]
               : ~(uint64_t)site_function(trace, site_in_own_code(trace, waits->stack_id[row]));
}

static Tally waits_tally(const AnalysisContext *context, Grouping by) {
    const ContentionTable *waits = lock_waits_table(context);
    IndexVec rows = lock_waits_chosen(context, waits);
    Tally tally = tally_new(context->arena);
    Map first_waits = {.arena =
                           context->arena}; /* numbers each lock, since an address means nothing outside its process */
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], upid = thread_process(context->trace, waits->utid[row]);
        uint32_t *lock = map_at(&first_waits, upid, by == BY_LOCK ? lock_key(context->trace, waits, row) : 0);
        *lock = MIN(*lock, row);
        const uint32_t keys[] = {upid, *lock, stack_merged(&context->trace->stack, waits->stack_id[row]),
                                 waits->owner_utid[row]};
        tally_add(&tally, keys[by], scope_clip(&context->scope, waits->ts[row], waits->dur[row]), row);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

Tally lock_waits_by_process(const AnalysisContext *context) { return waits_tally(context, BY_PROCESS); }

Tally lock_waits_by_site(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    Tally stacks = waits_tally(context, BY_STACK), sites = tally_new(context->arena);
    TALLY_EACH(group, stacks) {
        tally_merge(&sites, site_function(trace, site_in_own_code(trace, key_low(group->key))), group);
    }
    tally_sort(&sites, TALLY_BY_SUM);
    return sites;
}

IndexVec lock_waits_longest(const AnalysisContext *context) {
    const ContentionTable *waits = lock_waits_table(context);
    IndexVec rows = lock_waits_chosen(context, waits);
    rows_sort_descending(context->arena, &rows, waits->dur);
    return rows;
}

#define WAIT_CELLS_DECL \
    {"waits", UNIT_COUNT}, {"wait_dur", UNIT_DUR, .heading = "waited"}, {"mean_dur", UNIT_DUR}, { "max_dur", UNIT_DUR }
#define WAIT_CELLS(group) value_int((group)->count), value_int((group)->sum), group_mean(group), value_int((group)->max)

ResultTable *lock_stats_summary(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        PROCESS_CELLS_DECL, WAIT_CELLS_DECL, {"wait_share", UNIT_SHARE, .heading = "of run"}};
    const Trace *trace = context->trace;
    Tally tally = waits_tally(context, BY_PROCESS);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        RESULT_ADD(result, PROCESS_CELLS(trace, upid), WAIT_CELLS(group),
                   value_ratio(group->sum, run_dur_of(context, upid)));
    }
    return result;
}

static Value own_code(const Trace *trace, uint32_t stack) {
    return trace_str(trace, site_function(trace, site_in_own_code(trace, stack)));
}

ResultTable *lock_stats_locks(const AnalysisContext *context) {
    static const ResultColumn columns[] = {WAIT_CELLS_DECL,
                                           {"share", UNIT_SHARE},
                                           {"pid", UNIT_NONE, SHOW_SEVERAL},
                                           {"lock", UNIT_ADDRESS},
                                           {"own_code", UNIT_FUNCTION, .heading = "longest wait in"},
                                           {"lock_type", .heading = "class"}};
    const Trace *trace = context->trace;
    const ContentionTable *waits = lock_waits_table(context);
    Tally tally = waits_tally(context, BY_LOCK);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, WAIT_CELLS(group), value_ratio(group->sum, tally.sum),
                   thread_pid(trace, waits->utid[group->max_row]), value_int(waits->lock[group->max_row]),
                   own_code(trace, waits->stack_id[group->max_row]),
                   trace_str(trace, waits->lock_type[group->max_row]));
    }
    return result;
}

ResultTable *lock_stats_sites(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        WAIT_CELLS_DECL, {"share", UNIT_SHARE}, {"own_code", UNIT_FUNCTION, .heading = "waited in"}};
    const Trace *trace = context->trace;
    Tally sites = lock_waits_by_site(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, sites) {
        RESULT_ADD(result, WAIT_CELLS(group), value_ratio(group->sum, sites.sum),
                   trace_str(trace, key_low(group->key)));
    }
    return result;
}

ResultTable *lock_stats_stacks(const AnalysisContext *context) {
    static const ResultColumn columns[] = {WAIT_CELLS_DECL,
                                           {"share", UNIT_SHARE},
                                           {"stack_id", UNIT_NONE, SHOW_DETAIL},
                                           {"own_code", UNIT_NONE, SHOW_DETAIL},
                                           {"stack", UNIT_STACK, .heading = "waited in"}};
    Tally tally = waits_tally(context, BY_STACK);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        if (key_low(group->key) != NONE || tally.groups.count > 1)
            RESULT_ADD(result, WAIT_CELLS(group), value_ratio(group->sum, tally.sum), value_id(key_low(group->key)),
                       own_code(context->trace, key_low(group->key)),
                       stack_path(context, site_of_call(context->trace, key_low(group->key))));
    }
    return result;
}

ResultTable *lock_stats_owners(const AnalysisContext *context) {
    static const ResultColumn columns[] = {WAIT_CELLS_DECL, {"share", UNIT_SHARE}, THREAD_CELLS_DECL};
    Tally tally = waits_tally(context, BY_OWNER);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        if (key_low(group->key) != NONE || tally.groups.count > 1)
            RESULT_ADD(result, WAIT_CELLS(group), value_ratio(group->sum, tally.sum),
                       THREAD_CELLS(context->trace, key_low(group->key)));
    }
    return result;
}

ResultTable *lock_stats_longest(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        {"ts", UNIT_TS},        {"dur", UNIT_DUR, .heading = "waited"}, THREAD_CELLS_DECL,
        {"lock", UNIT_ADDRESS}, {"owner_tid", .heading = "owner"},      {"own_code", UNIT_FUNCTION, .heading = "in"}};
    const Trace *trace = context->trace;
    const ContentionTable *waits = lock_waits_table(context);
    IndexVec rows = lock_waits_longest(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        RESULT_ADD(result, value_int(waits->ts[row]), value_int(waits->dur[row]), THREAD_CELLS(trace, waits->utid[row]),
                   value_int(waits->lock[row]), thread_tid(trace, waits->owner_utid[row]),
                   own_code(trace, waits->stack_id[row]));
    }
    return result;
}

Tally lock_holds_tally(const AnalysisContext *context) {
    const LockHoldTable *holds = &context->trace->lock_hold;
    IndexVec rows = rows_in_scope(context, holds->utid, holds->ts, holds->dur, holds->table.count);
    Tally tally = tally_new(context->arena);
    Map firsts = {.arena = context->arena};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], *first = map_at(&firsts, holds->utid[row], (uint64_t)holds->lock[row]);
        *first = MIN(*first, row);
        if (holds->outer[row] == NONE)
            tally_add(&tally, *first, scope_clip(&context->scope, holds->ts[row], holds->dur[row]), row);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

ResultTable *lock_stats_holds(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"holds", UNIT_COUNT},  {"hold_dur", UNIT_DUR, .heading = "held"},
                                           {"mean_dur", UNIT_DUR}, {"max_dur", UNIT_DUR},
                                           {"lock", UNIT_ADDRESS}, THREAD_CELLS_DECL};
    const LockHoldTable *holds = &context->trace->lock_hold;
    Tally tally = lock_holds_tally(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, WAIT_CELLS(group), value_int(holds->lock[group->max_row]),
                   THREAD_CELLS(context->trace, holds->utid[group->max_row]));
    }
    return result;
}

ResultTable *lock_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    const ContentionTable *waits = lock_waits_table(context);
    return intervals_result(context, interval_ns, 0, lock_waits_chosen(context, waits), waits->ts, waits->dur,
                            (ResultColumn){"wait_dur", UNIT_DUR, .heading = "waited"});
}
