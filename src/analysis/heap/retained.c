#include "analysis/heap/retained.h"

/* An object counts for its type unless another of that type dominates it. In a preorder of the tree, all that an object
 * dominates follows it in one stretch, so a type needs only to remember where its last stretch ends. */
static void types_add_up(Arena *scratch, const HeapGraph *graph, const DominatorTree *tree, RetainedSizes *retained) {
    uint32_t *ends = ARENA_ARRAY(scratch, uint32_t, tree->count), /* by place */
        *preorder = ARENA_ARRAY(scratch, uint32_t, tree->count),
             *covered_ends = ARENA_ARRAY(scratch, uint32_t, graph->type_names.count);
    /* First `ends` counts the descendants. Then it is where the next child goes, and so at last the stretch's end. */
    for (uint32_t place = tree->count; place-- > 1;) ends[tree->parents[place]] += ends[place] + 1;
    ends[0] = 1;
    for (uint32_t place = 1; place < tree->count; place++) {
        uint32_t position = ends[tree->parents[place]];
        ends[tree->parents[place]] += ends[place] + 1;
        ends[place] = position + 1;
        preorder[position] = place;
    }
    for (uint32_t position = 1; position < tree->count; position++) {
        uint32_t object = tree->nodes[preorder[position]], type = graph->types[object];
        if (position < covered_ends[type]) continue;
        covered_ends[type] = ends[preorder[position]];
        retained->by_type[type] += retained->by_object[object];
    }
}

RetainedSizes retained_sizes(Arena *arena, const HeapGraph *graph, const DominatorTree *tree) {
    Arena *scratch = arena_new(arena);
    RetainedSizes retained = {ARENA_ARRAY(arena, int64_t, graph->references.count),
                              ARENA_ARRAY(arena, int64_t, graph->type_names.count)};
    for (uint32_t place = tree->count; place-- > 1;) {
        uint32_t object = tree->nodes[place];
        retained.by_object[object] += graph->sizes[object];
        retained.by_object[tree->nodes[tree->parents[place]]] += retained.by_object[object];
    }
    retained.reachable_bytes = retained.by_object[graph->object_count];
    types_add_up(scratch, graph, tree, &retained);
    arena_free(scratch);
    return retained;
}
