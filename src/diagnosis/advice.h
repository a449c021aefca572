/* What to try, for each cause. */
#pragma once

#include "diagnosis/blame.h"

#define ADVICE_RECORD_SWITCHES \
    "Record when threads run and wait: `weft record` on Linux, or PerfView /threadTime on Windows."
#define ADVICE_RECORD_WAITS "Record where threads wait: `weft record` on Linux, or stacks for CSWITCH on Windows."
#define ADVICE_RECORD_AWAITS \
    "Record awaits: `weft record` (on Windows, with --profile all), or the provider System.Threading.Tasks.TplEventSource:0x1C3:5."
#define ADVICE_RECORD_SAMPLES \
    "Record stack samples to see in which functions: `weft record`, perf record -g, or PerfView."

/* NULL for CAUSE_NONE. */
const char *advice_for_cause(Cause cause);

const char *advice_for(const Trace *trace, const Blame *blame);
