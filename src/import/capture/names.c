/* The names of contexts, zones and tasks. Of two with one id, the first stands. */
#include <stdio.h>

#include "import/capture/reader.h"
#include "model/threads.h"

/* Several contexts may have one id of the system's, or none. Only the first is found by it; the key of another is no
 * id. */
static void context_add(Reader *reader, Str name, uint32_t os_thread) {
    Trace *trace = reader->trace;
    uint32_t number = (uint32_t)reader->contexts.count, *sharers = map_at(&reader->os_threads, 1, os_thread);
    *sharers = *sharers == NONE ? 1 : *sharers + 1;
    bool is_crowded = *sharers > LIMIT_THREAD_CONTEXTS;
    int64_t key = os_thread && *sharers == 1 ? (int64_t)os_thread : -2 - (int64_t)number;
    uint32_t utid = thread_at(trace, reader->upid, key, reader_ts(reader, 0));
    Context *context = VEC_ADD(reader->arena, &reader->contexts);
    *context = (Context){utid, NONE, NONE, NONE, SPAN_UNSEEN};
    trace->thread.tid[utid] = os_thread ? os_thread : NULL_INT;
    trace->thread.name[utid] = *trace_text(trace, name) ? name : STR_NULL;
    if (os_thread == 0 || is_crowded) return;
    uint32_t *first = map_at(&reader->os_threads, 0, os_thread);
    context->next_of_os_thread = *first;
    *first = number;
}

static uint32_t names_add(Reader *reader, Names *names, uint32_t id, Name name, uint32_t os_thread) {
    *VEC_ADD(reader->arena, &names->names) = name;
    if (names == &reader->context_names) context_add(reader, name.text, os_thread);
    return *map_at(&names->numbers, 0, id) = (uint32_t)names->names.count - 1;
}

uint32_t names_add_unknown(Reader *reader, Names *names, uint32_t id) {
    char text[32];
    snprintf(text, sizeof text, "unknown %u", id);
    pass_note(reader->pass, HEALTH_UNKNOWN_ID, 1, NULL);
    return names_add(reader, names, id, (Name){trace_intern(reader->trace, text)}, 0);
}

static void section_declare(Reader *reader, Names *names, CaptureSection section) {
    names->numbers.arena = reader->arena;
    for (uint32_t i = 0; i < reader->file.sections[section].count; i++) {
        const CaptureName *name = capture_record(&reader->file, section, i);
        if (map_get(&names->numbers, 0, name->id) != NONE) continue;
        names_add(reader, names, name->id,
                  (Name){strings_add(&reader->trace->strings, capture_text(name->text, sizeof name->text)), true},
                  section == CAPTURE_CONTEXTS ? capture_os_thread(&reader->file, (const CaptureContext *)name) : 0);
    }
}

void names_declare(Reader *reader) {
    section_declare(reader, &reader->context_names, CAPTURE_CONTEXTS);
    section_declare(reader, &reader->zone_names, CAPTURE_ZONE_NAMES);
    section_declare(reader, &reader->task_names, CAPTURE_TASK_NAMES);
}
