#include "decode/unwind.h"

#include <dwarf.h>

#include "base/cursor.h"

static const UnwindMachine x86_64 = {7, 6, UINT64_MAX, 0xf0c8}, arm64 = {31, 29, ((uint64_t)1 << 48) - 1, 0xfff80000};

const UnwindMachine *unwind_machine(const char *arch) {
    if (strcmp(arch, "arm64") == 0) return &arm64;
    return strcmp(arch, "x64") == 0 || !*arch ? &x86_64 : NULL;
}

void unwinding_set_registers(Unwinding *start, uint64_t mask, Bytes words) {
    enum { PC = UNWIND_REGISTERS, UNUSED };
    /* DWARF's number for each of Linux's; on Arm they are the same. */
    static const uint8_t x86[] = {0,      3,      2,      1,      4, 5, 6,  7,  PC, UNUSED, UNUSED, UNUSED,
                                  UNUSED, UNUSED, UNUSED, UNUSED, 8, 9, 10, 11, 12, 13,     14,     15};
    for (Cursor values = cursor_of(words); mask; mask &= mask - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(mask), number = start->machine != &x86_64 ? bit
                                                                 : bit < COUNT_OF(x86)     ? x86[bit]
                                                                                           : UNUSED;
        uint64_t value = cursor_u64(&values);
        if (number <= PC) *(number == PC ? &start->pc : &start->registers[number]) = value;
    }
}

typedef struct {
    const Unwinding *start;
    uint64_t pc, registers[UNWIND_REGISTERS];
    uint64_t base;      /* the canonical frame address */
    bool *is_past_copy; /* set by a load from beyond the copy's end */
} Step;

/* An address far above the copy is none of this stack's: a frame pointer may hold anything. There is no copy
 * at all while a process is being replaced by exec. */
static bool stack_load(const Step *step, uint64_t address, uint64_t *value) {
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

static uint64_t register_of(const Step *step, uint64_t number) {
    enum { X86_PC = 16 };
    if (number == X86_PC && step->start->machine == &x86_64) return step->pc;
    return number < UNWIND_REGISTERS ? step->registers[number] : 0;
}

static bool operation_pushes(const Step *step, const Dwarf_Op *op, uint64_t *value) {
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
static bool expression_evaluate(const Step *step, const Dwarf_Op *ops, size_t count, bool is_place, uint64_t *result) {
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
static bool step_by_rules(Step *step, Dwarf_Frame *rules, bool *is_signal) {
    Dwarf_Op *ops, room[3];
    size_t count;
    int link = dwarf_frame_info(rules, NULL, NULL, is_signal);
    if (link < 0 || link >= UNWIND_REGISTERS || dwarf_frame_cfa(rules, &ops, &count) != 0 ||
        !expression_evaluate(step, ops, count, false, &step->base))
        return false;
    Step caller = *step;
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

static bool step_by_frame_pointer(Step *step) {
    const UnwindMachine *machine = step->start->machine;
    uint64_t frame = step->registers[machine->frame_pointer];
    step->registers[machine->stack_pointer] = frame + 2 * sizeof frame;
    return stack_load(step, frame, &step->registers[machine->frame_pointer]) &&
           stack_load(step, frame + sizeof frame, &step->pc);
}

size_t unwind(const Unwinding *start, uint64_t *addresses, size_t most, bool *is_cut) {
    const UnwindMachine *machine = start->machine;
    bool is_past_copy = false;
    Step step = {start, start->pc, .is_past_copy = &is_past_copy};
    *is_cut = false;
    memcpy(step.registers, start->registers, sizeof step.registers);
    size_t count = 0;
    for (bool is_exact = true;;) {
        uint64_t address = step.pc - !is_exact, stack_pointer = step.registers[machine->stack_pointer];
        Dwarf_Frame *rules = NULL;
        if (!start->find(start->context, address, &rules) && count > 0) break;
        if ((*is_cut = count == most)) break;
        addresses[count++] = address;
        is_exact = is_past_copy = false;
        if (!(rules ? step_by_rules(&step, rules, &is_exact) : step_by_frame_pointer(&step))) {
            *is_cut = is_past_copy;
            break;
        }
        step.pc &= machine->code_mask;
        if (step.registers[machine->stack_pointer] < stack_pointer + (count > 1)) break;
    }
    return count;
}
