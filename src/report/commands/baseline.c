#include "analysis/compare/tolerance.h"
#include "analysis/value_text.h"
#include "base/lines.h"
#include "os/file.h"
#include "report/gate.h"
#include "report/render/render.h"

typedef struct {
    const char *test;
    WordVec metrics, tolerances;
    Baseline baseline; /* made by baseline_begin() */
    bool is_in_file, is_written;
} Options;

static const Option option_list[] = {
    TEST_OPTION(test),
    {AS_WORDS(metrics), "metric", "NAME=SQL",
     "Add a metric: one SELECT that gives one number. NAME:higher says that more is better. May be repeated",
     OPTION_REPEATS},
    TOLERANCE_OPTION(tolerances),
    {0}};

static Status metric_define(Report *report, Baseline *baseline, const char *given, Error *error) {
    Bytes sql = bytes_of(given), name = bytes_trim(bytes_split(&sql, '='));
    Metric metric = {.higher_is_better = bytes_cut_suffix(&name, ":higher")};
    bytes_cut_suffix(&name, ":lower");
    metric.name = arena_copy(report->arena, name);
    metric.sql = arena_copy(report->arena, sql);
    metric.unit = text_ends_with(metric.name, "_dur")     ? UNIT_DUR
                  : text_ends_with(metric.name, "_bytes") ? UNIT_BYTES
                                                          : UNIT_RATE;
    if (name.size == 0 || sql.size == 0 || strpbrk(metric.name, " \t\n:*?,") || !text_is_utf8(name))
        return error_set(error, STATUS_USAGE,
                         "--metric takes NAME=SQL, such as 'draws=select count(*) from slice', not '%s'", given);
    if (metric_decl(metric.name) || strcmp(metric.name, "modules") == 0)
        return error_set(error, STATUS_USAGE, "--metric: %s is one of Weft's own; give yours another name",
                         metric.name);
    return baseline_define(baseline, metric, "--metric", error);
}

/* Sets `text` if the file is a baseline. It is a copy, since Windows does not let a mapped file be replaced. */
static Status earlier_text_read(Arena *arena, const char *path, Bytes *text, Error *error) {
    if (!os_is_file(path)) return STATUS_OK;
    Arena *scratch = arena_new(arena);
    Blob file;
    Status status = blob_open_text(scratch, path, &file, error);
    if (status == STATUS_OK && baseline_probe(file.bytes) && !format_probe(file.bytes))
        *text = (Bytes){(const uint8_t *)arena_copy(arena, file.bytes), file.bytes.size};
    arena_free(scratch);
    return status;
}

/* Earlier baselines come first, since they say what to measure. Sets `is_taken` for them. */
static Status earlier_take(Report *report, Baseline *baseline, bool *is_taken, Error *error) {
    const LoadRequest *load = &report->shared.load;
    VEC(Baseline) earlier = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; i < load->path_count && status == STATUS_OK; i++) {
        Bytes text = {0};
        status = earlier_text_read(report->arena, load->paths[i], &text, error);
        if (!(is_taken[i] = text.at)) continue;
        Baseline *one = VEC_AT(report->arena, &earlier, i);
        one->arena = report->arena;
        status = baseline_read(one, text, load->paths[i], error);
        if (status == STATUS_OK) status = gate_adopt_settings(report, one, load->paths[i], error);
        if (status == STATUS_OK) status = baseline_take_over(baseline, one, load->paths[i], error);
    }
    gate_keep_settings(report, baseline);
    for (size_t i = 0; i < earlier.count && status == STATUS_OK; i++)
        if (is_taken[i]) status = gate_match_settings(report, &earlier.at[i], load->paths[i], error);
    return status;
}

static Status traces_take(Report *report, Baseline *baseline, const bool *is_taken, Error *error) {
    const LoadRequest *load = &report->shared.load;
    for (size_t i = 0; i < load->path_count; i++) {
        Measurement measurement;
        if (is_taken[i]) continue;
        Status status = gate_measure(report, i, baseline, &measurement, error);
        if (status == STATUS_OK) status = baseline_add_run(baseline, &measurement, error);
        if (status != STATUS_OK) return status;
    }
    return STATUS_OK;
}

static Status metrics_check(Report *report, const Baseline *baseline, Error *error) {
    if (baseline->metrics.count == 0 && baseline->modules.count == 0)
        return error_set(
            error, STATUS_INPUT,
            "the runs have nothing that Weft measures by itself; add a metric over a table in which `weft tables TRACE` shows rows, such as --metric 'work_dur=select sum(self_dur) from slice', or make frames of slices with --frame-slice NAME");
    for (size_t i = 0; i < baseline->metrics.count; i++) {
        const Metric *metric = &baseline->metrics.at[i];
        size_t known = 0;
        for (size_t k = 0; k < metric->values.count; k++) known += isnan(metric->values.at[k]) ? 0 : 1;
        if (known == 0)
            return error_set(
                error, STATUS_INPUT,
                "the metric %s has a value in no run; it needs a trace in which its SQL gives a number, and total() gives 0 for no rows",
                metric->name);
        if (known < baseline->runs.count)
            report_warn(
                report, "warning",
                text_format(report->arena,
                            "%s is in only %zu of %zu runs, and a check needs it in each; were they recorded alike?",
                            metric->name, known, baseline->runs.count));
    }
    if (baseline->runs.count < LEAST_RUNS)
        report_warn(report, "warning",
                    text_format(report->arena,
                                "only %zu run%s: with fewer than three, tolerances are guesses. Ten is a good number.",
                                baseline->runs.count, plural((int64_t)baseline->runs.count)));
    return STATUS_OK;
}

