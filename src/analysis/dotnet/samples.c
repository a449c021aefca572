/* The sample profiler. Each round samples every managed thread, running or not, so these measure elapsed time. */
#include "analysis/dotnet/listener.h"

#include "model/samples.h"

typedef struct {
    Str managed, external;
} State;

static void on_sample(void *self, const ClrEvent *in) {
    enum { SAMPLE_MANAGED = 2 };
    State *state = self;
    Trace *trace = in->dotnet->trace;
    if (!state->managed) *state = (State){trace_intern(trace, "managed"), trace_intern(trace, "external")};
    Str kind = in->record.sample.type == SAMPLE_MANAGED ? state->managed : state->external;
    samples_add(trace, (Sample){in->event->ts, 1, in->event->utid, in->event->stack, kind, NULL_U16});
}

const DotnetListener dotnet_samples = {PART(SAMPLES), PART(SAMPLES), sizeof(State), {[CLR_SAMPLE] = on_sample}};
