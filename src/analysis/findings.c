#include "analysis/findings.h"

#include <inttypes.h>

#include "analysis/dotnet/rules.h"
#include "analysis/profile/rules.h"
#include "analysis/tally.h"
#include "model/health.h"

static Rule *const rules[] = {rule_gc,          rule_jit,          rule_exceptions, rule_locks,
                              rule_thread_pool, rule_hot_function, rule_slow_slice};

const char *finding_subject(const Inquiry *inquiry, uint32_t upid) {
    return inquiry->trace->process.table.count == 1 ? "the process"
                                                    : process_label(inquiry->arena, inquiry->trace, upid);
}

const char *finding_bound(const Inquiry *inquiry, Parts parts) {
    return health_hides(inquiry->trace, parts) ? "at least " : "";
}

static const char *full_command(const Inquiry *inquiry, const Finding *finding) {
    const ProcessTable *processes = &inquiry->trace->process;
    Text command = {.arena = inquiry->arena};
    text_addf(&command, "weft %s TRACE", finding->command);
    if (finding->upid != NONE && processes->table.count > 1 && processes->pid[finding->upid] != NULL_INT)
        text_addf(&command, " --process %" PRId64, processes->pid[finding->upid]);
    if (finding->options) text_addf(&command, " %s", finding->options);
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
    if (run_dur > 0) rows->share[row] = (double)finding->stake_dur / (double)run_dur;
    if (span_dur(finding->focus) > 0) {
        rows->focus_ts[row] = finding->focus.start_ts;
        rows->focus_dur[row] = span_dur(finding->focus);
    }
    rows->message[row] = trace_intern(trace, finding->message);
    rows->command[row] = trace_intern(trace, full_command(inquiry, finding));
}

void findings_tabulate(Trace *trace) {
    Inquiry inquiry = inquiry_new(arena_new(trace->arena), trace);
    FindingVec found = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++) rules[i](&inquiry, &found);
    IndexVec order = {0};
    int64_t *stakes = ARENA_ARRAY(inquiry.arena, int64_t, found.count);
    for (uint32_t i = 0; i < found.count; i++) {
        stakes[i] = found.at[i].stake_dur;
        *VEC_ADD(inquiry.arena, &order) = i;
    }
    rows_sort_descending(inquiry.arena, &order, stakes);
    for (size_t i = 0; i < order.count; i++) finding_store(trace, &inquiry, &found.at[order.at[i]]);
    arena_free(inquiry.arena);
}
