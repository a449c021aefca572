#include <strings.h>

#include "base/container.h"
#include "base/folder.h"
#include "cli/commands.h"
#include "cli/commands/convert.h"
#include "cli/output_format.h"
#include "os/file.h"
#include "os/path.h"
#include "os/system.h"

typedef ConvertOptions Options;

static const Option merge_options[] = {CONVERT_OPTIONS, {0}};
static const Option option_list[] = {
    CONVERT_OPTIONS, {AS_SWITCH(takes_each), "each", NULL, "Take each input by itself, and not all as one trace"}, {0}};

static const char *free_output(const Run *run, const char *input, const ExportFormat *format, const Interner *taken) {
    for (unsigned attempt = 0;; attempt++) {
        const char *output = convert_output_path(run->arena, input, run->report->shared.output, format, attempt);
        bool has_input_name = attempt == 1 && !text_ends_with(input, format->extensions[0]);
        bool may_be_original = !has_input_name && format->is_recorded && os_is_file(output);
        if (format->is_folder) return output;
        if (intern_find(taken, bytes_of(output)) == NONE && !report_has_input(run->report, output) && !may_be_original)
            return output;
    }
}

/* Those who convert method logs expect speedscope, in a file beside each. */
static bool has_method_log(const Run *run) {
    const LoadRequest *load = &run->report->shared.load;
    bool found = false;
    for (size_t i = 0; i < load->path_count && !found; i++) {
        Arena *scratch = arena_new(run->arena);
        BlobVec files = {0};
        found = os_is_file(load->paths[i]) && !text_starts_with(load->paths[i], "/dev/") &&
                blob_open(scratch, load->paths[i], &(Progress){0}, &files, &(Error){0}) == STATUS_OK &&
                format_named("method-log")->probe(files.at[0].bytes);
        arena_free(scratch);
    }
    return found;
}

static Status export_each(Run *run, const ExportFormat *format, Error *error) {
    const LoadRequest *load = &run->report->shared.load;
    const char *folder = run->report->shared.output;
    if (folder && strcmp(folder, "-") == 0) return error_set(error, STATUS_USAGE, "with --each, -o takes a folder");
    if (folder && folder_make(run->arena, folder, error) != STATUS_OK) return STATUS_OUTPUT;
    Interner outputs = {.arena = run->arena};
    size_t failed = 0;
    for (size_t i = 0; i < load->path_count; i++) {
        const char *output = free_output(run, load->paths[i], format, &outputs);
        if (convert(run, (Conversion){&load->paths[i], 1, format, output}, error) == STATUS_OK) {
            intern_add(&outputs, bytes_of(output));
            continue;
        }
        if (load->path_count == 1) return error->status;
        error_name(error, load->paths[i]);
        run_say(run, NULL, error->message);
        failed++;
    }
    return failed ? error_set(error, STATUS_INPUT, "%zu of %zu inputs could not be converted", failed, load->path_count)
                  : STATUS_OK;
}

/* `format` is NULL if neither --to nor the name tells one. */
static Status check_name(const char *output, const ExportFormat *format, Error *error) {
    const char *extension = output_extension(output);
    if (container_has_extension(extension) && strcasecmp(extension, ".gz") != 0)
        return error_set(error, STATUS_USAGE, "%s: an export can be compressed only as .gz", output);
    if (!format && output_names_format(output))
        return error_set(error, STATUS_USAGE, "%s: a trace cannot be written as %s; give -o another name, or add --to",
                         output, extension);
    return STATUS_OK;
}

static Status export_run(Run *run, Error *error) {
    const LoadRequest *load = &run->report->shared.load;
    const char *output = run->report->shared.output;
    const Options *options = run->report->options;
    const char *to = options->to;
    bool merges = run->report->command == &action_merge.command,
         each =
             options->takes_each || (!output && (!to || strcmp(to, export_formats->name) == 0) && has_method_log(run));
    const ExportFormat *format;
    if (merges && !output)
        return error_set(error, STATUS_USAGE, "merge needs -o, as in `%s`", run->report->command->example);
    Status status = convert_choose_format(run,
                                          each     ? export_formats
                                          : output ? export_format_of_path(output)
                                                   : NULL,
                                          &format, error);
    if (status != STATUS_OK) return status;
    if (!format && !merges)
        return error_set(error, STATUS_USAGE, "export needs --to %s, or -o with a name that ends in %s", EXPORT_FORMATS,
                         export_formats_list(run->arena, true));
    if (output && !each && !os_is_folder(output) && (status = check_name(output, format, error)) != STATUS_OK)
        return status;
    if (format && format->is_folder && (!output || strcmp(output, "-") == 0))
        return error_set(error, STATUS_USAGE, "%s goes to a folder; name one with -o", format->name);
    if (each || (!output && os_is_terminal(stdout))) {
        status = export_each(run, format, error);
    } else {
        if (format && output && (os_is_folder(output) || (*output && !*os_path_name(output)))) {
            if (folder_make(run->arena, output, error) != STATUS_OK) return STATUS_OUTPUT;
            output = free_output(run, load->paths[0], format, &(Interner){run->arena});
        }
        status = convert(run, (Conversion){load->paths, load->path_count, format, output ? output : "-"}, error);
    }
    convert_finish(run);
    return status;
}

const Action action_export = {
    {"export", "Convert a trace for another viewer, or cut it down",
     .about =
         "Without --to, the extension of -o decides, and .gz after it compresses. Without -o, the result goes to standard output; if that is a terminal, --each is taken as given, and so it is for speedscope from method logs. --each writes beside each input or into the folder -o, by default as speedscope. Parquet goes to a folder, which many traces can share. Slices are clipped at the edges of --time. What the format cannot hold is reported.",
     .example = "weft export app.nettrace -o app.speedscope.json", .options = {option_list, sizeof(Options)},
     .parts = PARTS_ANALYSED},
    .run = export_run,
    .writes_own_files = true,
};

const Action action_merge = {
    {"merge", "Put several traces into one file",
     .about =
         "The format is chosen as for `weft export`; by default, captures merge into a capture. Threads, zones and tasks of each input stay apart. Inputs are lined up by their wall clocks where they have them, and --clock-offset moves the later ones.",
     .example = "weft merge client.capture server.capture -o both.capture", .options = {merge_options, sizeof(Options)},
     .parts = PARTS_ANALYSED},
    .run = export_run,
    .writes_own_files = true,
};
