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

/* Adds a row, unless the process has one of that name that this only repeats or completes. */
void modules_note(Trace *trace, Module module);
