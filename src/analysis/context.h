/* A question put to the tables. Every summary takes one and gives a result table, which the terminal, CSV and JSON only
 * render. */
#pragma once

#include "analysis/result_table.h"
#include "base/pattern.h"
#include "model/scope.h"
#include "model/threads.h"

typedef enum { WEIGH_SAMPLES, WEIGH_BYTES, WEIGH_THROWS, WEIGH_LOCKS, WEIGH_SLICES, WEIGH_COUNT } Weigh;

/* Zero or NULL leaves a choice to the analysis. */
typedef struct {
    Arena *arena; /* holds the result */
    const Trace *trace;
    Scope scope;
    size_t limit; /* on rows; SIZE_MAX for none */
    int64_t interval_ns;
    const char *type;      /* of exceptions or allocations: a pattern, see pattern_matches() */
    const char *kind;      /* of samples, allocations or frames */
    const char *event;     /* the same, of samples alone */
    const char *category;  /* of slices */
    const char *name;      /* of slices or events: a pattern */
    const char *provider;  /* of events: a pattern */
    const char *function;  /* to centre a tree on: part of its name */
    const char *task;      /* to follow the critical path into: an id, or a pattern */
    int64_t frame_plus_1;  /* the number of one frame to look at */
    uint32_t slice_plus_1; /* the id of one slice to explain */
    int64_t budget_ns;     /* for a frame */
    Weigh weigh;
    bool only_threads; /* leave out the slices of their processes that are on no thread */
    bool by_total;     /* order functions by total, not self */
    double min_share;  /* leave out smaller branches of a tree */
    size_t max_depth;
    const void *state; /* what a command has worked out once for all its tables, or NULL */
} AnalysisContext;

typedef ResultTable *Analysis(const AnalysisContext *context);

static inline AnalysisContext context_new(Arena *arena, const Trace *trace) {
    return (AnalysisContext){.arena = arena, .trace = trace, .scope = trace->scope, .limit = SIZE_MAX};
}

/* The same choices, put to a trace. */
static inline AnalysisContext context_on(AnalysisContext choices, Arena *arena, const Trace *trace) {
    choices.arena = arena;
    choices.trace = trace;
    choices.scope = trace->scope;
    return choices;
}

static inline AnalysisContext context_with_limit(const AnalysisContext *context, size_t limit) {
    AnalysisContext limited = *context;
    limited.limit = limit;
    return limited;
}

/* The same question about one of its processes. */
AnalysisContext context_for_process(const AnalysisContext *context, uint32_t upid);

/* The same about one thread. */
AnalysisContext context_for_thread(const AnalysisContext *context, uint32_t utid);

/* The same about every thread of its processes: for what one thread does to them all. */
AnalysisContext context_for_all_threads(const AnalysisContext *context);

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

/* The same with the name of its process. */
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

/* Any cell, found by name: handy for labels and narrow columns, where speed does not matter. */
Value cell_of(const Trace *trace, TableId table, const char *column, uint32_t row);
