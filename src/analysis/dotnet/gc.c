/* Collections, and the stops of the program that they cause.
 *
 * A stop is a suspension for GC, from its begin to the end of the restart on the same thread; with server GC the events
 * in between come from other threads. Every nanosecond of a stop goes to exactly one collection: to the first that
 * starts in it, and from the start of a second (a young one inside a background one's first stop) to that. A stop in
 * which none starts belongs to the background collection under way, or else to the last collection. */
#include "analysis/dotnet/listener.h"

static const char *const reasons[] = {"AllocSmall",        "Induced",
                                      "LowMemory",         "Empty",
                                      "AllocLarge",        "OutOfSpaceSOH",
                                      "OutOfSpaceLOH",     "InducedNotForced",
                                      "Internal",          "InducedLowMemory",
                                      "InducedCompacting", "LowMemoryHost",
                                      "PMFullGC",          "LowMemoryHostBlocking"};

typedef struct {
    int64_t size_before, size_after, promoted, used_before, reserved_before, reserved_after;
} Generation;

/* What is known of a collection beyond its row. */
typedef struct {
    uint32_t row;
    bool started, ended, has_stats, stop_seen, stop_broken;
    bool is_first;    /* of its process in the trace */
    bool past_middle; /* ranges from now on describe the heap after it */
    int64_t first_range;
    Generation generations[GENERATION_COUNT];
} Collection;

typedef struct {
    uint32_t pause; /* the row of `gc_pause` for the part of the stop that is under way */
    bool stopping;
    int64_t restart_ts, last_ts;
    Collection *ended, *described; /* that this thread's next statistics, and next histories, are for */
} Thread;

typedef struct {
    Thread *stopper;                   /* the thread whose stop is in force */
    Collection *blocking, *background; /* under way */
    Collection *last, *last_background;
    uint32_t trigger_plus_1; /* the thread that has asked for the next one */
} Process;

typedef struct {
    VEC(Thread *) threads;
    VEC(Process) processes;
    VEC(Collection *) collections;
    uint32_t first_row, pauses; /* of `gc`; rows added to `gc_pause` */
    int64_t missing;            /* numbers that were skipped */
} State;

static Thread *thread_of(State *state, const ClrEvent *in) {
    Thread **thread = VEC_AT(in->dotnet->arena, &state->threads, in->event->utid);
    if (!*thread) *thread = ARENA_NEW(in->dotnet->arena, Thread);
    return *thread;
}

static Process *process_of(State *state, const ClrEvent *in) {
    return VEC_AT(in->dotnet->arena, &state->processes, in->upid);
}

static void pause_begin(State *state, Thread *thread, const ClrEvent *in, uint32_t utid) {
    GcPauseTable *pauses = &in->dotnet->trace->gc_pause;
    uint32_t row = thread->pause = gc_pause_add(pauses);
    pauses->ts[row] = thread->last_ts = in->event->ts;
    pauses->upid[row] = in->upid;
    pauses->utid[row] = utid;
    thread->stopping = true;
    thread->restart_ts = NULL_INT;
    state->pauses++;
}

/* Ends a stop at its last sign. If that is not the end of its restart, its collection is not complete. */
static void stop_close(State *state, Process *process, Thread *thread, Trace *trace, bool whole) {
    GcPauseTable *pauses = &trace->gc_pause;
    pauses->dur[thread->pause] = thread->last_ts - pauses->ts[thread->pause];
    const Collection *served = process->background ? process->background : process->last;
    if (whole && served && pauses->gc_id[thread->pause] == NONE) pauses->gc_id[thread->pause] = served->row;
    if ((!whole || pauses->dur[thread->pause] < 0) && pauses->gc_id[thread->pause] != NONE)
        state->collections.at[pauses->gc_id[thread->pause] - state->first_row]->stop_broken = true;
    thread->stopping = false;
    if (process->stopper == thread) process->stopper = NULL, process->blocking = NULL;
}

/* Whether the thread's stop goes on to this event. Across lost events it may be another stop by now. */
static bool stop_continues(State *state, Thread *thread, const ClrEvent *in) {
    if (!thread || !thread->stopping) return false;
    Trace *trace = in->dotnet->trace;
    if (pass_lost_between(in->dotnet->pass, trace->gc_pause.utid[thread->pause], thread->last_ts, in->event->ts))
        stop_close(state, process_of(state, in), thread, trace, false);
    else
        thread->last_ts = in->event->ts;
    return thread->stopping;
}

