/* The strings, frames and stacks of a thread, or of all that share them. Only the stacks of samples are named. */
#include "import/firefox/reader.h"

/* The module of the labels with which Firefox marks its own work. See own_code.c. */
#define GECKO_MODULE "Gecko"

ProfileStringVec *strings_read(Arena *arena, const Bytes *members) {
    ProfileStringVec *strings = ARENA_NEW(arena, ProfileStringVec);
    JSON_EACH_ELEMENT(text, members[members[CODE_STRING_ARRAY].size ? CODE_STRING_ARRAY : CODE_STRING_TABLE]) {
        *VEC_ADD(arena, strings) = (ProfileString){text};
    }
    return strings;
}

static void frames_read(Reader *reader, Code *code, Bytes table) {
    enum { LOCATION, FUNCTION, ADDRESS, LIBRARY, LINE, CATEGORY, INLINE_DEPTH };
    static const char *const names[] = {"location", "func", "address", "lib", "line", "category", "inlineDepth"};
    Rows rows;
    const Bytes *cells = rows.cells;
    for (rows_open(&rows, table, names, COUNT_OF(names)); rows_next(&rows);) {
        Frame frame = {rows.is_raw ? function_of_string(reader, code, cell_index(cells[LOCATION]))
                                   : cell_index(cells[FUNCTION]),
                       cell_index(cells[LIBRARY]),
                       cell_index(cells[LINE]),
                       cell_index(cells[CATEGORY]),
                       NULL_ADDRESS,
                       json_to_scaled(cells[INLINE_DEPTH], 0) > 0};
        if (frame.function < code->functions.count) {
            const Function *function = &code->functions.at[frame.function];
            int64_t address = json_to_scaled(cells[ADDRESS], 0);
            if (frame.library == NONE) frame.library = function->library;
            if (frame.library >= code->libraries->all.count) frame.library = NONE;
            if (frame.line == NONE || frame.line == 0) frame.line = function->line;
            frame.address = address >= 0 && frame.library != NONE ? (uint64_t)address : function->address;
            if (!function->name && frame.address == NULL_ADDRESS) frame.function = NONE;
        } else {
            frame.function = NONE;
        }
        *VEC_ADD(code->arena, &code->frames) = frame;
    }
}

/* A node comes after its parent, and has its parent's category unless it has its own. Firefox's frames that only lead
 * to a script's are left out, so that a stack reads as that language. */
static void nodes_read(Code *code, Bytes table) {
    enum { FRAME, PREFIX, PREFIX_OFFSET, CATEGORY };
    static const char *const names[] = {"frame", "prefix", "prefixOffset", "category"};
    const Profile *profile = code->profile;
    Rows rows;
    const Bytes *cells = rows.cells;
    for (rows_open(&rows, table, names, COUNT_OF(names)); rows_next(&rows);) {
        uint32_t index = (uint32_t)code->nodes.count, offset = cell_index(cells[PREFIX_OFFSET]);
        StackNode node = {offset == NONE    ? cell_index(cells[PREFIX])
                          : offset == 0     ? NONE
                          : offset <= index ? index - offset
                                            : index,
                          cell_index(cells[FRAME]), NONE};
        const Frame *frame = node.frame < code->frames.count ? &code->frames.at[node.frame] : NULL;
        const StackNode *parent = node.parent < index ? &code->nodes.at[node.parent] : NULL;
        node.is_broken = !frame || frame->function == NONE || (parent ? parent->is_broken : node.parent != NONE);
        uint32_t category = frame && frame->category != NONE ? frame->category : cell_index(cells[CATEGORY]);
        node.is_idle =
            category < profile->categories.count ? profile->categories.at[category].is_idle : parent && parent->is_idle;
        if (parent) node.script = parent->script;
        if (!node.is_broken && profile->is_gecko && code->functions.at[frame->function].is_script)
            node.parent = node.script, node.script = index;
        *VEC_ADD(code->arena, &code->nodes) = node;
    }
}

Code *code_read(Reader *reader, Arena *arena, Profile *profile, ProfileStringVec *strings, const Bytes *members) {
    Code *code = ARENA_NEW(arena, Code);
    *code = (Code){arena, profile, &profile->libraries, strings};
    if (members[CODE_LIBRARIES].size)
        libraries_read(reader, profile, code->libraries = ARENA_NEW(arena, Libraries), members[CODE_LIBRARIES]);
    functions_read(reader, code, members);
    frames_read(reader, code, members[CODE_FRAMES]);
    nodes_read(code, members[CODE_STACKS]);
    return code;
}

static StackFrame frame_name(Reader *reader, const Code *code, const Frame *frame, bool is_return) {
    Trace *trace = reader->trace;
    const Function *function = &code->functions.at[frame->function];
    Library *library = frame->library != NONE ? &code->libraries->all.at[frame->library] : NULL;
    if (!function->name && library) return library_frame(reader, library, frame->address, is_return);
    Location location = {function->module,           frame->address,
                         .function = function->name, .is_inlined = frame->is_inlined,
                         .file = function->file,     function->file ? MIN(frame->line, INT32_MAX) : 0};
    if (library && !function->is_script) {
        location.module = library->name;
        location.is_relative = frame->address != NULL_ADDRESS;
        location.symbols.path = library->file.path;
    } else if (!function->is_script && function->module_path != function->module) {
        location.symbols.path = function->module_path;
    }
    if (!location.module && function->name && code->profile->is_gecko)
        location.module = trace_intern(trace, GECKO_MODULE);
    bool is_only_named = function->name && !library && !location.symbols.path && !location.file && !location.is_inlined;
    return is_only_named ? (StackFrame){location.function, location.module} : location_frame(trace, location);
}

static uint32_t node_intern(Reader *reader, Code *code, uint32_t parent, StackNode *node, bool is_caller) {
    Frame *frame = &code->frames.at[node->frame];
    bool is_return = is_caller && code->profile->has_return_addresses && !code->functions.at[frame->function].name;
    if (!frame->named[is_return].function) frame->named[is_return] = frame_name(reader, code, frame, is_return);
    uint32_t stack = stack_intern(reader->trace, parent, frame->named[is_return]);
    node->rows_plus_1[is_caller] = stack + 1;
    return stack;
}

uint32_t code_stack(Reader *reader, Code *code, uint32_t node) {
    StackNode *nodes = code->nodes.at;
    if (nodes[node].rows_plus_1[false]) return nodes[node].rows_plus_1[false] - 1;
    uint32_t caller = nodes[node].parent;
    for (; caller != NONE && !nodes[caller].rows_plus_1[true]; caller = nodes[caller].parent)
        *VEC_ADD(reader->pass->arena, &reader->path) = caller;
    uint32_t stack = caller == NONE ? NONE : nodes[caller].rows_plus_1[true] - 1;
    while (reader->path.count > 0)
        stack = node_intern(reader, code, stack, &nodes[reader->path.at[--reader->path.count]], true);
    return node_intern(reader, code, stack, &nodes[node], false);
}
