/* speedscope's own JSON. Each profile is a thread: one of events has slices, and one of samples has those. */
#include "base/number.h"
#include "decode/chrome/trace_event.h"
#include "decode/encoding/json.h"
#include "import/profiles/profiles.h"
#include "model/clock.h"
#include "model/modules.h"
#include "model/samples.h"
#include "model/threads.h"

enum { TYPE, NAME, UNIT, START, EVENTS, SAMPLES, WEIGHTS, FIELD_COUNT };

typedef struct {
    Pass *pass;
    Text scratch;
    VEC(StackFrame) frames;
    int64_t offset_ns, count;
    int count_decimals; /* of weights with no unit */
    Span seen;
} Reader;

bool speedscope_probe(Bytes bytes) {
    enum { PROBE_BYTES = 256 };
    Json json = json_of(bytes_without_bom(bytes));
    bool has_profiles = false;
    if (json_peek(&json) != '{' || !json_enter(&json, '{')) return false;
    for (Bytes name; json_next_member(&json, &name); json_take(&json)) {
        Bytes start = {json.at, MIN((size_t)(json.end - json.at), PROBE_BYTES)};
        has_profiles |= bytes_are(name, "profiles");
        if ((bytes_are(name, "$schema") && bytes_find(start, "speedscope")) ||
            (bytes_are(name, "shared") && bytes_find(start, "\"frames\"")))
            return true;
    }
    return has_profiles && bytes_find(bytes, "\"startValue\"");
}

static StackFrame frame_of(Reader *reader, Bytes index) {
    uint64_t number = (uint64_t)json_to_scaled(index, 0);
    if (number < reader->frames.count) return reader->frames.at[number];
    pass_note(reader->pass, HEALTH_UNKNOWN_ID, 1, NULL);
    return (StackFrame){trace_intern(
        reader->pass->trace,
        number < UINT32_MAX ? text_format(reader->pass->arena, "unknown %u", (unsigned)number) : "unknown")};
}

static void time_see(Reader *reader, uint32_t utid, int64_t ts) {
    span_cover(&reader->seen, ts);
    thread_seen(reader->pass->trace, utid, ts, ts);
}

/* A unit that is not time is taken for nanoseconds. */
static void events_read(Reader *reader, uint32_t utid, const Bytes *profile) {
    static const char *const names[] = {"type", "frame", "at"};
    Pass *pass = reader->pass;
    int decimals = MAX(time_unit_decimals(json_bare(profile[UNIT])), 0);
    uint32_t track = pass->parts & PART(SLICES) ? trace_event_track(pass->slices, utid) : NONE;
    Str category = trace_intern(pass->trace, "method");
    JSON_EACH_ELEMENT(event, profile[EVENTS]) {
        Bytes fields[COUNT_OF(names)];
        json_pick(event, names, fields, COUNT_OF(names));
        int64_t ns = json_to_scaled(fields[2], decimals), ts = clock_shift(ns, reader->offset_ns);
        bool opens = bytes_are(fields[0], "\"O\"");
        reader->count++;
        if (ns == NULL_INT || !(opens || bytes_are(fields[0], "\"C\""))) {
            pass_note(pass, HEALTH_BAD_EVENT, 1, NULL);
            continue;
        }
        Str name = frame_of(reader, fields[1]).function;
        time_see(reader, utid, ts);
        if (track != NONE && opens) edges_begin(pass->slices, track, ts, (SliceLabel){category, name, NONE});
        if (track != NONE && !opens) edges_end(pass->slices, track, ts, name, NONE);
    }
}

static bool weighs_counts(const Bytes *profile) {
    return time_unit_decimals(json_bare(profile[UNIT])) < 0 && !bytes_are(profile[UNIT], "\"bytes\"");
}

/* The format does not say how many samples a record stands for. A writer that merges none repeats stacks, and then
 * each is one. Else, weights that are all multiples of a short time count such periods. Returns the weight of one
 * sample: INT64_MAX if each record is one, and 0 if that cannot be told. */
static int64_t period_of(const Bytes *profile, int decimals) {
    enum { LONGEST_PERIOD_NS = 10 * NS_PER_MS };
    int64_t least = INT64_MAX;
    bool repeats = false, are_multiples = true;
    Bytes before = {0};
    JSON_EACH_ELEMENT(frames, profile[SAMPLES]) {
        if ((repeats = bytes_equal(frames, before))) break;
        before = frames;
    }
    JSON_EACH_ELEMENT(weight, profile[WEIGHTS]) {
        int64_t ns = json_to_scaled(weight, decimals);
        if (ns > 0) least = MIN(least, ns);
    }
    JSON_EACH_ELEMENT(weight, profile[WEIGHTS]) {
        are_multiples &= MAX(json_to_scaled(weight, decimals), 0) % least == 0;
    }
    return are_multiples && (repeats || least <= LONGEST_PERIOD_NS) ? least : repeats ? INT64_MAX : 0;
}

