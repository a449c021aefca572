/* A line of `perf stat`, in any of its three forms. Each parser returns false for a line that has no count. */
#pragma once

#include "import/counters/log.h"

/* No text is NULL. `stamp` is empty for a total, and `value` is a plain number or starts with `<`. */
typedef struct {
    const char *stamp, *scope, *value, *unit, *event, *run_time, *percent;
    const char *cpus_utilized; /* perf's own figure beside a clock, from which the length of a run follows */
} StatLine;

static inline StatLine stat_line_empty(void) { return (StatLine){"", "", "", "", "", "", "", ""}; }

#define DIGITS "0123456789"

/* The length of a stamp at the start of the text, or 0. */
static inline size_t stamp_size(const char *text, size_t least_decimals) {
    size_t whole = strspn(text, DIGITS),
           decimals = whole && text[whole] && strchr(".,", text[whole]) ? strspn(text + whole + 1, DIGITS) : 0;
    return whole <= 9 && decimals >= least_decimals && decimals <= 9 ? whole + 1 + decimals : 0;
}

/* `S0`, `S0-D0-C3` or `N0`, after which perf prints how many CPUs it has. */
static inline bool is_cpu_group(const char *scope) {
    return (scope[0] == 'S' || scope[0] == 'N') && scope[1] && strchr(DIGITS, scope[1]);
}

static inline bool is_stat_value(const char *text) { return *text == '<' || (*text && log_number(text, &(double){0})); }

/* perf_stat_table.c: what perf prints by default. */
bool stat_table_parse(Arena *arena, const char *text, StatLine *line);

/* perf_stat_csv.c: `-x SEP`. The first returns the separator of a line of totals, or 0 for any other line. If it is to
 * be `sure`, the line must be one that other CSV would hardly have. */
char stat_total_separator(const char *text, bool sure);

/* Splits the line in hand. `*tail` is how many fields it has after its event, up to 3. */
bool stat_csv_parse(Arena *arena, Log *log, char separator, bool has_stamp, StatLine *line, size_t *tail);
