#include "import/counters/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "model/clock.h"
#include "model/readings.h"
#include "model/scope.h"
#include "model/threads.h"

static char *decode(Arena *arena, Bytes bytes) {
    Text text = {.arena = arena};
    text_add_file(&text, bytes);
    for (size_t i = 0; i < text.size; i++)
        if (text.at[i] == '\0' || text.at[i] == '\x1a') text.at[i] = ' ';
    return (char *)text_string(&text);
}

void log_open(Log *log, Pass *pass, Error *error) {
    *log = (Log){pass, error, decode(pass->arena, pass->blob->bytes), .start_local_ns = NULL_INT};
    pass_release(pass);
}

static char *trim(char *text, char *end) {
    while (end > text && end[-1] == ' ') end--;
    *end = '\0';
    return text + strspn(text, " ");
}

/* A spreadsheet that goes by another separator takes each line for one cell, and may save it in quotes. */
static char *unquote_whole(char *line) {
    char *closing = *line == '"' ? strchr(line + 1, '"') : NULL;
    return closing && !closing[1] ? trim(line + 1, closing) : line;
}

bool log_next_line(Log *log) {
    while (*log->rest) {
        char *start = log->rest, *end = start + strcspn(start, "\r\n");
        log->unended = *end == '\0';
        log->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : !log->unended);
        log->line_number++;
        log->line = unquote_whole(trim(start, end));
        if (log->line[strspn(log->line, " \t,;\"")]) return true;
    }
    return false;
}

size_t log_split(Log *log, char separator) {
    size_t filled = log->fields.count = 0;
    for (char *at = log->line, *next; at; at = next) {
        at += strspn(at, separator == '\t' ? " " : " \t");
        char *closing = *at == '"' ? strchr(at + 1, '"') : NULL, *end = closing ? closing : at;
        end += strcspn(end, (char[]){separator, '\0'});
        next = *end ? end + 1 : NULL;
        char *field = *VEC_ADD(log->pass->arena, &log->fields) = closing ? trim(at + 1, closing) : trim(at, end);
        if (*field) filled = log->fields.count;
    }
    return filled;
}

bool log_number(const char *text, double *number) {
    static const char *const missing[] = {"",     "N/A",       "NA",      "#N/A",   "-",
                                          "null", "-nan(ind)", "-1.#IND", "1.#INF", "1.#QNAN"};
    char copy[64], *end;
    *number = NAN;
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (strcasecmp(text, missing[i]) == 0) return true;
    if (strlen(text) >= sizeof copy) return false;
    memcpy(copy, text, strlen(text) + 1);
    char *comma = strchr(copy, ',');
    if (comma) *comma = '.';
    double read = strtod(copy, &end);
    if (isfinite(read)) *number = read;
    return end != copy && (*end == '\0' || strcmp(end, "%") == 0);
}

void log_add(Log *log, CounterReading reading, const char *name, double value) {
    reading.name = trace_intern(log->pass->trace, name);
    reading.value = isfinite(value) ? value : NAN;
    *VEC_ADD(log->pass->arena, &log->readings) = reading;
}

void log_skip(Log *log, bool may_be_data) {
    if (may_be_data && log->skipped_data++ == 0) log->first_skipped_line = log->line_number;
    log->skipped_text += !may_be_data;
}

bool log_has_numbers(const Log *log) {
    size_t count = 0;
    double number;
    for (size_t i = 0; i < log->fields.count; i++) count += log_number(log->fields.at[i], &number) && !isnan(number);
    return count * 2 >= log->fields.count && log->fields.count > 1;
}

Status log_reject(Log *log, const char *format, ...) {
    if (log->unended) {
        log->cut_line = log->line_number;
        return STATUS_OK;
    }
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(log->error, STATUS_INPUT, "%s: line %zu: %s", log->pass->blob->name, log->line_number, cause);
}

