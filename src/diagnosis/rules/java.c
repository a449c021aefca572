/* Rules about the JVM. It makes an object in a few instructions of the caller's own, so no sample is in an allocator.
 */
#include "model/java.h"
#include "analysis/dotnet/allocation_stats.h"
#include "analysis/profile/sites.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

/* Bytes by own function, most first, but for those that a library takes deep in its own work, or that are thrown. */
static Tally churn_by_function(const AnalysisContext *context, Tally stacks) {
    Callees callees = callees_new(context->arena, context->trace);
    Tally functions = tally_new(context->arena);
    TALLY_EACH(group, stacks) {
        StackMeaning meaning = callees_of(&callees, key_high(group->key));
        if (meaning.own != NONE && !meaning_is_deep(meaning) && meaning.running_cause != CAUSE_EXCEPTION)
            tally_add(&functions, site_label(context->trace, meaning.own), group->sum, group->max_row);
    }
    tally_sort(&functions, TALLY_BY_SUM);
    return functions;
}

static void types_add(const AnalysisContext *context, Tally stacks, Str function, Finding *finding) {
    const Trace *trace = context->trace;
    Tally types = tally_new(context->arena);
    TALLY_EACH(group, stacks) {
        if (site_function(trace, site_in_own_code(trace, key_high(group->key))) == function)
            tally_merge(&types, key_low(group->key), group);
    }
    tally_sort(&types, TALLY_BY_SUM);
    Breakdown breakdown = {finding, "What it allocates", UNIT_BYTES, types.sum};
    for (size_t i = 0; i < types.groups.count && breakdown_has_room(&breakdown, false); i++)
        breakdown_add(&breakdown, trace_text(trace, key_low(types.groups.at[i].key)), types.groups.at[i].sum, i == 0);
    if (types.count > 0 && types.groups.at->sum > types.sum / 2)
        evidence_text(finding, "type", text_or_null(trace_text(trace, key_low(types.groups.at->key))));
}

static int64_t paused_dur_of(const AnalysisContext *context, uint32_t upid) {
    const GcPauseTable *pauses = &context->trace->gc_pause;
    int64_t dur = 0;
    for (uint32_t row = 0; row < pauses->table.count; row++)
        if (pauses->upid[row] == upid && scope_meets(&context->scope, pauses->ts[row], pauses->dur[row]))
            dur += scope_clip(&context->scope, pauses->ts[row], pauses->dur[row]);
    return dur;
}

static void find_churn(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { LEAST_BYTES = 100 * 1000 * 1000, MOST_FINDINGS = 2 };
    const double least_share = 0.2;
    const Trace *trace = context->trace;
    uint32_t upid = diagnosis->workload.upid;
    if (!diagnosis_has_path(diagnosis) || !process_is_java(trace, upid)) return;
    AnalysisContext process = context_for_process(context, upid);
    Tally stacks = allocations_by_stack(&process), functions = churn_by_function(context, stacks);
    int64_t run_dur = blames_dur(&diagnosis->run);
    for (size_t i = 0; i < MIN(functions.groups.count, (size_t)MOST_FINDINGS); i++) {
        const Group *function = &functions.groups.at[i];
        uint32_t stack = trace->allocation.stack_id[function->max_row], site = site_in_own_code(trace, stack);
        int64_t dur = 0, running_dur = 0;
        VEC_EACH(const Blame, blame, diagnosis->run.blames) {
            if (site_runs_as(trace, site, blame->culprit) &&
                (blame->cause == CAUSE_CPU || blame->cause == CAUSE_ALLOC || blame->cause == CAUSE_FAULTS))
                dur += blame->dur, running_dur += blame->dur - blame->waited_dur;
        }
        if (function->sum < LEAST_BYTES || !stake_matters(context, dur, run_dur, least_share) ||
            (double)function->sum * NS_PER_SECOND < (double)running_dur * CHURN_BYTES_A_SECOND)
            continue;
        Finding *finding = finding_new(context, found, &rule_allocation_churn, upid, dur, "allocs");
        finding->site = site;
        finding->stack = stack;
        finding->utid = trace->allocation.utid[function->max_row];
        finding->culprit = trace_text(trace, key_low(function->key));
        finding->whole_dur = run_dur;
        finding->is_on_path = true;
        evidence_text(finding, "who", site_phrase(context, finding->site));
        evidence_bytes(finding, "bytes", function->sum);
        types_add(context, stacks, key_low(function->key), finding);
        int64_t paused_dur = paused_dur_of(context, upid);
        evidence_dur(finding, "paused", paused_dur >= run_dur / 100 ? paused_dur : NULL_INT);
    }
}

const Rule rule_allocation_churn = {
    .name = "allocation_churn",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_ALLOC,
    .needs = PART(ALLOCATIONS),
    .help = "A Java method spends its time making objects, and in the collections that those bring on.",
    .threshold = "it allocates 100 MB, at 250 MB for each second that it runs, and takes 20% of the critical path",
    .stake = "its time on the critical path, with its share of the pauses",
    .sentence = "{who} allocates about {bytes}[, mostly {type},] and takes {stake_share} of the run ({stake}) with the "
                "collections that this brings on[; all collections paused the program for {paused}].",
    .find = find_churn,
};
