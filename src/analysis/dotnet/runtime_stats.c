#include "analysis/dotnet/runtime_stats.h"

#include "analysis/intervals.h"
#include "analysis/tally.h"
#include "base/sort.h"
#include "model/java.h"

typedef struct {
    SpanVec gc_spans, busy_spans;
    Coverage gc, busy; /* busy is GC or JIT */
} Thread;

typedef struct {
    bool has_gc, has_jit;
    Coverage paused;
} Process;

typedef struct {
    const Trace *trace;
    Thread *threads;
    Process *processes;
} Runtime;

static void runtime_note(Arena *arena, Runtime *runtime, uint32_t utid, int64_t ts, int64_t dur, bool gc) {
    if (dur == NULL_INT || utid == NONE) return;
    Thread *thread = &runtime->threads[utid];
    Process *process = &runtime->processes[thread_process(runtime->trace, utid)];
    *(gc ? &process->has_gc : &process->has_jit) = true;
    if (gc) *VEC_ADD(arena, &thread->gc_spans) = (Span){ts, ts + dur};
    *VEC_ADD(arena, &thread->busy_spans) = (Span){ts, ts + dur};
}

static Runtime runtime_new(const AnalysisContext *context) {
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    Runtime runtime = {trace, ARENA_ARRAY(arena, Thread, trace->thread.table.count),
                       ARENA_ARRAY(arena, Process, trace->process.table.count)};
    const GcPauseTable *pauses = &trace->gc_pause;
    for (uint32_t row = 0; row < pauses->table.count; row++) {
        runtime_note(arena, &runtime, pauses->utid[row], pauses->ts[row], pauses->dur[row], true);
        coverage_add(arena, &runtime.processes[pauses->upid[row]].paused,
                     (Span){pauses->ts[row], pauses->ts[row] + pauses->dur[row]});
    }
    for (uint32_t row = 0; row < trace->gc.table.count; row++)
        runtime_note(arena, &runtime, trace->gc.utid[row], trace->gc.ts[row], trace->gc.dur[row], true);
    for (uint32_t row = 0; row < trace->jit.table.count; row++)
        runtime_note(arena, &runtime, trace->jit.utid[row], trace->jit.ts[row], trace->jit.dur[row], false);
    for (Thread *thread = runtime.threads; thread < runtime.threads + trace->thread.table.count; thread++) {
        thread->gc = coverage_of(arena, thread->gc_spans.at, thread->gc_spans.count);
        thread->busy = coverage_of(arena, thread->busy_spans.at, thread->busy_spans.count);
        uint32_t utid = (uint32_t)(thread - runtime.threads), upid = trace->thread.upid[utid];
        if (process_is_java(trace, upid) && text_starts_with(trace_text(trace, trace->thread.name[utid]), "GC Thread#"))
            thread->gc = thread->busy = runtime.processes[upid].paused; /* these do the work of Java's pauses */
    }
    return runtime;
}

/* Empty for a thread that is not asked about, or whose process shows no runtime. */
static Span thread_life(const AnalysisContext *context, const Runtime *runtime, uint32_t utid) {
    const ThreadTable *threads = &context->trace->thread;
    const Process *process = &runtime->processes[threads->upid[utid]];
    const IntVec *busy_starts = &runtime->threads[utid].busy.starts;
    if (!scope_has_thread(&context->scope, utid) || !(process->has_gc || process->has_jit)) return (Span){0};
    /* A background collection's thread gives no sign until well after the collection has begun. */
    int64_t first_ts = MIN(threads->first_ts[utid], busy_starts->count ? busy_starts->at[0] : INT64_MAX);
    return span_clip((Span){first_ts, threads->last_ts[utid]}, scope_span(context->trace));
}

static RuntimeSplit runtime_split(const Runtime *runtime, uint32_t utid, Span span) {
    const Thread *thread = &runtime->threads[utid];
    const Process *process = &runtime->processes[thread_process(runtime->trace, utid)];
    const Coverage *busy = &thread->busy;
    int64_t gc_dur = coverage_within(&thread->gc, span), busy_dur = coverage_within(busy, span);
    int64_t paused_dur = coverage_within(&process->paused, span);
    for (size_t i = sort_lower_bound(busy->ends.at, busy->ends.count, span.start_ts);
         i < busy->ends.count && busy->starts.at[i] < span.end_ts; i++)
        paused_dur -= coverage_within(&process->paused, span_clip(span, (Span){busy->starts.at[i], busy->ends.at[i]}));
    return (RuntimeSplit){span_dur(span), process->has_gc ? gc_dur : NULL_INT,
                          process->has_jit ? busy_dur - gc_dur : NULL_INT, span_dur(span) - busy_dur,
                          process->has_gc ? paused_dur : NULL_INT};
}

#define SPLIT_CELLS_DECL \
    {"dur", UNIT_DUR, .heading = "seen for"}, {"gc_dur", UNIT_DUR, .heading = "GC"}, \
        {"gc_share", UNIT_SHARE, .heading = "%"}, {"jit_dur", UNIT_DUR, .heading = "JIT"}, \
        {"jit_share", UNIT_SHARE, .heading = "%"}, {"other_dur", UNIT_DUR}, \
        {"other_share", UNIT_SHARE, .heading = "%"}, { \
        "paused_dur", UNIT_DUR, .heading = "of it paused" \
    }
