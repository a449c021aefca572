#include "base/pipeline.h"
#include "import/etl/reader.h"

enum { USUAL_UNIT_BYTES = 1 << 20, RELEASE_BYTES = 2 << 20, KERNEL_HOOKS = HOOK(32, 0) };

static const uint8_t volume_guid[16] = GUID_BYTES(0x9b79ee91, 0xb5fd, 0x41c0, 0xa2434248e266e9d0),
                     image_id_guid[16] = GUID_BYTES(0xb3e675d7, 0x2554, 0x4f18, 0x830b2762732560de);

typedef struct {
    Reader *reader;
    IndexVec unit_ends; /* in the reader's buffers; no unit spans two files */
    bool wants_stacks;
    bool is_early[KERNEL_HOOKS];
} Survey;

typedef struct {
    VEC(Record) early;
    StackPieceVec pieces;
    VEC(const uint8_t *) damaged;
    int64_t clamped;
} Findings;

static void note_damage(const Reader *reader, uint16_t file, const uint8_t *at) {
    const Pass *pass = reader->pass;
    pass_note_damage(pass, pass->source + file,
                     reader->logfiles[file].compressed ? NULL_INT : at - pass->blob[file].bytes.at);
}

static void index_file(Survey *survey, uint16_t file) {
    Reader *reader = survey->reader;
    Pass *pass = reader->pass;
    const Logfile *logfile = &reader->logfiles[file];
    size_t unit_bytes = read_unit_bytes(pass->options, USUAL_UNIT_BYTES), bytes = 0, released = 0, count = 0;
    bool damaged = false;
    BufferWalk walk = logfile_buffers(logfile, pass->blob[file].bytes);
    for (Buffer buffer; buffer_next(&walk, &buffer); count++) {
        if (buffer.compressed || buffer.cpu >= LIMIT_CORES) buffer.state = BUFFER_DAMAGED, buffer.body.size = 0;
        if (buffer.state == BUFFER_DAMAGED) note_damage(reader, file, buffer.header), damaged = true;
        if (buffer.state == BUFFER_CUT)
            pass_note_in(reader->pass, reader->pass->source + file, HEALTH_TRUNCATED, 1, "it ends inside a buffer");
        if (walk.offset > released + RELEASE_BYTES)
            blob_release(&pass->blob[file], released, walk.offset), released = walk.offset;
        if (buffer.body.size == 0) continue;
        if (bytes >= unit_bytes) *VEC_ADD(pass->arena, &survey->unit_ends) = (uint32_t)reader->buffers.count, bytes = 0;
        *VEC_ADD(pass->arena, &reader->buffers) = (FileBuffer){buffer, .file = file};
        bytes += buffer.body.size;
    }
    if (bytes > 0) *VEC_ADD(pass->arena, &survey->unit_ends) = (uint32_t)reader->buffers.count;
    if (count < logfile->buffers_written && !logfile->circular && !damaged)
        pass_note_in(reader->pass, reader->pass->source + file, HEALTH_TRUNCATED, 1,
                     text_format(pass->arena, "it has %zu of its %u buffers", count, logfile->buffers_written));
    pass_note_in(reader->pass, reader->pass->source + file, HEALTH_EVENTS_LOST, logfile->events_lost, NULL);
    pass_note_in(reader->pass, reader->pass->source + file, HEALTH_BUFFERS_LOST, logfile->buffers_lost, NULL);
}

static bool record_is_early(const Survey *survey, const Record *record) {
    if (record->style == RECORD_KERNEL) return record->id < KERNEL_HOOKS && survey->is_early[record->id];
    if (record->opcode == PDB_OPCODE && record_is_from(record, image_id_guid)) return reader_wants_pdbs(survey->reader);
    return types_is_schema(record) ||
           (record->style == RECORD_CLASSIC && record->opcode == VOLUME_OPCODE && record_is_from(record, volume_guid));
}

static void survey_buffer(const Survey *survey, Arena *arena, FileBuffer *buffer, Findings *found) {
    const Logfile *logfile = &survey->reader->logfiles[buffer->file];
    Stream stream = stream_of(logfile, buffer->file, &buffer->buffer);
    StackFinder finder = {0};
    size_t first_piece = found->pieces.count;
    bool more = stream_next(&stream);
    buffer->first_ticks = more ? stream.record.ticks : 0;
    for (; more; more = stream_next(&stream)) {
        if (UNLIKELY(record_is_early(survey, &stream.record))) *VEC_ADD(arena, &found->early) = stream.record;
        if (survey->wants_stacks) stack_finder_take(&finder, arena, &stream.record, &found->pieces);
    }
    stack_finder_end(&finder, arena, &found->pieces);
    if (logfile->zero_ticks) stack_pieces_rebase(&found->pieces, first_piece, logfile->zero_ticks);
    if (stream_is_damaged(&stream) && buffer->buffer.state == BUFFER_WHOLE)
        *VEC_ADD(arena, &found->damaged) = stream.rest.at;
    found->clamped += stream.clamped;
}

static uint32_t unit_start(const Survey *survey, size_t unit) { return unit ? survey->unit_ends.at[unit - 1] : 0; }

static void unit_produce(const void *context, Worker *worker, size_t unit) {
    const Survey *survey = context;
    FileBuffer *first = &survey->reader->buffers.at[unit_start(survey, unit)],
               *last = &survey->reader->buffers.at[survey->unit_ends.at[unit] - 1];
    Findings *found = worker->state;
    found->early.count = found->pieces.count = found->damaged.count = 0;
    found->clamped = 0;
    for (FileBuffer *buffer = first; buffer <= last; buffer++) survey_buffer(survey, worker->arena, buffer, found);
    blob_release_bytes(&survey->reader->pass->blob[first->file], first->buffer.header,
                       last->buffer.body.at + last->buffer.body.size);
}

static void unit_consume(void *context, Worker *worker, size_t unit) {
    const Survey *survey = context;
    Reader *reader = survey->reader;
    Arena *arena = reader->pass->arena;
    const Findings *found = worker->state;
    uint16_t file = reader->buffers.at[unit_start(survey, unit)].file;
    for (size_t i = 0; i < found->early.count; i++) *VEC_ADD(arena, &reader->early) = found->early.at[i];
    for (size_t i = 0; i < found->pieces.count; i++)
        *VEC_ADD(reader->stacks.arena, &reader->stacks.pieces) = found->pieces.at[i];
    for (size_t i = 0; i < found->damaged.count; i++) note_damage(reader, file, found->damaged.at[i]);
    pass_note_in(reader->pass, reader->pass->source + file, HEALTH_TIME_CLAMPED, found->clamped, NULL);
    progress_report(&reader->pass->options->progress, "surveying", unit + 1, survey->unit_ends.count);
}

void survey_run(Reader *reader) {
    Pass *pass = reader->pass;
    Survey *survey = ARENA_NEW(pass->arena, Survey);
    survey->reader = reader;
    survey->wants_stacks = pass->parts & PARTS_WITH_STACKS;
    kernel_mark_kinds(survey->is_early, KERNEL_HOOKS, KERNEL_PROCESS, KERNEL_HARD_FAULT);
    for (uint32_t file = 0; file < pass->source_count; file++) index_file(survey, (uint16_t)file);
    pipeline_run(pass->arena, &(Pipeline){survey->unit_ends.count, pass->options->jobs, sizeof(Findings), survey,
                                          unit_produce, unit_consume});
    sort_records(pass->arena, reader->early.at, reader->early.count, sizeof(Record));
}
