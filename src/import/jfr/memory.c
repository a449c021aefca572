/* Collections, their pauses, and allocations. The events of one collection come in any order, with its id. */
#include "base/pattern.h"
#include "import/jfr/reader.h"

static uint32_t collection_of(JfrReader *reader, const JfrEvent *event) {
    GcTable *gcs = &reader->trace->gc;
    int64_t id = (uint32_t)slot_int(event, SLOT_AMOUNT);
    uint32_t *row = map_at(&reader->collections, reader->upid, (uint64_t)id);
    if (*row == NONE) {
        *row = gc_add(gcs);
        gcs->upid[*row] = reader->upid;
        gcs->number[*row] = id;
        gcs->ts[*row] = event->ts;
        gcs->complete[*row] = false;
    }
    return *row;
}

/* The concurrent collectors are known by their names, since even a short cycle of theirs runs beside the program. */
static void collection_take(JfrReader *reader, const JfrEvent *event) {
    Trace *trace = reader->trace;
    GcTable *gcs = &trace->gc;
    uint32_t row = collection_of(reader, event);
    gcs->collector[row] = jfr_slot_text(reader, event, SLOT_TEXT);
    const char *name = trace_text(trace, gcs->collector[row]);
    int64_t pause_dur = jfr_duration_ns(slot_int(event, SLOT_SIZE), reader->chunk->hz);
    gcs->ts[row] = event->ts;
    gcs->dur[row] = event->dur;
    gcs->utid[row] = event->utid;
    gcs->reason[row] = jfr_slot_text(reader, event, SLOT_OTHER_TEXT);
    gcs->generation[row] = pattern_matches("*New,*Scavenge,*Minor,*Young*", name) ? JAVA_YOUNG : JAVA_OLD;
    gcs->kind[row] = pattern_matches("G1Old,Z*,Shenandoah*,ConcurrentMarkSweep", name) ? GC_BACKGROUND : GC_BLOCKING;
    gcs->pause_dur[row] = pause_dur < 0 ? NULL_INT : MIN(pause_dur, event->dur);
    gcs->complete[row] = true;
}

static void pause_add(Trace *trace, uint32_t gc, Span span, uint32_t utid) {
    GcPauseTable *pauses = &trace->gc_pause;
    uint32_t row = gc_pause_add(pauses);
    pauses->ts[row] = span.start_ts;
    pauses->dur[row] = span_dur(span);
    pauses->gc_id[row] = gc;
    pauses->upid[row] = trace->gc.upid[gc];
    pauses->utid[row] = utid;
    trace->gc.pause_ts[gc] = MIN(int_or(trace->gc.pause_ts[gc], span.start_ts), span.start_ts);
}

static void pause_take(JfrReader *reader, const JfrEvent *event) {
    pause_add(reader->trace, collection_of(reader, event), span_from(event->ts, event->dur), event->utid);
}

static void heap_summary_take(JfrReader *reader, const JfrEvent *event) {
    GcTable *gcs = &reader->trace->gc;
    uint32_t row = collection_of(reader, event);
    bool is_before = text_starts_with(trace_text(reader->trace, jfr_slot_text(reader, event, SLOT_TEXT)), "Before");
    (is_before ? gcs->size_before : gcs->size_after)[row] = slot_bytes(event, SLOT_SIZE);
}

static void allocation_take(JfrReader *reader, const JfrEvent *event, AllocationKind kind, int64_t bytes) {
    AllocationTable *rows = &reader->trace->allocation;
    uint32_t row = allocation_add(rows);
    rows->ts[row] = event->ts;
    rows->utid[row] = event->utid;
    rows->kind[row] = (uint8_t)kind;
    rows->type[row] = jfr_slot_text(reader, event, SLOT_CLASS);
    rows->bytes[row] = bytes;
    rows->object_size[row] = slot_bytes(event, SLOT_SIZE);
    rows->stack_id[row] = event->stack;
}

static void allocation_sample_take(JfrReader *reader, const JfrEvent *event) {
    allocation_take(reader, event, ALLOCATION_SAMPLED, slot_bytes(event, SLOT_AMOUNT));
}

