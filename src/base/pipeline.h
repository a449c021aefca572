/* Work in units that are produced on all cores and consumed one at a time, in order, so that the result does not depend
 * on the number of threads. Mostly the thread that produced a unit consumes it, while the data is still in its cache.
 * Only a few more units are held than there are threads, which bounds the memory. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"

/* Holds one unit at a time, from producing it to consuming it. */
typedef struct {
    Arena *arena; /* its own */
    void *state;  /* `state_size` bytes, zeroed at first and kept from unit to unit */
} Worker;

typedef struct {
    size_t unit_count;
    unsigned jobs; /* 0: one for each core, as far as the cap on memory allows */
    size_t state_size;
    void *context;
    void (*produce)(const void *context, Worker *worker, size_t unit);
    void (*consume)(void *context, Worker *worker, size_t unit); /* may be NULL */
    const atomic_bool *is_over; /* once a consumer has set it, no more units are begun. May be NULL */
} Pipeline;

/* If any thread raises, all stop, and it is raised again here. */
void pipeline_run(Arena *scratch, const Pipeline *pipeline);

/* A hint that this memory will soon be written. New pages can cost more than filling them, so a consumer gets them
 * once it has passed on its turn. It does no harm if the memory has moved by then. */
void pipeline_prefault(Bytes memory);

/* Drops the pages of a file's mapping, which a consumer too does after its turn. It must outlast the pipeline. */
void pipeline_drop_pages(Bytes memory);

/* Calls `run` for each index below `count`, in no order, on up to `jobs` threads. No two calls may share an arena. */
void pipeline_each(Arena *scratch, unsigned jobs, size_t count, void (*run)(void *context, size_t index),
                   void *context);

/* Calls two functions side by side, if `jobs` allows. The second may be NULL. They may not share an arena. */
void pipeline_both(Arena *scratch, unsigned jobs, void (*first)(void *context), void (*second)(void *context),
                   void *context);

/* As pipeline_each(), for the numbers below `count`, in ranges that are each worth a call. */
void pipeline_ranges(Arena *scratch, unsigned jobs, size_t count, void (*run)(void *context, size_t start, size_t end),
                     void *context);
