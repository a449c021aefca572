/* What the parts of the JFR reader share. Chunks are scanned on all cores, and then read into the model one by one. */
#pragma once

#include "decode/pass/pass.h"
#include "import/jfr/java_names.h"
#include "import/jfr/scan.h"
#include "model/clock.h"
#include "model/java.h"
#include "model/threads.h"

/* What the recorder was told. Each is 0 where it is not known. */
typedef struct {
    int64_t sample_period_ns, native_period_ns, wall_period_ns;
    Str sample_kind;         /* the event that async-profiler took its samples by, if that is not time on a core */
    bool has_wall_samples;   /* async-profiler also samples threads that wait */
    bool has_cpu_samples;    /* beside those */
    bool has_usual_interval; /* it was not told how often to sample */
} JfrSettings;

typedef struct {
    int64_t ts;
    Str type, message;
    bool is_error_event, repeats;
} LastThrow;

/* The count of all throws so far, which the JVM tells once a second. */
typedef struct {
    int64_t ts, count;
    uint32_t upid;
} ThrowTotal;

struct JfrReader {
    Pass *pass;
    Trace *trace;
    uint32_t first_rows[TABLE_COUNT]; /* rows before these are another pass's */
    int64_t offset_ns, start_ts;
    uint32_t upid;
    JfrSettings settings;
    Text text; /* scratch */

    /* Of the chunk that is being read. */
    Chunk *chunk;
    Scan *scan;
    Str *texts_plus_1; /* by the number of a string of the scan */
    uint32_t source;
    Span seen;     /* as its header says */
    Span possible; /* for its events */
    Span covered;  /* by its events */

    /* jvm.c */
    Map first_java_ids; /* by process and tid */

    /* stacks.c */
    int64_t unknown_methods;
    Map locations;    /* by method, line and whether it was inlined */
    Map known_stacks; /* by the hash of their bytes, for as long as ids keep their meaning */
    VEC(StackFrame) frames;

    /* The files that fill tables. */
    Map collections; /* by process and id */
    VEC(LastThrow) last_throws;
    ThrowTotal first_total, last_total;
    bool has_throws, has_totals, has_native_samples;
    Str cpu, external, managed, cpu_clock;
    Map calls; /* what waits.c has made of names */
};

/* values.c. A struct, or a constant, whose fields are found by name. That is slow, and so for what is rare. */
typedef struct {
    const JfrType *type; /* NULL for none */
    Bytes bytes;
} JfrStruct;

static inline JfrStruct constant_struct(const Constant *constant) {
    return constant ? (JfrStruct){constant->type, constant->value} : (JfrStruct){0};
}

/* Returns the field, with `c` at its value; NULL if there is none. */
const JfrField *jfr_struct_seek(JfrStruct value, const char *name, Cursor *c);
/* Each of these gives NULL of its kind where the field is missing. */
int64_t jfr_struct_int(JfrStruct value, const char *name);
Constant *jfr_struct_constant(const JfrReader *reader, JfrStruct value, const char *name);
Str jfr_struct_text(JfrReader *reader, JfrStruct value, const char *name);

static inline const char *jfr_struct_string(JfrReader *reader, JfrStruct value, const char *name) {
    return trace_text(reader->trace, jfr_struct_text(reader, value, name));
}

/* Takes a string, or a constant that stands for a text. */
Str jfr_field_text(JfrReader *reader, const JfrField *field, Cursor *c);

/* A class or a method as Java writes it, the name of what has one, and else its fields as JSON. It may be NULL. */
Str jfr_constant_text(JfrReader *reader, Constant *constant);

/* stacks.c. Gives each stack of the chunk its row of `stack`, as its `meaning`. */
void jfr_stacks_take(JfrReader *reader, bool ids_are_kept);
/* Zeroed for NULL. */
JavaMethod jfr_method_take(JfrReader *reader, Constant *constant);

/* jvm.c. Sets `upid`, if the chunk names its process. */
void jvm_find(JfrReader *reader);
/* Finds the chunk's process and settings, and gives each thread its `row`. */
void jvm_set_up(JfrReader *reader);

/* event_types.c */
uint32_t jfr_event_type_declare(JfrReader *reader, const JfrType *type, bool *is_pool_shown);
/* Keeps the texts of the constants of those pools, for payloads. */
void jfr_constants_define(JfrReader *reader, const bool *is_pool_shown);

/* events.c */
void jfr_events_read(JfrReader *reader);

struct JfrEvent {
    int64_t ts, dur;
    uint32_t utid, stack;
    const Plan *plan;
    const uint64_t *record;
};

static inline uint64_t slot_word(const JfrEvent *event, Slot slot) { return event->record[event->plan->words[slot]]; }

static inline int64_t slot_int(const JfrEvent *event, Slot slot) {
    const JfrField *field = event->plan->fields[slot];
    return field && field->wire != WIRE_STRING ? (int64_t)slot_word(event, slot) : NULL_INT;
}

/* NULL_INT for one that no object or transfer can have. */
static inline int64_t slot_bytes(const JfrEvent *event, Slot slot) {
    enum { MOST_BITS = 44 };
    int64_t bytes = slot_int(event, slot);
    return (uint64_t)bytes >> MOST_BITS ? NULL_INT : bytes;
}

static inline Constant *slot_constant(const JfrReader *reader, const JfrEvent *event, Slot slot) {
    const JfrField *field = event->plan->fields[slot];
    return field && field->is_constant ? chunk_constant(reader->chunk, field->type, slot_word(event, slot)) : NULL;
}

Str jfr_slot_text(JfrReader *reader, const JfrEvent *event, Slot slot);
uint32_t jfr_slot_thread(const JfrReader *reader, const JfrEvent *event, Slot slot);

/* After the last chunk. */
void jfr_samples_finish(JfrReader *reader);
void jfr_memory_finish(JfrReader *reader);
void jfr_throws_finish(JfrReader *reader);
