#include "record/linux/chains.h"

#include "model/stacks.h"
#include "record/linux/dotnet_frames.h"
#include "record/linux/frame_pointer.h"
#include "record/linux/java_interpreter.h"

static bool rules_find(void *untyped, uint64_t address, UnwindRules **rules) {
    const ChainContext *context = untyped;
    return code_map_find(context->code, context->process, address, rules);
}

static uint64_t frame_pointer_of(const Unwinding *start, uint64_t address, uint64_t stack_pointer) {
    const ChainContext *context = start->context;
    return frame_pointer_find(context->code, context->process, start, address, stack_pointer);
}

/* Python's trampolines have one word under their return address, and no frame pointer. */
static uint32_t offset_in_trampoline(const Unwinding *start, uint64_t pc, uint64_t stack_pointer) {
    (void)start, (void)pc;
    return sizeof stack_pointer;
}

static uint32_t offset_in_method(const Unwinding *start, uint64_t pc, uint64_t stack_pointer) {
    const ChainContext *context = start->context;
    return dotnet_return_address_offset(context->code, context->process, start, pc, stack_pointer);
}

/* The kernel follows frame pointers however deep the stack is, and the copy has only its top. Where the two agree on
 * the last frame of the copy, the kernel's list goes on from there. */
static size_t chain_extend(const ChainContext *context, uint64_t *addresses, size_t count, size_t most,
                           const uint64_t *chain, size_t chain_count) {
    size_t next = 0;
    bool agrees = true;
    for (size_t i = 0; i < count; i++) next += agrees = next < chain_count && addresses[i] == chain[next] - (next > 0);
    for (; agrees && next < chain_count && count < most; next++) {
        addresses[count] = chain[next] - (next > 0);
        if (count > 0 && !code_map_find(context->code, context->process, addresses[count], NULL)) break;
        count++;
    }
    return count;
}

/* The frames of the program as the kernel found them. */
typedef struct {
    const uint64_t *addresses;
    size_t count;
    bool is_full; /* it stopped at its limit */
} KernelChain;

/* `start` has no machine if there is nothing to unwind. */
static void user_frames_add(ChainContext *context, Unwinding start, KernelChain given, Chain *chain) {
    CodeProcess *process = context->process;
    chain->addresses[chain->count++] = PERF_CONTEXT_USER;
    uint64_t *addresses = chain->addresses + chain->count, frame_pointers[MOST_FRAMES];
    start.find = rules_find;
    start.context = context;
    start.return_address_offset = process->runtime == RUNTIME_PYTHON ? offset_in_trampoline
                                  : process->is_dotnet               ? offset_in_method
                                                                     : NULL;
    start.frame_pointers = frame_pointers;
    bool is_cut = false;
    size_t most = MOST_FRAMES - 1 - chain->count,
           unwound = start.machine ? unwind(&start, addresses, most, &is_cut) : 0;
    bool hides_callers = process->is_dotnet && unwound > 0 && start.machine == unwind_machine("x64");
    if (hides_callers) unwound = dotnet_frames_trim(context->code, process, addresses, unwound);
    size_t found = chain_extend(context, addresses, unwound, most, given.addresses, given.count);
    if (found > unwound)
        is_cut = given.is_full || found == most ||
                 (is_cut && !code_map_may_be_root(context->code, process, addresses[found - 1]));
    if (hides_callers) found = dotnet_frames_mend(context->code, process, &start, addresses, unwound, found, most);
    if (process->runtime == RUNTIME_JAVA) java_frames_name(context->code, process, &start, addresses, unwound);
    for (size_t i = 0; i < found; i++)
        code_map_see(context->code, process, addresses[i], i ? addresses[i - 1] : 0, context->ns);
    chain->count += found;
    if (is_cut) chain->addresses[chain->count++] = CUT_STACK_ADDRESS;
}

void chain_of_sample(ChainContext *context, const PerfAttributes *attributes, size_t max_stack, Cursor in,
                     Chain *chain) {
    size_t count = cursor_u64(&in), frames = 0, user = 0;
    const uint64_t *given = (const uint64_t *)(const void *)cursor_bytes(&in, count * sizeof *given).at;
    for (size_t i = 0; i < count; i++) frames += given[i] < PERF_CONTEXT_MAX;
    for (chain->count = 0; user < count && given[user] != PERF_CONTEXT_USER; user++) {
        if (chain->count < MOST_FRAMES / 2) chain->addresses[chain->count++] = given[user];
        if (given[user] < PERF_CONTEXT_MAX) code_map_see(context->code, NULL, given[user], 0, context->ns);
    }
    if (user == count && frames >= max_stack) {
        chain->addresses[chain->count++] = PERF_CONTEXT_USER;
        chain->addresses[chain->count++] = CUT_STACK_ADDRESS;
    }
    if (user == count) return;
    Unwinding start = {0};
    if (context->machine && attributes->sample_regs_user && cursor_u64(&in) == PERF_SAMPLE_REGS_ABI_64) {
        start.machine = context->machine;
        unwinding_set_registers(&start, attributes->sample_regs_user,
                                cursor_bytes(&in, 8 * (size_t)__builtin_popcountll(attributes->sample_regs_user)));
        start.stack = cursor_bytes(&in, cursor_u64(&in));
        start.stack.size = MIN(start.stack.size, cursor_u64(&in));
    }
    user_frames_add(context, start, (KernelChain){given + user + 1, count - user - 1, frames >= max_stack}, chain);
}

void chain_of_wait(ChainContext *context, const WaitSample *sample, Chain *chain) {
    Unwinding start = {context->machine, sample->head.ip,
                       .stack = {(const uint8_t *)(sample + 1) + sample->raw_bytes, sample->stack_bytes},
                       .find_frame_pointer = frame_pointer_of};
    if (start.machine) start.registers[start.machine->stack_pointer] = sample->stack_pointer;
    if (start.machine)
        start.registers[start.machine->first_argument] = sample->first_argument; /* vfork() keeps its caller there */
    chain->count = 0;
    user_frames_add(context, start, (KernelChain){&sample->head.ip, 1}, chain);
}
