/* Finds the traces that a path leads to: the file itself, or those in an archive or a folder. */
#pragma once

#include "load/load.h"

typedef struct {
    Blob blob;
    const Format *format; /* NULL for a file that is no trace */
    uint32_t source;      /* NONE until it has been read */
    const char *failure;  /* why it could not be, or NULL */
} Input;

typedef VEC(Input) InputVec;

/* Fails unless at least one input has a format. */
Status inputs_find(Arena *arena, const char *path, const LoadRequest *request, InputVec *inputs, Error *error);
