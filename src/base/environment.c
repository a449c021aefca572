#include "base/environment.h"

#include "os/system.h"

const char *environment_get(Arena *arena, const char *name) {
    ptrdiff_t size = os_variable(name, NULL, 0);
    if (size <= 0) return NULL;
    char *value = ARENA_ARRAY(arena, char, (size_t)size + 1);
    os_variable(name, value, (size_t)size + 1);
    return value;
}
