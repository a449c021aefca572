/* Where symbol files may lie: what --symbols and the environment name, and the caches of what was fetched. */
#pragma once

#include "base/folder.h"

typedef struct {
    const char *url;   /* with no slash at its end */
    const char *cache; /* the folder for what it gives; NULL for Weft's own */
    bool serves_elf;   /* it was given as a plain URL, and so may be a debuginfod */
} SymbolServer;

typedef struct {
    PathVec folders; /* each may be plain, or laid out as a symbol store or a cache of debuginfod is */
    VEC(SymbolServer) servers;
    size_t given_count; /* how many of the first folders --symbols named; only they are searched by a file's own name */
    bool is_given;      /* --symbols was */
    const char *cache;  /* Weft's own; NULL if there is no home folder */
    const char *debuginfod_urls; /* NULL if there are none */
} SymbolPlaces;

/* Adds the value of --symbols: folders, URLs and `srv*cache*url`, with `;` between. Returns false if one is a folder
 * that does not exist. */
bool symbol_places_add(Arena *arena, SymbolPlaces *places, const char *word);

/* Returns a value of --symbols that finds the same files again, or NULL if none is needed. It has no URL, since that
 * may hold a password, and what a server gave is in the cache. */
const char *symbol_places_word(Arena *arena, const SymbolPlaces *places);

/* Returns the places with those of the environment, and the caches. */
SymbolPlaces symbol_places_complete(Arena *arena, const SymbolPlaces *given);

static inline bool symbol_places_have_servers(const SymbolPlaces *places) {
    return places->servers.count > 0 || places->debuginfod_urls;
}

/* These two say whether text from a trace may be part of a path or a URL: as an id, and as the name of a file. */
bool symbol_id_is_safe(const char *id);
bool symbol_name_is_safe(const char *name);
