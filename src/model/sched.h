/* From switches and wake-ups, in time order, to `sched` and `thread_state`, for every format alike.
 *
 * On a core, each switch should name as leaving the thread that the last one named as coming. Where it does not, nobody
 * knows when the slice ended: it keeps its row, with no length. A slice whose thread turns up on another core is marked
 * as contradicted. A thread may have run unseen in either, so a ready state that overlaps one has no length. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t ts;
    uint32_t from_utid, to_utid; /* NONE if not known */
    Str wait_reason;             /* of the one that leaves */
    uint16_t cpu;
    uint8_t from_state; /* a SchedState, or NULL_U8 if not known */
} Switch;

typedef struct {
    uint32_t state_plus_1; /* its open row of `thread_state`, or 0 */
    uint32_t wait_plus_1;  /* the closed row before that, if it still lacks a home core */
    uint32_t cpu_plus_1;   /* where it runs or last ran, or 0 */
    int64_t turn_ts;       /* of the last sched_turn() that changed anything */
    uint8_t turn_plus_1;   /* the state since then, or 0 */
    bool is_woken;         /* before it left its core: at `wake_ts`, by `waker_utid` */
    uint32_t waker_utid;
    int64_t wake_ts;
    uint32_t sched_slice_plus_1; /* the row of `sched` that it left in a state not yet told, or 0 */
} SchedThread;

typedef struct {
    int64_t start_ts, end_ts;
} BlindSpot;

/* For one machine. Ready for use once the first three are set. */
typedef struct {
    Arena *arena;
    Trace *trace;
    uint32_t source;
    bool sees_some;        /* only some threads: a core is nobody's after a switch to NONE, and that breaks no chain */
    IndexVec sched_slices; /* by core: 1 + its open row of `sched`, or 0 */
    IndexVec idle_slices_plus_1; /* by core: its last long row of `sched` in which it was idle, or 0 */
    VEC(SchedThread) threads;
    VEC(BlindSpot) blind_spots; /* in which some core's switches are missing */
    VEC(bool) seen_in_part;     /* by process: some of its switches are missing */
    int64_t last_ts, switches, breaks;
} SchedBuilder;

void sched_switch(SchedBuilder *builder, Switch at);

/* For a source that tells no cores: a thread changes its state. That is known only between two of these,
 * and sched_finish() is not needed. */
void sched_turn(SchedBuilder *builder, int64_t ts, uint32_t utid, SchedState state);

/* For a source that tells of one thread at a time, on a core under LIMIT_CORES. Requires `sees_some`. */
void sched_set_state(SchedBuilder *builder, int64_t ts, uint32_t utid, uint8_t state, uint16_t cpu);

/* Ends the thread's sleep, or the one that it is just about to begin. `waker_utid` may be NONE. */
void sched_wake(SchedBuilder *builder, int64_t ts, uint32_t utid, uint32_t waker_utid);

/* Gives the thread's wait its reason, up to the time when it runs again. */
void sched_explain_wait(SchedBuilder *builder, uint32_t utid, Str reason);

/* Before sched_finish(), for a core whose recording stopped early: nothing is known of it after its last switch. */
void sched_stop_core(SchedBuilder *builder, uint16_t cpu, int64_t end_ts);

/* Closes what is open, and forgets each thread's state. */
void sched_pause(SchedBuilder *builder, int64_t ts);

/* Closes what is open at `end_ts`, the last time at which a switch would have been recorded. In a source that is cut
 * short, each core is known only up to its last switch. */
void sched_finish(SchedBuilder *builder, int64_t end_ts);

/* A trace that was cut down to some processes breaks all the time. There, no switch is no sign that nothing changed. */
static inline bool sched_is_filtered(int64_t breaks, int64_t switches) {
    return breaks >= 10 && breaks * 20 >= switches;
}

/* The time for which a scheduling slice is known to have had its core. */
static inline int64_t sched_known_dur(const SchedTable *sched_slices, uint32_t row) {
    return sched_slices->contradicted[row] ? 0 : int_or(sched_slices->dur[row], 0);
}

static inline bool state_is_ready(uint8_t state) { return state == STATE_READY || state == STATE_STANDBY; }

/* Whether any state says who woke its thread. */
static inline bool trace_has_wakers(const Trace *trace) {
    for (uint32_t row = 0; row < trace->thread_state.table.count; row++)
        if (trace->thread_state.waker_utid[row] != NONE) return true;
    return false;
}