static void on_suspend_begin(void *state, const ClrEvent *in) {
    enum { FOR_GC = 1, FOR_GC_PREPARATION = 6 };
    Thread *thread = thread_of(state, in);
    if (thread->stopping) stop_close(state, process_of(state, in), thread, in->dotnet->trace, false);
    if (in->record.gc.reason == FOR_GC || in->record.gc.reason == FOR_GC_PREPARATION)
        pause_begin(state, thread, in, in->event->utid);
}

static void on_stop_phase(void *state, const ClrEvent *in) {
    Thread *thread = thread_of(state, in);
    if (!stop_continues(state, thread, in)) return;
    GcPauseTable *pauses = &in->dotnet->trace->gc_pause;
    Process *process = process_of(state, in);
    if (in->kind == CLR_SUSPEND_END) {
        pauses->suspend_dur[thread->pause] = in->event->ts - pauses->ts[thread->pause];
        process->stopper = thread;
        process->blocking = NULL;
    } else if (in->kind == CLR_RESTART_BEGIN) {
        thread->restart_ts = in->event->ts;
    } else {
        if (thread->restart_ts != NULL_INT) pauses->restart_dur[thread->pause] = in->event->ts - thread->restart_ts;
        stop_close(state, process, thread, in->dotnet->trace, true);
    }
}

static void stop_hand_over(State *state, Thread *stopper, Collection *collection, const ClrEvent *in) {
    GcPauseTable *pauses = &in->dotnet->trace->gc_pause;
    if (pauses->gc_id[stopper->pause] != NONE) {
        pauses->dur[stopper->pause] = in->event->ts - pauses->ts[stopper->pause];
        pauses->restart_dur[stopper->pause] = 0;
        pause_begin(state, stopper, in, pauses->utid[stopper->pause]);
        pauses->suspend_dur[stopper->pause] = 0;
    }
    pauses->gc_id[stopper->pause] = collection->row;
    collection->stop_seen = true;
}

static Collection *collection_add(State *state, Process *process, const ClrEvent *in) {
    GcTable *gcs = &in->dotnet->trace->gc;
    Collection *collection = ARENA_NEW(in->dotnet->arena, Collection);
    uint32_t row = collection->row = gc_add(gcs);
    if (state->collections.count == 0) state->first_row = row;
    *VEC_ADD(in->dotnet->arena, &state->collections) = collection;
    collection->first_range = NULL_INT;
    for (size_t i = 0; i < GENERATION_COUNT; i++)
        collection->generations[i] = (Generation){NULL_INT, NULL_INT, NULL_INT, NULL_INT, NULL_INT, NULL_INT};
    gcs->upid[row] = in->upid;
    gcs->number[row] = in->record.gc.number;
    gcs->ts[row] = in->event->ts;
    gcs->utid[row] = in->event->utid;
    if ((uint64_t)in->record.gc.generation <= 2) gcs->generation[row] = (uint8_t)in->record.gc.generation;
    if (process->last && gcs->number[row] != NULL_INT && gcs->number[process->last->row] != NULL_INT)
        state->missing += MAX(gcs->number[row] - gcs->number[process->last->row] - 1, 0);
    collection->is_first = !process->last;
    return process->last = collection;
}

static bool has_number(const Collection *collection, const ClrEvent *in) {
    return collection && in->dotnet->trace->gc.number[collection->row] == in->record.gc.number;
}

static void on_gc_triggered(void *state, const ClrEvent *in) {
    process_of(state, in)->trigger_plus_1 = in->event->utid + 1;
}

static void on_objects(void *state, const ClrEvent *in) {
    const Collection *collection = process_of(state, in)->blocking;
    if (collection) in->dotnet->trace->gc.has_dump[collection->row] = true;
}

static void on_gc_start(void *state, const ClrEvent *in) {
    Process *process = process_of(state, in);
    if (has_number(process->last, in)) return; /* .NET 4.5 writes each start twice, in two versions */
    bool stopped = stop_continues(state, process->stopper, in);
    Collection *collection = collection_add(state, process, in);
    GcTable *gcs = &in->dotnet->trace->gc;
    int64_t type = int_or(in->record.gc.type, GC_BLOCKING);
    collection->started = true;
    gcs->trigger_utid[collection->row] = process->trigger_plus_1 - 1;
    process->trigger_plus_1 = 0;
    gcs->reason[collection->row] = dotnet_enum_name(in->dotnet, reasons, COUNT_OF(reasons), in->record.gc.reason);
    if (type <= GC_FOREGROUND) gcs->kind[collection->row] = (uint8_t)type;
    if (type == GC_BACKGROUND)
        process->background = process->last_background = collection;
    else
        process->blocking = collection;
    if (stopped) stop_hand_over(state, process->stopper, collection, in);
}

