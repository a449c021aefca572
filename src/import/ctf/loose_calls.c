/* Function entries and exits that do not say which thread they are of. If they can be one thread's, they nest as that.
 * If not, each exit closes an entry of its function alone, on its own core by choice, and each core has a track. */
#include <stdio.h>

#include "import/ctf/reader.h"

/* No thread moves from one core to another faster than this. */
enum { LEAST_MIGRATION_NS = 1000 };

typedef struct {
    IndexVec stack; /* names */
    const LooseCall *last;
    bool is_several, has_bare_exits;
} Caller;

typedef struct {
    Reader *reader;
    Arena *arena;
    VEC(Caller) callers; /* by thread */
    Map latest;          /* open entries, by thread, core and name; and with no core */
    struct {
        uint32_t on_core, on_any; /* the entry that was the latest before it */
        uint32_t slice;           /* NONE once it is closed */
    } * entries;                  /* by call */
} CallMatcher;

static uint32_t *count_of(Map *counts, uint32_t utid, Str name) {
    uint32_t *count = map_at(counts, utid, name);
    if (*count == NONE) *count = 0;
    return count;
}

/* A thread may jump out of functions, but then it does not return from them later. */
static void callers_classify(CallMatcher *matcher) {
    const Reader *reader = matcher->reader;
    Map open = {matcher->arena}, left = {matcher->arena};
    for (const LooseCall *call = reader->loose_calls.at; call < reader->loose_calls.at + reader->loose_calls.count;
         call++) {
        Caller *caller = VEC_AT(matcher->arena, &matcher->callers, call->utid);
        const LooseCall *last = caller->last;
        caller->last = call;
        if (!call->name) {
            caller->has_bare_exits = true;
            caller->is_several |= last && last->cpu != call->cpu && call->ts - last->ts < LEAST_MIGRATION_NS;
        } else if (!call->is_exit) {
            *VEC_ADD(matcher->arena, &caller->stack) = call->name;
            ++*count_of(&open, call->utid, call->name);
        } else if (*count_of(&open, call->utid, call->name) == 0) {
            caller->is_several |= map_get(&left, call->utid, call->name) != NONE;
        } else {
            for (Str name = STR_NULL; name != call->name;) {
                name = caller->stack.at[--caller->stack.count];
                --*count_of(&open, call->utid, name);
                if (name != call->name) *map_at(&left, call->utid, name) = true;
            }
        }
    }
}

static uint32_t track_of(const CallMatcher *matcher, const LooseCall *call, bool of_core) {
    Trace *trace = matcher->reader->trace;
    char name[32] = "Functions";
    if (of_core && call->cpu != NULL_U16) snprintf(name, sizeof name, "Functions on CPU %u", call->cpu);
    return slices_track(matcher->reader->pass->slices, trace->thread.upid[call->utid], call->utid,
                        trace_intern(trace, name));
}

static uint32_t *latest_at(CallMatcher *matcher, const LooseCall *call, bool on_core) {
    Str name = matcher->callers.at[call->utid].has_bare_exits ? STR_NULL : call->name;
    return map_at(&matcher->latest, call->utid, pair_key(on_core ? call->cpu : NONE, name));
}

/* The index of the latest entry that is still open, or NONE. */
static uint32_t entry_find(CallMatcher *matcher, const LooseCall *call, bool on_core) {
    uint32_t *latest = latest_at(matcher, call, on_core);
    while (*latest != NONE && matcher->entries[*latest].slice == NONE)
        *latest = on_core ? matcher->entries[*latest].on_core : matcher->entries[*latest].on_any;
    return *latest;
}

static void call_of_several_take(CallMatcher *matcher, uint32_t index, SliceLabel label) {
    Pass *pass = matcher->reader->pass;
    const LooseCall *call = &matcher->reader->loose_calls.at[index];
    uint32_t on_core = entry_find(matcher, call, true), on_any = entry_find(matcher, call, false),
             entry = on_core != NONE ? on_core : on_any;
    if (!call->is_exit) {
        matcher->entries[index].on_core = on_core;
        matcher->entries[index].on_any = on_any;
        matcher->entries[index].slice = slices_begin(pass->slices, track_of(matcher, call, true), call->ts, label);
        *latest_at(matcher, call, true) = index;
        *latest_at(matcher, call, false) = index;
    } else if (entry == NONE) {
        slices_stray_end(pass->slices, track_of(matcher, call, true), call->ts);
    } else {
        slices_close(pass->slices, matcher->entries[entry].slice, call->ts);
        pass_mark_if_lost(pass, matcher->entries[entry].slice);
        matcher->entries[entry].slice = NONE;
    }
}

void loose_calls_pair(Reader *reader) {
    if (reader->loose_calls.count == 0) return;
    Pass *pass = reader->pass;
    Arena *arena = arena_new(reader->arena);
    CallMatcher matcher = {reader, arena, .latest.arena = arena};
    matcher.entries = arena_resize(arena, NULL, reader->loose_calls.count, sizeof *matcher.entries);
    callers_classify(&matcher);
    Str category = trace_intern(reader->trace, "method");
    for (uint32_t i = 0; i < reader->loose_calls.count; i++) {
        const LooseCall *call = &reader->loose_calls.at[i];
        SliceLabel label = {category, call->name, NONE};
        if (matcher.callers.at[call->utid].is_several)
            call_of_several_take(&matcher, i, label);
        else if (call->is_exit)
            pass_mark_if_lost(pass, slices_end(pass->slices, track_of(&matcher, call, false), call->ts, call->name));
        else
            slices_begin(pass->slices, track_of(&matcher, call, false), call->ts, label);
    }
    arena_free(arena);
}
