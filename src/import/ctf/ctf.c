/* Opens the traces of a recording, and merges their streams by time. */
#include "base/heap.h"
#include "import/ctf/stream.h"
#include "model/threads.h"

enum { EVENTS_BETWEEN_RELEASES = 1 << 16 };

static void event_deliver(Reader *reader, Stream *stream, Event *event) {
    const Class *class = stream->class;
    uint64_t at = class->payload_slot ? stream->slots[class->payload_slot] / 8 : stream->event_at / 8;
    Bytes payload = {stream->walk.packet + at, stream->walk.at / 8 - at};
    if (class->embedded) payload = stream_bytes(stream, class->embedded);
    int64_t lead_bits = 8 * (payload.at - stream->walk.packet) - (int64_t)stream->event_at;
    if (lead_bits > INT16_MAX)
        payload = (Bytes){stream->walk.packet + stream->event_at / 8}, lead_bits = -(int64_t)(stream->event_at % 8);
    event->payload = payload.at;
    event->size = (uint32_t)MIN(payload.size, PAYLOAD_MOST_BYTES);
    event->lead_bits = (int16_t)lead_bits;
    if (class->counters.count > 0) counters_take(reader, stream, event);
    if (class->take) class->take(reader, stream, event);
    if (class->wanted) pass_deliver(reader->pass, event, 1);
}

/* Most events are wanted by nobody, and are of the same thread as the last of their stream: all that they change is a
 * count and some last times. False for any other. */
static inline bool event_only_count(Reader *reader, const Stream *stream) {
    Class *class = stream->class;
    const uint64_t *slots = stream->slots;
    if (!class->is_only_counted || reader->is_learning || stream->utid == NONE ||
        slots[class->tid_slot] != stream->tid || slots[class->pid_slot] != stream->pid ||
        (class->procname && memcmp(stream->walk.packet + slots[class->procname->slot] / 8, stream->procname,
                                   sizeof stream->procname) != 0))
        return false;
    Trace *trace = reader->trace;
    int64_t ts = stream->ts + reader->offset_ns, *source_ts = &trace->source.end_ts[stream->source->id],
            *thread_ts = &trace->thread.last_ts[stream->utid],
            *process_ts = &trace->process.last_ts[trace->thread.upid[stream->utid]];
    class->count++;
    reader->threads.at[stream->utid].last_stream = stream;
    *source_ts = MAX(*source_ts, ts);
    *thread_ts = MAX(*thread_ts, ts);
    *process_ts = MAX(*process_ts, ts);
    return true;
}

static __attribute__((noinline)) void event_take(Reader *reader, Stream *stream) {
    Class *class = stream->class;
    if (class->cpu_slot) stream->cpu = (uint16_t)MIN(stream->slots[class->cpu_slot], NULL_U16);
    Event event = {stream->ts + reader->offset_ns,
                   .type = class->type,
                   .utid = NONE,
                   .context = NONE,
                   .stack = NONE,
                   .cpu = stream->cpu};
    if (UNLIKELY(reader->is_learning)) {
        if (class->tid_slot && class->pid_slot) event.utid = threads_of_event(reader, stream);
        if (class->learn) class->learn(reader, stream, &event);
        return;
    }
    event.utid = threads_of_event(reader, stream);
    if (event.utid != NONE) reader_thread(reader, event.utid)->last_stream = stream;
    class->count++;
    if (stream->source->is_kernel) reader->kernel_end_ts = event.ts;
    if (reader->pass->parts & PART_BASE) {
        int64_t *end_ts = &reader->trace->source.end_ts[stream->source->id];
        *end_ts = MAX(*end_ts, event.ts);
        if (event.utid != NONE) thread_seen(reader->trace, event.utid, event.ts, event.ts);
    }
    if (class->wanted || class->take || class->counters.count > 0) event_deliver(reader, stream, &event);
}

/* Times count from the origin, which for a wall clock is 1970. Losses were noted before the offset was known. */
static void clocks_start(Reader *reader, int64_t start_ns) {
    const int64_t year_2000_ns = 946684800LL * NS_PER_SECOND;
    const Pass *pass = reader->pass;
    SourceTable *sources = &reader->trace->source;
    LossTable *losses = &reader->trace->loss;
    bool started = sources->clock_offset[pass->source] != NULL_INT, wall = start_ns > year_2000_ns;
    for (uint32_t i = 0; i < pass->source_count; i++)
        reader->offset_ns = clock_start(reader->trace, pass->source + i, wall ? "wall" : "since its origin",
                                        NS_PER_SECOND, (uint64_t)start_ns, wall ? start_ns : NULL_INT)
                                .offset_ns;
    for (uint32_t row = 0; row < losses->table.count && !started; row++)
        if (losses->source_id[row] >= pass->source) losses->ts[row] += reader->offset_ns;
}

