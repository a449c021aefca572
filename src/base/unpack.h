/* Opens gzip, zstd, zip and tar, nested in any order and known by content. Members are spooled to unlinked files:
 * their names are only ever labels. A container that is cut short or damaged gives what came before the damage. */
#pragma once

#include "base/blob.h"

/* Adds to `files` the blob itself if it is no container, or else every file inside it. */
Status unpack(Arena *arena, Blob blob, const Progress *progress, BlobVec *files, Error *error);
