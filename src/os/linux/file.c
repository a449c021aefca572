#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

/* The kernel grants a lease for reading only while there is no writer. If one comes in that instant, the signal is
 * one that does nothing. */
FileWriters os_file_writers(const char *path) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return WRITERS_UNKNOWN;
    bool leased = fcntl(file, F_SETSIG, SIGURG) == 0 && fcntl(file, F_SETLEASE, F_RDLCK) == 0;
    FileWriters writers = leased ? WRITERS_NONE : errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;
    close(file);
    return writers;
}

bool os_file_allocate(FileHandle file, uint64_t offset, uint64_t size_bytes) {
    return (errno = posix_fallocate((int)file, (off_t)offset, (off_t)size_bytes)) == 0;
}
