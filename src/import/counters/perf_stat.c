/* `perf stat`, as a table, as CSV or as JSON: a line for each scope and event, and with `-I` for each interval. Values
 * are already scaled up for the time in which the counter did not have the hardware. perf writes to its standard error,
 * so the program's own output may lie anywhere among the lines. */
#include <ctype.h>
#include <stdlib.h>

#include "base/lines.h"
#include "base/number.h"
#include "base/units.h"
#include "decode/encoding/json_tree.h"
#include "import/counters/counters.h"
#include "import/counters/perf_stat_line.h"
#include "os/clock.h"

static const char table_start[] = "Performance counter stats", table_end[] = "seconds time elapsed";

typedef struct {
    Log log;
    char separator;
    int64_t start_ns, end_ns; /* of the interval in hand */
    size_t first_reading;     /* of that interval, or of the totals in hand */
    bool has_intervals;       /* so totals only repeat them */
    bool is_in_table;         /* of totals */
    int64_t run_dur;          /* of the totals in hand, as far as they tell it; NULL_INT until then */
    IndexVec uncounted;       /* readings that may be zero; see uncounted_settle() */
    size_t longest_tail;      /* the most fields that a line has had after its event, up to 3 */
    Arena *scratch;           /* for one line */
    void **json;
} Reader;

static bool is_sign(const char *line) {
    if (*line == '{') return strstr(line, "counter-value:");
    size_t size = stamp_size(line, line[strspn(line, DIGITS)] == ',' ? 9 : 6);
    return (size > 0 && line[size] && strchr(",;\t|:", line[size]) && strchr(line + size + 1, line[size])) ||
           text_starts_with(line, "Performancecounterstatsfor") ||
           (strchr(DIGITS, *line) && strstr(line, "secondstimeelapsed")) ||
           (text_starts_with(line, "#time") && strstr(line, "counts") && strstr(line, "events")) ||
           (stamp_size(line, 9) == 0 && stat_total_separator(line, true));
}

/* Totals come after all that the program wrote. */
bool perf_stat_probe(Bytes bytes) {
    enum { END_BYTES = 32 << 10 };
    if (log_probe(bytes, is_sign)) return true;
    Bytes end = bytes_after(bytes, bytes.size - MIN(bytes.size, END_BYTES));
    return end.size < bytes.size && !memchr(end.at, 0, end.size) && !memchr(bytes.at, 0, END_BYTES) &&
           log_probe(end, is_sign);
}

/* Counters outside the cores are printed on one CPU of each socket, and are not that CPU's own. */
static void reading_widen(Trace *trace, CounterReading *at, const char *event, const char *scope) {
    static const char *const shared[] = {"imc",    "cha/",   "cha_",   "uncore",  "unc_",      "UNC_",
                                         "power/", "amd_df", "amd_l3", "amd_umc", "cstate_pkg"};
    if (at->scope != COUNTED_CPU) return;
    if (strcmp(event, "duration_time") == 0) at->scope = COUNTED_MACHINE;
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (text_starts_with(event, shared[i])) at->scope = COUNTED_SOCKET, at->place = trace_intern(trace, scope);
    if (at->scope != COUNTED_CPU) at->cpu = NULL_U16;
}

static bool scope_read(Reader *reader, const char *scope, CounterReading *at) {
    Trace *trace = reader->log.pass->trace;
    const char *dash = strrchr(scope, '-');
    *at = reading_at(reader->end_ns, reader->end_ns - reader->start_ns, COUNTED_MACHINE, 0);
    if (text_starts_with(scope, "CPU") && scope[3] && !scope[3 + strspn(scope + 3, DIGITS)]) {
        *at = reading_at(at->end_ns, at->dur, COUNTED_CPU, strtoull(scope + 3, NULL, 10));
    } else if (dash && dash[1] && !dash[1 + strspn(dash + 1, DIGITS)]) {
        at->scope = COUNTED_THREAD;
        at->tid = strtoll(dash + 1, NULL, 10);
        at->place = strings_add(&trace->strings, (Bytes){(const uint8_t *)scope, (size_t)(dash - scope)});
    } else if (is_cpu_group(scope)) {
        at->scope = *scope == 'N' ? COUNTED_NODE : !dash ? COUNTED_SOCKET : dash[1] == 'D' ? COUNTED_DIE : COUNTED_CORE;
        at->place = trace_intern(trace, scope);
    }
    return *scope == '\0' || at->scope != COUNTED_MACHINE;
}

