/* Lengauer and Tarjan's method, in its simple form with path compression. Nodes go by their place in a depth-first
 * walk. All walks are loops, since a linked list makes a path as long as the graph. */
#include "analysis/heap/dominators.h"

#include "base/vec.h"

enum { PREFETCH_AHEAD = 32 };

/* Not zeroed. */
static uint32_t *indexes_new(Arena *arena, size_t count) { return arena_resize(arena, NULL, count, sizeof(uint32_t)); }

static uint32_t *indexes_of_none(Arena *arena, size_t count) {
    return memset(indexes_new(arena, count), 0xff, count * sizeof(uint32_t));
}

/* Fills `places` by node, and the tree with the parents of the walk. */
static void walk_depth_first(Arena *arena, const Digraph *graph, uint32_t root, DominatorTree *tree, uint32_t *places) {
    uint32_t *parents = tree->parents;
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
        __builtin_prefetch(&graph->starts[node]);
        if (places[node] != NONE) continue;
        for (uint32_t edge = graph->starts[node]; edge < MIN(graph->starts[node + 1], graph->starts[node] + 4); edge++)
            __builtin_prefetch(&places[graph->targets[edge]]), __builtin_prefetch(&graph->starts[graph->targets[edge]]);
        parents[tree->count] = place;
        place = places[node] = tree->count++;
        tree->nodes[place] = node;
        next_edges[place] = graph->starts[node];
    }
    arena_release(arena, next_edges);
}

typedef struct {
    uint32_t from, to; /* places */
} PlacedEdge;

/* An edge from an earlier place gives a candidate for a semidominator as it stands, and most edges are such. This puts
 * the least of those into `semis`, and returns the other edges, backwards and by place. */
static Digraph edges_reverse(Arena *arena, const Digraph *graph, const uint32_t *places, uint32_t *semis,
                             uint32_t count) {
    VEC(PlacedEdge) later = {0};
    uint32_t edge_count = graph->starts[graph->count];
    for (uint32_t place = 0; place < count; place++) semis[place] = place;
    for (uint32_t node = 0; node < graph->count; node++)
        for (uint32_t edge = graph->starts[node]; places[node] != NONE && edge < graph->starts[node + 1]; edge++) {
            if (edge + PREFETCH_AHEAD < edge_count) {
                __builtin_prefetch(&places[graph->targets[edge + PREFETCH_AHEAD]]);
                __builtin_prefetch(&semis[MIN(places[graph->targets[edge + PREFETCH_AHEAD / 2]], count - 1)]);
            }
            uint32_t from = places[node], to = places[graph->targets[edge]];
            if (from > to)
                *VEC_ADD(arena, &later) = (PlacedEdge){from, to};
            else
                semis[to] = MIN(semis[to], from);
        }
    Digraph back = {count, indexes_new(arena, (size_t)count + 1), indexes_new(arena, later.count + 1)};
    memset(back.starts, 0, ((size_t)count + 1) * sizeof *back.starts);
    VEC_EACH(const PlacedEdge, edge, later) back.starts[edge->to]++;
    for (uint32_t place = 0; place < count; place++) back.starts[place + 1] += back.starts[place];
    VEC_EACH(const PlacedEdge, edge, later) back.targets[--back.starts[edge->to]] = edge->from;
    arena_release(arena, later.at);
    return back;
}

/* These lie together because a step up the forest needs all three, and nearly always misses the cache. */
typedef struct {
    uint32_t ancestor; /* at first, the parent in the walk */
    uint32_t least;    /* the place with the least semidominator on the way to the ancestor */
    uint32_t semi;     /* that semidominator */
} ForestLink;

/* The places from `first_linked` on hang under their ancestors. */
typedef struct {
    Arena *arena;
    uint32_t first_linked;
    ForestLink *links;
    IndexVec path;
} Forest;

/* Returns the link of a linked place, once it has been made to go all the way up. */
static ForestLink forest_shorten(Forest *forest, uint32_t start) {
    ForestLink *links = forest->links;
    for (uint32_t place = start; links[place].ancestor >= forest->first_linked; place = links[place].ancestor)
        *VEC_ADD(forest->arena, &forest->path) = place;
    while (forest->path.count > 0) {
        ForestLink *link = &links[forest->path.at[--forest->path.count]], above = links[link->ancestor];
        if (above.semi < link->semi) *link = above;
        link->ancestor = above.ancestor;
    }
    return links[start];
}

DominatorTree dominator_tree(Arena *arena, const Digraph *graph, uint32_t root) {
    Arena *scratch = arena_new(arena);
    DominatorTree tree = {0, indexes_new(arena, graph->count), indexes_new(arena, graph->count)};
    uint32_t *places = indexes_of_none(scratch, graph->count), *parents = tree.parents;
    walk_depth_first(scratch, graph, root, &tree, places);
    uint32_t *semis = indexes_new(scratch, tree.count);
    Digraph back = edges_reverse(scratch, graph, places, semis, tree.count);
    arena_release(scratch, places);

    Forest forest = {scratch, .links = arena_resize(scratch, NULL, tree.count, sizeof(ForestLink))};
    /* A place waits in a list at its semidominator. Until it is taken off, its cell of `parents` is the list's link. */
    uint32_t *waiting = indexes_of_none(scratch, tree.count);
    for (uint32_t place = tree.count; place-- > 0;) {
        forest.first_linked = place + 1;
        if (place >= PREFETCH_AHEAD) __builtin_prefetch(&waiting[semis[place - PREFETCH_AHEAD]]);
        for (uint32_t waiter = waiting[place], next; waiter != NONE; waiter = next) {
            ForestLink link = forest_shorten(&forest, waiter);
            next = parents[waiter];
            parents[waiter] = link.semi < place ? link.least : place;
        }
        for (uint32_t edge = back.starts[place]; edge < back.starts[place + 1]; edge++) {
            if (edge >= PREFETCH_AHEAD) __builtin_prefetch(&forest.links[back.targets[edge - PREFETCH_AHEAD]]);
            ForestLink link = forest_shorten(&forest, back.targets[edge]);
            semis[place] = MIN(semis[place], link.semi);
        }
        forest.links[place] = (ForestLink){parents[place], place, semis[place]};
        parents[place] = waiting[semis[place]];
        waiting[semis[place]] = place;
    }
    parents[0] = 0;
    for (uint32_t place = 1; place < tree.count; place++)
        if (parents[place] != semis[place]) parents[place] = parents[parents[place]];
    arena_free(scratch);
    return tree;
}
