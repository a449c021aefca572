/* `H:M:S:ms;microseconds;GROUP;` and then a block of values for each CPU. The groups take turns, and the CACHE line has
 * had several layouts. */
#include "base/units.h"
#include "import/counters/counters.h"
#include "import/counters/log.h"

enum { FIRST_VALUE = 3, TLB_VALUES = 4, CACHE_VALUES = 8, COHERENCY_VALUES = 3, MACHINE_VALUES = 4 };

typedef enum { GROUP_TLB, GROUP_CACHE, GROUP_COHERENCY, GROUP_COUNT } Group;

static const char *const group_names[GROUP_COUNT] = {"TLB", "CACHE", "COHERENCY_MEMORY"};

typedef struct {
    int64_t end_ns, dur;
    Group group;
    size_t first, count; /* in `values` */
    size_t number;
    bool unended;
} Line;

typedef struct {
    Log log;
    VEC(Line) lines;
    VEC(double) values;
    size_t cpu_count;
    size_t counts[GROUP_COUNT]; /* of the values in the last line of each */
    bool tlb_has_tail;
} Reader;

/* The length of the stamp at the start of the text, or 0. */
static size_t read_stamp(const char *text, int64_t *ns) {
    const int64_t limits[] = {24, 60, 61, 1000};
    const char *at = text;
    *ns = 0;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        int64_t part = 0;
        size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 3 || (i < 3 && at[digits] != ':')) return 0;
        for (; digits > 0; digits--) part = part * 10 + (*at++ - '0');
        if (part >= limits[i]) return 0;
        *ns = *ns * (i == 3 ? 1000 : 60) + part;
        at += i < 3;
    }
    *ns *= NS_PER_MS;
    return (size_t)(at - text);
}

static bool is_reading(const char *line) {
    int64_t ns;
    size_t size = read_stamp(line, &ns);
    if (size == 0 || line[size] == '\0') return false;
    const char *group = line + size + 1 + strspn(line + size + 1, "0123456789");
    for (size_t i = 0; i < GROUP_COUNT && *group == line[size]; i++)
        if (text_starts_with(group + 1, group_names[i])) return true;
    return false;
}

bool harvester_log_probe(Bytes bytes) {
    return bytes_start_with(bytes, bytes_of("BEGIN\n")) || bytes_start_with(bytes, bytes_of("BEGIN\r")) ||
           log_probe(bytes, is_reading);
}

/* The tool's own messages can land in the file, and are skipped. */
static Status line_read(Reader *reader) {
    Log *log = &reader->log;
    Arena *arena = log->pass->arena;
    Line line = {.first = reader->values.count, .number = log->line_number, .unended = log->unended};
    bool begins = text_starts_with(log->line + (*log->line == '"'), "BEGIN");
    char separator = log->line[strcspn(log->line, ";,\t")];
    size_t count = log_split(log, separator ? separator : ';');
    while (line.group < GROUP_COUNT && strcmp(log_field(log, 2), group_names[line.group]) != 0) line.group++;
    double microseconds;
    if (line.group == GROUP_COUNT || read_stamp(log_field(log, 0), &line.end_ns) == 0) {
        if (log->unended && strchr("0123456789", *log_field(log, 0))) return log_reject(log, "is cut short");
        if (!begins) log_skip(log, log_has_numbers(log) || read_stamp(log_field(log, 0), &line.end_ns) > 0);
        return STATUS_OK;
    }
    if (!log_number(log_field(log, 1), &microseconds) || !(microseconds > 0 && microseconds < 1e12))
        return log_reject(log, "the sample's length is '%s', and must be a number of microseconds", log_field(log, 1));
    line.dur = llround(microseconds * NS_PER_US);
    for (size_t i = FIRST_VALUE; i < count; i++, line.count++)
        if (!log_number(log_field(log, i), VEC_ADD(arena, &reader->values)))
            return log_reject(log, "field %zu is '%s', which is not a number", i + 1, log_field(log, i));
    int64_t last_ns = reader->lines.count ? reader->lines.at[reader->lines.count - 1].end_ns : 0;
    line.end_ns += (last_ns - line.end_ns + NS_PER_DAY / 2) / NS_PER_DAY * NS_PER_DAY;
    *VEC_ADD(arena, &reader->lines) = line;
    return STATUS_OK;
}

/* Values to a CPU in a line of this many; 0 if that fits no layout. */
static size_t block_size(const Reader *reader, const Line *line, size_t *tail) {
    const size_t sizes[GROUP_COUNT][2] = {
        {TLB_VALUES}, {CACHE_VALUES, CACHE_VALUES + COHERENCY_VALUES}, {COHERENCY_VALUES}};
    for (size_t i = 0; i < 2 && sizes[line->group][i] && reader->cpu_count > 0; i++) {
        *tail = line->count - sizes[line->group][i] * reader->cpu_count;
        bool may_have_tail = line->group == GROUP_CACHE || (line->group == GROUP_TLB && reader->tlb_has_tail);
        if (*tail == 0 ? !reader->tlb_has_tail || !may_have_tail : *tail == MACHINE_VALUES && may_have_tail)
            return sizes[line->group][i];
    }
    return 0;
}

