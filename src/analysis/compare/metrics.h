/* The figures by which runs are compared, each from one trace's scope. docs/gate.md defines them. */
#pragma once

#include "analysis/compare/costs.h"

typedef struct {
    const char *name;
    Unit unit;
    double floor;      /* a change that is too small to matter, whatever the spread */
    bool adds_up;      /* it grows with the length of a run */
    CostKind cost;     /* whose functions are behind it */
    bool follows_load; /* of the machine */
    double drift;      /* of its size: what two runs may differ by, if that is more than usual */
} MetricDecl;

/* NULL for one that the user defines. */
const MetricDecl *metric_decl(const char *name);

/* Of a name such as `request_p95_dur:GET /cart/{id}`; NULL for one that is of no route. */
const char *metric_route(const char *name);

typedef struct {
    const char *name;
    double value;
    bool is_silent;  /* it is 0 because its events are absent, which may mean that they were not recorded */
    bool is_thin;    /* it rests on too few requests to start gating it */
    double requests; /* for a percentile, how many took longer */
} MetricValue;

typedef VEC(MetricValue) MetricValueVec;
typedef VEC(const char *) NameVec;

/* All of it lies in the arena, and outlives the trace. */
typedef struct {
    const char *path, *os, *arch; /* the last two are "unknown" if the trace does not say */
    int64_t dur, lost_events;
    const char *losses; /* in words; NULL if there are none */
    MetricValueVec readings;
    NameVec modules;     /* file names, sorted */
    const char *formats; /* of its sources, such as "nettrace + perf" */
    bool is_sequence;    /* it has recordings of one format that follow each other, and so may be several runs */
    Costs costs;         /* empty unless the caller fills it */
} Measurement;

#define PARTS_MEASURED ((PARTS_ANALYSED & ~(PART(COUNTERS) | PART(TASKS) | PART(HEAP_HEALTH))) | PART(OPERATION))

Measurement measure_run(Arena *arena, const AnalysisContext *context);

/* Has the readings that all of them have, and the modules of any. */
Measurement measurements_mean(Arena *arena, const Measurement *runs, size_t count);

/* NULL if there is none. */
const MetricValue *measurement_reading(const Measurement *measurement, const char *name);

/* Sorts names and drops repeats, in any letter case. */
void names_settle(NameVec *names);
bool names_have(NameVec settled, const char *name);
