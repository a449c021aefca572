#include "model/cut_slices.h"

#include "model/health.h"

SourceCuts *slices_cuts(SliceBuilder *builder, uint32_t source) {
    return VEC_AT(builder->arena, &builder->cuts, source);
}

/* By source. */
static const int64_t *slices_counted(const SliceBuilder *builder) {
    const Trace *trace = builder->trace;
    int64_t *counts = ARENA_ARRAY(builder->arena, int64_t, trace->source.table.count);
    for (uint32_t slice = 0; slice < trace->slice.table.count; slice++)
        counts[trace->track.source[trace->slice.track_id[slice]]]++;
    return counts;
}

void cut_slices_note(SliceBuilder *builder) {
    enum { SLICES_FOR_EACH_CUT = 10 };
    const int64_t *counts = NULL;
    for (uint32_t source = 0; source < builder->cuts.count; source++) {
        SourceCuts cuts = builder->cuts.at[source];
        if (cuts.at_start + cuts.at_end == 0) continue;
        if (!counts && cuts.normal == CUT_SLICES_FEW) counts = slices_counted(builder);
        bool are_normal = cuts.normal == CUT_SLICES_FEW
                              ? (cuts.at_start + cuts.at_end) * SLICES_FOR_EACH_CUT <= counts[source]
                              : cuts.normal == CUT_SLICES_ANY;
        health_note(builder->trace, source, are_normal ? HEALTH_OPEN_AT_START : HEALTH_UNMATCHED_END, cuts.at_start,
                    NULL);
        health_note(builder->trace, source, are_normal ? HEALTH_OPEN_AT_END : HEALTH_UNCLOSED_BEGIN, cuts.at_end, NULL);
    }
}
