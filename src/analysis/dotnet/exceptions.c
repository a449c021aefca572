/* Throws, and the blocks that ran for them. These events do not always pair: a catch block that is left by a throw gets
 * no stop, nor does its exception, and a bare `throw;` shows only as another handler. So whatever may be a block's last
 * sign ends it for now, and a later stop corrects that. */
#include "analysis/dotnet/listener.h"

/* Deeper than real nesting goes. The oldest are dropped: they were left by a throw, and will not be heard of again. */
enum { MOST_OPEN = 32 };

typedef struct {
    uint32_t exception; /* NONE if its throw is not in the trace */
    uint32_t handler;   /* the block that is running, or NONE */
} OpenException;

typedef struct {
    OpenException open[MOST_OPEN]; /* a ring */
    uint32_t top, depth;
    int64_t last_ts;
} Thread;

typedef VEC(Thread *) ThreadVec;

typedef struct {
    ThreadVec threads;
    VEC(ThreadVec) cores;   /* by a row that stands for many threads, and then by core */
    VEC(bool) has_handlers; /* by process */
    size_t throws;
    VEC(Str) methods; /* by how the runtime spells them */
} State;

/* With no tids, a core stands for the thread that threw on it. A handler on a core with no throw has moved there. */
static Thread **thread_of_core(State *state, const ClrEvent *in) {
    ThreadVec *cores = VEC_AT(in->dotnet->arena, &state->cores, in->event->utid);
    Thread **own = VEC_AT(in->dotnet->arena, cores, in->event->cpu == NULL_U16 ? 0 : in->event->cpu), **found = NULL;
    if (in->kind == CLR_THROW || (*own && (*own)->depth > 0)) return own;
    for (Thread **other = cores->at; other < cores->at + cores->count; other++)
        if (*other && (*other)->depth > 0 && (!found || (*other)->last_ts > (*found)->last_ts)) found = other;
    return found ? found : own;
}

static inline Thread *thread_of(State *state, const ClrEvent *in) {
    Thread **slot = LIKELY(clr_thread_is_known(in->dotnet->trace, in->event->utid))
                        ? VEC_AT(in->dotnet->arena, &state->threads, in->event->utid)
                        : thread_of_core(state, in);
    if (!*slot) *slot = ARENA_NEW(in->dotnet->arena, Thread);
    Thread *thread = *slot;
    if (in->dotnet->pass->gaps.count &&
        pass_lost_between(in->dotnet->pass, in->event->utid, thread->last_ts, in->event->ts))
        thread->depth = 0;
    thread->last_ts = in->event->ts;
    return thread;
}

static OpenException *thread_push(Thread *thread, uint32_t exception) {
    thread->top = (thread->top + 1) % MOST_OPEN;
    thread->depth = MIN(thread->depth + 1, MOST_OPEN);
    thread->open[thread->top] = (OpenException){exception, NONE};
    return &thread->open[thread->top];
}

static void thread_pop(Thread *thread) {
    thread->top = (thread->top + MOST_OPEN - 1) % MOST_OPEN;
    thread->depth--;
}

/* Extends the exception, and the block that is running for it, to `ts`. */
static inline void open_extend(Trace *trace, const OpenException *open, int64_t ts) {
    if (open->exception != NONE) trace->exception.dur[open->exception] = ts - trace->exception.ts[open->exception];
    if (open->handler != NONE)
        trace->exception_handler.dur[open->handler] = ts - trace->exception_handler.ts[open->handler];
}

static void on_throw(void *self, const ClrEvent *in) {
    enum { FLAG_NESTED = 2 };
    State *state = self;
    Trace *trace = in->dotnet->trace;
    Thread *thread = thread_of(state, in);
    if (!(int_or(in->record.exception.flags, 0) & FLAG_NESTED)) thread->depth = 0;
    if (thread->depth > 0 && thread->open[thread->top].handler != NONE)
        open_extend(trace, &thread->open[thread->top], in->event->ts);
    ExceptionTable *exceptions = &trace->exception;
    uint32_t row = exception_add(exceptions);
    exceptions->ts[row] = in->event->ts;
    exceptions->utid[row] = in->event->utid;
    exceptions->type[row] = clr_intern(trace, in->record.exception.type);
    exceptions->message[row] = clr_intern(trace, in->record.exception.message);
    exceptions->stack_id[row] = in->event->stack;
    thread_push(thread, row);
    state->throws++;
}

