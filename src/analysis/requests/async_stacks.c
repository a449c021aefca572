#include "analysis/requests/async_stacks.h"

#include "analysis/profile/sites.h"

bool frame_resumes_method(const Trace *trace, uint32_t stack) {
    const char *function = trace_text(trace, trace->stack.function[stack]);
    return text_starts_with(function, "System.") &&
           (strstr(function, "+AsyncStateMachineBox") || strstr(function, "+StateMachineBox"));
}

AsyncStack async_stack_of(AsyncStacks *stacks, uint32_t stack) {
    enum { MOST_FRAMES = 512, MOST_TRACER_FRAMES = 8 };
    const Trace *trace = stacks->trace;
    AsyncStack found = {NONE, NONE, stack, .is_known = true};
    if (stack == NONE) return found;
    AsyncStack *known = VEC_AT(stacks->arena, &stacks->stacks, stack);
    if (known->is_known) return *known;
    bool is_past_method = false, is_resumed = false, is_returning = false;
    for (int i = 0; stack != NONE && i < MOST_FRAMES; i++, stack = trace->stack.parent_id[stack]) {
        const char *function = trace_text(trace, trace->stack.function[stack]);
        if (i < MOST_TRACER_FRAMES && trace->stack.parent_id[stack] != NONE && found.site == NONE &&
            (text_starts_with(function, "System.Diagnostics.Tracing.") ||
             text_starts_with(function, "System.Threading.Tasks.TplEventSource.")))
            found.before_tracer = trace->stack.parent_id[stack];
        found.is_in_pool |= text_starts_with(function, "System.Threading.ThreadPoolWorkQueue.Dispatch");
        found.is_of_timer |= !is_past_method && strstr(function, "+DelayPromise");
        if (is_resumed || (is_resumed = frame_resumes_method(trace, stack))) continue;
        found.has_caller |= is_past_method && !text_starts_with(function, "System.Threading.");
        if (found.site == NONE && site_is_own(trace, stack)) found.site = stack;
        found.is_of_lock |=
            found.site == NONE &&
            pattern_matches("System.Threading.ReaderWriterLock*,System.Threading.SemaphoreSlim.Wait*", function);
        bool is_method = strstr(function, ".MoveNext(") != NULL;
        if (is_method && !is_past_method && is_returning && found.site == stack) found.finished = stack;
        is_returning = pattern_matches("System.Runtime.CompilerServices.*MethodBuilder*.Set*", function);
        is_past_method |= is_method;
    }
    return *known = found;
}