/* The table shows `<not counted>` with no coverage both for a task that slept throughout and, in older versions, for a
 * counter that never had the hardware. It was the first, and a true zero, if nothing else of that scope was counted. */
static void uncounted_settle(Reader *reader) {
    Log *log = &reader->log;
    if (reader->uncounted.count == 0) return;
    Arena *scratch = arena_new(log->pass->arena);
    Map counted = {scratch};
    for (const CounterReading *at = log->readings.at + reader->first_reading;
         at < log->readings.at + log->readings.count; at++)
        if (at->value > 0 && !text_ends_with(trace_text(log->pass->trace, at->name), "_time"))
            *map_at(&counted, at->place, pair_key(at->cpu, (uint32_t)at->tid)) = 0;
    for (size_t i = 0; i < reader->uncounted.count; i++) {
        CounterReading *at = &log->readings.at[reader->uncounted.at[i]];
        if (map_get(&counted, at->place, pair_key(at->cpu, (uint32_t)at->tid)) == NONE)
            at->value = 0;
        else
            at->coverage = NAN;
    }
    reader->uncounted.count = 0;
    arena_free(scratch);
}

/* Ends the interval or the totals in hand. The totals of several runs are put one after another. */
static void readings_finish(Reader *reader) {
    Log *log = &reader->log;
    uncounted_settle(reader);
    if (!reader->has_intervals && reader->first_reading < log->readings.count) {
        reader->end_ns = MIN(reader->end_ns + int_or(reader->run_dur, 0), INT64_MAX / 8);
        for (size_t i = reader->first_reading; i < log->readings.count; i++)
            log->readings.at[i].end_ns = reader->end_ns, log->readings.at[i].dur = reader->run_dur;
    }
    reader->first_reading = log->readings.count;
    reader->run_dur = NULL_INT;
}

/* NULL_INT if it is none. */
static int64_t seconds_parse(Reader *reader, const char *text) {
    char *seconds = text_format(reader->scratch, "%ss", text), *comma = strchr(seconds, ',');
    if (comma) *comma = '.';
    int64_t ns;
    return parse_dur(bytes_of(seconds), &ns) && ns >= 0 && ns <= INT64_MAX / 8 ? ns : NULL_INT;
}

/* CSV and JSON do not say how long the run took. One event counts just that; else it follows from a clock and the CPUs
 * that perf says it used, to the three decimals that those have. */
static void run_dur_note(Reader *reader, const StatLine *line, double value) {
    double cpus, ns = NAN;
    if (text_starts_with(line->event, "duration_time"))
        ns = value;
    else if (reader->run_dur == NULL_INT && strcmp(line->unit, "msec") == 0 && log_number(line->cpus_utilized, &cpus) &&
             cpus >= 0.1)
        ns = value * NS_PER_MS / cpus;
    if (ns > 0 && ns < 1e17) reader->run_dur = llround(ns);
}

static Status line_add(Reader *reader, const StatLine *line) {
    Log *log = &reader->log;
    if (!*line->stamp && reader->has_intervals) return STATUS_OK;
    if (*line->stamp) {
        int64_t ns = seconds_parse(reader, line->stamp);
        if (ns == NULL_INT) return log_reject(log, "'%s' is not a time in seconds", line->stamp);
        if (ns != reader->end_ns || !reader->has_intervals) readings_finish(reader);
        if (ns < reader->end_ns)
            return log_reject(log, "the time steps back, as it does when runs are appended; split the file there");
        if (ns > reader->end_ns) reader->start_ns = reader->end_ns, reader->end_ns = ns;
        reader->has_intervals = true;
    }
    CounterReading at;
    double value = NAN, run_time, percent;
    if (!scope_read(reader, line->scope, &at))
        return log_reject(log, "'%s' is no CPU, core, socket, node or thread", line->scope);
    if (!*line->event || (*line->value != '<' && !log_number(line->value, &value)) ||
        !log_number(line->run_time, &run_time) || !log_number(line->percent, &percent) || percent > 100.5 ||
        is_stat_value(line->event) || is_stat_value(line->unit))
        return log_reject(
            log, "is not a value, a unit, an event, a run time and a percentage%s",
            reader->separator == ',' ? "; if commas are also its decimal points, record with -x ';' or LC_ALL=C" : "");
    if (strcmp(line->value, "<not counted>") == 0 && percent == 100) {
        if (run_time == 0) value = 0; /* the task slept */
        if (isnan(run_time)) *VEC_ADD(log->pass->arena, &reader->uncounted) = (uint32_t)log->readings.count;
    }
    at.unit = *line->unit ? trace_intern(log->pass->trace, line->unit) : STR_NULL;
    at.coverage = percent / 100;
    reading_widen(log->pass->trace, &at, line->event, line->scope);
    if (!*line->stamp) run_dur_note(reader, line, value);
    log_add(log, at, line->event, value);
    return STATUS_OK;
}

