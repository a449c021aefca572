/* Switches and wake-ups as the kernel events from which Perfetto makes its own cores and thread states. */
#pragma once

#include "export/timeline.h"

enum { PERFETTO_PACKET = 1 }; /* the field of a trace */

void perfetto_sched_write(Export *export, const ExportTimeline *timeline);
