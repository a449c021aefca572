#include "analysis/compare/check.h"
#include "cli/commands/gate.h"
#include "cli/sections.h"
#include "cli/verdict_formats.h"

static Status check_prepare(Run *run, Error *error) {
    const char *path = run->options.given[OPTION_BASELINE], *output = run->options.given[OPTION_OUTPUT];
    if (!path) return error_set(error, STATUS_USAGE, "check needs --baseline FILE; `weft baseline` makes one");
    if (run_check_output(run, output, error) != STATUS_OK) return error->status;
    Baseline *baseline = run->state = ARENA_NEW(run->arena, Baseline);
    baseline->arena = run->arena;
    Blob file;
    Status status = blob_open_text(run->arena, path, &file, error);
    if (status == STATUS_OK) status = baseline_read(baseline, file.bytes, path, error);
    if (status == STATUS_OK) status = gate_adopt_settings(run, baseline, path, error);
    if (status == STATUS_OK) status = gate_match_settings(run, baseline, path, error);
    if (status == STATUS_OK) status = gate_override(run, baseline, error);
    if (status != STATUS_INPUT || run->options.format <= FORMAT_JSON) return status;
    if (!baseline->name) baseline->name = path;
    run->verdict = *error; /* for refusal_show(), once there is a file to write */
    return STATUS_OK;
}

static const char *check_headline(const AnalysisContext *context) {
    return check_sentence(context->arena, context->state);
}

static void notes_show(Run *run) {
    AnalysisContext all = context_with_limit(&run->context, SIZE_MAX);
    const ResultTable *notes = check_notes(&all);
    for (size_t row = 0; row < notes->row_count; row++)
        output_paragraph(run->out, STYLE_WARNING, 0, result_text(notes, row, "note"));
}

/* A CI server shows the file, and must not be left with none, or with an older one. */
static Status refusal_show(Run *run, const Error *error) {
    if (error->status != STATUS_INPUT || run->options.format <= FORMAT_JSON) return error->status;
    const Baseline *baseline = run->state;
    (run->options.format == FORMAT_MARKDOWN ? refusal_write_markdown
                                            : refusal_write_junit)(baseline->name, error->message, &run->out->text);
    run->verdict = *error;
    return STATUS_OK;
}

static Status check_show(Run *run, Error *error) {
    const Baseline *baseline = run->state;
    const LoadRequest *load = &run->options.load;
    if (run->verdict.status != STATUS_OK) return refusal_show(run, &run->verdict);
    Measurement *runs = ARENA_ARRAY(run->arena, Measurement, load->path_count);
    for (size_t i = 0; i < load->path_count; i++) {
        Status status = gate_measure(run, &load->paths[i], baseline, &runs[i], error);
        if (status == STATUS_OK) status = baseline_agree(baseline, run->options.given[OPTION_TEST], &runs[i], error);
        if (status != STATUS_OK) return refusal_show(run, error);
    }
    const CheckResult *check = run->context.state = check_runs(run->arena, baseline, runs, load->path_count);
    bool is_shown = run_wants_prose(run) && !run->options.given[OPTION_OUTPUT];
    if (check->worst <= VERDICT_NEW)
        error_set(&run->verdict, check->worst == VERDICT_MISSING ? STATUS_INPUT : STATUS_FAILED, "%s",
                  is_shown && check->worst != VERDICT_MISSING ? "" : check_sentence(run->arena, check));
    AnalysisContext all = context_with_limit(&run->context, SIZE_MAX);
    if (run->options.format <= FORMAT_JSON) return sections_show(run, error);
    (run->options.format == FORMAT_MARKDOWN ? check_write_markdown : check_write_junit)(&all, &run->out->text);
    return STATUS_OK;
}

const Command command_check = {
    "check",
    "Hold new runs against a baseline, and fail if they got worse",
    .about =
        "The status is 1 for a regression or a module that the baseline never loaded, 3 if the runs cannot be judged, and else 0. Several runs are averaged.",
    .example = "weft check new.nettrace --baseline startup.json --format markdown",
    .operands = "RUN...",
    .options = OPTION_BIT(BASELINE) | OPTION_BIT(TEST) | OPTION_BIT(TOLERANCE),
    .more_formats = "|markdown|junit",
    .loads_itself = true,
    .prepare = check_prepare,
    .headline = check_headline,
    .picture = notes_show,
    .sections = (const Section[]){{"summary", "The result", check_summary, NOT_IN_TEXT},
                                  {"metrics", "Metrics", check_metrics, MAIN_TABLE, .text_rows = 200},
                                  {"modules", "Modules that came or went", check_modules, .text_rows = 40},
                                  {"notes", "Lost events, and other doubts", check_notes, NOT_IN_TEXT},
                                  {0}},
    .show = check_show,
};
