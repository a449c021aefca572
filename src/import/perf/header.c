/* What perf says of its events and of the machine: in a file's header and features, or in a pipe's first records. */
#include <inttypes.h>

#include "base/lines.h"
#include "base/units.h"
#include "decode/pass/truncated_stacks.h"
#include "import/perf/perf.h"
#include "import/perf/reader.h"
#include "model/clock.h"

enum { LEAST_ATTRIBUTE_BYTES = 64, FEATURE_SIMPLEPERF_FILES = 128, FEATURE_SIMPLEPERF_FILES_2 = 132 };

static Bytes until_nul(Bytes bytes) { return bytes_split(&bytes, '\0'); }
static Bytes string_take(Cursor *in) { return until_nul(cursor_bytes(in, cursor_u32(in))); }

/* Empty, and failed, unless all of it is in the file. */
static Cursor section_take(const Reader *reader, Cursor *in) {
    Cursor file = cursor_of(reader->pass->blob->bytes);
    uint64_t offset = cursor_u64(in), size = cursor_u64(in);
    if (in->failed) cursor_fail(&file);
    cursor_skip(&file, offset);
    return cursor_take(&file, size);
}

static void attributes_add(Reader *reader, Bytes given, Cursor ids) {
    enum {
        INHERITED = 1 << 1,
        HIDES_KERNEL = 1 << 5,
        BY_FREQUENCY = 1 << 10,
        TAGS_ALL = 1 << 18,
        NAMES_CLOCK = 1 << 25,
        TELLS_SWITCHES = 1 << 26
    };
    static const char *const clocks[] = {"wall", "monotonic", [4] = "monotonic, raw", [7] = "since boot"};
    uint8_t bytes[112] = {0}; /* later versions append */
    memcpy(bytes, given.at, MIN(given.size, sizeof bytes));
    uint64_t flags = load_u64(bytes + 40);
    reader->asks_switches |= (flags & TELLS_SWITCHES) != 0;
    uint16_t max_stack = load_u16(bytes + 108);
    uint32_t clock = load_u32(bytes + 92);
    if ((flags & NAMES_CLOCK) && clock < COUNT_OF(clocks)) reader->clock = clocks[clock];
    while (ids.left >= 8) *map_at(&reader->event_indexes, 0, cursor_u64(&ids)) = (uint32_t)reader->events.count;
    *VEC_ADD(reader->pass->arena, &reader->events) = (Attributes){load_u32(bytes),
                                                                  load_u64(bytes + 8),
                                                                  load_u64(bytes + 16),
                                                                  load_u64(bytes + 24),
                                                                  load_u64(bytes + 32),
                                                                  load_u64(bytes + 72),
                                                                  load_u64(bytes + 80),
                                                                  !(flags & BY_FREQUENCY),
                                                                  flags & TAGS_ALL,
                                                                  !(flags & HIDES_KERNEL),
                                                                  flags & INHERITED,
                                                                  .event_type = NONE,
                                                                  .max_stack = max_stack ? max_stack : USUAL_MAX_STACK};
}

static void build_id_take(Reader *reader, const Record *record) {
    enum { ID_AT = 4, MOST_ID_BYTES = 20, PATH_AT = 28 };
    if (record->body.size <= PATH_AT) return;
    Strings *strings = &reader->trace->strings;
    const uint8_t *id = record->body.at + ID_AT;
    Text hex = {.arena = reader->pass->arena};
    text_add_hex(&hex, (Bytes){id, MIN(record->misc & MISC_THIRD ? id[MOST_ID_BYTES] : SIZE_MAX, MOST_ID_BYTES)});
    Str path = strings_add(strings, until_nul(bytes_after(record->body, PATH_AT)));
    *map_at(&reader->build_ids, 0, path) = strings_add(strings, text_bytes(&hex));
}

static void build_ids_take(Reader *reader, Cursor in) {
    while (in.left >= RECORD_HEADER_BYTES) {
        Record record = {cursor_u32(&in), cursor_u16(&in)};
        record.body = cursor_bytes(&in, (size_t)cursor_u16(&in) - RECORD_HEADER_BYTES);
        build_id_take(reader, &record);
    }
}

static void event_names_take(Reader *reader, Cursor in) {
    uint32_t count = cursor_u32(&in), attribute_bytes = cursor_u32(&in);
    for (uint32_t i = 0; i < count && i < reader->events.count && cursor_skip(&in, attribute_bytes); i++) {
        size_t id_count = cursor_u32(&in);
        Bytes name = string_take(&in);
        Cursor ids = cursor_take(&in, id_count * 8);
        uint32_t index = id_count ? map_get(&reader->event_indexes, 0, cursor_u64(&ids)) : NONE;
        if (name.size > 0)
            reader->events.at[index == NONE ? i : index].name = strings_add(&reader->trace->strings, name);
    }
}

