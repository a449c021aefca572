#include "analysis/sched/io_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"

static IndexVec operations_in_scope(const Inquiry *inquiry) {
    const IoTable *operations = &inquiry->trace->io;
    IndexVec rows = rows_in_scope(inquiry, operations->utid, operations->ts, operations->dur, operations->table.count);
    rows_keep_matching(inquiry, &rows, operations->kind, inquiry->kind);
    return rows;
}

static bool is_of_disk(const Trace *trace, uint32_t row) {
    return text_starts_with(trace_text(trace, trace->io.kind[row]), "disk_");
}

IndexVec operations_chosen(const Inquiry *inquiry) {
    IndexVec rows = operations_in_scope(inquiry);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (is_of_disk(inquiry->trace, rows.at[i])) rows.at[kept++] = rows.at[i];
    rows.count = kept ? kept : rows.count;
    return rows;
}

Sheet *io_stats_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"of"},
                                          {"operations", UNIT_COUNT},
                                          {"bytes", UNIT_BYTES},
                                          {"busy_dur", UNIT_DUR},
                                          {"busy_share", UNIT_SHARE},
                                          {"max_dur", UNIT_DUR}};
    const IoTable *operations = &inquiry->trace->io;
    IndexVec rows = operations_chosen(inquiry);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, 1);
    Coverage busy = {0};
    int64_t bytes = NULL_INT, max_dur = NULL_INT;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        coverage_add(inquiry->arena, &busy,
                     (Span){operations->ts[row], operations->ts[row] + int_or(operations->dur[row], 0)});
        int_accumulate(&bytes, operations->bytes[row]);
        max_dur = MAX(max_dur, operations->dur[row]);
    }
    Span whole = scope_span(inquiry->trace);
    int64_t busy_dur = max_dur == NULL_INT ? NULL_INT : coverage_within(&busy, whole);
    if (rows.count > 0)
        SHEET_ADD(sheet, value_text(is_of_disk(inquiry->trace, rows.at[0]) ? "disk" : "file"),
                  value_int((int64_t)rows.count), value_int(bytes), value_int(busy_dur),
                  value_ratio(busy_dur, span_dur(whole)), value_int(max_dur));
    return sheet;
}

/* By a column, or by process if it is NULL. The first extra is the bytes. */
static Tally operations_tally(const Inquiry *inquiry, IndexVec rows, const Str *column) {
    const IoTable *operations = &inquiry->trace->io;
    Tally tally = tally_new(inquiry->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], key = column ? column[row] : thread_process(inquiry->trace, operations->utid[row]);
        int_accumulate(
            &tally_add(&tally, key, scope_clip(&inquiry->scope, operations->ts[row], operations->dur[row]), row)
                 ->extra[0],
            operations->bytes[row]);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

#define AMOUNT_CELLS_DECL \
    {"count", UNIT_COUNT}, {"bytes", UNIT_BYTES}, {"total_dur", UNIT_DUR, .heading = "time"}, {"mean_dur", UNIT_DUR}, \
    { \
        "max_dur", UNIT_DUR \
    }
#define AMOUNT_CELLS(group) \
    value_int((group)->count), value_int((group)->extra[0]), value_int((group)->sum), group_mean(group), \
        value_int((group)->max)

Sheet *io_stats_kinds(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {AMOUNT_CELLS_DECL, {"kind"}};
    Tally tally = operations_tally(inquiry, operations_in_scope(inquiry), inquiry->trace->io.kind);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) { SHEET_ADD(sheet, AMOUNT_CELLS(group), trace_str(inquiry->trace, key_low(group->key))); }
    return sheet;
}

Sheet *io_stats_files(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {AMOUNT_CELLS_DECL, {"share", UNIT_SHARE}, {"path", UNIT_PATH}};
    Tally tally = operations_tally(inquiry, operations_chosen(inquiry), inquiry->trace->io.path);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, AMOUNT_CELLS(group), value_ratio(group->sum, tally.sum),
                  trace_str(inquiry->trace, key_low(group->key)));
    }
    return sheet;
}

Sheet *io_stats_processes(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {PROCESS_CELLS_DECL, AMOUNT_CELLS_DECL, {"share", UNIT_SHARE}};
    Tally tally = operations_tally(inquiry, operations_chosen(inquiry), NULL);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, PROCESS_CELLS(inquiry->trace, key_low(group->key)), AMOUNT_CELLS(group),
                  value_ratio(group->sum, tally.sum));
    }
    return sheet;
}

Sheet *io_stats_slowest(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"ts", UNIT_TS},         {"dur", UNIT_DUR, .heading = "time"},
                                          {"bytes", UNIT_BYTES},   {"kind"},
                                          NAMED_THREAD_CELLS_DECL, {"path", UNIT_PATH}};
    const Trace *trace = inquiry->trace;
    const IoTable *operations = &trace->io;
    IndexVec rows = operations_in_scope(inquiry);
    rows_sort_descending(inquiry->arena, &rows, operations->dur);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        SHEET_ADD(sheet, value_int(operations->ts[row]), value_int(operations->dur[row]),
                  value_int(operations->bytes[row]), trace_str(trace, operations->kind[row]),
                  NAMED_THREAD_CELLS(trace, operations->utid[row]), trace_str(trace, operations->path[row]));
    }
    return sheet;
}

Sheet *io_stats_intervals(const Inquiry *inquiry) {
    const IoTable *operations = &inquiry->trace->io;
    return intervals_sheet(inquiry, 0, operations_chosen(inquiry), operations->ts, operations->bytes,
                           (SheetColumn){"bytes", UNIT_BYTES});
}

Sheet *io_stats_faults(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        PROCESS_CELLS_DECL, {"kind"}, AMOUNT_CELLS_DECL, {"path", UNIT_PATH, .heading = "slowest in"}};
    const Trace *trace = inquiry->trace;
    const PageFaultTable *faults = &trace->page_fault;
    IndexVec rows = rows_in_scope(inquiry, faults->utid, faults->ts, faults->dur, faults->table.count);
    rows_keep_matching(inquiry, &rows, faults->kind, inquiry->kind);
    Tally tally = tally_new(inquiry->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        Group *group = tally_add(&tally, pair_key(thread_process(trace, faults->utid[row]), faults->kind[row]),
                                 scope_clip(&inquiry->scope, faults->ts[row], faults->dur[row]), row);
        int_accumulate(&group->extra[0], faults->bytes[row]);
    }
    tally_sort(&tally, TALLY_BY_COUNT);
    tally_sort(&tally, TALLY_BY_SUM);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        SHEET_ADD(sheet, PROCESS_CELLS(trace, key_high(group->key)), trace_str(trace, key_low(group->key)),
                  AMOUNT_CELLS(group), trace_str(trace, faults->path[group->max_row]));
    }
    return sheet;
}
