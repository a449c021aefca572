#include "base/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/container.h"
#include "base/pattern.h"
#include "base/text.h"

enum { STEP_BYTES = 256 << 10, RELEASE_BYTES = 4 << 20 };

typedef struct {
    Arena *arena;
    const Progress *progress;
    BlobVec *files;
    Error *error;
    uint64_t budget_bytes;
} Unpacker;

/* Reading one container. */
typedef struct {
    Unpacker *unpacker;
    const Blob *packed;
    const Container *container;
    Arena *scratch;
    uint8_t *buffer; /* STEP_BYTES */
    uint64_t released;
} ContainerReader;

static Status unpack_blob(Unpacker *unpacker, Blob blob);

/* Keeps unpacked bytes, which bring the reading to `offset` in the container. */
static void reading_keep(ContainerReader *reader, Spool *spool, Bytes bytes, uint64_t offset) {
    Unpacker *unpacker = reader->unpacker;
    if (bytes.size > unpacker->budget_bytes)
        guard_raise(STATUS_INPUT, text_format(reader->scratch,
                                              "%s: unpacks to over %d times its size; if it is a real trace, unpack "
                                              "it yourself first",
                                              reader->packed->name, LIMIT_EXPANSION));
    unpacker->budget_bytes -= bytes.size;
    spool_write(spool, bytes);
    if (offset > reader->released + RELEASE_BYTES) {
        blob_release(reader->packed, reader->released, offset);
        reader->released = offset;
    }
    progress_report(unpacker->progress, "unpacking", offset, reader->packed->bytes.size);
}

static void close_zstd(void *stream) { ZSTD_freeDStream(stream); }
static void close_archive(void *archive) { archive_read_free(archive); }

/* The two commonest stream formats are read directly, because libarchive drops the last 64 KiB of one that is cut
 * short. Each of the three readers returns the damage, or NULL. */
static const char *read_gzip(ContainerReader *reader, Spool *spool) {
    Bytes packed = reader->packed->bytes;
    struct inflate_state *stream = ARENA_NEW(reader->scratch, struct inflate_state);
    isal_inflate_init(stream);
    for (size_t offset = 0;;) {
        stream->crc_flag = ISAL_GZIP;
        stream->next_in = (uint8_t *)packed.at + offset;
        stream->avail_in = (uint32_t)MIN(packed.size - offset, UINT32_MAX);
        stream->next_out = reader->buffer;
        stream->avail_out = STEP_BYTES;
        int result = isal_inflate(stream);
        offset = (size_t)(stream->next_in - packed.at);
        reading_keep(reader, spool, (Bytes){reader->buffer, STEP_BYTES - stream->avail_out}, offset);
        if (result < ISAL_DECOMP_OK) return "the gzip stream is damaged";
        if (stream->block_state == ISAL_BLOCK_FINISH) {
            if (container_of((Bytes){packed.at + offset, packed.size - offset}) != reader->container) return NULL;
            isal_inflate_reset(stream);
        } else if (stream->avail_out > 0 && offset == packed.size) {
            return "the gzip stream is cut short";
        } else if (stream->avail_out == STEP_BYTES && result != ISAL_DECOMP_OK) {
            return "the gzip stream is damaged";
        }
    }
}

static const char *read_zstd(ContainerReader *reader, Spool *spool) {
    void **stream = arena_defer(reader->scratch, close_zstd);
    if (!(*stream = ZSTD_createDStream())) guard_raise_exhausted();
    ZSTD_DCtx_setParameter(*stream, ZSTD_d_windowLogMax, 31); /* for `zstd --long` */
    ZSTD_inBuffer in = {reader->packed->bytes.at, reader->packed->bytes.size, 0};
    for (;;) {
        ZSTD_outBuffer out = {reader->buffer, STEP_BYTES, 0};
        size_t result = ZSTD_decompressStream(*stream, &out, &in);
        reading_keep(reader, spool, (Bytes){reader->buffer, out.pos}, in.pos);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) guard_raise_exhausted();
        if (ZSTD_isError(result)) return "the zstd stream is damaged";
        if (in.pos == in.size && result == 0) return NULL;
        if (in.pos == in.size && out.pos < out.size) return "the zstd stream is cut short";
    }
}