static Str command_of(Reader *reader, Cursor in) {
    Text command = {.arena = reader->pass->arena};
    for (uint32_t count = cursor_u32(&in); count > 0 && in.left > 0; count--) {
        text_add_bytes(&command, string_take(&in));
        text_add_char(&command, ' ');
    }
    return command.size ? strings_add(&reader->trace->strings, bytes_trim(text_bytes(&command))) : STR_NULL;
}

static void feature_take(Reader *reader, uint64_t feature, Cursor in) {
    SourceTable *sources = &reader->trace->source;
    uint32_t source = reader->pass->source;
    switch (feature) {
    case FEATURE_TRACING_DATA: reader->tracing_data = cursor_rest(&in); break;
    case FEATURE_BUILD_IDS: build_ids_take(reader, in); break;
    case FEATURE_HOST: reader->host = arena_copy(reader->pass->arena, string_take(&in)); break;
    case FEATURE_RELEASE: reader->release = arena_copy(reader->pass->arena, string_take(&in)); break;
    case FEATURE_ARCH:
        source_set_arch(reader->trace, source, strings_add(&reader->trace->strings, string_take(&in)));
        break;
    case FEATURE_COMMAND: sources->description[source] = command_of(reader, in); break;
    case FEATURE_EVENT_NAMES: event_names_take(reader, in); break;
    case FEATURE_FOLDER: reader->is_folder_part = cursor_u64(&in) != 0; break;
    case FEATURE_SIMPLEPERF_FILES:
    case FEATURE_SIMPLEPERF_FILES_2:
        pass_note(
            reader->pass, HEALTH_SKIPPED_BLOCK, 1,
            "they hold simpleperf's names of functions; for those, give Weft what its pprof_proto_generator.py writes");
        break;
    case FEATURE_CPUS: {
        cursor_u32(&in);
        uint32_t online = cursor_u32(&in);
        if (online - 1 < LIMIT_CORES) sources->cpu_count[source] = MAX(sources->cpu_count[source], online);
        break;
    }
    case FEATURE_CLOCK: {
        cursor_u64(&in);
        uint64_t wall_ns = cursor_u64(&in);
        reader->reference_ns = cursor_u64(&in);
        if (!in.failed && wall_ns - 1 < TS_LIMIT) reader->reference_wall_ns = (int64_t)wall_ns;
        break;
    }
    default: break;
    }
}

static void features_read(Reader *reader) {
    const uint8_t *bits = reader->pass->blob->bytes.at + FEATURE_BITS_AT;
    Cursor table = cursor_of(reader->sections.features);
    bool is_cut = false;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!(bits[feature / 8] >> feature % 8 & 1)) continue;
        Cursor section = section_take(reader, &table);
        is_cut |= section.failed;
        if (!section.failed) feature_take(reader, feature, section);
    }
    pass_note(reader->pass, HEALTH_TRUNCATED, is_cut || reader->sections.is_unfinished,
              "it lacks its last part, which names events and builds");
}

static bool pipe_has_events(const Reader *reader) {
    Cursor in = cursor_of(reader->sections.data);
    for (Record record; record_take(&in, &record) && record.type != RECORD_SAMPLE;)
        if (record.type == RECORD_ATTRIBUTES && record.body.size >= LEAST_ATTRIBUTE_BYTES) return true;
    return false;
}

Status header_read(Reader *reader, Error *error) {
    const Blob *blob = reader->pass->blob;
    if (bytes_start_with(blob->bytes, bytes_of("2ELIFREP")))
        return error_set(
            error, STATUS_INPUT,
            "%s: is from a big-endian machine, which Weft does not read; give it the output of `perf script`",
            blob->name);
    if (!perf_probe(blob->bytes) || !sections_find(blob->bytes, &reader->sections))
        return error_set(error, STATUS_INPUT, "%s: has no whole header of a perf.data file", blob->name);
    Cursor header = cursor_of(bytes_after(blob->bytes, PIPE_HEADER_BYTES));
    uint64_t entry_bytes = reader->sections.is_pipe ? 0 : cursor_u64(&header);
    Cursor entries = section_take(reader, &header);
    size_t id_budget = blob->bytes.size; /* lists that overlap would be read again and again */
    while (entry_bytes >= LEAST_ATTRIBUTE_BYTES + SECTION_BYTES && entries.left >= entry_bytes) {
        Bytes attributes = cursor_bytes(&entries, entry_bytes - SECTION_BYTES);
        Cursor ids = section_take(reader, &entries);
        size_t listed = ids.left;
        attributes_add(reader, attributes, cursor_take(&ids, MIN(ids.left, id_budget)));
        id_budget -= MIN(listed, id_budget);
    }
    if (reader->sections.is_pipe ? !pipe_has_events(reader) : reader->events.count == 0)
        return error_set(error, STATUS_INPUT,
                         "%s: does not say which events it recorded; it is cut short or damaged at its start",
                         blob->name);
    if (!reader->sections.is_pipe) features_read(reader);
    return STATUS_OK;
}

