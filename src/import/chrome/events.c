/* From parsed events to threads, slices and counters. */
#include "base/number.h"
#include "decode/trace_event.h"
#include "import/chrome/reader.h"
#include "model/clock.h"
#include "model/flows.h"
#include "model/threads.h"

static bool id_is_text(int64_t id) { return id != NULL_INT && id <= NULL_INT + UINT32_MAX; }

/* `7.0` is 7, but `7.1` and `7.10` are two texts. */
static bool is_whole(Bytes number) {
    bool is_fraction = false;
    for (size_t i = 0; i < number.size; i++) {
        if (number.at[i] == 'e' || (is_fraction && number.at[i] != '0')) return false;
        is_fraction |= number.at[i] == '.';
    }
    return true;
}

uint64_t reader_id(Reader *reader, Bytes value) {
    enum { MOST_DIGITS = 18 };
    Bytes bare = json_bare(value);
    uint64_t id;
    if (bytes_start_with(bare, bytes_of("0x")) && parse_hex(bare, &id)) return id;
    int64_t number = bare.size <= MOST_DIGITS + 1 && is_whole(bare) ? parse_scaled(bare, 0) : NULL_INT;
    return (uint64_t)(number == NULL_INT || number == INT64_MAX ? NULL_INT + reader_intern(reader, value) : number);
}

/* One that goes by a text has that as its name, and no id. */
static Owner *owner_find(Reader *reader, int64_t pid, int64_t tid) {
    Trace *trace = reader->trace;
    uint32_t upid = process_unseen(trace, reader->pass->source, pid),
             *index = map_at(&reader->owner_indexes, upid, (uint64_t)tid);
    if (*index != NONE) return &reader->owners.at[reader->last_owner = *index];
    uint32_t utid = thread_unseen(trace, upid, tid);
    if (id_is_text(trace->process.pid[upid]))
        trace->process.pid[upid] = NULL_INT, trace->process.name[upid] = (Str)(pid - NULL_INT);
    if (id_is_text(trace->thread.tid[utid]))
        trace->thread.tid[utid] = NULL_INT, trace->thread.name[utid] = (Str)(tid - NULL_INT);
    if (pid > 0 && tid > 0) kernel_task(reader->kernel, tid)->pid = pid;
    reader->last_owner = *index = (uint32_t)reader->owners.count;
    *VEC_ADD(reader->pass->arena, &reader->owners) = (Owner){pid, tid, utid, upid, NONE, SPAN_UNSEEN};
    return &reader->owners.at[*index];
}

Owner *owner_of_text(Reader *reader, Bytes object) {
    static const char *const names[] = {"pid", "tid"};
    Bytes ids[COUNT_OF(names)];
    json_pick(object, names, ids, COUNT_OF(names));
    int64_t pid = (int64_t)reader_id(reader, ids[0]);
    return owner_find(reader, pid, (int64_t)reader_id(reader, ids[1]));
}

static inline Bytes event_text(const Reader *reader, const RawEvent *raw) {
    return bytes_between(raw->text, reader->json.end);
}

static inline Owner *owner_of(Reader *reader, const RawEvent *raw) {
    if (UNLIKELY(raw->has_more)) return owner_of_text(reader, event_text(reader, raw));
    Owner *last = reader->owners.count ? &reader->owners.at[reader->last_owner] : NULL;
    return LIKELY(last && last->pid == raw->pid && last->tid == raw->tid) ? last
                                                                          : owner_find(reader, raw->pid, raw->tid);
}

static inline Str str_of(Reader *reader, const Batch *batch, IndexVec *strs, uint32_t text) {
    if (text == NONE) return STR_NULL;
    if (UNLIKELY(strs->at[text] == 0)) strs->at[text] = 1 + reader_intern(reader, batch->texts.items.at[text]);
    return strs->at[text] - 1;
}

static void metadata_take(Reader *reader, const RawEvent *raw, Bytes name) {
    Trace *trace = reader->trace;
    bool of_thread = bytes_are(name, "thread_name");
    Bytes args = {raw->args, raw->args_size};
    if (!(reader->pass->parts & PART_BASE)) return;
    if (bytes_are(name, "num_cpus"))
        trace->source.cpu_count[reader->pass->source] = json_to_scaled(json_member(args, "number"), 0);
    Str given =
        of_thread || bytes_are(name, "process_name") ? reader_intern(reader, json_member(args, "name")) : STR_NULL;
    if (!*trace_text(trace, given)) return;
    if (of_thread) {
        uint32_t utid = owner_of(reader, raw)->utid;
        trace->thread.name[utid] = given;
        return;
    }
    int64_t pid = (int64_t)reader_id(reader, json_member(event_text(reader, raw), "pid"));
    uint32_t upid = process_unseen(trace, reader->pass->source, pid);
    if (id_is_text(pid)) trace->process.pid[upid] = NULL_INT;
    trace->process.name[upid] = given;
}

/* A series is named for the event, its id if it has one, and the member. */
static void counter_take(Reader *reader, const RawEvent *raw, const TraceEvent *event) {
    SliceBuilder *slices = reader->pass->slices;
    Bytes id = json_bare(json_member(event_text(reader, raw), "id"));
    Bytes prefix = strings_bytes(&reader->trace->strings, event->label.name);
    Text *name = &reader->name;
    JSON_EACH_MEMBER(series, value, ((Bytes){raw->args, raw->args_size})) {
        double reading = json_to_real(value);
        if (!isfinite(reading)) continue;
        name->size = 0;
        text_add_bytes(name, (Bytes){prefix.at, MIN(prefix.size, LIMIT_PREFIX_BYTES)});
        if (id.size > 0) text_addf(name, "[%.*s]", (int)MIN(id.size, LIMIT_PREFIX_BYTES), id.at);
        if (name->size > 0) text_add_char(name, ' ');
        text_add_unescaped(name, series);
        slices_count(slices,
                     slices_counter_track(slices, event->upid, strings_add(&reader->trace->strings, text_bytes(name))),
                     event->ts, reading);
    }
}

