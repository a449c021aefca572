/* Opens the compressed streams and archives of container.h, nested in any order. Members are spooled to unlinked
 * files: their names are only ever labels. A container that is cut short or damaged gives what came before the damage.
 */
#pragma once

#include "base/blob.h"

typedef struct {
    const Progress *progress;
    unsigned jobs;                   /* for the members of a zip */
    bool (*reads_early)(Bytes head); /* may be NULL. For a blob that is one gzip or zstd stream; see inflow_open() */
} UnpackOptions;

/* Adds to `files` the blob itself if it is no container, or else every file inside it. */
Status unpack(Arena *arena, Blob blob, UnpackOptions options, BlobVec *files, Error *error);

/* An empty blob that stands for a file which cannot be unpacked. `kind` is such as "an lzop stream". */
Blob blob_refused(Arena *arena, const Blob *packed, const char *kind);
