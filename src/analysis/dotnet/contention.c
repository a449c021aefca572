/* Threads kept waiting: for a lock, or for the thread pool to grow. */
#include <stdlib.h>

#include "analysis/dotnet/listener.h"

typedef struct {
    uint32_t row;
    int64_t tid;
} Owner;

typedef struct {
    IndexVec open;        /* by thread: 1 + the row of its wait, or 0 */
    VEC(IndexVec) others; /* by a row that stands for many threads: their open waits, oldest first */
    VEC(Owner) owners;    /* whose first event may be yet to come */
} State;

static uint32_t lock_wait_add(const ClrEvent *in, int64_t ts) {
    ContentionTable *waits = &in->dotnet->trace->contention;
    uint32_t row = contention_add(waits);
    waits->ts[row] = ts;
    waits->utid[row] = in->event->utid;
    waits->stack_id[row] = in->event->stack;
    return row;
}

static void on_start(void *self, const ClrEvent *in) {
    State *state = self;
    uint32_t row = lock_wait_add(in, in->event->ts);
    if (in->record.contention.lock != 0) in->dotnet->trace->contention.lock[row] = in->record.contention.lock;
    if (clr_thread_is_known(in->dotnet->trace, in->event->utid)) {
        *VEC_AT(in->dotnet->arena, &state->open, in->event->utid) = row + 1;
    } else {
        IndexVec *open = VEC_AT(in->dotnet->arena, &state->others, in->event->utid);
        *VEC_ADD(in->dotnet->arena, open) = row;
    }
    if (in->record.contention.owner_tid > 0)
        *VEC_ADD(in->dotnet->arena, &state->owners) = (Owner){row, in->record.contention.owner_tid};
}

/* Takes the wait that fits the stated length best, or else the oldest. The total is the same for any choice. */
static uint32_t wait_of_any_thread(IndexVec *open, const ClrEvent *in) {
    enum { MOST_AT_ONCE = 1024 };
    if (open->count == 0) return NONE;
    const int64_t *starts = in->dotnet->trace->contention.ts;
    int64_t dur = in->record.contention.dur, start_ts = in->event->ts - dur;
    size_t best = open->count - MIN(open->count, MOST_AT_ONCE);
    for (size_t i = best + 1; i < open->count && dur > 0; i++)
        if (llabs(starts[open->at[i]] - start_ts) < llabs(starts[open->at[best]] - start_ts)) best = i;
    uint32_t row = open->at[best];
    memmove(open->at + best, open->at + best + 1, (--open->count - best) * sizeof row);
    return row;
}

/* The runtime's own figure for the wait is taken where there is one, and stands even if the start is missing. */
static void on_end(void *self, const ClrEvent *in) {
    State *state = self;
    Trace *trace = in->dotnet->trace;
    ContentionTable *waits = &trace->contention;
    uint32_t *open = VEC_AT(in->dotnet->arena, &state->open, in->event->utid), row = *open - 1;
    int64_t ts = in->event->ts, dur = in->record.contention.dur;
    *open = 0;
    if (in->event->utid < state->others.count && !clr_thread_is_known(trace, in->event->utid))
        row = wait_of_any_thread(&state->others.at[in->event->utid], in);
    if (row != NONE && pass_lost_between(in->dotnet->pass, in->event->utid, waits->ts[row], ts)) row = NONE;
    if (row == NONE && dur <= 0) return;
    if (row == NONE) row = lock_wait_add(in, MAX(ts - dur, trace->source.start_ts[in->dotnet->pass->source]));
    waits->dur[row] = dur > 0 ? dur : ts - waits->ts[row];
}

static void on_adjustment(void *state, const ClrEvent *in) {
    static const char *const reasons[] = {"Warmup",       "Initializing",   "RandomMove",
                                          "ClimbingMove", "ChangePoint",    "Stabilizing",
                                          "Starvation",   "ThreadTimedOut", "CooperativeBlocking"};
    (void)state;
    ThreadPoolTable *changes = &in->dotnet->trace->thread_pool;
    uint32_t row = thread_pool_add(changes);
    changes->ts[row] = in->event->ts;
    changes->upid[row] = in->upid;
    changes->workers[row] = in->record.pool.workers;
    changes->reason[row] = dotnet_enum_name(in->dotnet, reasons, COUNT_OF(reasons), in->record.pool.reason);
}

static void finish(void *self, Dotnet *dotnet) {
    const State *state = self;
    ContentionTable *waits = &dotnet->trace->contention;
    for (size_t i = 0; i < state->owners.count; i++) {
        Owner owner = state->owners.at[i];
        uint32_t upid = thread_process(dotnet->trace, waits->utid[owner.row]);
        waits->owner_utid[owner.row] = thread_find(dotnet->trace, upid, owner.tid, waits->ts[owner.row]);
    }
}

const DotnetListener dotnet_contention = {
    PART(CONTENTION),
    PART(CONTENTION),
    sizeof(State),
    {[CLR_CONTENTION_START] = on_start, [CLR_CONTENTION_END] = on_end, [CLR_POOL_ADJUSTMENT] = on_adjustment},
    finish};
