/* Rules about scheduling that the critical path does not show. */
#include "model/sched.h"
#include "analysis/sched/thread_stats.h"
#include "diagnosis/rules.h"
#include "model/health.h"

/* What a move costs, mostly in refilling caches, is a guess that serves for ranking. */
static void find_migration(const AnalysisContext *context, const SchedTotals *process, FindingVec *found) {
    enum { USUAL_MIGRATION_NS = 20 * NS_PER_US, LEAST_ONE_IN = 4, LEAST_MIGRATIONS = 1000 };
    int64_t migrations = process->migrations;
    if (migrations < LEAST_MIGRATIONS || migrations * LEAST_ONE_IN < process->switches) return;
    int64_t stake_dur = MIN(migrations * USUAL_MIGRATION_NS, process->running_dur);
    if (!stake_matters(context, stake_dur, run_dur_of(context, process->id), 0.1) ||
        process->running_dur < run_dur_of(context, process->id) / 2)
        return;
    Finding *finding = finding_new(context, found, &rule_heavy_migration, process->id, stake_dur, "threads");
    evidence_count(finding, "migrations", migrations);
    evidence_share(finding, "share", ratio_of(migrations, process->switches));
    evidence_dur(finding, "period", process->running_dur / migrations);
}

static void find_heavy_migration(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    if (diagnosis->workload.upid == NONE ||
        sched_is_filtered(health_total(context->trace, &context->scope, HEALTH_BROKEN_CHAIN),
                          context->trace->sched.table.count))
        return;
    AnalysisContext own = context_for_process(context, diagnosis->workload.upid);
    SchedTotalsList processes = sched_by_process(&own);
    VEC_EACH(const SchedTotals, process, processes.rows) find_migration(context, process, found);
}

const Rule rule_heavy_migration = {
    .name = "heavy_migration",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_CPU,
    .advice = "Pin the threads to cores, and see whether that gains anything.",
    .needs = PART(SCHED),
    .ranks_last = true,
    .help = "Threads keep changing cores, and lose their caches.",
    .threshold =
        "threads that run for half the time change cores 1,000 times, at 25% of their switches, and that costs 10%",
    .stake = "20 µs a move",
    .sentence = "{threads} changed cores {migrations} times, at {share} of their switches or once in every {period} "
                "of running, and left their caches behind.",
    .find = find_heavy_migration,
};
