/* Looks at the folder a few times a second, which works on any file system. */
#include <stdlib.h>

#include "base/environment.h"
#include "base/folder.h"
#include "base/units.h"
#include "cli/commands/convert.h"
#include "load/duplicates.h"
#include "load/notes.h"
#include "load/origin.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/signals.h"

typedef ConvertOptions Options;

static const Option option_list[] = {CONVERT_OPTIONS, {0}};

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
    VEC(Watched) files;   /* as `paths` numbers them */
    Interner stems;       /* the plain names of the files' outputs */
    IndexVec stem_counts; /* how many of the files that have been seen would get each */
} Watch;

static bool is_output(const Watch *watch, const char *path) {
    return text_ends_with(path, ".part") ||
           (watch->writes_beside && text_ends_with(path, watch->format->extensions[0]));
}

/* What is known of a file that has the name of an output. */
typedef enum { OUTPUT_ABSENT, OUTPUT_UNKNOWN, OUTPUT_OURS, OUTPUT_OF_ANOTHER } OutputState;

/* A settled file, while the name of its output is chosen. */
typedef struct {
    Watch *watch;
    Arena *arena;
    const char *path;
    Watched *file;
    InputVec inputs;
    const char *output; /* in question */
    OutputState state;  /* of that */
    Error *error;
} OutputChoice;

static Status path_find_inputs(const OutputChoice *choice, const char *path, const Format *format, InputVec *inputs) {
    LoadRequest request = choice->watch->run->report->shared.load;
    request.paths = &path;
    request.format = format;
    return inputs_find(choice->arena, &request, 0, false, inputs, choice->error);
}

static Status output_examine(void *argument) {
    OutputChoice *choice = argument;
    const Run *run = choice->watch->run;
    InputVec both = {0};
    for (size_t i = 0; i < choice->inputs.count; i++) *VEC_ADD(choice->arena, &both) = choice->inputs.at[i];
    if (path_find_inputs(choice, choice->output, NULL, &both) != STATUS_OK) return STATUS_OK;
    Input *output = &both.at[both.count - 1];
    if (both.count != choice->inputs.count + 1) return STATUS_OK;
    ProfileParams params = ((const Options *)run->report->options)->weights.profile;
    const LoadRequest *load = &run->report->shared.load;
    bool is_plain = !request_is_narrowed(load) && !params.category && !profile_sample_kind(params) && !params.type &&
                    load->read.pairs.count == 0;
    bool can_tell =
        output->format == format_named("folded") ? is_plain : input_origin(choice->arena, output).originals.count > 0;
    duplicates_drop(choice->arena, &run->report->shared.load, &both, 0);
    if (output->same_as || both.at[0].same_as == output->blob.name)
        choice->state = OUTPUT_OURS;
    else if (can_tell)
        choice->state = OUTPUT_OF_ANOTHER;
    return STATUS_OK;
}

static const char *output_path(const OutputChoice *choice, const char *input, unsigned attempt) {
    const Watch *watch = choice->watch;
    return convert_output_path(choice->arena, input, watch->run->report->shared.output, watch->format, attempt);
}

static void output_consider(OutputChoice *choice, unsigned attempt) {
    choice->output = output_path(choice, choice->path, attempt);
    choice->state = os_is_file(choice->output) ? OUTPUT_UNKNOWN : OUTPUT_ABSENT;
    if (choice->state != OUTPUT_ABSENT) guard_call(choice->error, output_examine, choice);
}

static bool output_is_newer(const OutputChoice *choice) {
    FileStamp there;
    return !choice->file->has_changed && file_stamp(choice->output, &there) &&
           there.changed_ns >= choice->file->stamp.changed_ns;
}

static bool stem_is_shared(const OutputChoice *choice) {
    const Watch *watch = choice->watch;
    return watch->stem_counts.at[intern_find(&watch->stems, bytes_of(output_path(choice, choice->path, 0)))] > 1;
}

/* The plain name is left to a file that may be an original, or the output of another input. */
static bool may_take_plain_name(const OutputChoice *choice) {
    const Watch *watch = choice->watch;
    bool may_be_original = watch->writes_beside && watch->format->is_recorded;
    if (choice->state == OUTPUT_OURS) return true;
    if (may_be_original && watch->format->is_watched_for) return false;
    if (choice->state == OUTPUT_ABSENT) return true;
    if (stem_is_shared(choice)) return false;
    return output_is_newer(choice) ? choice->state == OUTPUT_UNKNOWN : !may_be_original;
}

