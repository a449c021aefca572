/* Lines and inlined functions for V8's optimised code, from the jitdump file that --perf-prof writes.
 *
 * The file gives a place in the source for each stretch of code, and does not say whose place that is. A function is
 * compiled by itself before it is inlined anywhere, and the places of that code give its extent. */
#pragma once

#include "symbols/range_list.h"
#include "symbols/source_frame.h"

typedef struct V8Dump V8Dump;

/* The bytes must outlive it. A file that is cut short is read as far as it goes. */
V8Dump *v8_dump_read(Arena *arena, Bytes file);

/* Adds the frames of an address at a time, innermost first; none if it is in no optimised code. The last has no name.
 */
void v8_dump_frames(const V8Dump *dump, int64_t ns, uint64_t address, SourceFrameVec *frames);