/* Samples whose weights are times lie end to end. */
static void samples_read(Reader *reader, uint32_t utid, const Bytes *profile) {
    Pass *pass = reader->pass;
    int decimals = time_unit_decimals(json_bare(profile[UNIT]));
    const char *kind = decimals >= 0 ? "time" : weighs_counts(profile) ? "count" : "bytes";
    int64_t period = decimals >= 0 ? period_of(profile, decimals) : 0;
    int weight_decimals = weighs_counts(profile) ? reader->count_decimals : MAX(decimals, 0);
    Sample sample = {
        clock_shift(decimals < 0 ? 0 : int_or(json_to_scaled(profile[START], decimals), 0), reader->offset_ns),
        .utid = utid, .kind = trace_intern(pass->trace, kind), NULL_U16};
    Json weights = json_of(profile[WEIGHTS]);
    bool weighed = json_enter(&weights, '[');
    time_see(reader, utid, sample.ts);
    JSON_EACH_ELEMENT(frames, profile[SAMPLES]) {
        weighed = weighed && json_next_element(&weights);
        sample.weight = weighed        ? weight_parse(pass, json_bare(json_take(&weights)), weight_decimals)
                        : decimals < 0 ? parse_scaled(bytes_of("1"), weight_decimals)
                                       : 1;
        pass_note(pass, HEALTH_BAD_EVENT, sample.weight == NULL_INT, "a weight is no number");
        sample.weight = int_or(sample.weight, 0);
        sample.count = period ? MAX(sample.weight / period, 1) : 0;
        sample.stack = NONE;
        JSON_EACH_ELEMENT(index, frames) {
            StackFrame frame = frame_of(reader, index);
            if (pass->parts & PARTS_WITH_STACKS) sample.stack = stack_intern(pass->trace, sample.stack, frame);
        }
        if ((pass->parts & PART(SAMPLES)) && (sample.weight > 0 || sample.stack != NONE))
            samples_add(pass->trace, sample);
        if (decimals >= 0) time_see(reader, utid, sample.ts = clock_shift(sample.weight, sample.ts));
        reader->count++;
    }
}

static void frames_read(Reader *reader, Bytes shared) {
    static const char *const names[] = {"name", "file", "line", "module", "inlined"};
    Trace *trace = reader->pass->trace;
    JSON_EACH_ELEMENT(frame, json_member(shared, "frames")) {
        Bytes fields[COUNT_OF(names)];
        json_pick(frame, names, fields, COUNT_OF(names));
        Str name = json_intern(&trace->strings, &reader->scratch, fields[0]),
            file = json_intern(&trace->strings, &reader->scratch, fields[1]);
        StackFrame named = {name ? name : trace_intern(trace, ""),
                            fields[3].size ? json_intern(&trace->strings, &reader->scratch, fields[3])
                                           : path_file_name(trace, file)};
        *VEC_ADD(reader->pass->arena, &reader->frames) =
            reader->pass->parts & PARTS_WITH_STACKS
                ? source_frame(trace, named, *trace_text(trace, file) ? file : STR_NULL, json_to_scaled(fields[2], 0),
                               bytes_are(fields[4], "true"))
                : named;
    }
}

Status speedscope_read(Pass *pass, Error *error) {
    static const char *const parts[] = {"shared", "profiles"}, *const names[] = {"type",       "name",   "unit",
                                                                                 "startValue", "events", "samples",
                                                                                 "weights"};
    Trace *trace = pass->trace;
    Bytes whole[COUNT_OF(parts)], fields[FIELD_COUNT];
    bool is_whole = json_pick(bytes_without_bom(pass->blob->bytes), parts, whole, COUNT_OF(parts));
    Json profiles = json_of(whole[1]);
    if (!json_enter(&profiles, '['))
        return error_set(error, STATUS_INPUT,
                         "%s: is not a speedscope file: expected a JSON object with an array \"profiles\"",
                         pass->blob->name);
    Reader reader = {
        pass, {pass->arena}, .offset_ns = clock_start_unbounded(trace, pass->source, "its own"), .seen = SPAN_UNSEEN};
    pass_note(pass, HEALTH_TRUNCATED, !is_whole, NULL);
    frames_read(&reader, whole[0]);
    WeightScale scale = {0};
    JSON_EACH_ELEMENT(profile, whole[1]) {
        json_pick(profile, names, fields, FIELD_COUNT);
        if (!weighs_counts(fields)) continue;
        JSON_EACH_ELEMENT(weight, fields[WEIGHTS]) weight_scale_learn(&scale, json_bare(weight));
    }
    reader.count_decimals = weight_scale_settle(pass, scale);
    for (int64_t number = 0; json_next_element(&profiles); number++, json_take(&profiles)) {
        json_pick(bytes_between(profiles.at, profiles.end), names, fields, FIELD_COUNT);
        uint32_t utid = profile_thread(pass, number);
        trace->thread.name[utid] = json_intern(&trace->strings, &reader.scratch, fields[NAME]);
        (fields[EVENTS].size ? events_read : samples_read)(&reader, utid, fields);
    }
    if (reader.seen.start_ts == reader.seen.end_ts) trace->source.clock[pass->source] = trace_intern(trace, CLOCK_NONE);
    pass_set_totals(pass, reader.seen, reader.count);
    return STATUS_OK;
}
