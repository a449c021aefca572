/* One row of the timeline: bars in time order that do not overlap. Over them stands a tree of bundles, four to a
 * parent, so that reducing any window to its pixels costs about the same for any number of bars. It adds 11 bytes a
 * bar. */
#pragma once

#include "model/scope.h"

typedef struct {
    int64_t ts, end_ts;
    union {
        struct {
            uint32_t row;
            Str name;
        };
        double value; /* of a counter */
    };
} Bar;

/* Neighbouring bars, of which the heaviest stands for all. */
typedef struct {
    int64_t ts, end_ts;
    uint32_t heaviest;
    Str name;
    float weight;
    float busy_ns; /* the sum of their lengths; negative for one bar by itself */
} Bundle;

typedef struct {
    VEC(Bar) bars;
    Bundle *bundles;
    bool is_counter; /* a bar weighs its value, and else its length */
    Str faint_name;  /* bars of this name weigh little, so that sleep does not hide work */
} Level;

typedef VEC(Bundle) BundleVec;

static inline bool bundle_is_several(const Bundle *bundle) { return bundle->busy_ns >= 0; }

/* Once all bars are in. */
void level_finish(Arena *arena, Level *level);

/* Appends what meets the window: each bar that is longer than `grain_ns`, and a bundle for each grain with shorter
 * ones. */
void level_reduce(const Level *level, Span window, int64_t grain_ns, Arena *arena, BundleVec *found);

/* The first bar that starts at `ts` or later; the count if none does. */
uint32_t level_find(const Level *level, int64_t ts);
