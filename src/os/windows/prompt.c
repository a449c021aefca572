/* The console edits lines and keeps their history by itself. */
#include "os/prompt.h"

#include <wchar.h>

#include "os/windows/win32.h"

const char os_prompt_keys[] = "Up recalls a line", os_prompt_end_key[] = "Ctrl-Z";

void os_prompt_start(const char *history_path, const char *const *words, const char *const *dot_words) {
    (void)history_path, (void)words, (void)dot_words;
}

char *os_prompt_read(const char *prompt) {
    enum { MOST_UNITS = 1 << 15, CTRL_Z = 0x1a, HANDLER_MS = 100 };
    wchar_t line[MOST_UNITS];
    DWORD count = 0;
    fputs(prompt, stderr);
    if (!ReadConsoleW(GetStdHandle(STD_INPUT_HANDLE), line, MOST_UNITS, &count, NULL) || count == 0)
        return Sleep(HANDLER_MS), NULL; /* Ctrl-C ends the read before its handler has run */
    while (count > 0 && (line[count - 1] == '\n' || line[count - 1] == '\r')) count--;
    return count > 0 && line[0] == CTRL_Z ? NULL : win32_narrow(line, count);
}

void os_prompt_remember(const char *line) { (void)line; }
