/* For LD_PRELOAD: makes perf_event_open behave as on another machine. OTHER_KERNEL is the errno that every call gets,
 * or "counters", where software clocks stand in for cycles and instructions, or "bare", which has no hardware counters.
 * With "hybrid" the stand-ins count on one core: core 1 for the PMU of type 9, and else core 0. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns an errno, or 0. */
static int attributes_change(struct perf_event_attr *attributes, void **cpu, const char *kind) {
    int refusal = (int)strtol(kind, NULL, 10);
    if (refusal || (attributes->type != PERF_TYPE_HARDWARE && attributes->type != PERF_TYPE_HW_CACHE)) return refusal;
    if (strcmp(kind, "bare") == 0 || attributes->type == PERF_TYPE_HW_CACHE ||
        (uint32_t)attributes->config > PERF_COUNT_HW_INSTRUCTIONS)
        return ENOENT;
    if (strcmp(kind, "hybrid") == 0) *cpu = attributes->config >> 32 == 9 ? (void *)1 : NULL;
    attributes->type = PERF_TYPE_SOFTWARE;
    attributes->config = PERF_COUNT_SW_TASK_CLOCK;
    return 0;
}

long syscall(long number, ...) {
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    const char *kind = getenv("OTHER_KERNEL");
    void *words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++) words[i] = va_arg(arguments, void *);
    va_end(arguments);
    int refusal = number == SYS_perf_event_open && kind ? attributes_change(words[0], &words[2], kind) : 0;
    if (refusal) return errno = refusal, -1;
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
