/* The events that the sampler asks for, and the kernel's buffers for them. */
#pragma once

#include "base/map.h"
#include "record/linux/perf_open.h"

typedef enum {
    EVENT_CLOCK,
    EVENT_FAULT,
    EVENT_SOME_FAULTS, /* a sample for every FAULTS_A_SAMPLE */
    EVENT_WAKE,
    EVENT_WAIT, /* is not the kernel's; see wait_watch.h */
} EventRole;

enum { FAULTS_A_SAMPLE = 251 };

#define WAIT_EVENT_ID ((uint64_t)INT64_MAX)

typedef struct {
    const char *name;
    EventRole role;
    PerfAttributes attributes;
    Bytes format;  /* of a tracepoint */
    size_t tid_at; /* in its data: whom it wakes */
    VEC(int) descriptors;
    VEC(uint64_t) ids;
} PerfEvent;

typedef struct {
    int cpu, descriptor;
    struct perf_event_mmap_page *page; /* NULL unless mapped */
    size_t mapped_bytes, stack_bytes;  /* the latter of each sample's copy */
    VEC(int) writers;                  /* the clock events of other threads that write to it */
} Ring;

typedef struct {
    /* The first has the records that are no samples. If the rate is to change, it takes none itself, and the last five
     * have the switches, two early clocks and two late ones: a new period would not reach the events that threads have
     * inherited. One clock runs at a time. */
    VEC(PerfEvent) all;
    size_t listed_count; /* in the file, where those five count as the first */
    size_t clock;        /* which of those five takes the samples now */
    VEC(Ring) rings;
    size_t max_stack;    /* the most frames that the kernel lists */
    Map by_id;           /* indexes into `all` */
    const char *tracefs; /* its `events` folder; NULL without tracepoints */
} PerfEvents;

/* Every sample starts so, and every other record ends so. */
typedef struct {
    struct perf_event_header header;
    uint64_t id, ip;
    int32_t pid, tid;
    int64_t ns;
} SampleHead;

typedef struct {
    int32_t pid, tid;
    int64_t ns;
    uint64_t cpu, id;
} RecordTail;

static inline int64_t record_ns(const struct perf_event_header *record) {
    return record->type == PERF_RECORD_SAMPLE ? ((const SampleHead *)record)->ns
                                              : ((const RecordTail *)((const char *)record + record->size))[-1].ns;
}

/* False, once that has been told, if there are to be no samples. An attached session is recorded from here on. */
bool perf_events_open(Session *session, PerfEvents *events);

/* Goes from the early rate of samples to the late one, if there are two. */
void perf_events_slow_down(PerfEvents *events);

/* Hands over to the other clock of the same rate, if there is one. A stopped clock keeps what is left of its period, so
 * this moves the samples in time and loses none. */
void perf_events_swap_clocks(PerfEvents *events);

/* Whether they can pause, which is unless a rate was asked for. */
static inline bool rate_changes(const PerfEvents *events) { return events->listed_count < events->all.count; }

/* During a pause only processes and their code are followed. Samples then go on at the late rate. */
void perf_events_pause(PerfEvents *events, bool pauses);

void perf_events_stop(const PerfEvents *events);

/* How many records the kernel has had no room for; 0 if it is too old to say. */
uint64_t perf_events_lost(const PerfEvents *events);

/* How often an event has counted, over all threads. */
uint64_t perf_event_total(const PerfEvent *event);

/* Another descriptor to wait on, for when the last has hung up; -1 if there is none. */
static inline int ring_take_writer(Ring *ring) {
    return ring->writers.count ? ring->writers.at[--ring->writers.count] : -1;
}

/* Moves the records up to a time to the end of `to`. */
void ring_drain(const Ring *ring, int64_t until_ns, Text *to);
