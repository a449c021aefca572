/* What a Chrome or Perfetto export says beside its slices, so that decode/chrome/exported_lanes.h can read it back. */
#pragma once

#include "decode/chrome/exported_lanes.h"
#include "export/timeline.h"

/* Each adds a JSON object. The first may flush the export's sink. */
void mark_add_lane(Text *text, const ExportTimeline *timeline, const Lane *lane);
void mark_add_counter_track(Text *text, const ExportTimeline *timeline, const CounterTrack *counter_track);

/* Those of piece_details(), and then what else the piece's row needs. */
void marked_details(const ExportTimeline *timeline, const Lane *lane, const Piece *piece, DetailVisitor *visit,
                    void *self);
