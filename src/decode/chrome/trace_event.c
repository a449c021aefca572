#include "decode/chrome/trace_event.h"

#include "model/async.h"
#include "model/flows.h"

uint32_t trace_event_track(SliceBuilder *builder, uint32_t utid) {
    return slices_track(builder, builder->trace->thread.upid[utid], utid, trace_intern(builder->trace, "Slices"));
}

/* An id counts within its category, and for the older phases within its name. */
static uint64_t id_of(const TraceEvent *event, bool with_name) {
    return id_combine(id_combine(event->id, event->id_is_local ? event->upid : NONE),
                      pair_key(event->label.category, with_name ? event->label.name : NONE));
}

static void async_take(SliceBuilder *builder, const TraceEvent *event, AsyncPhase phase, bool is_legacy) {
    uint32_t utid = builder->trace->track.utid[event->track];
    async_add(builder, (AsyncEdge){event->ts, id_of(event, is_legacy), event->upid, event->label, phase, utid});
}

static void flow_take(SliceBuilder *builder, const TraceEvent *event, uint8_t roles) {
    flows_add(builder, (FlowPoint){event->ts, id_of(event, true), event->flow_slice_plus_1 - 1, event->track, roles});
}

static uint32_t instant_take(SliceBuilder *builder, const TraceEvent *event) {
    bool of_thread = event->scope != 'p' && event->scope != 'g';
    return edges_instant(builder,
                         of_thread ? event->track
                                   : slices_track(builder, event->upid, NONE, trace_intern(builder->trace, "Instants")),
                         event->ts, event->label);
}

uint32_t trace_event_take(SliceBuilder *builder, const TraceEvent *event) {
    uint32_t slice = NONE;
    switch (event->phase) {
    case 'B': slice = edges_begin(builder, event->track, event->ts, event->label); break;
    case 'E': edges_end(builder, event->track, event->ts, event->label.name, event->label.arg_set); break;
    case 'X':
        slice = event->dur < 0 ? slices_endless(builder, event->track, event->ts, event->label)
                               : slices_complete(builder, event->track, event->ts, event->dur, event->label);
        break;
    case 'i':
    case 'I':
    case 'R': slice = instant_take(builder, event); break;
    case 'b':
    case 'S': async_take(builder, event, ASYNC_BEGIN, event->phase == 'S'); break;
    case 'e':
    case 'F': async_take(builder, event, ASYNC_END, event->phase == 'F'); break;
    case 'n':
    case 'T':
    case 'p': async_take(builder, event, ASYNC_INSTANT, event->phase != 'n'); break;
    case 's': flow_take(builder, event, FLOW_LEAVES); break;
    case 't': flow_take(builder, event, FLOW_ARRIVES | FLOW_LEAVES); break;
    case 'f':
        flow_take(builder, event, FLOW_ARRIVES | FLOW_ENDS | (event->binds_to_enclosing ? 0 : FLOW_AT_NEXT));
        break;
    default: break;
    }
    if (event->flow_roles && slice != NONE)
        flows_add(builder, (FlowPoint){event->ts, event->bind_id, slice, NONE, event->flow_roles});
    return slice;
}
