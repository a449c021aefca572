#include "base/intern.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/status.h"

static uint32_t hash_of(Bytes bytes) { return (uint32_t)XXH3_64bits(bytes.at, bytes.size); }

static InternSlot *intern_probe(const Interner *interner, Bytes bytes, uint32_t hash) {
    for (size_t i = hash;; i++) {
        InternSlot *slot = &interner->slots[i & (interner->capacity - 1)];
        if (slot->id_plus_1 == 0) return slot;
        if (slot->hash == hash && bytes_equal(interner->items.at[slot->id_plus_1 - 1], bytes)) return slot;
    }
}

void intern_reserve(Interner *interner, size_t count) {
    if (count > INT32_MAX) guard_raise(STATUS_MEMORY, "more distinct names than can be numbered");
    if (count * 2 < interner->capacity) return;
    size_t capacity = 64;
    while (capacity <= count * 2) capacity *= 2;
    InternSlot *slots = arena_resize(interner->arena, NULL, capacity, sizeof *slots);
    memset(slots, 0, capacity * sizeof *slots);
    for (size_t i = 0; i < interner->capacity; i++) {
        if (interner->slots[i].id_plus_1 == 0) continue;
        size_t at = interner->slots[i].hash;
        while (slots[at & (capacity - 1)].id_plus_1) at++;
        slots[at & (capacity - 1)] = interner->slots[i];
    }
    arena_release(interner->arena, interner->slots);
    interner->slots = slots;
    interner->capacity = capacity;
}

static inline uint32_t intern_put(Interner *interner, Bytes bytes, bool copies) {
    if (UNLIKELY(interner->items.count * 2 >= interner->capacity)) intern_reserve(interner, interner->items.count);
    uint32_t hash = hash_of(bytes);
    InternSlot *slot = intern_probe(interner, bytes, hash);
    if (slot->id_plus_1 == 0) {
        if (copies) bytes.at = (const uint8_t *)arena_copy(interner->arena, bytes);
        *VEC_ADD(interner->arena, &interner->items) = bytes;
        *slot = (InternSlot){hash, (uint32_t)interner->items.count};
    }
    return slot->id_plus_1 - 1;
}

uint32_t intern_add(Interner *interner, Bytes bytes) { return intern_put(interner, bytes, true); }

uint32_t intern_borrow(Interner *interner, Bytes bytes) { return intern_put(interner, bytes, false); }

uint32_t intern_find(const Interner *interner, Bytes bytes) {
    return interner->capacity ? intern_probe(interner, bytes, hash_of(bytes))->id_plus_1 - 1 : NONE;
}
