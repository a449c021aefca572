/* What stands behind weft/weft.h: the state of a trace, and the one way in for every call that can fail. */
#pragma once

#include "api/shared_arena.h"
#include "os/thread.h"
#include "query/query.h"
#include "report/report.h"
#include "weft/weft.h"

struct weft_column {
    Column column;
    uint32_t row_count;
    const weft_trace *trace;
    const char *name;
};

struct weft_trace {
    Arena *arena;
    SharedArena *shared; /* that arena, which Arrow's arrays hold too */
    Arena *scratch;      /* of the call that is under way; else NULL */
    LoadRequest request;
    VEC(const char *) paths;
    NamedOptionVec options; /* that `request` was given */
    KeptTrace *kept;        /* once it is loaded */
    Loader *loader;         /* of that */
    Query *query;           /* once it is asked */
    weft_column *columns[TABLE_COUNT];
    weft_progress_callback *on_progress;
    void *progress_context;
    Locale *own_locale, *caller_locale; /* callbacks run in the caller's */
    atomic_bool is_interrupted;
    bool has_failed;
    Error error;
};

typedef enum { BEFORE_LOAD, AFTER_LOAD, AT_ANY_TIME } CallOrder;

/* Runs `work` under a guard, in the library's own locale, unless the trace has failed or the call is out of order. */
weft_status handle_call(weft_trace *trace, CallOrder turn, Status (*work)(weft_trace *trace, void *argument),
                        void *argument);

weft_value value_publish(Value value);
