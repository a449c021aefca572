#include "analysis/findings.h"

#include <inttypes.h>

#include "analysis/dotnet/rules.h"
#include "analysis/frames/rules.h"
#include "analysis/profile/rules.h"
#include "analysis/sched/rules.h"
#include "analysis/tally.h"
#include "base/pipeline.h"
#include "model/health.h"

static Rule *const rules[] = {
    rule_gc,           rule_jit,         rule_exceptions, rule_locks,          rule_thread_pool,
    rule_hot_function, rule_slices,      rule_frames,     rule_critical_tasks, rule_scheduling,
    rule_parallelism,  rule_hard_faults, rule_slow_disk,  rule_poor_ipc};

const char *finding_subject(const AnalysisContext *context, uint32_t upid) {
    return context->trace->process.table.count == 1 ? "the process"
                                                    : process_label(context->arena, context->trace, upid);
}

const char *finding_threads(const AnalysisContext *context, uint32_t upid) {
    if (context->trace->process.table.count == 1) return "Threads";
    if (context->trace->process.pid[upid] == NULL_INT && !context->trace->process.name[upid])
        return "Threads whose processes the trace does not tell";
    return text_format(context->arena, "Threads of %s", finding_subject(context, upid));
}

bool finding_matters(const AnalysisContext *context, int64_t stake_dur, int64_t run_dur, double least_share) {
    enum { LEAST_STAKE_NS = 20 * NS_PER_MS };
    int64_t floor_dur = MIN(LEAST_STAKE_NS, span_dur(scope_span(context->trace)) / 50);
    return stake_dur > 0 && run_dur > 0 && stake_dur >= floor_dur && (double)stake_dur >= least_share * (double)run_dur;
}

Label finding_time(const AnalysisContext *context, int64_t ts) {
    return label_seconds(ts - context->trace->trace_bounds.start_ts[0], 3);
}

const char *finding_time_option(const AnalysisContext *context, Span span) {
    return text_format(context->arena, "--time %s..%s", finding_time(context, span.start_ts).text,
                       finding_time(context, span.end_ts + NS_PER_MS).text);
}

Span finding_focus(const ResultTable *result, const char *dur) {
    int64_t ts = result_int(result, 0, "ts");
    return (Span){ts, ts + int_or(result_int(result, 0, dur), 0)};
}

void finding_add_message(FindingVec *found, Finding finding, Text *message) {
    text_add_char(message, '.');
    finding.message = text_string(message);
    *VEC_ADD(message->arena, found) = finding;
}

const char *finding_bound(const AnalysisContext *context, Parts parts) {
    return health_hides(context->trace, &context->scope, parts) ? "at least " : "";
}

static const char *full_command(const AnalysisContext *context, const Finding *finding) {
    const ProcessTable *processes = &context->trace->process;
    Text command = {.arena = context->arena};
    text_addf(&command, "weft %s TRACE", finding->command);
    if (finding->upid != NONE && processes->table.count > 1 && processes->pid[finding->upid] != NULL_INT)
        text_addf(&command, " --process %" PRId64, processes->pid[finding->upid]);
    else if (finding->upid != NONE && processes->table.count > 1 && processes->name[finding->upid])
        text_add(&command, " --process"),
            text_add_shell_word(&command, trace_text(context->trace, processes->name[finding->upid]));
    if (finding->options) text_addf(&command, " %s", finding->options);
    for (size_t i = 0; i < context->trace->settings.count; i++) {
        LoadSetting setting = context->trace->settings.at[i];
        const char *option = text_format(context->arena, " --%s ", setting.name);
        if (strstr(text_string(&command), option)) continue;
        text_addf(&command, " --%s", setting.name);
        text_add_shell_word(&command, setting.word);
    }
    return text_string(&command);
}

static void finding_store(Trace *trace, const AnalysisContext *context, const Finding *finding) {
    FindingTable *rows = &trace->finding;
    uint32_t row = finding_add(rows);
    int64_t run_dur = span_dur(finding->upid == NONE ? scope_span(trace) : scope_process_span(trace, finding->upid));
    rows->rank[row] = row + 1;
    rows->rule[row] = trace_intern(trace, finding->rule);
    rows->severity[row] = (uint8_t)finding->severity;
    rows->upid[row] = finding->upid;
    rows->stake_dur[row] = finding->stake_dur;
    if (run_dur > 0 && finding->stake_dur != NULL_INT) rows->share[row] = (double)finding->stake_dur / (double)run_dur;
    if (span_dur(finding->focus) > 0) {
        rows->focus_ts[row] = finding->focus.start_ts;
        rows->focus_dur[row] = span_dur(finding->focus);
    }
    rows->message[row] = trace_intern(trace, finding->message);
    rows->command[row] = trace_intern(trace, full_command(context, finding));
}

typedef struct {
    AnalysisContext context;
    FindingVec found;
} Trial;

static void rule_try(void *trials, size_t rule) {
    Trial *trial = (Trial *)trials + rule;
    rules[rule](&trial->context, &trial->found);
}

void findings_tabulate(Trace *trace) {
    AnalysisContext context = context_new(arena_new(trace->arena), trace);
    FindingVec found = {0};
    Trial trials[COUNT_OF(rules)];
    for (size_t i = 0; i < COUNT_OF(rules); i++) trials[i] = (Trial){context_new(arena_new(context.arena), trace)};
    pipeline_each(context.arena, trace->jobs, COUNT_OF(rules), rule_try, trials);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        for (size_t k = 0; k < trials[i].found.count; k++) *VEC_ADD(context.arena, &found) = trials[i].found.at[k];
    int64_t *stakes = ARENA_ARRAY(context.arena, int64_t, found.count);
    for (uint32_t i = 0; i < found.count; i++)
        stakes[i] = int_or(found.at[i].stake_dur, 0) + (found.at[i].comes_last ? INT64_MIN : 0);
    IndexVec order = order_descending(context.arena, stakes, found.count);
    for (size_t i = 0; i < order.count; i++) finding_store(trace, &context, &found.at[order.at[i]]);
    arena_free(context.arena);
}
