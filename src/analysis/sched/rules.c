#include "analysis/sched/rules.h"

#include <inttypes.h>

#include "analysis/intervals.h"
#include "analysis/profile/profile.h"
#include "analysis/sched/counter_stats.h"
#include "analysis/sched/io_stats.h"
#include "analysis/sched/parallelism.h"
#include "analysis/sched/thread_stats.h"
#include "analysis/tally.h"
#include "model/health.h"
#include "model/sched.h"

static void find_starved(const AnalysisContext *context, const ResultTable *processes, size_t row, FindingVec *found) {
    enum { LONG_DELAY_NS = 100 * NS_PER_MS };
    uint32_t upid = (uint32_t)result_int(processes, row, "upid");
    int64_t ready_dur = result_int(processes, row, "ready_dur") + result_int(processes, row, "standby_dur");
    int64_t run_dur = span_dur(scope_process_span(context->trace, upid));
    if (!finding_matters(context, ready_dur, run_dur, 0.05) &&
        MIN(result_int(processes, row, "delay_max_dur"), ready_dur) < LONG_DELAY_NS)
        return;
    AnalysisContext process = context_for_process(context, upid), first = context_with_limit(&process, 1);
    const ResultTable *delays = thread_stats_delays(&first);
    Finding finding = {"starved_threads", SEVERITY_WARNING, upid, ready_dur, .command = "threads"};
    Text message = {.arena = context->arena};
    text_addf(&message, "%s were ready but had no core for %s in all, during %s %s", finding_threads(context, upid),
              label_dur(ready_dur).text, context->trace->process.table.count > 1 ? "its" : "a run of",
              label_dur(run_dur).text);
    if (delays->row_count > 0) {
        finding.focus = finding_focus(delays, "dur");
        text_addf(&message, "; thread %" PRId64 " waited %s at %s", result_int(delays, 0, "tid"),
                  label_dur(span_dur(finding.focus)).text, finding_time(context, finding.focus.start_ts).text);
    }
    finding_add_message(found, finding, &message);
}

/* What a move costs, mostly in refilling caches, is a guess that serves for ranking. */
static void find_migration(const AnalysisContext *context, const ResultTable *processes, size_t row,
                           FindingVec *found) {
    enum { USUAL_MIGRATION_NS = 20 * NS_PER_US, LEAST_ONE_IN = 4 };
    int64_t migrations = result_int(processes, row, "migrations"), switches = result_int(processes, row, "switches");
    int64_t running_dur = result_int(processes, row, "running_dur"),
            stake_dur = MIN(migrations * USUAL_MIGRATION_NS, running_dur);
    if (migrations * LEAST_ONE_IN < switches || migrations < 1000 ||
        !finding_matters(context, stake_dur, running_dur, 0.02))
        return;
    uint32_t upid = (uint32_t)result_int(processes, row, "upid");
    Text message = {.arena = context->arena};
    text_addf(
        &message,
        "%s changed cores %s times, at %s of their switches or once in every %s of running, and left their caches behind",
        finding_threads(context, upid), label_count(migrations).text,
        label_share((double)migrations / (double)switches).text, label_dur(running_dur / migrations).text);
    finding_add_message(found, (Finding){"heavy_migration", SEVERITY_WARNING, upid, stake_dur, .command = "threads"},
                        &message);
}

static bool switches_are_whole(const AnalysisContext *context) {
    return !sched_is_filtered(health_total(context->trace, &context->scope, HEALTH_BROKEN_CHAIN),
                              context->trace->sched.table.count);
}

void rule_scheduling(const AnalysisContext *context, FindingVec *found) {
    if (!switches_are_whole(context)) return;
    const ResultTable *processes = thread_stats_processes(context);
    for (size_t row = 0; row < processes->row_count; row++) {
        find_starved(context, processes, row, found);
        find_migration(context, processes, row, found);
    }
}

