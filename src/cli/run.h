/* One run of a command on the command line: its report, and where that is printed. */
#pragma once

#include "cli/console.h"
#include "report/mcp_setup.h"
#include "report/report.h"
#include "report/viewer_setup.h"

/* Starts the viewer's server, which runs until the arena is freed, and gives its address. If `launch_url` is not NULL,
 * that gets an address for a browser's command line. */
typedef Status ViewerStart(Arena *arena, ViewerSetup setup, const char **url, const char **launch_url, Error *error);

/* The other fronts that the program has. */
typedef struct {
    ViewerStart *start_viewer;                                       /* NULL in a build without the viewer */
    Status (*serve_mcp)(Arena *arena, McpSetup setup, Error *error); /* until its input ends */
} Servers;

typedef struct {
    Arena *arena;
    Console *console;
    Servers servers;
    Report *report;
    TableWriter *writer;
    int exit_status; /* of a recorded command, which is then Weft's own */
} Run;

/* A command that does more than give a result. Such a command is a file in commands/ and a line in commands.h. */
typedef struct {
    Command command;
    Status (*run)(Run *run, Error *error); /* after report_prepare(); it loads what it needs */
    bool writes_own_files;                 /* -o is its own to open, and the run's writer prints to standard output */
    Status (*check_output)(const char *path, Error *error); /* of the name after -o; may be NULL */
} Action;

/* Loads, prints and writes. `action` is NULL for a command that only gives a result. */
Status run_command(Run *run, const Action *action, Error *error);

/* Prints the warnings that a report has gathered since the last call. */
void run_print_warnings(const Run *run, Report *report);

/* Loads a report's inputs as one trace, and prints its warnings. */
Status run_load(const Run *run, Report *report, Error *error);

/* Returns a writer that makes room on the console for what it prints. */
TableWriter *run_new_writer(const Run *run, Outfile *file, OutputFormat format);

/* Prints a line on standard error. `kind` may be NULL. */
static inline void run_say(const Run *run, const char *kind, const char *message) {
    console_print(run->console, run->arena, kind, message);
}
