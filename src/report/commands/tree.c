#include "analysis/profile/tree.h"
#include "analysis/profile/names.h"
#include "report/headline.h"
#include "report/weights.h"

enum { TEXT_ROWS = 120 };

typedef struct {
    WeightOptions weights;
    TreeParams tree; /* its profile is that of `weights` */
    bool is_bottom_up, is_hot_path;
} Options;

static const Option option_list[] = {
    WEIGHT_OPTIONS(weights),
    {AS_TEXT(tree.root.function), "function", "NAME",
     "The callers and callees of one function; part of its name is enough, and may have wildcards"},
    MODULE_OPTION(tree.root.module),
    NO_INLINE_OPTION(weights),
    {AS_SWITCH(is_bottom_up), "bottom-up", NULL, "Start from the innermost frames"},
    {AS_SWITCH(is_hot_path), "hot-path", NULL, "Follow only the heaviest call at each level"},
    {AS_COUNT(tree.max_depth), "depth", "N", "The most levels"},
    {AS_PERCENT(tree.min_share), "min", "PERCENT", "Leave out lighter branches (default: 0.5 in text)"},
    {0}};

static TreeShape shape_wanted(const Report *report) {
    const Options *options = report->options;
    return options->is_hot_path          ? TREE_HOT_PATH
           : options->tree.root.function ? TREE_CALLERS
           : options->is_bottom_up       ? TREE_BOTTOM_UP
                                         : TREE_TOP_DOWN;
}

static bool wants_top_down(const Report *report) { return shape_wanted(report) == TREE_TOP_DOWN; }
static bool wants_bottom_up(const Report *report) { return shape_wanted(report) == TREE_BOTTOM_UP; }
static bool wants_hot_path(const Report *report) { return shape_wanted(report) == TREE_HOT_PATH; }
static bool wants_callers(const Report *report) { return shape_wanted(report) == TREE_CALLERS; }
static bool wants_callees(const Report *report) {
    return wants_callers(report) && !((const Options *)report->options)->is_bottom_up;
}

static Status tree_prepare(Report *report, Error *error) {
    const double least_share_in_text = 0.005;
    Options *options = report->options;
    if (options->is_hot_path && options->is_bottom_up)
        return error_set(error, STATUS_USAGE, "--hot-path goes from the top down; leave out --bottom-up");
    if (isnan(options->tree.min_share))
        options->tree.min_share =
            report->shared.format == FORMAT_TEXT && !options->tree.root.function ? least_share_in_text : 0;
    options->weights.profile.only_own = report_option_word(report, "own") != NULL;
    return weights_prepare(report, &options->weights, error);
}

static Status tree_begin(Report *report, Error *error) {
    Options *options = report->options;
    Status status = weights_begin(report, &options->weights, error);
    options->tree.profile = options->weights.profile;
    return status;
}

/* What the shares are of. */
static const char *whole_name(const AnalysisContext *context, const Profile *profile, ProfileParams params) {
    static const char *const nouns[WEIGH_COUNT] = {"samples",           "bytes",          "throws",
                                                   "waiting for locks", "time in slices", "running and waiting"};
    const char *measures = profile_measure_name(profile, params.weigh), *noun = nouns[params.weigh];
    if (params.type) return text_format(context->arena, "%s of %s", noun, params.type);
    if (params.category) return text_format(context->arena, "%s of the category %s", noun, params.category);
    if (params.kind && pattern_matches("managed,external", params.kind))
        return text_format(context->arena, "samples %s managed code",
                           strcmp(params.kind, "managed") == 0 ? "in" : "outside");
    if (params.kind && strcmp(params.kind, "cpu") != 0)
        return text_format(context->arena, "%s of the kind %s", noun, params.kind);
    return measures ? text_format(context->arena, "%s of %s", noun, measures) : noun;
}

static const char *tree_headline(const AnalysisContext *context, const void *untyped) {
    const Options *options = untyped;
    if (!options->tree.root.function) return weights_headline(context, options->weights.profile);
    AnalysisContext first = context_with_limit(context, 1);
    CallTree tree = call_tree_new(&first, options->tree, TREE_CALLEES);
    if (tree.rows.count == 0) return NULL;
    const TreeRow *root = tree.rows.at;
    const Profile *profile = &tree.profile;
    int64_t self = 0; /* also in its recursive calls */
    for (uint32_t stack = 0; stack < profile->stacks->table.count; stack++)
        if (profile->stacks->function[stack] == root->function && profile->stacks->module[stack] == root->module)
            self += profile->self[stack];
    return text_format(context->arena, "%s and what it calls have %s, or %s of all %s; %s of that is its own.",
                       function_short_name(context->arena, trace_text(context->trace, root->function)),
                       headline_figure(context, profile_value(profile, root->total), profile->unit),
                       headline_share(context, root->total, profile->total),
                       whole_name(context, profile, options->tree.profile),
                       headline_figure(context, profile_value(profile, self), profile->unit));
}

// clang-format off
#define SECTIONS(S) \
    S(summary, profile_summary(context, options->tree.profile), "What was added up", NOT_IN_TEXT) \
    S(top_down, call_tree_result(context, options->tree, TREE_TOP_DOWN), "Top-down", MAIN_TABLE, TEXT_ROWS, .applies = wants_top_down) \
    S(bottom_up, call_tree_result(context, options->tree, TREE_BOTTOM_UP), "Bottom-up", MAIN_TABLE, TEXT_ROWS, .applies = wants_bottom_up) \
    S(hot_path, call_tree_result(context, options->tree, TREE_HOT_PATH), "Hot path", MAIN_TABLE, TEXT_ROWS, .applies = wants_hot_path) \
    S(callers, call_tree_result(context, options->tree, TREE_CALLERS), "Callers", MAIN_TABLE, TEXT_ROWS / 3, .applies = wants_callers, "function") \
    S(callees, call_tree_result(context, options->tree, TREE_CALLEES), "Callees", 0, TEXT_ROWS / 3, .applies = wants_callees, "function")
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_tree = {
    "tree",
    "Call trees: top-down, bottom-up, or around one function",
    .about = "The heaviest call comes first, and those that lead on from the top make the hot path. Shares are of the "
             "whole profile.",
    .example = "weft tree app.nettrace --function Cache.Fill",
    .options = {option_list, sizeof(Options), &(const Options){.tree.min_share = NAN}},
    .parts = PART(STACKS),
    .prepare = tree_prepare,
    .begin = tree_begin,
    .headline = tree_headline,
    .sections = sections,
};
