/* A walk over the text of `perf script`, which tells what each line is. */
#pragma once

#include "base/lines.h"
#include "import/perf/script_line.h"

typedef enum {
    SCRIPT_END,
    SCRIPT_HEAD,
    SCRIPT_FRAME,  /* a line that is where a frame would be; script_frame_parse() may yet refuse it */
    SCRIPT_SOURCE, /* of the frame before it */
    SCRIPT_BLANK,  /* ends a stack */
    SCRIPT_OTHER,  /* nothing that a sample or record is printed as */
} ScriptLineKind;

/* Ready for use once `lines` and `layout` are set. */
typedef struct {
    Lines lines;
    ScriptLayout layout;
    bool wants_sources; /* or else they are stepped over */
    bool is_under_head, is_under_frame;
    Bytes line;      /* in hand */
    ScriptHead head; /* if that is one */
    ScriptSource source;
} ScriptWalk;

/* Steps over comments, and over the details of a sample. */
ScriptLineKind script_walk_next(ScriptWalk *walk);

ScriptLayout script_layout_find(Bytes text);
