#include "analysis/requests/span_costs.h"

#include "analysis/tally.h"
#include "base/sort.h"
#include "base/units.h"

/* What one outermost span has spent on a cost so far. */
typedef struct {
    uint32_t entry_plus_1;
    int64_t dur;
} Spent;

/* What is worked out for each visit of a path. */
typedef struct {
    uint32_t caller;  /* the visit with which its service began to work */
    uint32_t series;  /* of a call that is mostly on the path: its group in `series`; else NONE */
    uint32_t repeats; /* the cost of the repeated calls that it is or lies under, or NONE */
} VisitNote;

typedef struct {
    const Trace *trace;
    Arena *arena, *scratch;
    SpanCosts *result;
    SpanPath path;
    Map indexes;  /* of costs: by route, and by place and role */
    Tally series; /* the calls of one path, by caller and place */
    Tally inner;  /* by a cost of repeated calls, and a place below them */
    VEC(VisitNote) notes;
    VEC(Spent) spent; /* by cost */
    IndexVec touched; /* the costs of one path */
} Summer;

static void routes_add(const AnalysisContext *context, Summer *self) {
    const Trace *trace = self->trace;
    AnalysisContext brief = *context;
    brief.arena = self->scratch;
    IndexVec entries = spans_outermost(&brief);
    Map indexes = {self->scratch};
    VEC_EACH(const uint32_t, span, entries) {
        uint32_t *index = map_at(&indexes, 0, trace->span_node.place[*span]);
        *index = MIN(*index, (uint32_t)self->result->routes.count);
        SpanRoute *route = VEC_AT(self->arena, &self->result->routes, *index);
        route->span = *VEC_ADD(self->arena, &route->spans) = *span;
    }
    IntVec durs = {0};
    VEC_EACH(SpanRoute, route, self->result->routes) {
        durs.count = 0;
        VEC_EACH(const uint32_t, span, route->spans)
            route->dur =
                MIN(route->dur + (*VEC_ADD(self->scratch, &durs) = MIN(span_dur(span_time(trace, *span)), TS_LIMIT)),
                    TS_LIMIT);
        sort_ints(self->scratch, durs.at, durs.count);
        route->count = (int64_t)durs.count;
        route->p50_dur = percentile_of(durs, 50), route->p99_dur = percentile_of(durs, 99);
        self->result->dur = MIN(self->result->dur + route->dur, TS_LIMIT);
    }
}

/* Calls that run side by side are mostly off the path, and so do not count. */
static void series_count(Summer *self) {
    const Trace *trace = self->trace;
    const SpanVisit *visits = self->path.visits.at;
    VEC_RESERVE(self->scratch, &self->notes, self->path.visits.count);
    map_forget(&self->series.indexes);
    self->series.groups.count = 0;
    self->series.sum = 0;
    for (uint32_t i = 0; i < self->path.visits.count; i++) {
        uint32_t span = visits[i].span, outer = visits[i].outer;
        bool is_caller = outer == NONE || trace->span.kind[span] == SPAN_SERVER ||
                         trace->span.upid[span] != trace->span.upid[visits[outer].span];
        VisitNote *note = &self->notes.at[i];
        *note = (VisitNote){is_caller ? i : self->notes.at[outer].caller, NONE, NONE};
        if (self->path.visits.count < REPEATED_LEAST_CALLS || is_caller || trace->span_node.role[span] == ROLE_SELF ||
            visits[i].dur <= span_dur(span_time(trace, span)) / 2 ||
            trace->span_node.place[span] == trace->span_node.place[visits[outer].span])
            continue;
        const Group *group =
            tally_add(&self->series, pair_key(note->caller, trace->span_node.place[span]), visits[i].dur, i);
        note->series = (uint32_t)(group - self->series.groups.at);
    }
}

/* If one of the calls takes most of their time, that one is slow, and their number is not the trouble. */
static bool series_repeats(const Summer *self, uint32_t series) {
    const Group *group = series == NONE ? NULL : &self->series.groups.at[series];
    return group && group->count >= REPEATED_LEAST_CALLS && group->max <= group->sum / 2;
}

static uint32_t cost_count(Summer *self, uint32_t route, const SpanVisit *visit, bool is_repeated) {
    const SpanNodeTable *nodes = &self->trace->span_node;
    uint32_t *index = map_at(&self->indexes, route,
                             pair_key(nodes->place[visit->span], is_repeated ? NONE : nodes->role[visit->span]));
    if (*index == NONE) {
        *index = (uint32_t)self->result->costs.count;
        *VEC_ADD(self->arena, &self->result->costs) = (SpanCost){route, visit->span, is_repeated, .inner_span = NONE};
        *VEC_ADD(self->scratch, &self->spent) = (Spent){0};
    }
    SpanCost *cost = &self->result->costs.at[*index];
    int64_t dur = is_repeated ? visit->dur : visit->self_dur;
    cost->count++;
    if (dur > cost->longest_dur) cost->longest_dur = dur, cost->span = visit->span;
    return *index;
}

