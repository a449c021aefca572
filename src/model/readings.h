/* The `hw_counter` table. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t ts, dur;
    Str name;
    double value;
    Counted scope;
    uint16_t cpu;
    uint32_t utid;
} CounterStep;

/* An amount, with no place, unit or coverage. Returns its row. */
static inline uint32_t readings_add(Trace *trace, uint32_t source, CounterStep step) {
    HwCounterTable *rows = &trace->hw_counter;
    uint32_t row = hw_counter_add(rows);
    rows->ts[row] = step.ts;
    rows->dur[row] = step.dur;
    rows->name[row] = step.name;
    rows->value[row] = step.value;
    rows->scope[row] = (uint8_t)step.scope;
    rows->cpu[row] = step.cpu;
    rows->utid[row] = step.utid;
    rows->additive[row] = true;
    rows->source_id[row] = source;
    return row;
}
