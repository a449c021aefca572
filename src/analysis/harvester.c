/* The events that a program logs to the ETW provider named Harvester: the locks that it takes, and the
 * stretch of time that it wants analysed. */
/* A wait runs from a thread's first failure to its next acquisition of that lock. Each event is logged after the fact,
 * so a release can come after the next owner's acquisition, and a failure before its owner's: a hold is paired by
 * thread and lock, and a wait that finds no holder blames the next. */
#include "base/cursor.h"
#include "decode/pass/pass.h"
#include "model/threads.h"

typedef struct {
    uint32_t holder;   /* the latest to acquire it, until that thread releases it */
    IndexVec unblamed; /* waits that began with no holder */
} Lock;

typedef struct {
    Pass *pass;
    Map lock_indexes; /* by process and address */
    VEC(Lock) locks;
    Map waits, holds; /* open rows, by thread and address */
} Harvester;

static Lock *lock_at(Harvester *self, uint32_t utid, uint64_t address) {
    uint32_t *index = map_at(&self->lock_indexes, thread_process(self->pass->trace, utid), address);
    if (*index == NONE) {
        *index = (uint32_t)self->locks.count;
        *VEC_ADD(self->pass->arena, &self->locks) = (Lock){NONE};
    }
    return &self->locks.at[*index];
}

/* False for an event that cannot be used. */
static bool lock_read(Harvester *self, const Event *event, uint64_t *address, bool *released) {
    Cursor c = cursor_of(event_payload(event));
    *address = cursor_u64(&c);
    *released = cursor_u64(&c) != 0;
    if (c.failed) health_note(self->pass->trace, self->pass->source, HEALTH_BAD_PAYLOAD, 1, NULL);
    return !c.failed && event->utid != NONE;
}

static void on_failure(void *state, const Event *event) {
    Harvester *self = state;
    uint64_t address;
    bool released;
    if (!lock_read(self, event, &address, &released) || map_get(&self->waits, event->utid, address) != NONE) return;
    ContentionTable *waits = &self->pass->trace->contention;
    Lock *lock = lock_at(self, event->utid, address);
    uint32_t row = *map_at(&self->waits, event->utid, address) = contention_add(waits);
    waits->ts[row] = event->ts;
    waits->utid[row] = event->utid;
    waits->lock[row] = (int64_t)address;
    waits->stack_id[row] = event->stack;
    if (lock->holder != event->utid) waits->owner_utid[row] = lock->holder;
    if (lock->holder == NONE) *VEC_ADD(self->pass->arena, &lock->unblamed) = row;
}

static void lock_acquire(Harvester *self, const Event *event, uint64_t address) {
    ContentionTable *waits = &self->pass->trace->contention;
    Lock *lock = lock_at(self, event->utid, address);
    for (size_t i = 0; i < lock->unblamed.count; i++)
        if (waits->utid[lock->unblamed.at[i]] != event->utid) waits->owner_utid[lock->unblamed.at[i]] = event->utid;
    lock->unblamed.count = 0;
    lock->holder = event->utid;
    uint32_t *wait = map_at(&self->waits, event->utid, address);
    if (*wait != NONE) waits->dur[*wait] = event->ts - waits->ts[*wait];
    *wait = NONE;
    LockHoldTable *holds = &self->pass->trace->lock_hold;
    uint32_t row = lock_hold_add(holds), *open = map_at(&self->holds, event->utid, address);
    holds->ts[row] = event->ts;
    holds->utid[row] = event->utid;
    holds->lock[row] = (int64_t)address;
    holds->outer[row] = *open;
    *open = row;
}

static void on_success(void *state, const Event *event) {
    Harvester *self = state;
    uint64_t address;
    bool released;
    if (!lock_read(self, event, &address, &released)) return;
    if (!released) {
        lock_acquire(self, event, address);
        return;
    }
    LockHoldTable *holds = &self->pass->trace->lock_hold;
    uint32_t *open = map_at(&self->holds, event->utid, address);
    if (*open != NONE) {
        holds->dur[*open] = event->ts - holds->ts[*open];
        *open = holds->outer[*open];
    }
    Lock *lock = lock_at(self, event->utid, address);
    if (lock->holder == event->utid && *open == NONE) lock->holder = NONE;
}

static uint32_t benchmark_track(Pass *pass, const Event *event) {
    return slices_track(pass->slices, thread_process(pass->trace, event->utid), NONE,
                        trace_intern(pass->trace, "Benchmark"));
}

static void on_begin(void *state, const Event *event) {
    Pass *pass = ((Harvester *)state)->pass;
    Str name = trace_intern(pass->trace, "benchmark");
    if (event->utid != NONE)
        slices_begin(pass->slices, benchmark_track(pass, event), event->ts, (SliceLabel){name, name, NONE});
}

static void on_end(void *state, const Event *event) {
    Pass *pass = ((Harvester *)state)->pass;
    if (event->utid != NONE) slices_end(pass->slices, benchmark_track(pass, event), event->ts, STR_NULL);
}

static void harvester_offer(void *state, uint32_t type) {
    static EventHandler *const handlers[] = {NULL, on_begin, on_end, on_success, on_failure};
    Pass *pass = ((Harvester *)state)->pass;
    const EventTypeTable *types = &pass->trace->event_type;
    uint32_t id = types->event_id[type];
    if (id == 0 || id >= COUNT_OF(handlers) || !(pass->parts & (id <= 2 ? PART(SLICES) : PART(CONTENTION)))) return;
    if (strcmp(trace_text(pass->trace, types->provider_guid[type]), "fe2625c1-c10d-452c-b813-a8703ea9d2ba") == 0)
        pass_subscribe(pass, type, handlers[id], state);
}

void harvester_listen(Pass *pass) {
    Harvester *self = ARENA_NEW(pass->arena, Harvester);
    *self =
        (Harvester){pass, .lock_indexes.arena = pass->arena, .waits.arena = pass->arena, .holds.arena = pass->arena};
    pass_listen(pass, (Listener){self, harvester_offer});
}