static Status csv_read(Reader *reader, bool has_stamp) {
    Log *log = &reader->log;
    StatLine line;
    size_t tail;
    bool has_count = stat_csv_parse(reader->scratch, log, reader->separator, has_stamp, &line, &tail);
    if (log->unended && (tail < reader->longest_tail || !*line.event)) return log_reject(log, "is cut short");
    if (!has_count) return STATUS_OK;
    reader->longest_tail = MAX(reader->longest_tail, tail);
    return line_add(reader, &line);
}

static const char *json_text(Reader *reader, const char *key) {
    const json_t *value = json_object_get(*reader->json, key);
    if (json_is_number(value)) return text_format(reader->scratch, "%.9f", json_number_value(value));
    return json_is_string(value) ? json_string_value(value) : "";
}

static Status json_read(Reader *reader) {
    static const char *const scopes[] = {"thread", "core", "cache", "cluster", "die", "socket", "node"};
    Log *log = &reader->log;
    json_error_t fault;
    reader->json = json_tree_hold(reader->scratch);
    if (!(*reader->json = json_loads(log->line, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &fault)))
        return log_reject(log, "is not JSON (%s); mend or remove the line, or record with LC_ALL=C", fault.text);
    StatLine line = {json_text(reader, "interval"),      "",
                     json_text(reader, "counter-value"), json_text(reader, "unit"),
                     json_text(reader, "event"),         json_text(reader, "event-runtime"),
                     json_text(reader, "pcnt-running"),  ""};
    if (!*line.value && !*line.event) return STATUS_OK; /* only a further metric */
    if (text_starts_with(json_text(reader, "metric-unit"), "CPUs"))
        line.cpus_utilized = json_text(reader, "metric-value");
    if (*json_text(reader, "cgroup"))
        line.event = text_format(reader->scratch, "%s %s", line.event, json_text(reader, "cgroup"));
    if (*json_text(reader, "cpu"))
        line.scope = text_format(reader->scratch, "CPU%lld", strtoll(json_text(reader, "cpu"), NULL, 10));
    for (size_t i = 0; i < COUNT_OF(scopes) && !*line.scope; i++) line.scope = json_text(reader, scopes[i]);
    return line_add(reader, &line);
}

static bool was_read_before(const Log *log, const char *event) {
    for (size_t i = 0; i < log->readings.count; i++)
        if (strcmp(trace_text(log->pass->trace, log->readings.at[i].name), event) == 0) return true;
    return false;
}

/* Whether a line has something with a digit, then an event, and then a metric after a `#`. */
static bool has_event_and_metric(const char *line) {
    const char *metric = strstr(line, "  # ");
    Bytes before = {(const uint8_t *)line, metric ? (size_t)(metric - line) : 0}, event = word_take_last(&before);
    size_t stamp = stamp_size(line, 9);
    return event.size > 0 && islower(event.at[0]) && !is_digit(event.at[event.size - 1]) &&
           stamp + strcspn(line + stamp, DIGITS) < before.size;
}

/* A line with no count has a further metric after a `#`, or with `--table` the length of one run. */
static Status table_read(Reader *reader) {
    Log *log = &reader->log;
    StatLine line;
    bool has_count = stat_table_parse(reader->scratch, log->line, &line) && *line.event && *line.event != '(';
    if (log->unended && !strchr(log->line, '#') && !(has_count && was_read_before(log, line.event)))
        return log_reject(log, "is cut short");
    if (has_count && !is_stat_value(line.event)) return line_add(reader, &line);
    if (!strchr(log->line, '#') || has_event_and_metric(log->line))
        log_skip(log, strpbrk(log->line + stamp_size(log->line, 9), DIGITS) != NULL);
    return STATUS_OK;
}

/* `# started on Tue Mar  4 10:20:30 2025` */
static void comment_read(Reader *reader) {
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    Log *log = &reader->log;
    char month[4];
    int parts[6];
    // NOLINTNEXTLINE(cert-err34-c): the widths keep each number in range
    if (sscanf(log->line, "# started on %*s %3s %2d %2d:%2d:%2d %4d", month, &parts[2], &parts[3], &parts[4], &parts[5],
               &parts[0]) != 6 ||
        !strstr(months, month))
        return;
    parts[1] = (int)(strstr(months, month) - months) / 3 + 1;
    readings_finish(reader);
    if (log->readings.count == 0 && (!os_utc_to_ns(parts, &log->start_local_ns) || log->start_local_ns < 0))
        log->start_local_ns = NULL_INT;
}

