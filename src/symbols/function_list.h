/* The functions of one program or kernel, by address. Add them all, finish the list, and then look up. */
#pragma once

#include "base/vec.h"

typedef struct {
    int64_t key;   /* its address, with the top bit flipped */
    uint64_t size; /* 0 if it reaches to the next */
    Bytes name;    /* borrowed */
    enum { BINDS_WEAKLY, BINDS_LOCALLY, BINDS_GLOBALLY } binding;
} ListedFunction;

typedef VEC(ListedFunction) FunctionList;

static inline int64_t function_key(uint64_t address) { return (int64_t)(address ^ (uint64_t)1 << 63); }

/* Of several names for one address it keeps the one that perf shows. */
void function_list_finish(Arena *scratch, FunctionList *list);

/* NULL if none holds the address. */
const ListedFunction *function_list_find(const FunctionList *list, uint64_t address);
