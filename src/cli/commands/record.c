#include "record/record.h"

#include <signal.h>

#include "base/folder.h"
#include "base/system.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/signals.h"

enum { USUAL_RATE_HZ = 401, MOST_RATE_HZ = 20000, MOST_RUNS = 10000 };

typedef struct {
    Run *run;
    RecordRequest request;
    size_t runs;
    const char *stem, *extension; /* of the output */
    VEC(const char *) paths;      /* that have been written */
    VEC(const char *) warnings;   /* that have been given */
    size_t told;                  /* of those */
} Recorder;

static void say(const Recorder *self, const char *line) {
    console_print(self->run->console, self->run->arena, NULL, line);
}

static void on_warning(void *context, const char *line) {
    Recorder *self = context;
    for (size_t i = 0; i < self->warnings.count; i++)
        if (strcmp(self->warnings.at[i], line) == 0) return;
    const char *kept = arena_copy(self->run->arena, bytes_of(line));
    *VEC_ADD(self->run->arena, &self->warnings) = kept;
}

/* They wait until it is known that the command starts. */
static void warnings_tell(Recorder *self) {
    while (self->told < self->warnings.count) say(self, self->warnings.at[self->told++]);
}

static void on_start(void *context) {
    Recorder *self = context;
    warnings_tell(self);
    if (self->request.command) return;
    say(self, text_format(self->run->arena, "recording process %d %s%s", self->request.pid,
                          self->request.dur ? "for " : "until it ends or Ctrl-C",
                          self->request.dur ? label_dur(self->request.dur).text : ""));
}

/* Under the `dotnet` host, a run is named after its application. */
static const char *program_name(Arena *arena, const RecordRequest *request) {
    const char *name =
        request->command ? text_file_name(request->command[0]) : record_process_name(arena, request->pid);
    if (name && strcmp(name, "dotnet") == 0 && request->command)
        for (const char *const *word = request->command + 1; *word; word++)
            if (text_ends_with(*word, ".dll"))
                return text_format(arena, "%.*s", (int)(strlen(text_file_name(*word)) - strlen(".dll")),
                                   text_file_name(*word));
    name = name ? text_file_name(name) : "";
    name += strspn(name, ".-");
    return *name ? name : "recording";
}

static void output_name(Recorder *self) {
    Arena *arena = self->run->arena;
    const char *path = self->run->options.given[OPTION_OUTPUT];
    if (!path) path = text_format(arena, "%s.weft.zip", program_name(arena, &self->request));
    self->extension = record_extension(path);
    self->stem = text_format(arena, "%.*s", (int)(strlen(path) - strlen(self->extension)), path);
}

static Status request_read(Recorder *self, Error *error) {
    Run *run = self->run;
    const Options *options = &run->options;
    const char *const *given = options->given;
    RecordRequest *request = &self->request;
    size_t pid = 0, rate_hz = USUAL_RATE_HZ, stack_bytes = USUAL_STACK_BYTES;
    unsigned profile = PROFILE_CPU;
    if (!options_read_count(options, OPTION_PID, INT32_MAX, &pid, error) ||
        !options_read_count(options, OPTION_RATE, MOST_RATE_HZ, &rate_hz, error) ||
        !options_read_count(options, OPTION_RUNS, MOST_RUNS, &self->runs, error) ||
        !options_read_length(options, OPTION_DURATION, &request->dur, error) ||
        !options_read_size(options, OPTION_BUFFER, &request->buffer_bytes, error) ||
        !options_read_size(options, OPTION_STACK_SIZE, &stack_bytes, error) ||
        (given[OPTION_PROFILE] && options_choose("profile", option_decls[OPTION_PROFILE].value_name,
                                                 given[OPTION_PROFILE], &profile, error) != STATUS_OK))
        return STATUS_USAGE;
    if (stack_bytes < LEAST_STACK_BYTES || stack_bytes > MOST_STACK_BYTES)
        return error_set(error, STATUS_USAGE, "--stack-size must be from 8K to 56K");
    if ((pid > 0) == (options->load.path_count > 0))
        return error_set(error, STATUS_USAGE,
                         "record needs a command or --pid%s, as in `weft record -- ./app` or `weft record --pid 1234`",
                         pid ? ", not both" : "");
    if (pid && self->runs > 1 && !request->dur)
        return error_set(error, STATUS_USAGE, "--runs with --pid needs a --duration for each");
    if (given[OPTION_OUTPUT] && (!*given[OPTION_OUTPUT] || strcmp(given[OPTION_OUTPUT], "-") == 0))
        return error_set(error, STATUS_USAGE, "record writes to a file: standard output is the command's");
    const char **command = ARENA_ARRAY(run->arena, const char *, options->load.path_count + 1);
    for (size_t i = 0; i < options->load.path_count; i++) command[i] = options->load.paths[i];
    if (run_check_output(run, given[OPTION_OUTPUT], error) != STATUS_OK) return STATUS_USAGE;
    if (given[OPTION_OUTPUT] && text_ends_with(given[OPTION_OUTPUT], ".weft"))
        return error_set(error, STATUS_USAGE,
                         "a recording is an archive; name it NAME.weft.zip. `weft export` makes a .weft file of it");
    request->command = pid ? NULL : command;
    request->pid = (int32_t)pid;
    request->rate_hz = (uint32_t)rate_hz;
    request->stack_bytes = (uint32_t)stack_bytes / 8 * 8;
    request->profile = (DotnetProfile)profile;
    request->symbol_folder = given[OPTION_SYMBOLS];
    output_name(self);
    return providers_choose(run->arena, request->profile, given[OPTION_PROVIDERS], &request->providers, error);
}

