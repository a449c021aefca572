#include "decode/chrome/v8_profile.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/sort.h"
#include "model/clock.h"
#include "model/samples.h"
#include "model/threads.h"

enum { NODE_NEW, NODE_ON_PATH, NODE_DONE };

uint32_t call_tree_node(CallTree *tree, uint64_t id) {
    uint32_t *index = map_at(&tree->indexes, 0, id);
    if (*index == NONE) {
        *index = (uint32_t)tree->nodes.count;
        *VEC_ADD(tree->pass->arena, &tree->nodes) = (CallNode){.parent = NONE, NONE};
    }
    return *index;
}

uint32_t call_tree_stack(CallTree *tree, uint32_t node) {
    CallNode *nodes = tree->nodes.at;
    for (; node != NONE && nodes[node].progress == NODE_NEW; node = nodes[node].parent) {
        nodes[node].progress = NODE_ON_PATH;
        *VEC_ADD(tree->pass->arena, &tree->path) = node;
    }
    uint32_t stack = node == NONE ? NONE : nodes[node].stack;
    while (tree->path.count > 0) {
        CallNode *below = &nodes[tree->path.at[--tree->path.count]];
        if (below->frame.function) stack = stack_intern(tree->pass->trace, stack, below->frame);
        below->stack = stack;
        below->progress = NODE_DONE;
    }
    return stack;
}

V8Profile *v8_profile_new(Pass *pass, uint32_t utid) {
    V8Profile *profile = ARENA_NEW(pass->arena, V8Profile);
    *profile = (V8Profile){{pass, {pass->arena}}, utid, .scratch.arena = pass->arena};
    return profile;
}

static uint32_t node_of(V8Profile *profile, Bytes id) {
    return call_tree_node(&profile->tree, (uint64_t)json_to_scaled(id, 0));
}

/* A function's module is the name of its script, and one with no name goes by its line there. */
static StackFrame frame_of(V8Profile *profile, Bytes name, Bytes url, int64_t line) {
    Trace *trace = profile->tree.pass->trace;
    if (bytes_are(name, "\"(root)\"")) return (StackFrame){0};
    Str script = json_intern(&trace->strings, &profile->scratch, url);
    const char *file = text_file_name(trace_text(trace, script));
    StackFrame named = {
        json_bare(name).size
            ? json_intern(&trace->strings, &profile->scratch, name)
            : trace_intern(trace, *file && line > 0 ? text_format(profile->scratch.arena, "(anonymous):%" PRId64, line)
                                                    : "(anonymous)"),
        *file ? trace_intern(trace, file) : STR_NULL};
    Bytes path = strings_bytes(&trace->strings, script);
    bytes_skip(&path, "file://");
    bool has_place = *file && line > 0 && (profile->tree.pass->parts & PARTS_WITH_STACKS);
    return has_place ? source_frame(trace, named, strings_add(&trace->strings, path), line, false) : named;
}

/* A node's line is where its function starts. Its `positionTicks` say how many of its samples each line had. */
static void ticks_add(V8Profile *profile, CallNode *node, Bytes ticks) {
    Pass *pass = profile->tree.pass;
    if (!node->frame.location_plus_1) return;
    Str file = pass->trace->location.file[node->frame.location_plus_1 - 1];
    node->first_ticks = (uint32_t)profile->tick_ends.count;
    int64_t count = 0;
    JSON_EACH_ELEMENT(tick, ticks) {
        count += MIN(MAX(json_to_scaled(json_member(tick, "ticks"), 0), 0), INT32_MAX - count);
        *VEC_ADD(pass->arena, &profile->tick_ends) = count;
        *VEC_ADD(pass->arena, &profile->tick_frames) =
            source_frame(pass->trace, node->frame, file, json_to_scaled(json_member(tick, "line"), 0), false);
    }
    node->end_ticks = (uint32_t)profile->tick_ends.count;
}

/* The profile does not say which sample had which line, so each line's are spread over the whole run. A step that is a
 * prime comes to every tick once. */
static uint32_t sample_stack(V8Profile *profile, uint32_t index) {
    const uint64_t step = 2654435761;
    Trace *trace = profile->tree.pass->trace;
    uint32_t stack = call_tree_stack(&profile->tree, index);
    CallNode *node = &profile->tree.nodes.at[index];
    int64_t count = node->end_ticks > node->first_ticks ? profile->tick_ends.at[node->end_ticks - 1] : 0;
    if (count == 0 || !node->frame.function || stack == NONE) return stack;
    int64_t tick = (int64_t)(node->sample_count++ * step % (uint64_t)count);
    size_t line = node->first_ticks + sort_lower_bound(profile->tick_ends.at + node->first_ticks,
                                                       node->end_ticks - node->first_ticks, tick + 1);
    return stack_intern(trace, trace->stack.parent_id[stack], profile->tick_frames.at[line]);
}

