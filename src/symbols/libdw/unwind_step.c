#include "symbols/unwind_step.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static uint64_t register_of(const UnwindStep *step, uint64_t number) {
    if (number == step->start->machine->program_counter) return step->pc;
    return number < UNWIND_REGISTERS ? step->registers[number] : 0;
}

static bool operation_pushes(const UnwindStep *step, const Dwarf_Op *op, uint64_t *value) {
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - (unsigned)DW_OP_lit0;
    else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        *value = register_of(step, op->atom - (unsigned)DW_OP_breg0) + op->number;
    else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        *value = register_of(step, op->number) + (op->atom == DW_OP_bregx ? op->number2 : 0);
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else if (op->atom == DW_OP_call_frame_cfa)
        *value = step->base;
    else
        return false;
    return true;
}

static bool operation_joins(uint8_t atom, uint64_t *left, uint64_t right) {
    switch (atom) {
    case DW_OP_plus: *left += right; return true;
    case DW_OP_minus: *left -= right; return true;
    case DW_OP_mul: *left *= right; return true;
    case DW_OP_and: *left &= right; return true;
    case DW_OP_shl: *left <<= right & 63; return true;
    case DW_OP_ge: *left = (int64_t)*left >= (int64_t)right; return true;
    default: return false;
    }
}

/* It knows the operations that compilers and linkers put in call frame information. */
static bool expression_evaluate(const UnwindStep *step, const Dwarf_Op *ops, size_t count, bool is_place,
                                uint64_t *result) {
    uint64_t values[16];
    size_t depth = 0;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        is_place &= op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
        if (depth < COUNT_OF(values) && operation_pushes(step, op, &values[depth]))
            depth++;
        else if (depth > 1 && operation_joins(op->atom, &values[depth - 2], values[depth - 1]))
            depth--;
        else if (depth > 0 && op->atom == DW_OP_plus_uconst)
            values[depth - 1] += op->number;
        else if (op->atom != DW_OP_stack_value &&
                 !(depth > 0 && op->atom == DW_OP_deref && stack_load(step, values[depth - 1], &values[depth - 1])))
            return false;
    }
    if (depth == 0) return false;
    if (is_place) return stack_load(step, values[depth - 1], result);
    *result = values[depth - 1];
    return true;
}

/* A register that has no rule keeps its value; a return address that is undefined marks the outermost frame. */
bool step_by_rules(UnwindStep *step, UnwindRules *opaque, bool *is_signal) {
    Dwarf_Frame *rules = (Dwarf_Frame *)opaque;
    Dwarf_Op *ops, room[3];
    size_t count;
    int link = dwarf_frame_info(rules, NULL, NULL, is_signal);
    if (link < 0 || link >= UNWIND_REGISTERS || dwarf_frame_cfa(rules, &ops, &count) != 0 ||
        !expression_evaluate(step, ops, count, false, &step->base))
        return false;
    UnwindStep caller = *step;
    caller.registers[step->start->machine->stack_pointer] = step->base;
    for (int number = 0; number < UNWIND_REGISTERS; number++) {
        if (number != link && !*is_signal && !(step->start->machine->kept >> number & 1)) continue;
        if (dwarf_frame_register(rules, number, room, &ops, &count) != 0) return false;
        bool is_known =
            count == 0 ? ops == NULL : expression_evaluate(step, ops, count, true, &caller.registers[number]);
        if (number == link && !is_known) return false;
    }
    caller.pc = caller.registers[link];
    *step = caller;
    return true;
}
