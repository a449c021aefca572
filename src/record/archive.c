#include "record/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <time.h>

#include "base/lines.h"
#include "base/outfile.h"
#include "decode/files/manifest.h"
#include "os/file.h"
#include "record/assembly_lines.h"
#include "symbols/stored_names.h"

/* The part that knows every process and thread is read first, and the counters, which know none, last. */
static int part_rank(const char *name) {
    return strcmp(name, PERF_MEMBER) == 0 ? 0 : strcmp(name, COUNTERS_MEMBER) == 0 ? 2 : 1;
}

static PathVec members_list(Arena *arena, const Session *session, bool of_symbols) {
    PathVec paths = {0}, members = {0};
    folder_list(arena, text_format(arena, "%s/%s", session->folder, of_symbols ? STORED_FOLDER : ""), &paths);
    for (int rank = 0; rank <= 2; rank++)
        for (size_t i = 0; i < paths.count; i++) {
            const char *member = paths.at[i] + strlen(session->folder) + 1;
            FileStamp stamp;
            if (part_rank(member) == rank && file_stamp(paths.at[i], &stamp) && (of_symbols || stamp.size_bytes > 0))
                *VEC_ADD(arena, &members) = member;
        }
    return members;
}

static void manifest_add_text(Text *text, Bytes bytes) {
    Text valid = {.arena = text->arena};
    text_add_utf8(&valid, bytes);
    text_add_json(text, text_bytes(&valid));
}

static void manifest_add_list(Text *text, const char *key, const char *const *items, size_t count) {
    text_addf(text, ",\n  \"%s\": [", key);
    for (size_t i = 0; i < count; i++) {
        text_add(text, i ? ",\n    " : "\n    ");
        manifest_add_text(text, bytes_of(items[i]));
    }
    text_add(text, count ? "\n  ]" : "]");
}

static void manifest_add_children(Text *text, const Session *session) {
    const char *before = "";
    text_add(text, ",\n  \"children\": [");
    VEC_EACH(const Program, program, session->programs) {
        if (program->pid == session->pid) continue;
        text_addf(text, "%s\n    {\"pid\": %d, \"time\": %" PRId64 ", \"command\": [", before, program->pid,
                  program->ns);
        for (Bytes rest = program->words; rest.size > 0; text_add(text, rest.size ? ", " : ""))
            manifest_add_text(text, bytes_split(&rest, '\0'));
        text_add(text, "]}");
        before = ",";
    }
    text_add(text, *before ? "\n  ]" : "]");
}

static Bytes manifest_make(Arena *arena, const Session *session, PathVec parts, PathVec symbols) {
    Text text = {.arena = arena};
    text_addf(&text, "{\n  \"" MANIFEST_VERSION_KEY "\": %d", MANIFEST_VERSION);
    manifest_add_list(&text, "command", session->command.at, session->command.count);
    if (session->pid > 0) text_addf(&text, ",\n  \"pid\": %d", session->pid);
    if (session->exit_status >= 0) text_addf(&text, ",\n  \"exit_status\": %d", session->exit_status);
    if (session->end_signal) text_addf(&text, ",\n  \"signal\": \"%s\"", signal_name(arena, session->end_signal));
    if (session->was_interrupted) text_add(&text, ",\n  \"interrupted\": true");
    manifest_add_children(&text, session);
    manifest_add_list(&text, "parts", parts.at, parts.count);
    manifest_add_list(&text, "symbols", symbols.at, symbols.count);
    manifest_add_list(&text, "not_recorded", session->not_recorded.at, session->not_recorded.count);
    text_add(&text, "\n}\n");
    return text_bytes(&text);
}

static void archive_close(void *archive) { archive_write_free(archive); }
static void entry_close(void *entry) { archive_entry_free(entry); }

static const struct {
    const char *extension;
    int filter;
} tars[] = {{".tar", ARCHIVE_FILTER_NONE},     {".tar.gz", ARCHIVE_FILTER_GZIP}, {".tgz", ARCHIVE_FILTER_GZIP},
            {".tar.zst", ARCHIVE_FILTER_ZSTD}, {".tar.xz", ARCHIVE_FILTER_XZ},   {".tar.bz2", ARCHIVE_FILTER_BZIP2},
            {".tar.lz4", ARCHIVE_FILTER_LZ4}};

