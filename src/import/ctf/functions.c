/* Function traces from `-finstrument-functions`, and the images that name their addresses. */
#include <inttypes.h>

#include "decode/demangle.h"
#include "import/ctf/reader.h"
#include "model/modules.h"
#include "model/threads.h"

/* The last that was loaded there by then. */
static uint32_t image_at(const Trace *trace, uint32_t upid, int64_t ts, uint64_t address) {
    const ModuleTable *modules = &trace->module;
    for (uint32_t row = modules->table.count; row-- > 0;)
        if (modules->upid[row] == upid && modules->ts[row] <= ts && modules->base[row] != NULL_INT &&
            address - (uint64_t)modules->base[row] < (uint64_t)modules->size[row])
            return row;
    return NONE;
}

static Str function_name(Reader *reader, uint32_t upid, int64_t ts, uint64_t address) {
    Trace *trace = reader->trace;
    uint32_t *name = map_at(&reader->function_names, upid, address);
    if (*name != NONE) return *name;
    uint32_t image = image_at(trace, upid, ts, address);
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

static void take_entry(Reader *reader, Stream *stream, const Event *event) {
    Str name = event->utid == NONE ? STR_NULL : event_function(reader, stream, event);
    if (name)
        slices_begin(reader->pass->slices, function_track(reader, event->utid), event->ts,
                     (SliceLabel){trace_intern(reader->trace, "method"), name, NONE});
}

static void take_exit(Reader *reader, Stream *stream, const Event *event) {
    if (event->utid == NONE) return;
    pass_doubt_slice(reader->pass, slices_end(reader->pass->slices, function_track(reader, event->utid), event->ts,
                                              event_function(reader, stream, event)));
}

static void image_note(Reader *reader, Stream *stream, const Event *event, int64_t ts) {
    enum { BASE, SIZE, PATH };
    Trace *trace = reader->trace;
    Bytes path = stream_text(stream, PATH);
    if (event->utid != NONE && path.size > 0)
        modules_note(trace, (Module){trace->thread.upid[event->utid], strings_add(&trace->strings, path),
                                     stream_int(stream, BASE), int_or(stream_int(stream, SIZE), 0), ts});
}

/* A dump may come after some functions, so it is learnt first where its events name their thread. */
static void take_image(Reader *reader, Stream *stream, const Event *event) {
    image_note(reader, stream, event, NULL_INT);
}

/* It may lie where another did. */
static void take_load(Reader *reader, Stream *stream, const Event *event) {
    if (reader->pass->parts & PART_BASE) image_note(reader, stream, event, event->ts);
    map_forget(&reader->function_names);
}

static void take_build_id(Reader *reader, Stream *stream, const Event *event) {
    enum { BASE, BUILD_ID };
    Trace *trace = reader->trace;
    uint32_t image = image_at(trace, thread_process(trace, event->utid), event->ts, (uint64_t)stream_int(stream, BASE));
    Text id = {.arena = reader->arena};
    text_add_hex(&id, stream_text(stream, BUILD_ID));
    if (image != NONE && id.size > 0) trace->module.build_id[image] = strings_add(&trace->strings, text_bytes(&id));
}

#define IMAGE \
    { "baddr", "memsz|size", "path|sopath" }

const Meaning function_meanings[] = {{"func_entry", {"addr"}, PART_SLICES, take_entry},
                                     {"func_exit", {"addr"}, PART_SLICES, take_exit},
                                     {"bin_info", IMAGE, PART_BASE, take_image, take_image},
                                     {"soinfo", IMAGE, PART_BASE, take_image, take_image},
                                     {"load", IMAGE, PART_BASE | PART_SLICES, take_load},
                                     {"dlopen", IMAGE, PART_BASE | PART_SLICES, take_load},
                                     {"build_id", {"baddr", "build_id"}, PART_BASE, take_build_id, take_build_id},
                                     {0}};
