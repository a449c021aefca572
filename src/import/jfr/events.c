/* The events of a chunk. Each type gets a plan, by which only the fields that are wanted are read. */
#include "import/jfr/reader.h"

/* Slots that every event has, after those of its handler. */
enum { SLOT_START = SLOT_COUNT, SLOT_DURATION, SLOT_OWN_THREAD, SLOT_STACK, SLOT_UNUSED, ALL_SLOTS };

typedef struct {
    const JfrType *type; /* NULL until it is planned */
    const JfrHandler *handler;
    uint32_t row; /* of `event_type` */
    bool is_delivered, is_read, needs_thread;
    uint8_t *slots; /* by field, up to the last that is wanted */
    uint32_t field_count;
    const JfrField *fields[ALL_SLOTS];
    int64_t count;
} Plan;

typedef struct {
    JfrReader *reader;
    Clock clock;
    int64_t start_ts;
    Plan *plans; /* by type */
    bool *is_pool_shown;
    VEC(Event) delivered;
    uint64_t thread_id; /* neighbours are mostly of one thread */
    uint32_t utid;
    Span thread_seen;
    int64_t bad_payloads, clamped, unknown_types;
} EventReader;

static const JfrHandler *handler_find(const char *name, Parts parts) {
    static const JfrHandler *const lists[] = {jfr_jvm_handlers, jfr_sample_handlers, jfr_wait_handlers,
                                              jfr_memory_handlers, jfr_throw_handlers};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const JfrHandler *handler = lists[i]; handler->name; handler++)
            if ((handler->parts & parts) && strcmp(handler->name, name) == 0) return handler;
    return NULL;
}

/* `pool` is the type that the field must be a constant of, or NULL for a plain number. */
static void slot_plan(Plan *plan, unsigned slot, const char *name, const JfrType *pool) {
    uint32_t index = name && plan->type->depth > 0 ? jfr_type_field_named(plan->type, name) : NONE;
    const JfrField *field = index == NONE ? NULL : &plan->type->fields.at[index];
    if (!field || field->is_array || plan->fields[slot]) return;
    bool fits = slot < SLOT_COUNT ? field->wire == WIRE_VARINT || field->wire == WIRE_BYTE || field->wire == WIRE_STRING
                                  : field->wire == WIRE_VARINT && (field->is_constant ? field->type : NULL) == pool;
    if (!fits) return;
    plan->fields[slot] = field;
    plan->slots[index] = (uint8_t)slot;
    plan->field_count = MAX(plan->field_count, index + 1);
}

static void plan_make(EventReader *self, const JfrType *type, Plan *plan) {
    JfrReader *reader = self->reader;
    const Chunk *chunk = reader->chunk;
    Parts parts = reader->pass->parts;
    *plan = (Plan){type, handler_find(type->name, parts), jfr_event_type_declare(reader, type, self->is_pool_shown)};
    plan->is_delivered = pass_wants_type(reader->pass, plan->row);
    const JfrHandler *any = handler_find(type->name, PARTS_READ); /* so that every pass makes the same threads */
    plan->needs_thread = any && any->needs_thread;
    plan->is_read = plan->handler || plan->is_delivered || (parts & PART(BASE));
    plan->slots = memset(arena_alloc(chunk->arena, type->fields.count + 1, 1), SLOT_UNUSED, type->fields.count);
    slot_plan(plan, SLOT_START, "startTime", NULL);
    slot_plan(plan, SLOT_DURATION, "duration", NULL);
    if (chunk->thread_type) slot_plan(plan, SLOT_OWN_THREAD, "eventThread", chunk->thread_type);
    if (chunk->thread_type) slot_plan(plan, SLOT_OWN_THREAD, "sampledThread", chunk->thread_type);
    if (chunk->stack_type && (parts & PARTS_WITH_STACKS) && (plan->handler || plan->is_delivered))
        slot_plan(plan, SLOT_STACK, "stackTrace", chunk->stack_type);
    for (Slot slot = 0; slot < SLOT_COUNT && plan->handler; slot++)
        slot_plan(plan, slot, plan->handler->fields[slot], NULL);
}

static inline void values_read(const Plan *plan, Cursor *c, uint64_t *values) {
    const uint8_t *start = c->at;
    for (uint32_t i = 0; i < plan->field_count; i++) {
        const JfrField *field = &plan->type->fields.at[i];
        if (LIKELY(field->wire == WIRE_VARINT && !field->is_array)) {
            values[plan->slots[i]] = jfr_uint(c);
        } else {
            values[plan->slots[i]] = field->wire == WIRE_BYTE && c->left ? *c->at : (uint64_t)(c->at - start);
            Cursor rest = *c; /* so that `c` can stay in registers */
            jfr_field_skip(field, &rest);
            *c = rest;
        }
    }
}

/* A wait may have begun, and a setting been made, long before the recording. Each is kept from where that starts. */
static inline void times_set(EventReader *self, const uint64_t *values, JfrEvent *event) {
    const JfrReader *reader = self->reader;
    const int64_t year_ns = 365LL * 24 * 3600 * NS_PER_SECOND;
    Clock *clock = &self->clock;
    uint64_t ticks = values[SLOT_START] - reader->chunk->header->start_ticks;
    int64_t ts = (int64_t)ticks >= 0 ? self->start_ts + MIN(clock_ts(clock, ticks), TS_LIMIT / 4)
                                     : self->start_ts - MIN(clock_ts(clock, 0 - ticks), TS_LIMIT / 4),
            end_ts =
                ts +
                ((int64_t)values[SLOT_DURATION] > 0 ? MIN(clock_ts(clock, values[SLOT_DURATION]), TS_LIMIT / 4) : 0);
    if (UNLIKELY(ts < reader->possible.start_ts || end_ts > reader->possible.end_ts)) {
        self->clamped += reader->start_ts - end_ts > year_ns || end_ts > reader->possible.end_ts;
        ts = MIN(MAX(ts, reader->start_ts), reader->seen.end_ts);
        end_ts = MAX(MIN(end_ts, reader->seen.end_ts), ts);
    }
    event->ts = ts;
    event->dur = end_ts - ts;
}

