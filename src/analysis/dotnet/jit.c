/* Compilations. A load of jitted code closes its thread's newest open start; a start that no load closes has failed. */
#include "analysis/dotnet/listener.h"

enum { FLAG_JITTED = 8, TIER_SHIFT = 7, TIER_OSR = 5 };

static const char *const tiers[] = {"Unknown",
                                    "MinOptJitted",
                                    "Optimized",
                                    "QuickJitted",
                                    "OptimizedTier1",
                                    "OptimizedTier1OSR",
                                    "QuickJittedInstrumented",
                                    "OptimizedTier1Instrumented"};

typedef struct {
    int64_t ts, nested_dur;
    ClrMethod method;
} Compilation;

typedef VEC(Compilation) CompilationVec;

typedef struct {
    VEC(CompilationVec) open; /* by thread */
    IntVec module_ids;        /* of the rows added, whose names may come later */
} State;

static void on_start(void *self, const ClrEvent *in) {
    State *state = self;
    CompilationVec *open = VEC_AT(in->dotnet->arena, &state->open, in->event->utid);
    *VEC_ADD(in->dotnet->arena, open) = (Compilation){in->event->ts, 0, in->record.method};
}

/* Where the trace does not tell threads apart, the open starts are of several, and only ids can pair them. */
static const Compilation *compilation_close_by_id(CompilationVec *open, int64_t id) {
    enum { MOST_AT_ONCE = 256 };
    Compilation *last = &open->at[--open->count];
    for (size_t back = 1; back <= MIN(open->count, MOST_AT_ONCE) && last->method.id != id; back++) {
        Compilation *found = last - back, copy = *found;
        if (copy.method.id != id) continue;
        memmove(found, found + 1, back * sizeof *found);
        *last = copy;
    }
    return last;
}

static const Compilation *compilation_close(CompilationVec *open, const ClrEvent *in) {
    if (open->count == 0) return NULL;
    bool is_one_thread = clr_thread_is_known(in->dotnet->trace, in->event->utid);
    const Compilation *start =
        is_one_thread ? &open->at[--open->count] : compilation_close_by_id(open, in->record.method.id);
    /* Ids are not compared as a rule, since they can differ for generic code; but across a loss they are all there is.
     */
    if (start->method.id != in->record.method.id &&
        pass_lost_between(in->dotnet->pass, in->event->utid, start->ts, in->event->ts)) {
        open->count = 0;
        return NULL;
    }
    if (open->count > 0 && is_one_thread) open->at[open->count - 1].nested_dur += MAX(in->event->ts - start->ts, 0);
    return start;
}

static void on_load(void *self, const ClrEvent *in) {
    State *state = self;
    const ClrMethod *method = &in->record.method;
    if (!(int_or(method->flags, 0) & FLAG_JITTED)) return;
    Dotnet *dotnet = in->dotnet;
    const Compilation *start = compilation_close(VEC_AT(dotnet->arena, &state->open, in->event->utid), in);
    JitTable *jit = &dotnet->trace->jit;
    uint32_t row = jit_add(jit);
    int64_t tier = method->flags >> TIER_SHIFT & 7;
    jit->ts[row] = start ? start->ts : in->event->ts;
    jit->utid[row] = in->event->utid;
    jit->method[row] = dotnet_method_name(dotnet, method);
    jit->tier[row] = dotnet_enum_name(dotnet, tiers, COUNT_OF(tiers), tier);
    jit->background[row] = int_or(method->rejit_id, 0) != 0 && tier != TIER_OSR;
    jit->native_size[row] = method->size;
    *VEC_ADD(dotnet->arena, &state->module_ids) = method->module_id;
    if (!start) return;
    if (!jit->method[row]) jit->method[row] = dotnet_method_name(dotnet, &start->method);
    jit->dur[row] = in->event->ts - start->ts;
    jit->self_dur[row] = jit->dur[row] - start->nested_dur;
    jit->il_size[row] = start->method.il_size;
}

static void finish(void *self, Dotnet *dotnet) {
    const State *state = self;
    JitTable *jit = &dotnet->trace->jit;
    for (size_t i = 0, row = jit->table.count - state->module_ids.count; i < state->module_ids.count; i++, row++)
        jit->module[row] =
            dotnet_module_name(dotnet, thread_process(dotnet->trace, jit->utid[row]), state->module_ids.at[i]);
}

const DotnetListener dotnet_jit = {
    PART(JIT), PART(JIT), sizeof(State), {[CLR_JIT_START] = on_start, [CLR_METHOD_LOAD] = on_load}, finish};
