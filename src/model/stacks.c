#include "model/stacks.h"

#include "base/lines.h"

void stacks_init(StackBuilder *builder, Arena *arena, Trace *trace) {
    enum { USUAL_SAME_CODE_NS = 10000000 };
    *builder =
        (StackBuilder){.arena = arena, .trace = trace, .same_code_ns = USUAL_SAME_CODE_NS, .addresses.arena = arena};
    for (TableId id = 0; id < TABLE_COUNT; id++) builder->first_rows[id] = trace_table(trace, id)->count;
}

uint32_t stacks_add(StackBuilder *builder, uint32_t upid, int64_t ts, const uint64_t *addresses, size_t count) {
    if (count == 0) return NONE;
    uint32_t list = intern_add(&builder->addresses, (Bytes){(const uint8_t *)addresses, count * sizeof *addresses});
    (void)VEC_AT(builder->arena, &builder->latest_plus_1, list);
    return stacks_add_listed(builder, upid, ts, list);
}

StackFrame location_frame(Trace *trace, Location location) {
    return (StackFrame){location_label(trace, location), location.module, locations_add(trace, location) + 1,
                        location.inlined_into_plus_1 != 0, location.replaces_caller};
}

StackFrame source_frame(Trace *trace, StackFrame named, Str file, int64_t line, bool is_inlined) {
    if (!file && !is_inlined) return named;
    return location_frame(trace,
                          (Location){named.module, NULL_ADDRESS, .function = named.function, .is_inlined = is_inlined,
                                     .file = file, .line = file && line > 0 ? (uint32_t)MIN(line, INT32_MAX) : 0});
}

static uint32_t location_of_label(Trace *trace, Str function, Str module) {
    Location location;
    return location_parse_label(trace, function, module, &location) ? locations_add(trace, location) : NONE;
}

static inline uint32_t node_intern(Trace *trace, uint32_t parent, StackFrame frame) {
    uint32_t key = frame.location_plus_1 ? trace->frame_keys.at[frame.location_plus_1 - 1] : STR_NULL,
             *node = map_at(&trace->stack_nodes, parent, pair_key(key ? key : frame.function, frame.module));
    if (*node == NONE) {
        *node = stack_add(&trace->stack);
        trace->stack.parent_id[*node] = parent;
        trace->stack.function[*node] = frame.function;
        trace->stack.module[*node] = frame.module;
        trace->stack.location_id[*node] =
            frame.location_plus_1 ? frame.location_plus_1 - 1 : location_of_label(trace, frame.function, frame.module);
    }
    return *node;
}

static uint32_t inlined_callers_intern(Trace *trace, uint32_t parent, uint32_t location) {
    const LocationTable *locations = &trace->location;
    IndexVec *chain = &trace->inlined_chain;
    while ((location = locations->inlined_into_id[location]) != NONE) *VEC_ADD(trace->arena, chain) = location;
    while (chain->count > 0) {
        uint32_t row = chain->at[--chain->count];
        Str function =
            locations->function[row] ? locations->function[row] : location_label(trace, locations_get(trace, row));
        parent = node_intern(trace, parent, (StackFrame){function, locations->module[row], row + 1});
    }
    return parent;
}

uint32_t stack_intern(Trace *trace, uint32_t parent, StackFrame frame) {
    if (UNLIKELY(frame.has_callers)) parent = inlined_callers_intern(trace, parent, frame.location_plus_1 - 1);
    return node_intern(trace, parent, frame);
}

void stacks_locate_labels(Trace *trace) {
    StackTable *stacks = &trace->stack;
    for (uint32_t row = 0; row < stacks->table.count; row++)
        stacks->location_id[row] = location_of_label(trace, stacks->function[row], stacks->module[row]);
}

static void stack_ids_replace(const StackBuilder *builder, const uint32_t *named) {
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        const Table *table = trace_table(builder->trace, id);
        uint32_t column = table_find_column(table->decl, "stack_id");
        if (column == NONE) continue;
        uint32_t *stacks = table_cells(table, column);
        for (uint32_t row = builder->first_rows[id]; row < table->count; row++)
            if (stacks[row] != NONE) stacks[row] = named[stacks[row]];
    }
}

bool function_starts_thread(Bytes name) {
    static const char *const starts[] = {"_start",
                                         "_dl_start_user",
                                         "__libc_start_main",
                                         "__libc_start_call_main",
                                         "libc_start_main_stage2",
                                         "start_thread",
                                         "clone",
                                         "clone3",
                                         "__clone",
                                         "__clone3",
                                         "__GI___clone",
                                         "__GI___clone3",
                                         "runtime.goexit",
                                         "runtime.mstart",
                                         "runtime.rt0_go",
                                         "System.Threading.Thread.StartCallback()",
                                         "System.GC.RunFinalizers()"};
    name = bytes_split(&name, '@');
    bytes_cut_suffix(&name, ".abi0");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_are(name, starts[i])) return true;
    static const char *const dotnet_mains[] = {".Main()", ".Main(class System.String[])",
                                               "<Main>$(class System.String[])", ".<Main>(class System.String[])"};
    for (size_t i = 0; i < COUNT_OF(dotnet_mains); i++)
        if (bytes_cut_suffix(&name, dotnet_mains[i])) return true;
    return false;
}

