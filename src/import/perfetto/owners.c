/* The processes and threads that descriptors tell of. Each has one track, so a second uuid with its id is a new one.
 * Descriptors often have no time, so the owners of an id are told apart by their order: the nth to be described has
 * the nth row with that id, on every pass. In the maps here, a process is a thread of the process NONE. */
#include "base/units.h"
#include "import/perfetto/reader.h"
#include "model/threads.h"

enum { PROCESS = 3, THREAD, PARENT, CHROME_PROCESS, CHROME_THREAD, TRACK_FIELD_COUNT };
enum { PID = 1, TID, WORD = 2, THREAD_NAME = 5, PROCESS_NAME, START_US = 6, FIELD_COUNT };

typedef struct {
    ProtoField track[TRACK_FIELD_COUNT], fields[FIELD_COUNT];
    Bytes message; /* the ProcessDescriptor or ThreadDescriptor, which has `fields` */
    int64_t pid, tid;
    bool is_thread;
} Descriptor;

static Descriptor descriptor_of(const Owner *owner) {
    Descriptor of;
    proto_pick(owner->kind == PACKET_TRACK ? owner->body : (Bytes){0}, of.track, TRACK_FIELD_COUNT);
    of.is_thread = owner->kind == PACKET_THREAD || of.track[THREAD].number;
    of.message = owner->kind == PACKET_TRACK ? of.track[of.is_thread ? THREAD : PROCESS].bytes : owner->body;
    proto_pick(of.message, of.fields, FIELD_COUNT);
    of.pid = (int32_t)of.fields[PID].value;
    of.tid = (int64_t)of.fields[TID].value;
    return of;
}

static uint32_t count_take(Map *counts, uint32_t upid, int64_t id) {
    uint32_t *count = map_at(counts, upid, (uint64_t)id);
    return ++*count; /* from NONE to 0 */
}

static uint32_t *row_at(Reader *reader, uint32_t upid, int64_t id, uint32_t nth) {
    return map_at(&reader->owner_rows, upid, id_combine(nth, (uint64_t)id));
}

/* Finds the rows that an earlier pass made. */
static void rows_list(Reader *reader, Arena *scratch) {
    const Trace *trace = reader->trace;
    uint32_t source = recording_of(trace, reader->pass->source);
    Map counts = {scratch};
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        int64_t pid = trace->process.pid[upid];
        if (trace->process.source_id[upid] == source) *row_at(reader, NONE, pid, count_take(&counts, NONE, pid)) = upid;
    }
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        uint32_t upid = trace->thread.upid[utid];
        int64_t tid = trace->thread.tid[utid];
        if (trace->process.source_id[upid] == source) *row_at(reader, upid, tid, count_take(&counts, upid, tid)) = utid;
    }
}

/* A new row is unseen. Until it is seen, a first sign past all real times keeps its place among those of its id. */
static uint32_t row_of(Reader *reader, uint32_t upid, int64_t id, uint32_t nth) {
    uint32_t *row = row_at(reader, upid, id, nth);
    if (*row != NONE) return *row;
    Trace *trace = reader->trace;
    int64_t ts = TS_LIMIT + 1 + nth;
    Span span = {nth ? ts : INT64_MIN, INT64_MAX};
    *row = upid == NONE ? process_within(trace, reader->pass->source, id, span, ts)
                        : thread_within(trace, upid, id, span, ts);
    int64_t *first_ts = &(upid == NONE ? trace->process.first_ts : trace->thread.first_ts)[*row],
            *last_ts = &(upid == NONE ? trace->process.last_ts : trace->thread.last_ts)[*row];
    *first_ts = MIN(*first_ts, ts);
    if (*last_ts == ts) *last_ts = NULL_INT;
    return *row;
}

uint32_t owner_thread(Reader *reader, uint32_t upid, int64_t tid) {
    uint32_t row = map_get(&reader->current_owners, upid, (uint64_t)tid);
    return row != NONE ? row : row_of(reader, upid, tid, 0);
}

uint32_t owner_process(Reader *reader, int64_t pid) { return owner_thread(reader, NONE, pid); }

static void owner_make_current(Reader *reader, const Owner *owner) {
    const Trace *trace = reader->trace;
    if (owner->utid == NONE)
        *map_at(&reader->current_owners, NONE, (uint64_t)trace->process.pid[owner->upid]) = owner->upid;
    else
        *map_at(&reader->current_owners, owner->upid, (uint64_t)trace->thread.tid[owner->utid]) = owner->utid;
    if (owner->track != NONE) *track_index_at(reader, owner->uuid) = owner->track;
}

