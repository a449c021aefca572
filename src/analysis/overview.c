#include "analysis/overview.h"

#include "analysis/sched/thread_stats.h"
#include "analysis/tally.h"
#include "base/units.h"

TraceTotals trace_totals(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    TraceTotals totals = {scope_span(trace), .events = NULL_INT};
    int64_t wall_ns = NULL_INT;
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        totals.processes += scope_has_process(&context->scope, upid);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        totals.threads += scope_has_thread(&context->scope, utid);
    for (uint32_t source = 0; source < trace->source.table.count; source++) {
        int_accumulate(&totals.events, trace->source.event_count[source]);
        if (wall_ns == NULL_INT && trace->source.wall_start_ts[source] != NULL_INT)
            wall_ns = trace->source.wall_start_ts[source] + (totals.span.start_ts - trace->source.start_ts[source]);
    }
    if (wall_ns >= 0) totals.started = text_format(context->arena, "%s", label_utc(wall_ns / NS_PER_SECOND, 0).text);
    return totals;
}

ResultTable *overview_trace(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"start_ts", UNIT_TS},   {"dur", UNIT_DUR},         {"started"},
                                           {"sources", UNIT_COUNT}, {"processes", UNIT_COUNT}, {"threads", UNIT_COUNT},
                                           {"events", UNIT_COUNT}};
    TraceTotals totals = trace_totals(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    RESULT_ADD(result, value_int(totals.span.start_ts), value_int(span_dur(totals.span)), value_text(totals.started),
               value_int(context->trace->source.table.count), value_int(totals.processes), value_int(totals.threads),
               value_int(totals.events));
    return result;
}

ResultTable *overview_sources(const AnalysisContext *context) {
    ResultTable *result = result_of_table(context->arena, context->trace, TABLE_SOURCE, context->limit);
    static const char *const details[] = {"id",    "start_ts",     "end_ts",     "wall_start_ts",
                                          "clock", "clock_offset", "utc_offset", "recording_id"};
    for (size_t i = 0; i < COUNT_OF(details); i++)
        result->columns[result_column(result, details[i])].show = SHOW_DETAIL;
    static const char *const headings[][2] = {
        {"format_version", "version"}, {"pointer_size", "pointer"}, {"cpu_count", "cores"}, {"event_count", "events"}};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        result->columns[result_column(result, headings[i][0])].heading = headings[i][1];
    return result;
}

ResultTable *overview_health(const AnalysisContext *context) {
    return result_of_table(context->arena, context->trace, TABLE_HEALTH, SIZE_MAX);
}

ResultTable *overview_findings(const AnalysisContext *context) {
    return result_of_table(context->arena, context->trace, TABLE_FINDING, context->limit);
}

ResultTable *overview_losses(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"ts", UNIT_TS},
                                           {"dur", UNIT_DUR},
                                           {"source_id", UNIT_NONE, SHOW_DETAIL},
                                           {"tid"},
                                           {"cpu", .heading = "core"},
                                           {"count", UNIT_COUNT, .heading = "events"},
                                           {"buffers", UNIT_COUNT}};
    const Trace *trace = context->trace;
    const LossTable *losses = &trace->loss;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t row = 0; row < losses->table.count; row++)
        if (scope_has_source(&context->scope, losses->source_id[row]) &&
            scope_meets(&context->scope, losses->ts[row], losses->dur[row]))
            RESULT_ADD(result, value_int(losses->ts[row]), value_int(losses->dur[row]),
                       value_id(losses->source_id[row]), thread_tid(trace, losses->utid[row]),
                       CELL(trace, loss, cpu, row), value_int(losses->count[row]), value_int(losses->buffers[row]));
    return result;
}

