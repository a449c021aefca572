#include "record/linux/dotnet_frames.h"

#include "base/cursor.h"
#include "record/linux/dotnet_prologue.h"
#include "record/linux/frame_pointer.h"

enum { WORD = sizeof(uint64_t) };

struct DotnetFrames {
    Map return_offsets;  /* by address; see method_return_offset() */
    Map counter_offsets; /* by return address; see counter_offset() */
    Map caller_indexes;  /* into `callers`: by a frame's pointer, and the address of the frame beyond its caller */
    VEC(uint64_t) callers;
};

static DotnetFrames *frames_of(CodeMap *code, CodeProcess *process) {
    if (!process->dotnet_frames)
        *(process->dotnet_frames = ARENA_NEW(code->arena, DotnetFrames)) =
            (DotnetFrames){{code->arena}, {code->arena}, {code->arena}};
    return process->dotnet_frames;
}

static bool is_managed(CodeMap *code, const CodeProcess *process, uint64_t address) {
    return code_map_find(code, process, address, NULL) && code_map_bytes(code, process, address).size == 0;
}

/* A caller's address lies inside its call, and the stub's follows none. */
static bool is_stub(CodeMap *code, const CodeProcess *process, const uint64_t *addresses, size_t i) {
    return is_managed(code, process, addresses[i - 1]) && !frame_is_return_address(code, process, addresses[i] + 1);
}

size_t dotnet_frames_trim(CodeMap *code, const CodeProcess *process, const uint64_t *addresses, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (is_stub(code, process, addresses, i)) return i + 1;
    return count;
}

/* Returns 0 if the copy does not hold it. */
static uint64_t stack_word(const Unwinding *start, uint64_t address) {
    Cursor in = cursor_of(start->stack);
    cursor_skip(&in, address - start->registers[start->machine->stack_pointer]);
    return cursor_u64(&in);
}

uint32_t dotnet_return_address_offset(CodeMap *code, CodeProcess *process, const Unwinding *start, uint64_t pc,
                                      uint64_t stack_pointer) {
    if (!is_managed(code, process, pc)) return FRAME_IS_LINKED;
    uint32_t *offset = map_at(&frames_of(code, process)->return_offsets, 0, pc);
    if (*offset == NONE) *offset = method_return_offset(code, process, pc);
    return *offset != FRAME_IS_LINKED &&
                   frame_is_return_address(code, process, stack_word(start, stack_pointer + *offset))
               ? *offset
               : FRAME_IS_LINKED;
}

/* A loop asks to be replaced with `jg past; lea rdi, [rbp - N]; mov esi, IL_OFFSET; call helper`. Returns that N, which
 * the method's frame is no smaller than, or 0 if other code comes before the address. */
static uint32_t counter_offset(int32_t pid, uint64_t return_address) {
    enum { JUMP_IF_GREATER = 0x7f, NEAR = 0x7d, FAR = 0xbd, CALL = 0xe8, SHORTEST = 11, LONGEST = 17 };
    uint8_t before[2 + LONGEST];
    const uint8_t *end = before + sizeof before;
    if (process_memory_read(pid, return_address - sizeof before, before, sizeof before) != sizeof before ||
        end[-5] != CALL)
        return 0;
    for (int size = SHORTEST; size <= LONGEST; size++) {
        const uint8_t *lea = end - size;
        if (lea[-2] != JUMP_IF_GREATER || lea[-1] != size || lea[0] != 0x48 || lea[1] != 0x8d) continue;
        if (lea[2] == NEAR || lea[2] == FAR) return (lea[2] == NEAR ? 256u - lea[3] : -load_u32(lea + 3)) & INT32_MAX;
    }
    return 0;
}

/* For a frame `i` that may be the old one of a replaced method. Returns 0 if it is none. */
static uint64_t hidden_caller(CodeMap *code, const CodeProcess *process, const Unwinding *start,
                              const uint64_t *addresses, size_t i) {
    if (!is_managed(code, process, addresses[i - 1]) || !is_managed(code, process, addresses[i])) return 0;
    uint32_t *offset = map_at(&process->dotnet_frames->counter_offsets, 0, addresses[i]);
    if (*offset == NONE) *offset = counter_offset(process->pid, addresses[i] + 1);
    uint64_t callers_frame = start->frame_pointers[i],
             end = MIN(callers_frame, start->registers[start->machine->stack_pointer] + start->stack.size);
    for (uint64_t at = (start->frame_pointers[i - 1] + 2 * (uint64_t)WORD + *offset) / WORD * WORD; *offset && at < end;
         at += WORD)
        if (stack_word(start, at) == callers_frame && code_map_find(code, process, stack_word(start, at + WORD), NULL))
            return stack_word(start, at + WORD) - 1;
    return 0;
}

/* Only the innermost frames are kept in mind, since the runtime puts the stub under the method that runs. */
static void stub_replace(CodeMap *code, const CodeProcess *process, const Unwinding *start, uint64_t *addresses,
                         size_t count) {
    enum { MOST_MANAGED = 3, MOST_CALLERS = 1 << 18 };
    DotnetFrames *known = process->dotnet_frames;
    for (size_t i = 1, managed = 0; i + 1 < count && managed < MOST_MANAGED; i++) {
        if (!is_managed(code, process, addresses[i - 1])) continue;
        managed++;
        uint32_t frame = (uint32_t)start->frame_pointers[i - 1],
                 index = map_get(&known->caller_indexes, frame, addresses[i + 1]);
        if (is_stub(code, process, addresses, i)) {
            if (index != NONE) addresses[i] = known->callers.at[index];
        } else if (index != NONE) {
            known->callers.at[index] = addresses[i];
        } else if (known->callers.count < MOST_CALLERS) {
            *map_at(&known->caller_indexes, frame, addresses[i + 1]) = (uint32_t)known->callers.count;
            *VEC_ADD(code->arena, &known->callers) = addresses[i];
        }
    }
}

size_t dotnet_frames_mend(CodeMap *code, CodeProcess *process, const Unwinding *start, uint64_t *addresses,
                          size_t unwound, size_t count, size_t most) {
    frames_of(code, process);
    uint64_t *frame_pointers = start->frame_pointers;
    for (size_t i = unwound; i < count; i++) frame_pointers[i] = stack_word(start, frame_pointers[i - 1]);
    for (size_t i = 1; i < count && count < most; i++) {
        uint64_t caller = hidden_caller(code, process, start, addresses, i);
        if (!caller) continue;
        memmove(addresses + i + 1, addresses + i, (count - i) * WORD);
        memmove(frame_pointers + i + 1, frame_pointers + i, (count++ - i) * WORD);
        addresses[++i] = caller;
    }
    stub_replace(code, process, start, addresses, count);
    return count;
}
