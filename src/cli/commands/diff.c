#include "analysis/compare/changes.h"
#include "analysis/value_text.h"
#include "cli/commands/weights.h"
#include "cli/sections.h"

static Status diff_prepare(Run *run, Error *error) {
    if (run->options.load.path_count != SIDES)
        return error_set(
            error, STATUS_USAGE,
            "diff takes two traces, the one before and the one after; put the files of one run in a folder");
    Status status = run_check_output(run, run->options.given[OPTION_OUTPUT], error);
    return status == STATUS_OK ? weights_prepare(run, error) : status;
}

static void notes_show(Run *run) {
    const Diff *diff = run->context.state;
    Arena *arena = run->arena;
    if (!diff_is_alike(diff))
        output_paragraph(
            run->out, STYLE_WARNING, 0,
            text_format(arena, "They were recorded in different ways (%s, and %s), which may be all that changed.",
                        diff->runs[BEFORE].formats, diff->runs[AFTER].formats));
    if (diff->problem)
        output_paragraph(run->out, STYLE_WARNING, 0,
                         text_format(arena, "Functions are not compared: %s.", diff->problem));
    for (int side = BEFORE; side < SIDES; side++)
        if (diff->runs[side].losses)
            output_paragraph(run->out, STYLE_WARNING, 0,
                             text_format(arena, "In %s, %s.", diff->runs[side].path, diff->runs[side].losses));
    if (diff->durs[BEFORE] == 0 || diff->durs[AFTER] == 0) return;
    double ratio = (double)diff->durs[AFTER] / (double)diff->durs[BEFORE];
    output_paragraph(run->out, STYLE_FAINT, 0,
                     text_format(arena, "The runs are %s and %s long%s.", label_dur(diff->durs[BEFORE]).text,
                                 label_dur(diff->durs[AFTER]).text,
                                 run->options.given[OPTION_NORMALIZE]
                                     ? ", and the second's sums are scaled to the first's length"
                                 : ratio > 1.25 || ratio < 0.8 ? "; if they did not do the same work, add --normalize"
                                                               : ""));
}

static Status diff_show(Run *run, Error *error) {
    Diff *diff = diff_new(run->arena);
    for (int side = BEFORE; side < SIDES; side++) {
        Run one;
        Status status = run_load_one(run, &run->options.load.paths[side], PARTS_MEASURED, &one, error);
        if (status != STATUS_OK || (status = weights_check_kind(&one.context, error)) != STATUS_OK) return status;
        diff_add_run(diff, side, &one.context, run->options.given[OPTION_WEIGHT]);
        arena_free(one.arena);
    }
    diff_finish(diff, run->options.given[OPTION_NORMALIZE]);
    run->context.state = diff;
    if (run->options.format != FORMAT_FOLDED) return sections_show(run, error);
    if (changes_write_folded(diff, &run->out->text)) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "the two traces have no stacks to compare: %s",
                     diff->problem ? diff->problem : "they need samples, or slices");
}

/* So that only --table gives it. */
static bool never(const Options *options) {
    (void)options;
    return false;
}

const Command command_diff = {
    "diff",
    "What changed between two runs",
    .about =
        "Things are matched by name. The first table ranks the changes of all kinds that stand out from noise, each by its share of its own kind. "
        "Functions are weighed as in `weft top`, but of samples of elapsed time only those in managed code count. --format folded is for differential flame graphs.",
    .example = "weft diff before.nettrace after.nettrace --normalize",
    .operands = "BEFORE AFTER",
    .options = WEIGHT_OPTIONS | OPTION_BIT(NORMALIZE) | OPTION_BIT(MIN),
    .more_formats = "|folded",
    .loads_itself = true,
    .prepare = diff_prepare,
    .headline = changes_sentence,
    .picture = notes_show,
    .sections = (const Section[]){{"runs", "The two runs", changes_runs, NOT_IN_TEXT},
                                  {"changes", "Largest effects", changes_leading, MAIN_TABLE, .text_rows = 8},
                                  {"metrics", "Metrics", changes_metrics, .text_rows = 20},
                                  {"functions", "Functions", changes_functions, .text_rows = 8},
                                  {"slices", "Slices", changes_slices, .text_rows = 8},
                                  {"allocations", "Allocated types", changes_allocations, .text_rows = 5},
                                  {"exceptions", "Exceptions", changes_exceptions, .text_rows = 5},
                                  {"methods", "Compiled methods", changes_methods, .text_rows = 5},
                                  {"modules", "Modules", changes_modules},
                                  {"tree", "Call paths", changes_tree, NOT_IN_TEXT, .applies = never},
                                  {0}},
    .show = diff_show,
};
