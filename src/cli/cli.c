#include "cli/cli.h"

#include <stdlib.h>

#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "os/file.h"
#include "os/signals.h"
#include "os/thread.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_UNUSABLE = 3 };

typedef struct {
    char **words; /* after the program's name */
    Run run;
    Error error;
} Main;

static Status show_help(Main *self, const Command *command) {
    Outfile *file;
    outfile_open(self->run.arena, NULL, &file, &self->error);
    Output *out = output_new(self->run.arena, file);
    help_show(out, command);
    output_flush(out);
    return STATUS_OK;
}

static Status show_version(Main *self) {
    Outfile *file;
    outfile_open(self->run.arena, NULL, &file, &self->error);
    outfile_write(file, bytes_of("weft " WEFT_VERSION "\n"));
    return STATUS_OK;
}

static Status find_command(const char *name, const Command **found, Error *error) {
    Spelling spelling = spelling_new(name);
    for (const Command *const *command = all_commands; *command; command++) {
        *found = *command;
        if (strcmp(name, (*command)->name) == 0) return STATUS_OK;
        spelling_offer(&spelling, (*command)->name);
    }
    if (name[0] == '-' && name[1])
        return error_set(error, STATUS_USAGE, "the command comes before options such as %s; see `weft --help`", name);
    if (strpbrk(name, "./\\") && os_same_file(name, name))
        return error_set(error, STATUS_USAGE, "the command comes first; did you mean `weft report %s`?", name);
    if (spelling.best)
        return error_set(error, STATUS_USAGE, "there is no command '%s'; did you mean '%s'?", name, spelling.best);
    return error_set(error, STATUS_USAGE, "there is no command '%s'; `weft --help` lists them", name);
}

static Status main_work(void *argument) {
    Main *self = argument;
    Run *run = &self->run;
    run->arena = arena_new_budgeted();
    char **words = self->words;
    if (!words[0])
        return error_set(
            &self->error, STATUS_USAGE,
            "name a command and a trace, as in `weft report app.nettrace`; `weft --help` lists the commands");
    if (strcmp(words[0], "--version") == 0) return show_version(self);
    bool help = strcmp(words[0], "help") == 0 || strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0;
    if (help && !*++words) return show_help(self, NULL);
    const Command *command = NULL;
    Status status = find_command(words[0], &command, &self->error);
    if (status != STATUS_OK) return status;
    run->report = report_new(run->arena, command);
    if (!help && (status = arguments_read(run->report, words + 1, &help, &self->error)) != STATUS_OK) return status;
    budget_set(arena_budget(run->arena), request_memory_bytes(&run->report->shared.load));
    return help ? show_help(self, command) : run_command(run, action_of(command), &self->error);
}

static Status main_complain(void *argument) {
    Main *self = argument;
    self->run.arena = arena_new(NULL);
    console_print(self->run.console, self->run.arena, NULL, self->error.message);
    return STATUS_OK;
}

int cli_main(char **words, Servers servers) {
    os_locale_set_utf8(); /* archives convert the names of their members to it, and the shell its keys */
    os_signals_catch();
    Console console = {0};
    Main self = {words, {.console = &console, servers}};
    Status status = guard_call(&self.error, main_work, &self);
    console_clear_progress(&console);
    os_signals_remove_on_exit(NULL);
    arena_free(self.run.arena);
    if (status == STATUS_OUTPUT) os_signals_end_if_pipe_closed();
    if (status == STATUS_OK || (status == STATUS_FAILED && !*self.error.message))
        return status == STATUS_OK ? self.run.exit_status : EXIT_FAILED;
    Error second;
    self.run.arena = NULL;
    if (guard_call(&second, main_complain, &self) != STATUS_OK) fputs("weft: out of memory\n", stderr);
    arena_free(self.run.arena);
    if (self.run.exit_status) return self.run.exit_status;
    return status == STATUS_FAILED ? EXIT_FAILED : status == STATUS_USAGE ? EXIT_USAGE : EXIT_UNUSABLE;
}