static void on_gc_end(void *state, const ClrEvent *in) {
    Process *process = process_of(state, in);
    GcTable *gcs = &in->dotnet->trace->gc;
    Collection *collection = has_number(process->background, in) ? process->background
                             : has_number(process->last, in)     ? process->last
                                                                 : NULL;
    if (!collection) { /* its start came before the trace, or was lost */
        bool stopped = stop_continues(state, process->stopper, in);
        collection = process->blocking = collection_add(state, process, in);
        if (stopped) stop_hand_over(state, process->stopper, collection, in);
    }
    if (collection->ended) return;
    collection->ended = collection->past_middle = true;
    gcs->utid[collection->row] = in->event->utid;
    if (collection->started) gcs->dur[collection->row] = in->event->ts - gcs->ts[collection->row];
    if (gcs->generation[collection->row] == NULL_U8 && (uint64_t)in->record.gc.generation <= 2)
        gcs->generation[collection->row] = (uint8_t)in->record.gc.generation;
    if (collection == process->background) process->background = NULL;
    /* The number shows that this is still the same stop, whatever was lost in it. */
    if (collection == process->blocking && process->stopper) process->stopper->last_ts = in->event->ts;
    thread_of(state, in)->ended = collection;
}

static void on_heap_stats(void *state, const ClrEvent *in) {
    Thread *thread = thread_of(state, in);
    Collection *collection = thread->ended ? thread->ended : process_of(state, in)->blocking;
    thread->ended = NULL;
    if (!collection || collection->has_stats) return;
    collection->has_stats = true;
    for (size_t i = 0; i < GENERATION_COUNT; i++) {
        collection->generations[i].size_after = in->record.heap_stats.sizes[i];
        collection->generations[i].promoted = in->record.heap_stats.promoted[i];
    }
}

/* A server background collection writes its histories after it has ended, so the last one still counts. */
static Collection *collection_in_hand(const Process *process) {
    return process->blocking ? process->blocking : process->last_background;
}

static void on_global_history(void *state, const ClrEvent *in) {
    enum { MECHANISM_COMPACTION = 2 };
    const Process *process = process_of(state, in);
    GcTable *gcs = &in->dotnet->trace->gc;
    const __typeof__(in->record.global_history) *history = &in->record.global_history;
    Collection *collection = collection_in_hand(process);
    if (collection && gcs->generation[collection->row] < 2 && history->generation == 2 && process->last_background)
        collection = process->last_background;
    thread_of(state, in)->described = collection;
    if (!collection) return;
    collection->past_middle = true;
    if (!gcs->reason[collection->row])
        gcs->reason[collection->row] = dotnet_enum_name(in->dotnet, reasons, COUNT_OF(reasons), history->reason);
    if (history->heap_count > 0) gcs->heap_count[collection->row] = (uint32_t)history->heap_count;
    if (history->mechanisms != NULL_INT)
        gcs->compacted[collection->row] = (history->mechanisms & MECHANISM_COMPACTION) != 0;
}

static void on_heap_history(void *state, const ClrEvent *in) {
    const Process *process = process_of(state, in);
    Collection *collection = thread_of(state, in)->described;
    if (!collection || collection != process->last_background) collection = collection_in_hand(process);
    ClrArray items = in->record.list.items;
    ClrRecord item;
    for (size_t i = 0; collection && i < GENERATION_COUNT && clr_next(&items, &item); i++)
        int_accumulate(&collection->generations[i].size_before, item.generation.size_before);
}

/* The ranges are listed twice, before and after, with nothing to say which but the histories between them or the first
 * range coming round again. */
static void on_range(void *state, const ClrEvent *in) {
    Collection *collection = collection_in_hand(process_of(state, in));
    const __typeof__(in->record.range) *range = &in->record.range;
    if (!collection || (uint64_t)range->generation >= GENERATION_COUNT) return;
    int64_t identity = range->start ^ range->generation;
    collection->past_middle |= identity == collection->first_range;
    if (collection->first_range == NULL_INT) collection->first_range = identity;
    Generation *generation = &collection->generations[range->generation];
    int_accumulate(collection->past_middle ? &generation->reserved_after : &generation->reserved_before,
                   range->reserved);
    if (!collection->past_middle) int_accumulate(&generation->used_before, range->used);
}

