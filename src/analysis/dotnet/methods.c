/* Names for code: modules, and the address range of each method, from loads, unloads and rundowns. */
#include "analysis/dotnet/dotnet.h"
#include "analysis/dotnet/il_maps.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/sort.h"
#include "model/clock.h"
#include "model/modules.h"
#include "symbols/demangle.h"
#include "symbols/stored_names.h"
#include "symbols/windows/pe_file.h"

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

static void module_pdb_note(const ClrEvent *in, Str path) {
    Dotnet *dotnet = in->dotnet;
    if (!in->record.module.pdb_guid.at || in->record.module.pdb_path.bytes.size == 0) return;
    dotnet->module_pdbs.arena = dotnet->arena;
    *map_at(&dotnet->module_pdbs, in->upid, (uint64_t)in->record.module.id) = (uint32_t)dotnet->pdbs.count;
    Str key =
        trace_intern(dotnet->trace, pdb_key(dotnet->arena, in->record.module.pdb_guid.at, (uint32_t)PORTABLE_PDB_AGE));
    *VEC_ADD(dotnet->arena, &dotnet->pdbs) =
        (SymbolFile){ADDRESS_IN_IL, dotnet->pass->source, path, key,
                     .debug_name = clr_intern(dotnet->trace, in->record.module.pdb_path)};
}

static void on_module(void *state, const ClrEvent *in) {
    (void)state;
    Trace *trace = in->dotnet->trace;
    Str path = clr_intern(trace, in->record.module.path);
    Str name = path_file_name(trace, path);
    uint32_t *known = map_at(&in->dotnet->module_names, in->upid, (uint64_t)in->record.module.id);
    if (!path || *known == name) return;
    *known = name;
    if ((in->dotnet->pass->parts & PARTS_WITH_STACKS) && !in->dotnet->pass->options->skips_debug_info)
        module_pdb_note(in, path);
    if (in->dotnet->pass->parts & PART(BASE))
        modules_note(trace, (Module){in->upid, path, NULL_INT, NULL_INT,
                                     in->kind == CLR_MODULE_LOAD ? in->event->ts : NULL_INT});
}

const DotnetListener dotnet_modules = {PART(BASE) | PART(JIT) | PARTS_WITH_STACKS,
                                       PART(BASE),
                                       0,
                                       {[CLR_MODULE_LOAD] = on_module, [CLR_MODULE_PRESENT] = on_module}};

/* Names a method from the event that announced it. There is one for each plan. */
typedef struct MethodNamer {
    CodeRangeNamer namer;
    Dotnet *dotnet;
    const ClrPlan *plan;
    const Map *type_modules;
    const IlMaps *il_maps;
} MethodNamer;

typedef struct {
    VEC(MethodNamer *) namers; /* by event type */
    VEC(CodeRange) entries;    /* of precompiled methods, with no end yet */
    Map seen_starting;         /* processes that were traced from their runtime's start */
    Map type_modules;          /* by process and the name of a type; for entries, which tell of no module */
    IlMaps il_maps;
    bool has_loads;
} State;

static StackFrame method_frame(const CodeRangeNamer *self, const CodeRange *symbol) {
    const MethodNamer *namer = (const MethodNamer *)self;
    ClrRecord record;
    clr_decode(namer->plan, symbol->payload, &record);
    Str module = dotnet_module_name(namer->dotnet, symbol->upid, record.method.module_id);
    if (!module && namer->type_modules->count > 0)
        module = map_get(namer->type_modules, symbol->upid, clr_intern(namer->dotnet->trace, record.method.type));
    return (StackFrame){dotnet_method_name(namer->dotnet, &record.method), module == NONE ? STR_NULL : module};
}

/* A sampled thread of .NET stops after a call as well, so every address is taken for a return address. */
static void method_locate(const CodeRangeNamer *self, const CodeRange *range, uint64_t offset, Location *location) {
    const MethodNamer *namer = (const MethodNamer *)self;
    ClrRecord record;
    if (namer->dotnet->pdbs.count == 0) return;
    clr_decode(namer->plan, range->payload, &record);
    uint32_t pdb = map_get(&namer->dotnet->module_pdbs, range->upid, (uint64_t)record.method.module_id);
    if (pdb == NONE || record.method.token <= 0) return;
    location->symbols = namer->dotnet->pdbs.at[pdb];
    location->symbols.base = (uint64_t)record.method.token;
    location->symbols.anchor = il_maps_offset(namer->il_maps, range->upid, &record.method, offset - (offset > 0));
}

static const CodeRangeNamer *namer_of(State *state, const ClrEvent *in) {
    Dotnet *dotnet = in->dotnet;
    MethodNamer **namer = VEC_AT(dotnet->arena, &state->namers, in->event->type);
    if (!*namer) {
        *namer = ARENA_NEW(dotnet->arena, MethodNamer);
        **namer = (MethodNamer){{method_frame, method_locate}, dotnet, in->plan, &state->type_modules, &state->il_maps};
    }
    return &(*namer)->namer;
}

