/* The frames of JavaScript, Java and Python, as their runtimes name them in a perf map, and the frames of those
 * runtimes themselves. */
#pragma once

#include "model/stacks.h"

typedef enum { RUNTIME_NONE, RUNTIME_NODE, RUNTIME_JAVA, RUNTIME_PYTHON, RUNTIME_COUNT } ScriptRuntime;

/* The runtime that a program or library of this file name is. */
ScriptRuntime script_runtime_of(const char *module);

/* The parts of `JS:*name /path/a.js:2:22`, where the mark is the tier, and the place is that of the function. */
typedef struct {
    Bytes function, file; /* the latter may be empty */
    uint32_t line, column;
    bool is_optimised;
} V8Name;

/* False for a name of another kind. */
bool v8_name_split(Bytes name, V8Name *parts);

/* Sets a location's function, module, file and line from a name in a perf map, so that a function has one name however
 * it was compiled. Returns false, and changes nothing, for a name of another kind. */
bool script_name_parse(Trace *trace, Bytes name, Location *location);

/* For a frame that is not a script's. */
FrameLayer script_layer_of(const Trace *trace, StackFrame frame);
