#include "analysis/dotnet/allocation_stats.h"

#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"

IndexVec allocations_chosen(const Inquiry *inquiry) {
    const Trace *trace = inquiry->trace;
    const AllocationTable *allocations = &trace->allocation;
    const TableDecl *decl = allocations->table.decl;
    const char *const *labels = decl->columns[table_find_column(decl, "kind")].labels;
    unsigned allowed = 0, *kinds = ARENA_ARRAY(inquiry->arena, unsigned, trace->process.table.count);
    for (unsigned kind = 0; kind < ALLOCATION_KIND_COUNT; kind++)
        if (!inquiry->kind || strcmp(inquiry->kind, labels[kind]) == 0) allowed |= 1u << kind;
    for (uint32_t row = 0; row < allocations->table.count; row++)
        kinds[thread_process(trace, allocations->utid[row])] |= (1u << allocations->kind[row]) & allowed;
    IndexVec rows = rows_in_scope(inquiry, allocations->utid, allocations->ts, NULL, allocations->table.count);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        unsigned has = kinds[thread_process(trace, allocations->utid[rows.at[i]])];
        if ((has & (0 - has)) == 1u << allocations->kind[rows.at[i]]) rows.at[kept++] = rows.at[i];
    }
    rows.count = kept;
    rows_keep_matching(inquiry, &rows, allocations->type, inquiry->type);
    return rows;
}

typedef enum { BY_PROCESS, BY_THREAD, BY_TYPE, BY_TYPE_AND_STACK } Grouping;

/* The extras are the bytes of each heap. */
static Tally allocations_tally(const Inquiry *inquiry, Grouping by) {
    const AllocationTable *allocations = &inquiry->trace->allocation;
    IndexVec rows = allocations_chosen(inquiry);
    Tally tally = tally_new(inquiry->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], utid = allocations->utid[row];
        uint64_t key = by == BY_PROCESS ? thread_process(inquiry->trace, utid)
                       : by == BY_THREAD
                           ? utid
                           : pair_key(allocations->type[row], by == BY_TYPE ? 0 : allocations->stack_id[row]);
        Group *group = tally_add(&tally, key, allocations->bytes[row], row);
        for (unsigned heap = 0; heap < HEAP_COUNT && allocations->heap[row] != NULL_U8; heap++)
            int_accumulate(&group->extra[heap], heap == allocations->heap[row] ? allocations->bytes[row] : 0);
    }
    arena_release(inquiry->arena, rows.at);
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

#define AMOUNT_CELLS_DECL \
    {"bytes", UNIT_BYTES}, {"share", UNIT_SHARE}, {"large_bytes", UNIT_BYTES}, { \
        "count", UNIT_COUNT, .heading = "events" \
    }
#define AMOUNT_CELLS(group, tally) \
    value_int((group)->sum), value_ratio((group)->sum, (tally).sum), value_int((group)->extra[HEAP_LARGE]), \
        value_int((group)->count)

Sheet *allocation_stats_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {PROCESS_CELLS_DECL,
                                          {"kind"},
                                          {"count", UNIT_COUNT, .heading = "events"},
                                          {"bytes", UNIT_BYTES},
                                          {"bytes_per_second", UNIT_BYTES_PER_SECOND, .heading = "rate"},
                                          {"small_bytes", UNIT_BYTES},
                                          {"large_bytes", UNIT_BYTES},
                                          {"pinned_bytes", UNIT_BYTES}};
    const Trace *trace = inquiry->trace;
    Tally tally = allocations_tally(inquiry, BY_PROCESS);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        SHEET_ADD(sheet, PROCESS_CELLS(trace, upid), cell_of(trace, TABLE_ALLOCATION, "kind", group->max_row),
                  value_int(group->count), value_int(group->sum),
                  value_per_second(group->sum, span_dur(scope_process_span(trace, upid))),
                  value_int(group->extra[HEAP_SMALL]), value_int(group->extra[HEAP_LARGE]),
                  value_int(group->extra[HEAP_PINNED]));
    }
    return sheet;
}

Sheet *allocation_stats_types(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {AMOUNT_CELLS_DECL, {"type"}};
    Tally tally = allocations_tally(inquiry, BY_TYPE);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, AMOUNT_CELLS(group, tally), trace_str(inquiry->trace, key_high(group->key)));
    }
    return sheet;
}

Sheet *allocation_stats_threads(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {AMOUNT_CELLS_DECL, THREAD_CELLS_DECL};
    Tally tally = allocations_tally(inquiry, BY_THREAD);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, AMOUNT_CELLS(group, tally), THREAD_CELLS(inquiry->trace, key_low(group->key)));
    }
    return sheet;
}

Sheet *allocation_stats_stacks(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {AMOUNT_CELLS_DECL,
                                          {"type"},
                                          {"stack_id", UNIT_NONE, SHOW_DETAIL},
                                          {"own_code", UNIT_NONE, SHOW_DETAIL},
                                          {"stack", UNIT_STACK, .heading = "allocated from"}};
    const Trace *trace = inquiry->trace;
    Tally tally = allocations_tally(inquiry, BY_TYPE_AND_STACK);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        uint32_t stack = key_low(group->key);
        SHEET_ADD(sheet, AMOUNT_CELLS(group, tally), trace_str(trace, key_high(group->key)), value_id(stack),
                  trace_str(trace, site_function(trace, site_in_own_code(trace, stack))),
                  stack_path(inquiry, site_of_call(trace, stack)));
    }
    return sheet;
}

Sheet *allocation_stats_intervals(const Inquiry *inquiry) {
    const AllocationTable *allocations = &inquiry->trace->allocation;
    return intervals_sheet(inquiry, 0, allocations_chosen(inquiry), allocations->ts, allocations->bytes,
                           (SheetColumn){"bytes", UNIT_BYTES});
}