static void find_serial(const AnalysisContext *context, const ResultTable *summary, FindingVec *found) {
    int64_t alone_dur = result_int(summary, 0, "alone_dur"), run_dur = result_int(summary, 0, "recorded_dur"),
            cores = result_int(summary, 0, "cores");
    if (cores < 2 || result_real(summary, 0, "known_share") < MOSTLY_KNOWN ||
        !finding_matters(context, alone_dur, run_dur, 0.25))
        return;
    const Trace *trace = context->trace;
    uint32_t utid = (uint32_t)result_int(summary, 0, "alone_utid"), upid = trace->thread.upid[utid];
    Text message = {.arena = context->arena};
    text_addf(&message, "Thread %" PRId64 " of %s ran alone for %s, %s of the run, on a machine with %d cores",
              trace->thread.tid[utid], finding_subject(context, upid), label_dur(alone_dur).text,
              label_share((double)alone_dur / (double)run_dur).text, (int)cores);
    AnalysisContext thread = context_for_thread(context, utid), first = context_with_limit(&thread, 1);
    const ResultTable *leaders = profile_leaders(&first);
    if (leaders->row_count > 0)
        text_addf(&message, "; %s of its samples are in %s", label_share(result_real(leaders, 0, "self_share")).text,
                  result_text(leaders, 0, "name"));
    finding_add_message(found,
                        (Finding){"serial_bottleneck", SEVERITY_WARNING, upid, alone_dur,
                                  .command = leaders->row_count ? "top" : "cores",
                                  text_format(context->arena, "--thread %" PRId64, trace->thread.tid[utid])},
                        &message);
}

void rule_parallelism(const AnalysisContext *context, FindingVec *found) {
    const ResultTable *summary = parallelism_summary(context);
    if (summary->row_count == 0 || !switches_are_whole(context)) return;
    find_serial(context, summary, found);
    int64_t starved_dur = result_int(summary, 0, "idle_while_ready_dur"),
            run_dur = result_int(summary, 0, "recorded_dur");
    if (!finding_matters(context, starved_dur, run_dur, 0.05)) return;
    int64_t ts = result_int(summary, 0, "idle_while_ready_max_ts"),
            dur = result_int(summary, 0, "idle_while_ready_max_dur");
    Text message = {.arena = context->arena};
    text_addf(
        &message,
        "A core idled while a thread was ready for %s, %s of the run (longest %s, at %s); look for affinity masks and parked cores",
        label_dur(starved_dur).text, label_share((double)starved_dur / (double)run_dur).text, label_dur(dur).text,
        finding_time(context, ts).text);
    finding_add_message(found,
                        (Finding){"idle_while_ready",
                                  SEVERITY_WARNING,
                                  NONE,
                                  starved_dur,
                                  {ts, ts + dur},
                                  .command = "threads",
                                  "--table delays"},
                        &message);
}

static Span slowest_fault(const AnalysisContext *context, uint32_t upid) {
    const PageFaultTable *faults = &context->trace->page_fault;
    Span slowest = {0};
    for (uint32_t row = 0; row < faults->table.count; row++)
        if (faults->dur[row] > span_dur(slowest) && thread_process(context->trace, faults->utid[row]) == upid &&
            scope_has(&context->scope, faults->utid[row], faults->ts[row]))
            slowest = (Span){faults->ts[row], faults->ts[row] + faults->dur[row]};
    return slowest;
}

void rule_hard_faults(const AnalysisContext *context, FindingVec *found) {
    AnalysisContext hard = *context;
    hard.kind = "hard";
    const ResultTable *faults = io_stats_faults(&hard);
    for (size_t row = 0; row < faults->row_count; row++) {
        int64_t upid = result_int(faults, row, "upid"), dur = result_int(faults, row, "total_dur"),
                count = result_int(faults, row, "count");
        int64_t run_dur = upid == NULL_INT ? 0 : span_dur(scope_process_span(context->trace, (uint32_t)upid));
        if (!finding_matters(context, dur, run_dur, 0.02)) continue;
        Text message = {.arena = context->arena};
        text_addf(&message, "%s waited %s for %s hard page fault%s, %s of the run",
                  finding_threads(context, (uint32_t)upid), label_dur(dur).text, label_count(count).text, plural(count),
                  label_share((double)dur / (double)run_dur).text);
        if (*result_text(faults, row, "path"))
            text_addf(&message, "; the slowest took %s, in %s", label_dur(result_int(faults, row, "max_dur")).text,
                      text_file_name(result_text(faults, row, "path")));
        finding_add_message(found,
                            (Finding){"hard_faults", SEVERITY_WARNING, (uint32_t)upid, dur,
                                      slowest_fault(context, (uint32_t)upid), .command = "io"},
                            &message);
    }
}

