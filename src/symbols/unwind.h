/* From a thread's registers and a copy of the top of its stack to the addresses of its callers, by the call frame
 * information of its binaries. Where there is none, as in code from a JIT, it follows the frame pointer. */
#pragma once

#include "base/bytes.h"

enum { UNWIND_REGISTERS = 32 };

/* How to find the caller's registers at one address. */
typedef struct UnwindRules UnwindRules;

/* By DWARF's numbers, for a 64-bit machine. */
typedef struct {
    unsigned stack_pointer, frame_pointer, program_counter;
    uint64_t code_mask; /* the bits of a return address that are no signature */
    uint32_t kept;      /* a bit for each register that a call leaves as it was */
    unsigned first_argument;
} UnwindMachine;

/* By its arch_name(). NULL if its stacks cannot be unwound. */
const UnwindMachine *unwind_machine(const char *arch);

typedef struct Unwinding Unwinding;

enum { FRAME_IS_LINKED = INT32_MAX };

struct Unwinding {
    const UnwindMachine *machine;
    uint64_t pc, registers[UNWIND_REGISTERS];
    Bytes stack; /* from the stack pointer up */
    /* Returns false if there is no code at the address, and else gives its rules or NULL. */
    bool (*find)(void *context, uint64_t address, UnwindRules **rules);
    void *context;
    /* For a start whose frame pointer is not known: finds it for the frame that runs at `address` with this stack
     * pointer, or returns 0. Else NULL. */
    uint64_t (*find_frame_pointer)(const Unwinding *start, uint64_t address, uint64_t stack_pointer);
    /* For code with no rules, on x86-64: returns how far above the stack pointer the return address of the frame that
     * runs at `pc` lies, or FRAME_IS_LINKED if its frame pointer leads there. May be NULL. */
    uint32_t (*return_address_offset)(const Unwinding *start, uint64_t pc, uint64_t stack_pointer);
    uint64_t *frame_pointers; /* gets that of each frame; may be NULL */
};

/* Takes the registers as Linux puts them in a sample: a word for each bit of the mask. */
void unwinding_set_registers(Unwinding *start, uint64_t mask, Bytes words);

/* Innermost first. A caller's address lies inside its call. Returns how many, and sets `*is_cut` if there are
 * more callers than the copy of the stack holds, or than `most`. */
size_t unwind(const Unwinding *start, uint64_t *addresses, size_t most, bool *is_cut);
