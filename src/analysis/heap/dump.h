/* A heap dump as a runtime tells it, with objects that refer to each other by address. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t address;
    RootKind kind;
    Str name; /* of a static field */
} DumpRoot;

/* The value is alive for as long as the key is. */
typedef struct {
    int64_t key, value;
} DumpDependent;

/* Each kind of item numbers less than this, so that all references together can be counted in 32 bits. */
enum { DUMP_MOST_ITEMS = 1 << 29 };

typedef struct {
    Arena *arena;
    IntVec addresses, sizes;     /* by object */
    IndexVec types, edge_counts; /* by object */
    VEC(Str) type_names;         /* by the numbers in `types`; STR_NULL for one that has no name */
    IntVec edges;                /* each object takes the next `edge_counts` of them, while there are any */
    VEC(DumpDependent) dependents;
    VEC(DumpRoot) roots; /* none is weak */
} HeapDump;
