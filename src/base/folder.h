/* Folders, and the state of the files in them. */
#pragma once

#include "base/status.h"
#include "base/vec.h"
#include "os/file.h"

typedef struct {
    int64_t size_bytes, changed_ns;
    uint64_t inode;
} FileStamp;

typedef VEC(const char *) PathVec;

/* The paths of a folder's visible entries, in byte order. False with errno set on failure. */
bool folder_list(Arena *arena, const char *path, PathVec *paths);

/* Returns what is written in place of the path: the end of its links, whether or not that is there yet. NULL, with
 * errno set, if links lead in a circle. */
const char *link_target(Arena *arena, const char *path);

/* Makes the folder unless it is there. Its parent must be. */
Status folder_make(Arena *arena, const char *folder, Error *error);

/* Returns a place for a file, which is closed when the arena is freed unless it is NO_FILE, as it is at first. */
FileHandle *file_close_with(Arena *arena);

/* All of a plain file, which may be one of the kernel's that has no size. Empty if it cannot be read. */
Bytes file_read(Arena *arena, const char *path);

/* False unless it is a plain file. */
bool file_stamp(const char *path, FileStamp *stamp);

/* Puts a slash between them, unless the folder ends in a separator. */
const char *path_join(Arena *arena, const char *folder, const char *name);

/* Returns the path without the separators after a folder's name. */
const char *path_trimmed(Arena *arena, const char *path);

/* Whether the path leads to one of the folders or to something in them, through whatever links. */
bool path_is_within(const char *path, PathVec folders);
