#include "record/linux/frame_pointer.h"

#include "base/cursor.h"
#include "base/lines.h"

/* The room for a function's variables, from the `sub rsp, N` of its prologue. They may hold the return addresses of
 * calls that are long over. A compiler that probes the stack takes a page at a time. */
static uint64_t variable_bytes(Bytes prologue) {
    enum { PAGE_BYTES = 4096, LONG_FORM = 0x81, SHORT_FORM = 0x83, LONGEST = 7 };
    uint64_t size = 0;
    for (const uint8_t *at = prologue.at; at + LONGEST <= prologue.at + prologue.size; at++) {
        if (at[0] != 0x48 || (at[1] != LONG_FORM && at[1] != SHORT_FORM) || at[2] != 0xec) continue;
        uint64_t step = at[1] == LONG_FORM ? load_u32(at + 3) : at[3];
        size += step;
        if (step != PAGE_BYTES) break;
    }
    return size;
}

/* Whether the code ends in `call rel32`, or in a call through a register or memory, which is `FF /2`. */
static bool ends_in_call(const uint8_t *end) {
    enum { DIRECT = 0xe8, INDIRECT = 0xff, OPERATION_BITS = 0x38, CALL = 0x10, LONGEST = 7 };
    bool is_call = end[-5] == DIRECT;
    for (int size = 2; size <= LONGEST; size++)
        is_call |= end[-size] == INDIRECT && (end[1 - size] & OPERATION_BITS) == CALL;
    return is_call;
}

bool frame_is_return_address(CodeMap *code, const CodeProcess *process, uint64_t address) {
    enum { CALL_BYTES = 8 };
    if (!code_map_find(code, process, address, NULL)) return false;
    Bytes before = code_map_bytes(code, process, address - CALL_BYTES);
    return before.size < CALL_BYTES || ends_in_call(before.at + CALL_BYTES); /* or it was made at run time */
}

/* The frame pointer lies just under the first return address above the variables. */
uint64_t frame_pointer_find(CodeMap *code, const CodeProcess *process, const Unwinding *start, uint64_t address,
                            uint64_t stack_pointer) {
    enum { MOST_PROLOGUE_BYTES = 128, WORD = sizeof(uint64_t) };
    if (start->machine != unwind_machine("x64")) return 0;
    uint64_t function = code_map_function_start(code, process, address),
             top = start->registers[start->machine->stack_pointer];
    Bytes prologue = code_map_bytes(code, process, function);
    prologue.size = MIN(prologue.size, MIN(address - function, MOST_PROLOGUE_BYTES));
    for (uint64_t at = stack_pointer - top + variable_bytes(prologue) + WORD; at + WORD <= start->stack.size;
         at += WORD)
        if (frame_is_return_address(code, process, load_u64(start->stack.at + at))) return top + at - WORD;
    return 0;
}
