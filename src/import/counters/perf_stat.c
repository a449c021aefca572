/* `perf stat -I`, with `-x SEP` or `-j`: a line for each interval, scope and event. Values are already scaled up for
 * the time in which the counter did not have the hardware. */
#include <stdlib.h>
#include <time.h>

#include "base/system.h"
#include "base/units.h"
#include "decode/json_tree.h"
#include "import/counters/counters.h"
#include "import/counters/log.h"

static const char digits[] = "0123456789";

/* A line of either form. Its texts are never NULL. */
typedef struct {
    const char *stamp, *scope, *value, *unit, *event, *run_time, *percent;
} Line;

typedef struct {
    Log log;
    char separator;
    int64_t start_ns, end_ns; /* of the interval in hand */
    size_t longest_tail;      /* the most fields that a line has had after its event, up to 3 */
    Arena *scratch;           /* for one line */
    void **json;
} Reader;

/* The length of a stamp at the start of the text, or 0. */
static size_t stamp_size(const char *text, size_t least_decimals) {
    size_t whole = strspn(text, digits),
           decimals = whole && text[whole] && strchr(".,", text[whole]) ? strspn(text + whole + 1, digits) : 0;
    return whole <= 9 && decimals >= least_decimals && decimals <= 9 ? whole + 1 + decimals : 0;
}

static bool is_reading(const char *line) {
    if (*line == '{') return strstr(line, "interval:") && strstr(line, "counter-value:");
    size_t size = stamp_size(line, 6);
    return size > 0 && line[size] && strchr(",;\t|:", line[size]) && strchr(line + size + 1, line[size]);
}

bool perf_stat_probe(Bytes bytes) { return log_probe(bytes, is_reading); }

static bool is_place(const char *text, char letter) { return text[0] == letter && text[1] && strchr(digits, text[1]); }

static bool is_value(const char *text) { return *text == '<' || (*text && log_number(text, &(double){0})); }

/* Counters outside the cores are printed on one CPU of each socket, and are not that CPU's own. */
static void reading_widen(Trace *trace, Reading *at, const char *event, const char *scope) {
    static const char *const shared[] = {"imc",    "cha/",   "cha_",   "uncore",  "unc_",      "UNC_",
                                         "power/", "amd_df", "amd_l3", "amd_umc", "cstate_pkg"};
    if (at->scope != COUNTED_CPU) return;
    if (strcmp(event, "duration_time") == 0) at->scope = COUNTED_MACHINE;
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (text_starts_with(event, shared[i])) at->scope = COUNTED_SOCKET, at->place = trace_intern(trace, scope);
    if (at->scope != COUNTED_CPU) at->cpu = NULL_U16;
}

static bool scope_read(Reader *reader, const char *scope, Reading *at) {
    Trace *trace = reader->log.pass->trace;
    const char *dash = strrchr(scope, '-');
    *at = reading_at(reader->end_ns, reader->end_ns - reader->start_ns, COUNTED_MACHINE, 0);
    if (text_starts_with(scope, "CPU") && scope[3] && !scope[3 + strspn(scope + 3, digits)]) {
        *at = reading_at(at->end_ns, at->dur, COUNTED_CPU, strtoul(scope + 3, NULL, 10));
    } else if (dash && dash[1] && !dash[1 + strspn(dash + 1, digits)]) {
        at->scope = COUNTED_THREAD;
        at->tid = strtoll(dash + 1, NULL, 10);
        at->place = strings_add(&trace->strings, (Bytes){(const uint8_t *)scope, (size_t)(dash - scope)});
    } else if (is_place(scope, 'S') || is_place(scope, 'N')) {
        at->scope = *scope == 'N' ? COUNTED_NODE : !dash ? COUNTED_SOCKET : dash[1] == 'D' ? COUNTED_DIE : COUNTED_CORE;
        at->place = trace_intern(trace, scope);
    }
    return *scope == '\0' || at->scope != COUNTED_MACHINE;
}

static Status line_add(Reader *reader, const Line *line) {
    Log *log = &reader->log;
    char *stamp = text_format(reader->scratch, "%ss", line->stamp), *comma = strchr(stamp, ',');
    if (comma) *comma = '.';
    int64_t ns;
    double value = NAN, run_time, percent;
    if (!parse_dur(bytes_of(stamp), &ns) || ns > INT64_MAX / 8)
        return log_reject(log, "'%s' is not a time in seconds", line->stamp);
    if (ns < reader->end_ns)
        return log_reject(log, "the time steps back, as it does when runs are appended; split the file there");
    if (ns > reader->end_ns) reader->start_ns = reader->end_ns, reader->end_ns = ns;
    Reading at;
    if (!scope_read(reader, line->scope, &at))
        return log_reject(log, "'%s' is no CPU, core, socket, node or thread", line->scope);
    if (!*line->event || (*line->value != '<' && !log_number(line->value, &value)) ||
        !log_number(line->run_time, &run_time) || !log_number(line->percent, &percent) || percent > 100.5 ||
        is_value(line->event) || is_value(line->unit))
        return log_reject(
            log, "is not a value, a unit, an event, a run time and a percentage%s",
            reader->separator == ',' ? "; if commas are also its decimal points, record with -x ';' or LC_ALL=C" : "");
    if (strcmp(line->value, "<not counted>") == 0 && run_time == 0 && percent == 100) value = 0; /* the task slept */
    at.unit = *line->unit ? trace_intern(log->pass->trace, line->unit) : STR_NULL;
    at.coverage = percent / 100;
    reading_widen(log->pass->trace, &at, line->event, line->scope);
    log_add(log, at, line->event, value);
    return STATUS_OK;
}

