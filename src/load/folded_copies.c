#include "load/folded_copies.h"

#include "analysis/profile/names.h"
#include "analysis/profile/profile.h"
#include "base/lines.h"
#include "base/map.h"
#include "base/number.h"
#include "load/recordings.h"

enum { MOST_TRIED_BLINDLY = 16 };

/* A digest is the sum over the lines of a hash of the stack times its weight, so it is the same for any order of lines,
 * and that of several traces is the sum of theirs. 0 is none. */
static uint64_t line_digest(Bytes stack, int64_t weight) { return (checksum_of(stack) | 1) * (uint64_t)weight; }

static uint64_t text_digest(Bytes text) {
    uint64_t digest = 0;
    Lines lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);) {
        Bytes count = word_take_last(&line);
        if (count.size == 0) continue;
        if (line.size == 0 || !is_digit(count.at[0])) return 0;
        digest += line_digest((Bytes){line.at, line.size - 1}, parse_scaled(count, 0));
    }
    return digest;
}

static uint64_t profile_digest(const AnalysisContext *context, WeightKind weigh) {
    Profile profile = profile_new(context, (ProfileParams){weigh});
    uint64_t digest = line_digest(bytes_of("[no stack]"), MAX(profile.stackless, 0));
    Text line = {.arena = context->arena};
    IndexVec path = {0};
    for (uint32_t stack = 0; stack < profile.stacks->table.count; stack++) {
        if (profile.self[stack] <= 0) continue;
        line.size = 0;
        stack_path_of(line.arena, profile.stacks, stack, &path);
        for (size_t i = path.count; i-- > 0; text_add_char(&line, ';'))
            folded_frame_write(&line, context->trace, profile.stacks, path.at[i]);
        line.size--;
        digest += line_digest(text_bytes(&line), profile.self[stack]);
    }
    return digest;
}

/* Notes each call path of a table of stacks as one that `entry` has, unless an earlier one has it. */
static void paths_note(Map *paths, uint32_t entry, const AnalysisContext *context, const StackTable *stacks) {
    uint64_t *hashes = ARENA_ARRAY(context->arena, uint64_t, stacks->table.count);
    Text name = {.arena = context->arena};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        uint32_t parent = stacks->parent_id[stack];
        name.size = 0;
        folded_frame_write(&name, context->trace, stacks, stack);
        hashes[stack] = checksum_extend(parent == NONE ? 0 : hashes[parent], text_bytes(&name));
        uint32_t *first = map_at(paths, 0, hashes[stack]);
        *first = MIN(*first, entry);
    }
}

static uint32_t path_find(const Map *paths, Bytes path) {
    uint64_t hash = 0;
    for (Bytes rest = bytes_trim(path); rest.size > 0;) hash = checksum_extend(hash, bytes_split(&rest, ';'));
    return map_get(paths, 0, hash);
}

/* Returns an entry that has a call path of the text, if the entries have all its paths and some path nests. Else NONE.
 * A differential file has two counts on each line. Its names are made comparable, so most of its paths are enough.
 * `*found_count` gets the number of those that were found, less the others. */
static uint32_t paths_find(const Map *paths, Bytes text, int64_t *found_count) {
    uint32_t entry = NONE;
    int64_t balance = 0;
    Lines lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);) {
        if (word_take_last(&line).size == 0) continue;
        uint32_t found = path_find(paths, line);
        if (found == NONE && parse_scaled(word_take_last(&line), 0) == NULL_INT) return NONE;
        if (found == NONE) found = path_find(paths, line);
        balance += found == NONE ? -1 : 1;
        if (found != NONE && bytes_find(line, ";")) entry = found;
    }
    *found_count = balance;
    return balance > 0 ? entry : NONE;
}

/* The inputs that came from one entry of the folder or archive, such as the files of a recording. */
typedef struct {
    Input *first, *trace; /* the latter is the first that has a format */
    size_t count;
    uint64_t digests[WEIGH_COUNT];
} Entry;

typedef struct {
    Arena *arena;
    const LoadRequest *request;
    Entry *entry;
    Map *paths;
    uint32_t index; /* of the entry */
    Error *error;
} CopyCheck;

static Status entry_digest(void *argument) {
    const CopyCheck *check = argument;
    InputVec inputs = {0};
    for (const Input *input = check->entry->first; input < check->entry->first + check->entry->count; input++)
        *VEC_ADD(check->arena, &inputs) = (Input){input->blob, input->format, NONE};
    manifests_read(check->arena, &inputs, 0);
    LoadRequest request = request_new();
    request.read = (ReadOptions){.jobs = check->request->read.jobs,
                                 .progress = check->request->read.progress,
                                 .symbols = check->request->read.symbols};
    Loader *loader;
    Status status = loader_open_inputs(check->arena, &request, inputs, PARTS_ANALYSED, &loader, check->error);
    if (status != STATUS_OK) return status;
    AnalysisContext context = context_new(check->arena, loader->trace);
    for (WeightKind weigh = 0; weigh < WEIGH_COUNT; weigh++)
        check->entry->digests[weigh] = profile_digest(&context, weigh);
    paths_note(check->paths, check->index, &context, profile_new(&context, (ProfileParams){WEIGH_SLICES}).stacks);
    paths_note(check->paths, check->index, &context, &loader->trace->stack);
    return STATUS_OK;
}

