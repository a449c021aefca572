#include "analysis/compare/costs.h"

#include <stdlib.h>

#include "analysis/dotnet/jit_stats.h"
#include "analysis/frames/series.h"
#include "analysis/profile/names.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/sites.h"
#include "analysis/requests/operation_times.h"
#include "analysis/requests/request_stats.h"
#include "analysis/tally.h"
#include "analysis/value_text.h"
#include "analysis/waits/callees.h"
#include "analysis/waits/wait_stats.h"

enum { MOST_KEPT = 30, LEAST_PART = 200 }; /* one that has less than that part of its kind is not kept either */

const CostDecl cost_decls[COST_COUNT] = {{"cpu", UNIT_DUR, "time on a core"},
                                         {"allocation", UNIT_BYTES, "allocation"},
                                         {"jit", UNIT_DUR, "time to compile"},
                                         {"throws", UNIT_COUNT, "throws"},
                                         {"locks", UNIT_DUR, "time waiting for locks"},
                                         {"waits", UNIT_COUNT, "waits"},
                                         {"faults", UNIT_COUNT, "page faults"},
                                         {"io", UNIT_BYTES, "I/O"},
                                         {"frames", UNIT_DUR, "self time in a frame"},
                                         {"requests", UNIT_DUR, "mean time in a request"},
                                         {"sockets", UNIT_DUR, "time waiting for sockets"}};

typedef struct {
    const AnalysisContext *context;
    Callees callees;
    Tally tallies[COST_COUNT]; /* by name */
} CostBuilder;

static void stack_cost_add(CostBuilder *self, CostKind kind, uint32_t stack, int64_t amount) {
    if (stack == NONE || amount <= 0) return;
    uint32_t own = callees_of(&self->callees, stack).own;
    tally_add(&self->tallies[kind], site_label(self->context->trace, own == NONE ? stack : own), amount, stack);
}

static void profile_costs_add(CostBuilder *self, CostKind kind, Profile profile) {
    for (uint32_t stack = 0;
         stack < profile.stacks->table.count && profile.rows > 0 && profile.unit == cost_decls[kind].unit; stack++)
        if (profile.is_of_slices)
            tally_add(&self->tallies[kind], profile.stacks->function[stack], profile.self[stack], stack);
        else
            stack_cost_add(self, kind, stack,
                           (profile.managed_total > 0 ? profile.managed : profile.self)[stack] / profile.scale);
}

static void rows_costs_add(CostBuilder *self) {
    const Trace *trace = self->context->trace;
    const Scope *scope = &self->context->scope;
    for (uint32_t row = 0; row < trace->wait.table.count; row++)
        if (!trace->wait.awaited[row] && scope_has(scope, trace->wait.utid[row], trace->wait.ts[row]))
            stack_cost_add(self, COST_WAITS, trace->wait.stack_id[row], 1);
    for (uint32_t row = 0; row < trace->page_fault.table.count; row++)
        if (scope_has(scope, trace->page_fault.utid[row], trace->page_fault.ts[row]))
            stack_cost_add(self, COST_FAULTS, trace->page_fault.stack_id[row], int_or(trace->page_fault.count[row], 1));
    for (uint32_t row = 0; row < trace->io.table.count; row++)
        if (scope_has(scope, trace->io.utid[row], trace->io.ts[row]))
            stack_cost_add(self, COST_IO, trace->io.stack_id[row], trace->io.bytes[row]);
    IndexVec sockets = socket_waits_chosen(self->context, &self->callees);
    VEC_EACH(const uint32_t, row, sockets)
        stack_cost_add(self, COST_SOCKETS, trace->wait_sample.stack_id[*row],
                       scope_clip(scope, trace->wait_sample.ts[*row], trace->wait_sample.dur[*row]));
    IndexVec rows = compilations_chosen(self->context, ALL_COMPILATIONS);
    const int64_t *self_durs = compilations_self_durs(self->context, rows);
    VEC_EACH(const uint32_t, row, rows)
        tally_add(&self->tallies[COST_JIT], trace->jit.method[*row], self_durs[*row], *row);
}

static int cost_compare(const void *first, const void *second) {
    const FunctionCost *a = first, *b = second;
    return a->amount != b->amount ? (a->amount < b->amount) - (a->amount > b->amount) : strcmp(a->name, b->name);
}

static FunctionCost *cost_named(FunctionCostVec costs, const char *name) {
    VEC_EACH(FunctionCost, cost, costs) {
        if (strcmp(cost->name, name) == 0) return cost;
    }
    return NULL;
}

static void cost_add(Arena *arena, FunctionCostVec *costs, const char *name, double amount) {
    FunctionCost *known = cost_named(*costs, name);
    if (known)
        known->amount += amount;
    else
        *VEC_ADD(arena, costs) = (FunctionCost){name, amount};
}

