/* One path from a root to each live object: the shortest from a root of the first kind that reaches it. A static field
 * says more of why an object lives than the stack of a thread that happens to use it. */
#pragma once

#include "analysis/heap/graph.h"

/* By object. */
typedef struct {
    uint32_t *roots;      /* into the graph's; NONE if no root reaches it, and then the others say nothing */
    uint32_t *holders;    /* the object before it; NONE for the first */
    uint32_t *depths;     /* how many come before it */
    uint32_t *run_starts; /* the first of the objects of its type that lead straight to it; or itself */
} RootPaths;

RootPaths root_paths_find(Arena *arena, const HeapGraph *graph);

/* Adds the path to a live object to `heap_path`. `retained` is by object. */
void root_path_store(Trace *trace, uint32_t heap_type, const HeapGraph *graph, const RootPaths *paths,
                     const int64_t *retained, uint32_t object);
