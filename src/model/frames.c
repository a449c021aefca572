#include "model/frames.h"

#include "base/pattern.h"
#include "base/spelling.h"

void frames_add(Trace *trace, Frame frame) {
    FrameTable *frames = &trace->frame;
    uint32_t row = frame_add(frames);
    frames->ts[row] = frame.ts;
    frames->dur[row] = frame.dur;
    frames->kind[row] = (uint8_t)frame.kind;
    frames->number[row] = frame.number;
    frames->upid[row] = frame.upid;
    frames->thread_id[row] = frame.utid;
    frames->slice_id[row] = frame.slice;
}

static void engine_frames_drop(Trace *trace, Arena *scratch) {
    FrameTable *frames = &trace->frame;
    uint32_t *order = ARENA_ARRAY(scratch, uint32_t, frames->table.count), kept = 0;
    for (uint32_t row = 0; row < frames->table.count; row++)
        if (frames->kind[row] != FRAME_ENGINE) order[kept++] = row;
    table_reorder(&frames->table, 1, order, 0);
    frames->table.count = kept;
}

/* The rows of the outermost slices that match. */
static IndexVec slices_named(const Trace *trace, Arena *scratch, Spelling *spelling) {
    enum { UNSEEN, OTHER, WANTED };
    const SliceTable *slices = &trace->slice;
    uint8_t *names = ARENA_ARRAY(scratch, uint8_t, strings_count(&trace->strings));
    bool *inside = ARENA_ARRAY(scratch, bool, slices->table.count);
    IndexVec rows = {0};
    for (uint32_t row = 0; row < slices->table.count; row++) {
        uint8_t *name = &names[slices->name[row]];
        if (*name == UNSEEN) {
            const char *text = trace_text(trace, slices->name[row]);
            *name = pattern_matches(spelling->typed, text) ? WANTED : OTHER;
            if (rows.count == 0) spelling_offer(spelling, text);
        }
        bool below = slices->parent_id[row] != NONE && inside[slices->parent_id[row]];
        inside[row] = below || *name == WANTED;
        if (inside[row] && !below) *VEC_ADD(scratch, &rows) = row;
    }
    return rows;
}

static void frames_of_slices(Trace *trace, Arena *scratch, IndexVec rows) {
    const SliceTable *slices = &trace->slice;
    Frame *lasts = ARENA_ARRAY(scratch, Frame, trace->process.table.count);
    bool instants = true;
    for (size_t i = 0; i < rows.count; i++) instants &= slices->dur[rows.at[i]] == 0;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], track = slices->track_id[row], upid = trace->track.upid[track];
        Frame frame = {slices->ts[row],
                       slices->dur[row],
                       lasts[upid].number,
                       FRAME_ENGINE,
                       upid,
                       trace->track.utid[track],
                       row},
              last = lasts[upid];
        lasts[upid] = frame;
        lasts[upid].number++;
        if (!instants)
            frames_add(trace, frame);
        else if (last.number > 0)
            frames_add(trace, (Frame){last.ts, frame.ts - last.ts, last.number - 1, FRAME_ENGINE, upid, last.utid,
                                      last.slice});
    }
}

Status frames_finish(Trace *trace, const char *slice_name, Error *error) {
    FrameTable *frames = &trace->frame;
    for (uint32_t row = 0; row < frames->table.count; row++)
        if (frames->dur[row] == NULL_INT) frames->dur[row] = trace->slice.dur[frames->slice_id[row]];
    if (!slice_name) return STATUS_OK;
    Arena *scratch = arena_new(trace->arena);
    Spelling spelling = spelling_new(slice_name);
    IndexVec rows = slices_named(trace, scratch, &spelling);
    engine_frames_drop(trace, scratch);
    frames_of_slices(trace, scratch, rows);
    arena_free(scratch);
    if (rows.count > 0) return STATUS_OK;
    if (spelling.best)
        return error_set(error, STATUS_INPUT, "no slice is named '%s'; did you mean '%s'?", slice_name, spelling.best);
    return error_set(error, STATUS_INPUT, "no slice is named '%s'; `weft slices` lists them", slice_name);
}
