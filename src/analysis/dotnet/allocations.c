/* Allocation, as each of the runtime's three ways notes it. */
#include "analysis/dotnet/listener.h"

/* AllocationSampled picks each byte with a chance of one in this many. */
#define SAMPLING_BYTES 102400.0

typedef struct {
    uint32_t row;
    int64_t type_id;
} Untyped;

typedef struct {
    Map type_names; /* by process and type id */
    VEC(Untyped) untyped;
} State;

static uint32_t allocation_note(const ClrEvent *in, AllocationKind kind, int64_t bytes) {
    AllocationTable *allocations = &in->dotnet->trace->allocation;
    uint32_t row = allocation_add(allocations);
    allocations->ts[row] = in->event->ts;
    allocations->utid[row] = in->event->utid;
    allocations->kind[row] = (uint8_t)kind;
    allocations->bytes[row] = bytes < 0 ? NULL_INT : bytes;
    allocations->stack_id[row] = in->event->stack;
    if (kind == ALLOCATION_OBJECT) return row;
    allocations->type[row] = clr_intern(in->dotnet->trace, in->record.allocation.type);
    allocations->object_size[row] = in->record.allocation.object_size;
    if ((uint64_t)in->record.allocation.heap < HEAP_COUNT) allocations->heap[row] = (uint8_t)in->record.allocation.heap;
    return row;
}

/* A tick stands for everything since the last one, and has the type of the object that crossed the line. */
static void on_tick(void *state, const ClrEvent *in) {
    (void)state;
    int64_t wide = in->record.allocation.amount64;
    allocation_note(in, ALLOCATION_TICK, wide > 0 ? wide : in->record.allocation.amount);
}

/* Dividing an object's size by its chance of being picked gives an unbiased total. */
static void on_sampled(void *state, const ClrEvent *in) {
    (void)state;
    double size = (double)in->record.allocation.object_size;
    allocation_note(in, ALLOCATION_SAMPLED,
                    size > 0 && size < 1e18 ? llround(size / -expm1(-size / SAMPLING_BYTES)) : NULL_INT);
}

static Str type_name(const State *state, uint32_t upid, int64_t type_id) {
    uint32_t name = map_get(&state->type_names, upid, (uint64_t)type_id);
    return name == NONE ? STR_NULL : name;
}

static void on_object(void *self, const ClrEvent *in) {
    State *state = self;
    uint32_t row = allocation_note(in, ALLOCATION_OBJECT, in->record.allocation.amount);
    Str type = in->dotnet->trace->allocation.type[row] = type_name(state, in->upid, in->record.allocation.type_id);
    if (!type) *VEC_ADD(in->dotnet->arena, &state->untyped) = (Untyped){row, in->record.allocation.type_id};
}

static void on_types(void *self, const ClrEvent *in) {
    State *state = self;
    state->type_names.arena = in->dotnet->arena;
    ClrRecord item;
    for (ClrArray types = in->record.list.items; clr_next(&types, &item);) {
        Str name = item.allocation.type.bytes.size ? clr_intern(in->dotnet->trace, item.allocation.type) : STR_NULL;
        if (name) *map_at(&state->type_names, in->upid, (uint64_t)item.allocation.type_id) = name;
    }
}

/* Types are announced in batches, which can come after their first use. */
static void finish(void *self, Dotnet *dotnet) {
    const State *state = self;
    AllocationTable *allocations = &dotnet->trace->allocation;
    for (size_t i = 0; i < state->untyped.count; i++) {
        Untyped untyped = state->untyped.at[i];
        uint32_t upid = thread_process(dotnet->trace, allocations->utid[untyped.row]);
        allocations->type[untyped.row] = type_name(state, upid, untyped.type_id);
    }
}

const DotnetListener dotnet_allocations = {PART(ALLOCATIONS),
                                           PART(ALLOCATIONS),
                                           sizeof(State),
                                           {[CLR_ALLOCATION_TICK] = on_tick,
                                            [CLR_ALLOCATION_SAMPLED] = on_sampled,
                                            [CLR_OBJECT_SAMPLED] = on_object,
                                            [CLR_BULK_TYPE] = on_types},
                                           finish};
