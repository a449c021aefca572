#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/status.h"
#include "os/memory.h"

/* A block of MAPPED_BYTES or more comes from the pool, or has pages of its own: then it grows without a copy. Under
 * the address sanitizer every allocation is a block on the heap, with a moat between it and its header, so that
 * overruns are seen at both ends. */
#ifdef WEFT_SANITIZE
#include <sanitizer/asan_interface.h>
enum { CHUNK_BYTES = 0, MAPPED_BYTES = 16 << 20 };
#else
enum { CHUNK_BYTES = 32 << 10, MAPPED_BYTES = 64 << 10 };
#endif

typedef struct Block {
    alignas(max_align_t) struct Block *previous;
    struct Block *next;
    size_t size_bytes : 63; /* with this header */
    bool is_pooled : 1;
    PagedMapping *spill; /* NULL unless it lies in a file */
#ifdef WEFT_SANITIZE
    uint8_t redzone[64];
#endif
} Block;

static void block_guard(Block *block, bool is_guarded) {
    (void)block, (void)is_guarded;
#ifdef WEFT_SANITIZE
    if (block && is_guarded) ASAN_POISON_MEMORY_REGION(block->redzone, sizeof block->redzone);
    if (block && !is_guarded) ASAN_UNPOISON_MEMORY_REGION(block->redzone, sizeof block->redzone);
#endif
}

typedef struct Deferred {
    struct Deferred *next;
    void (*close)(void *handle);
    void *handle;
} Deferred;

struct Arena {
    Arena *parent, *first_child, *previous, *next;
    Block blocks; /* the head of a ring */
    Deferred *deferred;
    uint8_t *free_at;
    size_t free_bytes;
    Budget *budget;
    bool owns_budget;
};

static size_t product(size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) guard_raise_exhausted();
    return bytes;
}

static bool block_is_mapped(size_t size_bytes) { return size_bytes >= MAPPED_BYTES; }

/* Filling a column is mostly the kernel supplying pages, which is up to ten times cheaper 2 MiB at a time. */
static bool block_is_huge(size_t size_bytes) { return size_bytes >= HUGE_PAGE_BYTES; }

static size_t block_rounded(size_t size_bytes) {
    size_t unit = block_is_huge(size_bytes) ? HUGE_PAGE_BYTES : POOL_UNIT_BYTES;
    return block_is_mapped(size_bytes) ? (size_bytes + unit - 1) & ~(unit - 1) : size_bytes;
}

static size_t booked_bytes(const Block *block) {
    return block && block_is_mapped(block->size_bytes) && !block->is_pooled ? block->size_bytes : 0;
}

static void block_free(Budget *budget, Block *block) {
    block_guard(block, false);
    if (block->spill) {
        spill_free(block->spill);
    } else if (block->is_pooled) {
        pool_give_back(budget_pool(budget, &(size_t){0}), block, block->size_bytes);
    } else if (block_is_mapped(block->size_bytes)) {
        budget_book(budget, block->size_bytes, 0);
        os_unmap(block, block->size_bytes);
    } else {
        free(block);
    }
}

static Block *block_map(Budget *budget, Block *old, size_t size_bytes) {
    size_t old_bytes = booked_bytes(old);
    void *mapped = old_bytes ? os_grow_memory(old, old_bytes, size_bytes) : os_map_memory(size_bytes);
    if (!mapped) budget_book(budget, size_bytes, old_bytes), guard_raise_exhausted();
    if (block_is_huge(size_bytes)) os_prefer_huge_pages(mapped, size_bytes);
    if (old && !old_bytes) {
        memcpy(mapped, old, old->size_bytes);
        block_free(budget, old);
    }
    if (budget) pool_trim(budget_pool(budget, &(size_t){0}));
    return mapped;
}

/* NULL if it is not for the pool, or that has no room. */
static Block *block_pool(Budget *budget, Block *old, size_t size_bytes) {
    if (!budget || size_bytes >= HUGE_PAGE_BYTES || booked_bytes(old)) return NULL;
    size_t most_bytes;
    Pool *pool = budget_pool(budget, &most_bytes);
    if (old && old->is_pooled && pool_extend(pool, old, old->size_bytes, size_bytes, most_bytes)) return old;
    Block *fresh = pool_take(pool, size_bytes, most_bytes);
    if (fresh && old) memcpy(fresh, old, old->size_bytes), block_free(budget, old);
    return fresh;
}

