#include "diagnosis/blame.h"

#include "analysis/dotnet/runtime_startup.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "diagnosis/sampled_path.h"
#include "model/own_code.h"

typedef enum {
    OF_ACTIVITY,
    OF_LINE,
    OF_STACK,
    OF_THREAD_ID,
    OF_OTHER,
    OF_WAITER,
    OF_CALLEE,
    OF_CALL,
    OF_OBJECT,
    OF_PROCESS,
    OF_ROUTE,
    ASPECT_COUNT
} Aspect;

/* The value of an aspect that has the most time so far. */
typedef struct {
    uint32_t value;
    int64_t dur;
} Leader;

typedef struct {
    Blame blame;
    Leader leaders[ASPECT_COUNT];
} Ballot;

typedef struct {
    const Trace *trace;
    Arena *arena;
    Callees *callees;
    Map indexes, votes; /* into `ballots`, and into `vote_durs` */
    VEC(Ballot) ballots;
    IntVec vote_durs;
    Map system_modules;
} Blamer;

/* `key` tells one value from another, and `value` is any one of that key. Returns whether the key is new. */
static bool vote_add(Blamer *self, uint32_t ballot, Aspect aspect, uint64_t key, uint32_t value, int64_t dur) {
    uint32_t *index = map_at(&self->votes, ballot * ASPECT_COUNT + aspect, key);
    bool is_new = *index == NONE;
    if (is_new) *index = (uint32_t)self->vote_durs.count;
    int64_t sum = *VEC_AT(self->arena, &self->vote_durs, *index) += dur;
    Leader *leader = &self->ballots.at[ballot].leaders[aspect];
    if (sum > leader->dur) *leader = (Leader){value, sum};
    return is_new;
}

static bool frame_is_system(Blamer *self, uint32_t stack) {
    uint32_t *is_system = map_at(&self->system_modules, 0, self->trace->stack.module[stack]);
    if (*is_system == NONE) *is_system = module_is_system(trace_text(self->trace, self->trace->stack.module[stack]));
    return *is_system;
}

/* The innermost module that not every program runs on; else the innermost one. A stack of one frame has no callers
 * that could be own code, so its function says most. */
static Str module_to_blame(Blamer *self, uint32_t stack) {
    const StackTable *stacks = &self->trace->stack;
    if (stacks->parent_id[stack] == NONE || !stacks->module[stack]) return site_label(self->trace, stack);
    for (uint32_t frame = stack; frame != NONE; frame = stacks->parent_id[frame])
        if (stacks->module[frame] && !frame_is_system(self, frame)) return stacks->module[frame];
    return stacks->module[stack];
}

/* What the own code called: the function that gave the cause; else its direct callee, if that has a name; else the
 * innermost. */
static Str callee_of(Blamer *self, uint32_t stack, StackMeaning meaning) {
    const Trace *trace = self->trace;
    if (stack == NONE || stack == meaning.own) return STR_NULL;
    uint32_t called = meaning.callee != NONE && meaning.running_cause != CAUSE_FAULTS ? meaning.callee : stack;
    for (uint32_t frame = called; called == stack && meaning.own != NONE && frame != meaning.own;
         frame = trace->stack.parent_id[frame])
        if (trace->stack.parent_id[frame] == meaning.own && site_is_named(trace, frame))
            return trace->stack.function[frame];
    return site_label(trace, called);
}

/* Compilers write most functions that copy or destroy an object, so their caller is the one to change. */
static bool site_copies(const Trace *trace, uint32_t site) {
    static const char *const names[] = {"* as core::clone::Clone>::*", "* as core::ops::drop::Drop>::*", "*::~*",
                                        "*::operator=(*", NULL};
    uint32_t location = trace->stack.location_id[site];
    Str whole = location == NONE ? STR_NULL : trace->location.whole_name[location];
    const char *name = trace_text(trace, whole ? whole : trace->stack.function[site]), *open = strchr(name, '('),
               *last = open;
    while (last && last > name && last[-1] != ':') last--;
    size_t class_size = last ? (size_t)(last - name) - MIN((size_t)(last - name), strlen("::")) : 0;
    return name_list_has(names, name) ||
           (class_size > 0 && strncmp(open + 1, name, class_size) == 0 &&
            strcmp(open + 1 + class_size, " const&)") == 0 && (size_t)(open - last) <= class_size &&
            strncmp(last, name + class_size - (open - last), (size_t)(open - last)) == 0);
}

