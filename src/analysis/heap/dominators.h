/* The dominator tree of a graph. A node dominates another if every path from the root to that one passes through it. */
#pragma once

#include "base/arena.h"

/* Node `n` has edges to `targets[starts[n]]` up to `targets[starts[n + 1]]`. */
typedef struct {
    uint32_t count;
    uint32_t *starts, *targets;
} Digraph;

/* The nodes that the root reaches, each at a place. The root is at place 0. */
typedef struct {
    uint32_t count;
    uint32_t *nodes;   /* by place */
    uint32_t *parents; /* by place: the place of the nearest dominator, which is a smaller one; 0 for the root */
} DominatorTree;

/* Takes O(edges x log nodes) time, and 32 bytes a node and at most 12 an edge meanwhile. The result's two arrays can be
 * given back with arena_release(). */
DominatorTree dominator_tree(Arena *arena, const Digraph *graph, uint32_t root);
