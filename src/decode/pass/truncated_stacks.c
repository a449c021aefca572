#include "decode/pass/truncated_stacks.h"

StackFrame cut_stack_frame(Pass *pass, const char *cause) {
    if (!pass->cut_stack_cause) {
        pass->cut_stack_cause = cause;
        pass->cut_stack_root = trace_intern(pass->trace, "[truncated]");
    }
    return (StackFrame){pass->cut_stack_root};
}

void cut_stacks_count(const Pass *pass) {
    if (!pass->cut_stack_cause || !(pass->parts & PART(SAMPLES))) return;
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
