#include "cli/wildcards.h"

#include "base/pattern.h"
#include "base/text.h"
#include "os/path.h"

/* The first `done` bytes of the word are taken as they are. */
static void matches_add(Arena *arena, const char *word, size_t done, PathVec *paths) {
    size_t end = done + strcspn(word + done, "*?");
    if (!word[end]) {
        if (os_path_info(word).kind != FILE_ABSENT) *VEC_ADD(arena, paths) = word;
        return;
    }
    while (word[end] && !os_is_separator(word[end])) end++;
    const char *start = text_format(arena, "%.*s", (int)end, word), *pattern = os_path_name(start),
               *folder = text_format(arena, "%.*s", (int)(pattern - start), start);
    PathVec inside = {0};
    folder_list(arena, *folder ? folder : ".", &inside);
    VEC_EACH(const char *const, path, inside) {
        const char *name = os_path_name(*path);
        if (wildcard_matches(pattern, pattern + strlen(pattern), name))
            matches_add(arena, text_format(arena, "%s%s%s", folder, name, word + end), strlen(folder) + strlen(name),
                        paths);
    }
}

void wildcards_expand(Arena *arena, const char *word, PathVec *paths) {
    static const char literal_prefix[] = "\\\\?\\";
    size_t before = paths->count, done = text_starts_with(word, literal_prefix) ? strlen(literal_prefix) : 0;
    if (strpbrk(word + done, "*?")) matches_add(arena, word, done, paths);
    if (paths->count == before) *VEC_ADD(arena, paths) = word;
}
