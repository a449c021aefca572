#include "os/windows/win32.h"

#include <errno.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

bool win32_fail(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: errno = ENOENT; break;
    case ERROR_DIRECTORY: errno = ENOTDIR; break;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT: errno = EACCES; break;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE: errno = EBUSY; break;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: errno = EEXIST; break;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: errno = ENOSPC; break;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
    case ERROR_COMMITMENT_LIMIT: errno = ENOMEM; break;
    case ERROR_BROKEN_PIPE:
    case ERROR_NO_DATA: errno = EPIPE; break;
    case ERROR_FILENAME_EXCED_RANGE: errno = ENAMETOOLONG; break;
    case ERROR_BAD_EXE_FORMAT: errno = ENOEXEC; break;
    default: errno = EIO;
    }
    return false;
}

wchar_t *win32_wide(const char *text) {
    int room = (int)strlen(text) + 1;
    wchar_t *wide = calloc((size_t)room, sizeof *wide);
    if (wide) MultiByteToWideChar(CP_UTF8, 0, text, room, wide, room);
    return wide;
}

char *win32_narrow(const wchar_t *text, size_t count) {
    enum { MOST_BYTES_OF_UNIT = 3 };
    char *narrow = calloc(count + 1, MOST_BYTES_OF_UNIT);
    if (narrow) WideCharToMultiByte(CP_UTF8, 0, text, (int)count, narrow, (int)count * MOST_BYTES_OF_UNIT, NULL, NULL);
    return narrow;
}

HANDLE win32_handle_of(FILE *stream) {
    return _fileno(stream) < 0 ? INVALID_HANDLE_VALUE : win32_handle(_get_osfhandle(_fileno(stream)));
}
