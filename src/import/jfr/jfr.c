/* Times are those of the wall clock, as `jfr print` gives them: each chunk ties its ticks to it anew. */
#include "import/jfr/jfr.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "import/jfr/reader.h"

bool jfr_probe(Bytes bytes) { return bytes.size > 4 && memcmp(bytes.at, "FLR\0\0", 5) == 0; }

static bool chunk_follows(const ChunkHeader *earlier, const ChunkHeader *later) {
    return !earlier->is_cut && earlier->hz == later->hz && later->start_ticks > earlier->start_ticks &&
           llabs(later->start_ns - earlier->start_ns - earlier->dur_ns) <= NS_PER_US;
}

static bool file_follows(Bytes earlier, Bytes later) {
    ChunkHeader last, next;
    if (!jfr_chunk_header_read(later, &next)) return false;
    for (; jfr_chunk_header_read(earlier, &last); earlier = bytes_after(earlier, last.bytes.size))
        if (last.bytes.size == earlier.size) return chunk_follows(&last, &next);
    return false;
}

bool jfr_joins(Bytes a, Bytes b) { return file_follows(a, b) || file_follows(b, a); }

typedef struct {
    JfrReader reader;
    ChunkHeaderVec headers;
    ScanRequest request;
} JfrRead;

static void chunk_produce(const void *context, Worker *worker, size_t unit) {
    const JfrRead *read = context;
    jfr_scan(worker->arena, &read->headers.at[unit], read->request, worker->state);
}

static void chunk_sum_up(const JfrReader *reader) {
    const Pass *pass = reader->pass;
    const Chunk *chunk = reader->chunk;
    const ChunkHeader *header = chunk->header;
    Trace *trace = reader->trace;
    const uint8_t *file = trace->blobs.at[reader->source].bytes.at;
    trace->source.format_version[reader->source] = header->major;
    trace->source.utc_offset[reader->source] = chunk->metadata.utc_offset;
    VEC_EACH(const uint8_t *const, place, chunk->damage) pass_note_damage(pass, reader->source, *place - file);
    if (header->is_cut)
        pass_note_in(pass, reader->source, HEALTH_TRUNCATED, 1,
                     text_format(chunk->arena, "the chunk at byte %s was not finished",
                                 label_count(header->bytes.at - file).text));
    else if (!chunk->has_metadata)
        pass_note_damage(pass, reader->source, header->bytes.at - file);
    if (!chunk->has_metadata) return;
    pass_note_in(pass, reader->source, HEALTH_CLOCK_RATE_WRONG, chunk->hz != header->hz, NULL);
    process_seen(trace, reader->upid, reader->seen.start_ts,
                 header->is_cut ? reader->seen.start_ts : reader->seen.end_ts);
    clock_cover(trace, reader->source, reader->seen.start_ts);
    clock_cover(trace, reader->source,
                MAX(reader->covered.end_ts, header->is_cut ? reader->seen.start_ts : reader->seen.end_ts));
    if (reader->covered.start_ts <= reader->covered.end_ts) {
        clock_cover(trace, reader->source, reader->covered.start_ts);
        process_seen(trace, reader->upid, reader->covered.start_ts, reader->covered.end_ts);
    }
}

/* Where async-profiler records beside the JDK, only the JDK's chunk names the process, and it comes after the others.
 */
static void process_seek(JfrRead *read, size_t unit) {
    enum { MOST_CHUNKS = 4 };
    JfrReader *reader = &read->reader;
    Scan *own = reader->scan;
    jvm_find(reader);
    for (size_t i = unit + 1; i < MIN(unit + MOST_CHUNKS, read->headers.count) && reader->upid == NONE; i++) {
        Arena *scratch = arena_new(own->chunk.arena);
        reader->scan = ARENA_NEW(scratch, Scan);
        jfr_scan(scratch, &read->headers.at[i], (ScanRequest){0}, reader->scan);
        reader->chunk = &reader->scan->chunk;
        jvm_find(reader);
        arena_free(scratch);
    }
    reader->scan = own;
    reader->chunk = &own->chunk;
}

/* Events lie a little outside their chunk's times. The header of a cut one may not know its length yet. */
static void chunk_consume(void *context, Worker *worker, size_t unit) {
    const int64_t slack_ns = 10LL * NS_PER_SECOND, day_ns = 24LL * 3600 * NS_PER_SECOND;
    JfrReader *reader = &((JfrRead *)context)->reader;
    Pass *pass = reader->pass;
    reader->scan = worker->state;
    Chunk *chunk = reader->chunk = &reader->scan->chunk;
    const ChunkHeader *header = chunk->header;
    reader->source = header->source;
    reader->seen = (Span){clock_shift(header->start_ns, reader->offset_ns),
                          clock_shift(header->start_ns + header->dur_ns, reader->offset_ns)};
    reader->start_ts = MIN(reader->start_ts, reader->seen.start_ts);
    reader->possible = (Span){clock_shift(reader->start_ts, -NS_PER_SECOND),
                              clock_shift(reader->seen.end_ts, header->is_cut ? day_ns : slack_ns)};
    reader->covered = SPAN_UNSEEN;
    if (chunk->has_metadata) {
        /* The JDK never gives the id of a method to another, but async-profiler may. */
        bool ids_are_kept =
            unit > 0 && chunk_follows(header - 1, header) && !jfr_metadata_type_named(&chunk->metadata, "profiler.Log");
        if (reader->upid == NONE) process_seek(context, unit);
        jvm_set_up(reader);
        if (pass->parts & PARTS_WITH_STACKS) jfr_stacks_take(reader, ids_are_kept);
        jfr_events_read(reader);
    }
    if (pass->parts & PART(BASE)) chunk_sum_up(reader);
    const Blob *blob = &reader->trace->blobs.at[header->source];
    blob_release_bytes(blob, header->bytes.at, header->bytes.at + header->bytes.size);
    progress_report(&pass->options->progress, "reading", (uint64_t)(header->bytes.at - blob->bytes.at),
                    blob->bytes.size);
    arena_free(chunk->arena);
}

