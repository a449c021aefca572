#include "load/inputs.h"

#include "base/container.h"
#include "base/folder.h"
#include "base/lines.h"
#include "base/pattern.h"
#include "base/units.h"
#include "base/unpack.h"
#include "load/notes.h"
#include "load/recordings.h"
#include "load/unread_formats.h"
#include "os/file.h"

static Status fail_no_trace(Arena *arena, const char *path, const BlobVec *files, Error *error) {
    const Blob *first = files->count > 0 ? &files->at[0] : NULL;
    VEC_EACH(const Blob, file, *files) {
        const UnreadFormat *unread = file->member_count > 0 ? NULL : unread_format_of(file->bytes);
        if (unread)
            return error_set(error, STATUS_INPUT, "%s: is %s, which Weft does not read; %s", file->name, unread->name,
                             unread->advice);
    }
    for (size_t i = 0; i < files->count; i++)
        if (files->at[i].is_refused)
            return error_set(error, STATUS_INPUT, "%s: %s; unpack it yourself first", files->at[i].name,
                             files->at[i].damage);
    for (size_t i = 0; i < files->count; i++)
        if (files->at[i].damage)
            return error_set(error, STATUS_INPUT, "%s: %s, and no trace comes before that; copy the file again",
                             files->at[i].name, files->at[i].damage);
    const char *known = format_names(arena);
    if (!first || first->member)
        return error_set(error, STATUS_INPUT, "%s: holds %zu file%s and no trace; Weft reads %s",
                         strcmp(path, "-") == 0 ? "standard input" : path, files->count, plural((int64_t)files->count),
                         known);
    if (first->bytes.size == 0)
        return error_set(error, STATUS_INPUT, "%s: is empty; check that the recording ran and was stopped",
                         first->name);
    Bytes text = bytes_trim(bytes_without_bom(first->bytes));
    if (bytes_start_with(text, bytes_of("{")) || bytes_start_with(text, bytes_of("[")))
        return error_set(
            error, STATUS_INPUT,
            "%s: looks like JSON, but not like a trace: expected an array of events with \"ph\", or an object with \"traceEvents\" (Chrome), \"resourceSpans\" (OTLP), \"spans\" (Jaeger), \"meta\" and \"threads\" (Firefox), \"profiles\" (speedscope) or \"nodes\" (V8)",
            first->name);
    return error_set(error, STATUS_INPUT,
                     "%s: is in no format that Weft knows (%s); check that it is the trace itself, and whole from its "
                     "first byte",
                     first->name, known);
}

/* A format that the user names is forced on a file that they name, and picks among the members of an archive. */
static const Format *format_of(const Blob *file, const Format *named, const Format *gatherer) {
    if (file->member_count > 0) return gatherer;
    if (file->bytes.size == 0) return NULL;
    if (named) return !file->member || named->probe(file->bytes) ? named : NULL;
    const Format *format = format_probe(file->bytes);
    return format && unread_format_is_mistaken(file->bytes, format->name) ? NULL : format;
}

/* For the kinds of packing that no first bytes tell. NULL for any other file. */
static const char *packing_by_name(const Blob *file) {
    static const char *const kinds[][2] = {{"*.br", "a Brotli stream"},
                                           {"*.gpg,*.pgp", "a file encrypted by PGP"},
                                           {"*.z0?,*.zip.0??,*.7z.0??", "a part of a split archive"}};
    for (size_t i = 0; i < COUNT_OF(kinds) && file->bytes.size > 0; i++)
        if (pattern_matches(kinds[i][0], file->name)) return kinds[i][1];
    return NULL;
}

static bool is_known(Bytes bytes) { return format_probe(bytes) != NULL; }

static bool is_read_early(Bytes head) {
    const Format *format = format_probe(head);
    return format && format->reads_early && format->reads_early(head);
}

Status inputs_find(Arena *arena, const LoadRequest *request, size_t index, bool is_read_next, InputVec *inputs,
                   Error *error) {
    const char *path = request->paths[index];
    BlobVec opened = {0}, files = {0};
    Status status = STATUS_OK;
    VEC_EACH(const HeldInput, held, request->held) {
        if (held->name == path) *VEC_ADD(arena, &opened) = blob_of_memory(arena, path, held->bytes);
    }
    if (opened.count == 0)
        status = (request->takes_snapshots ? blob_open_snapshots : blob_open)(arena, path, &request->read.progress,
                                                                              &opened, error);
    UnpackOptions options = {&request->read.progress, request->read.jobs};
    if (is_read_next && opened.count == 1 && !opened.at->member && !request->format)
        options.reads_early = is_read_early;
    for (size_t i = 0; i < opened.count && status == STATUS_OK; i++)
        status = unpack(arena, opened.at[i], options, &files, error);
    if (status != STATUS_OK) return status;
    const Format *gatherer = NULL; /* of the bundles */
    for (const Format *format = formats; format < formats + format_count; format++) {
        if (format->gather && (!request->format || request->format == format)) format->gather(arena, &files, is_known);
        for (size_t i = 0; i < files.count && format->gather && !gatherer; i++)
            if (files.at[i].member_count > 0) gatherer = format;
    }
    size_t first = inputs->count;
    for (size_t i = 0; i < files.count; i++) {
        if (files.at[i].member_count == 0) blob_recode(arena, &files.at[i]);
        Input input = {files.at[i], format_of(&files.at[i], request->format, gatherer), NONE};
        if (input.blob.member && !request->format && input_is_note(&input)) input.format = NULL;
        const char *packing = input.format || input.blob.wrappings > 0 ? NULL : packing_by_name(&input.blob);
        if (packing) input.blob = files.at[i] = blob_refused(arena, &input.blob, packing);
        if (input.format && input.format->expand) input.format->expand(arena, &input.blob, &request->read);
        *VEC_ADD(arena, inputs) = input;
    }
    if (files.count > 0) manifests_read(arena, inputs, first);
    bool any = false;
    for (size_t i = first; i < inputs->count; i++) any |= inputs->at[i].format != NULL;
    return any ? STATUS_OK : fail_no_trace(arena, path, &files, error);
}

static bool blob_is_in(Arena *scratch, const Blob *blob, const char *path) {
    for (const char *mark = blob->name; (mark = strchr(mark, '!')); mark++)
        if (os_same_file(path, text_format(scratch, "%.*s", (int)(mark - blob->name), blob->name))) return true;
    for (size_t i = 0; i < blob->member_count; i++)
        if (blob_is_in(scratch, &blob->members[i], path)) return true;
    return os_same_file(path, blob->name);
}

bool loader_has_input(Arena *scratch, const Loader *loader, const char *path) {
    for (const Input *input = loader->inputs.at; input < loader->inputs.at + loader->inputs.count; input++)
        if ((input->source != NONE || input->same_as) && blob_is_in(scratch, &input->blob, path)) return true;
    return false;
}

const char *trace_file_stem(Arena *arena, const char *name) {
    char *stem = arena_copy(arena, bytes_of(name));
    for (char *dot; (dot = strrchr(stem, '.')) && dot > stem;) {
        bool is_wrapper = container_has_extension(dot);
        *dot = '\0';
        if (!is_wrapper) break;
    }
    return stem;
}

bool input_is_older(const Input *input, const Input *other) {
    FileStamp its, others;
    return file_stamp(input->blob.name, &its) && file_stamp(other->blob.name, &others) &&
           its.changed_ns < others.changed_ns;
}

const char *input_file_name(const Input *input) {
    const char *name = text_file_name(input->blob.name), *archive_end = strrchr(name, '!');
    return archive_end && input->blob.member ? archive_end + 1 : name;
}
