/* The frames of JavaScript, Java and Python, as their runtimes name them in a perf map, and the frames of those
 * runtimes themselves. */
#pragma once

#include "model/stacks.h"

typedef enum { RUNTIME_NONE, RUNTIME_NODE, RUNTIME_JAVA, RUNTIME_PYTHON, RUNTIME_COUNT } ScriptRuntime;

/* The runtime that a program or library of this file name is. */
ScriptRuntime script_runtime_of(const char *module);

/* Sets a location's function, module, file and line from a name in a perf map, so that a function has one name however
 * it was compiled. Returns false, and changes nothing, for a name of another kind. */
bool script_name_parse(Trace *trace, Bytes name, Location *location);

/* For a frame that is not a script's. */
FrameLayer script_layer_of(const Trace *trace, StackFrame frame);
