#include "cli/view_routes.h"

#include "analysis/compare/diff.h"
#include "analysis/overview.h"
#include "analysis/profile/profile.h"
#include "base/lines.h"
#include "cli/commands/about.h"
#include "cli/commands/why.h"
#include "cli/digest.h"
#include "cli/sections.h"
#include "server/table_json.h"

static void text_field_write(Text *text, const char *before, const char *name, const char *value) {
    text_addf(text, "%s\"%s\":", before, name);
    text_add_json(text, bytes_of(value ? value : ""));
}

static void table_field_write(Text *text, const char *before, const char *name, const ResultTable *result,
                              const Trace *trace) {
    text_addf(text, "%s\"%s\":", before, name);
    table_write_json(result, trace, text);
}

Status route_overview(Request *request, Error *error) {
    (void)error;
    enum { STEPS = 100, LEADERS = 3 };
    const Trace *trace = viewer_timeline(request)->trace;
    AnalysisContext context = context_new(request->arena, trace);
    Digest digest = digest_new(&context, STEPS, LEADERS);
    Text *text = &request->reply;
    text_field_write(text, "{", "about", about_sentence(&context));
    text_field_write(text, ",", "verdict", digest.verdict);
    text_field_write(text, ",", "why", digest.why);
    text_addf(text, ",\"why_ts\":\"%lld\",\"why_dur\":\"%lld\"", (long long)digest.why_span.start_ts,
              (long long)span_dur(digest.why_span));
    const ResultTable *health = overview_health(&context);
    table_field_write(text, ",", "health", health, trace);
    text_add(text, ",\"told\":[");
    for (size_t row = 0; row < health->row_count; row++)
        text_addf(text, "%s%s", row ? "," : "", about_tells(result_text(health, row, "name")) ? "true" : "false");
    text_add_char(text, ']');
    table_field_write(text, ",", "findings", overview_findings(&context), trace);
    text_add(text, ",\"subjects\":[");
    for (size_t i = 0; i < digest.subjects.count; i++) {
        const DigestSubject *subject = &digest.subjects.at[i];
        text_field_write(text, i ? ",{" : "{", "command", subject->command->name);
        text_field_write(text, ",", "title", subject->command->brief.title);
        text_field_write(text, ",", "upid",
                         subject->upid == NONE ? "" : text_format(request->arena, "%u", subject->upid));
        text_field_write(text, ",", "headline", subject->headline);
        text_field_write(text, ",", "amount", subject->command->brief.amount);
        table_field_write(text, ",", "course", subject->course, trace);
        table_field_write(text, ",", "leaders", subject->leaders, trace);
        text_add_char(text, '}');
    }
    text_add(text, "],\"absent\":[");
    for (size_t i = 0; i < digest.absent.count; i++) {
        const Command *command = digest.absent.at[i];
        Run run = {request->arena, command, .missing = command->missing};
        if (!run.missing) command->prepare(&run, error);
        text_field_write(text, i ? ",{" : "{", "title", command->brief.title);
        text_field_write(text, ",", "advice", run.missing);
        text_add_char(text, '}');
    }
    text_add(text, "]}");
    return STATUS_OK;
}

/* Only commands that are all tables, and only options that name no file and need no other load. */
static Status run_prepare(const Request *request, Run *run, Error *error) {
    static const Command *const offered[] = {
        &command_why, &command_info,   &command_frames, &command_tasks,      &command_cores, &command_threads,
        &command_gc,  &command_allocs, &command_jit,    &command_exceptions, &command_locks, &command_runtime,
        &command_top, &command_tree,   &command_slices, &command_io,         &command_diff,  &command_tables};
    const char *name = request_text(request, "command");
    for (size_t i = 0; name && i < COUNT_OF(offered); i++)
        if (strcmp(name, offered[i]->name) == 0) run->command = offered[i];
    if (!run->command) return error_set(error, STATUS_USAGE, "`command` must name an analysis, such as gc");
    OptionSet allowed = run->command->options | OPTION_BIT(INTERVAL) | OPTION_BIT(LIMIT);
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (allowed >> id & 1) run->options.given[id] = request_text(request, option_decls[id].name);
    run->options.given[OPTION_FORMAT] = "json";
    run->options.load.path_count = run->command == &command_diff ? SIDES : 1;
    Status status = options_read(run->arena, &run->options, error);
    if (status == STATUS_OK) status = command_check_kind(run->command, &run->options, error);
    return status == STATUS_OK && run->command->prepare ? run->command->prepare(run, error) : status;
}

