/* A baseline as JSON, for people to read, edit and keep in git. */
#include <stdlib.h>

#include "analysis/compare/baseline.h"
#include "analysis/compare/tolerance.h"
#include "analysis/value_text.h"
#include "base/lines.h"
#include "decode/encoding/json_tree.h"

enum { VERSION = 2 };

#define FORMAT "weft-baseline"

bool baseline_probe(Bytes file) { return file.size < LIMIT_BASELINE_BYTES && bytes_find(file, "\"" FORMAT "\""); }

typedef struct {
    Baseline *baseline;
    Bytes text;
    const char *path;
    Error *error;
    const char *within; /* the key of the object being read, or NULL */
} Reader;

/* The library keeps no places, so the key is sought again. */
static size_t line_of(const Reader *reader, const char *key) {
    const uint8_t *at = reader->text.at, *end = at + reader->text.size;
    const char *const keys[] = {reader->within, key};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const uint8_t *found =
            keys[i] ? bytes_find(bytes_between(at, end), text_format(reader->baseline->arena, "\"%s\"", keys[i]))
                    : NULL;
        if (found) at = found;
    }
    size_t line = 1;
    for (const uint8_t *byte = reader->text.at; byte < at; byte++) line += *byte == '\n';
    return line;
}

/* These return false after filling in the error. */
static bool fail_key(const Reader *reader, const json_t *object, const char *key, const char *wanted) {
    bool is_absent = !json_object_get(object, key);
    error_set(reader->error, STATUS_INPUT, "%s: line %zu: \"%s\"%s%s %s %s; mend it, or make the baseline anew",
              reader->path, line_of(reader, is_absent ? NULL : key), key, reader->within ? " of " : "",
              reader->within ? reader->within : "", is_absent ? "is missing, and must be" : "must be", wanted);
    return false;
}

static const char *text_of(const Reader *reader, const json_t *value) {
    return json_is_string(value) ? arena_copy(reader->baseline->arena, bytes_of(json_string_value(value))) : NULL;
}

static bool text_read(const Reader *reader, const json_t *object, const char *key, const char **text) {
    return (*text = text_of(reader, json_object_get(object, key))) || fail_key(reader, object, key, "text");
}

static bool number_read(const Reader *reader, const json_t *object, const char *key, double *number) {
    const json_t *value = json_object_get(object, key);
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    return json_is_number(value) || fail_key(reader, object, key, "a number");
}

/* One that differs from the computed one is the user's. */
static bool tolerance_read(const Reader *reader, const json_t *object, Metric *metric) {
    const json_t *value = json_object_get(object, "tolerance");
    if (json_is_number(value) && json_number_value(value) >= 0) {
        double amount = json_number_value(value);
        metric->tolerance =
            (Tolerance){amount == metric->computed_tolerance ? TOLERANCE_COMPUTED : TOLERANCE_AMOUNT, amount};
        return true;
    }
    return (json_is_string(value) && tolerance_parse(json_string_value(value), metric->unit, &metric->tolerance)) ||
           fail_key(reader, object, "tolerance",
                    "a number from 0 up, a share such as \"5%\", for a time one such as \"2ms\", \"auto\" or \"off\"");
}

static bool values_read(const Reader *reader, const json_t *object, Metric *metric) {
    const json_t *values = json_object_get(object, "values");
    bool is_valid = json_array_size(values) == reader->baseline->runs.count;
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        is_valid &= json_is_number(value) || json_is_null(value);
        *VEC_ADD(reader->baseline->arena, &metric->values) = json_is_number(value) ? json_number_value(value) : NAN;
    }
    return (is_valid && isfinite(runs_mean(metric->values.at, metric->values.count))) ||
           fail_key(reader, object, "values", "a number or null for each run");
}

static bool metric_read(Reader *reader, const char *name, const json_t *object) {
    Metric metric = {reader->within = arena_copy(reader->baseline->arena, bytes_of(name))};
    const char *unit, *direction;
    if (!text_read(reader, object, "unit", &unit) || !text_read(reader, object, "direction", &direction)) return false;
    metric.unit = unit_named(unit);
    metric.higher_is_better = strcmp(direction, "higher") == 0;
    if (strcmp(unit_name(metric.unit), unit) != 0)
        return fail_key(reader, object, "unit", "\"ns\", \"bytes\", \"count\" or \"number\"");
    if (!metric.higher_is_better && strcmp(direction, "lower") != 0)
        return fail_key(reader, object, "direction", "\"lower\" or \"higher\"");
    if (((json_object_get(object, "sql") || !metric_decl(name)) && !text_read(reader, object, "sql", &metric.sql)) ||
        !number_read(reader, object, "mean", &metric.mean) ||
        !number_read(reader, object, "tolerance_computed", &metric.computed_tolerance) ||
        !tolerance_read(reader, object, &metric) || !values_read(reader, object, &metric))
        return false;
    *VEC_ADD(reader->baseline->arena, &reader->baseline->metrics) = metric;
    reader->within = NULL;
    return true;
}

