/* What took longer in a frame than in the median one. */
#pragma once

#include "analysis/frames/series.h"
#include "analysis/slice_choice.h"

/* The slices of one name, on all threads of the frame's process, for as long as they lie in the frame. */
typedef struct {
    Str name;
    int64_t count, dur, self_dur;
} NameTime;

typedef struct {
    NameTime here, usual;
} Growth;

typedef VEC(Growth) GrowthVec;

/* For each frame, the names whose total or self time grew, by their gain in self time. Takes one pass over slices. */
const GrowthVec *growth_find(const AnalysisContext *context, SliceFilter slices, const RankedFrame *frames,
                             size_t count);

static inline int64_t growth_self_dur(const Growth *growth) { return growth->here.self_dur - growth->usual.self_dur; }

typedef struct {
    RankedFrame frame;
    Growth growth;
} GrowthRow;

typedef struct {
    VEC(GrowthRow) rows;
    size_t omitted;
} GrowthRows;

/* Returns what grew in the worst few frames, which share the context's limit on rows. */
GrowthRows growth_in_worst_frames(const AnalysisContext *context, FrameFilter frames, SliceFilter slices);

ResultTable *growth_stats(const AnalysisContext *context, FrameFilter frames, SliceFilter slices);
