/* The command line. Option names are matched whole, never by a prefix, so that a new option breaks no script. */
#pragma once

#include "analysis/context.h"
#include "load/load.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_JUNIT,
    FORMAT_FOLDED,
    FORMAT_HTML
} OutputFormat;

/* Those after JSON are only for the commands that write them themselves. */
#define ALL_FORMATS "text|csv|json|markdown|junit|folded|html"

/* Id, name, short name, what its value is called (NULL for a switch), help. The shared ones come first. */
// clang-format off
#define OPTIONS(O) \
    O(FORMAT, "format", 0, "text|csv|json", "How to print; CSV and JSON give plain nanoseconds and bytes") \
    O(TABLE, "table", 0, "NAME", "Print only this one of the command's tables") \
    O(PROCESS, "process", 0, "NAME|PID", "Only this process") \
    O(THREAD, "thread", 0, "NAME|TID", "Only this thread; a role such as `pool` also serves") \
    O(TIME, "time", 0, "FROM..TO", "Only this time from the trace's start, such as 1.5s..2s; either end may be left out") \
    O(WITHIN, "within", 0, "NAME", "Only the time of the first slice with this name, which may have wildcards") \
    O(INTERVAL, "interval", 0, "DURATION", "The step of tables over time, such as 50ms") \
    O(LIMIT, "limit", 0, "N|all", "The most rows in a table; text shows a few unless told") \
    O(JOBS, "jobs", 'j', "N", "Threads to read with; one for each core, up to 8, unless told") \
    O(MEMORY, "memory", 0, "SIZE", "The most memory to take, such as 1G; the rest goes to $TMPDIR. Three quarters of what there is unless told") \
    O(INPUT_FORMAT, "input-format", 0, "NAME", "Read as this format instead of going by content") \
    O(CLOCK_OFFSET, "clock-offset", 0, "DURATION", "Move every recording but the first by this much more, such as -1.5s") \
    O(SYMBOLS, "symbols", 0, "DIR", "Also look here for the traced programs and libraries, to name their functions") \
    O(PAIR, "pair", 0, "BEGIN:END[:KEY]", "Make slices of these two events, matched by the field KEY or else by thread") \
    O(FRAME_SLICE, "frame-slice", 0, "NAME", "Make a frame of each slice with this name, which may have wildcards") \
    O(STRICT, "strict", 0, NULL, "Fail with status 3 if anything was lost or repaired") \
    O(OUTPUT, "output", 'o', "FILE", "Write the result to a file, in the format that its extension names") \
    O(HELP, "help", 'h', NULL, "Show help") \
    O(SQL, "sql", 0, "TEXT", "The statements to run") \
    O(SQL_FILE, "sql-file", 0, "FILE", "The same from a file") \
    O(PROVIDER, "provider", 0, "PATTERN", "Only events of these providers, by name or GUID") \
    O(NAME, "name", 0, "PATTERN", "Only those with these names") \
    O(CATEGORY, "category", 0, "PATTERN", "Only these categories; `gc`, `jit` and `marker` are mostly left out unless named") \
    O(TYPE, "type", 0, "PATTERN", "Only these exception or object types") \
    O(KIND, "kind", 0, "KIND", "Only this kind of sample, such as managed or cpu; with --weight bytes, of allocation") \
    O(EVENT, "event", 0, "NAME", "The samples of this perf event or profile type; time or cycles unless told") \
    O(WEIGHT, "weight", 0, "samples|bytes|throws|locks|slices", "What to add up: samples, allocated bytes, throws, lock time or time in slices") \
    O(SORT, "sort", 0, "self|total", "Which figure to order by") \
    O(FUNCTION, "function", 0, "NAME", "The callers and callees of one function; part of its name is enough, and may have wildcards") \
    O(BOTTOM_UP, "bottom-up", 0, NULL, "Start from the innermost frames") \
    O(HOT_PATH, "hot-path", 0, NULL, "Follow only the heaviest call at each level") \
    O(DEPTH, "depth", 0, "N", "The most levels") \
    O(MIN, "min", 0, "PERCENT", "Leave out lighter branches; 0.5 for text unless told") \
    O(BUDGET, "budget", 0, "DURATION", "The time that a frame may take; 16.7ms unless told") \
    O(FRAME, "frame", 0, "N", "Only the frame with this number") \
    O(SLICE, "slice", 0, "NAME", "The slowest slice with this name, which may have wildcards") \
    O(TASK, "task", 0, "ID|NAME", "The critical path into this instance, or into the longest of this name") \
    O(BASELINE, "baseline", 0, "FILE", "The baseline to hold the runs against") \
    O(TEST, "name", 0, "TEST", "The name of the test") \
    O(METRIC, "metric", 0, "NAME=SQL", "Add a metric: one SELECT that gives one number. NAME:higher says that more is better. May be repeated") \
    O(TOLERANCE, "tolerance", 0, "NAME=VALUE", "For a metric, or `modules`: a share such as 5%, an amount, `off` or `auto`. NAME may have wildcards. May be repeated") \
    O(NORMALIZE, "normalize", 0, NULL, "Scale the second run to the length of the first") \
    O(PORT, "port", 0, "N", "The port that the viewer serves on; a free one unless told") \
    O(NO_OPEN, "no-open", 0, NULL, "Only print the viewer's address") \
    O(AGAINST, "against", 0, "TRACE", "An earlier run to compare with") \
    O(TO, "to", 0, "speedscope|chrome|perfetto|pprof|folded|capture|weft|parquet", "The format to write") \
    O(EACH, "each", 0, NULL, "Take each input by itself, and not all as one trace") \
    O(PID, "pid", 'p', "PID", "Attach to this running process, until it ends or Ctrl-C") \
    O(DURATION, "duration", 0, "DURATION", "Stop after this long, such as 30s; a command is then sent SIGTERM") \
    O(RUNS, "runs", 0, "N", "Record this many runs, each into a numbered file, for `weft baseline`") \
    O(PROFILE, "profile", 0, "cpu|gc|alloc|all", "Which .NET events to take; cpu unless told") \
    O(PROVIDERS, "providers", 0, "LIST", "More .NET providers, as NAME[:KEYWORDS[:LEVEL[:KEY=VALUE]]] with commas between") \
    O(RATE, "rate", 0, "HZ", "CPU samples a second for each running thread; 401 unless told") \
    O(BUFFER, "buffer", 0, "SIZE", "The kernel's buffer for each core, such as 16M; 4M unless told, or as much as may be locked") \
    O(STACK_SIZE, "stack-size", 0, "SIZE", "How much of a stack each sample copies to unwind it, from 8K to 56K (default: 16K)") \
    O(VIEW, "view", 0, NULL, "Open the viewer after the report")
