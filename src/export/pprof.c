/* pprof's profile.proto. A function has one location, with the same id, and its module is its file name. */
#include <inttypes.h>

#include "analysis/perf_names.h"
#include "analysis/profile/sample_dur.h"
#include "base/lines.h"
#include "export/export.h"
#include "export/protobuf.h"

enum {
    PROFILE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_WALL_NS = 9,
    PROFILE_DUR,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES };
enum { LOCATION_ID = 1, LOCATION_LINE = 4, LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

typedef struct {
    Export *export;
    Text *out;
    Profile profile;
    Interner strings;
    bool has_counts; /* the number of samples is a value before their time */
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
    static const char *const names[WEIGH_COUNT] = {NULL, "alloc_space", "throws", "delay", "wall"};
    const Profile *profile = &writer->profile;
    WeightKind weigh = writer->export->profile.weigh;
    const char *name = weigh == WEIGH_SAMPLES ? samples_type_name(writer) : names[weigh],
               *unit = profile->unit == UNIT_DUR     ? "nanoseconds"
                       : profile->unit == UNIT_BYTES ? "bytes"
                                                     : "count";
    bool is_counted = weigh != WEIGH_SLICES && !profile->count_is_estimated && profile->count > 0;
    writer->has_counts = is_counted && weigh == WEIGH_SAMPLES && profile->unit == UNIT_DUR;
    if (writer->has_counts) type_write(writer, PROFILE_TYPE, "samples", "count");
    type_write(writer, PROFILE_TYPE, name, unit);
    if (!is_counted) return;
    type_write(writer, PROFILE_PERIOD_TYPE, name, unit);
    proto_uint(writer->out, PROFILE_PERIOD, (uint64_t)MAX(profile->total / profile->count, 1));
}

static void function_write(Writer *writer, uint32_t id, const char *name, const char *module) {
    Text *out = writer->out;
    size_t start = proto_begin(out, PROFILE_FUNCTION);
    proto_uint(out, FUNCTION_ID, id);
    string_write(writer, FUNCTION_NAME, name);
    string_write(writer, FUNCTION_FILE, module);
    proto_end(out, start);
    start = proto_begin(out, PROFILE_LOCATION);
    proto_uint(out, LOCATION_ID, id);
    size_t line = proto_begin(out, LOCATION_LINE);
    proto_uint(out, LINE_FUNCTION, id);
    proto_end(out, line);
    proto_end(out, start);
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

static void samples_write(Writer *writer) {
    Arena *arena = writer->out->arena;
    const Trace *trace = writer->export->trace;
    const StackTable *stacks = writer->profile.stacks;
    const uint32_t *functions = profile_function_ids(arena, stacks);
    uint32_t *ids = ARENA_ARRAY(arena, uint32_t, stacks->table.count), last_id = 0;
    IndexVec path = {0};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        if (writer->profile.self[stack] <= 0) continue;
        stack_path_of(arena, stacks, stack, &path);
        for (size_t i = 0; i < path.count; i++) {
            uint32_t function = functions[path.at[i]];
            if (ids[function] == 0)
                function_write(writer, ids[function] = ++last_id, trace_text(trace, stacks->function[function]),
                               trace_text(trace, stacks->module[function]));
            path.at[i] = ids[function];
        }
        sample_write(writer, path, writer->has_counts ? writer->profile.counts[stack] : 0, writer->profile.self[stack]);
    }
    if (writer->profile.stackless <= 0) return;
    function_write(writer, ++last_id, "[no stack]", "");
    sample_write(writer, (IndexVec){&last_id, 1}, writer->profile.stackless_count, writer->profile.stackless);
}

void pprof_write(Export *export) {
    const Trace *trace = export->trace;
    Writer writer = {
        export, &export->sink->text, profile_in_time(&export->context, export->profile), {export->context.arena}};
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