static Status head_check(const Blob *blob, Error *error) {
    ChunkHeader header = {0};
    bool is_possible = jfr_chunk_header_read(blob->bytes, &header);
    if (!jfr_probe(blob->bytes))
        return error_set(error, STATUS_INPUT, "%s: does not start with FLR, as a flight recording does", blob->name);
    if (blob->bytes.size < CHUNK_HEADER_BYTES)
        return error_set(error, STATUS_INPUT, "%s: is a flight recording that ends inside its header", blob->name);
    if (header.major != 2)
        return error_set(
            error, STATUS_INPUT,
            "%s: is a flight recording of version %d.%d; Weft reads version 2, which OpenJDK writes from 8u262 and 11 on",
            blob->name, header.major, header.minor);
    return is_possible ? STATUS_OK
                       : error_set(error, STATUS_INPUT,
                                   "%s: the clock in the header of this flight recording is damaged", blob->name);
}

static bool has_any_metadata(Arena *arena, ChunkHeaderVec headers) {
    bool has = false;
    for (size_t i = 0; i < headers.count && !has; i++) {
        Arena *scratch = arena_new(arena);
        has = jfr_metadata_parse(scratch, headers.at[i].metadata, &(JfrMetadata){0});
        arena_free(scratch);
    }
    return has;
}

/* Files are read in the order of their times. Returns the places of damage, by source. */
static PlaceVec *files_list(const Pass *pass, ChunkHeaderVec *headers) {
    PlaceVec *damage = ARENA_ARRAY(pass->arena, PlaceVec, pass->source_count);
    int64_t *starts = ARENA_ARRAY(pass->arena, int64_t, pass->source_count);
    uint32_t *order = ARENA_ARRAY(pass->arena, uint32_t, pass->source_count);
    for (uint32_t i = 0; i < pass->source_count; i++) {
        ChunkHeader first = {0};
        jfr_chunk_header_read(pass->blob[i].bytes, &first);
        starts[i] = first.start_ns;
    }
    sort_order(pass->arena, sort_keys(starts, pass->source_count), order);
    for (uint32_t i = 0; i < pass->source_count; i++)
        jfr_chunks_list(pass->arena, pass->blob[order[i]].bytes, pass->source + order[i], headers, &damage[order[i]]);
    return damage;
}

static void files_start(JfrReader *reader, const PlaceVec *damage) {
    const Pass *pass = reader->pass;
    for (uint32_t i = 0; i < pass->source_count; i++) {
        ChunkHeader first = {0};
        Bytes file = pass->blob[i].bytes;
        jfr_chunk_header_read(file, &first);
        Clock clock = clock_start(reader->trace, pass->source + i, CLOCK_WALL, NS_PER_SECOND, (uint64_t)first.start_ns,
                                  first.start_ns);
        if (i == 0) reader->offset_ns = clock.offset_ns;
        VEC_EACH(const uint8_t *const, place, damage[i]) {
            if (file.at + file.size - *place < CHUNK_HEADER_BYTES && **place == 'F')
                pass_note_in(pass, pass->source + i, HEALTH_TRUNCATED, 1, "it ends inside the header of a chunk");
            else
                pass_note_damage(pass, pass->source + i, *place - file.at);
        }
    }
}

Status jfr_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Arena *arena = pass->arena;
    Status status = head_check(pass->blob, error);
    if (status != STATUS_OK) return status;
    JfrRead read = {{pass, trace, .start_ts = INT64_MAX, .upid = NONE, .text.arena = arena, .locations.arena = arena,
                     .known_stacks.arena = arena, .collections.arena = arena, .calls.arena = arena,
                     .first_java_ids.arena = arena}};
    JfrReader *reader = &read.reader;
    const PlaceVec *damage = files_list(pass, &read.headers);
    if (!has_any_metadata(arena, read.headers))
        return error_set(error, STATUS_INPUT, "%s: this flight recording %s, so none of its events can be read",
                         pass->blob->name,
                         read.headers.at->is_cut ? "is cut short before its metadata" : "has damaged metadata");
    for (TableId id = 0; id < TABLE_COUNT; id++) reader->first_rows[id] = trace_table(trace, id)->count;
    reader->cpu = trace_intern(trace, "cpu");
    reader->cpu_clock = trace_intern(trace, "cpu-clock");
    reader->external = trace_intern(trace, "external");
    reader->managed = trace_intern(trace, "managed");
    read.request = (ScanRequest){pass->parts, (pass->parts & PART(EVENTS)) || pass->options->pairs.count > 0};
    files_start(reader, damage);
    pipeline_run(
        arena, &(Pipeline){read.headers.count, pass->options->jobs, sizeof(Scan), &read, chunk_produce, chunk_consume});
    jfr_samples_finish(reader);
    jfr_memory_finish(reader);
    jfr_throws_finish(reader);
    if (pass->parts & PART(BASE)) threads_settle(trace, pass->source);
    if (pass->parts & PART(STACKS)) health_note(trace, pass->source, HEALTH_UNKNOWN_ID, reader->unknown_methods, NULL);
    return STATUS_OK;
}