/* A copy that shares the columns, with a scope of its own. */
static const Trace *trace_narrowed(const Request *request, const Trace *whole) {
    Trace *trace = ARENA_NEW(request->arena, Trace);
    *trace = *whole;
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
    trace->scope.has_thread = has_thread;
    trace->scope.has_process = has_process;
    trace->scope.has_source = scope_sources_of(request->arena, trace, has_process);
    return trace;
}

static AnalysisContext context_of_run(const Run *run, const Trace *trace) {
    enum { USUAL_ROWS = 1000 };
    AnalysisContext context = context_on(run->options.context, run->arena, trace);
    context.limit = context.limit ? context.limit : USUAL_ROWS;
    return context;
}

static const Diff *diff_of(const Run *run, const Viewer *viewer) {
    if (!viewer->against)
        guard_raise(STATUS_USAGE, "there is nothing to compare with; start `weft view` with --against");
    Diff *diff = diff_new(run->arena);
    for (int side = BEFORE; side < SIDES; side++) {
        AnalysisContext context = context_of_run(run, side == BEFORE ? viewer->against : viewer->loader->trace);
        diff_add_run(diff, side, &context, run->options.given[OPTION_WEIGHT]);
    }
    diff_finish(diff, run->options.given[OPTION_NORMALIZE]);
    return diff;
}

static void state_find(const Request *request, const Viewer *viewer, Run *run) {
    AnalysisContext *context = &run->context;
    if (run->command == &command_diff) context->state = diff_of(run, viewer);
    if (run->command != &command_why) return;
    if (request_text(request, "slice_id"))
        context->slice_plus_1 =
            1 + (uint32_t)request_int(request, "slice_id", 0, (int64_t)context->trace->slice.table.count - 1);
    context->state = why_find(context, request_text(request, "utids"));
}

/* `tables` names some of the command's, and `headline` among them asks for its sentence. */
Status route_run(Request *request, Error *error) {
    const Viewer *viewer = viewer_hold(request, request->arena, false);
    Run run = {request->arena};
    Status status = run_prepare(request, &run, error);
    if (status != STATUS_OK) return status;
    run.context = context_of_run(&run, trace_narrowed(request, viewer->loader->trace));
    run.context.only_threads = request_text(request, "utids");
    state_find(request, viewer, &run);
    const char *names = request_text(request, "tables"), *headline = NULL;
    Text *text = &request->reply;
    text_add(text, "{\"tables\":{");
    bool wants_headline = false;
    size_t count = 0;
    for (Bytes rest = bytes_of(names ? names : "headline"); rest.size > 0;) {
        const char *name = arena_copy(run.arena, bytes_split(&rest, ','));
        const Section *section = run.command->sections;
        while (section->name && strcmp(section->name, name) != 0) section++;
        if (strcmp(name, "headline") == 0 && run.command->headline)
            wants_headline = true;
        else if (!section->name || (text_starts_with(name, "calle") && !run.context.function))
            return error_set(error, STATUS_USAGE, "`tables` takes %s, and `function` for callers and callees",
                             sections_names(run.arena, run.command));
        else
            table_field_write(text, count++ ? "," : "", name, section->analysis(&run.context),
                              request_text(request, "plain") ? NULL : run.context.trace);
    }
    if (wants_headline)
        headline =
            digest_with_caveats(&run.context, run.command->headline(&run.context), run.command->parts | run.parts);
    text_field_write(text, "},", "headline", headline);
    text_field_write(text, ",", "missing",
                     !wants_headline || headline ? NULL
                     : run.missing               ? run.missing
                                                 : run.command->missing);
    text_add_char(text, '}');
    return STATUS_OK;
}
