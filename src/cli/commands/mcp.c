#include "base/pattern.h"
#include "cli/run.h"
#include "os/file.h"

static Status mcp_run(Run *run, Error *error) {
    const Report *report = run->report;
    const LoadRequest *load = &report->shared.load;
    McpSetup setup = {0};
    for (size_t i = 0; i < MAX(load->path_count, 1); i++) {
        const char *folder = load->path_count ? load->paths[i] : ".";
        if (!os_is_folder(folder))
            return error_set(error, STATUS_USAGE, "%s: is not a folder; mcp takes the folders in which it may read",
                             folder);
        *VEC_ADD(run->arena, &setup.folders) = folder;
    }
    VEC_EACH(const OptionUse, use, report->given) {
        const char *name = use->option->name;
        if (!pattern_matches("jobs,memory,symbols,own,rules", name))
            return error_set(
                error, STATUS_USAGE,
                "mcp takes only --jobs, --memory, --symbols, --own and --rules; each call has its own --%s", name);
        *VEC_ADD(run->arena, &setup.options) = (NamedOption){name, use->word};
    }
    return run->servers.serve_mcp(run->arena, setup, error);
}

const Action action_mcp = {
    {"mcp", "Serve traces to a coding assistant, by the Model Context Protocol",
     .about =
         "It talks on standard input and output until that input ends. It reads traces and source only under the folders, by default the working one, and writes nothing. "
         "Of the shared options it takes --jobs, --memory, --symbols, --own and --rules, which then hold for every trace.",
     .example = "weft mcp ~/traces ~/src/app", .operands = "[FOLDER...]", .trace_optional = true, .loads_itself = true},
    .run = mcp_run,
    .writes_own_files = true,
};
