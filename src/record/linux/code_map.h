/* What code each recorded process has at this moment, and which addresses have been seen. It belongs to one thread at
 * a time. */
#pragma once

#include "decode/pass/pass.h"
#include "record/linux/perf_events.h"
#include "symbols/scripts.h"

typedef struct {
    const char *path, *build_id; /* as the records have them */
    int32_t pid;                 /* of the first to map it */
    bool is_sought;
    Binary *binary; /* NULL for code that was made at run time */
    IntVec offsets; /* that were seen */
    Bytes image;    /* of an assembly, once it has been needed */
} CodeFile;

typedef struct {
    uint64_t start, end, offset;
    uint32_t file;
} MappedRange;

typedef struct {
    int64_t ns;
    uint64_t address;
    uint32_t file; /* that was mapped there, or NONE */
    uint64_t offset;
    uint64_t callee; /* the address in the next frame inwards when it was last seen with one, or 0 */
} SeenAddress;

typedef struct DotnetFrames DotnetFrames; /* see dotnet_frames.h */
typedef struct Jvm Jvm;                   /* see java_interpreter.h */

typedef struct {
    int32_t pid, threads;
    int32_t parent_pid; /* whose code it still has, or 0 */
    bool is_dotnet;
    ScriptRuntime runtime;       /* that it runs now */
    unsigned runtimes;           /* a bit for each that it has run */
    const char *old_python;      /* the version of one that cannot name its functions, or NULL */
    const char *jitdump;         /* the file that V8 writes its code to, or NULL */
    Jvm *jvm;                    /* NULL until it is needed */
    DotnetFrames *dotnet_frames; /* NULL until it is needed */
    Text method_names;           /* as lines of a perf map */
    VEC(MappedRange) ranges;     /* by address */
    VEC(SeenAddress) made;       /* addresses that no binary holds */
} CodeProcess;

typedef struct {
    Arena *arena;
    const Session *session;
    Pass *pass; /* of no trace: what `binaries` needs */
    Binaries *binaries;
    VEC(CodeFile) files;
    VEC(CodeProcess) processes;
    IntVec kernel; /* addresses that were seen */
    Map file_indexes, process_indexes, tids, seen;
} CodeMap;

CodeMap *code_map_new(Arena *arena, const Session *session);

/* Any record but a sample. */
void code_map_take(CodeMap *code, const struct perf_event_header *record);

static inline bool code_map_has_thread(const CodeMap *code, int32_t tid) {
    return map_get(&code->tids, 0, (uint32_t)tid) != NONE;
}

/* It holds until the next call of either. */
CodeProcess *code_map_process(CodeMap *code, int32_t pid);

/* False if there is no code at the address. Else gives its unwinding rules, or NULL. `rules` may be NULL. */
bool code_map_find(CodeMap *code, const CodeProcess *process, uint64_t address, UnwindRules **rules);

/* The bytes of a binary from an address on; empty if none holds it. */
Bytes code_map_bytes(CodeMap *code, const CodeProcess *process, uint64_t address);

/* The start of the function around an address, or else the address itself. */
uint64_t code_map_function_start(CodeMap *code, const CodeProcess *process, uint64_t address);

/* How many bytes into a precompiled function of an assembly an offset or an address is; -1 if it is in none. */
int64_t code_file_into_precompiled(CodeMap *code, CodeFile *file, uint64_t offset);
int64_t code_map_into_precompiled(CodeMap *code, const CodeProcess *process, uint64_t address);

/* The address of a variable of the library with this file name, or 0. */
uint64_t code_map_variable(CodeMap *code, const CodeProcess *process, const char *library, const char *name);

/* Whether a chain of frame pointers may be whole if it ends at this address: in code that starts a thread, or of which
 * nothing is known. */
bool code_map_may_be_root(CodeMap *code, const CodeProcess *process, uint64_t address);

/* Notes that an address needs a name. `process` is NULL for the kernel, and `callee` 0 if it calls nothing. */
void code_map_see(CodeMap *code, CodeProcess *process, uint64_t address, uint64_t callee, int64_t ns);

/* In hexadecimal; "" if the file has none, or cannot be read. */
const char *code_map_build_id(CodeMap *code, int32_t pid, const char *path);

/* Writes the names of all that was seen to the session's folder. */
void names_store(CodeMap *code);
