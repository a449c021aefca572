/* The input formats. A new one is a folder with a probe and a reader, and a line in formats.c. */
#pragma once

#include "decode/pass.h"

typedef struct {
    const char *name;
    /* Whether the bytes look like this format, in any version. Looks only at the start. */
    bool (*probe)(Bytes bytes);
    /* Fails only if nothing can be read, with a message that names the blob. Damage is noted in `health`. */
    Status (*read)(Pass *pass, Error *error);
} Format;

extern const Format formats[];
extern const size_t format_count;

/* NULL if none matches. */
const Format *format_named(const char *name);
const Format *format_probe(Bytes bytes);

/* "a, b, c" */
const char *format_names(Arena *arena);
