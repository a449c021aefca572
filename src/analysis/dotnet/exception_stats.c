#include "analysis/dotnet/exception_stats.h"

#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "base/units.h"

enum { UNCAUGHT };

IndexVec throws_chosen(const AnalysisContext *context, const char *type) {
    const ExceptionTable *throws = &context->trace->exception;
    IndexVec rows = rows_in_scope(context, throws->utid, throws->ts, throws->dispatch_dur, throws->table.count);
    rows_keep_matching(context, &rows, throws->type, type);
    return rows;
}

static bool stack_rethrows(const Trace *trace, uint32_t stack) {
    enum { MOST_FRAMES = 4 };
    for (int i = 0; i < MOST_FRAMES && stack != NONE; i++, stack = trace->stack.parent_id[stack])
        if (strstr(trace_text(trace, trace->stack.function[stack]), ".ExceptionDispatchInfo.Throw")) return true;
    return false;
}

/* No event links the two. It is the thread's last exception if that is alike, and else the process's last such. */
static const void *origins_find(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const ExceptionTable *throws = &trace->exception;
    Arena *arena = context->arena;
    uint32_t *origins = ARENA_ARRAY(arena, uint32_t, throws->table.count),
             *lasts_plus_1 = ARENA_ARRAY(arena, uint32_t, trace->thread.table.count);
    uint8_t *verdicts_plus_1 = ARENA_ARRAY(arena, uint8_t, trace->stack.table.count);
    bool has_rethrows = false;
    for (uint32_t row = 0; row < throws->table.count; row++) {
        uint32_t stack = throws->stack_id[row];
        if (stack != NONE && !verdicts_plus_1[stack]) verdicts_plus_1[stack] = 1 + stack_rethrows(trace, stack);
        origins[row] = stack != NONE && verdicts_plus_1[stack] > 1 ? NONE : row;
        has_rethrows |= origins[row] == NONE;
    }
    Map firsts = {arena};
    for (uint32_t row = 0; has_rethrows && row < throws->table.count; row++) {
        uint64_t kind = pair_key(throws->type[row], throws->message[row]);
        uint32_t last = lasts_plus_1[throws->utid[row]] - 1,
                 *first = map_at(&firsts, thread_process(trace, throws->utid[row]), kind);
        lasts_plus_1[throws->utid[row]] = row + 1;
        if (origins[row] == row || *first == NONE)
            *first = origins[row] = row;
        else
            origins[row] = last != NONE && pair_key(throws->type[last], throws->message[last]) == kind &&
                                   throws->ts[row] - throws->ts[last] <= NS_PER_MS + int_or(throws->dur[last], 0)
                               ? origins[last]
                               : *first;
    }
    return origins;
}

const uint32_t *throw_origins(const AnalysisContext *context) {
    return analysis_once(context, PART(EXCEPTIONS) | PART(STACKS), origins_find);
}

typedef enum { BY_PROCESS_AND_TYPE, BY_TYPE_AND_STACK } Grouping;

static Tally throws_tally(const AnalysisContext *context, const char *type, Grouping by) {
    const ExceptionTable *throws = &context->trace->exception;
    IndexVec rows = throws_chosen(context, type);
    const uint32_t *origins = by == BY_TYPE_AND_STACK ? throw_origins(context) : NULL;
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], origin = origins ? origins[row] : row;
        uint64_t key = pair_key(origins ? stack_merged(&context->trace->stack, throws->stack_id[origin])
                                        : thread_process(context->trace, throws->utid[row]),
                                throws->type[row]);
        Group *group =
            tally_add(&tally, key, scope_clip(&context->scope, throws->ts[row], throws->dispatch_dur[row]), origin);
        if (throws->caught[row] != NULL_U8) int_accumulate(&group->extra[UNCAUGHT], !throws->caught[row]);
    }
    arena_release(context->arena, rows.at);
    if (origins) tally_sort(&tally, TALLY_BY_COUNT);
    return tally;
}

static const void *all_throws_tally(const AnalysisContext *context) {
    Tally *tally = ARENA_NEW(context->arena, Tally);
    *tally = throws_tally(context, NULL, BY_PROCESS_AND_TYPE);
    return tally;
}

/* `part_of` takes the process or the type from a key that has both. */
static Tally throws_merge(const AnalysisContext *context, const char *type, uint32_t (*part_of)(uint64_t key)) {
    Tally merged = tally_new(context->arena),
          both = type ? throws_tally(context, type, BY_PROCESS_AND_TYPE)
                      : *(const Tally *)analysis_once(context, PART(EXCEPTIONS), all_throws_tally);
    TALLY_EACH(group, both) tally_merge(&merged, part_of(group->key), group);
    tally_sort(&merged, TALLY_BY_COUNT);
    return merged;
}

