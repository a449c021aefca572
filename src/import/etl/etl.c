/* Opens the files, has them surveyed, and merges their buffers by time. Each buffer is a sorted run of its own, opened
 * when its first record is due: that holds for a file that has wrapped around, and keeps damage to one buffer. */
#include "import/etl/etl.h"

#include "base/heap.h"
#include "base/pipeline.h"
#include "import/etl/reader.h"
#include "model/threads.h"

enum { BATCH_EVENTS = 512, RECORDS_BETWEEN_RELEASES = 8192 };

typedef void KernelHandler(Reader *reader, KernelEvent in);

/* For the records that the survey picks out. */
static KernelHandler *const learners[KERNEL_KIND_COUNT] = {
    [KERNEL_PROCESS] = machine_take_process,
    [KERNEL_THREAD] = machine_take_thread,
    [KERNEL_THREAD_NAME] = machine_take_thread,
    [KERNEL_IMAGE] = machine_take_image,
    [KERNEL_SAMPLE_PERIOD] = samples_learn_period,
    [KERNEL_COUNTER_NAMES] = switches_learn_counters,
    [KERNEL_COMPACT_SWITCHES] = switches_learn_compact,
    [KERNEL_FILE_NAME] = io_learn_name,
};

static const struct {
    KernelHandler *handle;
    Parts parts;
} handlers[KERNEL_KIND_COUNT] = {
    [KERNEL_SWITCH] = {switches_take, PARTS_READ},
    [KERNEL_READY] = {switches_take_ready, PART(BASE) | PART(SCHED)},
    [KERNEL_SAMPLE] = {samples_take, PART(BASE) | PART(SAMPLES)},
    [KERNEL_COUNTER_SAMPLE] = {samples_take, PART(SAMPLES)},
    [KERNEL_DPC] = {samples_take_interrupt, PART(BASE) | PART(SLICES)},
    [KERNEL_INTERRUPT] = {samples_take_interrupt, PART(BASE) | PART(SLICES)},
    [KERNEL_FAULT] = {io_take_fault, PART(IO)},
    [KERNEL_HARD_FAULT] = {io_take_fault, PART(IO)},
    [KERNEL_DISK_START] = {io_take_disk_start, PART(IO)},
    [KERNEL_DISK_END] = {io_take_disk_end, PART(IO)},
    [KERNEL_FILE_START] = {io_take_file_start, PART(IO)},
    [KERNEL_FILE_END] = {io_take_file_end, PART(IO)},
};

static const char *windows_name(Arena *arena, const Logfile *logfile) {
    static const char *const sixes[] = {"Vista", "7", "8", "8.1"};
    const char *name = logfile->os_major == 6 && logfile->os_minor < COUNT_OF(sixes) ? sixes[logfile->os_minor]
                       : logfile->os_major == 10 ? logfile->os_build >= 22000 ? "11" : "10"
                                                 : NULL;
    return name ? text_format(arena, "Windows %s (build %u)", name, logfile->os_build) : "Windows";
}

static Status files_open(Reader *reader, Error *error) {
    Pass *pass = reader->pass;
    SourceTable *sources = &pass->trace->source;
    for (uint32_t file = 0, source = pass->source; file < pass->source_count; file++, source++) {
        Logfile *logfile = &reader->logfiles[file];
        const char *failure = logfile_read(pass->blob[file].bytes, logfile);
        if (failure) return error_set(error, STATUS_INPUT, "%s: %s", pass->blob[file].name, failure);
        reader->clock =
            clock_start(pass->trace, source, logfile->clock, logfile->hz, logfile->start_ticks, logfile->wall_ns);
        sources->os[source] = trace_intern(pass->trace, windows_name(pass->arena, logfile));
        sources->pointer_size[source] = logfile->pointer_size;
        sources->cpu_count[source] = logfile->cpu_count > 0 ? logfile->cpu_count : NULL_INT;
        sources->utc_offset[source] = logfile->utc_offset_ns;
    }
    return STATUS_OK;
}

/* They lie all over the files, which are let go of now and then. */
static void early_records_learn(Reader *reader) {
    Pass *pass = reader->pass;
    reader->latest_pdbs.arena = pass->arena;
    for (size_t i = 0; i < reader->early.count; i++) {
        const Record *record = &reader->early.at[i];
        if (types_is_schema(record))
            types_learn(&reader->types, record);
        else if (record->style != RECORD_KERNEL)
            (record->opcode == PDB_OPCODE ? machine_learn_pdb : machine_learn_volume)(reader, record);
    }
    for (size_t i = 0; i < reader->early.count; i++) {
        const Record *record = &reader->early.at[i];
        if (i % RECORDS_BETWEEN_RELEASES == 0) pass_release(pass);
        if (record->style != RECORD_KERNEL) continue;
        RecordType type = types_find(&reader->types, record);
        Event event = {.ts = clock_ts(&reader->clock, record->ticks), .type = type.type};
        reader->has_hard_faults |= type.kernel->kind == KERNEL_HARD_FAULT;
        if (learners[type.kernel->kind])
            learners[type.kernel->kind](reader, (KernelEvent){record, type.kernel, &event});
    }
    arena_release(pass->arena, reader->early.at);
    pass_release(pass);
}

