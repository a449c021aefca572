/* The bytes of one file, mapped. What cannot be mapped (a pipe, decompressed data) is first spooled to an unlinked
 * temporary file in $TMPDIR, so that readers have one kind of input and can come back to it later. */
#pragma once

#include "base/checksums.h"
#include "base/limits.h"
#include "base/progress.h"
#include "base/status.h"
#include "base/vec.h"

typedef struct Blob {
    const char *name; /* the path as given; for a member of an archive, ARCHIVE!MEMBER */
    Bytes bytes;
    bool mapped;                /* false for bytes that the caller holds in memory */
    bool member;                /* found in an archive or a folder, not named by the user */
    const char *damage;         /* why the archive or compressed stream around it ended early, or NULL */
    PagedMapping *mapping;      /* that its arena will unmap, or NULL */
    const struct Blob *members; /* of a bundle */
    size_t member_count;
    const Checksums *checksums; /* NULL unless it is what a .weft file kept of a source */
    bool is_refused;            /* `damage` names a kind of packing that Weft cannot undo */
    unsigned wrappings;         /* how many archives and compressed streams were around it */
    const char *link;           /* where it leads, if it is a link in an archive; else NULL */
    struct Inflow *inflow;      /* NULL unless more bytes are yet to be unpacked; see inflow.h */
    struct Snapshot *snapshot;  /* that guards the mapping, or NULL */
} Blob;

typedef VEC(Blob) BlobVec;

/* Adds the file at `path`, standard input for "-", or all the files below a folder, by name. */
Status blob_open(Arena *arena, const char *path, const Progress *progress, BlobVec *blobs, Error *error);

/* As blob_open(), but nobody can change a file under its readers or cut it short, which is SIGBUS. A large file gets a
 * snapshot if it can, and any other is copied. */
Status blob_open_snapshots(Arena *arena, const char *path, const Progress *progress, BlobVec *blobs, Error *error);

/* For the file that passes LIMIT_FILES. */
Status blob_fail_too_many(const char *name, Error *error);

/* One file and no folder. If it is small, and in UTF-16, it is recoded. */
Status blob_open_text(Arena *arena, const char *path, Blob *blob, Error *error);

/* Reads the bytes in place, unless they are not aligned as a file's are. */
Blob blob_of_memory(Arena *arena, const char *name, Bytes bytes);

/* Moves mapped files next to each other, so that one offset finds any of their bytes. Linux copies nothing. From then
 * on they can be read only as the bundle's members. */
Blob blob_bundle(Arena *arena, const char *name, Blob *files, size_t count);

/* Without the gaps between a bundle's members. */
uint64_t blob_size(const Blob *blob);

/* Replaces text that starts with the byte order mark of UTF-16 with its UTF-8. False for any other bytes. */
bool blob_recode(Arena *arena, Blob *blob);

/* Takes a range that has been read out of the resident set. It stays readable. */
void blob_release(const Blob *blob, uint64_t from, uint64_t to);

static inline void blob_release_bytes(const Blob *blob, const uint8_t *from, const uint8_t *to) {
    blob_release(blob, (uint64_t)(from - blob->bytes.at), (uint64_t)(to - blob->bytes.at));
}

typedef struct {
    FileHandle file;
    uint64_t size_bytes;
} Spool;

/* The spool is closed when `scratch` is freed. Failure to make or write it raises: no input can be read without it. */
Spool *spool_open(Arena *scratch);
void spool_write(Spool *spool, Bytes bytes);
/* Writes over bytes that are there. */
void spool_overwrite(Spool *spool, uint64_t offset, Bytes bytes);

/* Points the blob at what was written, for the life of `arena`. */
void spool_map(const Spool *spool, Arena *arena, Blob *blob);

/* The same for a spool that goes on growing, up to `most_bytes`. Returns false if there is no such room. */
bool spool_map_ahead(const Spool *spool, Arena *arena, uint64_t most_bytes, Blob *blob);