static bool runs_read(Reader *reader, const json_t *root) {
    const json_t *runs = json_object_get(root, "runs");
    if (json_array_size(runs) == 0) return fail_key(reader, root, "runs", "an array of one run or more");
    reader->within = "runs";
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i), *lost = json_object_get(run, "lost_events");
        BaselineRun *added = VEC_ADD(reader->baseline->arena, &reader->baseline->runs);
        if (!text_read(reader, run, "trace", &added->trace)) return false;
        if (!json_is_integer(lost) || (added->lost_events = json_integer_value(lost)) < 0)
            return fail_key(reader, run, "lost_events", "a count");
    }
    reader->within = NULL;
    return true;
}

static bool modules_read(const Reader *reader, const json_t *root) {
    Baseline *baseline = reader->baseline;
    const json_t *modules = json_object_get(root, "modules");
    baseline->ignores_modules = json_is_string(modules) && strcmp(json_string_value(modules), "off") == 0;
    bool is_valid = json_is_array(modules) || baseline->ignores_modules;
    for (size_t i = 0; i < json_array_size(modules) && is_valid; i++)
        is_valid =
            (*VEC_ADD(baseline->arena, &baseline->modules) = text_of(reader, json_array_get(modules, i))) != NULL;
    if (is_valid) names_settle(&baseline->modules);
    return is_valid || fail_key(reader, root, "modules", "an array of file names, or \"off\"");
}

/* Version 1 has none. */
static bool costs_read(Reader *reader, const json_t *root) {
    enum { MOST_FUNCTIONS = 1000 };
    Arena *arena = reader->baseline->arena;
    json_t *functions = json_object_get(root, "functions"), *value;
    if (!functions) return true;
    reader->within = "functions";
    Costs costs = {.runs = json_integer_value(json_object_get(functions, "runs"))};
    if (costs.runs < 1 || costs.runs > (int64_t)reader->baseline->runs.count)
        return fail_key(reader, functions, "runs", "the number of runs that they are from");
    for (CostKind kind = 0; kind < COST_COUNT; kind++) {
        json_t *amounts = json_object_get(functions, cost_decls[kind].name);
        bool is_valid = !amounts || (json_is_object(amounts) && json_object_size(amounts) <= MOST_FUNCTIONS);
        const char *name;
        json_object_foreach(amounts, name, value) {
            is_valid &= json_is_number(value) && json_number_value(value) >= 0;
            *VEC_ADD(arena, &costs.kinds[kind]) =
                (FunctionCost){arena_copy(arena, bytes_of(name)), json_number_value(value)};
        }
        if (!is_valid)
            return fail_key(reader, functions, cost_decls[kind].name,
                            "an object with an amount for each of up to 1000 functions");
    }
    costs_merge(arena, &reader->baseline->costs, &costs);
    reader->within = NULL;
    return true;
}

static bool root_read(Reader *reader, json_t *root) {
    Baseline *baseline = reader->baseline;
    const char *format = text_of(reader, json_object_get(root, "format")), *key;
    json_t *version = json_object_get(root, "version"), *metrics = json_object_get(root, "metrics"),
           *settings = json_object_get(root, "options"), *value;
    if (!format || strcmp(format, FORMAT) != 0) return fail_key(reader, root, "format", "\"" FORMAT "\"");
    if (json_integer_value(version) < 1) return fail_key(reader, root, "version", "a whole number from 1 up");
    if (json_integer_value(version) > VERSION) {
        error_set(reader->error, STATUS_INPUT,
                  "%s: line %zu: it is a baseline of version %lld, and this Weft reads up to %d; use a newer Weft",
                  reader->path, line_of(reader, "version"), json_integer_value(version), VERSION);
        return false;
    }
    if (!text_read(reader, root, "name", &baseline->name) || !text_read(reader, root, "os", &baseline->os) ||
        !text_read(reader, root, "arch", &baseline->arch) || !runs_read(reader, root) || !modules_read(reader, root) ||
        !costs_read(reader, root))
        return false;
    if (!json_is_object(metrics) || !json_is_object(settings))
        return fail_key(reader, root, json_is_object(metrics) ? "options" : "metrics", "an object");
    json_object_foreach(settings, key, value) {
        Setting *setting = VEC_ADD(baseline->arena, &baseline->settings);
        setting->name = arena_copy(baseline->arena, bytes_of(key));
        if (!text_read(reader, settings, key, &setting->value)) return false;
    }
    json_object_foreach(metrics, key, value) {
        if (!metric_read(reader, key, value)) return false;
    }
    return true;
}

