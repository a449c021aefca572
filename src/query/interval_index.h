/* Finds the rows of a table that overlap a span of time, each in logarithmic time. Rows are in order of their starts,
 * under a tree that has the latest end of each stretch of them. It takes 9 bytes a row, and 12 more if the table is
 * not sorted by time. */
#pragma once

#include "model/scope.h"

enum { INTERVAL_FAN_BITS = 3, INTERVAL_FAN = 1 << INTERVAL_FAN_BITS, INTERVAL_LEVELS = 12 };

typedef struct {
    uint32_t count;
    const uint32_t *rows; /* by place; NULL if a place is a row */
    const int64_t *starts;
    const int64_t *ends[INTERVAL_LEVELS]; /* the first by place, and each other for INTERVAL_FAN of the one before */
    uint32_t level_count;
} IntervalIndex;

/* The table has `ts` and `dur`. A row that lacks either, or is out of scope, overlaps nothing. */
IntervalIndex interval_index_new(Arena *arena, const Trace *trace, const Table *table);

/* Returns the first place from `place` on whose row starts before the span ends and ends after it starts, or NONE. */
uint32_t interval_index_next(const IntervalIndex *index, uint32_t place, Span span);
