/* Blocks of middling size, cut from one stretch of huge pages and used again. A page of the usual size costs ten times
 * as much for each byte to get and to give back, which was a quarter of the time of a load. Any thread may use this. */
#pragma once

#include "base/bytes.h"

enum { POOL_UNIT_BYTES = 16 << 10, HUGE_PAGE_BYTES = 2 << 20 };

typedef struct Pool Pool;

/* NULL if there is no memory. */
Pool *pool_new(void);
void pool_free(Pool *pool);

/* Sizes are multiples of the unit. The block is not zeroed, and lies in the first `most_bytes`. NULL if there is no
 * room. */
void *pool_take(Pool *pool, size_t size_bytes, size_t most_bytes);

/* Returns whether the block could grow where it is. */
bool pool_extend(Pool *pool, void *block, size_t old_bytes, size_t new_bytes, size_t most_bytes);

void pool_give_back(Pool *pool, void *block, size_t size_bytes);

/* Gives the system the pages that hold no block. */
void pool_trim(Pool *pool);
