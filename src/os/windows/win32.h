/* What the Windows side's files share: the system's header, its errors, and UTF-16. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <stdbool.h>
#include <windows.h>

#include "os/file.h"

/* Sets errno from the system's last error, and returns false. */
bool win32_fail(void);

/* Both return text to free(), or NULL with errno set. */
wchar_t *win32_wide(const char *text);
char *win32_narrow(const wchar_t *text, size_t count);

/* As win32_wide(), in the form that may be long and that the system does not interpret. Only a path that is a device's
 * name and nothing else leads to one, and none leads to a file's other streams. */
wchar_t *win32_path(const char *path);

static inline HANDLE win32_handle(FileHandle file) { return (HANDLE)file; } // NOLINT(performance-no-int-to-ptr)

HANDLE win32_handle_of(FILE *stream);
