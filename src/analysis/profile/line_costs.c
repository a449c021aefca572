#include "analysis/profile/line_costs.h"

#include "analysis/tally.h"

LineCosts line_costs_find(const AnalysisContext *context, ProfileParams params, bool by_total) {
    Arena *arena = context->arena;
    params.keeps_lines = true;
    LineCosts costs = {profile_new(context, params)};
    const StackTable *stacks = costs.profile.stacks;
    const uint32_t *ids = profile_line_ids(context, stacks);
    int64_t *self = ARENA_ARRAY(arena, int64_t, stacks->table.count),
            *total = ARENA_ARRAY(arena, int64_t, stacks->table.count);
    profile_add_totals(arena, stacks, ids, costs.profile.self, total);
    IndexVec order = {0};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        self[ids[stack]] += costs.profile.self[stack];
        if (total[stack] != 0) *VEC_ADD(arena, &order) = stack;
    }
    rows_sort_descending(arena, &order, by_total ? self : total);
    rows_sort_descending(arena, &order, by_total ? total : self);
    VEC_EACH(const uint32_t, id, order) {
        Location location = stack_location(context->trace, stacks, *id);
        *VEC_ADD(arena, &costs.lines) =
            (LineCost){stacks->function[*id], stacks->module[*id], location.file, location.checksum,
                       location.line,         self[*id],           total[*id]};
    }
    return costs;
}

ResultTable *line_costs_result(const AnalysisContext *context, ProfileParams params, bool by_total) {
    const Trace *trace = context->trace;
    LineCosts costs = line_costs_find(context, params, by_total);
    const Profile *profile = &costs.profile;
    const ResultColumn columns[] = {{"self", profile->unit},
                                    {"self_share", UNIT_SHARE, .heading = "%"},
                                    {"total", profile->unit},
                                    {"total_share", UNIT_SHARE, .heading = "%"},
                                    {"module", UNIT_NONE, SHOW_DETAIL},
                                    {"file", UNIT_FILE_NAME},
                                    {"line"},
                                    {"function", UNIT_FUNCTION}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const LineCost, cost, costs.lines) {
        RESULT_ADD(result, profile_value(profile, cost->self), value_ratio(cost->self, profile->total),
                   profile_value(profile, cost->total), value_ratio(cost->total, profile->total),
                   trace_str(trace, cost->module), trace_str(trace, cost->file), line_value(cost->line),
                   trace_str(trace, cost->function));
    }
    return result;
}
