/* Finds the inputs that the paths lead to, drops those that are there twice, and loads the rest. */
#include "load/duplicates.h"
#include "load/fetching.h"

static Status inputs_load(Arena *arena, const LoadRequest *request, InputVec inputs, const size_t *ends, Parts parts,
                          Loader **loader, Error *error) {
    *loader = loader_new(arena, request);
    VEC_EACH(const Input, input, inputs) *VEC_ADD((*loader)->trace->arena, &(*loader)->inputs) = *input;
    return loader_load(*loader, ends, parts, error);
}

Status inputs_find_all(Arena *arena, const LoadRequest *request, FoundInputs *found, Error *error) {
    Arena *files = arena_new(arena);
    size_t *ends = ARENA_ARRAY(arena, size_t, request->path_count + 1);
    *found = (FoundInputs){.ends = ends};
    for (size_t i = 0; i < request->path_count; i++) {
        Status status = inputs_find(files, request, i, request->path_count == 1, &found->inputs, error);
        if (status != STATUS_OK) return status;
        duplicates_drop(arena, request, &found->inputs, ends[i]);
        ends[i + 1] = found->inputs.count;
    }
    return STATUS_OK;
}

/* Only the samples tell which symbols are worth fetching, so the trace is read again once some have come. Those may let
 * stacks be unwound into further modules. */
Status loader_open_found(Arena *arena, const LoadRequest *request, FoundInputs found, Parts parts, Loader **loader,
                         Error *error) {
    enum { MOST_ROUNDS = 3 };
    SymbolPlaces places = symbol_places_complete(arena, &request->read.symbols);
    bool may_fetch = symbol_places_have_servers(&places) && !request->read.skips_debug_info && !request->never_fetches;
    Fetching fetching = {arena, &places, &request->read.progress, {arena}};
    LoadRequest again = *request;
    for (int round = 0;; round++) {
        Status status = inputs_load(arena, &again, found.inputs, found.ends, parts | (may_fetch ? PART(SAMPLES) : 0),
                                    loader, error);
        if (status != STATUS_OK || !may_fetch) return status;
        if (round == MOST_ROUNDS || !fetching_run(&fetching, (*loader)->trace)) break;
        arena_free((*loader)->trace->arena);
        again.read.symbols.is_given = true; /* so that a .weft file is named again */
    }
    fetching_note_failures(&fetching, (*loader)->trace);
    return STATUS_OK;
}

Status loader_open(Arena *arena, const LoadRequest *request, Parts parts, Loader **loader, Error *error) {
    FoundInputs found;
    Status status = inputs_find_all(arena, request, &found, error);
    return status == STATUS_OK ? loader_open_found(arena, request, found, parts, loader, error) : status;
}
