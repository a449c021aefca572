#include "analysis/dotnet/allocation_stats.h"

#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"

IndexVec allocations_chosen(const AnalysisContext *context, AllocationFilter filter) {
    const Trace *trace = context->trace;
    const AllocationTable *allocations = &trace->allocation;
    const TableDecl *decl = allocations->table.decl;
    const char *const *labels = decl->columns[table_find_column(decl, "kind")].labels;
    unsigned allowed = 0, *kinds = ARENA_ARRAY(context->arena, unsigned, trace->process.table.count);
    for (unsigned kind = 0; kind < ALLOCATION_KIND_COUNT; kind++)
        if (!filter.kind || strcmp(filter.kind, labels[kind]) == 0) allowed |= 1u << kind;
    for (uint32_t row = 0; row < allocations->table.count; row++)
        kinds[thread_process(trace, allocations->utid[row])] |= (1u << allocations->kind[row]) & allowed;
    IndexVec rows = rows_in_scope(context, allocations->utid, allocations->ts, NULL, allocations->table.count);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        unsigned has = kinds[thread_process(trace, allocations->utid[rows.at[i]])];
        if ((has & (0 - has)) == 1u << allocations->kind[rows.at[i]]) rows.at[kept++] = rows.at[i];
    }
    rows.count = kept;
    rows_keep_matching(context, &rows, allocations->type, filter.type);
    return rows;
}

typedef enum { BY_PROCESS, BY_THREAD, BY_TYPE, BY_TYPE_AND_STACK, BY_TYPE_AND_LINE } Grouping;

/* The extras are the bytes of each heap. */
static Tally allocations_tally(const AnalysisContext *context, AllocationFilter filter, Grouping by) {
    const AllocationTable *allocations = &context->trace->allocation;
    IndexVec rows = allocations_chosen(context, filter);
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], utid = allocations->utid[row];
        uint64_t key =
            by == BY_PROCESS ? thread_process(context->trace, utid)
            : by == BY_THREAD
                ? utid
                : pair_key(by == BY_TYPE            ? 0
                           : by == BY_TYPE_AND_LINE ? allocations->stack_id[row]
                                                    : stack_merged(&context->trace->stack, allocations->stack_id[row]),
                           allocations->type[row]);
        Group *group = tally_add(&tally, key, allocations->bytes[row], row);
        for (unsigned heap = 0; heap < HEAP_COUNT && allocations->heap[row] != NULL_U8; heap++)
            int_accumulate(&group->extra[heap], heap == allocations->heap[row] ? allocations->bytes[row] : 0);
    }
    arena_release(context->arena, rows.at);
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

Tally allocations_by_process(const AnalysisContext *context, AllocationFilter filter) {
    return allocations_tally(context, filter, BY_PROCESS);
}

Tally allocations_by_type(const AnalysisContext *context, AllocationFilter filter) {
    return allocations_tally(context, filter, BY_TYPE);
}

static const void *stacks_tally(const AnalysisContext *context) {
    Tally *tally = ARENA_NEW(context->arena, Tally);
    *tally = allocations_tally(context, ALL_ALLOCATIONS, BY_TYPE_AND_LINE);
    return tally;
}

Tally allocations_by_stack(const AnalysisContext *context) {
    return *(const Tally *)analysis_once(context, PART(ALLOCATIONS) | PART(STACKS), stacks_tally);
}

#define AMOUNT_CELLS_DECL \
    {"bytes", UNIT_BYTES}, {"share", UNIT_SHARE}, {"large_bytes", UNIT_BYTES}, { \
        "count", UNIT_COUNT, .heading = "events" \
    }
#define AMOUNT_CELLS(group, tally) \
    value_int((group)->sum), value_ratio((group)->sum, (tally).sum), value_int((group)->extra[HEAP_LARGE]), \
        value_int((group)->count)

ResultTable *allocation_stats_summary(const AnalysisContext *context, AllocationFilter filter) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL,
                                           {"kind"},
                                           {"count", UNIT_COUNT, .heading = "events"},
                                           {"bytes", UNIT_BYTES},
                                           {"bytes_per_second", UNIT_BYTES_PER_SECOND, .heading = "rate"},
                                           {"small_bytes", UNIT_BYTES},
                                           {"large_bytes", UNIT_BYTES},
                                           {"pinned_bytes", UNIT_BYTES}};
    const Trace *trace = context->trace;
    Tally tally = allocations_tally(context, filter, BY_PROCESS);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        RESULT_ADD(result, PROCESS_CELLS(trace, upid), CELL(trace, allocation, kind, group->max_row),
                   value_int(group->count), value_int(group->sum),
                   value_per_second(group->sum, run_dur_of(context, upid)), value_int(group->extra[HEAP_SMALL]),
                   value_int(group->extra[HEAP_LARGE]), value_int(group->extra[HEAP_PINNED]));
    }
    return result;
}

ResultTable *allocation_stats_types(const AnalysisContext *context, AllocationFilter filter) {
    static const ResultColumn columns[] = {AMOUNT_CELLS_DECL, {"type"}};
    Tally tally = allocations_tally(context, filter, BY_TYPE);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, AMOUNT_CELLS(group, tally), trace_str(context->trace, key_low(group->key)));
    }
    return result;
}

ResultTable *allocation_stats_threads(const AnalysisContext *context, AllocationFilter filter) {
    static const ResultColumn columns[] = {AMOUNT_CELLS_DECL, THREAD_CELLS_DECL};
    Tally tally = allocations_tally(context, filter, BY_THREAD);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, AMOUNT_CELLS(group, tally), THREAD_CELLS(context->trace, key_low(group->key)));
    }
    return result;
}

ResultTable *allocation_stats_stacks(const AnalysisContext *context, AllocationFilter filter) {
    static const ResultColumn columns[] = {AMOUNT_CELLS_DECL,
                                           {"type"},
                                           {"stack_id", UNIT_NONE, SHOW_DETAIL},
                                           {"own_code", UNIT_NONE, SHOW_DETAIL},
                                           {"stack", UNIT_STACK, .heading = "allocated from"}};
    const Trace *trace = context->trace;
    Tally tally = allocations_tally(context, filter, BY_TYPE_AND_STACK);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        uint32_t stack = key_high(group->key);
        RESULT_ADD(result, AMOUNT_CELLS(group, tally), trace_str(trace, key_low(group->key)), value_id(stack),
                   trace_str(trace, site_function(trace, site_in_own_code(trace, stack))),
                   stack_path(context, site_of_call(trace, stack)));
    }
    return result;
}

ResultTable *allocation_stats_intervals(const AnalysisContext *context, AllocationFilter filter, int64_t interval_ns) {
    const AllocationTable *allocations = &context->trace->allocation;
    return intervals_result(context, interval_ns, 0, allocations_chosen(context, filter), allocations->ts,
                            allocations->bytes, (ResultColumn){"bytes", UNIT_BYTES});
}
