/* Process and thread ids for formats that tell them apart by nothing else. Each keeps its own where that is a positive
 * 31-bit number that no other has had; the rest get made-up ones. */
#pragma once

#include "model/trace.h"

typedef struct {
    uint32_t *pids, *tids; /* by upid; by utid */
    uint32_t machine_pid;  /* for what belongs to no process */
    Map taken;
    uint32_t next;
} Ids;

Ids ids_new(Arena *arena, const Trace *trace);

/* One that nothing else has. */
uint32_t ids_make_up(Ids *ids);

static inline uint32_t ids_pid(const Ids *ids, uint32_t upid) {
    return upid == NONE ? ids->machine_pid : ids->pids[upid];
}
