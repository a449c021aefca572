/* Finds the inputs that the paths lead to, drops those that are there twice, and loads the rest. */
#include "load/duplicates.h"
#include "load/fetching.h"

static Status inputs_load(Arena *arena, const LoadRequest *request, InputVec inputs, const size_t *ends, Parts parts,
                          Loader **loader, Error *error) {
    *loader = loader_new(arena, request);
    VEC_EACH(const Input, input, inputs) *VEC_ADD((*loader)->trace->arena, &(*loader)->inputs) = *input;
    return loader_load(*loader, ends, parts, error);
}

/* Only the samples tell which symbols are worth fetching, so the trace is read again once some have come. Those may let
 * stacks be unwound into further modules. */
Status loader_open(Arena *arena, const LoadRequest *request, Parts parts, Loader **loader, Error *error) {
    enum { MOST_ROUNDS = 3 };
    InputVec inputs = {0};
    Arena *files = arena_new(arena);
    size_t *ends = ARENA_ARRAY(arena, size_t, request->path_count + 1);
    for (size_t i = 0; i < request->path_count; i++) {
        Status status = inputs_find(files, request, i, request->path_count == 1, &inputs, error);
        if (status != STATUS_OK) return status;
        duplicates_drop(arena, request, &inputs, ends[i]);
        ends[i + 1] = inputs.count;
    }
    SymbolPlaces places = symbol_places_complete(arena, &request->read.symbols);
    bool may_fetch = symbol_places_have_servers(&places) && !request->read.skips_debug_info;
    Fetching fetching = {arena, &places, &request->read.progress, {arena}};
    LoadRequest again = *request;
    for (int round = 0;; round++) {
        Status status =
            inputs_load(arena, &again, inputs, ends, parts | (may_fetch ? PART(SAMPLES) : 0), loader, error);
        if (status != STATUS_OK || !may_fetch) return status;
        if (round == MOST_ROUNDS || !fetching_run(&fetching, (*loader)->trace)) break;
        arena_free((*loader)->trace->arena);
        again.read.symbols.is_given = true; /* so that a .weft file is named again */
    }
    fetching_note_failures(&fetching, (*loader)->trace);
    return STATUS_OK;
}
