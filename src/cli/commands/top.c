#include "analysis/profile/profile.h"

#include "cli/commands/weights.h"

const Command command_top = {
    "top",
    "The hottest functions",
    .about =
        "Self is what a function does itself, and total adds what it calls, with recursion counted once. EventPipe "
        "samples every thread, running or not, so its samples measure elapsed time and not CPU time. A trace with no samples is weighed by the self time of its slices.",
    .example = "weft top app.nettrace --weight bytes --sort total",
    .options = WEIGHT_OPTIONS | OPTION_BIT(SORT),
    .parts = PART_STACKS,
    .prepare = weights_prepare,
    .headline = weights_headline,
    .show = weights_show,
    .sections = (const Section[]){{"summary", "What was added up", profile_summary, NOT_IN_TEXT},
                                  {"modules", "Modules", profile_modules, .text_rows = 8},
                                  {"functions", "Functions", profile_functions, MAIN_TABLE, .text_rows = 25},
                                  {0}},
    .brief = {"Code", profile_sample_intervals, "count", profile_leaders, "self_share", .label_column = "name"},
};
