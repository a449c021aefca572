/* Two header lines, of groups and of names, and then a line for each interval. Which columns there are depends on the
 * processor, the version and the options, so they are found by name. */
#include <stdlib.h>
#include <strings.h>

#include "base/pattern.h"
#include "base/units.h"
#include "import/counters/counters.h"
#include "import/counters/log.h"
#include "os/clock.h"

enum { FIRST_VALUE = 2 };

/* The columns that counters of our own are made from. */
typedef enum { INST, ACYC, TICKS, EXEC, FREQ, L3MISS, L2MISS, L3HIT, L2HIT, KNOWN_COUNT } KnownColumn;

static const char *const known_names[KNOWN_COUNT] = {"INST",   "ACYC",   "TIME(ticks)", "EXEC", "FREQ",
                                                     "L3MISS", "L2MISS", "L3HIT",       "L2HIT"};

/* A CPU, a socket or the machine. */
typedef struct {
    CounterReading at;
    size_t columns[KNOWN_COUNT]; /* 0 if it has none */
} CounterPlace;

typedef struct {
    size_t place;
    const char *name;
    Str unit;
    double scale; /* to single events or bytes; 0 for a level */
} Meaning;

typedef struct {
    Log log;
    char separator;
    bool has_last_separator;
    VEC(const char *) groups;
    VEC(CounterPlace) places;
    Map place_indexes;
    VEC(Meaning) meanings; /* by column */
    size_t ticks_column;
    VEC(double) values;
    int64_t last_ns;
    double first_ticks;
    size_t line_count;
} Reader;

static bool is_names_line(const char *line) {
    return strncasecmp(line, "Date", 4) == 0 && line[4] && strchr(",;\t", line[4]) &&
           strncasecmp(line + 5, "Time", 4) == 0 && line[9] == line[4] &&
           (caseless_contains(line, "EXEC") || caseless_contains(line, "IPC") || caseless_contains(line, "MISS"));
}

bool pcm_probe(Bytes bytes) { return log_probe(bytes, is_names_line); }

/* The number after a word at the start of the text, or -1. */
static long long number_after(const char *text, const char *word, const char **rest) {
    if (strncasecmp(text, word, strlen(word)) != 0) return -1;
    text += strlen(word);
    text += strspn(text, " ");
    char *end;
    long long number = *text >= '0' && *text <= '9' ? strtoll(text, &end, 10) : -1;
    *rest = number < 0 ? text : end;
    return number;
}

/* From a group such as `Core12 (Socket 1)`, `Socket 0`, `SKT0.1` or `SKT0dataIn`. `*rest` is what else the group says.
 */
static CounterReading place_named(Reader *reader, const char *group, const char **rest) {
    Pass *pass = reader->log.pass;
    long long cpu = number_after(group, "Core", rest),
              socket = MAX(number_after(group, "Socket", rest), number_after(group, "SKT", rest));
    CounterReading at = reading_at(0, 0,
                                   cpu >= 0      ? COUNTED_CPU
                                   : socket >= 0 ? COUNTED_SOCKET
                                                 : COUNTED_MACHINE,
                                   (size_t)cpu);
    if (socket < 0) *rest = cpu >= 0 ? "" : group + (strncasecmp(group, "System", 6) == 0 ? 6 : 0);
    long long die = socket >= 0 ? number_after(*rest, ".", rest) : -1;
    if (die >= 0) at.scope = COUNTED_DIE;
    if (socket >= 0)
        at.place = trace_intern(pass->trace, text_format(pass->arena, die >= 0 ? "S%lld-D%lld" : "S%lld", socket, die));
    *rest += strspn(*rest, " ");
    return at;
}

static size_t place_find(Reader *reader, CounterReading at) {
    uint32_t *index = map_at(&reader->place_indexes, at.scope, pair_key(at.cpu, at.place));
    if (*index != NONE) return *index;
    *VEC_ADD(reader->log.pass->arena, &reader->places) = (CounterPlace){at};
    return *index = (uint32_t)reader->places.count - 1;
}