/* The object that a thread takes a new buffer for stands for the whole buffer. One that fits in none stands for itself.
 */
static void buffer_take(JfrReader *reader, const JfrEvent *event) {
    allocation_take(reader, event, ALLOCATION_TICK, MAX(slot_bytes(event, SLOT_AMOUNT), slot_bytes(event, SLOT_SIZE)));
}

/* Each collection's pause is the sum of its rows of `gc_pause`, where it has any. */
static void pauses_settle(JfrReader *reader) {
    Trace *trace = reader->trace;
    GcTable *gcs = &trace->gc;
    int64_t partial = 0;
    for (uint32_t row = reader->first_rows[TABLE_GC]; row < gcs->table.count; row++) {
        partial += !gcs->complete[row];
        if (gcs->pause_ts[row] == NULL_INT && gcs->kind[row] == GC_BLOCKING && gcs->pause_dur[row] != NULL_INT)
            pause_add(trace, row, span_from(gcs->ts[row], gcs->pause_dur[row]), gcs->utid[row]);
        if (gcs->pause_ts[row] != NULL_INT) gcs->pause_dur[row] = 0;
    }
    for (uint32_t row = reader->first_rows[TABLE_GC_PAUSE]; row < trace->gc_pause.table.count; row++) {
        int64_t *sum = &gcs->pause_dur[trace->gc_pause.gc_id[row]];
        *sum = MIN(*sum + trace->gc_pause.dur[row], TS_LIMIT);
    }
    health_note(trace, reader->pass->source, HEALTH_GC_AT_EDGE, partial, NULL);
}

/* A thread's first sample stands for all that it has allocated in its life, however long before the recording.
 * For the main thread, that is at least what starting the recorder took. */
static void first_samples_forget(JfrReader *reader) {
    Trace *trace = reader->trace;
    AllocationTable *rows = &trace->allocation;
    uint32_t *firsts_plus_1 = ARENA_ARRAY(reader->pass->arena, uint32_t, trace->thread.table.count);
    for (uint32_t row = reader->first_rows[TABLE_ALLOCATION]; row < rows->table.count; row++) {
        uint32_t *first = &firsts_plus_1[rows->utid[row]];
        if (rows->kind[row] == ALLOCATION_SAMPLED && (!*first || rows->ts[row] < rows->ts[*first - 1]))
            *first = row + 1;
    }
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++)
        if (firsts_plus_1[utid] && trace->thread.start_ts[utid] == NULL_INT && trace->thread.tid[utid] > 0)
            rows->bytes[firsts_plus_1[utid] - 1] = NULL_INT;
}

void jfr_memory_finish(JfrReader *reader) {
    pauses_settle(reader);
    first_samples_forget(reader);
}

const JfrHandler jfr_memory_handlers[] = {
    {"jdk.GarbageCollection",
     PART(GC),
     collection_take,
     {[SLOT_SIZE] = "sumOfPauses", [SLOT_AMOUNT] = "gcId", [SLOT_TEXT] = "name", [SLOT_OTHER_TEXT] = "cause"}},
    {"jdk.GCPhasePause", PART(GC), pause_take, {[SLOT_AMOUNT] = "gcId"}},
    {"jdk.GCHeapSummary",
     PART(GC),
     heap_summary_take,
     {[SLOT_SIZE] = "heapUsed", [SLOT_AMOUNT] = "gcId", [SLOT_TEXT] = "when"}},
    {"jdk.ObjectAllocationSample",
     PART(ALLOCATIONS),
     allocation_sample_take,
     {[SLOT_CLASS] = "objectClass", [SLOT_AMOUNT] = "weight"},
     true},
    {"jdk.ObjectAllocationInNewTLAB",
     PART(ALLOCATIONS),
     buffer_take,
     {[SLOT_CLASS] = "objectClass", [SLOT_SIZE] = "allocationSize", [SLOT_AMOUNT] = "tlabSize"},
     true},
    {"jdk.ObjectAllocationOutsideTLAB",
     PART(ALLOCATIONS),
     buffer_take,
     {[SLOT_CLASS] = "objectClass", [SLOT_SIZE] = "allocationSize"},
     true},
    {0}};
