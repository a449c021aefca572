#include "analysis/dotnet/runtime_startup.h"

#include "analysis/profile/sites.h"

#define INITIALIZE "coreclr_initialize"

/* The host finds and loads the runtime, and then has it initialize. Any other call into it runs the program or ends it.
 */
uint32_t runtime_startup_frame(const Trace *trace, uint32_t stack) {
    bool is_in_runtime = false, initializes = false;
    for (uint32_t frame = stack; frame != NONE && !site_is_own(trace, frame); frame = trace->stack.parent_id[frame]) {
        const char *function = trace_text(trace, trace->stack.function[frame]);
        if (text_starts_with(function, "hostfxr_main")) return initializes || !is_in_runtime ? frame : NONE;
        initializes |= strcmp(function, INITIALIZE) == 0;
        is_in_runtime |= strstr(trace_text(trace, trace->stack.module[frame]), "coreclr") != NULL;
    }
    return NONE;
}

int64_t runtime_startup_end_ts(const Trace *trace, uint32_t upid) {
    const SampleTable *samples = &trace->sample;
    int64_t end_ts = NULL_INT;
    if (!strings_find(&trace->strings, bytes_of(INITIALIZE))) return NULL_INT;
    for (uint32_t row = 0; row < samples->table.count; row++) {
        uint32_t stack = samples->stack_id[row];
        if (stack == NONE || thread_process(trace, samples->utid[row]) != upid) continue;
        if (site_is_own(trace, site_in_own_code(trace, stack))) break;
        if (runtime_startup_frame(trace, stack) != NONE) end_ts = samples->ts[row];
    }
    return end_ts;
}
