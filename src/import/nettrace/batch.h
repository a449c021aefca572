/* A few neighbouring blocks, decoded by one thread with no access to the model. What needs the model (threads, stacks,
 * labels, loss) is listed once for each change, for nettrace.c to resolve when the batch's turn comes. */
#pragma once

#include "import/nettrace/file.h"

/* What the decoder needs to know of an event type. */
enum { TRAIT_WANTED = 1, TRAIT_PROCESS_BEGIN = 2, TRAIT_PROCESS_END = 4, TRAIT_PROCESS_EXISTS = 8 };

typedef struct {
    uint32_t first_block, end_block;
    int64_t settled_ts; /* no later batch has an event before this */
} BatchPlan;

typedef struct {
    const File *file;
    VEC(BatchPlan) batches;
    uint8_t *traits; /* by event type, and then one for events of no known type */
    uint32_t type_count;
    bool stacks, contexts; /* whether they are wanted */
} ReadPlan;

/* Rows of one thread and one writer, with no gap in their sequence numbers. */
typedef struct {
    uint64_t thread, writer, first_ticks, last_ticks;
    uint32_t block, first_sequence, last_sequence;
    uint8_t traits; /* of its first event */
    uint32_t utid;  /* set when resolved */
} Run;

typedef struct {
    uint64_t ticks;
    uint32_t run, id;
    Bytes addresses; /* format 3, which has no ids */
    uint32_t stack;  /* set when resolved */
} StackUse;

typedef struct {
    Labels labels;
    uint32_t context; /* set when resolved */
} LabelUse;

enum { TYPE_CACHE_SIZE = 1024, STACK_CACHE_SIZE = 256 };

typedef struct {
    Arena *arena;
    /* In file order, and in time order. Until resolved, `utid`, `stack` and `context` index the next three lists. */
    VEC(Event) events, sorted;
    VEC(Run) runs;
    VEC(StackUse) stacks;
    VEC(LabelUse) labels;
    IndexVec order;
    VEC(const uint8_t *) damaged; /* where each block stopped making sense */
    int64_t *counts;              /* of events by type, like `traits` */
    IndexVec counted;             /* the types whose count is not 0 */
    int64_t unknown_ids;

    /* Entries are good for one block. */
    struct {
        uint32_t block_plus_1, id, type;
    } type_cache[TYPE_CACHE_SIZE];
    struct {
        uint32_t block_plus_1, id, use;
        uint64_t thread;
    } stack_cache[STACK_CACHE_SIZE];
} Batch;

void batch_decode(Batch *batch, const ReadPlan *plan, size_t index);
