#include "analysis/profile/names.h"
#include "report/weights.h"

typedef struct {
    WeightOptions weights;
    unsigned sorts_by_total;
} Options;

static const Option option_list[] = {
    WEIGHT_OPTIONS(weights), {AS_ENUM(sorts_by_total), "sort", "self|total", "Which figure to order by"}, {0}};

static Status top_prepare(Report *report, Error *error) {
    return weights_prepare(report, &((Options *)report->options)->weights, error);
}

static Status top_begin(Report *report, Error *error) {
    return weights_begin(report, &((Options *)report->options)->weights, error);
}

static const char *top_headline(const AnalysisContext *context, const void *options) {
    return weights_headline(context, ((const Options *)options)->weights.profile);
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
    S(functions, profile_functions(context, options->weights.profile, options->sorts_by_total), "Functions", MAIN_TABLE, .text_rows = 25)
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
