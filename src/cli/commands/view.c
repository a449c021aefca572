#include "cli/commands/view.h"

#include "analysis/compare/metrics.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/signals.h"
#include "os/system.h"

typedef struct {
    size_t port;
    bool only_prints;
    const char *against;
    WordVec source_folders;
} Options;

static const Option option_list[] = {PORT_OPTION(port),
                                     NO_OPEN_OPTION(only_prints),
                                     {AS_TEXT(against), "against", "TRACE", "An earlier run to compare with"},
                                     SOURCE_OPTION(source_folders),
                                     {0}};

static Status view_run(Run *run, Error *error) {
    Report *report = run->report;
    const Options *options = report->options;
    if (!run->servers.start_viewer)
        return error_set(
            error, STATUS_USAGE,
            "this Weft was built without the viewer; build it with -DWEFT_VIEWER=ON, or use `weft report --format html`");
    if (report->shared.output || report->shared.format_name)
        return error_set(error, STATUS_USAGE,
                         "view writes no file; for a page to keep, use `weft report --format html -o FILE`");
    Status status = run_load(run, report, error);
    if (status != STATUS_OK) return status;
    Report *against = report_for_inputs(report, run->arena, &options->against, 1);
    against->parts = PARTS_MEASURED | PART(WHY) | PART(HEAP);
    if (options->against && run_load(run, against, error) != STATUS_OK) return error_name(error, options->against);
    const char *url, *launch_url = NULL;
    ViewerSetup setup = {report->loader, against->context.trace, (uint16_t)options->port, options->source_folders};
    status = run->servers.start_viewer(run->arena, setup, &url, options->only_prints ? NULL : &launch_url, error);
    if (status != STATUS_OK) return status;
    os_signals_stop_with(run->exit_status);
    console_clear_progress(run->console);
    output_line(run->writer->out, STYLE_PLAIN, url);
    output_flush(run->writer->out);
    run_say(run, NULL,
            launch_url && os_open_url(launch_url) ? "serving until Ctrl-C"
                                                  : "open that address in a browser; serving until Ctrl-C");
    for (;;) os_sleep(NS_PER_SECOND * 3600LL);
}

const Action action_view = {
    {"view", "Explore the trace in a browser",
     .about =
         "It serves on 127.0.0.1 until Ctrl-C, to whoever has the printed address. For a remote machine, run it there with "
         "--no-open --port 8080, and here `ssh -L 8080:127.0.0.1:8080 HOST`.",
     .example = "weft view app.nettrace --against before.nettrace", .options = {option_list, sizeof(Options)},
     .parts = PART(FINDING)},
    .run = view_run,
    .writes_own_files = true,
};
