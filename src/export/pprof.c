/* pprof's profile.proto. A function has one location, with the same id, and its module is its file name. */
#include "analysis/perf_names.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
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
    int64_t period_ns; /* for a second value, of time; 0 for none */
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

static void types_write(Writer *writer) {
    static const char *const types[WEIGH_COUNT][2] = {{"samples", "count"},
                                                      {"alloc_space", "bytes"},
                                                      {"throws", "count"},
                                                      {"delay", "nanoseconds"},
                                                      {"wall", "nanoseconds"}};
    const Inquiry *inquiry = &writer->export->inquiry;
    SampleMeaning meaning = sample_meaning(writer->profile.kind);
    Measure measure = meaning.measure;
    bool of_samples = inquiry->weigh == WEIGH_SAMPLES && writer->profile.rows > 0;
    if (of_samples && meaning.unit != UNIT_COUNT) {
        Bytes name = measure == MEASURE_CPU ? bytes_of("cpu") : perf_name_base(writer->profile.kind);
        if (bytes_are(name, "time")) name = bytes_of("wall");
        if (!bytes_cut_suffix(&name, "-time")) bytes_cut_suffix(&name, "-bytes");
        type_write(writer, PROFILE_TYPE, arena_copy(inquiry->arena, name),
                   meaning.unit == UNIT_DUR     ? "nanoseconds"
                   : meaning.unit == UNIT_BYTES ? "bytes"
                                                : "count");
        return;
    }
    type_write(writer, PROFILE_TYPE, types[inquiry->weigh][0], types[inquiry->weigh][1]);
    const char *kind;
    if (of_samples) writer->period_ns = sample_period(inquiry, samples_chosen(inquiry, &kind).at[0]);
    if (writer->period_ns == 0) return;
    type_write(writer, PROFILE_TYPE, measure == MEASURE_CPU ? "cpu" : "wall", "nanoseconds");
    type_write(writer, PROFILE_PERIOD_TYPE, measure == MEASURE_CPU ? "cpu" : "wall", "nanoseconds");
    proto_uint(writer->out, PROFILE_PERIOD, (uint64_t)writer->period_ns);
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

static void sample_write(Writer *writer, IndexVec locations, int64_t weight) {
    Text *out = writer->out;
    size_t start = proto_begin(out, PROFILE_SAMPLE), list = proto_begin(out, SAMPLE_LOCATIONS);
    for (size_t i = 0; i < locations.count; i++) proto_add_varint(out, locations.at[i]);
    proto_end(out, list);
    list = proto_begin(out, SAMPLE_VALUES);
    proto_add_varint(out, (uint64_t)weight);
    if (writer->period_ns) proto_add_varint(out, (uint64_t)(weight * writer->period_ns));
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
        sample_write(writer, path, writer->profile.self[stack]);
    }
    if (writer->profile.stackless <= 0) return;
    function_write(writer, ++last_id, "[no stack]", "");
    sample_write(writer, (IndexVec){&last_id, 1}, writer->profile.stackless);
}

void pprof_write(Export *export) {
    const Trace *trace = export->trace;
    Writer writer = {export, &export->sink->text, profile_new(&export->inquiry), {export->inquiry.arena}};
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
