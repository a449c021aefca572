#include "base/blob.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

#include "base/folder.h"
#include "base/pipeline.h"
#include "base/snapshot.h"
#include "base/temporary.h"
#include "base/text.h"
#include "os/file.h"
#include "os/memory.h"

enum { COPY_BYTES = 256 << 10 };

static void close_mapping(void *mapping) {
    budget_unwatch(mapping);
    os_unmap(((PagedMapping *)mapping)->at, ((PagedMapping *)mapping)->size_bytes);
}

static bool blob_map(Arena *arena, FileHandle file, uint64_t size_bytes, Blob *blob) {
    blob->bytes = (Bytes){0};
    blob->mapping = NULL;
    blob->snapshot = NULL;
    blob->mapped = size_bytes > 0;
    if (size_bytes == 0) return true;
    PagedMapping *mapping = ARENA_NEW(arena, PagedMapping);
    void **handle = arena_defer(arena, close_mapping);
    void *at = os_map_file(file, size_bytes, false);
    if (!at) return false;
    blob->bytes = (Bytes){at, size_bytes};
    *mapping = (PagedMapping){at, size_bytes};
    budget_watch(arena_budget(arena), *handle = blob->mapping = mapping);
    return true;
}

Blob blob_of_memory(Arena *arena, const char *name, Bytes bytes) {
    if ((uintptr_t)bytes.at % sizeof(uint64_t))
        bytes.at = memcpy(arena_resize(arena, NULL, bytes.size, 1), bytes.at, bytes.size);
    return (Blob){name, bytes};
}

/* Where mappings cannot be moved, the files are copied into one. */
static void bundle_copy(Arena *arena, Blob *bundle, Blob *files) {
    static const uint8_t gap[64] = {0};
    Arena *scratch = arena_new(arena);
    Spool *spool = spool_open(scratch);
    uint64_t *offsets = ARENA_ARRAY(scratch, uint64_t, bundle->member_count);
    for (size_t i = 0; i < bundle->member_count; i++) {
        offsets[i] = spool->size_bytes;
        for (size_t done = 0; files[i].mapping && done < files[i].bytes.size; done += COPY_BYTES) {
            spool_write(spool, (Bytes){files[i].bytes.at + done, MIN(files[i].bytes.size - done, COPY_BYTES)});
            blob_release(&files[i], done, done + COPY_BYTES);
        }
        spool_write(spool, (Bytes){gap, sizeof gap - spool->size_bytes % sizeof gap});
    }
    spool_map(spool, arena, bundle);
    for (size_t i = 0; i < bundle->member_count; i++)
        if (files[i].mapping) files[i].bytes.at = bundle->bytes.at + offsets[i];
    arena_free(scratch);
}

Blob blob_bundle(Arena *arena, const char *name, Blob *files, size_t count) {
    Blob bundle = {name, .mapped = true, .member = true, .members = files, .member_count = count};
    size_t page_mask = os_page_bytes() - 1, size = page_mask + 1;
    for (const Blob *file = files; file < files + count; file++) {
        size += (file->bytes.size + page_mask) & ~page_mask;
        if (!bundle.damage) bundle.damage = file->damage;
    }
    PagedMapping *mapping = ARENA_NEW(arena, PagedMapping);
    void **handle = arena_defer(arena, close_mapping);
    uint8_t *at = os_reserve_addresses(size);
    if (!at && errno == ENOSYS) return bundle_copy(arena, &bundle, files), bundle;
    if (!at) guard_raise_exhausted();
    *mapping = (PagedMapping){at, size};
    budget_watch(arena_budget(arena), *handle = bundle.mapping = mapping);
    bundle.bytes = (Bytes){at, size};
    for (Blob *file = files; file < files + count; file++) {
        size_t taken = (file->bytes.size + page_mask) & ~page_mask;
        if (!file->mapping) continue;
        budget_unwatch(file->mapping);
        if (!(file->snapshot ? snapshot_move(file->snapshot, arena, at) : os_move_mapping(file->bytes.at, taken, at)))
            guard_raise_exhausted();
        file->mapping->size_bytes = 0;
        file->bytes.at = at;
        at += taken;
    }
    return bundle;
}

uint64_t blob_size(const Blob *blob) {
    uint64_t size = blob->member_count ? 0 : blob->bytes.size;
    for (size_t i = 0; i < blob->member_count; i++) size += blob->members[i].bytes.size;
    return size;
}

