#include "os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

static FileInfo info_of(const struct stat *about) {
    FileKind kind = S_ISREG(about->st_mode)   ? FILE_REGULAR
                    : S_ISDIR(about->st_mode) ? FILE_FOLDER
                    : S_ISCHR(about->st_mode) ? FILE_DEVICE
                                              : FILE_OTHER;
    return (FileInfo){kind, about->st_size, about->st_mtim.tv_sec * 1000000000 + about->st_mtim.tv_nsec,
                      (uint64_t)about->st_dev, about->st_ino};
}

FileInfo os_path_info(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 ? info_of(&about) : (FileInfo){FILE_ABSENT};
}

const char *os_file_failure(void) { return strerror(errno); }

bool os_is_writable(const char *path) { return access(path, W_OK) == 0; }

bool os_is_file_of(const char *path, FILE *stream) {
    return file_is_same(os_path_info(path), os_file_info(fileno(stream)));
}

bool os_is_standard_output(const char *path) {
    return strncmp(path, "/dev/", strlen("/dev/")) == 0 && os_is_file_of(path, stdout);
}

FILE *os_standard_output(void) { return stdout; }

bool os_real_path(const char *path, char real[OS_PATH_BYTES]) { return realpath(path, real); }

bool os_read_link(const char *path, char target[OS_PATH_BYTES]) {
    ssize_t size = readlink(path, target, OS_PATH_BYTES - 1);
    if (size > 0) target[size] = '\0';
    return size > 0;
}

bool os_remove_file(const char *path) { return unlink(path) == 0; }

bool os_rename(const char *from, const char *to) { return rename(from, to) == 0; }

bool os_make_folder(const char *path) { return mkdir(path, 0777) == 0; }

FolderReader *os_folder_open(const char *path) { return (FolderReader *)opendir(path); }

const char *os_folder_next(FolderReader *folder) {
    const struct dirent *entry = readdir((DIR *)folder);
    return entry ? entry->d_name : NULL;
}

void os_folder_close(FolderReader *folder) { closedir((DIR *)folder); }

FILE *os_stream_open(const char *path) { return fopen(path, "we"); }

FILE *os_stream_create(const char *path, const char *like) {
    struct stat about;
    FILE *file = fopen(path, "wxe");
    if (file && stat(like, &about) == 0) fchmod(fileno(file), about.st_mode & 0777);
    return file;
}

bool os_stream_write(FILE *stream, const void *bytes, size_t size_bytes) {
    return fwrite(bytes, 1, size_bytes, stream) == size_bytes && fflush(stream) == 0;
}

FileHandle os_file_open(const char *path) {
    return path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

const char *os_temporary_folder(char path[OS_PATH_BYTES]) {
    const char *folder = getenv("TMPDIR");
    snprintf(path, OS_PATH_BYTES, "%s", folder && *folder ? folder : "/tmp");
    return path;
}

FileHandle os_file_open_temporary(void) {
    char path[OS_PATH_BYTES + 16];
    snprintf(path, sizeof path, "%s/weft-XXXXXX", TEMPORARY_FOLDER());
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) unlink(path);
    return file;
}

void os_file_close(FileHandle file) { close((int)file); }

FileInfo os_file_info(FileHandle file) {
    struct stat about;
    return fstat((int)file, &about) == 0 ? info_of(&about) : (FileInfo){FILE_ABSENT};
}

bool os_file_is_terminal(FileHandle file) { return isatty((int)file); }

bool os_file_is_at_start(FileHandle file) { return lseek((int)file, 0, SEEK_CUR) == 0; }

ptrdiff_t os_file_read(FileHandle file, void *buffer, size_t size_bytes) {
    ssize_t size;
    while ((size = read((int)file, buffer, size_bytes)) < 0 && errno == EINTR) continue;
    return size;
}

bool os_file_write(FileHandle file, const void *bytes, size_t size_bytes) {
    for (size_t done = 0; done < size_bytes;) {
        ssize_t written = write((int)file, (const char *)bytes + done, size_bytes - done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

bool os_file_write_at(FileHandle file, uint64_t offset, const void *bytes, size_t size_bytes) {
    return pwrite((int)file, bytes, size_bytes, (off_t)offset) == (ssize_t)size_bytes;
}
