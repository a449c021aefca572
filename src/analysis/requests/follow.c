#include "analysis/requests/follow.h"

#include "analysis/requests/async_stacks.h"
#include "base/map.h"
#include "base/units.h"

/* Events of one operation on one thread that are this close have nothing else between them. */
enum { CLOSE_NS = 100 * NS_PER_US };

/* What a thread is doing. */
typedef struct {
    uint32_t operation, ender; /* the latter is the wait whose continuation it runs; either may be NONE */
    bool stays;                /* it works on the operation until its next event */
    uint32_t task;             /* of a context that a continuation has interrupted: whose end restores it */
} Context;

typedef struct {
    Context context;
    VEC(Context) interrupted;
    uint32_t run, blocking, handle; /* its open rows, or NONE */
    uint32_t recording;             /* that it was last seen in, from 1 */
} Thread;

typedef struct {
    bool has_wait_ends, has_continuation_ends, has_activities;
    bool gets_ready; /* its start-up is yet to end */
    uint32_t recording, startup;
} Process;

/* What an activity is part of; either may be NONE. */
typedef struct {
    uint32_t operation, call;
    bool is_whole; /* it is that operation, or that call */
} Activity;

typedef struct {
    Trace *trace;
    Arena *arena;
    const AsyncEventTable *events;
    AsyncStacks stacks;
    Thread *threads;
    Process *processes;
    Map activity_indexes; /* by process and id */
    VEC(Activity) activities;
    Map first_waits, last_waits; /* by process and task: the awaits that are open, which `next_waits` links */
    IndexVec next_waits;
    Map queued;      /* waits, by process and task */
    IndexVec enders; /* by operation */
} Follower;

/* One event, with what it belongs to. */
typedef struct {
    uint32_t row, utid, upid;
    int64_t ts;
    Thread *thread;
    Process *process;
    Activity activity;
} Step;

static Activity activity_find(const Follower *self, uint32_t upid, Str id) {
    uint32_t index = id ? map_get(&self->activity_indexes, upid, id) : NONE;
    Activity found = index == NONE ? (Activity){NONE, NONE} : self->activities.at[index];
    if (found.operation != NONE && self->trace->operation.dur[found.operation] != NULL_INT) found.operation = NONE;
    return found;
}

static void activity_add(Follower *self, const Step *step, Activity activity) {
    if (!self->events->activity[step->row]) return;
    *map_at(&self->activity_indexes, step->upid, self->events->activity[step->row]) = (uint32_t)self->activities.count;
    *VEC_ADD(self->arena, &self->activities) = activity;
}

static bool run_is_close(const Follower *self, const Step *step) {
    const OperationRunTable *runs = &self->trace->operation_run;
    uint32_t run = step->thread->run;
    return run != NONE && step->ts - runs->ts[run] - runs->dur[run] <= CLOSE_NS;
}

static void run_extend(Follower *self, const Step *step) {
    OperationRunTable *runs = &self->trace->operation_run;
    if (step->thread->run != NONE) runs->dur[step->thread->run] = step->ts - runs->ts[step->thread->run];
}

/* The thread works on an operation now, which may be NONE. With `goes_on`, it has done so since its last event. */
static void run_touch(Follower *self, const Step *step, uint32_t operation, bool goes_on) {
    OperationRunTable *runs = &self->trace->operation_run;
    Thread *thread = step->thread;
    if (thread->context.operation == operation && (goes_on || run_is_close(self, step))) {
        run_extend(self, step);
    } else {
        thread->context = (Context){operation, NONE};
        thread->run = operation == NONE || !step->process->has_wait_ends ? NONE : operation_run_add(runs);
        if (thread->run != NONE)
            runs->ts[thread->run] = step->ts, runs->dur[thread->run] = 0, runs->utid[thread->run] = step->utid,
            runs->operation_id[thread->run] = operation;
    }
    thread->context.stays = operation != NONE;
}

static void run_go_on(Follower *self, const Step *step, uint32_t operation) {
    run_touch(self, step, operation, step->thread->context.stays);
}

static uint32_t operation_start(Follower *self, const Step *step, OperationKind kind) {
    OperationTable *operations = &self->trace->operation;
    uint32_t row = operation_add(operations);
    operations->ts[row] = step->ts;
    operations->upid[row] = step->upid;
    operations->kind[row] = (uint8_t)kind;
    *VEC_ADD(self->arena, &self->enders) = NONE;
    if (kind == OPERATION_STARTUP) return row;
    activity_add(self, step, (Activity){row, NONE, true});
    run_touch(self, step, row, false);
    return row;
}