static void node_add(V8Profile *profile, Bytes text) {
    enum { ID, PARENT, CHILDREN, FRAME, HITS, TICKS, FIELD_COUNT };
    static const char *const names[] = {"id",           "parent", "children",  "callFrame", "hitCount", "positionTicks",
                                        "functionName", "url",    "lineNumber"};
    Bytes fields[FIELD_COUNT], frame[3];
    json_pick(text, names, fields, FIELD_COUNT);
    json_pick(fields[FRAME], names + FIELD_COUNT, frame, COUNT_OF(frame));
    uint32_t node = node_of(profile, fields[ID]),
             parent = fields[PARENT].size ? node_of(profile, fields[PARENT]) : NONE;
    profile->tree.nodes.at[node].frame = frame_of(profile, frame[0], frame[1], json_to_scaled(frame[2], 0) + 1);
    profile->tree.nodes.at[node].hits = json_to_scaled(fields[HITS], 0);
    ticks_add(profile, &profile->tree.nodes.at[node], fields[TICKS]);
    if (parent != NONE) profile->tree.nodes.at[node].parent = parent;
    JSON_EACH_ELEMENT(id, fields[CHILDREN]) {
        uint32_t child = node_of(profile, id);
        profile->tree.nodes.at[child].parent = node;
    }
}

/* The older layout nests its nodes, as deep as the stacks are. A node's id may come after its children. */
static void head_add(V8Profile *profile, Bytes text) {
    typedef struct {
        uint32_t node;
        Bytes name, url;
    } Open;
    CallTree *tree = &profile->tree;
    Arena *arena = tree->pass->arena;
    VEC(Open) open = {0};
    Json json = json_of(text);
    for (bool starts = json_enter(&json, '{'); starts || open.count > 0;) {
        Bytes name;
        if (starts) {
            *VEC_ADD(arena, &tree->nodes) =
                (CallNode){.parent = open.count ? open.at[open.count - 1].node : NONE, NONE};
            *VEC_ADD(arena, &open) = (Open){(uint32_t)tree->nodes.count - 1};
        }
        Open *top = &open.at[open.count - 1];
        starts = false;
        if (!json_next_member(&json, &name)) {
            tree->nodes.at[top->node].frame = frame_of(profile, top->name, top->url, 0);
            starts = --open.count > 0 && json_next_element(&json) && json_enter(&json, '{');
        } else if (bytes_are(name, "children")) {
            starts = json_enter(&json, '[') && json_next_element(&json) && json_enter(&json, '{');
        } else {
            Bytes value = json_take(&json);
            if (bytes_are(name, "id")) *map_at(&tree->indexes, 0, (uint64_t)json_to_scaled(value, 0)) = top->node;
            if (bytes_are(name, "functionName")) top->name = value;
            if (bytes_are(name, "hitCount")) tree->nodes.at[top->node].hits = json_to_scaled(value, 0);
            if (bytes_are(name, "url")) top->url = value;
        }
    }
}

bool v8_profile_add(V8Profile *profile, Bytes piece, Bytes deltas) {
    enum { NODES, HEAD, SAMPLES, DELTAS, TIMES, START, FIELD_COUNT };
    static const char *const names[] = {"nodes", "head", "samples", "timeDeltas", "timestamps", "startTime"};
    Arena *arena = profile->scratch.arena;
    Bytes fields[FIELD_COUNT];
    bool is_whole = json_pick(piece, names, fields, FIELD_COUNT);
    JSON_EACH_ELEMENT(node, fields[NODES]) node_add(profile, node);
    head_add(profile, fields[HEAD]);
    if (fields[START].size)
        profile->ns = clock_shift(int_or(json_to_scaled(fields[START], fields[HEAD].size ? 9 : 3), 0), 0);
    Json times = json_of(fields[TIMES].size ? fields[TIMES] : fields[DELTAS].size ? fields[DELTAS] : deltas);
    bool timed = json_enter(&times, '[');
    JSON_EACH_ELEMENT(id, fields[SAMPLES]) {
        int64_t ns = (timed = timed && json_next_element(&times)) ? json_to_scaled(json_take(&times), 3) : NULL_INT;
        if (ns != NULL_INT) profile->ns = clock_shift(ns, fields[TIMES].size ? 0 : profile->ns);
        uint32_t node = node_of(profile, id);
        *VEC_ADD(arena, &profile->nodes) = node;
        *VEC_ADD(arena, &profile->times) = profile->ns;
    }
    return is_whole;
}

void v8_profile_finish(V8Profile *profile, int64_t offset_ns, Span *seen) {
    Pass *pass = profile->tree.pass;
    Trace *trace = pass->trace;
    Str cpu = trace_intern(trace, "cpu"), idle = trace_intern(trace, "idle"),
        idle_function = trace_intern(trace, "(idle)");
    /* The latest sample lasts for the median gap: the thread's next one would be of another profile. */
    size_t latest = 0;
    IntVec gaps = {0};
    for (size_t i = 1; i < profile->times.count; i++) {
        if (profile->times.at[i] < profile->times.at[latest]) continue;
        *VEC_ADD(pass->arena, &gaps) = profile->times.at[i] - profile->times.at[latest];
        latest = i;
    }
    sort_ints(pass->arena, gaps.at, gaps.count);
    for (size_t i = 0; i < profile->nodes.count; i++) {
        int64_t ts = clock_shift(profile->times.at[i], offset_ns);
        span_cover(seen, ts);
        thread_seen(trace, profile->utid, ts, ts);
        uint32_t node = profile->nodes.at[i],
                 stack = pass->parts & PARTS_WITH_STACKS ? sample_stack(profile, node) : NONE;
        if (!(pass->parts & PART(SAMPLES))) continue;
        Sample sample = {ts, 1, profile->utid, stack, cpu, NULL_U16, .lasts_to_next = true};
        if (profile->tree.nodes.at[node].frame.function == idle_function) sample.kind = idle;
        if (i == latest && gaps.count > 0) sample.dur = sort_percentile(gaps.at, gaps.count, 50);
        samples_add(trace, sample);
    }
}
