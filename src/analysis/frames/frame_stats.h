/* Frame times. All but the summary are of the leading series. */
#pragma once

#include "analysis/frames/series.h"

/* 60 frames a second. */
enum { DEFAULT_BUDGET_NS = 16700000 };

typedef struct {
    IntVec durs; /* shortest first */
    int64_t dur; /* their sum */
    int64_t over_budget;
    Value fps, slowest_fps; /* of all frames, and of the slowest hundredth; NULL if they took no time */
} FrameTotals;

FrameTotals frame_totals(const AnalysisContext *context, const Series *series, int64_t budget_ns);

/* A row for each process and kind. */
ResultTable *frame_stats_summary(const AnalysisContext *context, const char *kind, int64_t budget_ns);
ResultTable *frame_stats_histogram(const AnalysisContext *context, const char *kind);
ResultTable *frame_stats_intervals(const AnalysisContext *context, const char *kind, int64_t interval_ns);

typedef ResultTable *FrameList(const AnalysisContext *context, FrameFilter filter, int64_t budget_ns);

FrameList frame_stats_worst;                           /* longest first */
FrameList frame_stats_frames, frame_stats_over_budget; /* in time order */
