#include "symbols/places.h"

#include "base/environment.h"
#include "base/lines.h"
#include "base/pattern.h"
#include "base/text.h"
#include "os/path.h"
#include "os/system.h"

static bool is_url(const char *text) { return pattern_matches("http://*,https://*", text); }

static void server_add(Arena *arena, SymbolPlaces *places, const char *url, const char *cache, bool serves_elf) {
    Bytes bare = bytes_of(url);
    while (bytes_cut_suffix(&bare, "/")) continue;
    *VEC_ADD(arena, &places->servers) = (SymbolServer){arena_copy(arena, bare), cache, serves_elf};
}

/* A setting that was copied from Windows may name a folder that cannot be one here. */
static bool is_foreign(const char *folder) {
    return !os_is_separator('\\') && !os_is_folder(folder) && pattern_matches("?:*,*\\*", folder);
}

/* `cache*folder` sets `*cache` for the rest of a path. In `srv*folder*url` the folder is that server's own. */
static bool element_add(Arena *arena, SymbolPlaces *places, Bytes element, const char **cache) {
    const char *whole = arena_copy(arena, element), *own_cache = *cache;
    bool sets_cache = caseless_skip(whole, bytes_of("cache*")), is_store = caseless_skip(whole, bytes_of("srv*"));
    if (caseless_skip(whole, bytes_of("symsrv*"))) bytes_split(&element, '*'), is_store = true; /* names a DLL first */
    if (is_store || sets_cache) bytes_split(&element, '*');
    while (element.size > 0) {
        const char *place = arena_copy(arena, bytes_split(&element, is_store ? '*' : '\0'));
        if (is_url(place)) {
            server_add(arena, places, place, own_cache, !is_store);
        } else if (!is_store && !sets_cache && !os_is_folder(place)) {
            return false;
        } else if (*place && !is_foreign(place)) {
            *VEC_ADD(arena, &places->folders) = own_cache = place;
            if (sets_cache) *cache = place;
        }
    }
    return true;
}

static bool path_add(Arena *arena, SymbolPlaces *places, const char *path) {
    const char *cache = NULL;
    bool all_exist = true;
    for (Bytes rest = bytes_of(path); rest.size > 0;)
        all_exist &= element_add(arena, places, bytes_trim(bytes_split(&rest, ';')), &cache);
    return all_exist;
}

bool symbol_places_add(Arena *arena, SymbolPlaces *places, const char *word) {
    if (os_is_folder(word))
        *VEC_ADD(arena, &places->folders) = word;
    else if (!*word || !path_add(arena, places, word))
        return false;
    places->given_count = places->folders.count;
    return places->is_given = true;
}

const char *symbol_places_word(Arena *arena, const SymbolPlaces *places) {
    Text word = {.arena = arena};
    for (size_t i = 0; i < places->given_count; i++)
        text_addf(&word, "%s%s%s", i ? ";" : "", os_is_folder(places->folders.at[i]) ? "" : "srv*",
                  places->folders.at[i]);
    return word.size ? text_string(&word) : NULL;
}

static const char *variable(Arena *arena, const char *name) {
    const char *value = environment_get(arena, name);
    return value && bytes_trim(bytes_of(value)).size > 0 ? value : NULL;
}

SymbolPlaces symbol_places_complete(Arena *arena, const SymbolPlaces *given) {
    SymbolPlaces places = {
        .given_count = given->given_count, given->is_given, .debuginfod_urls = variable(arena, "DEBUGINFOD_URLS")};
    VEC_EACH(const char *const, folder, given->folders) *VEC_ADD(arena, &places.folders) = *folder;
    VEC_EACH(const SymbolServer, server, given->servers) *VEC_ADD(arena, &places.servers) = *server;
    const char *path = variable(arena, "_NT_SYMBOL_PATH"), *home = variable(arena, os_home_variable),
               *caches = variable(arena, "XDG_CACHE_HOME");
    if (path) path_add(arena, &places, path);
    if (!caches && os_shell == SHELL_POWERSHELL) caches = variable(arena, "LOCALAPPDATA");
    if (!caches && home) caches = text_format(arena, "%s/.cache", home);
    places.cache = caches ? text_format(arena, "%s/weft/symbols", caches) : NULL;
    const char *const folders[] = {places.cache, variable(arena, "DEBUGINFOD_CACHE_PATH"),
                                   home ? text_format(arena, "%s/.debuginfod_client_cache", home) : NULL,
                                   caches ? text_format(arena, "%s/debuginfod_client", caches) : NULL};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && os_is_folder(folders[i])) *VEC_ADD(arena, &places.folders) = folders[i];
    return places;
}

bool symbol_id_is_safe(const char *id) {
    enum { MOST_DIGITS = 128 };
    size_t size = strlen(id);
    return size > 2 && size <= MOST_DIGITS && strspn(id, "0123456789abcdefABCDEF") == size;
}

bool symbol_name_is_safe(const char *name) {
    enum { MOST_BYTES = 200 };
    for (const char *at = name; *at; at++)
        if ((uint8_t)*at < ' ' || strchr("/\\:", *at)) return false;
    return name[strspn(name, ". ")] && strlen(name) <= MOST_BYTES && os_path_is_local(name);
}
