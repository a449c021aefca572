/* A first walk finds the processes and their maps, and a second reads the samples. Addresses are named last, each
 * once. */
#include "import/perf/perf.h"

#include "base/pipeline.h"
#include "decode/files/wait_record.h"
#include "import/perf/reader.h"
#include "model/threads.h"

/* Also cuts the data into units of whole records. */
static void survey(Reader *reader) {
    enum { UNIT_BYTES_TUNED = 256 << 10 };
    size_t unit_bytes = read_unit_bytes(reader->pass->options, UNIT_BYTES_TUNED);
    RecordWalk walk = record_walk(reader->pass->blob, reader->sections.data);
    Bytes unit = {walk.in.at};
    for (Record record; record_walk_next(&walk, &record);) {
        const uint8_t *start = record.body.at - RECORD_HEADER_BYTES;
        if (UNLIKELY(unit.size >= unit_bytes || start != unit.at + unit.size))
            *VEC_ADD(reader->pass->arena, &reader->units) = unit, unit.at = start;
        unit.size = (size_t)(walk.in.at - unit.at);
        switch (record.type) {
        case RECORD_SAMPLE: break;
        case RECORD_MMAP:
        case RECORD_MMAP2:
        case RECORD_COMM:
        case RECORD_FORK:
        case RECORD_EXIT: *VEC_ADD(reader->pass->arena, &reader->changes) = (Change){.record = record}; break;
        case RECORD_AUXTRACE:
            pass_note(reader->pass, HEALTH_SKIPPED_BLOCK, 1,
                      "they hold a processor trace, of which `perf script` makes samples that Weft reads");
            break;
        default:
            if (record.type >= RECORD_ATTRIBUTES) header_take_record(reader, &record);
        }
    }
    *VEC_ADD(reader->pass->arena, &reader->units) = unit;
    pass_release(reader->pass);
    pass_note(reader->pass, HEALTH_DAMAGED, walk.damaged, NULL);
    pass_note(reader->pass, HEALTH_TRUNCATED, walk.is_cut, "its last record is not whole");
    pass_note(reader->pass, HEALTH_UNREADABLE_FILE, reader->is_folder_part,
              "`perf record --threads` keeps its samples in them, so give Weft the whole folder");
}

/* A recording of whole cores tells each switch twice: as the one thread leaves, and as the other comes. */
static void switch_take(Reader *reader, const Record *record, Stamp stamp) {
    bool is_of_core = record->type == RECORD_CORE_SWITCH;
    Stamp other = stamp;
    if (is_of_core) {
        Cursor in = cursor_of(record->body);
        other.pid = (int32_t)cursor_u32(&in);
        other.tid = (int32_t)cursor_u32(&in);
        thread_of(reader, other);
        reader->sees_cores = true;
    }
    if (!is_of_core && (record->misc & SWITCH_LEAVES_RECORDING)) {
        pass_note(reader->pass, HEALTH_SWITCHES_LEFT_OUT, 1, NULL);
        if (reader->pass->parts & PART(SCHED))
            kernel_add(reader->kernel,
                       (KernelEvent){stamp.ts, kernel_tid(stamp.tid), 0, KERNEL_LEAVE, NULL_U8, stamp.cpu});
    } else if ((reader->pass->parts & PART(SCHED)) && !(is_of_core && reader->has_switch_events))
        kernel_add_switch_record(reader->kernel, (KernelEvent){stamp.ts, kernel_tid(stamp.tid), .cpu = stamp.cpu},
                                 record->misc & MISC_FIRST, record->misc & MISC_SECOND,
                                 is_of_core ? &(int32_t){kernel_tid(other.tid)} : NULL);
}

/* perf ends a recording with the sum of what each event lost, which has no time and may repeat what the kernel told. */
static void loss_take(Reader *reader, const Record *record, Stamp stamp) {
    Cursor in = cursor_of(record->body);
    cursor_skip(&in, record->type == RECORD_LOST ? 8 : 0);
    int64_t count = (int64_t)(cursor_u64(&in) & UINT32_MAX);
    if (count == 0 || (record->misc & MISC_THIRD)) return; /* those were filtered out on purpose */
    if (stamp.ts != NULL_INT)
        pass_note_loss(reader->pass, NONE, stamp.ts, stamp.ts, count);
    else if (record->type == RECORD_LOST || reader->trace->loss.table.count == reader->first_loss)
        pass_note(reader->pass, HEALTH_EVENTS_LOST, count, NULL);
}

