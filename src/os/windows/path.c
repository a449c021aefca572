#include "os/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "os/windows/win32.h"

bool os_is_separator(char character) { return character == '/' || character == '\\'; }

static bool has_drive(const char *path) { return (*path | ' ') >= 'a' && (*path | ' ') <= 'z' && path[1] == ':'; }

static const char *after_drive(const char *path) { return has_drive(path) ? path + 2 : path; }

/* As a share has, and a path that names the system's own objects. */
static bool has_two_separators(const char *path) { return os_is_separator(path[0]) && os_is_separator(path[1]); }

static bool is_device_name(const char *path) {
    static const char *const names[] = {"NUL", "CON", "CONIN$", "CONOUT$"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (_stricmp(path, names[i]) == 0) return true;
    return false;
}

const char *os_path_name(const char *path) {
    const char *name = after_drive(path);
    for (const char *at = name; *at; at++)
        if (os_is_separator(*at)) name = at + 1;
    return name;
}

bool os_path_is_absolute(const char *path) { return os_is_separator(*after_drive(path)); }

bool os_path_is_local(const char *path) {
    return !has_two_separators(path) && !is_device_name(path) &&
           !(has_drive(path) && GetDriveTypeW((wchar_t[]){(wchar_t)*path, ':', '\\', '\0'}) == DRIVE_REMOTE);
}

/* The system would take a last name such as `con.txt` for a device, so one more is put after it meanwhile. */
static wchar_t *literal_path(const wchar_t *path) {
    static const wchar_t prefix[] = L"\\\\?\\", share_prefix[] = L"\\\\?\\UNC";
    enum { MOST_UNITS = 32768, ROOM_BEFORE = 8 };
    size_t size = wcslen(path);
    wchar_t *literal = calloc(ROOM_BEFORE + MOST_UNITS + size + 3, sizeof *literal);
    if (!literal) return NULL;
    wchar_t *full = literal + ROOM_BEFORE, *longer = full + MOST_UNITS;
    wmemcpy(wmemcpy(longer, path, size) + size, path[size - 1] == ':' ? L"x\0" : L"\\x", 2);
    size = GetFullPathNameW(longer, MOST_UNITS, full, NULL);
    if (size < 3 || size >= MOST_UNITS) return free(literal), errno = ENAMETOOLONG, NULL;
    bool is_share = full[0] == '\\', is_literal = is_share && (full[2] == '?' || full[2] == '.') && full[3] == '\\';
    full[size - (full[size - 3] == ':' ? 1 : 2)] = '\0';
    const wchar_t *start = is_literal ? L"" : is_share ? share_prefix : prefix;
    full += is_share && !is_literal;
    wmemmove(literal + wcslen(start), full, wcslen(full) + 1);
    return wmemmove(literal, start, wcslen(start)); // NOLINT(bugprone-not-null-terminated-result): the rest follows
}

wchar_t *win32_path(const char *path) {
    bool is_literal = has_two_separators(path) && (path[2] == '?' || path[2] == '.') && os_is_separator(path[3]);
    if (!*path || strchr(after_drive(is_literal ? path + 4 : path), ':')) return errno = ENOENT, NULL;
    wchar_t *wide = win32_wide(path);
    if (!wide || is_device_name(path)) return wide;
    wchar_t *literal = literal_path(wide);
    free(wide);
    return literal;
}
