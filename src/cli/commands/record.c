#include "record/record.h"

#include <signal.h>

#include "base/folder.h"
#include "base/pattern.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/commands/view.h"
#include "cli/output_format.h"
#include "os/file.h"
#include "os/signals.h"
#include "report/commands.h"

enum { USUAL_RATE_HZ = 401, EARLY_RATE_HZ = 997, MOST_RATE_HZ = 20000, MOST_RUNS = 10000 };

typedef struct {
    size_t pid, runs, rate_hz, buffer_bytes, stack_bytes, port;
    int64_t dur;
    DotnetProfile profile;
    bool takes_heap, skips_jfr;
    const char *providers;
    bool opens_viewer, only_prints;
} Options;

static const Option option_list[] = {
    PORT_OPTION(port),
    NO_OPEN_OPTION(only_prints),
    {AS_COUNT(pid), "pid", "PID", "Attach to this running process, until it ends or Ctrl-C", .short_name = 'p',
     INT32_MAX},
    {AS_DURATION(dur), "duration", "DURATION",
     "Stop after this long, such as 30s; a command is then sent SIGTERM, or on Windows ended"},
    {AS_COUNT(runs), "runs", "N", "Record this many runs, each into a numbered file, for `weft baseline`",
     .most = MOST_RUNS},
    {AS_SWITCH(takes_heap), "heap", NULL, "Also take a snapshot of each .NET heap, at the end"},
    {AS_SWITCH(skips_jfr), "no-jfr", NULL, "Add no flight recording to a `java` command, which then starts sooner"},
    {AS_ENUM(profile), "profile", "cpu|gc|alloc|all", "Which .NET events to take (default: cpu)"},
    {AS_TEXT(providers), "providers", "LIST",
     "More .NET providers, as NAME[:KEYWORDS[:LEVEL[:KEY=VALUE]]] with commas between"},
    {AS_COUNT(rate_hz), "rate", "HZ",
     "CPU samples a second for each running thread (default: 997 for two seconds, and then 401)", .most = MOST_RATE_HZ},
    {AS_SIZE(buffer_bytes), "buffer", "SIZE",
     "The kernel's buffer for each core, such as 16M (default: 4M, or as much as may be locked)"},
    {AS_SIZE(stack_bytes), "stack-size", "SIZE",
     "How much of a stack each sample copies to unwind it, from 8K to 56K (default: 16K)"},
    {AS_SWITCH(opens_viewer), "view", NULL, "Open the viewer after the report"},
    {0}};

typedef struct {
    Run *run;
    const Options *options;
    RecordRequest request;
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
    if (name && pattern_matches("*.exe", name))
        name = text_format(arena, "%.*s", (int)(strlen(name) - strlen(".exe")), name);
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
    const char *path = self->run->report->shared.output;
    if (!path) path = text_format(arena, "%s.weft.zip", program_name(arena, &self->request));
    self->extension = record_extension(path);
    self->stem = text_format(arena, "%.*s", (int)(strlen(path) - strlen(self->extension)), path);
}

static Status request_read(Recorder *self, Error *error) {
    Report *report = self->run->report;
    const Options *options = self->options;
    const LoadRequest *load = &report->shared.load;
    const char *output = report->shared.output;
    if (options->stack_bytes < LEAST_STACK_BYTES || options->stack_bytes > MOST_STACK_BYTES)
        return error_set(error, STATUS_USAGE, "--stack-size must be from 8K to 56K");
    if ((options->pid > 0) == (load->path_count > 0))
        return error_set(error, STATUS_USAGE,
                         "record needs a command or --pid%s, as in `weft record -- ./app` or `weft record --pid 1234`",
                         options->pid ? ", not both" : "");
    if (options->pid && options->runs > 1 && !options->dur)
        return error_set(error, STATUS_USAGE, "--runs with --pid needs a --duration for each");
    if (output && (!*output || strcmp(output, "-") == 0))
        return error_set(error, STATUS_USAGE, "record writes to a file: standard output is the command's");
    if (report_check_output(report, output, error) != STATUS_OK) return STATUS_USAGE;
    if (output && text_ends_with(output, ".weft"))
        return error_set(error, STATUS_USAGE,
                         "a recording is an archive; name it NAME.weft.zip. `weft export` makes a .weft file of it");
    const char **command = ARENA_ARRAY(report->arena, const char *, load->path_count + 1);
    for (size_t i = 0; i < load->path_count; i++) command[i] = load->paths[i];
    RecordRequest *request = &self->request;
    request->command = options->pid ? NULL : command;
    request->pid = (int32_t)options->pid;
    request->dur = options->dur;
    request->rate_hz = options->rate_hz ? (uint32_t)options->rate_hz : USUAL_RATE_HZ;
    request->early_rate_hz = options->rate_hz ? 0 : EARLY_RATE_HZ;
    request->buffer_bytes = options->buffer_bytes;
    request->stack_bytes = (uint32_t)options->stack_bytes / 8 * 8;
    request->profile = options->profile;
    request->takes_heap = options->takes_heap;
    request->skips_jfr = options->skips_jfr;
    request->symbols = symbol_places_complete(report->arena, &load->read.symbols);
    output_name(self);
    return providers_choose(report->arena, request->profile, options->providers, &request->providers, error);
}

