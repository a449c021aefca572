/* Function traces from `-finstrument-functions`. */
#include "decode/demangle.h"
#include "import/ctf/reader.h"
#include "model/threads.h"

static Str function_name(Reader *reader, uint32_t upid, int64_t ts, uint64_t address) {
    Trace *trace = reader->trace;
    uint32_t *name = map_at(&reader->function_names, upid, address);
    if (*name != NONE) return *name;
    uint32_t image = image_at(reader, upid, ts, address);
    if (image == NONE) return *name = address_label(trace, STR_NULL, address);
    if (!reader->binaries) reader->binaries = binaries_new(reader->pass, false);
    uint64_t offset = address - (uint64_t)trace->module.base[image];
    Binary *binary = binaries_find(reader->binaries, trace->module.path[image], trace->module.build_id[image]);
    Bytes found = binary ? binary_name(binary, binary_address_in_image(binary, offset)) : (Bytes){0};
    return *name = found.size ? demangle(&trace->strings, found, true)
                              : address_label(trace, trace->module.name[image], offset);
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
    if (name && !loose_call_add(reader, event, name, false))
        slices_begin(reader->pass->slices, function_track(reader, event->utid), event->ts,
                     (SliceLabel){trace_intern(reader->trace, "method"), name, NONE});
}

static void take_exit(Reader *reader, Stream *stream, const Event *event) {
    if (event->utid == NONE) return;
    Str name = event_function(reader, stream, event);
    if (!loose_call_add(reader, event, name, true))
        pass_doubt_slice(reader->pass,
                         slices_end(reader->pass->slices, function_track(reader, event->utid), event->ts, name));
}

const Meaning function_meanings[] = {
    {"func_entry", {"addr"}, PART(SLICES), take_entry}, {"func_exit", {"addr"}, PART(SLICES), take_exit}, {0}};
