#include "symbols/unwind.h"

#include "base/cursor.h"
#include "symbols/unwind_step.h"

static const UnwindMachine x86_64 = {7, 6, 16, UINT64_MAX, 0xf0c8, 5},
                           arm64 = {31, 29, UNWIND_REGISTERS, ((uint64_t)1 << 48) - 1, 0xfff80000};

const UnwindMachine *unwind_machine(const char *arch) {
    if (strcmp(arch, "arm64") == 0) return &arm64;
    return strcmp(arch, "x64") == 0 || !*arch ? &x86_64 : NULL;
}

void unwinding_set_registers(Unwinding *start, uint64_t mask, Bytes words) {
    enum { PC = UNWIND_REGISTERS, SKIP };
    /* DWARF's number for each of Linux's; on Arm they are the same. */
    static const uint8_t x86[] = {0,    3,    2,    1,    4, 5, 6,  7,  PC, SKIP, SKIP, SKIP,
                                  SKIP, SKIP, SKIP, SKIP, 8, 9, 10, 11, 12, 13,   14,   15};
    for (Cursor values = cursor_of(words); mask; mask &= mask - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(mask), number = start->machine != &x86_64 ? bit
                                                                 : bit < COUNT_OF(x86)     ? x86[bit]
                                                                                           : SKIP;
        uint64_t value = cursor_u64(&values);
        if (number <= PC) *(number == PC ? &start->pc : &start->registers[number]) = value;
    }
}

static bool step_by_frame_pointer(UnwindStep *step) {
    const UnwindMachine *machine = step->start->machine;
    uint64_t frame = step->registers[machine->frame_pointer];
    step->registers[machine->stack_pointer] = frame + 2 * sizeof frame;
    return stack_load(step, frame, &step->registers[machine->frame_pointer]) &&
           stack_load(step, frame + sizeof frame, &step->pc);
}

static bool step_without_rules(UnwindStep *step) {
    const Unwinding *start = step->start;
    uint64_t *stack_pointer = &step->registers[start->machine->stack_pointer];
    uint32_t offset = start->return_address_offset && start->machine == &x86_64
                          ? start->return_address_offset(start, step->pc, *stack_pointer)
                          : FRAME_IS_LINKED;
    if (offset == FRAME_IS_LINKED) return step_by_frame_pointer(step);
    *stack_pointer += offset + sizeof *stack_pointer;
    return stack_load(step, *stack_pointer - sizeof *stack_pointer, &step->pc);
}

/* Leaves the step as it was if it fails. */
static bool step_take(UnwindStep *step, UnwindRules *rules, bool *is_signal) {
    UnwindStep caller = *step;
    bool is_found = rules ? step_by_rules(&caller, rules, is_signal) : step_without_rules(&caller);
    if (is_found) *step = caller;
    return is_found;
}

size_t unwind(const Unwinding *start, uint64_t *addresses, size_t most, bool *is_cut) {
    const UnwindMachine *machine = start->machine;
    bool is_past_copy = false;
    UnwindStep step = {start, start->pc, .is_past_copy = &is_past_copy};
    *is_cut = false;
    memcpy(step.registers, start->registers, sizeof step.registers);
    size_t count = 0;
    for (bool is_exact = true;;) {
        uint64_t address = step.pc - !is_exact, stack_pointer = step.registers[machine->stack_pointer];
        UnwindRules *rules = NULL;
        if (!start->find(start->context, address, &rules) && count > 0) break;
        if ((*is_cut = count == most)) break;
        uint64_t *frame_pointer = &step.registers[machine->frame_pointer];
        if (start->frame_pointers) start->frame_pointers[count] = *frame_pointer;
        addresses[count++] = address;
        is_exact = is_past_copy = false;
        bool is_found = step_take(&step, rules, &is_exact);
        if (!is_found && *frame_pointer == 0 && start->find_frame_pointer &&
            (*frame_pointer = start->find_frame_pointer(start, address, stack_pointer)))
            is_found = step_take(&step, rules, &is_exact);
        if (!is_found) {
            *is_cut = is_past_copy;
            break;
        }
        step.pc &= machine->code_mask;
        if (step.registers[machine->stack_pointer] < stack_pointer + (count > 1)) break;
    }
    return count;
}
