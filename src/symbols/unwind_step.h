/* One step of unwinding, from a frame to its caller. */
#pragma once

#include "base/cursor.h"
#include "symbols/unwind.h"

typedef struct {
    const Unwinding *start;
    uint64_t pc, registers[UNWIND_REGISTERS];
    uint64_t base;      /* the canonical frame address */
    bool *is_past_copy; /* set by a load from beyond the copy's end */
} UnwindStep;

/* An address far above the copy is none of this stack's: a frame pointer may hold anything. There is no copy
 * at all while a process is being replaced by exec. */
static inline bool stack_load(const UnwindStep *step, uint64_t address, uint64_t *value) {
    enum { MOST_FRAME_BYTES = 8 << 20 };
    const Unwinding *start = step->start;
    uint64_t offset = address - start->registers[start->machine->stack_pointer];
    if (start->stack.size < sizeof *value || offset > start->stack.size - sizeof *value) {
        *step->is_past_copy |= start->stack.size > 0 && offset < MOST_FRAME_BYTES;
        return false;
    }
    *value = load_u64(start->stack.at + offset);
    return true;
}

/* Steps by call frame information. Returns false at the outermost frame, or if the caller cannot be found. */
bool step_by_rules(UnwindStep *step, UnwindRules *rules, bool *is_signal);