/* Sets `spill` and `is_pooled`. If it raises, `old` is untouched. */
static Block *block_reallocate(Budget *budget, Block *old, size_t size_bytes) {
    PagedMapping *spill = old ? old->spill : NULL;
    Block *fresh = NULL;
    bool is_pooled = false;
    if (!block_is_mapped(size_bytes)) {
        if (!(fresh = realloc(old, size_bytes))) guard_raise_exhausted();
    } else if (spill) {
        spill_grow(spill, size_bytes);
    } else if ((fresh = block_pool(budget, old, size_bytes))) {
        is_pooled = true;
    } else if (budget_book(budget, booked_bytes(old), size_bytes)) {
        fresh = block_map(budget, old, size_bytes);
    } else {
        spill = spill_new(budget, (Bytes){(const uint8_t *)old, old ? old->size_bytes : 0}, size_bytes);
        if (old) block_free(budget, old);
    }
    if (!fresh) fresh = spill->at;
    fresh->spill = spill;
    fresh->is_pooled = is_pooled;
    return fresh;
}

void *arena_resize(Arena *arena, void *block, size_t count, size_t size) {
    Block *old = block ? (Block *)block - 1 : NULL;
    size_t size_bytes = product(count, size) + sizeof(Block);
    if (old && old->size_bytes >= size_bytes) return block;
    size_bytes = block_rounded(size_bytes);
    Block *previous = old ? old->previous : &arena->blocks, *next = previous->next == old ? old->next : previous->next;
    block_guard(old, false);
    Block *fresh = block_reallocate(arena->budget, old, size_bytes);
    *fresh = (Block){previous, next, size_bytes & SIZE_MAX / 2, fresh->is_pooled, fresh->spill};
    block_guard(fresh, true);
    previous->next = next->previous = fresh;
    return fresh + 1;
}

void arena_release(Arena *arena, void *block) {
    if (!block) return;
    Block *header = (Block *)block - 1;
    header->previous->next = header->next;
    header->next->previous = header->previous;
    block_free(arena->budget, header);
}

static void *arena_take(Arena *arena, size_t size_bytes, size_t alignment) {
    if (size_bytes + alignment > CHUNK_BYTES / 4) return arena_resize(arena, NULL, size_bytes, 1);
    size_t padding = (0 - (uintptr_t)arena->free_at) & (alignment - 1);
    if (size_bytes + padding >= arena->free_bytes) {
        arena->free_at = arena_resize(arena, NULL, CHUNK_BYTES, 1);
        arena->free_bytes = CHUNK_BYTES;
        padding = 0;
    }
    uint8_t *at = arena->free_at + padding;
    arena->free_at = at + size_bytes;
    arena->free_bytes -= size_bytes + padding;
    return at;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t size_bytes = product(count, size);
    void *at = arena_take(arena, size_bytes, alignof(max_align_t));
    return block_is_mapped(size_bytes) && !((Block *)at - 1)->is_pooled ? at : memset(at, 0, size_bytes);
}

char *arena_copy(Arena *arena, Bytes bytes) {
    char *copy = arena_take(arena, bytes.size + 1, 1);
    if (bytes.size > 0) memcpy(copy, bytes.at, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

void **arena_defer(Arena *arena, void (*close)(void *handle)) {
    Deferred *deferred = ARENA_NEW(arena, Deferred);
    *deferred = (Deferred){.next = arena->deferred, .close = close};
    arena->deferred = deferred;
    return &deferred->handle;
}

Arena *arena_new(Arena *parent) {
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena) guard_raise_exhausted();
    arena->blocks.previous = arena->blocks.next = &arena->blocks;
    if (parent) {
        arena->parent = parent;
        arena->budget = parent->budget;
        arena->next = parent->first_child;
        if (arena->next) arena->next->previous = arena;
        parent->first_child = arena;
    }
    return arena;
}

Arena *arena_new_budgeted(void) {
    Arena *arena = arena_new(NULL);
    if (!(arena->owns_budget = (arena->budget = budget_new()) != NULL)) free(arena), guard_raise_exhausted();
    return arena;
}

Arena *arena_new_beside(const Arena *other) {
    Arena *arena = arena_new(NULL);
    arena->budget = other->budget;
    return arena;
}

Budget *arena_budget(const Arena *arena) { return arena->budget; }

static void arena_free_contents(Arena *arena) {
    for (Arena *child = arena->first_child, *next; child; child = next) {
        next = child->next;
        arena_free_contents(child);
    }
    for (Deferred *deferred = arena->deferred; deferred; deferred = deferred->next)
        if (deferred->handle) deferred->close(deferred->handle);
    for (Block *block = arena->blocks.next, *next; block != &arena->blocks; block = next) {
        next = block->next;
        block_free(arena->budget, block);
    }
    if (arena->owns_budget) budget_free(arena->budget);
    free(arena);
}

void arena_free(Arena *arena) {
    if (!arena) return;
    if (arena->next) arena->next->previous = arena->previous;
    if (arena->previous)
        arena->previous->next = arena->next;
    else if (arena->parent)
        arena->parent->first_child = arena->next;
    arena_free_contents(arena);
}
