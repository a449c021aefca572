#include "os/search.h"

#include <string.h>

void *os_memmem(const void *bytes, size_t size, const void *sought, size_t sought_size) {
    return memmem(bytes, size, sought, sought_size);
}

void *os_memrchr(const void *bytes, int sought, size_t size) { return memrchr(bytes, sought, size); }
