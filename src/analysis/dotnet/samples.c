/* The sample profiler. Each round samples every managed thread, running or not, so these measure elapsed time. */
#include "analysis/dotnet/part.h"

typedef struct {
    Str managed, external;
} State;

static void on_sample(void *self, const ClrEvent *in) {
    enum { SAMPLE_MANAGED = 2 };
    State *state = self;
    Trace *trace = in->dotnet->trace;
    if (!state->managed) *state = (State){trace_intern(trace, "managed"), trace_intern(trace, "external")};
    SampleTable *samples = &trace->sample;
    uint32_t row = sample_add(samples);
    samples->ts[row] = in->event->ts;
    samples->utid[row] = in->event->utid;
    samples->kind[row] = in->record.sample.type == SAMPLE_MANAGED ? state->managed : state->external;
    samples->weight[row] = 1;
    samples->stack_id[row] = in->event->stack;
}

const DotnetPart dotnet_samples = {PART_SAMPLES, PART_SAMPLES, sizeof(State), {[CLR_SAMPLE] = on_sample}};
