#include "load/unstamped_copies.h"

#include "base/lines.h"
#include "base/map.h"
#include "load/origin.h"

/* The traces that may be originals, by their file names and by their stems. */
typedef struct {
    Arena *arena;
    const InputVec *inputs;
    Interner names;
    Map by_name, by_stem;
} Originals;

static const Input *original_find(const Originals *originals, const Map *map, Bytes name) {
    uint32_t index = map_get(map, 0, intern_find(&originals->names, name));
    return index == NONE ? NULL : &originals->inputs->at[index];
}

/* Whether Weft wrote it, for an original with the stem that it has itself. `*stem` is then that one. */
static bool is_own_speedscope(const Input *input, Bytes *stem) {
    enum { HEADER_BYTES = 512 };
    static const char label[] = "\"exporter\":\"weft\",\"name\":\"";
    Bytes header = {input->blob.bytes.at, MIN(input->blob.bytes.size, HEADER_BYTES)};
    const uint8_t *at = input->format == format_named("speedscope") ? bytes_find(header, label) : NULL;
    if (!at) return false;
    Bytes rest = bytes_between(at + strlen(label), header.at + header.size), name = bytes_of(input_file_name(input));
    *stem = bytes_split(&rest, '"');
    return bytes_start_with(name, *stem) && name.size > stem->size && name.at[stem->size] == '.';
}

typedef struct {
    const Originals *originals;
    Arena *arena;
    const Input *saved, *original;
    Error *error;
} CopyCheck;

/* Sets `original` if each source of the .weft file is there, with the size that it had. */
static Status sources_find(void *argument) {
    CopyCheck *check = argument;
    InputVec inputs = {0};
    *VEC_ADD(check->arena, &inputs) = (Input){check->saved->blob, check->saved->format, NONE};
    LoadRequest request = request_new();
    Loader *loader;
    Status status = loader_open_inputs(check->arena, &request, inputs, PART(BASE), &loader, check->error);
    if (status != STATUS_OK) return status;
    const SourceTable *sources = &loader->trace->source;
    const Input *original = NULL;
    for (uint32_t source = 0; source < sources->table.count; source++) {
        const char *name = text_file_name(trace_text(loader->trace, sources->path[source]));
        original = original_find(check->originals, &check->originals->by_name, bytes_of(name));
        if (!original || (int64_t)blob_size(&original->blob) != sources->size[source] ||
            input_is_older(check->saved, original))
            return STATUS_OK;
    }
    check->original = original;
    return STATUS_OK;
}

/* NULL if there is none. A file that cannot be read is told of when it is loaded for good. */
static const Input *original_of(const Originals *originals, const Input *input) {
    Bytes stem;
    if (is_own_speedscope(input, &stem)) {
        const Input *original = original_find(originals, &originals->by_stem, stem);
        return original && !input_is_older(input, original) ? original : NULL;
    }
    Error error;
    CopyCheck check = {originals, arena_new(originals->arena), input, NULL, &error};
    Status status = guard_call(&error, sources_find, &check);
    if (status != STATUS_OK && status != STATUS_INPUT) guard_raise(status, error.message);
    arena_free(check.arena);
    return check.original;
}

void unstamped_copies_drop(Arena *scratch, InputVec *inputs, size_t first) {
    Originals originals = {scratch, inputs, {.arena = scratch}, {.arena = scratch}, {.arena = scratch}};
    IndexVec conversions = {0};
    for (uint32_t i = (uint32_t)first; i < inputs->count; i++) {
        const Input *input = &inputs->at[i];
        Bytes stem;
        if (!input->format) continue;
        if (input->format == format_named("weft") || is_own_speedscope(input, &stem)) {
            if (!input_has_stamp(input)) *VEC_ADD(scratch, &conversions) = i;
            continue;
        }
        const char *name = input_file_name(input);
        *map_at(&originals.by_name, 0, intern_add(&originals.names, bytes_of(name))) = i;
        if (!input->format->companion)
            *map_at(&originals.by_stem, 0, intern_add(&originals.names, bytes_of(trace_file_stem(scratch, name)))) = i;
    }
    for (size_t i = 0; i < conversions.count && originals.names.items.count > 0; i++) {
        Input *conversion = &inputs->at[conversions.at[i]];
        const Input *original = original_of(&originals, conversion);
        if (original) input_drop(conversion, original);
    }
}
