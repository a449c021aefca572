#include "base/pool.h"

#include <stdlib.h>

#include "os/memory.h"
#include "os/thread.h"

enum { POOL_BYTES = 64 << 20, PAGE_UNITS = HUGE_PAGE_BYTES / POOL_UNIT_BYTES };

struct Pool {
    Mutex lock;
    uint8_t *at; /* NULL until it is first needed */
    bool is_taken[POOL_BYTES / POOL_UNIT_BYTES];
    bool is_touched[POOL_BYTES / HUGE_PAGE_BYTES];
};

Pool *pool_new(void) {
    Pool *pool = calloc(1, sizeof *pool);
    if (pool) os_mutex_init(&pool->lock);
    return pool;
}

static size_t unit_of(const Pool *pool, const void *block) {
    return (size_t)((const uint8_t *)block - pool->at) / POOL_UNIT_BYTES;
}

/* Takes the units if they are all free. Else returns the first that is not. */
static const bool *units_take(Pool *pool, size_t first, size_t count) {
    const bool *taken = memchr(pool->is_taken + first, true, count);
    if (taken) return taken;
    memset(pool->is_taken + first, true, count);
    for (size_t page = first / PAGE_UNITS; page * PAGE_UNITS < first + count; page++) pool->is_touched[page] = true;
    return NULL;
}

/* The lowest place that fits, so that few pages are ever touched. */
void *pool_take(Pool *pool, size_t size_bytes, size_t most_bytes) {
    size_t count = size_bytes / POOL_UNIT_BYTES;
    const bool *next = pool->is_taken, *end = next + MIN(most_bytes, POOL_BYTES) / POOL_UNIT_BYTES;
    void *block = NULL;
    os_mutex_lock(&pool->lock);
    if (!pool->at && next < end && (pool->at = os_map_memory(POOL_BYTES))) os_prefer_huge_pages(pool->at, POOL_BYTES);
    while (pool->at && !block && (next = memchr(next, false, (size_t)(end - next))) && (size_t)(end - next) >= count) {
        size_t first = (size_t)(next - pool->is_taken);
        if (!(next = units_take(pool, first, count))) block = pool->at + first * POOL_UNIT_BYTES;
    }
    os_mutex_unlock(&pool->lock);
    return block;
}

bool pool_extend(Pool *pool, void *block, size_t old_bytes, size_t new_bytes, size_t most_bytes) {
    os_mutex_lock(&pool->lock);
    size_t first = unit_of(pool, block);
    bool fits = first * POOL_UNIT_BYTES + new_bytes <= MIN(most_bytes, POOL_BYTES) &&
                !units_take(pool, first + old_bytes / POOL_UNIT_BYTES, (new_bytes - old_bytes) / POOL_UNIT_BYTES);
    os_mutex_unlock(&pool->lock);
    return fits;
}

void pool_give_back(Pool *pool, void *block, size_t size_bytes) {
    os_mutex_lock(&pool->lock);
    memset(pool->is_taken + unit_of(pool, block), false, size_bytes / POOL_UNIT_BYTES);
    os_mutex_unlock(&pool->lock);
}

void pool_trim(Pool *pool) {
    os_mutex_lock(&pool->lock);
    for (size_t page = 0; page < POOL_BYTES / HUGE_PAGE_BYTES; page++) {
        if (!pool->is_touched[page] || memchr(pool->is_taken + page * PAGE_UNITS, true, PAGE_UNITS)) continue;
        os_drop_pages(pool->at + page * HUGE_PAGE_BYTES, HUGE_PAGE_BYTES);
        pool->is_touched[page] = false;
    }
    os_mutex_unlock(&pool->lock);
}

void pool_free(Pool *pool) {
    if (pool->at) os_unmap(pool->at, POOL_BYTES);
    free(pool);
}
