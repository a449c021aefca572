/* The state of one pass over a Perfetto trace. */
#pragma once

#include "decode/chrome/exported_lanes.h"
#include "decode/chrome/trace_event.h"
#include "decode/linux/kernel.h"
#include "decode/payload/payload.h"
#include "import/perfetto/packets.h"
#include "model/clock.h"
#include "model/frames.h"
#include "model/modules.h"
#include "model/samples.h"

enum { CLOCK_ID_WALL = 1, CLOCK_ID_MONOTONIC = 3, CLOCK_ID_RAW = 5, CLOCK_ID_BOOT = 6 };

/* These ids are each sequence's own. */
enum { FIRST_OWN_CLOCK = 64, OWN_CLOCKS = 64 };

typedef struct {
    int64_t ns, offset_ns; /* from this reading on, what to add to get the trace's clock */
} ClockLink;

typedef VEC(ClockLink) ClockLinkVec;

typedef struct {
    uint64_t ticks, tick_ns; /* the former is the last reading of one that counts in steps */
    int64_t offset_ns;
    bool counts_steps;
} OwnClock;

/* What each sample of a profiler stands for. */
typedef struct {
    Str kind;
    int64_t weight, dur; /* the latter is 0 if it is not stated */
} Timebase;

/* The packets of one writer, which may lean on those before them. */
typedef struct {
    uint32_t id;
    Map interned; /* by kind and id: a Str, or for what is a message, an index into `messages` */
    Map stacks;   /* by id: the rows of `stack`, and the names that they were made of */
    Map sums;     /* by track: an index into the reader's, for a counter that is written in steps */
    VEC(Bytes) messages;
    VEC(OwnClock) clocks;
    uint32_t clock;
    uint64_t track_uuid;
    uint32_t track;       /* of that uuid; NONE until it is needed */
    uint32_t own_track;   /* the last such that was a thread's, or NONE */
    Bytes event_defaults; /* a TrackEventDefaults */
    bool has_counters;    /* whether those name any that is kept */
    bool was_cleared;
    uint32_t utid;     /* from a thread descriptor, or NONE */
    int64_t step_ns;   /* what an event's step in microseconds adds to; NULL_INT if that was lost */
    Timebase timebase; /* of a PerfSample */
    Bytes stack_sample_defaults;
    int64_t last_ts; /* NULL_INT before the first */
    bool is_broken;  /* its state was lost, and has not been cleared since */
} Sequence;

/* What a descriptor says. */
typedef struct {
    uint64_t uuid, parent_uuid;
    Str name;
    uint32_t upid, utid; /* NONE if it has none of its own */
    uint32_t row;        /* of `track`; NONE until it is needed */
    Span seen;
    bool is_owned; /* it has taken its owner from its ancestors */
    bool is_thread, is_counter, is_thread_clock, adds_up, has_slices;
    double scale;
    Bytes mark;         /* of a lane of Weft's own export */
    ExportedLane *lane; /* made from that; else NULL */
} Track;

/* A packet that describes a process or a thread. */
typedef struct {
    Bytes body;
    uint32_t kind, sequence;
    uint32_t upid, utid; /* that it means; the latter may be NONE */
    uint32_t track;      /* NONE for the old kinds, which have none */
    uint32_t earlier;    /* the process or thread whose id it is the first to give to another, or NONE */
    uint64_t uuid;
    int64_t ts; /* NULL_INT if it has none */
} Owner;

/* A state that holds until the next on its track. */
typedef struct {
    int64_t ts;
    uint32_t row;     /* of `track` */
    SliceLabel label; /* with no name, it only ends the last */
} TrackValue;

/* A piece of a V8 profile, as JSON. */
typedef struct {
    int64_t ts;
    uint64_t id;
    uint32_t upid, utid;
    Bytes data;
} ProfilePiece;

/* A sample whose thread is not known until all packets have been read. */
typedef struct {
    Sample sample;
    int32_t tid; /* NO_TID if `sample` has its thread already */
} WaitingSample;