static void entry_settle(const Summer *self, const SpanRoute *route, uint32_t entry, SpanCost *cost, int64_t dur) {
    int64_t whole_dur = span_dur(span_time(self->trace, entry));
    bool is_long = dur >= (int64_t)(cost->is_repeated ? LONG_REPEATS_MS : LONG_COST_MS) * NS_PER_MS;
    if (dur > TS_LIMIT - cost->dur) return;
    cost->dur += dur;
    cost->entry_count++;
    if (is_long) cost->long_dur += dur, cost->long_count++;
    if (is_long && whole_dur / 2 >= route->p50_dur && dur >= whole_dur / 2) cost->tail_dur += dur, cost->tail_count++;
    if (self->trace->span.partial[entry]) cost->partial_dur += dur;
    if (dur >= cost->worst_dur) cost->worst_dur = dur, cost->worst_entry = entry;
}

static void entry_add(Summer *self, uint32_t route, uint32_t entry) {
    span_path_find(&self->path, entry);
    series_count(self);
    self->touched.count = 0;
    for (uint32_t i = 0; i < self->path.visits.count; i++) {
        const SpanVisit *visit = &self->path.visits.at[i];
        VisitNote *note = &self->notes.at[i];
        if (visit->outer != NONE) note->repeats = self->notes.at[visit->outer].repeats;
        if (note->repeats == NONE && series_repeats(self, note->series))
            note->repeats = cost_count(self, route, visit, true);
        if (visit->self_dur == 0) continue;
        uint32_t cost = note->repeats != NONE ? note->repeats : cost_count(self, route, visit, false);
        if (note->repeats != NONE)
            tally_add(&self->inner, pair_key(cost, self->trace->span_node.place[visit->span]), visit->self_dur,
                      visit->span);
        Spent *spent = &self->spent.at[cost];
        if (spent->entry_plus_1 != entry + 1)
            *spent = (Spent){entry + 1}, *VEC_ADD(self->scratch, &self->touched) = cost;
        spent->dur += visit->self_dur;
    }
    VEC_EACH(const uint32_t, cost, self->touched)
        entry_settle(self, &self->result->routes.at[route], entry, &self->result->costs.at[*cost],
                     self->spent.at[*cost].dur);
}

static void costs_sort(const Summer *self) {
    size_t count = self->result->costs.count;
    int64_t *durs = ARENA_ARRAY(self->scratch, int64_t, count);
    SpanCost *sorted = ARENA_ARRAY(self->arena, SpanCost, count);
    for (size_t i = 0; i < count; i++) durs[i] = self->result->costs.at[i].dur;
    IndexVec order = order_descending(self->scratch, durs, count);
    for (size_t i = 0; i < count; i++) sorted[i] = self->result->costs.at[order.at[i]];
    self->result->costs.at = sorted;
}

static const void *costs_make(const AnalysisContext *context) {
    Arena *scratch = arena_new(context->arena);
    Summer self = {context->trace,
                   context->arena,
                   scratch,
                   ARENA_NEW(context->arena, SpanCosts),
                   {context->trace, scratch},
                   {scratch},
                   tally_new(scratch),
                   tally_new(scratch)};
    routes_add(context, &self);
    for (uint32_t route = 0; route < self.result->routes.count; route++)
        VEC_EACH(const uint32_t, entry, self.result->routes.at[route].spans) entry_add(&self, route, *entry);
    TALLY_EACH(group, self.inner) {
        SpanCost *cost = &self.result->costs.at[key_high(group->key)];
        if (group->sum > cost->inner_dur) cost->inner_dur = group->sum, cost->inner_span = group->max_row;
    }
    costs_sort(&self);
    arena_free(scratch);
    return self.result;
}

const SpanCosts *span_costs(const AnalysisContext *context) {
    return analysis_once(context, PART(OPERATION), costs_make);
}

const char *span_cost_phrase(Arena *arena, const Trace *trace, const SpanCost *cost) {
    if (!cost->is_repeated) return span_phrase(arena, trace, cost->span);
    return text_format(arena, "in %s, calling %s many times in a row", span_service(trace, cost->span),
                       trace_text(trace, trace->span_node.name[cost->span]));
}

ResultTable *span_costs_table(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"dur", UNIT_DUR, .heading = "time"},
                                           {"mean_dur", UNIT_DUR, .heading = "a request"},
                                           {"share", UNIT_SHARE, .heading = "% of it"},
                                           {"count", UNIT_COUNT, SHOW_DETAIL},
                                           {"route"},
                                           {"upid", UNIT_NONE, SHOW_DETAIL},
                                           {"service"},
                                           {"what"},
                                           {"name", .heading = "span"}};
    const Trace *trace = context->trace;
    const SpanCosts *all = span_costs(context);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const SpanCost, cost, all->costs) {
        const SpanRoute *route = &all->routes.at[cost->route];
        RESULT_ADD(result, value_int(cost->dur), value_int(cost->dur / route->count),
                   value_ratio(cost->dur, route->dur), value_int(cost->count),
                   trace_str(trace, trace->span_node.name[route->span]), value_id(trace->span.upid[cost->span]),
                   value_text(span_service(trace, cost->span)),
                   value_text(cost->is_repeated ? "calls" : span_role_name(trace->span_node.role[cost->span])),
                   trace_str(trace, trace->span_node.name[cost->span]));
    }
    return result;
}
