#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/status.h"

const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

_Noreturn void temporary_raise(const char *doing, int failure) {
    if (failure == ENOMEM) guard_raise_exhausted();
    Error error;
    error_set(&error, STATUS_INPUT, "cannot %s a temporary file in %s: %s; set TMPDIR to a folder with room", doing,
              temporary_folder(), strerror(failure));
    guard_raise(error.status, error.message);
}

int temporary_open(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/weft-XXXXXX", temporary_folder());
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0) temporary_raise("make", errno);
    unlink(path);
    return file;
}

bool temporary_write(int file, Bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(file, bytes.at + done, bytes.size - done);
        if (written < 0 && errno != EINTR) return false;
        done += (size_t)MAX(written, 0);
    }
    return true;
}
