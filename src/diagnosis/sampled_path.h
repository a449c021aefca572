/* The critical path of a JVM whose switches were not recorded. Nothing says who woke whom, so each moment goes to the
 * threads that have the best claim to it, in equal parts. docs/java.md gives the rules. */
#pragma once

#include "diagnosis/critical_path.h"

/* The busiest such JVM in scope. Its `upid` is NONE if there is none. */
Workload sampled_workload_find(const AnalysisContext *context);

CriticalPath sampled_path_find(const AnalysisContext *context, const Workload *workload, Callees *callees);

/* What each of the threads did in its span. */
CriticalPath sampled_path_of_threads(const AnalysisContext *context, const Workload *workload, ThreadSpanVec spans);

PathStepVec sampled_path_steps(const AnalysisContext *context, const Workload *workload, ThreadSpan whole);
