#include "analysis/heap/survivors.h"

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/heap/heap_stats.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"

/* Code that has no stacks is told apart by the type alone. */
static uint64_t allocator_key(const Trace *trace, uint32_t row) {
    Str function = site_function(trace, site_in_own_code(trace, trace->allocation.stack_id[row]));
    return pair_key(function, function ? STR_NULL : trace->allocation.type[row]);
}

/* Fills in the type, the stack and the last time of the allocator with this key. */
static void allocator_describe(const AnalysisContext *context, IndexVec rows, uint64_t key, Survivors *survivors) {
    const Trace *trace = context->trace;
    const AllocationTable *allocations = &trace->allocation;
    Tally places = tally_new(context->arena);
    VEC_EACH(const uint32_t, row, rows) {
        if (allocator_key(trace, *row) != key) continue;
        uint32_t site = site_in_own_code(trace, allocations->stack_id[*row]);
        uint32_t line = site == NONE ? 0 : stack_location(trace, &trace->stack, site).line;
        tally_add(&places, pair_key(allocations->type[*row], line), allocations->bytes[*row], *row);
        survivors->last_ts = allocations->ts[*row];
    }
    tally_sort(&places, TALLY_BY_SUM);
    survivors->type = key_high(places.groups.at->key);
    survivors->stack = allocations->stack_id[places.groups.at->max_row];
}

static void allocator_find(const AnalysisContext *context, const HeapGrowth *growth, const Map *kept_types,
                           Survivors *survivors) {
    const AllocationTable *allocations = &context->trace->allocation;
    IndexVec all = allocations_chosen(context, ALL_ALLOCATIONS), rows = {0};
    Tally allocators = tally_new(context->arena);
    VEC_EACH(const uint32_t, row, all) {
        if (allocations->ts[*row] < growth->span.start_ts || allocations->bytes[*row] <= 0 ||
            (kept_types && map_get(kept_types, 0, allocations->type[*row]) == NONE))
            continue;
        *VEC_ADD(context->arena, &rows) = *row;
        if (allocations->ts[*row] <= growth->span.end_ts)
            tally_add(&allocators, allocator_key(context->trace, *row), allocations->bytes[*row], *row);
    }
    /* One that allocates more may keep a part, but one that allocates less cannot be all of it. */
    double grown = (double)(growth->to_bytes - growth->from_bytes), least_distance = INFINITY;
    const Group *nearest = NULL;
    TALLY_EACH(allocator, allocators) {
        double excess = log((double)allocator->sum / grown), distance = excess > 0 ? excess : -3 * excess;
        if (distance < least_distance) least_distance = distance, nearest = allocator;
    }
    if (!nearest) return;
    survivors->is_certain = (double)(allocators.sum - nearest->sum) < grown / 2 && (double)nearest->sum >= grown / 2;
    allocator_describe(context, rows, nearest->key, survivors);
}

Survivors survivors_find(const AnalysisContext *context, const HeapGrowth *growth) {
    const Trace *trace = context->trace;
    const HeapTypeTable *types = &trace->heap_type;
    AnalysisContext process = context_for_process(context, growth->upid);
    process = context_for_all_threads(&process);
    IndexVec held = heap_types_chosen(&process, (HeapFilter){0});
    Map kept_types = {context->arena}; /* rows of `heap_type` that are large enough to matter, by name */
    VEC_EACH(const uint32_t, row, held) {
        if (types->type[*row] && types->bytes[*row] >= (growth->to_bytes - growth->from_bytes) / 20)
            *map_at(&kept_types, 0, types->type[*row]) = *row;
    }
    /* An early snapshot lacks what only leaks later. */
    bool is_late = kept_types.count > 0 && trace->heap_snapshot.ts[types->snapshot_id[held.at[0]]] >=
                                               growth->span.start_ts + span_dur(growth->span) / 2;
    Survivors survivors = {STR_NULL, NONE, NONE, false, NULL_INT};
    if (is_late) allocator_find(&process, growth, &kept_types, &survivors);
    if (survivors.last_ts == NULL_INT) allocator_find(&process, growth, NULL, &survivors);
    if (!survivors.type && is_late) survivors.type = types->type[held.at[0]];
    uint32_t row = map_get(&kept_types, 0, survivors.type);
    if (row != NONE) survivors.root = types->root_id[row];
    return survivors;
}
