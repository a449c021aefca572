#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/system.h"
#include "base/text.h"

static Status fail_unwritable(const Outfile *outfile, Error *error) {
    return error_set(error, STATUS_OUTPUT, "%s: cannot be written: %s", outfile->name, strerror(errno));
}

static void outfile_discard(void *handle) {
    Outfile *outfile = handle;
    if (outfile->file && outfile->file != stdout) fclose(outfile->file);
    if (outfile->temporary) unlink(outfile->temporary);
}

Status outfile_open(Arena *arena, const char *path, Outfile **opened, Error *error) {
    Outfile *outfile = *opened = ARENA_NEW(arena, Outfile);
    *arena_defer(arena, outfile_discard) = outfile;
    if (!path || strcmp(path, "-") == 0 || (text_starts_with(path, "/dev/") && system_same_file(path, "/dev/stdout"))) {
        *outfile = (Outfile){.file = stdout, .name = "standard output"};
        return STATUS_OK;
    }
    outfile->name = path;
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (exists && !S_ISREG(about.st_mode)) {
        outfile->file = fopen(path, "we");
    } else if (!exists || access(path, W_OK) == 0) {
        if (!(outfile->target = link_target(arena, path))) return fail_unwritable(outfile, error);
        const char *slash = strrchr(outfile->target, '/'), *name = slash ? slash + 1 : outfile->target;
        const char *temporary = /* hidden, so that nothing takes it for a finished file */
            text_format(arena, "%.*s.%.200s.%ld.part", (int)(name - outfile->target), outfile->target, name,
                        (long)gettid());
        outfile->file = fopen(temporary, "wxe");
        if (outfile->file) outfile->temporary = temporary;
        if (outfile->file && exists) fchmod(fileno(outfile->file), about.st_mode & 0777);
    }
    return outfile->file ? STATUS_OK : fail_unwritable(outfile, error);
}

void outfile_write(Outfile *outfile, Bytes bytes) {
    if (bytes.size == 0) return;
    if (fwrite(bytes.at, 1, bytes.size, outfile->file) == bytes.size && fflush(outfile->file) == 0) return;
    Error error;
    guard_raise(fail_unwritable(outfile, &error), error.message);
}

Status outfile_commit(Outfile *outfile, Error *error) {
    FILE *file = outfile->file;
    outfile->file = NULL;
    if ((file == stdout ? fflush(file) : fclose(file)) != 0) return fail_unwritable(outfile, error);
    if (outfile->temporary && rename(outfile->temporary, outfile->target) != 0) return fail_unwritable(outfile, error);
    outfile->temporary = NULL;
    return STATUS_OK;
}
