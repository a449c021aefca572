#include "analysis/heap/snapshot.h"

#include "analysis/heap/retained.h"
#include "analysis/heap/root_paths.h"
#include "analysis/heap/type_tree.h"
#include "analysis/tally.h"
#include "base/pipeline.h"

typedef struct {
    Arena *arena;
    Trace *trace;
    uint32_t snapshot;
    HeapGraph graph;
    RetainedSizes retained;
    RootPaths paths;
    uint32_t *root_rows; /* of `heap_root`, by root of the graph */
} SnapshotBuilder;

/* Where several roots refer to one object, it counts for the first. The runtime tells each static field once more, as
 * an element of an array behind a handle, so to count it for none would leave all statics with nothing. */
static void roots_store(SnapshotBuilder *builder) {
    const HeapGraph *graph = &builder->graph;
    Map keys = {builder->arena};
    Tally groups = tally_new(builder->arena);
    bool *is_counted = ARENA_ARRAY(builder->arena, bool, graph->object_count);
    uint32_t *firsts = ARENA_ARRAY(builder->arena, uint32_t, graph->roots.count); /* of each root's group */
    for (uint32_t i = 0; i < graph->roots.count; i++) {
        HeapRoot root = graph->roots.at[i];
        uint32_t *first = map_at(&keys, root.kind, pair_key(root.name, graph->types[root.object]));
        firsts[i] = *first = MIN(*first, i);
        tally_add(&groups, *first, is_counted[root.object] ? 0 : builder->retained.by_object[root.object], i);
        is_counted[root.object] = true;
    }
    tally_sort(&groups, TALLY_BY_SUM);
    HeapRootTable *rows = &builder->trace->heap_root;
    builder->root_rows = ARENA_ARRAY(builder->arena, uint32_t, graph->roots.count);
    TALLY_EACH(group, groups) {
        HeapRoot root = graph->roots.at[group->key];
        uint32_t row = builder->root_rows[group->key] = heap_root_add(rows);
        rows->snapshot_id[row] = builder->snapshot;
        rows->kind[row] = (uint8_t)root.kind;
        rows->type[row] = graph->type_names.at[graph->types[root.object]];
        rows->name[row] = root.name ? root.name : rows->type[row];
        rows->count[row] = group->count;
        rows->retained_bytes[row] = group->sum;
    }
    for (size_t i = 0; i < graph->roots.count; i++) builder->root_rows[i] = builder->root_rows[firsts[i]];
}

typedef struct {
    uint32_t row;     /* of `heap_root`, that leads to most of a type's bytes; NONE if all its objects are dead */
    uint32_t largest; /* of its objects there, by what they retain */
    int64_t bytes;
} TypeHolder;

static uint32_t root_row_of(const SnapshotBuilder *builder, uint32_t object) {
    return builder->paths.roots[object] == NONE ? NONE : builder->root_rows[builder->paths.roots[object]];
}

/* By type. */
static const TypeHolder *holders_find(const SnapshotBuilder *builder) {
    enum { MOST_RETAINED, LARGEST };
    const HeapGraph *graph = &builder->graph;
    Tally pairs = tally_new(builder->arena);
    for (uint32_t object = 0; object < graph->object_count; object++) {
        uint32_t row = root_row_of(builder, object);
        if (row == NONE) continue;
        Group *pair = tally_add(&pairs, pair_key(graph->types[object], row), graph->sizes[object], object);
        if (builder->retained.by_object[object] <= pair->extra[MOST_RETAINED]) continue;
        pair->extra[MOST_RETAINED] = builder->retained.by_object[object];
        pair->extra[LARGEST] = object;
    }
    TypeHolder *holders = ARENA_ARRAY(builder->arena, TypeHolder, graph->type_names.count);
    for (size_t type = 0; type < graph->type_names.count; type++) holders[type] = (TypeHolder){NONE, NONE, NULL_INT};
    TALLY_EACH(pair, pairs) {
        TypeHolder *holder = &holders[key_high(pair->key)];
        if (pair->sum > holder->bytes)
            *holder = (TypeHolder){key_low(pair->key), (uint32_t)pair->extra[LARGEST], pair->sum};
    }
    return holders;
}

static void types_store(const SnapshotBuilder *builder) {
    const HeapGraph *graph = &builder->graph;
    Trace *trace = builder->trace;
    int64_t *counts = ARENA_ARRAY(builder->arena, int64_t, graph->type_names.count),
            *bytes = ARENA_ARRAY(builder->arena, int64_t, graph->type_names.count);
    for (uint32_t object = 0; object < graph->object_count; object++) {
        counts[graph->types[object]]++;
        bytes[graph->types[object]] += graph->sizes[object];
    }
    const TypeHolder *holders = holders_find(builder);
    IndexVec order = order_descending(builder->arena, bytes, graph->type_names.count);
    HeapTypeTable *rows = &trace->heap_type;
    VEC_EACH(const uint32_t, type, order) {
        uint32_t row = heap_type_add(rows);
        rows->snapshot_id[row] = builder->snapshot;
        rows->type[row] = graph->type_names.at[*type];
        rows->count[row] = counts[*type];
        rows->bytes[row] = bytes[*type];
        if (trace->heap_snapshot.reachable_bytes[builder->snapshot] != NULL_INT)
            rows->retained_bytes[row] = builder->retained.by_type[*type];
        rows->root_id[row] = holders[*type].row;
        rows->root_bytes[row] = holders[*type].bytes;
        if (holders[*type].row != NONE)
            root_path_store(trace, row, graph, &builder->paths, builder->retained.by_object, holders[*type].largest);
    }
}

/* The two walks of the graph do not need each other, and both mostly wait for memory. */
typedef struct {
    SnapshotBuilder *builder;
    Arena *arenas[2];
    DominatorTree tree;
} Walks;

static void walk_take(void *context, size_t index) {
    Walks *walks = context;
    const HeapGraph *graph = &walks->builder->graph;
    if (index == 0) {
        walks->tree = dominator_tree(walks->arenas[index], &graph->references, graph->object_count);
        walks->builder->retained = retained_sizes(walks->arenas[index], graph, &walks->tree);
    } else {
        walks->builder->paths = root_paths_find(walks->arenas[index], graph);
    }
}

uint32_t heap_snapshot_store(Trace *trace, HeapDump *dump, uint32_t upid, int64_t ts, bool is_complete) {
    HeapSnapshotTable *rows = &trace->heap_snapshot;
    uint32_t row = heap_snapshot_add(rows);
    SnapshotBuilder builder = {dump->arena, trace, row, heap_graph_new(dump)};
    Walks walks = {&builder, {arena_new(dump->arena), arena_new(dump->arena)}};
    pipeline_each(dump->arena, trace->jobs, COUNT_OF(walks.arenas), walk_take, &walks);
    rows->ts[row] = ts;
    rows->upid[row] = upid;
    rows->complete[row] = is_complete;
    rows->count[row] = builder.graph.object_count;
    rows->bytes[row] = 0;
    VEC_EACH(const int64_t, size, dump->sizes) rows->bytes[row] += *size;
    if (dump->roots.count > 0) rows->reachable_bytes[row] = builder.retained.reachable_bytes;
    roots_store(&builder);
    types_store(&builder);
    type_tree_store(trace, dump->arena, row, &builder.graph, &walks.tree, &builder.paths, builder.root_rows);
    return row;
}
