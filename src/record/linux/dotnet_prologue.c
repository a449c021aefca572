#include "record/linux/dotnet_prologue.h"

#include "base/lines.h"
#include "symbols/unwind.h"

enum { WORD = sizeof(uint64_t), REX_B = 0x41, REX_W = 0x48, PUSH = 0x50, POP = 0x58, RBP = 5 };
enum { ADD_TO_RSP = 0xc4, SUBTRACT_FROM_RSP = 0xec };

/* A method with a loop or more than three blocks has a frame pointer, so one without is short. */
enum { MOST_BYTES_BEFORE = 1024, BYTES_AFTER = 32 };

/* Steps over a push or pop, or over an addition to rsp or a subtraction from it, whichever `of_register` and
 * `of_number` name. Returns by how much it moves the stack pointer, or 0 for another instruction. */
static uint32_t stack_move_take(const uint8_t **code, uint8_t of_register, uint8_t of_number) {
    enum { REGISTER_BITS = 7, LONG_FORM = 0x81, SHORT_FORM = 0x83 };
    const uint8_t *at = *code, *operation = at + (at[0] == REX_B);
    if ((*operation & ~REGISTER_BITS) == of_register) return *code = operation + 1, WORD;
    if (at[0] != REX_W || (at[1] != LONG_FORM && at[1] != SHORT_FORM) || at[2] != of_number) return 0;
    *code += at[1] == LONG_FORM ? 7 : 4;
    return at[1] == LONG_FORM ? load_u32(at + 3) & UINT16_MAX : at[3];
}

/* Returns NONE unless all that is left of the method is to take its frame down, and to return or make a tail call. */
static uint32_t epilogue_offset(const uint8_t *pc) {
    enum { RETURN = 0xc3, INDIRECT = 0xff, BY_RIP = 0x25, JUMP_BITS = 0x38, JUMP = 0x20, LONGEST = 7 };
    uint32_t offset = 0;
    const uint8_t *at = pc;
    for (uint32_t size = 1; size > 0 && at < pc + BYTES_AFTER - LONGEST; offset += size) {
        if (*at == POP + RBP) return FRAME_IS_LINKED;
        size = stack_move_take(&at, POP, ADD_TO_RSP);
    }
    /* The compiler marks an indirect tail call with REX.W, and the runtime's stubs jump through a word beside them. */
    bool leaves = at[0] == RETURN || (at[0] == INDIRECT && at[1] == BY_RIP) ||
                  ((at[0] & ~1) == REX_W && at[1] == INDIRECT && (at[2] & JUMP_BITS) == JUMP);
    return leaves ? offset : NONE;
}

/* The frame is linked by `lea rbp, [rsp + N]` or `mov rbp, rsp`. */
static uint32_t prologue_offset(const uint8_t *start, const uint8_t *pc) {
    enum { LONGEST_PROLOGUE = 96 };
    Bytes passed = {start, MIN((size_t)(pc - start), LONGEST_PROLOGUE)};
    static const char *const links[] = {"\x48\x8d\x6c\x24", "\x48\x8d\xac\x24", "\x48\x8d\x2c\x24", "\x48\x8b\xec"};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        if (bytes_find(passed, links[i])) return FRAME_IS_LINKED;
    uint32_t offset = 0;
    for (uint32_t size = 1; size > 0 && start < pc; offset += size)
        size = stack_move_take(&start, PUSH, SUBTRACT_FROM_RSP);
    return offset;
}

/* The JIT puts the address of a method's header just before its code, which is aligned. `mov rax, ADDRESS` and its like
 * hold such addresses too. Returns NULL if no method starts in the bytes. */
static const uint8_t *compiled_start(const uint8_t *first, const uint8_t *at_pc, uint64_t pc) {
    enum { ALIGNMENT = 16, NEAR_BITS = 40, MOVE = 0xb8, LOOKED_AT = WORD + 2 };
    for (ptrdiff_t back = pc % ALIGNMENT; back + LOOKED_AT <= at_pc - first; back += ALIGNMENT) {
        const uint8_t *word = at_pc - back - WORD;
        uint64_t header = load_u64(word);
        bool is_operand = (word[-2] & ~1) == REX_W && (word[-1] & ~7) == MOVE;
        if (header >> NEAR_BITS == pc >> NEAR_BITS && header % WORD == 0 && !is_operand) return at_pc - back;
    }
    return NULL;
}

uint32_t method_return_offset(CodeMap *code, const CodeProcess *process, uint64_t pc) {
    enum { PAGE_BYTES = 4096 };
    uint8_t bytes[MOST_BYTES_BEFORE + BYTES_AFTER] = {0};
    const uint8_t *at_pc = bytes + MOST_BYTES_BEFORE;
    size_t before = MOST_BYTES_BEFORE;
    if (!code_map_find(code, process, pc - before, NULL)) before = pc % PAGE_BYTES;
    if (before > MOST_BYTES_BEFORE || process_memory_read(process->pid, pc - before, bytes + MOST_BYTES_BEFORE - before,
                                                          before + BYTES_AFTER) <= before)
        return FRAME_IS_LINKED;
    uint32_t offset = epilogue_offset(at_pc);
    if (offset != NONE) return offset;
    int64_t into_method = code_map_into_precompiled(code, process, pc);
    const uint8_t *start = into_method < 0                 ? compiled_start(at_pc - before, at_pc, pc)
                           : (size_t)into_method <= before ? at_pc - into_method
                                                           : NULL;
    return start ? prologue_offset(start, at_pc) : FRAME_IS_LINKED;
}
