#include "decode/pass/truncated_stacks.h"

#include "base/lines.h"

bool function_starts_thread(Bytes name) {
    static const char *const starts[] = {"_start",
                                         "_dl_start_user",
                                         "__libc_start_main",
                                         "__libc_start_call_main",
                                         "libc_start_main_stage2",
                                         "start_thread",
                                         "clone",
                                         "clone3",
                                         "__clone",
                                         "__clone3",
                                         "__GI___clone",
                                         "__GI___clone3",
                                         "runtime.goexit",
                                         "runtime.mstart",
                                         "runtime.rt0_go"};
    name = bytes_split(&name, '@');
    bytes_cut_suffix(&name, ".abi0");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_are(name, starts[i])) return true;
    return false;
}

StackFrame cut_stack_frame(Pass *pass, const char *cause) {
    if (!pass->cut_stack_cause) {
        pass->cut_stack_cause = cause;
        pass->cut_stack_root = trace_intern(pass->trace, "[truncated]");
    }
    return (StackFrame){pass->cut_stack_root};
}

typedef struct {
    Str root;
    FrameNamer *name;
    void *context;
} Naming;

static StackFrame frame_name(void *context, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    const Naming *naming = context;
    return address == CUT_STACK_ADDRESS ? (StackFrame){naming->root}
                                        : naming->name(naming->context, upid, ts, address, varies);
}

void cut_stacks_name(Pass *pass, FrameNamer *name, void *context) {
    stacks_finish(&pass->stacks, frame_name, &(Naming){pass->cut_stack_root, name, context});
}

void cut_stacks_count(const Pass *pass) {
    if (!pass->cut_stack_cause || !(pass->parts & PART_SAMPLES)) return;
    Trace *trace = pass->trace;
    const StackTable *stacks = &trace->stack;
    bool *is_cut = ARENA_ARRAY(pass->arena, bool, stacks->table.count);
    for (uint32_t row = 0; row < stacks->table.count; row++) {
        uint32_t parent = stacks->parent_id[row];
        is_cut[row] = parent == NONE ? stacks->function[row] == pass->cut_stack_root : is_cut[parent];
    }
    int64_t count = 0;
    for (uint32_t row = pass->stacks.first_rows[TABLE_SAMPLE]; row < trace->sample.table.count; row++)
        count += trace->sample.stack_id[row] != NONE && is_cut[trace->sample.stack_id[row]];
    health_note(trace, pass->source, HEALTH_TRUNCATED_STACKS, count, pass->cut_stack_cause);
}