/* A file that the user did not name is not written over: it is kept, one deep, as perf does. */
static Status run_record(Recorder *self, RecordResult *result, Error *error) {
    Run *run = self->run;
    const char *number = self->options->runs ? text_format(run->arena, "-%zu", self->paths.count + 1) : "",
               *path = self->request.path = text_format(run->arena, "%s%s%s", self->stem, number, self->extension);
    self->request.old_path = run->report->shared.output ? NULL : text_format(run->arena, "%s.old", path);
    Status status = record_run(run->arena, &self->request, result, error);
    run->exit_status = result->exit_status;
    if (result->exit_status != EXIT_NOT_STARTED || status == STATUS_OK) warnings_tell(self);
    if (result->is_written) *VEC_ADD(run->arena, &self->paths) = path;
    if (status == STATUS_OK && !result->is_written)
        say(self,
            "nothing was recorded, so there is no file: the command is not .NET 5 or later, and does not use weft/record.h");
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
static Status result_show(const Recorder *self, const Command *command, const Action *action, Error *error) {
    Run shown = *self->run;
    Report *report = shown.report = report_new(shown.arena, command);
    VEC_EACH(const OptionUse, use, self->run->report->given) {
        const Option *option = command_option(command, use->option->name);
        if (option && report_set_option(report, option, use->word, error) != STATUS_OK) return STATUS_USAGE;
    }
    report->shared.output = NULL;
    if (command != &command_report) report->shared.format_name = NULL;
    report->shared.load.paths = &self->paths.at[self->paths.count - 1];
    report->shared.load.path_count = 1;
    return run_command(&shown, action, error);
}

static Status record_command_run(Run *run, Error *error) {
    Recorder *self = ARENA_NEW(run->arena, Recorder);
    *self = (Recorder){run, run->report->options, {.warn = on_warning, .started = on_start, .context = self}};
    Status status = request_read(self, error);
    RecordResult result = {0};
    for (bool goes_on = true; status == STATUS_OK && goes_on && self->paths.count < MAX(self->options->runs, 1);) {
        status = run_record(self, &result, error);
        goes_on = result.is_written && result.exit_status == 0 && !result.was_interrupted;
    }
    if (status != STATUS_OK || self->paths.count == 0) return status;
    results_tell(self, &result);
    if (!os_is_file(self->paths.at[self->paths.count - 1])) return STATUS_OK;
    status = result_show(self, &command_report, NULL, error);
    if (status == STATUS_OK && self->options->opens_viewer)
        return result_show(self, &action_view.command, &action_view, error);
    if (status == STATUS_OK && result.had_ctrl_c && result.end_signal == SIGINT) os_signals_pass_on_ctrl_c();
    return status;
}

static Status record_check_output(const char *path, Error *error) {
    const char *format = output_format_of_path(path);
    if (!format) return STATUS_OK;
    return error_set(error, STATUS_USAGE,
                     "%s: -o names the recording, which is not %s; `weft report` or `weft export` makes that of it",
                     path, format);
}

const Action action_record = {
    {"record", "Run a command, record all that this machine allows into one file, and report",
     .about =
         "It takes CPU samples with stacks, switches, waits, page faults and hardware counters of any Linux program and its "
         "children, the events of .NET, and the zones of weft/record.h; on Windows, only those two. The file is a zip archive, or by its extension "
         "a 7z or a tar, such as .tar.zst; -o names it, and else it is NAME.weft.zip. The exit status is the command's, or 127 "
         "if that cannot be started.",
     .example = "weft record --runs 5 -- dotnet app.dll --size 1000", .operands = "[options] -- COMMAND...",
     .options = {option_list, sizeof(Options), &(const Options){.stack_bytes = USUAL_STACK_BYTES}},
     .takes_program = true},
    .run = record_command_run,
    .writes_own_files = true,
    .check_output = record_check_output,
};