/* A file that the user did not name is not written over: it is kept, one deep, as perf does. */
static Status run_record(Recorder *self, RecordResult *result, Error *error) {
    Run *run = self->run;
    const char *number = run->options.given[OPTION_RUNS] ? text_format(run->arena, "-%zu", self->paths.count + 1) : "",
               *path = self->request.path = text_format(run->arena, "%s%s%s", self->stem, number, self->extension);
    self->request.old_path = run->options.given[OPTION_OUTPUT] ? NULL : text_format(run->arena, "%s.old", path);
    Status status = record_run(run->arena, &self->request, result, error);
    run->exit_status = result->exit_status;
    if (result->exit_status != EXIT_NOT_STARTED || status == STATUS_OK) warnings_tell(self);
    if (result->is_written) *VEC_ADD(run->arena, &self->paths) = path;
    if (status == STATUS_OK && !result->is_written)
        say(self, "nothing was recorded, so there is no file: the command is not .NET, and does not use weft/record.h");
    return status;
}

static void results_tell(const Recorder *self, const RecordResult *result) {
    Arena *arena = self->run->arena;
    const char *last = self->paths.at[self->paths.count - 1];
    FileStamp stamp = {0};
    Text line = {.arena = arena};
    if (result->end_signal)
        text_addf(&line, "the command was ended by %s; ", signal_name(arena, result->end_signal));
    else if (self->run->exit_status)
        text_addf(&line, "the command ended with status %d; ", self->run->exit_status);
    if (self->paths.count == 1) {
        text_addf(&line, "wrote %s", last);
        if (file_stamp(last, &stamp)) text_addf(&line, " (%s)", label_bytes(stamp.size_bytes).text);
    } else {
        text_addf(&line, "wrote %zu runs, and the report is of the last; to gate on them: weft baseline",
                  self->paths.count);
        for (size_t i = 0; i < self->paths.count - (self->run->exit_status != 0); i++)
            text_add_shell_word(&line, self->paths.at[i]);
        text_add(&line, " --name");
        text_add_shell_word(&line, program_name(arena, &self->request));
        text_add(&line, " -o baseline.json");
    }
    say(self, text_string(&line));
}

/* Runs another command on the last file, with the options that were given for reading it. */
static Status result_show(const Recorder *self, const Command *command, Error *error) {
    Run *shown = ARENA_NEW(self->run->arena, Run);
    *shown =
        (Run){self->run->arena, command, self->run->options, self->run->console, .exit_status = self->run->exit_status};
    shown->options.given[OPTION_OUTPUT] = NULL;
    if (command == &command_view) shown->options.given[OPTION_FORMAT] = NULL;
    shown->options.load.paths = &self->paths.at[self->paths.count - 1];
    shown->options.load.path_count = 1;
    return run_command(shown, error);
}

static Status record_drive(Run *run, Error *error) {
    Recorder *self = ARENA_NEW(run->arena, Recorder);
    *self = (Recorder){run, {.warn = on_warning, .started = on_start, .context = self}, .runs = 1};
    Status status = request_read(self, error);
    RecordResult result = {0};
    for (bool goes_on = true; status == STATUS_OK && goes_on && self->paths.count < self->runs;) {
        status = run_record(self, &result, error);
        goes_on = result.is_written && result.exit_status == 0 && !result.was_interrupted;
    }
    if (status != STATUS_OK || self->paths.count == 0) return status;
    results_tell(self, &result);
    if (!system_is_file(self->paths.at[self->paths.count - 1])) return STATUS_OK;
    status = result_show(self, &command_report, error);
    if (status == STATUS_OK && run->options.given[OPTION_VIEW]) return result_show(self, &command_view, error);
    if (status == STATUS_OK && result.had_ctrl_c && result.end_signal == SIGINT) signals_pass_on_ctrl_c();
    return status;
}

const Command command_record = {
    "record",
    "Run a command, record all that this machine allows into one file, and report",
    .about =
        "It takes CPU samples with stacks, switches, page faults and hardware counters of any Linux program and its "
        "children, the events of .NET, and the zones of weft/record.h. The file is a zip archive, or by its extension "
        "a 7z or a tar, such as .tar.zst; -o names it, and else it is NAME.weft.zip. The exit status is the command's, or 127 "
        "if that cannot be started.",
    .example = "weft record --runs 5 -- dotnet app.dll --size 1000",
    .operands = "[options] -- COMMAND...",
    .options = OPTION_BIT(PID) | OPTION_BIT(DURATION) | OPTION_BIT(RUNS) | OPTION_BIT(PROFILE) | OPTION_BIT(PROVIDERS) |
               OPTION_BIT(RATE) | OPTION_BIT(BUFFER) | OPTION_BIT(STACK_SIZE) | OPTION_BIT(VIEW) | OPTION_BIT(PORT) |
               OPTION_BIT(NO_OPEN),
    .takes_command = true,
    .drive = record_drive,
};
