#include "analysis/heap/root_paths.h"

enum { PREFETCH_AHEAD = 24 };

/* Each step from a queued object to those that it refers to would miss the cache, so each is taken a little ahead. */
static inline void holders_prefetch(const HeapGraph *graph, const RootPaths *paths, const uint32_t *queue) {
    const uint32_t *starts = graph->references.starts, *targets = graph->references.targets;
    uint32_t soon = queue[PREFETCH_AHEAD / 3];
    __builtin_prefetch(&starts[queue[PREFETCH_AHEAD]]);
    __builtin_prefetch(&targets[starts[queue[2 * PREFETCH_AHEAD / 3]]]);
    for (uint32_t edge = starts[soon]; edge < MIN(starts[soon + 1], starts[soon] + 4); edge++)
        __builtin_prefetch(&paths->roots[targets[edge]]);
}

RootPaths root_paths_find(Arena *arena, const HeapGraph *graph) {
    const Digraph *references = &graph->references;
    uint32_t count = graph->object_count, *queue = arena_resize(arena, NULL, count, sizeof *queue), queued = 0;
    RootPaths paths = {ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, uint32_t, count),
                       ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, uint32_t, count)};
    memset(paths.roots, 0xff, count * sizeof *paths.roots);
    for (uint32_t root = 0, next = 0; root < graph->roots.count; root++) {
        uint32_t first = graph->roots.at[root].object;
        if (paths.roots[first] == NONE) {
            paths.roots[first] = root;
            paths.holders[first] = NONE;
            queue[queued++] = paths.run_starts[first] = first;
        }
        if (root + 1 < graph->roots.count && graph->roots.at[root + 1].kind == graph->roots.at[root].kind) continue;
        for (; next < queued; next++) {
            uint32_t holder = queue[next];
            if (queued - next > PREFETCH_AHEAD) holders_prefetch(graph, &paths, &queue[next]);
            for (uint32_t edge = references->starts[holder]; edge < references->starts[holder + 1]; edge++) {
                uint32_t object = references->targets[edge];
                if (paths.roots[object] != NONE) continue;
                paths.roots[object] = paths.roots[holder];
                paths.holders[object] = holder;
                paths.depths[object] = paths.depths[holder] + 1;
                paths.run_starts[object] =
                    graph->types[object] == graph->types[holder] ? paths.run_starts[holder] : object;
                queue[queued++] = object;
            }
        }
    }
    arena_release(arena, queue);
    return paths;
}

typedef struct {
    uint32_t first; /* object; NONE for those that are left out */
    uint32_t count;
} PathStep;

void root_path_store(Trace *trace, uint32_t heap_type, const HeapGraph *graph, const RootPaths *paths,
                     const int64_t *retained, uint32_t object) {
    enum { MOST_LAST_STEPS = 30 };
    PathStep steps[MOST_LAST_STEPS + 2]; /* the last first */
    uint32_t count = 0;
    while (object != NONE && count < MOST_LAST_STEPS) {
        uint32_t first = paths->run_starts[object];
        steps[count++] = (PathStep){first, paths->depths[object] - paths->depths[first] + 1};
        object = paths->holders[first];
    }
    if (object != NONE && paths->depths[object] > 0) steps[count++] = (PathStep){NONE, paths->depths[object]};
    if (object != NONE) steps[count++] = (PathStep){graph->roots.at[paths->roots[object]].object, 1};
    HeapPathTable *rows = &trace->heap_path;
    for (uint32_t depth = 0; depth < count; depth++) {
        PathStep step = steps[count - 1 - depth];
        uint32_t row = heap_path_add(rows);
        rows->heap_type_id[row] = heap_type;
        rows->depth[row] = depth;
        rows->count[row] = step.count;
        if (step.first == NONE) continue;
        rows->type[row] = graph->type_names.at[graph->types[step.first]];
        rows->retained_bytes[row] = retained[step.first];
    }
}
