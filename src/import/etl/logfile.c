#include "import/etl/logfile.h"

#include <stdlib.h>

#include "base/units.h"
#include "import/etl/etl.h"
#include "import/etl/record.h"
#include "os/clock.h"

#define FILETIME_OF_1970 116444736000000000u

enum { ZONE_BYTES = 172, FILETIME_HZ = 10000000 };

bool etl_probe(Bytes bytes) {
    enum { HEADER_BUFFER = 4 };
    const uint8_t *at = bytes.at;
    return bytes.size >= BUFFER_HEADER_BYTES + 8 && load_u16(at + BUFFER_TYPE_AT) == HEADER_BUFFER &&
           (at[0x4a] == 1 || at[0x4a] == 2) && at[0x4b] == 0xc0 && load_u16(at + 0x4e) == 0;
}

static int64_t filetime_to_ns(uint64_t filetime) {
    uint64_t ticks = filetime - FILETIME_OF_1970;
    return filetime >= FILETIME_OF_1970 && ticks < INT64_MAX / 200 ? (int64_t)ticks * 100 : NULL_INT;
}

/* When a rule such as "the second Sunday of March, at 2:00" falls in a year, in local time. Week 5 is the last. */
static int64_t rule_time(const uint8_t *rule, int year) {
    int month = load_u16(rule + 2), weekday = load_u16(rule + 4) % 7, week = MIN(load_u16(rule + 6), 5);
    int64_t first_ns, next_ns;
    if (!os_utc_to_ns((int[]){year, month, 1, 0, 0, 0}, &first_ns) ||
        !os_utc_to_ns((int[]){year + month / 12, month % 12 + 1, 1, 0, 0, 0}, &next_ns))
        return NULL_INT;
    int64_t first_weekday = (first_ns / NS_PER_DAY + 4) % 7; /* 1970 began on a Thursday */
    int64_t ns = first_ns + ((weekday - first_weekday + 7) % 7 + 7 * (week - 1)) * NS_PER_DAY;
    return (ns >= next_ns ? ns - 7 * NS_PER_DAY : ns) +
           (load_u16(rule + 8) % 24 * 60 + load_u16(rule + 10) % 60) * NS_PER_MINUTE;
}

/* From a TIME_ZONE_INFORMATION, whose bias leaves out summer time. Biases are minutes from local time to UTC. */
static int64_t zone_offset(const uint8_t *zone, int64_t wall_ns) {
    enum {
        STANDARD_RULE_AT = 68,
        STANDARD_BIAS_AT = 84,
        SUMMER_RULE_AT = 152,
        SUMMER_BIAS_AT = 168,
        MOST_MINUTES = 24 * 60
    };
    int64_t bias = (int32_t)load_u32(zone), standard = bias + (int32_t)load_u32(zone + STANDARD_BIAS_AT);
    int64_t summer = bias + (int32_t)load_u32(zone + SUMMER_BIAS_AT);
    if (wall_ns == NULL_INT || llabs(bias) > MOST_MINUTES || llabs(standard) > MOST_MINUTES ||
        llabs(summer) > MOST_MINUTES)
        return NULL_INT;
    struct tm utc = os_utc_date(wall_ns / NS_PER_SECOND);
    int64_t from = rule_time(zone + SUMMER_RULE_AT, utc.tm_year + 1900),
            to = rule_time(zone + STANDARD_RULE_AT, utc.tm_year + 1900);
    if (from == NULL_INT || to == NULL_INT) return -bias * NS_PER_MINUTE;
    bool begun = wall_ns >= from + standard * NS_PER_MINUTE, ended = wall_ns >= to + summer * NS_PER_MINUTE;
    return -((from < to ? begun && !ended : begun || !ended) ? summer : standard) * NS_PER_MINUTE;
}

