/* Finds a source file that debug information names, and tells whether it is the one that was compiled. */
#pragma once

#include "base/folder.h"

typedef enum { SOURCE_UNCHECKED, SOURCE_SAME, SOURCE_NEWER, SOURCE_DIFFERS } SourceMatch;

typedef struct {
    const char *path; /* NULL if there is none to show */
    Bytes text;       /* in UTF-8 */
    SourceMatch match;
    const char *problem; /* the end of a sentence that says why there is none */
} SourceFile;

typedef struct {
    PathVec folders;
    bool is_confined; /* nothing outside them is read */
} SourcePlaces;

/* Looks under each folder for ever shorter endings of the path, and then at the path itself. A trace may name any
 * path, so only a regular file of text with the extension of a programming language is read. `checksum` is as a
 * SourceFrame has it, or "". */
SourceFile source_file_find(Arena *arena, SourcePlaces places, const char *path, const char *checksum);
