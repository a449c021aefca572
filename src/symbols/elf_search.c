#include "symbols/elf_search.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/environment.h"
#include "base/limits.h"
#include "os/system.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Old versions of perf pad a short id with zeros. */
static bool build_id_agrees(const char *id, const char *wanted) {
    size_t size = strlen(id);
    return !*wanted ||
           (size > 0 && text_starts_with(wanted, id) && strspn(wanted + size, "0") == strlen(wanted + size));
}

static bool is_newer(const char *path, const char *other) {
    FileStamp a, b;
    return file_stamp(path, &a) && file_stamp(other, &b) && a.changed_ns > b.changed_ns;
}

/* Returns NULL, and may set `*problem`, unless the path leads to a file of that build. An empty file is how debuginfod
 * remembers a miss. */
static ElfFile *candidate_open(Arena *arena, const char *path, const char *id, const char **problem) {
    FileInfo info = os_path_info(path);
    if (info.kind != FILE_REGULAR || info.size_bytes == 0) return NULL;
    ElfFile *file = ARENA_NEW(arena, ElfFile);
    const char *fault = (uint64_t)info.size_bytes > SYMBOL_FILE_MOST_BYTES
                            ? "is larger than a symbol file may be"
                            : elf_file_open(arena_new(arena), path, file);
    if (!fault && build_id_agrees(file->build_id, id)) return file;
    *problem = text_format(arena, "%s %s", path, fault ? fault : "is not the build that was traced");
    return NULL;
}

/* The layouts of gdb and perf, of a debuginfod server, and of its client's cache. */
static void paths_by_id_add(Arena *arena, PathVec *paths, const char *folder, const char *id, bool of_debug_file) {
    if (!symbol_id_is_safe(id)) return;
    const char *kind = of_debug_file ? "debuginfo" : "executable";
    *VEC_ADD(arena, paths) =
        text_format(arena, "%s/.build-id/%.2s/%s%s", folder, id, id + 2, of_debug_file ? ".debug" : "/elf");
    *VEC_ADD(arena, paths) = text_format(arena, "%s/buildid/%s/%s", folder, id, kind);
    *VEC_ADD(arena, paths) = text_format(arena, "%s/%s/%s", folder, id, kind);
}

/* A debug file alone will do for names, but has nothing to unwind with, and so comes last. */
static PathVec program_paths(const SymbolSearch *search, const char *path, const char *id, bool is_trusted,
                             bool only_places) {
    Arena *arena = search->arena;
    const char *home = only_places || !symbol_id_is_safe(id) ? NULL : environment_get(arena, os_home_variable);
    PathVec paths = {0};
    EACH_GIVEN_FOLDER(folder, search->places) {
        if (!strstr(path, "../")) *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s", *folder, path);
        *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s", *folder, text_file_name(path));
    }
    if (is_trusted) *VEC_ADD(arena, &paths) = path;
    VEC_EACH(const char *const, folder, search->places->folders) paths_by_id_add(arena, &paths, *folder, id, false);
    if (home)
        *VEC_ADD(arena, &paths) =
            text_format(arena, "%s/.debug/.build-id/%.2s/%s/%s", home, id, id + 2, *path == '[' ? "vdso" : "elf");
    VEC_EACH(const char *const, folder, search->places->folders) paths_by_id_add(arena, &paths, *folder, id, true);
    EACH_GIVEN_FOLDER(folder, search->places) {
        if (*id) *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s.debug", *folder, text_file_name(path));
    }
    if (!only_places) paths_by_id_add(arena, &paths, SYSTEM_DEBUG_FOLDER, id, true);
    return paths;
}

