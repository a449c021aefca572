#include "record/linux/perf_events.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/units.h"
#include "decode/pass/truncated_stacks.h"

#if defined(__x86_64__)
static const uint64_t register_mask = 0xff01ff; /* the general ones and the instruction pointer */
#elif defined(__aarch64__)
static const uint64_t register_mask = 0x1ffffffff;
#else
static const uint64_t register_mask = 0;
#endif

enum { LEAST_RING_BYTES = 32 << 10 };
enum { SWITCHES, EARLY_CLOCK, OTHER_EARLY_CLOCK, LATE_CLOCK, OTHER_LATE_CLOCK, UNLISTED_COUNT };

static PerfEvent event_of(const Session *session, const char *name, EventRole role, uint32_t type, uint64_t config) {
    PerfEvent event = {name, role, perf_attributes(session, type, config)};
    event.attributes.sample_type =
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    event.attributes.sample_period = 1;
    event.attributes.sample_id_all = true;
    return event;
}

static PerfEvent event_with_stacks(const Session *session, const char *name, EventRole role, uint64_t config,
                                   uint64_t period) {
    PerfEvent event = event_of(session, name, role, PERF_TYPE_SOFTWARE, config);
    PerfAttributes *attributes = &event.attributes;
    attributes->sample_period = period;
    attributes->sample_type |=
        PERF_SAMPLE_CALLCHAIN | (register_mask ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0);
    attributes->sample_regs_user = register_mask;
    attributes->sample_stack_user = register_mask ? session->request->stack_bytes : 0;
    return event;
}

static PerfEvent clock_of(const Session *session, uint32_t rate_hz) {
    PerfEvent event =
        event_with_stacks(session, "cpu-clock", EVENT_CLOCK, PERF_COUNT_SW_CPU_CLOCK, NS_PER_SECOND / rate_hz);
    event.attributes.sample_type |= PERF_SAMPLE_PERIOD;
    return event;
}

/* Counts of lost records came with Linux 6.0, and build ids with 5.12. */
static int clock_add(Session *session, PerfEvents *events) {
    PerfEvent event = clock_of(session, session->request->rate_hz);
    PerfAttributes *attributes = &event.attributes;
    attributes->mmap = attributes->mmap2 = attributes->build_id = attributes->comm = attributes->comm_exec = true;
    attributes->task = attributes->context_switch = true;
    attributes->read_format = PERF_FORMAT_LOST;
    int failure = perf_try(session, attributes);
    if (failure == EINVAL) attributes->read_format = 0, failure = perf_try(session, attributes);
    if (failure == EINVAL) attributes->build_id = false, failure = perf_try(session, attributes);
    if (attributes->exclude_kernel) event.name = "cpu-clock:u";
    if (!failure) *VEC_ADD(session->arena, &events->all) = event;
    return failure;
}

static void event_try_add(Session *session, PerfEvents *events, PerfEvent event, uint64_t more) {
    event.attributes.sample_type |= more;
    event.attributes.read_format = events->all.at->attributes.read_format;
    int failure = perf_try(session, &event.attributes);
    if (failure && event.role != EVENT_WAKE)
        session_lack(session, "no %s: %s", event.name, perf_remedy(session->arena, failure));
    if (!failure && (event.role != EVENT_WAKE || !event.attributes.exclude_kernel))
        *VEC_ADD(session->arena, &events->all) = event;
}

