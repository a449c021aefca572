/* A cap on the resident memory of a family of arenas. Up to about half of it, their large blocks are plain memory;
 * beyond that they lie in unlinked temporary files. Once files and memory together could pass the cap, a thread looks
 * at the process's resident size every few milliseconds, and takes the pages of the files out of it. Any thread may use
 * this. */
#pragma once

#include "base/pool.h"
#include "os/file.h"

typedef struct Budget Budget;

/* A mapping whose pages can be dropped at any time, because a file has them. */
typedef struct PagedMapping {
    void *at;
    size_t size_bytes;
    Budget *budget; /* NULL unless it is watched */
    struct PagedMapping *previous, *next;
    FileHandle file; /* of a spilled block */
} PagedMapping;

/* With no cap yet. NULL if there is no memory. */
Budget *budget_new(void);
void budget_free(Budget *budget);

void budget_set(Budget *budget, size_t cap_bytes);
size_t budget_cap_bytes(const Budget *budget); /* SIZE_MAX for NULL */

/* How much of a block to write at a time, if that is in no order: more would have its pages dropped and fetched again
 * and again. `budget` may be NULL. */
size_t budget_scatter_bytes(const Budget *budget, size_t block_bytes);

/* What it is safe to take of the machine, of the process's control groups and of its limits. */
size_t budget_usual_bytes(void);

/* Books plain memory for a block that goes from one size to another. False, with nothing booked, if the block belongs
 * in a file; never for one that shrinks. `budget` may be NULL in all of the rest. */
bool budget_book(Budget *budget, size_t old_bytes, size_t new_bytes);

/* The pool that its arenas share, of which they may use `*most_bytes`. It is not booked. */
Pool *budget_pool(Budget *budget, size_t *most_bytes);

void budget_watch(Budget *budget, PagedMapping *paged);
/* Before the mapping is moved or unmapped. Does nothing if it is not watched. */
void budget_unwatch(PagedMapping *paged);

/* A block in a file, which starts with `first` and is zero after that. These two raise if the disk is full. */
PagedMapping *spill_new(Budget *budget, Bytes first, size_t size_bytes);
void spill_grow(PagedMapping *spill, size_t size_bytes);
void spill_free(PagedMapping *spill);
