/* Copies the records of a capture as they are, damage included, but for ids and ticks. */
#include "export/capture/writer.h"

typedef struct {
    Writer *writer;
    const Original *original;
} Copy;

static uint32_t id_of(Copy copy, IdSpace space, uint32_t id) {
    return writer_id(copy.writer, space, copy.original->source, id);
}

static uint16_t context_of(Copy copy, uint16_t id) { return (uint16_t)id_of(copy, SPACE_CONTEXT, id); }

static uint64_t ticks_of(Copy copy, uint64_t ticks) {
    if (copy.writer->keeps_ticks) return ticks;
    return writer_ticks(copy.writer, capture_ts(&copy.original->file, &copy.original->clock, ticks));
}

static void contexts_copy(Copy copy) {
    const CaptureFile *file = &copy.original->file;
    for (uint32_t i = 0, process = 0; i < file->sections[CAPTURE_CONTEXTS].count; i++) {
        const CaptureContext *from = capture_record(file, CAPTURE_CONTEXTS, i);
        CaptureContext to = {from->name, id_of(copy, SPACE_OS_THREAD, capture_os_thread(file, from))};
        to.name.id = id_of(copy, SPACE_CONTEXT, to.name.id);
        if (capture_process_mark(&to.name) != NONE) process = capture_process_mark(&to.name);
        writer_put_context(copy.writer, to, copy.original->source, process + 1);
    }
}

static void record_copy(Copy copy, CaptureSection section, const void *from) {
    union {
        CaptureName name;
        CaptureZone zone;
        CaptureTask task;
        CaptureMarker marker;
        CaptureFrame frame;
        CaptureSwitch at;
    } to;
    const CaptureFile *file = &copy.original->file;
    size_t size = file->sections[section].record_bytes;
    memcpy(&to, from, size);
    switch (section) {
    case CAPTURE_ZONE_NAMES: to.name.id = id_of(copy, SPACE_ZONE, to.name.id); break;
    case CAPTURE_TASK_NAMES: to.name.id = id_of(copy, SPACE_TASK, to.name.id); break;
    case CAPTURE_ZONES:
        to.zone = (CaptureZone){ticks_of(copy, to.zone.ticks), id_of(copy, SPACE_ZONE, to.zone.name), to.zone.kind,
                                context_of(copy, to.zone.context)};
        break;
    case CAPTURE_TASKS:
        to.task = (CaptureTask){ticks_of(copy, to.task.ticks), id_of(copy, SPACE_TASK, to.task.a),
                                id_of(copy, SPACE_TASK, to.task.b), context_of(copy, to.task.context), to.task.kind};
        break;
    case CAPTURE_MARKERS:
        to.marker.ticks = ticks_of(copy, to.marker.ticks);
        to.marker.context = context_of(copy, to.marker.context);
        break;
    case CAPTURE_FRAMES:
        to.frame = (CaptureFrame){ticks_of(copy, to.frame.ticks), ticks_of(copy, to.frame.end_ticks), to.frame.number,
                                  id_of(copy, SPACE_CONTEXT, to.frame.context)};
        break;
    default:
        to.at = (CaptureSwitch){ticks_of(copy, to.at.ticks), id_of(copy, SPACE_OS_THREAD, to.at.from),
                                id_of(copy, SPACE_OS_THREAD, to.at.to)};
    }
    writer_put(copy.writer, section, &to, size);
}

/* The first tick that is at this time. */
static uint64_t ticks_at(Copy copy, int64_t ts) {
    const CaptureFile *file = &copy.original->file;
    if (!copy.writer->keeps_ticks) return writer_ticks(copy.writer, ts);
    return file->origin_ticks + (uint64_t)(((unsigned __int128)ts * file->hz + NS_PER_SECOND - 1) / NS_PER_SECOND);
}

/* By utid: the id of its context + 1, or 0. The reader makes a thread of each id, in the order of their declarations.
 */
static const uint32_t *contexts_of_threads(Copy copy) {
    const Trace *trace = copy.writer->export->trace;
    const CaptureFile *file = &copy.original->file;
    Map seen = {copy.writer->export->context.arena};
    uint32_t *ids_plus_1 = ARENA_ARRAY(seen.arena, uint32_t, trace->thread.table.count), utid = 0;
    while (utid < trace->thread.table.count &&
           trace->process.source_id[trace->thread.upid[utid]] != copy.original->source)
        utid++;
    for (uint32_t i = 0; i < file->sections[CAPTURE_CONTEXTS].count; i++) {
        uint32_t id = ((const CaptureName *)capture_record(file, CAPTURE_CONTEXTS, i))->id,
                 *first = map_at(&seen, 0, id);
        if (*first == NONE) ids_plus_1[ *first = utid++] = id_of(copy, SPACE_CONTEXT, id) + 1;
    }
    return ids_plus_1;
}

/* Frames that a reader would work out from zones become records, since the zones of several inputs would be mixed. */
static void frames_spell_out(Copy copy) {
    const Trace *trace = copy.writer->export->trace;
    const FrameTable *frames = &trace->frame;
    const uint32_t *contexts_plus_1 = contexts_of_threads(copy);
    for (uint32_t row = 0; row < frames->table.count; row++) {
        if (frames->kind[row] != FRAME_ENGINE || trace->process.source_id[frames->upid[row]] != copy.original->source)
            continue;
        uint32_t utid = frames->thread_id[row], context = utid == NONE ? NONE : contexts_plus_1[utid] - 1;
        CaptureFrame frame = {ticks_at(copy, frames->ts[row]), ticks_at(copy, frames->ts[row] + frames->dur[row]),
                              (uint32_t)frames->number[row], context == NONE ? CAPTURE_NO_CONTEXT : context};
        WRITER_PUT(copy.writer, CAPTURE_FRAMES, frame);
    }
}

void original_write(Writer *writer, const Original *original, CaptureSection section) {
    const Export *export = writer->export;
    uint32_t count = original->file.sections[section].count;
    if (section == CAPTURE_CONTEXTS) {
        contexts_copy((Copy){writer, original});
        return;
    }
    if (section == CAPTURE_FRAMES && (export->own_frames || (count == 0 && export->trace->source.table.count > 1))) {
        frames_spell_out((Copy){writer, original});
        return;
    }
    /* Rescaling can make ties, which a reader would leave in the order of the ring. */
    bool is_ring = section == CAPTURE_TASKS || section == CAPTURE_MARKERS || section == CAPTURE_SWITCHES;
    const uint32_t *order =
        is_ring && !writer->keeps_ticks ? capture_order(export->context.arena, &original->file, section) : NULL;
    for (uint32_t i = 0; i < count; i++)
        record_copy((Copy){writer, original}, section, capture_record(&original->file, section, order ? order[i] : i));
}
