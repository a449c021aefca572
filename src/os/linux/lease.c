/* The kernel would tell of a writer by a signal, which is not a library's to take. So a thread asks now and then. */
#include "os/lease.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "os/thread.h"

struct Lease {
    void (*on_break)(void *context);
    void *context;
    pid_t holder; /* a child of fork() has no such thread */
    int file, end_event;
    Thread watcher;
};

static void *lease_watch(void *untyped) {
    enum { STEP_MS = 50 };
    const Lease *lease = untyped;
    while (fcntl(lease->file, F_GETLEASE) == F_RDLCK)
        if (poll(&(struct pollfd){lease->end_event, POLLIN}, 1, STEP_MS) > 0) return NULL;
    lease->on_break(lease->context);
    fcntl(lease->file, F_SETLEASE, F_UNLCK);
    return NULL;
}

static void lease_free(Lease *lease) {
    if (lease->holder == getpid()) fcntl(lease->file, F_SETLEASE, F_UNLCK);
    if (lease->file >= 0) close(lease->file);
    if (lease->end_event >= 0) close(lease->end_event);
    free(lease);
}

/* Until the file has no owner for its signal, that is one that does nothing. */
Lease *os_lease_take(FileHandle file, void (*on_break)(void *context), void *context) {
    Lease *lease = malloc(sizeof *lease);
    if (!lease) return NULL;
    *lease = (Lease){on_break, context, getpid(), fcntl((int)file, F_DUPFD_CLOEXEC, 0), eventfd(0, EFD_CLOEXEC)};
    if (lease->end_event >= 0 && fcntl(lease->file, F_SETSIG, SIGURG) == 0 &&
        fcntl(lease->file, F_SETLEASE, F_RDLCK) == 0 && fcntl(lease->file, F_SETOWN, 0) == 0 &&
        os_thread_start_background(&lease->watcher, lease_watch, lease))
        return lease;
    lease_free(lease);
    return NULL;
}

void os_lease_end(Lease *lease) {
    if (lease->holder == getpid() && eventfd_write(lease->end_event, 1) == 0) os_thread_join(&lease->watcher);
    lease_free(lease);
}