static void operation_stop(Follower *self, const Step *step, OperationKind kind) {
    OperationTable *operations = &self->trace->operation;
    uint32_t row = step->activity.operation;
    if (row == NONE || operations->kind[row] != kind) return;
    run_go_on(self, step, row);
    self->enders.at[row] = step->thread->context.ender;
    operations->dur[row] = step->ts - operations->ts[row];
    if (kind == OPERATION_REQUEST) self->trace->request.dur[operations->request_id[row]] = operations->dur[row];
    run_touch(self, step, NONE, false);
}

static void startup_begin(Follower *self, const Step *step) {
    if (!step->process->gets_ready || step->process->recording > 1) return;
    step->process->startup = operation_start(self, step, OPERATION_STARTUP);
    self->trace->operation.name[step->process->startup] = trace_intern(self->trace, "Start-up");
}

/* The host goes through several methods before it is ready. The one with the longest await has held it up. */
static void startup_end(Follower *self, const Step *step) {
    const TaskWaitTable *waits = &self->trace->task_wait;
    uint32_t operation = step->process->startup, longest = NONE;
    bool is_open = step->process->gets_ready && operation != NONE && step->process->recording == 1;
    step->process->gets_ready = false;
    if (!is_open) return;
    for (uint32_t wait = 0; wait < waits->table.count; wait++)
        if (waits->operation_id[wait] == operation && waits->kind[wait] < TASK_WAIT_QUEUED &&
            waits->dur[wait] > (longest == NONE ? 0 : waits->dur[longest]))
            longest = wait;
    self->enders.at[operation] = longest;
    self->trace->operation.dur[operation] = step->ts - self->trace->operation.ts[operation];
}

static uint32_t request_start(Follower *self, const Step *step, Direction direction, uint32_t operation) {
    RequestTable *requests = &self->trace->request;
    uint32_t row = request_add(requests);
    requests->ts[row] = step->ts;
    requests->upid[row] = step->upid;
    requests->direction[row] = (uint8_t)direction;
    requests->method[row] = self->events->method[step->row];
    requests->path[row] = self->events->path[step->row];
    requests->host[row] = self->events->host[step->row];
    requests->failed[row] = requests->warm_up[row] = requests->disturbed[row] = false;
    requests->operation_id[row] = operation;
    if (operation != NONE) requests->parent_id[row] = self->trace->operation.request_id[operation];
    return row;
}

static void call_start(Follower *self, const Step *step) {
    uint32_t operation = step->activity.operation;
    uint32_t call = request_start(self, step, DIRECTION_OUT, operation);
    self->trace->request.stack_id[call] = self->events->stack_id[step->row];
    activity_add(self, step, (Activity){operation, call, true});
    run_go_on(self, step, operation);
}

static void call_stop(Follower *self, const Step *step) {
    enum { FIRST_SERVER_ERROR = 500 };
    RequestTable *requests = &self->trace->request;
    uint32_t row = step->activity.call;
    if (row == NONE || requests->dur[row] != NULL_INT) return;
    requests->dur[row] = step->ts - requests->ts[row];
    requests->status[row] = self->events->status[step->row];
    if (requests->status[row] != NULL_U16 && requests->status[row] >= FIRST_SERVER_ERROR) requests->failed[row] = true;
    run_go_on(self, step, step->activity.operation);
}

static void failure_note(Follower *self, Activity activity) {
    uint32_t row = activity.call != NONE || activity.operation == NONE
                       ? activity.call
                       : self->trace->operation.request_id[activity.operation];
    if (row != NONE) self->trace->request.failed[row] = true;
}

static uint32_t wait_begin(Follower *self, const Step *step, TaskWaitKind kind) {
    TaskWaitTable *waits = &self->trace->task_wait;
    uint32_t row = task_wait_add(waits);
    waits->ts[row] = step->ts;
    waits->utid[row] = step->utid;
    waits->kind[row] = (uint8_t)kind;
    waits->task[row] = self->events->task[step->row];
    waits->continuation[row] = self->events->continuation[step->row];
    waits->operation_id[row] = step->activity.operation;
    waits->call_id[row] = step->activity.call;
    waits->stack_id[row] = async_stack_of(&self->stacks, self->events->stack_id[step->row]).before_tracer;
    waits->site_id[row] = async_stack_of(&self->stacks, waits->stack_id[row]).site;
    *VEC_ADD(self->arena, &self->next_waits) = NONE;
    return row;
}

static void wait_close(Follower *self, const Step *step, uint32_t *wait) {
    TaskWaitTable *waits = &self->trace->task_wait;
    if (*wait != NONE) waits->dur[*wait] = waits->self_dur[*wait] = step->ts - waits->ts[*wait];
    *wait = NONE;
}

