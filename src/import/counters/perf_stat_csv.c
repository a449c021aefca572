/* `[seconds,] [scope, [CPUs,]] count, unit, event, [cgroup,] [spread%,] run time, coverage, metric, its unit`, with
 * whichever separator the user chose. Nothing is quoted. */
#include <ctype.h>

#include "base/lines.h"
#include "import/counters/perf_stat_line.h"

static Bytes field_take(Bytes *rest, char separator) {
    Bytes field = bytes_trim(bytes_split(rest, separator));
    bytes_skip(&field, "\"");
    bytes_cut_suffix(&field, "\"");
    return field;
}

static bool has_only(Bytes field, const char *characters) {
    for (size_t i = 0; i < field.size; i++)
        if (!strchr(characters, field.at[i])) return false;
    return field.size > 0;
}

/* A spreadsheet may have given it an exponent. */
static bool is_number(Bytes field) { return has_only(field, DIGITS ".,E+e") && isdigit(field.at[0]); }

static bool is_count(Bytes field) { return bytes_start_with(field, bytes_of("<not")) || is_number(field); }

static bool is_usual_unit(Bytes unit) {
    static const char *const units[] = {"", "msec", "ns", "Joules", "MiB", "MB", "Bytes"};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_are(unit, units[i])) return true;
    return false;
}

/* Nanoseconds have many digits, unless the counter never ran. */
static bool is_run_time_and_coverage(Bytes run_time, Bytes percent) {
    return bytes_are(percent, "100.00") || bytes_are(percent, "100,00") ||
           ((run_time.size > 5 || bytes_are(run_time, "0")) &&
            (bytes_are(percent, "100") ||
             (percent.size >= 4 && percent.size <= 5 && strchr(".,", percent.at[percent.size - 3]))));
}

static bool is_total(Bytes rest, char separator, bool sure) {
    Bytes count = field_take(&rest, separator);
    if (!is_count(count)) { /* its scope */
        bool is_group = count.size > 1 && is_cpu_group((const char *)count.at);
        count = field_take(&rest, separator);
        if (is_group && is_count(field_take(&(Bytes){rest.at, rest.size}, separator)))
            count = field_take(&rest, separator);
    }
    Bytes unit = field_take(&rest, separator), event = field_take(&rest, separator);
    if (!is_count(count) || is_count(unit) || event.size == 0 || is_count(event) ||
        !(isalnum(event.at[0]) || event.at[0] == '_') || (sure && !is_usual_unit(unit)))
        return false;
    for (Bytes before = {0}, field; rest.size > 0; before = field) {
        field = field_take(&rest, separator);
        if (is_number(before) && is_number(field) && (!sure || is_run_time_and_coverage(before, field))) return true;
    }
    return false;
}

char stat_total_separator(const char *text, bool sure) {
    for (const char *separator = ";\t|,:"; *separator; separator++)
        if (strchr(text, *separator) && is_total(bytes_of(text), *separator, sure)) return *separator;
    return '\0';
}

static size_t slash_count(const char *text) {
    size_t count = 0;
    for (; (text = strchr(text, '/')); text++) count++;
    return count;
}

bool stat_csv_parse(Arena *arena, Log *log, char separator, bool has_stamp, StatLine *line, size_t *tail) {
    log_split(log, separator);
    *line = stat_line_empty();
    size_t next = 0;
    if (has_stamp) line->stamp = log_field(log, next++);
    if (*log_field(log, next) && !is_stat_value(log_field(log, next))) line->scope = log_field(log, next++);
    if (is_cpu_group(line->scope) && is_stat_value(log_field(log, next + 1))) next++;
    line->value = log_field(log, next++);
    line->unit = log_field(log, next++);
    Text event = {.arena = arena};
    text_add(&event, log_field(log, next));
    for (size_t slashes = slash_count(log_field(log, next++)); slashes % 2 && next < log->fields.count; next++) {
        text_addf(&event, "%c%s", separator, log_field(log, next));
        slashes += slash_count(log_field(log, next));
    }
    line->event = text_string(&event);
    if (*log_field(log, next) && !is_stat_value(log_field(log, next))) /* a cgroup */
        line->event = text_format(arena, "%s%c%s", line->event, separator == ':' ? ':' : ' ', log_field(log, next++));
    if (text_ends_with(log_field(log, next), "%")) next++;
    line->run_time = log_field(log, next);
    line->percent = log_field(log, next + 1);
    if (text_starts_with(log_field(log, next + 3), "CPUs")) line->cpus_utilized = log_field(log, next + 2);
    *tail = MIN(log->fields.count - MIN(next, log->fields.count), 3);
    return *line->value || *line->event || log->fields.count <= 4; /* else it has only a further metric */
}
