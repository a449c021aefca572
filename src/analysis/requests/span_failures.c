#include "analysis/requests/span_failures.h"

#include "analysis/tally.h"

/* A failed call to a server that failed is that server's failure. A status under 500, such as 404, is an answer. */
static bool failure_counts(const Trace *trace, uint32_t span) {
    enum { LEAST_FAILURE = 500 };
    const SpanTable *spans = &trace->span;
    if (spans->kind[span] == SPAN_SERVER) return true;
    uint32_t callee = trace->span_node.role[span] == ROLE_TRANSIT ? trace->span_node.last_id[span] : NONE;
    return trace->span_node.role[span] != ROLE_SELF && !(callee != NONE && spans->failed[callee]) &&
           spans->status[span] >= LEAST_FAILURE; /* as is NULL_U16, for no status */
}

static InnerFailuresVec failures_sorted(Arena *arena, InnerFailuresVec all) {
    int64_t *counts = ARENA_ARRAY(arena, int64_t, all.count);
    for (size_t i = 0; i < all.count; i++) counts[i] = (int64_t)all.at[i].failed.count;
    IndexVec order = order_descending(arena, counts, all.count);
    InnerFailuresVec sorted = {0};
    VEC_EACH(const uint32_t, index, order) *VEC_ADD(arena, &sorted) = all.at[*index];
    return sorted;
}

InnerFailuresVec span_inner_failures(const AnalysisContext *context, const SpanCosts *costs) {
    const Trace *trace = context->trace;
    const SpanTable *spans = &trace->span;
    Arena *scratch = arena_new(context->arena);
    uint32_t *entries_plus_1 = ARENA_ARRAY(scratch, uint32_t, spans->table.count);
    bool *is_counted = ARENA_ARRAY(scratch, bool, spans->table.count); /* its failure is, here or with one above */
    VEC_EACH(const SpanRoute, route, costs->routes)
        VEC_EACH(const uint32_t, entry, route->spans) entries_plus_1[*entry] = *entry + 1;
    Map indexes = {scratch}; /* by place */
    InnerFailuresVec all = {0};
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t above = spans->waiter_id[span] != NONE ? spans->waiter_id[span] : spans->parent_id[span];
        if (!entries_plus_1[span] && above != NONE && !span_is_entry(trace, span))
            entries_plus_1[span] = entries_plus_1[above];
        uint32_t entry = entries_plus_1[span] - 1;
        if (!spans->failed[span] || entry == NONE) continue;
        is_counted[span] = entry == span || is_counted[above];
        if (is_counted[span] || !failure_counts(trace, span)) continue;
        is_counted[span] = true;
        uint32_t *index = map_at(&indexes, 0, trace->span_node.place[span]);
        if (*index == NONE) {
            *index = (uint32_t)all.count;
            *VEC_ADD(context->arena, &all) = (InnerFailures){.entry = entry};
        }
        *VEC_ADD(context->arena, &all.at[*index].failed) = span;
        if (spans->failed[entry]) all.at[*index].entry = NONE;
    }
    for (uint32_t span = 0; span < spans->table.count && all.count > 0; span++) {
        uint32_t index = entries_plus_1[span] ? map_get(&indexes, 0, trace->span_node.place[span]) : NONE;
        if (index != NONE) all.at[index].count++;
    }
    arena_free(scratch);
    return failures_sorted(context->arena, all);
}
