/* A thread's markers, as slices. Those that are the thread's own work nest on its track. The others, such as requests
 * and page loads, only pass on it, and get tracks of their own. */
#include "decode/chrome/trace_event.h"
#include "decode/payload/payload.h"
#include "import/firefox/reader.h"
#include "model/async.h"

enum { NAME, START, END, PHASE, CATEGORY, DATA, TIME };
typedef enum { PHASE_INSTANT, PHASE_INTERVAL, PHASE_START, PHASE_END } Phase;

typedef struct {
    Phase phase;
    int64_t start_ns, end_ns; /* as the profile has them; one of the two may be NULL_INT */
    SliceLabel label;
    Bytes data;
} Marker;

void marker_schemas_read(Reader *reader, Profile *profile, Bytes schemas) {
    /* Schemas say so only since 2024. */
    static const char *const nesting[] = {"MainThreadLongTask", "DOMEvent", "GCMinor", "GCSlice", "Styles", "FileIO"};
    profile->nesting_types.arena = reader->pass->arena;
    for (size_t i = 0; i < COUNT_OF(nesting) && profile->is_gecko; i++)
        *map_at(&profile->nesting_types, 0, trace_intern(reader->trace, nesting[i])) = true;
    JSON_EACH_ELEMENT(schema, schemas) {
        if (bytes_are(json_member(schema, "isStackBased"), "true"))
            *map_at(&profile->nesting_types, 0, reader_intern(reader, json_member(schema, "name"))) = true;
    }
}

/* Before markers had phases, their data told them apart. */
static void old_times_read(Marker *marker, Bytes time) {
    static const char *const names[] = {"interval", "startTime", "endTime"};
    Bytes fields[COUNT_OF(names)];
    json_pick(marker->data, names, fields, COUNT_OF(names));
    marker->start_ns = cell_ns(fields[1]);
    marker->end_ns = cell_ns(fields[2]);
    marker->phase = bytes_are(fields[0], "\"start\"")                            ? PHASE_START
                    : bytes_are(fields[0], "\"end\"")                            ? PHASE_END
                    : marker->start_ns != NULL_INT && marker->end_ns != NULL_INT ? PHASE_INTERVAL
                                                                                 : PHASE_INSTANT;
    if (marker->phase != PHASE_INTERVAL) marker->start_ns = marker->end_ns = cell_ns(time);
}

/* Returns false if it lacks a time that its phase needs. Then both times are set. */
static bool times_read(Marker *marker, const Bytes *cells) {
    uint32_t phase = cell_index(cells[PHASE]);
    marker->start_ns = cell_ns(cells[START]);
    marker->end_ns = cell_ns(cells[END]);
    if (phase <= PHASE_END)
        marker->phase = (Phase)phase;
    else
        old_times_read(marker, cells[TIME]);
    if (marker->phase == PHASE_END)
        marker->start_ns = marker->end_ns;
    else if (marker->phase != PHASE_INTERVAL)
        marker->end_ns = marker->start_ns;
    return marker->start_ns != NULL_INT && marker->end_ns != NULL_INT;
}

/* Other writers' markers are mostly spans of their own code, but for samply's stretches on a core. */
static bool marker_nests(Reader *reader, const Profile *profile, const Marker *marker, Bytes type) {
    if (map_get(&profile->nesting_types, 0, reader_intern(reader, type)) != NONE) return true;
    if (profile->is_gecko)
        return bytes_are(type, "\"tracing\"") && bytes_are(json_member(marker->data, "category"), "\"Paint\"");
    return marker->phase == PHASE_INTERVAL && !bytes_find(type, "OnCpu") && !bytes_find(type, "ContextSwitch") &&
           !bytes_find(type, "Network");
}

/* `performance.mark()` and `performance.measure()` go by the name that the page gave. */
static void user_name_take(Reader *reader, const ProfileThread *thread, Marker *marker) {
    Bytes name = json_member(marker->data, "name");
    Str given = name.size && name.at[0] == '"' ? reader_intern(reader, name)
                                               : string_at(reader, thread->strings, cell_index(name));
    if (given) marker->label.category = marker->label.name, marker->label.name = given;
}

