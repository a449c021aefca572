#include "os/thread.h"

#include <pthread.h>
#include <unistd.h>

unsigned os_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)count : 1;
}

int64_t os_thread_id(void) { return (int64_t)getpid() << 32 | (uint32_t)((uintptr_t)pthread_self() >> 12); }
