/* An output file that appears only when it is complete, so that a failure leaves an older one as it was. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/status.h"

typedef struct {
    FILE *file;
    const char *name;      /* for messages */
    const char *target;    /* where it goes when complete */
    const char *temporary; /* NULL when writing straight to standard output, a pipe or a device */
} Outfile;

/* NULL or "-" is standard output. Unless it has been committed, the file is discarded when the arena is freed. */
Status outfile_open(Arena *arena, const char *path, Outfile **outfile, Error *error);

/* Raises if the bytes cannot be written. */
void outfile_write(Outfile *outfile, Bytes bytes);

Status outfile_commit(Outfile *outfile, Error *error);
