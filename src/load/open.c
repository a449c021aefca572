/* Finds the inputs that the paths lead to, drops those that are there twice, and loads the rest. */
#include "load/duplicates.h"
#include "load/load.h"

Status loader_open(Arena *arena, const LoadRequest *request, Parts parts, Loader **opened, Error *error) {
    Loader *loader = *opened = loader_new(arena, request);
    size_t *ends = ARENA_ARRAY(arena, size_t, request->path_count + 1);
    for (size_t i = 0; i < request->path_count; i++) {
        Status status = inputs_find(loader->trace->arena, request, i, &loader->inputs, error);
        if (status != STATUS_OK) return status;
        duplicates_drop(arena, request, &loader->inputs, ends[i]);
        ends[i + 1] = loader->inputs.count;
    }
    return loader_load(loader, ends, parts, error);
}