ResultTable *overview_processes(const AnalysisContext *context) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL,
                                           {"runtime"},
                                           {"run_dur", UNIT_DUR},
                                           {"cpu_dur", UNIT_DUR, .heading = "CPU"},
                                           {"threads", UNIT_COUNT},
                                           {"modules", UNIT_COUNT},
                                           {"cmdline", UNIT_STACK, .heading = "command line"}};
    const Trace *trace = context->trace;
    uint32_t count = trace->process.table.count;
    int64_t *threads = ARENA_ARRAY(context->arena, int64_t, count),
            *modules = ARENA_ARRAY(context->arena, int64_t, count);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) threads[trace->thread.upid[utid]]++;
    for (uint32_t row = 0; row < trace->module.table.count; row++) modules[trace->module.upid[row]]++;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    const int64_t *cpu_durs = thread_stats_cpu_durs(context);
    IndexVec order = {0};
    for (uint32_t upid = 0; upid < count; upid++)
        if (scope_has_process(&context->scope, upid)) *VEC_ADD(context->arena, &order) = upid;
    rows_sort_descending(context->arena, &order, cpu_durs);
    for (size_t i = 0; i < order.count; i++) {
        uint32_t upid = order.at[i];
        RESULT_ADD(result, PROCESS_CELLS(trace, upid), trace_str(trace, trace->process.runtime[upid]),
                   value_int(span_dur(scope_process_span(trace, upid))), value_int(cpu_durs[upid]),
                   value_int(threads[upid]), modules[upid] ? value_int(modules[upid]) : value_null(),
                   trace_str(trace, trace->process.cmdline[upid]));
    }
    return result;
}

ResultTable *overview_threads(const AnalysisContext *context) {
    static const ResultColumn columns[] = {THREAD_CELLS_DECL,
                                           {"first_ts", UNIT_TS, .heading = "first seen"},
                                           {"last_ts", UNIT_TS, .heading = "last seen"}};
    const Trace *trace = context->trace;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        if (scope_has_thread(&context->scope, utid))
            RESULT_ADD(result, THREAD_CELLS(trace, utid), value_int(trace->thread.first_ts[utid]),
                       value_int(trace->thread.last_ts[utid]));
    return result;
}

ResultTable *overview_modules(const AnalysisContext *context) {
    static const ResultColumn columns[] = {PROCESS_CELLS_DECL,
                                           {"name"},
                                           {"base", UNIT_ADDRESS},
                                           {"size", UNIT_BYTES},
                                           {"ts", UNIT_TS, .heading = "loaded"},
                                           {"path", UNIT_PATH}};
    const Trace *trace = context->trace;
    const ModuleTable *modules = &trace->module;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t row = 0; row < modules->table.count; row++)
        if (scope_has_process(&context->scope, modules->upid[row]))
            RESULT_ADD(result, PROCESS_CELLS(trace, modules->upid[row]), trace_str(trace, modules->name[row]),
                       value_int(modules->base[row]), value_int(modules->size[row]), value_int(modules->ts[row]),
                       trace_str(trace, modules->path[row]));
    return result;
}

/* Versions of one event are counted together. The `event` table is needed only where the scope is narrowed. */
ResultTable *overview_events(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        {"count", UNIT_COUNT}, {"share", UNIT_SHARE}, {"provider"}, {"event_id", .heading = "id"}, {"name"}};
    const Trace *trace = context->trace;
    const EventTypeTable *types = &trace->event_type;
    const int64_t *counts = types->count;
    if (scope_is_narrowed(&context->scope)) {
        int64_t *in_scope = ARENA_ARRAY(context->arena, int64_t, types->table.count);
        for (uint32_t row = 0; row < trace->event.table.count; row++)
            in_scope[trace->event.type_id[row]] +=
                scope_has(&context->scope, trace->event.utid[row], trace->event.ts[row]);
        counts = in_scope;
    }
    Tally tally = tally_new(context->arena);
    Map first_types = {.arena = context->arena};
    for (uint32_t type = 0; type < types->table.count; type++) {
        Str provider = types->provider[type] ? types->provider[type] : types->provider_guid[type];
        uint32_t *first = map_at(&first_types, provider, pair_key(types->name[type], types->event_id[type]));
        if (*first == NONE) *first = type;
        if (counts[type] > 0) tally_add(&tally, pair_key(provider, *first), counts[type], type);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        RESULT_ADD(result, value_int(group->sum), value_ratio(group->sum, tally.sum),
                   trace_str(trace, key_high(group->key)), value_id(types->event_id[group->max_row]),
                   trace_str(trace, types->name[group->max_row]));
    }
    return result;
}
