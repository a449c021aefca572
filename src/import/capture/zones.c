/* Zones, markers and frames. Markers are put among the zones as time passes them, so that in a file whose zones are in
 * time order the slices need no sorting. */
#include "import/capture/reader.h"
#include "model/frames.h"

enum { ZONES_BETWEEN_RELEASES = 1 << 18 };

typedef struct {
    Reader *reader;
    SliceBuilder *slices; /* NULL if they are not wanted */
    Str zone, marker, begin_frame, gpu_frame, frame, gpu;
    const uint32_t *marker_order;
    uint32_t next_marker, global_track;
    uint64_t marker_ticks;   /* of that one */
    IndexVec frame_starts;   /* slices */
    int64_t *graphic_counts; /* by process, from the first */
} Zones;

static void marker_take(Zones *zones, const CaptureMarker *marker) {
    Reader *reader = zones->reader;
    int64_t ts = reader_ts(reader, marker->ticks);
    Context *context = reader_context(reader, marker->context, ts);
    if (!zones->slices) return;
    uint32_t *track = context ? &context->marker_track : &zones->global_track;
    if (*track == NONE)
        *track = slices_new_track(zones->slices, context ? context->upid : reader->upid, context ? context->utid : NONE,
                                  trace_intern(reader->trace, "Markers"));
    Str text = strings_add(&reader->trace->strings, capture_text(marker->text, sizeof marker->text));
    uint32_t slice = slices_instant(zones->slices, *track, ts, (SliceLabel){zones->marker, text, NONE});
    reader->trace->slice.repaired[slice] =
        context && !reader->context_names.names.at[context - reader->contexts.at].is_declared;
}

static __attribute__((noinline)) void markers_take_until(Zones *zones, uint64_t ticks) {
    const CaptureFile *file = &zones->reader->file;
    for (; zones->next_marker < file->sections[CAPTURE_MARKERS].count; zones->next_marker++) {
        const CaptureMarker *marker = capture_record(file, CAPTURE_MARKERS, zones->marker_order[zones->next_marker]);
        if ((zones->marker_ticks = marker->ticks) > ticks) return;
        marker_take(zones, marker);
    }
    zones->marker_ticks = UINT64_MAX;
}

static inline void zone_start(Zones *zones, const Context *context, Name context_name, uint32_t name_number,
                              int64_t ts) {
    Reader *reader = zones->reader;
    Name name = reader->zone_names.names.at[name_number];
    uint32_t slice = slices_begin_keyed(zones->slices, context->zone_track, ts,
                                        (SliceLabel){zones->zone, name.text, NONE}, name_number);
    if (UNLIKELY(!name.is_declared || !context_name.is_declared)) reader->trace->slice.repaired[slice] = true;
    if (name.text == zones->begin_frame) *VEC_ADD(reader->arena, &zones->frame_starts) = slice;
    if (name.text == zones->gpu_frame || (name.text == zones->frame && context_name.text == zones->gpu))
        frames_add(reader->trace, (Frame){reader->trace->slice.ts[slice], NULL_INT,
                                          zones->graphic_counts[context->upid - reader->upid]++, FRAME_GRAPHIC,
                                          context->upid, context->utid, slice});
}

static inline void zone_take(Zones *zones, CaptureZone zone) {
    Reader *reader = zones->reader;
    int64_t ts = reader_ts(reader, zone.ticks);
    uint32_t name = names_number(reader, &reader->zone_names, zone.name),
             number = names_number(reader, &reader->context_names, zone.context);
    Context *context = &reader->contexts.at[number];
    span_cover(&context->seen, ts);
    if (!zones->slices) return;
    if (UNLIKELY(context->zone_track == NONE))
        context->zone_track =
            slices_new_track(zones->slices, context->upid, context->utid, trace_intern(reader->trace, "Zones"));
    if (zone.kind == ZONE_START)
        zone_start(zones, context, reader->context_names.names.at[number], name, ts);
    else
        slices_end_keyed(zones->slices, context->zone_track, ts, name);
}

