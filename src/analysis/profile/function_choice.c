#include "analysis/profile/function_choice.h"

#include "analysis/profile/names.h"
#include "analysis/tally.h"

/* The whole name is best; then the name up to its arguments, or its last dotted parts; then any part of it. */
static int name_match(const char *function, const char *wanted) {
    size_t size = strlen(wanted), name_size = function_name_size(function);
    if (strcmp(function, wanted) == 0) return 4;
    if (size <= name_size && caseless_skip(function + name_size - size, bytes_of(wanted)) &&
        (size == name_size || strchr(".+:", function[name_size - size - 1])))
        return 2;
    return caseless_contains(function, wanted);
}

int64_t *subtree_weights(const AnalysisContext *context, const Profile *profile) {
    const StackTable *stacks = profile->stacks;
    int64_t *weights = ARENA_ARRAY(context->arena, int64_t, stacks->table.count);
    for (uint32_t stack = stacks->table.count; stack-- > 0;) {
        weights[stack] += profile->self[stack];
        if (stacks->parent_id[stack] != NONE) weights[stacks->parent_id[stack]] += weights[stack];
    }
    return weights;
}

uint32_t function_choose(const AnalysisContext *context, const Profile *profile, FunctionName name) {
    enum { MOST_LISTED = 8 };
    const char *wanted = name.function;
    const int64_t *weights = subtree_weights(context, profile);
    const Trace *trace = context->trace;
    Tally matches = tally_new(context->arena);
    const char *anywhere = strpbrk(wanted, "*?") ? text_format(context->arena, "*%s*", wanted) : NULL;
    int best = 1;
    for (uint32_t stack = 0; stack < profile->stacks->table.count; stack++) {
        const char *module = trace_text(trace, profile->stacks->module[stack]);
        if (!weights[stack] ||
            (name.module && strcmp(module, name.module) != 0 && strcmp(text_file_name(module), name.module) != 0))
            continue;
        const char *function = trace_text(trace, profile->stacks->function[stack]);
        int match = name_match(function, wanted);
        /* An async method's own code is in its state machine, and not in the stub that has its name. */
        const char *written = function_as_written(context->arena, function);
        if (written != function)
            match = MAX(match, name_match(written, wanted) >= 2 ? 3 : caseless_contains(written, wanted));
        if (match < 2 && strchr(function, '[') &&
            name_match(function_short_name(context->arena, function), wanted) >= 2)
            match = 2 + (written != function);
        uint32_t location = profile->stacks->location_id[stack];
        if (location != NONE && strcmp(trace_text(trace, trace->location.whole_name[location]), wanted) == 0 && *wanted)
            match = 4;
        if (match == 0 && anywhere) match = pattern_matches(anywhere, function);
        if (match > best) matches = tally_new(context->arena), best = match;
        if (match == best) tally_add(&matches, profile->stacks->function[stack], weights[stack], stack);
    }
    if (matches.groups.count == 1) return matches.groups.at[0].max_row;
    if (profile->rows == 0) return NONE;
    tally_sort(&matches, TALLY_BY_SUM);
    Text message = {.arena = context->arena};
    if (matches.groups.count == 0)
        text_addf(&message, "no function%s matches '%s'; `weft top` lists them", name.module ? " of that module" : "",
                  wanted);
    if (matches.groups.count > 0)
        text_addf(&message, "%zu functions match '%s'; name one:", matches.groups.count, wanted);
    for (size_t i = 0; i < MIN(matches.groups.count, MOST_LISTED); i++)
        text_addf(&message, "%s %s", i ? ";" : "", trace_text(trace, (Str)matches.groups.at[i].key));
    guard_raise(STATUS_INPUT, text_string(&message));
}
