#include "analysis/profile/tree.h"

#include "analysis/tally.h"

/* Parents come before their children. */
typedef struct {
    const AnalysisContext *context;
    TreeParams params;
    Profile profile;
    const uint32_t *function_ids; /* by stack */
    Map nodes;
    IndexVec parent, function;
    IntVec self, total;
    VEC(bool) is_inlined; /* in all the stacks that it stands for */
} Tree;

static uint32_t tree_node_add(Tree *tree, uint32_t parent, uint32_t stack) {
    Arena *arena = tree->context->arena;
    *VEC_ADD(arena, &tree->parent) = parent;
    *VEC_ADD(arena, &tree->function) = tree->function_ids[stack];
    *VEC_ADD(arena, &tree->is_inlined) = stack_is_inlined(tree->context->trace, tree->profile.stacks, stack);
    *VEC_ADD(arena, &tree->self) = 0;
    *VEC_ADD(arena, &tree->total) = 0;
    return (uint32_t)tree->parent.count - 1;
}

static uint32_t tree_child(Tree *tree, uint32_t parent, uint32_t stack) {
    uint32_t *node = map_at(&tree->nodes, parent, tree->function_ids[stack]);
    if (*node == NONE) *node = tree_node_add(tree, parent, stack);
    tree->is_inlined.at[*node] &= stack_is_inlined(tree->context->trace, tree->profile.stacks, stack);
    return *node;
}

/* Adds the calls below each root: the outermost frames, or the outermost calls of one function. */
static void tree_add_callees(Tree *tree, uint32_t function) {
    const StackTable *stacks = tree->profile.stacks;
    uint32_t *node_of = ARENA_ARRAY(tree->context->arena, uint32_t, stacks->table.count);
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        if (stack_merged(stacks, stack) != stack) {
            node_of[stack] = node_of[stack_merged(stacks, stack)];
            continue;
        }
        uint32_t parent = stacks->parent_id[stack] == NONE ? NONE : node_of[stacks->parent_id[stack]];
        bool inside = parent != NONE || function == NONE || tree->function_ids[stack] == function;
        uint32_t node = node_of[stack] = !inside            ? NONE
                                         : function == NONE ? tree_node_add(tree, parent, stack) /* stacks are a tree */
                                                            : tree_child(tree, parent, stack);
        if (inside) tree->self.at[node] += tree->profile.self[stack];
    }
    for (size_t node = tree->parent.count; node-- > 0;) {
        tree->total.at[node] += tree->self.at[node];
        if (tree->parent.at[node] != NONE) tree->total.at[tree->parent.at[node]] += tree->total.at[node];
    }
}

/* A weight on its way up a stack. It has stopped once `stack` is NONE. */
typedef struct {
    uint32_t stack, node;
    int64_t weight;
} StackWeight;

typedef VEC(StackWeight) StackWeightVec;

/* For 2 to the power of its index frames, from each stack outwards. */
typedef struct {
    uint32_t *kinds;   /* equal where those frames are alike, and the stacks end alike */
    uint32_t *callers; /* the frame after them, or NONE */
} Stride;

typedef struct {
    Tree *tree;
    size_t depth; /* that has been added */
    VEC(Stride) strides;
} Climb;

static void strides_add(Climb *climb) {
    const Tree *tree = climb->tree;
    const StackTable *stacks = tree->profile.stacks;
    Arena *arena = tree->context->arena, *scratch = arena_new(arena);
    const Stride *half = climb->strides.count ? &climb->strides.at[climb->strides.count - 1] : NULL;
    Stride whole = {ARENA_ARRAY(arena, uint32_t, stacks->table.count),
                    ARENA_ARRAY(arena, uint32_t, stacks->table.count)};
    Map kinds = {scratch};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        uint32_t middle = half ? half->callers[stack] : NONE;
        bool is_inlined = stack_is_inlined(tree->context->trace, stacks, stack),
             is_outermost = stacks->parent_id[stack] == NONE;
        uint32_t *kind = half ? map_at(&kinds, half->kinds[stack], middle == NONE ? NONE : half->kinds[middle])
                              : map_at(&kinds, tree->function_ids[stack], is_inlined + 2U * is_outermost);
        whole.kinds[stack] = *kind = MIN(*kind, stack);
        whole.callers[stack] = !half ? stacks->parent_id[stack] : middle == NONE ? NONE : half->callers[middle];
    }
    *VEC_ADD(arena, &climb->strides) = whole;
    arena_free(scratch);
}