static Span log_span(const Log *log) {
    Span span = SPAN_UNSEEN;
    for (const CounterReading *reading = log->readings.at; reading < log->readings.at + log->readings.count; reading++)
        span = span_join(span, (Span){reading->end_ns - int_or(reading->dur, 0), reading->end_ns});
    return span;
}

/* What takes the log's times to the trace's, if the machine's local time was `utc_offset` ahead of UTC. */
static int64_t offset_by_wall(const Log *log, Span own, int64_t utc_offset) {
    const SourceTable *sources = &log->pass->trace->source;
    int64_t local_ns = sources->wall_start_ts[0] + utc_offset,
            zero_ns = log->clock == LOG_SINCE_START ? log->start_local_ns : 0;
    if (log->clock == LOG_TIME_OF_DAY) zero_ns = (local_ns - own.start_ts + NS_PER_DAY / 2) / NS_PER_DAY * NS_PER_DAY;
    return sources->start_ts[0] + (zero_ns - local_ns);
}

static bool spans_meet(Span own, int64_t offset, Span trace) {
    return own.start_ts + offset <= trace.end_ts && own.end_ts + offset >= trace.start_ts;
}

/* By wall time where both have it; else the log is taken to start with the trace. */
static int64_t log_align(const Log *log, Span own, const char **method) {
    Pass *pass = log->pass;
    const SourceTable *sources = &pass->trace->source;
    Span first = recording_span(pass->trace, 0);
    int64_t extra = pass->trace->later_offset_ns, offset = first.start_ts - own.start_ts + extra;
    uint32_t recording = recording_of(pass->trace, pass->source);
    if (recording < pass->source) {
        *method = "with its recording";
        return MAX(MIN(sources->start_ts[recording] - own.start_ts, TS_LIMIT - own.end_ts), -TS_LIMIT);
    }
    if (sources->wall_start_ts[0] != NULL_INT && (log->clock != LOG_SINCE_START || log->start_local_ns != NULL_INT)) {
        int64_t zone = int_or(sources->utc_offset[0], 0);
        *method = sources->utc_offset[0] == NULL_INT ? "by wall time, taken to be UTC" : "by wall time";
        offset = offset_by_wall(log, own, zone) + extra;
        /* Some tools keep to standard time all year. */
        int64_t standard = offset_by_wall(log, own, zone - NS_PER_HOUR) + extra;
        if (sources->utc_offset[0] != NULL_INT && !spans_meet(own, offset, first) && spans_meet(own, standard, first))
            offset = standard, *method = "by wall time, without summer time";
    } else if (sources->format[0] == sources->format[pass->source] && log->clock != LOG_SINCE_START) {
        offset = extra;
    } else {
        *method = "from the trace's start";
        pass_note(pass, HEALTH_START_ASSUMED, extra == 0, NULL);
    }
    offset = MAX(MIN(offset, TS_LIMIT - own.end_ts), -TS_LIMIT);
    int64_t lag = own.start_ts + offset - first.start_ts;
    if (!spans_meet(own, offset, first))
        pass_note(
            pass, HEALTH_NO_OVERLAP, 1,
            text_format(pass->arena, "it starts %s %s the trace, and --clock-offset %s would make them start together",
                        label_dur(llabs(lag)).text, lag < 0 ? "before" : "after", label_seconds(extra - lag, 3).text));
    return offset;
}

