#include "import/jfr/scan.h"

#include "base/lines.h"
#include "base/pattern.h"

typedef struct {
    Scan *scan;
    Chunk *chunk;
    Arena *record_arena;
    ThreadRun run;
    Plan **by_id; /* for the usual ids, which are small */
} Scanner;

enum { USUAL_IDS = 8192 };

static const JfrHandler *handler_find(const char *name, Parts parts) {
    static const JfrHandler *const lists[] = {jfr_jvm_handlers, jfr_sample_handlers, jfr_wait_handlers,
                                              jfr_memory_handlers, jfr_throw_handlers};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const JfrHandler *handler = lists[i]; handler->name; handler++)
            if ((handler->parts & parts) && strcmp(handler->name, name) == 0) return handler;
    return NULL;
}

/* `pool` is the type that one of the usual fields must be a constant of, or NULL for a plain number. */
static void slot_plan(Plan *plan, Slot slot, const char *name, const JfrType *pool) {
    uint32_t index = name && plan->type->depth > 0 ? jfr_type_field_named(plan->type, name) : NONE;
    const JfrField *field = index == NONE ? NULL : &plan->type->fields.at[index];
    if (!field || field->is_array || plan->fields[slot]) return;
    bool fits = slot < SLOT_COUNT ? field->wire == WIRE_VARINT || field->wire == WIRE_BYTE || field->wire == WIRE_STRING
                                  : field->wire == WIRE_VARINT && (field->is_constant ? field->type : NULL) == pool;
    if (!fits) return;
    plan->fields[slot] = field;
    plan->targets[index] = plan->words[slot] =
        (uint8_t)(slot < SLOT_COUNT ? plan->word_count++ : WORD_START + slot - SLOT_START);
    plan->field_count = MAX(plan->field_count, index + 1);
}

static void plan_make(const Scanner *self, const JfrType *type, Plan *plan) {
    const Chunk *chunk = self->chunk;
    Parts parts = self->scan->request.parts;
    const JfrHandler *any = handler_find(type->name, PARTS_READ); /* so that every pass makes the same threads */
    *plan = (Plan){type, handler_find(type->name, parts), .needs_thread = any && any->needs_thread,
                   .word_count = USUAL_WORDS};
    plan->is_recorded = plan->handler || self->scan->request.wants_payloads;
    plan->is_read = plan->is_recorded || (parts & PART(BASE));
    plan->targets = memset(arena_alloc(chunk->arena, type->fields.count + 1, 1), MOST_WORDS, type->fields.count);
    slot_plan(plan, SLOT_START, "startTime", NULL);
    slot_plan(plan, SLOT_DURATION, "duration", NULL);
    if (chunk->thread_type) slot_plan(plan, SLOT_OWN_THREAD, "eventThread", chunk->thread_type);
    if (chunk->thread_type) slot_plan(plan, SLOT_OWN_THREAD, "sampledThread", chunk->thread_type);
    if (chunk->stack_type && (parts & PARTS_WITH_STACKS) && plan->is_recorded)
        slot_plan(plan, SLOT_STACK, "stackTrace", chunk->stack_type);
    for (Slot slot = 0; slot < SLOT_COUNT && plan->handler; slot++)
        slot_plan(plan, slot, plan->handler->fields[slot], NULL);
    if (self->scan->request.wants_payloads) plan->word_count += 2;
    while (plan->leading_count < plan->field_count && type->fields.at[plan->leading_count].wire == WIRE_VARINT &&
           !type->fields.at[plan->leading_count].is_array)
        plan->leading_count++;
    plan->is_setup =
        type->depth > 0 &&
        pattern_matches("jdk.JVMInformation,jdk.OSInformation,jdk.CPUInformation,jdk.ActiveSetting", type->name);
}

/* NULL for what is no event. */
static Plan *plan_of(Scanner *self, uint64_t id) {
    const JfrType *type = id > EVENT_CHECKPOINT ? jfr_metadata_type(&self->chunk->metadata, id) : NULL;
    if (!type || !type->is_event) return NULL;
    Plan *plan = &self->scan->plans[type->index];
    if (!plan->type) plan_make(self, type, plan);
    if (id < USUAL_IDS) self->by_id[id] = plan;
    return plan;
}

