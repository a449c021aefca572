/* Rules about scheduling: threads that wait for a core or change cores, and cores that idle. */
#include "model/sched.h"
#include "analysis/profile/profile.h"
#include "analysis/sched/parallelism.h"
#include "analysis/sched/thread_stats.h"
#include "analysis/tally.h"
#include "diagnosis/rules.h"
#include "model/health.h"

static void find_starved(const AnalysisContext *context, const SchedTotals *process, FindingVec *found) {
    enum { LONG_DELAY_NS = 100 * NS_PER_MS };
    const ThreadStateTable *states = &context->trace->thread_state;
    int64_t ready_dur = int_or(process->ready_dur, 0) + int_or(process->standby_dur, 0),
            run_dur = run_dur_of(context, process->id);
    if (!stake_matters(context, ready_dur, run_dur, 0.05) &&
        MIN(percentile_of(process->delays, 100), ready_dur) < LONG_DELAY_NS)
        return;
    AnalysisContext narrowed = context_for_process(context, process->id);
    IndexVec delays = delays_longest(&narrowed);
    Finding *finding = finding_new(context, found, &rule_starved_threads, process->id, ready_dur, "threads");
    evidence_dur(finding, "run", run_dur);
    if (delays.count == 0) return;
    finding->focus = span_from(states->ts[delays.at[0]], states->dur[delays.at[0]]);
    evidence_int(finding, "tid", context->trace->thread.tid[states->utid[delays.at[0]]]);
}

/* What a move costs, mostly in refilling caches, is a guess that serves for ranking. */
static void find_migration(const AnalysisContext *context, const SchedTotals *process, FindingVec *found) {
    enum { USUAL_MIGRATION_NS = 20 * NS_PER_US, LEAST_ONE_IN = 4, LEAST_MIGRATIONS = 1000 };
    int64_t migrations = process->migrations;
    if (migrations < LEAST_MIGRATIONS || migrations * LEAST_ONE_IN < process->switches) return;
    int64_t stake_dur = MIN(migrations * USUAL_MIGRATION_NS, process->running_dur);
    if (!stake_matters(context, stake_dur, process->running_dur, 0.02)) return;
    Finding *finding = finding_new(context, found, &rule_heavy_migration, process->id, stake_dur, "threads");
    evidence_count(finding, "migrations", migrations);
    evidence_share(finding, "share", ratio_of(migrations, process->switches));
    evidence_dur(finding, "period", process->running_dur / migrations);
}

static bool switches_are_whole(const AnalysisContext *context) {
    return !sched_is_filtered(health_total(context->trace, &context->scope, HEALTH_BROKEN_CHAIN),
                              context->trace->sched.table.count);
}

static void find_in_processes(const AnalysisContext *context, FindingVec *found) {
    if (!switches_are_whole(context)) return;
    SchedTotalsList processes = sched_by_process(context);
    VEC_EACH(const SchedTotals, process, processes.rows) {
        find_starved(context, process, found);
        find_migration(context, process, found);
    }
}

const Rule rule_starved_threads = {
    .name = "starved_threads",
    .severity = SEVERITY_WARNING,
    .needs = PART(SCHED),
    .help = "Threads could run, but have no core.",
    .threshold = "threads are ready without a core for 5%, or one is for 100 ms",
    .stake = "the ready time",
    .sentence = "{threads} were ready but had no core for {stake} in all, during {several?its|a run of} {run}"
                "[; thread {tid} waited {focus_dur} at {focus_ts}].",
    .find = find_in_processes,
};

const Rule rule_heavy_migration = {
    .name = "heavy_migration",
    .severity = SEVERITY_WARNING,
    .needs = PART(SCHED),
    .help = "Threads keep changing cores, and lose their caches.",
    .threshold = "threads change cores 1,000 times, at 25% of their switches, and that costs 2% of their running time",
    .stake = "20 µs a move",
    .sentence = "{threads} changed cores {migrations} times, at {share} of their switches or once in every {period} "
                "of running, and left their caches behind.",
    .find = find_in_processes,
};

static void find_serial(const AnalysisContext *context, const Parallelism *all, FindingVec *found) {
    if (all->cores < 2 || parallelism_known_share(all) < MOSTLY_KNOWN ||
        !stake_matters(context, all->alone_dur, span_dur(all->recorded), 0.25))
        return;
    const Trace *trace = context->trace;
    AnalysisContext thread = context_for_thread(context, all->alone_utid);
    Profile profile = profile_new(&thread, (ProfileParams){0});
    SelfWeightVec weights = profile_self_weights(&thread, &profile);
    Finding *finding = finding_new(context, found, &rule_serial_bottleneck, trace->thread.upid[all->alone_utid],
                                   all->alone_dur, weights.count ? "top" : "cores");
    finding->utid = all->alone_utid;
    evidence_int(finding, "tid", trace->thread.tid[all->alone_utid]);
    evidence_share(finding, "share", ratio_of(all->alone_dur, span_dur(all->recorded)));
    evidence_int(finding, "cores", all->cores);
    if (weights.count == 0) return;
    finding->culprit = trace_text(trace, weights.at->name);
    evidence_share(finding, "culprit_share", ratio_of(weights.at->self, profile.total));
}

static void find_in_parallelism(const AnalysisContext *context, FindingVec *found) {
    Parallelism all = parallelism_find(context);
    if (all.cores == 0 || !switches_are_whole(context)) return;
    find_serial(context, &all, found);
    if (!stake_matters(context, all.starved_dur, span_dur(all.recorded), 0.05)) return;
    Finding *finding = finding_new(context, found, &rule_idle_while_ready, NONE, all.starved_dur, "threads");
    finding->focus = all.longest_starved;
    finding->drilldown.options[0] = (DrilldownOption){"table", "delays"};
    evidence_share(finding, "share", ratio_of(all.starved_dur, span_dur(all.recorded)));
}

const Rule rule_serial_bottleneck = {
    .name = "serial_bottleneck",
    .severity = SEVERITY_WARNING,
    .needs = PART(SCHED),
    .help = "One thread runs while the other cores idle.",
    .threshold = "one thread runs alone for 25%, on several cores",
    .stake = "that time",
    .sentence = "Thread {tid} of {process} ran alone for {stake}, {share} of the run, on a machine with {cores} cores"
                "[; {culprit_share} of its samples are in {culprit:short}].",
    .find = find_in_parallelism,
};

const Rule rule_idle_while_ready = {
    .name = "idle_while_ready",
    .severity = SEVERITY_WARNING,
    .needs = PART(SCHED),
    .help = "The scheduler leaves a core idle that a thread could use.",
    .threshold = "a core idles beside a ready thread for 5%",
    .stake = "that time",
    .sentence = "A core idled while a thread was ready for {stake}, {share} of the run "
                "(longest {focus_dur}, at {focus_ts}); look for affinity masks and parked cores.",
    .find = find_in_parallelism,
};
