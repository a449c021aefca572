/* Which program or library lay where in a process, and when. */
#include "import/ctf/reader.h"
#include "model/threads.h"

/* The last to be loaded by `ts` of those that lie in some of these addresses. */
static uint32_t image_over(Reader *reader, uint32_t upid, int64_t ts, uint64_t start, uint64_t size) {
    const ModuleTable *modules = &reader->trace->module;
    for (uint32_t row; (row = reader->listed_images) < modules->table.count; reader->listed_images++) {
        IndexVec *rows = VEC_AT(reader->arena, &reader->images, modules->upid[row]);
        if (modules->base[row] != NULL_INT) *VEC_ADD(reader->arena, rows) = row;
    }
    const IndexVec *rows = VEC_AT(reader->arena, &reader->images, upid);
    uint32_t found = NONE;
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t row = rows->at[i];
        uint64_t base = (uint64_t)modules->base[row];
        if (modules->ts[row] <= ts && (start - base < (uint64_t)modules->size[row] || base - start < size) &&
            (found == NONE || modules->ts[row] >= modules->ts[found]))
            found = row;
    }
    return found;
}

uint32_t image_at(Reader *reader, uint32_t upid, int64_t ts, uint64_t address) {
    return image_over(reader, upid, ts, address, 0);
}

/* An image of a dump has no time of loading, unless it has taken the place of another. */
static void image_note(Reader *reader, Module module, int64_t ts) {
    const ModuleTable *modules = &reader->trace->module;
    uint32_t there = image_over(reader, module.upid, ts, (uint64_t)module.base, MAX((uint64_t)module.size, 1));
    if (there != NONE && modules->path[there] == module.path && modules->base[there] == module.base &&
        map_get(&reader->unloaded, 0, there) == NONE)
        return;
    if (there != NONE) module.ts = ts;
    modules_add(reader->trace, module);
}

/* Its path is STR_NULL if the event has none, or no base. */
static Module image_of(Reader *reader, const Stream *stream, const Event *event, int64_t ts) {
    enum { BASE, SIZE, PATH };
    Bytes path = stream_text(stream, PATH);
    int64_t base = stream_int(stream, BASE);
    return (Module){thread_process(reader->trace, event->utid),
                    path.size > 0 && base != NULL_INT ? strings_add(&reader->trace->strings, path) : STR_NULL, base,
                    int_or(stream_int(stream, SIZE), 0), ts};
}

static Str build_id_of(Reader *reader, const Stream *stream) {
    enum { BUILD_ID = 1 };
    Text id = {.arena = reader->arena};
    text_add_hex(&id, stream_text(stream, BUILD_ID));
    return id.size > 0 ? strings_add(&reader->trace->strings, text_bytes(&id)) : STR_NULL;
}

/* A dump may come after some functions, so it is learnt first where its events name their process. */
static void learn_image(Reader *reader, Stream *stream, const Event *event) {
    Module module = image_of(reader, stream, event, NULL_INT);
    int64_t pid = stream_pid(stream);
    if (!module.path || pid == NULL_INT) return;
    reuse_meet_image(reader, pid, module, event->ts);
    *map_at(&reader->dumped_indexes, (uint32_t)pid, (uint64_t)module.base) = (uint32_t)reader->dumped.count;
    *VEC_ADD(reader->arena, &reader->dumped) = (DumpedImage){pid, event->ts, module};
}

static void learn_build_id(Reader *reader, Stream *stream, const Event *event) {
    (void)event;
    uint32_t index = map_get(&reader->dumped_indexes, (uint32_t)stream_pid(stream), (uint64_t)stream_int(stream, 0));
    if (index != NONE && !reader->dumped.at[index].module.build_id)
        reader->dumped.at[index].module.build_id = build_id_of(reader, stream);
}

void images_note_dumped(Reader *reader) {
    for (size_t i = 0; i < reader->dumped.count; i++) {
        DumpedImage image = reader->dumped.at[i];
        image.module.upid = process_at(reader->trace, reader->pass->source, image.pid, image.ts);
        image_note(reader, image.module, image.ts);
    }
}

/* It may lie where another did, so the names of addresses are sought again. */
static void image_take(Reader *reader, const Stream *stream, const Event *event, int64_t load_ts) {
    Module module = image_of(reader, stream, event, load_ts);
    if ((reader->pass->parts & PART(BASE)) && module.path && module.upid != NONE) image_note(reader, module, event->ts);
    map_forget(&reader->function_names);
}

static void take_dumped(Reader *reader, Stream *stream, const Event *event) {
    image_take(reader, stream, event, NULL_INT);
}

static void take_load(Reader *reader, Stream *stream, const Event *event) {
    image_take(reader, stream, event, event->ts);
}

static uint32_t image_named(Reader *reader, const Stream *stream, const Event *event) {
    uint32_t upid = thread_process(reader->trace, event->utid);
    return upid == NONE ? NONE : image_at(reader, upid, event->ts, (uint64_t)stream_int(stream, 0));
}

/* The next load of its path may be of another build. */
static void take_unload(Reader *reader, Stream *stream, const Event *event) {
    uint32_t image = image_named(reader, stream, event);
    if (image != NONE) *map_at(&reader->unloaded, 0, image) = true;
}

static void take_build_id(Reader *reader, Stream *stream, const Event *event) {
    ModuleTable *modules = &reader->trace->module;
    uint32_t image = image_named(reader, stream, event);
    Str id = build_id_of(reader, stream);
    map_forget(&reader->function_names);
    if (image == NONE || !id || !(reader->pass->parts & PART(BASE))) return;
    if (modules->build_id[image] && modules->build_id[image] != id) /* it was rebuilt, and no unload was recorded */
        image = modules_add(reader->trace, (Module){modules->upid[image], modules->path[image], modules->base[image],
                                                    modules->size[image], event->ts});
    modules->build_id[image] = id;
}

#define IMAGE \
    { "baddr", "memsz|size", "path|sopath" }

const Meaning image_meanings[] = {
    {"bin_info", IMAGE, PART(BASE) | PART(SLICES), take_dumped, learn_image},
    {"soinfo", IMAGE, PART(BASE) | PART(SLICES), take_dumped, learn_image},
    {"load", IMAGE, PART(BASE) | PART(SLICES), take_load},
    {"dlopen", IMAGE, PART(BASE) | PART(SLICES), take_load},
    {"dlmopen", IMAGE, PART(BASE) | PART(SLICES), take_load},
    {"unload", {"baddr"}, PART(BASE), take_unload},
    {"build_id", {"baddr", "build_id"}, PART(BASE) | PART(SLICES), take_build_id, learn_build_id},
    {0}};
