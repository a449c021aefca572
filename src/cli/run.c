#include "cli/run.h"

#include "cli/output_format.h"
#include "os/signals.h"
#include "report/render/render.h"

static Status check_paths(const Report *report, Error *error) {
    const Command *command = report->command;
    const LoadRequest *load = &report->shared.load;
    if (command->takes_program) return STATUS_OK;
    if (load->path_count == 0 && !command->trace_optional)
        return error_set(error, STATUS_USAGE, "%s needs a trace, as in `%s`", command->name, command->example);
    size_t piped = 0;
    for (size_t i = 0; i < load->path_count; i++) piped += strcmp(load->paths[i], "-") == 0;
    if (piped > 1) return error_set(error, STATUS_USAGE, "standard input can be read only once");
    return command->loads_itself ? STATUS_OK : report_check_output(report, report->shared.output, error);
}

void run_print_warnings(const Run *run, Report *report) {
    VEC_EACH(const Warning, warning, report->warnings)
        console_print(run->console, report->arena, warning->kind, warning->text);
    report->warnings.count = 0;
}

Status run_load(const Run *run, Report *report, Error *error) {
    Status status = report_load(report, error);
    if (report->command->shows_health && report_wants_prose(report) && run->writer->out->terminal)
        report->warnings.count = 0;
    run_print_warnings(run, report);
    return status;
}

static void console_make_room(const Output *out) {
    if (out->terminal)
        console_clear_progress(out->context);
    else
        console_show_progress(out->context, "writing", out->written_bytes, 0);
}

TableWriter *run_new_writer(const Run *run, Outfile *file, OutputFormat format) {
    Output *out = output_new(run->arena, file);
    out->before_write = console_make_room;
    out->context = run->console;
    return table_writer_new(out, format);
}

static Status result_print(Run *run, Error *error) {
    Report *report = run->report;
    bool loads = report->shared.load.path_count > 0 && !report->command->loads_itself;
    Status status = loads ? run_load(run, report, error) : STATUS_OK;
    if (status == STATUS_OK) status = report_begin(report, error);
    run_print_warnings(run, report);
    return status == STATUS_OK ? render_report(report, run->writer, error) : status;
}

Status run_command(Run *run, const Action *action, Error *error) {
    Report *report = run->report;
    bool writes_own_files = action ? action->writes_own_files : report->command->writes_baseline;
    report->shared.load.read.progress = console_start_progress(run->console);
    Status status = output_choose_format(report, writes_own_files, error);
    if (status == STATUS_OK && action && action->check_output && report->shared.output)
        status = action->check_output(report->shared.output, error);
    if (status == STATUS_OK) status = check_paths(report, error);
    if (status == STATUS_OK) status = report_prepare(report, error);
    Outfile *file = NULL;
    if (status == STATUS_OK)
        status = outfile_open(run->arena, writes_own_files ? NULL : report->shared.output, &file, error);
    if (status != STATUS_OK) return status;
    os_signals_remove_on_exit(file->temporary);
    run->writer = run_new_writer(run, file, report->shared.format);
    status = (action ? action->run : result_print)(run, error);
    run_print_warnings(run, report);
    if (!action || !writes_own_files) table_writer_finish(run->writer);
    if (writes_own_files) return status;
    if (status == STATUS_OK) status = outfile_commit(file, error);
    if (status == STATUS_OK) *error = report->verdict;
    return status == STATUS_OK ? error->status : status;
}
