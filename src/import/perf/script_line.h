/* The lines of `perf script`, with whichever fields it was told to print. */
#pragma once

#include "base/bytes.h"

/* `task pid/tid [cpu] seconds: period event: text`. What is absent is NULL_INT. */
typedef struct {
    Bytes task, event, text;
    int64_t pid, tid, cpu, ts, period;
} ScriptHead;

bool script_head_parse(Bytes line, ScriptHead *head);

/* `address function+offset (file)`. Those that are not known are empty. */
typedef struct {
    uint64_t address;
    Bytes function, file;
} ScriptFrame;

bool script_frame_parse(Bytes line, ScriptFrame *frame);

/* The same at the end of a head's text, which may have other numbers first. */
bool script_frame_find(Bytes text, ScriptFrame *frame);
