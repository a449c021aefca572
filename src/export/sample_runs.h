/* The part of a lane's mark that tells what its flame chart does not show: the kinds, weights and number of the
 * samples. decode/chrome/exported_samples.h has the format. */
#pragma once

#include "export/lanes.h"

/* Adds members to an open JSON object. It walks the lane, and so may flush the export's sink. */
void sample_runs_add(Text *text, Walker *walker, const Lane *lane, int64_t origin_ts);