/* A wait that may have been for a free thread is no fault of its function's. */
Costs costs_of_requests(Arena *arena, const AnalysisContext *context) {
    const Trace *trace = context->trace;
    AnalysisContext all = context_new(arena_new(context->arena), trace);
    RouteVec routes = routes_of(&all, DIRECTION_IN);
    uint32_t *groups = part_groups_new(&all);
    for (uint32_t i = 0; i < routes.count; i++) {
        VEC_EACH(const uint32_t, row, routes.at[i].steady)
            part_groups_set(trace, groups, trace->request.operation_id[*row], i);
    }
    Callees callees = callees_new(all.arena, trace);
    OperationTimeVec times = operation_times(&all, &callees, groups);
    Tally tally = tally_new(all.arena);
    VEC_EACH(const OperationTime, time, times) {
        uint32_t own = time->stack == NONE ? NONE : callees_of(&callees, time->stack).own;
        bool is_queued =
            time->kind == TIME_READY || (time->kind == TIME_AWAITING && trace->task_wait.may_queue[time->task_wait]);
        if (time->place)
            tally_add(&tally, pair_key(time->group, time->place), time->dur, NONE);
        else if (own != NONE || is_queued)
            tally_add(&tally, pair_key(time->group, is_queued ? STR_NULL : site_label(trace, own)), time->dur, own);
    }
    tally_sort(&tally, TALLY_BY_SUM);
    Costs costs = {.runs = 1};
    TALLY_EACH(group, tally) {
        const Route *route = &routes.at[key_high(group->key)];
        if (costs.kinds[COST_REQUESTS].count == MOST_KEPT) break;
        cost_add(arena, &costs.kinds[COST_REQUESTS],
                 text_format(arena, "%s > %s", trace_text(trace, trace->request.name[route->row]),
                             key_low(group->key) ? arena_copy(all.arena, function_without_overload(
                                                                             trace_text(trace, key_low(group->key))))
                                                 : "[waiting for a thread or a core]"),
                 (double)group->sum / (double)route->steady.count);
    }
    arena_free(all.arena);
    return costs;
}

/* Overloads go by their common name, as in a diff. */
Costs costs_measure(Arena *arena, const AnalysisContext *context) {
    AnalysisContext all = context_new(arena_new(context->arena), context->trace);
    CostBuilder self = {&all, callees_new(all.arena, all.trace)};
    for (CostKind kind = 0; kind < COST_COUNT; kind++) self.tallies[kind] = tally_new(all.arena);
    profile_costs_add(&self, COST_CPU, profile_in_time(&all, (ProfileParams){WEIGH_SAMPLES}));
    profile_costs_add(&self, COST_ALLOCATION, profile_new(&all, (ProfileParams){WEIGH_BYTES}));
    profile_costs_add(&self, COST_THROWS, profile_new(&all, (ProfileParams){WEIGH_THROWS}));
    profile_costs_add(&self, COST_LOCKS, profile_new(&all, (ProfileParams){WEIGH_LOCKS}));
    rows_costs_add(&self);
    SeriesVec leading = series_leading(&all, NULL);
    size_t frames = 0;
    VEC_EACH(const Series, series, leading) frames += series->rows.count;
    if (frames > 0) profile_costs_add(&self, COST_FRAMES, profile_new(&all, (ProfileParams){WEIGH_SLICES}));
    Costs costs = costs_of_requests(arena, context);
    for (CostKind kind = 0; kind < COST_COUNT; kind++) {
        tally_sort(&self.tallies[kind], TALLY_BY_SUM);
        TALLY_EACH(group, self.tallies[kind]) {
            const char *name = trace_text(all.trace, key_low(group->key));
            if (*name && group->sum > self.tallies[kind].sum / LEAST_PART && costs.kinds[kind].count < MOST_KEPT)
                cost_add(arena, &costs.kinds[kind], arena_copy(arena, function_without_overload(name)),
                         (double)group->sum / (kind == COST_FRAMES ? (double)frames : 1));
        }
    }
    arena_free(all.arena);
    return costs;
}

void costs_merge(Arena *arena, Costs *costs, const Costs *more) {
    if (more->runs == 0) return;
    double share = (double)more->runs / (double)(costs->runs + more->runs);
    costs->runs += more->runs;
    for (CostKind kind = 0; kind < COST_COUNT; kind++) {
        FunctionCostVec *kept = &costs->kinds[kind];
        VEC_EACH(FunctionCost, cost, *kept) cost->amount *= 1 - share;
        VEC_EACH(const FunctionCost, cost, more->kinds[kind]) cost_add(arena, kept, cost->name, cost->amount * share);
        if (kept->count > 0) qsort(kept->at, kept->count, sizeof *kept->at, cost_compare);
        kept->count = MIN(kept->count, MOST_KEPT);
    }
}

/* A function that is not on the list may have cost as much as one that was just left out. */
const char *costs_blame(Arena *arena, const Costs *before, const Costs *after, CostKind kind, const char *route,
                        const char **function) {
    const char *prefix = route ? text_format(arena, "%s > ", route) : "";
    const double least_share_of_rises = 0.3;
    const FunctionCostVec old = before->kinds[kind];
    const CostDecl *decl = &cost_decls[kind];
    const FunctionCost *worst = NULL;
    double unlisted = old.count < MOST_KEPT ? 0 : old.at[old.count - 1].amount, most = 0, rises = 0;
    double listed = 0;
    VEC_EACH(const FunctionCost, cost, old) listed += cost->amount;
    unlisted = fmax(unlisted, floor(listed / LEAST_PART));
    VEC_EACH(const FunctionCost, cost, after->kinds[kind]) {
        if (!text_starts_with(cost->name, prefix)) continue;
        const FunctionCost *known = cost_named(old, cost->name);
        double rise = cost->amount - (known ? known->amount : unlisted);
        rises += fmax(rise, 0);
        if (rise > most) most = rise, worst = cost;
    }
    if (!worst || most < least_share_of_rises * rises) return NULL;
    const FunctionCost *known = cost_named(old, worst->name);
    const char *name = function_short_name(arena, *function = worst->name + strlen(prefix));
    Label now = label_in_unit(worst->amount, decl->unit, false);
    if (before->runs == 0)
        return text_format(arena, "and %s has the most %s (%s), though the baseline keeps no functions to compare",
                           name, decl->noun, now.text);
    return text_format(arena, "most in %s, whose %s went from %s%s to %s", name, decl->noun,
                       known || unlisted == 0 ? "" : "under ",
                       label_in_unit(known ? known->amount : unlisted, decl->unit, false).text, now.text);
}
