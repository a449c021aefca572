#include "analysis/dotnet/dotnet.h"

#include "analysis/dotnet/part.h"

static const DotnetPart *const parts[] = {&dotnet_process,    &dotnet_modules,     &dotnet_methods,
                                          &dotnet_samples,    &dotnet_gc,          &dotnet_jit,
                                          &dotnet_exceptions, &dotnet_allocations, &dotnet_contention};

typedef struct {
    Dotnet dotnet;
    void *states[COUNT_OF(parts)]; /* NULL for a part that is not running */
} Analysis;

/* The way from one event type to one handler. */
typedef struct {
    ClrHandler *handle;
    void *state;
    bool notes_health;
    ClrEvent in;
} Route;

static void route_event(void *state, const Event *event) {
    Route *route = state;
    ClrEvent *in = &route->in;
    Trace *trace = in->dotnet->trace;
    if (UNLIKELY(event->utid == NONE)) return;
    if (UNLIKELY(!clr_decode(in->plan, event_payload(event), &in->record)) && route->notes_health)
        health_note(trace, in->dotnet->pass->source, HEALTH_BAD_PAYLOAD, 1, NULL);
    in->event = event;
    in->upid = trace->thread.upid[event->utid];
    route->handle(route->state, in);
}

static void dotnet_offer(void *self, uint32_t type) {
    Analysis *analysis = self;
    Dotnet *dotnet = &analysis->dotnet;
    ClrKind kind = clr_kind(dotnet->trace, type);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!analysis->states[i] || !parts[i]->handlers[kind]) continue;
        Route *route = ARENA_NEW(dotnet->arena, Route);
        *route = (Route){parts[i]->handlers[kind],
                         analysis->states[i],
                         dotnet->pass->parts & parts[i]->owner,
                         {dotnet, kind, clr_plan(dotnet->arena, dotnet->trace, type, kind)}};
        pass_subscribe(dotnet->pass, type, route_event, route);
    }
}

static void dotnet_finish(void *self) {
    Analysis *analysis = self;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (analysis->states[i] && parts[i]->finish) parts[i]->finish(analysis->states[i], &analysis->dotnet);
}

void dotnet_listen(Pass *pass) {
    Analysis *analysis = ARENA_NEW(pass->arena, Analysis);
    analysis->dotnet = (Dotnet){pass, pass->trace, pass->arena, {.arena = pass->arena}, {.arena = pass->arena}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (pass->parts & parts[i]->needed_by)
            analysis->states[i] = arena_alloc(pass->arena, 1, MAX(parts[i]->state_size, 1));
    pass_listen(pass, (Listener){analysis, dotnet_offer, dotnet_finish});
}

Str dotnet_enum_name(Dotnet *dotnet, const char *const *names, size_t count, int64_t value) {
    if (value == NULL_INT) return STR_NULL;
    if ((uint64_t)value < count && names[value]) return trace_intern(dotnet->trace, names[value]);
    dotnet->text.size = 0;
    text_add_int(&dotnet->text, value);
    return strings_add(&dotnet->trace->strings, text_bytes(&dotnet->text));
}
