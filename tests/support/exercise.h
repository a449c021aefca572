/* Puts bytes through everything: every table, and every command that renders. */
#pragma once

#include "load/load.h"

typedef struct {
    const char *format; /* NULL to go by content */
    ReadOptions read;
    bool part_by_part; /* a pass for each part, not one for all */
    bool silent;       /* no output at all: it is only read and analysed */
    bool brief;        /* only the first rows of each output */
    bool exports;      /* also in every output format */
    bool twice;        /* as two inputs */
    bool only_reads;   /* nothing is derived from the tables that the reader fills; it must be silent */
    Text *saved;       /* gets it as a .weft file; may be NULL */
} Exercise;

typedef struct {
    Status status;
    uint64_t digest;      /* of all that was printed */
    uint64_t data_digest; /* of the CSV and JSON alone */
    int64_t events, losses;
} Outcome;

Outcome exercise_run(const Exercise *exercise, Bytes bytes);

/* For a fuzz target, on one core. Analysing costs several times what reading does, and printing and exporting ten times
 * that. So one input in 16, chosen by its checksum, is analysed, and one in 128 goes on to the rest. */
Exercise exercise_for_fuzzing(const char *format, Bytes bytes);
