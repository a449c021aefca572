/* The frames of one process and kind, which are what one frame is compared with. */
#pragma once

#include "analysis/context.h"

typedef struct {
    uint32_t upid;
    IndexVec rows;    /* in time order; never empty */
    IndexVec longest; /* those rows, longest first */
    uint32_t median;  /* the row of the middle one by length; of two, the shorter */
} Series;

typedef VEC(Series) SeriesVec;

/* Returns the series in scope, engine frames first. `kind` is `engine`, `graphic`, or NULL for both. */
SeriesVec series_all(const AnalysisContext *context, const char *kind);

/* As series_all(), but only the series of the first kind that has any. */
SeriesVec series_leading(const AnalysisContext *context, const char *kind);

typedef struct {
    const char *kind;      /* as series_leading() takes it */
    int64_t number_plus_1; /* 0 for all frames */
    uint32_t row_plus_1;   /* of one frame of any kind; or 0 */
} FrameFilter;

typedef struct {
    uint32_t row, median; /* a frame, and the median one of its series */
} RankedFrame;

typedef VEC(RankedFrame) RankedVec;

/* Returns the frames of the leading series that pass the filter, longest first. Raises STATUS_INPUT if there are frames
 * and none has its number. */
RankedVec series_worst(const AnalysisContext *context, FrameFilter filter);

static inline Span frame_span(const Trace *trace, uint32_t row) {
    return (Span){trace->frame.ts[row], trace->frame.ts[row] + trace->frame.dur[row]};
}
