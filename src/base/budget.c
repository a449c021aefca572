#include "base/budget.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/status.h"
#include "base/temporary.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/memory.h"
#include "os/thread.h"

struct Budget {
    atomic_size_t cap_bytes, plain_bytes;
    Pool *pool;
    Mutex lock;           /* of the rest */
    PagedMapping watched; /* the head of a ring, with the size of all */
    Thread watcher;
    bool has_watcher, is_ending;
};

Budget *budget_new(void) {
    Budget *budget = malloc(sizeof *budget);
    Pool *pool = budget ? pool_new() : NULL;
    if (!pool) {
        free(budget);
        return NULL;
    }
    *budget = (Budget){SIZE_MAX, .pool = pool, .watched = {.previous = &budget->watched, .next = &budget->watched}};
    os_mutex_init(&budget->lock);
    return budget;
}

void budget_free(Budget *budget) {
    os_mutex_lock(&budget->lock);
    budget->is_ending = true;
    os_mutex_unlock(&budget->lock);
    if (budget->has_watcher) os_thread_join(&budget->watcher);
    pool_free(budget->pool);
    free(budget);
}

Pool *budget_pool(Budget *budget, size_t *most_bytes) {
    *most_bytes = budget->cap_bytes / 16;
    return budget->pool;
}

void budget_set(Budget *budget, size_t cap_bytes) { budget->cap_bytes = cap_bytes; }

size_t budget_cap_bytes(const Budget *budget) { return budget ? budget->cap_bytes : SIZE_MAX; }

size_t budget_scatter_bytes(const Budget *budget, size_t block_bytes) {
    enum { MOST_PASSES = 32 };
    return MAX(budget ? budget->cap_bytes / 8 : block_bytes, block_bytes / MOST_PASSES) + 1;
}

size_t budget_usual_bytes(void) { return os_memory_limit_bytes() / 4 * 3; }

/* A block that grows is mostly a column, which is written once; a new one is mostly for an analysis to work in. */
bool budget_book(Budget *budget, size_t old_bytes, size_t new_bytes) {
    if (!budget) return true;
    size_t cap = budget->cap_bytes,
           booked = atomic_fetch_add(&budget->plain_bytes, new_bytes - old_bytes) + new_bytes - old_bytes;
    if (new_bytes <= old_bytes || new_bytes < cap / 256 || booked <= (old_bytes ? cap / 3 : cap / 2)) return true;
    budget->plain_bytes -= new_bytes - old_bytes;
    return false;
}

/* It leaves a margin for what comes in before its next look. */
static void *watcher_run(void *argument) {
    enum { PAUSE_NS = NS_PER_MS, IDLE_PAUSE_NS = 4 * NS_PER_MS, MARGIN_BYTES = 128 << 20 };
    Budget *budget = argument;
    size_t before = 0;
    for (bool is_ending = false; !is_ending;) {
        size_t cap = budget->cap_bytes, resident = os_resident_bytes();
        os_mutex_lock(&budget->lock);
        is_ending = budget->is_ending;
        if (resident > cap - MIN(cap / 3, MARGIN_BYTES + cap / 16) && resident != before)
            for (const PagedMapping *paged = budget->watched.next; paged != &budget->watched; paged = paged->next)
                os_drop_pages(paged->at, paged->size_bytes);
        os_mutex_unlock(&budget->lock);
        os_sleep(resident == before ? IDLE_PAUSE_NS : PAUSE_NS);
        before = resident;
    }
    return NULL;
}

void budget_watch(Budget *budget, PagedMapping *paged) {
    if (!budget) return;
    os_mutex_lock(&budget->lock);
    paged->budget = budget;
    paged->previous = &budget->watched;
    paged->next = budget->watched.next;
    paged->previous->next = paged->next->previous = paged;
    budget->watched.size_bytes += paged->size_bytes;
    if (!budget->has_watcher && budget->watched.size_bytes > budget->cap_bytes / 8)
        budget->has_watcher = os_thread_start_background(&budget->watcher, watcher_run, budget);
    os_mutex_unlock(&budget->lock);
}

void budget_unwatch(PagedMapping *paged) {
    Budget *budget = paged->budget;
    if (!budget) return;
    os_mutex_lock(&budget->lock);
    paged->previous->next = paged->next;
    paged->next->previous = paged->previous;
    budget->watched.size_bytes -= paged->size_bytes;
    paged->budget = NULL;
    os_mutex_unlock(&budget->lock);
}

/* The room is taken now, since a write through a mapping could only crash. Returns an errno, or 0. */
static int spill_map(PagedMapping *spill, Budget *budget, size_t size_bytes) {
    if (!os_file_allocate(spill->file, spill->size_bytes, size_bytes - spill->size_bytes)) return errno;
    budget_unwatch(spill);
    void *at = spill->at ? os_grow_file_mapping(spill->file, spill->at, spill->size_bytes, size_bytes)
                         : os_map_file(spill->file, size_bytes, true);
    int failure = at ? 0 : errno;
    if (at) {
        spill->at = at;
        spill->size_bytes = size_bytes;
        os_prefer_huge_pages(at, size_bytes);
    }
    budget_watch(budget, spill);
    return failure;
}

PagedMapping *spill_new(Budget *budget, Bytes first, size_t size_bytes) {
    FileHandle file = temporary_open();
    PagedMapping *spill = malloc(sizeof *spill);
    if (spill) *spill = (PagedMapping){.file = file};
    int failure = !spill                                      ? ENOMEM
                  : os_file_write(file, first.at, first.size) ? spill_map(spill, budget, size_bytes)
                                                              : errno;
    if (!failure) return spill;
    if (spill) budget_unwatch(spill);
    os_file_close(file);
    free(spill);
    temporary_raise("write", failure);
}

void spill_grow(PagedMapping *spill, size_t size_bytes) {
    int failure = spill_map(spill, spill->budget, size_bytes);
    if (failure) temporary_raise("write", failure);
}

void spill_free(PagedMapping *spill) {
    budget_unwatch(spill);
    os_unmap(spill->at, spill->size_bytes);
    os_file_close(spill->file);
    free(spill);
}