void blob_release(const Blob *blob, uint64_t from, uint64_t to) {
    if (!blob->mapped) return;
    uint64_t page_mask = os_page_bytes() - 1;
    from &= ~page_mask;
    to = to >= blob->bytes.size && !blob->inflow ? blob->bytes.size : to & ~page_mask;
    if (from < to) pipeline_drop_pages((Bytes){blob->bytes.at + from, to - from});
}

Spool *spool_open(Arena *scratch) {
    Spool *spool = ARENA_NEW(scratch, Spool);
    FileHandle *file = file_close_with(scratch);
    spool->file = *file = temporary_open();
    return spool;
}

void spool_write(Spool *spool, Bytes bytes) {
    if (!os_file_write(spool->file, bytes.at, bytes.size)) temporary_raise("write", errno);
    spool->size_bytes += bytes.size;
}

void spool_overwrite(Spool *spool, uint64_t offset, Bytes bytes) {
    if (!os_file_write_at(spool->file, offset, bytes.at, bytes.size)) temporary_raise("write", errno);
}

void spool_map(const Spool *spool, Arena *arena, Blob *blob) {
    if (!blob_map(arena, spool->file, spool->size_bytes, blob)) temporary_raise("map", errno);
}

bool spool_map_ahead(const Spool *spool, Arena *arena, uint64_t most_bytes, Blob *blob) {
    if (!blob_map(arena, spool->file, most_bytes, blob)) return false;
    blob->bytes.size = spool->size_bytes;
    return true;
}

static void close_recoder(void *recoder) { iconv_close(recoder); }

bool blob_recode(Arena *arena, Blob *blob) {
    if (blob->bytes.size < 2 || (load_u16(blob->bytes.at) != 0xfeff && load_u16(blob->bytes.at) != 0xfffe))
        return false;
    Arena *scratch = arena_new(arena);
    Spool *spool = spool_open(scratch);
    void **handle = arena_defer(scratch, close_recoder);
    iconv_t recoder = iconv_open("UTF-8//IGNORE", "UTF-16");
    if ((intptr_t)recoder == -1) guard_raise(STATUS_INPUT, "this system cannot convert UTF-16; save the file as UTF-8");
    *handle = recoder;
    char *in = (char *)blob->bytes.at, *buffer = arena_resize(scratch, NULL, COPY_BYTES, 1);
    for (size_t left = blob->bytes.size, before = SIZE_MAX; left > 0 && left < before;) {
        char *out = buffer;
        before = left;
        iconv(recoder, &in, &left, &out, &(size_t){COPY_BYTES});
        spool_write(spool, (Bytes){(const uint8_t *)buffer, (size_t)(out - buffer)});
    }
    blob_release(blob, 0, blob->bytes.size);
    spool_map(spool, arena, blob);
    arena_free(scratch);
    return true;
}

typedef struct {
    Arena *arena;
    const Progress *progress;
    bool takes_snapshots;
    BlobVec *blobs;
    Error *error;
} OpenRequest;

static Status fail_unreadable(Error *error, const char *name) {
    const char *advice = errno == ENOENT   ? "check the path"
                         : errno == EACCES ? "check its permissions"
                         : errno == EBUSY  ? "close that first"
                                           : "try a copy";
    return error_set(error, STATUS_INPUT, "%s: cannot be read: %s; %s", name, os_file_failure(), advice);
}

/* `size_bytes` is 0 where it is not known. */
static Status copy_file(const OpenRequest *request, Arena *scratch, FileHandle file, uint64_t size_bytes, Blob *blob) {
    Spool *spool = spool_open(scratch);
    uint8_t *buffer = arena_resize(scratch, NULL, COPY_BYTES, 1);
    for (ptrdiff_t size; (size = os_file_read(file, buffer, COPY_BYTES)) != 0;) {
        if (size < 0) return fail_unreadable(request->error, blob->name);
        spool_write(spool, (Bytes){buffer, (size_t)size});
        progress_report(request->progress, size_bytes ? "copying" : "receiving", spool->size_bytes, size_bytes);
    }
    if (size_bytes > 0 && (uint64_t)os_file_info(file).size_bytes < size_bytes)
        return error_set(request->error, STATUS_INPUT, "%s: was cut while it was being read; try a copy", blob->name);
    spool_map(spool, request->arena, blob);
    return STATUS_OK;
}

