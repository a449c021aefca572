/* The private folder that the recorders write to. */
#pragma once

#include "record/linux/process.h"

/* Sets `session->folder`, which is removed when the arena is freed. */
Status folder_open(Session *session, Error *error);

/* Until the arena is freed, another process stands by to save and remove the folder if this one is killed. */
void cleanup_process_start(Session *session);
