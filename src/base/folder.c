#include "base/folder.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/file.h"
#include "os/path.h"

static void close_folder(void *folder) { os_folder_close(folder); }

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *path_join(Arena *arena, const char *folder, const char *name) {
    return text_format(arena, "%s%s%s", folder, *os_path_name(folder) ? "/" : "", name);
}

const char *path_trimmed(Arena *arena, const char *path) {
    size_t size = strlen(path);
    while (size > 1 && os_is_separator(path[size - 1])) size--;
    char *trimmed = arena_copy(arena, (Bytes){(const uint8_t *)path, size});
    return os_path_is_absolute(trimmed) == os_path_is_absolute(path) ? trimmed : path; /* as for `C:\` */
}

bool folder_list(Arena *arena, const char *path, PathVec *paths) {
    void **folder = arena_defer(arena, close_folder);
    if (!(*folder = os_folder_open(path))) return false;
    for (const char *name; (name = os_folder_next(*folder));) {
        if (name[0] == '.') continue;
        const char *inner = path_join(arena, path, name);
        *VEC_ADD(arena, paths) = inner;
    }
    os_folder_close(*folder);
    *folder = NULL;
    if (paths->count > 0) qsort(paths->at, paths->count, sizeof *paths->at, compare_paths);
    return true;
}

const char *link_target(Arena *arena, const char *path) {
    enum { MOST_LINKS = 40 };
    for (int followed = 0; followed <= MOST_LINKS; followed++) {
        char target[OS_PATH_BYTES];
        if (!os_read_link(path, target)) return path;
        int folder_size = os_path_is_absolute(target) ? 0 : (int)(os_path_name(path) - path);
        path = text_format(arena, "%.*s%s", folder_size, path, target);
    }
    errno = ELOOP;
    return NULL;
}

Status folder_make(Arena *arena, const char *folder, Error *error) {
    const char *target = link_target(arena, folder);
    int failure = target && os_make_folder(target) ? 0 : errno;
    if (!failure || os_is_folder(folder)) return STATUS_OK;
    return error_set(error, STATUS_OUTPUT, "%s: cannot be made as a folder: %s", folder, strerror(failure));
}

static void close_file(void *file) {
    if (*(FileHandle *)file != NO_FILE) os_file_close(*(FileHandle *)file);
}

FileHandle *file_close_with(Arena *arena) {
    FileHandle *file = ARENA_NEW(arena, FileHandle);
    *file = NO_FILE;
    *arena_defer(arena, close_file) = file;
    return file;
}

Bytes file_read(Arena *arena, const char *path) {
    enum { STEP_BYTES = 1 << 16 };
    Text text = {.arena = arena};
    FileHandle *file = file_close_with(arena);
    if (!os_is_file(path) || (*file = os_file_open(path)) == NO_FILE) return (Bytes){0};
    for (ptrdiff_t size; (size = os_file_read(*file, text_reserve(&text, STEP_BYTES), STEP_BYTES)) > 0;)
        text.size += (size_t)size;
    os_file_close(*file);
    *file = NO_FILE;
    return text_bytes(&text);
}

bool file_stamp(const char *path, FileStamp *stamp) {
    FileInfo info = os_path_info(path);
    if (info.kind == FILE_REGULAR) *stamp = (FileStamp){info.size_bytes, info.changed_ns, info.inode};
    return info.kind == FILE_REGULAR;
}

bool path_is_within(const char *path, PathVec folders) {
    char real[OS_PATH_BYTES], root[OS_PATH_BYTES];
    bool may_look = os_path_is_local(path); /* since even that sends a share the user's name */
    VEC_EACH(const char *const, folder, folders) may_look |= text_starts_with(path, *folder);
    if (!may_look || !os_real_path(path, real)) return false;
    VEC_EACH(const char *const, folder, folders) {
        if (!os_real_path(*folder, root) || !text_starts_with(real, root)) continue;
        size_t size = strlen(root);
        if (!real[size] || os_is_separator(real[size]) || os_is_separator(root[size - 1])) return true;
    }
    return false;
}