typedef struct {
    Reader *reader;
    VEC(HeapItem) heap; /* the open buffers: the ticks of the next record, the buffer, and its stream */
    VEC(Stream *) streams;
    IndexVec spare_streams;
    Event batch[BATCH_EVENTS];
    size_t batch_count, done_count;
    uint64_t last_kernel_ticks; /* of the records that only a running kernel session writes */
} Merge;

static void buffer_open(Merge *merge, uint32_t index) {
    Reader *reader = merge->reader;
    Arena *arena = reader->pass->arena;
    const FileBuffer *buffer = &reader->buffers.at[index];
    Stream opened = stream_of(&reader->logfiles[buffer->file], buffer->file, &buffer->buffer);
    if (!stream_next(&opened)) return;
    HeapItem lead = {(int64_t)opened.record.ticks, index, (uint32_t)merge->streams.count};
    if (merge->spare_streams.count > 0)
        lead.tag = merge->spare_streams.at[--merge->spare_streams.count];
    else
        *VEC_ADD(arena, &merge->streams) = ARENA_NEW(arena, Stream);
    *merge->streams.at[lead.tag] = opened;
    VEC_RESERVE(arena, &merge->heap, merge->heap.count + 1);
    heap_push(merge->heap.at, merge->heap.count++, lead);
}

static void buffer_close(Merge *merge, HeapItem lead) {
    Reader *reader = merge->reader;
    Pass *pass = reader->pass;
    const FileBuffer *buffer = &reader->buffers.at[lead.rank];
    if (pass->parts & PART(BASE)) {
        clock_cover(pass->trace, pass->source + buffer->file, clock_ts(&reader->clock, buffer->first_ticks));
        clock_cover(pass->trace, pass->source + buffer->file, clock_ts(&reader->clock, (uint64_t)lead.key));
    }
    pass_deliver(pass, merge->batch, merge->batch_count);
    merge->batch_count = 0;
    blob_release_bytes(&pass->blob[buffer->file], buffer->buffer.header,
                       buffer->buffer.body.at + buffer->buffer.body.size);
    *VEC_ADD(pass->arena, &merge->spare_streams) = lead.tag;
    progress_report(&pass->options->progress, "reading", ++merge->done_count, reader->buffers.count);
}

/* The thread that a record is about: the one that its payload names, else its header's, else for some the one that
 * runs. */
static inline uint32_t record_thread(Reader *reader, const Record *record, const KernelType *kernel, int64_t ts) {
    if (kernel && kernel_has(kernel, record, AT_THREAD))
        return machine_thread(reader, NONE, (uint32_t)kernel_field(kernel, record, AT_THREAD, 0), ts);
    if (record->tid != NONE) return machine_thread(reader, record->pid, record->tid, ts);
    bool by_core = kernel && (kernel->kind == KERNEL_FAULT || kernel->kind == KERNEL_READY);
    return by_core ? reader_core(reader, record->cpu)->utid_plus_1 - 1 : NONE;
}

static inline void record_take(Merge *merge, const Record *record) {
    Reader *reader = merge->reader;
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    if (UNLIKELY(reader->next_compact < reader->compact.count)) switches_catch_up(reader, record->ticks);
    RecordType type = types_find(&reader->types, record);
    KernelKind kind = type.kernel ? type.kernel->kind : KERNEL_OTHER;
    Event *event = &merge->batch[merge->batch_count];
    *event = (Event){clock_ts(&reader->clock, record->ticks),
                     record->payload.at,
                     (uint32_t)record->payload.size,
                     type.type,
                     NONE,
                     NONE,
                     NONE,
                     record->cpu};
    event->utid = record_thread(reader, record, type.kernel, event->ts);
    if (pass->parts & PART(BASE)) trace->event_type.count[type.type]++;
    if ((pass->parts & PARTS_WITH_STACKS) && !type.stackless && event->utid != NONE) {
        uint64_t ip = kind == KERNEL_SAMPLE || kind == KERNEL_COUNTER_SAMPLE
                          ? kernel_field(type.kernel, record, AT_ADDRESS, 0)
                          : 0;
        event->stack = stacks_of(&reader->stacks, record, (uint32_t)trace->thread.tid[event->utid],
                                 trace->thread.upid[event->utid], event->ts, ip);
    }
    if (handlers[kind].handle) merge->last_kernel_ticks = MAX(merge->last_kernel_ticks, record->ticks);
    if (handlers[kind].handle && (pass->parts & handlers[kind].parts))
        handlers[kind].handle(reader, (KernelEvent){record, type.kernel, event});
    if (!type.wanted) return;
    if (record->style == RECORD_EVENT && pass_wants_contexts(pass)) {
        Bytes related = record_item(record, ITEM_RELATED_ID);
        event->context = events_add_context(trace, record->header + EVENT_ACTIVITY_AT,
                                            related.size >= 16 ? related.at : NULL, STR_NULL);
    }
    if (++merge->batch_count < BATCH_EVENTS) return;
    pass_deliver(pass, merge->batch, merge->batch_count);
    merge->batch_count = 0;
}

