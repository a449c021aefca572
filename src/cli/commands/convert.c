#include "cli/commands/convert.h"

#include "base/folder.h"
#include "base/units.h"
#include "model/health.h"
#include "os/file.h"
#include "os/signals.h"

static const ResultColumn columns[] = {{"input"},           {"output"}, {"format"},  {"bytes"},    {"records_read"},
                                       {"records_dropped"}, {"closed"}, {"written"}, {"left_out"}, {"trace_id"}};

Status convert_choose_format(Run *run, const ExportFormat *otherwise, const ExportFormat **format, Error *error) {
    Report *report = run->report;
    ConvertOptions *options = report->options;
    ProfileParams params = options->weights.profile;
    *format = options->to ? export_format_named(options->to) : otherwise;
    if ((options->weights.weight || params.category) && !(*format && (*format)->of_stacks))
        return error_set(
            error, STATUS_USAGE,
            "--weight and --category are for speedscope, pprof and folded; the other formats take all that they can hold");
    if (*format && (*format)->is_whole && request_is_narrowed(&run->report->shared.load))
        return error_set(error, STATUS_USAGE,
                         "a .weft file holds the whole trace; narrow it when you open it, or cut with --to perfetto");
    if (*format && (*format)->more_parts && profile_sample_kind(params))
        return error_set(error, STATUS_USAGE, "--to %s keeps every kind of sample; leave out --kind and --event",
                         (*format)->name);
    if (report->shared.limit || report->shared.interval_ns)
        run_say(
            run, "note",
            "--limit and --interval do not change what is written; --time, --process and --thread cut a trace down");
    if (*format) report->parts |= (*format)->more_parts;
    return weights_prepare(report, &options->weights, error);
}

static const char *name_of(Arena *arena, const char *path) {
    const char *name = text_file_name(path_trimmed(arena, path));
    if (strcmp(name, "-") == 0 || name[strspn(name, ".")] == '\0') return "trace";
    return os_is_folder(path) ? name : trace_file_stem(arena, name);
}

const char *convert_output_path(Arena *arena, const char *input, const char *folder, const ExportFormat *format,
                                unsigned attempt) {
    const char *path = path_trimmed(arena, input), *file = text_file_name(path), *name = name_of(arena, input);
    if (folder && format->is_folder) return path_trimmed(arena, folder);
    if (attempt == 1 && !text_ends_with(file, format->extensions[0]))
        name = file;
    else if (attempt > 0)
        name = text_format(arena, "%s-%u", name, attempt + 1);
    if (folder)
        return text_format(arena, "%s%s", path_join(arena, path_trimmed(arena, folder), name), format->extensions[0]);
    return text_format(arena, "%.*s%s%s", (int)(file - path), path, name, format->extensions[0]);
}

static bool all_sources_are(const Trace *trace, const char *format) {
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        if (strcmp(trace_text(trace, trace->source.format[source]), format) != 0) return false;
    return true;
}

