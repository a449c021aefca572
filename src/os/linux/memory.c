#include "os/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "os/posix/memory.h"

/* Returns the first bytes of a small file, or "". */
static char *text_read(const char *path, char *text, size_t room) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, room - 1);
    if (file >= 0) close(file);
    text[MAX(size, 0)] = '\0';
    return text;
}

/* Returns the least limit of a control group and of those above it. In a container only the topmost of them may be
 * there. */
static size_t group_limit(const char *root, char *group, const char *file) {
    size_t least = SIZE_MAX;
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        char path[PATH_MAX], text[32];
        *slash = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        size_t limit = strtoull(text_read(path, text, sizeof text), NULL, 10);
        if (limit > 0) least = MIN(least, limit);
    }
    return least;
}

size_t os_memory_limit_bytes(void) {
    size_t least = posix_memory_limit_bytes();
    char text[4096];
    for (char *rest = text_read("/proc/self/cgroup", text, sizeof text), *line; (line = strsep(&rest, "\n"));) {
        char *old = strstr(line, ":memory:");
        size_t limit = old ? group_limit("/sys/fs/cgroup/memory", old + strlen(":memory:"), "memory.limit_in_bytes")
                       : strncmp(line, "0::", 3) == 0 ? group_limit("/sys/fs/cgroup", line + 3, "memory.max")
                                                      : SIZE_MAX;
        least = MIN(least, limit);
    }
    return least;
}

size_t os_resident_bytes(void) {
    char text[128];
    const char *second = strchr(text_read("/proc/self/statm", text, sizeof text), ' ');
    return second ? strtoull(second, NULL, 10) * os_page_bytes() : 0;
}

void *os_map_shared_memory(size_t size_bytes) {
    return mapping_or_null(mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

void *os_reserve_addresses(size_t size_bytes) {
    return mapping_or_null(mmap(NULL, size_bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

void *os_grow_memory(void *at, size_t old_bytes, size_t new_bytes) {
    return mapping_or_null(mremap(at, old_bytes, new_bytes, MREMAP_MAYMOVE));
}

void *os_grow_file_mapping(FileHandle file, void *at, size_t old_bytes, size_t new_bytes) {
    return (void)file, os_grow_memory(at, old_bytes, new_bytes);
}

bool os_move_mapping(const void *at, size_t size_bytes, void *to) {
    return mremap((void *)at, size_bytes, size_bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

void os_prefer_huge_pages(void *at, size_t size_bytes) { madvise(at, size_bytes, MADV_HUGEPAGE); }

void os_prefault(const void *at, size_t size_bytes, bool for_writing) {
    size_t into_page = (uintptr_t)at % os_page_bytes();
    madvise((char *)at - into_page, size_bytes + into_page, for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}
