/* What the two sides of os/memory.h, for Linux and for other systems, build on. */
#pragma once

#include <stddef.h>
#include <sys/mman.h>

/* Returns the lesser of the machine's memory and the process's limit on data. */
size_t posix_memory_limit_bytes(void);

static inline void *mapping_or_null(void *at) { return at == MAP_FAILED ? NULL : at; }
