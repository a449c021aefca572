#include "analysis/dotnet/dotnet.h"

#include "analysis/dotnet/listener.h"

static const DotnetListener *const listeners[] = {
    &dotnet_process, &dotnet_modules,    &dotnet_methods,     &dotnet_samples,    &dotnet_gc,
    &dotnet_jit,     &dotnet_exceptions, &dotnet_allocations, &dotnet_contention, &dotnet_heap};

typedef struct {
    Dotnet dotnet;
    void *states[COUNT_OF(listeners)]; /* NULL for one that is not running */
} Analysis;

enum { MEMO_BITS = 6, CACHED_BYTES = 1024 };

/* A payload that was seen before, decoded. */
typedef struct {
    ClrEvent in;
    uint32_t size; /* 0 if there is none yet */
    uint8_t bytes[CACHED_BYTES];
} CachedPayload;

/* The way from one event type to one handler. */
typedef struct {
    ClrHandler *handle;
    void *state;
    bool notes_health;
    ClrEvent in;
    CachedPayload *cache; /* made on first use */
} Route;

static inline void route_call(const Route *route, ClrEvent *in, const Event *event) {
    if (UNLIKELY(event->utid == NONE)) return;
    in->event = event;
    in->upid = in->dotnet->trace->thread.upid[event->utid];
    route->handle(route->state, in);
}

static void route_bare(void *state, const Event *event) { route_call(state, &((Route *)state)->in, event); }

static void route_decoded(void *state, const Event *event) {
    Route *route = state;
    ClrEvent *in = &route->in;
    if (UNLIKELY(!clr_decode(in->plan, event_payload(event), &in->record)) && route->notes_health)
        health_note(in->dotnet->trace, in->dotnet->pass->source, HEALTH_BAD_PAYLOAD, 1, NULL);
    route_call(route, in, event);
}

/* A program that throws a lot does so from a few places, and writes the same long payloads again and again. Comparing
 * one with a copy is several times cheaper than finding the ends of its texts and hashing them. */
static void route_repeating(void *state, const Event *event) {
    Route *route = state;
    if (event->size < 16 || event->size > CACHED_BYTES) {
        route_decoded(state, event);
        return;
    }
    if (!route->cache) route->cache = ARENA_ARRAY(route->in.dotnet->arena, CachedPayload, 1 << MEMO_BITS);
    uint64_t ends = load_u64(event->payload) + 31 * load_u64(event->payload + event->size - 16) + event->size;
    CachedPayload *cached = &route->cache[ends * 0x9e3779b97f4a7c15u >> (64 - MEMO_BITS)];
    if (cached->size != event->size || memcmp(cached->bytes, event->payload, event->size) != 0) {
        cached->in = route->in;
        cached->size = 0;
        memcpy(cached->bytes, event->payload, event->size);
        if (!clr_decode(cached->in.plan, (Bytes){cached->bytes, event->size}, &cached->in.record)) {
            route_decoded(state, event);
            return;
        }
        clr_intern_all(cached->in.plan, cached->in.dotnet->trace, &cached->in.record);
        cached->size = event->size;
    }
    route_call(route, &cached->in, event);
}

static EventHandler *route_for(const ClrEvent *in) {
    if (clr_plan_is_empty(in->plan)) return route_bare;
    bool repeats = in->kind == CLR_THROW || (in->kind >= CLR_FILTER_START && in->kind <= CLR_CATCH_START);
    return repeats ? route_repeating : route_decoded;
}

static void dotnet_offer(void *self, uint32_t type) {
    Analysis *analysis = self;
    Dotnet *dotnet = &analysis->dotnet;
    ClrKind kind = clr_kind(dotnet->trace, type);
    for (size_t i = 0; i < COUNT_OF(listeners); i++) {
        if (!analysis->states[i] || !listeners[i]->handlers[kind]) continue;
        bool is_borrowed = listeners[i] == &dotnet_heap && dotnet_gc.handlers[kind]; /* which notes its damage */
        Route *route = ARENA_NEW(dotnet->arena, Route);
        *route = (Route){listeners[i]->handlers[kind],
                         analysis->states[i],
                         (dotnet->pass->parts & listeners[i]->owner) && !is_borrowed,
                         {dotnet, kind, clr_plan(dotnet->arena, dotnet->trace, type, kind)}};
        pass_subscribe(dotnet->pass, type, route_for(&route->in), route);
    }
}

static void dotnet_finish(void *self) {
    Analysis *analysis = self;
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        if (analysis->states[i] && listeners[i]->finish) listeners[i]->finish(analysis->states[i], &analysis->dotnet);
}

void dotnet_listen(Pass *pass) {
    Analysis *analysis = ARENA_NEW(pass->arena, Analysis);
    analysis->dotnet = (Dotnet){pass, pass->trace, pass->arena, {.arena = pass->arena}, {.arena = pass->arena}};
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        if (pass->parts & listeners[i]->needed_by)
            analysis->states[i] = arena_alloc(pass->arena, 1, MAX(listeners[i]->state_size, 1));
    pass_listen(pass, (Listener){analysis, dotnet_offer, dotnet_finish});
}
