/* The state of one pass over the traces of a host. Their packets are listed first. Then all streams are merged by time:
 * on the first pass once to learn threads and images, which a state dump tells only after their first events, and then
 * on any pass to deliver the events. */
#pragma once

#include <stdatomic.h>

#include "decode/pass/pass.h"
#include "import/ctf/ctf.h"
#include "import/ctf/program.h"
#include "model/clock.h"
#include "model/modules.h"
#include "model/readings.h"
#include "model/sched.h"

typedef struct Reader Reader;
typedef struct Stream Stream;
typedef struct Class Class;

enum { MOST_ARGUMENTS = 6 };

/* The event in hand of a stream. */
typedef void Handler(Reader *reader, Stream *stream, const Event *event);

/* What Weft makes of the events of a name. A module's list of these ends in a zeroed one. */
typedef struct {
    const char *name;                      /* without its provider; a `*` stands for any text, which is the label */
    const char *arguments[MOST_ARGUMENTS]; /* fields of the payload; `a|b` for either */
    Parts parts;                           /* for which `take` is called */
    Handler *take, *learn;                 /* either may be NULL */
} Meaning;

extern const Meaning thread_meanings[], kernel_meanings[], block_meanings[], function_meanings[], image_meanings[],
    reuse_meanings[];

typedef struct {
    uint8_t slot;
    bool of_thread;
    Str name;
} CounterContext;

/* An event class, compiled when its first event is met. A kernel's are compiled at once, for other cores to decode. */
struct Class {
    Program program;
    uint8_t pid_namespace_slot;
    uint8_t tid_slot, pid_slot, cpu_slot, payload_slot; /* 0 for none, and that slot holds nothing of use */
    bool wanted, needs_thread, can_be_plain;            /* see skim.h */
    uint32_t type;                                      /* NONE until class_meet() */
    EventTypeKey key;
    Handler *take, *learn;
    const BitField *procname, *embedded, *arguments[MOST_ARGUMENTS];
    Str label;
    VEC(CounterContext) counters;
    FlatLayout flat;
};

typedef struct {
    Metadata metadata;
    uint32_t id;
    const Blob *blob;
    VEC(struct StreamKind *) kinds; /* by stream class */
    bool is_kernel, is_readable;
    bool has_begun; /* learning has met an event of it */
    int64_t pid;    /* of a trace of one process, or NULL_INT */
    unsigned pointer_size;
} Source;

/* A stream class, compiled. */
typedef struct StreamKind {
    Source *source;
    uint64_t id;
    FlatLayout flat; /* up to the stream's context */
    ShortHeader header;
    Clock clock;       /* from ticks, plus `offset_ticks`, to nanoseconds since the origin */
    int64_t origin_ns; /* is added to that */
    uint64_t offset_ticks;
    Map declared;              /* event classes by id */
    _Atomic(Class *) *classes; /* by a small id, for speed and for other cores; NULL until met */
    size_t class_count;
    VEC(Class *) compiled; /* as `declared` numbers them */
    uint32_t number;       /* among those of all sources */
} StreamKind;

typedef struct {
    const uint8_t *at;
    uint64_t content_bits;
    StreamKind *kind;
    bool is_cut, ends_in_loss;
    int64_t start_ts, next_start_ts; /* the latter is TS_LIMIT for a file's last */
} Packet;

/* A file, which is a run of events in time order. */
struct Stream {
    int64_t ts; /* these three are of the event in hand */
    Class *class;
    uint64_t event_at;
    BitWalk walk;
    StreamKind *kind;
    int64_t floor_ts, ceiling_ts; /* between which the packet's next event must lie */
    uint16_t cpu;
    uint32_t utid; /* that `tid` and `pid` meant last time, or NONE */
    uint64_t tid, pid;
    uint8_t procname[16];
    const Blob *file;
    const uint8_t *released; /* up to here */
    Source *source;
    VEC(Packet) packets;
    size_t next_packet;
    uint64_t slots[BIT_SLOT_COUNT];
};