static bool is_true(Bytes value) { return bytes_are(json_bare(value), "true") || bytes_are(value, "1"); }

static void more_read(Reader *reader, const RawEvent *raw, TraceEvent *event) {
    enum { ID, ID2, ID_SCOPE, SCOPE, BIND_ID, FLOW_IN, FLOW_OUT, BINDING, FIELD_COUNT };
    static const char *const names[] = {"id", "id2", "scope", "s", "bind_id", "flow_in", "flow_out", "bp"};
    Bytes fields[FIELD_COUNT];
    json_pick(event_text(reader, raw), names, fields, FIELD_COUNT);
    JSON_EACH_MEMBER(kind, id, fields[ID2]) {
        fields[ID] = id;
        event->id_is_local = bytes_are(kind, "local");
    }
    event->id = id_combine(reader_intern(reader, fields[ID_SCOPE]), reader_id(reader, fields[ID]));
    event->scope = (char)(fields[SCOPE].size > 2 ? fields[SCOPE].at[1] : 0);
    event->bind_id = reader_id(reader, fields[BIND_ID]);
    event->flow_roles = (is_true(fields[FLOW_IN]) ? FLOW_ARRIVES : 0) | (is_true(fields[FLOW_OUT]) ? FLOW_LEAVES : 0);
    event->binds_to_enclosing = bytes_are(fields[BINDING], "\"e\"");
}

/* For all but the three phases that make up most of any trace. Returns whether it is left to trace_event_take(). */
static __attribute__((noinline)) bool rare_take(Reader *reader, const RawEvent *raw, const Owner *owner,
                                                TraceEvent *event) {
    Bytes name = strings_bytes(&reader->trace->strings, event->label.name);
    if (raw->phase == 'P' && json_member(event_text(reader, raw), "sf").size > 0)
        *VEC_ADD(reader->pass->arena, &reader->sample_events) = event_text(reader, raw);
    else if (raw->phase == 'P' || bytes_are(name, "CpuProfile"))
        profile_event_take(reader, owner, name, json_member(event_text(reader, raw), "id"),
                           (Bytes){raw->args, raw->args_size});
    if (!(reader->pass->parts & PART_SLICES) || raw->phase == 'P') return false;
    if (raw->phase == 'C')
        counter_take(reader, raw, event);
    else if (strchr("BEXiIRbenSTpFstf", raw->phase))
        more_read(reader, raw, event);
    return strchr("BEXiIRbenSTpFstf", raw->phase);
}

static inline void event_take(Reader *reader, const RawEvent *raw, SliceLabel label) {
    Pass *pass = reader->pass;
    Owner *owner = owner_of(reader, raw);
    TraceEvent event = {raw->phase, .ts = clock_shift(raw->ts, reader->offset_ns), NULL_INT, owner->upid,
                        .label = label};
    if (raw->phase == 'X' && raw->dur >= 0)
        event.dur = MAX(MIN(raw->dur, TS_LIMIT - event.ts - 1) + (raw->end_rest >= 500) - (raw->end_rest < -500), 0);
    if (UNLIKELY(raw->ts > TS_LIMIT || raw->ts < -TS_LIMIT))
        pass_note(pass, HEALTH_TIME_CLAMPED, 1, "`ts` counts microseconds");
    owner->seen = (Span){MIN(owner->seen.start_ts, event.ts), MAX(owner->seen.end_ts, event.ts + MAX(event.dur, 0))};
    bool is_usual = (raw->phase == 'X' || raw->phase == 'B' || raw->phase == 'E') && !raw->has_more;
    if (LIKELY(is_usual) ? !(pass->parts & PART_SLICES) : !rare_take(reader, raw, owner, &event)) return;
    if (UNLIKELY(owner->track == NONE)) owner->track = trace_event_track(pass->slices, owner->utid);
    event.track = owner->track;
    if (raw->args_size > 0)
        event.label.arg_set =
            slices_args(pass->slices, NONE,
                        &(Event){.payload = raw->args, MIN(raw->args_size, PAYLOAD_MOST_BYTES), reader->args_type});
    trace_event_take(pass->slices, &event);
}

void events_take(Reader *reader, const Batch *batch, IndexVec *strs) {
    (void)VEC_AT(batch->texts.arena, strs, batch->texts.items.count);
    for (size_t i = 0; i < batch->events.count; i++) {
        const RawEvent *raw = &batch->events.at[i];
        SliceLabel label = {str_of(reader, batch, strs, raw->category), str_of(reader, batch, strs, raw->name), NONE};
        reader->event_count += raw->phase != 0;
        if (UNLIKELY(raw->phase == 'E' && label.name && !*trace_text(reader->trace, label.name))) label.name = STR_NULL;
        if (UNLIKELY(raw->phase == 'M'))
            metadata_take(reader, raw, strings_bytes(&reader->trace->strings, label.name));
        else if (LIKELY(raw->phase && raw->ts != NULL_INT))
            event_take(reader, raw, label);
        else if (raw->phase || raw->name != NONE ||
                 raw->ts != NULL_INT) /* an empty object is a writer's way to end on a comma */
            pass_note(
                reader->pass, HEALTH_BAD_EVENT, 1,
                text_format(reader->pass->arena, "the one at byte %td", raw->text - reader->pass->blob->bytes.at));
    }
}
