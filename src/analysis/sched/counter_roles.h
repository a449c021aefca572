/* Which of a trace's counters are the cycles, the instructions and the misses, under whatever names its log has. */
#pragma once

#include "analysis/context.h"

typedef enum {
    ROLE_CYCLES,
    ROLE_INSTRUCTIONS,
    ROLE_L1_MISSES,
    ROLE_L2_MISSES,
    ROLE_L3_MISSES,
    ROLE_TLB_MISSES,
    ROLE_L2_HITS,
    ROLE_L3_HITS,
    ROLE_L2_COST,
    ROLE_L3_COST,
    ROLE_TLB_COST, /* in cycles, where the log has its own estimate */
    ROLE_MEMORY_READ,
    ROLE_MEMORY_WRITTEN,
    ROLE_COUNT,
} Role;

/* A role has one counter at one scope, the finest, so that nothing is counted twice. */
typedef struct {
    Map roles; /* by scope and name */
} Roles;

Roles roles_of(const AnalysisContext *context);

/* ROLE_COUNT if it has none. */
static inline Role role_of(const Roles *roles, Counted scope, Str name) {
    return (Role)MIN(map_get(&roles->roles, scope, name), ROLE_COUNT);
}

/* What a value is to be multiplied by, to give events or bytes. */
double role_scale(Role role, const char *name, const char *unit);