static void clock_choose(Logfile *logfile, uint32_t type, uint64_t counter_hz, uint32_t cpu_mhz, uint64_t start_ticks) {
    enum { SYSTEM_TIME = 2, CPU_CYCLES = 3 };
    logfile->clock = type == SYSTEM_TIME ? "system_time" : type == CPU_CYCLES ? "cycles" : "qpc";
    logfile->hz = type == SYSTEM_TIME ? FILETIME_HZ : type == CPU_CYCLES ? (uint64_t)cpu_mhz * 1000000 : counter_hz;
    logfile->zero_ticks = type == SYSTEM_TIME && start_ticks >= FILETIME_OF_1970 ? FILETIME_OF_1970 : 0;
    logfile->start_ticks = start_ticks - logfile->zero_ticks;
}

const char *logfile_read(Bytes file, Logfile *logfile) {
    enum { MODE_CIRCULAR = 2, MODE_COMPRESSED = 0x04000000 };
    static const char damaged[] = "the ETL header is damaged; copy the file again in binary mode, or record again";
    if (!etl_probe(file)) return "does not start as an ETL file does; leave out --input-format";
    Bytes rest = {file.at + BUFFER_HEADER_BYTES, file.size - BUFFER_HEADER_BYTES};
    Record record = {0};
    if (load_u16(rest.at + 4) > rest.size) return "the file ends inside its ETL header; copy it again, or record again";
    if (!record_read(&rest, &record)) return damaged;
    size_t zone_at = 56 + 2 * (size_t)record.pointer_size, times_at = (zone_at + ZONE_BYTES + 7) & ~(size_t)7;
    if (record.payload.size < times_at + 32) return damaged;
    const uint8_t *at = record.payload.at, *times = at + times_at;
    *logfile = (Logfile){.buffer_bytes = load_u32(at),
                         .os_major = at[4],
                         .os_minor = at[5],
                         .os_build = load_u32(at + 8) & 0xfffffff,
                         .cpu_count = load_u32(at + 12) <= LIMIT_CORES ? load_u32(at + 12) : 0,
                         .circular = load_u32(at + 32) & MODE_CIRCULAR,
                         .compressed = load_u32(at + 32) & MODE_COMPRESSED,
                         .buffers_written = load_u32(at + 36),
                         .pointer_size = load_u32(at + 44),
                         .events_lost = load_u32(at + 48),
                         .boot_ns = filetime_to_ns(load_u64(times)),
                         .wall_ns = filetime_to_ns(load_u64(times + 16)),
                         .buffers_lost = load_u32(times + 28)};
    if (logfile->buffer_bytes < load_u32(file.at + BUFFER_SIZE_AT) || logfile->buffer_bytes > BUFFER_MOST_BYTES)
        logfile->buffer_bytes = BUFFER_MOST_BYTES;
    clock_choose(logfile, load_u32(times + 24), load_u64(times + 8), load_u32(at + 52), record.ticks);
    if (logfile->hz == 0 || logfile->hz > (uint64_t)1 << 40) return damaged;
    logfile->utc_offset_ns = zone_offset(at + zone_at, logfile->wall_ns);
    int64_t end_ns = filetime_to_ns(load_u64(at + 16));
    if (logfile->wall_ns != NULL_INT && end_ns > logfile->wall_ns)
        logfile->end_ticks = logfile->start_ticks +
                             (uint64_t)((unsigned __int128)(end_ns - logfile->wall_ns) * logfile->hz / NS_PER_SECOND);
    return NULL;
}

/* Files of one boot share a clock and their ids. A rundown file starts only when the main one has ended. */
bool etl_joins(Bytes a, Bytes b) {
    enum { MOST_GAP_SECONDS = 60 };
    Logfile first, second;
    if (logfile_read(a, &first) || logfile_read(b, &second)) return false;
    if (first.clock != second.clock || first.hz != second.hz || first.cpu_count != second.cpu_count ||
        first.boot_ns == NULL_INT || second.boot_ns == NULL_INT ||
        llabs(first.boot_ns - second.boot_ns) > NS_PER_SECOND)
        return false;
    uint64_t gap = MOST_GAP_SECONDS * first.hz;
    return first.start_ticks <= MAX(second.start_ticks, second.end_ticks) + gap &&
           second.start_ticks <= MAX(first.start_ticks, first.end_ticks) + gap;
}
