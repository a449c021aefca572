/* Makes a .weft file that lies, and has no checksums to give it away. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void saved_drop_checksums(uint8_t *file, size_t size);

/* Puts an awkward value in a cell or two. */
void saved_tell_lie(uint8_t *file, size_t size, uint64_t *seed);
