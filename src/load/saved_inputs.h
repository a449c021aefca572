/* A .weft file among other inputs, or under --pair: its rows are copied, since they are added to. */
#pragma once

#include "decode/pass/pass.h"

/* Adds its sources and all their tables to the builder's trace. A file that is refused leaves no mark. */
Status saved_input_add(SliceBuilder *slices, const Blob *blob, const ReadOptions *options, Error *error);
