#include "analysis/requests/logical_stacks.h"

#include "analysis/profile/sites.h"
#include "analysis/requests/async_stacks.h"
#include "analysis/requests/operation_times.h"
#include "analysis/requests/parts.h"
#include "analysis/requests/request_stats.h"
#include "analysis/requests/span_paths.h"

enum { MOST_FRAMES = 256 };

typedef struct {
    const AnalysisContext *context;
    StackTable *stacks;
    Map children;
    bool keeps_lines;
    uint32_t *chains_plus_1; /* by row of `task_wait`: the stack of the methods that await it */
    IndexVec frames;         /* scratch */
} StackMaker;

/* `like` is a frame of the trace's, or NONE for one that only has a name. */
static uint32_t child_of(StackMaker *self, uint32_t parent, Str name, uint32_t like) {
    const StackTable *from = &self->context->trace->stack;
    Location place =
        like != NONE && self->keeps_lines ? stack_location(self->context->trace, from, like) : (Location){0};
    uint32_t *child = map_at(&self->children, parent, pair_key(name, place.line));
    if (*child != NONE) return *child;
    *child = stack_add(self->stacks);
    self->stacks->parent_id[*child] = parent;
    self->stacks->function[*child] = name;
    self->stacks->own[*child] = like == NONE || from->own[like] == true;
    if (like != NONE)
        self->stacks->module[*child] = from->module[like], self->stacks->location_id[*child] = from->location_id[like];
    return *child;
}

static uint32_t frame_append(StackMaker *self, uint32_t parent, uint32_t frame) {
    Str name = site_label(self->context->trace, frame);
    return self->stacks->function[parent] == name ? parent : child_of(self, parent, name, frame);
}

/* A method's own frame is its state machine's, which the first call reaches through a stub of the same name. */
static uint32_t chain_of(StackMaker *self, uint32_t root, uint32_t wait) {
    const TaskWaitTable *waits = &self->context->trace->task_wait;
    self->frames.count = 0;
    for (; wait != NONE && !self->chains_plus_1[wait] && self->frames.count < MOST_FRAMES; wait = waits->outer_id[wait])
        *VEC_ADD(self->context->arena, &self->frames) = wait;
    uint32_t stack = wait != NONE && self->chains_plus_1[wait] ? self->chains_plus_1[wait] - 1 : root;
    while (self->frames.count > 0) {
        wait = self->frames.at[--self->frames.count];
        if (waits->site_id[wait] != NONE) stack = frame_append(self, stack, waits->site_id[wait]);
        self->chains_plus_1[wait] = stack + 1;
    }
    return stack;
}

/* An async method is first called through a stub, which starts its state machine. */
static bool frame_starts_method(const Trace *trace, uint32_t callee) {
    return pattern_matches("System.Runtime.CompilerServices.*MethodBuilder*.Start*",
                           trace_text(trace, trace->stack.function[callee]));
}

/* Adds a thread's frames since it was resumed: the own ones, and what the innermost of those calls. */
static uint32_t thread_frames_add(StackMaker *self, uint32_t stack, uint32_t physical) {
    const Trace *trace = self->context->trace;
    size_t count = 1;
    self->frames.count = 0;
    for (; physical != NONE && self->frames.count < MOST_FRAMES && !frame_resumes_method(trace, physical);
         physical = trace->stack.parent_id[physical]) {
        if (site_label(trace, physical) == self->stacks->function[stack]) {
            count = self->frames.count;
            break;
        }
        *VEC_ADD(self->context->arena, &self->frames) = physical;
        if (site_is_own(trace, physical)) count = self->frames.count;
    }
    const uint32_t *frames = self->frames.at;
    size_t innermost = 0;
    count = MIN(count, self->frames.count);
    while (innermost < count && !site_is_own(trace, frames[innermost])) innermost++;
    for (size_t i = count; i-- > 0;)
        if (i <= innermost || (site_is_own(trace, frames[i]) && !frame_starts_method(trace, frames[i - 1])))
            stack = frame_append(self, stack, frames[i]);
    return stack;
}

