/* pprof's profile.proto. A location is a line with the calls that were inlined there. A function that has no source
 * file has its module for a file name. */
#include <inttypes.h>

#include "analysis/perf_names.h"
#include "analysis/profile/sample_dur.h"
#include "base/lines.h"
#include "export/export.h"
#include "export/protobuf.h"

enum {
    PROFILE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_WALL_NS = 9,
    PROFILE_DUR,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINED = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4, LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

typedef struct {
    Export *export;
    Text *out;
    Profile profile;
    Interner strings;
    Map mappings, functions; /* their ids */
    Interner locations;      /* by the id of the mapping, and those of the functions with their lines */
    VEC(uint64_t) key;       /* scratch for one of those */
    bool has_counts;         /* the number of samples is a value before their time */
} Writer;

static void string_write(Writer *writer, unsigned field, const char *text) {
    proto_uint(writer->out, field, intern_add(&writer->strings, bytes_of(text)));
}

static void type_write(Writer *writer, unsigned field, const char *name, const char *unit) {
    size_t start = proto_begin(writer->out, field);
    string_write(writer, TYPE_NAME, name);
    string_write(writer, TYPE_UNIT, unit);
    proto_end(writer->out, start);
}

/* The name of what the profile's samples measure, without the ending that says its unit. */
static const char *samples_type_name(const Writer *writer) {
    const Profile *profile = &writer->profile;
    Arena *arena = writer->out->arena;
    SampleMeaning meaning = sample_meaning(profile->kind);
    if (profile->scale > 1) return text_format(arena, "weight_x%" PRId64, profile->scale); /* pprof has no fractions */
    if (profile->unit == UNIT_COUNT) return "samples";
    if (meaning.measure == MEASURE_CPU) return "cpu";
    if (meaning.unit == UNIT_COUNT || strcmp(profile->kind, "time") == 0) return "wall";
    Bytes name = perf_name_base(profile->kind);
    if (!bytes_cut_suffix(&name, "-time")) bytes_cut_suffix(&name, "-bytes");
    return arena_copy(arena, name);
}

/* The period is the mean of a sample, from which a reader can tell how many a record stands for. */
static void types_write(Writer *writer) {
    static const char *const names[WEIGH_COUNT] = {NULL, "alloc_space", "throws", "delay", "wall", "wall"};
    const Profile *profile = &writer->profile;
    WeightKind weigh = writer->export->profile.weigh;
    const char *name = weigh == WEIGH_SAMPLES ? samples_type_name(writer) : names[weigh],
               *unit = profile->unit == UNIT_DUR     ? "nanoseconds"
                       : profile->unit == UNIT_BYTES ? "bytes"
                                                     : "count";
    bool is_counted =
        weigh != WEIGH_SLICES && weigh != WEIGH_WALL && !profile->count_is_estimated && profile->count > 0;
    writer->has_counts = is_counted && weigh == WEIGH_SAMPLES && profile->unit == UNIT_DUR;
    if (writer->has_counts) type_write(writer, PROFILE_TYPE, "samples", "count");
    type_write(writer, PROFILE_TYPE, name, unit);
    if (!is_counted) return;
    type_write(writer, PROFILE_PERIOD_TYPE, name, unit);
    proto_uint(writer->out, PROFILE_PERIOD, (uint64_t)MAX(profile->total / profile->count, 1));
}

static uint32_t mapping_of(Writer *writer, Str module) {
    uint32_t *id = map_at(&writer->mappings, 0, module);
    if (*id != NONE) return *id;
    size_t start = proto_begin(writer->out, PROFILE_MAPPING);
    proto_uint(writer->out, MAPPING_ID, *id = (uint32_t)writer->mappings.count);
    string_write(writer, MAPPING_FILE, trace_text(writer->export->trace, module));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINED; field++)
        proto_uint(writer->out, field, true);
    proto_end(writer->out, start);
    return *id;
}

