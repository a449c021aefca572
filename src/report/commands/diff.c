#include "analysis/compare/changes.h"
#include "base/units.h"
#include "report/render/render.h"
#include "report/weights.h"

typedef struct {
    WeightOptions weights;
    double min_share;
    bool normalizes;
    Diff *diff; /* made by diff_begin() */
} Options;

static const Option option_list[] = {
    WEIGHT_OPTIONS(weights),
    {AS_PERCENT(min_share), "min", "PERCENT", "Leave out lighter branches of the table `tree`"},
    {AS_SWITCH(normalizes), "normalize", NULL, "Scale the second run to the length of the first"},
    {0}};

static Status diff_prepare(Report *report, Error *error) {
    if (report->shared.load.path_count != SIDES && !report->traces)
        return error_set(
            error, STATUS_USAGE,
            "diff takes two traces, the one before and the one after; put the files of one run in a folder");
    Status status = report_check_output(report, report->shared.output, error);
    return status == STATUS_OK ? weights_prepare(report, &((Options *)report->options)->weights, error) : status;
}

static Status diff_begin(Report *report, Error *error) {
    Options *options = report->options;
    options->diff = diff_new(report->arena);
    for (int side = BEFORE; side < SIDES; side++) {
        Report *input;
        Status status = report_open_input(report, (size_t)side, PARTS_MEASURED, &input, error);
        /* The viewer offers the kinds of the later run, which the earlier one may lack. */
        if (status == STATUS_OK && !report->traces)
            status = weights_check_kind(&input->context, options->weights.profile, error);
        if (status == STATUS_OK)
            diff_add_run(options->diff, side, &input->context, options->weights.profile, options->weights.weight);
        report_close_input(report, input);
        if (status != STATUS_OK) return status;
    }
    diff_finish(options->diff, options->normalizes);
    return STATUS_OK;
}

static const char *diff_headline(const AnalysisContext *context, const void *options) {
    return changes_sentence(context, ((const Options *)options)->diff);
}

static void notes_write(const Report *report, Output *out) {
    const Options *options = report->options;
    const Diff *diff = options->diff;
    Arena *arena = report->arena;
    if (!diff_is_alike(diff))
        output_paragraph(
            out, STYLE_WARNING, 0,
            text_format(arena, "They were recorded in different ways (%s, and %s), which may be all that changed.",
                        diff->runs[BEFORE].formats, diff->runs[AFTER].formats));
    if (diff->problem)
        output_paragraph(out, STYLE_WARNING, 0, text_format(arena, "Functions are not compared: %s.", diff->problem));
    for (int side = BEFORE; side < SIDES; side++)
        if (diff->runs[side].losses)
            output_paragraph(out, STYLE_WARNING, 0,
                             text_format(arena, "In %s, %s.", diff->runs[side].path, diff->runs[side].losses));
    if (diff->durs[BEFORE] == 0 || diff->durs[AFTER] == 0) return;
    double ratio = (double)diff->durs[AFTER] / (double)diff->durs[BEFORE];
    output_paragraph(out, STYLE_FAINT, 0,
                     text_format(arena, "The runs are %s and %s long%s.", label_dur(diff->durs[BEFORE]).text,
                                 label_dur(diff->durs[AFTER]).text,
                                 options->normalizes ? ", and the second's sums are scaled to the first's length"
                                 : ratio > 1.25 || ratio < 0.8 ? "; if they did not do the same work, add --normalize"
                                                               : ""));
}

static Status diff_render(Report *report, TableWriter *writer, Error *error) {
    const Diff *diff = ((const Options *)report->options)->diff;
    if (writer->format != FORMAT_FOLDED) return render_sections(report, writer, error);
    if (changes_write_folded(diff, &writer->out->text)) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "the two traces have no stacks to compare: %s",
                     diff->problem ? diff->problem : "they need samples, or slices");
}

// clang-format off
#define SECTIONS(S) \
    S(runs, changes_runs(context, options->diff), "The two runs", NOT_IN_TEXT) \
    S(changes, changes_leading(context, options->diff), "Largest effects", MAIN_TABLE, .text_rows = 8) \
    S(metrics, changes_metrics(context, options->diff), "Metrics", .text_rows = 20) \
    S(functions, changes_functions(context, options->diff), "Functions", .text_rows = 8) \
    S(slices, changes_slices(context, options->diff), "Slices", .text_rows = 8) \
    S(allocations, changes_allocations(context, options->diff), "Allocated types", .text_rows = 5) \
    S(exceptions, changes_exceptions(context, options->diff), "Exceptions", .text_rows = 5) \
    S(methods, changes_methods(context, options->diff), "Compiled methods", .text_rows = 5) \
    S(modules, changes_modules(context, options->diff), "Modules") \
    S(tree, changes_tree(context, options->diff, options->min_share), "Call paths", ON_REQUEST)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_diff = {
    "diff",
    "What changed between two runs",
    .about =
        "Things are matched by name. The first table ranks the changes of all kinds that stand out from noise, each by its share of its own kind. "
        "Functions are weighed as in `weft top`, but of samples of elapsed time only those in managed code count. --format folded is for differential flame graphs.",
    .example = "weft diff before.nettrace after.nettrace --normalize",
    .operands = "BEFORE AFTER",
    .options = {option_list, sizeof(Options)},
    .more_formats = "|folded",
    .loads_itself = true,
    .prepare = diff_prepare,
    .begin = diff_begin,
    .headline = diff_headline,
    .picture = notes_write,
    .sections = sections,
    .render = diff_render,
};
