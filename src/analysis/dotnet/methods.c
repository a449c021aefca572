/* Names for code: modules, and the address range of each method, from loads, unloads and rundowns. */
#include "analysis/dotnet/part.h"
#include "model/modules.h"

Str dotnet_method_name(Dotnet *dotnet, const ClrMethod *method) {
    if (!method->type.bytes.at) return STR_NULL;
    Text *text = &dotnet->text;
    text->size = 0;
    clr_text_add(text, method->type);
    if (text->size > 0 && method->name.bytes.size > 0) text_add_char(text, '.');
    clr_text_add(text, method->name);
    /* The signature starts with the return type, which is left out. */
    size_t name_size = text->size;
    clr_text_add(text, method->signature);
    const char *arguments = strchr(text_string(text) + name_size, '(');
    size_t arguments_size = arguments ? strlen(arguments) : 0;
    if (arguments) memmove(text->at + name_size, arguments, arguments_size);
    text->size = name_size + arguments_size;
    return text->size ? strings_add(&dotnet->trace->strings, text_bytes(text)) : STR_NULL;
}

static void on_module(void *state, const ClrEvent *in) {
    (void)state;
    Trace *trace = in->dotnet->trace;
    Str path = clr_intern(trace, in->record.module.path);
    Str name = path_file_name(trace, path);
    uint32_t *known = map_at(&in->dotnet->module_names, in->upid, (uint64_t)in->record.module.id);
    if (!path || *known == name) return;
    *known = name;
    if (in->dotnet->pass->parts & PART_BASE)
        modules_note(trace, (Module){in->upid, path, NULL_INT, NULL_INT,
                                     in->kind == CLR_MODULE_LOAD ? in->event->ts : NULL_INT});
}

const DotnetPart dotnet_modules = {PART_BASE | PART_JIT | PARTS_WITH_STACKS,
                                   PART_BASE,
                                   0,
                                   {[CLR_MODULE_LOAD] = on_module, [CLR_MODULE_PRESENT] = on_module}};

/* Names a method from the event that announced it. There is one for each plan. */
typedef struct MethodNamer {
    SymbolNamer namer;
    Dotnet *dotnet;
    const ClrPlan *plan;
} MethodNamer;

typedef struct {
    VEC(MethodNamer *) namers; /* by event type */
} State;

static StackFrame method_frame(const SymbolNamer *self, const Symbol *symbol) {
    const MethodNamer *namer = (const MethodNamer *)self;
    ClrRecord record;
    clr_decode(namer->plan, symbol->payload, &record);
    return (StackFrame){dotnet_method_name(namer->dotnet, &record.method),
                        dotnet_module_name(namer->dotnet, symbol->upid, record.method.module_id)};
}

static void on_method(void *self, const ClrEvent *in) {
    const ClrMethod *method = &in->record.method;
    if (method->size == NULL_INT || !method->type.bytes.at) return;
    Dotnet *dotnet = in->dotnet;
    MethodNamer **namer = VEC_AT(dotnet->arena, &((State *)self)->namers, in->event->type);
    if (!*namer) {
        *namer = ARENA_NEW(dotnet->arena, MethodNamer);
        **namer = (MethodNamer){{method_frame}, dotnet, in->plan};
    }
    symbols_add_function(&dotnet->pass->symbols, (Symbol){.start = (uint64_t)method->address,
                                                          .end = (uint64_t)method->address + (uint64_t)method->size,
                                                          .ts = in->event->ts,
                                                          .upid = in->upid,
                                                          .until = in->kind == CLR_METHOD_PAST,
                                                          .namer = &(*namer)->namer,
                                                          .payload = event_payload(in->event)});
}

/* Adds nothing to `health`: .NET 5 leaves null names out of these events, and the range is still good. */
const DotnetPart dotnet_methods = {
    PARTS_WITH_STACKS,
    0,
    sizeof(State),
    {[CLR_METHOD_LOAD] = on_method, [CLR_METHOD_PRESENT] = on_method, [CLR_METHOD_PAST] = on_method}};
