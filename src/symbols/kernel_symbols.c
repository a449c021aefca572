#include "symbols/kernel_symbols.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "base/environment.h"
#include "base/folder.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "os/system.h"

static const char *running_build_id(Arena *arena) {
    enum { BUILD_ID_NOTE = 3 };
    Text id = {.arena = arena};
    for (Cursor notes = cursor_of(file_read(arena, "/sys/kernel/notes")); notes.left > 0 && id.size == 0;) {
        size_t name_size = cursor_u32(&notes), size = cursor_u32(&notes), type = cursor_u32(&notes);
        Bytes name = cursor_bytes(&notes, (name_size + 3) & ~(size_t)3), body = cursor_bytes(&notes, size);
        cursor_skip(&notes, -size & 3);
        if (type == BUILD_ID_NOTE && bytes_start_with(name, bytes_of("GNU"))) text_add_hex(&id, body);
    }
    return text_string(&id);
}

/* `address type name`. The kernel shows those whom it does not trust zeros. */
static bool list_take(KernelSymbols *self, Bytes text) {
    Lines lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);) {
        uint64_t address;
        if (!parse_hex(word_take(&line), &address) || address == 0) continue;
        Bytes type = word_take(&line), name = word_take(&line);
        if (bytes_are(name, "_text")) self->text = address;
        if (bytes_are(name, "_stext")) self->stext = address;
        if (type.size == 1 && name.size > 0 && strchr("tTwW", type.at[0]) && name.at[0] != '$')
            *VEC_ADD(self->arena, &self->functions) = (ListedFunction){function_key(address), 0, name,
                                                                       type.at[0] == 'T'   ? BINDS_GLOBALLY
                                                                       : type.at[0] == 't' ? BINDS_LOCALLY
                                                                                           : BINDS_WEAKLY};
    }
    function_list_finish(self->arena, &self->functions);
    return self->functions.count > 0;
}

static bool list_read(KernelSymbols *self, const char *path) {
    if (list_take(self, file_read(self->arena, path))) self->names_from = path;
    return self->names_from;
}

void kernel_symbols_load(KernelSymbols *self) {
    const char *home = environment_get(self->arena, os_home_variable), *id = self->build_id;
    if (self->is_loaded) return;
    self->is_loaded = true;
    for (size_t i = 0; self->places && i < self->places->given_count; i++)
        if (list_read(self, text_format(self->arena, "%s/kallsyms", self->places->folders.at[i]))) return;
    if (self->stored) {
        if (list_take(self, *self->stored))
            self->names_from = "the recording";
        else
            self->problem = "/proc/kallsyms hid the kernel's addresses while it was recorded";
        return;
    }
    if (home && symbol_id_is_safe(id) &&
        list_read(self, text_format(self->arena, "%s/.debug/[kernel.kallsyms]/%s/kallsyms", home, id)))
        return;
    if (*id ? strcmp(id, running_build_id(self->arena)) != 0 : !self->is_local)
        self->problem = *id ? "the traced kernel is not the one that runs here, so copy its /proc/kallsyms"
                            : "the traced kernel is not known to be the one that runs here, so copy its /proc/kallsyms";
    else if (!list_read(self, "/proc/kallsyms"))
        self->problem = "/proc/kallsyms hides the kernel's addresses from this user";
}
