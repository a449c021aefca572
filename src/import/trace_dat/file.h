/* The parts of a trace.dat file, which are the same for both versions once they have been found. */
#pragma once

#include "base/inflater.h"
#include "decode/linux/tracepoint.h"
#include "decode/linux/tracing_data.h"

/* In version 7, a section has the id of the option that points to it. */
typedef enum {
    OPTION_END = 0,
    OPTION_DATE = 1,
    OPTION_CORE_STATS = 2,
    OPTION_BUFFER = 3,
    OPTION_CLOCK = 4,
    OPTION_UNAME = 5,
    OPTION_OFFSET = 7,
    OPTION_CORE_COUNT = 8,
    OPTION_TICK_RATE = 14,
    OPTION_PAGE_FORMAT = 16,
    OPTION_FTRACE_FORMATS,
    OPTION_EVENT_FORMATS,
    OPTION_KALLSYMS,
    OPTION_PRINTK,
    OPTION_TASK_NAMES,
    OPTION_TEXT_BUFFER,
    OPTION_PIDS = 32, /* from the trace-cmd of gpuvis: a line of `tid pid` for each task */
    /* These two are Weft's own, for the files of rewrite.c. */
    OPTION_CUT_BUFFER = 0x5746, /* the buffer before it lacks its end */
    OPTION_FIRST_VERSION,       /* that of the file which was rewritten */
} OptionId;

typedef struct {
    uint16_t id;
    Bytes text;
} TextOption;

/* The pages of one core in one instance, or the text of a latency tracer. */
typedef struct {
    Bytes instance; /* its name, which is empty for the main one */
    Bytes bytes;    /* if it is compressed: a count of chunks, the chunks, and perhaps more */
    uint32_t page_size;
    uint16_t cpu;
    bool is_text, is_compressed, is_cut;
} Buffer;

/* What the events of `ftrace` itself are for. */
typedef enum { ROLE_NONE, ROLE_MESSAGE, ROLE_PRINTK, ROLE_FUNCTION, ROLE_ENTRY, ROLE_EXIT, ROLE_STACK } EventRole;

typedef struct {
    const FormatText *text;
    const Tracepoint *tracepoint; /* NULL until a record needs it */
    EventRole role;
} EventFormat;

typedef struct {
    Arena *arena;
    const Blob *blob;
    TracingData data;
    Bytes compression; /* its name */
    Inflater *inflater;
    unsigned long_size;       /* the kernel's */
    VEC(EventFormat) formats; /* by id */
    Bytes kallsyms, printk_formats, task_names, clock;
    VEC(TextOption) options;
    uint32_t core_count;
    uint32_t tick_factor, tick_shift; /* to nanoseconds; the factor is 0 if the file gives none */
    VEC(Buffer) buffers;
    uint64_t buffer_bytes; /* of all that are not compressed */
    const char *cut;       /* how the file is cut short, or NULL */
    int64_t damaged;       /* how many of its parts make no sense */
} DatFile;

/* file.c. Returns why no events can be read, or NULL. */
const char *dat_open(DatFile *dat, Arena *arena, const Blob *blob);

/* Returns why a file has no events. */
const char *dat_emptiness(const DatFile *dat);

/* Returns the format of a record, or NULL if the file has none for it. */
const EventFormat *dat_format(DatFile *dat, Bytes record);

/* parts.c */
void dat_take_part(DatFile *dat, OptionId id, Cursor *in);
/* For the options that mean the same in both versions. */
void dat_take_option(DatFile *dat, uint16_t id, Cursor body);
/* Takes the name in brackets from a list of clocks. */
void dat_take_clock(DatFile *dat, Bytes list);
/* The offset and the size are the file's claims. */
void dat_add_buffer(DatFile *dat, Buffer buffer, uint64_t offset, uint64_t size);
/* Takes a compressed piece with the two sizes before it, and replaces `plain` with it. False if it is not whole. */
bool dat_take_compressed(DatFile *dat, Cursor *in, Text *plain);

static inline Cursor dat_cursor_at(const DatFile *dat, uint64_t offset) {
    Cursor in = cursor_of(dat->blob->bytes);
    cursor_skip(&in, offset);
    return in;
}

static inline uint64_t dat_uint(const DatFile *dat, Cursor *in, size_t size) {
    return tracing_uint(&dat->data, in, size);
}

/* Returns the name of a task, a system or an instance, cut to the length of the longest file name. */
static inline Bytes dat_name(Bytes name) { return (Bytes){name.at, MIN(name.size, 255u)}; }

static inline void dat_note_cut(DatFile *dat, const char *how) {
    if (!dat->cut) dat->cut = how;
}

/* version_6.c and version_7.c. Each reads what follows the start that they share. */
void dat_read_version_6(DatFile *dat, Cursor in);
void dat_read_version_7(DatFile *dat, Cursor in);

/* core_stats.c */
typedef struct {
    int64_t overwritten, dropped; /* events, in all buffers */
    IndexVec busy_cores;          /* of the main instance: those that had events */
} CoreStats;

CoreStats dat_core_stats(const DatFile *dat);
