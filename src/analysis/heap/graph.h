/* The objects of a heap dump by number, and what keeps each alive. */
#pragma once

#include "analysis/heap/dominators.h"
#include "analysis/heap/dump.h"

typedef struct {
    uint32_t object;
    RootKind kind;
    Str name;
} HeapRoot;

typedef struct {
    uint32_t object_count;
    const int64_t *sizes;  /* by object */
    const uint32_t *types; /* by object: into `type_names` */
    VEC(Str) type_names;   /* each is there once */
    VEC(HeapRoot) roots;   /* in the order of their kinds */
    Digraph references;    /* of the objects, and of one more node that refers to those of all roots */
} HeapGraph;

/* Uses the dump up, and lies in its arena. A reference to an address that is no object of the dump is left out: the
 * runtime does not list objects that it never collects, such as string literals. */
HeapGraph heap_graph_new(HeapDump *dump);
