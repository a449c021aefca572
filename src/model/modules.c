#include "model/modules.h"

#include <ctype.h>

/* Windows spells one file in several ways. */
static uint64_t name_key(const char *name) {
    uint64_t key = 0;
    for (; *name; name++) key = (key ^ (uint64_t)tolower((unsigned char)*name)) * 0x100000001b3u;
    return key;
}

void modules_note(Trace *trace, Module module) {
    ModuleTable *rows = &trace->module;
    const char *name = text_file_name(trace_text(trace, module.path));
    uint32_t *latest = map_at(&trace->module_rows, module.upid, name_key(name)), row = *latest;
    bool placed = row != NONE && rows->base[row] != NULL_INT;
    if (row != NONE &&
        (module.base == NULL_INT ? placed || rows->path[row] == module.path : rows->base[row] == module.base))
        return;
    if (row == NONE || placed || module.base == NULL_INT) row = *latest = module_add(rows);
    rows->upid[row] = module.upid;
    rows->name[row] = trace_intern(trace, name);
    rows->path[row] = module.path;
    rows->base[row] = module.base;
    rows->size[row] = module.size;
    rows->build_id[row] = module.build_id;
    rows->ts[row] = int_or(rows->ts[row], module.ts);
}
