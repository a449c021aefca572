/* A first walk finds the names and threads, since a thread may use a name that another declared. A second makes the
 * slices, frames and tasks. */
#include "import/zones/zones.h"

#include <inttypes.h>

#include "base/sort.h"
#include "import/zones/chunks.h"
#include "model/clock.h"
#include "model/frames.h"
#include "model/tasks.h"
#include "model/threads.h"

typedef struct {
    uint32_t slice;
    uint64_t task; /* 0 for a plain zone */
} OpenZone;

typedef struct {
    uint32_t zone_track_plus_1, marker_track_plus_1;
    VEC(OpenZone) open;
    bool has_chunks, is_in_frame;
    uint64_t next_sequence;
    Frame frame; /* the open one, with the length of the one before */
} Thread;

/* Threads are read a chunk at a time, so these wait to be put in time order. */
typedef struct {
    int64_t ts;
    ZoneKind kind;
    uint32_t utid;
    uint64_t task, first;
} TaskEvent;

typedef struct {
    Pass *pass;
    Trace *trace;
    ZoneFile file;
    Clock clock;
    uint32_t upid;
    Str *names, zone, marker;
    SliceBuilder *slices; /* NULL if they are not wanted */
    VEC(Thread) threads;
    VEC(TaskEvent) task_events;
    Span seen;
} Reader;

bool zone_file_probe(Bytes bytes) { return bytes_start_with(bytes, bytes_of(ZONE_FILE_MAGIC)); }

static int64_t record_ts(const Reader *reader, const ZoneChunk *chunk, const ZoneRecord *record) {
    return clock_ts(&reader->clock, chunk->second_ns + record->after_ns);
}

/* A count of chunks that starts again is a new thread with an old id. */
static Thread *chunk_thread(Reader *reader, ZoneChunk *chunk, int64_t ts) {
    chunk->utid = thread_at(reader->trace, reader->upid, chunk->tid, ts);
    if (chunk->sequence == 0 && VEC_AT(reader->pass->arena, &reader->threads, chunk->utid)->has_chunks)
        chunk->utid = thread_reuse_tid(reader->trace, reader->upid, chunk->tid, ts);
    return VEC_AT(reader->pass->arena, &reader->threads, chunk->utid);
}

static void chunk_survey(Reader *reader, ZoneChunk *chunk) {
    Pass *pass = reader->pass;
    Trace *trace = reader->trace;
    Cursor in = cursor_of(chunk->records);
    Span seen = SPAN_UNSEEN;
    int64_t count = 0;
    for (ZoneRecord record; zone_record_take(&in, &record);) {
        if (record.kind == ZONE_NAME)
            reader->names[record.name] = strings_add(&trace->strings, record.text);
        else
            span_cover(&seen, record_ts(reader, chunk, &record)), count++;
    }
    pass_note(pass, HEALTH_DAMAGED, in.failed && !reader->file.is_cut, NULL);
    if (chunk->tid == 0) return;
    int64_t start_ts = clock_ts(&reader->clock, (uint64_t)chunk->start_ns);
    span_cover(&seen, start_ts);
    reader->seen = span_join(reader->seen, seen);
    Thread *thread = chunk_thread(reader, chunk, start_ts);
    if (reader->file.is_dump && !thread->has_chunks)
        pass_note(pass, HEALTH_LOST_BEFORE_START, chunk->sequence > 0, NULL);
    else if (chunk->sequence > thread->next_sequence)
        pass_note(pass, HEALTH_BUFFERS_LOST, (int64_t)MIN(chunk->sequence - thread->next_sequence, UINT32_MAX), NULL);
    thread->has_chunks = true;
    thread->next_sequence = chunk->sequence + 1;
    if (!(pass->parts & PART(BASE))) return;
    thread_seen(trace, chunk->utid, seen.start_ts, seen.end_ts);
    int_accumulate(&trace->source.event_count[pass->source], count);
    if (chunk->thread_name.size) trace->thread.name[chunk->utid] = strings_add(&trace->strings, chunk->thread_name);
}

static Str name_of(Reader *reader, uint32_t number) {
    if (LIKELY(reader->names[number])) return reader->names[number];
    health_note_once(reader->trace, reader->pass->source, HEALTH_UNKNOWN_ID,
                     reader->names[number] =
                         trace_intern(reader->trace, text_format(reader->pass->arena, "unknown %" PRIu32, number)),
                     NULL);
    return reader->names[number];
}

static uint32_t track_of(Reader *reader, uint32_t *track_plus_1, uint32_t utid, const char *name) {
    if (UNLIKELY(*track_plus_1 == 0))
        *track_plus_1 = 1 + slices_new_track(reader->slices, reader->upid, utid, trace_intern(reader->trace, name));
    return *track_plus_1 - 1;
}