static void record_take_other(Reader *reader, const Record *record) {
    Stamp stamp = record_stamp(reader, record);
    bool is_timed = stamp.ts != NULL_INT;
    if (is_timed) span_cover(&reader->seen, stamp.ts);
    record_row_add(reader, record, stamp, is_timed ? thread_of(reader, stamp) : NONE);
    bool is_pause = record->type == RECORD_THROTTLE && (record->misc & THROTTLE_IS_PAUSE);
    if (record->type == RECORD_THROTTLE) pass_note(reader->pass, is_pause ? HEALTH_PAUSED : HEALTH_THROTTLED, 1, NULL);
    if (is_pause && is_timed && (reader->pass->parts & PART(SCHED)))
        kernel_add(reader->kernel, (KernelEvent){stamp.ts, NO_TID, .kind = KERNEL_PAUSE, .cpu = NULL_U16});
    if (record->type == RECORD_LOST || record->type == RECORD_LOST_SAMPLES) loss_take(reader, record, stamp);
    if ((record->type == RECORD_SWITCH || record->type == RECORD_CORE_SWITCH) && is_timed)
        switch_take(reader, record, stamp);
}

static void unit_skim(const void *context, Worker *worker, size_t unit) {
    const Reader *reader = context;
    Batch *batch = worker->state;
    batch->chains.arena = worker->arena;
    batch->skims.count = 0;
    Cursor in = cursor_of(reader->units.at[unit]);
    for (Record record; record_take(&in, &record);) {
        if (record.type >= RECORD_ATTRIBUTES) continue;
        __builtin_prefetch(in.at + MIN(in.left, 2048));
        Skim *skim = VEC_ADD(worker->arena, &batch->skims);
        skim->record = record.body.at - RECORD_HEADER_BYTES;
        if (record.type == RECORD_SAMPLE) sample_skim(reader, batch, &record, skim);
    }
}

static void unit_take(void *context, Worker *worker, size_t unit) {
    enum { UNITS_BETWEEN_RELEASES = 16 };
    Reader *reader = context;
    Batch *batch = worker->state;
    for (size_t i = 0; i < batch->skims.count; i++) {
        Record record = record_at(batch->skims.at[i].record);
        if (LIKELY(record.type == RECORD_SAMPLE))
            skim_take(reader, batch, &batch->skims.at[i]);
        else
            record_take_other(reader, &record);
    }
    if (unit % UNITS_BETWEEN_RELEASES || unit == 0) return;
    pass_advance(reader->pass, reader->units.at[unit - UNITS_BETWEEN_RELEASES].at, reader->units.at[unit].at);
}

static void records_read(void *context) {
    Reader *reader = context;
    Pass *pass = reader->pass;
    survey(reader);
    header_finish(reader);
    changes_replay(reader);
    if (pass->parts & PARTS_WITH_STACKS) code_finish(reader);
    pipeline_run(pass->arena,
                 &(Pipeline){reader->units.count, pass->options->jobs, sizeof(Batch), reader, unit_skim, unit_take});
}

/* The kernel takes as long to list its symbols as tens of megabytes take to read. */
static bool kernel_is_worth_reading_ahead(const Reader *reader) {
    enum { LARGE_BYTES = 4 << 20 };
    bool sees_kernel = false;
    for (size_t i = 0; i < reader->events.count; i++) sees_kernel |= reader->events.at[i].sees_kernel;
    return sees_kernel && reader->sections.data.size > LARGE_BYTES && (reader->pass->parts & PARTS_WITH_STACKS);
}

static void kernel_names_read(void *reader) { kernel_symbols_load(&((Reader *)reader)->pass->symbolizer.kernel); }

Status perf_read(Pass *pass, Error *error) {
    Arena *arena = pass->arena;
    Reader reader = {pass,
                     pass->trace,
                     kernel_new(pass),
                     .event_indexes.arena = arena,
                     .build_ids.arena = arena,
                     .reference_wall_ns = NULL_INT,
                     .frame_indexes = {{arena}, {arena}},
                     .addresses = ARENA_ARRAY(arena, uint64_t, MOST_FRAMES),
                     .count_indexes.arena = arena,
                     .last_utid = NONE,
                     .first_loss = pass->trace->loss.table.count,
                     .seen = SPAN_UNSEEN};
    Status status = header_read(&reader, error);
    if (status != STATUS_OK) return status;
    reader.kernel->knows_lifetimes = true;
    pass->stacks.same_code_ns = 1; /* see code_epoch() */
    bool reads_ahead = kernel_is_worth_reading_ahead(&reader);
    if (reads_ahead) kernel_identify(&reader);
    pipeline_both(arena, pass->options->jobs, records_read, reads_ahead ? kernel_names_read : NULL, &reader);
    reader.kernel->seen = span_join(reader.kernel->seen, reader.seen);
    reader.kernel->sees_some |= reader.asks_switches && !reader.sees_cores && !reader.has_switch_events;
    kernel_close(reader.kernel);
    rows_deliver(&reader);
    if (!reads_ahead) kernel_identify(&reader);
    code_prepare(&reader);
    pass_name_stacks(pass, code_name, &reader);
    return STATUS_OK;
}
