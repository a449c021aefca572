/* The state of one pass over a Chrome trace. */
#pragma once

#include "decode/linux_kernel.h"
#include "decode/v8_profile.h"
#include "import/chrome/batch.h"

/* A thread, as the events name it. */
typedef struct {
    int64_t pid, tid;
    uint32_t utid, upid, track; /* the last is NONE until needed */
    Span seen;
} Owner;

/* The members of a document beside its events. */
typedef struct {
    Bytes samples, stack_frames, system_events;
} Extras;

typedef struct {
    Pass *pass;
    Trace *trace;
    Json json; /* at what comes next */
    int64_t offset_ns;
    uint32_t args_type;
    Kernel *kernel;
    Map owner_indexes;
    VEC(Owner) owners;
    uint32_t last_owner;
    Span seen; /* by what has no owner */
    int64_t event_count;
    Text scratch, name;
    Map profile_indexes;
    VEC(V8Profile *) profiles;
    VEC(Bytes) sample_events; /* which wait for the stack frames */
    VEC(Extras) extras;       /* by document */
    size_t reread_bytes;
} Reader;

/* events.c. `strs` has the trace's string + 1 for each of the batch's texts, or 0 until it is needed. */
void events_take(Reader *reader, const Batch *batch, IndexVec *strs);
/* By the members `pid` and `tid` of an object, whatever they are. It holds until the next call. */
Owner *owner_of_text(Reader *reader, Bytes object);

/* samples.c */
void profile_event_take(Reader *reader, const Owner *owner, Bytes name, Bytes id, Bytes args);
void samples_finish(Reader *reader);

static inline Str reader_intern(Reader *reader, Bytes value) {
    return json_intern(&reader->trace->strings, &reader->scratch, value);
}

/* A number is itself, also in quotes or in hexadecimal. Other text is told apart from all likely numbers. */
uint64_t reader_id(Reader *reader, Bytes value);
