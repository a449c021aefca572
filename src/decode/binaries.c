#include "decode/binaries.h"

#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

#include "base/system.h"
#include "model/health.h"

typedef struct {
    bool is_sought;
    Dwfl_Module *found; /* or NULL */
} Binary;

struct Binaries {
    Arena *arena;
    Trace *trace;
    const char *folder;
    VEC(Binary) modules;
    Map missing_paths;
    void **demangled;
};

Binaries *binaries_new(Arena *arena, Trace *trace, const char *folder) {
    Binaries *binaries = ARENA_NEW(arena, Binaries);
    *binaries = (Binaries){arena, trace, folder, .missing_paths.arena = arena, .demangled = arena_defer(arena, free)};
    return binaries;
}

static void close_session(void *session) { dwfl_end(session); }

static bool build_id_agrees(Arena *arena, Dwfl_Module *module, const char *wanted) {
    const unsigned char *bytes;
    GElf_Addr address;
    dwfl_module_getelf(module, &address);
    int size = dwfl_module_build_id(module, &bytes, &address);
    Text id = {.arena = arena};
    if (size > 0) text_add_hex(&id, (Bytes){bytes, (size_t)size});
    return !*wanted || strcmp(text_string(&id), wanted) == 0;
}

/* Separate debug files are found by build id, on this machine only. */
static Dwfl_Module *binary_open(const Binaries *binaries, uint32_t row, const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    const ModuleTable *modules = &binaries->trace->module;
    void **session = arena_defer(binaries->arena, close_session);
    if (!(*session = dwfl_begin(&callbacks))) return NULL;
    Dwfl_Module *module = dwfl_report_elf(*session, path, path, -1, (GElf_Addr)modules->base[row], false);
    dwfl_report_end(*session, NULL, NULL);
    return module && build_id_agrees(binaries->arena, module, trace_text(binaries->trace, modules->build_id[row]))
               ? module
               : NULL;
}

static Dwfl_Module *binary_seek(Binaries *binaries, uint32_t module) {
    Trace *trace = binaries->trace;
    const char *path = trace_text(trace, trace->module.path[module]), *folder = binaries->folder;
    const char *const places[] = {folder ? text_format(binaries->arena, "%s/%s", folder, path) : path,
                                  folder ? text_format(binaries->arena, "%s/%s", folder, text_file_name(path)) : path,
                                  path};
    const char *detail = path;
    for (size_t i = folder ? 0 : 2; i < COUNT_OF(places); i++) {
        if (!system_is_file(places[i])) continue;
        Dwfl_Module *found = binary_open(binaries, module, places[i]);
        if (found) return found;
        detail = text_format(binaries->arena, "%s is not the build that was traced", places[i]);
    }
    uint32_t *noted = map_at(&binaries->missing_paths, 0, trace->module.path[module]);
    health_note(trace, trace->process.source_id[trace->module.upid[module]], HEALTH_MISSING_BINARY, *noted == NONE,
                detail);
    *noted = module;
    return NULL;
}

const char *binaries_name(Binaries *binaries, uint32_t module, uint64_t address) {
    Binary *binary = VEC_AT(binaries->arena, &binaries->modules, module);
    if (!binary->is_sought) *binary = (Binary){true, binary_seek(binaries, module)};
    const char *name = binary->found ? dwfl_module_addrname(binary->found, address) : NULL;
    free(*binaries->demangled);
    *binaries->demangled = name ? cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI) : NULL;
    return *binaries->demangled ? *binaries->demangled : name;
}
