#include "os/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include "os/posix/memory.h"

size_t os_page_bytes(void) { return (size_t)sysconf(_SC_PAGESIZE); }

size_t posix_memory_limit_bytes(void) {
    size_t machine_bytes = (size_t)sysconf(_SC_PHYS_PAGES) * os_page_bytes();
    struct rlimit data;
    return getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur < machine_bytes ? data.rlim_cur : machine_bytes;
}

void *os_map_memory(size_t size_bytes) {
    return mapping_or_null(mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void *os_map_file(FileHandle file, size_t size_bytes, bool is_writable) {
    return mapping_or_null(mmap(NULL, size_bytes, is_writable ? PROT_READ | PROT_WRITE : PROT_READ,
                                is_writable ? MAP_SHARED : MAP_PRIVATE, (int)file, 0));
}

void os_unmap(void *at, size_t size_bytes) { munmap(at, size_bytes); }

void os_drop_pages(const void *at, size_t size_bytes) { madvise((void *)at, size_bytes, MADV_DONTNEED); }
