/* A profile's counters. Each reading is a change since the one before; those of memory are added up to a level. */
#include "import/firefox/reader.h"
#include "model/threads.h"

static void readings_read(Reader *reader, const Profile *profile, uint32_t upid, Str name, bool adds_up, Bytes table) {
    enum { TIME, TIME_DELTA, COUNT };
    static const char *const names[] = {"time", "timeDeltas", "count"};
    Pass *pass = reader->pass;
    Span seen = SPAN_UNSEEN;
    uint32_t track = NONE;
    double value = 0;
    Rows rows;
    rows_open(&rows, table, names, COUNT_OF(names));
    for (int64_t ns = 0; rows_next(&rows);) {
        double next = (adds_up ? value : 0) + json_to_real(rows.cells[COUNT]);
        if (!time_advance(&ns, rows.cells[TIME], rows.cells[TIME_DELTA]) || !isfinite(next)) continue;
        int64_t ts = clock_shift(ns, profile->offset_ns);
        value = next;
        span_cover(&seen, ts);
        reader->record_count++;
        if (!(pass->parts & PART(SLICES))) continue;
        if (track == NONE) track = slices_counter_track(pass->slices, upid, name);
        slices_count(pass->slices, track, ts, value);
    }
    if (seen.start_ts <= seen.end_ts) process_seen(reader->trace, upid, seen.start_ts, seen.end_ts);
    reader->seen = span_join(reader->seen, seen);
}

void counter_read(Reader *reader, const Profile *profile, uint32_t upid, Bytes counter) {
    enum { NAME, CATEGORY, DISPLAY, SAMPLES, RAW_GROUPS, GROUPS, FIELD_COUNT };
    static const char *const names[] = {"name", "category", "display", "samples", "sample_groups", "sampleGroups"};
    Bytes fields[FIELD_COUNT];
    json_pick(counter, names, fields, FIELD_COUNT);
    Str name = reader_intern(reader, fields[NAME]);
    if (!name) return;
    Bytes graph = json_member(fields[DISPLAY], "graphType"), groups = fields[fields[GROUPS].size ? GROUPS : RAW_GROUPS];
    bool adds_up = graph.size ? bytes_are(graph, "\"line-accumulated\"") : bytes_are(fields[CATEGORY], "\"Memory\"");
    /* Older profiles have the readings in a group, or in a list of one group. */
    Json list = json_of(groups);
    if (json_enter(&list, '[') && json_next_element(&list)) groups = bytes_between(list.at, list.end);
    readings_read(reader, profile, upid, name, adds_up,
                  fields[SAMPLES].size ? fields[SAMPLES] : json_member(groups, "samples"));
}
