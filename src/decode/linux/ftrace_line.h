/* The parts of one line of ftrace. */
#pragma once

#include "decode/linux/kernel.h"

typedef struct {
    Bytes task, name, text;
    int64_t ts, pid; /* the latter may be NULL_INT */
    int32_t tid;
    uint16_t cpu;
    bool in_interrupt;
    bool is_relative; /* its time counts from the start of the trace */
} FtraceLine;

/* `task-tid (pid) [cpu] flags seconds: name: text`, where the pid and the flags may be left out. */
bool ftrace_line_parse(Bytes text, FtraceLine *line);

/* `task-tid 2d.h1 15us+: name: text`, as the latency tracers print it: the core, the flags and the time. */
bool ftrace_latency_line_parse(Bytes text, FtraceLine *line);

/* `task-tid`, with or without ` (pid)`. */
bool ftrace_task_parse(Bytes text, FtraceLine *line);

/* Tells the kernel what ftrace_task_parse() found. */
void ftrace_task_see(Kernel *kernel, int64_t ts, const FtraceLine *line);