static void task_event_add(Reader *reader, TaskEvent event) {
    if (event.task && (reader->pass->parts & PART(TASKS))) *VEC_ADD(reader->pass->arena, &reader->task_events) = event;
}

static void zone_begin(Reader *reader, uint32_t utid, int64_t ts, const ZoneRecord *record) {
    Thread *thread = &reader->threads.at[utid];
    OpenZone zone = {NONE, record->first};
    if (reader->slices)
        zone.slice = slices_begin(reader->slices, track_of(reader, &thread->zone_track_plus_1, utid, "Zones"), ts,
                                  (SliceLabel){reader->zone, name_of(reader, record->name), NONE});
    *VEC_ADD(reader->pass->arena, &thread->open) = zone;
    task_event_add(reader, (TaskEvent){ts, ZONE_TASK, utid, zone.task});
}

/* A ring has often lost the begins of its first ends. */
static void zone_end(Reader *reader, uint32_t utid, int64_t ts) {
    Thread *thread = &reader->threads.at[utid];
    if (thread->open.count == 0 && reader->file.is_dump) return;
    if (reader->slices)
        slices_end(reader->slices, track_of(reader, &thread->zone_track_plus_1, utid, "Zones"), ts, STR_NULL);
    if (thread->open.count > 0)
        task_event_add(reader, (TaskEvent){ts, ZONE_END, utid, thread->open.at[--thread->open.count].task});
}

static void frame_end(Reader *reader, Thread *thread, int64_t ts) {
    if (!thread->is_in_frame) return;
    thread->is_in_frame = false;
    thread->frame.dur = MAX(ts - thread->frame.ts, 0);
    if (reader->slices) frames_add(reader->trace, thread->frame);
}

static void marker_add(Reader *reader, uint32_t utid, int64_t ts, Bytes text) {
    uint32_t track = track_of(reader, &reader->threads.at[utid].marker_track_plus_1, utid, "Markers");
    SliceLabel label = {reader->marker, strings_add(&reader->trace->strings, text), NONE};
    slices_instant(reader->slices, track, ts, label);
}

static void chunk_read(Reader *reader, const ZoneChunk *chunk) {
    uint32_t utid = chunk->utid;
    Thread *thread = &reader->threads.at[utid];
    Cursor in = cursor_of(chunk->records);
    for (ZoneRecord record; zone_record_take(&in, &record);) {
        int64_t ts = record_ts(reader, chunk, &record);
        switch (record.kind) {
        case ZONE_BEGIN:
        case ZONE_TASK: zone_begin(reader, utid, ts, &record); break;
        case ZONE_END: zone_end(reader, utid, ts); break;
        case ZONE_FRAME_END: frame_end(reader, thread, ts); break;
        case ZONE_FRAME_BEGIN:
            frame_end(reader, thread, ts);
            thread->frame = (Frame){
                ts, thread->frame.dur, (int64_t)(record.first & INT64_MAX), FRAME_ENGINE, reader->upid, utid, NONE};
            thread->is_in_frame = true;
            break;
        case ZONE_AFTER: task_event_add(reader, (TaskEvent){ts, ZONE_AFTER, utid, record.first, record.second}); break;
        case ZONE_COUNTER:
            if (reader->slices)
                slices_count(reader->slices,
                             slices_counter_track(reader->slices, reader->upid, name_of(reader, record.name)), ts,
                             load_f64((const uint8_t *)&record.first));
            break;
        case ZONE_MARKER:
            if (reader->slices) marker_add(reader, utid, ts, record.text);
            break;
        case ZONE_NAME: break;
        }
    }
}

/* What is under way lasts until its thread's end, if another recorder saw that, or else the file's. That is no fault
 * in a dump. An unfinished frame counts only if it is already longer than the one before. */
static void thread_finish(Reader *reader, uint32_t utid) {
    Trace *trace = reader->trace;
    Thread *thread = &reader->threads.at[utid];
    int64_t end_ts = MAX(int_or(trace->thread.end_ts[utid], reader->seen.end_ts), trace->thread.last_ts[utid]);
    if (end_ts - thread->frame.ts > thread->frame.dur) frame_end(reader, thread, end_ts);
    while (thread->open.count > 0) {
        OpenZone zone = thread->open.at[--thread->open.count];
        task_event_add(reader, (TaskEvent){end_ts, ZONE_END, utid, zone.task});
        if (!reader->slices) continue;
        (reader->file.is_dump ? slices_close : slices_repair)(reader->slices, zone.slice, end_ts);
        trace->slice.repaired[zone.slice] = true;
    }
}

