/* A hash map from a pair of integers to an index. Open addressing; nothing is ever removed, but a value can be NONE. */
#pragma once

#include "base/arena.h"

typedef struct {
    uint64_t key;
    uint32_t scope_plus_2; /* 0 marks a free slot, and a scope may be NONE */
    uint32_t value;
} MapSlot;

/* Ready for use once `arena` is set. */
typedef struct {
    Arena *arena;
    MapSlot *slots;
    size_t count, capacity;
} Map;

void map_grow(Map *map);

static inline void map_clear(Map *map) {
    if (map->count > 0) memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

/* Empties the map, and drops a large one, so that clearing often costs no more than filling. */
static inline void map_forget(Map *map) {
    if (map->capacity > 4 * map->count + 256) {
        arena_release(map->arena, map->slots);
        *map = (Map){map->arena};
    }
    map_clear(map);
}

static inline uint64_t pair_key(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

static inline MapSlot *map_probe(const Map *map, uint32_t scope, uint64_t key) {
    uint64_t hash = (key ^ key >> 32 ^ (uint64_t)scope << 32) * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    for (size_t i = hash >> 32;; i++) {
        MapSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (slot->scope_plus_2 == 0 || (slot->key == key && slot->scope_plus_2 == scope + 2)) return slot;
    }
}

/* NONE if absent. */
static inline uint32_t map_get(const Map *map, uint32_t scope, uint64_t key) {
    if (map->count == 0) return NONE;
    const MapSlot *slot = map_probe(map, scope, key);
    return slot->scope_plus_2 ? slot->value : NONE;
}

/* Where the key's value lives, NONE for a new key. Valid until the next call. */
static inline uint32_t *map_at(Map *map, uint32_t scope, uint64_t key) {
    if (UNLIKELY(map->count * 2 >= map->capacity)) map_grow(map);
    MapSlot *slot = map_probe(map, scope, key);
    if (slot->scope_plus_2 == 0) {
        *slot = (MapSlot){key, scope + 2, NONE};
        map->count++;
    }
    return &slot->value;
}