static uint32_t cost_take(Blamer *self, const PathCost *cost) {
    const Trace *trace = self->trace;
    const PathPlace *place = &cost->place;
    uint32_t upid = thread_process(trace, place->utid), waiter = callees_of(self->callees, place->waiter_stack).own;
    StackMeaning meaning = callees_of(self->callees, place->stack);
    for (uint32_t caller; place->activity == ACTIVITY_RUNNING && meaning.own != NONE && meaning.own != place->stack &&
                          site_copies(trace, meaning.own) &&
                          (caller = callees_of(self->callees, trace->stack.parent_id[meaning.own]).own) != NONE;)
        meaning.own = caller;
    uint32_t site = meaning.own;
    if (site == NONE && place->stack != NONE && thread_process(trace, place->waiter_utid) == upid)
        site = waiter, waiter = NONE; /* a library's thread */
    Blame key = {place->cause,
                 place->activity == ACTIVITY_IDLE || place->activity == ACTIVITY_AWAITING ? place->activity
                                                                                          : ACTIVITY_RUNNING,
                 site != NONE                                                  ? site_label(trace, site)
                 : place->activity == ACTIVITY_RUNNING && place->stack != NONE ? module_to_blame(self, place->stack)
                                                                               : place->slice,
                 upid == NONE || place->cause == CAUSE_NO_CORE ? STR_NULL : trace->process.name[upid]};
    uint32_t host =
        site == NONE && place->activity == ACTIVITY_RUNNING ? runtime_startup_frame(trace, place->stack) : NONE;
    if (host != NONE) key.cause = CAUSE_CPU, key.culprit = site_label(trace, host), key.is_runtime_startup = true;
    uint32_t *found =
        map_at(&self->indexes, (uint32_t)key.cause << 8 | key.activity, pair_key(key.culprit, key.program));
    if (*found == NONE) {
        *found = (uint32_t)self->ballots.count;
        Ballot *ballot = VEC_ADD(self->arena, &self->ballots);
        *ballot = (Ballot){key};
        for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) ballot->leaders[aspect].value = NONE;
    }
    uint32_t index = *found;
    Blame *blame = &self->ballots.at[index].blame;
    bool runs = place->activity == ACTIVITY_RUNNING;
    blame->dur += cost->dur;
    blame->waited_dur += runs ? 0 : cost->dur;
    blame->parallel_dur += cost->parallel_dur;
    blame->threads_dur = MIN(blame->threads_dur + cost->threads_dur, TS_LIMIT);
    blame->uncounted_dur += cost->uncounted_dur;
    if (cost->starts > blame->starts) blame->started = cost->started, blame->starts = cost->starts;
    *(runs ? &blame->samples : &blame->waits) += cost->count;
    if (span_dur(cost->longest) > span_dur(blame->longest)) blame->longest = cost->longest;
    blame->process_count += vote_add(self, index, OF_PROCESS, upid, upid, cost->dur) && place->cause != CAUSE_NO_CORE;
    Location line = site == NONE ? (Location){0} : stack_location(trace, &trace->stack, site);
    vote_add(self, index, OF_LINE, pair_key(line.file, line.line), site, cost->dur);
    Str callee = place->cause == CAUSE_FAULTS || host != NONE ? STR_NULL : callee_of(self, place->stack, meaning);
    const uint32_t values[ASPECT_COUNT] = {place->activity,
                                           NONE,
                                           place->stack,
                                           place->utid,
                                           place->other_utid,
                                           waiter,
                                           callee && callee != key.culprit ? callee : NONE,
                                           place->call ? place->call : NONE,
                                           place->object ? place->object : NONE,
                                           NONE,
                                           place->route ? place->route : NONE};
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (values[aspect] != NONE) vote_add(self, index, aspect, values[aspect], values[aspect], cost->dur);
    return index;
}