static void args_take(Reader *reader, Marker *marker) {
    Bytes data = marker->data;
    /* Arguments stay in the file, where those of a profile inside a string are not. */
    if (data.size > 2 && data.size <= PAYLOAD_MOST_BYTES && data.at[0] == '{' && reader_is_in_file(reader, data))
        marker->label.arg_set = slices_args(reader->pass->slices, NONE,
                                            &(Event){.payload = data.at, (uint32_t)data.size, reader->args_type});
}

static void marker_add(Reader *reader, ProfileThread *thread, Marker *marker, Span span) {
    SliceBuilder *slices = reader->pass->slices;
    Phase phase = marker->phase;
    Bytes type = json_member(marker->data, "type");
    if (phase <= PHASE_INTERVAL && bytes_are(type, "\"UserTiming\"")) user_name_take(reader, thread, marker);
    args_take(reader, marker);
    SliceLabel label = marker->label;
    if (phase == PHASE_INSTANT || marker_nests(reader, thread->profile, marker, type)) {
        if (thread->track == NONE) thread->track = trace_event_track(slices, thread->utid);
        if (phase == PHASE_START) {
            *map_at(&reader->nested_starts, thread->utid, label.name) = true;
            edges_begin(slices, thread->track, span.start_ts, label);
        } else if (phase == PHASE_END)
            edges_end(slices, thread->track, span.end_ts, label.name, label.arg_set);
        else
            slices_complete(slices, thread->track, span.start_ts, span_dur(span), label);
        return;
    }
    /* An end may lack the data of its start, and so its type. */
    if (phase == PHASE_END && !type.size && map_get(&reader->nested_starts, thread->utid, label.name) != NONE) {
        edges_end(slices, thread->track, span.end_ts, label.name, label.arg_set);
        return;
    }
    uint64_t id = phase == PHASE_INTERVAL ? ~reader->marker_count++ : pair_key(thread->utid, label.name);
    AsyncEdge edge = {span.start_ts, id, reader->trace->thread.upid[thread->utid], label, ASYNC_BEGIN, thread->utid};
    if (phase != PHASE_END) {
        async_add(slices, edge);
        edge.label.arg_set = NONE;
    }
    edge.ts = span.end_ts;
    edge.phase = ASYNC_END;
    if (phase != PHASE_START) async_add(slices, edge);
}

void markers_read(Reader *reader, ProfileThread *thread, Bytes table) {
    static const char *const names[] = {"name", "startTime", "endTime", "phase", "category", "data", "time"};
    Pass *pass = reader->pass;
    const Profile *profile = thread->profile;
    Rows rows;
    const Bytes *cells = rows.cells;
    for (rows_open(&rows, table, names, COUNT_OF(names)); rows_next(&rows);) {
        uint32_t category = cell_index(cells[CATEGORY]);
        Marker marker = {
            .label = {category < profile->categories.count ? profile->categories.at[category].name : STR_NULL,
                      string_at(reader, thread->strings, cell_index(cells[NAME])), NONE},
            cells[DATA]};
        if (!marker.label.name || !times_read(&marker, cells)) {
            pass_note(pass, HEALTH_BAD_EVENT, !reader->is_cut, "a marker has no name or no time");
            continue;
        }
        Span span = {clock_shift(marker.start_ns, profile->offset_ns), clock_shift(marker.end_ns, profile->offset_ns)};
        if (span.end_ts < span.start_ts || span_dur(span) > TS_LIMIT) {
            pass_note(pass, HEALTH_TIME_CLAMPED, 1, "a marker's end does not fit its start");
            span.end_ts = span.start_ts;
        }
        thread->seen = span_join(thread->seen, span);
        reader->record_count++;
        if (pass->parts & PART(SLICES)) marker_add(reader, thread, &marker, span);
    }
}