/* Fails if the file is no trace. Leaves `state` that of the file's output. */
static Status output_choose(void *argument) {
    OutputChoice *choice = argument;
    Watch *watch = choice->watch;
    const Format *named = watch->run->report->shared.load.format;
    Status status = path_find_inputs(choice, choice->path, named, &choice->inputs);
    if (status != STATUS_OK) return status;
    if (!named && choice->inputs.count == 1 && input_is_note(choice->inputs.at))
        return error_set(choice->error, STATUS_INPUT, "%s: is a note, and not a profile", choice->path);
    /* A file that once had to yield the plain name keeps the longer one. */
    for (unsigned attempt = os_is_file(output_path(choice, choice->path, 1)) &&
                            !text_ends_with(choice->path, watch->format->extensions[0]);
         !choice->file->output; attempt++) {
        output_consider(choice, attempt);
        if (attempt == 0 && !watch->format->is_folder && !may_take_plain_name(choice)) continue;
        size_t taken = watch->outputs.items.count;
        uint32_t number = intern_add(&watch->outputs, bytes_of(choice->output));
        if (number == taken || watch->format->is_folder)
            choice->file->output = (const char *)watch->outputs.items.at[number].at;
    }
    return STATUS_OK;
}

static Status file_convert(Watch *watch, Arena *scratch, const char *path, Watched *file, Error *error) {
    OutputChoice choice = {watch, arena_new(scratch), path, file, .error = error};
    Status status = guard_call(error, output_choose, &choice);
    bool is_done = status == STATUS_OK && (choice.state == OUTPUT_OURS || choice.state == OUTPUT_UNKNOWN) &&
                   output_is_newer(&choice);
    arena_free(choice.arena);
    if (status != STATUS_OK || is_done) return status;
    status = convert(watch->run, (Conversion){&path, 1, watch->format, file->output}, error);
    convert_finish(watch->run);
    return status;
}

/* Counts a file's stem when it is first seen. */
static uint32_t file_number(Watch *watch, Arena *scratch, const char *path) {
    size_t known = watch->paths.items.count;
    uint32_t number = intern_add(&watch->paths, bytes_of(path));
    if (number < known) return number;
    const char *plain = convert_output_path(scratch, path, watch->run->report->shared.output, watch->format, 0);
    uint32_t stem = intern_add(&watch->stems, bytes_of(plain));
    ++*VEC_AT(watch->run->arena, &watch->stem_counts, stem);
    return number;
}

static void file_look(Watch *watch, Arena *scratch, const char *path) {
    FileStamp stamp;
    if (is_output(watch, path) || !file_stamp(path, &stamp)) return;
    uint32_t number = file_number(watch, scratch, path);
    Watched *file = VEC_AT(watch->run->arena, &watch->files, number);
    int64_t now_ns = os_now_ns();
    if (memcmp(&stamp, &file->stamp, sizeof stamp) != 0)
        *file = (Watched){stamp, now_ns, false, file->since_ns != 0, file->output};
    if (file->is_settled || stamp.size_bytes == 0 || now_ns - file->since_ns < QUIET_NS) return;
    FileWriters writers = os_file_writers(path);
    if (writers == WRITERS_SOME || (writers == WRITERS_UNKNOWN && now_ns - file->since_ns < BLIND_QUIET_NS)) return;
    file->is_settled = true;
    Error error;
    if (file_convert(watch, scratch, path, file, &error) != STATUS_OK)
        console_print(watch->run->console, scratch, "skipped", error.message);
}

static Status watch_run(Run *run, Error *error) {
    const LoadRequest *load = &run->report->shared.load;
    const char *folder = load->path_count ? load->paths[0] : environment_get(run->arena, "MTGPROFILER_DATADIR"),
               *into = run->report->shared.output;
    Watch watch = {run, .paths.arena = run->arena, .outputs.arena = run->arena, .stems.arena = run->arena};
    if (load->path_count > 1 || !folder || !*folder)
        return error_set(error, STATUS_USAGE, "watch needs one folder, as in `%s`", run->report->command->example);
    Status status = convert_choose_format(run, export_formats, &watch.format, error);
    if (status != STATUS_OK) return status;
    if (!os_is_folder(folder)) return error_set(error, STATUS_INPUT, "%s: is not a folder; check the path", folder);
    if (into && folder_make(run->arena, into, error) != STATUS_OK) return STATUS_OUTPUT;
    watch.writes_beside = !into || os_same_file(into, folder);
    os_signals_stop_with(run->exit_status);
    run_say(
        run, NULL,
        text_format(run->arena, "watching %s for traces to convert to %s; Ctrl-C stops", folder, watch.format->name));
    for (; status == STATUS_OK; os_sleep(LOOK_NS)) {
        Arena *scratch = arena_new(run->arena);
        PathVec paths = {0};
        if (!folder_list(scratch, folder, &paths))
            status = error_set(error, STATUS_INPUT, "%s: can no longer be read; check that it is still there", folder);
        for (size_t i = 0; i < paths.count; i++) file_look(&watch, scratch, paths.at[i]);
        arena_free(scratch);
    }
    return status;
}

const Action action_watch = {
    {"watch", "Convert the traces in a folder as they appear",
     .about =
         "Each file is converted once its writer has closed it, into a file beside it or into the folder -o. One that has been converted already is skipped. By default the format is speedscope, and the folder $MTGPROFILER_DATADIR.",
     .example = "weft watch captures --to perfetto", .operands = "[FOLDER]", .options = {option_list, sizeof(Options)},
     .trace_optional = true, .parts = PARTS_ANALYSED},
    .run = watch_run,
    .writes_own_files = true,
};
