#include "analysis/compare/tolerance.h"
#include "analysis/value_text.h"
#include "base/lines.h"
#include "cli/output_format.h"
#include "cli/run.h"
#include "os/file.h"
#include "os/signals.h"
#include "report/gate.h"

typedef struct {
    const char *test;
    WordVec metrics, tolerances;
} Options;

static const Option option_list[] = {
    TEST_OPTION(test),
    {AS_WORDS(metrics), "metric", "NAME=SQL",
     "Add a metric: one SELECT that gives one number. NAME:higher says that more is better. May be repeated",
     OPTION_REPEATS},
    TOLERANCE_OPTION(tolerances),
    {0}};

static Status metric_define(Run *run, Baseline *baseline, const char *given, Error *error) {
    Bytes sql = bytes_of(given), name = bytes_trim(bytes_split(&sql, '='));
    Metric metric = {.higher_is_better = bytes_cut_suffix(&name, ":higher")};
    bytes_cut_suffix(&name, ":lower");
    metric.name = arena_copy(run->arena, name);
    metric.sql = arena_copy(run->arena, sql);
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
static Status earlier_take(Run *run, Baseline *baseline, bool *is_taken, Error *error) {
    const LoadRequest *load = &run->report->shared.load;
    VEC(Baseline) earlier = {0};
    Status status = STATUS_OK;
    for (size_t i = 0; i < load->path_count && status == STATUS_OK; i++) {
        Bytes text = {0};
        status = earlier_text_read(run->arena, load->paths[i], &text, error);
        if (!(is_taken[i] = text.at)) continue;
        Baseline *one = VEC_AT(run->arena, &earlier, i);
        one->arena = run->arena;
        status = baseline_read(one, text, load->paths[i], error);
        if (status == STATUS_OK) status = gate_adopt_settings(run->report, one, load->paths[i], error);
        if (status == STATUS_OK) status = baseline_take_over(baseline, one, load->paths[i], error);
    }
    gate_keep_settings(run->report, baseline);
    for (size_t i = 0; i < earlier.count && status == STATUS_OK; i++)
        if (is_taken[i]) status = gate_match_settings(run->report, &earlier.at[i], load->paths[i], error);
    return status;
}

static Status traces_take(Run *run, Baseline *baseline, const bool *is_taken, Error *error) {
    const LoadRequest *load = &run->report->shared.load;
    for (size_t i = 0; i < load->path_count; i++) {
        Measurement measurement;
        if (is_taken[i]) continue;
        Status status = gate_measure(run->report, i, baseline, &measurement, error);
        run_print_warnings(run, run->report);
        if (status == STATUS_OK) status = baseline_add_run(baseline, &measurement, error);
        if (status != STATUS_OK) return status;
    }
    return STATUS_OK;
}

static Status metrics_check(Run *run, const Baseline *baseline, Error *error) {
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
            run_say(
                run, "warning",
                text_format(run->arena,
                            "%s is in only %zu of %zu runs, and a check needs it in each; were they recorded alike?",
                            metric->name, known, baseline->runs.count));
    }
    if (baseline->runs.count < LEAST_RUNS)
        run_say(run, "warning",
                text_format(run->arena,
                            "only %zu run%s: with fewer than three, tolerances are guesses. Ten is a good number.",
                            baseline->runs.count, plural((int64_t)baseline->runs.count)));
    return STATUS_OK;
}

static Status baseline_make(Run *run, Baseline *baseline, Error *error) {
    const Options *options = run->report->options;
    bool *is_taken = ARENA_ARRAY(run->arena, bool, run->report->shared.load.path_count);
    Status status = earlier_take(run, baseline, is_taken, error);
    if (status == STATUS_OK && (!baseline->name || !*baseline->name))
        return error_set(error, STATUS_USAGE, "baseline needs the name of its test, as in --name startup");
    for (size_t i = 0; i < options->metrics.count && status == STATUS_OK; i++)
        status = metric_define(run, baseline, options->metrics.at[i], error);
    if (status == STATUS_OK) status = traces_take(run, baseline, is_taken, error);
    if (status == STATUS_OK) status = gate_set_tolerances(baseline, options->tolerances, error);
    if (status == STATUS_OK) status = metrics_check(run, baseline, error);
    if (status != STATUS_OK) return status;
    baseline_settle(baseline);
    const char *noise = baseline_noise_warning(run->arena, baseline);
    if (noise) run_say(run, "warning", noise);
    return STATUS_OK;
}

static void summary_show(Run *run, const Baseline *baseline, const char *path) {
    static const ResultColumn columns[] = {{"metric"},
                                           {"unit", UNIT_NONE, SHOW_DETAIL},
                                           {"mean", UNIT_OF_ROW},
                                           {"tolerance", UNIT_OF_ROW},
                                           {"tolerance_share", UNIT_SHARE, .heading = "%"}};
    ResultTable *result = RESULT_NEW(run->arena, columns, SIZE_MAX);
    for (size_t i = 0; i < baseline->metrics.count; i++) {
        const Metric *metric = &baseline->metrics.at[i];
        RESULT_ADD(result, value_text(metric->name), value_text(unit_name(metric->unit)),
                   value_in_unit(metric->mean, metric->unit), value_in_unit(metric_tolerance(metric), metric->unit),
                   value_in_unit(metric_tolerance(metric) / fabs(metric->mean), UNIT_RATE));
    }
    if (run->report->shared.format == FORMAT_TEXT)
        output_paragraph(run->writer->out, STYLE_STRONG, 0,
                         text_format(run->arena, "Wrote %s: %zu run%s of %s, with %zu metric%s and %zu module%s.", path,
                                     baseline->runs.count, plural((int64_t)baseline->runs.count), baseline->name,
                                     baseline->metrics.count, plural((int64_t)baseline->metrics.count),
                                     baseline->modules.count, plural((int64_t)baseline->modules.count)));
    if (result->row_count > 0 || run->report->shared.format != FORMAT_TEXT)
        table_writer_result(run->writer, "metrics", result, NULL);
    table_writer_finish(run->writer);
}

static Status baseline_run(Run *run, Error *error) {
    Baseline baseline = {run->arena, ((const Options *)run->report->options)->test};
    const char *path = run->report->shared.output;
    Outfile *file;
    Status status = baseline_make(run, &baseline, error);
    if (status != STATUS_OK || (status = outfile_open(run->arena, path, &file, error)) != STATUS_OK) return status;
    os_signals_remove_on_exit(file->temporary);
    Text text = {.arena = run->arena};
    baseline_write(&baseline, &text);
    outfile_write(file, text_bytes(&text));
    bool is_file = file->temporary;
    if ((status = outfile_commit(file, error)) == STATUS_OK && is_file) summary_show(run, &baseline, path);
    return status;
}

static Status baseline_check_output(const char *path, Error *error) {
    const char *format = output_format_of_path(path);
    if (format ? pattern_matches("json,text", format) : !output_names_format(path)) return STATUS_OK;
    return error_set(error, STATUS_USAGE, "%s: a baseline is JSON; give -o a name that ends in .json", path);
}

const Action action_baseline = {
    {"baseline", "Measure several runs of a test, for `weft check`",
     .about =
         "Each RUN is a trace, measured by itself, or an earlier baseline, whose runs are taken over; -o may name that same file. Options that narrow the runs, such as --process, are stored for the check.",
     .example = "weft baseline run*.nettrace --name startup --process app -o startup.json", .operands = "RUN...",
     .options = {option_list, sizeof(Options)}, .loads_itself = true},
    .run = baseline_run,
    .writes_own_files = true,
    .check_output = baseline_check_output,
};
