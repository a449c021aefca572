#include "analysis/profile/sites.h"
#include "base/pattern.h"
#include "model/stacks.h"

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, prefixes[i])) return true;
    return false;
}

bool site_is_named(const Trace *trace, uint32_t stack) {
    uint32_t location = trace->stack.location_id[stack];
    return location == NONE || trace->location.function[location];
}

/* Java notes an exception inside its constructors. */
static uint32_t constructors_leave(const Trace *trace, uint32_t stack) {
    const StackTable *stacks = &trace->stack;
    if (stack == NONE || !pattern_matches("java.lang.Throwable.<init>*,java.lang.Error.<init>*",
                                          trace_text(trace, stacks->function[stack])))
        return stack;
    while (stacks->parent_id[stack] != NONE && pattern_matches("*Throwable.<init>*,*Exception.<init>*,*Error.<init>*",
                                                               trace_text(trace, stacks->function[stack])))
        stack = stacks->parent_id[stack];
    return stack;
}

uint32_t site_of_call(const Trace *trace, uint32_t stack) {
    stack = constructors_leave(trace, stack);
    static const char *const machinery[] = {"System.Runtime.EH.",        "System.Runtime.ExceptionServices.",
                                            "System.ThrowHelper.",       "System.Runtime.CompilerServices.TaskAwaiter",
                                            "System.Threading.Monitor.", "System.Threading.Lock."};
    for (uint32_t frame = stack; frame != NONE; frame = trace->stack.parent_id[frame]) {
        /* A bare address may be the program's own code, and a place in an image is the runtime's or the system's. */
        const char *function = trace_text(trace, trace->stack.function[frame]);
        bool is_in_image = !site_is_named(trace, frame) && trace->location.relative[trace->stack.location_id[frame]];
        if (!is_in_image && !starts_with_any(function, machinery, COUNT_OF(machinery))) return frame;
    }
    return stack;
}

Str frame_label(const Trace *trace, const StackTable *stacks, uint32_t stack) {
    uint32_t location = stacks->location_id[stack];
    return location == NONE || trace->location.function[location] || !stacks->module[stack] ? stacks->function[stack]
                                                                                            : stacks->module[stack];
}

uint32_t site_in_own_code(const Trace *trace, uint32_t stack) {
    for (uint32_t frame = stack; frame != NONE; frame = trace->stack.parent_id[frame])
        if (site_is_own(trace, frame)) return frame;
    return stack;
}

bool site_runs_as(const Trace *trace, uint32_t site, Str function) {
    for (; site != NONE && site_label(trace, site) != function; site = trace->stack.parent_id[site])
        if (!stack_is_inlined(trace, &trace->stack, site)) return false;
    return site != NONE;
}