/* A trace that cannot be read has no digests, and is told of when it is loaded for good. */
static void entry_try(Arena *scratch, const LoadRequest *request, Entry *entry, Map *paths, uint32_t index) {
    Arena *arena = arena_new(scratch);
    Error error;
    Status status = guard_call(&error, entry_digest, &(CopyCheck){arena, request, entry, paths, index, &error});
    if (status != STATUS_OK && status != STATUS_INPUT) guard_raise(status, error.message);
    arena_free(arena);
}

static bool is_folded(const Input *input) { return input->format == format_named("folded"); }

/* Its name, up to the archive that it is in, other than one which holds every input. */
static Bytes entry_name(const Input *input, size_t shared_size) {
    const char *name = input->blob.name;
    return (Bytes){(const uint8_t *)name, shared_size + strcspn(name + shared_size, "!")};
}

static size_t shared_prefix_size(const Input *first, const Input *end) {
    size_t size = strlen(first->blob.name);
    for (const Input *input = first; input < end; input++)
        for (size_t i = 0; i < size; i++)
            if (input->blob.name[i] != first->blob.name[i]) size = i;
    return size;
}

static Bytes stem_of(Bytes name) {
    const uint8_t *end = name.at + name.size, *start = end;
    while (start > name.at && start[-1] != '/' && start[-1] != '!') start--;
    Bytes file = bytes_between(start, end);
    return bytes_split(&file, '.');
}

typedef VEC(Entry) EntryVec;

static EntryVec entries_of(Arena *arena, Input *first, const Input *end, size_t shared_size) {
    EntryVec entries = {0};
    for (Entry entry = {first}; entry.first < end; entry = (Entry){entry.first + entry.count}) {
        for (Input *input = entry.first;
             input < end && bytes_equal(entry_name(input, shared_size), entry_name(entry.first, shared_size));
             input++, entry.count++)
            if (!entry.trace && input->format && !input->format->companion) entry.trace = input;
        if (entry.trace && !is_folded(entry.trace)) *VEC_ADD(arena, &entries) = entry;
    }
    return entries;
}

/* Returns the entry of which the input is an export that was narrowed or weighed by choice, or NONE. Another run may
 * share a few paths by chance, so a small file must have the entry's name too. */
static uint32_t narrowed_original(const Map *paths, EntryVec entries, const Input *input, size_t shared_size) {
    enum { LEAST_TELLING_PATHS = 10 };
    int64_t found_count = 0;
    uint32_t entry = paths_find(paths, input->blob.bytes, &found_count);
    if (entry == NONE || input_is_older(input, entries.at[entry].trace)) return NONE;
    bool is_named_alike =
        bytes_equal(stem_of(bytes_of(input->blob.name)), stem_of(entry_name(entries.at[entry].first, shared_size)));
    return is_named_alike || found_count >= LEAST_TELLING_PATHS ? entry : NONE;
}

void folded_copies_drop(Arena *scratch, const LoadRequest *request, InputVec *inputs, size_t first) {
    Input *start = inputs->at + first, *end = inputs->at + inputs->count;
    Interner stems = {.arena = scratch};
    for (const Input *input = start; input < end; input++)
        if (is_folded(input)) intern_add(&stems, stem_of(bytes_of(input->blob.name)));
    if (stems.items.count == 0) return;
    size_t shared_size = shared_prefix_size(start, end);
    EntryVec entries = entries_of(scratch, start, end, shared_size);
    Map originals = {.arena = scratch}; /* entries by digest */
    Map paths = {.arena = scratch};     /* entries by the hash of a call path */
    *map_at(&paths, 0, checksum_extend(0, bytes_of("[no stack]"))) = 0;
    uint64_t totals[WEIGH_COUNT] = {0};
    for (uint32_t i = 0; i < entries.count; i++) {
        Entry *entry = &entries.at[i];
        if (entries.count <= MOST_TRIED_BLINDLY ||
            intern_find(&stems, stem_of(entry_name(entry->first, shared_size))) != NONE)
            entry_try(scratch, request, entry, &paths, i);
        for (WeightKind weigh = 0; weigh < WEIGH_COUNT; weigh++) {
            *map_at(&originals, 0, entry->digests[weigh]) = i;
            totals[weigh] += entry->digests[weigh];
        }
    }
    for (WeightKind weigh = 0; weigh < WEIGH_COUNT && entries.count > 1; weigh++)
        if (map_get(&originals, 0, totals[weigh]) == NONE) *map_at(&originals, 0, totals[weigh]) = 0;
    for (Input *input = start; input < end && entries.count > 0; input++) {
        uint64_t digest = is_folded(input) ? text_digest(input->blob.bytes) : 0;
        uint32_t entry = digest ? map_get(&originals, 0, digest) : NONE;
        if (entry == NONE && digest) entry = narrowed_original(&paths, entries, input, shared_size);
        if (entry != NONE && entries.at[entry].trace != input) input_drop(input, entries.at[entry].trace);
    }
}
