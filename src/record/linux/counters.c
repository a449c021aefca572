#include "record/linux/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/units.h"
#include "os/clock.h"
#include "record/archive.h"
#include "record/linux/perf_open.h"

typedef struct {
    uint64_t value, enabled_ns, running_ns;
} Count;

typedef struct {
    const char *name;
    VEC(int) events; /* by kind of core and thread */
    Count last;
} Counter;

struct Counters {
    Session *session;
    VEC(Counter) all;
    size_t core_kinds;
    int *file;
    int64_t start_ns;
};

#define READ_MISSES(cache) ((cache) | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/* Each kind of core has a PMU of its own, which lists its `cpus`, and an event counts on only one. That is named in the
 * high half of the event's config, which is 0 where all cores are alike. */
static IntVec core_pmus(Arena *arena) {
    PathVec devices = {0};
    IntVec types = {0};
    folder_list(arena, "/sys/bus/event_source/devices", &devices);
    for (size_t i = 0; i < devices.count; i++) {
        const char *type = arena_copy(arena, file_read(arena, text_format(arena, "%s/type", devices.at[i])));
        if (bytes_trim(file_read(arena, text_format(arena, "%s/cpus", devices.at[i]))).size > 0)
            *VEC_ADD(arena, &types) = strtoll(type, NULL, 10);
    }
    if (types.count < 2) *VEC_AT(arena, &types, 0) = 0;
    return types;
}

static uint64_t config_on(int64_t pmu, uint64_t config) { return (uint64_t)pmu << 32 | config; }

Counters *counters_open(Session *session) {
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
    } kinds[] = {{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
                 {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
                 {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
                 {"dTLB-load-misses", PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_DTLB)},
                 {"iTLB-load-misses", PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_ITLB)}};
    Arena *arena = session->arena;
    Counters *counters = ARENA_NEW(arena, Counters);
    *counters = (Counters){session, .file = descriptor_new(arena)};
    IntVec tids = process_threads(arena, session->pid), pmus = core_pmus(arena);
    counters->core_kinds = pmus.count;
    Text missing = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        PerfAttributes attributes = perf_attributes(session, kinds[i].type, config_on(pmus.at[0], kinds[i].config));
        attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        if (perf_try(session, &attributes) != 0) {
            text_addf(&missing, "%s%s", missing.size ? ", " : "", kinds[i].name);
            continue;
        }
        Counter counter = {text_format(arena, "%s%s", kinds[i].name, attributes.exclude_kernel ? ":u" : "")};
        int failure = 0;
        for (size_t k = 0; k < pmus.count * tids.count && !failure; k++) {
            attributes.config = config_on(pmus.at[k / tids.count], kinds[i].config);
            int event = perf_open(arena, &attributes, tids.at[k % tids.count], -1);
            if (event < 0 && errno != ESRCH) failure = errno;
            *VEC_ADD(arena, &counter.events) = event;
        }
        if (failure)
            session_lack(session, "no count of %s: %s", kinds[i].name, perf_remedy(arena, failure));
        else
            *VEC_ADD(arena, &counters->all) = counter;
    }
    if (missing.size > 0)
        session_lack(
            session,
            "no hardware counters%s%s: this machine offers %s, as is usual in a VM; turn on its virtual PMU, or record on a bare machine",
            counters->all.count ? " for " : "", counters->all.count ? text_string(&missing) : "",
            counters->all.count ? "only others" : "none");
    if (counters->all.count == 0) return NULL;
    *counters->file = open(session_path(session, COUNTERS_MEMBER), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return counters;
}

void counters_start(Counters *counters) {
    counters->start_ns = os_now_ns();
    for (size_t i = 0; i < counters->all.count && session_is_attached(counters->session); i++)
        for (size_t k = 0; k < counters->all.at[i].events.count; k++)
            ioctl(counters->all.at[i].events.at[k], PERF_EVENT_IOC_ENABLE, 0);
}

/* A counter that had to share the hardware is scaled up to the whole time, as perf does. Each kind of core
 * tells of that whole time, and of its own part of the running. */
static void counter_log(Counter *counter, size_t core_kinds, int file, int64_t ns) {
    Count sum = {0};
    for (size_t i = 0; i < counter->events.count; i++) {
        Count one;
        if (read(counter->events.at[i], &one, sizeof one) == sizeof one)
            sum = (Count){sum.value + one.value, sum.enabled_ns + one.enabled_ns, sum.running_ns + one.running_ns};
    }
    sum.enabled_ns /= core_kinds;
    Count step = {sum.value - counter->last.value, sum.enabled_ns - counter->last.enabled_ns,
                  sum.running_ns - counter->last.running_ns};
    counter->last = sum;
    double share = step.enabled_ns > step.running_ns ? (double)step.running_ns / (double)step.enabled_ns : 1;
    char value[32] = "<not counted>";
    if (step.running_ns > 0) snprintf(value, sizeof value, "%.0f", (double)step.value / share);
    dprintf(file, "%" PRId64 ".%09" PRId64 ",%s,,%s,%" PRIu64 ",%.2f,,\n", ns / NS_PER_SECOND, ns % NS_PER_SECOND,
            value, counter->name, step.running_ns, 100 * share);
}

void counters_read(Counters *counters) {
    int64_t ns = os_now_ns() - counters->start_ns;
    for (size_t i = 0; i < counters->all.count; i++)
        counter_log(&counters->all.at[i], counters->core_kinds, *counters->file, ns);
}
