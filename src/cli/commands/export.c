#include "base/folder.h"
#include "base/system.h"
#include "cli/commands/convert.h"

static bool is_input(const LoadRequest *load, const char *path) {
    for (size_t i = 0; i < load->path_count; i++)
        if (system_same_file(path, load->paths[i])) return true;
    return false;
}

static Status export_each(Run *run, const ExportFormat *format, Error *error) {
    const LoadRequest *load = &run->options.load;
    const char *folder = run->options.given[OPTION_OUTPUT];
    if (folder && strcmp(folder, "-") == 0) return error_set(error, STATUS_USAGE, "with --each, -o takes a folder");
    if (folder && folder_make(folder, error) != STATUS_OK) return STATUS_OUTPUT;
    Interner outputs = {.arena = run->arena};
    size_t failed = 0;
    for (size_t i = 0; i < load->path_count; i++) {
        const char *output;
        unsigned attempt = 0;
        do output = convert_output_path(run->arena, load->paths[i], folder, format, attempt++);
        while (intern_find(&outputs, bytes_of(output)) != NONE || is_input(load, output));
        if (convert(run, (Conversion){&load->paths[i], 1, format, output}, error) == STATUS_OK) {
            intern_add(&outputs, bytes_of(output));
            continue;
        }
        bool named = strstr(error->message, load->paths[i]);
        meter_say(run->meter, run->arena, named ? NULL : load->paths[i], error->message);
        failed++;
    }
    return failed ? error_set(error, STATUS_INPUT, "%zu of %zu inputs could not be converted", failed, load->path_count)
                  : STATUS_OK;
}

static Status export_drive(Run *run, Error *error) {
    const LoadRequest *load = &run->options.load;
    const char *output = run->options.given[OPTION_OUTPUT];
    bool each = run->options.given[OPTION_EACH], merges = run->command == &command_merge;
    const ExportFormat *format;
    if (merges && !output) return error_set(error, STATUS_USAGE, "merge needs -o, as in `%s`", run->command->example);
    Status status = convert_choose_format(run,
                                          each     ? export_formats
                                          : output ? export_format_of_path(output)
                                                   : NULL,
                                          &format, error);
    if (status != STATUS_OK) return status;
    if (!format && !merges)
        return error_set(
            error, STATUS_USAGE,
            "export needs --to %s, or -o with a name that ends in .speedscope.json, .json, .pftrace, .pprof, .folded or .capture",
            option_decls[OPTION_TO].value_name);
    if (!each && format && output && system_is_folder(output))
        output = convert_output_path(run->arena, load->paths[0], output, format, 0);
    status = each ? export_each(run, format, error)
                  : convert(run, (Conversion){load->paths, load->path_count, format, output}, error);
    convert_finish(run);
    return status;
}

const Command command_export = {
    "export",
    "Convert a trace for another viewer, or cut it down",
    .about =
        "Without --to, the extension of -o decides, and .gz after it compresses. Without -o, the result goes to standard output, or beside the input if that is a terminal; speedscope from a method log always goes beside it. Slices are clipped at the edges of --time. What the format cannot hold is reported.",
    .example = "weft export app.nettrace -o app.speedscope.json",
    .options = CONVERT_OPTIONS | OPTION_BIT(EACH),
    .parts = PARTS_ANALYSED,
    .drive = export_drive,
};

const Command command_merge = {
    "merge",
    "Put several traces into one file",
    .about =
        "The format is chosen as for `weft export`; captures merge into a capture unless told. Threads, zones and tasks of each input stay apart. Inputs are lined up by their wall clocks where they have them, and --clock-offset moves the later ones.",
    .example = "weft merge client.capture server.capture -o both.capture",
    .options = CONVERT_OPTIONS,
    .parts = PARTS_ANALYSED,
    .drive = export_drive,
};
