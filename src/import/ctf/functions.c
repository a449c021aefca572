/* Function traces from `-finstrument-functions`. */
#include "import/ctf/reader.h"
#include "model/threads.h"

static Str function_name(Reader *reader, uint32_t upid, int64_t ts, uint64_t address) {
    Trace *trace = reader->trace;
    uint32_t *name = map_at(&reader->function_names, upid, address);
    if (*name != NONE) return *name;
    uint32_t image = image_at(reader, upid, ts, address);
    Location location = {.address = address};
    if (image != NONE) {
        const ModuleTable *modules = &trace->module;
        SymbolFile file = {ADDRESS_OF_CALL, reader->pass->source, modules->path[image], modules->build_id[image]};
        location = (Location){modules->name[image], address - (uint64_t)modules->base[image],
                              modules->name[image] != STR_NULL, .symbols = file};
        reader->pass->symbolizer.search.is_quiet = !(reader->pass->parts & PART(SLICES)); /* only they show the names */
        location = symbolizer_name(&reader->pass->symbolizer, location);
    }
    if (reader->pass->parts & PART(STACKS)) locations_add(trace, location);
    return *name = location_label(trace, location);
}

static uint32_t function_track(Reader *reader, uint32_t utid) {
    ThreadState *thread = reader_thread(reader, utid);
    if (!thread->function_track_plus_1)
        thread->function_track_plus_1 = 1 + slices_new_track(reader->pass->slices, reader->trace->thread.upid[utid],
                                                             utid, trace_intern(reader->trace, "Functions"));
    return thread->function_track_plus_1 - 1;
}

/* STR_NULL for the exit of the fast form, which has no address. */
static Str event_function(Reader *reader, const Stream *stream, const Event *event) {
    int64_t address = stream_int(stream, 0);
    return address == NULL_INT
               ? STR_NULL
               : function_name(reader, reader->trace->thread.upid[event->utid], event->ts, (uint64_t)address);
}

/* False if its thread is known. */
static bool loose_call_add(Reader *reader, const Event *event, Str name, bool is_exit) {
    if (LIKELY(reader->trace->thread.tid[event->utid] != NULL_INT)) return false;
    *VEC_ADD(reader->arena, &reader->loose_calls) = (LooseCall){event->ts, event->utid, name, event->cpu, is_exit};
    return true;
}

static void take_entry(Reader *reader, Stream *stream, const Event *event) {
    Str name = event->utid == NONE ? STR_NULL : event_function(reader, stream, event);
    if (name && (reader->pass->parts & PART(SLICES)) && !loose_call_add(reader, event, name, false))
        slices_begin(reader->pass->slices, function_track(reader, event->utid), event->ts,
                     (SliceLabel){trace_intern(reader->trace, "method"), name, NONE});
}

static void take_exit(Reader *reader, Stream *stream, const Event *event) {
    if (event->utid == NONE) return;
    Str name = event_function(reader, stream, event);
    if ((reader->pass->parts & PART(SLICES)) && !loose_call_add(reader, event, name, true))
        pass_mark_if_lost(reader->pass,
                          slices_end(reader->pass->slices, function_track(reader, event->utid), event->ts, name));
}

const Meaning function_meanings[] = {{"func_entry", {"addr"}, PART(SLICES) | PART(STACKS), take_entry},
                                     {"func_exit", {"addr"}, PART(SLICES) | PART(STACKS), take_exit},
                                     {0}};