/* Adds one level. A branch that is too light to be shown is not followed. A root's `self` is its own, and a caller has
 * none. */
static void climb_step(Climb *climb, StackWeightVec weights) {
    Tree *tree = climb->tree;
    VEC_EACH(StackWeight, weight, weights) {
        if (weight->stack == NONE) continue;
        weight->node = tree_child(tree, weight->node, weight->stack);
        tree->total.at[weight->node] += weight->weight;
        tree->self.at[weight->node] =
            climb->depth == 0 ? tree->self.at[weight->node] + tree->profile.self[weight->stack] : NULL_INT;
    }
    bool is_last = ++climb->depth == tree->params.max_depth;
    double least = tree->params.min_share * (double)tree->profile.total;
    VEC_EACH(StackWeight, weight, weights) {
        if (weight->stack != NONE)
            weight->stack = is_last || (double)tree->total.at[weight->node] < least
                                ? NONE
                                : tree->profile.stacks->parent_id[weight->stack];
    }
}

/* Adds 2 to the `power` levels. Weights that would go the same way for all of those go as one. */
static void climb_stride(Climb *climb, StackWeightVec weights, size_t power) { // NOLINT(misc-no-recursion)
    if (power == 0) {
        climb_step(climb, weights);
        return;
    }
    Arena *scratch = arena_new(climb->tree->context->arena);
    Stride stride = climb->strides.at[power];
    StackWeightVec joined = {0};
    Map indexes = {scratch};
    VEC_EACH(StackWeight, weight, weights) {
        if (weight->stack == NONE) continue;
        uint32_t *index = map_at(&indexes, weight->node, stride.kinds[weight->stack]);
        if (*index == NONE)
            *index = (uint32_t)joined.count, *VEC_ADD(scratch, &joined) = (StackWeight){weight->stack, weight->node};
        joined.at[*index].weight += weight->weight;
        weight->node = *index;
    }
    for (int half = 0; half < 2 && joined.count > 0; half++) climb_stride(climb, joined, power - 1);
    VEC_EACH(StackWeight, weight, weights) {
        if (weight->stack == NONE) continue;
        StackWeight went = joined.at[weight->node];
        *weight = (StackWeight){went.stack == NONE ? NONE : stride.callers[weight->stack], went.node, weight->weight};
    }
    arena_free(scratch);
}

/* Turns stacks over. A level at a time, the work would be the square of their depth, so past the usual depths each
 * stride is twice as long as the one before. */
static void tree_add_callers(Tree *tree, StackWeightVec weights) {
    enum { USUAL_DEPTH = 128 };
    Climb climb = {tree};
    while (weights.count > 0) {
        if (climb.depth >= USUAL_DEPTH) strides_add(&climb);
        climb_stride(&climb, weights, MAX(climb.strides.count, 1) - 1);
        size_t kept = 0;
        VEC_EACH(const StackWeight, weight, weights) {
            if (weight->stack != NONE) weights.at[kept++] = *weight;
        }
        weights.count = kept;
    }
}

static CallTree tree_walk(const Tree *tree, bool only_hot) {
    const AnalysisContext *context = tree->context;
    const StackTable *stacks = tree->profile.stacks;
    CallTree walked = {tree->profile};
    uint32_t count = (uint32_t)tree->parent.count, *row_of = ARENA_ARRAY(context->arena, uint32_t, count);
    IndexVec order = {0};
    double least = MAX(tree->params.min_share * (double)tree->profile.total, 1);
    for (uint32_t node = 0; node < count; node++)
        if ((double)tree->total.at[node] >= least || tree->parent.at[node] == NONE)
            *VEC_ADD(context->arena, &order) = node;
    rows_sort_descending(context->arena, &order, tree->total.at);
    TreeLinks family = family_of(context->arena, tree->parent.at, &order, count);
    bool hot = true; /* until the walk first turns back */
    for (uint32_t node = family.first_child[count], depth = 0, row = 0; node != NONE && (hot || !only_hot);) {
        int64_t total = tree->total.at[node];
        uint32_t parent = tree->parent.at[node], function = tree->function.at[node], next = NONE;
        if ((double)total >= least || (row == 0 && total > 0)) {
            if (walked.rows.count == context->limit)
                walked.omitted++;
            else
                *VEC_ADD(context->arena, &walked.rows) = (TreeRow){parent == NONE ? NONE : row_of[parent],
                                                                   depth,
                                                                   stacks->function[function],
                                                                   stacks->module[function],
                                                                   total,
                                                                   tree->self.at[node],
                                                                   hot,
                                                                   tree->is_inlined.at[node]};
            row_of[node] = row++;
            if (++depth != tree->params.max_depth) next = family.first_child[node];
            depth -= next == NONE;
        }
        hot &= next != NONE;
        while (next == NONE && node != NONE && (next = family.next_sibling[node]) == NONE)
            node = tree->parent.at[node], depth--;
        node = next;
    }
    return walked;
}

