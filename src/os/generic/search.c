/* For a system whose C library lacks these. */
#include "os/search.h"

#include <string.h>

void *os_memmem(const void *bytes, size_t size, const void *sought, size_t sought_size) {
    if (sought_size == 0) return (void *)bytes;
    if (sought_size > size) return NULL;
    const char *at = bytes, *end = at + (size - sought_size + 1);
    while ((at = memchr(at, *(const char *)sought, (size_t)(end - at))) && memcmp(at, sought, sought_size) != 0) at++;
    return (void *)at;
}

void *os_memrchr(const void *bytes, int sought, size_t size) {
    while (size-- > 0)
        if (((const char *)bytes)[size] == (char)sought) return (char *)bytes + size;
    return NULL;
}
