/* The processes and threads that events name, and what metadata says of them. */
#include "base/number.h"
#include "import/chrome/reader.h"
#include "model/threads.h"

static bool id_is_text(int64_t id) { return id != NULL_INT && id <= NULL_INT + UINT32_MAX; }

/* `7.0` is 7, but `7.1` and `7.10` are two texts. */
static bool is_whole(Bytes number) {
    bool is_fraction = false;
    for (size_t i = 0; i < number.size; i++) {
        if (number.at[i] == 'e' || (is_fraction && number.at[i] != '0')) return false;
        is_fraction |= number.at[i] == '.';
    }
    return true;
}

uint64_t reader_id(Reader *reader, Bytes value) {
    enum { MOST_DIGITS = 18 };
    Bytes bare = json_bare(value);
    uint64_t id;
    if (bytes_start_with(bare, bytes_of("0x")) && parse_hex(bare, &id)) return id;
    int64_t number = bare.size <= MOST_DIGITS + 1 && is_whole(bare) ? parse_scaled(bare, 0) : NULL_INT;
    return (uint64_t)(number == NULL_INT || number == INT64_MAX ? NULL_INT + reader_intern(reader, value) : number);
}

/* The model knows it by `key`, which is its pid unless an earlier process had that. */
static uint32_t process_enter(Reader *reader, int64_t pid, int64_t key) {
    ProcessTable *processes = &reader->trace->process;
    uint32_t upid = process_untimed(reader->trace, reader->pass->source, key);
    *map_at(&reader->upids, 0, (uint64_t)pid) = upid;
    ProcessNames *names = VEC_AT(reader->pass->arena, &reader->process_names, upid);
    if (!(reader->pass->parts & PART(BASE))) return upid;
    processes->pid[upid] = id_is_text(pid) ? NULL_INT : pid;
    if (id_is_text(pid)) names->spelled_pid = (Str)(pid - NULL_INT);
    return upid;
}

static uint32_t process_of(Reader *reader, int64_t pid) {
    uint32_t upid = map_get(&reader->upids, 0, (uint64_t)pid);
    return upid != NONE ? upid : process_enter(reader, pid, pid);
}

static Owner *owner_add(Reader *reader, Owner owner) {
    reader->last_owner = *map_at(&reader->owner_indexes, owner.upid, (uint64_t)owner.tid) =
        (uint32_t)reader->owners.count;
    *VEC_ADD(reader->pass->arena, &reader->owners) = owner;
    return &reader->owners.at[reader->last_owner];
}

Owner *owner_find(Reader *reader, int64_t pid, int64_t tid) {
    Trace *trace = reader->trace;
    tid = int_or(tid, pid);
    uint32_t upid = process_of(reader, pid), index = map_get(&reader->owner_indexes, upid, (uint64_t)tid);
    reader->process_names.at[upid].last_document = reader->document;
    if (index != NONE) return &reader->owners.at[reader->last_owner = index];
    uint32_t utid = thread_untimed(trace, upid, tid);
    if (id_is_text(trace->thread.tid[utid]))
        trace->thread.tid[utid] = NULL_INT, trace->thread.name[utid] = (Str)(tid - NULL_INT);
    if (pid > 0 && tid > 0) kernel_task(reader->kernel, tid)->pid = pid;
    return owner_add(reader, (Owner){pid, tid, utid, upid, NONE, SPAN_UNSEEN});
}

static void ids_read(Reader *reader, Bytes object, int64_t *pid, int64_t *tid) {
    static const char *const names[] = {"pid", "tid"};
    Bytes ids[COUNT_OF(names)];
    json_pick(object, names, ids, COUNT_OF(names));
    *pid = (int64_t)reader_id(reader, ids[0]);
    *tid = (int64_t)reader_id(reader, ids[1]);
}

Owner *owner_of_text(Reader *reader, Bytes object) {
    int64_t pid, tid;
    ids_read(reader, object, &pid, &tid);
    return owner_find(reader, pid, tid);
}

/* Within one document a new name is that of the same process. A later document that gives a pid another name, before
 * any event of it, shows that the pid was used again. */
static void process_name_take(Reader *reader, int64_t pid, Str name) {
    uint32_t upid = process_of(reader, pid);
    ProcessNames known = reader->process_names.at[upid];
    if (known.name && known.name != name && known.last_document > 0 && known.last_document < reader->document)
        upid = process_enter(reader, pid, INT64_MAX - ++reader->reused_pids);
    reader->process_names.at[upid].name = name;
    reader->last_owner = NONE;
}

void metadata_take(Reader *reader, Bytes event, Bytes name, Bytes args) {
    Trace *trace = reader->trace;
    int64_t pid, tid;
    ids_read(reader, event, &pid, &tid);
    bool is_first_pass = reader->pass->parts & PART(BASE), is_label = bytes_are(name, "process_labels");
    if (bytes_are(name, "num_cpus") && is_first_pass)
        trace->source.cpu_count[reader->pass->source] = json_to_scaled(json_member(args, "number"), 0);
    if (bytes_are(name, EXPORTED_LANE_MARK)) {
        ExportedLane *lane = exported_lane_new(reader->drawn, process_of(reader, pid), NONE, args);
        if (lane) owner_add(reader, (Owner){pid, tid, lane->utid, lane->upid, NONE, SPAN_UNSEEN, .lane = lane});
    }
    if (!is_label && !bytes_are(name, "thread_name") && !bytes_are(name, "process_name")) return;
    Str given = reader_intern(reader, json_member(args, is_label ? "labels" : "name"));
    if (!*trace_text(trace, given)) return;
    if (is_label) {
        uint32_t upid = process_of(reader, pid);
        reader->process_names.at[upid].label = given;
    } else if (bytes_are(name, "process_name")) {
        process_name_take(reader, pid, given);
    } else {
        const Owner *owner = owner_find(reader, pid, tid);
        if (!owner->lane && is_first_pass) trace->thread.name[owner->utid] = given;
    }
}

void owners_finish(Reader *reader) {
    Trace *trace = reader->trace;
    for (size_t i = 0; i < reader->owners.count; i++) {
        Owner owner = reader->owners.at[i];
        if (owner.utid != NONE) thread_seen(trace, owner.utid, owner.seen.start_ts, owner.seen.end_ts);
        process_seen(trace, owner.upid, owner.seen.start_ts, owner.seen.end_ts);
        reader->seen = span_join(reader->seen, owner.seen);
    }
    for (uint32_t upid = 0; upid < reader->process_names.count && (reader->pass->parts & PART(BASE)); upid++) {
        ProcessNames names = reader->process_names.at[upid];
        Str name = names.name ? names.name : names.spelled_pid;
        if (name && names.label && name != names.label) {
            reader->name.size = 0;
            text_addf(&reader->name, "%.*s: %.*s", LIMIT_PREFIX_BYTES, trace_text(trace, name), LIMIT_PREFIX_BYTES,
                      trace_text(trace, names.label));
            name = strings_add(&trace->strings, text_bytes(&reader->name));
        }
        if (name || names.label) trace->process.name[upid] = name ? name : names.label;
    }
}
