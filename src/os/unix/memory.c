#include "os/memory.h"

#include <string.h>

#include "os/posix/memory.h"

size_t os_memory_limit_bytes(void) { return posix_memory_limit_bytes(); }

size_t os_resident_bytes(void) { return 0; }

void *os_grow_memory(void *at, size_t old_bytes, size_t new_bytes) {
    void *grown = os_map_memory(new_bytes);
    if (grown) memcpy(grown, at, old_bytes < new_bytes ? old_bytes : new_bytes), os_unmap(at, old_bytes);
    return grown;
}