/* A merge has the frames of one input after those of another, so one with no context is of the process before it,
 * unless time steps back. */
static void frame_records_read(const Zones *zones) {
    Reader *reader = zones->reader;
    uint32_t upid = reader->upid;
    for (uint32_t i = 0; i < reader->file.sections[CAPTURE_FRAMES].count; i++) {
        const CaptureFrame *frame = capture_record(&reader->file, CAPTURE_FRAMES, i);
        int64_t ts = reader_ts(reader, frame->ticks), end_ts = MAX(reader_ts(reader, frame->end_ticks), ts);
        const Context *context = reader_context(reader, frame->context, ts);
        if (context)
            upid = context->upid;
        else if (i > 0 && frame->ticks <= frame[-1].ticks && upid + 1 < reader->upid + reader_process_count(reader))
            upid++;
        span_cover(&reader->seen, end_ts);
        pass_note(reader->pass, HEALTH_TIME_CLAMPED, frame->end_ticks < frame->ticks, NULL);
        if (zones->slices)
            frames_add(reader->trace, (Frame){ts, end_ts - ts, frame->number, FRAME_ENGINE, upid,
                                              context ? context->utid : NONE, NONE});
    }
}

static void frames_between_starts(const Zones *zones) {
    Reader *reader = zones->reader;
    const SliceTable *slices = &reader->trace->slice;
    uint32_t *starts = zones->frame_starts.at;
    sort_indexes(reader->arena, slices->ts, starts, zones->frame_starts.count);
    for (size_t i = 0; i + 1 < zones->frame_starts.count; i++)
        frames_add(reader->trace, (Frame){slices->ts[starts[i]], slices->ts[starts[i + 1]] - slices->ts[starts[i]],
                                          (int64_t)i, FRAME_ENGINE, reader->upid,
                                          reader->trace->track.utid[slices->track_id[starts[i]]], starts[i]});
}

void zones_read(Reader *reader) {
    Pass *pass = reader->pass;
    Trace *trace = reader->trace;
    Zones zones = {reader,
                   pass->parts & PART(SLICES) ? pass->slices : NULL,
                   trace_intern(trace, "zone"),
                   trace_intern(trace, "marker"),
                   trace_intern(trace, "BeginFrameTask"),
                   trace_intern(trace, "GPUFrame"),
                   trace_intern(trace, "Frame"),
                   trace_intern(trace, "GPU"),
                   capture_order(reader->arena, &reader->file, CAPTURE_MARKERS),
                   .global_track = NONE,
                   .graphic_counts = ARENA_ARRAY(reader->arena, int64_t, reader_process_count(reader))};
    const CaptureZone *records = capture_record(&reader->file, CAPTURE_ZONES, 0);
    uint32_t count = reader->file.sections[CAPTURE_ZONES].count;
    if (zones.slices)
        table_expect(&trace->slice.table, trace->jobs, count / 2 + reader->file.sections[CAPTURE_MARKERS].count);
    for (uint32_t i = 0; i < count; i++) {
        if (UNLIKELY(records[i].kind > ZONE_STOP)) {
            pass_note(pass, HEALTH_DROPPED_RECORD, 1, NULL);
            continue;
        }
        if (UNLIKELY(records[i].ticks >= zones.marker_ticks)) markers_take_until(&zones, records[i].ticks);
        zone_take(&zones, records[i]);
        if (LIKELY((i + 1) % ZONES_BETWEEN_RELEASES)) continue;
        blob_release_bytes(pass->blob, (const uint8_t *)records, (const uint8_t *)&records[i]);
        progress_report(&pass->options->progress, "reading", i, count);
    }
    markers_take_until(&zones, UINT64_MAX);
    frame_records_read(&zones);
    if (reader->file.sections[CAPTURE_FRAMES].count == 0) frames_between_starts(&zones);
}