Tally throws_by_process(const AnalysisContext *context, const char *type) {
    return throws_merge(context, type, key_high);
}

int64_t rethrow_count(const AnalysisContext *context, const char *type) {
    IndexVec rows = throws_chosen(context, type);
    const uint32_t *origins = throw_origins(context);
    int64_t count = 0;
    VEC_EACH(const uint32_t, row, rows) count += origins[*row] != *row;
    return count;
}

Tally throws_by_type(const AnalysisContext *context, const char *type) { return throws_merge(context, type, key_low); }

Tally throws_by_site(const AnalysisContext *context, const char *type) {
    Tally stacks = throws_tally(context, type, BY_TYPE_AND_STACK), sites = tally_new(context->arena);
    TALLY_EACH(group, stacks) {
        Group heaviest = *group; /* so that a site's stack is its most frequent one */
        heaviest.max = group->count;
        Str site = site_function(context->trace, site_of_call(context->trace, key_high(group->key)));
        tally_merge(&sites, pair_key(site, key_low(group->key)), &heaviest);
    }
    tally_sort(&sites, TALLY_BY_COUNT);
    return sites;
}

ResultTable *exception_stats_summary(const AnalysisContext *context, const char *type) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL,
                                           {"throws", UNIT_COUNT},
                                           {"per_second", UNIT_RATE},
                                           {"dispatch_dur", UNIT_DUR},
                                           {"dispatch_share", UNIT_SHARE, .heading = "of run"},
                                           {"uncaught", UNIT_COUNT}};
    const Trace *trace = context->trace;
    Tally tally = throws_by_process(context, type);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        int64_t run_dur = run_dur_of(context, upid);
        RESULT_ADD(result, PROCESS_CELLS(trace, upid), value_int(group->count), value_per_second(group->count, run_dur),
                   value_int(group->sum), value_ratio(group->sum, run_dur), value_int(group->extra[UNCAUGHT]));
    }
    return result;
}

ResultTable *exception_stats_types(const AnalysisContext *context, const char *type) {
    static const ResultColumn columns[] = {{"count", UNIT_COUNT},
                                           {"share", UNIT_SHARE},
                                           {"dispatch_dur", UNIT_DUR},
                                           {"uncaught", UNIT_COUNT},
                                           {"type"},
                                           {"message", .heading = "a message"}};
    const Trace *trace = context->trace;
    Tally tally = throws_by_type(context, type);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, value_int(group->count), value_ratio(group->count, tally.count), value_int(group->sum),
                   value_int(group->extra[UNCAUGHT]), trace_str(trace, key_low(group->key)),
                   trace_str(trace, trace->exception.message[group->max_row]));
    }
    return result;
}

ResultTable *exception_stats_sites(const AnalysisContext *context, const char *type) {
    static const ResultColumn columns[] = {{"count", UNIT_COUNT},
                                           {"share", UNIT_SHARE},
                                           {"dispatch_dur", UNIT_DUR},
                                           {"type"},
                                           {"site", UNIT_NONE, SHOW_DETAIL},
                                           {"own_code", UNIT_NONE, SHOW_DETAIL},
                                           {"stack", UNIT_STACK, .heading = "thrown from"}};
    const Trace *trace = context->trace;
    Tally sites = throws_by_site(context, type);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, sites) {
        uint32_t site = site_of_call(trace, trace->exception.stack_id[group->max_row]);
        RESULT_ADD(result, value_int(group->count), value_ratio(group->count, sites.count), value_int(group->sum),
                   trace_str(trace, key_low(group->key)), trace_str(trace, key_high(group->key)),
                   trace_str(trace, site_function(trace, site_in_own_code(trace, site))), stack_path(context, site));
    }
    return result;
}

typedef struct {
    int64_t counts[3], durs[3]; /* by HandlerKind */
    Str catcher;
} HandlerTotals;