Status baseline_read(Baseline *baseline, Bytes file, const char *path, Error *error) {
    if (file.size >= LIMIT_BASELINE_BYTES)
        return error_set(error, STATUS_INPUT, "%s: is too large to be a baseline; `weft baseline` makes one of traces",
                         path);
    Text text = {.arena = baseline->arena};
    text_add_file(&text, file);
    Reader reader = {baseline, bytes_of(text_string(&text)), path, error};
    json_error_t fault;
    void **root = json_tree_hold(baseline->arena);
    if ((*root = json_loadb(text.at, text.size, JSON_REJECT_DUPLICATES, &fault)))
        return root_read(&reader, *root) ? STATUS_OK : STATUS_INPUT;
    return error_set(error, STATUS_INPUT, "%s: line %d: %s; %s", path, MAX(fault.line, 1), fault.text,
                     bytes_find(reader.text, "\n<<<<<<<") ? "it has the marks of a merge conflict"
                     : baseline_probe(reader.text)        ? "mend it, or make the baseline anew"
                                                          : "is it a baseline? `weft baseline` makes one");
}

static json_t *number_json(double number) {
    return !isfinite(number)                                  ? json_null()
           : number == round(number) && fabs(number) < 0x1p62 ? json_integer((json_int_t)number)
                                                              : json_real(number);
}

/* Names of files and words from a command line may be any bytes. */
static json_t *text_json(Arena *arena, const char *text) {
    Text valid = {.arena = arena};
    text_add_utf8(&valid, bytes_of(text));
    return json_string(text_string(&valid));
}

static json_t *metric_json(Arena *arena, const Metric *metric) {
    json_t *values = json_array(), *tolerance = metric->tolerance.kind == TOLERANCE_OFF ? json_string("off")
                                                : metric->tolerance.kind == TOLERANCE_SHARE
                                                    ? json_sprintf("%.10g%%", metric->tolerance.amount * 100)
                                                    : number_json(metric_tolerance(metric));
    for (size_t i = 0; i < metric->values.count; i++) json_array_append_new(values, number_json(metric->values.at[i]));
    return json_pack("{ss so so* so so ss so}", "direction", metric->higher_is_better ? "higher" : "lower", "mean",
                     number_json(metric->mean), "sql", metric->sql ? text_json(arena, metric->sql) : NULL, "tolerance",
                     tolerance, "tolerance_computed", number_json(metric->computed_tolerance), "unit",
                     unit_name(metric->unit), "values", values);
}

static json_t *costs_json(Arena *arena, const Costs *costs) {
    json_t *kinds = json_pack("{sI}", "runs", (json_int_t)costs->runs);
    for (CostKind kind = 0; kind < COST_COUNT; kind++) {
        if (costs->kinds[kind].count == 0) continue;
        json_t *amounts = json_object();
        if (json_object_set_new(kinds, cost_decls[kind].name, amounts) != 0) break;
        VEC_EACH(const FunctionCost, cost, costs->kinds[kind]) {
            Text valid = {.arena = arena};
            text_add_utf8(&valid, bytes_of(cost->name));
            json_object_set_new(amounts, text_string(&valid), number_json(cost->amount));
        }
    }
    return kinds;
}

static int piece_write(const char *piece, size_t size, void *text) {
    text_add_bytes(text, (Bytes){(const uint8_t *)piece, size});
    return 0;
}

void baseline_write(const Baseline *baseline, Text *text) {
    Arena *arena = text->arena;
    void **root = json_tree_hold(arena);
    json_t *metrics = json_object(), *settings = json_object(), *runs = json_array(),
           *modules = baseline->ignores_modules ? json_string("off") : json_array();
    double lost_events = 0;
    for (size_t i = 0; i < baseline->runs.count; i++) lost_events += (double)baseline->runs.at[i].lost_events;
    *root = json_pack("{so ss so so so so so so so si}", "arch", text_json(arena, baseline->arch), "format", FORMAT,
                      "lost_events", number_json(lost_events), "metrics", metrics, "modules", modules, "name",
                      text_json(arena, baseline->name), "options", settings, "os", text_json(arena, baseline->os),
                      "runs", runs, "version", VERSION);
    int failed = *root == NULL || (baseline->costs.runs > 0 &&
                                   json_object_set_new(*root, "functions", costs_json(arena, &baseline->costs)));
    for (size_t i = 0; i < baseline->metrics.count && !failed; i++)
        failed =
            json_object_set_new(metrics, baseline->metrics.at[i].name, metric_json(arena, &baseline->metrics.at[i]));
    for (size_t i = 0; i < baseline->modules.count && !baseline->ignores_modules && !failed; i++)
        failed = json_array_append_new(modules, text_json(arena, baseline->modules.at[i]));
    for (size_t i = 0; i < baseline->settings.count && !failed; i++)
        failed = json_object_set_new(settings, baseline->settings.at[i].name,
                                     text_json(arena, baseline->settings.at[i].value));
    for (size_t i = 0; i < baseline->runs.count && !failed; i++)
        failed = json_array_append_new(runs,
                                       json_pack("{sI so}", "lost_events", (json_int_t)baseline->runs.at[i].lost_events,
                                                 "trace", text_json(arena, baseline->runs.at[i].trace)));
    if (failed ||
        json_dump_callback(*root, piece_write, text, JSON_INDENT(2) | JSON_SORT_KEYS | JSON_REAL_PRECISION(15)) != 0)
        guard_raise_exhausted();
    text_add_char(text, '\n');
}
