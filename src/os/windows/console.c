#include "os/windows/console.h"

#include <stdlib.h>

#include "os/windows/win32.h"

static struct {
    HANDLE screen;
    DWORD mode;
} before;

void console_restore(void) {
    if (before.screen) SetConsoleMode(before.screen, before.mode);
}

/* The two streams share the one screen that a console shows. */
void console_set_up(void) {
    HANDLE screen = GetStdHandle(STD_OUTPUT_HANDLE);
    if (!GetConsoleMode(screen, &before.mode) && !GetConsoleMode(screen = GetStdHandle(STD_ERROR_HANDLE), &before.mode))
        return;
    before.screen = screen;
    SetConsoleMode(screen, before.mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    atexit(console_restore);
}

/* A console is given UTF-16, so that its code page, which other programs share, does not matter. */
bool os_stream_write(FILE *stream, const void *bytes, size_t size_bytes) {
    HANDLE screen = win32_handle_of(stream);
    if (GetFileType(screen) != FILE_TYPE_CHAR || !GetConsoleMode(screen, &(DWORD){0}))
        return fwrite(bytes, 1, size_bytes, stream) == size_bytes && fflush(stream) == 0;
    wchar_t *wide = calloc(size_bytes, sizeof *wide);
    bool is_written = wide && fflush(stream) == 0;
    DWORD count =
        is_written ? (DWORD)MultiByteToWideChar(CP_UTF8, 0, bytes, (int)size_bytes, wide, (int)size_bytes) : 0;
    for (DWORD done = 0, step = 0; is_written && done < count; done += step)
        is_written = WriteConsoleW(screen, wide + done, count - done, &step, NULL) || win32_fail();
    free(wide);
    return is_written;
}
