#include "load/duplicates.h"

#include <stdlib.h>

#include "base/folder.h"
#include "base/map.h"
#include "load/folded_copies.h"
#include "load/origin.h"
#include "load/unstamped_copies.h"

enum { RANK_KEYS = 8 };

/* A trace, or a manifest together with the parts of its recording. */
typedef struct {
    Input *input;
    Origin origin;
    uint64_t size_bytes;
    int64_t rank[RANK_KEYS]; /* of two that hold one trace, the lesser is kept */
} Candidate;

typedef struct {
    Arena *arena;
    InputVec *inputs;
    VEC(Candidate) candidates; /* by rank */
    Map size_counts;           /* how often a size comes, in a file or in a stamp; from NONE */
    Map holders;               /* by fingerprint: the candidate that is kept for it */
} Finder;

/* Among conversions of an original that is absent, the one that holds most is kept. */
static int64_t format_rank(const Format *format) {
    static const char *const most_complete_first[] = {"weft", "perfetto", "chrome", "capture", "speedscope"};
    size_t rank = 0;
    while (rank < COUNT_OF(most_complete_first) && format != format_named(most_complete_first[rank])) rank++;
    return (int64_t)rank;
}

static void size_count(Finder *finder, uint64_t size_bytes) { ++*map_at(&finder->size_counts, 0, size_bytes); }

static Input *part_of(const Finder *finder, const Manifest *manifest, size_t index) {
    return &finder->inputs->at[manifest->parts.at[index]];
}

static void candidate_add(Finder *finder, Input *input) {
    const Blob *blob = &input->blob;
    Origin origin = input->manifest ? (Origin){0} : input_origin(finder->arena, input);
    FileStamp stamp = {0};
    file_stamp(blob->name, &stamp);
    bool is_converted = origin.originals.count > 0;
    Candidate candidate = {input,
                           origin,
                           blob_size(blob),
                           {!input->manifest, 2 * (int64_t)origin.generation + is_converted,
                            is_converted ? format_rank(input->format) : 0, blob->damage != NULL, os_is_link(blob->name),
                            blob->wrappings, stamp.changed_ns, input - finder->inputs->at}};
    for (size_t i = 0; input->manifest && i < input->manifest->parts.count; i++) {
        uint64_t part_bytes = blob_size(&part_of(finder, input->manifest, i)->blob);
        size_count(finder, part_bytes);
        candidate.size_bytes += part_bytes;
    }
    size_count(finder, candidate.size_bytes);
    for (size_t i = 0; i < origin.originals.count; i++) size_count(finder, origin.originals.at[i].size_bytes);
    *VEC_ADD(finder->arena, &finder->candidates) = candidate;
}

static int compare_ranks(const void *a, const void *b) {
    const int64_t *first = ((const Candidate *)a)->rank, *second = ((const Candidate *)b)->rank;
    for (size_t i = 0; i < RANK_KEYS; i++)
        if (first[i] != second[i]) return first[i] < second[i] ? -1 : 1;
    return 0;
}

static bool size_is_shared(const Finder *finder, uint64_t size_bytes) {
    return map_get(&finder->size_counts, 0, size_bytes) > 0;
}

static uint32_t *holder_of(Finder *finder, Fingerprint print) {
    return map_at(&finder->holders, (uint32_t)(print.size_bytes % INT32_MAX), print.hash);
}

static void candidate_drop(const Finder *finder, const Candidate *dropped, const Candidate *kept) {
    Input *input = dropped->input;
    const Manifest *manifest = input->manifest;
    for (size_t i = 0; manifest && i < manifest->parts.count; i++) {
        Input *part = part_of(finder, manifest, i);
        part->format = NULL;
        part->is_side_file = true;
    }
    input->manifest = NULL;
    input_drop(input, kept->input);
}

/* Drops the candidate if an earlier one has the same bytes, and else makes it the holder of those. */
static bool drop_if_copy(Finder *finder, uint32_t index) {
    const Candidate *candidate = &finder->candidates.at[index];
    const Manifest *manifest = candidate->input->manifest;
    if (size_is_shared(finder, candidate->size_bytes)) {
        Fingerprint print = {candidate->size_bytes, input_fingerprint(candidate->input).hash};
        for (size_t i = 0; manifest && i < manifest->parts.count; i++)
            print.hash += input_fingerprint(part_of(finder, manifest, i)).hash;
        uint32_t *holder = holder_of(finder, print);
        if (*holder != NONE) {
            candidate_drop(finder, candidate, &finder->candidates.at[*holder]);
            return true;
        }
        *holder = index;
    }
    for (size_t i = 0; manifest && i < manifest->parts.count; i++) {
        Input *part = part_of(finder, manifest, i);
        if (size_is_shared(finder, blob_size(&part->blob))) *holder_of(finder, input_fingerprint(part)) = index;
    }
    return false;
}

