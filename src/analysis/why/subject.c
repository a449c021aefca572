/* Chooses what to explain. */
#include <strings.h>

#include "analysis/frames/series.h"
#include "analysis/requests/request_stats.h"
#include "analysis/slice_choice.h"
#include "analysis/tally.h"
#include "analysis/why/why.h"
#include "base/sort.h"
#include "base/spelling.h"
#include "model/slices.h"
#include "model/threads.h"

/* Leaves the rows longest first. The median is that of `weft slices` and `weft frames`. */
static void instances_take(const AnalysisContext *context, Why *why, IndexVec *rows, const int64_t *durs) {
    rows_sort_descending(context->arena, rows, durs);
    why->instances = (int64_t)rows->count;
    if (rows->count > 1)
        why->median_dur =
            sort_percentile((int64_t[]){durs[rows->at[rows->count / 2]], durs[rows->at[(rows->count - 1) / 2]]}, 2, 50);
}

static bool frame_choose(const AnalysisContext *context, FrameFilter filter, Why *why, Stretch *median,
                         GrowthVec *grown) {
    const Trace *trace = context->trace;
    RankedVec worst = series_worst(context, filter);
    if (worst.count == 0 && filter.number_plus_1)
        guard_raise(STATUS_INPUT, "the trace has no frames; --frame-slice NAME makes them of any slice");
    if (worst.count == 0) return false;
    uint32_t row = worst.at[0].row;
    *why = (Why){why->explainer,
                 "frame",
                 STR_NULL,
                 trace->frame.number[row],
                 trace->frame.slice_id[row],
                 stretch_of_frame(why->explainer, row)};
    IndexVec alike = {0};
    for (uint32_t other = 0; other < trace->frame.table.count; other++)
        if (trace->frame.upid[other] == trace->frame.upid[row] && trace->frame.kind[other] == trace->frame.kind[row] &&
            scope_meets(&context->scope, trace->frame.ts[other], trace->frame.dur[other]))
            *VEC_ADD(context->arena, &alike) = other;
    instances_take(context, why, &alike, trace->frame.dur);
    *median = stretch_of_frame(why->explainer, worst.at[0].median);
    *grown = *growth_find(context, ALL_SLICES, worst.at, 1);
    return true;
}

static bool is_blocked_in(const Why *why, Str name) {
    for (const Share *share = why->shares.at; share < why->shares.at + why->shares.count; share++)
        if (share->cause == WHY_BLOCKED && share->dur > span_dur(why->stretch.span) / 2 &&
            (share->place == name || share->caller == name))
            return true;
    return false;
}

/* The slice in which the thread waits grows as much as the work that it waits for, and is only the effect. */
static void growth_choose(Why *why, GrowthVec grown) {
    for (size_t i = 0; i < grown.count && !why->grown.here.name; i++)
        if (!is_blocked_in(why, grown.at[i].here.name)) why->grown = grown.at[i];
}

static _Noreturn void fail_no_slice(const AnalysisContext *context, const char *name) {
    const SliceTable *slices = &context->trace->slice;
    bool *is_offered = ARENA_ARRAY(context->arena, bool, strings_count(&context->trace->strings));
    Spelling spelling = spelling_new(name);
    for (uint32_t row = 0; row < slices->table.count; row++) {
        if (!is_offered[slices->name[row]]) spelling_offer(&spelling, trace_text(context->trace, slices->name[row]));
        is_offered[slices->name[row]] = true;
    }
    bool is_slip = spelling.best && strcasecmp(spelling.best, name) != 0;
    guard_raise(STATUS_INPUT, text_format(context->arena, "no slice%s is named '%s'; %s",
                                          scope_is_narrowed(&context->scope) ? " in that part of the trace" : "", name,
                                          is_slip ? text_format(context->arena, "did you mean '%s'?", spelling.best)
                                                  : "`weft slices` lists them"));
}