static void generations_store(Trace *trace, const Collection *collection) {
    GcGenerationTable *rows = &trace->gc_generation;
    for (size_t i = 0; i < GENERATION_COUNT; i++) {
        const Generation *generation = &collection->generations[i];
        int64_t size_before = int_or(generation->size_before, generation->used_before);
        if (size_before == NULL_INT && generation->size_after == NULL_INT) continue;
        uint32_t row = gc_generation_add(rows);
        rows->gc_id[row] = collection->row;
        rows->generation[row] = (uint8_t)i;
        rows->size_before[row] = size_before;
        rows->size_after[row] = generation->size_after;
        rows->promoted_bytes[row] = generation->promoted;
        rows->reserved_before[row] = generation->reserved_before;
        rows->reserved_after[row] = generation->reserved_after;
        int_accumulate(&trace->gc.size_before[collection->row], size_before);
        int_accumulate(&trace->gc.size_after[collection->row], generation->size_after);
        int_accumulate(&trace->gc.promoted_bytes[collection->row], generation->promoted);
    }
}

static void finish(void *self, Dotnet *dotnet) {
    State *state = self;
    Trace *trace = dotnet->trace;
    GcTable *gcs = &trace->gc;
    const GcPauseTable *pauses = &trace->gc_pause;
    for (size_t i = 0; i < state->threads.count; i++) {
        Thread *thread = state->threads.at[i];
        if (thread && thread->stopping)
            stop_close(state, VEC_AT(dotnet->arena, &state->processes, pauses->upid[thread->pause]), thread, trace,
                       false);
    }
    uint32_t first_pause = pauses->table.count - state->pauses;
    health_clear_negative_durs(trace, dotnet->pass->source, TABLE_GC_PAUSE, first_pause); /* before they are added up */
    for (uint32_t pause = first_pause; pause < pauses->table.count; pause++) {
        uint32_t row = pauses->gc_id[pause];
        if (row == NONE) continue;
        if (gcs->pause_ts[row] == NULL_INT) gcs->pause_ts[row] = pauses->ts[pause];
        int_accumulate(&gcs->pause_dur[row], pauses->dur[pause]);
        int_accumulate(&gcs->suspend_dur[row], pauses->suspend_dur[pause]);
        int_accumulate(&gcs->restart_dur[row], pauses->restart_dur[pause]);
    }
    int64_t incomplete = state->missing, at_edges = 0;
    for (size_t i = 0; i < state->collections.count; i++) {
        const Collection *seen = state->collections.at[i];
        generations_store(trace, seen);
        gcs->complete[seen->row] =
            seen->started && seen->ended && seen->has_stats && seen->stop_seen && !seen->stop_broken;
        const Process *process = VEC_AT(dotnet->arena, &state->processes, gcs->upid[seen->row]);
        incomplete += !gcs->complete[seen->row];
        at_edges +=
            !gcs->complete[seen->row] && (seen->is_first || seen == process->last || seen == process->background);
    }
    health_note(trace, dotnet->pass->source, at_edges == incomplete ? HEALTH_GC_AT_EDGE : HEALTH_GC_INCOMPLETE,
                incomplete, NULL);
}

const DotnetListener dotnet_gc = {PART(GC),
                                  PART(GC),
                                  sizeof(State),
                                  {[CLR_SUSPEND_BEGIN] = on_suspend_begin,
                                   [CLR_SUSPEND_END] = on_stop_phase,
                                   [CLR_RESTART_BEGIN] = on_stop_phase,
                                   [CLR_RESTART_END] = on_stop_phase,
                                   [CLR_GC_TRIGGERED] = on_gc_triggered,
                                   [CLR_GC_START] = on_gc_start,
                                   [CLR_BULK_NODE] = on_objects,
                                   [CLR_GC_END] = on_gc_end,
                                   [CLR_HEAP_STATS] = on_heap_stats,
                                   [CLR_GLOBAL_HISTORY] = on_global_history,
                                   [CLR_HEAP_HISTORY] = on_heap_history,
                                   [CLR_GENERATION_RANGE] = on_range},
                                  finish};
