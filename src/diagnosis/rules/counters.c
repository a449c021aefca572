/* Rules about hardware counters. */
#include "analysis/sched/counter_stats.h"
#include "analysis/sched/parallelism.h"
#include "diagnosis/rules.h"

/* At stake is the CPU time that an IPC of 1 would save; without switches, that share of the run. */
static void find_poor_ipc(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    static const char *const caches[CACHE_COUNT] = {"L1", "L2", "L3", "TLB"};
    const double poor_ipc = 0.7, least_cycles = 1e8;
    CounterMetrics metrics;
    if (!counter_metrics_find(context, &metrics) ||
        !(metrics.ipc > 0 && metrics.ipc < poor_ipc && metrics.cycles >= least_cycles))
        return;
    Parallelism cores = parallelism_find(context);
    int64_t busy_dur = cores.cores > 0 ? cores.busy_dur : run_dur_of(context, NONE);
    Finding *finding =
        finding_new(context, found, &rule_poor_ipc, NONE, llround((double)busy_dur * (1 - metrics.ipc)), "cores");
    const char *cache = NULL;
    double cost = 0;
    for (size_t i = 0; i < CACHE_COUNT; i++)
        if (isfinite(metrics.costs[i]) && metrics.costs[i] > cost) cache = caches[i], cost = metrics.costs[i];
    evidence_real(finding, "ipc", metrics.ipc);
    evidence_text(finding, "cache", cache);
    evidence_share(finding, "miss_cost", cost);
}

const Rule rule_poor_ipc = {
    .name = "poor_ipc",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_CPU,
    .advice = "Lay the data out so that it is read in order, and so that less of it is needed.",
    .needs = PART(COUNTERS),
    .help = "The cores stall, and do little in each cycle.",
    .threshold = "the cores retire under 0.7 instructions a cycle, over 100 million cycles or more",
    .stake = "the CPU time that an IPC of 1 would save",
    .sentence = "The cores retired only {ipc} instructions a cycle"
                "[; {cache} misses cost an estimated {miss_cost} of the cycles].",
    .stands_alone = true,
    .find = find_poor_ipc,
};
