/* Stack samples, from traced_perf and from Chrome's own profiler. */
#include "model/samples.h"
#include "base/units.h"
#include "decode/demangle.h"
#include "import/perfetto/reader.h"
#include "model/modules.h"
#include "model/threads.h"

/* Time and cycles both measure CPU time. */
Str sample_kind_of(Reader *reader, Bytes defaults) {
    enum { TIMEBASE = 1, TRACEPOINT = 3, COUNTER, RAW, NAME = 10, TRACEPOINT_NAME = 1 };
    static const char *const names[] = {"cpu",
                                        "cpu",
                                        "page-faults",
                                        "cpu",
                                        "context-switches",
                                        "cpu-migrations",
                                        "minor-faults",
                                        "major-faults",
                                        "alignment-faults",
                                        "emulation-faults",
                                        "cpu",
                                        "instructions",
                                        "cache-references",
                                        "cache-misses",
                                        "branches",
                                        "branch-misses"};
    ProtoField outer[TIMEBASE + 1], fields[NAME + 1], tracepoint[TRACEPOINT_NAME + 1];
    proto_pick(defaults, outer, COUNT_OF(outer));
    proto_pick(outer[TIMEBASE].bytes, fields, COUNT_OF(fields));
    proto_pick(fields[TRACEPOINT].bytes, tracepoint, COUNT_OF(tracepoint));
    if (!fields[TRACEPOINT].number && !fields[RAW].number && fields[COUNTER].value < COUNT_OF(names))
        return trace_intern(reader->trace, names[fields[COUNTER].value]);
    Bytes name = fields[NAME].number ? fields[NAME].bytes : tracepoint[TRACEPOINT_NAME].bytes;
    return strings_add(&reader->trace->strings, name.size ? name : bytes_of("counter"));
}

static Bytes interned_bytes(const Sequence *sequence, Interned kind, uint64_t id) {
    enum { TEXT = 2 };
    ProtoField fields[TEXT + 1];
    proto_pick(sequence_message(sequence, kind, id), fields, COUNT_OF(fields));
    return fields[TEXT].bytes;
}

/* What a sequence remembers by id. */
enum { KNOWN_STACK, KNOWN_PATH, KNOWN_FUNCTION, KNOWN_MODULE };

static Str mapping_path(Reader *reader, uint64_t mapping_id, Bytes mapping) {
    enum { PATH_PART = 7, MOST_BYTES = 4096 };
    uint32_t *known = map_at(&reader->sequence->stacks, KNOWN_PATH, mapping_id);
    if (*known != NONE) return *known;
    Text *path = &reader->name;
    path->size = 0;
    ProtoRepeated parts = proto_repeated(mapping, PATH_PART, WIRE_VARINT);
    for (uint64_t id; path->size < MOST_BYTES && proto_repeated_next(&parts, &id);) {
        Bytes part = interned_bytes(reader->sequence, INTERNED_PATH, id);
        if (part.size > 0 && part.at[0] != '/') text_add_char(path, '/');
        text_add_bytes(path, part);
    }
    return *known = path->size ? strings_add(&reader->trace->strings, text_bytes(path)) : STR_NULL;
}

/* A frame that the device could not name may be in a file here. */
static StackFrame frame_name(Reader *reader, uint64_t id) {
    enum { FUNCTION = 2, MAPPING, ADDRESS, BUILD_ID = 2 };
    Trace *trace = reader->trace;
    const Sequence *sequence = reader->sequence;
    ProtoField fields[ADDRESS + 1], of_mapping[BUILD_ID + 1];
    proto_pick(sequence_message(sequence, INTERNED_FRAME, id), fields, COUNT_OF(fields));
    Bytes mapping = sequence_message(sequence, INTERNED_MAPPING, fields[MAPPING].value),
          name = interned_bytes(sequence, INTERNED_FUNCTION, fields[FUNCTION].value);
    Str path = mapping_path(reader, fields[MAPPING].value, mapping), module = path_file_name(trace, path);
    if (name.size == 0 && path && trace_text(trace, path)[1] != '[') {
        proto_pick(mapping, of_mapping, COUNT_OF(of_mapping));
        reader->name.size = 0;
        text_add_hex(&reader->name, interned_bytes(sequence, INTERNED_BUILD_ID, of_mapping[BUILD_ID].value));
        Binary *binary =
            binaries_find(reader->binaries, path,
                          reader->name.size ? strings_add(&trace->strings, text_bytes(&reader->name)) : STR_NULL);
        if (binary) name = binary_name(binary, fields[ADDRESS].value);
    }
    return (StackFrame){name.size ? demangle(&trace->strings, name, false)
                                  : address_label(trace, module, fields[ADDRESS].value),
                        module};
}

