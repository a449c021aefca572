#include "analysis/profile/sites.h"

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, prefixes[i])) return true;
    return false;
}

bool site_is_named(const Trace *trace, uint32_t stack) {
    const char *function = trace_text(trace, trace->stack.function[stack]);
    return !text_starts_with(function, "0x") && !strstr(function, "+0x");
}

uint32_t site_of_call(const Trace *trace, uint32_t stack) {
    static const char *const machinery[] = {"System.Runtime.EH.",        "System.Runtime.ExceptionServices.",
                                            "System.ThrowHelper.",       "System.Runtime.CompilerServices.TaskAwaiter",
                                            "System.Threading.Monitor.", "System.Threading.Lock."};
    for (uint32_t frame = stack; frame != NONE; frame = trace->stack.parent_id[frame]) {
        /* A bare address may be the program's own code, and a place in an image is the runtime's or the system's. */
        const char *function = trace_text(trace, trace->stack.function[frame]);
        if (!starts_with_any(function, machinery, COUNT_OF(machinery)) && !strstr(function, "+0x")) return frame;
    }
    return stack;
}

Str site_label(const Trace *trace, uint32_t stack) {
    return site_is_named(trace, stack) || !trace->stack.module[stack] ? trace->stack.function[stack]
                                                                      : trace->stack.module[stack];
}

uint32_t site_in_own_code(const Trace *trace, uint32_t stack) {
    static const char *const libraries[] = {"System.",       "Microsoft.", "Interop", "Internal.",
                                            "dynamicClass.", "mscorlib",   "0x"};
    static const char *const systems[] = {"[kernel",    "[vdso",     "ld-",        "libc.",     "libc-",
                                          "libm.",      "libm-",     "libpthread", "libstdc++", "libgcc_s",
                                          "libcoreclr", "libclrjit", "libSystem."};
    for (uint32_t frame = stack; frame != NONE; frame = trace->stack.parent_id[frame]) {
        const char *function = trace_text(trace, trace->stack.function[frame]),
                   *module = trace_text(trace, trace->stack.module[frame]);
        if (!starts_with_any(function, libraries, COUNT_OF(libraries)) && !strstr(function, "+0x") &&
            !starts_with_any(module, libraries, COUNT_OF(libraries)) &&
            !starts_with_any(module, systems, COUNT_OF(systems)))
            return frame;
    }
    return stack;
}
