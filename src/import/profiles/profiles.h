/* Profiles from other tools. Each is one process, named after its file. */
#pragma once

#include "base/lines.h"
#include "decode/pass.h"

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

/* Notes a count, given in thousandths, that rounding moves by over a hundredth of itself. */
static inline void weight_note_rounding(Pass *pass, int64_t thousandths) {
    int64_t rest = thousandths > 0 ? thousandths % 1000 : 0;
    pass_note(pass, HEALTH_ROUNDED_WEIGHT, rest > 0 && 100 * MIN(rest, 1000 - rest) > thousandths, NULL);
}
