#include "analysis/profile/names.h"

#include "base/lines.h"
#include "base/number.h"
#include "model/stacks.h"
#include "os/search.h"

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

Bytes function_without_overload(const char *function) {
    const char *close = strrchr(function, ')'), *open = close;
    if (!close || close[1 + strspn(close + 1, " &constvlaie")])
        return bytes_of(function); /* `const` and the like may follow */
    for (int depth = 1; open > function && depth > 0;) open--, depth += (*open == ')') - (*open == '(');
    Bytes name = {(const uint8_t *)function, (size_t)(open - function)};
    bool is_native = bytes_find(name, "::") || !bytes_find(name, ".");
    return name.size == 0 || !is_native || open[-1] == ' ' || bytes_cut_suffix(&(Bytes){name.at, name.size}, "operator")
               ? bytes_of(function)
               : name;
}

/* The ending has the lambda's number in its method last, from 0. */
static void lambda_name_add(Text *text, Bytes ending) {
    const uint8_t *digits = (const uint8_t *)os_memrchr(ending.at, '_', ending.size) + 1;
    int64_t number = parse_scaled(bytes_between(digits, ending.at + ending.size), 0);
    text_add(text, ".lambda");
    if (number > 0 && number < INT32_MAX) text_addf(text, "#%d", (int)number + 1);
}

/* The C# compiler names what it makes `<Method>`, then a letter for the kind, and `__`. Adds the name as it was written
 * and returns true if `name` is of that form. The part in brackets may be of that form again. */
static bool generated_name_add(Text *text, Bytes name) {
    enum { MOST_NESTED = 8 };
    Bytes endings[MOST_NESTED];
    size_t count = 0;
    while (count < MOST_NESTED && bytes_start_with(name, bytes_of("<"))) {
        size_t close = 0;
        for (size_t depth = 0;
             close < name.size && (depth += (size_t)(name.at[close] == '<') - (name.at[close] == '>')) > 0;)
            close++;
        if (close == name.size || close == 1) return false;
        endings[count++] = bytes_after(name, close + 1);
        name = (Bytes){name.at + 1, close - 1};
    }
    if (count > 0) text_add_bytes(text, name);
    for (size_t i = count; i-- > 0;)
        if (bytes_skip(&endings[i], "g__"))
            text_add_char(text, '.'), text_add_bytes(text, bytes_split(&endings[i], '|'));
        else if (bytes_start_with(endings[i], bytes_of("b__")))
            lambda_name_add(text, endings[i]);
    return count > 0;
}

const char *function_as_written(Arena *arena, const char *function) {
    Bytes name = {(const uint8_t *)function, function_name_size(function)};
    if (!(bytes_find(name, "+<") || bytes_find(name, ".<")) || bytes_find(name, "::")) return function;
    Text text = {.arena = arena};
    bool is_state_machine = false, has_changed = false;
    for (size_t start = 0, at = 0, depth = 0; at <= name.size; at++) {
        if (at < name.size && (depth > 0 || !strchr(".+", name.at[at]) || at == start)) {
            depth += (size_t)(strchr("<[", name.at[at]) != NULL) - (depth > 0 && strchr(">]", name.at[at]));
            continue;
        }
        Bytes part = {name.at + start, at - start};
        size_t size = text.size;
        bool is_hidden = bytes_start_with(part, bytes_of("<>c")) || (is_state_machine && bytes_are(part, "MoveNext"));
        if (start > 0 && !is_hidden) text_add_char(&text, (char)name.at[start - 1]);
        if (!is_hidden && start > 0 && generated_name_add(&text, part)) {
            if (!bytes_find(part, ">d") && !bytes_find(part, "__") && !bytes_find(part, ">$")) return function;
            text.at[size] = '.', has_changed = true, is_state_machine = at < name.size;
        } else if (!is_hidden) {
            text_add_bytes(&text, part);
        }
        start = at + 1;
    }
    text_add(&text, function + name.size);
    return has_changed ? text_string(&text) : function;
}

/* Returns how many of the last dotted parts of a name are methods. */
static size_t method_count(const char *function) {
    size_t count = 1;
    for (const char *at = function; (at = strchr(at, '>')); at++)
        count += text_starts_with(at, ">b__") || text_starts_with(at, ">g__");
    return count;
}

const char *function_short_name(Arena *arena, const char *function) {
    enum { MOST_PARTS = 8 };
    size_t part_count = MIN(method_count(function) + 1, MOST_PARTS);
    function = function_as_written(arena, function);
    static const char *const of_clones[] = {".isra.", ".constprop.", ".part."}; /* that gcc makes of a function */
    for (size_t i = 0; i < COUNT_OF(of_clones); i++) {
        const char *mark = strstr(function, of_clones[i]);
        if (mark && mark > function && strspn(mark + strlen(of_clones[i]), "0123456789") > 0)
            function = text_format(arena, "%.*s", (int)(mark - function), function);
    }
    if (strstr(function, "::")) return templates_elided(arena, function);
    /* Only a name that ends in its parameters is like .NET's. The dots of another may be a file's or a package's. */
    size_t size = strcspn(function, "(");
    if (!function[size] || size != function_name_size(function) || strrchr(function, ')') != strchr(function, '\0') - 1)
        return function;
    Text name = {.arena = arena};
    size_t starts[MOST_PARTS] = {0}, depth = 0; /* of its dotted parts, the last first */
    for (const char *at = function; *at && (*at != '(' || depth > 0); at++) {
        if (*at == ' ' && depth == 0) return function; /* words, whose brackets are part of them */
        if (*at == '[') depth++;
        if (depth == 0) text_add_char(&name, *at);
        if (*at == ']' && depth > 0) depth--;
        if (*at != '.' || depth > 0 || name.size - 1 == starts[0]) continue;
        memmove(starts + 1, starts, sizeof starts - sizeof *starts);
        starts[0] = name.size;
    }
    size_t start = starts[part_count - 1];
    bool is_overload = starts[0] == 0 && !strchr(function, '/'); /* as in C++; a script's place is no parameter */
    return !is_overload && name.size > start ? text_string(&name) + start : function;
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

void folded_frame_write(Text *text, const Trace *trace, const StackTable *stacks, uint32_t stack) {
    folded_name_write(text, strings_bytes(&trace->strings, stacks->function[stack]));
    if (stack_is_inlined(trace, stacks, stack)) text_add(text, "_[i]");
}

void stack_write(const Trace *trace, uint32_t stack, const char *separator, size_t most_frames, Text *text) {
    for (size_t i = 0; stack != NONE && i < most_frames; i++, stack = trace->stack.parent_id[stack]) {
        if (i > 0) text_add(text, separator);
        text_add(text, trace_text(trace, trace->stack.function[stack]));
    }
}
