/* Expands `*` and `?` in the names of inputs, where the shell leaves that to the program. */
#pragma once

#include "base/folder.h"

/* Adds the paths that match, in order, or the word itself if there are none. */
void wildcards_expand(Arena *arena, const char *word, PathVec *paths);
