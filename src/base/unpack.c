#include "base/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#include "base/inflow.h"
#include "base/pattern.h"
#include "base/pipeline.h"
#include "base/text.h"

enum { STEP_BYTES = 256 << 10, RELEASE_BYTES = 4 << 20 };

typedef struct {
    Arena *arena;
    const Progress *progress;
    BlobVec *files;
    Error *error;
    UnpackAllowance *allowance;
    unsigned jobs;
    bool (*reads_early)(Bytes head);
} Unpacker;

/* Reading one container. */
typedef struct {
    Unpacker *unpacker;
    const Blob *packed;
    const Container *container;
    Arena *scratch;
    uint8_t *buffer; /* STEP_BYTES */
    uint64_t released;
    const Progress *progress;
} ContainerReader;

static Status unpack_blob(Unpacker *unpacker, Blob blob);

/* Keeps unpacked bytes, which bring the reading to `offset` in the container. */
static void reading_keep(ContainerReader *reader, Spool *spool, Bytes bytes, uint64_t offset) {
    allowance_take(reader->scratch, reader->unpacker->allowance, reader->packed, bytes.size);
    spool_write(spool, bytes);
    if (offset > reader->released + RELEASE_BYTES) {
        blob_release(reader->packed, reader->released, offset);
        reader->released = offset;
    }
    progress_report(reader->progress, "unpacking", offset, reader->packed->bytes.size);
}

static void close_archive(void *archive) { archive_read_free(archive); }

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

/* Returns the damage, or NULL. */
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
    const char *damage = read_filter(reader, spool);
    Blob inner = *reader->packed;
    inner.wrappings++;
    if (!inner.damage) inner.damage = damage;
    spool_map(spool, reader->unpacker->arena, &inner);
    return unpack_blob(reader->unpacker, inner);
}

/* Gives the blob the reason for which the archive has just failed. libarchive tells a method that it lacks from damage
 * only in words. */
static void archive_blame(Arena *arena, const ContainerReader *reader, struct archive *archive, bool is_encrypted,
                          Blob *blob) {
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

/* A member that has been spooled. Its texts lie in its own arena. */
typedef struct {
    Arena *arena; /* NULL for an entry that is no file */
    Spool *spool;
    Blob blob;
} Member;

static Member member_spool(ContainerReader *reader, struct archive *archive, struct archive_entry *entry) {
    const char *name = archive_entry_pathname(entry),
               *link = archive_entry_symlink(entry) ? archive_entry_symlink(entry) : archive_entry_hardlink(entry);
    if (!link && archive_entry_filetype(entry) != AE_IFREG) return (Member){0};
    Arena *arena = arena_new(reader->scratch);
    Member member = {arena,
                     spool_open(arena),
                     {.name = text_format(arena, "%s!%s", reader->packed->name, name ? name : "?"),
                      .member = true,
                      .wrappings = reader->packed->wrappings + 1,
                      .link = link ? arena_copy(arena, bytes_of(link)) : NULL}};
    if (!entry_spool(reader, archive, member.spool))
        archive_blame(arena, reader, archive, archive_entry_is_encrypted(entry), &member.blob);
    return member;
}

static Status member_take(const ContainerReader *reader, Member member) {
    Unpacker *unpacker = reader->unpacker;
    if (!member.arena) return STATUS_OK;
    if (unpacker->files->count >= LIMIT_FILES) return blob_fail_too_many(reader->packed->name, unpacker->error);
    const char **const texts[] = {&member.blob.name, &member.blob.link, &member.blob.damage};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i]) *texts[i] = arena_copy(unpacker->arena, bytes_of(*texts[i]));
    spool_map(member.spool, unpacker->arena, &member.blob);
    arena_free(member.arena);
    return unpack_blob(unpacker, member.blob);
}

/* Returns NULL unless the zip has its directory, by which any member can be reached without those before it. */
static struct archive *zip_open(ContainerReader *reader) {
    struct archive *archive = archive_new(reader);
    Bytes packed = reader->packed->bytes;
    if (archive_read_support_format_zip_seekable(archive) != ARCHIVE_OK) guard_raise_exhausted();
    return archive_read_open_memory2(archive, packed.at, packed.size, STEP_BYTES) == ARCHIVE_OK ? archive : NULL;
}

/* Returns how many entries a sound zip has, if two of them are large. Else 0. */
static size_t zip_count(ContainerReader *reader) {
    enum { LARGE_BYTES = 256 << 10 };
    struct archive *archive =
        reader->container->support_format == archive_read_support_format_zip && !reader->packed->damage
            ? zip_open(reader)
            : NULL;
    size_t count = 0, large_count = 0;
    int result = ARCHIVE_FATAL;
    for (struct archive_entry *entry; archive && (result = archive_read_next_header(archive, &entry)) == ARCHIVE_OK;
         count++)
        large_count += archive_entry_size(entry) >= LARGE_BYTES;
    return result == ARCHIVE_EOF && large_count >= 2 ? count : 0;
}