static void thread_leave(EventReader *self) {
    Span seen = self->thread_seen;
    if (seen.start_ts > seen.end_ts || !(self->reader->pass->parts & PART(BASE))) return;
    if (self->utid != NONE) thread_seen(self->reader->trace, self->utid, seen.start_ts, seen.end_ts);
    self->reader->covered = span_join(self->reader->covered, seen);
}

static void thread_enter(EventReader *self, uint64_t id) {
    JfrReader *reader = self->reader;
    const Constant *thread = chunk_constant(reader->chunk, reader->chunk->thread_type, id);
    thread_leave(self);
    self->thread_id = id;
    self->utid = thread ? thread->row : NONE;
    self->thread_seen = SPAN_UNSEEN;
}

/* A row of some tables must have a thread. */
static uint32_t unknown_thread(JfrReader *reader, int64_t ts) {
    pass_note_in(reader->pass, reader->source, HEALTH_UNKNOWN_ID, 1, NULL);
    uint32_t utid = thread_untimed(reader->trace, reader->upid, NULL_INT);
    if (reader->pass->parts & PART(BASE)) thread_seen(reader->trace, utid, ts, ts);
    return utid;
}

/* `in` reaches past the event, so that whole words can be read. */
static inline void event_read(EventReader *self, const Plan *plan, Bytes body, Cursor in) {
    JfrReader *reader = self->reader;
    uint64_t values[ALL_SLOTS];
    values[SLOT_START] = reader->chunk->header->start_ticks;
    values[SLOT_DURATION] = values[SLOT_OWN_THREAD] = values[SLOT_STACK] = 0;
    values_read(plan, &in, values);
    if (UNLIKELY(in.failed || in.at > body.at + body.size)) {
        self->bad_payloads++;
        return;
    }
    JfrEvent event = {.stack = NONE, {plan->type, body}, plan->fields, values};
    times_set(self, values, &event);
    if (values[SLOT_OWN_THREAD] != self->thread_id) thread_enter(self, values[SLOT_OWN_THREAD]);
    event.utid = self->utid;
    self->thread_seen = span_join(self->thread_seen, span_from(event.ts, event.dur));
    if (UNLIKELY(event.utid == NONE && plan->needs_thread)) event.utid = unknown_thread(reader, event.ts);
    if (values[SLOT_STACK]) {
        const Constant *stack = chunk_constant(reader->chunk, reader->chunk->stack_type, values[SLOT_STACK]);
        if (stack) event.stack = stack->meaning;
    }
    if (plan->handler) plan->handler->take(reader, &event);
    if (plan->is_delivered)
        *VEC_ADD(reader->chunk->arena, &self->delivered) = (Event){
            event.ts,    body.at, (uint32_t)MIN(body.size, (size_t)PAYLOAD_MOST_BYTES), plan->row, event.utid, NONE,
            event.stack, NULL_U16};
}

/* NULL for what is no event. */
static Plan *plan_of(EventReader *self, uint64_t id) {
    const JfrType *type = id > EVENT_CHECKPOINT ? jfr_metadata_type(&self->reader->chunk->metadata, id) : NULL;
    if (!type || !type->is_event) return NULL;
    Plan *plan = &self->plans[type->index];
    if (!plan->type) plan_make(self, type, plan);
    return plan;
}

static void stretch_read(EventReader *self, Bytes stretch) {
    const uint8_t *end = stretch.at + stretch.size;
    Plan *plan = NULL;
    Cursor in = cursor_of(stretch), body;
    for (uint64_t id, last_id = EVENT_METADATA; event_take(&in, &id, &body); last_id = id) {
        if (id != last_id) plan = plan_of(self, id);
        if (UNLIKELY(!plan)) {
            self->unknown_types += id > EVENT_CHECKPOINT;
            continue;
        }
        plan->count++;
        if (plan->is_read) event_read(self, plan, cursor_rest(&body), cursor_of(bytes_between(body.at, end)));
    }
}

void jfr_events_read(JfrReader *reader) {
    const Chunk *chunk = reader->chunk;
    Pass *pass = reader->pass;
    size_t type_count = chunk->metadata.types.count;
    EventReader self = {reader,
                        clock_of_rate(chunk->hz),
                        reader->seen.start_ts,
                        ARENA_ARRAY(chunk->arena, Plan, type_count),
                        ARENA_ARRAY(chunk->arena, bool, type_count),
                        .utid = NONE,
                        .thread_seen = SPAN_UNSEEN};
    VEC_EACH(const Bytes, stretch, chunk->stretches) stretch_read(&self, *stretch);
    thread_leave(&self);
    for (const Plan *plan = self.plans; plan < self.plans + type_count && (pass->parts & PART(BASE)); plan++)
        if (plan->type) reader->trace->event_type.count[plan->row] += plan->count;
    if (self.delivered.count > 0) jfr_constants_define(reader, self.is_pool_shown);
    sort_records(chunk->arena, self.delivered.at, self.delivered.count, sizeof(Event));
    pass_deliver(pass, self.delivered.at, self.delivered.count);
    pass_note_in(pass, reader->source, HEALTH_DAMAGED, self.bad_payloads, "events are shorter than their type");
    pass_note_in(pass, reader->source, HEALTH_TIME_CLAMPED, self.clamped, NULL);
    pass_note_in(pass, reader->source, HEALTH_DROPPED_RECORD, self.unknown_types, NULL);
}
