/* The input formats. A new one is a folder with a probe and a reader, and a line in formats.c. */
#pragma once

#include "decode/pass/pass.h"

typedef struct {
    const char *name;
    /* Whether the bytes look like this format, in any version. Most tell from the first few. */
    bool (*probe)(Bytes bytes);
    /* Fails only if nothing can be read, with a message that names the blob. Damage is noted in `health`.
     * NULL for a .weft file, which is not read in passes. */
    Status (*read)(Pass *pass, Error *error);
    /* Whether two files are parts of one recording, to be read in one pass. May be NULL. */
    bool (*joins)(Bytes a, Bytes b);
    /* Replaces a file that is compressed inside with a plain one, once for all passes. May be NULL. */
    void (*expand)(Arena *arena, Blob *blob, const ReadOptions *options);
    /* It goes beside a trace, and so is read after the others and takes their clock. */
    bool companion;
    /* For a format whose traces are folders: replaces the files of each with one, leaving out those that are known to
     * be of another format. Only one format may make bundles. May be NULL. */
    void (*gather)(Arena *arena, BlobVec *files, bool (*is_known)(Bytes bytes));
    CutSlices cut_slices;
    /* Whether it can start to read a file of which only this much has been unpacked. May be NULL. */
    bool (*reads_early)(Bytes head);
} Format;

extern const Format formats[];
extern const size_t format_count;

/* NULL if none matches. */
const Format *format_named(const char *name);
const Format *format_probe(Bytes bytes);

/* "a, b, c" */
const char *format_names(Arena *arena);
