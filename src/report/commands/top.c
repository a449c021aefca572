#include "analysis/profile/line_costs.h"
#include "analysis/profile/names.h"
#include "report/headline.h"
#include "report/weights.h"

typedef struct {
    WeightOptions weights;
    unsigned sorts_by_total;
    bool ranks_lines;
    const char *name;
} Options;

static const Option option_list[] = {WEIGHT_OPTIONS(weights),
                                     NO_INLINE_OPTION(weights),
                                     {AS_TEXT(name), "name", "PATTERN", "List only the functions with these names"},
                                     {AS_ENUM(sorts_by_total), "sort", "self|total", "Which figure to order by"},
                                     {AS_SWITCH(ranks_lines), "lines", NULL, "Rank lines of source, and not functions"},
                                     {0}};

static bool wants_lines(const Report *report) { return ((const Options *)report->options)->ranks_lines; }
static bool wants_functions(const Report *report) { return !wants_lines(report); }

static Status top_prepare(Report *report, Error *error) {
    Options *options = report->options;
    if (options->name && options->ranks_lines)
        return error_set(error, STATUS_USAGE,
                         "--name lists functions; for the lines of one, use `weft source --function`");
    options->weights.profile.only_own = report_option_word(report, "own") != NULL;
    return weights_prepare(report, &options->weights, error);
}

static Status top_begin(Report *report, Error *error) {
    return weights_begin(report, &((Options *)report->options)->weights, error);
}

static const char *top_headline(const AnalysisContext *context, const void *untyped) {
    const Options *options = untyped;
    const char *headline = weights_headline(context, options->weights.profile);
    if (!headline || !options->ranks_lines) return headline;
    LineCosts costs = line_costs_find(context, options->weights.profile, false);
    int64_t on_no_line = 0;
    VEC_EACH(const LineCost, cost, costs.lines) on_no_line += cost->line ? 0 : cost->self;
    const char *rest = costs.lines.count > 0 && !costs.lines.at->line
                           ? text_format(context->arena, ", and %s is in code that has no line",
                                         headline_share(context, on_no_line, costs.profile.total))
                           : "";
    VEC_EACH(const LineCost, cost, costs.lines) {
        if (cost->line && cost->self > 0)
            return text_format(context->arena, "The hottest line is %s:%u in %s, with %s%s. %s",
                               text_file_name(trace_text(context->trace, cost->file)), cost->line,
                               function_short_name(context->arena, trace_text(context->trace, cost->function)),
                               headline_share(context, cost->self, costs.profile.total), rest, headline);
    }
    return text_format(context->arena, "%s None of the code that ran has lines; `weft symbols` says why.", headline);
}

static void top_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    ProfileParams params = weights_of_code(context, brief->event);
    if (!(brief->headline = weights_headline(context, params))) return;
    brief_set_time_series(brief, profile_sample_intervals(context, params, brief->interval_ns), "count");
    Profile profile = profile_new(context, params);
    SelfWeightVec weights = profile_self_weights(context, &profile);
    EACH_LEADING(const SelfWeight, weight, brief, weights) {
        brief_add_leader(brief, ratio_of(weight->self, profile.total),
                         function_short_name(context->arena, trace_text(context->trace, weight->name)));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(summary, profile_summary(context, options->weights.profile), "What was added up", NOT_IN_TEXT) \
    S(modules, profile_modules(context, options->weights.profile), "Modules", .text_rows = 8) \
    S(functions, profile_functions(context, options->weights.profile, options->sorts_by_total, options->name), "Functions", MAIN_TABLE, .text_rows = 25, .applies = wants_functions) \
    S(lines, line_costs_result(context, options->weights.profile, options->sorts_by_total), "Lines", MAIN_TABLE, .text_rows = 25, .applies = wants_lines)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_top = {
    "top",
    "The hottest functions",
    .about =
        "Self is what a function does itself, and total adds what it calls, with recursion counted once. EventPipe "
        "samples every thread, running or not, so its samples measure elapsed time and not CPU time. A trace with no samples is weighed by the self time of its slices.",
    .example = "weft top app.nettrace --weight bytes --sort total",
    .options = {option_list, sizeof(Options)},
    .parts = PART(STACKS),
    .prepare = top_prepare,
    .begin = top_begin,
    .headline = top_headline,
    .missing = NO_SAMPLES,
    .sections = sections,
    .brief_title = "Code",
    .brief = top_brief,
};
