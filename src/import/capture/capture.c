/* Recognises a capture, checks its counts, and sums up its threads. */
#include "import/capture/capture.h"

#include "base/pipeline.h"
#include "import/capture/reader.h"
#include "model/threads.h"

static bool is_plain_text(Bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.at[i] < '\t') return false;
    return text_is_utf8(text);
}

/* Where the counts do not fit, a first context with a name is the sign that it is a capture all the same. */
bool capture_probe(Bytes bytes) {
    CaptureFile file;
    if (capture_parse(bytes, &file)) return false;
    if (file.claimed_bytes == bytes.size) return true;
    if (file.sections[CAPTURE_CONTEXTS].count == 0) return false;
    Bytes name = capture_text(file.sections[CAPTURE_CONTEXTS].at, CAPTURE_NAME_BYTES);
    return name.size > 0 && is_plain_text(name) && is_plain_text(file.description);
}

/* A count that is too large makes later sections pass for zones, or the zones for names; a cut does neither. */
static bool is_only_cut(const CaptureFile *file, size_t size) {
    enum { TRIED_ZONES = 64, MOST_TIMES_LARGER = 1000 };
    uint32_t count = file->sections[CAPTURE_ZONES].count, unknown = 0, tried = MIN(count, TRIED_ZONES);
    for (uint32_t i = count - tried; i < count; i++)
        unknown += ((const CaptureZone *)capture_record(file, CAPTURE_ZONES, i))->kind > ZONE_STOP;
    return count > 0 && unknown <= tried / 16 && file->claimed_bytes / MOST_TIMES_LARGER < size;
}

static void capture_sum_up(Reader *reader) {
    Trace *trace = reader->trace;
    const Pass *pass = reader->pass;
    const CaptureFile *file = &reader->file;
    Span whole = reader->seen;
    for (size_t i = 0; i < reader->contexts.count; i++) whole = span_join(whole, reader->contexts.at[i].seen);
    if (whole.start_ts > whole.end_ts) whole.start_ts = whole.end_ts = reader_ts(reader, 0);
    for (size_t i = 0; i < reader->contexts.count; i++) {
        Context context = reader->contexts.at[i];
        trace->thread.first_ts[context.utid] =
            context.seen.start_ts <= context.seen.end_ts ? context.seen.start_ts : whole.start_ts;
        trace->thread.last_ts[context.utid] = MAX(context.seen.end_ts, whole.start_ts);
    }
    trace->source.start_ts[pass->source] = whole.start_ts;
    trace->source.end_ts[pass->source] = whole.end_ts;
    trace->source.format_version[pass->source] = file->version;
    trace->source.event_count[pass->source] =
        (int64_t)file->sections[CAPTURE_ZONES].count + file->sections[CAPTURE_TASKS].count +
        file->sections[CAPTURE_MARKERS].count + file->sections[CAPTURE_FRAMES].count +
        file->sections[CAPTURE_SWITCHES].count;
    if (file->description.size > 0)
        trace->source.description[pass->source] = strings_add(&trace->strings, file->description);
    const char *name = text_file_name(pass->blob->name);
    for (uint32_t i = 0; i < reader_process_count(reader); i++) {
        trace->process.first_ts[reader->upid + i] = whole.start_ts;
        trace->process.last_ts[reader->upid + i] = whole.end_ts;
        trace->process.name[reader->upid + i] =
            trace_intern(trace, i ? text_format(pass->arena, "%s (%u)", name, i + 1) : name);
    }
}

/* `readers` are the pass's own, and that for the tasks. */
static void zones_half_read(void *readers) { zones_read(((Reader **)readers)[0]); }

static void tasks_half_read(void *readers) { task_events_read(((Reader **)readers)[1]); }

Status capture_read(Pass *pass, Error *error) {
    Reader reader = {pass,
                     pass->trace,
                     pass->arena,
                     .processes.arena = pass->arena,
                     .os_threads.arena = pass->arena,
                     .seen = SPAN_UNSEEN};
    const CaptureFile *file = &reader.file;
    size_t size = pass->blob->bytes.size;
    const char *fault = capture_parse(pass->blob->bytes, &reader.file);
    if (fault) return error_set(error, STATUS_INPUT, "%s: is not an engine capture: %s", pass->blob->name, fault);
    const char *sizes = text_format(pass->arena, "its counts come to %s bytes, and it has %s",
                                    label_count((int64_t)file->claimed_bytes).text, label_count((int64_t)size).text);
    if (file->claimed_bytes > size && !is_only_cut(file, size))
        return error_set(error, STATUS_INPUT,
                         "%s: %s; this engine capture is damaged or cut very short, so copy it again", pass->blob->name,
                         sizes);
    pass_note(pass, file->claimed_bytes > size ? HEALTH_TRUNCATED : HEALTH_DAMAGED, file->claimed_bytes != size, sizes);
    pass_note(pass, HEALTH_MISSING_SECTION, file->missing_frames > 0, NULL);
    reader.clock = clock_start(pass->trace, pass->source, "ticks", file->hz, 0, NULL_INT);
    reader.upid = process_at(pass->trace, pass->source, NULL_INT, reader_ts(&reader, 0));
    names_declare(&reader);
    task_events_survey(&reader);
    Reader task_reader = task_reader_new(&reader);
    pipeline_both(pass->arena, pass->options->jobs, zones_half_read, pass->parts & PART(TASKS) ? tasks_half_read : NULL,
                  (Reader *[]){&reader, &task_reader});
    arena_free(task_reader.arena);
    switches_read(&reader);
    if (pass->parts & PART(BASE)) capture_sum_up(&reader);
    return STATUS_OK;
}