void rule_slow_disk(const AnalysisContext *context, FindingVec *found) {
    enum { SLOW_NS = 20 * NS_PER_MS };
    const Trace *trace = context->trace;
    const IoTable *operations = &trace->io;
    AnalysisContext disk = *context;
    disk.kind = "disk_*";
    IndexVec rows = operations_chosen(&disk);
    Coverage slow = {0};
    uint32_t worst = NONE;
    int64_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (operations->dur[row] < SLOW_NS) continue;
        coverage_add(context->arena, &slow, (Span){operations->ts[row], operations->ts[row] + operations->dur[row]});
        if (count++ == 0 || operations->dur[row] > operations->dur[worst]) worst = row;
    }
    Span whole = scope_span(trace);
    int64_t slow_dur = coverage_within(&slow, whole);
    if (!finding_matters(context, slow_dur, span_dur(whole), 0.02)) return;
    Span focus = {operations->ts[worst], operations->ts[worst] + operations->dur[worst]};
    Text message = {.arena = context->arena};
    text_addf(
        &message,
        "%s of %s disk operations took 20 ms or more, and kept the disk busy for %s, %s of the run; the slowest took %s",
        label_count(count).text, label_count((int64_t)rows.count).text, label_dur(slow_dur).text,
        label_share((double)slow_dur / (double)span_dur(whole)).text, label_dur(span_dur(focus)).text);
    if (operations->path[worst])
        text_addf(&message, ", for %s", text_file_name(trace_text(trace, operations->path[worst])));
    finding_add_message(found, (Finding){"slow_disk", SEVERITY_WARNING, NONE, slow_dur, focus, .command = "io"},
                        &message);
}

/* At stake is the CPU time that an IPC of 1 would save; without switches, that share of the run. */
void rule_poor_ipc(const AnalysisContext *context, FindingVec *found) {
    static const char *const costs[][2] = {
        {"l1_cost", "L1"}, {"l2_cost", "L2"}, {"l3_cost", "L3"}, {"tlb_cost", "TLB"}};
    const double poor_ipc = 0.7, least_cycles = 1e8;
    const ResultTable *summary = counter_stats_summary(context);
    double ipc = summary->row_count ? result_real(summary, 0, "ipc") : 0;
    if (!(ipc > 0 && ipc < poor_ipc) || result_real(summary, 0, "cycles") < least_cycles) return;
    const ResultTable *cores = parallelism_summary(context);
    int64_t busy_dur = cores->row_count ? result_int(cores, 0, "busy_dur") : span_dur(scope_span(context->trace));
    size_t worst = 0;
    for (size_t i = 1; i < COUNT_OF(costs); i++)
        if (result_real(summary, 0, costs[i][0]) > result_real(summary, 0, costs[worst][0])) worst = i;
    Text message = {.arena = context->arena};
    text_addf(&message, "The cores retired only %s instructions a cycle", label_real(ipc).text);
    if (result_real(summary, 0, costs[worst][0]) > 0)
        text_addf(&message, "; %s misses cost an estimated %s of the cycles", costs[worst][1],
                  label_share(result_real(summary, 0, costs[worst][0])).text);
    finding_add_message(
        found, (Finding){"poor_ipc", SEVERITY_WARNING, NONE, llround((double)busy_dur * (1 - ipc)), .command = "cores"},
        &message);
}
