/* The CPU profiles of V8: a tree of calls, and the node that each sample fell in. One may be a file, or come in pieces
 * inside a Chrome trace. */
#pragma once

#include "decode/encoding/json.h"
#include "decode/pass/pass.h"
#include "model/scope.h"

typedef struct {
    StackFrame frame; /* all STR_NULL for a node that is left out of stacks */
    uint32_t parent, stack;
    uint8_t progress;
    int64_t hits;                    /* the samples that fell in it, as a V8 profile may also count them */
    uint32_t first_ticks, end_ticks; /* its lines, among those of a V8Profile */
    uint32_t sample_count;           /* that have been given one */
} CallNode;

/* Nodes with ids that may come in any order, as Chrome's `stackFrames` also are. Ready once the first two are set. */
typedef struct {
    Pass *pass;
    Map indexes;
    VEC(CallNode) nodes;
    IndexVec path;
} CallTree;

/* The index of a node, which is made if it is new. */
uint32_t call_tree_node(CallTree *tree, uint64_t id);

/* Its row of `stack`, once all nodes are known. A cycle is cut where it closes. */
uint32_t call_tree_stack(CallTree *tree, uint32_t node);

typedef struct {
    CallTree tree;
    uint32_t utid;
    int64_t ns; /* of the last sample, on the source's own clock */
    IndexVec nodes;
    IntVec times;
    Text scratch;
    VEC(StackFrame) tick_frames; /* a line each */
    IntVec tick_ends;            /* the ticks of that line, and of the earlier ones of its node */
} V8Profile;

V8Profile *v8_profile_new(Pass *pass, uint32_t utid);

/* `piece` has some of `nodes` or `head`, `samples`, `timeDeltas` or `timestamps`, and `startTime`. `deltas` stands in
 * for its own if it has none. Returns whether it is whole. */
bool v8_profile_add(V8Profile *profile, Bytes piece, Bytes deltas);

/* Adds the samples, and widens `seen` by their times. */
void v8_profile_finish(V8Profile *profile, int64_t offset_ns, Span *seen);
