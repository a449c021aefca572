/* The routes that give the results of commands, so that the viewer's numbers are the terminal's. */
#include "analysis/overview.h"
#include "base/lines.h"
#include "report/about.h"
#include "report/commands.h"
#include "report/digest.h"
#include "report/missing_names.h"
#include "report/render/page.h"
#include "report/report.h"
#include "server/table_json.h"
#include "server/table_order.h"
#include "server/viewer.h"

static void subject_write(const DigestSubject *subject, JsonWriter *json) {
    static const ResultColumn columns[] = {{"share", UNIT_SHARE}, {"label"}};
    const Brief *brief = &subject->brief;
    Arena *arena = brief->context.arena;
    ResultTable *leaders = RESULT_NEW(arena, columns, SIZE_MAX);
    VEC_EACH(const Leader, leader, brief->leaders)
        RESULT_ADD(leaders, value_real(leader->share), value_text(leader->label));
    json_begin_object(json, NULL);
    json_put_text(json, "command", subject->command->name);
    json_put_text(json, "title", subject->command->brief_title);
    json_put_text(json, "upid", brief->upid == NONE ? NULL : text_format(arena, "%u", brief->upid));
    json_put_text(json, "headline", brief->headline);
    json_put_text(json, "amount", brief->amount);
    json_put_table(json, "course", brief->time_series, brief->context.trace);
    json_put_table(json, "leaders", leaders, brief->context.trace);
    json_end(json);
}

Status route_overview(Request *request, UNUSED Error *error) {
    enum { STEPS = 100, LEADERS = 3 };
    const Trace *trace = viewer_timeline(request)->trace;
    AnalysisContext context = context_new(request->arena, trace);
    Digest digest = digest_new(&context, NULL, STEPS, LEADERS);
    IndexVec health = health_in_scope(&context);
    JsonWriter *json = &request->json;
    json_begin_object(json, NULL);
    json_put_text(json, "about", about_sentence(&context));
    json_put_text(json, "missing_names", missing_names_line(&context, NULL));
    json_put_text(json, "verdict", digest.verdict);
    json_put_text(json, "why", digest.why);
    json_put_time(json, "why_ts", digest.why_span.start_ts);
    json_put_time(json, "why_dur", span_dur(digest.why_span));
    json_put_table(json, "health", overview_health(&context), trace);
    json_begin_array(json, "told");
    VEC_EACH(const uint32_t, row, health) json_put_bool(json, NULL, about_tells(trace, *row));
    json_end(json);
    json_put_table(json, "findings", overview_findings(&context), trace);
    json_begin_array(json, "subjects");
    VEC_EACH(const DigestSubject, subject, digest.subjects) subject_write(subject, json);
    json_end(json);
    json_begin_array(json, "absent");
    for (size_t i = 0; i < digest.absent.count; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "title", digest.absent.at[i]->brief_title);
        json_put_text(json, "advice", digest.absent.at[i]->missing);
        json_end(json);
    }
    json_end(json);
    json_end(json);
    return STATUS_OK;
}

/* Only a command that is all tables and can take the request's scope. Findings are of the whole. Of those that read
 * files only `source` is, since no request can say which. */
static bool is_offered(const Command *command) {
    EACH_OPTION(option, command->options.list) {
        if ((option->flags & OPTION_NAMES_FILE) && command != &command_source) return false;
    }
    return command->sections && !command->writes_baseline && !(command->parts & PART(FINDING));
}

static Status options_take(const Request *request, const Viewer *viewer, Report *report, Error *error) {
    enum { DEFAULT_ROWS = 1000 };
    const Option *const lists[] = {shared_options, report->command->options.list};
    report->shared.format = FORMAT_JSON;
    report->shared.limit = DEFAULT_ROWS;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH_OPTION(option, lists[i]) {
            const char *word = request_text(request, option->name);
            if (!word || (option->flags & OPTION_NAMES_FILE) ||
                (lists[i] == shared_options && !pattern_matches("interval,limit,own", option->name)))
                continue;
            if (report_set_option(report, option, word, error) != STATUS_OK) return STATUS_USAGE;
        }
    const Option *source = command_option(report->command, "source");
    VEC_EACH(const char *const, folder, viewer->source_folders) {
        if (source && report_set_option(report, source, *folder, error) != STATUS_OK) return STATUS_USAGE;
    }
    return STATUS_OK;
}

