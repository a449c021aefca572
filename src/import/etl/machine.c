/* Processes, threads and images. Ids are taken from payloads: the header of a start event names the creator. */
#include <strings.h>

#include "base/pattern.h"
#include "decode/payload/payload.h"
#include "import/etl/reader.h"
#include "model/modules.h"
#include "model/threads.h"
#include "symbols/windows/pe_file.h"

void machine_learn_volume(Reader *reader, const Record *record) {
    Strings *strings = &reader->pass->trace->strings;
    Cursor c = cursor_of(record->payload);
    Bytes from = cursor_utf16z(&c), to = cursor_utf16z(&c);
    if (from.size > 0 && to.size > 0)
        *VEC_ADD(reader->pass->arena, &reader->volumes) =
            (Volume){strings_add_utf16(strings, from), strings_add_utf16(strings, to)};
}

void machine_learn_pdb(Reader *reader, const Record *record) {
    enum { GUID_SIZE = 16 };
    Pass *pass = reader->pass;
    Cursor in = cursor_of(record->payload);
    uint64_t base = cursor_uint(&in, record->pointer_size);
    uint32_t pid = cursor_u32(&in);
    Bytes guid = cursor_bytes(&in, GUID_SIZE);
    uint32_t age = cursor_u32(&in);
    Bytes path = cursor_utf8z(&in);
    if (in.failed || path.size == 0) return;
    uint32_t *latest = map_at(&reader->latest_pdbs, pid, base);
    *VEC_ADD(pass->arena, &reader->pdbs) = (ImagePdb){record->ticks, pdb_key(pass->arena, guid.at, age), path, *latest};
    *latest = (uint32_t)reader->pdbs.count - 1;
}

static uint64_t ticks_between(uint64_t a, uint64_t b) { return MAX(a, b) - MIN(a, b); }

/* The record that names an image's PDB file has the time of the image's own, or comes just before it. An image that is
 * loaded where another was must not get that one's, so one of another time is taken only if it is named alike. */
static SymbolFile image_symbols(Reader *reader, const Record *record, uint32_t pid, uint64_t base, Str path) {
    enum { MOST_CANDIDATES = 4096 };
    Trace *trace = reader->pass->trace;
    const char *name = text_file_name(trace_text(trace, path));
    const ImagePdb *best = NULL;
    uint32_t index = map_get(&reader->latest_pdbs, pid, base);
    for (size_t i = 0; index != NONE && i < MOST_CANDIDATES; i++, index = reader->pdbs.at[index].earlier) {
        const ImagePdb *pdb = &reader->pdbs.at[index];
        bool is_named_alike = caseless_skip(text_file_name((const char *)pdb->path.at),
                                            (Bytes){(const uint8_t *)name, strcspn(name, ".") + 1});
        if ((pdb->ticks == record->ticks || is_named_alike) &&
            (!best || ticks_between(pdb->ticks, record->ticks) < ticks_between(best->ticks, record->ticks)))
            best = pdb;
    }
    SymbolFile file = {ADDRESS_IN_PE, reader->pass->source, path};
    if (best)
        file.build_id = trace_intern(trace, best->key), file.debug_name = strings_add(&trace->strings, best->path);
    return file;
}

Str machine_path(Reader *reader, Bytes utf16) {
    Trace *trace = reader->pass->trace;
    if (utf16.size == 0) return STR_NULL;
    Str path = strings_add_utf16(&trace->strings, utf16);
    uint32_t *mapped = map_at(&reader->drive_paths, 0, path);
    if (*mapped != NONE) return *mapped;
    const char *text = trace_text(trace, path);
    for (size_t i = 0; i < reader->volumes.count && *mapped == NONE; i++) {
        Bytes from = strings_bytes(&trace->strings, reader->volumes.at[i].from);
        if (!from.at || strncasecmp(text, (const char *)from.at, from.size) != 0 ||
            (from.at[from.size - 1] != '\\' && text[from.size] != '\\'))
            continue;
        char *joined =
            text_format(reader->pass->arena, "%s%s", trace_text(trace, reader->volumes.at[i].to), text + from.size);
        *mapped = trace_intern(trace, joined);
        arena_release(reader->pass->arena, joined);
    }
    if (*mapped == NONE) *mapped = path;
    return *mapped;
}

static Str text_field(Trace *trace, Payload *payload, const char *name) {
    Value value = payload_value(payload, name);
    return value.size > 0 ? strings_add(&trace->strings, value_bytes(value)) : STR_NULL;
}

/* What starts a second time is another, whose forerunner's end was lost. */
static bool started_before(int64_t start_ts, int64_t ts) { return start_ts != NULL_INT && start_ts < ts; }

