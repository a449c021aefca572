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

static void intern_grow(Interner *interner) {
    if (interner->capacity > UINT32_MAX) guard_raise(STATUS_MEMORY, "more distinct names than can be numbered");
    size_t capacity = MAX(interner->capacity * 2, 64);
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

uint32_t intern_add(Interner *interner, Bytes bytes) {
    if (UNLIKELY(interner->items.count * 2 >= interner->capacity)) intern_grow(interner);
    uint32_t hash = hash_of(bytes);
    InternSlot *slot = intern_probe(interner, bytes, hash);
    if (slot->id_plus_1 == 0) {
        Bytes copy = {(const uint8_t *)arena_copy(interner->arena, bytes), bytes.size};
        *VEC_ADD(interner->arena, &interner->items) = copy;
        *slot = (InternSlot){hash, (uint32_t)interner->items.count};
    }
    return slot->id_plus_1 - 1;
}

uint32_t intern_find(const Interner *interner, Bytes bytes) {
    return interner->capacity ? intern_probe(interner, bytes, hash_of(bytes))->id_plus_1 - 1 : NONE;
}