static void meaning_set(Reader *reader, Meaning *meaning) {
    static const struct {
        const char *start, *name, *unit;
        double scale;
    } amounts[] = {
        {"INST", "instructions", NULL, 1e6},
        {"ACYC", "cycles", NULL, 1e6},
        {"TIME(ticks)", "ticks", NULL, 1e6},
        {"L3MISS", "l3_misses", NULL, 1e6},
        {"L2MISS", "l2_misses", NULL, 1e6},
        {"READ", "memory_read_bytes", NULL, 1e9},
        {"WRITE", "memory_write_bytes", NULL, 1e9},
        {"PMM_RD", NULL, "bytes", 1e9},
        {"PMM_WR", NULL, "bytes", 1e9},
        {"HBM_READ", NULL, "bytes", 1e9},
        {"HBM_WRITE", NULL, "bytes", 1e9},
        {"IO", NULL, "bytes", 1e9},
        {"IA", NULL, "bytes", 1e9},
        {"GT", NULL, "bytes", 1e9},
        {"LMB", NULL, "bytes", 1 << 20},
        {"RMB", NULL, "bytes", 1 << 20},
    };
    const char *name = meaning->name, *unit = NULL;
    if (caseless_contains(name, "(Joules)")) meaning->scale = 1, unit = "Joules";
    if ((strstr(name, "QPI") || strstr(name, "UPI")) && !strstr(name, "percent") && !strstr(name, "toMC"))
        meaning->scale = 1e6, unit = "bytes";
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        if (strcasecmp(name, amounts[i].start) != 0) continue;
        meaning->name = amounts[i].name ? amounts[i].name : name;
        meaning->scale = amounts[i].scale;
        unit = amounts[i].unit;
    }
    meaning->unit = trace_intern(reader->log.pass->trace, unit);
}

/* Old versions name a group over its first column only. For energy and the like, the two lines swap roles. */
static void header_read(Reader *reader, size_t count) {
    Log *log = &reader->log;
    Arena *arena = log->pass->arena;
    const char *group = "System", *rest;
    reader->meanings.count = reader->places.count = reader->ticks_column = 0;
    reader->place_indexes.arena = arena;
    map_forget(&reader->place_indexes);
    for (size_t column = 0; column < count; column++) {
        if (column < reader->groups.count && *reader->groups.at[column])
            group = text_format(arena, "%.*s", LIMIT_PREFIX_BYTES, reader->groups.at[column]);
        const char *name = log_field(log, column);
        bool swapped = number_after(name, "SKT", &rest) >= 0 && !*rest;
        Meaning meaning = {place_find(reader, place_named(reader, swapped ? name : group, &rest))};
        meaning.name = swapped                                       ? group
                       : *rest && !caseless_contains(name, "Energy") ? text_format(arena, "%s %s", rest, name)
                                                                     : name;
        for (KnownColumn known = 0; known < KNOWN_COUNT; known++)
            if (strcasecmp(meaning.name, known_names[known]) == 0)
                reader->places.at[meaning.place].columns[known] = column;
        if (!reader->ticks_column && strcasecmp(name, known_names[TICKS]) == 0) reader->ticks_column = column;
        meaning_set(reader, &meaning);
        *VEC_ADD(arena, &reader->meanings) = meaning;
    }
}

static bool read_time(const char *date, const char *clock, int64_t *ns) {
    int parts[6];
    const char *after_date =
                   strspn(date, "0123456789") == 4 ? log_three_numbers(date, date[4] == '/' ? '/' : '-', parts) : NULL,
               *rest = log_three_numbers(clock, ':', parts + 3);
    double fraction = 0;
    if (!after_date || *after_date || !rest ||
        (*rest && !(strchr(".,", *rest) && log_number(rest, &fraction) && fraction < 1)) || !os_utc_to_ns(parts, ns))
        return false;
    *ns += llround(fraction * NS_PER_SECOND);
    return *ns >= 0;
}

/* Hits are not written, but follow from the misses and the hit ratio, unless that reads 1. */
static double hits_of(double misses, double ratio) {
    return ratio >= 0 && ratio < 1 ? round(misses * 1e6 * ratio / (1 - ratio)) : NAN;
}

static void place_derive(Reader *reader, const CounterPlace *place, CounterReading at) {
    Log *log = &reader->log;
    const size_t *columns = place->columns;
    const double *values = reader->values.at;
    double ticks = values[columns[TICKS] ? columns[TICKS] : reader->ticks_column] * 1e6;
    if (at.scope == COUNTED_CPU && reader->ticks_column) {
        if (!columns[INST] && columns[EXEC]) log_add(log, at, "instructions", round(values[columns[EXEC]] * ticks));
        if (!columns[ACYC] && columns[FREQ]) log_add(log, at, "cycles", round(values[columns[FREQ]] * ticks));
    }
    if (columns[L3MISS] && columns[L3HIT])
        log_add(log, at, "l3_hits", hits_of(values[columns[L3MISS]], values[columns[L3HIT]]));
    if (!columns[L2MISS] || !columns[L2HIT]) return;
    double hits = hits_of(values[columns[L2MISS]], values[columns[L2HIT]]);
    log_add(log, at, "l2_hits", hits);
    log_add(log, at, "l1_misses", hits + round(values[columns[L2MISS]] * 1e6));
}