/* Reads a field that is no plain integer, or that lies at the chunk's very end. Returns where it ends, or NULL if it is
 * not all there. */
static const uint8_t *field_take(Scan *scan, const JfrField *field, Bytes rest, uint64_t *word) {
    Cursor c = cursor_of(rest);
    jfr_field_skip(field, &c);
    if (c.failed || !word) return c.failed ? NULL : c.at;
    *word = field->wire == WIRE_STRING ? intern_add(&scan->strings, bytes_between(rest.at, c.at))
            : field->wire == WIRE_BYTE ? *rest.at
                                       : jfr_uint(&(Cursor){rest.at, rest.size});
    return c.at;
}

static void run_end(Scanner *self) {
    if (self->run.first_ticks <= self->run.last_ticks) *VEC_ADD(self->chunk->arena, &self->scan->runs) = self->run;
}

/* Whole words can be read up to `limit`. This and its caller use pointers, which unlike cursors stay in registers. */
static inline void event_decode(Scanner *self, const Plan *plan, Bytes body, const uint8_t *limit) {
    Scan *scan = self->scan;
    const ChunkHeader *header = self->chunk->header;
    VEC_RESERVE(self->record_arena, &scan->records, scan->records.count + MOST_WORDS + 1);
    uint64_t *record = scan->records.at + scan->records.count;
    record[WORD_START] = header->start_ticks;
    record[WORD_DURATION] = record[WORD_THREAD] = record[WORD_STACK] = 0;
    const uint8_t *targets = plan->targets, *at = body.at, *end = body.at + body.size;
    uint32_t first = limit - at >= (ptrdiff_t)plan->leading_count * JFR_UINT_MOST_BYTES ? plan->leading_count : 0;
    for (uint32_t i = 0; i < first; i++) record[*targets++] = jfr_uint_load(&at);
    if (UNLIKELY(at > end)) {
        scan->short_events++;
        return;
    }
    for (const JfrField *field = plan->type->fields.at + first, *last = plan->type->fields.at + plan->field_count;
         field != last; field++, targets++) {
        if (LIKELY(field->wire == WIRE_VARINT && !field->is_array && limit - at >= JFR_UINT_MOST_BYTES))
            record[*targets] = jfr_uint_load(&at);
        else
            at = field_take(scan, field, bytes_between(at, end), *targets == MOST_WORDS ? NULL : &record[*targets]);
        if (UNLIKELY(!at || at > end)) {
            scan->short_events++;
            return;
        }
    }
    int64_t ticks = MIN(MAX((int64_t)(record[WORD_START] - header->start_ticks), -TS_LIMIT), TS_LIMIT),
            dur = MIN(MAX((int64_t)record[WORD_DURATION], 0), TS_LIMIT);
    if (UNLIKELY(record[WORD_THREAD] != self->run.thread_id)) {
        run_end(self);
        self->run = (ThreadRun){record[WORD_THREAD], INT64_MAX, INT64_MIN};
    }
    self->run.first_ticks = MIN(self->run.first_ticks, ticks);
    self->run.last_ticks = MAX(self->run.last_ticks, ticks + dur);
    self->run.threadless += plan->needs_thread;
    if (!plan->is_recorded) return;
    record[WORD_TYPE] = plan->type->index;
    record[WORD_START] = (uint64_t)ticks;
    record[WORD_DURATION] = (uint64_t)dur;
    scan->records.count += plan->word_count;
    if (!self->scan->request.wants_payloads) return;
    record[plan->word_count - 2] = (uint64_t)(body.at - header->bytes.at);
    record[plan->word_count - 1] = body.size;
}

