/* The `sample` table. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t ts, weight;
    uint32_t utid, stack;
    Str kind;
    uint16_t cpu;
    /* The rest is for what the input states beyond its kind and weight. Where it is 0, samples_fill_durs() decides. */
    bool lasts_to_next; /* it is taken by the wall clock, and lasts until its thread's next sample */
    int64_t dur;        /* the time that it stands for */
    int64_t count;      /* of the samples that it stands for */
} Sample;

static inline void samples_add(Trace *trace, Sample sample) {
    SampleTable *samples = &trace->sample;
    uint32_t row = sample_add(samples);
    samples->ts[row] = sample.ts;
    samples->utid[row] = sample.utid;
    samples->cpu[row] = sample.cpu;
    samples->kind[row] = sample.kind;
    samples->weight[row] = sample.weight;
    samples->stack_id[row] = sample.stack;
    samples->lasts_to_next[row] = sample.lasts_to_next;
    if (sample.dur > 0) samples->sampled_dur[row] = sample.dur;
    if (sample.count > 0) samples->sample_count[row] = sample.count;
}
