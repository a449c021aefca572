/* Pieces of the sentences that commands open with. */
#pragma once

#include "analysis/context.h"
#include "base/units.h"

/* Starts a sentence about a process, which names it if the trace has several. */
Text headline_begin(const AnalysisContext *context, uint32_t upid);

/* Ends the sentence, and says so if it is about the first of several processes. */
const char *headline_end(Text *text, size_t process_count);

/* Adds "3 throws". */
void headline_add_count(Text *text, int64_t count, const char *noun);

/* Returns a value as text shows it, or "an unknown share" for NULL. */
const char *headline_figure(const AnalysisContext *context, Value value, Unit unit);

static inline const char *headline_dur(const AnalysisContext *context, int64_t dur) {
    return headline_figure(context, value_int(dur), UNIT_DUR);
}

static inline const char *headline_share(const AnalysisContext *context, int64_t part, int64_t whole) {
    return headline_figure(context, value_ratio(part, whole), UNIT_SHARE);
}

/* How to make the runtime record a kind of event. */
#define RECORD_WITH(keywords) \
    "To record them: weft record, dotnet-trace collect --clrevents " keywords \
    " --clreventlevel verbose, PerfView collect, or lttng enable-event --userspace 'DotNETRuntime:*'"
#define RECORD_IN_JAVA(setting) "To record them, add " setting " to -XX:StartFlightRecording."
#define NO_SWITCHES_IN_JAVA \
    "A flight recording has no context switches. `weft why --thread NAME` says what a thread did, and `weft record` on Linux takes them."
#define RECORD_SWITCHES \
    "To record them: weft record on Linux, perf record --switch-events --sample-cpu, wpr as in docs/windows.md, xperf -on PROC_THREAD+LOADER+CSWITCH+DISPATCHER, PerfView /threadTime, or " \
    "lttng enable-event --kernel 'sched_*'"
