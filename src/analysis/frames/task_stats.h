/* Summaries of task instances, their dependencies and their critical paths. */
#pragma once

#include "analysis/frames/task_path.h"
#include "analysis/tally.h"

/* The instances of one name. What the trace does not tell is NULL_INT. */
typedef struct {
    Str name;
    Group work; /* their number, and the time of their zones */
    int64_t wait_dur, delay_dur;
    int64_t critical_dur, critical_frames; /* on the critical paths of frames, and in how many */
    int64_t frame_count;                   /* that have a critical path */
} TaskTotals;

typedef VEC(TaskTotals) TaskTotalsVec;

/* Returns the names in order of their time on the critical paths of frames, and then of their work. */
TaskTotalsVec task_totals(const AnalysisContext *context, TaskFilter filter);

IndexVec tasks_longest(const AnalysisContext *context, TaskFilter filter);

typedef ResultTable *TaskAnalysis(const AnalysisContext *context, TaskFilter filter);

TaskAnalysis task_stats_names; /* of task_totals() */
TaskAnalysis task_stats_path;  /* of task_path_find(); a limit keeps its end */
TaskAnalysis task_stats_instances, task_stats_longest, task_stats_edges;
ResultTable *task_stats_intervals(const AnalysisContext *context, TaskFilter filter, int64_t interval_ns);
