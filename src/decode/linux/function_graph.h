/* The lines of the function_graph tracer, which draws the kernel's calls as C code, with each one's duration. */
#pragma once

#include "decode/linux/ftrace_line.h"

/* `time | cpu) task-tid | flags | duration | call`, of which any column may be left out. The `name` that it gives is
 * `funcgraph_entry` or `funcgraph_exit`, as trace-cmd has them; `funcgraph_switch`; that of an event which is drawn as
 * a comment; or empty. What the line lacks is NULL_INT, NO_TID or NULL_U16. */
bool graph_line_parse(Bytes text, FtraceLine *line);

typedef struct GraphCall GraphCall;
typedef struct GraphStack GraphStack;

/* Ready for use once `kernel` and the arena of `stack_indexes` are set. */
typedef struct {
    Kernel *kernel;
    int64_t offset_ns;
    Map stack_indexes;
    VEC(GraphStack) stacks;
    IndexVec core_stacks_plus_1; /* the one that each core is in */
    VEC(GraphCall) calls;
} FunctionGraph;

/* Takes a line whose name starts with `funcgraph_`, and fills in its tid and its time where it has none. With no times,
 * each thread's calls are laid end to end. False if its text is no call. */
bool graph_take(FunctionGraph *graph, FtraceLine *line);

/* The entry to a function, the exit from it, or both. */
typedef struct {
    Bytes name;    /* may be empty for an exit */
    int64_t dur;   /* may be NULL_INT */
    size_t indent; /* which grows with the depth */
    bool enters, exits;
} GraphStep;

/* As graph_take(), for a reader that has the call in fields. Of the line, it needs only the time, core and tid. */
void graph_step(FunctionGraph *graph, FtraceLine *line, GraphStep step);

/* Gives the calls to the kernel. */
void graph_finish(FunctionGraph *graph);
