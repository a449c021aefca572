#include "model/stacks.h"

#include <inttypes.h>
#include <stdio.h>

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

uint32_t stack_intern(Trace *trace, uint32_t parent, StackFrame frame) {
    uint32_t *node = map_at(&trace->stack_nodes, parent, pair_key(frame.function, frame.module));
    if (*node == NONE) {
        *node = stack_add(&trace->stack);
        trace->stack.parent_id[*node] = parent;
        trace->stack.function[*node] = frame.function;
        trace->stack.module[*node] = frame.module;
    }
    return *node;
}

/* Where the first function of a name ends. The arrow of C++'s `operator->`, of a return type (` -> `) or inside
 * brackets ends none. */
static size_t caller_size(Bytes name) {
    size_t depth = 0;
    for (size_t at = 0; at + 2 < name.size; at++) {
        uint8_t byte = name.at[at];
        if (byte == '-' && name.at[at + 1] == '>') {
            bool is_operator = bytes_cut_suffix(&(Bytes){name.at, at}, "operator");
            if (depth == 0 && at > 0 && !is_operator && name.at[at - 1] != ' ' && name.at[at + 2] != ' ') return at;
            at++;
        } else if (byte == '(' || byte == '<' || byte == '[') {
            depth++;
        } else if (depth > 0 && (byte == ')' || byte == '>' || byte == ']')) {
            depth--;
        }
    }
    return name.size;
}

uint32_t stack_intern_inlined(Trace *trace, uint32_t parent, StackFrame frame) {
    Bytes name = strings_bytes(&trace->strings, frame.function);
    if (bytes_start_with(name, bytes_of("RegExp"))) return stack_intern(trace, parent, frame); /* V8's, and any text */
    for (size_t size; (size = caller_size(name)) < name.size; name = bytes_after(name, size + strlen("->")))
        parent = stack_intern(trace, parent,
                              (StackFrame){strings_add(&trace->strings, (Bytes){name.at, size}), frame.module});
    if (frame.function) frame.function = strings_add(&trace->strings, name);
    return stack_intern(trace, parent, frame);
}

static void rows_mend(const StackBuilder *builder, const uint32_t *named) {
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

void stacks_finish(StackBuilder *builder, FrameNamer *name, void *context, Str cut_root) {
    uint32_t *named = ARENA_ARRAY(builder->arena, uint32_t, builder->raw.count);
    Map settled = {.arena = builder->arena}; /* lists whose names hold at all times */
    for (size_t i = 0; i < builder->raw.count; i++) {
        RawStack raw = builder->raw.at[i];
        named[i] = map_get(&settled, raw.upid, raw.addresses);
        if (named[i] != NONE) continue;
        Bytes list = builder->addresses.items.at[raw.addresses];
        bool varies = false, is_cut = cut_root && list.size > 0 &&
                                      load_u64(list.at + list.size - sizeof(uint64_t)) == CUT_STACK_ADDRESS;
        if (is_cut) list.size -= sizeof(uint64_t);
        if (is_cut && list.size == 0) named[i] = stack_intern(builder->trace, NONE, (StackFrame){cut_root});
        for (size_t offset = list.size; offset > 0;) {
            offset -= sizeof(uint64_t);
            StackFrame frame = name(context, raw.upid, raw.ts, load_u64(list.at + offset), &varies);
            if (UNLIKELY(is_cut) && named[i] == NONE &&
                !function_starts_thread(strings_bytes(&builder->trace->strings, frame.function)))
                named[i] = stack_intern(builder->trace, NONE, (StackFrame){cut_root});
            named[i] = (builder->has_inlined ? stack_intern_inlined : stack_intern)(builder->trace, named[i], frame);
        }
        if (!varies) *map_at(&settled, raw.upid, raw.addresses) = named[i];
    }
    rows_mend(builder, named);
}

void stack_write(const Trace *trace, uint32_t stack, const char *separator, size_t most_frames, Text *text) {
    for (size_t i = 0; stack != NONE && i < most_frames; i++, stack = trace->stack.parent_id[stack]) {
        if (i > 0) text_add(text, separator);
        text_add(text, trace_text(trace, trace->stack.function[stack]));
    }
}

Str address_label(Trace *trace, Str module, uint64_t offset) {
    char label[320];
    snprintf(label, sizeof label, "%.255s%s0x%" PRIx64, trace_text(trace, module), module ? "+" : "", offset);
    return trace_intern(trace, label);
}
