#include "symbols/stored_names.h"

#include <inttypes.h>
#include <xxhash.h>

const char *stored_names_of_file(Arena *arena, const char *path, const char *build_id) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.+-";
    char *name = text_format(arena, "%.64s", text_file_name(path));
    for (char *at = name; *at; at++)
        if (!strchr(plain, *at) || (at == name && *at == '.')) *at = '_';
    const char *identity = text_format(arena, "%s %s", path, build_id);
    return text_format(arena, STORED_FOLDER "/%s-%016" PRIx64 ".map", name,
                       (uint64_t)XXH64(identity, strlen(identity), 0));
}

const char *stored_names_of_process(Arena *arena, int64_t pid) {
    return text_format(arena, STORED_FOLDER "/perf-%" PRId64 ".map", pid);
}
