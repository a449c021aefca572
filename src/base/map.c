#include "base/map.h"

void map_grow(Map *map) {
    Map grown = {.arena = map->arena, .count = map->count, .capacity = MAX(map->capacity * 2, 16)};
    grown.slots = arena_resize(map->arena, NULL, grown.capacity, sizeof(MapSlot));
    memset(grown.slots, 0, grown.capacity * sizeof(MapSlot));
    for (size_t i = 0; i < map->capacity; i++) {
        MapSlot slot = map->slots[i];
        if (slot.scope_plus_2) *map_probe(&grown, slot.scope_plus_2 - 2, slot.key) = slot;
    }
    arena_release(map->arena, map->slots);
    *map = grown;
}
