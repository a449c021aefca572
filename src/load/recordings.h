/* The manifest of `weft record` says which of the files beside it are of one run, and so share their clock, processes
 * and threads. */
#pragma once

#include "load/inputs.h"

/* Fills in `manifest`, or `failure`, of those inputs from `first` on that are manifests, and marks what they list. */
void manifests_read(Arena *arena, InputVec *inputs, size_t first);

/* Once the parts are read: what only the manifest knows. */
void manifest_apply(Trace *trace, const Manifest *manifest, uint32_t recording);
