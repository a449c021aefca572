#include "report/shared_options.h"

typedef SharedOptions Options;

// clang-format off
const Option shared_options[] = {
    {AS_TEXT(format_name), "format", USUAL_FORMATS, "How to print; CSV and JSON give plain nanoseconds and bytes"},
    {AS_TEXT(table), "table", "NAME", "Print only this one of the command's tables"},
    {AS_SETTING(load), "process", "NAME|PID", "Only this process", OPTION_NARROWS},
    {AS_SETTING(load), "thread", "NAME|TID", "Only this thread; a role such as `pool` also serves", OPTION_NARROWS},
    {AS_SETTING(load), "time", "FROM..TO", "Only this time from the trace's start, such as 1.5s..2s; either end may be left out", OPTION_NARROWS},
    {AS_SETTING(load), "route", "ROUTE", "Only the requests of a route, such as 'GET /cart/{id}' or '/cart/*', and what threads did for them", OPTION_NARROWS},
    {AS_SETTING(load), "within", "NAME", "Only the time of the first slice with this name, which may have wildcards", OPTION_NARROWS},
    {AS_DURATION(interval_ns), "interval", "DURATION", "The step of tables over time, such as 50ms"},
    {AS_LIMIT(limit), "limit", "N|all", "The most rows in a table (default: a few in text, and all in CSV and JSON)"},
    {AS_SETTING(load), "jobs", "N", "Threads to use (default: one for each core)", .short_name = 'j'},
    {AS_SETTING(load), "memory", "SIZE", "The most memory to take, such as 1G; the rest goes to $TMPDIR (default: three quarters of what there is)"},
    {AS_SETTING(load), "input-format", "NAME", "Read as this format instead of going by content"},
    {AS_SETTING(load), "clock-offset", "DURATION", "Move every recording but the first by this much more, such as -1.5s"},
    {AS_SETTING(load), "symbols", "PLACE", "Also look here for programs, debug files and PDB files: a folder, a symbol store, a URL or srv*CACHE*URL", OPTION_REPEATS},
    {AS_SETTING(load), "pair", "BEGIN:END[:KEY]", "Make slices of these two events, matched by the field KEY or else by thread"},
    {AS_SETTING(load), "frame-slice", "NAME", "Make a frame of each slice with this name, which may have wildcards"},
    {AS_SETTING(load), "own", "[PATTERN]", "Your own code is that whose function, module or file matches, and not that after a `!`. `top` and `tree` then show only own code", OPTION_MAY_LACK_VALUE},
    {AS_SETTING(load), "rules", "FILE", "Also make findings by the SELECT statements in this file", OPTION_NAMES_FILE},
    {AS_SWITCH(is_strict), "strict", NULL, "Fail with status 3 if anything was lost or repaired"},
    {AS_TEXT(output), "output", "FILE", "Write the result to a file, in the format that its extension names", .short_name = 'o'},
    {0}};
// clang-format on