static void streams_merge(Reader *reader) {
    Stream *const *streams = reader->streams.at;
    Lead *heap = ARENA_ARRAY(reader->arena, Lead, reader->streams.count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < reader->streams.count; i++) {
        stream_rewind(streams[i]);
        if (stream_next_slowly(reader, streams[i])) heap[count++] = (Lead){streams[i]->ts, i};
        blob_release(streams[i]->file, 0, streams[i]->file->bytes.size);
    }
    heap_order(heap, count);
    clocks_start(reader, heap->key);
    for (uint32_t taken = 1; count > 0; taken++) {
        Stream *stream = streams[heap->rank];
        if (!event_only_count(reader, stream)) event_take(reader, stream);
        Lead lead = stream_next(reader, stream) ? (Lead){stream->ts, heap->rank} : heap[--count];
        heap_sink(heap, count, 0, lead);
        if (LIKELY(taken % EVENTS_BETWEEN_RELEASES)) continue;
        pass_release(reader->pass);
        progress_report(&reader->pass->options->progress, "reading", stream->next_packet, stream->packets.count);
    }
}

typedef struct {
    Reader *reader;
    Source *source;
} Opening;

static Status source_parse(void *argument) {
    source_describe(((Opening *)argument)->reader, ((Opening *)argument)->source);
    return STATUS_OK;
}

static Status source_open(Reader *reader, Source *source, Error *error) {
    const Blob *blob = source->blob;
    if (blob->member_count == 0)
        return error_set(error, STATUS_INPUT,
                         ctf_is_stream(blob->bytes)
                             ? "%s: the `metadata` of this CTF trace is missing; name the folder that has both"
                             : "%s: is only the `metadata` of a CTF trace; name the folder that also has its streams",
                         blob->name);
    Error cause;
    Status status = guard_call(&cause, source_parse, &(Opening){reader, source});
    if (status == STATUS_MEMORY) guard_raise(status, cause.message);
    if (status != STATUS_OK)
        return error_set(error, status, "%s: %s; mend it, or copy it again", blob->members->name, cause.message);
    source->is_readable = true;
    return STATUS_OK;
}

static void source_sum_up(const Reader *reader, const Source *source) {
    Trace *trace = reader->trace;
    const Metadata *metadata = &source->metadata;
    const char *system = metadata_setting(metadata, "sysname"), *release = metadata_setting(metadata, "kernel_release");
    if (!*system && text_starts_with(metadata_setting(metadata, "tracer_name"), "lttng")) system = "Linux";
    if (*system)
        trace->source.os[source->id] =
            trace_intern(trace, text_format(reader->arena, "%s%s%s", system, *release ? " " : "", release));
    if (source->pointer_size) trace->source.pointer_size[source->id] = source->pointer_size;
    trace->source.format_version[source->id] = metadata->version;
    trace->source.event_count[source->id] = 0;
    for (size_t i = 0; i < source->kinds.count; i++)
        for (size_t k = 0; k < source->kinds.at[i]->compiled.count; k++) {
            const Class *class = source->kinds.at[i]->compiled.at[k];
            if (class) trace->event_type.count[class->type] += class->count;
        }
}

/* One trace whose metadata is wrong does not spoil the others. */
static Status sources_open(Reader *reader, Error *error) {
    const Pass *pass = reader->pass;
    const char **failures = ARENA_ARRAY(reader->arena, const char *, pass->source_count);
    bool any = false;
    for (uint32_t i = pass->source_count; i-- > 0;) {
        reader->sources[i] = (Source){.id = pass->source + i, .blob = &pass->blob[i]};
        if (source_open(reader, &reader->sources[i], error) != STATUS_OK)
            failures[i] = arena_copy(reader->arena, bytes_of(error->message));
        any |= !failures[i];
    }
    for (uint32_t i = 0; i < pass->source_count && any; i++) {
        if (failures[i])
            source_note(reader, &reader->sources[i], HEALTH_UNREADABLE_FILE, 1, failures[i]);
        else
            packets_survey(reader, &reader->sources[i]);
    }
    return any ? STATUS_OK : STATUS_INPUT;
}

Status ctf_read(Pass *pass, Error *error) {
    Arena *arena = pass->arena;
    Reader reader = {pass, pass->trace, arena, ARENA_ARRAY(arena, Source, pass->source_count),
                     .sched = {arena, pass->trace, pass->source}};
    reader.labels.arena = reader.requests.arena = reader.devices.arena = reader.total_indexes.arena = arena;
    Status status = sources_open(&reader, error);
    if (status != STATUS_OK) return status;
    for (uint32_t i = 0; i < pass->source_count && (pass->parts & PART_BASE); i++)
        reader.is_learning |= reader.sources[i].is_readable && source_teaches(&reader.sources[i]);
    if (reader.is_learning) streams_merge(&reader);
    reader.is_learning = false;
    uint32_t first_io = pass->trace->io.table.count;
    streams_merge(&reader);
    kernel_slices_finish(&reader);
    block_finish(&reader, first_io);
    counters_finish(&reader);
    if (pass->parts & PART_SCHED) sched_finish(&reader.sched, reader.kernel_end_ts);
    if (!(pass->parts & PART_BASE)) return STATUS_OK;
    processes_name_by_threads(pass->trace, pass->source);
    for (uint32_t i = 0; i < pass->source_count; i++)
        if (reader.sources[i].is_readable) source_sum_up(&reader, &reader.sources[i]);
    return STATUS_OK;
}