ResultTable *exception_stats_throws(const AnalysisContext *context, const char *type) {
    static const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                           {"ts", UNIT_TS},
                                           {"pid", UNIT_NONE, SHOW_SEVERAL},
                                           {"tid"},
                                           {"dur", UNIT_DUR, .heading = "in all"},
                                           {"dispatch_dur", UNIT_DUR},
                                           {"filters", UNIT_COUNT, SHOW_DETAIL},
                                           {"filter_dur", UNIT_DUR, .heading = "filters"},
                                           {"finallys", UNIT_COUNT, SHOW_DETAIL},
                                           {"finally_dur", UNIT_DUR},
                                           {"catches", UNIT_COUNT, SHOW_DETAIL},
                                           {"catch_dur", UNIT_DUR},
                                           {"caught", UNIT_BOOL, SHOW_DETAIL},
                                           {"caught_in", UNIT_NONE, SHOW_DETAIL},
                                           {"site", UNIT_NONE, SHOW_DETAIL},
                                           {"type"},
                                           {"message"}};
    const Trace *trace = context->trace;
    const ExceptionTable *throws = &trace->exception;
    const ExceptionHandlerTable *handlers = &trace->exception_handler;
    IndexVec rows = throws_chosen(context, type);
    size_t shown = MIN(rows.count, context->limit);
    uint32_t first = shown ? rows.at[0] : 0, span = shown ? rows.at[shown - 1] - first + 1 : 0;
    HandlerTotals *handled = ARENA_ARRAY(context->arena, HandlerTotals, span);
    for (uint32_t row = 0; row < handlers->table.count; row++) {
        if (handlers->exception_id[row] - first >= span) continue;
        HandlerTotals *by = &handled[handlers->exception_id[row] - first];
        uint8_t kind = handlers->kind[row];
        if (by->counts[kind]++ == 0) by->durs[kind] = NULL_INT;
        int_accumulate(&by->durs[kind], handlers->dur[row]);
        if (kind == HANDLER_CATCH) by->catcher = handlers->method[row];
    }
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    result->omitted = rows.count - shown;
    for (size_t i = 0; i < shown; i++) {
        uint32_t row = rows.at[i];
        const HandlerTotals *by = &handled[row - first];
#define HANDLER_CELLS(kind) \
    value_int(throws->caught[row] == NULL_U8 ? NULL_INT : by->counts[kind]), \
        value_int(by->counts[kind] ? by->durs[kind] : NULL_INT)
        RESULT_ADD(result, value_id(row), value_int(throws->ts[row]), thread_pid(trace, throws->utid[row]),
                   thread_tid(trace, throws->utid[row]), value_int(throws->dur[row]),
                   value_int(throws->dispatch_dur[row]), HANDLER_CELLS(HANDLER_FILTER), HANDLER_CELLS(HANDLER_FINALLY),
                   HANDLER_CELLS(HANDLER_CATCH), CELL(trace, exception, caught, row), trace_str(trace, by->catcher),
                   trace_str(trace, site_function(trace, site_of_call(trace, throws->stack_id[row]))),
                   trace_str(trace, throws->type[row]), trace_str(trace, throws->message[row]));
    }
    return result;
}

ResultTable *exception_stats_handlers(const AnalysisContext *context, const char *type) {
    static const ResultColumn columns[] = {{"exception_id", .heading = "throw"},
                                           {"ts", UNIT_TS},
                                           {"dur", UNIT_DUR, .heading = "time"},
                                           {"kind"},
                                           {"type"},
                                           {"method", UNIT_FUNCTION}};
    const Trace *trace = context->trace;
    const ExceptionHandlerTable *handlers = &trace->exception_handler;
    IndexVec rows = throws_chosen(context, type);
    bool *chosen = ARENA_ARRAY(context->arena, bool, trace->exception.table.count);
    bool all = !type && !scope_is_narrowed(&context->scope);
    for (size_t i = 0; i < rows.count; i++) chosen[rows.at[i]] = true;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t row = 0; row < handlers->table.count; row++) {
        uint32_t exception = handlers->exception_id[row];
        if (exception == NONE ? all : chosen[exception])
            RESULT_ADD(result, value_id(exception), value_int(handlers->ts[row]), value_int(handlers->dur[row]),
                       CELL(trace, exception_handler, kind, row),
                       trace_str(trace, exception == NONE ? STR_NULL : trace->exception.type[exception]),
                       trace_str(trace, handlers->method[row]));
    }
    return result;
}

ResultTable *exception_stats_intervals(const AnalysisContext *context, const char *type, int64_t interval_ns) {
    const ExceptionTable *throws = &context->trace->exception;
    return intervals_result(context, interval_ns, NS_PER_SECOND, throws_chosen(context, type), throws->ts,
                            throws->dispatch_dur, (ResultColumn){"dispatch_dur", UNIT_DUR});
}
