/* What the runtime says about its process, its machine and its threads. */
#include <inttypes.h>
#include <strings.h>

#include "analysis/dotnet/listener.h"

typedef struct {
    uint32_t upid;
    int64_t ts, tid;
    const char *role;
} ThreadRole;

typedef struct {
    VEC(ThreadRole) roles; /* told by another thread, perhaps before their own first event */
} State;

static bool is_host(const char *name) {
    return program_names_match("dotnet", name) || program_names_match("corerun", name);
}

static bool is_assembly(const char *word) {
    size_t size = strlen(word);
    return size > 4 && (strcasecmp(word + size - 4, ".dll") == 0 || strcasecmp(word + size - 4, ".exe") == 0);
}

/* Every framework-dependent application is `dotnet`, so it goes by its assembly instead. The runtime does not quote
 * paths with spaces, which is why the assembly may be any later word. */
static Str program_name(Dotnet *dotnet, const char *cmdline) {
    const char *name = text_file_name(cmdline_next_word(dotnet->arena, &cmdline));
    bool hosted = is_host(name);
    while (hosted && *cmdline) {
        const char *word = cmdline_next_word(dotnet->arena, &cmdline);
        if (is_assembly(word)) name = text_file_name(word), hosted = false;
    }
    size_t size = strlen(name) - (is_assembly(name) ? 4 : 0);
    return size ? strings_add(&dotnet->trace->strings, (Bytes){(const uint8_t *)name, size}) : STR_NULL;
}

static void set_cmdline(const ClrEvent *in, ClrText text) {
    Trace *trace = in->dotnet->trace;
    if (text.bytes.size == 0 || trace->process.cmdline[in->upid]) return;
    Str cmdline = trace->process.cmdline[in->upid] = clr_intern(trace, text);
    if (!trace->process.name[in->upid] || is_host(trace_text(trace, trace->process.name[in->upid])))
        trace->process.name[in->upid] = program_name(in->dotnet, trace_text(trace, cmdline));
}

static void on_process_info(void *state, const ClrEvent *in) {
    (void)state;
    Trace *trace = in->dotnet->trace;
    uint32_t source = in->dotnet->pass->source;
    set_cmdline(in, in->record.process.cmdline);
    if (!trace->source.os[source]) trace->source.os[source] = clr_intern(trace, in->record.process.os);
    if (!trace->source.arch[source]) source_set_arch(trace, source, clr_intern(trace, in->record.process.arch));
}

static void on_runtime_info(void *state, const ClrEvent *in) {
    enum { SKU_FRAMEWORK = 1 };
    (void)state;
    const __typeof__(in->record.runtime) *info = &in->record.runtime;
    set_cmdline(in, info->cmdline);
    if (info->vm_build == NULL_INT) return;
    /* Before .NET 5 these fields hold the version of the engine, 4, and not that of the product. */
    Arena *arena = in->dotnet->arena;
    const char *name = info->sku == SKU_FRAMEWORK ? text_format(arena, ".NET Framework %" PRId64, info->vm_major)
                       : info->major < 5          ? ".NET Core"
                                         : text_format(arena, ".NET %" PRId64 ".%" PRId64, info->major, info->minor);
    in->dotnet->trace->process.runtime[in->upid] = trace_intern(in->dotnet->trace, name);
}

static void on_thread_created(void *state, const ClrEvent *in) {
    enum { FLAG_GC = 1, FLAG_FINALIZER = 2, FLAG_POOL = 4 };
    int64_t flags = int_or(in->record.thread.flags, 0);
    const char *role = flags & FLAG_GC          ? "gc"
                       : flags & FLAG_FINALIZER ? "finalizer"
                       : flags & FLAG_POOL      ? "pool"
                                                : NULL;
    if (role)
        *VEC_ADD(in->dotnet->arena, &((State *)state)->roles) =
            (ThreadRole){in->upid, in->event->ts, in->record.thread.tid, role};
}

/* Events that only one kind of thread writes. */
static void on_own_work(void *state, const ClrEvent *in) {
    (void)state;
    Str *role = &in->dotnet->trace->thread.role[in->event->utid];
    if (!*role && in->dotnet->trace->thread.tid[in->event->utid] != NULL_INT)
        *role = trace_intern(in->dotnet->trace, in->kind == CLR_POOL_WORKER      ? "pool"
                                                : in->kind == CLR_BACKGROUND_JIT ? "jit"
                                                                                 : "finalizer");
}

static void finish(void *self, Dotnet *dotnet) {
    const State *state = self;
    for (size_t i = 0; i < state->roles.count; i++) {
        ThreadRole told = state->roles.at[i];
        uint32_t utid = thread_find(dotnet->trace, told.upid, told.tid, told.ts);
        if (utid != NONE) dotnet->trace->thread.role[utid] = trace_intern(dotnet->trace, told.role);
    }
}

const DotnetListener dotnet_process = {PART(BASE),
                                       PART(BASE),
                                       sizeof(State),
                                       {[CLR_PROCESS_INFO] = on_process_info,
                                        [CLR_RUNTIME_INFO] = on_runtime_info,
                                        [CLR_THREAD_CREATED] = on_thread_created,
                                        [CLR_POOL_WORKER] = on_own_work,
                                        [CLR_FINALIZER_WORK] = on_own_work,
                                        [CLR_BACKGROUND_JIT] = on_own_work},
                                       finish};
