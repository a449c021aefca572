/* The parts of one line of ftrace. */
#pragma once

#include "decode/linux/kernel.h"

typedef struct {
    Bytes task, name, text;
    int64_t ts, pid; /* the latter may be NULL_INT */
    int32_t tid;
    uint16_t cpu;
    bool in_interrupt;
} FtraceLine;

/* `task-tid (pid) [cpu] flags seconds: name: text`, where the pid and the flags may be left out. */
bool ftrace_line_parse(Bytes text, FtraceLine *line);

/* `task-tid`, with or without ` (pid)`. */
bool ftrace_task_parse(Bytes text, FtraceLine *line);

/* Tells the kernel what ftrace_task_parse() found. */
void ftrace_task_see(Kernel *kernel, int64_t ts, const FtraceLine *line);
