/* The time of requests on stacks that go through awaits: a route, the methods that await each other, and what the
 * innermost does. */
#pragma once

#include "analysis/profile/profile.h"

/* Its `rows` are 0 if no request in scope could be followed. Needs PART(WHY). */
Profile profile_of_requests(const AnalysisContext *context, bool keeps_lines);

/* Adds the names of the frames that stand for time without a stack, since an analysis cannot add to a trace. */
void logical_frames_intern(Trace *trace);
