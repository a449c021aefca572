#include "os/windows/console.h"

#include <stdlib.h>

#include "os/windows/win32.h"

static UINT code_page_before; /* 0 if there is no console */
static struct {
    HANDLE screen;
    DWORD mode;
} before;

void console_restore(void) {
    if (before.screen) SetConsoleMode(before.screen, before.mode);
    if (code_page_before) SetConsoleOutputCP(code_page_before);
}

static void console_finish(void) {
    fflush(stdout);
    console_restore();
}

/* The two streams share the one screen that a console shows. */
void console_set_up(void) {
    HANDLE screen = GetStdHandle(STD_OUTPUT_HANDLE);
    if (!GetConsoleMode(screen, &before.mode) && !GetConsoleMode(screen = GetStdHandle(STD_ERROR_HANDLE), &before.mode))
        return;
    before.screen = screen;
    SetConsoleMode(screen, before.mode | ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    code_page_before = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    atexit(console_finish);
}
