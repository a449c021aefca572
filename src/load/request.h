/* What to load and how, and the settings by which both the command line and the library say so. */
#pragma once

#include "import/formats.h"
#include "load/scope_request.h"

/* An input that lies in memory. */
typedef struct {
    const char *name; /* the very pointer that stands for it among the paths */
    Bytes bytes;
} HeldInput;

typedef VEC(HeldInput) HeldInputVec;

typedef struct {
    const char *const *paths; /* files, folders or "-" */
    size_t path_count;
    HeldInputVec held;
    const Format *format; /* NULL to find it from content */
    bool takes_snapshots; /* of the files, for a process that does not catch SIGBUS */
    bool never_fetches;   /* from a symbol server */
    bool lists_health;    /* all of `health` is wanted, and no slices or samples; a .weft file has it ready */
    ReadOptions read;
    ScopeRequest scope;
    const char *own;         /* for own_code_mark() */
    const char *rules_path;  /* for query/user_rules.h; or NULL */
    int64_t clock_offset_ns; /* added to every recording but the first */
    size_t memory_bytes;     /* for whoever owns the arena's budget; 0 unless set */
    LoadSettingVec settings;
} LoadRequest;

static inline LoadRequest request_new(void) { return (LoadRequest){.scope = {.from_ns = NULL_INT, .to_ns = NULL_INT}}; }

/* `name` is that of an option, without `--`. `word` must outlive the request. A wrong name or word is STATUS_USAGE, and
 * changes nothing. */
Status request_set(Arena *arena, LoadRequest *request, const char *name, const char *word, Error *error);

static inline bool request_is_narrowed(const LoadRequest *request) {
    const ScopeRequest *scope = &request->scope;
    return scope->process || scope->thread || scope->within || scope->route || scope->from_ns != NULL_INT ||
           scope->to_ns != NULL_INT;
}

size_t request_memory_bytes(const LoadRequest *request);

/* Returns the inputs ready to paste into a shell, each after a space. */
const char *request_shell_words(Arena *arena, const LoadRequest *request);
