/* Time counts from the earliest reading, which may lie anywhere, so the records are gone through twice. */
#include "import/method_log/method_log.h"

#include "base/cursor.h"
#include "model/clock.h"
#include "model/threads.h"

enum { HEADER_BYTES = 64, RECORDS_BETWEEN_RELEASES = 1 << 16 };
enum { KIND_ENTRY, KIND_EXIT };
enum { NO_CALL = -1 };

typedef struct {
    int32_t thread;
    uint32_t kind;
    int64_t call, reading;
    Bytes name;
} Record;

typedef struct {
    Pass *pass;
    Clock clock;
    int64_t zero_reading;
    uint32_t upid;
    Str category;
    Str track_name;
} Reader;

bool method_log_probe(Bytes bytes) { return bytes_start_with(bytes, bytes_of("MTG!")); }

/* False, and leaves `in` alone, unless the record is whole. */
static inline bool record_next(const Pass *pass, Cursor *in, int64_t index, Record *record) {
    Cursor rest = *in;
    record->thread = (int32_t)cursor_u32(&rest);
    cursor_skip(&rest, sizeof(int64_t)); /* the enclosing call, which the order of the records also tells */
    record->call = (int64_t)cursor_u64(&rest);
    record->reading = (int64_t)cursor_u64(&rest);
    record->kind = cursor_u32(&rest);
    record->name = cursor_bytes(&rest, cursor_varuint(&rest));
    if (rest.failed) return false;
    *in = rest;
    if (LIKELY(index % RECORDS_BETWEEN_RELEASES)) return true;
    blob_release_bytes(pass->blob, pass->blob->bytes.at, in->at);
    progress_report(&pass->options->progress, "reading", pass->blob->bytes.size - in->left, pass->blob->bytes.size);
    return true;
}

static void record_take(Reader *reader, const Record *record) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    int64_t ts = clock_ts(&reader->clock, (uint64_t)record->reading - (uint64_t)reader->zero_reading);
    uint32_t utid = thread_at(trace, reader->upid, record->thread, ts);
    thread_seen(trace, utid, ts, ts);
    if (!(pass->parts & PART(SLICES))) return;
    uint32_t track = slices_track(pass->slices, reader->upid, utid, reader->track_name);
    if (record->kind == KIND_ENTRY)
        slices_begin_keyed(pass->slices, track, ts,
                           (SliceLabel){reader->category, strings_add(&trace->strings, record->name), NONE},
                           (uint64_t)record->call);
    else if (record->call == NO_CALL)
        slices_stray_end(pass->slices, track, ts);
    else
        slices_end_keyed(pass->slices, track, ts, (uint64_t)record->call);
}

/* The header has the time of `reading` in steps of 100 ns since the year 1. */
static int64_t wall_at_zero(const Reader *reader, int64_t opened, int64_t reading, uint64_t hz) {
    const int64_t steps_to_1970 = 621355968000000000;
    Clock clock = clock_of_rate(hz);
    if (opened < steps_to_1970 || opened - steps_to_1970 > TS_LIMIT / 100) return NULL_INT;
    return (opened - steps_to_1970) * 100 - clock_ts(&clock, (uint64_t)reading - (uint64_t)reader->zero_reading);
}

static void log_sum_up(const Reader *reader, uint32_t first_utid, int64_t count, size_t left_bytes) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    trace->source.format_version[pass->source] = 1;
    trace->source.event_count[pass->source] = count;
    clock_cover(trace, pass->source, trace->process.last_ts[reader->upid]);
    trace->process.name[reader->upid] = trace_intern(trace, text_file_name(pass->blob->name));
    if (trace->thread.table.count == first_utid + 1)
        trace->thread.name[first_utid] = trace_intern(trace, "Main Thread");
    pass_note(pass, HEALTH_TRUNCATED, left_bytes > 0,
              text_format(pass->arena, "it ends inside the record at byte %zu", pass->blob->bytes.size - left_bytes));
}

Status method_log_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    const char *name = pass->blob->name;
    Cursor records = cursor_of(pass->blob->bytes), header = cursor_take(&records, HEADER_BYTES);
    if (header.failed)
        return error_set(error, STATUS_INPUT, "%s: is shorter than the 64 bytes of a method log's header", name);
    if (!method_log_probe(cursor_bytes(&header, 4)))
        return error_set(error, STATUS_INPUT, "%s: does not start with MTG!, as a method log does", name);
    int32_t version = (int32_t)cursor_u32(&header);
    int64_t opened = (int64_t)cursor_u64(&header), hz = (int64_t)cursor_u64(&header),
            reading = (int64_t)cursor_u64(&header);
    if (version != 1)
        return error_set(error, STATUS_INPUT, "%s: is a method log of version %d; Weft reads version 1", name, version);
    if (hz <= 0)
        return error_set(error, STATUS_INPUT, "%s: the frequency of this method log's clock is not positive", name);

    Reader reader = {pass, .zero_reading = reading, .category = trace_intern(trace, "method"),
                     .track_name = trace_intern(pass->trace, "Methods")};
    Record record;
    int64_t count = 0;
    for (Cursor in = records; record_next(pass, &in, ++count, &record);)
        if (record.kind <= KIND_EXIT) reader.zero_reading = MIN(reader.zero_reading, record.reading);
    reader.clock = clock_start(trace, pass->source, "ticks", (uint64_t)hz, 0,
                               wall_at_zero(&reader, opened, reading, (uint64_t)hz));
    reader.upid = process_at(trace, pass->source, NULL_INT, clock_ts(&reader.clock, 0));
    uint32_t first_utid = trace->thread.table.count;
    for (count = 0; record_next(pass, &records, count + 1, &record); count++)
        if (record.kind <= KIND_EXIT)
            record_take(&reader, &record);
        else
            pass_note(pass, HEALTH_DROPPED_RECORD, 1, NULL);
    if (pass->parts & PART(BASE)) log_sum_up(&reader, first_utid, count, records.left);
    return STATUS_OK;
}
