#include "analysis/profile/rules.h"

#include "analysis/profile/sites.h"
#include "analysis/slice_stats.h"
#include "analysis/tally.h"
#include "base/sort.h"
#include "base/units.h"

/* The time that one sample like this one stands for: the median gap between two of its recording, on a core if it has
 * one and else on a thread. The mean would count the pauses, in which the sampler does not run. 0 if there are no two.
 */
static int64_t sample_period(const Inquiry *inquiry, uint32_t like) {
    enum { ENOUGH_GAPS = 20000 };
    const Trace *trace = inquiry->trace;
    const SampleTable *samples = &trace->sample;
    uint32_t source = trace->process.source_id[thread_process(trace, samples->utid[like])];
    Str idle = strings_find(&trace->strings, bytes_of("idle"));
    bool by_core = samples->cpu[like] != NULL_U16;
    Map last = {.arena = inquiry->arena};
    IntVec gaps = {0};
    for (uint32_t row = 0; row < samples->table.count && gaps.count < ENOUGH_GAPS; row++) {
        uint32_t utid = samples->utid[row];
        if (utid == NONE || trace->process.source_id[trace->thread.upid[utid]] != source ||
            (by_core && samples->kind[row] != samples->kind[like] && samples->kind[row] != idle))
            continue;
        uint32_t *before = map_at(&last, 0, by_core ? samples->cpu[row] : utid);
        if (*before != NONE) *VEC_ADD(inquiry->arena, &gaps) = samples->ts[row] - samples->ts[*before];
        *before = row;
    }
    sort_ints(inquiry->arena, gaps.at, gaps.count);
    return gaps.count ? sort_percentile(gaps.at, gaps.count, 50) : 0;
}

/* An idle pool thread spins for a while before it sleeps, which is not the program's work. */
static bool is_idle_spin(const char *function) {
    return text_starts_with(function, "System.Threading.LowLevelSpinWaiter.");
}

/* Samples in running code, by process and site_label(). `running` gets their number by process. */
static Tally running_tally(const Inquiry *inquiry, int64_t *running) {
    const Trace *trace = inquiry->trace;
    const SampleTable *samples = &trace->sample;
    Str managed = strings_find(&trace->strings, bytes_of("managed")),
        cpu = strings_find(&trace->strings, bytes_of("cpu"));
    Tally stacks = tally_new(inquiry->arena), sites = tally_new(inquiry->arena);
    for (uint32_t row = 0; row < samples->table.count; row++) {
        uint32_t upid = thread_process(trace, samples->utid[row]);
        if ((samples->kind[row] != managed && samples->kind[row] != cpu) || upid == NONE ||
            !scope_has(&inquiry->scope, samples->utid[row], samples->ts[row]))
            continue;
        running[upid]++;
        if (samples->stack_id[row] != NONE) tally_add(&stacks, pair_key(upid, samples->stack_id[row]), 1, row);
    }
    TALLY_EACH(group, stacks) {
        Str label = site_label(trace, key_low(group->key));
        if (!is_idle_spin(trace_text(trace, label))) tally_merge(&sites, pair_key(key_high(group->key), label), group);
    }
    tally_sort(&sites, TALLY_BY_COUNT);
    return sites;
}

void rule_hot_function(const Inquiry *inquiry, FindingVec *found) {
    enum { LEAST_SAMPLES = 20 };
    const double least_share_of_samples = 0.2, least_share_of_run = 0.05;
    const Trace *trace = inquiry->trace;
    int64_t *running = ARENA_ARRAY(inquiry->arena, int64_t, trace->process.table.count);
    Tally sites = running_tally(inquiry, running);
    TALLY_EACH(group, sites) {
        uint32_t upid = key_high(group->key);
        int64_t all = running[upid];
        running[upid] = 0; /* only its hottest */
        if (all == 0 || group->count < LEAST_SAMPLES || (double)group->count < least_share_of_samples * (double)all)
            continue;
        int64_t stake_dur = group->count * sample_period(inquiry, group->max_row);
        if (!finding_matters(inquiry, stake_dur, span_dur(scope_process_span(trace, upid)), least_share_of_run))
            continue;
        const char *kind = trace_text(trace, trace->sample.kind[group->max_row]);
        Text message = {.arena = inquiry->arena};
        text_addf(&message, "%s is the hottest code in %s: %s of %s samples %s, or about %s",
                  function_short_name(inquiry->arena, trace_text(trace, key_low(group->key))),
                  finding_subject(inquiry, upid), label_share((double)group->count / (double)all).text,
                  label_count(all).text, strcmp(kind, "managed") == 0 ? "in managed code" : "on a CPU",
                  label_dur(stake_dur).text);
        finding_add_message(found,
                            (Finding){"hot_function", SEVERITY_INFO, upid, stake_dur, .command = "tree",
                                      text_format(inquiry->arena, "--kind %s --bottom-up", kind)},
                            &message);
    }
}

/* The one slice that stands furthest above the others of its name. */
void rule_slow_slice(const Inquiry *inquiry, FindingVec *found) {
    enum { LEAST_COUNT = 10, LEAST_TIMES_P95 = 5, LEAST_EXCESS_NS = 100 * NS_PER_MS };
    const Sheet *names = slice_stats_names(inquiry);
    size_t worst = SIZE_MAX;
    int64_t worst_excess = LEAST_EXCESS_NS - 1;
    for (size_t row = 0; row < names->row_count; row++) {
        if (strcmp(sheet_text(names, row, "category"), "syscall") == 0) continue; /* a long one is mostly a sleep */
        int64_t max_dur = sheet_int(names, row, "max_dur"), p50_dur = sheet_int(names, row, "p50_dur");
        /* Among few, the longest lifts the 95th percentile itself, so the median has to stand in. */
        int64_t usual_dur = sheet_int(names, row, "count") >= 40 ? sheet_int(names, row, "p95_dur") : 2 * p50_dur;
        if (sheet_int(names, row, "count") < LEAST_COUNT || p50_dur == 0 || max_dur / LEAST_TIMES_P95 < usual_dur ||
            max_dur - p50_dur <= worst_excess)
            continue;
        worst = row;
        worst_excess = max_dur - p50_dur;
    }
    if (worst == SIZE_MAX) return;
    int64_t ts = sheet_int(names, worst, "max_ts"), dur = sheet_int(names, worst, "max_dur");
    int64_t from_ns = ts - inquiry->trace->trace_bounds.start_ts[0];
    const char *message = text_format(inquiry->arena, "One %s, at %s, took %s; the median of its %s is %s.",
                                      sheet_text(names, worst, "name"), label_seconds(from_ns, 3).text,
                                      label_dur(dur).text, label_count(sheet_int(names, worst, "count")).text,
                                      label_dur(sheet_int(names, worst, "p50_dur")).text);
    const char *options = text_format(inquiry->arena, "--time %s..%s", label_seconds(from_ns, 3).text,
                                      label_seconds(from_ns + dur + NS_PER_MS, 3).text);
    *VEC_ADD(inquiry->arena, found) =
        (Finding){"slow_slice", SEVERITY_WARNING, NONE, worst_excess, {ts, ts + dur}, message, "report", options};
}