/* As event_take(), and gives NULL bytes for false. */
static inline Bytes event_body(const uint8_t *at, const uint8_t *end, uint64_t *id) {
    if (UNLIKELY(end - at < 2 * JFR_UINT_MOST_BYTES)) {
        Cursor in = cursor_of(bytes_between(at, end)), body;
        uint64_t own_id;
        bool is_whole = event_take(&in, &own_id, &body);
        *id = own_id;
        return is_whole ? cursor_rest(&body) : (Bytes){0};
    }
    const uint8_t *fields = at;
    uint64_t size = jfr_uint_load(&fields);
    *id = jfr_uint_load(&fields);
    return UNLIKELY(size < (size_t)(fields - at) || size > (size_t)(end - at)) ? (Bytes){0}
                                                                               : bytes_between(fields, at + size);
}

/* Returns where the whole events end. A cut chunk may have types that its metadata does not tell of yet. */
static Cursor stretch_scan(Scanner *self, Cursor in) {
    Chunk *chunk = self->chunk;
    const uint8_t *at = in.at, *end = in.at + in.left;
    uint64_t id;
    for (Bytes body; (body = event_body(at, end, &id)).at; at = body.at + body.size) {
        Plan *plan = LIKELY(id < USUAL_IDS && self->by_id[id]) ? self->by_id[id] : plan_of(self, id);
        if (LIKELY(plan)) {
            plan->count++;
            if (UNLIKELY(plan->is_setup)) *VEC_ADD(chunk->arena, &self->scan->setup) = (SetupEvent){plan->type, body};
            if (plan->is_read) event_decode(self, plan, body, end);
        } else if (id == EVENT_CHECKPOINT) {
            if (!jfr_checkpoint_index(chunk, body)) *VEC_ADD(chunk->arena, &chunk->damage) = at;
        } else if (id != EVENT_METADATA) {
            if (!chunk->header->is_cut) break;
            self->scan->unknown_events++;
        }
    }
    return cursor_of(bytes_between(at, end));
}

static bool id_is_known(const Chunk *chunk, uint64_t id) {
    const JfrType *type = jfr_metadata_type(&chunk->metadata, id);
    return id <= EVENT_CHECKPOINT || (type && type->is_event);
}

/* Events have no marks. Reading goes on where several follow each other whose types are known. */
static Cursor events_seek(const Chunk *chunk, Cursor in) {
    enum { SURE_EVENTS = 8, LEAST_BODY_BYTES = 3 };
    while (cursor_skip(&in, 1) && in.left > 0) {
        Cursor ahead = in, body;
        int count = 0;
        for (uint64_t id; count < SURE_EVENTS && event_take(&ahead, &id, &body) && body.left >= LEAST_BODY_BYTES &&
                          id_is_known(chunk, id);)
            count++;
        if (count == SURE_EVENTS) break;
    }
    return in;
}

void jfr_scan(Arena *arena, const ChunkHeader *header, ScanRequest request, Scan *scan) {
    Arena *own = arena_new(arena);
    *scan = (Scan){.request = request, .records = {scan->records.at, 0, scan->records.capacity}, .strings.arena = own};
    Chunk *chunk = &scan->chunk;
    jfr_chunk_open(own, header, chunk);
    if (!chunk->has_metadata) return;
    scan->plans = ARENA_ARRAY(own, Plan, chunk->metadata.types.count);
    Scanner self = {scan, chunk, arena, {0, INT64_MAX, INT64_MIN}, ARENA_ARRAY(own, Plan *, USUAL_IDS)};
    Cursor in = cursor_of(bytes_after(header->bytes, CHUNK_HEADER_BYTES));
    for (; (in = stretch_scan(&self, in)).left > 0 && !header->is_cut; in = events_seek(chunk, in))
        *VEC_ADD(own, &chunk->damage) = in.at;
    uint64_t cut_size = jfr_uint(&in), cut_type = jfr_uint(&in);
    if (cut_size > 0 && cut_type == EVENT_CHECKPOINT) jfr_checkpoint_index(chunk, cursor_rest(&in));
    run_end(&self);
    chunk->hz = jfr_chunk_rate(chunk);
}
