#include "load/recordings.h"

#include <inttypes.h>

#include "base/intern.h"
#include "base/lines.h"
#include "decode/encoding/json_tree.h"
#include "decode/files/manifest.h"
#include "model/clock.h"
#include "model/threads.h"

typedef struct {
    Arena *arena;
    InputVec *inputs;
    Interner names;
    IndexVec by_name; /* inputs */
} Finder;

static const char *text_of(Arena *arena, const json_t *value) {
    return json_is_string(value) ? arena_copy(arena, bytes_of(json_string_value(value))) : "";
}

/* NULL, and noted, if it is missing. A file belongs to one manifest at most. */
static Input *member_claim(Finder *finder, Manifest *manifest, const char *prefix, const char *member) {
    uint32_t name = intern_find(&finder->names, bytes_of(text_format(finder->arena, "%s%s", prefix, member)));
    Input *input = name == NONE ? NULL : &finder->inputs->at[finder->by_name.at[name]];
    if (!input) *VEC_ADD(finder->arena, &manifest->missing) = member;
    if (!input || input->is_listed) return NULL;
    input->is_listed = true;
    return input;
}

static Bytes command_of(Arena *arena, const json_t *words) {
    Text command = {.arena = arena};
    const json_t *word;
    size_t i;
    json_array_foreach(words, i, word) text_add_posix_word(&command, text_of(arena, word));
    return bytes_trim(text_bytes(&command));
}

static Manifest *manifest_of(Finder *finder, const json_t *root, const char *prefix) {
    Arena *arena = finder->arena;
    Manifest *manifest = ARENA_NEW(arena, Manifest);
    const json_t *item, *pid = json_object_get(root, "pid");
    size_t i;
    json_array_foreach(json_object_get(root, "parts"), i, item) {
        const Input *part = member_claim(finder, manifest, prefix, text_of(arena, item));
        if (part) *VEC_ADD(arena, &manifest->parts) = (uint32_t)(part - finder->inputs->at);
    }
    json_array_foreach(json_object_get(root, "symbols"), i, item) {
        const char *member = text_of(arena, item);
        Input *names = member_claim(finder, manifest, prefix, member);
        if (!names) continue;
        names->format = NULL;
        names->is_side_file = true;
        *VEC_ADD(arena, &manifest->side_files) = (SideFile){member, names->blob.bytes};
    }
    json_array_foreach(json_object_get(root, "not_recorded"), i, item) {
        *VEC_ADD(arena, &manifest->not_recorded) = text_of(arena, item);
    }
    manifest->command = command_of(arena, json_object_get(root, "command"));
    json_array_foreach(json_object_get(root, "children"), i, item) {
        *VEC_ADD(arena, &manifest->children) = (ManifestChild){json_integer_value(json_object_get(item, "pid")),
                                                               json_integer_value(json_object_get(item, "time")),
                                                               command_of(arena, json_object_get(item, "command"))};
    }
    int64_t status = json_integer_value(json_object_get(root, "exit_status"));
    const char *signal = text_of(arena, json_object_get(root, "signal"));
    if (status)
        manifest->failure = *signal ? text_format(arena, "it was ended by %s", signal)
                                    : text_format(arena, "it exited with status %" PRId64, status);
    manifest->is_whole =
        json_object_get(root, "exit_status") && !*signal && !json_is_true(json_object_get(root, "interrupted"));
    manifest->pid = json_is_integer(pid) ? json_integer_value(pid) : NULL_INT;
    return manifest;
}

static void manifest_read(Finder *finder, Input *input, const char *prefix) {
    Arena *scratch = arena_new(finder->arena);
    Text text = {.arena = scratch};
    text_add_file(&text, input->blob.bytes);
    json_error_t fault;
    void **root = json_tree_hold(scratch);
    *root = json_loadb(text_string(&text), text.size, 0, &fault);
    int64_t version = json_integer_value(json_object_get(*root, MANIFEST_VERSION_KEY));
    input->format = NULL;
    input->is_listed = true;
    if (!*root)
        input->failure =
            text_format(finder->arena, "%s: line %d: %s, so the files that it lists are read as separate recordings",
                        input->blob.name, MAX(fault.line, 1), fault.text);
    else if (version < 1 || version > MANIFEST_VERSION)
        input->failure = text_format(
            finder->arena,
            "%s: is of version %" PRId64
            " and this Weft reads up to version %d, so the files that it lists are read as separate recordings",
            input->blob.name, version, MANIFEST_VERSION);
    else
        input->manifest = manifest_of(finder, *root, prefix), input->is_side_file = true;
    arena_free(scratch);
}

void manifests_read(Arena *arena, InputVec *inputs, size_t first) {
    Finder finder = {arena, inputs, {arena}};
    for (Input *input = inputs->at + first; input < inputs->at + inputs->count; input++) {
        Bytes prefix = bytes_of(input->blob.name);
        if (!input->blob.member || input->is_listed || !bytes_cut_suffix(&prefix, MANIFEST_FILE) ||
            !bytes_find(input->blob.bytes, MANIFEST_VERSION_KEY))
            continue;
        for (size_t i = finder.by_name.count ? inputs->count : first; i < inputs->count; i++) {
            uint32_t name = intern_add(&finder.names, bytes_of(inputs->at[i].blob.name));
            *VEC_AT(arena, &finder.by_name, name) = (uint32_t)i;
        }
        manifest_read(&finder, input, arena_copy(arena, prefix));
    }
}

void manifest_apply(Trace *trace, const Manifest *manifest, uint32_t recording) {
    for (size_t i = 0; i < manifest->missing.count; i++)
        health_note(trace, recording, HEALTH_UNREADABLE_FILE, 1,
                    text_format(trace->arena, "%s is missing from the recording", manifest->missing.at[i]));
    for (size_t i = 0; i < manifest->not_recorded.count; i++)
        health_note_once(trace, recording, HEALTH_NOT_RECORDED, trace_intern(trace, manifest->not_recorded.at[i]),
                         manifest->not_recorded.at[i]);
    health_note(trace, recording, HEALTH_COMMAND_FAILED, manifest->failure != NULL, manifest->failure);
    uint32_t upid = process_find(trace, recording, manifest->pid, trace->source.start_ts[recording]);
    if (upid != NONE) trace->process.recorded[upid] = manifest->is_whole ? RECORDED_WHOLE : RECORDED_PART;
    if (upid != NONE && manifest->command.size && !trace->process.cmdline[upid])
        trace->process.cmdline[upid] = strings_add(&trace->strings, manifest->command);
    VEC_EACH(const ManifestChild, child, manifest->children) {
        upid =
            process_find(trace, recording, child->pid, clock_shift(child->ns, trace->source.clock_offset[recording]));
        if (upid != NONE && child->command.size)
            trace->process.cmdline[upid] = strings_add(&trace->strings, child->command);
    }
}
