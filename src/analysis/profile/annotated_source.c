#include "analysis/profile/annotated_source.h"

#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "base/lines.h"
#include "base/sort.h"

/* The user's own functions come before those of libraries, which then count for their callers. */
static uint32_t heaviest_with_lines(const AnalysisContext *context, const Profile *profile) {
    const Trace *trace = context->trace;
    Tally functions = tally_new(context->arena);
    for (uint32_t stack = 0; stack < trace->stack.table.count && profile->stacks == &trace->stack; stack++) {
        uint32_t own = profile->self[stack] ? site_in_own_code(trace, stack) : NONE;
        if (own != NONE && stack_location(trace, profile->stacks, own).file)
            tally_add(&functions, pair_key(trace->stack.module[own], trace->stack.function[own]), profile->self[stack],
                      own);
    }
    tally_sort(&functions, TALLY_BY_SUM);
    return functions.groups.count ? functions.groups.at[0].max_row : NONE;
}

AnnotatedSource annotated_source_new(const AnalysisContext *context, ProfileParams params, FunctionName name,
                                     SourcePlaces places) {
    Arena *arena = context->arena;
    LineCosts costs = line_costs_find(context, params, true);
    const StackTable *stacks = costs.profile.stacks;
    AnnotatedSource source = {costs.profile};
    uint32_t stack =
        name.function ? function_choose(context, &costs.profile, name) : heaviest_with_lines(context, &costs.profile);
    if (stack == NONE) return source;
    source.function = stacks->function[stack];
    Tally files = tally_new(arena);
    VEC_EACH(const LineCost, cost, costs.lines) {
        if (cost->function != source.function || cost->module != stacks->module[stack]) continue;
        if (cost->line) tally_add(&files, cost->file, cost->total, (uint32_t)source.lines.count);
        source.self += cost->self;
        *VEC_ADD(arena, &source.lines) = *cost;
    }
    const uint32_t *ids = profile_function_ids(arena, stacks);
    int64_t *totals = ARENA_ARRAY(arena, int64_t, stacks->table.count);
    profile_add_totals(arena, stacks, ids, costs.profile.self, totals);
    source.total = totals[ids[stack]];
    tally_sort(&files, TALLY_BY_SUM);
    if (files.groups.count == 0) return source;
    const LineCost *hottest = &source.lines.at[files.groups.at[0].max_row];
    source.file = hottest->file;
    source.source = source_file_find(arena, places, trace_text(context->trace, source.file),
                                     trace_text(context->trace, hottest->checksum));
    Lines text = lines_of(source.source.text);
    for (Bytes line; lines_next(&text, &line);) continue;
    if (hottest->line > text.number && source.source.match != SOURCE_SAME) source.source.match = SOURCE_DIFFERS;
    return source;
}

ResultTable *annotated_source_summary(const AnalysisContext *context, const AnnotatedSource *source) {
    static const char *const matches[] = {"unchecked", "same", "newer", "differs"};
    const Profile *profile = &source->profile;
    const ResultColumn columns[] = {{"function", UNIT_FUNCTION},
                                    {"self", profile->unit},
                                    {"total", profile->unit},
                                    {"total_share", UNIT_SHARE},
                                    {"file", UNIT_PATH},
                                    {"found_at", UNIT_PATH},
                                    {"match"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    if (source->function)
        RESULT_ADD(result, trace_str(context->trace, source->function), profile_value(profile, source->self),
                   profile_value(profile, source->total), value_ratio(source->total, profile->total),
                   trace_str(context->trace, source->file), value_text(source->source.path),
                   value_text(source->source.path ? matches[source->source.match] : NULL));
    return result;
}

static Value text_of_line(Arena *arena, Bytes line) {
    enum { TAB_COLUMNS = 4 };
    Text text = {.arena = arena};
    for (size_t i = 0; i < line.size; i++)
        if (line.at[i] == '\t')
            text_add_repeated(&text, " ", TAB_COLUMNS - text.size % TAB_COLUMNS);
        else
            text_add_char(&text, (char)line.at[i]);
    return value_text(text_string(&text));
}

/* `cost` is zeroed but for its place where a line has no weight. */
static void line_add(ResultTable *result, const Trace *trace, const Profile *profile, LineCost cost, Value text) {
    int64_t self = cost.self ? cost.self : NULL_INT, total = cost.total ? cost.total : NULL_INT;
    RESULT_ADD(result, profile_value(profile, self), value_ratio(self, profile->total), profile_value(profile, total),
               value_ratio(total, profile->total), trace_str(trace, cost.file), line_value(cost.line), text);
}

ResultTable *annotated_source_lines(const AnalysisContext *context, const AnnotatedSource *source) {
    enum { LINES_AROUND = 4 };
    Arena *arena = context->arena;
    const Trace *trace = context->trace;
    const Profile *profile = &source->profile;
    const ResultColumn columns[] = {{"self", profile->unit},          {"self_share", UNIT_SHARE, .heading = "%"},
                                    {"total", profile->unit},         {"total_share", UNIT_SHARE, .heading = "%"},
                                    {"file", UNIT_PATH, SHOW_DETAIL}, {"line"},
                                    {"text", .heading = "source"}};
    ResultTable *result = RESULT_NEW(arena, columns, context->limit);
    for (size_t i = 0; i < result->column_count; i++) result->columns[i].is_sparse = true;
    IntVec order = {0}; /* the line, and then its index */
    for (uint32_t i = 0; i < source->lines.count; i++)
        if (source->lines.at[i].line && source->lines.at[i].file == source->file)
            *VEC_ADD(arena, &order) = (int64_t)pair_key(MIN(source->lines.at[i].line, INT32_MAX), i);
    sort_ints(arena, order.at, order.count);
    Lines lines = lines_of(source->source.text);
    size_t next = 0, last = 0;
    for (Bytes text; lines_next(&lines, &text);) {
        const LineCost *cost = next < order.count ? &source->lines.at[(uint32_t)order.at[next]] : NULL;
        bool has_weight = cost && cost->line == lines.number;
        if (has_weight) next++, last = lines.number;
        if ((last && lines.number <= last + LINES_AROUND) || (cost && lines.number + LINES_AROUND >= cost->line))
            line_add(result, trace, profile,
                     has_weight ? *cost : (LineCost){.file = source->file, .line = (uint32_t)lines.number},
                     text_of_line(arena, text));
    }
    for (; next < order.count; next++)
        line_add(result, trace, profile, source->lines.at[(uint32_t)order.at[next]], value_null());
    VEC_EACH(const LineCost, cost, source->lines) {
        if (!cost->line || cost->file != source->file)
            line_add(
                result, trace, profile, *cost,
                value_text(cost->line ? text_format(arena, "(in %s)", trace_text(trace, cost->file)) : "(on no line)"));
    }
    return result;
}
