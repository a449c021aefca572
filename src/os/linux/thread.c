#include "os/thread.h"

#include <sched.h>
#include <unistd.h>

unsigned os_core_count(void) {
    cpu_set_t allowed;
    long count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)count : 1;
}

int64_t os_thread_id(void) { return gettid(); }