static void await_begin(Follower *self, const Step *step) {
    Context *context = &step->thread->context;
    run_go_on(self, step, step->activity.operation);
    context->stays &= async_stack_of(&self->stacks, self->events->stack_id[step->row]).has_caller;
    if (step->activity.operation == NONE) return;
    uint32_t row = wait_begin(self, step, TASK_WAIT_AWAIT), task = self->events->task[step->row],
             *first = map_at(&self->first_waits, step->upid, task), *last = map_at(&self->last_waits, step->upid, task);
    *(*first == NONE ? first : &self->next_waits.at[*last]) = row;
    *last = row;
}

/* The thread starts to run what waited. `wait` is NONE if that is part of no operation. */
static void continuation_start(Follower *self, const Step *step, uint32_t wait) {
    enum { MOST_NESTED = 256 };
    TaskWaitTable *waits = &self->trace->task_wait;
    Thread *thread = step->thread;
    Context before = thread->context;
    uint32_t operation = wait == NONE ? NONE : waits->operation_id[wait];
    if (operation != NONE && self->trace->operation.dur[operation] != NULL_INT) operation = NONE;
    bool is_nested = before.stays &&
                     (thread->interrupted.count > 0 || run_is_close(self, step) ||
                      (wait != NONE && before.ender != NONE && waits->continuation[before.ender] == waits->task[wait]));
    if (is_nested) run_extend(self, step);
    if (!is_nested && wait != NONE) waits->resumer_id[wait] = step->utid;
    if (is_nested && operation != NONE && before.operation == operation) waits->ender_id[wait] = before.ender;
    if (step->process->has_continuation_ends && thread->interrupted.count < MOST_NESTED)
        *VEC_ADD(self->arena, &thread->interrupted) =
            (Context){before.operation, before.ender, is_nested, self->events->task[step->row]};
    run_touch(self, step, operation, is_nested);
    thread->context.ender = wait;
    wait_close(self, step, &wait);
}

static void wait_end(Follower *self, const Step *step) {
    TaskWaitTable *waits = &self->trace->task_wait;
    Thread *thread = step->thread;
    uint32_t task = self->events->task[step->row];
    if (thread->blocking != NONE && waits->task[thread->blocking] == task) {
        run_touch(self, step, waits->operation_id[thread->blocking], true);
        wait_close(self, step, &thread->blocking);
        return;
    }
    uint32_t wait = map_get(&self->first_waits, step->upid, task);
    if (wait != NONE) *map_at(&self->first_waits, step->upid, task) = self->next_waits.at[wait];
    AsyncStack stack = async_stack_of(&self->stacks, wait == NONE ? NONE : self->events->stack_id[step->row]);
    if (stack.is_of_timer) waits->kind[wait] = TASK_WAIT_DELAY;
    if (stack.finished != NONE) waits->awaited_site_id[wait] = stack.finished;
    continuation_start(self, step, wait);
}

static void continuation_end(Follower *self, const Step *step) {
    Thread *thread = step->thread;
    size_t depth = thread->interrupted.count;
    while (depth > 0 && thread->interrupted.at[depth - 1].task != self->events->task[step->row]) depth--;
    if (depth == 0) return;
    Context outer = thread->interrupted.at[thread->interrupted.count = depth - 1];
    bool stayed = thread->context.stays;
    if (stayed) run_extend(self, step);
    if (outer.operation != NONE && self->trace->operation.dur[outer.operation] != NULL_INT) outer.stays = false;
    run_touch(self, step, outer.stays ? outer.operation : NONE, stayed);
    thread->context.ender = outer.stays ? outer.ender : NONE;
}

/* The task counts as a method that waits for the pool. */
static void task_queue(Follower *self, const Step *step) {
    run_go_on(self, step, step->activity.operation);
    if (step->activity.operation == NONE) return;
    TaskWaitTable *waits = &self->trace->task_wait;
    uint32_t row = wait_begin(self, step, TASK_WAIT_QUEUED);
    *map_at(&self->queued, step->upid, waits->continuation[row] = waits->task[row]) = row;
    waits->task[row] = NONE;
}

static void task_start(Follower *self, const Step *step) {
    uint32_t *queued = map_at(&self->queued, step->upid, self->events->task[step->row]), wait = *queued;
    *queued = NONE;
    continuation_start(self, step, wait);
}