static uint32_t function_of(Writer *writer, Str name, Str module, Str file) {
    const Trace *trace = writer->export->trace;
    uint32_t *id = map_at(&writer->functions, name, pair_key(module, file));
    if (*id != NONE) return *id;
    size_t start = proto_begin(writer->out, PROFILE_FUNCTION);
    proto_uint(writer->out, FUNCTION_ID, *id = (uint32_t)writer->functions.count);
    string_write(writer, FUNCTION_NAME, trace_text(trace, name));
    string_write(writer, FUNCTION_FILE, trace_text(trace, file ? file : module));
    proto_end(writer->out, start);
    return *id;
}

/* Returns the id of the location that `key` describes. */
static uint32_t location_of_key(Writer *writer) {
    Text *out = writer->out;
    size_t count = writer->locations.items.count;
    uint32_t id = intern_add(&writer->locations,
                             (Bytes){(const uint8_t *)writer->key.at, writer->key.count * sizeof *writer->key.at}) +
                  1;
    if (id <= count) return id;
    size_t start = proto_begin(out, PROFILE_LOCATION);
    proto_uint(out, LOCATION_ID, id);
    if (writer->key.at[0]) proto_uint(out, LOCATION_MAPPING, writer->key.at[0]);
    for (size_t i = 1; i < writer->key.count; i++) {
        size_t line = proto_begin(out, LOCATION_LINE);
        proto_uint(out, LINE_FUNCTION, writer->key.at[i] >> 32);
        if ((uint32_t)writer->key.at[i]) proto_uint(out, LINE_NUMBER, (uint32_t)writer->key.at[i]);
        proto_end(out, line);
    }
    proto_end(out, start);
    return id;
}

/* Returns the id of the location of a frame and those that it was inlined into, and gives the frame that called them.
 * It has at least `least_frames`. */
static uint32_t location_of(Writer *writer, uint32_t stack, size_t least_frames, uint32_t *caller) {
    const StackTable *stacks = writer->profile.stacks;
    Str module = stacks->module[stack];
    writer->key.count = 0;
    *VEC_ADD(writer->out->arena, &writer->key) = 0;
    for (bool goes_on = true; goes_on && stack != NONE && writer->key.count <= LIMIT_INLINED;
         *caller = stack = stacks->parent_id[stack]) {
        Location place = stack_location(writer->export->trace, stacks, stack);
        uint32_t function = function_of(writer, stacks->function[stack], stacks->module[stack], place.file);
        *VEC_ADD(writer->out->arena, &writer->key) = pair_key(function, place.line);
        if (place.file && module &&
            strcmp(trace_text(writer->export->trace, module),
                   text_file_name(trace_text(writer->export->trace, place.file))) != 0)
            writer->key.at[0] = mapping_of(writer, module);
        goes_on = least_frames > 1 ? writer->key.count <= least_frames : place.is_inlined;
    }
    return location_of_key(writer);
}

static void sample_write(Writer *writer, IndexVec locations, int64_t count, int64_t weight) {
    Text *out = writer->out;
    size_t start = proto_begin(out, PROFILE_SAMPLE), list = proto_begin(out, SAMPLE_LOCATIONS);
    for (size_t i = 0; i < locations.count; i++) proto_add_varint(out, locations.at[i]);
    proto_end(out, list);
    list = proto_begin(out, SAMPLE_VALUES);
    if (writer->has_counts) proto_add_varint(out, (uint64_t)count);
    proto_add_varint(out, (uint64_t)weight);
    proto_end(out, list);
    proto_end(out, start);
    sink_pause(writer->export->sink);
}

/* By stack: how many frames its location holds, where that is not only for inlining. A sample lists all its locations,
 * so stacks of every depth would take the square of that. Past a depth that only runaway recursion has, frames
 * therefore go in groups, which start at multiples of their size. A group has one module. */
