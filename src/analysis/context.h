/* What every analysis takes beside its own parameters: a trace, a scope, and memory for the result. */
#pragma once

#include "analysis/labels.h"
#include "analysis/result_table.h"
#include "base/pattern.h"
#include "model/java.h"
#include "model/scope.h"
#include "model/threads.h"

typedef struct {
    Arena *arena; /* holds the result */
    const Trace *trace;
    Scope scope;
    size_t limit; /* on the rows of a result table; SIZE_MAX for none */
} AnalysisContext;

/* An analysis that has no parameters. */
typedef ResultTable *Analysis(const AnalysisContext *context);

static inline AnalysisContext context_new(Arena *arena, const Trace *trace) {
    return (AnalysisContext){.arena = arena, .trace = trace, .scope = trace->scope, .limit = SIZE_MAX};
}

static inline AnalysisContext context_with_limit(const AnalysisContext *context, size_t limit) {
    AnalysisContext limited = *context;
    limited.limit = limit;
    return limited;
}

/* Returns what `make` gives from those parts, which must not be changed. For the whole trace it is made only once,
 * unless two threads ask at the same time. */
const void *analysis_once(const AnalysisContext *context, Parts parts,
                          const void *(*make)(const AnalysisContext *context));

/* Returns the context narrowed to one of its processes. */
AnalysisContext context_for_process(const AnalysisContext *context, uint32_t upid);

/* Returns the context narrowed to one thread. */
AnalysisContext context_for_thread(const AnalysisContext *context, uint32_t utid);

/* Returns the context widened to every thread of its processes, for what one thread does to them all. */
AnalysisContext context_for_all_threads(const AnalysisContext *context);

/* How long a process ran within the scope; the whole scope for NONE. */
static inline int64_t run_dur_of(const AnalysisContext *context, uint32_t upid) {
    if (upid == NONE) return span_dur(scope_span(context->trace));
    return span_dur(span_clip(scope_process_span(context->trace, upid),
                              (Span){flight_recording_start(context->trace, upid), INT64_MAX}));
}

/* pattern_matches() for a trace's strings, remembering each answer. A type also matches without its namespace. */
typedef struct {
    const AnalysisContext *context;
    const char *pattern;
    Map answers;
} Matcher;

static inline Matcher matcher_new(const AnalysisContext *context, const char *pattern) {
    return (Matcher){context, pattern, {.arena = context->arena}};
}

bool matcher_test(Matcher *matcher, Str text);

static inline bool matcher_has(Matcher *matcher, Str text) { return !matcher->pattern || matcher_test(matcher, text); }

/* The rows of a table that are in scope, by its columns. `dur` may be NULL. */
IndexVec rows_in_scope(const AnalysisContext *context, const uint32_t *utid, const int64_t *ts, const int64_t *dur,
                       uint32_t count);
void rows_keep_matching(const AnalysisContext *context, IndexVec *rows, const Str *column, const char *pattern);

/* The columns that say which process, or which thread, a row is about, and their values. */
#define PROCESS_CELLS_DECL \
    {"upid", UNIT_NONE, SHOW_DETAIL}, {"process"}, { "pid" }
#define PROCESS_CELLS(trace, upid) \
    value_id(upid), process_name_of(trace, upid), value_int((upid) == NONE ? NULL_INT : (trace)->process.pid[upid])
#define THREAD_CELLS_DECL \
    {"utid", UNIT_NONE, SHOW_DETAIL}, {"pid", UNIT_NONE, SHOW_SEVERAL}, {"tid"}, { "thread" }
#define THREAD_CELLS(trace, utid) \
    value_id(utid), thread_pid(trace, utid), thread_tid(trace, utid), trace_str(trace, thread_title(trace, utid))

/* As THREAD_CELLS, with the name of the thread's process. */
#define NAMED_THREAD_CELLS_DECL \
    {"utid", UNIT_NONE, SHOW_DETAIL}, {"process"}, {"pid"}, {"tid"}, { "thread" }
#define NAMED_THREAD_CELLS(trace, utid) \
    value_id(utid), process_name_of(trace, thread_process(trace, utid)), thread_pid(trace, utid), \
        thread_tid(trace, utid), trace_str(trace, thread_title(trace, utid))

static inline Value process_name_of(const Trace *trace, uint32_t upid) {
    return trace_str(trace, upid == NONE ? STR_NULL : trace->process.name[upid]);
}

static inline Value thread_tid(const Trace *trace, uint32_t utid) {
    return utid == NONE ? value_null() : value_int(trace->thread.tid[utid]);
}

static inline Value thread_pid(const Trace *trace, uint32_t utid) {
    return utid == NONE ? value_null() : value_int(trace->process.pid[trace->thread.upid[utid]]);
}