typedef VEC(StackFrame) StackFrameVec;

/* `frames` are outermost first. */
static uint32_t frames_intern(Trace *trace, uint32_t stack, StackFrameVec frames) {
    size_t script_end = frames.count;
    while (script_end > 0 && frames.at[script_end - 1].layer != LAYER_SCRIPT) script_end--;
    for (size_t i = 0; i < frames.count; i++) {
        StackFrame frame = frames.at[i];
        if (script_end && frame.layer >= (i < script_end ? LAYER_RUNTIME : LAYER_INTERPRETER)) continue;
        if (UNLIKELY(frame.replaces_caller) && stack != NONE && trace->stack.function[stack] == frame.function)
            stack = trace->stack.parent_id[stack];
        stack = stack_intern(trace, stack, frame);
    }
    return stack;
}

void stacks_finish(StackBuilder *builder, FrameNamer *name, void *context, Str cut_root) {
    Trace *trace = builder->trace;
    uint32_t *named = ARENA_ARRAY(builder->arena, uint32_t, builder->raw.count);
    Map settled = {.arena = builder->arena}; /* lists whose names hold at all times */
    StackFrameVec frames = {0};
    for (size_t i = 0; i < builder->raw.count; i++) {
        RawStack raw = builder->raw.at[i];
        named[i] = map_get(&settled, raw.upid, raw.addresses);
        if (named[i] != NONE) continue;
        Bytes list = builder->addresses.items.at[raw.addresses];
        bool varies = false, is_cut = cut_root && list.size > 0 &&
                                      load_u64(list.at + list.size - sizeof(uint64_t)) == CUT_STACK_ADDRESS;
        if (is_cut) list.size -= sizeof(uint64_t);
        frames.count = 0;
        for (size_t offset = list.size; offset > 0;) {
            offset -= sizeof(uint64_t);
            uint64_t address = load_u64(list.at + offset),
                     callee = offset > 0 ? load_u64(list.at + offset - sizeof(uint64_t)) : 0;
            /* The kernel is entered by an interrupt as often as by a call. */
            bool is_return = builder->marks_returns && offset > 0 && (int64_t)(address ^ callee) >= 0;
            StackFrame frame = name(context, (CodeAddress){raw.upid, raw.ts, address, is_return, callee}, &varies);
            *VEC_ADD(builder->arena, &frames) = frame;
        }
        if (is_cut &&
            (frames.count == 0 || !function_starts_thread(strings_bytes(&trace->strings, frames.at->function))))
            named[i] = stack_intern(trace, NONE, (StackFrame){cut_root});
        named[i] = frames_intern(trace, named[i], frames);
        if (!varies) *map_at(&settled, raw.upid, raw.addresses) = named[i];
    }
    stack_ids_replace(builder, named);
}

/* Returns whether any name has changed. */
static bool names_shorten(Arena *scratch, Trace *trace) {
    LocationTable *locations = &trace->location;
    StackTable *stacks = &trace->stack;
    Map overloads = {scratch}; /* by module and short name: the one whole name, or STR_NULL if there are several */
    for (uint32_t row = 0; row < locations->table.count; row++) {
        Str whole = locations->function[row], name = map_get(&trace->short_names, 0, whole);
        if (name == NONE) continue;
        Str *only = map_at(&overloads, locations->module[row], name);
        *only = *only == NONE || *only == whole ? whole : STR_NULL;
    }
    for (uint32_t row = 0; row < locations->table.count; row++) {
        Str name = map_get(&trace->short_names, 0, locations->function[row]);
        if (name == NONE) continue;
        locations->whole_name[row] = locations->function[row];
        locations->short_name[row] = name;
        if (map_get(&overloads, locations->module[row], name)) locations->function[row] = name;
    }
    for (uint32_t row = 0; row < stacks->table.count && overloads.count > 0; row++)
        if (stacks->location_id[row] != NONE && locations->function[stacks->location_id[row]])
            stacks->function[row] = locations->function[stacks->location_id[row]];
    return overloads.count > 0;
}

void stacks_settle(Trace *trace) {
    StackTable *stacks = &trace->stack;
    Arena *scratch = arena_new(trace->arena);
    bool may_repeat =
        (trace->short_names.count > 0 && names_shorten(scratch, trace)) || trace->frame_variants.items.count > 0;
    Map firsts[] = {{scratch}, {scratch}}; /* by whether they were inlined */
    for (uint32_t row = 0; row < stacks->table.count && may_repeat; row++) {
        uint32_t *first =
            map_at(&firsts[stack_is_inlined(trace, stacks, row)], stack_merged(stacks, stacks->parent_id[row]),
                   pair_key(stacks->function[row], stacks->module[row]));
        stacks->merged_id[row] = *first;
        *first = MIN(*first, row);
    }
    arena_free(scratch);
}