static void summary_show(Run *run, const Export *export, const Conversion *conversion) {
    const Trace *trace = export->trace;
    Arena *arena = export->context.arena;
    const char *output = conversion->output;
    int64_t read = NULL_INT,
            closed = health_total(trace, &trace->scope, HEALTH_UNCLOSED_BEGIN) +
                     health_total(trace, &trace->scope, HEALTH_OPEN_AT_END),
            dropped = health_total(trace, &trace->scope, HEALTH_UNMATCHED_END) +
                      health_total(trace, &trace->scope, HEALTH_OPEN_AT_START) +
                      health_total(trace, &trace->scope, HEALTH_DROPPED_RECORD);
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        int_accumulate(&read, trace->source.event_count[source]);
    const char *written = subjects_list(arena, &export->written, ALL_SUBJECTS), *left_out = export_left_out(export),
               *name = export->folder ? export->folder : export->sink->file->name;
    if (left_out) console_print(run->console, arena, "note", text_format(arena, "%s leaves out %s", name, left_out));
    for (size_t i = 0; i < export->notes.count; i++)
        console_print(run->console, arena, "note", text_format(arena, "%s: %s", name, export->notes.at[i]));
    Text line = {.arena = arena};
    text_addf(&line, "Wrote %s (%s, %s): %s.", name, export->format->name,
              label_bytes((int64_t) export->sink->size_bytes).text,
              written                      ? written
              : export->format->more_parts ? "its tables"
                                           : "nothing was recorded");
    if (export->trace_id) text_addf(&line, " Its trace_id is %s.", export->trace_id);
    if (read != NULL_INT)
        text_addf(&line, " %s record%s read, %s dropped, %s closed for want of an end.", label_count(read).text,
                  plural(read), label_count(dropped).text, label_count(closed).text);
    TableWriter *writer = run->writer;
    if (os_is_file_of(output, stdout) || strcmp(output, "-") == 0) {
        console_print(run->console, arena, NULL, text_string(&line));
    } else if (writer->format == FORMAT_TEXT) {
        output_line(writer->out, STYLE_PLAIN, text_string(&line));
        output_flush(writer->out);
    } else {
        if (!writer->table_arena) table_writer_begin(writer, "exports", columns, COUNT_OF(columns));
        table_writer_row(writer, (Value[COUNT_OF(columns)]){
                                     value_text(conversion->inputs[0]), value_text(output),
                                     value_text(export->format->name), value_int((int64_t) export->sink->size_bytes),
                                     value_int(read), value_int(dropped), value_int(closed), value_text(written),
                                     value_text(left_out), value_text(export->trace_id)});
    }
}

typedef struct {
    Run *run;
    Report *report; /* of the conversion's inputs */
    Conversion conversion;
    Error *error;
} Work;

static Status work_run(void *argument) {
    Work *work = argument;
    Report *report = work->report;
    const WeightOptions *weights = &((const ConvertOptions *)report->options)->weights;
    Conversion conversion = work->conversion;
    Status status = run_load(work->run, report, work->error);
    if (status != STATUS_OK) return status;
    Trace *trace = report->loader->trace;
    if (!conversion.format && !all_sources_are(trace, "capture"))
        return error_set(work->error, STATUS_USAGE, "the name %s tells no format; add --to %s", conversion.output,
                         EXPORT_FORMATS);
    if (!conversion.format) conversion.format = export_format_named("capture");
    Parts more = conversion.format->of_stacks ? profile_usual_parts(trace) : 0;
    if (more && (status = loader_require(report->loader, more, work->error)) != STATUS_OK) return status;
    const char *output = conversion.output;
    if ((status = report_check_output(report, output, work->error)) != STATUS_OK) return status;
    Export export = {conversion.format,
                     trace,
                     context_new(report->arena, trace),
                     weights->profile,
                     weights->weight || weights->profile.category,
                     report->shared.load.read.frame_slice,
                     name_of(report->arena, conversion.inputs[0]),
                     loader_origin(report->arena, report->loader),
                     .note_temporary = os_signals_remove_on_exit};
    if ((status = weights_check_kind(&export.context, weights->profile, work->error)) != STATUS_OK) return status;
    status = export_to_path(&export, output, &report->shared.load.read.progress, work->error);
    if (status == STATUS_OK) summary_show(work->run, &export, &conversion);
    return status;
}

Status convert(Run *run, Conversion conversion, Error *error) {
    Work work = {run, report_for_inputs(run->report, run->arena, conversion.inputs, conversion.input_count), conversion,
                 error};
    Status status = guard_call(error, work_run, &work);
    os_signals_remove_on_exit(NULL);
    arena_free(work.report->arena);
    return status;
}

void convert_finish(Run *run) {
    if (run->writer->table_arena) table_writer_end(run->writer);
    table_writer_finish(run->writer);
}