/* The pool's own threads wait for handles while they are idle. */
static void handle_begin(Follower *self, const Step *step) {
    if (step->thread->blocking == NONE &&
        (step->activity.operation != NONE ||
         async_stack_of(&self->stacks, self->events->stack_id[step->row]).site != NONE))
        step->thread->handle = wait_begin(self, step, TASK_WAIT_HANDLE);
}

/* An event with no activity id belongs to nothing: what its thread last did may have been for another request. */
static Activity activity_of(const Follower *self, const Step *step, AsyncEventKind kind) {
    bool starts = kind == ASYNC_CALL_START || kind == ASYNC_ACTIVITY_START;
    const Process *process = step->process;
    Activity found =
        activity_find(self, step->upid, (starts ? self->events->related_activity : self->events->activity)[step->row]);
    if (found.operation == NONE && process->has_activities && process->gets_ready && process->recording == 1)
        found.operation = process->startup;
    return found;
}

static void step_take(Follower *self, const Step *step, AsyncEventKind kind) {
    Thread *thread = step->thread;
    Activity in = step->activity;
    uint32_t operation;
    switch (kind) {
    case ASYNC_RECORDING_START: startup_begin(self, step); break;
    case ASYNC_SERVER_READY: startup_end(self, step); break;
    case ASYNC_REQUEST_START:
        operation = operation_start(self, step, OPERATION_REQUEST);
        self->trace->operation.request_id[operation] = request_start(self, step, DIRECTION_IN, operation);
        break;
    case ASYNC_REQUEST_STOP: operation_stop(self, step, OPERATION_REQUEST); break;
    case ASYNC_CALL_START: call_start(self, step); break;
    case ASYNC_CALL_STOP: call_stop(self, step); break;
    case ASYNC_FAILURE: failure_note(self, in); break;
    case ASYNC_ACTIVITY_START:
        if (in.operation != NONE || in.call != NONE)
            activity_add(self, step, (Activity){in.operation, in.call});
        else if (step->process->has_wait_ends && self->events->activity[step->row])
            operation_start(self, step, OPERATION_ACTIVITY);
        break;
    case ASYNC_ACTIVITY_STOP:
        if (in.is_whole && in.call == NONE) operation_stop(self, step, OPERATION_ACTIVITY);
        break;
    case ASYNC_AWAIT_BEGIN: await_begin(self, step); break;
    case ASYNC_BLOCK_BEGIN:
        run_go_on(self, step, in.operation);
        thread->blocking = wait_begin(self, step, TASK_WAIT_BLOCKING);
        break;
    case ASYNC_WAIT_END: wait_end(self, step); break;
    case ASYNC_CONTINUATION_END: continuation_end(self, step); break;
    case ASYNC_TASK_QUEUED: task_queue(self, step); break;
    case ASYNC_TASK_START: task_start(self, step); break;
    case ASYNC_HANDLE_BEGIN: handle_begin(self, step); break;
    case ASYNC_HANDLE_END: wait_close(self, step, &thread->handle); break;
    default: break;
    }
}

IndexVec operations_follow(Trace *trace, Arena *scratch) {
    const AsyncEventTable *events = &trace->async_event;
    Follower self = {trace,
                     scratch,
                     events,
                     {trace, scratch},
                     ARENA_ARRAY(scratch, Thread, trace->thread.table.count),
                     ARENA_ARRAY(scratch, Process, trace->process.table.count),
                     .activity_indexes.arena = scratch,
                     .first_waits.arena = scratch,
                     .last_waits.arena = scratch,
                     .queued.arena = scratch};
    for (uint32_t row = 0; row < events->table.count; row++) {
        Process *process = &self.processes[trace->thread.upid[events->utid[row]]];
        process->has_wait_ends |= events->kind[row] == ASYNC_WAIT_END;
        process->has_continuation_ends |= events->kind[row] == ASYNC_CONTINUATION_END;
        process->gets_ready |= events->kind[row] == ASYNC_SERVER_READY;
        process->startup = NONE;
        process->has_activities |= events->activity[row] != STR_NULL;
    }
    for (uint32_t row = 0; row < events->table.count; row++) {
        uint32_t utid = events->utid[row], upid = trace->thread.upid[utid];
        Step step = {row, utid, upid, events->ts[row], &self.threads[utid], &self.processes[upid]};
        self.processes[upid].recording += events->kind[row] == ASYNC_RECORDING_START;
        if (step.thread->recording != step.process->recording + 1) /* what it did before a gap says nothing */
            *step.thread = (Thread){{NONE, NONE}, .run = NONE, NONE, NONE, step.process->recording + 1};
        step.activity = activity_of(&self, &step, events->kind[row]);
        step_take(&self, &step, events->kind[row]);
    }
    return self.enders;
}