static const uint8_t *group_sizes_of(Writer *writer) {
    enum { DEEP_FRAMES = 256, SMALL_GROUP = 8, LARGE_GROUP = LIMIT_INLINED, LEAST_DEEP_STACKS = 256 };
    const StackTable *stacks = writer->profile.stacks;
    Arena *arena = writer->out->arena;
    uint8_t *sizes = ARENA_ARRAY(arena, uint8_t, stacks->table.count);
    uint32_t *depths = ARENA_ARRAY(arena, uint32_t, stacks->table.count),
             *runs = ARENA_ARRAY(arena, uint32_t, stacks->table.count);
    size_t deep_count = 0;
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        uint32_t parent = stacks->parent_id[stack];
        depths[stack] = 1 + (parent == NONE ? 0 : depths[parent]);
        runs[stack] = 1 + (parent != NONE && stacks->module[parent] == stacks->module[stack] ? runs[parent] : 0);
        uint32_t size = depths[stack] % LARGE_GROUP == 0 && runs[stack] >= LARGE_GROUP ? LARGE_GROUP : SMALL_GROUP;
        if (depths[stack] >= DEEP_FRAMES + size && depths[stack] % size == 0 && runs[stack] >= size)
            sizes[stack] = (uint8_t)size;
        deep_count += depths[stack] > 2 * DEEP_FRAMES && writer->profile.self[stack] > 0;
    }
    if (deep_count < LEAST_DEEP_STACKS) return memset(sizes, 0, stacks->table.count);
    export_note(writer->export,
                "frames below a depth of 256 are in groups, which pprof shows as inlined; their times are exact");
    return sizes;
}

static void samples_write(Writer *writer) {
    Arena *arena = writer->out->arena;
    const StackTable *stacks = writer->profile.stacks;
    uint32_t *ids = ARENA_ARRAY(arena, uint32_t, stacks->table.count),
             *callers = ARENA_ARRAY(arena, uint32_t, stacks->table.count);
    const uint8_t *group_sizes = group_sizes_of(writer);
    IndexVec path = {0};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        if (writer->profile.self[stack] <= 0) continue;
        path.count = 0;
        for (uint32_t frame = stack; frame != NONE; frame = callers[frame]) {
            if (!ids[frame]) ids[frame] = location_of(writer, frame, group_sizes[frame], &callers[frame]);
            *VEC_ADD(arena, &path) = ids[frame];
        }
        sample_write(writer, path, writer->has_counts ? writer->profile.counts[stack] : 0, writer->profile.self[stack]);
    }
    if (writer->profile.stackless <= 0) return;
    writer->key.count = 0;
    *VEC_ADD(arena, &writer->key) = 0;
    *VEC_ADD(arena, &writer->key) =
        pair_key(function_of(writer, trace_intern(writer->export->trace, "[no stack]"), STR_NULL, STR_NULL), 0);
    sample_write(writer, (IndexVec){&(uint32_t){location_of_key(writer)}, 1}, writer->profile.stackless_count,
                 writer->profile.stackless);
}

void pprof_write(Export *export) {
    const Trace *trace = export->trace;
    Arena *arena = export->context.arena;
    ProfileParams params = export->profile;
    params.keeps_lines = true;
    Writer writer = {export, &export->sink->text, profile_in_time(&export->context, params), {arena}, {arena}, {arena},
                     {arena}};
    export_take_weighed(export, writer.profile.rows);
    intern_add(&writer.strings, bytes_of(""));
    types_write(&writer);
    samples_write(&writer);
    Span span = scope_span(trace);
    if (trace->source.wall_start_ts[0] != NULL_INT)
        proto_uint(writer.out, PROFILE_WALL_NS,
                   (uint64_t)(trace->source.wall_start_ts[0] + span.start_ts - trace->source.start_ts[0]));
    proto_uint(writer.out, PROFILE_DUR, (uint64_t)span_dur(span));
    for (size_t i = 0; i < writer.strings.items.count; i++) {
        proto_bytes(writer.out, PROFILE_STRING, writer.strings.items.at[i]);
        sink_pause(export->sink);
    }
    proto_bytes(writer.out, PROFILE_STRING, bytes_of(export_stamp(export, true)));
}
