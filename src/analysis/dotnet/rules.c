#include "analysis/dotnet/rules.h"

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/gc_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/dotnet/lock_stats.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "base/units.h"

static bool stake_matters(const AnalysisContext *context, const ResultTable *summary, size_t row, int64_t stake_dur,
                          double least_share) {
    return finding_matters(context, stake_dur,
                           span_dur(scope_process_span(context->trace, (uint32_t)result_int(summary, row, "upid"))),
                           least_share);
}

/* The context narrowed to the process of a summary's row. */
static AnalysisContext context_of_row(const AnalysisContext *context, const ResultTable *summary, size_t row,
                                      uint32_t *upid) {
    *upid = (uint32_t)result_int(summary, row, "upid");
    return context_for_process(context, *upid);
}

static void add_site(const AnalysisContext *context, Text *message, const char *word, const char *function) {
    if (*function) text_addf(message, " %s %s", word, function_short_name(context->arena, function));
}

/* Names the type and the code behind most of what went to one heap. */
static void add_allocator(const AnalysisContext *context, Text *message, HeapKind heap) {
    const Trace *trace = context->trace;
    const AllocationTable *allocations = &trace->allocation;
    AnalysisContext all_threads = context_for_all_threads(context);
    IndexVec rows = allocations_chosen(&all_threads);
    Tally stacks = tally_new(context->arena), sites = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (allocations->heap[row] == heap)
            tally_add(&stacks, pair_key(allocations->type[row], allocations->stack_id[row]), allocations->bytes[row],
                      row);
    }
    TALLY_EACH(group, stacks) {
        Str site = site_function(trace, site_in_own_code(trace, key_low(group->key)));
        tally_merge(&sites, pair_key(key_high(group->key), site), group);
    }
    tally_sort(&sites, TALLY_BY_SUM);
    if (sites.sum <= 0 || !key_high(sites.groups.at[0].key)) return;
    const Group *top = &sites.groups.at[0];
    text_addf(message, ", %s of whose bytes were %s", label_share((double)top->sum / (double)sites.sum).text,
              trace_text(trace, key_high(top->key)));
    add_site(context, message, "from", trace_text(trace, key_low(top->key)));
}

/* Says what set off the collections that cost most. */
static void add_gc_cause(const AnalysisContext *context, Text *message, const ResultTable *summary, size_t row) {
    static const char *const totals[] = {"gen0", "gen1", "gen2"};
    const ResultTable *reasons = gc_stats_reasons(context);
    const char *reason = result_text(reasons, 0, "reason");
    int64_t generation = result_int(reasons, 0, "generation"), count = result_int(reasons, 0, "count");
    if (generation == NULL_INT || !*reason) return;
    bool large = strcmp(reason, "AllocLarge") == 0 || strcmp(reason, "OutOfSpaceLOH") == 0;
    bool small = strcmp(reason, "AllocSmall") == 0 || strcmp(reason, "OutOfSpaceSOH") == 0;
    int64_t total = result_int(summary, row, totals[generation]);
    text_addf(message, "; %s of %s gen %d collection%s %s caused by ", label_count(count).text, label_count(total).text,
              (int)generation, plural(total), count == 1 ? "was" : "were");
    if (!large && !small) {
        text_add(message, strstr(reason, "LowMemory") ? "low memory"
                          : strstr(reason, "Induced") ? "calls to GC.Collect"
                                                      : reason);
        return;
    }
    text_add(message, large ? "large allocations" : "small allocations");
    add_allocator(context, message, large ? HEAP_LARGE : HEAP_SMALL);
}