static size_t slash_count(const char *text) {
    size_t count = 0;
    for (; (text = strchr(text, '/')); text++) count++;
    return count;
}

static Status separated_read(Reader *reader) {
    Log *log = &reader->log;
    const char *start = log->line + strspn(log->line, "\" "), *after = start + stamp_size(start, 1);
    if (!reader->separator) reader->separator = after[strspn(after, "\" ")];
    log_split(log, reader->separator ? reader->separator : ',');
    Line line = {log_field(log, 0), ""};
    size_t next = 1;
    if (*log_field(log, next) && !is_value(log_field(log, next))) line.scope = log_field(log, next++);
    if ((is_place(line.scope, 'S') || is_place(line.scope, 'N')) && is_value(log_field(log, next + 1)))
        next++; /* its CPUs */
    line.value = log_field(log, next++);
    line.unit = log_field(log, next++);
    line.event = log_field(log, next++);
    Text event = {.arena = reader->scratch};
    text_add(&event, line.event);
    for (size_t slashes = slash_count(line.event); slashes % 2 && next < log->fields.count; next++) {
        text_addf(&event, "%c%s", reader->separator, log_field(log, next));
        slashes += slash_count(log_field(log, next));
    }
    line.event = text_string(&event);
    if (*log_field(log, next) && !is_value(log_field(log, next))) /* a cgroup */
        line.event = text_format(reader->scratch, "%s %s", line.event, log_field(log, next++));
    if (text_ends_with(log_field(log, next), "%")) next++; /* the variance over runs */
    line.run_time = log_field(log, next);
    line.percent = log_field(log, next + 1);
    size_t tail = MIN(log->fields.count - MIN(next, log->fields.count), 3);
    if (log->unended && (tail < reader->longest_tail || !*line.event)) return log_reject(log, "is cut short");
    if (!*line.value && !*line.event && log->fields.count > 4) return STATUS_OK; /* only a further metric */
    reader->longest_tail = MAX(reader->longest_tail, tail);
    return line_add(reader, &line);
}

static const char *json_text(Reader *reader, const char *key) {
    const json_t *value = json_object_get(*reader->json, key);
    if (json_is_number(value)) return text_format(reader->scratch, "%.9f", json_number_value(value));
    return json_is_string(value) ? json_string_value(value) : "";
}

static Status json_read(Reader *reader) {
    static const char *const scopes[] = {"thread", "core", "die", "socket", "node"};
    Log *log = &reader->log;
    json_error_t fault;
    reader->json = json_tree_hold(reader->scratch);
    if (!(*reader->json = json_loads(log->line, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &fault)))
        return log_reject(log, "is not JSON (%s); mend or remove the line, or record with LC_ALL=C", fault.text);
    Line line = {json_text(reader, "interval"),      "",
                 json_text(reader, "counter-value"), json_text(reader, "unit"),
                 json_text(reader, "event"),         json_text(reader, "event-runtime"),
                 json_text(reader, "pcnt-running")};
    if (!*line.stamp || (!*line.value && !*line.event)) return STATUS_OK; /* a grand total, or a further metric */
    if (*json_text(reader, "cpu"))
        line.scope = text_format(reader->scratch, "CPU%ld", strtol(json_text(reader, "cpu"), NULL, 10));
    for (size_t i = 0; i < COUNT_OF(scopes) && !*line.scope; i++) line.scope = json_text(reader, scopes[i]);
    return line_add(reader, &line);
}

static void comment_read(Log *log) {
    struct tm parts = {0};
    if (strptime(log->line, "# started on %a %b %d %H:%M:%S %Y", &parts) &&
        (!system_utc_to_ns(
             (int[]){parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec},
             &log->start_local_ns) ||
         log->start_local_ns < 0))
        log->start_local_ns = NULL_INT;
}

Status perf_stat_read(Pass *pass, Error *error) {
    Reader reader = {0};
    Log *log = &reader.log;
    log_open(log, pass, error);
    Status status = STATUS_OK;
    while (status == STATUS_OK && log_next_line(log)) {
        const char *start = log->line + strspn(log->line, "\" ");
        reader.scratch = arena_new(pass->arena);
        if (*start == '#')
            comment_read(log);
        else if (*start == '{')
            status = json_read(&reader);
        else if (stamp_size(start, 1) > 0 || (log->unended && strchr(digits, *start)))
            status = separated_read(&reader);
        else
            log->skipped +=
                !text_starts_with(start, "summary"); /* the program's own output, when both go to one file */
        arena_free(reader.scratch);
    }
    return status == STATUS_OK ? log_close(log) : status;
}
