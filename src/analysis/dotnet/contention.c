/* Threads kept waiting: for a lock, or for the thread pool to grow. */
#include "analysis/dotnet/part.h"

typedef struct {
    uint32_t row;
    int64_t tid;
} Owner;

typedef struct {
    IndexVec open;     /* by thread: 1 + the row of its wait, or 0 */
    VEC(Owner) owners; /* whose first event may be yet to come */
} State;

static uint32_t wait_add(const ClrEvent *in, int64_t ts) {
    ContentionTable *waits = &in->dotnet->trace->contention;
    uint32_t row = contention_add(waits);
    waits->ts[row] = ts;
    waits->utid[row] = in->event->utid;
    waits->stack_id[row] = in->event->stack;
    return row;
}

static void on_start(void *self, const ClrEvent *in) {
    State *state = self;
    uint32_t row = wait_add(in, in->event->ts);
    if (in->record.contention.lock != 0) in->dotnet->trace->contention.lock[row] = in->record.contention.lock;
    *VEC_AT(in->dotnet->arena, &state->open, in->event->utid) = row + 1;
    if (in->record.contention.owner_tid > 0)
        *VEC_ADD(in->dotnet->arena, &state->owners) = (Owner){row, in->record.contention.owner_tid};
}

/* The runtime's own figure for the wait is taken where there is one, and stands even if the start is missing. */
static void on_end(void *self, const ClrEvent *in) {
    State *state = self;
    Trace *trace = in->dotnet->trace;
    ContentionTable *waits = &trace->contention;
    uint32_t *open = VEC_AT(in->dotnet->arena, &state->open, in->event->utid), row = *open - 1;
    int64_t ts = in->event->ts, dur = in->record.contention.dur;
    *open = 0;
    if (row != NONE && pass_lost_between(in->dotnet->pass, in->event->utid, waits->ts[row], ts)) row = NONE;
    if (row == NONE && dur <= 0) return;
    if (row == NONE) row = wait_add(in, MAX(ts - dur, trace->source.start_ts[in->dotnet->pass->source]));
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

const DotnetPart dotnet_contention = {
    PART_CONTENTION,
    PART_CONTENTION,
    sizeof(State),
    {[CLR_CONTENTION_START] = on_start, [CLR_CONTENTION_END] = on_end, [CLR_POOL_ADJUSTMENT] = on_adjustment},
    finish};
