#include "record/linux/wait_objects.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/units.h"
#include "model/schema.h"

typedef enum {
    ON_NOTHING,
    ON_INPUT,
    ON_OUTPUT,
    ON_PATH,
    ON_PATH_AT,
    ON_FUTEX,
    ON_POLLED,
    ON_SELECTED,
    ON_CHILD
} WaitsOn;

typedef struct {
    int number;
    const char *name;
    Cause cause; /* unless its object says otherwise */
    WaitsOn on;
    int timeout_at; /* the argument that points to a length of time, or minus the one that has milliseconds; or 0 */
} SystemCall;

#define CALL(name, ...) \
    { SYS_##name, #name, __VA_ARGS__ }
#define CALLS_ON_INPUT(cause, a, b, c) CALL(a, cause, ON_INPUT), CALL(b, cause, ON_INPUT), CALL(c, cause, ON_INPUT)
#define CALLS_ON_OUTPUT(cause, a, b, c) CALL(a, cause, ON_OUTPUT), CALL(b, cause, ON_OUTPUT), CALL(c, cause, ON_OUTPUT)

static const SystemCall system_calls[] = {
    CALL(futex, CAUSE_WAIT, ON_FUTEX),
    CALLS_ON_INPUT(CAUSE_IO, read, readv, pread64),
    CALLS_ON_INPUT(CAUSE_IO, preadv, getdents64, ioctl),
    CALLS_ON_INPUT(CAUSE_IO, splice, copy_file_range, readahead),
    CALLS_ON_INPUT(CAUSE_WAIT, recvfrom, recvmsg, recvmmsg),
    CALLS_ON_OUTPUT(CAUSE_IO, write, writev, pwrite64),
    CALLS_ON_OUTPUT(CAUSE_IO, pwritev, sendfile, sync_file_range),
    CALLS_ON_OUTPUT(CAUSE_IO, fsync, fdatasync, syncfs),
    CALLS_ON_OUTPUT(CAUSE_WAIT, sendto, sendmsg, sendmmsg),
    CALL(ftruncate, CAUSE_IO, ON_OUTPUT),
    CALL(fallocate, CAUSE_IO, ON_OUTPUT),
    CALL(connect, CAUSE_WAIT, ON_OUTPUT),
    CALL(accept, CAUSE_WAIT, ON_INPUT),
    CALL(accept4, CAUSE_WAIT, ON_INPUT),
    CALL(flock, CAUSE_LOCK, ON_INPUT),
    CALL(fcntl, CAUSE_LOCK, ON_INPUT),
    CALL(openat, CAUSE_IO, ON_PATH_AT),
    CALL(unlinkat, CAUSE_IO, ON_PATH_AT),
    CALL(mkdirat, CAUSE_IO, ON_PATH_AT),
    CALL(renameat2, CAUSE_IO, ON_PATH_AT),
    CALL(statx, CAUSE_IO, ON_PATH_AT),
    CALL(execve, CAUSE_IO, ON_PATH),
    CALL(truncate, CAUSE_IO, ON_PATH),
    CALL(close, CAUSE_IO),
    CALL(sync, CAUSE_IO),
    CALL(msync, CAUSE_IO),
    CALL(io_getevents, CAUSE_IO),
    CALL(mmap, CAUSE_FAULTS),
    CALL(munmap, CAUSE_FAULTS),
    CALL(mprotect, CAUSE_FAULTS),
    CALL(madvise, CAUSE_FAULTS),
    CALL(brk, CAUSE_FAULTS),
    CALL(nanosleep, CAUSE_SLEEP),
    CALL(clock_nanosleep, CAUSE_SLEEP),
    CALL(ppoll, CAUSE_WAIT, ON_POLLED, 2),
    CALL(pselect6, CAUSE_WAIT, ON_SELECTED, 4),
    CALL(epoll_pwait, CAUSE_WAIT, ON_NOTHING, -3),
    CALL(rt_sigtimedwait, CAUSE_WAIT, ON_NOTHING, 2),
    CALL(rt_sigsuspend, CAUSE_WAIT),
    CALL(wait4, CAUSE_WAIT, ON_CHILD),
    CALL(waitid, CAUSE_WAIT),
    CALL(clone, CAUSE_WAIT),
    CALL(clone3, CAUSE_WAIT),
    CALL(io_uring_enter, CAUSE_WAIT),
#ifdef __x86_64__
    CALL(open, CAUSE_IO, ON_PATH),
    CALL(stat, CAUSE_IO, ON_PATH),
    CALL(rename, CAUSE_IO, ON_PATH),
    CALL(unlink, CAUSE_IO, ON_PATH),
    CALL(mkdir, CAUSE_IO, ON_PATH),
    CALL(rmdir, CAUSE_IO, ON_PATH),
    CALL(newfstatat, CAUSE_IO, ON_PATH_AT),
    CALL(renameat, CAUSE_IO, ON_PATH_AT),
    CALL(poll, CAUSE_WAIT, ON_POLLED, -2),
    CALL(select, CAUSE_WAIT, ON_SELECTED, 4),
    CALL(epoll_wait, CAUSE_WAIT, ON_NOTHING, -3),
    CALL(semop, CAUSE_LOCK),
    CALL(semtimedop, CAUSE_LOCK),
    CALL(vfork, CAUSE_WAIT),
    CALL(pause, CAUSE_WAIT),
#endif
};

enum { MOST_OBJECT_BYTES = 1024 };

/* One description under way. */
typedef struct {
    WaitObjects *objects;
    Arena *arena;
    const BlockedCall *call;
    WaitRecord record;
    Cause cause;
} Description;

/* Returns 0 if it cannot be read, as a null pointer cannot. */
static int64_t time_read(const Description *self, uint64_t address, int64_t ns_a_part) {
    enum { MOST_SECONDS = INT32_MAX };
    int64_t parts[2];
    if (!address || process_memory_read(self->call->tid, address, parts, sizeof parts) != sizeof parts) return 0;
    return (uint64_t)parts[0] > MOST_SECONDS || (uint64_t)parts[1] > NS_PER_SECOND
               ? 0
               : parts[0] * NS_PER_SECOND + parts[1] * ns_a_part;
}

static void timeout_set(Description *self, int64_t dur) {
    if (dur > 0) self->record.deadline_ns = self->call->since_ns + dur;
}

static int64_t wall_less_monotonic_ns(void) {
    struct timespec wall, monotonic;
    clock_gettime(CLOCK_REALTIME, &wall);
    clock_gettime(CLOCK_MONOTONIC, &monotonic);
    return (wall.tv_sec - monotonic.tv_sec) * NS_PER_SECOND + wall.tv_nsec - monotonic.tv_nsec;
}

static bool peer_thread_set(Description *self, int32_t tid) {
    bool is_thread = tid > 0 && tid != self->call->tid &&
                     access(text_format(self->arena, "/proc/%d/task/%d", self->call->pid, tid), F_OK) == 0;
    if (is_thread) self->record.peer_kind = PEER_THREAD, self->record.peer = tid;
    return is_thread;
}

/* A mutex of glibc has 2 while it is waited for, and then a count and its owner's tid. A thread that joins another
 * waits for a word that has that one's tid. */
static void futex_describe(Description *self) {
    enum { ADDRESS, OPERATION, VALUE, TIMEOUT, CONTENDED = 2 };
    const uint64_t *arguments = self->call->arguments;
    int operation = (int)arguments[OPERATION], command = operation & FUTEX_CMD_MASK;
    int32_t words[3] = {0}, value = (int32_t)arguments[VALUE];
    process_memory_read(self->call->tid, self->record.address = arguments[ADDRESS], words, sizeof words);
    int64_t time_ns = time_read(self, arguments[TIMEOUT], 1);
    if (command == FUTEX_WAIT)
        timeout_set(self, time_ns);
    else if (command == FUTEX_WAIT_BITSET && time_ns)
        self->record.deadline_ns = time_ns - (operation & FUTEX_CLOCK_REALTIME ? wall_less_monotonic_ns() : 0);
    if (command == FUTEX_LOCK_PI) {
        self->cause = CAUSE_LOCK;
        peer_thread_set(self, words[0] & FUTEX_TID_MASK);
    } else if (value == CONTENDED && command == FUTEX_WAIT && !time_ns) {
        if (peer_thread_set(self, words[2])) self->cause = CAUSE_LOCK;
    } else if (!(operation & FUTEX_PRIVATE_FLAG)) {
        peer_thread_set(self, value);
    }
}

static bool process_has_end(Arena *arena, int32_t pid, const char *pipe, mode_t access_mode) {
    enum { MOST_FILES = 256 };
    PathVec paths = {0};
    folder_list(arena, text_format(arena, "/proc/%" PRId32 "/fd", pid), &paths);
    for (size_t i = 0; i < MIN(paths.count, MOST_FILES); i++) {
        struct stat link;
        if (strcmp(process_link(arena, pid, text_format(arena, "fd/%s", text_file_name(paths.at[i]))), pipe) == 0 &&
            lstat(paths.at[i], &link) == 0 && (link.st_mode & access_mode))
            return true;
    }
    return false;
}

/* The youngest, since a shell keeps the ends that it has handed on. */
static OtherEnd pipe_end_find(const Description *self, const char *pipe, bool writes) {
    enum { MOST_PROCESSES = 32 };
    const WaitObjects *objects = self->objects;
    for (size_t i = 1; i <= MIN(objects->pids.count, MOST_PROCESSES); i++) {
        int32_t pid = objects->pids.at[objects->pids.count - i];
        if (process_has_end(self->arena, pid, pipe, writes ? S_IRUSR : S_IWUSR))
            return (OtherEnd){.kind = PEER_PROCESS, pid};
    }
    return (OtherEnd){.kind = objects->pids.count > MOST_PROCESSES ? PEER_UNKNOWN : PEER_OUTSIDE};
}

/* Asks a copy of the descriptor, which Linux gives from 5.6 on. A socket with no peer goes by its own address. */
static OtherEnd socket_end_find(const Description *self, int descriptor) {
    int *process = descriptor_new(self->arena), *socket = descriptor_new(self->arena);
    *process = (int)syscall(SYS_pidfd_open, self->call->pid, 0);
    *socket = (int)syscall(SYS_pidfd_getfd, *process, descriptor, 0);
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        char ended[sizeof(struct sockaddr_un) + 1];
    } address = {.ended = {0}};
    socklen_t size = sizeof address.local;
    if (getpeername(*socket, &address.any, &size) != 0 && getsockname(*socket, &address.any, &size) != 0)
        return (OtherEnd){0};
    Arena *arena = self->objects->indexes.arena;
    if (address.any.sa_family == AF_UNIX)
        return (OtherEnd){.name = *address.local.sun_path ? text_format(arena, "%s", address.local.sun_path) : NULL};
    bool is_v4 = address.any.sa_family == AF_INET;
    const uint8_t *host = is_v4 ? (const uint8_t *)&address.v4.sin_addr : address.v6.sin6_addr.s6_addr;
    if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr))
        is_v4 = true, host += sizeof address.v6.sin6_addr - sizeof address.v4.sin_addr;
    char text[INET6_ADDRSTRLEN];
    if (!inet_ntop(is_v4 ? AF_INET : address.any.sa_family, host, text, sizeof text)) return (OtherEnd){0};
    bool is_here = is_v4 ? *host == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr);
    return (OtherEnd){.kind = is_here ? PEER_UNKNOWN : PEER_OUTSIDE,
                      .name = text_format(arena, is_v4 ? "%s:%u" : "[%s]:%u", text, ntohs(address.v4.sin_port))};
}

