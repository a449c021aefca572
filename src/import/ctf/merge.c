/* Merges all streams by time, and takes each event. Other cores skim or decode ahead, and what they have done is not
 * done again. */
#include "base/heap.h"
#include "base/pipeline.h"
#include "import/ctf/decoded.h"
#include "import/ctf/skim.h"
#include "model/threads.h"

enum { SKIM_BYTES = 512 << 10, EVENTS_BETWEEN_RELEASES = 1 << 16, MOST_WAITING = 256 };

typedef struct {
    Reader *reader;
    Arena *arena;
    VEC(PacketPlace) places; /* of all packets, by time */
    VEC(size_t) unit_starts; /* in those, and then their count */
    Backlog *backlogs;       /* by stream */
    Decoded *decoded;        /* by stream */
    HeapItem *heap;
    size_t lead_count, waiting_count;
    uint32_t taken;
    Event waiting[MOST_WAITING]; /* marked events, to be delivered together */
} Merge;

typedef struct {
    Skim skim;
    Decoded decoded;
} ReadAhead;

static void waiting_deliver(Merge *merge) {
    if (merge->waiting_count > 0) pass_deliver(merge->reader->pass, merge->waiting, merge->waiting_count);
    merge->waiting_count = 0;
}

static void event_see(Reader *reader, const Stream *stream, uint32_t utid, int64_t ts) {
    if (!(reader->pass->parts & PART(BASE))) return;
    int64_t *end_ts = &reader->trace->source.end_ts[stream->source->id];
    *end_ts = MAX(*end_ts, ts);
    if (utid != NONE) thread_seen(reader->trace, utid, ts, ts);
}

static __attribute__((noinline)) void event_take(Reader *reader, Stream *stream) {
    Class *class = stream->class;
    if (UNLIKELY(class->type == NONE) && !reader->is_surveying) class_meet(reader, class);
    if (class->cpu_slot) stream->cpu = (uint16_t)MIN(stream->slots[class->cpu_slot], NULL_U16);
    Event event = {stream->ts + reader->offset_ns,
                   .type = class->type,
                   .utid = NONE,
                   .context = NONE,
                   .stack = NONE,
                   .cpu = stream->cpu};
    if (UNLIKELY(reader->is_surveying)) {
        if (!stream->source->has_begun) reuse_meet_source(reader, stream, event.ts);
        if (reader->has_kernel && class->tid_slot && class->pid_slot) event.utid = threads_of_event(reader, stream);
        if (class->learn) class->learn(reader, stream, &event);
        return;
    }
    event.utid = threads_of_event(reader, stream);
    if (event.utid != NONE) reader_thread(reader, event.utid)->last_stream = stream;
    if (reader->pass->parts & PART(BASE)) reader->trace->event_type.count[class->type]++;
    if (stream->source->is_kernel) reader->kernel_end_ts = event.ts;
    event_see(reader, stream, event.utid, event.ts);
    if (!class->wanted && !class->take && class->counters.count == 0) return;
    Bytes payload = stream_payload(stream, &event.lead_bits);
    event.payload = payload.at;
    event.size = (uint32_t)payload.size;
    if (class->counters.count > 0) counters_take(reader, stream, &event);
    if (class->take) class->take(reader, stream, &event);
    if (class->wanted) pass_deliver(reader->pass, &event, 1);
}

/* Does what event_take() would. */
static inline void mark_take(Merge *merge, const Stream *stream, const Mark *mark, bool is_last) {
    Reader *reader = merge->reader;
    if (reader->is_surveying) return;
    int64_t ts = mark->ts + reader->offset_ns;
    reader->threads.at[stream->utid].last_stream = stream;
    if (reader->pass->parts & PART(BASE)) reader->trace->event_type.count[mark->type]++;
    if (mark->is_wanted)
        merge->waiting[merge->waiting_count++] = (Event){ts,
                                                         stream->walk.packet + mark->offset,
                                                         mark->size,
                                                         mark->type,
                                                         stream->utid,
                                                         NONE,
                                                         NONE,
                                                         stream->cpu,
                                                         mark->lead_bits};
    if (is_last) event_see(reader, stream, stream->utid, ts);
    if (is_last || merge->waiting_count == MOST_WAITING) waiting_deliver(merge);
}

static void streams_release(const Reader *reader) {
    for (size_t i = 0; i < reader->streams.count; i++) {
        Stream *stream = reader->streams.at[i];
        const uint8_t *at = stream->walk.packet + stream->walk.at / 8;
        if (at > stream->released) blob_release_bytes(stream->file, stream->released, at), stream->released = at;
    }
}

