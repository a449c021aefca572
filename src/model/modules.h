/* The `module` table. The kernel and a runtime may both announce an image, and each more than once. */
#pragma once

#include "model/trace.h"

typedef struct {
    uint32_t upid;
    Str path;
    int64_t base, size, ts; /* NULL_INT where not known */
    Str build_id;
} Module;

/* What follows its last slash or backslash. STR_NULL for STR_NULL. */
static inline Str path_file_name(Trace *trace, Str path) {
    return path ? trace_intern(trace, text_file_name(trace_text(trace, path))) : STR_NULL;
}

/* Returns a new row. */
uint32_t modules_add(Trace *trace, Module module);

/* Adds a row, unless the process has one of that name that this only repeats or completes. A load is no repeat if
 * another image has had that base in between. */
void modules_note(Trace *trace, Module module);
