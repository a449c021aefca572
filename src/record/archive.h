/* The private folder that the recorders write to, and the archive that it becomes. */
#pragma once

#include "record/session.h"

#define PERF_MEMBER "perf.data"
#define COUNTERS_MEMBER "counters.csv"

/* Sets `session->folder`, which is removed when the arena is freed. */
Status folder_open(Session *session, Error *error);

/* Until the arena is freed, another process stands by to save and remove the folder if this one is killed. */
void folder_insure(Session *session);

/* Writes the manifest and all that the recorders left. If they left nothing, so does this. */
Status archive_save(const Session *session, bool *is_written, Error *error);
