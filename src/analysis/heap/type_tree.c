#include "analysis/heap/type_tree.h"

#include "analysis/profile/profile.h"
#include "analysis/tally.h"

/* Deeper objects, and those of one node too many, count only in what their ancestor retains. */
enum { MOST_DEPTH = 40, MOST_NODES = 1 << 20, LEAST_PART = 2000, PREFETCH_AHEAD = 16 };

typedef struct {
    uint32_t type, root, depth;
    int64_t count, bytes;
} TypeNode;

/* Parents come before their children. */
typedef struct {
    Arena *arena;
    Map indexes;
    VEC(TypeNode) nodes;
    IndexVec parents;
    IntVec retained;
} TypeTree;

/* Returns the node that an object of the type counts in. `parent` is NONE for one that no object dominates. */
static uint32_t node_under(TypeTree *self, uint32_t parent, uint32_t root, uint32_t type) {
    uint32_t depth = parent == NONE ? 0 : self->nodes.at[parent].depth + 1;
    if (parent != NONE && (self->nodes.at[parent].type == type || depth == MOST_DEPTH)) return parent;
    uint32_t found = map_get(&self->indexes, parent, pair_key(root, type));
    if (found != NONE) return found;
    if (parent != NONE && self->nodes.count >= MOST_NODES) return parent;
    *VEC_ADD(self->arena, &self->nodes) = (TypeNode){type, root, depth};
    *VEC_ADD(self->arena, &self->parents) = parent;
    *VEC_ADD(self->arena, &self->retained) = 0;
    return *map_at(&self->indexes, parent, pair_key(root, type)) = (uint32_t)self->nodes.count - 1;
}

static void nodes_store(Trace *trace, uint32_t snapshot, const HeapGraph *graph, const TypeTree *self) {
    HeapNodeTable *rows = &trace->heap_node;
    uint32_t count = (uint32_t)self->nodes.count;
    IndexVec order = order_descending(self->arena, self->retained.at, count);
    while (order.count > 0 &&
           self->retained.at[order.at[order.count - 1]] < trace->heap_snapshot.bytes[snapshot] / LEAST_PART)
        order.count--;
    TreeLinks family = family_of(self->arena, self->parents.at, &order, count);
    for (uint32_t node = family.first_child[count]; node != NONE;) {
        const TypeNode *own = &self->nodes.at[node];
        uint32_t row = heap_node_add(rows), next = family.first_child[node];
        rows->snapshot_id[row] = snapshot;
        rows->depth[row] = own->depth;
        rows->root_id[row] = own->root;
        rows->type[row] = graph->type_names.at[own->type];
        rows->count[row] = own->count;
        rows->bytes[row] = own->bytes;
        rows->retained_bytes[row] = self->retained.at[node];
        while (next == NONE && node != NONE && (next = family.next_sibling[node]) == NONE)
            node = self->parents.at[node];
        node = next;
    }
}

void type_tree_store(Trace *trace, Arena *scratch, uint32_t snapshot, const HeapGraph *graph, const DominatorTree *tree,
                     const RootPaths *paths, const uint32_t *root_rows) {
    TypeTree self = {arena_new(scratch)};
    self.indexes.arena = self.arena;
    uint32_t *node_of = ARENA_ARRAY(self.arena, uint32_t, tree->count); /* by place */
    node_of[0] = NONE;
    for (uint32_t place = 1; place < tree->count; place++) {
        uint32_t soon = MIN(place + PREFETCH_AHEAD, tree->count - 1);
        __builtin_prefetch(&graph->types[tree->nodes[soon]]);
        __builtin_prefetch(&graph->sizes[tree->nodes[soon]]);
        __builtin_prefetch(&node_of[tree->parents[soon]]);
        if (tree->parents[soon] == 0) __builtin_prefetch(&paths->holders[tree->nodes[soon]]);
        uint32_t object = tree->nodes[place], type = graph->types[object];
        bool is_rooted = tree->parents[place] == 0 && paths->holders[object] == NONE;
        uint32_t node = node_of[place] =
            node_under(&self, node_of[tree->parents[place]], is_rooted ? root_rows[paths->roots[object]] : NONE, type);
        self.retained.at[node] += graph->sizes[object];
        if (self.nodes.at[node].type != type) continue;
        self.nodes.at[node].count++;
        self.nodes.at[node].bytes += graph->sizes[object];
    }
    for (size_t node = self.nodes.count; node-- > 0;)
        if (self.parents.at[node] != NONE) self.retained.at[self.parents.at[node]] += self.retained.at[node];
    nodes_store(trace, snapshot, graph, &self);
    arena_free(self.arena);
}
