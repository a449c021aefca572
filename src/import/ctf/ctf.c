/* Opens the traces of a recording, has their streams read, and sums each up. */
#include "import/ctf/reader.h"
#include "model/threads.h"

typedef struct {
    Reader *reader;
    Source *source;
} SourceOpenCall;

static Status source_parse(void *argument) {
    source_describe(((SourceOpenCall *)argument)->reader, ((SourceOpenCall *)argument)->source);
    return STATUS_OK;
}

static Status source_open(Reader *reader, Source *source, Error *error) {
    const Blob *blob = source->blob;
    if (blob->member_count == 0)
        return error_set(error, STATUS_INPUT,
                         ctf_is_stream(blob->bytes)
                             ? "%s: the `metadata` of this CTF trace is missing; name the folder that has both"
                             : "%s: is only the `metadata` of a CTF trace; name the folder that also has its streams",
                         blob->name);
    Error cause;
    Status status = guard_call(&cause, source_parse, &(SourceOpenCall){reader, source});
    if (status == STATUS_MEMORY) guard_raise(status, cause.message);
    if (status != STATUS_OK)
        return error_set(error, status, "%s: %s; mend it, or copy it again", blob->members->name, cause.message);
    source->is_readable = true;
    return STATUS_OK;
}

static void source_sum_up(const Reader *reader, const Source *source) {
    Trace *trace = reader->trace;
    const Metadata *metadata = &source->metadata;
    const char *system = metadata_setting(metadata, "sysname"), *release = metadata_setting(metadata, "kernel_release");
    if (!*system && text_starts_with(metadata_setting(metadata, "tracer_name"), "lttng")) system = "Linux";
    if (*system)
        trace->source.os[source->id] =
            trace_intern(trace, text_format(reader->arena, "%s%s%s", system, *release ? " " : "", release));
    if (source->pointer_size) trace->source.pointer_size[source->id] = source->pointer_size;
    trace->source.format_version[source->id] = metadata->version;
    trace->source.event_count[source->id] = 0;
}

/* One trace whose metadata is wrong does not spoil the others. */
static Status sources_open(Reader *reader, Error *error) {
    const Pass *pass = reader->pass;
    const char **failures = ARENA_ARRAY(reader->arena, const char *, pass->source_count);
    bool any = false;
    for (uint32_t i = pass->source_count; i-- > 0;) {
        reader->sources[i] = (Source){.id = pass->source + i, .blob = &pass->blob[i]};
        if (source_open(reader, &reader->sources[i], error) != STATUS_OK)
            failures[i] = arena_copy(reader->arena, bytes_of(error->message));
        any |= !failures[i];
    }
    for (uint32_t i = 0; i < pass->source_count && any; i++) {
        if (failures[i]) {
            pass_note_in(reader->pass, reader->sources[i].id, HEALTH_UNREADABLE_FILE, 1, failures[i]);
            continue;
        }
        packets_survey(reader, &reader->sources[i]);
        if (reader->sources[i].is_kernel) source_compile_classes(reader, &reader->sources[i]);
    }
    return any ? STATUS_OK : STATUS_INPUT;
}

/* Two traces of one pid may be of two processes. */
static bool sources_need_survey(const Reader *reader) {
    Map pids = {reader->arena};
    for (const Source *source = reader->sources; source < reader->sources + reader->pass->source_count; source++) {
        if (!source->is_readable) continue;
        if (source_has_survey_events(source) || map_get(&pids, 0, (uint64_t)source->pid) != NONE) return true;
        if (source->pid != NULL_INT) *map_at(&pids, 0, (uint64_t)source->pid) = true;
    }
    return false;
}

Status ctf_read(Pass *pass, Error *error) {
    Arena *arena = pass->arena;
    Reader reader = {pass, pass->trace, arena, ARENA_ARRAY(arena, Source, pass->source_count),
                     .sched = {arena, pass->trace, pass->source}};
    reader.function_names.arena = reader.dumped_indexes.arena = reader.unloaded.arena = reader.owner_indexes.arena =
        arena;
    reader.labels.arena = reader.requests.arena = reader.devices.arena = reader.total_indexes.arena = arena;
    Status status = sources_open(&reader, error);
    if (status != STATUS_OK) return status;
    reader.only_counts_slices = (pass->parts & PART(SLICES)) && !pass_wants_rows(pass, PART(SLICES));
    for (uint32_t i = 0; i < pass->source_count; i++) reader.only_counts_slices &= reader.sources[i].is_kernel;
    reader.is_surveying = (pass->parts & PART(BASE)) && sources_need_survey(&reader);
    if (reader.is_surveying) streams_merge(&reader);
    images_note_dumped(&reader);
    reader.is_surveying = false;
    uint32_t first_io = pass->trace->io.table.count;
    streams_merge(&reader);
    loose_calls_pair(&reader);
    kernel_slices_finish(&reader);
    block_finish(&reader, first_io);
    counters_finish(&reader);
    threads_finish(&reader);
    if (pass->parts & PART(SCHED)) sched_finish(&reader.sched, reader.kernel_end_ts);
    if (!(pass->parts & PART(BASE))) return STATUS_OK;
    processes_name_by_threads(pass->trace, pass->source);
    for (uint32_t i = 0; i < pass->source_count; i++)
        if (reader.sources[i].is_readable) source_sum_up(&reader, &reader.sources[i]);
    return STATUS_OK;
}
