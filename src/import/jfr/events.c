/* From the records of a scan to the tables. */
#include "import/jfr/reader.h"

typedef struct {
    JfrReader *reader;
    Clock clock;
    uint32_t *types; /* by type: its row of `event_type` */
    VEC(Event) delivered;
} EventReader;

static inline int64_t ts_of(const EventReader *self, int64_t ticks) {
    int64_t ns = MIN(clock_ts(&self->clock, (uint64_t)(ticks < 0 ? -ticks : ticks)), TS_LIMIT / 4);
    return self->reader->seen.start_ts + (ticks < 0 ? -ns : ns);
}

/* A wait may have begun, and a setting been made, long before the recording. Each is kept from where that starts. */
static inline Span span_made_possible(const JfrReader *reader, Span span) {
    if (LIKELY(span.start_ts >= reader->possible.start_ts && span.end_ts <= reader->possible.end_ts)) return span;
    int64_t ts = MIN(MAX(span.start_ts, reader->start_ts), reader->seen.end_ts);
    return (Span){ts, MAX(MIN(span.end_ts, reader->seen.end_ts), ts)};
}

/* A row of some tables must have a thread. */
static uint32_t thread_of(JfrReader *reader, uint64_t id, bool is_needed) {
    const Constant *thread = chunk_constant(reader->chunk, reader->chunk->thread_type, id);
    return thread && thread->row != NONE ? thread->row
           : is_needed                   ? thread_untimed(reader->trace, reader->upid, NULL_INT)
                                         : NONE;
}

static void runs_take(const EventReader *self) {
    const int64_t year_ns = 365LL * 24 * 3600 * NS_PER_SECOND;
    JfrReader *reader = self->reader;
    VEC_EACH(const ThreadRun, run, reader->scan->runs) {
        Span told = {ts_of(self, run->first_ticks), ts_of(self, run->last_ticks)},
             span = span_made_possible(reader, told);
        uint32_t utid = thread_of(reader, run->thread_id, run->threadless > 0);
        if (utid != NONE) thread_seen(reader->trace, utid, span.start_ts, span.end_ts);
        reader->covered = span_join(reader->covered, span);
        if (utid != NONE && reader->trace->thread.tid[utid] == NULL_INT)
            pass_note_in(reader->pass, reader->source, HEALTH_UNKNOWN_ID, run->threadless, NULL);
        if (reader->start_ts - year_ns > told.start_ts || told.end_ts > reader->possible.end_ts)
            pass_note_in(reader->pass, reader->source, HEALTH_TIME_CLAMPED, 1, NULL);
    }
}

static void records_take(EventReader *self) {
    JfrReader *reader = self->reader;
    const Scan *scan = reader->scan;
    const Chunk *chunk = reader->chunk;
    uint64_t thread_id = 0; /* neighbours are mostly of one thread */
    uint32_t utid = NONE;
    for (size_t at = 0; at < scan->records.count;) {
        const uint64_t *record = scan->records.at + at;
        const Plan *plan = &scan->plans[record[WORD_TYPE]];
        at += plan->word_count;
        int64_t ticks = (int64_t)record[WORD_START], ts = ts_of(self, ticks);
        Span span = span_made_possible(
            reader, (Span){ts, record[WORD_DURATION] ? ts_of(self, ticks + (int64_t)record[WORD_DURATION]) : ts});
        if (record[WORD_THREAD] != thread_id) utid = thread_of(reader, thread_id = record[WORD_THREAD], false);
        const Constant *stack =
            record[WORD_STACK] ? chunk_constant(chunk, chunk->stack_type, record[WORD_STACK]) : NULL;
        JfrEvent event = {span.start_ts,
                          span_dur(span),
                          UNLIKELY(utid == NONE) ? thread_of(reader, thread_id, plan->needs_thread) : utid,
                          stack ? stack->meaning : NONE,
                          plan,
                          record};
        if (plan->handler) plan->handler->take(reader, &event);
        uint32_t type = self->types[record[WORD_TYPE]];
        if (!scan->request.wants_payloads || !pass_wants_type(reader->pass, type)) continue;
        const uint64_t *payload = record + plan->word_count - 2;
        *VEC_ADD(chunk->arena, &self->delivered) = (Event){event.ts,
                                                           chunk->header->bytes.at + payload[0],
                                                           (uint32_t)MIN(payload[1], (uint64_t)PAYLOAD_MOST_BYTES),
                                                           type,
                                                           event.utid,
                                                           NONE,
                                                           event.stack,
                                                           NULL_U16};
    }
}

void jfr_events_read(JfrReader *reader) {
    const Scan *scan = reader->scan;
    const Chunk *chunk = reader->chunk;
    Pass *pass = reader->pass;
    size_t type_count = chunk->metadata.types.count;
    bool *is_pool_shown = ARENA_ARRAY(chunk->arena, bool, type_count);
    EventReader self = {reader, clock_of_rate(chunk->hz), ARENA_ARRAY(chunk->arena, uint32_t, type_count)};
    reader->texts_plus_1 = ARENA_ARRAY(chunk->arena, Str, scan->strings.items.count);
    for (size_t i = 0; i < type_count; i++) {
        if (!scan->plans[i].type) continue;
        self.types[i] = jfr_event_type_declare(reader, scan->plans[i].type, is_pool_shown);
        if (pass->parts & PART(BASE)) reader->trace->event_type.count[self.types[i]] += scan->plans[i].count;
    }
    if (pass->parts & PART(BASE)) runs_take(&self);
    records_take(&self);
    if (self.delivered.count > 0) jfr_constants_define(reader, is_pool_shown);
    sort_records(chunk->arena, self.delivered.at, self.delivered.count, sizeof(Event));
    pass_deliver(pass, self.delivered.at, self.delivered.count);
    pass_note_in(pass, reader->source, HEALTH_DAMAGED, scan->short_events, "events are shorter than their type");
    pass_note_in(pass, reader->source, HEALTH_DROPPED_RECORD, scan->unknown_events, NULL);
}
