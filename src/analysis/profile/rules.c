#include "analysis/profile/rules.h"

#include "analysis/perf_names.h"
#include "analysis/profile/names.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/slice_stats.h"
#include "analysis/tally.h"
#include "base/units.h"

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

/* Switches tell how long it ran in all. */
static void unsampled_add(const AnalysisContext *context, uint32_t upid, int64_t sampled_dur, Text *message) {
    const ThreadStateTable *states = &context->trace->thread_state;
    int64_t dur = 0;
    for (uint32_t row = 0; row < states->table.count; row++)
        if (states->state[row] == STATE_RUNNING && thread_process(context->trace, states->utid[row]) == upid &&
            scope_has_thread(&context->scope, states->utid[row]))
            dur += int_or(scope_clip(&context->scope, states->ts[row], states->dur[row]), 0);
    if (dur - sampled_dur > dur / 5)
        text_addf(message, "; but %s of the %s that it ran was in the kernel, which was not sampled",
                  label_share(1 - (double)sampled_dur / (double)dur).text, label_dur(dur).text);
}

void rule_hot_function(const AnalysisContext *context, FindingVec *found) {
    enum { LEAST_SAMPLES = 20 };
    const double least_share_of_samples = 0.2, least_share_of_run = 0.05;
    const Trace *trace = context->trace;
    int64_t *running = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count),
            *spinning = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count);
    const SampleChoice choice = sample_choice_new(context);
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
        SampleMeaning meaning = sample_meaning(kind);
        bool is_timed = sample_is_timed(trace, group->max_row);
        double share = (double)group->sum / (double)all;
        if (is_timed && (group->extra[EXTRA_SAMPLES] < LEAST_SAMPLES || share < least_share_of_samples)) continue;
        int64_t stake_dur = group->extra[EXTRA_DUR];
        if (is_timed &&
            !finding_matters(context, stake_dur, span_dur(scope_process_span(trace, upid)), least_share_of_run))
            continue;
        Text message = {.arena = context->arena}, options = {.arena = context->arena};
        uint32_t stack = trace->sample.stack_id[group->max_row];
        text_addf(
            &message, "%s%s is the hottest code in %s%s: %s of ",
            trace->stack.function[stack] == key_low(group->key) ? "" : "Unnamed code of ",
            function_short_name(context->arena, trace_text(trace, key_low(group->key))), finding_subject(context, upid),
            spinning[upid] > group->sum ? ", apart from idle pool threads that spin" : "", label_share(share).text);
        if (choice.unit == UNIT_COUNT)
            text_addf(&message, "%s samples%s", label_count(all).text, meaning.follows_cpu ? " on a CPU" : "");
        else
            text_addf(&message, "its %s",
                      meaning.measure == MEASURE_CPU       ? "CPU time"
                      : meaning.follows_cpu                ? "cycles"
                      : meaning.measure == MEASURE_UNKNOWN ? "weight"
                      : strcmp(kind, "managed") == 0       ? "time in managed code"
                                                           : "time");
        if (perf_name_is_only(kind, 'u')) text_add(&message, " outside the kernel");
        if (stake_dur != NULL_INT) text_addf(&message, ", or about %s", label_dur(stake_dur).text);
        if (perf_name_is_only(kind, 'u') && meaning.unit == UNIT_DUR) unsampled_add(context, upid, all, &message);
        if (pattern_matches("managed,cpu", kind)) text_addf(&options, "--kind %s ", kind);
        text_add(&options, "--bottom-up");
        finding_add_message(
            found, (Finding){"hot_function", SEVERITY_INFO, upid, stake_dur, .command = "tree", text_string(&options)},
            &message);
    }
}

/* The one slice that stands furthest above the others of its name. */
static void find_slow_slice(const AnalysisContext *context, const ResultTable *names, FindingVec *found) {
    enum { LEAST_COUNT = 10, LEAST_TIMES_P95 = 5, LEAST_EXCESS_NS = 100 * NS_PER_MS };
    size_t worst = SIZE_MAX;
    int64_t worst_excess = LEAST_EXCESS_NS - 1;
    for (size_t row = 0; row < names->row_count; row++) {
        if (strcmp(result_text(names, row, "category"), "syscall") == 0) continue; /* a long one is mostly a sleep */
        int64_t max_dur = result_int(names, row, "max_dur"), p50_dur = result_int(names, row, "p50_dur");
        /* Among few, the longest lifts the 95th percentile itself, so the median has to stand in. */
        int64_t usual_dur = result_int(names, row, "count") >= 40 ? result_int(names, row, "p95_dur") : 2 * p50_dur;
        if (result_int(names, row, "count") < LEAST_COUNT || p50_dur == 0 || max_dur / LEAST_TIMES_P95 < usual_dur ||
            max_dur - p50_dur <= worst_excess)
            continue;
        worst = row;
        worst_excess = max_dur - p50_dur;
    }
    if (worst == SIZE_MAX) return;
    int64_t ts = result_int(names, worst, "max_ts"), dur = result_int(names, worst, "max_dur");
    const char *message = text_format(context->arena, "One %s, at %s, took %s; the median of its %s is %s.",
                                      result_text(names, worst, "name"), finding_time(context, ts).text,
                                      label_dur(dur).text, label_count(result_int(names, worst, "count")).text,
                                      label_dur(result_int(names, worst, "p50_dur")).text);
    const char *options = finding_time_option(context, (Span){ts, ts + dur});
    *VEC_ADD(context->arena, found) =
        (Finding){"slow_slice", SEVERITY_WARNING, NONE, worst_excess, {ts, ts + dur}, message, "report", options};
}

/* Only among the program's own code: the length of a system call or an activity is mostly waiting. */
static void find_dominant_slice(const AnalysisContext *context, const ResultTable *names, FindingVec *found) {
    const double least_share = 0.1;
    size_t best = SIZE_MAX;
    int64_t best_dur = 0, all_dur = 0;
    for (size_t row = 0; row < names->row_count; row++) {
        int64_t self_dur = result_int(names, row, "self_dur");
        if (pattern_matches("syscall,interrupt,dpc,activity,benchmark", result_text(names, row, "category")))
            all_dur -= self_dur;
        else if (self_dur > best_dur)
            best = row, best_dur = self_dur;
    }
    AnalysisContext weighed = *context;
    weighed.weigh = WEIGH_SLICES;
    if (best != SIZE_MAX) all_dur += result_int(profile_summary(&weighed), 0, "total");
    if (best == SIZE_MAX || (double)best_dur < least_share * (double)all_dur) return;
    int64_t count = result_int(names, best, "count");
    Text message = {.arena = context->arena};
    text_addf(&message, "%s has the most self time: %s in %s slice%s, or %s of all",
              function_short_name(context->arena, result_text(names, best, "name")), label_dur(best_dur).text,
              label_count(count).text, plural(count), label_share((double)best_dur / (double)all_dur).text);
    finding_add_message(found,
                        (Finding){"dominant_slice", SEVERITY_INFO, NONE, best_dur, .command = "tree",
                                  "--weight slices --bottom-up", true},
                        &message);
}

void rule_slices(const AnalysisContext *context, FindingVec *found) {
    enum { MOST_NAMES = 10000 }; /* those of least total time cannot matter */
    AnalysisContext leading = context_with_limit(context, MOST_NAMES);
    const ResultTable *names = slice_stats_names(&leading);
    find_slow_slice(context, names, found);
    find_dominant_slice(context, names, found);
}