static Str text_of(Leader leader) { return leader.value == NONE ? STR_NULL : leader.value; }

static Blame ballot_count(const Ballot *ballot) {
    const Leader *leaders = ballot->leaders;
    Blame blame = ballot->blame;
    if (leaders[OF_ACTIVITY].dur > 0) blame.activity = leaders[OF_ACTIVITY].value;
    blame.site = leaders[OF_LINE].value;
    blame.stack = leaders[OF_STACK].value;
    blame.utid = leaders[OF_THREAD_ID].value;
    blame.other_utid = leaders[OF_OTHER].value;
    blame.other_dur = leaders[OF_OTHER].dur;
    blame.waiter_site = leaders[OF_WAITER].dur > blame.dur / 2 ? leaders[OF_WAITER].value : NONE;
    blame.callee = text_of(leaders[OF_CALLEE]);
    blame.callee_dur = leaders[OF_CALLEE].dur;
    blame.call = text_of(leaders[OF_CALL]);
    blame.object = text_of(leaders[OF_OBJECT]);
    blame.object_dur = leaders[OF_OBJECT].dur;
    blame.route = text_of(leaders[OF_ROUTE]);
    blame.route_dur = leaders[OF_ROUTE].dur;
    return blame;
}

Blames blames_find(const AnalysisContext *context, Callees *callees, CriticalPath path) {
    Arena *arena = context->arena;
    Blamer self = {context->trace, arena, callees, {arena}, {arena}, .system_modules = {arena}};
    Blames found = {path, .of_costs = ARENA_ARRAY(arena, uint32_t, path.costs.count)};
    for (size_t i = 0; i < path.costs.count; i++)
        found.of_costs[i] =
            path.costs.at[i].place.activity == ACTIVITY_UNKNOWN ? NONE : cost_take(&self, &path.costs.at[i]);
    int64_t *durs = ARENA_ARRAY(arena, int64_t, self.ballots.count);
    for (size_t i = 0; i < self.ballots.count; i++) durs[i] = self.ballots.at[i].blame.dur;
    IndexVec order = order_descending(arena, durs, self.ballots.count);
    uint32_t *ranks = ARENA_ARRAY(arena, uint32_t, order.count);
    for (uint32_t i = 0; i < order.count; i++) {
        *VEC_ADD(arena, &found.blames) = ballot_count(&self.ballots.at[order.at[i]]);
        ranks[order.at[i]] = i;
    }
    for (size_t i = 0; i < path.costs.count; i++)
        if (found.of_costs[i] != NONE) found.of_costs[i] = ranks[found.of_costs[i]];
    return found;
}

const Blame *blame_holders(const AnalysisContext *context, const Workload *workload, Callees *callees,
                           const Blames *blames, const Blame *lock) {
    ThreadSpanVec holds = {0};
    for (size_t i = 0; i < blames->path.holds.count; i++) {
        if (blames->of_costs[i] != (uint32_t)(lock - blames->blames.at)) continue;
        VEC_EACH(const ThreadSpan, hold, blames->path.holds.at[i]) {
            if (hold->utid != NONE) *VEC_ADD(context->arena, &holds) = *hold;
        }
    }
    Blames held = blames_find(context, callees,
                              workload->sampled ? sampled_path_of_threads(context, workload, holds)
                                                : critical_path_find(context, workload, callees, holds));
    VEC_EACH(const Blame, blame, held.blames) {
        if (blames_are_deadlocked(lock, blame)) return blame;
        if (!blames_are_alike(blame, lock) && blame->culprit && blame->dur > lock->waited_dur / 5) return blame;
    }
    return NULL;
}
