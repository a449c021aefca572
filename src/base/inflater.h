/* Decompresses pieces that lie inside a file, within the same limit as a compressed file. */
#pragma once

#include "base/blob.h"
#include "base/text.h"

/* Traces shrink up to about 50 times. An input may unpack to this many times its size, or to the floor. */
enum { MOST_EXPANSION = 2000, EXPANSION_FLOOR_BYTES = 1 << 30 };

typedef struct Inflater Inflater;

Inflater *inflater_new(Arena *arena, const Blob *blob);

/* Each appends to `plain`, and returns false if it stopped early: at damage, or at the limit. */
bool inflater_add_zlib(Inflater *inflater, Bytes packed, Text *plain);
/* A frame may go on in the next piece. */
bool inflater_add_zstd(Inflater *inflater, Bytes packed, Text *plain);