typedef struct {
    Pass *pass;
    Trace *trace;
    Kernel *kernel;
    uint32_t args_type;
    VEC(Bytes) units;
    uint32_t machine; /* whose packets are read; see packet_machine() */

    uint32_t clock; /* the trace's; 0 until a snapshot names one */
    VEC(Bytes) snapshots;
    Map link_indexes; /* by clock */
    VEC(ClockLinkVec) links;
    int64_t offset_ns;

    Map sequence_indexes;
    VEC(Sequence *) sequences;
    Sequence *sequence; /* of the packet being read */
    Map track_indexes;  /* by uuid */
    VEC(Track) tracks;
    VEC(Owner) owners; /* in the order of the file */
    size_t next_owner;
    Map owner_rows, current_owners; /* see owners.c */
    Map plain_names;                /* by what is named and the obfuscated name */
    VEC(double) sums;
    VEC(TrackValue) track_values;
    VEC(ProfilePiece) profile_pieces;
    VEC(WaitingSample) samples;
    Map symbol_indexes;           /* by module and address */
    VEC(StackFrame) stack_frames; /* by 1 + their location */
    VEC(Bytes) symbols;
    Payload payload;
    Map frame_indexes;      /* by cookie */
    VEC(Frame) frames;      /* with a pid in place of `upid` */
    Map tracepoint_indexes; /* by field of FtraceEvent */
    VEC(Bytes) tracepoints; /* the descriptors of those that the trace defines */
    Map joined_categories;
    Text name;
    VEC(Bytes) names; /* of the threads in a bundle */
    Span seen;
    int64_t event_count, unknown_events;
} Reader;

/* clocks.c. clocks_link() takes `snapshots`, and starts the source's clock. */
void clocks_link(Reader *reader);
void clocks_take_own(Reader *reader, Bytes snapshot);
int64_t clocks_global_ts(const Reader *reader, uint32_t clock, int64_t ns);

static inline bool us_are_time(int64_t us) { return us >= -TS_LIMIT / NS_PER_US && us <= TS_LIMIT / NS_PER_US; }

/* Call it once for each packet that has a time. */
static inline int64_t clocks_packet_ts(Reader *reader, const Packet *packet) {
    Sequence *sequence = reader->sequence;
    uint32_t id = packet->clock ? packet->clock : sequence->clock;
    if (id - FIRST_OWN_CLOCK >= sequence->clocks.count) return clocks_global_ts(reader, id, (int64_t)packet->ticks);
    OwnClock *clock = &sequence->clocks.at[id - FIRST_OWN_CLOCK];
    clock->ticks = packet->ticks + (clock->counts_steps ? clock->ticks : 0);
    return clock_shift((int64_t)(clock->ticks * clock->tick_ns) + clock->offset_ns, reader->offset_ns);
}

/* sequences.c. sequence_enter() sets `sequence`, and takes the packet's state. False if the packet needs state that
 * was lost. */
bool sequence_enter(Reader *reader, const Packet *packet);

static inline Str sequence_text(const Sequence *sequence, Interned kind, uint64_t id) {
    uint32_t text = map_get(&sequence->interned, kind, id);
    return text == NONE ? STR_NULL : text;
}

/* The name of an event. */
static inline Str sequence_name(Reader *reader, uint64_t id) {
    Str name = sequence_text(reader->sequence, INTERNED_NAME, id);
    if (UNLIKELY(!name)) pass_note(reader->pass, HEALTH_UNKNOWN_ID, 1, NULL);
    return name;
}

static inline Bytes sequence_message(const Sequence *sequence, Interned kind, uint64_t id) {
    uint32_t index = map_get(&sequence->interned, kind, id);
    return index == NONE ? (Bytes){0} : sequence->messages.at[index];
}

/* Adds a step in microseconds to the sequence's time. NULL_INT if the sum is not known, or is no time. */
int64_t sequence_step_ts(Reader *reader, int64_t step_us);

/* owners.c. Once clocks are linked, gives each of `owners` its rows. */
void owners_resolve(Reader *reader);
/* For a descriptor that is met in the second walk. */
void owner_enter(Reader *reader, const Packet *packet, int64_t ts);
/* The process, and the thread of a process, that an id means at this point of the file. */
uint32_t owner_process(Reader *reader, int64_t pid);
uint32_t owner_thread(Reader *reader, uint32_t upid, int64_t tid);
/* After tracks_finish(). */
void owners_date_reuse(Reader *reader);

