/* One reading of one recording, for some parts of the model. This is all that an importer and an analysis know of each
 * other: the importer declares event types and delivers events in time order; a listener is offered each type once, and
 * subscribes to those that it needs. The importer steps over events that nobody wants. */
#pragma once

#include "model/health.h"
#include "model/scope.h"
#include "model/slices.h"
#include "symbols/code_ranges.h"

/* Two events that begin and end a slice. The providers and the key may be NULL. */
typedef struct {
    const char *begin_provider, *begin, *end_provider, *end, *key;
} EventPair;

typedef VEC(EventPair) EventPairVec;

typedef struct {
    unsigned jobs;     /* as for a Pipeline */
    size_t unit_bytes; /* how much a thread decodes at a time; 0 for the tuned size */
    Progress progress;
    SymbolPlaces symbols;
    bool skips_debug_info; /* see SymbolSearch */
    EventPairVec pairs;
    const char *frame_slice; /* may be NULL; see frames_finish() */
} ReadOptions;

static inline size_t read_unit_bytes(const ReadOptions *options, size_t tuned_bytes) {
    return options->unit_bytes ? options->unit_bytes : tuned_bytes;
}

typedef void EventHandler(void *state, const Event *event);

typedef struct Subscription {
    EventHandler *handle;
    void *state;
    struct Subscription *next;
} Subscription;

typedef struct {
    void *self;
    void (*offer)(void *self, uint32_t type);
    void (*finish)(void *self); /* after the last event, before stacks are named; may be NULL */
} Listener;

typedef struct {
    Arena *arena; /* freed after the pass */
    Trace *trace;
    uint32_t source, source_count; /* the files that are read together */
    const Blob *blob;              /* of each of those */
    Parts parts;                   /* to build now; PART(BASE) marks the first pass */
    const ReadOptions *options;
    StackBuilder stacks;
    CodeRanges code; /* that the trace announces */
    Symbolizer symbolizer;
    SliceBuilder *slices; /* shared by all sources */
    VEC(Listener) listeners;
    VEC(Subscription *) subscriptions; /* by type */
    VEC(IntVec) gaps;                  /* by thread: when each stretch of lost events began */
    VEC(bool) offered;                 /* by type */
    const char *cut_stack_cause;       /* NULL unless a stack was cut; see truncated_stacks.h */
    Str cut_stack_root;
} Pass;

Pass *pass_new(Arena *arena, Trace *trace, uint32_t source, Parts parts, const ReadOptions *options,
               SliceBuilder *slices);

#define LISTENER(listen) void listen(Pass *pass);
#include "model/schema/tables.def"

/* Add listeners before the first type. */
void pass_listen(Pass *pass, Listener listener);
/* Handlers of a type are called in the order in which they subscribed. */
void pass_subscribe(Pass *pass, uint32_t type, EventHandler *handle, void *state);

uint32_t pass_add_type(Pass *pass, const EventTypeKey *key);
bool pass_wants_type(const Pass *pass, uint32_t type);

/* Whether events need their `context`. */
static inline bool pass_wants_contexts(const Pass *pass) {
    return pass->parts & (PART(EVENTS) | PART(SLICES) | PART(CONTENTION));
}

void pass_deliver(Pass *pass, const Event *events, size_t count);

/* Notes in `health` what any pass would find, on the first one only. */
void pass_note(Pass *pass, HealthKind kind, int64_t count, const char *detail);

/* As pass_note(), for any of the sources that are read together. */
void pass_note_in(const Pass *pass, uint32_t source, HealthKind kind, int64_t count, const char *detail);

/* One damaged stretch. `offset` is NULL_INT if it would not lead to a place in the user's file. */
void pass_note_damage(const Pass *pass, uint32_t source, int64_t offset);

/* Lets go of a part of the file that has been read, and reports progress. */
void pass_advance(const Pass *pass, const uint8_t *from, const uint8_t *to);

/* Counts the events that a thread, which may be NONE, lost between two times, and marks the gap. Call it before
 * delivering later events. */
void pass_note_loss(Pass *pass, uint32_t utid, int64_t from_ts, int64_t to_ts, int64_t count);

/* Only marks a gap, for a loss that is counted elsewhere and may or may not be of this thread. */
void pass_mark_gap(Pass *pass, uint32_t utid, int64_t from_ts);

/* Whether the thread lost events between two of its own, so that they may not belong together. */
bool pass_lost_between(const Pass *pass, uint32_t utid, int64_t from_ts, int64_t to_ts);

/* Marks a slice that has just ended as repaired, if its thread lost events meanwhile. `slice` may be NONE. */
void pass_mark_if_lost(Pass *pass, uint32_t slice);

/* On the first pass, sets the source's bounds to the times that were seen, and calls threads_settle(). */
void pass_set_bounds(Pass *pass, Span seen);

/* As pass_set_bounds(), and also sets the source's count of events, for records that are not rows of `event`. */
void pass_set_totals(Pass *pass, Span seen, int64_t record_count);

/* For a reader that finds the files of addresses itself, and not through `code`. After the last event. */
void pass_name_stacks(Pass *pass, FrameNamer *name, void *context);

/* Takes all its files out of the resident set. */
void pass_release(const Pass *pass);

void pass_finish(Pass *pass);

/* False where the part is read only for its health, so that rows which add nothing to that may be left out. */
static inline bool pass_wants_rows(const Pass *pass, Parts part) {
    return (pass->parts & (part | PART(HEALTH))) == part;
}
