/* What the three kinds of log share: lines and fields, numbers, and putting readings on the trace's clock. */
#pragma once

#include "decode/pass/pass.h"

typedef struct {
    int64_t end_ns, dur; /* on the log's own clock; `dur` may be NULL_INT */
    Counted scope;
    uint16_t cpu;
    bool level; /* not an amount */
    Str place, name, unit;
    int64_t tid;
    double value, coverage; /* NaN for NULL */
} CounterReading;

static inline CounterReading reading_at(int64_t end_ns, int64_t dur, Counted scope, size_t cpu) {
    return (CounterReading){end_ns,          dur,
                            scope,           scope == COUNTED_CPU ? (uint16_t)MIN(cpu, NULL_U16) : NULL_U16,
                            .tid = NULL_INT, .coverage = NAN};
}

typedef enum {
    LOG_SINCE_START, /* from when counting began, which is at `start_local_ns` if that is known */
    LOG_TIME_OF_DAY, /* from the midnight before it */
    LOG_LOCAL_TIME,  /* from 1970, as if the local time were UTC */
} LogClock;

typedef struct {
    Pass *pass;
    Error *error;
    char *rest;
    char *line; /* in hand, without its ending or the blanks around it */
    size_t line_number;
    bool unended; /* it is the last, and has no line ending */
    VEC(char *) fields;
    VEC(CounterReading) readings;
    LogClock clock;
    int64_t start_local_ns;
    int64_t skipped_data, skipped_text;
    size_t first_skipped_line; /* that may have held data */
    size_t cut_line;           /* 0 for none */
} Log;

void log_open(Log *log, Pass *pass, Error *error);

/* Steps to the next line that is not blank. */
bool log_next_line(Log *log);

/* Splits the line in place, taking off the blanks and quotes around each field. Returns how many there are without the
 * empty ones at the end. */
size_t log_split(Log *log, char separator);

/* "" past the last. */
static inline const char *log_field(const Log *log, size_t index) {
    return index < log->fields.count ? log->fields.at[index] : "";
}

/* False if it is no number. An empty field, `N/A` and the like are NaN. A comma serves as the decimal point. */
bool log_number(const char *text, double *number);

void log_add(Log *log, CounterReading reading, const char *name, double value);

/* For a line that is no reading. */
void log_skip(Log *log, bool may_be_data);

/* Whether the line in hand, which has been split, is much like a row of numbers. */
bool log_has_numbers(const Log *log);

/* For a line that makes no sense. If it is the last and has no ending, the log is cut short and this gives STATUS_OK.
 */
Status log_reject(Log *log, const char *format, ...) PRINTF_LIKE(2);

/* Puts the readings on the trace's clock, and into `hw_counter`. Fails if there are none. */
Status log_close(Log *log);

/* Whether any of the first lines of a file passes a test, which sees it without blanks and quotes. */
bool log_probe(Bytes bytes, bool (*test)(const char *line));

/* Reads a date or a time of day, as numbers with a mark between them. Returns the rest of the text, or NULL. */
const char *log_three_numbers(const char *text, char mark, int numbers[3]);
