/* Keeps the mapping of a file as it is now, with no copy until somebody wants to change the file. The writer then waits
 * while a copy is made and takes the mapping's place. */
#pragma once

#include "base/arena.h"

typedef struct Snapshot Snapshot;

/* `at` is a mapping of the whole file, which must outlast the arena. Returns NULL if the system cannot do this, or if
 * the file no longer has that size. */
Snapshot *snapshot_take(Arena *arena, FileHandle file, const void *at, size_t size_bytes);

/* As os_move_mapping(). The addresses at `to` must outlast the arena. */
bool snapshot_move(Snapshot *snapshot, Arena *arena, void *to);
