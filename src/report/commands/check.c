#include "report/gate.h"
#include "report/render/render.h"
#include "report/render/verdict.h"

typedef struct {
    const char *path, *test;
    WordVec tolerances;
    Baseline baseline;        /* read by check_prepare() */
    const CheckResult *check; /* made by check_begin(); NULL if the runs cannot be judged */
} Options;

static const Option option_list[] = {
    {AS_TEXT(path), "baseline", "FILE", "The baseline to hold the runs against", OPTION_NAMES_FILE},
    TEST_OPTION(test),
    TOLERANCE_OPTION(tolerances),
    {0}};

/* A CI server shows the file, and must not be left with none, or with an older one. So in its formats, input that
 * cannot be judged is a result. */
static Status refusal_keep(Report *report, Status status, const Error *error) {
    if (status != STATUS_INPUT || report->shared.format <= FORMAT_JSON) return status;
    report->verdict = *error;
    return STATUS_OK;
}

static Status check_prepare(Report *report, Error *error) {
    Options *options = report->options;
    Baseline *baseline = &options->baseline;
    const char *path = options->path;
    if (!path) return error_set(error, STATUS_USAGE, "check needs --baseline FILE; `weft baseline` makes one");
    if (report_check_output(report, report->shared.output, error) != STATUS_OK) return error->status;
    baseline->arena = report->arena;
    Blob file;
    Status status = blob_open_text(report->arena, path, &file, error);
    if (status == STATUS_OK) status = baseline_read(baseline, file.bytes, path, error);
    if (status == STATUS_OK) status = gate_adopt_settings(report, baseline, path, error);
    if (status == STATUS_OK) status = gate_match_settings(report, baseline, path, error);
    if (status == STATUS_OK) status = gate_set_tolerances(baseline, options->tolerances, error);
    if (!baseline->name) baseline->name = path;
    return refusal_keep(report, status, error);
}

static Status check_begin(Report *report, Error *error) {
    Options *options = report->options;
    size_t count = report->shared.load.path_count;
    if (report->verdict.status != STATUS_OK) return STATUS_OK;
    Measurement *runs = ARENA_ARRAY(report->arena, Measurement, count);
    for (size_t i = 0; i < count; i++) {
        Status status = gate_measure(report, i, &options->baseline, &runs[i], error);
        if (status == STATUS_OK) status = baseline_agree(&options->baseline, options->test, &runs[i], error);
        if (status != STATUS_OK) return refusal_keep(report, status, error);
    }
    const CheckResult *check = options->check = check_runs(report->arena, &options->baseline, runs, count);
    bool is_shown = report_wants_prose(report) && !report->shared.output;
    if (check->worst <= VERDICT_NEW)
        error_set(&report->verdict, check->worst == VERDICT_MISSING ? STATUS_INPUT : STATUS_FAILED, "%s",
                  is_shown && check->worst != VERDICT_MISSING ? "" : check_sentence(report->arena, check));
    return STATUS_OK;
}

static const char *check_headline(const AnalysisContext *context, const void *options) {
    return check_sentence(context->arena, ((const Options *)options)->check);
}

static void warnings_write(const Report *report, Output *out) {
    NameVec doubts = check_warnings(report->arena, ((const Options *)report->options)->check);
    for (size_t i = 0; i < doubts.count; i++) output_paragraph(out, STYLE_WARNING, 0, doubts.at[i]);
}

static Status check_render(Report *report, TableWriter *writer, Error *error) {
    const Options *options = report->options;
    bool is_markdown = writer->format == FORMAT_MARKDOWN;
    if (writer->format <= FORMAT_JSON) return render_sections(report, writer, error);
    if (options->check)
        (is_markdown ? check_write_markdown : check_write_junit)(options->check, &writer->out->text);
    else
        (is_markdown ? refusal_write_markdown : refusal_write_junit)(options->baseline.name, report->verdict.message,
                                                                     &writer->out->text);
    return STATUS_OK;
}

// clang-format off
#define SECTIONS(S) \
    S(summary, check_summary(context, options->check), "The result", NOT_IN_TEXT) \
    S(metrics, check_metrics(context, options->check), "Metrics", MAIN_TABLE, .text_rows = 200) \
    S(modules, check_modules(context, options->check), "Modules that came or went", .text_rows = 40) \
    S(notes, check_notes(context, options->check), "Lost events, and other doubts", NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_check = {
    "check",
    "Compare new runs with a baseline, and fail if they got worse",
    .about =
        "The status is 1 for a regression or a module that the baseline never loaded, 3 if the runs cannot be judged, and else 0. Several runs are averaged.",
    .example = "weft check new.nettrace --baseline startup.json --format markdown",
    .operands = "RUN...",
    .options = {option_list, sizeof(Options)},
    .more_formats = "|markdown|junit",
    .loads_itself = true,
    .prepare = check_prepare,
    .begin = check_begin,
    .headline = check_headline,
    .picture = warnings_write,
    .sections = sections,
    .render = check_render,
};