/* A task's number holds that of its name. */
static TaskKey task_key(Reader *reader, Map *numbers, uint64_t task) {
    uint32_t *number = map_at(numbers, 0, task);
    if (*number == NONE) *number = (uint32_t)numbers->count - 1;
    return (TaskKey){*number, name_of(reader, task % ZONE_NAME_COUNT)};
}

static void tasks_make(Reader *reader) {
    Arena *arena = reader->pass->arena;
    TaskBuilder tasks = {arena, reader->trace, reader->upid};
    Map numbers = {arena};
    sort_records(arena, reader->task_events.at, reader->task_events.count, sizeof(TaskEvent));
    for (size_t i = 0; i < reader->task_events.count; i++) {
        const TaskEvent *event = &reader->task_events.at[i];
        TaskKey first = event->kind == ZONE_AFTER ? task_key(reader, &numbers, event->first) : (TaskKey){0},
                task = task_key(reader, &numbers, event->task);
        if (event->kind == ZONE_TASK) {
            tasks_start(&tasks, task, event->ts, event->utid);
        } else if (event->kind == ZONE_END) {
            tasks_end(&tasks, task, event->ts);
        } else {
            tasks_open(&tasks, first);
            tasks_depend(&tasks, first, task);
        }
    }
}

static void source_describe(Reader *reader) {
    Pass *pass = reader->pass;
    Trace *trace = reader->trace;
    const ZoneFile *file = &reader->file;
    trace->source.format_version[pass->source] = file->version;
    trace->source.os[pass->source] =
        file->system.size ? strings_add(&trace->strings, file->system) : trace_intern(trace, "Linux");
    trace->source.pointer_size[pass->source] = 8;
    int_accumulate(&trace->source.event_count[pass->source], 0);
    if (!trace->process.name[reader->upid] && file->program.size)
        trace->process.name[reader->upid] = strings_add(&trace->strings, file->program);
    pass_note(pass, HEALTH_TRUNCATED, file->is_cut, NULL);
    pass_note(pass, HEALTH_DAMAGED, file->damaged, NULL);
    pass_note(pass, HEALTH_EVENTS_LOST, (int64_t)(file->lost & INT64_MAX), "the program could not write to its file");
    pass_set_bounds(pass, reader->seen);
}

Status zone_file_read(Pass *pass, Error *error) {
    Reader reader = {pass, pass->trace, .slices = pass->parts & PART(SLICES) ? pass->slices : NULL,
                     .seen = SPAN_UNSEEN};
    ZoneFile *file = &reader.file;
    if (!zone_file_parse(pass->arena, pass->blob->bytes, file))
        return error_set(error, STATUS_INPUT, "%s: has no whole header of a zone file", pass->blob->name);
    if (file->version != ZONE_FILE_VERSION)
        return error_set(error, STATUS_INPUT,
                         "%s: is a zone file of version %" PRIu32 ", and this Weft reads version %d; use a later Weft",
                         pass->blob->name, file->version, ZONE_FILE_VERSION);
    reader.clock = clock_start(pass->trace, pass->source, "monotonic", NS_PER_SECOND, file->now_ns,
                               file->wall_ns - 1 < TS_LIMIT ? (int64_t)file->wall_ns : NULL_INT);
    int64_t now_ts = clock_ts(&reader.clock, file->now_ns);
    span_cover(&reader.seen, now_ts);
    reader.upid = process_at(pass->trace, pass->source, file->pid, now_ts);
    reader.names = ARENA_ARRAY(pass->arena, Str, ZONE_NAME_COUNT);
    reader.zone = trace_intern(pass->trace, "zone");
    reader.marker = trace_intern(pass->trace, "marker");
    for (size_t i = 0; i < file->chunks.count; i++) chunk_survey(&reader, &file->chunks.at[i]);
    if (pass->parts & PART(BASE)) source_describe(&reader);
    if (!(pass->parts & (PART(SLICES) | PART(TASKS)))) return STATUS_OK;
    for (size_t i = 0; i < file->chunks.count; i++) {
        const ZoneChunk *chunk = &file->chunks.at[i];
        if (chunk->tid) chunk_read(&reader, chunk);
        blob_release_bytes(pass->blob, chunk->records.at, chunk->records.at + chunk->records.size);
        progress_report(&pass->options->progress, "reading", i, file->chunks.count);
    }
    for (uint32_t utid = 0; utid < reader.threads.count; utid++) thread_finish(&reader, utid);
    tasks_make(&reader);
    return STATUS_OK;
}