/* The lines that start and end a table of totals, and the times under it. */
static bool table_edge_read(Reader *reader) {
    const char *line = reader->log.line;
    if (strstr(line, table_start)) {
        readings_finish(reader);
        reader->is_in_table = true;
    } else if (strstr(line, table_end)) {
        reader->run_dur = seconds_parse(
            reader, arena_copy(reader->scratch, word_take(&(Bytes){(const uint8_t *)line, strlen(line)})));
        readings_finish(reader);
        reader->is_in_table = false;
    } else {
        return text_ends_with(line, " seconds user") || text_ends_with(line, " seconds sys");
    }
    return true;
}

/* Whether a line that was not understood has a part of a reading in it, as when the program's output ran into that. */
static bool has_reading_part(const char *line) {
    for (const char *at = line; (at = strpbrk(at, ".,")); at++)
        if (at > line && strchr(DIGITS, at[-1]) && strspn(at + 1, DIGITS) == 9 && at[10] &&
            (strchr(",;\t|", at[10]) || text_starts_with(at + 10, "   ")))
            return true;
    return strstr(line, ",100.00,") || strstr(line, ";100.00;") || strstr(line, "<not ") ||
           strstr(line, "-runtime\"") || has_event_and_metric(line);
}

static Status line_read(Reader *reader) {
    Log *log = &reader->log;
    const char *start = log->line + strspn(log->line, "\" ");
    size_t separators = 0; /* a spreadsheet drops the zeros at the end of a stamp */
    for (const char *at = start; reader->separator && *at; at++) separators += *at == reader->separator;
    size_t stamp = stamp_size(start, separators >= 4 ? 1 : 6);
    char after = start[stamp + strspn(start + stamp, "\" ")], total_separator = '\0';
    bool is_separated =
             stamp > 0 && after && (reader->separator ? after == reader->separator : strchr(",;\t|:", after) != NULL),
         is_table_interval = !reader->separator && !is_separated && stamp_size(start, 9) > 0 && start[stamp] == ' ';
    if (*start == '#') {
        comment_read(reader);
    } else if (table_edge_read(reader) || (reader->has_intervals && text_starts_with(start, "summary"))) {
        return STATUS_OK;
    } else if (*start == '{' && (strstr(start, "\"counter-value\"") || strstr(start, "\"metric-") ||
                                 strstr(start, "\"interval\"") || log->unended)) {
        return json_read(reader);
    } else if (reader->is_in_table || is_table_interval) {
        return table_read(reader);
    } else if (stamp_size(start, 9) == 0 && (total_separator = stat_total_separator(start, !reader->separator))) {
        if (!reader->separator) reader->separator = total_separator;
        if (total_separator == reader->separator) return csv_read(reader, false);
        log_skip(log, has_reading_part(start));
    } else if (is_separated) {
        reader->separator = after;
        return csv_read(reader, true);
    } else if (log->unended && strchr(DIGITS, *start) && log->readings.count > reader->first_reading) {
        return log_reject(log, "is cut short");
    } else if (!reader->separator || *start != reader->separator) { /* else a further metric of a total */
        log_skip(log, has_reading_part(start));
    }
    return STATUS_OK;
}

Status perf_stat_read(Pass *pass, Error *error) {
    Reader reader = {.run_dur = NULL_INT};
    Log *log = &reader.log;
    log_open(log, pass, error);
    reader.is_in_table = !strstr(log->rest, table_start) && strstr(log->rest, table_end);
    Status status = STATUS_OK;
    while (status == STATUS_OK && log_next_line(log)) {
        reader.scratch = arena_new(pass->arena);
        status = line_read(&reader);
        arena_free(reader.scratch);
    }
    if (status != STATUS_OK) return status;
    readings_finish(&reader);
    if (log->readings.count == 0 && !log->cut_line)
        return error_set(error, STATUS_INPUT,
                         "%s: has no counts; run `perf stat` for longer, and without --null or --metric-only",
                         pass->blob->name);
    if (reader.is_in_table && !log->cut_line) pass_note(pass, HEALTH_TRUNCATED, 1, "its table has no last line");
    return log_close(log);
}
