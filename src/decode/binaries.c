#include "decode/binaries.h"

#include <elfutils/libdwfl.h>

#include "base/system.h"

typedef struct {
    bool is_sought;
    Dwfl_Module *found; /* or NULL */
} Binary;

struct Binaries {
    Arena *arena;
    const Trace *trace;
    const char *folder;
    VEC(Binary) modules;
};

Binaries *binaries_new(Arena *arena, const Trace *trace, const char *folder) {
    Binaries *binaries = ARENA_NEW(arena, Binaries);
    *binaries = (Binaries){arena, trace, folder};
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
    if (!system_is_file(path)) return NULL;
    void **session = arena_defer(binaries->arena, close_session);
    if (!(*session = dwfl_begin(&callbacks))) return NULL;
    Dwfl_Module *module = dwfl_report_elf(*session, path, path, -1, (GElf_Addr)modules->base[row], false);
    dwfl_report_end(*session, NULL, NULL);
    return module && build_id_agrees(binaries->arena, module, trace_text(binaries->trace, modules->build_id[row]))
               ? module
               : NULL;
}

const char *binaries_name(Binaries *binaries, uint32_t module, uint64_t address) {
    Binary *binary = VEC_AT(binaries->arena, &binaries->modules, module);
    if (!binary->is_sought) {
        const char *path = trace_text(binaries->trace, binaries->trace->module.path[module]);
        const char *const tails[] = {path, text_file_name(path)};
        binary->is_sought = true;
        for (size_t i = 0; binaries->folder && i < COUNT_OF(tails) && !binary->found; i++)
            binary->found =
                binary_open(binaries, module, text_format(binaries->arena, "%s/%s", binaries->folder, tails[i]));
        if (!binary->found) binary->found = binary_open(binaries, module, path);
    }
    return binary->found ? dwfl_module_addrname(binary->found, address) : NULL;
}
