/* The frames of one process and kind, which are what one frame is compared with. */
#pragma once

#include "analysis/context.h"

typedef struct {
    uint32_t upid;
    IndexVec rows;    /* in time order; never empty */
    IndexVec longest; /* the same, longest first */
    uint32_t median;  /* the row of the middle one by length; of two, the shorter */
} Series;

typedef VEC(Series) SeriesVec;

/* Those in scope, and of the context's `kind` if it has one; engine frames first. */
SeriesVec series_all(const AnalysisContext *context);

/* Of those, the ones of the first kind. */
SeriesVec series_leading(const AnalysisContext *context);

typedef struct {
    uint32_t row, median; /* a frame, and the median one of its series */
} RankedFrame;

typedef VEC(RankedFrame) RankedVec;

/* The frames of the leading series, longest first; only those of the context's number, if it has one. Raises
 * STATUS_INPUT if there are frames and none has that. */
RankedVec series_worst(const AnalysisContext *context);

static inline Span frame_span(const Trace *trace, uint32_t row) {
    return (Span){trace->frame.ts[row], trace->frame.ts[row] + trace->frame.dur[row]};
}
