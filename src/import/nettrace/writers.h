/* Turns runs of rows into threads, and gaps in each writer's sequence numbers into lost events. */
#pragma once

#include "import/nettrace/batch.h"

typedef struct {
    uint32_t sequence; /* the last one seen */
    int64_t ts;
    bool unknown;         /* defined anew in a later era, and may have gone on counting from an earlier one */
    uint32_t utid_plus_1; /* of the last run that was of this thread */
} Writer;

typedef struct {
    File *file;
    uint32_t era; /* how often format 6 has cleared its thread table */
    Map indexes;  /* into `writers`, by era and the file's number for the thread */
    VEC(Writer) writers;
    VEC(bool) is_announced; /* by process: an event has said that it starts or exists */
    VEC(bool) is_removed;   /* by thread */
} Writers;

/* Sets the run's `utid`. Runs must come in file order. */
void writers_take_run(Writers *writers, Run *run);

/* A sequence point or a list of removed threads: each tells how far its writers had counted. False if damaged. */
bool writers_take_counts(Writers *writers, uint32_t block);
