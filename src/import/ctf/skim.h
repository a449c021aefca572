/* Decoding packets ahead of the merge, on any core. Most events of a program are *plain*: they mean nothing special,
 * and are of the same thread as the one before. A skim marks runs of those. It is only a short cut: the merge decodes
 * all that is not marked, and comes to the same result with no marks at all. */
#pragma once

#include "import/ctf/stream.h"

typedef struct {
    int64_t start_ts;
    uint32_t stream, packet;
} PacketPlace;

typedef struct {
    int64_t ts;
    uint32_t offset, size; /* of the payload, in its packet */
    uint32_t type;
    int16_t lead_bits;
    bool is_wanted;
} Mark;

typedef struct {
    uint32_t stream, packet, mark_count;
    uint64_t start_at, start_clock, end_at, end_clock;
} Run;

typedef struct {
    Arena *arena;
    VEC(Run) runs;
    VEC(Mark) marks;
} Skim;

/* What has been marked of one stream. */
typedef struct {
    VEC(Run) runs;
    VEC(Mark) marks;
    size_t next_run, next_mark;
    uint32_t left; /* of the run that is being taken */
} Backlog;

void skim_packet(Skim *skim, const Reader *reader, PacketPlace place);

void backlogs_add(Arena *arena, Backlog *backlogs, const Skim *skim);

/* If a run starts after the stream's event in hand, moves the stream past it and sets `left`. Unless
 * `may_enter`, the run is dropped. */
void backlog_enter(Backlog *backlog, Stream *stream, bool may_enter);
