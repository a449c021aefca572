/* Files and folders. Paths are UTF-8. A call that fails sets errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum { OS_PATH_BYTES = 4096 };

typedef enum { FILE_ABSENT, FILE_REGULAR, FILE_FOLDER, FILE_DEVICE, FILE_OTHER } FileKind;

typedef struct {
    FileKind kind; /* FILE_ABSENT also if it cannot be examined */
    int64_t size_bytes, changed_ns;
    uint64_t device, inode; /* which together tell one file from another */
} FileInfo;

/* Follows links. */
FileInfo os_path_info(const char *path);

/* Whether the path leads to a regular file, which can be opened without waiting. */
static inline bool os_is_file(const char *path) { return os_path_info(path).kind == FILE_REGULAR; }

static inline bool os_is_folder(const char *path) { return os_path_info(path).kind == FILE_FOLDER; }

static inline bool file_is_same(FileInfo a, FileInfo b) {
    return a.kind != FILE_ABSENT && a.kind == b.kind && a.device == b.device && a.inode == b.inode;
}

static inline bool os_same_file(const char *a, const char *b) { return file_is_same(os_path_info(a), os_path_info(b)); }

/* As strerror(errno), after a call on a file. */
const char *os_file_failure(void);

bool os_is_writable(const char *path);

/* Whether the path leads to the file that a standard stream has open. */
bool os_is_file_of(const char *path, FILE *stream);

/* Whether the path is the system's name for standard output. */
bool os_is_standard_output(const char *path);

/* Returns `stdout`, which from then on changes no byte. */
FILE *os_standard_output(void);

/* Gives what a symbolic link holds. Returns false if the path is no link. */
bool os_read_link(const char *path, char target[OS_PATH_BYTES]);

/* Gives the whole path of what is there, with no link in it. Returns false if nothing is. */
bool os_real_path(const char *path, char real[OS_PATH_BYTES]);

static inline bool os_is_link(const char *path) { return os_read_link(path, (char[OS_PATH_BYTES]){0}); }

typedef enum { WRITERS_NONE, WRITERS_SOME, WRITERS_UNKNOWN } FileWriters;

/* Whether any process has the file open for writing. Not every system tells, and Linux tells only its owner. */
FileWriters os_file_writers(const char *path);

bool os_remove_file(const char *path);

/* Replaces `to` in one step, if it exists. */
bool os_rename(const char *from, const char *to);

bool os_make_folder(const char *path);

typedef struct FolderReader FolderReader;

/* Returns NULL on failure. */
FolderReader *os_folder_open(const char *path);

/* Returns the name of the next entry, which holds until the next call, or NULL at the end. */
const char *os_folder_next(FolderReader *folder);

void os_folder_close(FolderReader *folder);

/* The files below are binary, and no child process inherits them. */

/* Opens a stream that writes to a pipe or a device. Returns NULL on failure. */
FILE *os_stream_open(const char *path);

/* Makes a file that is not there yet, with the permissions of `like` if that is there. Returns NULL on failure. */
FILE *os_stream_create(const char *path, const char *like);

/* Writes all of the bytes and flushes them, or fails. For a terminal they are whole characters of UTF-8. */
bool os_stream_write(FILE *stream, const void *bytes, size_t size_bytes);

typedef intptr_t FileHandle;
enum { NO_FILE = -1 };

/* Opens a file, or for NULL standard input, for reading. Returns NO_FILE on failure. */
FileHandle os_file_open(const char *path);

/* Fills in `path` and returns it. $TMPDIR comes first on every system. */
const char *os_temporary_folder(char path[OS_PATH_BYTES]);
#define TEMPORARY_FOLDER() os_temporary_folder((char[OS_PATH_BYTES]){0})

/* Makes a file there that is gone once it is closed, however the program ends. Returns NO_FILE on failure. */
FileHandle os_file_open_temporary(void);

void os_file_close(FileHandle file);

FileInfo os_file_info(FileHandle file);

bool os_file_is_terminal(FileHandle file);

/* Whether nothing of the file has been read, by this process or by the one that handed it over. */
bool os_file_is_at_start(FileHandle file);

/* Returns how many bytes it has read, which is 0 only at the end, or -1. */
ptrdiff_t os_file_read(FileHandle file, void *buffer, size_t size_bytes);

/* These two write all of the bytes, or fail. The second writes over bytes that are there. */
bool os_file_write(FileHandle file, const void *bytes, size_t size_bytes);
bool os_file_write_at(FileHandle file, uint64_t offset, const void *bytes, size_t size_bytes);

/* Takes room on the disk for a part of the file, which grows to hold it. */
bool os_file_allocate(FileHandle file, uint64_t offset, uint64_t size_bytes);
