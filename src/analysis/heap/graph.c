#include "analysis/heap/graph.h"

#include "base/map.h"
#include "base/sort.h"

/* A hash table from an address to its object. It holds only the objects' numbers, and so takes a quarter of the memory
 * of a Map. */
typedef struct {
    const int64_t *addresses;
    uint32_t *objects; /* NONE for a free slot */
    size_t capacity;
} AddressIndex;

enum { PREFETCH_AHEAD = 16 };

static inline size_t index_start(const AddressIndex *index, int64_t address) {
    uint64_t hash = (uint64_t)address * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    return (size_t)((hash >> 32) * index->capacity >> 32);
}

static inline uint32_t *index_slot(const AddressIndex *index, int64_t address) {
    size_t slot = index_start(index, address);
    while (index->objects[slot] != NONE && index->addresses[index->objects[slot]] != address)
        slot = slot + 1 == index->capacity ? 0 : slot + 1;
    return &index->objects[slot];
}

/* As index_slot() for one of a list that is gone through in order. Nearly every slot would else miss the cache. */
static inline uint32_t *index_slot_of_next(const AddressIndex *index, const IntVec *addresses, size_t next) {
    if (next + PREFETCH_AHEAD < addresses->count) {
        __builtin_prefetch(&index->objects[index_start(index, addresses->at[next + PREFETCH_AHEAD])]);
        uint32_t soon = index->objects[index_start(index, addresses->at[next + PREFETCH_AHEAD / 2])];
        if (soon != NONE) __builtin_prefetch(&index->addresses[soon]);
    }
    return index_slot(index, addresses->at[next]);
}

static AddressIndex index_new(Arena *arena, const IntVec *addresses) {
    AddressIndex index = {addresses->at, .capacity = 2 * addresses->count + 1};
    index.objects = arena_resize(arena, NULL, index.capacity, sizeof *index.objects);
    memset(index.objects, 0xff, index.capacity * sizeof *index.objects);
    for (uint32_t object = 0; object < addresses->count; object++)
        *index_slot_of_next(&index, addresses, object) = object;
    return index;
}

/* A type that two assemblies define, or that was loaded twice, has several ids. */
static void types_merge(Arena *scratch, HeapDump *dump, HeapGraph *graph) {
    Map by_name = {scratch};
    uint32_t *merged = ARENA_ARRAY(scratch, uint32_t, dump->type_names.count);
    for (size_t type = 0; type < dump->type_names.count; type++) {
        uint32_t *known = map_at(&by_name, 0, dump->type_names.at[type]);
        if (*known == NONE) {
            *known = (uint32_t)graph->type_names.count;
            *VEC_ADD(dump->arena, &graph->type_names) = dump->type_names.at[type];
        }
        merged[type] = *known;
    }
    VEC_EACH(uint32_t, type, dump->types) *type = merged[*type];
}

static void roots_resolve(const HeapDump *dump, const AddressIndex *index, HeapGraph *graph) {
    for (RootKind kind = 0; kind < ROOT_KIND_COUNT; kind++)
        VEC_EACH(const DumpRoot, root, dump->roots) {
            uint32_t object = root->kind == kind ? *index_slot(index, root->address) : NONE;
            if (object != NONE) *VEC_ADD(dump->arena, &graph->roots) = (HeapRoot){object, kind, root->name};
        }
}

/* An entry of a conditional weak table becomes a reference from its key to its value. */
static void references_resolve(Arena *scratch, HeapDump *dump, const AddressIndex *index, HeapGraph *graph) {
    VEC_EACH(DumpDependent, entry, dump->dependents)
        *entry = (DumpDependent){*index_slot(index, entry->key), *index_slot(index, entry->value)};
    sort_records(scratch, dump->dependents.at, dump->dependents.count, sizeof(DumpDependent));
    uint32_t *starts = arena_resize(dump->arena, NULL, (size_t)graph->object_count + 2, sizeof *starts),
             *targets =
                 arena_resize(dump->arena, NULL, dump->edges.count + dump->dependents.count + graph->roots.count + 1,
                              sizeof *targets),
             count = 0;
    size_t edge = 0, entry = 0;
    for (uint32_t object = 0; object < graph->object_count; object++) {
        starts[object] = count;
        for (size_t end = MIN(edge + dump->edge_counts.at[object], dump->edges.count); edge < end; edge++) {
            targets[count] = *index_slot_of_next(index, &dump->edges, edge);
            count += targets[count] != NONE;
        }
        for (; entry < dump->dependents.count && dump->dependents.at[entry].key == object; entry++) {
            targets[count] = (uint32_t)dump->dependents.at[entry].value;
            count += targets[count] != NONE;
        }
    }
    starts[graph->object_count] = count;
    VEC_EACH(const HeapRoot, root, graph->roots) targets[count++] = root->object;
    starts[graph->object_count + 1] = count;
    graph->references = (Digraph){graph->object_count + 1, starts, targets};
}

HeapGraph heap_graph_new(HeapDump *dump) {
    Arena *scratch = arena_new(dump->arena);
    HeapGraph graph = {(uint32_t)dump->addresses.count, dump->sizes.at, dump->types.at};
    AddressIndex index = index_new(scratch, &dump->addresses);
    types_merge(scratch, dump, &graph);
    roots_resolve(dump, &index, &graph);
    references_resolve(scratch, dump, &index, &graph);
    arena_free(scratch);
    arena_release(dump->arena, dump->addresses.at);
    arena_release(dump->arena, dump->edge_counts.at);
    arena_release(dump->arena, dump->edges.at);
    return graph;
}
