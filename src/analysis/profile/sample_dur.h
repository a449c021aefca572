/* What a sample is worth: the time that it stands for, and the number of samples. Both are decided here, once, and kept
 * in the `sample` table. docs/samples.md gives the rules. */
#pragma once

#include "base/units.h"
#include "model/threads.h"

typedef enum { MEASURE_ELAPSED, MEASURE_CPU, MEASURE_COUNTER, MEASURE_UNKNOWN } SampleMeasure;

typedef struct {
    SampleMeasure measure;
    Unit unit;        /* of weights; UNIT_COUNT where they count samples */
    bool follows_cpu; /* it is CPU time, or as good */
} SampleMeaning;

/* What the samples of a kind measure. NULL stands for the kinds of elapsed time together. */
SampleMeaning sample_meaning(const char *kind);

/* Fills in the `sampled_dur` and `sample_count` that the importers have left NULL. The samples must be in time order.
 */
void samples_fill_durs(Trace *trace);

/* False for the samples of a .weft file that was saved without those columns. */
static inline bool samples_have_durs(const Trace *trace) {
    return trace->sample.table.count == 0 || trace->sample.lasts_to_next[0] != NULL_U8;
}

/* The period of a sampler, from the gaps between its samples, which are reordered. 0 if there are none. */
int64_t period_of_gaps(Arena *scratch, IntVec gaps);

/* False for a profile that keeps no times. */
bool sample_is_timed(const Trace *trace, uint32_t row);

/* What the weight of a sample of kind `count` was multiplied by. */
static inline int64_t sample_weight_scale(const Trace *trace, uint32_t row) {
    uint32_t upid = thread_process(trace, trace->sample.utid[row]);
    return upid == NONE ? 1 : int_or(trace->source.weight_scale[trace->process.source_id[upid]], 1);
}

/* How many samples a row stands for. Where the profile does not tell, this is a lower estimate: few profilers take
 * under 100 samples a second. */
static inline int64_t sample_count_of(const SampleTable *samples, uint32_t row) {
    return int_or(samples->sample_count[row], MAX(samples->sampled_dur[row] / (10 * NS_PER_MS), 1));
}
