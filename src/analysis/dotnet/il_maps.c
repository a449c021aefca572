#include "analysis/dotnet/il_maps.h"

typedef struct IlMapThread {
    int64_t method_id, start; /* that it announced last */
    uint32_t ahead_plus_1;    /* the map that waits for its method */
} IlMapThread;

static IlMapThread *thread_of(IlMaps *maps, const ClrEvent *in) {
    maps->by_start.arena = in->dotnet->arena;
    return VEC_AT(in->dotnet->arena, &maps->threads, in->event->utid + 1);
}

void il_maps_take_map(IlMaps *maps, const ClrEvent *in) {
    IlMap map = {in->record.il_map.method_id, in->record.il_map.il_offsets, in->record.il_map.native_offsets};
    IlMapThread *thread = thread_of(maps, in);
    if (in->record.il_map.extent != 0 || map.native_offsets.size != map.il_offsets.size) return; /* cold code */
    if (in->kind == CLR_IL_MAP_AHEAD)
        thread->ahead_plus_1 = (uint32_t)maps->all.count + 1;
    else if (thread->method_id == map.method_id)
        *map_at(&maps->by_start, in->upid, (uint64_t)thread->start) = (uint32_t)maps->all.count;
    *VEC_ADD(in->dotnet->arena, &maps->all) = map;
}

void il_maps_take_method(IlMaps *maps, const ClrEvent *in) {
    const ClrMethod *method = &in->record.method;
    IlMapThread *thread = thread_of(maps, in);
    if (thread->ahead_plus_1 && maps->all.at[thread->ahead_plus_1 - 1].method_id == method->id)
        *map_at(&maps->by_start, in->upid, (uint64_t)method->address) = thread->ahead_plus_1 - 1;
    *thread = (IlMapThread){method->id, method->address};
}

/* Code with no IL, such as an epilogue, belongs with the code before it. */
uint32_t il_maps_offset(const IlMaps *maps, uint32_t upid, const ClrMethod *method, uint64_t offset) {
    enum { PROLOGUE = -2 };
    uint32_t index = map_get(&maps->by_start, upid, (uint64_t)method->address), found = NONE;
    const IlMap *map = index == NONE ? NULL : &maps->all.at[index];
    if (!map || map->method_id != method->id) return NONE;
    for (size_t at = 0, nearest = 0; at + 4 <= map->il_offsets.size; at += 4) {
        int32_t il_offset = (int32_t)load_u32(map->il_offsets.at + at);
        size_t start = load_u32(map->native_offsets.at + at);
        if (start >= nearest && start <= offset && (il_offset >= 0 || il_offset == PROLOGUE))
            nearest = start, found = (uint32_t)MAX(il_offset, 0);
    }
    return found;
}