static void on_method(void *self, const ClrEvent *in) {
    enum { TIER_SHIFT = 7, TIER_MASK = 7, REPLACEMENT_TIER = 5 };
    const ClrMethod *method = &in->record.method;
    if (method->size == NULL_INT || !method->type.bytes.at) return;
    il_maps_take_method(&((State *)self)->il_maps, in);
    ((State *)self)->has_loads |= in->kind == CLR_METHOD_LOAD;
    code_ranges_add_function(
        &in->dotnet->pass->code,
        (CodeRange){.start = (uint64_t)method->address,
                    .end = (uint64_t)method->address + (uint64_t)method->size,
                    .ts = in->event->ts,
                    .upid = in->upid,
                    .until = in->kind == CLR_METHOD_PAST,
                    .namer = namer_of(self, in),
                    .payload = event_payload(in->event),
                    .tag = method->flags != NULL_INT && (method->flags >> TIER_SHIFT & TIER_MASK) == REPLACEMENT_TIER
                               ? DOTNET_REPLACEMENT
                               : 0});
}

static void on_il_map(void *self, const ClrEvent *in) { il_maps_take_map(&((State *)self)->il_maps, in); }

static void on_module_load(void *self, const ClrEvent *in) {
    State *state = self;
    Trace *trace = in->dotnet->trace;
    state->seen_starting.arena = in->dotnet->arena;
    if (text_ends_with(trace_text(trace, clr_intern(trace, in->record.module.path)), "System.Private.CoreLib.dll"))
        *map_at(&state->seen_starting, 0, in->upid) = true;
}

/* It ranks below any range that was announced with its size. */
static void on_entry(void *self, const ClrEvent *in) {
    State *state = self;
    const ClrMethod *method = &in->record.method;
    if (method->address <= 0 || !method->type.bytes.at || map_get(&state->seen_starting, 0, in->upid) == NONE) return;
    CodeRange entry = {(uint64_t)method->address,    .ts = TS_LIMIT,           in->upid,          .until = true,
                       .namer = namer_of(state, in), event_payload(in->event), DOTNET_END_UNKNOWN};
    *VEC_ADD(in->dotnet->arena, &state->entries) = entry;
}

/* A precompiled method is often compiled again, and must then have one module in both its frames. */
static void type_modules_learn(State *state, Dotnet *dotnet) {
    const CodeRangeList *functions = &dotnet->pass->code.functions;
    state->type_modules.arena = dotnet->arena;
    for (const CodeRange *symbol = functions->items.at; symbol < functions->items.at + functions->items.count;
         symbol++) {
        if (!symbol->namer || symbol->namer->name != method_frame) continue;
        ClrRecord record;
        clr_decode(((const MethodNamer *)symbol->namer)->plan, symbol->payload, &record);
        Str module = dotnet_module_name(dotnet, symbol->upid, record.method.module_id);
        if (module) *map_at(&state->type_modules, symbol->upid, clr_intern(dotnet->trace, record.method.type)) = module;
    }
}

/* Each precompiled method that has run has told its entry, so a frame belongs to the nearest entry below it. */
static void entries_add(State *state, Dotnet *dotnet) {
    enum { MOST_METHOD_BYTES = 32 << 10 };
    if (state->entries.count > 0) type_modules_learn(state, dotnet);
    sort_records(dotnet->arena, state->entries.at, state->entries.count, sizeof(CodeRange));
    Map next_entries = {dotnet->arena}; /* by process */
    for (size_t i = state->entries.count; i-- > 0;) {
        CodeRange entry = state->entries.at[i];
        uint32_t *next = map_at(&next_entries, 0, entry.upid);
        entry.end = MIN(entry.start + MOST_METHOD_BYTES, *next == NONE ? UINT64_MAX : state->entries.at[*next].start);
        *next = (uint32_t)i;
        code_ranges_add_function(&dotnet->pass->code, entry);
    }
}

/* Where no events tell of compiled methods, `weft record` keeps the runtime's own map: lines of `start size name`. */
static void stored_map_add(Dotnet *dotnet, uint32_t upid) {
    Trace *trace = dotnet->trace;
    const SideFile *map =
        trace_side_file(trace, dotnet->pass->source, stored_names_of_process(dotnet->arena, trace->process.pid[upid]));
    Lines lines = lines_of(map ? map->bytes : (Bytes){0});
    uint64_t start, size;
    for (Bytes line; lines_next(&lines, &line);)
        if (parse_hex(word_take(&line), &start) && parse_hex(word_take(&line), &size))
            code_ranges_add_function(&dotnet->pass->code,
                                     (CodeRange){start, start + size, TS_LIMIT, upid, .until = true,
                                                 demangle_frame(&trace->strings, bytes_trim(line), STR_NULL)});
}

/* A trace that is cut short lacks the rundown, which names all methods. */
static void methods_finish(void *self, Dotnet *dotnet) {
    State *state = self;
    uint32_t source = dotnet->pass->source;
    if (!health_count(dotnet->trace, source, HEALTH_TRUNCATED)) return;
    if (!health_count(dotnet->trace, source, HEALTH_EVENTS_LOST)) entries_add(state, dotnet);
    for (uint32_t upid = 0; !state->has_loads && upid < dotnet->trace->process.table.count; upid++)
        if (map_get(&state->seen_starting, 0, upid) != NONE) stored_map_add(dotnet, upid);
}

/* Adds nothing to `health`: .NET 5 leaves null names out of these events, and the range is still good. */
const DotnetListener dotnet_methods = {PARTS_WITH_STACKS,
                                       0,
                                       sizeof(State),
                                       {[CLR_METHOD_LOAD] = on_method,
                                        [CLR_METHOD_PRESENT] = on_method,
                                        [CLR_METHOD_PAST] = on_method,
                                        [CLR_METHOD_ENTRY] = on_entry,
                                        [CLR_IL_MAP] = on_il_map,
                                        [CLR_IL_MAP_AHEAD] = on_il_map,
                                        [CLR_MODULE_LOAD] = on_module_load},
                                       methods_finish};
