/* The state of one pass over a capture. */
#pragma once

#include "base/sort.h"
#include "decode/files/capture_file.h"
#include "decode/pass/pass.h"
#include "model/scope.h"

typedef struct {
    Str text;
    bool is_declared;
} Name;

/* Ids are arbitrary, so each gets a small number. */
typedef struct {
    Map numbers;
    VEC(Name) names;
} Names;

/* A thread of the game. */
typedef struct {
    uint32_t utid, upid;
    uint32_t zone_track, marker_track; /* NONE until needed */
    uint32_t next_of_os_thread;        /* another context of the same thread, or NONE */
    Span seen;
} Context;

typedef struct {
    Pass *pass;
    Trace *trace;
    Arena *arena;
    CaptureFile file;
    Clock clock;
    uint32_t upid; /* the first; those of the other inputs of a merge follow it */
    Map processes; /* by the number in a mark */
    Names context_names, zone_names, task_names;
    VEC(Context) contexts; /* by number */
    Map os_threads;        /* to a context's number */
    Span seen;             /* by records of no context */
} Reader;

/* names.c. An id that is not declared is named and noted at its first use. */
void names_declare(Reader *reader);
uint32_t names_add_unknown(Reader *reader, Names *names, uint32_t id);

/* zones.c: zones, markers and frames. */
void zones_read(Reader *reader);

/* scheduling.c. After the survey every id of a task event is known, so those can be read beside the zones, by a copy of
 * the reader that has an arena and contexts of its own. */
void task_events_survey(Reader *reader);
Reader task_reader_new(const Reader *reader);
void task_events_read(Reader *own);
void switches_read(Reader *reader);

static inline uint32_t names_number(Reader *reader, Names *names, uint32_t id) {
    uint32_t number = map_get(&names->numbers, 0, id);
    return LIKELY(number != NONE) ? number : names_add_unknown(reader, names, id);
}

/* Notes a sign of a context at some time. NULL for CAPTURE_NO_CONTEXT. It holds until the next call. */
static inline Context *reader_context(Reader *reader, uint32_t id, int64_t ts) {
    uint32_t number = id == CAPTURE_NO_CONTEXT ? NONE : names_number(reader, &reader->context_names, id);
    Context *context = number == NONE ? NULL : &reader->contexts.at[number];
    span_cover(context ? &context->seen : &reader->seen, ts);
    return context;
}

static inline int64_t reader_ts(const Reader *reader, uint64_t ticks) {
    return capture_ts(&reader->file, &reader->clock, ticks);
}

static inline uint32_t reader_process_count(const Reader *reader) { return (uint32_t)MAX(reader->processes.count, 1); }
