#include "cli/commands/about.h"

#include "analysis/overview.h"
#include "base/units.h"
#include "model/clock.h"
#include "model/health.h"

static void add_count(Text *text, int64_t count, const char *noun, const char *ending) {
    if (count > 0) text_addf(text, ", %s %s%s", label_count(count).text, noun, count == 1 ? "" : ending);
}

static void add_subject(const AnalysisContext *context, Text *text, int64_t processes) {
    const Trace *trace = context->trace;
    if (processes == 0 && trace->source.event_count[0] == NULL_INT) {
        text_add(text, "counter readings");
        return;
    }
    if (processes != 1) {
        text_add(text, processes ? text_format(text->arena, "%s processes", label_count(processes).text)
                                 : "events that name no process");
        return;
    }
    uint32_t upid = 0;
    while (!scope_has_process(&context->scope, upid)) upid++;
    text_add(text, process_label(context->arena, trace, upid));
    if (trace->process.runtime[upid]) text_addf(text, " on %s", trace_text(trace, trace->process.runtime[upid]));
}

const char *about_sentence(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const SourceTable *sources = &trace->source;
    const ResultTable *whole = overview_trace(context);
    bool narrowed = scope_is_narrowed(&context->scope);
    Text text = {.arena = context->arena};
    int64_t dur = result_int(whole, 0, "dur");
    text_addf(&text, "%s of ", dur > 0 ? label_dur(dur).text : trace_is_timed(trace) ? "An instant" : "A profile");
    add_subject(context, &text, result_int(whole, 0, "processes"));
    if (sources->event_count[sources->table.count - 1] == NULL_INT ||
        recording_size(trace, 0) == sources->table.count) {
        if (sources->os[0]) text_addf(&text, ", %s", trace_text(trace, sources->os[0]));
        if (sources->arch[0]) text_addf(&text, "%s %s", sources->os[0] ? "" : ",", trace_text(trace, sources->arch[0]));
        add_count(&text, sources->cpu_count[0], "core", "s");
    }
    add_count(&text, result_int(whole, 0, "threads"), "thread", "s");
    if (!narrowed) add_count(&text, result_int(whole, 0, "events"), "event", "s");
    if (*result_text(whole, 0, "started")) text_addf(&text, ", from %s", result_text(whole, 0, "started"));
    text_add(&text, narrowed ? " (part of the trace)." : ".");
    return text_string(&text);
}

/* The kinds of information that even a report tells. The first means that the trace is not quite whole. */
static const HealthKind worth_telling[] = {HEALTH_LOST_BEFORE_START, HEALTH_MISSING_BINARY, HEALTH_STRIPPED_BINARY,
                                           HEALTH_COMMAND_FAILED, HEALTH_DUPLICATE_FILE};

static bool is_among(const char *name, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, health_decls[worth_telling[i]].name) == 0) return true;
    return false;
}

bool about_tells(const char *name) { return is_among(name, COUNT_OF(worth_telling)); }

/* A line for each kind, however many sources have it. */
static void show_health(Run *run) {
    const Trace *trace = run->context.trace;
    const ResultTable *health = overview_health(&run->context);
    bool whole = true, reporting = run->command == &command_report;
    for (size_t row = 0; row < health->row_count; row++)
        whole &=
            strcmp(result_text(health, row, "severity"), "info") == 0 && !is_among(result_text(health, row, "name"), 1);
    if (whole) output_line(run->out, STYLE_GOOD, "The trace is whole: nothing was lost or repaired.");
    for (size_t row = 0; row < health->row_count; row++) {
        size_t first = row, same = 0;
        for (size_t other = 0; other < health->row_count && first == row; other++)
            if (result_text(health, other, "name") == result_text(health, row, "name"))
                first = MIN(first, other), same++;
        bool info = strcmp(result_text(health, row, "severity"), "info") == 0;
        if (first != row || (info && reporting && !about_tells(result_text(health, row, "name"))))
            continue; /* the report has more to say */
        Text line = {.arena = run->arena};
        if (trace->source.table.count > 1)
            text_add(&line,
                     text_file_name(trace_text(trace, trace->source.path[result_int(health, row, "source_id")])));
        if (same > 1) text_addf(&line, " (and %zu more like it)", same - 1);
        text_addf(&line, "%s%s", line.size ? ": " : "", result_text(health, row, "message"));
        output_add(run->out, STYLE_WARNING, info ? "" : "! ");
        output_paragraph(run->out, info ? STYLE_FAINT : STYLE_WARNING, info ? 0 : 2, text_string(&line));
    }
}

const char *about_name(const Run *run) {
    const LoadRequest *load = &run->options.load;
    Bytes path = bytes_of(strcmp(load->paths[0], "-") == 0 ? "standard input" : load->paths[0]);
    while (path.size > 1 && path.at[path.size - 1] == '/') path.size--;
    const char *name = text_file_name(arena_copy(run->arena, path));
    return load->path_count > 1 ? text_format(run->arena, "%s and %zu more", name, load->path_count - 1) : name;
}

void about_show(Run *run) {
    const Trace *trace = run->context.trace;
    const char *path = trace_text(trace, trace->source.path[0]), *member = strrchr(path, '!');
    bool is_archive = member && (trace->side_files.count > 0 || source_is_saved(trace, 0)) &&
                      recording_size(trace, 0) == trace->source.table.count;
    if (source_is_saved(trace, 0))
        output_add(run->out, STYLE_PLAIN, text_format(run->arena, "%s, saved from ", trace->blobs.at[0].name));
    output_add(run->out, STYLE_STRONG, is_archive ? text_format(run->arena, "%.*s", (int)(member - path), path) : path);
    uint32_t others = is_archive ? 0 : trace->source.table.count - 1;
    output_line(run->out, STYLE_PLAIN, others ? text_format(run->arena, " and %u more", others) : "");
    output_paragraph(run->out, STYLE_PLAIN, 0, about_sentence(&run->context));
    show_health(run);
}