static void merge_until(Merge *merge, int64_t end_ts) {
    Reader *reader = merge->reader;
    HeapItem *heap = merge->heap;
    while (merge->lead_count > 0 && heap->key < end_ts) {
        HeapItem lead = *heap;
        Stream *stream = reader->streams.at[lead.rank];
        Backlog *backlog = &merge->backlogs[lead.rank];
        if (backlog->left > 0) {
            mark_take(merge, stream, &backlog->marks.at[backlog->next_mark++], --backlog->left == 0);
        } else {
            waiting_deliver(merge);
            event_take(reader, stream);
            if (backlog->next_run < backlog->runs.count)
                backlog_enter(backlog, stream, stream->utid != NONE || (reader->is_surveying && !reader->has_kernel));
        }
        Decoded *decoded = &merge->decoded[lead.rank];
        if (decoded->next_word == decoded->end_word && decoded->next_packet < decoded->packets.count)
            decoded_enter(decoded, stream);
        if (backlog->left > 0)
            lead.key = backlog->marks.at[backlog->next_mark].ts;
        else if (decoded_next(decoded, stream) || stream_next(reader, stream))
            lead.key = stream->ts;
        else
            lead = heap[--merge->lead_count];
        heap_sink(heap, merge->lead_count, 0, lead);
        if (UNLIKELY(++merge->taken % EVENTS_BETWEEN_RELEASES == 0)) streams_release(reader);
    }
}

static void unit_skim(const void *context, Worker *worker, size_t unit) {
    const Merge *merge = context;
    ReadAhead *ahead = worker->state;
    ahead->skim.arena = worker->arena;
    ahead->skim.runs.count = ahead->skim.marks.count = ahead->decoded.packets.count = ahead->decoded.words.count = 0;
    for (size_t i = merge->unit_starts.at[unit]; i < merge->unit_starts.at[unit + 1]; i++) {
        PacketPlace place = merge->places.at[i];
        if (!decoded_add_packet(&ahead->decoded, worker->arena, merge->reader, place.stream, place.packet))
            skim_packet(&ahead->skim, merge->reader, place);
    }
}

static void unit_merge(void *context, Worker *worker, size_t unit) {
    Merge *merge = context;
    size_t next = merge->unit_starts.at[unit + 1];
    const ReadAhead *ahead = worker->state;
    backlogs_add(merge->arena, merge->backlogs, &ahead->skim);
    decoded_hand_out(merge->arena, merge->decoded, &ahead->decoded);
    merge_until(merge, next < merge->places.count ? merge->places.at[next].start_ts : INT64_MAX);
    progress_report(&merge->reader->pass->options->progress, "reading", next, merge->places.count);
}

static void units_plan(Merge *merge, Arena *arena) {
    const Reader *reader = merge->reader;
    for (uint32_t i = 0; i < reader->streams.count; i++) {
        const Stream *stream = reader->streams.at[i];
        int64_t start_ts = 0;
        for (uint32_t packet = 0; packet < stream->packets.count; packet++) {
            start_ts = MAX(start_ts, stream->packets.at[packet].start_ts);
            *VEC_ADD(arena, &merge->places) = (PacketPlace){start_ts, i, packet};
        }
    }
    sort_records(arena, merge->places.at, merge->places.count, sizeof(PacketPlace));
    uint64_t most_bytes = read_unit_bytes(reader->pass->options, SKIM_BYTES), bytes = most_bytes;
    for (size_t i = 0; i < merge->places.count; i++) {
        if (bytes >= most_bytes) *VEC_ADD(arena, &merge->unit_starts) = i, bytes = 0;
        bytes +=
            reader->streams.at[merge->places.at[i].stream]->packets.at[merge->places.at[i].packet].content_bits / 8;
    }
    *VEC_ADD(arena, &merge->unit_starts) = merge->places.count;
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

void streams_merge(Reader *reader) {
    Arena *arena = arena_new(reader->arena);
    Stream *const *streams = reader->streams.at;
    Merge *merge = ARENA_NEW(arena, Merge);
    merge->reader = reader;
    merge->arena = arena;
    merge->decoded = ARENA_ARRAY(arena, Decoded, reader->streams.count);
    merge->backlogs = ARENA_ARRAY(arena, Backlog, reader->streams.count);
    merge->heap = ARENA_ARRAY(arena, HeapItem, reader->streams.count + 1);
    for (uint32_t i = 0; i < reader->streams.count; i++) {
        stream_rewind(streams[i]);
        if (stream_next_slowly(reader, streams[i])) merge->heap[merge->lead_count++] = (HeapItem){streams[i]->ts, i};
        blob_release(streams[i]->file, 0, streams[i]->file->bytes.size);
    }
    heap_order(merge->heap, merge->lead_count);
    clocks_start(reader, merge->heap->key);
    units_plan(merge, arena);
    pipeline_run(arena, &(Pipeline){merge->unit_starts.count - 1, reader->pass->options->jobs, sizeof(ReadAhead), merge,
                                    unit_skim, unit_merge});
    pass_release(reader->pass);
    arena_free(arena);
}
