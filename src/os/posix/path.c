#include "os/path.h"

#include <string.h>

bool os_is_separator(char character) { return character == '/'; }

const char *os_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool os_path_is_absolute(const char *path) { return *path == '/'; }

/* A device is a file here, and callers see its kind before they open it. */
bool os_path_is_local(const char *path) { return (void)path, true; }
