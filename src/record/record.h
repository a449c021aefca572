/* Runs a command, or attaches to a process, under every recorder that the machine allows, and writes one archive. */
#pragma once

#include "base/status.h"
#include "base/vec.h"
#include "symbols/places.h"

typedef enum { PROFILE_CPU, PROFILE_GC, PROFILE_ALLOC, PROFILE_ALL } DotnetProfile;

typedef struct {
    const char *name, *arguments; /* the latter may be "" */
    uint64_t keywords;
    uint32_t level;
} Provider;

typedef VEC(Provider) ProviderVec;

typedef struct {
    const char *const *command; /* ends in NULL; NULL to attach */
    int32_t pid;                /* to attach to */
    int64_t dur;                /* 0 for as long as it runs */
    uint32_t rate_hz;           /* of CPU samples */
    uint32_t early_rate_hz;     /* for the first EARLY_NS; 0 for the same */
    size_t buffer_bytes;        /* for each core; 0 for the usual size */
    uint32_t stack_bytes;       /* that each sample copies; a multiple of 8, within the bounds below */
    DotnetProfile profile;
    bool takes_heap, skips_jfr;
    ProviderVec providers; /* from providers_choose() */
    const char *path;      /* its extension gives the kind of archive */
    const char *old_path;  /* where a file at `path` is moved to; NULL to replace it */
    SymbolPlaces symbols;
    /* Called with a line for each recorder that is not available, with the remedy. */
    void (*warn)(void *context, const char *line);
    /* Called once recording is under way. */
    void (*started)(void *context);
    void *context;
} RecordRequest;

/* A sample with its copy is to be larger than any other record, and smaller than 64 KB. */
enum { LEAST_STACK_BYTES = 8 << 10, USUAL_STACK_BYTES = 16 << 10, MOST_STACK_BYTES = 56 << 10 };

enum { EARLY_NS = 2000000000 };

enum { EXIT_NOT_STARTED = 127 };

typedef struct {
    int exit_status; /* of the command, as a shell gives it; 0 if attached, or if it was stopped for the time */
    int end_signal;  /* that ended the command, or 0 */
    bool had_ctrl_c;
    bool is_written; /* false if no recorder had anything */
    bool was_interrupted;
} RecordResult;

/* The providers of a profile, with those in `text` added or in their place. That is in dotnet-trace's syntax, or NULL.
 */
Status providers_choose(Arena *arena, DotnetProfile profile, const char *text, ProviderVec *providers, Error *error);

/* Such as SIGSEGV. */
const char *signal_name(Arena *arena, int number);

/* The program of a running process, or NULL if there is none. */
const char *record_process_name(Arena *arena, int32_t pid);

/* Call it while there is only one thread. Until it returns, signals that ask this process to stop go to the command, or
 * end an attached recording. `exit_status` is set even if it fails. */
Status record_run(Arena *arena, const RecordRequest *request, RecordResult *result, Error *error);

/* Returns the extension by which the path names a kind of archive, or "". A path with none is written as a zip. */
const char *record_extension(const char *path);
