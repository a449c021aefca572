#include "analysis/context.h"

#include "base/sort.h"
#include "os/search.h"

static void holder_close(void *arena) { arena_free(arena); }

const void *analysis_once(const AnalysisContext *context, Parts parts,
                          const void *(*make)(const AnalysisContext *context)) {
    const Trace *trace = context->trace;
    if (scope_is_narrowed(&context->scope) || scope_is_narrowed(&trace->scope) || (trace->built & parts) != parts)
        return make(context);
    const void *result = memo_find(trace->memos, (MemoKey *)make);
    if (result) return result;
    void **holder = arena_defer(context->arena, holder_close);
    AnalysisContext own = context_new(*holder = arena_new_beside(trace->arena), trace);
    memo_keep(trace->memos, (MemoKey *)make, result = make(&own), holder);
    return result;
}

AnalysisContext context_for_process(const AnalysisContext *context, uint32_t upid) {
    const Trace *trace = context->trace;
    if (trace->process.table.count == 1) return *context;
    bool *has_process = ARENA_ARRAY(context->arena, bool, trace->process.table.count);
    bool *has_thread = ARENA_ARRAY(context->arena, bool, trace->thread.table.count);
    has_process[upid] = true;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        has_thread[utid] = trace->thread.upid[utid] == upid && scope_has_thread(&context->scope, utid);
    AnalysisContext narrowed = *context;
    narrowed.scope.has_process = has_process;
    narrowed.scope.has_thread = has_thread;
    narrowed.scope.has_source = scope_sources_of(context->arena, trace, has_process);
    return narrowed;
}

AnalysisContext context_for_thread(const AnalysisContext *context, uint32_t utid) {
    AnalysisContext narrowed = context_for_process(context, context->trace->thread.upid[utid]);
    bool *has_thread = ARENA_ARRAY(context->arena, bool, context->trace->thread.table.count);
    has_thread[utid] = true;
    narrowed.scope.has_thread = has_thread;
    return narrowed;
}

AnalysisContext context_for_all_threads(const AnalysisContext *context) {
    const ThreadTable *threads = &context->trace->thread;
    AnalysisContext widened = *context;
    if (!context->scope.has_thread) return widened;
    bool *has_thread = ARENA_ARRAY(context->arena, bool, threads->table.count);
    for (uint32_t utid = 0; utid < threads->table.count; utid++)
        has_thread[utid] = scope_has_process(&context->scope, threads->upid[utid]);
    widened.scope.has_thread = has_thread;
    widened.scope.names_threads = false;
    return widened;
}

bool matcher_test(Matcher *matcher, Str str) {
    uint32_t *answer = map_at(&matcher->answers, 0, str);
    if (*answer != NONE) return *answer;
    const char *text = trace_text(matcher->context->trace, str),
               *last_dot = os_memrchr(text, '.', strcspn(text, "[(<"));
    *answer = pattern_matches(matcher->pattern, text) || (last_dot && pattern_matches(matcher->pattern, last_dot + 1));
    return *answer;
}

IndexVec rows_in_scope(const AnalysisContext *context, const uint32_t *utid, const int64_t *ts, const int64_t *dur,
                       uint32_t count) {
    IndexVec rows = {0};
    size_t first = dur ? 0 : sort_lower_bound(ts, count, context->scope.start_ts);
    VEC_RESERVE(context->arena, &rows, count - first);
    const Scope scope = context->scope;
    if (!scope_is_narrowed(&scope)) {
        for (uint32_t row = 0; row < count; row++) rows.at[row] = row;
        rows.count = count;
        return rows;
    }
    for (size_t row = first; row < count && ts[row] <= scope.end_ts; row++)
        if (scope_has_thread(&scope, utid[row]) && scope_has_moment(&scope, utid[row], ts[row]) &&
            (ts[row] >= scope.start_ts || scope_meets(&scope, ts[row], dur[row])))
            rows.at[rows.count++] = (uint32_t)row;
    return rows;
}

void rows_keep_matching(const AnalysisContext *context, IndexVec *rows, const Str *column, const char *pattern) {
    if (!pattern) return;
    Matcher matcher = matcher_new(context, pattern);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (matcher_test(&matcher, column[rows->at[i]])) rows->at[kept++] = rows->at[i];
    rows->count = kept;
}
