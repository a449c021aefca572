/* Reads samples back from a flame chart in Weft's own export. The chart gives the stack at each time, and the lane's
 * mark gives the rest in two arrays. `kinds` has objects with a `name`, a usual `weight`, and the flags `is_time` and
 * `lasts_to_next`. `runs` has an array of numbers for each SampleRun, in the order of its members. There, `ts` counts
 * from the end of the run before, and numbers at the end are left out if they have their usual values. */
#pragma once

#include "decode/pass/pass.h"

/* The argument of a frame whose module is another than the last frame of its name had, or than none. In Chrome's
 * format, that module is the frame's second category instead. */
#define EXPORTED_MODULE "module"
/* The argument of a sampled frame that was inlined. */
#define EXPORTED_INLINED "inlined"

/* The name of the frame that stands for samples with no stack. */
#define EXPORTED_NO_STACK "[no stack]"

enum { MOST_RUN_ROWS = 64 };

/* Rows of `sample` that follow each other with one stack. They come back with even shares of its time and weight. */
typedef struct {
    int64_t ts, dur;
    int64_t rows;   /* usually 1 */
    int64_t kind;   /* an index into `kinds`; usually 0 */
    int64_t weight; /* of all its rows; usually the kind's for each */
    int64_t count;  /* the `sample_count` of each row, or 0 for NULL; usually 1 */
    int64_t edges;  /* for a run of no length: how many frames begin or end at `ts` before it */
} SampleRun;

typedef struct ExportedSamples ExportedSamples;

/* NULL if the mark has no runs. */
ExportedSamples *exported_samples_new(Pass *pass, uint32_t utid, Bytes mark);

/* Call it before each begin and end of a frame, with the stack that was open until `ts`, which may be NONE. */
void exported_samples_advance(ExportedSamples *samples, uint32_t stack, int64_t ts);