static StackFrame frame_of(Reader *reader, uint64_t id) {
    Map *known = &reader->sequence->stacks;
    StackFrame frame = {map_get(known, KNOWN_FUNCTION, id), map_get(known, KNOWN_MODULE, id)};
    if (frame.function != NONE) return frame;
    frame = frame_name(reader, id);
    *map_at(known, KNOWN_FUNCTION, id) = frame.function;
    *map_at(known, KNOWN_MODULE, id) = frame.module;
    return frame;
}

static void sample_add_with_stack(Reader *reader, Sample sample, uint64_t stack_id) {
    enum { FRAME = 2 };
    Sequence *sequence = reader->sequence;
    span_cover(&reader->seen, sample.ts);
    if (sample.utid != NONE) thread_seen(reader->trace, sample.utid, sample.ts, sample.ts);
    reader->event_count++;
    if (!(reader->pass->parts & PARTS_WITH_STACKS)) return;
    sample.stack = map_get(&sequence->stacks, KNOWN_STACK, stack_id);
    if (sample.stack == NONE) {
        ProtoRepeated frames = proto_repeated(sequence_message(sequence, INTERNED_STACK, stack_id), FRAME, WIRE_VARINT);
        for (uint64_t id; proto_repeated_next(&frames, &id);)
            sample.stack = stack_intern(reader->trace, sample.stack, frame_of(reader, id));
        *map_at(&sequence->stacks, KNOWN_STACK, stack_id) = sample.stack;
    }
    if (reader->pass->parts & PART_SAMPLES) samples_add(reader->trace, sample);
}

void perf_sample_take(Reader *reader, Bytes sample, int64_t ts) {
    enum { CPU = 1, PID, TID, STACK, LOST = 17, SKIPPED, NOTICE, NOT_IN_SCOPE = 4 };
    Trace *trace = reader->trace;
    ProtoField fields[NOTICE + 1];
    proto_pick(sample, fields, COUNT_OF(fields));
    if (fields[LOST].number) pass_lose(reader->pass, NONE, ts, ts, (int64_t)MIN(fields[LOST].value, UINT32_MAX));
    if (fields[SKIPPED].number && fields[SKIPPED].value != NOT_IN_SCOPE)
        pass_note(reader->pass, HEALTH_EVENTS_LOST, 1, "the profiler could not take the stacks of some samples");
    if (fields[LOST].number || fields[SKIPPED].number || fields[NOTICE].number) return;
    int32_t pid = (int32_t)fields[PID].value, tid = (int32_t)fields[TID].value;
    if (pid > 0) kernel_task(reader->kernel, tid)->pid = pid;
    Str kind = reader->sequence->sample_kind ? reader->sequence->sample_kind : trace_intern(trace, "cpu");
    sample_add_with_stack(reader,
                          (Sample){ts, 1, kernel_thread(reader->kernel, tid, ts), .kind = kind,
                                   (uint16_t)MIN(fields[CPU].value, NULL_U16)},
                          fields[STACK].value);
}

/* These are taken whether the thread runs or not. */
void streamed_samples_take(Reader *reader, Bytes samples) {
    enum { STACK = 1, STEP_US };
    Sequence *sequence = reader->sequence;
    ProtoRepeated stacks = proto_repeated(samples, STACK, WIRE_VARINT),
                  steps = proto_repeated(samples, STEP_US, WIRE_VARINT);
    for (uint64_t stack, step_us; proto_repeated_next(&stacks, &stack) && proto_repeated_next(&steps, &step_us);)
        sample_add_with_stack(
            reader,
            (Sample){clocks_global_ts(reader, CLOCK_ID_MONOTONIC, sequence->step_ns += (int64_t)step_us * NS_PER_US), 1,
                     sequence->utid, .kind = trace_intern(reader->trace, "external"), NULL_U16},
            stack);
}
