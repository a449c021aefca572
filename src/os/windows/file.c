#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "os/system.h"
#include "os/windows/win32.h"

/* As on other systems, a file that Weft has open can be written, renamed and removed by others. */
enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, MOST_STEP_BYTES = 1 << 30 };

static FileHandle path_open(const char *path, DWORD access, DWORD sharing, DWORD creation, DWORD flags) {
    wchar_t *wide = win32_path(path);
    if (!wide) return NO_FILE;
    HANDLE file = CreateFileW(wide, access, sharing, NULL, creation, flags, NULL);
    if (file == INVALID_HANDLE_VALUE) win32_fail();
    free(wide);
    return (FileHandle)file;
}

/* Only to ask about it. A folder opens too. */
static FileHandle path_examine(const char *path, DWORD flags) {
    return path_open(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);
}

static bool path_act(const char *path, BOOL(WINAPI *act)(const wchar_t *path)) {
    wchar_t *wide = win32_path(path);
    bool is_done = wide && (act(wide) || win32_fail());
    free(wide);
    return is_done;
}

FileInfo os_file_info(FileHandle file) {
    const int64_t ticks_before_1970 = 116444736000000000, tick_ns = 100;
    BY_HANDLE_FILE_INFORMATION about;
    DWORD type = GetFileType(win32_handle(file));
    if (type != FILE_TYPE_DISK)
        return (FileInfo){type == FILE_TYPE_CHAR   ? FILE_DEVICE
                          : type == FILE_TYPE_PIPE ? FILE_OTHER
                                                   : FILE_ABSENT,
                          .inode = (uint64_t)file};
    if (!GetFileInformationByHandle(win32_handle(file), &about)) return win32_fail(), (FileInfo){FILE_ABSENT};
    int64_t ticks = (int64_t)about.ftLastWriteTime.dwHighDateTime << 32 | about.ftLastWriteTime.dwLowDateTime;
    return (FileInfo){about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR,
                      (int64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow, (ticks - ticks_before_1970) * tick_ns,
                      about.dwVolumeSerialNumber, (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow};
}

/* To open a pipe is to take its writer's one connection, and the console opens only for reading or writing. */
FileInfo os_path_info(const char *path) {
    static const char pipes[] = "\\\\.\\pipe\\";
    if (_strnicmp(path, pipes, strlen(pipes)) == 0) return (FileInfo){FILE_OTHER};
    if (_stricmp(path, "CON") == 0) return (FileInfo){FILE_DEVICE};
    FileHandle file = path_examine(path, 0);
    if (file == NO_FILE) return (FileInfo){FILE_ABSENT};
    FileInfo info = os_file_info(file);
    os_file_close(file);
    return info;
}

static BOOL WINAPI is_not_read_only(const wchar_t *path) {
    SetLastError(ERROR_ACCESS_DENIED);
    return !(GetFileAttributesW(path) & FILE_ATTRIBUTE_READONLY);
}

const char *os_file_failure(void) { return errno == EBUSY ? "another program has it open" : strerror(errno); }

bool os_is_writable(const char *path) { return path_act(path, is_not_read_only); }

bool os_is_file_of(const char *path, FILE *stream) {
    return file_is_same(os_path_info(path), os_file_info((FileHandle)win32_handle_of(stream)));
}

bool os_is_standard_output(const char *path) { return _stricmp(path, "CON") == 0 || _stricmp(path, "CONOUT$") == 0; }

FILE *os_standard_output(void) {
    fflush(stdout);
    if (_fileno(stdout) >= 0) _setmode(_fileno(stdout), _O_BINARY);
    return stdout;
}

/* Symbolic links and junctions stand for another name. A file that a cloud drive has yet to fetch does not. */
static bool is_link(const char *path) {
    FILE_ATTRIBUTE_TAG_INFO about = {0};
    FileHandle file = path_examine(path, FILE_FLAG_OPEN_REPARSE_POINT);
    if (file == NO_FILE) return false;
    GetFileInformationByHandleEx(win32_handle(file), FileAttributeTagInfo, &about, sizeof about);
    os_file_close(file);
    return (about.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) && IsReparseTagNameSurrogate(about.ReparseTag);
}

bool os_real_path(const char *path, char real[OS_PATH_BYTES]) {
    wchar_t wide[OS_PATH_BYTES];
    FileHandle file = path_examine(path, 0);
    if (file == NO_FILE) return false;
    DWORD size = GetFinalPathNameByHandleW(win32_handle(file), wide, OS_PATH_BYTES, 0);
    os_file_close(file);
    return size > 0 && size < OS_PATH_BYTES &&
           WideCharToMultiByte(CP_UTF8, 0, wide, -1, real, OS_PATH_BYTES, NULL, NULL);
}

/* It gives where the last of a chain of links leads. */
bool os_read_link(const char *path, char target[OS_PATH_BYTES]) { return is_link(path) && os_real_path(path, target); }

/* A file opens without sharing it for writing only while it has no writer. */
FileWriters os_file_writers(const char *path) {
    FileHandle file = path_open(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, OPEN_EXISTING, 0);
    if (file == NO_FILE) return errno == EBUSY ? WRITERS_SOME : WRITERS_UNKNOWN;
    os_file_close(file);
    return WRITERS_NONE;
}

bool os_remove_file(const char *path) { return path_act(path, DeleteFileW); }

/* A virus scanner or an indexer often has a new file open for a moment. */
bool os_rename(const char *from, const char *to) {
    enum { TRIES = 10, PAUSE_MS = 50 };
    wchar_t *wide_from = win32_path(from), *wide_to = win32_path(to);
    bool is_done = false;
    for (int tries = 0; wide_from && wide_to && tries < TRIES; tries++, Sleep(PAUSE_MS)) {
        is_done = MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING) || win32_fail();
        if (is_done || (errno != EBUSY && errno != EACCES)) break;
    }
    if (!is_done && errno == EACCES && os_is_file(to)) errno = EBUSY; /* a file was just made beside it */
    free(wide_from), free(wide_to);
    return is_done;
}

static BOOL WINAPI folder_create(const wchar_t *path) { return CreateDirectoryW(path, NULL); }

bool os_make_folder(const char *path) { return path_act(path, folder_create); }

struct FolderReader {
    HANDLE search;
    WIN32_FIND_DATAW entry;
    bool has_entry;
    char name[3 * MAX_PATH];
};

FolderReader *os_folder_open(const char *path) {
    wchar_t *wide = win32_path(path), *pattern = wide ? realloc(wide, (wcslen(wide) + 3) * sizeof *wide) : NULL;
    FolderReader *folder = pattern ? malloc(sizeof *folder) : NULL;
    if (folder) {
        wchar_t *end = pattern + wcslen(pattern);
        wmemcpy(end - (end[-1] == '\\'), L"\\*", 3);
        folder->search = FindFirstFileExW(pattern, FindExInfoBasic, &folder->entry, FindExSearchNameMatch, NULL, 0);
        folder->has_entry = folder->search != INVALID_HANDLE_VALUE;
        if (!folder->has_entry && GetLastError() != ERROR_FILE_NOT_FOUND) win32_fail(), free(folder), folder = NULL;
    }
    free(pattern ? pattern : wide);
    return folder;
}

const char *os_folder_next(FolderReader *folder) {
    if (!folder->has_entry) return NULL;
    WideCharToMultiByte(CP_UTF8, 0, folder->entry.cFileName, -1, folder->name, sizeof folder->name, NULL, NULL);
    folder->has_entry = FindNextFileW(folder->search, &folder->entry);
    return folder->name;
}

void os_folder_close(FolderReader *folder) {
    if (folder->search != INVALID_HANDLE_VALUE) FindClose(folder->search);
    free(folder);
}

static FILE *stream_open(const char *path, DWORD creation) {
    FileHandle file = path_open(path, GENERIC_WRITE | FILE_READ_ATTRIBUTES, SHARE_ALL, creation, FILE_ATTRIBUTE_NORMAL);
    int descriptor = file == NO_FILE ? -1 : _open_osfhandle(file, _O_WRONLY | _O_BINARY | _O_NOINHERIT);
    FILE *stream = descriptor < 0 ? NULL : _fdopen(descriptor, "wb");
    if (!stream && descriptor >= 0) _close(descriptor);
    if (descriptor < 0 && file != NO_FILE) os_file_close(file);
    return stream;
}

FILE *os_stream_open(const char *path) { return stream_open(path, OPEN_EXISTING); }

/* Who may read a file comes from its folder here. */
FILE *os_stream_create(const char *path, const char *like) { return (void)like, stream_open(path, CREATE_NEW); }

FileHandle os_file_open(const char *path) {
    if (path) return path_open(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, 0);
    HANDLE own = GetCurrentProcess(), copy;
    if (DuplicateHandle(own, GetStdHandle(STD_INPUT_HANDLE), own, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return (FileHandle)copy;
    return win32_fail(), NO_FILE;
}

const char *os_temporary_folder(char path[OS_PATH_BYTES]) {
    wchar_t wide[MAX_PATH + 1];
    if (os_variable("TMPDIR", path, OS_PATH_BYTES) > 0) return path;
    DWORD size = GetTempPathW(MAX_PATH + 1, wide);
    if (size > MAX_PATH) size = 0;
    if (size > 3 && wide[size - 1] == '\\') size--;
    path[WideCharToMultiByte(CP_UTF8, 0, wide, (int)size, path, OS_PATH_BYTES - 1, NULL, NULL)] = '\0';
    return path;
}

FileHandle os_file_open_temporary(void) {
    char path[OS_PATH_BYTES + 32];
    uint64_t unique;
    if (!os_random(&unique, sizeof unique)) return NO_FILE;
    snprintf(path, sizeof path, "%s/weft-%" PRIx64, TEMPORARY_FOLDER(), unique);
    return path_open(path, GENERIC_READ | GENERIC_WRITE, 0, CREATE_NEW,
                     FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

void os_file_close(FileHandle file) { CloseHandle(win32_handle(file)); }

bool os_file_is_terminal(FileHandle file) { return GetConsoleMode(win32_handle(file), &(DWORD){0}); }

/* Returns -1 on failure. */
static int64_t position_move(FileHandle file, int64_t offset, DWORD from) {
    LARGE_INTEGER reached;
    return SetFilePointerEx(win32_handle(file), (LARGE_INTEGER){.QuadPart = offset}, &reached, from)
               ? reached.QuadPart
               : (win32_fail(), -1);
}

bool os_file_is_at_start(FileHandle file) { return position_move(file, 0, FILE_CURRENT) == 0; }

static DWORD step_of(size_t size_bytes) { return size_bytes < MOST_STEP_BYTES ? (DWORD)size_bytes : MOST_STEP_BYTES; }

/* A pipe ends with an error, and gives no bytes where its writer wrote none. */
ptrdiff_t os_file_read(FileHandle file, void *buffer, size_t size_bytes) {
    DWORD size = 0;
    do
        if (!ReadFile(win32_handle(file), buffer, step_of(size_bytes), &size, NULL))
            return win32_fail(), errno == EPIPE ? 0 : -1;
    while (size == 0 && size_bytes > 0 && GetNamedPipeInfo(win32_handle(file), NULL, NULL, NULL, NULL));
    return size;
}

bool os_file_write(FileHandle file, const void *bytes, size_t size_bytes) {
    DWORD written;
    for (size_t done = 0; done < size_bytes; done += written)
        if (!WriteFile(win32_handle(file), (const char *)bytes + done, step_of(size_bytes - done), &written, NULL))
            return win32_fail();
    return true;
}

bool os_file_write_at(FileHandle file, uint64_t offset, const void *bytes, size_t size_bytes) {
    int64_t before = position_move(file, 0, FILE_CURRENT);
    return position_move(file, (int64_t)offset, FILE_BEGIN) >= 0 && os_file_write(file, bytes, size_bytes) &&
           position_move(file, before, FILE_BEGIN) >= 0;
}

/* A file that is not marked as sparse has room on the disk up to its end. */
bool os_file_allocate(FileHandle file, uint64_t offset, uint64_t size_bytes) {
    FILE_END_OF_FILE_INFO end = {{.QuadPart = (int64_t)(offset + size_bytes)}};
    return os_file_info(file).size_bytes >= end.EndOfFile.QuadPart ||
           SetFileInformationByHandle(win32_handle(file), FileEndOfFileInfo, &end, sizeof end) || win32_fail();
}