/* Returns a weight for each stack with weight of its own. */
static StackWeightVec stack_weights_of_leaves(const Tree *tree) {
    StackWeightVec stack_weights = {0};
    for (uint32_t stack = 0; stack < tree->profile.stacks->table.count; stack++)
        if (tree->profile.self[stack])
            *VEC_ADD(tree->context->arena, &stack_weights) = (StackWeight){stack, NONE, tree->profile.self[stack]};
    return stack_weights;
}

static uint32_t function_wanted(const Tree *tree) {
    uint32_t stack = function_choose(tree->context, &tree->profile, tree->params.root);
    return stack == NONE ? NONE : tree->function_ids[stack];
}

/* Returns a weight for each outermost call of the function. */
static StackWeightVec stack_weights_of_function(const Tree *tree) {
    const StackTable *stacks = tree->profile.stacks;
    int64_t *weights = subtree_weights(tree->context, &tree->profile);
    uint32_t function = function_wanted(tree);
    bool *inside = ARENA_ARRAY(tree->context->arena, bool, stacks->table.count);
    StackWeightVec stack_weights = {0};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        bool below = stacks->parent_id[stack] != NONE && inside[stacks->parent_id[stack]];
        inside[stack] = below || tree->function_ids[stack] == function;
        if (inside[stack] && !below && weights[stack])
            *VEC_ADD(tree->context->arena, &stack_weights) = (StackWeight){stack, NONE, weights[stack]};
    }
    return stack_weights;
}

CallTree call_tree_new(const AnalysisContext *context, TreeParams params, TreeShape shape) {
    if (shape == TREE_HOT_PATH) params.min_share = 0;
    Profile profile = profile_new(context, params.profile);
    Tree tree = {context, params, profile, profile_function_ids(context->arena, profile.stacks), {context->arena}};
    if (shape == TREE_BOTTOM_UP || shape == TREE_CALLERS)
        tree_add_callers(&tree,
                         shape == TREE_CALLERS ? stack_weights_of_function(&tree) : stack_weights_of_leaves(&tree));
    else if (shape == TREE_TOP_DOWN || !params.root.function)
        tree_add_callees(&tree, NONE);
    else
        tree_add_callees(&tree, function_wanted(&tree));
    return tree_walk(&tree, shape == TREE_HOT_PATH);
}

ResultTable *call_tree_result(const AnalysisContext *context, TreeParams params, TreeShape shape) {
    CallTree tree = call_tree_new(context, params, shape);
    const Profile *profile = &tree.profile;
    const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                    {"parent_id", UNIT_NONE, SHOW_DETAIL},
                                    {"depth", UNIT_NONE, SHOW_INDENT},
                                    {"total", profile->unit},
                                    {"total_share", UNIT_SHARE, .heading = "%"},
                                    {"self", profile->unit},
                                    {"hot", UNIT_BOOL, SHOW_DETAIL},
                                    {"module", UNIT_NONE, SHOW_DETAIL},
                                    {"function", UNIT_FUNCTION},
                                    {"inlined", UNIT_BOOL, SHOW_MARK}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (uint32_t id = 0; id < tree.rows.count; id++) {
        const TreeRow *row = &tree.rows.at[id];
        RESULT_ADD(result, value_id(id), value_id(row->parent), value_int(row->depth),
                   profile_value(profile, row->total), value_ratio(row->total, profile->total),
                   profile_value(profile, row->self), value_int(row->is_hot), trace_str(context->trace, row->module),
                   trace_str(context->trace, row->function), value_int(row->is_inlined));
    }
    result->omitted = tree.omitted;
    return result;
}
