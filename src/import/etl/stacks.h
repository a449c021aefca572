/* Call stacks, which come apart from their events: later, in up to two pieces, and perhaps as keys that are defined
 * later still. The survey collects the pieces, and they are joined up before the events are read. */
#pragma once

#include "decode/pass/pass.h"
#include "import/etl/record.h"

typedef struct {
    uint64_t ticks, owner_ticks; /* of its record; of its event */
    union {
        const uint8_t *frames;
        uint64_t key;
    };
    uint32_t tid;
    uint32_t
        link; /* while it waits, the next piece that waits for the same; then, for a kernel piece, its user piece */
    uint16_t frame_count, cpu;
    uint8_t kind, pointer_size;
} StackPiece;

typedef VEC(StackPiece) StackPieceVec;

/* Looks for pieces in the records of one buffer. Zeroed at first. */
typedef struct {
    uint64_t clr_ticks; /* of the latest event of the .NET runtime, which may be the owner of its next stack */
    uint32_t clr_tid;
    bool has_clr;
} StackFinder;

void stack_finder_take(StackFinder *finder, Arena *arena, const Record *record, StackPieceVec *pieces);
void stack_finder_end(StackFinder *finder, Arena *arena, StackPieceVec *pieces);

/* Takes from the times that the pieces from `first` on have from their payloads. */
void stack_pieces_rebase(StackPieceVec *pieces, size_t first, uint64_t zero_ticks);

typedef struct {
    Pass *pass;
    Arena *arena;           /* its own */
    int64_t undefined_keys; /* uses of them */
    StackPieceVec pieces;
    uint32_t *by_owner; /* an order of the pieces while they are joined; they then lie by their events' times */
    size_t next;        /* in that order */
    VEC(uint64_t) addresses;
} Stacks;

/* After the last piece has been added. It changes nothing else, so other work can go on beside it. */
void stacks_join(Stacks *stacks);

/* The stack of a record, for stacks_add(), or NONE. Records must come in time order. `ip` stands in for a missing one
 * unless it is 0. */
uint32_t stacks_of(Stacks *stacks, const Record *record, uint32_t tid, uint32_t upid, int64_t ts, uint64_t ip);
