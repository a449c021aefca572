/* The inlined frames and lines that a recording stores beside its names. See docs/record.md. */
#pragma once

#include "base/intern.h"
#include "base/map.h"
#include "symbols/source_frame.h"

/* Ready for use once `text` and `files.arena` are set. */
typedef struct {
    Text *text;
    Interner files;
} StoredLineWriter;

void stored_lines_add(StoredLineWriter *writer, uint64_t address, SourceFrameVec frames);

typedef struct {
    Arena *arena;
    Map firsts; /* by address, into `frames` */
    SourceFrameVec frames;
    VEC(uint64_t) addresses; /* of each frame */
} StoredLines;

/* Steps over every other kind of line. */
StoredLines stored_lines_read(Arena *arena, Bytes text);

/* Adds the frames of an address, if it has any. */
void stored_lines_find(const StoredLines *lines, uint64_t address, SourceFrameVec *frames);
