/* From switches and wake-ups, in time order, to `sched` and `thread_state`, for every format alike.
 *
 * On a core, each switch should name as leaving the thread that the last one named as coming. Where it does not, or a
 * thread turns up on a second core, nobody knows when the stay ended: it keeps its row, with no length. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t ts;
    uint32_t from_utid, to_utid; /* NONE if not known */
    Str wait_reason;             /* of the one that leaves */
    uint16_t cpu;
    uint8_t from_state; /* a SchedState */
} Switch;

typedef struct {
    uint32_t state_plus_1; /* its open row of `thread_state`, or 0 */
    uint32_t wait_plus_1;  /* the closed row before that, if it still lacks a home core */
    uint32_t cpu_plus_1;   /* where it runs or last ran, or 0 */
} SchedThread;

/* For one machine. Ready for use once the first three are set. */
typedef struct {
    Arena *arena;
    Trace *trace;
    uint32_t source;
    IndexVec stays; /* by core: 1 + its open row of `sched`, or 0 */
    VEC(SchedThread) threads;
    int64_t last_ts, switches, breaks;
} SchedBuilder;

void sched_switch(SchedBuilder *builder, Switch at);

/* Ends the thread's sleep. `waker_utid` may be NONE. */
void sched_wake(SchedBuilder *builder, int64_t ts, uint32_t utid, uint32_t waker_utid);

/* Closes what is open at `end_ts`, the last time at which a switch would have been recorded. */
void sched_finish(SchedBuilder *builder, int64_t end_ts);

static inline bool state_is_ready(uint8_t state) { return state == STATE_READY || state == STATE_STANDBY; }
