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

static const char *templates_elided(Arena *arena, const char *function) {
    enum { LONG_NAME_BYTES = 60 };
    if (strlen(function) < LONG_NAME_BYTES) return function;
    Text name = {.arena = arena};
    int depth = 0;
    for (const char *at = function; *at && depth >= 0; at++) {
        depth -= *at == '>';
        if (depth == 0) text_add_char(&name, *at);
        if (*at == '<' && depth++ == 0) text_add(&name, "…");
    }
    return depth == 0 ? text_string(&name) : function;
}

const char *function_short_name(Arena *arena, const char *function) {
    if (strstr(function, "::")) return templates_elided(arena, function);
    if (!strchr(function, '(')) return function; /* not a .NET name: its dots may be a file's */
    Text name = {.arena = arena};
    size_t type_start = 0, method_start = 0, depth = 0;
    for (const char *at = function; *at && (*at != '(' || depth > 0); at++) {
        if (*at == ' ' && depth == 0) return function; /* words, whose brackets are part of them */
        if (*at == '[') depth++;
        if (depth == 0) text_add_char(&name, *at);
        if (*at == ']' && depth > 0) depth--;
        if (*at == '.' && depth == 0 && name.size - 1 != method_start)
            type_start = method_start, method_start = name.size;
    }
    return name.size > type_start ? text_string(&name) + type_start : function;
}

Value stack_path(const Inquiry *inquiry, uint32_t stack) {
    enum { MOST_FRAMES = 100 };
    const Trace *trace = inquiry->trace;
    if (stack == NONE) return value_null();
    Arena *scratch = arena_new(inquiry->arena);
    Text path = {.arena = inquiry->arena};
    for (size_t i = 0; stack != NONE && i < MOST_FRAMES; i++, stack = trace->stack.parent_id[stack]) {
        if (i > 0) text_add(&path, " < ");
        text_add(&path, function_short_name(scratch, trace_text(trace, trace->stack.function[stack])));
    }
    arena_free(scratch);
    return value_text(text_string(&path));
}

void folded_name_write(Text *text, Bytes name) {
    size_t start = text->size;
    text_add_printable(text, name.size ? name : bytes_of("[no name]"));
    for (char *at = text->at + start; (at = memchr(at, ';', (size_t)(text->at + text->size - at)));) *at = ':';
}
