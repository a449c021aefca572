#include "report/missing_names.h"

#include "report/headline.h"
#include "symbols/fetch.h"

static const char *inputs_of(Arena *arena, const LoadRequest *load) {
    return load ? request_shell_words(arena, load) : " TRACE";
}

/* What a user has built is on no public server. */
static bool may_be_public(const Trace *trace, SymbolFile file) {
    return symbol_file_can_be_fetched(trace, file) && file.address_kind != ADDRESS_IN_IL &&
           pattern_matches("/usr/*,/lib*,/bin/*,/sbin/*,*\\windows\\*,\\systemroot\\*,*\\*microsoft*,*\\dotnet\\*",
                           trace_text(trace, file.path)) &&
           !text_starts_with(trace_text(trace, file.path), "/usr/local/");
}

const char *missing_names_fetch(const AnalysisContext *context, ModuleNamesVec modules, const LoadRequest *load) {
    Arena *arena = context->arena;
    SymbolPlaces places = symbol_places_complete(arena, load ? &load->read.symbols : &(SymbolPlaces){0});
    VEC_EACH(const ModuleNames, module, modules) {
        if (module->unnamed == 0 || module->has_lines || module->has_pdb || !module_has_real_share(module) ||
            !may_be_public(context->trace, module->symbols))
            continue;
        if (module->symbols.address_kind == ADDRESS_IN_PE && places.servers.count == 0)
            return text_format(
                arena, "To fetch Microsoft's: weft symbols%s --symbols https://msdl.microsoft.com/download/symbols",
                inputs_of(arena, load));
        if (module->symbols.address_kind != ADDRESS_IN_PE && !symbol_places_have_servers(&places))
            return text_format(
                arena, "To fetch your distribution's: DEBUGINFOD_URLS=https://debuginfod.elfutils.org/ weft symbols%s",
                inputs_of(arena, load));
    }
    return NULL;
}

const char *missing_names_line(const AnalysisContext *context, const LoadRequest *load) {
    enum { MOST_LISTED = 3 };
    ModuleNamesVec modules = module_names_missing(context, (ProfileParams){0});
    if (modules.count == 0) return NULL;
    Text text = {.arena = context->arena};
    text_add(&text, "Names are missing in ");
    for (size_t i = 0; i < MIN(modules.count, MOST_LISTED); i++)
        text_addf(&text, "%s%s (%s%s%s)",
                  i == 0                   ? ""
                  : i + 1 == modules.count ? " and "
                                           : ", ",
                  trace_text(context->trace, modules.at[i].module), i == 0 ? "in the stacks of " : "",
                  headline_share(context, modules.at[i].unnamed, modules.at[i].whole), i == 0 ? " of samples" : "");
    if (modules.count > MOST_LISTED) text_addf(&text, " and %zu more", modules.count - MOST_LISTED);
    const char *fetch = missing_names_fetch(context, modules, load);
    if (!fetch || !may_be_public(context->trace, modules.at->symbols))
        text_addf(&text, "%s %s", modules.count > 1 ? ". For the first," : ":", modules.at->problem);
    text_addf(&text, ". %s",
              fetch ? fetch : text_format(context->arena, "See: weft symbols%s", inputs_of(context->arena, load)));
    return text_string(&text);
}
