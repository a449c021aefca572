#include "analysis/profile/module_names.h"

#include "analysis/profile/sites.h"
#include "analysis/tally.h"

/* Returns each stack's number in `modules`. Two files of one name are two modules, and all code that is in none is one.
 */
static uint32_t *modules_list(const AnalysisContext *context, const Profile *profile, ModuleNamesVec *modules) {
    const Trace *trace = context->trace;
    const StackTable *stacks = &trace->stack;
    uint32_t *ids = ARENA_ARRAY(context->arena, uint32_t, stacks->table.count);
    Map known = {context->arena};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        uint32_t row = stacks->location_id[stack];
        Str path = row == NONE ? STR_NULL : trace->location.path[row],
            build_id = row == NONE ? STR_NULL : trace->location.build_id[row];
        uint32_t *id = map_at(&known, stacks->module[stack],
                              pair_key(build_id || !stacks->module[stack] ? STR_NULL : path, build_id));
        if (*id == NONE) {
            *id = (uint32_t)modules->count;
            *VEC_ADD(context->arena, modules) = (ModuleNames){
                stacks->module[stack], stack_location(trace, stacks, stack).symbols, .whole = profile->total};
        }
        ModuleNames *module = &modules->at[ids[stack] = *id];
        module->self += profile->self[stack];
        module->has_lines |= row != NONE && trace->location.line[row] != NONE;
        if (site_is_named(trace, stack)) module->names_from = "the trace";
    }
    return ids;
}

static void unnamed_add(const AnalysisContext *context, const Profile *profile, const uint32_t *ids,
                        ModuleNamesVec modules) {
    const Trace *trace = context->trace;
    uint8_t *owners =
        ARENA_ARRAY(context->arena, uint8_t, trace->location.table.count); /* 1 + site_is_own(), once known */
    uint32_t *hiders = ARENA_ARRAY(context->arena, uint32_t, trace->stack.table.count);
    for (uint32_t stack = 0; stack < trace->stack.table.count; stack++) {
        uint32_t parent = trace->stack.parent_id[stack], outer = parent == NONE ? NONE : hiders[parent];
        uint32_t location = trace->stack.location_id[stack];
        bool is_named = site_is_named(trace, stack), is_own = false;
        if (is_named && outer != NONE && location != NONE && !owners[location])
            owners[location] = 1 + site_is_own(trace, stack);
        if (is_named && outer != NONE) is_own = location == NONE ? site_is_own(trace, stack) : owners[location] > 1;
        hiders[stack] = !is_named ? ids[stack] : is_own ? NONE : outer;
        if (hiders[stack] != NONE) modules.at[hiders[stack]].unnamed += profile->self[stack];
    }
}

/* A later search replaces an earlier one, unless it found less. */
static void searches_apply(const AnalysisContext *context, ModuleNamesVec modules) {
    const Trace *trace = context->trace;
    const SymbolSearchTable *searches = &trace->symbol_search;
    Map latest = {context->arena};
    for (uint32_t row = 0; row < searches->table.count; row++) {
        uint32_t *known = map_at(&latest, searches->path[row], searches->build_id[row]);
        if (*known == NONE || searches->names_from[row] || !searches->names_from[*known]) *known = row;
    }
    VEC_EACH(ModuleNames, module, modules) {
        uint32_t row = map_get(&latest, module->symbols.path, module->symbols.build_id);
        if (row != NONE && searches->names_from[row]) module->names_from = trace_text(trace, searches->names_from[row]);
        if (row != NONE && searches->problem[row]) module->problem = trace_text(trace, searches->problem[row]);
        if (row != NONE)
            module->has_lines |= searches->has_lines[row], module->has_pdb = searches->has_pdb[row] == true;
        if (!module->problem && ratio_of(module->unnamed, module->whole) >= 0.001)
            module->problem = row != NONE ? "some of its code is not in that file"
                                          : "the trace does not say which file has its names";
    }
}

static ModuleNamesVec modules_by(Arena *arena, ModuleNamesVec modules, const int64_t *weights) {
    IndexVec order = order_descending(arena, weights, modules.count);
    ModuleNamesVec sorted = {0};
    VEC_EACH(const uint32_t, index, order) {
        if (weights[*index] >= 0) *VEC_ADD(arena, &sorted) = modules.at[*index];
    }
    return sorted;
}

ModuleNamesVec module_names_find(const AnalysisContext *context, ProfileParams params) {
    Profile profile = profile_new(context, params);
    ModuleNamesVec modules = {0};
    if (profile.stacks != &context->trace->stack) return modules;
    const uint32_t *ids = modules_list(context, &profile, &modules);
    int64_t *weights = ARENA_ARRAY(context->arena, int64_t, modules.count);
    profile_add_totals(context->arena, profile.stacks, ids, profile.self, weights);
    unnamed_add(context, &profile, ids, modules);
    searches_apply(context, modules);
    for (size_t i = 0; i < modules.count; i++) modules.at[i].total = weights[i], weights[i] -= weights[i] == 0;
    modules = modules_by(context->arena, modules, weights);
    for (size_t i = 0; i < modules.count; i++) weights[i] = modules.at[i].self;
    return modules_by(context->arena, modules, weights);
}

ModuleNamesVec module_names_missing(const AnalysisContext *context, ProfileParams params) {
    const LocationTable *locations = &context->trace->location;
    ModuleNamesVec modules = {0};
    uint32_t row = 0;
    while (row < locations->table.count && (locations->function[row] || !locations->module[row])) row++;
    if (row == locations->table.count || params.weigh == WEIGH_SLICES) return modules;
    Profile profile = profile_new(context, params);
    const uint32_t *ids = modules_list(context, &profile, &modules);
    unnamed_add(context, &profile, ids, modules);
    searches_apply(context, modules);
    int64_t *weights = ARENA_ARRAY(context->arena, int64_t, modules.count);
    for (size_t i = 0; i < modules.count; i++)
        weights[i] =
            modules.at[i].module && ratio_of(modules.at[i].unnamed, profile.total) >= 0.01 ? modules.at[i].unnamed : -1;
    return modules_by(context->arena, modules, weights);
}

ResultTable *module_names_result(const AnalysisContext *context, ProfileParams params) {
    static const ResultColumn columns[] = {{"self_share", UNIT_SHARE, .heading = "self"},
                                           {"total_share", UNIT_SHARE, .heading = "total"},
                                           {"unnamed_share", UNIT_SHARE, .heading = "unnamed"},
                                           {"module"},
                                           {"has_lines", UNIT_BOOL, .heading = "lines"},
                                           {"names_from", UNIT_PATH},
                                           {"problem", .is_sparse = true},
                                           {"path", UNIT_PATH, SHOW_DETAIL},
                                           {"build_id", UNIT_NONE, SHOW_DETAIL},
                                           {"pdb", UNIT_PATH, SHOW_DETAIL}};
    const Trace *trace = context->trace;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    ModuleNamesVec modules = module_names_find(context, params);
    VEC_EACH(const ModuleNames, module, modules) {
        RESULT_ADD(result, value_ratio(module->self, module->whole), value_ratio(module->total, module->whole),
                   value_ratio(module->unnamed, module->whole), trace_str(trace, module->module),
                   value_int(module->has_lines), value_text(module->names_from), value_text(module->problem),
                   trace_str(trace, module->symbols.path), trace_str(trace, module->symbols.build_id),
                   trace_str(trace, module->symbols.debug_name));
    }
    return result;
}