static uint64_t number_after(Arena *arena, Bytes text, const char *label) {
    const char *found = strstr(arena_copy(arena, text), label);
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void wakes_add(Session *session, PerfEvents *events) {
    static const char *const folders[] = {"/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"};
    static const char *const names[] = {"sched_waking", "sched_wakeup_new"};
    Arena *arena = session->arena;
    size_t before = events->all.count;
    for (size_t i = 0; i < COUNT_OF(folders) && !events->tracefs; i++)
        for (size_t k = 0; k < COUNT_OF(names); k++) {
            Bytes format = file_read(arena, text_format(arena, "%s/sched/%s/format", folders[i], names[k]));
            PerfEvent event = event_of(session, text_format(arena, "sched:%s", names[k]), EVENT_WAKE,
                                       PERF_TYPE_TRACEPOINT, number_after(arena, format, "\nID: "));
            event.format = format;
            event.tid_at = number_after(arena, format, " pid;\toffset:");
            if (event.tid_at > 0) event_try_add(session, events, event, PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD);
            if (events->all.count > before) events->tracefs = folders[i];
        }
    if (!events->tracefs)
        session_lack(session, "no wake-ups: the scheduler's tracepoints are not open to this user; %s",
                     geteuid() == 0 ? "`mount -t tracefs nodev /sys/kernel/tracing` may open them"
                                    : "record as root to see who woke each thread");
}

/* With PERF_SAMPLE_PERIOD, the kernel would take a sample of each. */
static void faults_add(Session *session, PerfEvents *events) {
    event_try_add(
        session, events,
        event_with_stacks(session, "minor-faults", EVENT_SOME_FAULTS, PERF_COUNT_SW_PAGE_FAULTS_MIN, FAULTS_A_SAMPLE),
        PERF_SAMPLE_ADDR);
    event_try_add(session, events,
                  event_of(session, "major-faults", EVENT_FAULT, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ),
                  PERF_SAMPLE_ADDR);
}

static void waits_add(Session *session, PerfEvents *events) {
    PerfEvent event = event_of(session, "waits", EVENT_WAIT, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    event.attributes.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
    *VEC_ADD(session->arena, &event.ids) = WAIT_EVENT_ID;
    *map_at(&events->by_id, 0, WAIT_EVENT_ID) = (uint32_t)events->all.count;
    *VEC_ADD(session->arena, &events->all) = event;
}

static void clocks_add(Session *session, PerfEvents *events) {
    const RecordRequest *request = session->request;
    const PerfAttributes first = events->all.at->attributes;
    events->listed_count = events->all.count;
    events->clock = EARLY_CLOCK;
    for (size_t i = 0; i < UNLISTED_COUNT && request->early_rate_hz; i++) {
        PerfEvent event = clock_of(session, i < LATE_CLOCK ? request->early_rate_hz : request->rate_hz);
        event.attributes.exclude_kernel = event.attributes.exclude_callchain_kernel = first.exclude_kernel;
        event.attributes.read_format = first.read_format;
        event.attributes.enable_on_exec &= i <= EARLY_CLOCK;
        if (i == SWITCHES) event.attributes.config = PERF_COUNT_SW_DUMMY, event.attributes.context_switch = true;
        *VEC_ADD(session->arena, &events->all) = event;
    }
}

static void rings_unmap(void *handle) {
    PerfEvents *events = handle;
    for (Ring *ring = events->rings.at; ring < events->rings.at + events->rings.count; ring++) {
        if (ring->page) munmap(ring->page, ring->mapped_bytes);
        ring->page = NULL;
    }
}

/* A user may lock only so much memory, and all cores should get the same. The kernel wakes a reader at half. */
static bool rings_map(Session *session, PerfEvents *events) {
    enum { USUAL_BYTES = 4 << 20, USUAL_TOTAL_BYTES = 128 << 20 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE), asked = MIN(session->request->buffer_bytes, (size_t)1 << 30),
           least = MAX(page, (size_t)LEAST_RING_BYTES), size;
    while (least < 2 * session->request->stack_bytes) least *= 2;
    size = least;
    while (2 * size <= (asked ? asked : MIN((size_t)USUAL_BYTES, USUAL_TOTAL_BYTES / events->rings.count))) size *= 2;
    *arena_defer(session->arena, rings_unmap) = events;
    for (size_t wanted = size; size >= least; size /= 2) {
        size_t mapped = 0;
        for (; mapped < events->rings.count; mapped++) {
            Ring *ring = &events->rings.at[mapped];
            void *memory =
                mmap(NULL, ring->mapped_bytes = page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
            if (memory == MAP_FAILED) break;
            ring->page = memory;
        }
        if (mapped == events->rings.count && asked && size < wanted)
            session_lack(session, "no buffers of %s, but of %s: raise `ulimit -l`, or kernel.perf_event_mlock_kb",
                         label_bytes((int64_t)wanted).text, label_bytes((int64_t)size).text);
        if (mapped == events->rings.count) return true;
        rings_unmap(events);
    }
    return false;
}

/* -1 on failure. */
static int stream_open(Arena *arena, PerfEvents *events, PerfEvent *event, int64_t tid, int cpu) {
    PerfAttributes attributes = event->attributes;
    if (event == events->all.at && rate_changes(events))
        attributes.config = PERF_COUNT_SW_DUMMY, attributes.context_switch = false;
    int descriptor = perf_open(arena, &attributes, tid, cpu);
    uint64_t id;
    if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0) return -1;
    *VEC_ADD(arena, &event->descriptors) = descriptor;
    PerfEvent *listed = event->role == EVENT_CLOCK ? events->all.at : event;
    *VEC_ADD(arena, &listed->ids) = id;
    *map_at(&events->by_id, 0, id) = (uint32_t)(event - events->all.at);
    return descriptor;
}

/* Events that children inherit need a buffer for each core. Returns what is wrong, or NULL. */
static const char *streams_open(Session *session, PerfEvents *events) {
    Arena *arena = session->arena;
    /* First, or a thread that is born meanwhile would both inherit events and get its own. */
    IntVec tids = process_threads(arena, session->pid);
    for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        int descriptor = stream_open(arena, events, events->all.at, tids.at[0], cpu);
        if (descriptor >= 0)
            *VEC_ADD(arena, &events->rings) = (Ring){cpu, descriptor, .stack_bytes = session->request->stack_bytes};
        if (descriptor < 0 && errno != ENODEV) return perf_remedy(arena, errno); /* ENODEV: the core is offline */
    }
    if (events->rings.count == 0) return perf_remedy(arena, ENODEV);
    if (!rings_map(session, events)) return "there is no memory to lock for their buffers; raise `ulimit -l`";
    for (size_t i = 0; i < tids.count; i++)
        for (PerfEvent *event = events->all.at + (i == 0); event < events->all.at + events->all.count; event++)
            for (Ring *ring = events->rings.at;
                 event->role != EVENT_WAIT && ring < events->rings.at + events->rings.count; ring++) {
                int descriptor = stream_open(arena, events, event, tids.at[i], ring->cpu);
                if ((descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0) &&
                    errno != ESRCH)
                    return perf_remedy(arena, errno);
                if (descriptor >= 0 && event == events->all.at) *VEC_ADD(arena, &ring->writers) = descriptor;
            }
    return NULL;
}

static void event_tell(const PerfEvent *event, unsigned long request) {
    VEC_EACH(const int, descriptor, event->descriptors) ioctl(*descriptor, request, 0);
}

static bool is_stopped_clock(const PerfEvents *events, size_t index) {
    return index > events->listed_count + SWITCHES && index != events->listed_count + events->clock;
}

bool perf_events_open(Session *session, PerfEvents *events) {
    const char *max_stack = kernel_setting(session->arena, "perf_event_max_stack");
    *events = (PerfEvents){.max_stack = *max_stack ? strtoull(max_stack, NULL, 10) : USUAL_MAX_STACK,
                           .by_id.arena = session->arena};
    int failure = clock_add(session, events);
    const char *problem = failure ? perf_remedy(session->arena, failure) : NULL;
    if (!problem) {
        faults_add(session, events);
        wakes_add(session, events);
        waits_add(session, events);
        clocks_add(session, events);
        problem = streams_open(session, events);
    }
    if (problem) {
        session_lack(session, "no CPU samples, switches, faults or hardware counters: %s", problem);
        return false;
    }
    if (events->all.at->attributes.exclude_kernel)
        session_lack(session,
                     "no samples of time in the kernel: `sudo sysctl kernel.perf_event_paranoid=1` allows them");
    for (size_t i = 0; session_is_attached(session) && i < events->all.count; i++)
        if (!is_stopped_clock(events, i)) event_tell(&events->all.at[i], PERF_EVENT_IOC_ENABLE);
    return true;
}

/* For a moment neither clock runs, or on the way back both do, which evens out. */
static void clock_choose(PerfEvents *events, size_t clock) {
    if (!rate_changes(events)) return;
    const PerfEvent *from = &events->all.at[events->listed_count + events->clock],
                    *to = &events->all.at[events->listed_count + clock];
    bool overlaps = clock < events->clock;
    if (overlaps) event_tell(to, PERF_EVENT_IOC_ENABLE);
    event_tell(from, PERF_EVENT_IOC_DISABLE);
    if (!overlaps) event_tell(to, PERF_EVENT_IOC_ENABLE);
    events->clock = clock;
}

void perf_events_slow_down(PerfEvents *events) { clock_choose(events, LATE_CLOCK); }

void perf_events_swap_clocks(PerfEvents *events) {
    bool is_first = events->clock == EARLY_CLOCK || events->clock == LATE_CLOCK;
    clock_choose(events, is_first ? events->clock + 1 : events->clock - 1);
}

void perf_events_pause(PerfEvents *events, bool pauses) {
    events->clock = LATE_CLOCK;
    for (size_t i = 1; i < events->all.count; i++)
        if (pauses || !is_stopped_clock(events, i))
            event_tell(&events->all.at[i], pauses ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE);
}

void perf_events_stop(const PerfEvents *events) {
    VEC_EACH(const PerfEvent, event, events->all) event_tell(event, PERF_EVENT_IOC_DISABLE);
}

uint64_t perf_event_total(const PerfEvent *event) {
    uint64_t total = 0, count_and_lost[2];
    VEC_EACH(const int, descriptor, event->descriptors) {
        if (read(*descriptor, count_and_lost, sizeof count_and_lost) > 0) total += count_and_lost[0];
    }
    return total;
}

uint64_t perf_events_lost(const PerfEvents *events) {
    uint64_t lost = 0, count_and_lost[2];
    for (const PerfEvent *event = events->all.at; event < events->all.at + events->all.count; event++)
        for (size_t i = 0; i < event->descriptors.count; i++)
            if (read(event->descriptors.at[i], count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
                lost += count_and_lost[1];
    return lost;
}

static void ring_copy(const struct perf_event_mmap_page *page, uint64_t from, char *to, size_t size) {
    const char *data = (const char *)page + page->data_offset;
    size_t at = from & (page->data_size - 1), before_wrap = MIN(size, page->data_size - at);
    memcpy(to, data + at, before_wrap);
    memcpy(to + before_wrap, data, size - before_wrap);
}

/* Only a sample with a stack is larger than one. It ends with how much of that was filled, which is often little. */
void ring_drain(const Ring *ring, int64_t until_ns, Text *to) {
    struct perf_event_mmap_page *page = ring->page;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail, last_word;
    for (struct perf_event_header header; tail < head; tail += header.size) {
        ring_copy(page, tail, (char *)&header, sizeof header);
        char *copy = text_reserve(to, header.size);
        size_t before_last = header.size - sizeof last_word;
        ring_copy(page, tail + before_last, (char *)&last_word, sizeof last_word);
        size_t unfilled =
            header.size > ring->stack_bytes && last_word < ring->stack_bytes ? ring->stack_bytes - last_word : 0;
        ring_copy(page, tail, copy, before_last - unfilled);
        memcpy(copy + before_last, &last_word, sizeof last_word);
        if (record_ns((const struct perf_event_header *)copy) > until_ns) break;
        to->size += header.size;
    }
    __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}
