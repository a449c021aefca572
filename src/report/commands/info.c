#include "analysis/overview.h"
#include "report/about.h"
#include "report/render/page.h"
#include "report/render/render.h"

typedef void Options;

static Status info_prepare(Report *report, UNUSED Error *error) {
    SharedOptions *shared = &report->shared;
    shared->load.lists_health = shared->table ? strcmp(shared->table, "health") == 0 : shared->format != FORMAT_CSV;
    if (request_is_narrowed(&shared->load)) report->parts |= PART(EVENTS);
    return STATUS_OK;
}

static Status info_render(Report *report, TableWriter *writer, Error *error) {
    if (!report_wants_prose(report)) return render_sections(report, writer, error);
    about_write(&report->context, false, writer->out);
    page_write_tables(report, writer);
    return STATUS_OK;
}

// clang-format off
#define SECTIONS(S) \
    S(trace, overview_trace(context), "The whole", NOT_IN_TEXT) \
    S(sources, overview_sources(context), "Sources") \
    S(health, overview_health(context), "Losses and repairs", NOT_IN_TEXT) \
    S(losses, overview_losses(context), "When events were lost", .text_rows = 5) \
    S(processes, overview_processes(context), "Processes", .text_rows = 100) \
    S(threads, overview_threads(context), "Threads", NOT_IN_TEXT) \
    S(modules, overview_modules(context), "Modules", .text_rows = 5) \
    S(events, overview_events(context), "Events", MAIN_TABLE, .text_rows = 30)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_info = {
    "info",
    "Sources, processes and event counts",
    .about =
        "CPU time comes from context switches, or else from samples. It lists every row of `health`: losses, repairs, and what was skipped.",
    .example = "weft info app.nettrace --table modules",
    .shows_no_names = true,
    .parts = PART(SCHED),
    .prepare = info_prepare,
    .sections = sections,
    .render = info_render,
    .shows_health = true,
};
