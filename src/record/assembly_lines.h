/* Reads the session's EventPipe files, to keep the lines of their stacks with them. */
#pragma once

#include "decode/pass/pass.h"
#include "record/session.h"

/* A pass over one file, outside any load. */
Pass *standalone_pass_new(Arena *arena, Blob blob, Parts parts, const SymbolPlaces *places);

/* Returns the pass that has read an EventPipe file, or NULL. */
Pass *runtime_trace_read(Arena *arena, const Session *session, const char *path, bool names_stacks);

/* Writes the lines to the session's folder. */
void assembly_lines_store(Arena *arena, const Session *session);
