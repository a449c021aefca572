/* The archive that the recorders' folder becomes. */
#pragma once

#include "record/session.h"

#define PERF_MEMBER "perf.data"
#define COUNTERS_MEMBER "counters.csv"

/* Writes the manifest and all that the recorders left. If they left nothing, so does this. */
Status archive_save(const Session *session, bool *is_written, Error *error);
