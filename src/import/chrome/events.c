/* From parsed events to slices and counters. */
#include "decode/chrome/trace_event.h"
#include "import/chrome/reader.h"
#include "model/clock.h"
#include "model/flows.h"

static inline Bytes event_text(const Reader *reader, const RawEvent *raw) {
    return bytes_between(raw->text, reader->json.end);
}

static inline Owner *owner_of(Reader *reader, const RawEvent *raw) {
    if (UNLIKELY(raw->has_more)) return owner_of_text(reader, event_text(reader, raw));
    Owner *last = reader->last_owner != NONE ? &reader->owners.at[reader->last_owner] : NULL;
    return LIKELY(last && last->pid == raw->pid && last->tid == int_or(raw->tid, raw->pid))
               ? last
               : owner_find(reader, raw->pid, raw->tid);
}

static inline Str str_of(Reader *reader, const Batch *batch, IndexVec *strs, uint32_t text) {
    if (text == NONE) return STR_NULL;
    if (UNLIKELY(strs->at[text] == 0)) strs->at[text] = 1 + reader_intern(reader, batch->texts.items.at[text]);
    return strs->at[text] - 1;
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

/* PyTorch and Weft write a flow's event straight after its slice and at its start, where others may start too. */
static uint32_t slice_just_begun(const Reader *reader, const Owner *owner, int64_t ts) {
    const SliceTable *slices = &reader->trace->slice;
    uint32_t slice = reader->last_slice;
    return slice != NONE && slices->ts[slice] == ts && slices->track_id[slice] == owner->track ? slice : NONE;
}

/* Perfetto writes a thread's states with the phase that once was a step of an operation. */
static bool state_take(Reader *reader, const RawEvent *raw, Owner *owner, const TraceEvent *event) {
    if (raw->dur < 0 || owner->lane || strcmp(trace_text(reader->trace, event->label.category), "thread_state") != 0)
        return false;
    Span span = {event->ts, event->ts + MIN(raw->dur, TS_LIMIT - event->ts)};
    owner->seen = span_join(owner->seen, span);
    exported_state_add(reader->drawn, owner->utid, span, event->label.name, (Bytes){raw->args, raw->args_size});
    return true;
}

/* For all but the three phases that make up most of any trace. Returns whether it is left to trace_event_take(). */
static __attribute__((noinline)) bool rare_take(Reader *reader, const RawEvent *raw, Owner *owner, TraceEvent *event) {
    Bytes name = owner->lane ? (Bytes){0} : strings_bytes(&reader->trace->strings, event->label.name);
    if (raw->phase == 'T' && state_take(reader, raw, owner, event)) return false;
    if (raw->phase == 'P' && json_member(event_text(reader, raw), "sf").size > 0)
        *VEC_ADD(reader->pass->arena, &reader->sample_events) = event_text(reader, raw);
    else if (raw->phase == 'P' || bytes_are(name, "CpuProfile"))
        profile_event_take(reader, owner, name, json_member(event_text(reader, raw), "id"),
                           (Bytes){raw->args, raw->args_size});
    if (!(reader->pass->parts & PART(SLICES)) || raw->phase == 'P') return false;
    if (raw->phase == 'C')
        counter_take(reader, raw, event);
    else if (strchr("BEXiIRbenSTpFstf", raw->phase))
        more_read(reader, raw, event);
    if (owner->lane) event->scope = 't';
    event->flow_slice_plus_1 = 1 + slice_just_begun(reader, owner, event->ts);
    return strchr("BEXiIRbenSTpFstf", raw->phase);
}

/* clang's -ftime-trace ends with a sum for each name, drawn as a slice from time 0 on a thread of its own. */
static __attribute__((noinline)) bool is_clang_total(const Reader *reader, const RawEvent *raw, SliceLabel label) {
    Bytes args = {raw->args, raw->args_size};
    return !label.category && text_starts_with(trace_text(reader->trace, label.name), "Total ") &&
           json_member(args, "count").size > 0 && json_member(args, "avg ms").size > 0;
}

/* For an event on a lane of Weft's own export. Returns whether it is left to the usual way. */
static __attribute__((noinline)) bool exported_take(Reader *reader, const RawEvent *raw, Owner *owner,
                                                    const TraceEvent *event) {
    ExportedLane *lane = owner->lane;
    Bytes args = {raw->args, raw->args_size};
    if (!exported_lane_is_track(lane)) {
        bool is_whole = raw->phase == 'X' || raw->phase == 'i';
        Bytes module = strings_bytes(&reader->pass->trace->strings, event->label.category);
        if (lane->samples && bytes_skip(&module, "sample,")) exported_module_set(lane, event->label.name, module);
        if (is_whole || raw->phase == 'B') exported_piece_begin(lane, event->ts, event->label.name, args);
        if (is_whole || raw->phase == 'E') exported_piece_end(lane, event->ts + MAX(event->dur, 0));
        return false;
    }
    if (!(reader->pass->parts & PART(SLICES))) return false;
    if (owner->track == NONE) owner->track = exported_lane_track(lane);
    if (lane->table == TABLE_SLICE) return raw->phase != 'P';
    double reading = json_to_real(json_member(args, "value"));
    if (isfinite(reading)) slices_count(reader->pass->slices, owner->track, event->ts, reading);
    return false;
}

static inline void slice_take(Reader *reader, const RawEvent *raw, Owner *owner, TraceEvent *event) {
    static const char repaired[] = "{\"" EXPORTED_REPAIRED "\":1";
    SliceBuilder *slices = reader->pass->slices;
    Bytes args = {raw->args, MIN(raw->args_size, PAYLOAD_MOST_BYTES)};
    if (UNLIKELY(owner->track == NONE || raw->ts == 0) && is_clang_total(reader, raw, event->label))
        event->label.category = trace_intern(reader->trace, CATEGORY_CLANG_TOTAL);
    if (UNLIKELY(owner->track == NONE)) owner->track = trace_event_track(slices, owner->utid);
    event->track = owner->track;
    bool is_repaired = UNLIKELY(owner->lane) && bytes_start_with(args, bytes_of(repaired));
    if (args.size > (is_repaired ? sizeof repaired : 0))
        event->label.arg_set =
            slices_args(slices, NONE, &(Event){.payload = args.at, (uint32_t)args.size, reader->args_type});
    uint32_t slice = trace_event_take(slices, event);
    if (is_repaired && slice != NONE) reader->trace->slice.repaired[slice] = true;
    if (slice != NONE || raw->phase == 'E') reader->last_slice = slice;
}

static inline void event_take(Reader *reader, const RawEvent *raw, SliceLabel label) {
    Pass *pass = reader->pass;
    Owner *owner = owner_of(reader, raw);
    int64_t ns = raw->ts;
    if (UNLIKELY(ns > TS_LIMIT)) ns = reader_far_ns(reader, json_member(event_text(reader, raw), "ts"));
    TraceEvent event = {raw->phase, .ts = clock_shift(ns, reader->offset_ns), NULL_INT, owner->upid, .label = label};
    if (raw->phase == 'X' && raw->dur >= 0)
        event.dur = MAX(MIN(raw->dur, TS_LIMIT - event.ts - 1) + (raw->end_rest >= 500) - (raw->end_rest < -500), 0);
    if (UNLIKELY(ns > TS_LIMIT || ns < -TS_LIMIT)) pass_note(pass, HEALTH_TIME_CLAMPED, 1, "`ts` counts microseconds");
    owner->seen = (Span){MIN(owner->seen.start_ts, event.ts), MAX(owner->seen.end_ts, event.ts + MAX(event.dur, 0))};
    if (UNLIKELY(owner->lane) && !exported_take(reader, raw, owner, &event)) return;
    bool is_usual = (raw->phase == 'X' || raw->phase == 'B' || raw->phase == 'E') && !raw->has_more;
    if (LIKELY(is_usual) ? !(pass->parts & PART(SLICES)) : !rare_take(reader, raw, owner, &event)) return;
    slice_take(reader, raw, owner, &event);
}

void events_take(Reader *reader, const Batch *batch, IndexVec *strs) {
    (void)VEC_AT(batch->texts.arena, strs, batch->texts.items.count);
    for (size_t i = 0; i < batch->events.count; i++) {
        const RawEvent *raw = &batch->events.at[i];
        SliceLabel label = {str_of(reader, batch, strs, raw->category), str_of(reader, batch, strs, raw->name), NONE};
        reader->event_count += raw->phase != 0;
        if (UNLIKELY(raw->phase == 'E' && label.name && !*trace_text(reader->trace, label.name))) label.name = STR_NULL;
        if (UNLIKELY(raw->phase == 'M'))
            metadata_take(reader, event_text(reader, raw), strings_bytes(&reader->trace->strings, label.name),
                          (Bytes){raw->args, raw->args_size});
        else if (LIKELY(raw->phase && raw->ts != NULL_INT))
            event_take(reader, raw, label);
        else if (raw->phase || raw->name != NONE ||
                 raw->ts != NULL_INT) /* an empty object is a writer's way to end on a comma */
            pass_note(
                reader->pass, HEALTH_BAD_EVENT, 1,
                text_format(reader->pass->arena, "the one at byte %td", raw->text - reader->pass->blob->bytes.at));
    }
}
