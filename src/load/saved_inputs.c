#include "load/saved_inputs.h"

#include "analysis/pairs.h"
#include "import/saved/saved.h"
#include "model/append.h"

typedef struct {
    Trace *trace;
    const Blob *blob;
} Opening;

static Status whole_open(void *argument) {
    const Opening *opening = argument;
    saved_require(saved_open(opening->trace, opening->blob), PARTS_READ);
    return STATUS_OK;
}

/* The events of a recording, which are among the rows from `first_event` on, stand in for its reader. */
static void pairs_make(SliceBuilder *slices, uint32_t recording, uint32_t first_event, const ReadOptions *options) {
    Trace *trace = slices->trace;
    Pass *pass = pass_new(arena_new(slices->arena), trace, slices->source = recording, PART(SLICES), options, slices);
    pairs_listen(pass);
    for (uint32_t type = 0; type < trace->event_type.table.count; type++) {
        EventTypeKey key = events_type_key(trace, type);
        if (recording_of(trace, key.source) == recording) pass_add_type(pass, &key);
    }
    for (uint32_t row = 0; row < trace->gap.table.count; row++)
        pass_gap(pass, trace->gap.utid[row], trace->gap.ts[row]);
    for (uint32_t row = first_event; row < trace->event.table.count; row++) {
        if (!pass_wants_type(pass, trace->event.type_id[row])) continue;
        Event event = events_recall(trace, row);
        pass_deliver(pass, &event, 1);
    }
    pass_finish(pass);
    slices->source = NONE;
    arena_free(pass->arena);
}

Status saved_input_add(SliceBuilder *slices, const Blob *blob, const ReadOptions *options, Error *error) {
    Trace *trace = slices->trace;
    Opening opening = {trace_new(arena_new(trace->arena)), blob};
    opening.trace->jobs = trace->jobs;
    Status status = guard_call(error, whole_open, &opening);
    if (status == STATUS_MEMORY) guard_raise(status, arena_copy(slices->arena, bytes_of(error->message)));
    if (status != STATUS_OK) return status;
    uint32_t source = trace->source.table.count, first_event = trace->event.table.count;
    trace_append(slices, opening.trace);
    blob_release(blob, 0, blob->bytes.size);
    for (; source < trace->source.table.count && options->pairs.count > 0; source += recording_size(trace, source))
        pairs_make(slices, source, first_event, options);
    return STATUS_OK;
}