/* The system calls of a thread, or the interrupts of a core. */
typedef struct {
    uint32_t track_plus_1;
    uint32_t open_count; /* these two stand in for a track where only health is wanted */
    int64_t last_ts;
} KernelTrack;

typedef struct {
    uint32_t utid; /* that runs, or NONE */
    uint32_t interrupt_depth;
    KernelTrack interrupts;
} Core;

typedef struct {
    Str system_call; /* that it is in, or STR_NULL */
    uint32_t function_track_plus_1;
    KernelTrack calls;
    bool is_exiting;
    const Stream *last_stream; /* that it wrote to */
} ThreadState;

/* A running total, and the stretch of it that has not been written yet. */
typedef struct {
    int64_t start_ts, last_ts;
    uint64_t start_value, last_value;
    uint32_t utid;
    uint16_t cpu;
    Str name;
    uint64_t owner; /* its thread or its core */
    double sum;     /* of its steps */
} Total;

typedef struct {
    CounterStep step;
    uint32_t total;
} TotalStep;

/* An image of a state dump, which waits until it is known which process had the pid. */
typedef struct {
    int64_t pid, ts;
    Module module;
} DumpedImage;

/* The entry or exit of a function, where the trace does not say on which thread. */
typedef struct {
    int64_t ts;
    uint32_t utid; /* that stands for all the threads of its process */
    Str name;      /* STR_NULL for an exit of the fast form */
    uint16_t cpu;
    bool is_exit;
} LooseCall;

/* What learning has seen of the latest owner of a pid. */
typedef struct {
    int64_t dump_ts, library_base;
    Str name, registered; /* the latter is when a trace of one process says that it met the tracer */
} PidOwner;

struct Reader {
    Pass *pass;
    Trace *trace;
    Arena *arena;
    Source *sources;
    VEC(Stream *) streams;
    bool is_surveying, has_kernel;
    bool only_counts_slices; /* for their health, which is so only if all traces are a kernel's */
    int64_t offset_ns;       /* from the origin to the trace's timeline */
    int64_t kernel_end_ts;
    Str call_category, interrupt_category; /* once there is one */
    VEC(Core) cores;
    VEC(ThreadState) threads;
    SchedBuilder sched;
    Map labels;         /* names of interrupts */
    Map function_names; /* by process and address */
    VEC(LooseCall) loose_calls;
    VEC(DumpedImage) dumped;
    Map dumped_indexes;   /* by pid and base */
    VEC(IndexVec) images; /* rows of `module` by process */
    uint32_t listed_images;
    Map unloaded;      /* rows of `module` */
    Map owner_indexes; /* by pid */
    VEC(PidOwner) owners;
    Map requests, devices; /* open block requests; names of disks */
    Map total_indexes;
    VEC(Total) totals;
    VEC(TotalStep) steps;
    uint32_t kind_count;
};

/* classes.c. The first parses and checks the metadata, and raises as metadata_parse() does. */
void source_describe(Reader *reader, Source *source);
Class *class_compile(Reader *reader, StreamKind *kind, uint64_t id);
void source_compile_classes(Reader *reader, const Source *source);
/* Gives it its type, at its first event. */
void class_meet(Reader *reader, Class *class);
/* Whether any event class needs the streams to be read for learning. */
bool source_has_survey_events(const Source *source);

/* packets.c. Lists the packets of the source's streams, and notes what was lost between them. */
void packets_survey(Reader *reader, Source *source);
/* Reads a packet's header and context into the walk's slots. */
bool packet_enter(const StreamKind *kind, BitWalk *walk);

/* merge.c */
void streams_merge(Reader *reader);

/* dotnet.c. Gives a type of the .NET runtime a Layout. */
void dotnet_describe(Reader *reader, const Source *source, Class *class, EventTypeKey *type);