void rule_gc(const AnalysisContext *context, FindingVec *found) {
    const double least_share = 0.05;
    enum { LONG_PAUSE_NS = 100 * NS_PER_MS };
    const ResultTable *summary = gc_stats_summary(context);
    for (size_t row = 0; row < summary->row_count; row++) {
        double share = result_real(summary, row, "paused_share");
        int64_t pause_dur = result_int(summary, row, "pause_dur"), max_dur = result_int(summary, row, "max_dur");
        bool heavy = stake_matters(context, summary, row, pause_dur, least_share);
        if (!heavy && max_dur < LONG_PAUSE_NS) continue;
        Finding finding = {heavy ? "gc_time" : "gc_long_pause", SEVERITY_WARNING,
                           .stake_dur = heavy ? pause_dur : max_dur, .command = "gc"};
        AnalysisContext process = context_of_row(context, summary, row, &finding.upid),
                        first = context_with_limit(&process, 1);
        const ResultTable *longest = gc_stats_longest(&first);
        int64_t pause_ts = context->trace->gc.pause_ts[result_int(longest, 0, "id")];
        finding.focus = (Span){pause_ts, pause_ts + max_dur};
        Text message = {.arena = context->arena};
        if (heavy) {
            text_addf(&message, "GC paused %s for %s%s of the run (%s, longest %s)",
                      finding_subject(context, finding.upid), finding_bound(&process, PART_GC), label_share(share).text,
                      label_dur(pause_dur).text, label_dur(max_dur).text);
            add_gc_cause(&process, &message, summary, row);
        } else {
            text_addf(&message, "One gen %d collection, at %s, paused %s for %s; the median pause is %s",
                      (int)int_or(result_int(longest, 0, "generation"), 0), finding_time(context, pause_ts).text,
                      finding_subject(context, finding.upid), label_dur(max_dur).text,
                      label_dur(result_int(summary, row, "p50_dur")).text);
        }

        finding_add_message(found, finding, &message);
    }
}

void rule_jit(const AnalysisContext *context, FindingVec *found) {
    const double least_share = 0.05;
    const ResultTable *summary = jit_stats_summary(context);
    for (size_t row = 0; row < summary->row_count; row++) {
        double share = result_real(summary, row, "foreground_share");
        Finding finding = {"jit_time", SEVERITY_WARNING, .stake_dur = result_int(summary, row, "foreground_dur"),
                           .command = "jit"};
        if (!stake_matters(context, summary, row, finding.stake_dur, least_share)) continue;
        AnalysisContext process = context_of_row(context, summary, row, &finding.upid);
        const ResultTable *modules = jit_stats_modules(&process);
        size_t top = 0;
        for (size_t i = 1; i < modules->row_count; i++)
            if (result_int(modules, i, "foreground_dur") > result_int(modules, top, "foreground_dur")) top = i;
        Text message = {.arena = context->arena};
        text_addf(&message, "%s waited %s%s for the JIT, %s of the run", finding_threads(context, finding.upid),
                  finding_bound(&process, PART_JIT), label_dur(finding.stake_dur).text, label_share(share).text);
        if (*result_text(modules, top, "module"))
            text_addf(&message, "; %s of that was for %s",
                      label_share((double)result_int(modules, top, "foreground_dur") / (double)finding.stake_dur).text,
                      result_text(modules, top, "module"));

        finding_add_message(found, finding, &message);
    }
}

