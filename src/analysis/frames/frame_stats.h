/* Frame times. All but the summary are of engine frames, unless there are none or the context names the other kind. */
#pragma once

#include "analysis/context.h"

/* Unless the context has another: 60 frames a second. */
enum { USUAL_BUDGET_NS = 16700000 };

Analysis frame_stats_summary; /* a row for each process and kind */
Analysis frame_stats_histogram, frame_stats_intervals;
Analysis frame_stats_worst;                           /* longest first */
Analysis frame_stats_frames, frame_stats_over_budget; /* in time order */