/* A conversion goes if all its originals are held. A partial one may have what another conversion left out, so only an
 * earlier generation holds it. */
static bool drop_if_held(Finder *finder, const Candidate *conversion) {
    const Origin *origin = &conversion->origin;
    const Candidate *holder = NULL;
    for (size_t i = origin->originals.count; i-- > 0;) {
        uint32_t index = *holder_of(finder, origin->originals.at[i]);
        if (index == NONE) return false;
        holder = &finder->candidates.at[index];
        if (origin->is_partial && holder->origin.generation >= origin->generation) return false;
    }
    if (holder) candidate_drop(finder, conversion, holder);
    return holder != NULL;
}

/* A whole merge that is kept for an absent original stands for its other originals too. */
static void originals_take_over(Finder *finder, uint32_t index) {
    const Candidate *merge = &finder->candidates.at[index];
    for (size_t i = 0; i < merge->origin.originals.count && !merge->origin.is_partial; i++) {
        uint32_t *holder = holder_of(finder, merge->origin.originals.at[i]);
        if (*holder != NONE) {
            const Candidate *single = &finder->candidates.at[*holder];
            if (single == merge || single->input->manifest || single->origin.originals.count > 1) continue;
            candidate_drop(finder, single, merge);
        }
        *holder = index;
    }
}

static int compare_contents(const void *a, const void *b) {
    Bytes first = ((const Candidate *)a)->input->blob.bytes, second = ((const Candidate *)b)->input->blob.bytes;
    int order = memcmp(first.at, second.at, MIN(first.size, second.size));
    if (order == 0) order = (first.size > second.size) - (first.size < second.size);
    return order ? order : compare_ranks(a, b);
}

/* A copy that was cut short is the start of the whole file. In the order of their bytes, it comes just before that. */
static void cut_copies_drop(const Finder *finder) {
    VEC(Candidate) files = {0};
    for (size_t i = 0; i < finder->candidates.count; i++) {
        const Input *input = finder->candidates.at[i].input;
        if (input->format && !input->manifest && input->blob.member_count == 0 && input->blob.bytes.size > 0)
            *VEC_ADD(finder->arena, &files) = finder->candidates.at[i];
    }
    if (files.count < 2) return;
    qsort(files.at, files.count, sizeof(Candidate), compare_contents);
    const Input *whole = files.at[files.count - 1].input;
    for (size_t i = files.count - 1; i-- > 0;) {
        Input *input = files.at[i].input;
        if (bytes_start_with(whole->blob.bytes, input->blob.bytes))
            input_drop(input, whole);
        else
            whole = input;
    }
}

/* An archive keeps a link as a name with no bytes. */
static void links_drop(Arena *arena, InputVec *inputs, size_t first) {
    Interner names = {.arena = arena};
    IndexVec by_name = {0};
    for (size_t i = first; i < inputs->count; i++)
        if (inputs->at[i].format) {
            uint32_t name = intern_add(&names, bytes_of(input_file_name(&inputs->at[i])));
            *VEC_AT(arena, &by_name, name) = (uint32_t)i;
        }
    for (Input *input = inputs->at + first; input < inputs->at + inputs->count; input++) {
        if (!input->blob.link || input->format) continue;
        uint32_t name = intern_find(&names, bytes_of(text_file_name(input->blob.link)));
        if (name < by_name.count) input_drop(input, &inputs->at[by_name.at[name]]);
    }
}

void duplicates_drop(Arena *arena, const LoadRequest *request, InputVec *inputs, size_t first) {
    if (inputs->count - first < 2) return;
    Arena *scratch = arena_new(arena);
    Finder finder = {scratch, inputs, .size_counts.arena = scratch, .holders.arena = scratch};
    for (Input *input = inputs->at + first; input < inputs->at + inputs->count; input++)
        if (input->manifest || (input->format && !input->is_listed)) candidate_add(&finder, input);
    if (finder.candidates.count > 0)
        qsort(finder.candidates.at, finder.candidates.count, sizeof(Candidate), compare_ranks);
    for (uint32_t i = 0; i < finder.candidates.count; i++)
        if (!drop_if_copy(&finder, i) && !drop_if_held(&finder, &finder.candidates.at[i]))
            originals_take_over(&finder, i);
    cut_copies_drop(&finder);
    unstamped_copies_drop(scratch, inputs, first);
    folded_copies_drop(scratch, request, inputs, first);
    links_drop(scratch, inputs, first);
    arena_free(scratch);
}
