/* Lengths for Chrome's JSON that survive a viewer's arithmetic. A viewer such as speedscope reads `ts` and `dur` as
 * doubles and adds them, perhaps after taking off the thread's first time. The sum may land past the start of the next
 * slice, or past the end of the parent, and one such slip spoils the nesting of the whole thread. There a length is
 * shortened by the least that helps, which is under half a nanosecond, so it rounds to the true one. */
#pragma once

#include "export/lanes.h"

/* Doubles hold microseconds up to this many nanoseconds to within an eighth of one. */
#define CHROME_MOST_EXACT_TS 1000000000000000

typedef struct {
    int64_t end_ts;
    double ends[2]; /* as a viewer adds them up: from 0, and from the lane's first time */
} SummedEnd;

/* For one lane. Set the members before `first_us`, and empty `open`. */
typedef struct {
    Arena *arena;
    const Trace *trace;
    const Lane *lane;
    int64_t origin_ts;
    double first_us; /* NaN before the first piece */
    VEC(SummedEnd) open;
} ChromeSums;

/* For each piece that is written with a length, in order. Returns the microseconds to write, or NaN if the exact length
 * will do. */
double chrome_sums_dur_us(ChromeSums *sums, const Piece *piece);

/* Whether another piece of the lane starts with this one. */
bool chrome_sums_shares_start(const ChromeSums *sums, const Piece *piece);
