/* The functions behind the metrics, so that a failed check can name one. */
#pragma once

#include "analysis/context.h"

typedef enum {
    COST_CPU,
    COST_ALLOCATION,
    COST_JIT,
    COST_THROWS,
    COST_LOCKS,
    COST_WAITS,
    COST_FAULTS,
    COST_IO,
    COST_FRAMES,
    COST_REQUESTS,
    COST_SOCKETS,
    COST_COUNT
} CostKind;

typedef struct {
    const char *name; /* as in a baseline's file */
    Unit unit;
    const char *noun; /* of an amount */
} CostDecl;

extern const CostDecl cost_decls[COST_COUNT];

/* The innermost own function; for COST_JIT a method, for COST_FRAMES a slice, and for COST_REQUESTS `ROUTE > FUNCTION`.
 */
typedef struct {
    const char *name;
    double amount;
} FunctionCost;

typedef VEC(FunctionCost) FunctionCostVec;

/* Means over some runs. Only the costliest functions of a kind are kept, greatest first. */
typedef struct {
    FunctionCostVec kinds[COST_COUNT];
    int64_t runs; /* 0 if nothing is known */
} Costs;

/* Needs PARTS_MEASURED and PART(WHY). The result lies in `arena`, and outlives the trace. */
Costs costs_measure(Arena *arena, const AnalysisContext *context);

/* The same, of COST_REQUESTS alone. */
Costs costs_of_requests(Arena *arena, const AnalysisContext *context);

void costs_merge(Arena *arena, Costs *costs, const Costs *more);

/* Says which function's cost rose most, or where `before` knows none, which is the greatest. Gives that function.
 * Returns NULL if none stands out. `route` is for COST_REQUESTS, and else NULL. */
const char *costs_blame(Arena *arena, const Costs *before, const Costs *after, CostKind kind, const char *route,
                        const char **function);