/* Gives a descriptor its rows. `upid` is that of a thread's process, or NONE. A uuid that comes back with other ids
 * gets a new track. */
static void owner_place(Reader *reader, Map *counts, Owner *owner, const Descriptor *of, uint32_t upid) {
    const Trace *trace = reader->trace;
    int64_t id = of->is_thread ? of->tid : of->pid;
    owner->track = owner->kind == PACKET_TRACK ? *track_index_at(reader, owner->uuid) : NONE;
    owner->earlier = NONE;
    owner->ts = NULL_INT;
    Track *track = owner->track == NONE ? NULL : &reader->tracks.at[owner->track];
    if (track && track->upid != NONE && trace->process.pid[track->upid] == of->pid &&
        track->is_thread == of->is_thread && (!of->is_thread || trace->thread.tid[track->utid] == id)) {
        owner->upid = track->upid, owner->utid = track->utid;
        return;
    }
    uint32_t nth = track ? count_take(counts, upid, id) : 0,
             row = track ? row_of(reader, upid, id, nth) : owner_thread(reader, upid, id);
    if (nth > 0) owner->earlier = row_of(reader, upid, id, nth - 1);
    owner->upid = of->is_thread ? upid : row;
    owner->utid = of->is_thread ? row : NONE;
    if (!track) return;
    if (track->upid != NONE) {
        Track copy = *track;
        owner->track = (uint32_t)reader->tracks.count;
        *(track = VEC_ADD(reader->pass->arena, &reader->tracks)) = copy;
    }
    track->upid = owner->upid, track->utid = owner->utid, track->is_thread = of->is_thread;
}

/* A trace that Chrome makes to be sent away has no names, only the types of processes and threads. */
static Str chrome_type_name(Reader *reader, Bytes descriptor, bool is_thread) {
    enum { TYPE = 1 };
    static const char *const processes[] = {[1] = "Browser", "Renderer", "Utility", "Zygote", "SandboxHelper", "Gpu"};
    static const char *const threads[] = {[1] = "CrProcessMain",
                                          "ChromeIOThread",
                                          [8] = "Compositor",
                                          "VizCompositorThread",
                                          [13] = "Chrome_ChildIOThread",
                                          "Chrome_IOThread",
                                          "CrBrowserMain",
                                          "CrRendererMain",
                                          "CrUtilityMain",
                                          "CrGpuMain"};
    ProtoField fields[TYPE + 1];
    proto_pick(descriptor, fields, COUNT_OF(fields));
    uint64_t type = fields[TYPE].value;
    return type < (is_thread ? COUNT_OF(threads) : COUNT_OF(processes))
               ? trace_intern(reader->trace, (is_thread ? threads : processes)[type])
               : STR_NULL;
}

static void process_name(Reader *reader, uint32_t upid, const Descriptor *of) {
    Trace *trace = reader->trace;
    reader->name.size = 0;
    PROTO_EACH(field, of->message) {
        if (field.number == WORD && reader->name.size > 0) text_add_char(&reader->name, ' ');
        if (field.number == WORD) text_add_bytes(&reader->name, field.bytes);
    }
    if (reader->name.size > 0) trace->process.cmdline[upid] = strings_add(&trace->strings, text_bytes(&reader->name));
    if (of->fields[PROCESS_NAME].bytes.size > 0)
        trace->process.name[upid] = strings_add(&trace->strings, of->fields[PROCESS_NAME].bytes);
    if (!trace->process.name[upid])
        trace->process.name[upid] = chrome_type_name(reader, of->track[CHROME_PROCESS].bytes, false);
}

static void thread_name(Reader *reader, uint32_t utid, const Descriptor *of) {
    Trace *trace = reader->trace;
    if (of->fields[THREAD_NAME].bytes.size > 0)
        trace->thread.name[utid] = strings_add(&trace->strings, of->fields[THREAD_NAME].bytes);
    if (!trace->thread.name[utid])
        trace->thread.name[utid] = chrome_type_name(reader, of->track[CHROME_THREAD].bytes, true);
}

/* In a sandbox, a tid is not the kernel's. */
static void thread_tell_kernel(Reader *reader, const Descriptor *of) {
    enum { IS_SANDBOXED = 3 };
    ProtoField fields[IS_SANDBOXED + 1];
    proto_pick(of->track[CHROME_THREAD].bytes, fields, COUNT_OF(fields));
    if (of->pid > 0 && of->tid > 0 && !fields[IS_SANDBOXED].value) kernel_task(reader->kernel, of->tid)->pid = of->pid;
}