/* Unless it is asked for, one that is not a thread's own work, that never ended or that is the kernel's says little. */
static uint32_t slice_longest(const AnalysisContext *context, const char *name) {
    const Trace *trace = context->trace;
    const SliceTable *slices = &trace->slice;
    SliceChoice choice = slice_choice_new(context, (SliceFilter){name}, name != NULL);
    Str system_call = strings_find(&trace->strings, bytes_of("syscall"));
    const bool *is_threads = tracks_of_threads(context->arena, trace);
    uint32_t best[2] = {NONE, NONE};
    int64_t best_durs[2] = {-1, -1};
    for (uint32_t row = 0; row < slices->table.count; row++) {
        if (slices->dur[row] <= best_durs[true] || !slice_is_chosen(&choice, row)) continue;
        bool tells = !slices->repaired[row] && (name || (is_threads[slices->track_id[row]] && slices->dur[row] > 0 &&
                                                         (!system_call || slices->category[row] != system_call)));
        if (slices->dur[row] > best_durs[tells]) best[tells] = row, best_durs[tells] = slices->dur[row];
    }
    return best[true] != NONE ? best[true] : name || best_durs[false] > 0 ? best[false] : NONE;
}

static bool slice_choose(const AnalysisContext *context, WhyParams params, Why *why, Stretch *median) {
    const char *name = params.slice_name;
    const Trace *trace = context->trace;
    uint32_t slice = params.slice_plus_1 ? params.slice_plus_1 - 1 : slice_longest(context, name);
    if (slice == NONE && name) fail_no_slice(context, name);
    if (slice == NONE) return false;
    *why = (Why){why->explainer, "slice", trace->slice.name[slice],
                 NULL_INT,       slice,   stretch_of_slice(why->explainer, slice)};
    SliceChoice choice = slice_choice_new(context, (SliceFilter){name}, true);
    IndexVec alike = {0};
    for (uint32_t row = 0; row < trace->slice.table.count; row++)
        if (trace->slice.name[row] == why->name && (row == slice || slice_is_chosen(&choice, row)))
            *VEC_ADD(context->arena, &alike) = row;
    instances_take(context, why, &alike, trace->slice.dur);
    *median = stretch_of_slice(why->explainer, alike.at[alike.count / 2]);
    return true;
}

/* The slowest that is not of the warm-up, beside the median of its route. */
static bool request_choose(const AnalysisContext *context, uint32_t request, Why *why, Stretch *median) {
    const RequestTable *requests = &context->trace->request;
    bool is_given = request != NONE;
    RouteVec routes = routes_of(context, is_given ? requests->direction[request] : DIRECTION_IN);
    const Route *own = NULL;
    VEC_EACH(const Route, route, routes) {
        uint32_t longest = route->steady.count ? route->steady.at[0] : NONE;
        if (longest == NONE) continue;
        if (is_given ? requests->name[longest] == requests->name[request] &&
                           requests->upid[longest] == requests->upid[request]
                     : !own || (request_is_steady(context->trace, longest) != request_is_steady(context->trace, request)
                                    ? request_is_steady(context->trace, longest)
                                    : requests->dur[longest] > requests->dur[request]))
            own = route, request = is_given ? request : longest;
    }
    if (request == NONE) return false;
    if (requests->dur[request] == NULL_INT) guard_raise(STATUS_INPUT, "that request does not end within the trace");
    *why = (Why){why->explainer,
                 "request",
                 requests->name[request],
                 NULL_INT,
                 requests->slice_id[request],
                 stretch_of_request(context->trace, request),
                 .instances = 1};
    if (!own) return true;
    IndexVec alike = own->longest;
    instances_take(context, why, &alike, requests->dur);
    *median = stretch_of_request(context->trace, alike.at[alike.count / 2]);
    return true;
}

