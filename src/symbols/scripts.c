#include "symbols/scripts.h"

#include "base/lines.h"
#include "base/number.h"
#include "base/pattern.h"
#include "os/search.h"

ScriptRuntime script_runtime_of(const char *module) {
    if (pattern_matches("node,nodejs,libnode.so*", module)) return RUNTIME_NODE;
    if (strcmp(module, "libjvm.so") == 0) return RUNTIME_JAVA;
    return pattern_matches("python,python?,python?.*,libpython?.*", module) ? RUNTIME_PYTHON : RUNTIME_NONE;
}

static void script_set(Trace *trace, Location *location, Bytes function, Bytes file, uint32_t line) {
    bytes_skip(&file, "file://");
    location->function = strings_add(&trace->strings, function);
    location->file = file.size ? strings_add(&trace->strings, file) : STR_NULL;
    location->line = file.size ? line : 0;
    if (file.size) location->module = trace_intern(trace, text_file_name(trace_text(trace, location->file)));
}

/* Takes `:12` off the end. Returns 0 if there is none. */
static uint32_t number_cut(Bytes *text) {
    const uint8_t *colon = text->size ? os_memrchr(text->at, ':', text->size) : NULL;
    int64_t number = colon ? parse_scaled(bytes_between(colon + 1, text->at + text->size), 0) : 0;
    if (number <= 0) return 0;
    text->size = (size_t)(colon - text->at);
    return (uint32_t)MIN(number, INT32_MAX);
}

bool v8_name_split(Bytes name, V8Name *parts) {
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !bytes_skip(&name, kinds[kind])) kind++;
    if (kind == COUNT_OF(kinds)) return false;
    parts->is_optimised = name.size > 0 && (name.at[0] == '*' || name.at[0] == '+');
    while (name.size > 0 && name.at[0] && strchr("*~^+'", name.at[0])) name = bytes_after(name, 1);
    parts->column = number_cut(&name);
    if (!(parts->line = number_cut(&name))) parts->line = parts->column, parts->column = 0;
    const uint8_t *space = bytes_find(name, " /");
    if (!space) space = bytes_find(name, " file:");
    if (!space && name.size) space = os_memrchr(name.at, ' ', name.size);
    Bytes function = space ? bytes_between(name.at, space) : name;
    parts->file = bytes_after(name, function.size + (space != NULL));
    parts->function = function.size ? function : bytes_of("(anonymous)");
    return true;
}

/* `long shop.Cart.total(int, long)` */
static bool java_name_parse(Trace *trace, Bytes name, Location *location) {
    bytes_split(&name, ' ');
    if (!bytes_cut_suffix(&name, ")")) return false;
    Bytes method = bytes_split(&name, '(');
    if (!bytes_find(method, ".") || bytes_find(method, " ") || bytes_find(method, "::") || bytes_find(name, "("))
        return false;
    location->function = strings_add(&trace->strings, method);
    location->module = trace_intern(trace, "[java]");
    return true;
}

bool script_name_parse(Trace *trace, Bytes name, Location *location) {
    V8Name parts = {0};
    if (bytes_skip(&name, "py::")) {
        parts.function = bytes_split(&name, ':');
        parts.file = name;
    } else if (!v8_name_split(name, &parts)) {
        return java_name_parse(trace, name, location);
    }
    if (parts.function.size > 0) script_set(trace, location, parts.function, parts.file, parts.line);
    return parts.function.size > 0;
}

/* Python's collector and locks say where time goes, as most of what V8 and HotSpot do for a script does. The rest of
 * CPython is how a script runs. */
FrameLayer script_layer_of(const Trace *trace, StackFrame frame) {
    const char *function = trace_text(trace, frame.function), *module = trace_text(trace, frame.module);
    ScriptRuntime runtime = script_runtime_of(module);
    if (runtime == RUNTIME_PYTHON)
        return pattern_matches("gc_collect*,take_gil*,PyCOND_*,*lock*acquire*", function) ? LAYER_RUNTIME
                                                                                          : LAYER_INTERPRETER;
    if (!runtime && !text_starts_with(module, "perf-"))
        return pattern_matches("libc.so*,libpthread*,libjli.so,libjava.so,java,libuv.so*", module) ? LAYER_RUNTIME
                                                                                                   : LAYER_OTHER;
    if (pattern_matches(
            "Interpreter,call_stub,StubRoutines*,?table stub,I2C/C2I*,BytecodeHandler:*,Builtin*Handler,Builtin*Trampoline*,"
            "Builtin*Baseline*,Builtin*CEntry*,Builtin*JSEntry*,Builtin*Call*,Builtin*Construct*,Builtin*LoadIC*,Builtin*StoreIC*",
            function))
        return LAYER_INTERPRETER;
    return runtime || text_starts_with(function, "Builtin:") ? LAYER_RUNTIME : LAYER_OTHER;
}