void rule_exceptions(const AnalysisContext *context, FindingVec *found) {
    const double least_share = 0.02, least_per_second = 100;
    enum { LEAST_THROWS = 100, USUAL_THROW_NS = 20 * NS_PER_US };
    const ResultTable *summary = exception_stats_summary(context);
    for (size_t row = 0; row < summary->row_count; row++) {
        int64_t throws = result_int(summary, row, "throws"), dispatch_dur = result_int(summary, row, "dispatch_dur");
        double share = result_real(summary, row, "dispatch_share"),
               per_second = result_real(summary, row, "per_second");
        if (!stake_matters(context, summary, row, dispatch_dur, least_share) &&
            !(per_second >= least_per_second && throws >= LEAST_THROWS))
            continue;
        /* Where handlers are not recorded the cost is not known, and a usual one serves for ranking only. */
        Finding finding = {"exceptions", SEVERITY_WARNING, .stake_dur = int_or(dispatch_dur, throws * USUAL_THROW_NS),
                           .command = "exceptions"};
        AnalysisContext process = context_of_row(context, summary, row, &finding.upid),
                        first = context_with_limit(&process, 1);
        const ResultTable *sites = exception_stats_sites(&first);
        Text message = {.arena = context->arena};
        text_addf(&message, "%s threw %s%s exception%s, %s a second", finding_threads(context, finding.upid),
                  finding_bound(&process, PART_EXCEPTIONS), label_count(throws).text, plural(throws),
                  label_real(per_second).text);
        if (dispatch_dur != NULL_INT)
            text_addf(&message, ", which took %s (%s of the run)", label_dur(dispatch_dur).text,
                      label_share(share).text);
        if (*result_text(sites, 0, "type")) {
            text_addf(&message, "; %s of them %s", label_share(result_real(sites, 0, "share")).text,
                      result_text(sites, 0, "type"));
            add_site(context, &message, "from", result_text(sites, 0, "own_code"));
        }

        finding_add_message(found, finding, &message);
    }
}

void rule_locks(const AnalysisContext *context, FindingVec *found) {
    const double least_share = 0.02;
    const ResultTable *summary = lock_stats_summary(context);
    for (size_t row = 0; row < summary->row_count; row++) {
        double share = result_real(summary, row, "wait_share");
        Finding finding = {"lock_waits", SEVERITY_WARNING, .stake_dur = result_int(summary, row, "wait_dur"),
                           .command = "locks"};
        if (!stake_matters(context, summary, row, finding.stake_dur, least_share)) continue;
        AnalysisContext process = context_of_row(context, summary, row, &finding.upid),
                        first = context_with_limit(&process, 1);
        const ResultTable *sites = lock_stats_sites(&first);
        int64_t waits = result_int(summary, row, "waits");
        Text message = {.arena = context->arena};
        text_addf(&message, "%s waited %s%s for locks, %s of the run, in %s wait%s",
                  finding_threads(context, finding.upid), finding_bound(&process, PART_CONTENTION),
                  label_dur(finding.stake_dur).text, label_share(share).text, label_count(waits).text, plural(waits));
        if (*result_text(sites, 0, "own_code"))
            text_addf(&message, "; %s of that", label_share(result_real(sites, 0, "share")).text);
        add_site(context, &message, "in", result_text(sites, 0, "own_code"));

        finding.focus = finding_focus(lock_stats_longest(&first), "dur");
        finding_add_message(found, finding, &message);
    }
}

/* The pool calls it starvation when queued work has not moved for half a second, so each one stands for that long. */
void rule_thread_pool(const AnalysisContext *context, FindingVec *found) {
    enum { STARVATION_NS = 500 * NS_PER_MS };
    const Trace *trace = context->trace;
    const ThreadPoolTable *changes = &trace->thread_pool;
    Str starvation = strings_find(&trace->strings, bytes_of("Starvation"));
    Tally tally = tally_new(context->arena);
    for (uint32_t row = 0; starvation && row < changes->table.count; row++)
        if (changes->reason[row] == starvation && scope_has_process(&context->scope, changes->upid[row]) &&
            scope_has_time(&context->scope, changes->ts[row]))
            tally_add(&tally, changes->upid[row], int_or(changes->workers[row], 0), row);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        const char *message = text_format(
            context->arena,
            "The thread pool of %s was starved %s, and grew to %s workers: queued work "
            "waited while pool threads were blocked.",
            finding_subject(context, upid),
            group->count == 1 ? "once" : text_format(context->arena, "%s times", label_count(group->count).text),
            label_count(group->max).text);
        int64_t stake_dur = MIN(group->count * STARVATION_NS, span_dur(scope_process_span(trace, upid)));
        *VEC_ADD(context->arena, found) =
            (Finding){"pool_starvation",          SEVERITY_WARNING, upid, stake_dur, .message = message, "tree",
                      "--thread pool --bottom-up"};
    }
}
