#include "export/ids.h"

enum { FIRST_MADE_UP = 10000000 }; /* past any that Linux gives */
enum { PROCESSES, THREADS };

uint32_t ids_make_up(Ids *ids) {
    while (map_get(&ids->taken, PROCESSES, ids->next) != NONE || map_get(&ids->taken, THREADS, ids->next) != NONE)
        ids->next++;
    return ids->next++;
}

/* 0 if it cannot be had. */
static uint32_t id_claim(Ids *ids, uint32_t space, int64_t id, uint32_t row) {
    if (id <= 0 || id > INT32_MAX || map_get(&ids->taken, space, (uint64_t)id) != NONE) return 0;
    *map_at(&ids->taken, space, (uint64_t)id) = row;
    return (uint32_t)id;
}

Ids ids_new(Arena *arena, const Trace *trace) {
    uint32_t processes = trace->process.table.count, threads = trace->thread.table.count;
    Ids ids = {
        ARENA_ARRAY(arena, uint32_t, processes), ARENA_ARRAY(arena, uint32_t, threads), 0, {arena}, FIRST_MADE_UP};
    for (uint32_t upid = 0; upid < processes; upid++)
        ids.pids[upid] = id_claim(&ids, PROCESSES, trace->process.pid[upid], upid);
    for (uint32_t utid = 0; utid < threads; utid++) {
        uint32_t same_name =
            map_get(&ids.taken, PROCESSES, (uint64_t)trace->thread.tid[utid]); /* whose main thread it would seem */
        if (same_name == NONE || same_name == trace->thread.upid[utid])
            ids.tids[utid] = id_claim(&ids, THREADS, trace->thread.tid[utid], utid);
    }
    for (uint32_t upid = 0; upid < processes; upid++)
        if (!ids.pids[upid]) ids.pids[upid] = ids_make_up(&ids);
    for (uint32_t utid = 0; utid < threads; utid++)
        if (!ids.tids[utid]) ids.tids[utid] = ids_make_up(&ids);
    ids.machine_pid = ids_make_up(&ids);
    return ids;
}