/* A snapshot takes a thread and holds up writers, which is more than a small copy costs. */
static bool snapshot_map(Arena *arena, FileHandle file, uint64_t size_bytes, Blob *blob) {
    enum { LEAST_BYTES = 64 << 20 };
    return size_bytes >= LEAST_BYTES && blob_map(arena, file, size_bytes, blob) &&
           (blob->snapshot = snapshot_take(arena, file, blob->bytes.at, size_bytes));
}

static Status open_file(const OpenRequest *request, const char *path, Blob *blob) {
    Arena *scratch = arena_new(request->arena);
    FileHandle *file = file_close_with(scratch);
    FileInfo info = (*file = os_file_open(path)) == NO_FILE ? (FileInfo){FILE_ABSENT} : os_file_info(*file);
    Status status = STATUS_OK;
    if (info.kind == FILE_ABSENT) {
        status = fail_unreadable(request->error, blob->name);
    } else if (info.kind == FILE_DEVICE && (os_file_is_terminal(*file) || os_file_read(*file, &(char){0}, 1) != 0)) {
        /* A terminal would wait, and a device may never end. */
        status = error_set(request->error, STATUS_INPUT,
                           "%s: is a terminal or a device; name a trace file, or pipe one in", blob->name);
    } else {
        uint64_t size_bytes = info.kind == FILE_REGULAR && os_file_is_at_start(*file) ? (uint64_t)info.size_bytes : 0;
        if (size_bytes == 0 ||
            !(request->takes_snapshots ? snapshot_map : blob_map)(request->arena, *file, size_bytes, blob))
            status = copy_file(request, scratch, *file, size_bytes, blob);
    }
    arena_free(scratch);
    return status;
}

Status blob_fail_too_many(const char *name, Error *error) {
    return error_set(error, STATUS_INPUT, "%s: one input may hold at most %d files; name only the traces", name,
                     LIMIT_FILES);
}

/* Adds an empty blob for an entry of a folder that is not opened, so that it can be told of. `damage` may be NULL. */
static Status pass_over(const OpenRequest *request, const char *path, const char *damage) {
    *VEC_ADD(request->arena, request->blobs) = (Blob){path, .member = true, .damage = damage};
    return STATUS_OK;
}

static Status open_path(const OpenRequest *request, const char *path, unsigned depth) {
    Arena *arena = request->arena;
    bool piped = strcmp(path, "-") == 0;
    FileKind kind = piped ? FILE_OTHER : os_path_info(path).kind;
    if (kind == FILE_FOLDER) {
        if (depth > LIMIT_FOLDER_DEPTH) return pass_over(request, path, "folders nest too deep to be searched");
        if (depth > 0 && os_is_link(path)) return pass_over(request, path, NULL); /* it could lead in a circle */
        PathVec paths = {0};
        Status status = folder_list(arena, path, &paths) ? STATUS_OK : fail_unreadable(request->error, path);
        for (size_t i = 0; i < paths.count && status == STATUS_OK; i++)
            status = open_path(request, paths.at[i], depth + 1);
        return status;
    }
    if (depth > 0 && kind != FILE_REGULAR) return pass_over(request, path, NULL);
    if (request->blobs->count >= LIMIT_FILES) return blob_fail_too_many(path, request->error);
    Blob blob = {.name = piped ? "standard input" : arena_copy(arena, bytes_of(path)), .member = depth > 0};
    Status status = open_file(request, piped ? NULL : path, &blob);
    if (status == STATUS_OK) *VEC_ADD(arena, request->blobs) = blob;
    return status;
}

Status blob_open(Arena *arena, const char *path, const Progress *progress, BlobVec *blobs, Error *error) {
    return open_path(&(OpenRequest){arena, progress, .takes_snapshots = false, blobs, error}, path, 0);
}

Status blob_open_snapshots(Arena *arena, const char *path, const Progress *progress, BlobVec *blobs, Error *error) {
    return open_path(&(OpenRequest){arena, progress, .takes_snapshots = true, blobs, error}, path, 0);
}

Status blob_open_text(Arena *arena, const char *path, Blob *blob, Error *error) {
    if (os_is_folder(path) && strcmp(path, "-") != 0)
        return error_set(error, STATUS_INPUT, "%s: is a folder, and not a file", path);
    BlobVec files = {0};
    Status status = blob_open(arena, path, &(Progress){0}, &files, error);
    if (status != STATUS_OK) return status;
    *blob = files.at[0];
    if (blob->bytes.size <= LIMIT_BASELINE_BYTES) blob_recode(arena, blob);
    return STATUS_OK;
}
