#include "report/diff_sides.h"

#include <ctype.h>

#include "analysis/compare/metrics.h"
#include "base/folder.h"
#include "os/file.h"

/* Whether two paths differ at most in one number of their file's name, as those of `weft record --runs` do. */
static bool paths_are_of_series(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same]) same++;
    while (same > 0 && isdigit((unsigned char)a[same - 1])) same--;
    const char *rest = a + same + strspn(a + same, "0123456789");
    return text_file_name(a) <= a + same && strcmp(rest, b + same + strspn(b + same, "0123456789")) == 0;
}

/* Each recording of `weft record` is a whole run, so a folder of nothing else is several. */
static void runs_add(Arena *arena, const char *path, NameVec *runs) {
    NameVec inside = {0};
    FolderReader *folder = os_is_folder(path) ? os_folder_open(path) : NULL;
    bool has_others = false;
    for (const char *name; folder && (name = os_folder_next(folder));) {
        if (*name == '.') continue;
        has_others |= !text_ends_with(name, ".weft.zip");
        *VEC_ADD(arena, &inside) = path_join(arena, path, name);
    }
    if (folder) os_folder_close(folder);
    if (has_others || inside.count == 0) inside = (NameVec){&path, 1};
    names_settle(&inside);
    VEC_EACH(const char *const, run, inside) *VEC_ADD(arena, runs) = *run;
}

Status diff_sides_find(Arena *arena, LoadRequest *load, size_t *before_count, Error *error) {
    size_t count = load->path_count, split = 0, splits = 0, marks = 0;
    for (size_t i = 1; i + 1 < count; i++)
        if (strcmp(load->paths[i], "vs") == 0) split = i, marks++;
    for (size_t i = 1; i < count && marks == 0; i++)
        if (count == 2 || !paths_are_of_series(load->paths[i - 1], load->paths[i])) split = i, splits++;
    if (marks + splits != 1)
        return error_set(
            error, STATUS_USAGE,
            "diff takes two traces, the one before and the one after; put the files of one run in a folder, and the word `vs` between several runs before and several after");
    NameVec runs = {0};
    for (size_t i = 0; i < count; i++) {
        if (i == split) *before_count = runs.count;
        if (i != split || marks == 0) runs_add(arena, load->paths[i], &runs);
    }
    load->paths = runs.at;
    load->path_count = runs.count;
    return STATUS_OK;
}
