#include "model/modules.h"

#include <ctype.h>

/* Windows spells one file in several ways. */
static uint64_t name_key(const char *name) {
    uint64_t key = 0;
    for (; *name; name++) key = (key ^ (uint64_t)tolower((unsigned char)*name)) * 0x100000001b3u;
    return key;
}

static void module_fill(Trace *trace, uint32_t row, Module module) {
    ModuleTable *rows = &trace->module;
    rows->upid[row] = module.upid;
    rows->name[row] = path_file_name(trace, module.path);
    rows->path[row] = module.path;
    rows->base[row] = module.base;
    rows->size[row] = module.size;
    rows->build_id[row] = module.build_id;
    rows->ts[row] = int_or(rows->ts[row], module.ts);
    *map_at(&trace->module_rows, module.upid, name_key(trace_text(trace, rows->name[row]))) = row;
    if (module.base != NULL_INT) *map_at(&trace->module_rows, module.upid, (uint64_t)module.base) = row;
}

uint32_t modules_add(Trace *trace, Module module) {
    uint32_t row = module_add(&trace->module);
    module_fill(trace, row, module);
    return row;
}

void modules_note(Trace *trace, Module module) {
    const ModuleTable *rows = &trace->module;
    uint32_t row = map_get(&trace->module_rows, module.upid, name_key(text_file_name(trace_text(trace, module.path))));
    bool placed = row != NONE && rows->base[row] != NULL_INT;
    if (row != NONE && module.base == NULL_INT && (placed || rows->path[row] == module.path)) return;
    if (placed && rows->base[row] == module.base &&
        (module.ts == NULL_INT || map_get(&trace->module_rows, module.upid, (uint64_t)module.base) == row))
        return;
    if (row == NONE || placed || module.base == NULL_INT)
        modules_add(trace, module);
    else
        module_fill(trace, row, module);
}