static Status baseline_make(Report *report, Baseline *baseline, Error *error) {
    const Options *options = report->options;
    bool *is_taken = ARENA_ARRAY(report->arena, bool, report->shared.load.path_count);
    Status status = earlier_take(report, baseline, is_taken, error);
    if (status == STATUS_OK && (!baseline->name || !*baseline->name))
        return error_set(error, STATUS_USAGE, "baseline needs the name of its test, as in --name startup");
    for (size_t i = 0; i < options->metrics.count && status == STATUS_OK; i++)
        status = metric_define(report, baseline, options->metrics.at[i], error);
    if (status == STATUS_OK) status = traces_take(report, baseline, is_taken, error);
    if (status == STATUS_OK) status = gate_set_tolerances(baseline, options->tolerances, error);
    if (status == STATUS_OK) status = metrics_check(report, baseline, error);
    if (status != STATUS_OK) return status;
    baseline_settle(baseline);
    const char *noise = baseline_noise_warning(report->arena, baseline);
    if (noise) report_warn(report, "warning", noise);
    return STATUS_OK;
}

static ResultTable *metrics_result(const AnalysisContext *context, const Baseline *baseline) {
    static const ResultColumn columns[] = {{"metric"},
                                           {"unit", UNIT_NONE, SHOW_DETAIL},
                                           {"mean", UNIT_OF_ROW},
                                           {"tolerance", UNIT_OF_ROW},
                                           {"tolerance_share", UNIT_SHARE, .heading = "%"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, SIZE_MAX);
    for (size_t i = 0; i < baseline->metrics.count; i++) {
        const Metric *metric = &baseline->metrics.at[i];
        RESULT_ADD(result, value_text(metric->name), value_text(unit_name(metric->unit)),
                   value_in_unit(metric->mean, metric->unit), value_in_unit(metric_tolerance(metric), metric->unit),
                   value_in_unit(metric_tolerance(metric) / fabs(metric->mean), UNIT_RATE));
    }
    return result;
}

static const char *baseline_headline(const AnalysisContext *context, const void *options) {
    const Baseline *baseline = &((const Options *)options)->baseline;
    return text_format(context->arena, "%zu run%s of %s, with %zu metric%s and %zu module%s.", baseline->runs.count,
                       plural((int64_t)baseline->runs.count), baseline->name, baseline->metrics.count,
                       plural((int64_t)baseline->metrics.count), baseline->modules.count,
                       plural((int64_t)baseline->modules.count));
}

static Status baseline_begin(Report *report, Error *error) {
    Options *options = report->options;
    const char *path = report->shared.output;
    options->baseline = (Baseline){report->arena, options->test};
    Status status = baseline_make(report, &options->baseline, error);
    Outfile *file;
    if (status != STATUS_OK || !path || (status = outfile_open(report->arena, path, &file, error)) != STATUS_OK)
        return status;
    Text text = {.arena = report->arena};
    baseline_write(&options->baseline, &text);
    outfile_write(file, text_bytes(&text));
    options->is_written = true;
    options->is_in_file = file->temporary;
    return outfile_commit(file, error);
}

/* The baseline itself is the output, unless it went to a file. */
static Status baseline_render(Report *report, TableWriter *writer, Error *error) {
    const Options *options = report->options;
    if (!options->is_in_file && !writer->sink) {
        if (!options->is_written) baseline_write(&options->baseline, &writer->out->text);
        return STATUS_OK;
    }
    if (!report_wants_prose(report)) return render_sections(report, writer, error);
    output_paragraph(
        writer->out, STYLE_STRONG, 0,
        text_format(report->arena, "Wrote %s: %s", report->shared.output, report_headline(report, &report->context)));
    const ResultTable *metrics = metrics_result(&report->context, &options->baseline);
    if (metrics->row_count > 0) table_writer_result(writer, "metrics", metrics, NULL);
    return STATUS_OK;
}

#define SECTIONS(S) \
    S(metrics, metrics_result(context, &options->baseline), "Metrics", MAIN_TABLE, .text_rows = SIZE_MAX)
DEFINE_SECTIONS(SECTIONS);

const Command command_baseline = {
    "baseline",
    "Measure several runs of a test, for `weft check`",
    .about =
        "Each RUN is a trace, measured by itself, or an earlier baseline, whose runs are taken over; -o may name that same file. Options that narrow the runs, such as --process, are stored for the check.",
    .example = "weft baseline run*.nettrace --name startup --process app -o startup.json",
    .operands = "RUN...",
    .options = {option_list, sizeof(Options)},
    .loads_itself = true,
    .writes_baseline = true,
    .begin = baseline_begin,
    .headline = baseline_headline,
    .sections = sections,
    .render = baseline_render,
};
