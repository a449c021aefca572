#include "base/unpack.h"

#define ZLIB_CONST
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/inflater.h"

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
    Arena *scratch;
    uint8_t *buffer; /* STEP_BYTES */
    uint64_t released;
} Reading;

static Status unpack_blob(Unpacker *unpacker, Blob blob, unsigned depth);

/* Keeps unpacked bytes, which bring the reading to `offset` in the container. */
static void reading_keep(Reading *reading, Spool *spool, Bytes bytes, uint64_t offset) {
    Unpacker *unpacker = reading->unpacker;
    if (bytes.size > unpacker->budget_bytes)
        guard_raise(STATUS_INPUT, text_format(reading->scratch,
                                              "%s: unpacks to over %d times its size; if it is a real trace, unpack "
                                              "it yourself first",
                                              reading->packed->name, LIMIT_EXPANSION));
    unpacker->budget_bytes -= bytes.size;
    spool_write(spool, bytes);
    if (offset > reading->released + RELEASE_BYTES) {
        blob_release(reading->packed, reading->released, offset);
        reading->released = offset;
    }
    progress_report(unpacker->progress, "unpacking", offset, reading->packed->bytes.size);
}

static bool is_gzip(Bytes bytes) { return bytes_start_with(bytes, bytes_of("\x1f\x8b\x08")); }

static bool is_zstd(Bytes bytes) {
    return bytes.size >= 4 && (load_u32(bytes.at) == ZSTD_MAGICNUMBER ||
                               (load_u32(bytes.at) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START);
}

static bool is_zip(Bytes bytes) {
    return bytes_start_with(bytes, bytes_of("PK\3\4")) || bytes_start_with(bytes, bytes_of("PK\5\6"));
}

static bool is_tar(Bytes bytes) { return bytes.size >= 512 && memcmp(bytes.at + 257, "ustar", 5) == 0; }

static void close_gzip(void *stream) { inflateEnd(stream); }
static void close_zstd(void *stream) { ZSTD_freeDStream(stream); }
static void close_archive(void *archive) { archive_read_free(archive); }

/* The two stream formats are read directly, because libarchive drops the last buffer of one that is cut short.
 * Each returns the damage, or NULL. */
static const char *read_gzip(Reading *reading, Spool *spool) {
    Bytes packed = reading->packed->bytes;
    z_stream *stream = ARENA_NEW(reading->scratch, z_stream);
    void **handle = arena_defer(reading->scratch, close_gzip);
    if (inflateInit2(stream, MAX_WBITS + 16) != Z_OK) guard_raise_exhausted();
    *handle = stream;
    for (size_t offset = 0;;) {
        stream->next_in = packed.at + offset;
        stream->avail_in = (uInt)MIN(packed.size - offset, STEP_BYTES);
        stream->next_out = reading->buffer;
        stream->avail_out = STEP_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR) guard_raise_exhausted();
        offset = (size_t)(stream->next_in - packed.at);
        reading_keep(reading, spool, (Bytes){reading->buffer, STEP_BYTES - stream->avail_out}, offset);
        if (result == Z_STREAM_END) {
            if (!is_gzip((Bytes){packed.at + offset, packed.size - offset})) return NULL;
            inflateReset(stream);
        } else if (result != Z_OK) {
            return result == Z_BUF_ERROR ? "the gzip stream is cut short" : "the gzip stream is damaged";
        }
    }
}

static const char *read_zstd(Reading *reading, Spool *spool) {
    void **stream = arena_defer(reading->scratch, close_zstd);
    if (!(*stream = ZSTD_createDStream())) guard_raise_exhausted();
    ZSTD_DCtx_setParameter(*stream, ZSTD_d_windowLogMax, 31); /* for `zstd --long` */
    ZSTD_inBuffer in = {reading->packed->bytes.at, reading->packed->bytes.size, 0};
    for (;;) {
        ZSTD_outBuffer out = {reading->buffer, STEP_BYTES, 0};
        size_t result = ZSTD_decompressStream(*stream, &out, &in);
        reading_keep(reading, spool, (Bytes){reading->buffer, out.pos}, in.pos);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) guard_raise_exhausted();
        if (ZSTD_isError(result)) return "the zstd stream is damaged";
        if (in.pos == in.size && result == 0) return NULL;
        if (in.pos == in.size && out.pos < out.size) return "the zstd stream is cut short";
    }
}

static Status unpack_stream(Reading *reading, unsigned depth) {
    Spool *spool = spool_open(reading->scratch);
    const char *damage = is_gzip(reading->packed->bytes) ? read_gzip(reading, spool) : read_zstd(reading, spool);
    Blob inner = *reading->packed;
    if (!inner.damage) inner.damage = damage;
    spool_map(spool, reading->unpacker->arena, &inner);
    return unpack_blob(reading->unpacker, inner, depth + 1);
}

