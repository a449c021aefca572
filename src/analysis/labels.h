/* What to call a process or a thread in text. */
#pragma once

#include "model/threads.h"

/* Returns "name (pid)", or "pid N" with no name. */
const char *process_label(Arena *arena, const Trace *trace, uint32_t upid);

/* Returns "Thread tid (title)", with whichever of the two it has. */
const char *thread_label(Arena *arena, const Trace *trace, uint32_t utid);

/* Returns "thread NAME", or "thread TID" for one with no name. */
const char *thread_phrase(Arena *arena, const Trace *trace, uint32_t utid);

/* Returns its name, else its role, else STR_NULL. */
Str thread_title(const Trace *trace, uint32_t utid);