static CounterReading reading_of(const Reader *reader, size_t place, int64_t end_ns, int64_t dur) {
    CounterReading at = reader->places.at[place].at;
    at.end_ns = end_ns;
    at.dur = dur;
    return at;
}

/* The first interval has no line before it: it is as long as the second, scaled by their ticks. */
static void interval_add(Reader *reader, int64_t end_ns) {
    Log *log = &reader->log;
    int64_t dur = reader->line_count ? end_ns - reader->last_ns : NULL_INT;
    double ticks = reader->values.at[reader->ticks_column], ratio = reader->first_ticks / ticks;
    for (size_t i = 0; reader->line_count == 1 && i < log->readings.count; i++)
        log->readings.at[i].dur = ratio > 0 && ratio * (double)dur < 1e15 ? llround(ratio * (double)dur) : dur;
    if (reader->line_count++ == 0) reader->first_ticks = ticks;
    reader->last_ns = end_ns;
    for (size_t column = FIRST_VALUE; column < reader->meanings.count; column++) {
        const Meaning *meaning = &reader->meanings.at[column];
        CounterReading at = reading_of(reader, meaning->place, end_ns, dur);
        double value = reader->values.at[column];
        at.unit = meaning->unit;
        at.level = meaning->scale == 0;
        if (*meaning->name)
            log_add(log, at, meaning->name,
                    meaning->scale > 1 ? round(value * meaning->scale)
                    : value == -1      ? NAN
                                       : value);
    }
    for (size_t i = 0; i < reader->places.count; i++)
        place_derive(reader, &reader->places.at[i], reading_of(reader, i, end_ns, dur));
}

static Status line_read(Reader *reader, size_t count) {
    Log *log = &reader->log;
    size_t wanted = reader->meanings.count;
    int64_t end_ns;
    /* A whole line ends in a separator, if the header did. */
    if (log->fields.count < wanted + (log->unended && reader->has_last_separator) || count > wanted)
        return log_reject(log, "has %zu fields, and the header %zu%s", count, wanted,
                          count > wanted && reader->separator == ','
                              ? "; if commas are also its decimal points, save it with ; between fields"
                              : "; mend or remove the line");
    if (!read_time(log_field(log, 0), log_field(log, 1), &end_ns))
        return log_reject(log, "'%s %s' is not a time as PCM writes it; write it as 2024-05-31 10:00:00.000",
                          log_field(log, 0), log_field(log, 1));
    if (reader->line_count > 0 && end_ns < reader->last_ns)
        return log_reject(
            log, "the time steps back, as it does when the clock is changed or logs are joined; split the file there");
    VEC_RESERVE(log->pass->arena, &reader->values, wanted);
    reader->values.at[0] = reader->values.at[1] = NAN;
    for (size_t column = FIRST_VALUE; column < wanted; column++) {
        Meaning *meaning = &reader->meanings.at[column];
        if (log_number(log_field(log, column), &reader->values.at[column]) || !*meaning->name) continue;
        /* A last column that starts with words holds somebody's notes. */
        if (reader->line_count > 0 || column + 1 < wanted || meaning->scale != 0)
            return log_reject(log, "field %zu is '%s', which is not a number", column + 1, log_field(log, column));
        meaning->name = "";
    }
    interval_add(reader, end_ns);
    return STATUS_OK;
}

Status pcm_read(Pass *pass, Error *error) {
    Reader reader = {0};
    Log *log = &reader.log;
    log_open(log, pass, error);
    log->clock = LOG_LOCAL_TIME;
    Status status = STATUS_OK;
    while (status == STATUS_OK && log_next_line(log)) {
        char first = log->line[strspn(log->line, "\" ")], separator = log->line[strcspn(log->line, ";,\t")];
        if (first >= '0' && first <= '9' && reader.meanings.count > FIRST_VALUE) {
            status = line_read(&reader, log_split(log, reader.separator));
            continue;
        }
        size_t count = log_split(log, separator ? separator : ',');
        if (strcasecmp(log_field(log, 0), "Date") == 0 && strcasecmp(log_field(log, 1), "Time") == 0) {
            reader.separator = separator;
            reader.has_last_separator = log->fields.count > count;
            header_read(&reader, count);
        } else if (strncasecmp(log_field(log, 0), "System", 6) == 0) {
            reader.groups.count = 0;
            for (size_t i = 0; i < count; i++) *VEC_ADD(pass->arena, &reader.groups) = log_field(log, i);
        } else if (reader.meanings.count > 0 || log_has_numbers(log)) {
            log_skip(log, log_has_numbers(log));
        }
    }
    return status == STATUS_OK ? log_close(log) : status;
}