static struct archive *archive_new(ContainerReader *reader) {
    void **archive = arena_defer(reader->scratch, close_archive);
    if (!(*archive = archive_read_new())) guard_raise_exhausted();
    return *archive;
}

static const char *archive_cause(struct archive *archive) {
    if (archive_errno(archive) == ENOMEM) guard_raise_exhausted();
    return archive_error_string(archive) ? archive_error_string(archive) : "it is damaged or cut short";
}

/* Spools the data of the entry that the archive is at, block by block, because archive_read_data() returns nothing of
 * a read that meets a cut. False if some is missing or fails its checksum. */
static bool entry_spool(ContainerReader *reader, struct archive *archive, Spool *spool) {
    const void *block = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int result;
    bool is_valid = true;
    while ((result = archive_read_data_block(archive, &block, &size, &offset)) == ARCHIVE_OK ||
           result == ARCHIVE_WARN) {
        is_valid &= result == ARCHIVE_OK;
        if (result == ARCHIVE_WARN && size == 0) break;
        uint64_t read_bytes = (uint64_t)archive_filter_bytes(archive, -1);
        while (offset > 0 && spool->size_bytes < (uint64_t)offset) { /* a hole in a sparse member */
            size_t hole_bytes = MIN((uint64_t)offset - spool->size_bytes, STEP_BYTES);
            reading_keep(reader, spool, (Bytes){memset(reader->buffer, 0, hole_bytes), hole_bytes}, read_bytes);
        }
        reading_keep(reader, spool, (Bytes){block, size}, read_bytes);
        size = 0;
    }
    return is_valid && result == ARCHIVE_EOF;
}

static const char *read_filter(ContainerReader *reader, Spool *spool) {
    Arena *arena = reader->unpacker->arena;
    const char *name = reader->container->name;
    struct archive *archive = archive_new(reader);
    struct archive_entry *entry;
    Bytes packed = reader->packed->bytes;
    /* Any other result means that libarchive would run a program in place of a library that it was built without. */
    if (archive_read_support_filter_by_code(archive, reader->container->filter_code) != ARCHIVE_OK)
        return text_format(arena, "this system's libarchive does not read %s", name);
    if (archive_read_support_format_raw(archive) != ARCHIVE_OK) guard_raise_exhausted();
    if (archive_read_open_memory2(archive, packed.at, packed.size, STEP_BYTES) == ARCHIVE_OK &&
        archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE &&
        archive_read_next_header(archive, &entry) == ARCHIVE_OK && entry_spool(reader, archive, spool))
        return NULL;
    bool is_cut = pattern_matches("*truncated*,*no progress*", archive_cause(archive));
    return text_format(arena, "the %s stream is %s", name,
                       is_cut                  ? "cut short"
                       : spool->size_bytes > 0 ? "damaged"
                                               : "cut short or damaged");
}

static Status unpack_stream(ContainerReader *reader) {
    Spool *spool = spool_open(reader->scratch);
    ContainerKind kind = reader->container->kind;
    const char *damage = kind == CONTAINER_GZIP   ? read_gzip(reader, spool)
                         : kind == CONTAINER_ZSTD ? read_zstd(reader, spool)
                                                  : read_filter(reader, spool);
    Blob inner = *reader->packed;
    inner.wrappings++;
    if (!inner.damage) inner.damage = damage;
    spool_map(spool, reader->unpacker->arena, &inner);
    return unpack_blob(reader->unpacker, inner);
}

/* Gives the blob the reason for which the archive has just failed. libarchive tells a method that it lacks from damage
 * only in words. */
static void archive_blame(const ContainerReader *reader, struct archive *archive, bool is_encrypted, Blob *blob) {
    Arena *arena = reader->unpacker->arena;
    const char *name = reader->container->name, *cause = archive_cause(archive);
    is_encrypted |= pattern_matches("*encrypt*", cause);
    blob->is_refused = is_encrypted || pattern_matches("*unsupported*,*not supported*,*codec*", cause);
    if (is_encrypted)
        blob->damage = text_format(arena, "an encrypted %s cannot be unpacked", name);
    else if (pattern_matches("*method (9*", cause))
        blob->damage = "a zip that is compressed with Deflate64 cannot be unpacked";
    else if (blob->is_refused)
        blob->damage = text_format(arena, "a %s of this kind cannot be unpacked (%s)", name, cause);
    else
        blob->damage = text_format(arena, "the %s archive cannot be read whole (%s)", name, cause);
}

