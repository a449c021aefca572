/* How this system spells a path. A slash separates names on every system. */
#pragma once

#include <stdbool.h>

bool os_is_separator(char character);

/* Returns the last name in the path, which is empty if it ends in a separator. */
const char *os_path_name(const char *path);

bool os_path_is_absolute(const char *path);

/* Whether it can lead only to this machine's own files, and not to a device or a network share. A path that comes whole
 * from a trace is used only then. */
bool os_path_is_local(const char *path);
