/* Task instances, their dependencies and their critical paths, as tables. */
#pragma once

#include "analysis/context.h"

Analysis task_stats_names; /* by time on the critical paths of frames, and then by work */
Analysis task_stats_path;  /* of critical_path_find(); a limit keeps its end */
Analysis task_stats_instances, task_stats_longest, task_stats_edges;
Analysis task_stats_intervals;
