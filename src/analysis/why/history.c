#include "analysis/why/history.h"

#include "analysis/slice_choice.h"
#include "model/slices.h"
#include "model/threads.h"

enum { BLOCK_ROWS = 64 };

struct RowList {
    IndexVec rows;
    IntVec reaches;          /* the latest end in each block of rows */
    const int64_t *ts, *dur; /* the latter may be NULL */
};

static bool processes_are_same(const Trace *trace, uint32_t a, uint32_t b) {
    const ProcessTable *processes = &trace->process;
    if (processes->source_id[a] == processes->source_id[b]) return a == b;
    return (processes->pid[a] == processes->pid[b] || processes->pid[a] == NULL_INT || processes->pid[b] == NULL_INT) &&
           recordings_overlap(trace, processes->source_id[a], processes->source_id[b]);
}

IndexVec history_same_tid_threads(History *history, Arena *arena, uint32_t utid) {
    const Trace *trace = history->context.trace;
    const ThreadTable *threads = &trace->thread;
    IndexVec same_tid_threads = {0};
    if (utid == NONE) return same_tid_threads;
    *VEC_ADD(arena, &same_tid_threads) = utid;
    for (uint32_t other = 0; trace->source.table.count > 1 && threads->tid[utid] > 0 && other < threads->table.count;
         other++)
        if (threads->tid[other] == threads->tid[utid] && threads->upid[other] != threads->upid[utid] &&
            processes_are_same(trace, threads->upid[other], threads->upid[utid]))
            *VEC_ADD(arena, &same_tid_threads) = other;
    return same_tid_threads;
}

static inline int64_t row_end(const RowList *list, uint32_t row) {
    return list->ts[row] + (list->dur ? int_or(list->dur[row], 0) : 0);
}

static inline void list_add(History *history, RowList *list, uint32_t row) {
    Arena *arena = history->context.arena;
    if (list->rows.count % BLOCK_ROWS == 0) *VEC_ADD(arena, &list->reaches) = INT64_MIN;
    int64_t *reach = &list->reaches.at[list->rows.count / BLOCK_ROWS];
    *reach = MAX(*reach, row_end(list, row));
    *VEC_ADD(arena, &list->rows) = row;
}

/* Returns whether it is new, and so has to be filled. */
static bool list_find(History *history, TableId id, uint64_t key, RowList **list) {
    uint32_t *index = map_at(&history->indexes, id, key);
    if (*index != NONE) {
        *list = history->lists.at[*index];
        return false;
    }
    const Table *table = trace_table(history->context.trace, id);
    *index = (uint32_t)history->lists.count;
    *VEC_ADD(history->context.arena, &history->lists) = *list = ARENA_NEW(history->context.arena, RowList);
    **list = (RowList){.ts = table_cells_named(table, "ts"), table_cells_named(table, "dur")};
    return true;
}

static IndexVec list_search(const RowList *list, Arena *arena, Span span) {
    IndexVec found = {0};
    for (size_t block = 0; block < list->reaches.count; block++) {
        if (list->reaches.at[block] < span.start_ts) continue;
        for (size_t i = block * BLOCK_ROWS; i < MIN((block + 1) * BLOCK_ROWS, list->rows.count); i++) {
            uint32_t row = list->rows.at[i];
            if (list->ts[row] > span.end_ts) return found;
            if (row_end(list, row) >= span.start_ts) *VEC_ADD(arena, &found) = row;
        }
    }
    return found;
}

IndexVec history_of_thread(History *history, Arena *arena, TableId id, uint32_t utid, Span span) {
    const Trace *trace = history->context.trace;
    const Table *table = trace_table(trace, id);
    RowList *list;
    if (!list_find(history, id, utid, &list)) return list_search(list, arena, span);
    if (id == TABLE_SLICE) {
        SliceChoice choice = slice_choice_new(&history->context, ALL_SLICES, false);
        bool *is_own = ARENA_ARRAY(history->context.arena, bool, trace->track.table.count);
        for (uint32_t row = 0; row < trace->thread_track.table.count; row++)
            is_own[trace->thread_track.id[row]] = trace->track.utid[trace->thread_track.id[row]] == utid;
        const uint32_t *tracks = trace->slice.track_id;
        for (uint32_t row = 0, count = table->count; row < count; row++)
            if (is_own[tracks[row]] && slice_is_chosen(&choice, row)) list_add(history, list, row);
    } else {
        const uint32_t *owners = table_cells_named(table, "utid");
        for (uint32_t row = 0; row < table->count; row++)
            if (owners[row] == utid) list_add(history, list, row);
    }
    return list_search(list, arena, span);
}

IndexVec history_of_core(History *history, Arena *arena, uint32_t utid, uint16_t cpu, Span span) {
    const Trace *trace = history->context.trace;
    const SchedTable *sched_slices = &trace->sched;
    uint32_t source = trace->process.source_id[trace->thread.upid[utid]];
    RowList *list;
    if (list_find(history, TABLE_SCHED, pair_key(source, cpu), &list))
        for (uint32_t row = 0; row < sched_slices->table.count; row++)
            if (sched_slices->cpu[row] == cpu && sched_slices->utid[row] != NONE && !sched_slices->contradicted[row] &&
                trace->process.source_id[trace->thread.upid[sched_slices->utid[row]]] == source)
                list_add(history, list, row);
    return list_search(list, arena, span);
}

IndexVec history_of_pauses(History *history, Arena *arena, uint32_t upid, Span span) {
    const Trace *trace = history->context.trace;
    const GcPauseTable *pauses = &trace->gc_pause;
    RowList *list;
    if (list_find(history, TABLE_GC_PAUSE, upid, &list))
        for (uint32_t row = 0; row < pauses->table.count; row++)
            if (pauses->upid[row] == upid || (trace->process.pid[upid] == trace->process.pid[pauses->upid[row]] &&
                                              processes_are_same(trace, upid, pauses->upid[row])))
                list_add(history, list, row);
    return list_search(list, arena, span);
}
