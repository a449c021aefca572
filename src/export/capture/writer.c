#include "export/capture/writer.h"

_Noreturn void raise_too_many_contexts(void) {
    guard_raise(
        STATUS_INPUT,
        "a capture holds at most 65,534 contexts, and this would have more; narrow it with --process or --thread, or use --to perfetto");
}

uint32_t writer_id(Writer *writer, IdSpace space, uint32_t input, uint32_t id) {
    if (space == SPACE_CONTEXT ? id == CAPTURE_NO_CONTEXT : space != SPACE_ZONE && id == 0) return id;
    uint64_t key = pair_key(input, id);
    uint32_t found = map_get(&writer->renumbered, space, key);
    if (LIKELY(found != NONE)) return found;
    for (bool usable = id != NONE /* which a map cannot hold */; !usable || map_get(&writer->taken, space, id) != NONE;
         usable = true) {
        id = writer->next_ids[space]++;
        if (space == SPACE_CONTEXT && id == CAPTURE_NO_CONTEXT) raise_too_many_contexts();
    }
    *map_at(&writer->taken, space, id) = 0;
    return *map_at(&writer->renumbered, space, key) = id;
}

bool field_fill(uint8_t *field, size_t size, Bytes text) {
    bool fits = text.size <= size;
    if (fits) size = text.size;
    while (!fits && size > 0 && (text.at[size] & 0xc0) == 0x80) size--;
    if (size > 0) memcpy(field, text.at, size);
    return fits;
}

void writer_put_context(Writer *writer, CaptureContext context, uint32_t input, uint32_t process) {
    uint16_t number = (uint16_t)writer_id(writer, SPACE_PROCESS, input, process);
    if (writer->marks_processes && (number != writer->process || capture_process_mark(&context.name) != NONE)) {
        CaptureName marked = {.id = context.name.id};
        field_fill(marked.text, CAPTURE_MARKED_NAME_BYTES, capture_text(context.name.text, CAPTURE_NAME_BYTES));
        memcpy(marked.text + CAPTURE_MARKED_NAME_BYTES, CAPTURE_PROCESS_MARK, sizeof CAPTURE_PROCESS_MARK - 1);
        memcpy(marked.text + CAPTURE_NAME_BYTES - sizeof number, &number, sizeof number);
        context.name = marked;
    }
    writer->process = number;
    WRITER_PUT(writer, CAPTURE_CONTEXTS, context);
}
