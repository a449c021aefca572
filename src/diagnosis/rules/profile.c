/* Rules about samples, whatever format they came from. */
#include "analysis/perf_names.h"
#include "analysis/profile/names.h"
#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/drilldown.h"
#include "diagnosis/rules.h"

/* The samples of running code in one process. */
typedef struct {
    CriticalPath costs;       /* whose `dur` is the samples' amount, and whose `parallel_dur` their time */
    int64_t amount, spinning; /* the latter is of the idle spins, which are left out */
    uint32_t row;             /* of one of them */
    bool lacks_time;
} ProcessSamples;

/* On the sampled path of a service that mostly idles, nothing takes enough of the run to be named. */
static bool path_tells(const Diagnosis *diagnosis) {
    if (!diagnosis->workload.sampled) return diagnosis_has_path(diagnosis);
    VEC_EACH(const Blame, blame, diagnosis->run.blames) {
        if (blame->activity != ACTIVITY_IDLE) return blame->dur >= blames_dur(&diagnosis->run) / 10;
    }
    return false;
}

/* By process. */
static ProcessSamples *running_samples(const AnalysisContext *context, Callees *callees, const SampleChoice choice,
                                       const Diagnosis *diagnosis) {
    const Trace *trace = context->trace;
    const SampleTable *samples = &choice.samples;
    Str managed = strings_find(&trace->strings, bytes_of("managed"));
    SampleMeaning meaning = sample_meaning(choice.kind);
    bool takes_all =
        choice.kind && strcmp(choice.kind, "idle") != 0 && (meaning.follows_cpu || meaning.measure != MEASURE_COUNTER);
    bool is_on_path = path_tells(diagnosis);
    enum { EXTRA_SAMPLES, EXTRA_DUR };
    ProcessSamples *processes = ARENA_ARRAY(context->arena, ProcessSamples, trace->process.table.count);
    Tally stacks = tally_new(context->arena);
    EACH_CHOSEN_SAMPLE(row, choice) {
        uint32_t upid = thread_process(trace, samples->utid[row]);
        if ((!takes_all && samples->kind[row] != managed) || upid == NONE || trace->process.pid[upid] == 0 ||
            (is_on_path && diagnosis->workload.is_member[upid]))
            continue;
        int64_t amount = sample_amount(&choice, row);
        processes[upid].amount += amount;
        if (samples->stack_id[row] == NONE) continue;
        Group *group = tally_add(&stacks, pair_key(upid, samples->stack_id[row]), amount, row);
        int_accumulate(&group->extra[EXTRA_SAMPLES], sample_count_of(samples, row));
        int_accumulate(&group->extra[EXTRA_DUR], sample_dur(&choice, row));
    }
    tally_sort(&stacks, TALLY_BY_KEY); /* which breaks ties as `weft top` does */
    TALLY_EACH(group, stacks) {
        ProcessSamples *process = &processes[key_high(group->key)];
        uint32_t stack = key_low(group->key);
        process->row = group->max_row;
        process->lacks_time |= group->extra[EXTRA_DUR] == NULL_INT;
        Cause cause = callees_of(callees, stack).running_cause;
        if (function_is_idle_spin(trace_text(trace, site_label(trace, stack))))
            process->spinning += group->sum;
        else if (group->sum > 0 &&
                 !pattern_matches("(program),(idle)",
                                  trace_text(trace, site_label(trace, stack)))) /* V8's, for no script */
            *VEC_ADD(context->arena, &process->costs.costs) =
                (PathCost){{ACTIVITY_RUNNING, cause == CAUSE_NONE ? CAUSE_CPU : cause, samples->utid[group->max_row],
                            stack, NONE, NONE, NONE},
                           group->sum,
                           group->extra[EXTRA_SAMPLES],
                           int_or(group->extra[EXTRA_DUR], 0)};
    }
    arena_release(context->arena, stacks.groups.at);
    return processes;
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

/* Weights that are no plain time or count are told only by their shares. */
static void breakdown_of_samples(const AnalysisContext *context, const Blames *blames, SampleChoice choice, int64_t all,
                                 Finding *finding) {
    Unit unit = choice.unit == UNIT_DUR || choice.unit == UNIT_COUNT ? choice.unit : UNIT_NONE;
    breakdown_add_blames(context, (Breakdown){finding, "Running code, with the libraries that it calls", unit, all},
                         blames, NULL, blames->blames.at);
}

/* For processes whose critical path is not known. That of the others makes their findings of this rule. */
static void find_hot_function(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { LEAST_SAMPLES = 20 };
    const double least_share_of_samples = 0.2, least_share_of_run = 0.05;
    const Trace *trace = context->trace;
    Callees callees = callees_new(context->arena, trace);
    const SampleChoice choice = sample_choice_new(context, NULL);
    const ProcessSamples *processes = running_samples(context, &callees, choice, diagnosis);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        const ProcessSamples *process = &processes[upid];
        if (process->costs.costs.count == 0) continue;
        Blames blames = blames_find(context, &callees, process->costs);
        const Blame *hottest = blames.blames.at;
        const char *kind = trace_text(trace, trace->sample.kind[process->row]);
        double share = ratio_of(hottest->dur, process->amount);
        int64_t stake_dur = process->lacks_time ? NULL_INT : hottest->parallel_dur;
        if (sample_is_timed(trace, process->row) &&
            (hottest->samples < LEAST_SAMPLES ||
             ratio_of(hottest->dur, process->amount - process->spinning) < least_share_of_samples ||
             !stake_matters(context, stake_dur, run_dur_of(context, upid), least_share_of_run)))
            continue;
        Finding *finding = finding_new(context, found, &rule_hot_function, upid, stake_dur, "tree");
        evidence_text(finding, "hottest",
                      hottest->is_runtime_startup ? "The .NET runtime's start-up"
                      : hottest->site != NONE
                          ? site_phrase(context, hottest->site)
                          : function_short_name(context->arena, trace_text(trace, hottest->culprit)));
        evidence_int(finding, "unnamed",
                     hottest->site == NONE && !hottest->is_runtime_startup && !site_is_named(trace, hottest->stack) &&
                         trace->stack.module[hottest->stack]);
        finding_blame(context, diagnosis, &blames, hottest, finding);
        /* A page's code comes before the browser's, which its author cannot mend. */
        if (hottest->site != NONE && strings_find(&trace->strings, bytes_of("GeckoMain")))
            finding->rank_dur = MIN(run_dur_of(context, NONE), TS_LIMIT) + MIN(int_or(stake_dur, 0), TS_LIMIT) / 2;
        if (pattern_matches("managed,cpu", kind)) finding->drilldown.options[0] = (DrilldownOption){"kind", kind};
        finding->drilldown.options[1] = drilldown_into(context, hottest->site);
        breakdown_of_samples(context, &blames, choice, process->amount, finding);
        evidence_text(finding, "activity", hottest->cause == CAUSE_CPU ? NULL : blame_does(hottest));
        evidence_int(finding, "spins_more", process->spinning > hottest->dur);
        evidence_share(finding, "share", share);
        measure_add(context, kind, choice.unit, process->amount, finding);
    }
}

const Rule rule_hot_function = {
    .name = "hot_function",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_CPU,
    .needs = PART(SAMPLES),
    .help = "A function, with the libraries that it calls, runs for much of the time.",
    .threshold =
        "it takes 10% of the critical path. Where that is not known, it has 20 samples, 20% of those in running "
        "code, and 5% of the run; a profile that keeps no times has no thresholds",
    .stake = "that time",
    .sentence = "[{unnamed?Unnamed code of |}{hottest} is the hottest code in {process}[, where it {activity}]"
                "{spins_more?, apart from idle pool threads that spin|}: {share} of "
                "[{samples} samples{on_cpu? on a CPU|}|its {measure}]{user_only? outside the kernel|}"
                "[, or about {stake}][; {callee_share} of that is in {callee:short}]"
                "[; but {unsampled_share} of the {running} that it ran was in the kernel, which was not sampled]."
                "|" ON_PATH_SENTENCE "]",
    .find = find_hot_function,
};
