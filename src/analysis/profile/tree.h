/* Call trees. Rows come depth first, the heaviest child first. Shares are of the whole profile. */
#pragma once

#include "analysis/profile/function_choice.h"

typedef enum {
    TREE_TOP_DOWN,
    TREE_BOTTOM_UP,
    TREE_HOT_PATH, /* from the top, or from the function, always into the heaviest callee */
    TREE_CALLERS,  /* of the function */
    TREE_CALLEES,
} TreeShape;

typedef struct {
    ProfileParams profile;
    FunctionName root; /* a recursive function counts at its outermost call */
    double min_share;  /* lighter branches are left out */
    size_t max_depth;  /* 0 for none */
} TreeParams;

typedef struct {
    uint32_t parent; /* an earlier row, or NONE */
    uint32_t depth;
    Str function, module;
    int64_t total, self; /* amounts of the profile; a caller's `self` is NULL_INT */
    bool is_hot;         /* it is on the hot path */
    bool is_inlined;
} TreeRow;

typedef struct {
    Profile profile;
    VEC(TreeRow) rows; /* up to the context's limit */
    size_t omitted;    /* rows past that */
} CallTree;

/* Raises STATUS_INPUT, listing the candidates, if the shape takes a function and the name does not pick out one. */
CallTree call_tree_new(const AnalysisContext *context, TreeParams params, TreeShape shape);

ResultTable *call_tree_result(const AnalysisContext *context, TreeParams params, TreeShape shape);
