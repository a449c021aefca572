#include "record/linux/perf_open.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

PerfAttributes perf_attributes(const Session *session, uint32_t type, uint64_t config) {
    return (PerfAttributes){.type = type,
                            .size = PERF_ATTR_SIZE_VER5,
                            .config = config,
                            .disabled = true,
                            .inherit = true,
                            .enable_on_exec = !session_is_attached(session),
                            .exclude_hv = true,
                            .exclude_guest = true,
                            .use_clockid = true,
                            .clockid = CLOCK_MONOTONIC};
}

int perf_open(Arena *arena, const PerfAttributes *attributes, int64_t tid, int cpu) {
    int *event = descriptor_new(arena);
    PerfAttributes copy = *attributes; /* a kernel may write to it */
    return *event = (int)syscall(SYS_perf_event_open, &copy, (long)tid, (long)cpu, -1L, PERF_FLAG_FD_CLOEXEC);
}

int perf_try(const Session *session, PerfAttributes *attributes) {
    Arena *scratch = arena_new(session->arena);
    int failure = perf_open(scratch, attributes, process_live_thread(scratch, session->pid), -1) < 0 ? errno : 0;
    arena_free(scratch);
    if ((failure != EACCES && failure != EPERM) || attributes->exclude_kernel) return failure;
    attributes->exclude_kernel = attributes->exclude_callchain_kernel = true; /* new kernels want both */
    return perf_try(session, attributes);
}

static bool may_watch_itself(Arena *arena) {
    Arena *scratch = arena_new(arena);
    PerfAttributes clock = {PERF_TYPE_SOFTWARE, PERF_ATTR_SIZE_VER5, PERF_COUNT_SW_CPU_CLOCK, .disabled = true,
                            .exclude_kernel = true};
    bool may = perf_open(scratch, &clock, 0, -1) >= 0;
    arena_free(scratch);
    return may;
}

const char *perf_remedy(Arena *arena, int failure) {
    const char *level = kernel_setting(arena, "perf_event_paranoid");
    bool is_refused = failure == EACCES || failure == EPERM;
    if (is_refused && strtol(level, NULL, 10) > 2)
        return text_format(
            arena, "kernel.perf_event_paranoid is %s; `sudo sysctl kernel.perf_event_paranoid=2` allows them", level);
    if (is_refused && may_watch_itself(arena))
        return "the process does not let others trace it, as after setuid; record as root";
    if (is_refused)
        return "perf_event_open is not permitted, as in most containers; start the container with --cap-add PERFMON";
    if (failure == ESRCH) return "the process has ended";
    if (failure == ENOSYS) return "this kernel or sandbox has no perf_event_open; record outside the sandbox";
    if (failure == EMFILE) return "they need a file for each thread and core; raise `ulimit -n`";
    return text_format(arena, "perf_event_open fails (%s); it needs Linux 4.17 or later", strerror(failure));
}
