/* Profiles from other tools. Each is one process, named after its file. */
#pragma once

#include "base/lines.h"
#include "decode/pass/pass.h"

bool folded_probe(Bytes bytes);
Status folded_read(Pass *pass, Error *error);

bool speedscope_probe(Bytes bytes);
Status speedscope_read(Pass *pass, Error *error);

bool cpuprofile_probe(Bytes bytes);
Status cpuprofile_read(Pass *pass, Error *error);

bool pprof_probe(Bytes bytes);
Status pprof_read(Pass *pass, Error *error);

/* owner.c. A thread with no id, of the file's process; `number` tells several apart. */
uint32_t profile_thread(Pass *pass, int64_t number);

/* How far to move the point to get nanoseconds; negative for what is not time. */
static inline int time_unit_decimals(Bytes unit) {
    static const char *const names[] = {"nanoseconds", "microseconds", "milliseconds", "seconds"};
    for (int i = 0; i < (int)COUNT_OF(names); i++)
        if (bytes_are(unit, names[i])) return 3 * i;
    return -1;
}

/* weights.c. Weights are whole numbers, so those of a file that has fractions are all multiplied by one power of ten.
 */
typedef struct {
    int decimals; /* the most that any weight needs */
    double sum;
} WeightScale;

/* Learns from a weight as the file spells it. */
void weight_scale_learn(WeightScale *scale, Bytes weight);

/* Gives the source its `weight_scale`, and returns the decimals for weight_parse(). */
int weight_scale_settle(Pass *pass, WeightScale scale);

/* One that is negative, or too small to show, is 0 and noted. NULL_INT if it is no number. */
int64_t weight_parse(Pass *pass, Bytes weight, int decimals);
