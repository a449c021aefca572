#include "load/saved_inputs.h"

#include "analysis/pairs.h"
#include "import/saved/saved.h"
#include "model/append.h"

typedef struct {
    Trace *trace;
    const Blob *blob;
} SavedInput;

static Status whole_open(void *argument) {
    const SavedInput *input = argument;
    saved_require(saved_open(input->trace, input->blob), PARTS_READ);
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
        pass_mark_gap(pass, trace->gap.utid[row], trace->gap.ts[row]);
    for (uint32_t row = first_event; row < trace->event.table.count; row++) {
        if (!pass_wants_type(pass, trace->event.type_id[row])) continue;
        Event event = events_recall(trace, row);
        pass_deliver(pass, &event, 1);
    }
    pass_finish(pass);
    slices->source = NONE;
    arena_free(pass->arena);
}

/* What was noted of names is noted anew for a source whose code is looked up again. */
static void symbol_notes_forget(Trace *trace) {
    static const HealthKind kinds[] = {HEALTH_MISSING_BINARY, HEALTH_STRIPPED_BINARY, HEALTH_UNNAMED_FRAMES};
    for (uint32_t row = 0; row < trace->location.table.count; row++) {
        Location location = locations_get(trace, row);
        for (size_t i = 0;
             i < COUNT_OF(kinds) && !location.function && location.symbols.address_kind != ADDRESS_UNKNOWN; i++)
            if (kinds[i] != HEALTH_UNNAMED_FRAMES || location.symbols.address_kind == ADDRESS_IN_PERF_MAP)
                health_forget(trace, location.symbols.source, kinds[i]);
    }
}

static Location location_name(void *symbolizers, Location location) {
    return symbolizer_name((Symbolizer *)symbolizers + location.symbols.source, location);
}

static void trace_append_named(SliceBuilder *slices, Trace *from, const ReadOptions *options) {
    Trace *trace = slices->trace;
    Arena *arena = arena_new(slices->arena);
    uint32_t first = trace->source.table.count, end = first + from->source.table.count;
    Symbolizer *symbolizers = ARENA_ARRAY(arena, Symbolizer, end);
    for (uint32_t source = first; source < end; source++)
        symbolizer_init(&symbolizers[source], (SymbolSearch){arena, trace, source, &options->symbols,
                                                             options->skips_debug_info, true, TRACED_BEFORE_SAVING});
    symbol_notes_forget(from);
    trace_append(slices, from, (LocationNamer){symbolizers, location_name});
    for (uint32_t source = first; source < end; source++)
        health_note(trace, source, HEALTH_UNNAMED_FRAMES, symbolizers[source].unnamed, NULL);
    arena_free(arena);
}

Status saved_input_add(SliceBuilder *slices, const Blob *blob, const ReadOptions *options, Error *error) {
    Trace *trace = slices->trace;
    SavedInput input = {trace_new(arena_new(trace->arena)), blob};
    input.trace->jobs = trace->jobs;
    Status status = guard_call(error, whole_open, &input);
    if (status == STATUS_MEMORY) guard_raise(status, arena_copy(slices->arena, bytes_of(error->message)));
    if (status != STATUS_OK) return status;
    uint32_t source = trace->source.table.count, first_event = trace->event.table.count;
    if (options->symbols.is_given)
        trace_append_named(slices, input.trace, options);
    else
        trace_append(slices, input.trace, (LocationNamer){0});
    blob_release(blob, 0, blob->bytes.size);
    for (; source < trace->source.table.count && options->pairs.count > 0; source += recording_size(trace, source))
        pairs_make(slices, source, first_event, options);
    return STATUS_OK;
}
