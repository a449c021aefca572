/* What the times of a Chrome trace count from. */
#include "base/number.h"
#include "base/units.h"
#include "import/chrome/reader.h"
#include "model/clock.h"

static const int64_t MOST_US = TS_LIMIT / NS_PER_US;

/* 1970, in microseconds since 1601 (Windows, Chromium's wall clock) and since the year 1 (.NET). */
static const int64_t EPOCHS_US[] = {11644473600000000, 62135596800000000};

/* NULL_INT if the time is on neither of those clocks. */
static int64_t epoch_of(int64_t us) {
    for (size_t i = 0; i < COUNT_OF(EPOCHS_US); i++)
        if (us >= EPOCHS_US[i] && us - EPOCHS_US[i] < MOST_US) return EPOCHS_US[i];
    return NULL_INT;
}

int64_t reader_far_ns(const Reader *reader, Bytes ts) {
    Bytes number = json_bare(ts);
    const uint8_t *point = memchr(number.at, '.', number.size);
    if (memchr(number.at, 'e', number.size) || memchr(number.at, 'E', number.size)) point = NULL;
    int64_t us = parse_scaled(point ? bytes_between(number.at, point) : number, 0),
            origin_us = int_or(epoch_of(us), reader->origin_us);
    if (us <= 0 || us == INT64_MAX || us - origin_us >= MOST_US || us - origin_us <= -MOST_US) return INT64_MAX;
    int64_t rest_ns = point ? int_or(parse_scaled(bytes_between(point, number.at + number.size), 3), 0) : 0;
    return (us - origin_us) * NS_PER_US + rest_ns;
}

/* Of the first event that has a time other than 0, in whole microseconds; 0 if none comes soon. */
static int64_t first_time_us(Json json) {
    enum { SOUGHT_BYTES = 1 << 20, MOST_EVENTS = 4096, EVENT_BYTES = 4096 };
    json.end = json.at + MIN(json.end - json.at, SOUGHT_BYTES);
    for (int i = 0; i < MOST_EVENTS && json.at < json.end; i++, json.at++) {
        if (!(json.at = memchr(json.at, '{', (size_t)(json.end - json.at)))) break;
        static const char *const names[] = {"ph", "ts"};
        Bytes fields[COUNT_OF(names)];
        json_pick((Bytes){json.at, MIN((size_t)(json.end - json.at), EVENT_BYTES)}, names, fields, COUNT_OF(names));
        int64_t us = json_to_scaled(fields[1], 0);
        if (is_phase(fields[0]) && fields[0].at[1] != 'M' && us > 0) return us;
    }
    return 0;
}

/* PyTorch's member of the document, which stands before its events or at its very end. */
static int64_t base_time_ns(Json json, bool is_whole) {
    enum { END_BYTES = 4096 };
    static const char quoted[] = "\"baseTimeNanoseconds\"";
    Bytes end = bytes_between(json.end - MIN(json.end - json.at, END_BYTES), json.end);
    if (json_peek(&json) != '{') return NULL_INT;
    json.at++;
    for (Bytes name; json_next_member(&json, &name) && !bytes_are(name, "traceEvents"); json_take(&json))
        if (bytes_are(name, "baseTimeNanoseconds")) return json_to_scaled(json_take(&json), 0);
    json = json_of(end);
    if (!is_whole || !(json.at = bytes_find(end, quoted))) return NULL_INT;
    return json_next_member(&json, &(Bytes){0}) ? json_to_scaled(json_take(&json), 0) : NULL_INT;
}

static int64_t wall_time_ns(const Reader *reader) {
    const Blob *blob = reader->pass->blob;
    int64_t ns = base_time_ns(json_of(bytes_without_bom(blob->bytes)), !blob->inflow);
    return ns < 0 || ns > TS_LIMIT ? NULL_INT : ns;
}

/* Only a trace that is loaded alone is read early, so no times were moved by what was not known. */
void times_learn_end(Reader *reader) {
    int64_t *wall_ns = &reader->trace->source.wall_start_ts[reader->pass->source];
    *wall_ns = int_or(*wall_ns, wall_time_ns(reader));
}

void times_start(Reader *reader) {
    const int64_t second_us = NS_PER_SECOND / NS_PER_US;
    int64_t first_us = first_time_us(reader->json), wall_ns = wall_time_ns(reader);
    if (epoch_of(first_us) != NULL_INT)
        wall_ns = 0;
    else if (first_us >= MOST_US)
        reader->origin_us = first_us / second_us * second_us;
    reader->offset_ns =
        clock_start(reader->trace, reader->pass->source, "its own", NS_PER_SECOND, 0, wall_ns).offset_ns;
}
