#include "report/about.h"

#include "analysis/labels.h"
#include "analysis/overview.h"
#include "analysis/tally.h"
#include "base/folder.h"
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
    TraceTotals whole = trace_totals(context);
    bool narrowed = scope_is_narrowed(&context->scope);
    Text text = {.arena = context->arena};
    int64_t dur = span_dur(whole.span);
    text_addf(&text, "%s of ", dur > 0 ? label_dur(dur).text : trace_is_timed(trace) ? "An instant" : "A profile");
    add_subject(context, &text, whole.processes);
    if (sources->event_count[sources->table.count - 1] == NULL_INT ||
        recording_size(trace, 0) == sources->table.count) {
        if (sources->os[0]) text_addf(&text, ", %s", trace_text(trace, sources->os[0]));
        if (sources->arch[0]) text_addf(&text, "%s %s", sources->os[0] ? "" : ",", trace_text(trace, sources->arch[0]));
        add_count(&text, sources->cpu_count[0], "core", "s");
    }
    add_count(&text, whole.threads, "thread", "s");
    if (!narrowed) add_count(&text, whole.events, "event", "s");
    if (whole.started) text_addf(&text, ", from %s", whole.started);
    text_add(&text, narrowed ? " (part of the trace)." : ".");
    return text_string(&text);
}

/* The kinds of information that even a report tells. The first means that the trace is not quite whole. Where there
 * are samples, missing_names_line() takes the place of the last two. */
static const HealthKind is_reported[] = {HEALTH_LOST_BEFORE_START, HEALTH_PAUSED,         HEALTH_SWITCHES_LEFT_OUT,
                                         HEALTH_COMMAND_FAILED,    HEALTH_DUPLICATE_FILE, HEALTH_MISSING_BINARY,
                                         HEALTH_STRIPPED_BINARY};

static bool is_among(const Trace *trace, uint32_t row, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(trace_text(trace, trace->health.name[row]), health_decls[is_reported[i]].name) == 0) return true;
    return false;
}

bool about_tells(const Trace *trace, uint32_t row) {
    return is_among(trace, row, COUNT_OF(is_reported) - (trace->sample.table.count ? 2 : 0));
}

IndexVec health_in_scope(const AnalysisContext *context) {
    const HealthTable *health = &context->trace->health;
    IndexVec rows = {0};
    for (uint32_t row = 0; row < health->table.count; row++)
        if (scope_has_source(&context->scope, health->source_id[row])) *VEC_ADD(context->arena, &rows) = row;
    return rows;
}

/* Writes a line for each kind, however many sources have it. */
static void health_write(const AnalysisContext *context, bool is_brief, Output *out) {
    const Trace *trace = context->trace;
    const HealthTable *health = &trace->health;
    IndexVec rows = health_in_scope(context);
    Tally kinds = tally_new(context->arena);
    bool whole = true;
    VEC_EACH(const uint32_t, row, rows) {
        whole &= health->severity[*row] == SEVERITY_INFO && !is_among(trace, *row, 3);
        tally_add(&kinds, health->name[*row], NULL_INT, *row);
    }
    if (whole) output_line(out, STYLE_GOOD, "The trace is whole: nothing was lost or repaired.");
    TALLY_EACH(kind, kinds) {
        uint32_t row = kind->max_row;
        bool info = health->severity[row] == SEVERITY_INFO;
        if (info && is_brief && !about_tells(trace, row)) continue;
        Text line = {.arena = context->arena};
        if (trace->source.table.count > 1)
            text_add(&line, text_file_name(trace_text(trace, trace->source.path[health->source_id[row]])));
        if (kind->count > 1) text_addf(&line, " (and %lld more like it)", (long long)kind->count - 1);
        text_addf(&line, "%s%s", line.size ? ": " : "", trace_text(trace, health->message[row]));
        output_add(out, STYLE_WARNING, info ? "" : "! ");
        output_paragraph(out, info ? STYLE_FAINT : STYLE_WARNING, info ? 0 : 2, text_string(&line));
    }
}

const char *about_name(Arena *arena, const LoadRequest *load) {
    const char *name =
        strcmp(load->paths[0], "-") == 0 ? "standard input" : text_file_name(path_trimmed(arena, load->paths[0]));
    return load->path_count > 1 ? text_format(arena, "%s and %zu more", name, load->path_count - 1) : name;
}

void about_write(const AnalysisContext *context, bool is_brief, Output *out) {
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    const char *path = trace_text(trace, trace->source.path[0]), *member = strrchr(path, '!');
    bool is_archive = member && (trace->side_files.count > 0 || source_is_saved(trace, 0)) &&
                      recording_size(trace, 0) == trace->source.table.count;
    if (source_is_saved(trace, 0))
        output_add(out, STYLE_PLAIN, text_format(arena, "%s, saved from ", trace->blobs.at[0].name));
    output_add(out, STYLE_STRONG, is_archive ? text_format(arena, "%.*s", (int)(member - path), path) : path);
    uint32_t others = is_archive ? 0 : trace->source.table.count - 1;
    output_line(out, STYLE_PLAIN, others ? text_format(arena, " and %u more", others) : "");
    output_paragraph(out, STYLE_PLAIN, 0, about_sentence(context));
    health_write(context, is_brief, out);
}
