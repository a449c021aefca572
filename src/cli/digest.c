#include "cli/digest.h"

#include "analysis/profile/profile.h"
#include "base/pipeline.h"
#include "cli/chart.h"
#include "cli/commands/why.h"
#include "model/clock.h"
#include "model/health.h"

AnalysisContext digest_code_context(const AnalysisContext *whole) {
    AnalysisContext context = *whole;
    const ResultTable *summary = profile_summary(&context);
    if (summary->row_count > 0 && result_int(summary, 0, "managed") > 0) context.kind = "managed";
    return context;
}

const char *digest_with_caveats(const AnalysisContext *context, const char *sentence, Parts parts) {
    Text tag = {.arena = context->arena};
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++)
        if (health_bears_on(context->trace, &context->scope, kind, parts))
            text_addf(&tag, "%s%s", tag.size ? ", " : "", health_decls[kind].name);
    for (size_t i = 0; i < tag.size; i++)
        if (tag.at[i] == '_') tag.at[i] = ' ';
    return sentence && tag.size ? text_format(context->arena, "%s [%s]", sentence, text_string(&tag)) : sentence;
}

/* Samples and counters alone show no waits or pauses, and so no rule can find those. */
static bool can_show_stalls(const Digest *digest, const Trace *trace) {
    for (const DigestSubject *subject = digest->subjects.at; subject < digest->subjects.at + digest->subjects.count;
         subject++)
        if (subject->command != &command_top && subject->command != &command_cores) return true;
    return trace->thread_state.table.count > 0;
}

/* Only the user knows whether code that takes most of the run needs to. */
static bool one_place_dominates(const Trace *trace) {
    for (uint32_t row = 0; row < trace->finding.table.count; row++)
        if (trace->finding.share[row] >= 0.5) return true;
    return false;
}

static void verdict_find(const AnalysisContext *context, Digest *digest) {
    const Trace *trace = context->trace;
    for (uint32_t row = 0; row < trace->finding.table.count; row++)
        if (trace->finding.severity[row] != SEVERITY_INFO) return;
    if (digest->subjects.count == 0) {
        digest->verdict =
            trace->counter.table.count > 0
                ? "There is nothing here to judge by but readings of counters. They are in the table `counter`, and `weft export --to perfetto` keeps them."
                : "There is nothing here to judge by. `weft info` counts the events, and `weft events` prints them.";
    } else if (!trace_is_timed(trace)) {
        digest->verdict = "A profile keeps no times, so it can only say which code weighs most.";
    } else if (health_hides(trace, &context->scope, PARTS_READ) ||
               health_total(trace, &context->scope, HEALTH_COMMAND_FAILED) > 0) {
        digest->verdict = "No problem stands out in what is left of the trace.";
    } else if (one_place_dominates(trace)) {
        digest->verdict = "One place costs at least half the length of the run. Check that it needs to:";
    } else if (!can_show_stalls(digest, trace)) {
        digest->verdict =
            "The trace shows no waits or pauses, so it cannot tell whether those cost time. `weft record` takes them.";
    } else {
        digest->is_healthy = true;
        digest->verdict = text_format(
            context->arena, "This looks healthy: nothing that was recorded costs enough time to be a problem.%s",
            trace->finding.table.count ? " Its time goes here:" : "");
    }
}

/* None if the trace knows nothing of it that `weft slices` would not say. The longest system call is an idle wait. */
static void why_take(const AnalysisContext *context, Digest *digest) {
    const Trace *trace = context->trace;
    const Why *why = why_find(context, false);
    if (!why || why->durs[CAUSE_UNKNOWN] == span_dur(why->stretch.span)) return;
    if (why->number == NULL_INT && strcmp(trace_text(trace, trace->slice.category[why->slice]), "syscall") == 0) return;
    digest->why = why_sentence(context, why);
    digest->why_span = why->stretch.span;
}

/* So that its chart and leaders are of the process that its headline names. */
static void subject_narrow(DigestSubject *subject) {
    const Brief *brief = &subject->command->brief;
    AnalysisContext all = context_with_limit(&subject->context, SIZE_MAX);
    const ResultTable *processes =
        brief->processes && all.trace->process.table.count > 1 ? brief->processes(&all) : NULL;
    subject->upid = processes && processes->row_count
                        ? (uint32_t)int_or(result_int(processes, chart_peak_row(processes, brief->by), "upid"), NONE)
                        : NONE;
    if (subject->upid != NONE) subject->context = context_for_process(&subject->context, subject->upid);
}

static const ResultTable *leaders_find(const DigestSubject *subject, size_t count) {
    static const ResultColumn columns[] = {{"share", UNIT_SHARE}, {"label"}};
    const Brief *brief = &subject->command->brief;
    AnalysisContext few = context_with_limit(&subject->context, count);
    const ResultTable *leaders = brief->leaders(&few);
    ResultTable *result = RESULT_NEW(few.arena, columns, count);
    for (size_t row = 0; row < leaders->row_count; row++) {
        const char *label =
            brief->label ? brief->label(few.arena, leaders, row) : result_text(leaders, row, brief->label_column);
        if (result_real(leaders, row, brief->share) > 0)
            RESULT_ADD(result, value_real(result_real(leaders, row, brief->share)),
                       value_text(*label ? label : "unknown"));
    }
    return result;
}

/* The parts only read the trace, so they are worked out on all cores. The first has no command, and is the why. */
typedef struct {
    Digest digest;
    VEC(DigestSubject) parts;
    size_t steps, leader_count;
} Work;

static void part_work_out(void *context, size_t index) {
    Work *work = context;
    DigestSubject *subject = &work->parts.at[index];
    if (!subject->command) {
        why_take(&subject->context, &work->digest);
        return;
    }
    if (subject->command == &command_top) subject->context = digest_code_context(&subject->context);
    if (!(subject->headline = subject->command->headline(&subject->context))) return;
    subject->headline = digest_with_caveats(&subject->context, subject->headline, subject->command->parts);
    subject_narrow(subject);
    AnalysisContext stepped = chart_context(&subject->context, work->steps);
    ResultTable *course = subject->command->brief.over_time(&stepped);
    if (!trace_is_timed(stepped.trace)) course->row_count = 0;
    subject->course = course;
    subject->leaders = leaders_find(subject, work->leader_count);
}

static void part_add(Work *work, const AnalysisContext *context, const Command *command) {
    DigestSubject *subject = VEC_ADD(context->arena, &work->parts);
    *subject = (DigestSubject){command, *context};
    subject->context.arena = arena_new(context->arena);
}

Digest digest_new(const AnalysisContext *context, size_t steps, size_t leader_count) {
    Work work = {.steps = steps, .leader_count = leader_count};
    part_add(&work, context, NULL);
    for (const Command *const *command = commands; *command; command++)
        if ((*command)->brief.title) part_add(&work, context, *command);
    pipeline_each(context->arena, context->trace->jobs, work.parts.count, part_work_out, &work);
    for (const DigestSubject *subject = work.parts.at + 1; subject < work.parts.at + work.parts.count; subject++)
        if (subject->headline)
            *VEC_ADD(context->arena, &work.digest.subjects) = *subject;
        else if (subject->command != &command_top || profile_usual_weigh(context) != WEIGH_SLICES)
            *VEC_ADD(context->arena, &work.digest.absent) = subject->command;
    verdict_find(context, &work.digest);
    return work.digest;
}
