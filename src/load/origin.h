/* What a conversion was made from. Each export carries it as a stamp, a line of text that other readers pass over, so
 * that a folder which has both the conversion and its original loads the trace once. docs/export.md has the places. */
#pragma once

#include "load/inputs.h"

typedef struct {
    uint64_t size_bytes, hash;
} Fingerprint;

typedef struct {
    VEC(Fingerprint) originals; /* none for a file that has no stamp */
    unsigned generation;        /* conversions since the originals, not counting those to .weft, which lose nothing */
    bool is_partial;            /* it was narrowed, or weighed by choice */
} Origin;

/* Of the input's unpacked bytes, all of which it reads once. */
Fingerprint input_fingerprint(Input *input);

/* Even one that no longer holds, because the file was edited. */
bool input_has_stamp(const Input *input);

/* From the input's stamp. */
Origin input_origin(Arena *arena, const Input *input);

/* Of all that the loader has read. A whole conversion stands for its own originals. */
Origin loader_origin(Arena *arena, const Loader *loader);

/* `offset` is how many bytes come before a stamp at the end of a file, less a few for its framing, or else 0. It tells
 * a file that has since been edited or joined to another. */
const char *origin_stamp(Arena *arena, const Origin *origin, uint64_t offset);
