/* Pieces of the sentences that commands open with. */
#pragma once

#include "base/units.h"
#include "cli/command.h"

/* A sentence about the row of a summary, with a row for each process, that has the most of some column. */
typedef struct {
    const AnalysisContext *context;
    const ResultTable *summary;
    size_t row;
    Text text;
} Headline;

/* False if the summary is empty. Where the trace has several processes, the sentence starts by naming one. */
bool headline_begin(Headline *headline, const AnalysisContext *context, Analysis *summary, const char *column);

static inline int64_t headline_int(const Headline *headline, const char *column) {
    return result_int(headline->summary, headline->row, column);
}

/* The cell with its unit. */
const char *headline_cell(const Headline *headline, const char *column);

/* "3 throws" */
void headline_add_count(Headline *headline, const char *column, const char *noun);

const char *headline_end(Headline *headline);

/* How to make the runtime record a kind of event. */
#define RECORD_WITH(keywords) \
    "To record them: weft record, dotnet-trace collect --clrevents " keywords \
    " --clreventlevel verbose, PerfView collect, or lttng enable-event --userspace 'DotNETRuntime:*'"
#define RECORD_SWITCHES \
    "To record them: weft record, perf record --switch-events --sample-cpu, xperf -on PROC_THREAD+LOADER+CSWITCH+DISPATCHER, PerfView /threadTime, or " \
    "lttng enable-event --kernel 'sched_*'"
