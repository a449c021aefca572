#include "base/system.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/signals.h"
#ifdef WEFT_VIEWER
#include "analysis/compare/metrics.h"
#include "cli/commands/about.h"
#include "cli/view_routes.h"

static const Route routes[] = {{"GET", "/", route_page, true},         {"GET", "/app.js", route_script, true},
                               {"GET", "/app.css", route_style, true}, {"GET", "/icon.svg", route_icon, true},
                               {"GET", "/api/trace", route_trace},     {"GET", "/api/overview", route_overview},
                               {"GET", "/api/run", route_run},         {"GET", "/api/tracks", route_tracks},
                               {"GET", "/api/tiles", route_tiles},     {"GET", "/api/bar", route_bar},
                               {"GET", "/api/arrows", route_arrows},   {"GET", "/api/search", route_search},
                               {"GET", "/api/locate", route_locate},   {"POST", "/api/sql", route_sql},
                               {"POST", "/api/cancel", route_cancel}};

static Status view_drive(Run *run, Error *error) {
    const char *const *given = run->options.given;
    if (given[OPTION_OUTPUT] || given[OPTION_FORMAT])
        return error_set(error, STATUS_USAGE,
                         "view writes no file; for a page to keep, use `weft report --format html -o FILE`");
    Run against = {0};
    Status status = run_load(run, error);
    if (status == STATUS_OK && given[OPTION_AGAINST])
        status = run_load_one(run, &given[OPTION_AGAINST], PARTS_MEASURED, &against, error);
    if (status != STATUS_OK) return status;
    Server server = {routes, COUNT_OF(routes),
                     viewer_new(run->arena, run->loader, against.context.trace, about_name(run)), run->options.port};
    if ((status = http_start(arena_new(run->arena), &server, error)) != STATUS_OK) return status;
    const char *url = text_format(run->arena, "http://127.0.0.1:%u/?token=%s", server.port, server.token);
    signals_stop_with(run->exit_status);
    console_clear_progress(run->console);
    output_line(run->out, STYLE_PLAIN, url);
    output_flush(run->out);
    fflush(stdout);
    bool is_opened = !given[OPTION_NO_OPEN] && system_open_url(http_launch_url(run->arena, &server));
    console_print(run->console, run->arena, NULL,
                  is_opened ? "serving until Ctrl-C" : "open that address in a browser; serving until Ctrl-C");
    for (;;) system_sleep(NS_PER_SECOND * 3600LL);
}
#else
static Status view_drive(Run *run, Error *error) {
    (void)run;
    return error_set(
        error, STATUS_USAGE,
        "this Weft was built without the viewer; build it with -DWEFT_VIEWER=ON, or use `weft report --format html`");
}
#endif

const Command command_view = {
    "view",
    "Explore the trace in a browser",
    .about =
        "It serves on 127.0.0.1 until Ctrl-C, to whoever has the printed address. For a remote machine, run it there with "
        "--no-open --port 8080, and here `ssh -L 8080:127.0.0.1:8080 HOST`.",
    .example = "weft view app.nettrace --against before.nettrace",
    .options = OPTION_BIT(PORT) | OPTION_BIT(NO_OPEN) | OPTION_BIT(AGAINST),
    .parts = PART_FINDINGS,
    .drive = view_drive,
};
