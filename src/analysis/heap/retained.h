/* What each object of a heap retains: itself, and all that would be freed with it. */
#pragma once

#include "analysis/heap/graph.h"

typedef struct {
    int64_t *by_object; /* 0 for one that no root reaches */
    int64_t *by_type;   /* of all its objects, with nothing counted twice */
    int64_t reachable_bytes;
} RetainedSizes;

RetainedSizes retained_sizes(Arena *arena, const HeapGraph *graph, const DominatorTree *tree);
