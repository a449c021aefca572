/* The lines of `perf script`, with whichever fields it was told to print. Nothing in the text names the fields, but
 * perf prints them in a fixed order and pads each to a width of its own. */
#pragma once

#include "base/bytes.h"

/* The field by which a head is most surely told from other text. */
typedef enum { ANCHOR_NONE, ANCHOR_EVENT, ANCHOR_TIME } ScriptAnchor;

/* What one line cannot say of itself, and the first lines of a text say together. All false is a safe start. */
typedef struct {
    ScriptAnchor anchor;
    bool has_tids;            /* so a number after a task's name is no part of that, however it is padded */
    bool has_close_periods;   /* the padding is gone, and each head with no time has a tid and then a period */
    bool lacks_events;        /* so a word that ends in a colon is part of a task's name */
    bool has_tabs, has_files; /* frames start with a tab; they end in `(file)` */
    bool is_headless;         /* no field of a head was asked for */
    bool has_time_steps;      /* `--deltatime` */
} ScriptLayout;

/* `address function+offset (file)`. Those that are not known are empty. */
typedef struct {
    uint64_t address;
    Bytes function, file;
    bool ends_in_file, is_inlined;
} ScriptFrame;

/* `task pid/tid [cpu] mode date seconds: period event: text`. What is absent is NULL_INT or empty. */
typedef struct {
    Bytes task, event, text;
    Bytes system; /* of a tracepoint, whose `event` is `system:name` */
    int64_t pid, tid, cpu, ts, period;
    ScriptAnchor anchor;
    bool is_record;     /* `event` is what follows PERF_RECORD_ */
    bool is_local_time; /* `ts` is from the date, for lack of seconds */
    bool is_padded;     /* a field has just the form that perf gives it, which other text seldom has */
    bool has_frame;     /* `frame` came after `text`, as it does where no stack was recorded */
    ScriptFrame frame;
} ScriptHead;

/* script_head.c. With so many fields optional, any short line is a head: see what its `anchor` is. */
bool script_head_parse(const ScriptLayout *layout, Bytes line, ScriptHead *head);

/* script_frame.c */
bool script_frame_parse(Bytes line, ScriptFrame *frame);

/* Takes the frame off a head's `text`, which starts right after the field before it. */
void script_frame_take(ScriptHead *head);

/* Whether a line under a head tells more of that sample: its place in the source, registers, branches and the like. */
bool script_is_detail(Bytes line);

/* What `-F +srcline` prints under a frame. */
typedef struct {
    Bytes file; /* empty if it is not known */
    int64_t line;
    bool is_inlined;
} ScriptSource;

/* Returns false for any other line. */
bool script_source_parse(Bytes line, ScriptSource *source);

static inline bool is_hex_word(Bytes word) {
    for (size_t i = 0; i < word.size; i++)
        if ((uint8_t)(word.at[i] - '0') > 9 && (uint8_t)(word.at[i] - 'a') > 5) return false;
    return word.size - 1 < 16;
}

/* A task's name, an address and a weight have 16 columns. The address of code has a blank before those. */
enum { TASK_COLUMNS = 16, ADDRESS_WIDTH = 16, CODE_WIDTH = 17 };
