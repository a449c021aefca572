#include "analysis/compare/changes.h"
#include "analysis/profile/names.h"
#include "base/units.h"
#include "diagnosis/diagnosis.h"
#include "report/diff_sides.h"
#include "report/render/render.h"
#include "report/weights.h"

typedef struct {
    WeightOptions weights;
    double min_share;
    bool normalizes;
    size_t before_count; /* of the inputs */
    Diff *diff;          /* made by diff_begin() */
} Options;

static const Option option_list[] = {
    WEIGHT_OPTIONS(weights),
    {AS_PERCENT(min_share), "min", "PERCENT", "Leave out lighter branches of the table `tree`"},
    {AS_SWITCH(normalizes), "normalize", NULL, "Scale the second run to the length of the first"},
    {0}};

static Status diff_prepare(Report *report, Error *error) {
    Options *options = report->options;
    options->before_count = 1;
    Status status = report->traces
                        ? STATUS_OK
                        : diff_sides_find(report->arena, &report->shared.load, &options->before_count, error);
    if (status == STATUS_OK) status = report_check_output(report, report->shared.output, error);
    return status == STATUS_OK ? weights_prepare(report, &options->weights, error) : status;
}

/* Only the waits on the critical path, since those of idle threads just grow with the run. NULL if there is none. */
static const NamedWaitVec *path_waits(const AnalysisContext *context) {
    Diagnosis diagnosis = diagnosis_new(context);
    if (!diagnosis_has_path(&diagnosis) || !(diagnosis.workload.is_whole || diagnosis.workload.sampled)) return NULL;
    NamedWaitVec *waits = ARENA_NEW(context->arena, NamedWaitVec);
    VEC_EACH(const Blame, blame, diagnosis.run.blames) {
        const char *name = trace_text(context->trace, blame->culprit ? blame->culprit : blame->program);
        if (blame->waited_dur > 0 && blame->cause != CAUSE_NO_CORE && !blame_is_unexplained(blame))
            *VEC_ADD(context->arena, waits) =
                (NamedWait){arena_copy(context->arena, function_without_overload(name)), blame->waited_dur};
    }
    return waits;
}

static Status diff_begin(Report *report, Error *error) {
    Options *options = report->options;
    options->diff = diff_new(report->arena);
    for (size_t i = 0; i < (report->traces ? SIDES : report->shared.load.path_count); i++) {
        Report *input;
        Status status = report_open_input(report, i, PARTS_MEASURED | PART(WHY) | PART(HEAP), &input, error);
        /* The viewer offers the kinds of the later run, which the earlier one may lack. */
        if (status == STATUS_OK && !report->traces)
            status = weights_check_kind(&input->context, options->weights.profile, error);
        if (status == STATUS_OK)
            diff_add_run(options->diff, i < options->before_count ? BEFORE : AFTER, &input->context,
                         options->weights.profile, options->weights.weight, path_waits(&input->context));
        report_close_input(report, input);
        if (status != STATUS_OK) return status;
    }
    diff_finish(options->diff, options->normalizes);
    return STATUS_OK;
}

static const char *diff_headline(const AnalysisContext *context, const void *options) {
    return changes_sentence(context, ((const Options *)options)->diff);
}

typedef VEC(Warning) NoteVec;

static void note_add(Arena *arena, NoteVec *notes, bool is_warning, const char *text) {
    *VEC_ADD(arena, notes) = (Warning){is_warning ? "warning" : "note", text};
}

/* What to know before trusting the figures. */
static NoteVec notes_find(Arena *arena, const Options *options) {
    const Diff *diff = options->diff;
    NoteVec notes = {0};
    if (!diff_is_alike(diff))
        note_add(arena, &notes, true,
                 text_format(arena, "They were recorded in different ways (%s, and %s), which may be all that changed.",
                             diff->means[BEFORE].formats, diff->means[AFTER].formats));
    if (diff->problem)
        note_add(arena, &notes, true, text_format(arena, "Functions are not compared: %s.", diff->problem));
    for (int side = BEFORE; side < SIDES; side++) {
        VEC_EACH(const Measurement, run, diff->runs[side]) {
            if (run->losses) note_add(arena, &notes, true, text_format(arena, "In %s, %s.", run->path, run->losses));
        }
    }
    if (diff->runs[BEFORE].count + diff->runs[AFTER].count > SIDES)
        note_add(arena, &notes, false,
                 text_format(arena, "Figures are means, of %zu run%s before and %zu after.", diff->runs[BEFORE].count,
                             plural((int64_t)diff->runs[BEFORE].count), diff->runs[AFTER].count));
    if (diff->means[BEFORE].dur == 0 || diff->means[AFTER].dur == 0) return notes;
    double ratio = (double)diff->means[AFTER].dur / (double)diff->means[BEFORE].dur;
    bool are_unequal = !options->normalizes && (ratio > 1.25 || ratio < 0.8);
    note_add(arena, &notes, are_unequal,
             text_format(arena, "The runs are %s and %s long%s.", label_dur(diff->means[BEFORE].dur).text,
                         label_dur(diff->means[AFTER].dur).text,
                         options->normalizes ? ", and the second's sums are scaled to the first's length"
                         : are_unequal       ? "; if they did not do the same work, add --normalize"
                                             : ""));
    return notes;
}

static void notes_write(const Report *report, Output *out) {
    NoteVec notes = notes_find(report->arena, report->options);
    VEC_EACH(const Warning, note, notes)
        output_paragraph(out, strcmp(note->kind, "warning") == 0 ? STYLE_WARNING : STYLE_FAINT, 0, note->text);
}

static ResultTable *notes_result(const AnalysisContext *context, const Options *options) {
    static const ResultColumn columns[] = {{"kind"}, {"note"}};
    NoteVec notes = notes_find(context->arena, options);
    ResultTable *result = RESULT_NEW(context->arena, columns, SIZE_MAX);
    VEC_EACH(const Warning, note, notes) RESULT_ADD(result, value_text(note->kind), value_text(note->text));
    return result;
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
    S(runs, changes_runs(context, options->diff), "The runs", NOT_IN_TEXT) \
    S(notes, notes_result(context, options), "What to know before trusting the figures", NOT_IN_TEXT) \
    S(changes, changes_leading(context, options->diff), "Largest effects", MAIN_TABLE, .text_rows = 8) \
    S(metrics, changes_metrics(context, options->diff), "Metrics", .text_rows = 20) \
    S(functions, changes_functions(context, options->diff), "Functions", .text_rows = 8) \
    S(waits, changes_waits(context, options->diff), "Waits on the critical path", .text_rows = 5) \
    S(slices, changes_slices(context, options->diff), "Slices", .text_rows = 8) \
    S(allocations, changes_allocations(context, options->diff), "Allocated types", .text_rows = 5) \
    S(heap, changes_heap(context, options->diff), "Types in the heap snapshots", .text_rows = 8) \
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
        "Several runs a side tell a change from noise far better. They are told apart by the word `vs`, by names that differ only in a number, or as two folders of recordings. "
        "Things are matched by name. The first table ranks the changes of all kinds that stand out from noise, each by its share of its own kind. "
        "Functions are weighed as in `weft top`, but of samples of elapsed time only those in managed code count. --format folded is for differential flame graphs.",
    .example = "weft diff before.nettrace after.nettrace --normalize",
    .operands = "BEFORE... [vs] AFTER...",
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
