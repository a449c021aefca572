/* Lengauer and Tarjan's method, in its simple form with path compression. Nodes go by their place in a depth-first
 * walk. All walks are loops, since a linked list makes a path as long as the graph. */
#include "analysis/heap/dominators.h"

#include "base/vec.h"

/* Not zeroed. */
static uint32_t *indexes_new(Arena *arena, size_t count) { return arena_resize(arena, NULL, count, sizeof(uint32_t)); }

static uint32_t *indexes_of_none(Arena *arena, size_t count) {
    return memset(indexes_new(arena, count), 0xff, count * sizeof(uint32_t));
}

/* Fills `tree->nodes`, `places` by node, and `parents` by place with those of the walk. */
static void walk_depth_first(Arena *arena, const Digraph *graph, uint32_t root, DominatorTree *tree, uint32_t *places,
                             uint32_t *parents) {
    uint32_t *next_edges = indexes_new(arena, graph->count); /* by place */
    tree->count = 1;
    tree->nodes[0] = root;
    places[root] = parents[0] = 0;
    next_edges[0] = graph->starts[root];
    for (uint32_t place = 0;;) {
        if (next_edges[place] == graph->starts[tree->nodes[place] + 1]) {
            if (place == 0) break;
            place = parents[place];
            continue;
        }
        uint32_t node = graph->targets[next_edges[place]++];
        if (places[node] != NONE) continue;
        parents[tree->count] = place;
        place = places[node] = tree->count++;
        tree->nodes[place] = node;
        next_edges[place] = graph->starts[node];
    }
    arena_release(arena, next_edges);
}

/* The edges between reached nodes, backwards and by place. */
static Digraph edges_reverse(Arena *arena, const Digraph *graph, const uint32_t *places, uint32_t count) {
    Digraph back = {count, indexes_new(arena, (size_t)count + 1)};
    memset(back.starts, 0, ((size_t)count + 1) * sizeof *back.starts);
    for (uint32_t node = 0; node < graph->count; node++)
        for (uint32_t edge = graph->starts[node]; places[node] != NONE && edge < graph->starts[node + 1]; edge++)
            back.starts[places[graph->targets[edge]]]++;
    for (uint32_t place = 0; place < count; place++) back.starts[place + 1] += back.starts[place];
    back.targets = indexes_new(arena, (size_t)back.starts[count] + 1);
    for (uint32_t node = 0; node < graph->count; node++)
        for (uint32_t edge = graph->starts[node]; places[node] != NONE && edge < graph->starts[node + 1]; edge++)
            back.targets[--back.starts[places[graph->targets[edge]]]] = places[node];
    return back;
}

/* The places from `first_linked` on hang under their ancestors, which at first are their parents in the walk. */
typedef struct {
    Arena *arena;
    uint32_t first_linked;
    uint32_t *ancestors, *semidominators;
    uint32_t *labels; /* the place with the least semidominator on the way to the ancestor */
    IndexVec path;
} Forest;

/* Returns the place with the least semidominator on the way up from this one, and shortens that way. */
static uint32_t forest_least(Forest *forest, uint32_t start) {
    if (start < forest->first_linked) return start;
    uint32_t *ancestors = forest->ancestors, *labels = forest->labels;
    for (uint32_t place = start; ancestors[place] >= forest->first_linked; place = ancestors[place])
        *VEC_ADD(forest->arena, &forest->path) = place;
    while (forest->path.count > 0) {
        uint32_t place = forest->path.at[--forest->path.count], above = ancestors[place];
        if (forest->semidominators[labels[above]] < forest->semidominators[labels[place]])
            labels[place] = labels[above];
        ancestors[place] = ancestors[above];
    }
    return labels[start];
}

DominatorTree dominator_tree(Arena *arena, const Digraph *graph, uint32_t root) {
    Arena *scratch = arena_new(arena);
    DominatorTree tree = {.nodes = indexes_new(arena, graph->count)};
    Forest forest = {scratch, .ancestors = indexes_new(scratch, graph->count)};
    uint32_t *places = indexes_of_none(scratch, graph->count);
    walk_depth_first(scratch, graph, root, &tree, places, forest.ancestors);
    Digraph back = edges_reverse(scratch, graph, places, tree.count);
    arena_release(scratch, places);

    uint32_t *semis = forest.semidominators = indexes_new(scratch, tree.count);
    forest.labels = indexes_new(scratch, tree.count);
    for (uint32_t place = 0; place < tree.count; place++) semis[place] = forest.labels[place] = place;
    /* A place waits in a list at its semidominator. Until it is taken off, its cell of `parents` is the list's link. */
    uint32_t *waiting = indexes_of_none(scratch, tree.count), *parents = tree.parents = indexes_new(arena, tree.count);
    for (uint32_t place = tree.count; place-- > 0;) {
        forest.first_linked = place + 1;
        for (uint32_t waiter = waiting[place], next; waiter != NONE; waiter = next) {
            uint32_t least = forest_least(&forest, waiter);
            next = parents[waiter];
            parents[waiter] = semis[least] < place ? least : place;
        }
        for (uint32_t edge = back.starts[place]; edge < back.starts[place + 1]; edge++) {
            uint32_t least = forest_least(&forest, back.targets[edge]);
            semis[place] = MIN(semis[place], semis[least]);
        }
        parents[place] = waiting[semis[place]];
        waiting[semis[place]] = place;
    }
    parents[0] = 0;
    for (uint32_t place = 1; place < tree.count; place++)
        if (parents[place] != semis[place]) parents[place] = parents[parents[place]];
    arena_free(scratch);
    return tree;
}