static void source_describe(const Log *log) {
    static const char *const clocks[] = {"since start", "time of day", "local time"};
    Pass *pass = log->pass;
    SourceTable *sources = &pass->trace->source;
    Span own = log_span(log);
    const char *method = NULL;
    int64_t offset = sources->clock_offset[pass->source] = pass->source > 0 ? log_align(log, own, &method) : 0;
    sources->start_ts[pass->source] = own.start_ts + offset;
    sources->end_ts[pass->source] = own.end_ts + offset;
    sources->clock[pass->source] =
        trace_intern(pass->trace, method ? text_format(pass->arena, "%s, aligned %s", clocks[log->clock], method)
                                         : clocks[log->clock]);
    for (size_t i = 0; i < log->readings.count; i++)
        if (log->readings.at[i].cpu != NULL_U16)
            sources->cpu_count[pass->source] = MAX(sources->cpu_count[pass->source], log->readings.at[i].cpu + 1);
    pass_note(pass, HEALTH_OTHER_MACHINE,
              pass->trace->event_type.table.count > 0 && sources->cpu_count[0] != NULL_INT &&
                  sources->cpu_count[pass->source] > sources->cpu_count[0],
              NULL);
    pass_note(pass, HEALTH_SKIPPED_LINE, log->skipped_data,
              text_format(pass->arena, "the first is line %zu", log->first_skipped_line));
    pass_note(pass, HEALTH_SKIPPED_TEXT, log->skipped_text, NULL);
    if (log->cut_line)
        pass_note(pass, HEALTH_TRUNCATED, 1,
                  text_format(pass->arena, "its last line, %zu, is not whole", log->cut_line));
}

/* The trace's thread of that id, or else one of the log's own. */
static uint32_t reading_thread(Pass *pass, const CounterReading *reading, int64_t ts) {
    Trace *trace = pass->trace;
    uint32_t utid = machine_thread_find(trace, 0, reading->tid, ts);
    for (uint32_t upid = 0; utid == NONE && upid < trace->process.table.count && trace->process.source_id[upid] == 0;
         upid++)
        utid = thread_find(trace, upid, reading->tid, ts);
    if (utid == NONE) utid = thread_at(trace, process_at(trace, pass->source, NULL_INT, ts), reading->tid, ts);
    if (!trace->thread.name[utid]) trace->thread.name[utid] = reading->place;
    return utid;
}

Status log_close(Log *log) {
    Pass *pass = log->pass;
    if (log->readings.count == 0)
        return error_set(log->error, STATUS_INPUT, "%s: the counter log has no whole reading; record for longer",
                         pass->blob->name);
    if (pass->parts & PART(BASE)) source_describe(log);
    HwCounterTable *rows = &pass->trace->hw_counter;
    for (const CounterReading *reading = log->readings.at; reading < log->readings.at + log->readings.count;
         reading++) {
        int64_t ts = reading->end_ns - int_or(reading->dur, 0) + pass->trace->source.clock_offset[pass->source];
        uint32_t utid = reading->tid == NULL_INT ? NONE : reading_thread(pass, reading, ts);
        if (!(pass->parts & PART(COUNTERS))) continue;
        uint32_t row = readings_add(
            pass->trace, pass->source,
            (CounterStep){ts, reading->dur, reading->name, reading->value, reading->scope, reading->cpu, utid});
        rows->place[row] = utid == NONE ? reading->place : STR_NULL;
        rows->unit[row] = reading->unit;
        rows->additive[row] = !reading->level;
        rows->coverage[row] = reading->coverage;
    }
    return STATUS_OK;
}

bool log_probe(Bytes bytes, bool (*test)(const char *line)) {
    enum { PROBE_BYTES = 64 << 10 };
    Arena *arena = arena_new(NULL);
    Log log = {.rest = decode(arena, (Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)})};
    bool found = false;
    while (!found && log_next_line(&log)) {
        char *kept = log.line; /* quotes and blanks would only get in the test's way */
        for (const char *at = log.line; *at; at++)
            if (*at != '"' && *at != ' ') *kept++ = *at;
        *kept = '\0';
        found = test(log.line);
    }
    arena_free(arena);
    return found;
}

const char *log_three_numbers(const char *text, char mark, int numbers[3]) {
    enum { MOST_DIGITS = 4 };
    for (int i = 0; i < 3; i++) {
        if (i > 0 && *text++ != mark) return NULL;
        text += strspn(text, " ");
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > MOST_DIGITS) return NULL;
        numbers[i] = (int)strtol(text, NULL, 10);
        text += digits;
    }
    return text;
}