/* tracks.c. The first two are for the first walk. */
void track_describe(Reader *reader, const Packet *packet);
void plain_names_take(Reader *reader, Bytes table);

enum { NAME_OF_SLICE = 4, NAME_OF_TRACK };

/* The name that a table in the trace gives for an obfuscated one, or else the same. */
static inline Str plain_name(const Reader *reader, uint32_t of, Str name) {
    uint32_t plain = reader->plain_names.count ? map_get(&reader->plain_names, of, name) : NONE;
    return plain == NONE ? name : plain;
}

/* Where the index of a uuid's track is kept. The track is made if it is new. */
uint32_t *track_index_at(Reader *reader, uint64_t uuid);

/* An index into `tracks`, of one that has an owner. One that nothing describes belongs to no known process. */
uint32_t track_of_uuid(Reader *reader, uint64_t uuid);
uint32_t track_of_thread(Reader *reader, uint32_t utid);
uint32_t track_of_process(Reader *reader, uint32_t upid);

/* Makes its row. If it has no name it takes this one. */
uint32_t track_place(Reader *reader, Track *track, Str name);

/* Once all tracks are described. */
ExportedLanes *tracks_read_marks(Reader *reader);

void tracks_finish(Reader *reader);

/* The few numbers that most events consist of, which can be found on any core. Absent ones are 0. */
typedef struct {
    uint64_t uuid, flow;
    uint32_t name, categories[2];
    uint8_t type, flow_roles;
    bool has_args;
    bool is_all; /* that the event has for us */
} Skim;

/* events.c. `ts` is NULL_INT if the packet has no time. */
void track_event_skim(Bytes event, Skim *skim);
void track_event_take(Reader *reader, const Packet *packet, const Skim *skim, int64_t ts);

/* legacy.c. Fills in `old` from a LegacyEvent; it already has its time and label. Returns the index of its track, which
 * may be another than `track`. */
uint32_t legacy_parse(Reader *reader, Bytes legacy, uint32_t track, TraceEvent *old);
/* Takes the phases that are no slices or flows, and returns false for the rest. */
bool legacy_take_other(Reader *reader, const Packet *packet, Track *track, const TraceEvent *old);
void legacy_profiles_finish(Reader *reader);

/* ftrace.c */
void ftrace_bundle_take(Reader *reader, Bytes bundle);

/* tracepoints.c. tracepoint_event_take() takes the field of an FtraceEvent that is its own message, and returns false
 * if that means nothing here. tracepoint_describe() takes a GenericEventDescriptor. */
bool tracepoint_event_take(Reader *reader, KernelEvent event, ProtoField body);
void tracepoint_describe(Reader *reader, Bytes descriptor);

/* generic_kernel.c */
void generic_kernel_take(Reader *reader, const Packet *packet, int64_t ts);

/* system.c. system_packet_take() passes over kinds that are not its own, and `ts` may be NULL_INT. */
void system_info_take(Reader *reader, Bytes info);
void system_packet_take(Reader *reader, const Packet *packet, int64_t ts);

/* A process's name from the first word of its command line; STR_NULL if that is empty. */
static inline Str program_name(Trace *trace, Bytes word) {
    Str name = word.size ? strings_add(&trace->strings, word) : STR_NULL;
    return word.size && word.at[0] == '/' ? path_file_name(trace, name) : name;
}

/* Includes kernel_finish(). */
void system_finish(Reader *reader);

/* stacks.c. The first is for the first walk. The others return a row of `stack`, or NONE. */
void module_symbols_take(Reader *reader, Bytes symbols);
uint32_t stack_of_id(Reader *reader, uint64_t id);
uint32_t stack_of_inline_frames(Reader *reader, Bytes frames);

/* timebase.c */
Timebase timebase_of(Reader *reader, Bytes defaults);

/* samples.c */
void perf_sample_take(Reader *reader, Bytes sample, int64_t ts);
void stack_sample_take(Reader *reader, Bytes sample, int64_t ts);
void streamed_samples_take(Reader *reader, Bytes samples);
/* After the last kernel event. */
void waiting_samples_add(Reader *reader);
