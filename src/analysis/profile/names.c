#include "analysis/profile/names.h"

#include "base/lines.h"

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

/* A bracket after a dot is part of the name: Go writes a method as `sync.(*Mutex).Lock`. */
size_t function_name_size(const char *function) {
    const char *at = function + strcspn(function, "(");
    while (*at && (at == function || at[-1] == '.')) at += 1 + strcspn(at + 1, "(");
    return (size_t)(at - function);
}

const char *function_short_name(Arena *arena, const char *function) {
    if (strstr(function, "::")) return templates_elided(arena, function);
    /* Only a name that ends in its parameters is like .NET's. The dots of another may be a file's or a package's. */
    size_t size = strcspn(function, "(");
    if (!function[size] || size != function_name_size(function) || strrchr(function, ')') != strchr(function, '\0') - 1)
        return function;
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

Value stack_path(const AnalysisContext *context, uint32_t stack) {
    enum { MOST_FRAMES = 100 };
    const Trace *trace = context->trace;
    if (stack == NONE) return value_null();
    Arena *scratch = arena_new(context->arena);
    Text path = {.arena = context->arena};
    for (size_t i = 0; stack != NONE && i < MOST_FRAMES; i++, stack = trace->stack.parent_id[stack]) {
        if (i > 0) text_add(&path, " < ");
        text_add(&path, function_short_name(scratch, trace_text(trace, trace->stack.function[stack])));
    }
    arena_free(scratch);
    return value_text(text_string(&path));
}

void folded_name_write(Text *text, Bytes name) {
    size_t start = text->size;
    Bytes bare = bytes_trim(name);
    if (bytes_skip(&bare, "#") || bytes_skip(&bare, "//")) text_add_char(text, '\\'); /* or it would start a remark */
    text_add_printable(text, bytes_trim(name).size ? name : bytes_of("[no name]"));
    for (char *at = text->at + start; (at = memchr(at, ';', (size_t)(text->at + text->size - at)));) *at = ':';
}

void stack_write(const Trace *trace, uint32_t stack, const char *separator, size_t most_frames, Text *text) {
    for (size_t i = 0; stack != NONE && i < most_frames; i++, stack = trace->stack.parent_id[stack]) {
        if (i > 0) text_add(text, separator);
        text_add(text, trace_text(trace, trace->stack.function[stack]));
    }
}
