/* Closes the slices that are still open when reading ends, and settles their nesting and flows. */
#include "model/async.h"
#include "model/cut_slices.h"
#include "model/edges.h"
#include "model/flows.h"
#include "model/health.h"
#include "model/nesting.h"
#include "model/spans.h"

static void slice_mark_cut(SliceBuilder *builder, uint32_t slice) {
    Trace *trace = builder->trace;
    trace->slice.repaired[slice] = true;
    slices_cuts(builder, trace->track.source[trace->slice.track_id[slice]])->at_end++;
}

void slices_finish(SliceBuilder *builder) {
    SliceTable *slices = &builder->trace->slice;
    edges_finish(builder);
    async_finish(builder);
    for (uint32_t track = 0; track < builder->tracks.count; track++) {
        TrackState *state = &builder->tracks.at[track];
        state->end_ts = MAX(state->end_ts, state->last_ts);
        for (uint32_t slice; (slice = slices_innermost(builder, track)) != NONE;) {
            slices_close(builder, slice, state->end_ts);
            slice_mark_cut(builder, slice);
        }
    }
    for (size_t i = 0; i < builder->endless.count; i++) {
        uint32_t slice = builder->endless.at[i];
        slices->dur[slice] = builder->tracks.at[slices->track_id[slice]].end_ts - slices->ts[slice];
        slice_mark_cut(builder, slice);
    }
    cut_slices_note(builder);
    flows_link_slices(builder);
    nesting_settle(builder);
    spans_set_self_durs(builder->arena, builder->trace, (Span){INT64_MIN, INT64_MAX}, slices->self_dur);
    flows_link_times(builder);
}