/* An answer holds for a while: finding it takes far longer than the rest of a description. */
static OtherEnd other_end_of(const Description *self, const char *link, int descriptor, bool writes) {
    enum { MOST_ENDS = 4096, HOLDS_NS = 250 * NS_PER_MS };
    WaitObjects *objects = self->objects;
    if (!objects->indexes.arena || objects->ends.count >= MOST_ENDS) {
        if (objects->indexes.arena) arena_free(objects->indexes.arena);
        objects->indexes = (Map){arena_new(objects->owner)};
        memset(&objects->ends, 0, sizeof objects->ends);
    }
    uint32_t *index = map_at(&objects->indexes, writes, strtoull(strchr(link, '[') + 1, NULL, 10));
    if (*index == NONE || self->call->since_ns - objects->ends.at[*index].ns > HOLDS_NS) {
        OtherEnd end = *link == 'p' ? pipe_end_find(self, link, writes) : socket_end_find(self, descriptor);
        end.ns = self->call->since_ns;
        *index = (uint32_t)objects->ends.count;
        *VEC_ADD(objects->indexes.arena, &objects->ends) = end;
    }
    return objects->ends.at[*index];
}

static void descriptor_describe(Description *self, int descriptor, bool writes) {
    const char *link = process_link(self->arena, self->call->tid, text_format(self->arena, "fd/%d", descriptor));
    Bytes name = bytes_of(link);
    bytes_cut_suffix(&name, " (deleted)");
    self->record.object = name;
    struct stat about;
    if (text_starts_with(link, "pipe:[") || text_starts_with(link, "socket:[")) {
        OtherEnd end = other_end_of(self, link, descriptor, writes);
        self->record.peer_kind = end.kind;
        self->record.peer = end.pid;
        if (end.name) self->record.object = bytes_of(end.name);
        self->cause = CAUSE_WAIT;
    } else if (strcmp(link, "anon_inode:[timerfd]") == 0) {
        self->cause = CAUSE_SLEEP;
    } else if (stat(text_format(self->arena, "/proc/%d/fd/%d", self->call->tid, descriptor), &about) == 0 &&
               (*link != '/' || S_ISFIFO(about.st_mode) || S_ISCHR(about.st_mode))) {
        self->cause = CAUSE_WAIT;
        if (S_ISCHR(about.st_mode)) self->record.peer_kind = PEER_OUTSIDE;
    }
}

