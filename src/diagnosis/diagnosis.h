/* What is worked out once, for all rules and for `weft why`: the workload, and the blames of its critical path. */
#pragma once

#include "diagnosis/service.h"

typedef struct {
    Workload workload;
    Blames run;       /* has none if the trace has no switches */
    int64_t *on_path; /* by process: its time on the critical path */
    bool has_frames;  /* the user waits for those, and not for the run */
    Service service;
} Diagnosis;

/* Needs PART(WHY). */
Diagnosis diagnosis_new(const AnalysisContext *context);

static inline bool diagnosis_has_path(const Diagnosis *diagnosis) { return blames_dur(&diagnosis->run) > 0; }

/* Whether the user waits for those, and not for the run. */
static inline bool diagnosis_has_requests(const Diagnosis *diagnosis) { return diagnosis->service.upid != NONE; }

/* Whether a process holds the user up, as far as the trace tells. It may be NONE. */
static inline bool diagnosis_is_about(const Diagnosis *diagnosis, uint32_t upid) {
    return upid == NONE || !diagnosis_has_path(diagnosis) || upid == diagnosis->workload.upid ||
           upid == diagnosis->service.upid || diagnosis->on_path[upid] >= blames_dur(&diagnosis->run) / 20;
}

/* The thread that has the most time in timed samples of running code, or NONE. */
uint32_t busiest_sampled_thread(const AnalysisContext *context);

/* Fills the table `unaccounted`. */
void unaccounted_tabulate(Trace *trace, const AnalysisContext *context, const Diagnosis *diagnosis);