/* `Namespace.Type.Method(args)` from `void [Assembly] Namespace.Type::Method(args)`. */
static Str method_name(State *state, Dotnet *dotnet, Str spelled) {
    Str *name = VEC_AT(dotnet->arena, &state->methods, spelled);
    if (LIKELY(*name)) return *name;
    const char *text = trace_text(dotnet->trace, spelled), *colons = strstr(text, "::"), *start = text;
    *name = spelled;
    if (!colons) return spelled;
    for (const char *at = text; (at = strstr(at, "] ")) && at < colons; at += 2) start = at + 2;
    dotnet->text.size = 0;
    text_addf(&dotnet->text, "%.*s.%s", (int)(colons - start), start, colons + 2);
    *name = strings_add(&dotnet->trace->strings, text_bytes(&dotnet->text));
    return *name;
}

static void on_handler_start(void *self, const ClrEvent *in) {
    State *state = self;
    Trace *trace = in->dotnet->trace;
    Thread *thread = thread_of(state, in);
    OpenException *open = thread->depth > 0 ? &thread->open[thread->top] : thread_push(thread, NONE);
    open_extend(trace, open, in->event->ts);
    *VEC_AT(in->dotnet->arena, &state->has_handlers, in->upid) = true;
    ExceptionHandlerTable *handlers = &trace->exception_handler;
    uint32_t row = open->handler = exception_handler_add(handlers);
    handlers->exception_id[row] = open->exception;
    handlers->ts[row] = in->event->ts;
    handlers->kind[row] = (uint8_t)(HANDLER_FILTER + (in->kind - CLR_FILTER_START));
    handlers->method[row] = method_name(state, in->dotnet, clr_intern(trace, in->record.handler.method));
    if (in->kind != CLR_CATCH_START || open->exception == NONE || trace->exception.caught[open->exception] == true)
        return;
    trace->exception.caught[open->exception] = true;
    trace->exception.dispatch_dur[open->exception] = trace->exception.dur[open->exception];
}

/* An exception that escapes a filter is swallowed with no event, so the block that ends may be an outer one's. */
static void on_handler_end(void *self, const ClrEvent *in) {
    Trace *trace = in->dotnet->trace;
    Thread *thread = thread_of(self, in);
    for (uint32_t inner = 0; inner < thread->depth; inner++) {
        OpenException *open = &thread->open[(thread->top + MOST_OPEN - inner) % MOST_OPEN];
        if (open->handler == NONE || trace->exception_handler.kind[open->handler] != in->kind - CLR_FILTER_END)
            continue;
        open_extend(trace, open, in->event->ts);
        open->handler = NONE;
        while (inner-- > 0) thread_pop(thread);
        return;
    }
}

static void on_throw_end(void *self, const ClrEvent *in) {
    Thread *thread = thread_of(self, in);
    if (thread->depth == 0) return;
    open_extend(in->dotnet->trace, &thread->open[thread->top], in->event->ts);
    thread_pop(thread);
}

/* .NET Framework has no handler events, and then their absence says nothing. Nor does it where events or tids are
 * missing. */
static void finish(void *self, Dotnet *dotnet) {
    State *state = self;
    ExceptionTable *exceptions = &dotnet->trace->exception;
    bool cut = health_count(dotnet->trace, dotnet->pass->source, HEALTH_TRUNCATED) > 0;
    for (size_t row = exceptions->table.count - state->throws; row < exceptions->table.count; row++) {
        if (exceptions->caught[row] != NULL_U8) continue;
        uint32_t upid = thread_process(dotnet->trace, exceptions->utid[row]);
        if (*VEC_AT(dotnet->arena, &state->has_handlers, upid) && !cut &&
            clr_thread_is_known(dotnet->trace, exceptions->utid[row]) &&
            !pass_lost_between(dotnet->pass, exceptions->utid[row], exceptions->ts[row], INT64_MAX))
            exceptions->caught[row] = false;
    }
}

const DotnetListener dotnet_exceptions = {PART(EXCEPTIONS),
                                          PART(EXCEPTIONS),
                                          sizeof(State),
                                          {[CLR_THROW] = on_throw,
                                           [CLR_THROW_END] = on_throw_end,
                                           [CLR_FILTER_START] = on_handler_start,
                                           [CLR_FINALLY_START] = on_handler_start,
                                           [CLR_CATCH_START] = on_handler_start,
                                           [CLR_FILTER_END] = on_handler_end,
                                           [CLR_FINALLY_END] = on_handler_end,
                                           [CLR_CATCH_END] = on_handler_end},
                                          finish};
