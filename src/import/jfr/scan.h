/* One walk over the events of a chunk, which touches nothing shared. It finds the constants, counts the events, and
 * decodes the fields that are wanted into records. */
#pragma once

#include "import/jfr/chunk.h"

/* A handler names its fields by the slots before SLOT_COUNT. Any event may have the others. */
typedef enum {
    SLOT_CLASS,
    SLOT_SIZE,
    SLOT_AMOUNT,
    SLOT_TEXT,
    SLOT_OTHER_TEXT,
    SLOT_THREAD,
    SLOT_ADDRESS,
    SLOT_COUNT,
    SLOT_START = SLOT_COUNT,
    SLOT_DURATION,
    SLOT_OWN_THREAD,
    SLOT_STACK,
    ALL_SLOTS
} Slot;

typedef struct JfrReader JfrReader;
typedef struct JfrEvent JfrEvent;

/* A kind of event that fills a table. */
typedef struct {
    const char *name;
    Parts parts; /* it is read if any of these is wanted */
    void (*take)(JfrReader *reader, const JfrEvent *event);
    const char *fields[SLOT_COUNT];
    bool needs_thread;
} JfrHandler;

/* Each list ends in a handler with no name. */
extern const JfrHandler jfr_jvm_handlers[], jfr_sample_handlers[], jfr_wait_handlers[], jfr_memory_handlers[],
    jfr_throw_handlers[];

/* A record is some words: these, then those of its handler, and for a payload its offset in the chunk and its size. A
 * word has a number, the id of a constant, or the number of a string of the scan. */
enum {
    WORD_TYPE,
    WORD_START,
    WORD_DURATION,
    WORD_THREAD,
    WORD_STACK,
    USUAL_WORDS,
    MOST_WORDS = USUAL_WORDS + SLOT_COUNT + 2
};

/* How the events of one type are decoded. */
typedef struct {
    const JfrType *type; /* NULL if the chunk has no such event */
    const JfrHandler *handler;
    int64_t count;
    bool is_read, is_recorded, is_setup, needs_thread;
    uint8_t word_count;
    uint8_t words[ALL_SLOTS];
    const JfrField *fields[ALL_SLOTS]; /* NULL where the event lacks one */
    uint8_t *targets;                  /* by field: its word, or MOST_WORDS */
    uint32_t field_count;              /* up to the last that is wanted */
    uint32_t leading_count;            /* of those: the plain integers at the start */
} Plan;

/* Events in a row that are of one thread. Ticks count from the chunk's start. */
typedef struct {
    uint64_t thread_id;
    int64_t first_ticks, last_ticks;
    int64_t threadless; /* how many of them need a thread, in case there is none of that id */
} ThreadRun;

/* An event that is needed before the others. */
typedef struct {
    const JfrType *type;
    Bytes body;
} SetupEvent;

/* What a pass wants. */
typedef struct {
    Parts parts;
    bool wants_payloads; /* of all events */
} ScanRequest;

typedef VEC(uint64_t) WordVec;

typedef struct {
    Chunk chunk;
    ScanRequest request;
    Plan *plans;      /* by type */
    WordVec records;  /* of the worker's own arena, and used again for its next chunk */
    Interner strings; /* as they lie in the file */
    VEC(ThreadRun) runs;
    VEC(SetupEvent) setup;
    int64_t short_events, unknown_events;
} Scan;

/* All but `records` comes from a new arena, which is `chunk.arena`. */
void jfr_scan(Arena *arena, const ChunkHeader *header, ScanRequest request, Scan *scan);
