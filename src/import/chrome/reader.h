/* The state of one pass over a Chrome trace. */
#pragma once

#include "decode/chrome/exported_lanes.h"
#include "decode/chrome/v8_profile.h"
#include "decode/linux/kernel.h"
#include "import/chrome/batch.h"

/* A thread, as the events name it. */
typedef struct {
    int64_t pid, tid;
    uint32_t utid, upid, track; /* the last is NONE until needed */
    Span seen;
    ExportedLane *lane; /* in Weft's own export, else NULL; `utid` is then the lane's, and may be NONE */
} Owner;

typedef struct {
    Str name, label, spelled_pid; /* the last, if its pid is text */
    size_t last_document;         /* that had an event of it, from 1 */
} ProcessNames;

/* The members of a document beside its events. */
typedef struct {
    Bytes samples, stack_frames, system_events;
} DocumentMembers;

typedef struct {
    Pass *pass;
    Trace *trace;
    Json json; /* at what comes next */
    int64_t offset_ns;
    uint32_t args_type;
    Kernel *kernel;
    Map owner_indexes;
    VEC(Owner) owners;
    uint32_t last_owner;             /* NONE at the start of a document */
    uint32_t last_slice;             /* that was begun, if no end came after it; else NONE */
    Map upids;                       /* by pid: its latest holder */
    VEC(ProcessNames) process_names; /* by upid */
    int64_t reused_pids;
    size_t document;   /* the one being read, from 1 */
    int64_t origin_us; /* of times that are too large for nanoseconds, and on no known clock */
    ExportedLanes *drawn;
    Span seen; /* by what has no owner */
    int64_t event_count;
    Text scratch, name;
    Map profile_indexes;
    VEC(V8Profile *) profiles;
    VEC(Bytes) sample_events;    /* which wait for the stack frames */
    VEC(DocumentMembers) extras; /* by document */
    size_t reread_bytes;
} Reader;

/* events.c. `strs` has the trace's string + 1 for each of the batch's texts, or 0 until it is needed. */
void events_take(Reader *reader, const Batch *batch, IndexVec *strs);

/* owners.c. An owner holds until the next is asked for. With no tid it is the thread whose tid is the pid. An id that
 * is text becomes the name. */
Owner *owner_find(Reader *reader, int64_t pid, int64_t tid);
/* By the members `pid` and `tid` of an object, whatever they are. */
Owner *owner_of_text(Reader *reader, Bytes object);
void metadata_take(Reader *reader, Bytes event, Bytes name, Bytes args);
void owners_finish(Reader *reader);

/* times.c. times_start() starts the source's clock. reader_far_ns() is for a `ts` past TS_LIMIT, and gives INT64_MAX if
 * that cannot be brought within it. */
void times_start(Reader *reader);
/* Once a trace that was read early is whole. */
void times_learn_end(Reader *reader);
int64_t reader_far_ns(const Reader *reader, Bytes ts);

/* samples.c */
void profile_event_take(Reader *reader, const Owner *owner, Bytes name, Bytes id, Bytes args);
void samples_finish(Reader *reader);

static inline Str reader_intern(Reader *reader, Bytes value) {
    return json_intern(&reader->trace->strings, &reader->scratch, value);
}

/* A number is itself, also in quotes or in hexadecimal. Other text is told apart from all likely numbers. */
uint64_t reader_id(Reader *reader, Bytes value);
