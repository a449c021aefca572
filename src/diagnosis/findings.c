#include "diagnosis/findings.h"

#include <assert.h>

#include "analysis/tally.h"
#include "base/pipeline.h"
#include "diagnosis/drilldown.h"
#include "diagnosis/rules.h"
#include "diagnosis/sentence.h"

static const Rule *const rules[] = {RULES(RULE_ADDRESS)};

Parts findings_needs(void) {
    Parts needs = 0;
    for (size_t i = 0; i < COUNT_OF(rules); i++) needs |= rules[i]->needs;
    return needs;
}

/* One call of a rule's `find`, with memory of its own so that all can run side by side. */
typedef struct {
    const Rule *rule;
    AnalysisContext context;
    FindingVec found;
} RuleRun;

static void rule_run(void *runs, size_t index) {
    RuleRun *run = (RuleRun *)runs + index;
    run->rule->find(&run->context, &run->found);
}

static bool rule_has_input(const Trace *trace, const Rule *rule) {
    assert(rule->needs && (trace->built & rule->needs) == rule->needs);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if ((table_decls[id].part & rule->needs) && trace_table(trace, id)->count > 0) return true;
    return false;
}

static FindingVec findings_collect(Arena *arena, const Trace *trace) {
    RuleRun runs[COUNT_OF(rules)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool is_planned = false;
        for (size_t k = 0; k < count; k++) is_planned |= runs[k].rule->find == rules[i]->find;
        if (!is_planned && rule_has_input(trace, rules[i]))
            runs[count++] = (RuleRun){rules[i], context_new(arena_new(arena), trace)};
    }
    pipeline_each(arena, trace->jobs, count, rule_run, runs);
    FindingVec found = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < runs[i].found.count; k++) *VEC_ADD(arena, &found) = runs[i].found.at[k];
    return found;
}

static IndexVec findings_rank(Arena *arena, FindingVec found) {
    int64_t *stakes = ARENA_ARRAY(arena, int64_t, found.count);
    for (size_t i = 0; i < found.count; i++)
        stakes[i] = int_or(found.at[i]->stake_dur, 0) + (found.at[i]->rule->ranks_last ? INT64_MIN : 0);
    return order_descending(arena, stakes, found.count);
}

static void finding_store(Trace *trace, const AnalysisContext *context, const Finding *finding) {
    FindingTable *rows = &trace->finding;
    uint32_t row = finding_add(rows);
    int64_t run_dur = run_dur_of(context, finding->upid);
    rows->rank[row] = row + 1;
    rows->rule[row] = trace_intern(trace, finding->rule->name);
    rows->severity[row] = (uint8_t)finding->rule->severity;
    rows->upid[row] = finding->upid;
    rows->stake_dur[row] = finding->stake_dur;
    if (run_dur > 0 && finding->stake_dur != NULL_INT) rows->share[row] = (double)finding->stake_dur / (double)run_dur;
    if (span_dur(finding->focus) > 0) {
        rows->focus_ts[row] = finding->focus.start_ts;
        rows->focus_dur[row] = span_dur(finding->focus);
    }
    rows->message[row] = trace_intern(trace, finding_sentence(context, finding));
    drilldown_store(context->arena, trace, row, finding);
    rows->command[row] = trace_intern(trace, drilldown_shell_line(context->arena, trace, row, " TRACE"));
}

void findings_tabulate(Trace *trace) {
    AnalysisContext context = context_new(arena_new(trace->arena), trace);
    FindingVec found = findings_collect(context.arena, trace);
    IndexVec order = findings_rank(context.arena, found);
    for (size_t i = 0; i < order.count; i++) finding_store(trace, &context, found.at[order.at[i]]);
    arena_free(context.arena);
}