static Status unpack_member(ContainerReader *reader, struct archive *archive, struct archive_entry *entry) {
    Arena *arena = reader->unpacker->arena;
    const char *name = archive_entry_pathname(entry),
               *link = archive_entry_symlink(entry) ? archive_entry_symlink(entry) : archive_entry_hardlink(entry);
    if (!link && archive_entry_filetype(entry) != AE_IFREG) return STATUS_OK;
    if (reader->unpacker->files->count >= LIMIT_FILES)
        return blob_fail_too_many(reader->packed->name, reader->unpacker->error);
    Blob member = {.name = text_format(arena, "%s!%s", reader->packed->name, name ? name : "?"),
                   .member = true,
                   .wrappings = reader->packed->wrappings + 1,
                   .link = link ? arena_copy(arena, bytes_of(link)) : NULL};
    Arena *scratch = arena_new(reader->scratch);
    Spool *spool = spool_open(scratch);
    if (!entry_spool(reader, archive, spool))
        archive_blame(reader, archive, archive_entry_is_encrypted(entry), &member);
    spool_map(spool, arena, &member);
    arena_free(scratch);
    return unpack_blob(reader->unpacker, member);
}

static Status unpack_archive(ContainerReader *reader) {
    struct archive *archive = archive_new(reader);
    Bytes packed = reader->packed->bytes;
    if (reader->container->support_format(archive) != ARCHIVE_OK) guard_raise_exhausted();
    int result = archive_read_open_memory2(archive, packed.at, packed.size, STEP_BYTES);
    /* Members may be missing, which is told through an empty file that stands for the rest. */
    Blob rest = {reader->packed->name, .member = true};
    while (result >= ARCHIVE_WARN && result != ARCHIVE_EOF) {
        struct archive_entry *entry;
        result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_RETRY && !rest.damage) archive_blame(reader, archive, false, &rest); /* and goes on */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) continue;
        Status status = unpack_member(reader, archive, entry);
        if (status != STATUS_OK) return status;
    }
    if (!rest.damage) rest.damage = reader->packed->damage;
    if (!rest.damage && result != ARCHIVE_EOF) archive_blame(reader, archive, false, &rest);
    if (rest.damage) *VEC_ADD(reader->unpacker->arena, reader->unpacker->files) = rest;
    return STATUS_OK;
}

static Status unpack_blob(Unpacker *unpacker, Blob blob) {
    const Container *container = container_of(blob.bytes);
    if (container && container->kind == CONTAINER_REFUSED) blob = blob_refused(unpacker->arena, &blob, container->name);
    if (!container || container->kind == CONTAINER_REFUSED) {
        *VEC_ADD(unpacker->arena, unpacker->files) = blob;
        return STATUS_OK;
    }
    if (blob.wrappings == LIMIT_ARCHIVE_DEPTH)
        return error_set(unpacker->error, STATUS_INPUT, "%s: archives nest more than %d deep; unpack it yourself first",
                         blob.name, LIMIT_ARCHIVE_DEPTH);
    ContainerReader reader = {unpacker, &blob, container, arena_new(unpacker->arena)};
    reader.buffer = arena_resize(reader.scratch, NULL, STEP_BYTES, 1);
    Status status = container->kind == CONTAINER_ARCHIVE ? unpack_archive(&reader) : unpack_stream(&reader);
    blob_release(&blob, 0, blob.bytes.size);
    arena_free(reader.scratch);
    return status;
}

Status unpack(Arena *arena, Blob blob, const Progress *progress, BlobVec *files, Error *error) {
    Unpacker unpacker = {arena, progress, files, error, limit_unpacked_bytes(blob.bytes.size)};
    return unpack_blob(&unpacker, blob);
}

Blob blob_refused(Arena *arena, const Blob *packed, const char *kind) {
    return (Blob){packed->name, .member = packed->member, .damage = text_format(arena, "%s cannot be unpacked", kind),
                  .is_refused = true};
}
