/* Where to look for the symbol files of one source, and whom to tell how that went. */
#pragma once

#include "model/locations.h"
#include "symbols/places.h"

/* Whether a file of this machine that has no build id can be taken for the one that was traced. */
typedef enum { TRACED_HERE, TRACED_ELSEWHERE, TRACED_BEFORE_SAVING } TraceOrigin;

typedef struct {
    Arena *arena; /* holds the files open */
    Trace *trace;
    uint32_t source;
    const SymbolPlaces *places;
    bool skips_debug_info; /* no name will be shown, so DWARF and PDB files need not be read */
    bool keeps_outcomes;   /* it fills the table `symbol_search` */
    TraceOrigin origin;
    bool is_same_host; /* so that the maps in /tmp may be those of its processes */
    bool is_quiet;     /* it notes nothing in `health` */
} SymbolSearch;

/* Adds a row to `symbol_search`, and returns it; NONE if the search keeps none. Either text may be NULL. */
static inline uint32_t search_note(const SymbolSearch *search, SymbolFile file, const char *names_from, bool has_lines,
                                   const char *problem) {
    if (!search->keeps_outcomes) return NONE;
    SymbolSearchTable *rows = &search->trace->symbol_search;
    uint32_t row = symbol_search_add(rows);
    rows->path[row] = file.path;
    rows->build_id[row] = file.build_id;
    rows->names_from[row] = trace_intern(search->trace, names_from);
    rows->problem[row] = trace_intern(search->trace, problem);
    rows->has_lines[row] = has_lines;
    return row;
}

/* For a fault that shows only once a file is read. `row` may be NONE. */
static inline void search_note_fault(const SymbolSearch *search, uint32_t row, const char *fault) {
    if (row != NONE) search->trace->symbol_search.problem[row] = trace_intern(search->trace, fault);
}

/* What a symbol file knows of code that it has no name for. */
typedef struct {
    bool has_bounds;
    uint64_t start; /* of the function */
} UnnamedCode;

#define EACH_GIVEN_FOLDER(folder, places) \
    for (const char *const *folder = (places)->folders.at; \
         (places)->given_count && folder < (places)->folders.at + (places)->given_count; folder++)