static uint32_t stack_of_time(StackMaker *self, const OperationTime *time) {
    const Trace *trace = self->context->trace;
    if (time->kind != TIME_AWAITING && time->stack == NONE)
        return child_of(self, time->group,
                        strings_find(&trace->strings, bytes_of(text_format(self->context->arena, "[%s]",
                                                                           operation_time_name(trace, time)))),
                        NONE);
    if (time->kind != TIME_AWAITING) return thread_frames_add(self, time->group, time->stack);
    uint32_t call = task_wait_call(trace, time->task_wait), awaited = trace->task_wait.awaited_site_id[time->task_wait];
    return call != NONE      ? child_of(self, time->group, trace->request.name[call], NONE)
           : awaited != NONE ? frame_append(self, time->group, awaited)
                             : time->group;
}

void logical_frames_intern(Trace *trace) {
    static const char *const names[] = {"[unknown]", "[running]", "[no core]", "[gc]", "[lock]", "[jit]", "[blocked]"};
    for (size_t i = 0; i < COUNT_OF(names) && trace->request.table.count > 0; i++) trace_intern(trace, names[i]);
}

/* A span's stack is the spans that wait for it. */
static void span_amounts_add(StackMaker *self, Profile *profile, IntVec *amounts) {
    Arena *arena = self->context->arena;
    SpanPath path = {self->context->trace, arena};
    IndexVec entries = spans_outermost(self->context), stacks = {0};
    VEC_EACH(const uint32_t, entry, entries) {
        span_path_find(&path, *entry);
        stacks.count = 0;
        VEC_EACH(const SpanVisit, visit, path.visits) {
            uint32_t stack = child_of(self, visit->outer == NONE ? NONE : stacks.at[visit->outer],
                                      path.trace->span_node.place[visit->span], NONE);
            int64_t dur = MIN(visit->self_dur, TS_LIMIT - profile->total);
            *VEC_ADD(arena, &stacks) = stack;
            *VEC_AT(arena, amounts, stack) += dur;
            profile->total += dur;
            profile->rows++;
        }
    }
}

Profile profile_of_requests(const AnalysisContext *context, bool keeps_lines) {
    const Trace *trace = context->trace;
    const OperationTable *operations = &trace->operation;
    Arena *arena = context->arena;
    StackMaker self = {context,
                       ARENA_NEW(arena, StackTable),
                       {arena},
                       .keeps_lines = keeps_lines,
                       ARENA_ARRAY(arena, uint32_t, trace->task_wait.table.count)};
    self.stacks->table = (Table){&table_decls[TABLE_STACK], arena};
    Profile profile = {self.stacks, .dur = NULL_INT, .scale = 1, .unit = UNIT_DUR, .is_of_requests = true};
    uint32_t *groups = part_groups_new(context);
    for (uint32_t row = 0; row < operations->table.count && trace->task_wait.table.count > 0; row++) {
        if (operations->request_id[row] == NONE || trace->request.span_id[operations->request_id[row]] != NONE ||
            !request_is_in_scope(context, operations->request_id[row]))
            continue;
        uint32_t root = child_of(&self, NONE, operations->name[row], NONE);
        for (uint32_t part = operations->first_part[row]; part < operations->end_part[row]; part++)
            groups[part] = chain_of(&self, root, trace->operation_part.task_wait_id[part]);
    }
    Callees callees = callees_new(arena, trace);
    OperationTimeVec times = operation_times(context, &callees, groups);
    IntVec amounts = {0};
    VEC_EACH(const OperationTime, time, times) {
        uint32_t stack = stack_of_time(&self, time);
        *VEC_AT(arena, &amounts, stack) += time->dur;
        profile.total += time->dur;
    }
    span_amounts_add(&self, &profile, &amounts);
    (void)VEC_AT(arena, &amounts, self.stacks->table.count);
    profile.self = amounts.at;
    profile.count = profile.rows += (int64_t)times.count;
    return profile;
}
