#include "diagnosis/diagnosis.h"

#include "analysis/frames/series.h"
#include "analysis/profile/samples.h"
#include "analysis/slice_choice.h"
#include "diagnosis/advice.h"
#include "diagnosis/sampled_path.h"
#include "model/clock.h"
#include "model/java.h"
#include "model/slices.h"

enum { LEAST_FRAMES = 3 };

/* The most time that the frames of one series take. */
static int64_t frames_dur(const AnalysisContext *context) {
    SeriesVec leading = series_leading(context, NULL);
    int64_t most_dur = 0;
    VEC_EACH(const Series, series, leading) {
        int64_t dur = 0;
        VEC_EACH(const uint32_t, row, series->rows)
            dur += scope_clip(&context->scope, context->trace->frame.ts[*row], context->trace->frame.dur[*row]);
        if (series->rows.count >= LEAST_FRAMES) most_dur = MAX(most_dur, dur);
    }
    return most_dur;
}

Diagnosis diagnosis_new(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    Callees callees = callees_new(context->arena, trace);
    Diagnosis self = {workload_find(context, &callees),
                      .on_path = ARENA_ARRAY(context->arena, int64_t, trace->process.table.count)};
    self.has_frames = frames_dur(context) > run_dur_of(context, NONE) / 4;
    self.service = service_find(context, &callees);
    if (self.workload.utid == NONE && !self.has_frames && !diagnosis_has_requests(&self))
        self.workload = sampled_workload_find(context);
    if (self.workload.utid == NONE) return self;
    ThreadSpan whole = {self.workload.span, self.workload.utid};
    self.run = blames_find(context, &callees,
                           self.workload.sampled
                               ? sampled_path_find(context, &self.workload, &callees)
                               : critical_path_find(context, &self.workload, &callees, (ThreadSpanVec){&whole, 1}));
    VEC_EACH(const PathCost, cost, self.run.path.costs) self.on_path[trace->thread.upid[cost->place.utid]] += cost->dur;
    return self;
}

/* Gives the time in samples of running code, by thread from 1. Returns the place of the greatest. */
static uint32_t sampled_durs(const AnalysisContext *context, int64_t **durs) {
    const Trace *trace = context->trace;
    *durs = ARENA_ARRAY(context->arena, int64_t, (size_t)trace->thread.table.count + 1);
    const SampleChoice choice = sample_choice_new(context, NULL);
    Str external = strings_find(&trace->strings, bytes_of("external")),
        idle = strings_find(&trace->strings, bytes_of("idle"));
    EACH_CHOSEN_SAMPLE(row, choice) {
        if (choice.samples.kind[row] != external && choice.samples.kind[row] != idle)
            (*durs)[choice.samples.utid[row] + 1] += int_or(sample_dur(&choice, row), 0);
    }
    uint32_t best = 0;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        if ((*durs)[utid + 1] > (*durs)[best] && !thread_is_idle(trace, utid) &&
            !process_is_recorder(context, trace->thread.upid[utid]))
            best = utid + 1;
    return best;
}

uint32_t busiest_sampled_thread(const AnalysisContext *context) {
    return trace_is_timed(context->trace) ? sampled_durs(context, &(int64_t *){NULL}) - 1 : NONE;
}

/* With no switches, time is accounted for as far as one thread is seen to work in it, by samples, slices or frames. */
static int64_t working_dur(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    int64_t *sampled, *sliced = ARENA_ARRAY(context->arena, int64_t, trace->track.table.count);
    uint32_t busiest = sampled_durs(context, &sampled);
    int64_t most_dur = MAX(frames_dur(context), sampled[busiest]);
    SliceChoice slices = slice_choice_new(context, ALL_SLICES, false);
    const bool *is_threads = tracks_of_threads(context->arena, trace);
    EACH_CHOSEN_SLICE(row, slices) {
        uint32_t track = trace->slice.track_id[row];
        if (trace->slice.depth[row] > 0 || !is_threads[track]) continue;
        sliced[track] += scope_clip(&context->scope, trace->slice.ts[row], trace->slice.dur[row]);
        most_dur = MAX(most_dur, sliced[track]);
    }
    return most_dur;
}

void unaccounted_tabulate(Trace *trace, const AnalysisContext *context, const Diagnosis *diagnosis) {
    int64_t whole_dur = diagnosis->run.path.dur, running_dur = 0, waiting_dur = 0, idle_dur = 0,
            unknown_dur = diagnosis->run.path.unknown_dur;
    VEC_EACH(const Blame, blame, diagnosis->run.blames) {
        if (blame_is_unexplained(blame))
            *(blame->cause == CAUSE_CPU ? &running_dur : &waiting_dur) += blame->dur;
        else if (blame->activity == ACTIVITY_IDLE)
            idle_dur += blame->dur;
    }
    if (!diagnosis_has_path(diagnosis) && trace->span.table.count == 0) /* spans account for all their time */
        whole_dur = run_dur_of(context, NONE), unknown_dur = MAX(whole_dur - working_dur(context), 0);
    const Blames *requests = &diagnosis->service.blames;
    if (diagnosis_has_requests(diagnosis)) {
        whole_dur = requests->path.dur, unknown_dur = requests->path.unknown_dur,
        running_dur = waiting_dur = idle_dur = 0;
        VEC_EACH(const Blame, blame, requests->blames)
            running_dur += blame->cause == CAUSE_CPU && blame_is_unexplained(blame) ? blame->dur : 0;
    }
    uint32_t row = unaccounted_add(&trace->unaccounted);
    trace->unaccounted.share[row] =
        whole_dur > 0 ? (double)(running_dur + waiting_dur + unknown_dur) / (double)whole_dur : 0;
    trace->unaccounted.idle_share[row] = whole_dur > 0 ? ratio_of(idle_dur, whole_dur) : 0;
    trace->unaccounted.advice[row] =
        trace_intern(trace, diagnosis->workload.sampled ? JAVA_SEES_LITTLE
                            : unknown_dur >= MAX(running_dur, waiting_dur)
                                ? (diagnosis_has_requests(diagnosis) ? ADVICE_RECORD_AWAITS : ADVICE_RECORD_SWITCHES)
                            : waiting_dur > running_dur ? ADVICE_RECORD_WAITS
                                                        : ADVICE_RECORD_SAMPLES);
}