void machine_take_process(Reader *reader, KernelEvent in) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    ProcessTable *processes = &trace->process;
    int64_t ts = in.event->ts;
    if (!(pass->parts & PART(BASE)) || !kernel_has(in.type, in.record, AT_PID)) return;
    int64_t pid = (int64_t)event_field(in, AT_PID, 0);
    uint32_t upid = process_find(trace, pass->source, pid, ts);
    if (in.record->opcode == OPCODE_BEGIN && upid != NONE && started_before(processes->start_ts[upid], ts))
        process_within(trace, pass->source, pid, (Span){ts, INT64_MAX}, ts);
    upid = (in.record->opcode == OPCODE_BEGIN ? process_begin : process_at)(trace, pass->source, pid, ts);
    if (in.record->opcode == OPCODE_END) processes->end_ts[upid] = ts;
    processes->last_ts[upid] = MAX(processes->last_ts[upid], ts);
    if (processes->name[upid]) return;
    Arena *scratch = arena_new(pass->arena);
    Payload payload;
    payload_init(&payload, scratch);
    payload_read(&payload, trace, in.event->type, in.record->payload);
    processes->name[upid] = text_field(trace, &payload, "ImageFileName");
    processes->cmdline[upid] = text_field(trace, &payload, "CommandLine");
    /* The parent of one that was running already may be long gone, and its pid another's. */
    if (in.record->opcode == OPCODE_BEGIN)
        processes->parent_upid[upid] =
            process_find(trace, pass->source, payload_value(&payload, "ParentId").integer, ts);
    arena_free(scratch);
}

static bool *announced(Reader *reader, uint32_t utid) { return VEC_AT(reader->pass->arena, &reader->announced, utid); }

void machine_take_thread(Reader *reader, KernelEvent in) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    ThreadTable *threads = &trace->thread;
    if (!(pass->parts & PART(BASE)) || !kernel_has(in.type, in.record, AT_OTHER_THREAD)) return;
    int64_t ts = in.event->ts, tid = (int64_t)event_field(in, AT_OTHER_THREAD, 0);
    bool begins = in.type->kind == KERNEL_THREAD && in.record->opcode == OPCODE_BEGIN;
    uint32_t upid = process_at(trace, pass->source, (int64_t)event_field(in, AT_PID, 0), ts);
    uint32_t utid = machine_thread_find(trace, pass->source, tid, ts);
    if (utid == NONE ||
        (tid != 0 && (threads->upid[utid] != upid ||
                      (begins && (threads->end_ts[utid] != NULL_INT || started_before(threads->start_ts[utid], ts))))))
        utid = machine_thread_add(trace, upid, tid, ts);
    *announced(reader, utid) = true;
    thread_seen(trace, utid, ts, ts);
    if (begins) threads->start_ts[utid] = ts;
    if (in.type->kind == KERNEL_THREAD && in.record->opcode == OPCODE_END) threads->end_ts[utid] = ts;
    Bytes name = kernel_name(in.type, in.record);
    if (name.size > 0) threads->name[utid] = strings_add_utf16(&trace->strings, name);
}

uint32_t machine_thread(Reader *reader, uint32_t pid, uint32_t tid, int64_t ts) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    if (tid == NONE || (tid == 0 && pid != 0 && pid != NONE)) return NONE;
    uint32_t utid = machine_thread_find(trace, pass->source, tid, ts);
    if (!(pass->parts & PART(BASE))) return utid;
    /* A header can name another process than the thread's own, while it is attached to that one. */
    if (UNLIKELY(utid == NONE) || (pid != NONE && pid != trace->process.pid[trace->thread.upid[utid]] &&
                                   !*announced(reader, utid) && ts > trace->thread.last_ts[utid]))
        utid = machine_thread_add(trace,
                                  process_at(trace, pass->source,
                                             tid == 0      ? 0
                                             : pid == NONE ? NULL_INT
                                                           : pid,
                                             ts),
                                  tid, ts);
    thread_seen(trace, utid, ts, ts);
    return utid;
}

void machine_take_image(Reader *reader, KernelEvent in) {
    enum { OPCODE_LOAD = 10 };
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    if (!(pass->parts & (PART(BASE) | PARTS_WITH_STACKS | PART(SLICES)))) return;
    uint64_t base = event_field(in, AT_ADDRESS, 0), size = event_field(in, AT_SIZE, 0),
             pid = event_field(in, AT_PID, in.record->pid);
    Str path = machine_path(reader, kernel_name(in.type, in.record));
    if (!path || pid == NONE) return;
    int64_t ts = in.event->ts;
    uint32_t upid = process_at(trace, pass->source, (int64_t)pid, ts), opcode = in.record->opcode;
    if (pass->parts & PART(BASE))
        modules_note(trace, (Module){upid, path, (int64_t)base, (int64_t)size, opcode == OPCODE_LOAD ? ts : NULL_INT});
    if (!(pass->parts & (PARTS_WITH_STACKS | PART(SLICES)))) return;
    Str name = path_file_name(trace, path);
    code_ranges_add_image(
        &pass->code,
        (CodeRange){
            base, base + size, ts, upid, opcode == OPCODE_END || opcode == OPCODE_RUNDOWN_END, {.module = name}},
        reader_wants_pdbs(reader) ? image_symbols(reader, in.record, (uint32_t)pid, base, path) : (SymbolFile){0});
    if (pid != 0) return;
    pass->code.kernel_upid = upid;
    *VEC_ADD(pass->arena, &reader->drivers) = (Driver){base, base + size, name};
}