typedef struct {
    const ContainerReader *reader;
    size_t count;
    Status status;
    atomic_bool is_over;
} ZipRun;

/* Each goes through the zip by itself, and passes over the members that others take. */
typedef struct {
    ContainerReader reader;
    struct archive *archive;
    size_t next_entry;
    Member member;
} ZipWorker;

static void zip_member_spool(const void *context, Worker *worker, size_t unit) {
    static const Progress silent = {0};
    const ContainerReader *shared = ((const ZipRun *)context)->reader;
    ZipWorker *own = worker->state;
    if (!own->archive) {
        own->reader = (ContainerReader){shared->unpacker,
                                        shared->packed,
                                        shared->container,
                                        worker->arena,
                                        arena_resize(worker->arena, NULL, STEP_BYTES, 1),
                                        .progress = &silent};
        own->archive = zip_open(&own->reader);
    }
    struct archive_entry *entry = NULL;
    for (; own->next_entry <= unit; own->next_entry++)
        if (!own->archive || archive_read_next_header(own->archive, &entry) != ARCHIVE_OK)
            guard_raise_exhausted(); /* it was listed */
    own->member = member_spool(&own->reader, own->archive, entry);
    if (own->member.blob.damage) own->archive = NULL, own->next_entry = 0; /* libarchive may not go on after that */
}

static void zip_member_take(void *context, Worker *worker, size_t unit) {
    ZipRun *run = context;
    if (run->status == STATUS_OK) run->status = member_take(run->reader, ((ZipWorker *)worker->state)->member);
    run->is_over = run->status != STATUS_OK;
    progress_report(run->reader->progress, "unpacking", unit + 1, run->count);
}

static Status unpack_archive(ContainerReader *reader) {
    ZipRun run = {reader, zip_count(reader)};
    if (run.count > 0) {
        pipeline_run(reader->scratch, &(Pipeline){run.count, reader->unpacker->jobs, sizeof(ZipWorker), &run,
                                                  zip_member_spool, zip_member_take, &run.is_over});
        return run.status;
    }
    struct archive *archive = archive_new(reader);
    Bytes packed = reader->packed->bytes;
    if (reader->container->support_format(archive) != ARCHIVE_OK) guard_raise_exhausted();
    int result = archive_read_open_memory2(archive, packed.at, packed.size, STEP_BYTES);
    /* Members may be missing, which is told through an empty file that stands for the rest. */
    Blob rest = {reader->packed->name, .member = true};
    while (result >= ARCHIVE_WARN && result != ARCHIVE_EOF) {
        struct archive_entry *entry;
        result = archive_read_next_header(archive, &entry);
        if (result == ARCHIVE_RETRY && !rest.damage)
            archive_blame(reader->unpacker->arena, reader, archive, false, &rest); /* and goes on */
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) continue;
        Status status = member_take(reader, member_spool(reader, archive, entry));
        if (status != STATUS_OK) return status;
    }
    if (!rest.damage) rest.damage = reader->packed->damage;
    if (!rest.damage && result != ARCHIVE_EOF) archive_blame(reader->unpacker->arena, reader, archive, false, &rest);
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
    if (container->kind == CONTAINER_GZIP || container->kind == CONTAINER_ZSTD)
        return unpack_blob(unpacker,
                           inflow_open(unpacker->arena, &blob, container, unpacker->allowance, unpacker->jobs,
                                       blob.wrappings == 0 ? unpacker->reads_early : NULL, unpacker->progress));
    ContainerReader reader = {unpacker, &blob, container, arena_new(unpacker->arena), .progress = unpacker->progress};
    reader.buffer = arena_resize(reader.scratch, NULL, STEP_BYTES, 1);
    Status status = container->kind == CONTAINER_ARCHIVE ? unpack_archive(&reader) : unpack_stream(&reader);
    blob_release(&blob, 0, blob.bytes.size);
    arena_free(reader.scratch);
    return status;
}

Status unpack(Arena *arena, Blob blob, UnpackOptions options, BlobVec *files, Error *error) {
    UnpackAllowance *allowance = ARENA_NEW(arena, UnpackAllowance);
    *allowance = (int64_t)limit_unpacked_bytes(blob.bytes.size);
    return unpack_blob(&(Unpacker){arena, options.progress, files, error, allowance, options.jobs, options.reads_early},
                       blob);
}

Blob blob_refused(Arena *arena, const Blob *packed, const char *kind) {
    return (Blob){packed->name, .member = packed->member, .damage = text_format(arena, "%s cannot be unpacked", kind),
                  .is_refused = true};
}
