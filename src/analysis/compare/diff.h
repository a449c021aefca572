/* The runs before and after a change. Each is taken in by itself, by the names of things, so that only one trace is
 * open at a time. A side stands for the mean of its runs. */
#pragma once

#include "analysis/compare/metrics.h"
#include "analysis/profile/profile.h"

typedef enum {
    TOPIC_FUNCTION,
    TOPIC_SLICE,
    TOPIC_ALLOCATION,
    TOPIC_HEAP,
    TOPIC_EXCEPTION,
    TOPIC_METHOD,
    TOPIC_WAIT,
    TOPIC_MODULE,
    TOPIC_METRIC,
    TOPIC_COUNT
} TopicId;

enum { BEFORE, AFTER, SIDES };

/* A smaller effect is not told from what two runs of one program differ by. */
#define LEAST_EFFECT 0.02

/* Something with a name. */
typedef struct {
    Str name;
    Unit unit;
    double self[SIDES], total[SIDES], counts[SIDES];
    bool is_doubtful;     /* it has changed by much, but chance in sampling may explain that */
    double effect;        /* its change beyond noise, as a share of its topic, and weighed against other topics */
    bool by_total;        /* that change is of its total: work has moved between its callees' callers */
    uint32_t path_plus_1; /* the path that ends in it on which it changed most */
    double path_change;   /* by how much, without its sign */
} Item;

/* Amounts on call paths. A type or a method is the last frame of its path. */
typedef struct {
    StackTable paths; /* in the diff's strings */
    Map children;
    IntVec self[SIDES], counts[SIDES]; /* by path */
    Unit units[SIDES];
    const char *kinds[SIDES]; /* of samples */
    bool is_recorded[SIDES];
    int64_t weight_scales[SIDES]; /* what `self` was multiplied by to make it whole */
    double row_weights[SIDES];    /* of one sample; 0 if amounts are exact */
    VEC(double) run_amounts;      /* by name, in the run that is being added */
    VEC(double) squares[SIDES];   /* by name: the sum over the runs of the square of that */
    double wholes[SIDES];         /* of all items */
    VEC(Item) items;              /* greatest change first */
} Topic;

typedef struct {
    Arena *arena;
    Strings strings;
    VEC(Measurement) runs[SIDES];
    Measurement means[SIDES]; /* of those, with the modules of any; made by diff_finish() */
    Topic topics[TOPIC_COUNT];
    Costs request_costs[SIDES];
    double scale;        /* by which what adds up in the second run is multiplied */
    bool has_common;     /* some function, slice, type or method is in both */
    const char *problem; /* why functions cannot be compared, or NULL */
} Diff;

Diff *diff_new(Arena *arena);

/* A function's time in waits that held the run up. */
typedef struct {
    const char *name;
    int64_t dur;
} NamedWait;

typedef VEC(NamedWait) NamedWaitVec;

/* Needs PARTS_MEASURED, PART(WHY) and PART(HEAP). `params` chooses what functions are weighed by. `waits` is NULL if
 * they are not known. */
void diff_add_run(Diff *diff, int side, const AnalysisContext *context, ProfileParams params, bool weigh_given,
                  const NamedWaitVec *waits);

/* With `normalize`, the second run is scaled to the length of the first. */
void diff_finish(Diff *diff, bool normalize);

/* Recorders differ in which modules they see. */
static inline bool diff_is_alike(const Diff *diff) {
    return strcmp(diff->means[BEFORE].formats, diff->means[AFTER].formats) == 0;
}
static inline bool topic_is_shared(const Topic *topic) {
    return topic->is_recorded[BEFORE] && topic->is_recorded[AFTER];
}
static inline bool topic_is_filled_by(const Topic *topic, const double *amounts) {
    const double nearly = 0.8;
    return amounts[BEFORE] > nearly * topic->wholes[BEFORE] && amounts[AFTER] > nearly * topic->wholes[AFTER];
}
/* What a side's amounts on paths are multiplied by to compare them. */
static inline double topic_factor(const Diff *diff, const Topic *topic, int side) {
    return (side == AFTER && topic != &diff->topics[TOPIC_METHOD] && topic != &diff->topics[TOPIC_HEAP] ? diff->scale
                                                                                                        : 1) /
           (double)topic->weight_scales[side] / (double)diff->runs[side].count;
}
static inline const double *item_amounts(const Item *item) { return item->by_total ? item->total : item->self; }
static inline double item_change(const Item *item) { return item_amounts(item)[AFTER] - item_amounts(item)[BEFORE]; }
