#include "os/file.h"

FileWriters os_file_writers(const char *path) { return (void)path, WRITERS_UNKNOWN; }

bool os_file_allocate(FileHandle file, uint64_t offset, uint64_t size_bytes) {
    const char zeros[1 << 16] = {0};
    for (uint64_t at = (uint64_t)os_file_info(file).size_bytes, end = offset + size_bytes; at < end; at += sizeof zeros)
        if (!os_file_write_at(file, at, zeros, end - at < sizeof zeros ? end - at : sizeof zeros)) return false;
    return true;
}
