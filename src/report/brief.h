/* A command's few lines in `weft report`: its headline, its time series and its leading shares. */
#pragma once

#include "analysis/context.h"
#include "analysis/tally.h"

typedef struct {
    double share;
    const char *label;
} Leader;

typedef struct {
    /* What a command's `brief` function is given. */
    AnalysisContext context;
    const char *event;   /* of the samples to take, or NULL */
    int64_t interval_ns; /* for the time series */
    size_t most_leaders;

    /* What it fills in. It stops after the headline if that is NULL. */
    const char *headline;
    uint32_t upid; /* the one process that it is about, or NONE */
    ResultTable *time_series;
    const char *amount; /* the column of the time series to draw */
    VEC(Leader) leaders;
} Brief;

/* Narrows the context to the process that the headline names, if the trace has several. */
void brief_narrow(Brief *brief, uint32_t upid);

static inline void brief_set_time_series(Brief *brief, ResultTable *time_series, const char *amount) {
    brief->time_series = time_series;
    brief->amount = amount;
}

/* Leaves out a share of 0. */
void brief_add_leader(Brief *brief, double share, const char *label);

/* Loops over as many of a vector's first items as may be leaders. */
#define EACH_LEADING(Type, item, brief, vec) \
    for (Type *item = (vec).at; item && item < (vec).at + MIN((vec).count, (brief)->most_leaders); item++)
