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

const char *finding_subject(const Inquiry *inquiry, uint32_t upid) {
    return inquiry->trace->process.table.count == 1 ? "the process"
                                                    : process_label(inquiry->arena, inquiry->trace, upid);
}

const char *finding_threads(const Inquiry *inquiry, uint32_t upid) {
    if (inquiry->trace->process.table.count == 1) return "Threads";
    if (inquiry->trace->process.pid[upid] == NULL_INT && !inquiry->trace->process.name[upid])
        return "Threads whose processes the trace does not tell";
    return text_format(inquiry->arena, "Threads of %s", finding_subject(inquiry, upid));
}

bool finding_matters(const Inquiry *inquiry, int64_t stake_dur, int64_t run_dur, double least_share) {
    enum { LEAST_STAKE_NS = 20 * NS_PER_MS };
    int64_t floor_dur = MIN(LEAST_STAKE_NS, span_dur(scope_span(inquiry->trace)) / 50);
    return stake_dur > 0 && run_dur > 0 && stake_dur >= floor_dur && (double)stake_dur >= least_share * (double)run_dur;
}

Label finding_time(const Inquiry *inquiry, int64_t ts) {
    return label_seconds(ts - inquiry->trace->trace_bounds.start_ts[0], 3);
}

const char *finding_time_option(const Inquiry *inquiry, Span span) {
    return text_format(inquiry->arena, "--time %s..%s", finding_time(inquiry, span.start_ts).text,
                       finding_time(inquiry, span.end_ts + NS_PER_MS).text);
}

Span finding_focus(const Sheet *sheet, const char *dur) {
    int64_t ts = sheet_int(sheet, 0, "ts");
    return (Span){ts, ts + int_or(sheet_int(sheet, 0, dur), 0)};
}

void finding_add_message(FindingVec *found, Finding finding, Text *message) {
    text_add_char(message, '.');
    finding.message = text_string(message);
    *VEC_ADD(message->arena, found) = finding;
}

const char *finding_bound(const Inquiry *inquiry, Parts parts) {
    return health_hides(inquiry->trace, &inquiry->scope, parts) ? "at least " : "";
}

static const char *full_command(const Inquiry *inquiry, const Finding *finding) {
    const ProcessTable *processes = &inquiry->trace->process;
    Text command = {.arena = inquiry->arena};
    text_addf(&command, "weft %s TRACE", finding->command);
    if (finding->upid != NONE && processes->table.count > 1 && processes->pid[finding->upid] != NULL_INT)
        text_addf(&command, " --process %" PRId64, processes->pid[finding->upid]);
    else if (finding->upid != NONE && processes->table.count > 1 && processes->name[finding->upid])
        text_add(&command, " --process"),
            text_add_shell_word(&command, trace_text(inquiry->trace, processes->name[finding->upid]));
    if (finding->options) text_addf(&command, " %s", finding->options);
    for (size_t i = 0; i < inquiry->trace->settings.count; i++) {
        LoadSetting setting = inquiry->trace->settings.at[i];
        const char *option = text_format(inquiry->arena, " --%s ", setting.name);
        if (strstr(text_string(&command), option)) continue;
        text_addf(&command, " --%s", setting.name);
        text_add_shell_word(&command, setting.word);
    }
    return text_string(&command);
}

static void finding_store(Trace *trace, const Inquiry *inquiry, const Finding *finding) {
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
    rows->command[row] = trace_intern(trace, full_command(inquiry, finding));
}

typedef struct {
    Inquiry inquiry;
    FindingVec found;
} Trial;

static void rule_try(void *trials, size_t rule) {
    Trial *trial = (Trial *)trials + rule;
    rules[rule](&trial->inquiry, &trial->found);
}

void findings_tabulate(Trace *trace) {
    Inquiry inquiry = inquiry_new(arena_new(trace->arena), trace);
    FindingVec found = {0};
    Trial trials[COUNT_OF(rules)];
    for (size_t i = 0; i < COUNT_OF(rules); i++) trials[i] = (Trial){inquiry_new(arena_new(inquiry.arena), trace)};
    pipeline_each(inquiry.arena, trace->jobs, COUNT_OF(rules), rule_try, trials);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        for (size_t k = 0; k < trials[i].found.count; k++) *VEC_ADD(inquiry.arena, &found) = trials[i].found.at[k];
    int64_t *stakes = ARENA_ARRAY(inquiry.arena, int64_t, found.count);
    for (uint32_t i = 0; i < found.count; i++)
        stakes[i] = int_or(found.at[i].stake_dur, 0) + (found.at[i].comes_last ? INT64_MIN : 0);
    IndexVec order = order_descending(inquiry.arena, stakes, found.count);
    for (size_t i = 0; i < order.count; i++) finding_store(trace, &inquiry, &found.at[order.at[i]]);
    arena_free(inquiry.arena);
}
