#include "analysis/sched/io_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"

static IndexVec operations_in_scope(const AnalysisContext *context, const char *kind) {
    const IoTable *operations = &context->trace->io;
    IndexVec rows = rows_in_scope(context, operations->utid, operations->ts, operations->dur, operations->table.count);
    rows_keep_matching(context, &rows, operations->kind, kind);
    return rows;
}

static bool is_of_disk(const Trace *trace, uint32_t row) {
    return text_starts_with(trace_text(trace, trace->io.kind[row]), "disk_");
}

IndexVec operations_chosen(const AnalysisContext *context, const char *kind) {
    IndexVec rows = operations_in_scope(context, kind);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (is_of_disk(context->trace, rows.at[i])) rows.at[kept++] = rows.at[i];
    rows.count = kept ? kept : rows.count;
    return rows;
}

IoTotals io_totals(const AnalysisContext *context, const char *kind) {
    const IoTable *operations = &context->trace->io;
    IndexVec rows = operations_chosen(context, kind);
    IoTotals io = {rows.count > 0 && is_of_disk(context->trace, rows.at[0]) ? "disk" : "file", (int64_t)rows.count,
                   NULL_INT, NULL_INT, NULL_INT};
    Coverage busy = {0};
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        coverage_add(context->arena, &busy,
                     (Span){operations->ts[row], operations->ts[row] + int_or(operations->dur[row], 0)});
        int_accumulate(&io.bytes, operations->bytes[row]);
        io.max_dur = MAX(io.max_dur, operations->dur[row]);
    }
    if (io.max_dur != NULL_INT) io.busy_dur = coverage_within(&busy, scope_span(context->trace));
    return io;
}

ResultTable *io_stats_summary(const AnalysisContext *context, const char *kind) {
    static const ResultColumn columns[] = {{"of"},
                                           {"operations", UNIT_COUNT},
                                           {"bytes", UNIT_BYTES},
                                           {"busy_dur", UNIT_DUR},
                                           {"busy_share", UNIT_SHARE},
                                           {"max_dur", UNIT_DUR}};
    IoTotals io = io_totals(context, kind);
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    if (io.count > 0)
        RESULT_ADD(result, value_text(io.of), value_int(io.count), value_int(io.bytes), value_int(io.busy_dur),
                   value_ratio(io.busy_dur, run_dur_of(context, NONE)), value_int(io.max_dur));
    return result;
}

/* By a column, or by process if it is NULL. The first extra is the bytes. */
static Tally operations_tally(const AnalysisContext *context, IndexVec rows, const Str *column) {
    const IoTable *operations = &context->trace->io;
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], key = column ? column[row] : thread_process(context->trace, operations->utid[row]);
        int_accumulate(
            &tally_add(&tally, key, scope_clip(&context->scope, operations->ts[row], operations->dur[row]), row)
                 ->extra[0],
            operations->bytes[row]);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

Tally operations_by_file(const AnalysisContext *context, const char *kind) {
    return operations_tally(context, operations_chosen(context, kind), context->trace->io.path);
}

#define AMOUNT_CELLS_DECL \
    {"count", UNIT_COUNT}, {"bytes", UNIT_BYTES}, {"total_dur", UNIT_DUR, .heading = "time"}, {"mean_dur", UNIT_DUR}, \
    { \
        "max_dur", UNIT_DUR \
    }
#define AMOUNT_CELLS(group) \
    value_int((group)->count), value_int((group)->extra[0]), value_int((group)->sum), group_mean(group), \
        value_int((group)->max)

ResultTable *io_stats_kinds(const AnalysisContext *context, const char *kind) {
    static const ResultColumn columns[] = {AMOUNT_CELLS_DECL, {"kind"}};
    Tally tally = operations_tally(context, operations_in_scope(context, kind), context->trace->io.kind);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, AMOUNT_CELLS(group), trace_str(context->trace, key_low(group->key)));
    }
    return result;
}

ResultTable *io_stats_files(const AnalysisContext *context, const char *kind) {
    static const ResultColumn columns[] = {AMOUNT_CELLS_DECL, {"share", UNIT_SHARE}, {"path", UNIT_PATH}};
    Tally tally = operations_by_file(context, kind);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, AMOUNT_CELLS(group), value_ratio(group->sum, tally.sum),
                   trace_str(context->trace, key_low(group->key)));
    }
    return result;
}

ResultTable *io_stats_processes(const AnalysisContext *context, const char *kind) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL, AMOUNT_CELLS_DECL, {"share", UNIT_SHARE}};
    Tally tally = operations_tally(context, operations_chosen(context, kind), NULL);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, PROCESS_CELLS(context->trace, key_low(group->key)), AMOUNT_CELLS(group),
                   value_ratio(group->sum, tally.sum));
    }
    return result;
}

ResultTable *io_stats_slowest(const AnalysisContext *context, const char *kind) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},         {"dur", UNIT_DUR, .heading = "time"},
                                           {"bytes", UNIT_BYTES},   {"kind"},
                                           NAMED_THREAD_CELLS_DECL, {"path", UNIT_PATH}};
    const Trace *trace = context->trace;
    const IoTable *operations = &trace->io;
    IndexVec rows = operations_in_scope(context, kind);
    rows_sort_descending(context->arena, &rows, operations->dur);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        RESULT_ADD(result, value_int(operations->ts[row]), value_int(operations->dur[row]),
                   value_int(operations->bytes[row]), trace_str(trace, operations->kind[row]),
                   NAMED_THREAD_CELLS(trace, operations->utid[row]), trace_str(trace, operations->path[row]));
    }
    return result;
}

ResultTable *io_stats_intervals(const AnalysisContext *context, const char *kind, int64_t interval_ns) {
    const IoTable *operations = &context->trace->io;
    return intervals_result(context, interval_ns, 0, operations_chosen(context, kind), operations->ts,
                            operations->bytes, (ResultColumn){"bytes", UNIT_BYTES});
}

Tally faults_tally(const AnalysisContext *context, const char *kind) {
    const Trace *trace = context->trace;
    const PageFaultTable *faults = &trace->page_fault;
    IndexVec rows = rows_in_scope(context, faults->utid, faults->ts, faults->dur, faults->table.count);
    rows_keep_matching(context, &rows, faults->kind, kind);
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        Group *group = tally_add(&tally, pair_key(thread_process(trace, faults->utid[row]), faults->kind[row]),
                                 scope_clip(&context->scope, faults->ts[row], faults->dur[row]), row);
        int_accumulate(&group->extra[0], faults->bytes[row]);
        group->count += int_or(faults->count[row], 1) - 1;
        tally.count += int_or(faults->count[row], 1) - 1;
    }
    tally_sort(&tally, TALLY_BY_COUNT);
    tally_sort(&tally, TALLY_BY_SUM);
    return tally;
}

ResultTable *io_stats_faults(const AnalysisContext *context, const char *kind) {
    static const ResultColumn columns[] = {
        PROCESS_CELLS_DECL, {"kind"}, AMOUNT_CELLS_DECL, {"path", UNIT_PATH, .heading = "slowest in"}};
    const Trace *trace = context->trace;
    const PageFaultTable *faults = &trace->page_fault;
    Tally tally = faults_tally(context, kind);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, PROCESS_CELLS(trace, key_high(group->key)), trace_str(trace, key_low(group->key)),
                   AMOUNT_CELLS(group), trace_str(trace, faults->path[group->max_row]));
    }
    return result;
}