/* A tid that is in several recordings is one thread. */
static bool range_choose(const AnalysisContext *context, Why *why) {
    const Trace *trace = context->trace;
    const ThreadTable *threads = &trace->thread;
    uint32_t utid = NONE;
    Span life = SPAN_UNSEEN;
    for (uint32_t other = 0; other < threads->table.count; other++) {
        if (!scope_has_thread(&context->scope, other)) continue;
        if (utid != NONE && threads->tid[other] != threads->tid[utid])
            guard_raise(STATUS_USAGE,
                        text_format(context->arena, "--thread matches several, such as %s and %s; give one id",
                                    explainer_thread_name(why->explainer, context->arena, utid),
                                    explainer_thread_name(why->explainer, context->arena, other)));
        if (utid == NONE ||
            (threads->last_ts[utid] < context->scope.start_ts && threads->first_ts[other] <= context->scope.end_ts))
            utid = other;
        life = span_join(life, (Span){threads->first_ts[other], threads->last_ts[other]});
    }
    if (utid == NONE) return false;
    *why =
        (Why){why->explainer, "range",
              STR_NULL,       NULL_INT,
              NONE,           {threads->upid[utid], utid, scope_is_timed(&context->scope) ? scope_span(trace) : life},
              .instances = 1};
    return true;
}

static void durs_add(int64_t *durs, ShareVec shares) {
    for (size_t i = 0; i < shares.count; i++) durs[shares.at[i].cause] += shares.at[i].dur;
}

/* Chains are left out of the match. */
static const int64_t *shares_match(Arena *arena, ShareVec shares, ShareVec usual) {
    Interner details = {.arena = arena};
    Map indexes = {.arena = arena};
    for (size_t i = usual.count; i-- > 0;)
        *map_at(&indexes, usual.at[i].cause, intern_add(&details, bytes_of(usual.at[i].detail))) = (uint32_t)i;
    int64_t *durs = ARENA_ARRAY(arena, int64_t, shares.count);
    for (size_t i = 0; i < shares.count; i++) {
        const Share *share = &shares.at[i];
        uint32_t index = map_get(&indexes, share->cause,
                                 intern_find(&details, (Bytes){(const uint8_t *)share->detail, share->own_size}));
        if (index != NONE) durs[i] = usual.at[index].dur;
    }
    return durs;
}

const Why *why_find(const AnalysisContext *context, WhyParams params) {
    Why *why = ARENA_NEW(context->arena, Why);
    why->explainer = explainer_new(context->arena, context->trace);
    Stretch median = {0};
    GrowthVec grown = {0};
    FrameFilter frames = {NULL, params.frame_plus_1, params.frame_row_plus_1};
    const RequestTable *requests = &context->trace->request;
    for (uint32_t row = 0; params.slice_plus_1 && row < requests->table.count; row++) /* compare it with its route */
        if (requests->slice_id[row] == params.slice_plus_1 - 1 && requests->direction[row] == DIRECTION_IN &&
            requests->dur[row] != NULL_INT)
            params.request_plus_1 = row + 1;
    bool is_found =
        params.request_plus_1                      ? request_choose(context, params.request_plus_1 - 1, why, &median)
        : params.frame_row_plus_1                  ? frame_choose(context, frames, why, &median, &grown)
        : params.slice_name || params.slice_plus_1 ? slice_choose(context, params, why, &median)
        : params.of_range && !params.frame_plus_1
            ? range_choose(context, why)
            : (!params.frame_plus_1 && !context->scope.names_threads && request_choose(context, NONE, why, &median)) ||
                  frame_choose(context, frames, why, &median, &grown) || slice_choose(context, params, why, &median);
    if (!is_found) return NULL;
    durs_add(why->durs, why->shares = explain_with_chains(why->explainer, context->arena, why->stretch));
    growth_choose(why, grown);
    for (size_t i = 0; i < why->shares.count && why->chain.count == 0; i++)
        why->chain = explain_chain(why->explainer, context->arena, &why->shares.at[i]);
    History *history = &why->explainer->history;
    IndexVec same_tid_threads = history_same_tid_threads(history, context->arena, why->stretch.utid);
    for (size_t i = 0; i < same_tid_threads.count; i++)
        why->has_states |=
            history_of_thread(history, context->arena, TABLE_THREAD_STATE, same_tid_threads.at[i], why->stretch.span)
                .count > 0;
    if (why->instances <= 1) why->median_dur = NULL_INT;
    ShareVec usual = why->instances > 1 ? explain(why->explainer, context->arena, median) : (ShareVec){0};
    durs_add(why->median_durs, usual);
    why->median_share_durs = shares_match(context->arena, why->shares, usual);
    return why;
}
