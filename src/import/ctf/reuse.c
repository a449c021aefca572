/* Signs in the traces of programs that a pid has a new owner. A process dumps its state when it starts, but also each
 * time that tracing does, so a second dump counts only if it differs in what a process cannot change. With a kernel's
 * trace, its forks and exits tell instead. */
#include "import/ctf/reader.h"
#include "model/threads.h"

static PidOwner *owner_of(Reader *reader, int64_t pid) {
    uint32_t *index = map_at(&reader->owner_indexes, 0, (uint64_t)pid);
    if (*index == NONE) {
        *index = (uint32_t)reader->owners.count;
        *VEC_ADD(reader->arena, &reader->owners) = (PidOwner){NULL_INT, NULL_INT};
    }
    return &reader->owners.at[*index];
}

/* `differs` from what the owner has shown so far. A new owner starts with its dump. */
static PidOwner *owner_check(Reader *reader, int64_t pid, int64_t ts, bool differs) {
    PidOwner *owner = owner_of(reader, pid);
    if (reader->has_kernel || pid == NULL_INT) return owner;
    ts = int_or(owner->dump_ts, ts);
    process_within(reader->trace, reader->pass->source, pid, (Span){differs ? ts : INT64_MIN, INT64_MAX}, ts);
    if (differs) *owner = (PidOwner){owner->dump_ts, NULL_INT};
    return owner;
}

/* The pieces of a rotated trace have the same time of registration. */
void reuse_meet_source(Reader *reader, const Stream *stream, int64_t ts) {
    Source *source = stream->source;
    source->has_begun = true;
    if (source->pid == NULL_INT) return;
    Str registered =
        trace_intern(reader->trace, text_format(reader->arena, "%s %s", metadata_setting(&source->metadata, "procname"),
                                                metadata_setting(&source->metadata, "vpid_datetime")));
    int64_t pid = stream_pid(stream);
    PidOwner *owner = owner_of(reader, pid);
    owner->dump_ts = NULL_INT;
    owner_check(reader, pid, ts, owner->registered && owner->registered != registered)->registered = registered;
}

/* The tracer's own library is in every traced process, and is never unloaded. */
void reuse_meet_image(Reader *reader, int64_t pid, Module module, int64_t ts) {
    if (!text_starts_with(text_file_name(trace_text(reader->trace, module.path)), "liblttng-ust.so")) return;
    int64_t known = owner_of(reader, pid)->library_base;
    owner_check(reader, pid, ts, known != NULL_INT && known != module.base)->library_base = module.base;
}

static void learn_start(Reader *reader, Stream *stream, const Event *event) {
    owner_of(reader, stream_pid(stream))->dump_ts = event->ts;
}

static void learn_name(Reader *reader, Stream *stream, const Event *event) {
    int64_t pid = stream_pid(stream);
    Str name = strings_add(&reader->trace->strings, stream_text(stream, 0)), known = owner_of(reader, pid)->name;
    owner_check(reader, pid, event->ts, known && known != name)->name = name;
}

const Meaning reuse_meanings[] = {
    {"start", {0}, .learn = learn_start}, {"procname", {"procname"}, .learn = learn_name}, {0}};