/* Most of a kernel trace is samples, interrupts and stacks. Unless one is wanted it need only be counted, and that in
 * any order. The first of a type is never passed over, so that types are numbered alike on every pass. */
static inline bool record_pass_over(Merge *merge, const Record *record) {
    Reader *reader = merge->reader;
    const Pass *pass = reader->pass;
    const RecordType *type = record->tid == NONE ? types_peek(&reader->types, record) : NULL;
    if (!type || type->wanted) return false;
    switch (type->kernel->kind) {
    case KERNEL_STACK: break;
    case KERNEL_SAMPLE:
        if ((pass->parts & PARTS_WITH_STACKS) || !samples_only_count(reader, type->kernel, record)) return false;
        __attribute__((fallthrough));
    case KERNEL_DPC:
    case KERNEL_INTERRUPT:
        if (type->kernel->kind != KERNEL_SAMPLE && pass_wants_rows(pass, PART(SLICES))) return false;
        merge->last_kernel_ticks = MAX(merge->last_kernel_ticks, record->ticks);
        break;
    default: return false;
    }
    if (pass->parts & PART(BASE)) pass->trace->event_type.count[type->type]++;
    return true;
}

static void merge_run(Merge *merge) {
    Reader *reader = merge->reader;
    const FileBuffer *buffers = reader->buffers.at;
    uint32_t count = (uint32_t)reader->buffers.count, *order = ARENA_ARRAY(reader->pass->arena, uint32_t, count);
    if (count == 0) return;
    sort_order(reader->pass->arena, (SortKeys){(const int64_t *)&buffers->first_ticks, sizeof *buffers, count}, order);
    for (uint32_t next = 0, taken_count = 0; next < count || merge->heap.count > 0;) {
        if (next < count &&
            (merge->heap.count == 0 || (int64_t)buffers[order[next]].first_ticks <= merge->heap.at->key)) {
            buffer_open(merge, order[next++]);
            continue;
        }
        HeapItem lead = *merge->heap.at;
        Stream *stream = merge->streams.at[lead.tag];
        record_take(merge, &stream->record);
        bool more;
        while ((more = stream_next(stream))) {
            lead.key = (int64_t)stream->record.ticks;
            if (!record_pass_over(merge, &stream->record)) break;
        }
        /* All of the input, because the kernel may map 2 MiB around each byte that is read. */
        if (UNLIKELY(++taken_count % RECORDS_BETWEEN_RELEASES == 0)) pass_release(reader->pass);
        if (!more) {
            buffer_close(merge, lead);
            lead = merge->heap.at[--merge->heap.count];
        }
        heap_sink(merge->heap.at, merge->heap.count, 0, lead);
    }
}

/* A rundown goes on after the kernel has stopped recording, and says nothing of what the cores did meanwhile. */
static int64_t switches_end_ts(const Reader *reader, uint64_t last_kernel_ticks) {
    const Pass *pass = reader->pass;
    int64_t end_ts = INT64_MIN;
    uint64_t stop_ticks = UINT64_MAX;
    for (uint32_t file = 0; file < pass->source_count; file++) {
        end_ts = MAX(end_ts, pass->trace->source.end_ts[pass->source + file]);
        if (reader->logfiles[file].end_ticks >= last_kernel_ticks)
            stop_ticks = MIN(stop_ticks, reader->logfiles[file].end_ticks);
    }
    return MIN(end_ts, clock_ts(&reader->clock, stop_ticks));
}

static void machine_learn(void *reader) { early_records_learn(reader), switches_finish(reader); }

static void pieces_join(void *reader) { stacks_join(&((Reader *)reader)->stacks); }

Status etl_read(Pass *pass, Error *error) {
    Arena *arena = pass->arena;
    Reader *reader = ARENA_NEW(arena, Reader);
    *reader = (Reader){pass, ARENA_ARRAY(arena, Logfile, pass->source_count), .stacks = {pass, arena_new(arena)},
                       .sched = {arena, pass->trace, pass->source}};
    reader->drive_paths.arena = reader->source_names.arena = reader->routine_labels.arena = reader->file_keys.arena =
        arena;
    reader->last_file_names.arena = reader->file_objects.arena = reader->file_irps.arena = reader->disk_irps.arena =
        arena;
    types_init(&reader->types, pass);
    Status status = files_open(reader, error);
    if (status != STATUS_OK) return status;
    survey_run(reader);
    pipeline_both(arena, pass->options->jobs, machine_learn, reader->stacks.pieces.count > 0 ? pieces_join : NULL,
                  reader);
    if (pass->parts & PART(STACKS))
        health_note(pass->trace, pass->source, HEALTH_UNDEFINED_STACK_KEY, reader->stacks.undefined_keys, NULL);
    Merge *merge = ARENA_NEW(arena, Merge);
    merge->reader = reader;
    merge_run(merge);
    switches_catch_up(reader, UINT64_MAX);
    arena_free(reader->stacks.arena);
    if (pass->parts & PART(SCHED)) sched_finish(&reader->sched, switches_end_ts(reader, merge->last_kernel_ticks));
    return STATUS_OK;
}
