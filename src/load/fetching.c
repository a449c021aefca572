#include "load/fetching.h"

#include "analysis/profile/module_names.h"

bool fetching_ask(Fetching *fetching, const Trace *trace, SymbolFile file, bool wants_executable) {
    if (!symbol_file_can_be_fetched(trace, file) ||
        intern_add(&fetching->asked, strings_bytes(&trace->strings, file.build_id)) < fetching->answers.count)
        return false;
    const char *answer =
        symbol_file_fetch(fetching->arena, fetching->places, trace, file, wants_executable, fetching->progress);
    *VEC_ADD(fetching->arena, &fetching->answers) = answer;
    return !answer;
}

bool fetching_run(Fetching *fetching, const Trace *trace) {
    AnalysisContext context = context_new(arena_new(fetching->arena), trace);
    ModuleNamesVec modules = module_names_find(&context, (ProfileParams){0});
    bool has_come = false;
    VEC_EACH(const ModuleNames, module, modules) {
        if (!module->has_lines && !module->has_pdb && module_has_real_share(module))
            has_come |= fetching_ask(fetching, trace, module->symbols, !module->names_from);
    }
    arena_free(context.arena);
    return has_come;
}

void fetching_note_failures(const Fetching *fetching, Trace *trace) {
    SymbolSearchTable *rows = &trace->symbol_search;
    for (uint32_t row = 0, count = rows->table.count; row < count; row++) {
        uint32_t asked = intern_find(&fetching->asked, strings_bytes(&trace->strings, rows->build_id[row]));
        const char *answer = asked == NONE ? NULL : fetching->answers.at[asked];
        if (!answer || !*answer) continue;
        SymbolSearch search = {.trace = trace, .keeps_outcomes = true};
        search_note(&search, (SymbolFile){.path = rows->path[row], rows->build_id[row]},
                    rows->names_from[row] ? trace_text(trace, rows->names_from[row]) : NULL, rows->has_lines[row],
                    text_format(fetching->arena, "%s; %s", trace_text(trace, rows->problem[row]), answer));
    }
}
