/* For a system that cannot move a mapping, and takes no hints about its pages. */
#include <errno.h>

#include "os/memory.h"

void *os_map_shared_memory(size_t size_bytes) { return (void)size_bytes, errno = ENOSYS, NULL; }

void *os_reserve_addresses(size_t size_bytes) { return (void)size_bytes, errno = ENOSYS, NULL; }

bool os_move_mapping(const void *at, size_t size_bytes, void *to) {
    return (void)at, (void)size_bytes, (void)to, errno = ENOSYS, false;
}

void *os_grow_file_mapping(FileHandle file, void *at, size_t old_bytes, size_t new_bytes) {
    void *grown = os_map_file(file, new_bytes, true);
    if (grown) os_unmap(at, old_bytes);
    return grown;
}

void os_prefer_huge_pages(void *at, size_t size_bytes) { (void)at, (void)size_bytes; }

void os_prefault(const void *at, size_t size_bytes, bool for_writing) { (void)at, (void)size_bytes, (void)for_writing; }