/* A TLB line gives the count, unless the CACHE line shows that it has the machine's values after it too. */
static void cpus_count(Reader *reader) {
    const Line *first[GROUP_COUNT] = {0};
    for (size_t i = reader->lines.count; i-- > 0;)
        if (!reader->lines.at[i].unended || reader->lines.at[i].group == GROUP_TLB)
            first[reader->lines.at[i].group] = &reader->lines.at[i];
    const Line *tlb = first[GROUP_TLB], *cache = first[GROUP_CACHE], *coherency = first[GROUP_COHERENCY];
    reader->cpu_count = tlb         ? tlb->count / TLB_VALUES
                        : coherency ? coherency->count / COHERENCY_VALUES
                        : cache     ? cache->count / CACHE_VALUES
                                    : 0;
    size_t tail;
    if (!tlb || !cache || reader->cpu_count < 2 || block_size(reader, cache, &tail)) return;
    reader->cpu_count--;
    reader->tlb_has_tail = true;
    if (block_size(reader, cache, &tail)) return;
    reader->cpu_count++;
    reader->tlb_has_tail = false;
}

/* IPC and the costs are shares of the cycles, and -1 where there were none. */
static double of_cycles(double share, double cycles) { return share < 0 ? NAN : round(share * cycles); }

static void block_add(Log *log, CounterReading at, Group group, const double *values, size_t size) {
    if (group != GROUP_COHERENCY) {
        log_add(log, at, "cycles", values[1]);
        log_add(log, at, "instructions", of_cycles(values[0], values[1]));
    }
    if (group == GROUP_TLB) {
        log_add(log, at, "tlb_misses", values[2]);
        log_add(log, at, "tlb_cost_cycles", of_cycles(values[3], values[1]));
    }
    if (group == GROUP_CACHE) {
        const char *const names[] = {"l3_misses", "l2_misses", "l3_hits", "l2_hits"};
        for (size_t i = 0; i < COUNT_OF(names); i++) log_add(log, at, names[i], values[2 + i]);
        log_add(log, at, "l1_misses", values[3] + values[5]);
        log_add(log, at, "l3_cost_cycles", of_cycles(values[6], values[1]));
        log_add(log, at, "l2_cost_cycles", of_cycles(values[7], values[1]));
    }
    const char *const last_names[COHERENCY_VALUES] = {"l2_invalidations", "l1_invalidations", "remote_dram_bytes"};
    for (size_t i = 0; i < COHERENCY_VALUES && (group == GROUP_COHERENCY || size > CACHE_VALUES); i++)
        log_add(log, at, last_names[i], values[size - COHERENCY_VALUES + i]);
}

static Status line_add(Reader *reader, const Line *line) {
    const char *const machine_names[MACHINE_VALUES] = {"memory_read_bytes", "memory_write_bytes", "qpi_in_bytes",
                                                       "qpi_out_bytes"};
    Log *log = &reader->log;
    size_t tail, size = block_size(reader, line, &tail);
    log->line_number = line->number;
    log->unended = line->unended;
    if (line->unended && line->count < reader->counts[line->group]) size = 0;
    reader->counts[line->group] = line->count;
    if (size == 0)
        return log_reject(log, "a %s line has %zu values, which fits no layout for %zu CPUs; mend or remove the line",
                          group_names[line->group], line->count, reader->cpu_count);
    const double *values = reader->values.at + line->first;
    for (size_t cpu = 0; cpu < reader->cpu_count; cpu++, values += size)
        block_add(log, reading_at(line->end_ns, line->dur, COUNTED_CPU, cpu), line->group, values, size);
    for (size_t i = 0; i < tail; i++)
        log_add(log, reading_at(line->end_ns, line->dur, COUNTED_MACHINE, 0), machine_names[i], values[i]);
    return STATUS_OK;
}

Status harvester_log_read(Pass *pass, Error *error) {
    Reader reader = {0};
    log_open(&reader.log, pass, error);
    reader.log.clock = LOG_TIME_OF_DAY;
    Status status = STATUS_OK;
    while (status == STATUS_OK && log_next_line(&reader.log)) status = line_read(&reader);
    cpus_count(&reader);
    for (size_t i = 0; i < reader.lines.count && status == STATUS_OK; i++)
        status = line_add(&reader, &reader.lines.at[i]);
    return status == STATUS_OK ? log_close(&reader.log) : status;
}