// clang-format on

#define OPTION_ID(ID, ...) OPTION_##ID,
typedef enum { OPTIONS(OPTION_ID) OPTION_COUNT } OptionId;
#undef OPTION_ID

typedef uint64_t OptionSet;
#define OPTION_BIT(ID) ((OptionSet)1 << OPTION_##ID)
#define SHARED_OPTIONS (2 * OPTION_BIT(HELP) - 1)

typedef struct {
    const char *name;
    char short_name;
    const char *value_name, *help;
} OptionDecl;

extern const OptionDecl option_decls[OPTION_COUNT];

#define REPEATED_OPTIONS (OPTION_BIT(METRIC) | OPTION_BIT(TOLERANCE))

typedef struct {
    OptionId id;
    const char *value;
} OptionUse;

typedef struct {
    VEC(OptionUse) repeated;
    const char *given[OPTION_COUNT]; /* as typed; "" for a switch; NULL if absent */
    OutputFormat format;
    uint16_t port;
    LoadRequest load;
    AnalysisContext context; /* with no trace yet; `limit` is 0 unless given */
} Options;

/* Reads the words after the command. `own` is what the command takes beside the shared options. If it `takes_command`,
 * options end at the first other word. */
Status options_parse(Arena *arena, const char *command, OptionSet own, bool takes_command, char *const *words,
                     Options *options, Error *error);

/* Reads the values again, after `given` has been changed. */
Status options_read(Arena *arena, Options *options, Error *error);

/* For the options of one command. Each leaves its result alone if the option is absent, and else fills it or the error.
 */
bool options_read_count(const Options *options, OptionId id, size_t most, size_t *count, Error *error);
bool options_read_length(const Options *options, OptionId id, int64_t *ns, Error *error);
bool options_read_size(const Options *options, OptionId id, size_t *size_bytes, Error *error);

/* Finds a word among choices written `a|b|c`. */
Status options_choose(const char *option, const char *choices, const char *word, unsigned *index, Error *error);
