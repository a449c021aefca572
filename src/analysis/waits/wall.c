#include "analysis/waits/wall.h"

#include "analysis/profile/samples.h"
#include "analysis/waits/running.h"
#include "analysis/waits/sampled_times.h"
#include "model/sched.h"

static void time_add(const AnalysisContext *context, StackTimeVec *times, uint32_t stack, int64_t dur) {
    if (dur > 0) *VEC_ADD(context->arena, times) = (StackTime){stack, dur};
}

static StackTimeVec sampled_wall_times(const AnalysisContext *context, const SampledTimes *sampled) {
    StackTimeVec times = {0};
    for (uint32_t utid = 0; utid < context->trace->thread.table.count; utid++) {
        if (!scope_has_thread(&context->scope, utid)) continue;
        VEC_EACH(const SampledTime, time, sampled->of_threads[utid])
            time_add(context, &times, time->stack,
                     scope_clip(&context->scope, time->span.start_ts, span_dur(time->span)));
    }
    return times;
}

StackTimeVec wall_times(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const Scope *scope = &context->scope;
    const ThreadStateTable *states = &trace->thread_state;
    const WaitTable *waits = &trace->wait;
    StackTimeVec times = {0};
    const SampledTimes *sampled = states->table.count == 0 ? sampled_times(context) : NULL;
    if (sampled) return sampled_wall_times(context, sampled);
    if (states->table.count == 0) {
        const SampleChoice choice = sample_choice_new(context, NULL);
        EACH_CHOSEN_SAMPLE(row, choice)
            time_add(context, &times, choice.samples.stack_id[row], sample_dur(&choice, row));
        return times;
    }
    RunningSpanVec spans = {0};
    for (uint32_t row = 0; row < states->table.count; row++) {
        int64_t dur = int_or(scope_clip(scope, states->ts[row], states->dur[row]), 0);
        if (dur > 0 && states->state[row] < STATE_ASLEEP && scope_has_thread(scope, states->utid[row]))
            *VEC_ADD(context->arena, &spans) = (RunningSpan){span_from(MAX(states->ts[row], scope->start_ts), dur),
                                                             states->utid[row], states->utid[row]};
    }
    Callees callees = callees_new(context->arena, trace);
    RunningPartVec parts = running_split(context, &callees, spans, NULL);
    VEC_EACH(const RunningPart, part, parts) time_add(context, &times, part->stack, part->dur);
    for (uint32_t row = 0; row < waits->table.count; row++)
        if (!waits->awaited[row] && scope_has(scope, waits->utid[row], MAX(waits->ts[row], scope->start_ts)))
            time_add(context, &times, waits->stack_id[row], scope_clip(scope, waits->ts[row], waits->dur[row]));
    return times;
}
