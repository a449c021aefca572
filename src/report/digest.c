#include "report/digest.h"

#include "analysis/health_text.h"
#include "analysis/profile/profile.h"
#include "base/pipeline.h"
#include "base/units.h"
#include "model/clock.h"
#include "model/health.h"
#include "report/commands.h"
#include "report/render/chart.h"
#include "report/why_sentence.h"

const char *digest_with_caveats(const AnalysisContext *context, const char *sentence, Parts parts) {
    Text tag = {.arena = context->arena};
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++)
        if (health_affects(context->trace, &context->scope, kind, parts))
            text_addf(&tag, "%s%s", tag.size ? ", " : "", health_decls[kind].name);
    for (size_t i = 0; i < tag.size; i++)
        if (tag.at[i] == '_') tag.at[i] = ' ';
    return sentence && tag.size ? text_format(context->arena, "%s [%s]", sentence, text_string(&tag)) : sentence;
}

/* Only the user knows whether code that takes most of the run needs to. */
static bool one_place_dominates(const Trace *trace) {
    return trace->finding.table.count > 0 && trace->finding.rank_dur[0] >= 0 &&
           trace->finding.share[0] >= (1 - trace->unaccounted.idle_share[0]) / 2;
}

static void verdict_find(const AnalysisContext *context, Digest *digest) {
    const double most_unaccounted = 0.25, most_idle = 0.95;
    const Trace *trace = context->trace;
    double unaccounted = trace->unaccounted.share[0];
    for (uint32_t row = 0; row < trace->finding.table.count; row++)
        if (trace->finding.severity[row] != SEVERITY_INFO) return;
    if (trace->unaccounted.idle_share[0] > most_idle && trace->finding.table.count == 0) {
        digest->verdict =
            text_format(context->arena, "It waits for events or timers for %s of the run. The table `wait` says where.",
                        label_share(trace->unaccounted.idle_share[0]).text);
    } else if (digest->subjects.count == 0) {
        digest->verdict =
            trace->counter.table.count > 0
                ? "There is nothing here to judge by but readings of counters. They are in the table `counter`, and `weft export --to perfetto` keeps them."
                : "There is nothing here to judge by. `weft info` counts the events, and `weft events` prints them.";
    } else if (!trace_is_timed(trace)) {
        digest->verdict = "A profile keeps no times, so it can only say which code weighs most.";
    } else if (health_hides(trace, &context->scope, PARTS_READ) ||
               health_total(trace, &context->scope, HEALTH_COMMAND_FAILED) > 0) {
        digest->verdict = "No problem stands out in what is left of the trace.";
    } else if (unaccounted > most_unaccounted) {
        digest->verdict =
            text_format(context->arena,
                        "The trace does not account for %s of the run, so it cannot tell whether that is healthy. %s",
                        label_share(unaccounted).text, trace_text(trace, trace->unaccounted.advice[0]));
    } else if (one_place_dominates(trace)) {
        digest->verdict =
            "Nothing is sure to be a fault, but one place costs at least half of the time that is not idle. Check that it needs to.";
    } else if (trace->finding.table.count > 0 && trace->finding.rank_dur[0] >= 0 &&
               pattern_matches("request_time,overload", trace_text(trace, trace->finding.rule[0]))) {
        digest->verdict =
            "Nothing is sure to be a fault, but that is much of the requests' time. Check that it needs to be.";
    } else if (health_total(trace, &context->scope, HEALTH_PAUSED) > 0) {
        digest->is_healthy = true;
        digest->verdict =
            "Nothing stands out in the requests that were recorded. Record for longer to see rare or very slow ones.";
    } else if (scope_is_timed(&context->scope)) {
        digest->verdict = "Nothing stands out in this part of the run.";
    } else {
        digest->is_healthy = true;
        digest->verdict =
            "This looks healthy: its time is accounted for, and nothing costs enough of it to be a problem.";
    }
}

/* None if the trace knows nothing of it that `weft slices` would not say. The longest system call is an idle wait. */
static void why_take(const AnalysisContext *context, Digest *digest) {
    const Trace *trace = context->trace;
    const Why *why = why_find(context, (WhyParams){0});
    if (!why_is_telling(trace, why) || why->durs[WHY_UNKNOWN] == span_dur(why->stretch.span)) return;
    digest->why = why_sentence(context, why);
    digest->why_span = why->stretch.span;
}

/* The parts only read the trace, so they are made on all cores. The first has no command, and is the why. */
typedef struct {
    Digest digest;
    VEC(DigestSubject) parts;
} DigestBuilder;

static void part_make(void *context, size_t index) {
    DigestBuilder *builder = context;
    const Command *command = builder->parts.at[index].command;
    Brief *brief = &builder->parts.at[index].brief;
    AnalysisContext whole = brief->context;
    if (!command) {
        why_take(&whole, &builder->digest);
        return;
    }
    command->brief(brief);
    brief->headline = digest_with_caveats(&whole, brief->headline, command->parts);
    if (brief->headline && !trace_is_timed(whole.trace)) brief->time_series->row_count = 0;
}

Digest digest_new(const AnalysisContext *context, const char *event, size_t steps, size_t leader_count) {
    Arena *arena = context->arena;
    DigestBuilder builder = {0};
    Brief blank = {context_with_limit(context, SIZE_MAX), event, chart_interval_ns(context, steps), leader_count,
                   .upid = NONE};
    *VEC_ADD(arena, &builder.parts) = (DigestSubject){NULL, blank};
    for (const Command *const *command = report_commands; *command; command++)
        if ((*command)->brief) *VEC_ADD(arena, &builder.parts) = (DigestSubject){*command, blank};
    VEC_EACH(DigestSubject, part, builder.parts) part->brief.context.arena = arena_new(arena);
    pipeline_each(arena, context->trace->jobs, builder.parts.count, part_make, &builder);
    VEC_EACH(const DigestSubject, part, builder.parts) {
        if (part->brief.headline)
            *VEC_ADD(arena, &builder.digest.subjects) = *part;
        else if (part->command && (part->command != &command_top ||
                                   profile_usual_weigh(context, (ProfileParams){.event = event}) == WEIGH_SAMPLES))
            *VEC_ADD(arena, &builder.digest.absent) = part->command;
    }
    verdict_find(context, &builder.digest);
    return builder.digest;
}