const char *record_extension(const char *path) {
    for (size_t i = 0; i < COUNT_OF(tars); i++)
        if (text_ends_with(path, tars[i].extension)) return tars[i].extension;
    return text_ends_with(path, ".weft.zip") ? ".weft.zip"
           : text_ends_with(path, ".zip")    ? ".zip"
           : text_ends_with(path, ".7z")     ? ".7z"
                                             : "";
}

static bool archive_choose(struct archive *archive, const char *path) {
    for (size_t i = 0; i < COUNT_OF(tars); i++)
        if (text_ends_with(path, tars[i].extension))
            return archive_write_set_format_pax_restricted(archive) == ARCHIVE_OK &&
                   archive_write_add_filter(archive, tars[i].filter) == ARCHIVE_OK;
    if (text_ends_with(path, ".7z")) return archive_write_set_format_7zip(archive) == ARCHIVE_OK;
    return archive_write_set_format_zip(archive) == ARCHIVE_OK &&
           archive_write_set_options(archive, "zip:compression-level=1") == ARCHIVE_OK;
}

static bool member_begin(Arena *arena, struct archive *archive, const char *name, int64_t size) {
    void **entry = arena_defer(arena, entry_close);
    if (!(*entry = archive_entry_new())) guard_raise_exhausted();
    archive_entry_update_pathname_utf8(*entry, name);
    archive_entry_set_size(*entry, size);
    archive_entry_set_mode(*entry, AE_IFREG | 0644);
    archive_entry_set_mtime(*entry, time(NULL), 0);
    return archive_write_header(archive, *entry) >= ARCHIVE_WARN;
}

/* A file that still grows is taken as far as it had come. */
static bool member_copy(Arena *arena, struct archive *archive, const char *folder, const char *name) {
    enum { STEP_BYTES = 1 << 18 };
    Arena *scratch = arena_new(arena);
    FileHandle *file = file_close_with(scratch);
    char *buffer = arena_resize(scratch, NULL, STEP_BYTES, 1);
    *file = os_file_open(path_join(scratch, folder, name));
    int64_t left = *file == NO_FILE ? 0 : os_file_info(*file).size_bytes;
    bool is_valid = member_begin(scratch, archive, name, left);
    for (ptrdiff_t size;
         is_valid && left > 0 && (size = os_file_read(*file, buffer, (size_t)MIN(left, STEP_BYTES))) > 0; left -= size)
        is_valid = archive_write_data(archive, buffer, (size_t)size) == size;
    arena_free(scratch);
    return is_valid;
}

static Status archive_write(Arena *arena, const Session *session, PathVec parts, Error *error) {
    const char *path = session->request->path;
    assembly_lines_store(arena, session);
    PathVec symbols = members_list(arena, session, true);
    Bytes manifest = manifest_make(arena, session, parts, symbols);
    Outfile *out;
    Status status = outfile_open(arena, path, &out, error);
    if (status != STATUS_OK) return status;
    void **archive = arena_defer(arena, archive_close);
    if (!(*archive = archive_write_new())) guard_raise_exhausted();
    bool is_valid = archive_choose(*archive, path) &&
                    archive_write_set_bytes_in_last_block(*archive, 1) == ARCHIVE_OK &&
                    archive_write_open_FILE(*archive, out->file) == ARCHIVE_OK &&
                    member_begin(arena, *archive, MANIFEST_FILE, (int64_t)manifest.size) &&
                    archive_write_data(*archive, manifest.at, manifest.size) > 0;
    for (size_t i = 0; i < symbols.count && is_valid; i++)
        is_valid = member_copy(arena, *archive, session->folder, symbols.at[i]);
    for (size_t i = 0; i < parts.count && is_valid; i++)
        is_valid = member_copy(arena, *archive, session->folder, parts.at[i]);
    if (is_valid && archive_write_close(*archive) == ARCHIVE_OK) {
        if (session->request->old_path && os_is_file(path)) os_rename(path, session->request->old_path);
        return outfile_commit(out, error);
    }
    int failure = archive_errno(*archive);
    return error_set(error, STATUS_OUTPUT, "%s: cannot be written: %s", path,
                     failure > 0 ? strerror(failure) : archive_error_string(*archive));
}

Status archive_save(const Session *session, bool *is_written, Error *error) {
    Arena *arena = arena_new(session->arena);
    PathVec parts = members_list(arena, session, false);
    Status status = parts.count > 0 ? archive_write(arena, session, parts, error) : STATUS_OK;
    *is_written = parts.count > 0 && status == STATUS_OK;
    arena_free(arena);
    return status;
}
