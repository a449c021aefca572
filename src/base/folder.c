#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "base/units.h"

static void close_folder(void *folder) { closedir(folder); }

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool folder_list(Arena *arena, const char *path, PathVec *paths) {
    void **folder = arena_defer(arena, close_folder);
    if (!(*folder = opendir(path))) return false;
    const char *slash = text_ends_with(path, "/") ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(*folder));) {
        if (entry->d_name[0] == '.') continue;
        const char *inner = text_format(arena, "%s%s%s", path, slash, entry->d_name);
        *VEC_ADD(arena, paths) = inner;
    }
    closedir(*folder);
    *folder = NULL;
    if (paths->count > 0) qsort(paths->at, paths->count, sizeof *paths->at, compare_paths);
    return true;
}

const char *link_target(Arena *arena, const char *path) {
    enum { MOST_LINKS = 40 };
    for (int followed = 0; followed <= MOST_LINKS; followed++) {
        char target[PATH_MAX];
        ssize_t size = readlink(path, target, sizeof target);
        if (size <= 0) return path;
        const char *slash = target[0] == '/' ? NULL : strrchr(path, '/');
        path = text_format(arena, "%.*s%.*s", slash ? (int)(slash + 1 - path) : 0, path, (int)size, target);
    }
    errno = ELOOP;
    return NULL;
}

Status folder_make(Arena *arena, const char *folder, Error *error) {
    const char *target = link_target(arena, folder);
    int failure = target && mkdir(target, 0777) == 0 ? 0 : errno;
    if (!failure || system_is_folder(folder)) return STATUS_OK;
    return error_set(error, STATUS_OUTPUT, "%s: cannot be made as a folder: %s", folder, strerror(failure));
}

static void close_file(void *file) { fclose(file); }

Bytes file_read(Arena *arena, const char *path) {
    enum { STEP_BYTES = 1 << 16 };
    Text text = {.arena = arena};
    void **file = arena_defer(arena, close_file);
    if (!system_is_file(path) || !(*file = fopen(path, "rbe"))) return (Bytes){0};
    for (size_t size; (size = fread(text_reserve(&text, STEP_BYTES), 1, STEP_BYTES, *file)) > 0;) text.size += size;
    fclose(*file);
    *file = NULL;
    return text_bytes(&text);
}

bool file_stamp(const char *path, FileStamp *stamp) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return false;
    *stamp = (FileStamp){about.st_size, about.st_mtim.tv_sec * NS_PER_SECOND + about.st_mtim.tv_nsec, about.st_ino};
    return true;
}

bool file_is_link(const char *path) {
    struct stat about;
    return lstat(path, &about) == 0 && S_ISLNK(about.st_mode);
}

/* The kernel grants a lease for reading only while there is no writer. If one comes in that instant, the signal is
 * one that does nothing. */
Writers file_writers(const char *path) {
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return WRITERS_UNKNOWN;
    bool leased = fcntl(file, F_SETSIG, SIGURG) == 0 && fcntl(file, F_SETLEASE, F_RDLCK) == 0;
    Writers writers = leased ? WRITERS_NONE : errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;
    close(file);
    return writers;
}
