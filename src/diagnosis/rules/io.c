/* Rules about page faults and the disk. */
#include "analysis/intervals.h"
#include "analysis/sched/io_stats.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/rules.h"

static void slowest_fault_show(const AnalysisContext *context, Finding *finding) {
    const PageFaultTable *faults = &context->trace->page_fault;
    for (uint32_t row = 0; row < faults->table.count; row++)
        if (faults->dur[row] > span_dur(finding->focus) &&
            thread_process(context->trace, faults->utid[row]) == finding->upid &&
            scope_has(&context->scope, faults->utid[row], faults->ts[row])) {
            finding->focus = span_from(faults->ts[row], faults->dur[row]);
            finding->utid = faults->utid[row];
            finding->stack = faults->stack_id[row];
        }
}

static void find_hard_faults(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    Tally processes = faults_tally(context, "hard");
    TALLY_EACH(faults, processes) {
        uint32_t upid = key_high(faults->key);
        if (upid == NONE || !stake_matters(context, faults->sum, run_dur_of(context, upid), 0.02)) continue;
        Finding *finding = finding_new(context, found, &rule_hard_faults, upid, faults->sum, "io");
        const char *path = trace_text(context->trace, context->trace->page_fault.path[faults->max_row]);
        if (*path) finding->culprit = text_file_name(path);
        slowest_fault_show(context, finding);
        evidence_count(finding, "faults", faults->count);
        evidence_share(finding, "share", ratio_of(faults->sum, run_dur_of(context, upid)));
        evidence_dur(finding, "slowest", faults->max);
    }
}

const Rule rule_hard_faults = {
    .name = "hard_faults",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_FAULTS,
    .advice = "Read those pages ahead, or touch fewer of them.",
    .needs = PART(IO),
    .help = "Threads wait for pages to be read from the disk.",
    .threshold = "they take 10% of the critical path, or else 2% of a process's run",
    .stake = "the waits",
    .sentence =
        "[" ON_PATH_SENTENCE "|{threads} waited {stake} for {faults} hard page fault{faults?|s}, {share} of the run"
        "[; the slowest took {slowest}, in {culprit}].]",
    .stands_alone = true,
    .find = find_hard_faults,
};

static void find_slow_disk(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { SLOW_NS = 20 * NS_PER_MS };
    const Trace *trace = context->trace;
    const IoTable *operations = &trace->io;
    IndexVec rows = operations_chosen(context, "disk_*");
    Coverage slow = {0};
    uint32_t worst = NONE;
    int64_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (operations->dur[row] < SLOW_NS ||
            process_is_recorder(context, thread_process(trace, operations->utid[row])) ||
            pattern_matches("*.etl", trace_text(trace, operations->path[row])))
            continue;
        coverage_add(context->arena, &slow, (Span){operations->ts[row], operations->ts[row] + operations->dur[row]});
        if (count++ == 0 || operations->dur[row] > operations->dur[worst]) worst = row;
    }
    Span whole = scope_span(trace);
    int64_t slow_dur = coverage_within(&slow, whole);
    if (!stake_matters(context, slow_dur, span_dur(whole), 0.02)) return;
    Finding *finding = finding_new(context, found, &rule_slow_disk, NONE, slow_dur, "io");
    if (diagnosis_has_path(diagnosis))
        finding->severity = SEVERITY_INFO, finding->ranks_last = true; /* that has what it cost */
    if (operations->path[worst]) finding->culprit = text_file_name(trace_text(trace, operations->path[worst]));
    finding->focus = (Span){operations->ts[worst], operations->ts[worst] + operations->dur[worst]};
    evidence_count(finding, "slow", count);
    evidence_count(finding, "operations", (int64_t)rows.count);
    evidence_share(finding, "share", (double)slow_dur / (double)span_dur(whole));
}

const Rule rule_slow_disk = {
    .name = "slow_disk",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_IO,
    .advice = "See which programs keep the disk busy.",
    .needs = PART(IO),
    .help = "The disk is slow to answer.",
    .threshold =
        "a disk operation of 20 ms or more is under way for 2%, the recorder's aside; it is `info` where the critical path is known",
    .stake = "that time",
    .sentence = "{slow} of {operations} disk operations took 20 ms or more, and kept the disk busy for {stake}, "
                "{share} of the run; the slowest took {focus_dur}[, for {culprit}].",
    .find = find_slow_disk,
};