/* threads.c */
uint32_t threads_find(Reader *reader, int64_t pid, int64_t tid, int64_t ts);
uint32_t threads_of_event(Reader *reader, Stream *stream);
void threads_name(Reader *reader, uint32_t utid, Bytes name);
void threads_finish(Reader *reader);

/* reuse.c. For the first event of a trace, while learning. */
void reuse_meet_source(Reader *reader, const Stream *stream, int64_t ts);
/* For an image of a state dump, while learning. */
void reuse_meet_image(Reader *reader, int64_t pid, Module module, int64_t ts);

/* images.c. The row of `module` that lay at an address at a time, or NONE. */
uint32_t image_at(Reader *reader, uint32_t upid, int64_t ts, uint64_t address);
/* Once learning has ended. */
void images_note_dumped(Reader *reader);

/* loose_calls.c */
void loose_calls_pair(Reader *reader);

/* kernel.c. Ends the system calls and interrupts that are still under way. */
void kernel_slices_finish(Reader *reader);

/* block.c. Names the disks of the rows of `io` from this one on: the state dump may come after some. */
void block_finish(Reader *reader, uint32_t first_row);

/* counters.c */
void counters_describe(Reader *reader, Class *class);
void counters_take(Reader *reader, const Stream *stream, const Event *event);
void counters_finish(Reader *reader);

static inline int64_t kind_ts(const StreamKind *kind, uint64_t ticks) {
    int64_t ns = clock_ts(&kind->clock, ticks + kind->offset_ticks) + kind->origin_ns;
    return MIN(MAX(ns, 0), TS_LIMIT);
}

static inline Core *reader_core(Reader *reader, uint16_t cpu) {
    while (UNLIKELY(reader->cores.count <= cpu)) *VEC_ADD(reader->arena, &reader->cores) = (Core){NONE};
    return &reader->cores.at[cpu];
}

static inline ThreadState *reader_thread(Reader *reader, uint32_t utid) {
    return VEC_AT(reader->arena, &reader->threads, utid);
}

/* NULL_INT if neither the event in hand nor its trace has one. */
/* Processes in different containers may have one pid at the same time. So while a trace is read, a pid has its
 * namespace in its upper half, unless that is the machine's own. threads_finish() takes it off. */
static inline int64_t stream_pid(const Stream *stream) {
    const uint64_t machine_namespace = 0xeffffffc;
    const Class *class = stream->class;
    if (!class->pid_slot) return stream->source->pid;
    uint64_t pid = stream->slots[class->pid_slot],
             space = class->pid_namespace_slot ? stream->slots[class->pid_namespace_slot] : machine_namespace;
    return (int64_t)(space == machine_namespace ? pid : (space & INT32_MAX) << 32 | (uint32_t)pid);
}

/* An argument of the event in hand; NULL_INT if it has none, or it is no integer. */
static inline int64_t stream_int(const Stream *stream, unsigned argument) {
    const BitField *field = stream->class->arguments[argument];
    return field && field->kind <= BITS_BOOL ? (int64_t)stream->slots[field->slot] : NULL_INT;
}

/* The bytes of a field that has a slot: text, or an array of bytes. Empty for NULL or any other. */
static inline Bytes stream_bytes(const Stream *stream, const BitField *field) {
    if (!field || field->kind < BITS_STRING || field->kind > BITS_ARRAY) return (Bytes){0};
    if (field->kind == BITS_ARRAY && (field[1].kind > BITS_INT || field[1].bits != 8 || field[1].align_mask != 7))
        return (Bytes){0};
    uint64_t at = stream->slots[field->slot] / 8, size = stream->walk.at / 8 - at;
    if (field->kind != BITS_STRING)
        size = MIN(size, field->from_slot ? stream->slots[field->from_slot] : field->length);
    const uint8_t *start = stream->walk.packet + at;
    return (Bytes){start, field->kind <= BITS_TEXT ? strnlen((const char *)start, size) : size};
}

static inline Bytes stream_text(const Stream *stream, unsigned argument) {
    return stream_bytes(stream, stream->class->arguments[argument]);
}
