#include "base/temporary.h"

#include <errno.h>
#include <string.h>

#include "base/status.h"
#include "os/file.h"

_Noreturn void temporary_raise(const char *doing, int failure) {
    if (failure == ENOMEM) guard_raise_exhausted();
    Error error;
    error_set(&error, STATUS_INPUT, "cannot %s a temporary file in %s: %s; set TMPDIR to a folder with room", doing,
              TEMPORARY_FOLDER(), strerror(failure));
    guard_raise(error.status, error.message);
}

FileHandle temporary_open(void) {
    FileHandle file = os_file_open_temporary();
    if (file == NO_FILE) temporary_raise("make", errno);
    return file;
}
