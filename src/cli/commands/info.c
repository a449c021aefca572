#include "analysis/overview.h"
#include "cli/commands/about.h"
#include "cli/sections.h"

static Status info_prepare(Run *run, Error *error) {
    (void)error;
    const char *table = run->options.given[OPTION_TABLE];
    run->options.load.lists_health = table ? strcmp(table, "health") == 0 : run->options.format != FORMAT_CSV;
    if (request_is_narrowed(&run->options.load)) run->parts |= PART_EVENTS;
    return STATUS_OK;
}

static Status info_show(Run *run, Error *error) {
    if (!run_wants_prose(run)) return sections_show(run, error);
    about_show(run);
    sections_show_text(run);
    return STATUS_OK;
}

const Command command_info = {
    "info",
    "Sources, processes and event counts",
    .about =
        "CPU time comes from context switches, or else from samples. It lists every row of `health`: losses, repairs, and what was skipped.",
    .example = "weft info app.nettrace --table modules",
    .parts = PART_SCHED,
    .prepare = info_prepare,
    .sections = (const Section[]){{"trace", "The whole", overview_trace, NOT_IN_TEXT},
                                  {"sources", "Sources", overview_sources},
                                  {"health", "Losses and repairs", overview_health, NOT_IN_TEXT},
                                  {"losses", "When events were lost", overview_losses, .text_rows = 5},
                                  {"processes", "Processes", overview_processes, .text_rows = 100},
                                  {"threads", "Threads", overview_threads, NOT_IN_TEXT},
                                  {"modules", "Modules", overview_modules, .text_rows = 5},
                                  {"events", "Events", overview_events, MAIN_TABLE, .text_rows = 30},
                                  {0}},
    .show = info_show,
    .shows_health = true,
};