#define SPLIT_CELLS(split) \
    value_int((split).dur), value_int((split).gc_dur), value_ratio((split).gc_dur, (split).dur), \
        value_int((split).jit_dur), value_ratio((split).jit_dur, (split).dur), value_int((split).other_dur), \
        value_ratio((split).other_dur, (split).dur), value_int((split).paused_dur)

/* The threads with any life, those that gave most to the runtime first. */
static IndexVec threads_ranked(const AnalysisContext *context, const Runtime *runtime) {
    IndexVec utids = {0};
    int64_t *busy = ARENA_ARRAY(context->arena, int64_t, context->trace->thread.table.count);
    for (uint32_t utid = 0; utid < context->trace->thread.table.count; utid++) {
        Span life = thread_life(context, runtime, utid);
        busy[utid] = coverage_within(&runtime->threads[utid].busy, life);
        if (span_dur(life) > 0) *VEC_ADD(context->arena, &utids) = utid;
    }
    rows_sort_descending(context->arena, &utids, busy);
    return utids;
}

uint32_t runtime_busiest_thread(const AnalysisContext *context, RuntimeSplit *split) {
    Runtime runtime = runtime_new(context);
    IndexVec utids = threads_ranked(context, &runtime);
    if (utids.count == 0) return NONE;
    *split = runtime_split(&runtime, utids.at[0], thread_life(context, &runtime, utids.at[0]));
    return utids.at[0];
}

ResultTable *runtime_stats_threads(const AnalysisContext *context) {
    static const ResultColumn columns[] = {THREAD_CELLS_DECL, SPLIT_CELLS_DECL};
    Runtime runtime = runtime_new(context);
    IndexVec utids = threads_ranked(context, &runtime);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < utids.count; i++) {
        RuntimeSplit split = runtime_split(&runtime, utids.at[i], thread_life(context, &runtime, utids.at[i]));
        RESULT_ADD(result, THREAD_CELLS(context->trace, utids.at[i]), SPLIT_CELLS(split));
    }
    return result;
}

ResultTable *runtime_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {THREAD_CELLS_DECL, {"ts", UNIT_TS}, SPLIT_CELLS_DECL};
    Runtime runtime = runtime_new(context);
    IndexVec utids = threads_ranked(context, &runtime);
    Intervals intervals = intervals_new(context, interval_ns, 0);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < utids.count; i++) {
        Span life = thread_life(context, &runtime, utids.at[i]);
        size_t index = intervals_index(&intervals, life.start_ts), last = intervals_index(&intervals, life.end_ts - 1);
        for (; index <= last && result->row_count < result->limit; index++) {
            Span interval = intervals_span(&intervals, index);
            RuntimeSplit split = runtime_split(&runtime, utids.at[i], span_clip(interval, life));
            RESULT_ADD(result, THREAD_CELLS(context->trace, utids.at[i]), value_int(interval.start_ts),
                       SPLIT_CELLS(split));
        }
        result->omitted += last + 1 - index;
    }
    return result;
}

/* By thread. */
static Group *work_of_threads(const AnalysisContext *context, const uint32_t *utid, const int64_t *ts,
                              const int64_t *dur, uint32_t count) {
    Group *by_thread = ARENA_ARRAY(context->arena, Group, context->trace->thread.table.count);
    IndexVec rows = rows_in_scope(context, utid, ts, dur, count);
    Tally tally = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) tally_add(&tally, utid[rows.at[i]], dur[rows.at[i]], rows.at[i]);
    TALLY_EACH(group, tally) {
        if (group->key != NONE) by_thread[group->key] = *group;
    }
    return by_thread;
}

ResultTable *runtime_stats_longest(const AnalysisContext *context) {
    static const ResultColumn columns[] = {THREAD_CELLS_DECL,
                                           {"collections", UNIT_COUNT},
                                           {"max_gc_dur", UNIT_DUR, .heading = "longest"},
                                           {"max_gc_number", .heading = "#"},
                                           {"compilations", UNIT_COUNT},
                                           {"max_jit_dur", UNIT_DUR, .heading = "longest"},
                                           {"max_jit_method", UNIT_FUNCTION, .heading = "method"}};
    const Trace *trace = context->trace;
    const Group *gcs = work_of_threads(context, trace->gc.utid, trace->gc.ts, trace->gc.dur, trace->gc.table.count),
                *jits =
                    work_of_threads(context, trace->jit.utid, trace->jit.ts, trace->jit.dur, trace->jit.table.count);
    Runtime runtime = runtime_new(context);
    IndexVec utids = threads_ranked(context, &runtime);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < utids.count; i++) {
        const Group *gc = &gcs[utids.at[i]], *jit = &jits[utids.at[i]];
        if (gc->count + jit->count > 0)
            RESULT_ADD(result, THREAD_CELLS(trace, utids.at[i]), value_int(gc->count),
                       value_int(gc->summed ? gc->max : NULL_INT),
                       value_int(gc->summed ? trace->gc.number[gc->max_row] : NULL_INT), value_int(jit->count),
                       value_int(jit->summed ? jit->max : NULL_INT),
                       trace_str(trace, jit->summed ? trace->jit.method[jit->max_row] : STR_NULL));
    }
    return result;
}
