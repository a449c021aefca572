/* Decides which symbol files of a trace to ask the servers for. */
#pragma once

#include "symbols/fetch.h"

/* Ready for use once all before `answers` is set. */
typedef struct {
    Arena *arena;
    const SymbolPlaces *places;
    const Progress *progress;
    Interner asked;            /* by build id */
    VEC(const char *) answers; /* to each; NULL if the file came */
} Fetching;

/* Asks for one file, unless it was asked for before. Returns whether it has come. */
bool fetching_ask(Fetching *fetching, const Trace *trace, SymbolFile file, bool wants_executable);

/* Asks for each module that lacks lines and has a real share of the samples. Returns whether any file has come. */
bool fetching_run(Fetching *fetching, const Trace *trace);

/* Adds what the servers said to the problems of `symbol_search`. */
void fetching_note_failures(const Fetching *fetching, Trace *trace);
