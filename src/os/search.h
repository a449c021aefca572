/* The searches that ISO C lacks, by the system's own functions where it has them. Each returns NULL for no match. */
#pragma once

#include <stddef.h>

void *os_memmem(const void *bytes, size_t size, const void *sought, size_t sought_size);

void *os_memrchr(const void *bytes, int sought, size_t size);
