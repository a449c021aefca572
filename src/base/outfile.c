#include "base/outfile.h"

#include <errno.h>
#include <inttypes.h>

#include "base/folder.h"
#include "base/text.h"
#include "os/file.h"
#include "os/path.h"
#include "os/thread.h"

static Status fail_unwritable(const Outfile *outfile, Error *error) {
    return error_set(error, STATUS_OUTPUT, "%s: cannot be written: %s", outfile->name, os_file_failure());
}

static void outfile_discard(void *handle) {
    Outfile *outfile = handle;
    if (outfile->file && outfile->file != stdout) fclose(outfile->file);
    if (outfile->temporary) os_remove_file(outfile->temporary);
}

Status outfile_open(Arena *arena, const char *path, Outfile **opened, Error *error) {
    Outfile *outfile = *opened = ARENA_NEW(arena, Outfile);
    *arena_defer(arena, outfile_discard) = outfile;
    if (!path || strcmp(path, "-") == 0 || os_is_standard_output(path)) {
        *outfile = (Outfile){.file = os_standard_output(), .name = "standard output"};
        return STATUS_OK;
    }
    outfile->name = path;
    FileKind kind = os_path_info(path).kind;
    if (kind != FILE_ABSENT && kind != FILE_REGULAR) {
        outfile->file = os_stream_open(path);
    } else if (kind == FILE_ABSENT || os_is_writable(path)) {
        if (!(outfile->target = link_target(arena, path))) return fail_unwritable(outfile, error);
        const char *name = os_path_name(outfile->target);
        const char *temporary = /* hidden, so that nothing takes it for a finished file */
            text_format(arena, "%.*s.%.200s.%" PRId64 ".part", (int)(name - outfile->target), outfile->target, name,
                        os_thread_id());
        outfile->file = os_stream_create(temporary, path);
        if (outfile->file) outfile->temporary = temporary;
    }
    return outfile->file ? STATUS_OK : fail_unwritable(outfile, error);
}

void outfile_write(Outfile *outfile, Bytes bytes) {
    if (bytes.size == 0 || os_stream_write(outfile->file, bytes.at, bytes.size)) return;
    Error error;
    guard_raise(fail_unwritable(outfile, &error), error.message);
}

Status outfile_commit(Outfile *outfile, Error *error) {
    FILE *file = outfile->file;
    outfile->file = NULL;
    if ((file == stdout ? fflush(file) : fclose(file)) != 0) return fail_unwritable(outfile, error);
    if (outfile->temporary && !os_rename(outfile->temporary, outfile->target)) return fail_unwritable(outfile, error);
    outfile->temporary = NULL;
    return STATUS_OK;
}
