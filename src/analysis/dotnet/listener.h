/* How the listeners of the .NET analysis plug into it: one file each, with a handler for each kind of event it reads.
 */
#pragma once

#include "decode/clr/record.h"
#include "decode/pass/pass.h"
#include "model/threads.h"

/* What the listeners share. */
typedef struct {
    Pass *pass;
    Trace *trace;
    Arena *arena;
    Map module_names; /* by process and module id; whole only at the end of the pass */
    Text text;        /* scratch */
    Map module_pdbs;  /* by process and module id, into `pdbs` */
    VEC(SymbolFile) pdbs;
} Dotnet;

typedef struct {
    Dotnet *dotnet;
    ClrKind kind;
    const ClrPlan *plan;
    const Event *event;
    uint32_t upid;
    ClrRecord record;
} ClrEvent;

/* False where the trace has no tids, and one row of `thread` stands for all the threads of a process. */
static inline bool clr_thread_is_known(const Trace *trace, uint32_t utid) {
    return trace->thread.tid[utid] != NULL_INT;
}

typedef void ClrHandler(void *state, const ClrEvent *in);

typedef struct {
    Parts needed_by;   /* it runs if any of these is being built */
    Parts owner;       /* the one of those under which it adds to `health`, so that it does so once */
    size_t state_size; /* zeroed at first */
    ClrHandler *handlers[CLR_KIND_COUNT];
    void (*finish)(void *state, Dotnet *dotnet);
} DotnetListener;

extern const DotnetListener dotnet_allocations, dotnet_contention, dotnet_exceptions, dotnet_gc, dotnet_heap,
    dotnet_jit, dotnet_methods, dotnet_modules, dotnet_process, dotnet_samples;

/* The name at `value` in a list, or the number itself for one that is newer than the list. */
static inline Str dotnet_enum_name(Dotnet *dotnet, const char *const *names, size_t count, int64_t value) {
    if (value == NULL_INT) return STR_NULL;
    if ((uint64_t)value < count && names[value]) return trace_intern(dotnet->trace, names[value]);
    dotnet->text.size = 0;
    text_add_int(&dotnet->text, value);
    return strings_add(&dotnet->trace->strings, text_bytes(&dotnet->text));
}

/* `Namespace.Type.Method(args)`, or STR_NULL if the event has no names. */
Str dotnet_method_name(Dotnet *dotnet, const ClrMethod *method);

static inline Str dotnet_module_name(const Dotnet *dotnet, uint32_t upid, int64_t module_id) {
    uint32_t name = map_get(&dotnet->module_names, upid, (uint64_t)module_id);
    return name == NONE ? STR_NULL : name;
}
