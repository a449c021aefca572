#include "diagnosis/drilldown.h"

#include <inttypes.h>

#include "analysis/profile/names.h"

/* The short name, unless another function might be taken for it. */
static const char *name_for_option(const AnalysisContext *context, Str function) {
    const Trace *trace = context->trace;
    const char *whole = trace_text(trace, function), *name = function_short_name(context->arena, whole);
    if (strcmp(name, whole) == 0 || !strstr(whole, text_format(context->arena, "%s(", name))) return whole;
    bool *is_seen = ARENA_ARRAY(context->arena, bool, strings_count(&trace->strings));
    const char *method = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    is_seen[function] = true;
    for (uint32_t stack = 0; stack < trace->stack.table.count; stack++) {
        Str other = trace->stack.function[stack];
        if (!is_seen[other] && caseless_contains(trace_text(trace, other), method)) return whole;
        is_seen[other] = true;
    }
    return name;
}

DrilldownOption drilldown_into(const AnalysisContext *context, uint32_t site) {
    return site == NONE ? (DrilldownOption){"bottom-up"}
                        : (DrilldownOption){"function", name_for_option(context, context->trace->stack.function[site])};
}

/* Does nothing if the finding has that option already. */
static void option_add(Trace *trace, uint32_t finding, const char *name, const char *value) {
    FindingOptionTable *options = &trace->finding_option;
    Str known = trace_intern(trace, name);
    for (uint32_t row = trace->finding.first_option[finding]; row < options->table.count; row++)
        if (options->name[row] == known) return;
    uint32_t row = finding_option_add(options);
    options->name[row] = known;
    if (value) options->value[row] = trace_intern(trace, value);
}

static void scope_options_add(Arena *scratch, Trace *trace, uint32_t row, const Finding *finding) {
    const ProcessTable *processes = &trace->process;
    if (finding->drilldown.program) option_add(trace, row, "process", finding->drilldown.program);
    if (finding->upid != NONE && processes->table.count > 1) {
        if (processes->pid[finding->upid] != NULL_INT)
            option_add(trace, row, "process", text_format(scratch, "%" PRId64, processes->pid[finding->upid]));
        else if (processes->name[finding->upid])
            option_add(trace, row, "process", trace_text(trace, processes->name[finding->upid]));
    }
    Span time = finding->drilldown.time;
    int64_t zero_ts = trace->trace_bounds.start_ts[0];
    if (span_dur(time) > 0) /* to the millisecond, so the end is moved out */
        option_add(trace, row, "time",
                   text_format(scratch, "%s..%s", label_seconds(time.start_ts - zero_ts, 3).text,
                               label_seconds(time.end_ts + NS_PER_MS - zero_ts, 3).text));
}

void drilldown_store(Arena *scratch, Trace *trace, uint32_t row, const Finding *finding) {
    const Drilldown *drilldown = &finding->drilldown;
    trace->finding.command_name[row] = trace_intern(trace, drilldown->command);
    trace->finding.first_option[row] = trace->finding_option.table.count;
    scope_options_add(scratch, trace, row, finding);
    for (size_t i = 0; i < COUNT_OF(drilldown->options); i++)
        if (drilldown->options[i].name) option_add(trace, row, drilldown->options[i].name, drilldown->options[i].value);
    VEC_EACH(const LoadSetting, setting, trace->settings) option_add(trace, row, setting->name, setting->word);
    trace->finding.end_option[row] = trace->finding_option.table.count;
}

const char *drilldown_shell_line(Arena *arena, const Trace *trace, uint32_t row, const char *inputs) {
    const FindingOptionTable *options = &trace->finding_option;
    Text line = {.arena = arena};
    text_addf(&line, "weft %s%s", trace_text(trace, trace->finding.command_name[row]), inputs);
    for (uint32_t option = trace->finding.first_option[row]; option < trace->finding.end_option[row]; option++) {
        text_addf(&line, " --%s", trace_text(trace, options->name[option]));
        if (options->value[option]) text_add_shell_word(&line, trace_text(trace, options->value[option]));
    }
    return text_string(&line);
}
