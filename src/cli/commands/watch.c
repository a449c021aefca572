/* Looks at the folder a few times a second, which works on any file system. */
#include <stdlib.h>

#include "base/folder.h"
#include "base/system.h"
#include "base/units.h"
#include "cli/commands/convert.h"
#include "cli/signals.h"
#include "load/inputs.h"

/* How long a file must stay as it is: if it is known to have no writer, and if that cannot be known. */
enum { LOOK_NS = 200 * NS_PER_MS, QUIET_NS = 500 * NS_PER_MS, BLIND_QUIET_NS = 2 * NS_PER_SECOND };

typedef struct {
    FileStamp stamp;
    int64_t since_ns;
    bool is_settled;    /* as it now is */
    bool has_changed;   /* while it was watched */
    const char *output; /* NULL until it is known to be a trace */
} Watched;

typedef struct {
    Run *run;
    const ExportFormat *format;
    bool writes_beside;
    Interner paths, outputs;
    VEC(Watched) files; /* as `paths` numbers them */
} Watch;

static bool is_output(const Watch *watch, const char *path) {
    return text_ends_with(path, ".part") ||
           (watch->writes_beside && text_ends_with(path, watch->format->extensions[0]));
}

typedef struct {
    Arena *arena;
    const char *path;
    const LoadRequest *request;
    Error *error;
} Probe;

static Status probe_run(void *argument) {
    const Probe *probe = argument;
    LoadRequest request = *probe->request;
    request.paths = &probe->path;
    return inputs_find(probe->arena, &request, 0, &(InputVec){0}, probe->error);
}

/* A newer file does no harm: it is taken for the output, and left alone. */
static bool may_be_original(const Watch *watch, const Watched *file, const char *output) {
    FileStamp there;
    if (!watch->writes_beside || !watch->format->is_recorded) return false;
    return watch->format->is_watched_for ||
           (file_stamp(output, &there) && (file->has_changed || there.changed_ns < file->stamp.changed_ns));
}

static Status file_convert(Watch *watch, Arena *scratch, const char *path, Watched *file, Error *error) {
    Run *run = watch->run;
    Arena *arena = arena_new(scratch);
    Status status = guard_call(error, probe_run, &(Probe){arena, path, &run->options.load, error});
    arena_free(arena);
    if (status != STATUS_OK) return status;
    const char *folder = run->options.given[OPTION_OUTPUT];
    /* A file that once had to yield the plain name keeps the longer one. */
    for (unsigned attempt = system_is_file(convert_output_path(scratch, path, folder, watch->format, 1)) &&
                            !text_ends_with(path, watch->format->extensions[0]);
         !file->output; attempt++) {
        const char *output = convert_output_path(run->arena, path, folder, watch->format, attempt);
        size_t taken = watch->outputs.items.count;
        if (attempt == 0 && may_be_original(watch, file, output)) continue;
        if (intern_add(&watch->outputs, bytes_of(output)) == taken || watch->format->is_folder) file->output = output;
    }
    FileStamp converted;
    if (!file->has_changed && file_stamp(file->output, &converted) && converted.changed_ns >= file->stamp.changed_ns)
        return STATUS_OK;
    status = convert(run, (Conversion){&path, 1, watch->format, file->output}, error);
    convert_finish(run);
    return status;
}

static void file_look(Watch *watch, Arena *scratch, const char *path) {
    FileStamp stamp;
    if (is_output(watch, path) || !file_stamp(path, &stamp)) return;
    uint32_t number = intern_add(&watch->paths, bytes_of(path));
    Watched *file = VEC_AT(watch->run->arena, &watch->files, number);
    int64_t now_ns = system_now_ns();
    if (memcmp(&stamp, &file->stamp, sizeof stamp) != 0)
        *file = (Watched){stamp, now_ns, false, file->since_ns != 0, file->output};
    if (file->is_settled || stamp.size_bytes == 0 || now_ns - file->since_ns < QUIET_NS) return;
    Writers writers = file_writers(path);
    if (writers == WRITERS_SOME || (writers == WRITERS_UNKNOWN && now_ns - file->since_ns < BLIND_QUIET_NS)) return;
    file->is_settled = true;
    Error error;
    if (file_convert(watch, scratch, path, file, &error) != STATUS_OK)
        meter_say(watch->run->meter, scratch, "skipped", error.message);
}

static Status watch_drive(Run *run, Error *error) {
    const LoadRequest *load = &run->options.load;
    const char *folder = load->path_count ? load->paths[0] : getenv("MTGPROFILER_DATADIR"),
               *into = run->options.given[OPTION_OUTPUT];
    Watch watch = {run, .paths.arena = run->arena, .outputs.arena = run->arena};
    if (load->path_count > 1 || !folder || !*folder)
        return error_set(error, STATUS_USAGE, "watch needs one folder, as in `%s`", run->command->example);
    Status status = convert_choose_format(run, export_formats, &watch.format, error);
    if (status != STATUS_OK) return status;
    if (!system_is_folder(folder)) return error_set(error, STATUS_INPUT, "%s: is not a folder; check the path", folder);
    if (into && folder_make(into, error) != STATUS_OK) return STATUS_OUTPUT;
    watch.writes_beside = !into || system_same_file(into, folder);
    signals_stop_with(run->exit_status);
    meter_say(
        run->meter, run->arena, NULL,
        text_format(run->arena, "watching %s for traces to convert to %s; Ctrl-C stops", folder, watch.format->name));
    for (; status == STATUS_OK; system_sleep(LOOK_NS)) {
        Arena *scratch = arena_new(run->arena);
        PathVec paths = {0};
        if (!folder_list(scratch, folder, &paths))
            status = error_set(error, STATUS_INPUT, "%s: can no longer be read; check that it is still there", folder);
        for (size_t i = 0; i < paths.count; i++) file_look(&watch, scratch, paths.at[i]);
        arena_free(scratch);
    }
    return status;
}

const Command command_watch = {
    "watch",
    "Convert the traces in a folder as they appear",
    .about =
        "Each file is converted once its writer has closed it, into a file beside it or into the folder -o. One with a newer output is skipped. The format is speedscope and the folder $MTGPROFILER_DATADIR, unless told.",
    .example = "weft watch captures --to perfetto",
    .operands = "[FOLDER]",
    .options = CONVERT_OPTIONS,
    .trace_optional = true,
    .parts = PARTS_ANALYSED,
    .drive = watch_drive,
};
