/* The state of one pass over trace.dat. */
#pragma once

#include "decode/linux/function_graph.h"
#include "decode/pass/text_events.h"
#include "import/trace_dat/pages.h"

/* What this pass has worked out for the records of one format. */
typedef struct {
    const EventFormat *format; /* NULL until one has come */
    uint32_t type;
    bool is_wanted; /* as an Event */
    TracepointField tid;
    TracepointField subject; /* a message's text, a function, or a stack's frames */
    TracepointField caller, depth, call_time, return_time, frame_count;
} RecordKind;

/* What the kernel last knew of a tid. Either may be missing. */
typedef struct {
    Bytes name;
    int64_t pid;
} SavedTask;

/* Records of one thread that follow each other in a buffer. */
typedef struct {
    int64_t first_ts, last_ts;
    int32_t tid;
} ThreadRun;

/* A buffer that is being read. */
typedef struct {
    PageWalk walk;
    uint16_t cpu;
    uint32_t context;  /* that names its instance, or NONE for the main one */
    size_t run;        /* 1 + the ThreadRun that its next record may extend, or 0 */
    int64_t last_ts;   /* NULL_INT before its first record */
    size_t last_event; /* 1 + where its last record is in `events`, or 0 */
    const uint8_t *released;
} Stream;

typedef struct {
    Pass *pass;
    DatFile dat;
    Kernel *kernel;
    TextEvents events;
    TracepointReader tracepoints;
    FunctionGraph graph;
    KernelSymbols symbols;
    Map task_indexes; /* by tid */
    VEC(SavedTask) tasks;
    VEC(RecordKind) kinds; /* by id */
    Map first_streams;     /* by core and type; only where there are several instances */
    bool has_instances;
    VEC(Stream) streams;
    VEC(ThreadRun) runs;
} Reader;

static inline int64_t ticks_to_ns(const DatFile *dat, uint64_t ticks) {
    unsigned __int128 ns = dat->tick_factor ? (unsigned __int128)ticks * dat->tick_factor >> dat->tick_shift : ticks;
    return ns > TS_LIMIT ? TS_LIMIT : (int64_t)ns;
}

/* records.c */
void records_begin(Reader *reader);
/* Takes the record that the stream's walk is at. */
void record_take(Reader *reader, Stream *stream, int64_t ts);
void records_finish(Reader *reader);
