/* Rules about samples, whatever format they came from. */
#include "analysis/perf_names.h"
#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "diagnosis/rules.h"

/* An idle pool thread spins for a while before it sleeps, which is not the program's work. */
static bool is_idle_spin(const char *function) {
    return text_starts_with(function, "System.Threading.LowLevelSpinWaiter.");
}

enum { EXTRA_SAMPLES, EXTRA_DUR };

/* Samples in running code, by process and site_label(). By process, `running` gets their amount, and `spinning` that of
 * the idle spins, which are left out. */
static Tally running_tally(const AnalysisContext *context, const SampleChoice choice, int64_t *running,
                           int64_t *spinning) {
    const Trace *trace = context->trace;
    const SampleTable *samples = &choice.samples;
    Str managed = strings_find(&trace->strings, bytes_of("managed"));
    SampleMeaning meaning = sample_meaning(choice.kind);
    bool takes_all =
        choice.kind && strcmp(choice.kind, "idle") != 0 && (meaning.follows_cpu || meaning.measure != MEASURE_COUNTER);
    Tally stacks = tally_new(context->arena), sites = tally_new(context->arena);
    EACH_CHOSEN_SAMPLE(row, choice) {
        uint32_t upid = thread_process(trace, samples->utid[row]);
        if ((!takes_all && samples->kind[row] != managed) || upid == NONE || trace->process.pid[upid] == 0) continue;
        int64_t amount = sample_amount(&choice, row);
        running[upid] += amount;
        if (samples->stack_id[row] == NONE) continue;
        Group *group = tally_add(&stacks, pair_key(upid, samples->stack_id[row]), amount, row);
        int_accumulate(&group->extra[EXTRA_SAMPLES], sample_count_of(samples, row));
        int_accumulate(&group->extra[EXTRA_DUR], sample_dur(&choice, row));
    }
    TALLY_EACH(group, stacks) {
        Str label = site_label(trace, key_low(group->key));
        if (is_idle_spin(trace_text(trace, label)))
            spinning[key_high(group->key)] += group->sum;
        else
            tally_merge(&sites, pair_key(key_high(group->key), label), group);
    }
    arena_release(context->arena, stacks.groups.at);
    return sites;
}

/* Adds the share of a process's running time, as its switches tell it, that has no samples, if that is large. */
static void unsampled_add(const AnalysisContext *context, int64_t sampled_dur, Finding *finding) {
    uint32_t upid = finding->upid;
    const ThreadStateTable *states = &context->trace->thread_state;
    int64_t dur = 0;
    for (uint32_t row = 0; row < states->table.count; row++)
        if (states->state[row] == STATE_RUNNING && thread_process(context->trace, states->utid[row]) == upid &&
            scope_has_thread(&context->scope, states->utid[row]))
            dur += int_or(scope_clip(&context->scope, states->ts[row], states->dur[row]), 0);
    if (dur - sampled_dur <= dur / 5) return;
    evidence_share(finding, "unsampled_share", 1 - (double)sampled_dur / (double)dur);
    evidence_dur(finding, "running", dur);
}

/* Adds what the samples of a kind measure. `all` is their amount in the finding's process. */
static void measure_add(const AnalysisContext *context, const char *kind, Unit unit, int64_t all, Finding *finding) {
    SampleMeaning meaning = sample_meaning(kind);
    bool is_user_only = perf_name_is_only(kind, 'u');
    evidence_count(finding, "samples", unit == UNIT_COUNT ? all : NULL_INT);
    evidence_int(finding, "on_cpu", meaning.follows_cpu);
    evidence_int(finding, "user_only", is_user_only);
    evidence_text(finding, "measure",
                  meaning.measure == MEASURE_CPU       ? "CPU time"
                  : meaning.follows_cpu                ? "cycles"
                  : meaning.measure == MEASURE_UNKNOWN ? "weight"
                  : strcmp(kind, "managed") == 0       ? "time in managed code"
                                                       : "time");
    if (is_user_only && meaning.unit == UNIT_DUR) unsampled_add(context, all, finding);
}

static void find_hot_function(const AnalysisContext *context, FindingVec *found) {
    enum { LEAST_SAMPLES = 20 };
    const double least_share_of_samples = 0.2, least_share_of_run = 0.05;
    const Trace *trace = context->trace;
    int64_t *running = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count),
            *spinning = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count);
    const SampleChoice choice = sample_choice_new(context, NULL);
    Tally sites = running_tally(context, choice, running, spinning);
    const uint32_t *stack_ids = trace->sample.stack_id; /* break ties, as in `weft top` */
    const Group **hottest = ARENA_ARRAY(context->arena, const Group *, trace->process.table.count);
    TALLY_EACH(group, sites) {
        const Group **best = &hottest[key_high(group->key)];
        if (!*best || group->sum > (*best)->sum ||
            (group->sum == (*best)->sum && stack_ids[group->max_row] < stack_ids[(*best)->max_row]))
            *best = group;
    }
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        const Group *group = hottest[upid];
        int64_t all = running[upid];
        if (!group || all <= 0) continue;
        const char *kind = trace_text(trace, trace->sample.kind[group->max_row]);
        bool is_timed = sample_is_timed(trace, group->max_row);
        double share = (double)group->sum / (double)all;
        if (is_timed && (group->extra[EXTRA_SAMPLES] < LEAST_SAMPLES || share < least_share_of_samples)) continue;
        int64_t stake_dur = group->extra[EXTRA_DUR];
        if (is_timed && !stake_matters(context, stake_dur, run_dur_of(context, upid), least_share_of_run)) continue;
        Finding *finding = finding_new(context, found, &rule_hot_function, upid, stake_dur, "tree");
        finding->culprit = trace_text(trace, key_low(group->key));
        if (pattern_matches("managed,cpu", kind)) finding->drilldown.options[0] = (DrilldownOption){"kind", kind};
        finding->drilldown.options[1] = (DrilldownOption){"bottom-up"};
        evidence_int(finding, "named", trace->stack.function[stack_ids[group->max_row]] == key_low(group->key));
        evidence_int(finding, "spins_more", spinning[upid] > group->sum);
        evidence_share(finding, "share", share);
        measure_add(context, kind, choice.unit, all, finding);
    }
}

const Rule rule_hot_function = {
    .name = "hot_function",
    .severity = SEVERITY_INFO,
    .needs = PART(SAMPLES),
    .help = "One function runs more than any other. The unnamed frames of a module are taken together, and the "
            "thread pool's spinning is left out.",
    .threshold = "a function has 20 samples, 20% of those in running code, and 5% of the run; a profile that keeps no "
                 "times has no thresholds",
    .stake = "[the time that they stand for](samples.md)",
    .sentence = "{named?|Unnamed code of }{culprit:short} is the hottest code in {process}"
                "{spins_more?, apart from idle pool threads that spin|}: {share} of "
                "[{samples} samples{on_cpu? on a CPU|}|its {measure}]{user_only? outside the kernel|}"
                "[, or about {stake}]"
                "[; but {unsampled_share} of the {running} that it ran was in the kernel, which was not sampled].",
    .find = find_hot_function,
};