static const Trace *trace_narrowed(const Request *request, const Trace *whole) {
    Trace *trace = trace_for_scope(request->arena, whole);
    const char *route = request_text(request, "route");
    Error error;
    if (route && scope_set_route(trace, route, &error) != STATUS_OK)
        guard_raise(STATUS_USAGE, text_format(request->arena, "%s", error.message));
    if (request_text(request, "start")) {
        Span window = request_window(request);
        trace->scope.start_ts = MAX(trace->scope.start_ts, window.start_ts);
        trace->scope.end_ts = MIN(trace->scope.end_ts, window.end_ts - 1);
        if (span_dur(scope_span(trace)) == 0) guard_raise(STATUS_USAGE, "that time is not in the trace");
    }
    const char *list = request_text(request, "utids");
    if (!list && !request_text(request, "upid")) return trace;
    uint32_t upid = list ? NONE : (uint32_t)request_int(request, "upid", 0, (int64_t)trace->process.table.count - 1);
    bool *has_thread = ARENA_ARRAY(request->arena, bool, trace->thread.table.count),
         *has_process = ARENA_ARRAY(request->arena, bool, trace->process.table.count);
    while (list && *list) {
        uint32_t utid = request_list_take(&list, (int64_t)trace->thread.table.count - 1);
        has_thread[utid] = has_process[trace->thread.upid[utid]] = true;
    }
    for (uint32_t utid = 0; !list && utid < trace->thread.table.count; utid++)
        has_thread[utid] = trace->thread.upid[utid] == upid && scope_has_thread(&whole->scope, utid);
    if (!list) has_process[upid] = true;
    trace->scope.only_threads = list != NULL;
    trace->scope.has_thread = has_thread;
    trace->scope.has_process = has_process;
    trace->scope.has_source = scope_sources_of(request->arena, trace, has_process);
    return trace;
}

static Status report_of_request(const Request *request, const Viewer *viewer, Report **made, Error *error) {
    const char *name = request_text(request, "command");
    const Command *command = name ? report_command_named(name) : NULL;
    if (!command || !is_offered(command))
        return error_set(error, STATUS_USAGE, "`command` must name an analysis, such as gc");
    Report *report = *made = report_new(request->arena, command);
    if (command->loads_itself && !viewer->against)
        return error_set(error, STATUS_USAGE, "there is nothing to compare with; start `weft view` with --against");
    report->traces = viewer->sides;
    Status status = options_take(request, viewer, report, error);
    if (status == STATUS_OK) status = report_prepare(report, error);
    if (status != STATUS_OK) return status;
    report_use_trace(report, trace_narrowed(request, viewer->loader->trace));
    return report_begin(report, error);
}

static void section_put(Request *request, const Report *report, const Section *section) {
    const AnalysisContext *context = &report->context;
    TableOrder order = request_order(request);
    AnalysisContext all = context_with_limit(context, SIZE_MAX);
    const ResultTable *result =
        order.column == SIZE_MAX
            ? report_table(report, section, context)
            : table_ordered(request->arena, report_table(report, section, &all), order, context->limit);
    json_put_table(&request->json, section->name, result, request_text(request, "plain") ? NULL : context->trace);
}

static bool section_is_in_text(const Report *report, const Section *section) {
    return !(section->flags & (NOT_IN_TEXT | AS_SPARKLINE)) && section_applies(report, section);
}

/* `tables` names some of the command's. Among them, `headline` asks for its sentence, and `text` for those that the
 * terminal shows. */
Status route_run(Request *request, Error *error) {
    Report *report = NULL;
    Status status = report_of_request(request, viewer_hold(request, request->arena, false), &report, error);
    if (status != STATUS_OK) return status;
    const AnalysisContext *context = &report->context;
    const char *names = request_text(request, "tables");
    JsonWriter *json = &request->json;
    bool wants_headline = false;
    json_begin_object(json, NULL);
    json_begin_object(json, "titles");
    EACH_SECTION(section, report->command) json_put_text(json, section->name, section->title);
    json_end(json);
    json_begin_object(json, "tables");
    for (Bytes rest = bytes_of(names ? names : "headline"); rest.size > 0;) {
        const char *name = arena_copy(request->arena, bytes_split(&rest, ','));
        const Section *named;
        if (strcmp(name, "headline") == 0 && report->command->headline) {
            wants_headline = true;
        } else if (strcmp(name, "text") == 0) {
            EACH_SECTION(section, report->command) {
                if (section_is_in_text(report, section)) section_put(request, report, section);
            }
        } else if (report_find_section(report, name, &named, error) != STATUS_OK) {
            return STATUS_USAGE;
        } else {
            section_put(request, report, named);
        }
    }
    json_end(json);
    const char *headline =
        wants_headline ? digest_with_caveats(context, report_headline(report, context), report->parts) : NULL;
    json_put_text(json, "headline", headline);
    json_put_text(json, "missing", wants_headline && !headline ? report->missing : NULL);
    json_end(json);
    return STATUS_OK;
}
