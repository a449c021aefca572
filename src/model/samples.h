/* The `sample` table. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t ts, weight;
    uint32_t utid, stack;
    Str kind;
    uint16_t cpu;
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
}