void header_take_record(Reader *reader, const Record *record) {
    enum { UPDATES_NAME = 2 };
    Cursor in = cursor_of(record->body);
    if (record->type == RECORD_ATTRIBUTES && in.left >= LEAST_ATTRIBUTE_BYTES) {
        Bytes attributes = cursor_bytes(&in, MIN(MAX(load_u32(in.at + 4), LEAST_ATTRIBUTE_BYTES), in.left));
        attributes_add(reader, attributes, in);
    } else if (record->type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&in);
        feature_take(reader, feature, in);
    } else if (record->type == RECORD_TRACING_DATA) {
        reader->tracing_data = bytes_after(record->body, record->body.size - MIN(cursor_u32(&in), record->body.size));
    } else if (record->type == RECORD_BUILD_ID) {
        build_id_take(reader, record);
    } else if (record->type == RECORD_EVENT_UPDATE && cursor_u64(&in) == UPDATES_NAME) {
        uint32_t index = map_get(&reader->event_indexes, 0, cursor_u64(&in));
        if (index != NONE)
            reader->events.at[index].name = strings_add(&reader->trace->strings, until_nul(cursor_rest(&in)));
    }
}

/* By type and config. */
static const char *const usual_names[][10] = {
    {"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses", "bus-cycles",
     "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"},
    {"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults", "major-faults",
     "alignment-faults", "emulation-faults", "dummy"}};

bool perf_event_is_usual(Bytes name) {
    for (size_t type = 0; type < COUNT_OF(usual_names); type++)
        for (size_t config = 0; config < COUNT_OF(usual_names[0]); config++)
            if (bytes_are(name, usual_names[type][config])) return true;
    return false;
}

static const char *usual_name(Arena *arena, const Attributes *event) {
    if (event->type < COUNT_OF(usual_names) && event->config < COUNT_OF(usual_names[0]))
        return usual_names[event->type][event->config];
    return text_format(arena, "event %" PRIu32 "/0x%" PRIx64, event->type, event->config);
}

/* Two events that measure the same are not both taken. */
static void events_settle(Reader *reader) {
    Attributes *const end = reader->events.at + reader->events.count;
    bool has_time = false, has_all_faults = false;
    for (Attributes *event = reader->events.at; event < end; event++) {
        if (!event->name) event->name = trace_intern(reader->trace, usual_name(reader->pass->arena, event));
        event->tells_switches = strstr(trace_text(reader->trace, event->name), "switch");
        if (event->type != TYPE_SOFTWARE) continue;
        has_time |= event->is_cpu_time = !has_time && event->config <= TASK_CLOCK;
        bool is_each = event->has_fixed_period && event->period == 1;
        has_all_faults |= event->tells_faults = is_each && !has_all_faults && event->config == ALL_FAULTS;
    }
    for (Attributes *event = reader->events.at; event < end && !has_all_faults; event++)
        event->tells_faults = event->type == TYPE_SOFTWARE && event->has_fixed_period &&
                              (event->config == MINOR_FAULTS || event->config == MAJOR_FAULTS);
}

void header_finish(Reader *reader) {
    Trace *trace = reader->trace;
    uint32_t source = reader->pass->source;
    tracepoints_describe(reader);
    events_settle(reader);
    reader->id_at =
        8 * (size_t)__builtin_popcountll(reader->events.at->sample_type & (HAS_IP | HAS_TID | HAS_TIME | HAS_ADDRESS));
    const char *arch = trace_text(trace, trace->source.arch[source]);
    trace->source.os[source] = trace_intern(trace, "Linux");
    if (*arch) trace->source.pointer_size[source] = strstr(arch, "64") || strcmp(arch, "s390x") == 0 ? 8 : 4;
    bool has_wall = reader->reference_wall_ns != NULL_INT, has_time = false;
    for (size_t i = 0; i < reader->events.count; i++) has_time |= (reader->events.at[i].sample_type & HAS_TIME) != 0;
    reader->offset_ns = clock_start(trace, source,
                                    !has_time       ? CLOCK_NONE
                                    : reader->clock ? reader->clock
                                                    : "kernel",
                                    NS_PER_SECOND, has_wall ? reader->reference_ns : 0, reader->reference_wall_ns)
                            .offset_ns;
}
