/* One finding with its evidence: its breakdown, its stack, and the parameters that show the rest of it. */
#include "analysis/overview.h"
#include "analysis/requests/request_stats.h"
#include "model/stacks.h"
#include "report/breakdown_tables.h"
#include "report/commands.h"
#include "server/table_json.h"
#include "server/viewer.h"

/* The options of its drilldown that are the command's own. A switch has the value "1". */
static void options_write(const Trace *trace, uint32_t finding, const Command *command, JsonWriter *json) {
    const FindingOptionTable *options = &trace->finding_option;
    json_begin_object(json, "options");
    for (uint32_t row = trace->finding.first_option[finding]; command && row < trace->finding.end_option[finding];
         row++)
        if (option_named(command->options.list, trace_text(trace, options->name[row])))
            json_put_text(json, trace_text(trace, options->name[row]),
                          options->value[row] ? trace_text(trace, options->value[row]) : "1");
    json_end(json);
}

/* The options of its drilldown that narrow the trace, as `run` takes them. Returns the route among them, or NULL. */
static const char *scope_write(Request *request, const Trace *whole, uint32_t finding) {
    const FindingOptionTable *options = &whole->finding_option;
    Arena *arena = request->arena;
    JsonWriter *json = &request->json;
    LoadRequest load = request_new();
    Error error;
    for (uint32_t row = whole->finding.first_option[finding]; row < whole->finding.end_option[finding]; row++)
        if (pattern_matches("process,thread,time,route", trace_text(whole, options->name[row])))
            request_set(arena, &load, trace_text(whole, options->name[row]), trace_text(whole, options->value[row]),
                        &error);
    Trace *trace = trace_for_scope(arena, whole);
    if (scope_set(trace, &load.scope, &error) != STATUS_OK) trace->scope = whole->scope;
    Text utids = {.arena = arena};
    for (uint32_t utid = 0; load.scope.thread && utid < trace->thread.table.count; utid++)
        if (scope_has_thread(&trace->scope, utid)) text_addf(&utids, "%s%u", utids.size ? "," : "", utid);
    uint32_t upid = whole->process.table.count > 1 ? whole->finding.upid[finding] : NONE;
    size_t process_count = 0;
    for (uint32_t other = 0; other < trace->process.table.count; other++)
        process_count += scope_has_process(&trace->scope, other);
    if (load.scope.process && process_count > 1) upid = NONE;
    Span span = span_clip(scope_span(trace), scope_span(whole));
    json_begin_object(json, "scope");
    json_put_text(json, "upid", upid == NONE ? NULL : text_format(arena, "%u", upid));
    json_put_text(json, "utids", text_string(&utids));
    json_put_text(json, "route", load.scope.route);
    if (span_dur(span) > 0 && span_dur(span) < span_dur(scope_span(whole))) {
        json_put_time(json, "start", span.start_ts);
        json_put_time(json, "end", span.end_ts);
    }
    json_end(json);
    return load.scope.route;
}

/* Whether one of a request's parts holds the whole span. */
static bool request_holds(const Trace *trace, uint32_t request, Span span) {
    const OperationPartTable *parts = &trace->operation_part;
    uint32_t operation = trace->request.operation_id[request];
    for (uint32_t part = trace->operation.first_part[operation]; part < trace->operation.end_part[operation]; part++)
        if (parts->start[part] <= span.start_ts && parts->end[part] >= span.end_ts) return true;
    return false;
}

/* The request of the route with a finding's worst instance, or else its slowest after the warm-up. It may be NONE. */
static uint32_t request_of_finding(const Trace *trace, const char *route, Span focus) {
    const RequestTable *requests = &trace->request;
    Str name = strings_find(&trace->strings, bytes_of(route));
    uint32_t slowest = NONE;
    for (uint32_t row = 0; row < requests->table.count; row++) {
        if (requests->name[row] != name || requests->direction[row] != DIRECTION_IN || requests->dur[row] == NULL_INT ||
            !request_is_steady(trace, row) || (span_dur(focus) > 0 && !request_holds(trace, row, focus)))
            continue;
        if (slowest == NONE || requests->dur[row] > requests->dur[slowest]) slowest = row;
    }
    return slowest;
}

/* The critical path that it lies on, as the route `path` takes it; or NULL. */
static const char *path_of_finding(Arena *arena, const Trace *trace, uint32_t finding, const char *route) {
    const FindingTable *findings = &trace->finding;
    Span focus = findings->focus_ts[finding] == NULL_INT
                     ? (Span){0}
                     : span_from(findings->focus_ts[finding], findings->focus_dur[finding]);
    uint32_t request = route ? request_of_finding(trace, route, focus) : NONE;
    if (request != NONE) return text_format(arena, "request.%u", request);
    for (uint32_t row = 0; row < trace->frame.table.count; row++)
        if (trace->frame.ts[row] == focus.start_ts && trace->frame.dur[row] == span_dur(focus) &&
            trace->frame.upid[row] == findings->upid[finding])
            return trace->task.table.count + trace->thread_state.table.count > 0 ? text_format(arena, "frame.%u", row)
                                                                                 : NULL;
    for (uint32_t row = findings->first_option[finding]; row < findings->end_option[finding]; row++)
        if (strcmp(trace_text(trace, trace->finding_option.name[row]), "time") == 0) return NULL;
    return findings->on_path[finding] == true && trace->thread_state.table.count > 0 && !route ? "run" : NULL;
}

Status route_finding(Request *request, UNUSED Error *error) {
    const Trace *trace = viewer_timeline(request)->trace;
    const FindingTable *findings = &trace->finding;
    uint32_t row = (uint32_t)request_int(request, "rank", 1, findings->table.count) - 1, site = findings->site_id[row];
    AnalysisContext context = context_new(request->arena, trace);
    const Command *command = report_command_named(trace_text(trace, findings->command_name[row]));
    JsonWriter *json = &request->json;
    json_begin_object(json, NULL);
    json_put_table(json, "findings", overview_findings(&context), NULL);
    json_put_text(json, "command", command ? command->name : NULL);
    options_write(trace, row, command, json);
    json_put_text(json, "path", path_of_finding(request->arena, trace, row, scope_write(request, trace, row)));
    json_put_text(json, "function", site == NONE ? NULL : trace_text(trace, trace->stack.function[site]));
    json_put_text(json, "module", site == NONE ? NULL : trace_text(trace, trace->stack.module[site]));
    json_put_stack(json, trace, findings->stack_id[row]);
    BreakdownTables tables = breakdown_tables(&context, row);
    json_begin_array(json, "breakdown");
    VEC_EACH(const BreakdownTable, table, tables) {
        json_begin_object(json, NULL);
        json_put_text(json, "title", table->title);
        json_put_table(json, "table", table->result, trace);
        json_end(json);
    }
    json_end(json);
    json_end(json);
    return STATUS_OK;
}