/* That of its track's parent, or else one that its writer describes, or else the last to be described. */
static uint32_t process_of_thread(Reader *reader, const Map *by_writer, const Owner *owner, const Descriptor *of) {
    uint32_t parent = of->track[PARENT].value ? *track_index_at(reader, of->track[PARENT].value) : NONE,
             upid = parent == NONE ? NONE : reader->tracks.at[parent].upid;
    if (upid == NONE || reader->trace->process.pid[upid] != of->pid)
        upid = map_get(by_writer, owner->sequence, (uint64_t)of->pid);
    return upid != NONE ? upid : owner_process(reader, of->pid);
}

/* Leaves each id and uuid with its first owner, as it is at the start of the file. */
static void owners_rewind(Reader *reader) {
    map_forget(&reader->current_owners);
    for (const Owner *owner = reader->owners.at + reader->owners.count; owner-- > reader->owners.at;)
        if (owner->track != NONE) *track_index_at(reader, owner->uuid) = owner->track;
}

/* Processes go first, since a thread is often described before its own. */
void owners_resolve(Reader *reader) {
    Arena *scratch = arena_new(reader->pass->arena);
    Map counts = {scratch}, by_writer = {scratch};
    bool names = reader->pass->parts & PART(BASE);
    rows_list(reader, scratch);
    for (size_t i = 0; i < reader->owners.count; i++) {
        Owner *owner = &reader->owners.at[i];
        Descriptor of = descriptor_of(owner);
        owner->track = NONE;
        if (of.is_thread) continue;
        owner_place(reader, &counts, owner, &of, NONE);
        owner_make_current(reader, owner);
        uint32_t *first = map_at(&by_writer, owner->sequence, (uint64_t)of.pid);
        if (*first == NONE) *first = owner->upid;
        if (names) process_name(reader, owner->upid, &of);
    }
    owners_rewind(reader);
    for (size_t i = 0; i < reader->owners.count; i++) {
        Owner *owner = &reader->owners.at[i];
        Descriptor of = descriptor_of(owner);
        if (of.is_thread) {
            owner_place(reader, &counts, owner, &of, process_of_thread(reader, &by_writer, owner, &of));
            thread_tell_kernel(reader, &of);
            if (names) thread_name(reader, owner->utid, &of);
        } else {
            *map_at(&by_writer, owner->sequence, (uint64_t)of.pid) = owner->upid;
        }
        owner_make_current(reader, owner);
    }
    owners_rewind(reader);
    arena_free(scratch);
}

/* A writer's thread is the last that it described, and stays so when its state is cleared. */
void owner_enter(Reader *reader, const Packet *packet, int64_t ts) {
    while (reader->next_owner < reader->owners.count && reader->owners.at[reader->next_owner].body.at < packet->body.at)
        reader->next_owner++;
    if (reader->next_owner == reader->owners.count || reader->owners.at[reader->next_owner].body.at != packet->body.at)
        return;
    Owner *owner = &reader->owners.at[reader->next_owner];
    Sequence *sequence = reader->sequence;
    owner->ts = ts;
    owner_make_current(reader, owner);
    sequence->track = NONE;
    if (owner->utid == NONE) return;
    sequence->utid = owner->utid;
    sequence->step_ns = 0;
    sequence_step_ts(reader, (int64_t)descriptor_of(owner).fields[START_US].value);
}

/* Kernel events and samples find the owner of an id by time, so one that takes over an id needs a first sign. */
void owners_date_reuse(Reader *reader) {
    Trace *trace = reader->trace;
    Span seen = span_join(reader->seen, reader->kernel->seen);
    for (size_t i = 0; i < reader->owners.count && seen.start_ts <= seen.end_ts; i++) {
        const Owner *owner = &reader->owners.at[i];
        if (owner->earlier == NONE || !(reader->pass->parts & PART(BASE))) continue;
        bool is_thread = owner->utid != NONE;
        const int64_t *last_ts = is_thread ? trace->thread.last_ts : trace->process.last_ts;
        uint32_t row = is_thread ? owner->utid : owner->upid;
        int64_t free_ts = MAX(last_ts[owner->earlier], seen.start_ts) + 1,
                ts = MIN(MAX(owner->ts, free_ts), seen.end_ts);
        if (last_ts[row] == NULL_INT || owner->ts >= free_ts)
            (is_thread ? thread_seen : process_seen)(trace, row, ts, ts);
    }
}