static const char *archive_damage(Reading *reading, struct archive *archive) {
    if (archive_errno(archive) == ENOMEM) guard_raise_exhausted();
    const char *cause = archive_error_string(archive);
    return text_format(reading->unpacker->arena, "the archive cannot be read whole (%s)", cause ? cause : "damaged");
}

static Status unpack_member(Reading *reading, struct archive *archive, struct archive_entry *entry, unsigned depth) {
    Arena *arena = reading->unpacker->arena, *scratch = arena_new(reading->scratch);
    const char *name = archive_entry_pathname(entry);
    Blob member = {.name = text_format(arena, "%s!%s", reading->packed->name, name ? name : "?"), .member = true};
    Spool *spool = spool_open(scratch);
    /* Block by block: archive_read_data() returns nothing of a read that meets the cut. */
    const void *block = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int result;
    while ((result = archive_read_data_block(archive, &block, &size, &offset)) == ARCHIVE_OK ||
           result == ARCHIVE_WARN) {
        if (result == ARCHIVE_WARN) member.damage = archive_damage(reading, archive); /* such as a wrong checksum */
        if (result == ARCHIVE_WARN && size == 0) break;
        uint64_t read_bytes = (uint64_t)archive_filter_bytes(archive, 0);
        while (offset > 0 && spool->size_bytes < (uint64_t)offset) { /* a hole in a sparse member */
            size_t hole_bytes = MIN((uint64_t)offset - spool->size_bytes, STEP_BYTES);
            reading_keep(reading, spool, (Bytes){memset(reading->buffer, 0, hole_bytes), hole_bytes}, read_bytes);
        }
        reading_keep(reading, spool, (Bytes){block, size}, read_bytes);
        size = 0;
    }
    if (result != ARCHIVE_EOF) member.damage = archive_damage(reading, archive);
    spool_map(spool, arena, &member);
    arena_free(scratch);
    return unpack_blob(reading->unpacker, member, depth + 1);
}

static Status unpack_archive(Reading *reading, unsigned depth) {
    Unpacker *unpacker = reading->unpacker;
    void **archive = arena_defer(reading->scratch, close_archive);
    if (!(*archive = archive_read_new())) guard_raise_exhausted();
    Bytes packed = reading->packed->bytes;
    if ((is_zip(packed) ? archive_read_support_format_zip : archive_read_support_format_tar)(*archive) != ARCHIVE_OK)
        guard_raise_exhausted();
    int result = archive_read_open_memory2(*archive, packed.at, packed.size, STEP_BYTES);
    const char *damage = NULL;
    while (result >= ARCHIVE_WARN && result != ARCHIVE_EOF) {
        struct archive_entry *entry;
        result = archive_read_next_header(*archive, &entry);
        if (result == ARCHIVE_RETRY && !damage)
            damage = archive_damage(reading, *archive); /* it finds the next header */
        if ((result != ARCHIVE_OK && result != ARCHIVE_WARN) || archive_entry_filetype(entry) != AE_IFREG) continue;
        if (unpacker->files->count >= LIMIT_FILES) return blob_fail_too_many(reading->packed->name, unpacker->error);
        Status status = unpack_member(reading, *archive, entry, depth);
        if (status != STATUS_OK) return status;
    }
    /* Members may be missing, which is told through an empty file that stands for the rest. */
    if (!damage) damage = result == ARCHIVE_EOF ? reading->packed->damage : archive_damage(reading, *archive);
    if (damage)
        *VEC_ADD(unpacker->arena, unpacker->files) = (Blob){reading->packed->name, .member = true, .damage = damage};
    return STATUS_OK;
}

static Status unpack_blob(Unpacker *unpacker, Blob blob, unsigned depth) {
    bool stream = is_gzip(blob.bytes) || is_zstd(blob.bytes);
    if (!stream && !is_zip(blob.bytes) && !is_tar(blob.bytes)) {
        *VEC_ADD(unpacker->arena, unpacker->files) = blob;
        return STATUS_OK;
    }
    if (depth == LIMIT_ARCHIVE_DEPTH)
        return error_set(unpacker->error, STATUS_INPUT, "%s: archives nest more than %d deep; unpack it yourself first",
                         blob.name, LIMIT_ARCHIVE_DEPTH);
    Reading reading = {.unpacker = unpacker, .packed = &blob, .scratch = arena_new(unpacker->arena)};
    reading.buffer = arena_resize(reading.scratch, NULL, STEP_BYTES, 1);
    Status status = stream ? unpack_stream(&reading, depth) : unpack_archive(&reading, depth);
    blob_release(&blob, 0, blob.bytes.size);
    arena_free(reading.scratch);
    return status;
}

Status unpack(Arena *arena, Blob blob, const Progress *progress, BlobVec *files, Error *error) {
    Unpacker unpacker = {arena, progress, files, error, limit_unpacked_bytes(blob.bytes.size)};
    return unpack_blob(&unpacker, blob, 0);
}
