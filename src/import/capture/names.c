/* The names of contexts, zones and tasks. Of two with one id, the first stands. */
#include <stdio.h>

#include "import/capture/reader.h"
#include "model/threads.h"

/* Several contexts may have one id of the system's, or none. Only the first is found by it; the key of another is no
 * id. */
static void context_add(Reader *reader, Str name, uint32_t os_thread, uint32_t upid) {
    Trace *trace = reader->trace;
    uint32_t number = (uint32_t)reader->contexts.count, *sharers = map_at(&reader->os_threads, 1, os_thread);
    *sharers = *sharers == NONE ? 1 : *sharers + 1;
    bool is_crowded = *sharers > LIMIT_THREAD_CONTEXTS;
    int64_t key = os_thread && *sharers == 1 ? (int64_t)os_thread : -2 - (int64_t)number;
    uint32_t utid = thread_at(trace, upid, key, reader_ts(reader, 0));
    Context *context = VEC_ADD(reader->arena, &reader->contexts);
    *context = (Context){utid, upid, NONE, NONE, NONE, SPAN_UNSEEN};
    trace->thread.tid[utid] = os_thread ? os_thread : NULL_INT;
    trace->thread.name[utid] = *trace_text(trace, name) ? name : STR_NULL;
    if (os_thread == 0 || is_crowded) return;
    uint32_t *first = map_at(&reader->os_threads, 0, os_thread);
    context->next_of_os_thread = *first;
    *first = number;
}

static uint32_t names_add(Reader *reader, Names *names, uint32_t id, Name name) {
    *VEC_ADD(reader->arena, &names->names) = name;
    return *map_at(&names->numbers, 0, id) = (uint32_t)names->names.count - 1;
}

uint32_t names_add_unknown(Reader *reader, Names *names, uint32_t id) {
    char text[32];
    snprintf(text, sizeof text, "unknown %u", id);
    pass_note(reader->pass, HEALTH_UNKNOWN_ID, 1, NULL);
    Name name = {trace_intern(reader->trace, text)};
    if (names == &reader->context_names) context_add(reader, name.text, 0, reader->upid);
    return names_add(reader, names, id, name);
}

/* A process has no id, and is found by a key that is none. */
static uint32_t process_of_mark(Reader *reader, uint32_t mark) {
    uint32_t *upid = map_at(&reader->processes, 0, mark);
    int64_t earlier = (int64_t)reader->processes.count - 1;
    if (*upid == NONE)
        *upid = earlier ? process_at(reader->trace, reader->pass->source, -1 - earlier, reader_ts(reader, 0))
                        : reader->upid;
    reader->trace->process.pid[*upid] = NULL_INT;
    return *upid;
}

static void section_declare(Reader *reader, Names *names, CaptureSection section) {
    names->numbers.arena = reader->arena;
    for (uint32_t i = 0, upid = reader->upid; i < reader->file.sections[section].count; i++) {
        const CaptureName *record = capture_record(&reader->file, section, i);
        bool is_context = section == CAPTURE_CONTEXTS;
        if (is_context && capture_process_mark(record) != NONE)
            upid = process_of_mark(reader, capture_process_mark(record));
        if (map_get(&names->numbers, 0, record->id) != NONE) continue;
        Name name = {strings_add(&reader->trace->strings, capture_text(record->text, sizeof record->text)), true};
        names_add(reader, names, record->id, name);
        if (is_context)
            context_add(reader, name.text, capture_os_thread(&reader->file, (const CaptureContext *)record), upid);
    }
}

void names_declare(Reader *reader) {
    section_declare(reader, &reader->context_names, CAPTURE_CONTEXTS);
    section_declare(reader, &reader->zone_names, CAPTURE_ZONE_NAMES);
    section_declare(reader, &reader->task_names, CAPTURE_TASK_NAMES);
}
