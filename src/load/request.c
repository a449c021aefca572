#include "load/request.h"

#include "analysis/pairs.h"
#include "base/units.h"
#include "os/file.h"

/* Gives NULL, or what kind of word it takes. */
typedef const char *Setter(Arena *arena, LoadRequest *request, const char *word);

#define SETTER_OF_TEXT(name, member) \
    static const char *set_##name(Arena *arena, LoadRequest *request, const char *word) { \
        (void)arena; \
        request->member = word; \
        return NULL; \
    }

SETTER_OF_TEXT(process, scope.process)
SETTER_OF_TEXT(thread, scope.thread)
SETTER_OF_TEXT(within, scope.within)
SETTER_OF_TEXT(route, scope.route)
SETTER_OF_TEXT(frame_slice, read.frame_slice)
SETTER_OF_TEXT(own, own)
SETTER_OF_TEXT(rules, rules_path)

static const char *set_time(Arena *arena, LoadRequest *request, const char *word) {
    (void)arena;
    ScopeRequest *scope = &request->scope;
    const char *dots = strstr(word, "..");
    scope->from_ns = scope->to_ns = NULL_INT;
    if (!dots || (dots > word && !parse_dur((Bytes){(const uint8_t *)word, (size_t)(dots - word)}, &scope->from_ns)) ||
        (dots[2] && !parse_dur(bytes_of(dots + 2), &scope->to_ns)))
        return "two times with units, such as 1.5s..2s or 200ms..";
    return scope->to_ns == NULL_INT || scope->to_ns > MAX(scope->from_ns, 0) ? NULL
                                                                             : "a range that ends after it starts";
}

static const char *set_jobs(Arena *arena, LoadRequest *request, const char *word) {
    size_t jobs;
    if (!parse_count(word, LIMIT_JOBS, &jobs)) return text_format(arena, "a number from 1 to %d", LIMIT_JOBS);
    request->read.jobs = (unsigned)jobs;
    return NULL;
}

static const char *set_memory(Arena *arena, LoadRequest *request, const char *word) {
    (void)arena;
    return parse_size(bytes_of(word), &request->memory_bytes) ? NULL : SIZE_WANTED;
}

static const char *set_format(Arena *arena, LoadRequest *request, const char *word) {
    request->format = format_named(word);
    return request->format ? NULL : format_names(arena);
}

static const char *set_offset(Arena *arena, LoadRequest *request, const char *word) {
    (void)arena;
    int64_t ns;
    if (!parse_dur(bytes_of(word + (*word == '-' || *word == '+')), &ns))
        return "a length with a unit, such as 250ms or -2h";
    request->clock_offset_ns = *word == '-' ? -ns : ns;
    return NULL;
}

static const char *set_symbols(Arena *arena, LoadRequest *request, const char *word) {
    return symbol_places_add(arena, &request->read.symbols, word) ? NULL
                                                                  : "a folder that exists, a URL or srv*CACHE*URL";
}

static const char *set_pairs(Arena *arena, LoadRequest *request, const char *word) {
    request->read.pairs = (EventPairVec){0};
    return pairs_parse(arena, word, &request->read.pairs)
               ? NULL
               : "two event names and perhaps a field, such as job_begin:job_end:id";
}

static Setter *setter_named(const char *name) {
    static const struct {
        const char *name;
        Setter *set;
    } settings[] = {{"process", set_process},
                    {"thread", set_thread},
                    {"time", set_time},
                    {"within", set_within},
                    {"route", set_route},
                    {"jobs", set_jobs},
                    {"memory", set_memory},
                    {"input-format", set_format},
                    {"clock-offset", set_offset},
                    {"symbols", set_symbols},
                    {"frame-slice", set_frame_slice},
                    {"pair", set_pairs},
                    {"own", set_own},
                    {"rules", set_rules}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (strcmp(settings[i].name, name) == 0) return settings[i].set;
    return NULL;
}

Status request_set(Arena *arena, LoadRequest *request, const char *name, const char *word, Error *error) {
    Setter *set = setter_named(name);
    if (!set) return error_set(error, STATUS_USAGE, "there is no option '%s' for loading a trace", name);
    LoadRequest changed = *request;
    const char *wanted = set(arena, &changed, word);
    if (wanted) return error_set(error, STATUS_USAGE, "--%s takes %s, not '%s'", name, wanted, word);
    *request = changed;
    size_t index = 0;
    while (index < request->settings.count && strcmp(request->settings.at[index].name, name) != 0) index++;
    if (set == set_symbols) word = symbol_places_word(arena, &request->read.symbols);
    if (word && *word && set != set_jobs && set != set_memory && set != set_rules)
        *VEC_AT(arena, &request->settings, index) = (LoadSetting){arena_copy(arena, bytes_of(name)), word};
    return STATUS_OK;
}

size_t request_memory_bytes(const LoadRequest *request) {
    return request->memory_bytes ? request->memory_bytes : budget_usual_bytes();
}

const char *request_shell_words(Arena *arena, const LoadRequest *request) {
    Text inputs = {.arena = arena};
    for (size_t i = 0; i < request->path_count; i++) {
        const char *path = request->paths[i];
        text_add_shell_word(&inputs, path[0] == '-' && path[1] ? text_format(arena, "./%s", path) : path);
    }
    return text_string(&inputs);
}
