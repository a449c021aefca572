#include "record/linux/process.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/lines.h"
#include "os/search.h"

void descriptor_close(int *descriptor) {
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

static void descriptor_drop(void *descriptor) { descriptor_close(descriptor); }

int *descriptor_new(Arena *arena) {
    int *descriptor = ARENA_NEW(arena, int);
    *descriptor = -1;
    return *arena_defer(arena, descriptor_drop) = descriptor;
}

Bytes process_file(Arena *arena, int32_t pid, const char *name) {
    return file_read(arena, text_format(arena, "/proc/%" PRId32 "/%s", pid, name));
}

const char *process_link(Arena *arena, int32_t pid, const char *name) {
    char target[PATH_MAX];
    ssize_t size = readlink(text_format(arena, "/proc/%" PRId32 "/%s", pid, name), target, sizeof target);
    return arena_copy(arena, (Bytes){(const uint8_t *)target, (size_t)MAX(size, 0)});
}

size_t process_memory_read(int32_t pid, uint64_t address, void *to, size_t size) {
    struct iovec there = {(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t copied = process_vm_readv(pid, &(struct iovec){to, size}, 1, &there, 1, 0);
    return (size_t)MAX(copied, 0);
}

/* The second field is a name in parentheses, which may hold anything. */
Bytes process_stat(Arena *arena, int32_t pid, unsigned field) {
    Bytes line = process_file(arena, pid, "stat");
    const uint8_t *close = line.size ? os_memrchr(line.at, ')', line.size) : NULL;
    Bytes rest = close ? bytes_between(close + 1, line.at + line.size) : (Bytes){0};
    for (; field > 3; field--) word_take(&rest);
    return word_take(&rest);
}

IntVec process_threads(Arena *arena, int32_t pid) {
    enum { STATE = 3 };
    PathVec paths = {0};
    IntVec tids = {0};
    folder_list(arena, text_format(arena, "/proc/%" PRId32 "/task", pid), &paths);
    if (!bytes_are(process_stat(arena, pid, STATE), "Z")) *VEC_ADD(arena, &tids) = pid;
    for (size_t i = 0; i < paths.count; i++) {
        int64_t tid = strtoll(text_file_name(paths.at[i]), NULL, 10);
        if (tid != pid) *VEC_ADD(arena, &tids) = tid;
    }
    if (tids.count == 0) *VEC_ADD(arena, &tids) = pid;
    return tids;
}

int32_t process_live_thread(Arena *arena, int32_t pid) { return (int32_t)process_threads(arena, pid).at[0]; }

const char *kernel_setting(Arena *arena, const char *name) {
    return arena_copy(arena, bytes_trim(file_read(arena, text_format(arena, "/proc/sys/kernel/%s", name))));
}

const char *record_process_name(Arena *arena, int32_t pid) {
    Bytes name = bytes_trim(process_file(arena, pid, "comm"));
    return name.size ? arena_copy(arena, name) : NULL;
}

const char *signal_name(Arena *arena, int number) {
    return sigabbrev_np(number) ? text_format(arena, "SIG%s", sigabbrev_np(number))
                                : text_format(arena, "signal %d", number);
}
