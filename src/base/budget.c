#include "base/budget.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/status.h"
#include "base/system.h"
#include "base/temporary.h"
#include "base/units.h"

struct Budget {
    atomic_size_t cap_bytes, plain_bytes;
    pthread_mutex_t lock; /* of the rest */
    Paged watched;        /* the head of a ring, with the size of all */
    pthread_t watcher;
    bool has_watcher, is_ending;
};

Budget *budget_new(void) {
    Budget *budget = malloc(sizeof *budget);
    if (budget)
        *budget =
            (Budget){SIZE_MAX, 0, PTHREAD_MUTEX_INITIALIZER, {.previous = &budget->watched, .next = &budget->watched}};
    return budget;
}

void budget_free(Budget *budget) {
    pthread_mutex_lock(&budget->lock);
    budget->is_ending = true;
    pthread_mutex_unlock(&budget->lock);
    if (budget->has_watcher) pthread_join(budget->watcher, NULL);
    free(budget);
}

void budget_set(Budget *budget, size_t cap_bytes) { budget->cap_bytes = cap_bytes; }

size_t budget_scatter_bytes(const Budget *budget, size_t block_bytes) {
    enum { MOST_PASSES = 32 };
    return MAX(budget ? budget->cap_bytes / 8 : block_bytes, block_bytes / MOST_PASSES) + 1;
}

size_t budget_usual_bytes(void) { return system_memory_bytes() / 4 * 3; }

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
        size_t cap = budget->cap_bytes, resident = system_resident_bytes();
        pthread_mutex_lock(&budget->lock);
        is_ending = budget->is_ending;
        if (resident > cap - MIN(cap / 3, MARGIN_BYTES + cap / 16) && resident != before)
            for (const Paged *paged = budget->watched.next; paged != &budget->watched; paged = paged->next)
                madvise(paged->at, paged->size_bytes, MADV_DONTNEED);
        pthread_mutex_unlock(&budget->lock);
        system_sleep(resident == before ? IDLE_PAUSE_NS : PAUSE_NS);
        before = resident;
    }
    return NULL;
}

void budget_watch(Budget *budget, Paged *paged) {
    if (!budget) return;
    pthread_mutex_lock(&budget->lock);
    paged->budget = budget;
    paged->previous = &budget->watched;
    paged->next = budget->watched.next;
    paged->previous->next = paged->next->previous = paged;
    budget->watched.size_bytes += paged->size_bytes;
    if (!budget->has_watcher && budget->watched.size_bytes > budget->cap_bytes / 8) {
        sigset_t all, before;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &before);
        budget->has_watcher = pthread_create(&budget->watcher, NULL, watcher_run, budget) == 0;
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    pthread_mutex_unlock(&budget->lock);
}

void budget_unwatch(Paged *paged) {
    Budget *budget = paged->budget;
    if (!budget) return;
    pthread_mutex_lock(&budget->lock);
    paged->previous->next = paged->next;
    paged->next->previous = paged->previous;
    budget->watched.size_bytes -= paged->size_bytes;
    paged->budget = NULL;
    pthread_mutex_unlock(&budget->lock);
}

/* The room is taken now, since a write through a mapping could only crash. Returns an errno, or 0. */
static int spill_map(Paged *spill, Budget *budget, size_t size_bytes) {
    int failure = posix_fallocate(spill->file, (off_t)spill->size_bytes, (off_t)(size_bytes - spill->size_bytes));
    if (failure) return failure;
    budget_unwatch(spill);
    void *at = spill->at ? mremap(spill->at, spill->size_bytes, size_bytes, MREMAP_MAYMOVE)
                         : mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, spill->file, 0);
    if (at == MAP_FAILED) {
        failure = errno;
    } else {
        spill->at = at;
        spill->size_bytes = size_bytes;
        madvise(at, size_bytes, MADV_HUGEPAGE);
    }
    budget_watch(budget, spill);
    return failure;
}

Paged *spill_new(Budget *budget, Bytes first, size_t size_bytes) {
    int file = temporary_open();
    Paged *spill = malloc(sizeof *spill);
    if (spill) *spill = (Paged){.file = file};
    int failure = !spill ? ENOMEM : temporary_write(file, first) ? spill_map(spill, budget, size_bytes) : errno;
    if (!failure) return spill;
    if (spill) budget_unwatch(spill);
    close(file);
    free(spill);
    temporary_raise("write", failure);
}

void spill_grow(Paged *spill, size_t size_bytes) {
    int failure = spill_map(spill, spill->budget, size_bytes);
    if (failure) temporary_raise("write", failure);
}

void spill_free(Paged *spill) {
    budget_unwatch(spill);
    munmap(spill->at, spill->size_bytes);
    close(spill->file);
    free(spill);
}
