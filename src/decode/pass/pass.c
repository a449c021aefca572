#include "decode/pass/pass.h"

#include "base/units.h"
#include "decode/pass/truncated_stacks.h"
#include "model/threads.h"

Pass *pass_new(Arena *arena, Trace *trace, uint32_t source, Parts parts, const ReadOptions *options,
               SliceBuilder *slices) {
    Pass *pass = ARENA_NEW(arena, Pass);
    *pass = (Pass){arena, trace, source, 1, &trace->blobs.at[source], parts, options, .slices = slices};
    stacks_init(&pass->stacks, arena, trace);
    pass->stacks.marks_returns = !options->skips_debug_info;
    symbolizer_init(&pass->symbolizer,
                    (SymbolSearch){arena, trace, source, &options->symbols, options->skips_debug_info,
                                   .keeps_outcomes = parts & PART(STACKS)});
    code_ranges_init(&pass->code, &pass->symbolizer);
    return pass;
}

void pass_listen(Pass *pass, Listener listener) { *VEC_ADD(pass->arena, &pass->listeners) = listener; }

void pass_subscribe(Pass *pass, uint32_t type, EventHandler *handle, void *state) {
    Subscription **last = &pass->subscriptions.at[type];
    while (*last) last = &(*last)->next;
    *last = ARENA_NEW(pass->arena, Subscription);
    **last = (Subscription){handle, state};
}

uint32_t pass_add_type(Pass *pass, const EventTypeKey *key) {
    uint32_t type = events_add_type(pass->trace, key);
    bool *offered = VEC_AT(pass->arena, &pass->offered, type);
    if (*offered) return type;
    *offered = true;
    *VEC_AT(pass->arena, &pass->subscriptions, type) = NULL;
    for (size_t i = 0; i < pass->listeners.count; i++) pass->listeners.at[i].offer(pass->listeners.at[i].self, type);
    return type;
}

bool pass_wants_type(const Pass *pass, uint32_t type) {
    return (pass->parts & PART(EVENTS)) || (type < pass->subscriptions.count && pass->subscriptions.at[type]);
}

void pass_deliver(Pass *pass, const Event *events, size_t count) {
    if (pass->parts & PART(EVENTS)) events_record(pass->trace, events, count);
    Subscription *const *subscriptions = pass->subscriptions.at;
    for (size_t i = 0; i < count; i++)
        for (const Subscription *to = subscriptions[events[i].type]; to; to = to->next)
            to->handle(to->state, &events[i]);
}

void pass_note_in(const Pass *pass, uint32_t source, HealthKind kind, int64_t count, const char *detail) {
    if (pass->parts & PART(BASE)) health_note(pass->trace, source, kind, count, detail);
}

void pass_note(Pass *pass, HealthKind kind, int64_t count, const char *detail) {
    pass_note_in(pass, pass->source, kind, count, detail);
}

void pass_note_damage(const Pass *pass, uint32_t source, int64_t offset) {
    bool is_first =
        (pass->parts & PART(BASE)) && offset != NULL_INT && health_count(pass->trace, source, HEALTH_DAMAGED) == 0;
    pass_note_in(pass, source, HEALTH_DAMAGED, 1,
                 is_first ? text_format(pass->arena, "the first is at byte %s", label_count(offset).text) : NULL);
}

void pass_advance(const Pass *pass, const uint8_t *from, const uint8_t *to) {
    blob_release_bytes(pass->blob, from, to);
    progress_report(&pass->options->progress, "reading", (uint64_t)(to - pass->blob->bytes.at),
                    pass->blob->inflow ? 0 : pass->blob->bytes.size);
}

void pass_set_totals(Pass *pass, Span seen, int64_t record_count) {
    pass_set_bounds(pass, seen);
    if (pass->parts & PART(BASE)) pass->trace->source.event_count[pass->source] = record_count;
}

void pass_mark_gap(Pass *pass, uint32_t utid, int64_t from_ts) {
    IntVec *gaps = VEC_AT(pass->arena, &pass->gaps, utid);
    *VEC_ADD(pass->arena, gaps) = from_ts;
    if (!(pass->parts & PART(EVENTS))) return;
    uint32_t row = gap_add(&pass->trace->gap);
    pass->trace->gap.ts[row] = from_ts;
    pass->trace->gap.utid[row] = utid;
}

void pass_note_loss(Pass *pass, uint32_t utid, int64_t from_ts, int64_t to_ts, int64_t count) {
    if (utid != NONE) pass_mark_gap(pass, utid, from_ts);
    if (!(pass->parts & PART(BASE))) return;
    LossTable *losses = &pass->trace->loss;
    uint32_t row = health_add_loss(pass->trace, pass->source, from_ts, to_ts);
    losses->utid[row] = utid;
    losses->count[row] = count;
    pass_note(pass, HEALTH_EVENTS_LOST, count, NULL);
}

bool pass_lost_between(const Pass *pass, uint32_t utid, int64_t from_ts, int64_t to_ts) {
    if (LIKELY(utid >= pass->gaps.count)) return false;
    const IntVec *gaps = &pass->gaps.at[utid];
    size_t first = sort_lower_bound(gaps->at, gaps->count, from_ts);
    return first < gaps->count && gaps->at[first] < to_ts;
}

void pass_mark_if_lost(Pass *pass, uint32_t slice) {
    SliceTable *slices = &pass->trace->slice;
    if (slice != NONE && pass_lost_between(pass, pass->trace->track.utid[slices->track_id[slice]], slices->ts[slice],
                                           slices->ts[slice] + slices->dur[slice]))
        slices->repaired[slice] = true;
}

void pass_set_bounds(Pass *pass, Span seen) {
    if (!(pass->parts & PART(BASE))) return;
    if (seen.start_ts <= seen.end_ts) {
        int64_t *wall_ts = &pass->trace->source.wall_start_ts[pass->source];
        if (*wall_ts != NULL_INT) *wall_ts += seen.start_ts - pass->trace->source.start_ts[pass->source];
        pass->trace->source.start_ts[pass->source] = seen.start_ts;
        pass->trace->source.end_ts[pass->source] = seen.end_ts;
    }
    threads_settle(pass->trace, pass->source);
}

void pass_release(const Pass *pass) {
    for (uint32_t i = 0; i < pass->source_count; i++) blob_release(&pass->blob[i], 0, pass->blob[i].bytes.size);
}

static void listeners_finish(Pass *pass) {
    for (size_t i = 0; i < pass->listeners.count; i++)
        if (pass->listeners.at[i].finish) pass->listeners.at[i].finish(pass->listeners.at[i].self);
    pass->listeners.count = 0;
}

void pass_name_stacks(Pass *pass, FrameNamer *name, void *context) {
    listeners_finish(pass);
    if (pass->stacks.raw.count > 0) stacks_finish(&pass->stacks, name, context, pass->cut_stack_root);
    pass->stacks.raw.count = 0;
}

void pass_finish(Pass *pass) {
    listeners_finish(pass);
    if (pass->stacks.raw.count > 0) code_ranges_finish(&pass->code);
    pass_name_stacks(pass, code_ranges_name, &pass->code);
    cut_stacks_count(pass);
    if (pass->parts & PART(STACKS))
        health_note(pass->trace, pass->source, HEALTH_UNNAMED_FRAMES, pass->code.unnamed + pass->symbolizer.unnamed,
                    NULL);
    pass_release(pass);
}