static PathVec debug_paths(const SymbolSearch *search, const ElfFile *file, const char *traced_path) {
    Arena *arena = search->arena;
    const char *name = text_file_name(traced_path),
               *link = file->debug_link && symbol_name_is_safe(file->debug_link) ? file->debug_link : NULL;
    PathVec paths = {0};
    VEC_EACH(const char *const, folder, search->places->folders)
        paths_by_id_add(arena, &paths, *folder, file->build_id, true);
    EACH_GIVEN_FOLDER(folder, search->places) {
        if (link) *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s", *folder, link);
        if (*file->build_id) *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s", *folder, name);
        if (*file->build_id) *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s.debug", *folder, name);
    }
    paths_by_id_add(arena, &paths, SYSTEM_DEBUG_FOLDER, file->build_id, true);
    const char *const programs[] = {file->path, link_target(arena, file->path), traced_path};
    for (size_t i = 0; i < COUNT_OF(programs) && link && programs[i]; i++) {
        int size = (int)(text_file_name(programs[i]) - programs[i]);
        *VEC_ADD(arena, &paths) = text_format(arena, "%.*s%s", size, programs[i], link);
        *VEC_ADD(arena, &paths) = text_format(arena, "%.*s.debug/%s", size, programs[i], link);
        *VEC_ADD(arena, &paths) = text_format(arena, SYSTEM_DEBUG_FOLDER "/%.*s%s", size, programs[i], link);
    }
    return paths;
}

/* Where there is no build id, the link's checksum tells the build. */
static void debug_file_find(const SymbolSearch *search, const char *traced_path, FoundElf *found) {
    ElfFile *file = found->file;
    PathVec paths = debug_paths(search, file, traced_path);
    for (size_t i = 0; i < paths.count && !found->has_dwarf; i++) {
        const ElfFile *debug = os_same_file(paths.at[i], file->path)
                                   ? NULL
                                   : candidate_open(search->arena, paths.at[i], file->build_id, &found->problem);
        if (debug && !*file->build_id && crc32_z(0, debug->image.at, debug->image.size) != file->debug_crc) {
            found->problem = text_format(search->arena, "%s is the debug file of another build", paths.at[i]);
        } else if (debug && (debug->has_dwarf || (debug->has_symtab && !found->has_symtab))) {
            file->debug_path = paths.at[i];
            found->has_dwarf = debug->has_dwarf;
            found->has_symtab |= debug->has_symtab;
        } else if (debug && !debug->has_symtab &&
                   strcmp(text_file_name(paths.at[i]), text_file_name(traced_path)) != 0) {
            found->problem = text_format(search->arena, "%s is cut short, or has no symbols", paths.at[i]);
        }
    }
}

FoundElf elf_search(const SymbolSearch *search, const char *path, const char *id, bool only_places) {
    Arena *arena = search->arena;
    bool is_trusted = !only_places && (*id || search->origin == TRACED_HERE);
    const char *problem =
        text_format(arena,
                    *path == '['                         ? "%s is not in perf's cache"
                    : is_trusted                         ? "%s is not on this machine"
                    : search->origin == TRACED_ELSEWHERE ? "%s ran on another machine and has no build id"
                                                         : "%s has no build id, and is not in that folder",
                    path);
    PathVec paths = program_paths(search, path, id, is_trusted, only_places);
    ElfFile *file = NULL;
    for (size_t i = 0; i < paths.count && !file; i++)
        if (!*id && paths.at[i] == path && is_newer(path, search->trace->blobs.at[search->source].name))
            problem = text_format(arena, "%s has no build id in the trace, and has changed since that was saved", path);
        else
            file = candidate_open(arena, paths.at[i], id, &problem);
    if (!file) return (FoundElf){.problem = problem};
    FoundElf found = {file, file->has_dwarf, file->has_symtab};
    if (!found.has_dwarf) debug_file_find(search, path, &found);
    if (found.has_dwarf)
        found.problem = NULL;
    else if (!found.problem)
        found.problem = found.has_symtab ? "it has no DWARF, so lines and inlined calls are missing"
                                         : "it is stripped, and its debug file was not found";
    return found;
}
