#include "report/kept_trace.h"

#include "query/user_rules.h"
#include "report/shared_options.h"

/* The tables that are made of what is in scope. */
#define PARTS_OF_SCOPE (PART(FINDING) | PART(SLICE_SUMMARY) | PART(FUNCTION_SUMMARY))

static Status found_load(Arena *arena, const LoadRequest *request, FoundInputs found, Parts parts, Loader **loader,
                         Error *error) {
    Status status = loader_open_found(arena, request, found, parts, loader, error);
    return status == STATUS_OK ? user_rules_apply(*loader, error) : status;
}

Status kept_trace_open(Arena *arena, const LoadRequest *request, Parts parts, KeptTrace **opened, Error *error) {
    KeptTrace *kept = *opened = ARENA_NEW(arena, KeptTrace);
    *kept = (KeptTrace){arena, request};
    Status status = inputs_find_all(arena, request, &kept->found, error);
    return status == STATUS_OK ? found_load(arena, request, kept->found, parts, &kept->loader, error) : status;
}

Status kept_trace_renew(KeptTrace *kept, bool keeps_old, Error *error) {
    Loader *renewed = NULL;
    Status status = found_load(kept->arena, kept->request, kept->found, PART(BASE), &renewed, error);
    if (status != STATUS_OK) return status;
    if (!keeps_old) arena_free(kept->loader->trace->arena);
    *kept->loader = *renewed;
    return STATUS_OK;
}

/* Equal for requests that load the same, but for their narrowing unless that `is_narrowed`. */
static const char *key_of(Arena *arena, const LoadRequest *request, bool is_narrowed) {
    Text key = {.arena = arena};
    EACH_OPTION(option, shared_options)
        VEC_EACH(const LoadSetting, setting, request->settings) {
            if (strcmp(setting->name, option->name) == 0 && (is_narrowed || !(option->flags & OPTION_NARROWS)))
                text_addf(&key, "%s %zu %s", setting->name, strlen(setting->word), setting->word);
        }
    text_addf(&key, "rules %s", request->rules_path ? request->rules_path : "");
    return text_string(&key);
}

/* Commands add these two parts when they turn out to need them. */
static Status view_take(Loader *loader, Arena *arena, const ScopeRequest *scope, Parts parts, const Trace **trace,
                        Error *error) {
    Status status =
        loader_require(loader, parts | PART(SLICES) | PART(WAIT) | (scope->route ? PART(OPERATION) : 0), error);
    if (status != STATUS_OK) return status;
    Trace *view = trace_for_scope(arena, loader->trace);
    *trace = view;
    status = scope_set(view, scope, error);
    return status == STATUS_OK && scope->route ? scope_set_route(view, scope->route, error) : status;
}

/* The request belongs to one report, and the load outlives that. */
static Status request_copy(Arena *arena, const LoadRequest *request, const LoadRequest *first, LoadRequest *copy,
                           Error *error) {
    *copy = request_new();
    copy->paths = first->paths, copy->path_count = first->path_count, copy->format = first->format;
    copy->never_fetches = first->never_fetches, copy->read.progress = first->read.progress;
    copy->read.jobs = request->read.jobs;
    if (request->rules_path) copy->rules_path = arena_copy(arena, bytes_of(request->rules_path));
    VEC_EACH(const LoadSetting, setting, request->settings) {
        if (request_set(arena, copy, setting->name, arena_copy(arena, bytes_of(setting->word)), error) != STATUS_OK)
            return STATUS_USAGE;
    }
    return STATUS_OK;
}

static Status variant_take(KeptTrace *kept, const LoadRequest *request, const char *key, Parts parts, Error *error) {
    if (kept->variant && kept->variant->failure.status == STATUS_OK && strcmp(kept->variant_key, key) == 0)
        return loader_require(kept->variant, parts, error);
    arena_free(kept->variant_arena);
    kept->variant = NULL, kept->variant_arena = NULL;
    Arena *arena = kept->variant_arena = arena_new(kept->arena);
    kept->variant_key = arena_copy(arena, bytes_of(key));
    LoadRequest copy;
    Loader *variant = NULL;
    Status status = request_copy(arena, request, &kept->loader->request, &copy, error);
    if (status == STATUS_OK) status = found_load(arena, &copy, kept->found, parts, &variant, error);
    if (status == STATUS_OK) kept->variant = variant;
    return status;
}

Status kept_trace_take(KeptTrace *kept, Arena *arena, const LoadRequest *request, Parts parts, const Trace **trace,
                       Loader **loader, Error *error) {
    const LoadRequest *first = &kept->loader->request;
    const char *key = key_of(arena, request, true), *first_key = key_of(arena, first, true);
    bool is_first = strcmp(key, first_key) == 0;
    if (request->lists_health) parts |= PARTS_ANALYSED | PART(HEALTH);
    *loader = NULL;
    if (!is_first && !(parts_closure(parts) & PARTS_OF_SCOPE) && strcmp(key_of(arena, request, false), first_key) == 0)
        return view_take(kept->loader, arena, &request->scope, parts, trace, error);
    Status status =
        is_first ? loader_require(kept->loader, parts, error) : variant_take(kept, request, key, parts, error);
    if (status != STATUS_OK) return status;
    *loader = is_first ? kept->loader : kept->variant;
    *trace = (*loader)->trace;
    return STATUS_OK;
}
