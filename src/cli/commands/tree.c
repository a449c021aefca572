#include "analysis/profile/tree.h"
#include "analysis/profile/names.h"
#include "analysis/profile/profile.h"
#include "cli/commands/weights.h"
#include "cli/headline.h"

enum { TEXT_ROWS = 120 };

static bool wants_hot_path(const Options *options) { return options->given[OPTION_HOT_PATH]; }

static bool wants_callers(const Options *options) { return options->context.function && !wants_hot_path(options); }

static bool wants_callees(const Options *options) {
    return wants_callers(options) && !options->given[OPTION_BOTTOM_UP];
}

static bool wants_bottom_up(const Options *options) {
    return options->given[OPTION_BOTTOM_UP] && !options->context.function;
}

static bool wants_top_down(const Options *options) {
    return !options->context.function && !wants_hot_path(options) && !wants_bottom_up(options);
}

static Status tree_prepare(Run *run, Error *error) {
    const double least_share_in_text = 0.005;
    Options *options = &run->options;
    const char *table = options->given[OPTION_TABLE];
    if (wants_hot_path(options) && options->given[OPTION_BOTTOM_UP])
        return error_set(error, STATUS_USAGE, "--hot-path goes from the top down; leave out --bottom-up");
    if (table && text_starts_with(table, "calle") && !options->context.function)
        return error_set(error, STATUS_USAGE, "--table %s needs --function", table);
    if (options->format == FORMAT_TEXT && !options->given[OPTION_MIN] && !options->context.function)
        options->context.min_share = least_share_in_text;
    return weights_prepare(run, error);
}

static const char *tree_headline(const AnalysisContext *context) {
    if (!context->function) return weights_headline(context);
    AnalysisContext first = context_with_limit(context, 1);
    Headline line = {context, tree_callees(&first), .text.arena = context->arena};
    if (line.summary->row_count == 0) return NULL;
    const ResultTable *summary = profile_summary(context);
    const char *measures = result_text(summary, 0, "measures");
    text_addf(&line.text, "%s and what it calls have %s, or %s of all %s%s%s; %s of that is its own",
              function_short_name(context->arena, result_text(line.summary, 0, "function")),
              headline_cell(&line, "total"), headline_cell(&line, "total_share"),
              context->weigh == WEIGH_LOCKS    ? "waiting for locks"
              : context->weigh == WEIGH_SLICES ? "time in slices"
                                               : result_text(summary, 0, "weight"),
              *measures ? " of " : "", measures, headline_cell(&line, "self"));
    return headline_end(&line);
}

const Command command_tree = {
    "tree",
    "Call trees: top-down, bottom-up, or around one function",
    .about = "The heaviest call comes first, and those that lead on from the top make the hot path. Shares are of the "
             "whole profile.",
    .example = "weft tree app.nettrace --function Cache.Fill",
    .options = WEIGHT_OPTIONS | OPTION_BIT(FUNCTION) | OPTION_BIT(BOTTOM_UP) | OPTION_BIT(HOT_PATH) |
               OPTION_BIT(DEPTH) | OPTION_BIT(MIN),
    .parts = PART_STACKS,
    .prepare = tree_prepare,
    .headline = tree_headline,
    .show = weights_show,
    .sections =
        (const Section[]){{"summary", "What was added up", profile_summary, NOT_IN_TEXT},
                          {"top_down", "Top-down", tree_top_down, MAIN_TABLE, TEXT_ROWS, .applies = wants_top_down},
                          {"bottom_up", "Bottom-up", tree_bottom_up, MAIN_TABLE, TEXT_ROWS, .applies = wants_bottom_up},
                          {"hot_path", "Hot path", tree_hot_path, MAIN_TABLE, TEXT_ROWS, .applies = wants_hot_path},
                          {"callers", "Callers", tree_callers, MAIN_TABLE, TEXT_ROWS / 3, .applies = wants_callers},
                          {"callees", "Callees", tree_callees, 0, TEXT_ROWS / 3, .applies = wants_callees},
                          {0}},
};
