#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "os/windows/console.h"
#include "os/windows/win32.h"

/* after windows.h */
#include <bcrypt.h>
#include <shellapi.h>

/* The C library's own splitting of the command line, which no header declares. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***variables, int expands_wildcards, int *start_info);

const ShellKind os_shell = SHELL_POWERSHELL;
const char os_home_variable[] = "USERPROFILE";

char **os_program_start(char **words) {
    FILE *const streams[] = {stdin, stdout, stderr};
    for (size_t i = 0; i < sizeof streams / sizeof(FILE *); i++)
        if (_fileno(streams[i]) >= 0) _setmode(_fileno(streams[i]), _O_BINARY);
    console_set_up();
    SetErrorMode(SEM_FAILCRITICALERRORS); /* a path from a trace may name a drive with no disk in it */
    int count = 0;
    wchar_t **wide = NULL, **variables;
    __wgetmainargs(&count, &wide, &variables, false, &(int){0});
    char **narrow = wide ? calloc((size_t)count + 1, sizeof *narrow) : NULL;
    for (int i = 0; narrow && i < count; i++) narrow[i] = win32_narrow(wide[i], wcslen(wide[i]));
    return narrow ? narrow : words;
}

ptrdiff_t os_variable(const char *name, char *value, size_t room_bytes) {
    enum { MOST_UNITS = 32768 };
    wchar_t *wide_name = win32_wide(name), *wide = wide_name ? malloc(MOST_UNITS * sizeof *wide) : NULL;
    SetLastError(0);
    DWORD count = wide ? GetEnvironmentVariableW(wide_name, wide, MOST_UNITS) : MOST_UNITS;
    char *found = count < MOST_UNITS && GetLastError() != ERROR_ENVVAR_NOT_FOUND ? win32_narrow(wide, count) : NULL;
    ptrdiff_t size = found ? snprintf(value, room_bytes, "%s", found) : -1;
    free(found), free(wide), free(wide_name);
    return size;
}

bool os_is_terminal(FILE *file) { return GetConsoleMode(win32_handle_of(file), &(DWORD){0}); }

size_t os_terminal_width(FILE *file) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(win32_handle_of(file), &screen)) return 0;
    return (size_t)screen.srWindow.Right - (size_t)screen.srWindow.Left + 1;
}

MachineNames os_machine_names(void) {
    MachineNames names = {.release = "Windows"};
    GetComputerNameExA(ComputerNameDnsHostname, names.host, &(DWORD){sizeof names.host});
    return names;
}

bool os_random(void *bytes, size_t size_bytes) {
    return BCryptGenRandom(NULL, bytes, (ULONG)size_bytes, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0 ||
           (errno = EIO, false);
}

/* The shell's library takes long to load, and few runs need it. */
bool os_open_url(const char *url) {
    enum { MOST_FAILURE = 32 };
    HMODULE shell = LoadLibraryExW(L"shell32.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    __typeof__(&ShellExecuteW) execute =
        shell ? (__typeof__(&ShellExecuteW))(void (*)(void))GetProcAddress(shell, "ShellExecuteW") : NULL;
    const wchar_t *browser = _wgetenv(L"BROWSER");
    wchar_t *wide = win32_wide(url);
    bool is_open = execute && wide &&
                   (INT_PTR)execute(NULL, L"open", browser ? browser : wide, browser ? wide : NULL, NULL,
                                    SW_SHOWNORMAL) > MOST_FAILURE;
    free(wide);
    return is_open;
}
