/* Decompresses pieces that lie inside a file, within the same limit as a compressed file. */
#pragma once

#include "base/blob.h"
#include "base/text.h"

typedef struct Inflater Inflater;

Inflater *inflater_new(Arena *arena, const Blob *blob);

/* Each appends to `plain`, and returns false if it stopped early: at damage, or at the limit. */
bool inflater_add_zlib(Inflater *inflater, Bytes packed, Text *plain);
/* A frame may go on in the next piece. */
bool inflater_add_zstd(Inflater *inflater, Bytes packed, Text *plain);