/* A call that could wait for several descriptors often has one, or none. */
static void polled_describe(Description *self) {
    struct pollfd only;
    const uint64_t *arguments = self->call->arguments;
    if ((uint32_t)arguments[1] == 0) self->cause = CAUSE_SLEEP;
    if ((uint32_t)arguments[1] == 1 &&
        process_memory_read(self->call->tid, arguments[0], &only, sizeof only) == sizeof only)
        descriptor_describe(self, only.fd, only.events & POLLOUT);
}

static void path_describe(Description *self, uint64_t address) {
    char path[MOST_OBJECT_BYTES];
    Bytes copied = {(const uint8_t *)path, process_memory_read(self->call->tid, address, path, sizeof path)};
    self->record.object = bytes_of(arena_copy(self->arena, copied));
    enum { STATE = 3 };
    /* No signal can end a wait for a disk. One to open a named pipe is for its other end. */
    if (bytes_start_with(self->record.call, bytes_of("open")) &&
        bytes_are(process_stat(self->arena, self->call->tid, STATE), "S"))
        self->cause = CAUSE_WAIT;
}

static void call_describe(Description *self, const SystemCall *known) {
    const uint64_t *arguments = self->call->arguments;
    self->cause = known->cause;
    self->record.call = bytes_of(known->name);
    if (known->timeout_at < 0) timeout_set(self, (int64_t)(int32_t)arguments[-known->timeout_at] * NS_PER_MS);
    if (known->timeout_at > 0)
        timeout_set(self,
                    time_read(self, arguments[known->timeout_at], strcmp(known->name, "select") == 0 ? NS_PER_US : 1));
    switch (known->on) {
    case ON_INPUT:
    case ON_OUTPUT: descriptor_describe(self, (int)arguments[0], known->on == ON_OUTPUT); break;
    case ON_PATH:
    case ON_PATH_AT: path_describe(self, arguments[known->on == ON_PATH_AT]); break;
    case ON_FUTEX: futex_describe(self); break;
    case ON_POLLED: polled_describe(self); break;
    case ON_SELECTED: self->cause = (int)arguments[0] == 0 ? CAUSE_SLEEP : CAUSE_WAIT; break;
    case ON_CHILD:
        if ((self->record.peer = (int32_t)arguments[0]) > 0) self->record.peer_kind = PEER_PROCESS;
        break;
    case ON_NOTHING: break;
    }
}

WaitRecord wait_describe(WaitObjects *objects, Arena *scratch, const BlockedCall *call) {
    Description self = {objects, scratch, call, .cause = call->number < 0 ? CAUSE_FAULTS : CAUSE_WAIT};
    size_t index = 0;
    while (index < COUNT_OF(system_calls) && system_calls[index].number != call->number) index++;
    if (index < COUNT_OF(system_calls))
        call_describe(&self, &system_calls[index]);
    else if (call->number >= 0)
        self.record.call = bytes_of(text_format(scratch, "system call %" PRId64, call->number));
    self.record.cause = bytes_of(cause_names[self.cause]);
    self.record.object.size = MIN(self.record.object.size, MOST_OBJECT_BYTES);
    return self.record;
}
