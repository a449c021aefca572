/* The dominator tree of a heap with the objects of one type put together, which is the table `heap_node`. */
#pragma once

#include "analysis/heap/root_paths.h"

/* `root_rows` has a row of `heap_root` for each root of the graph. */
void type_tree_store(Trace *trace, Arena *scratch, uint32_t snapshot, const HeapGraph *graph, const DominatorTree *tree,
                     const RootPaths *paths, const uint32_t *root_rows);
