/* A core's bundle of kernel events. */
#include "import/perfetto/reader.h"
#include "model/clock.h"

typedef struct {
    Reader *reader;
    uint32_t clock;
    int64_t offset_ns; /* from the kernel's own clock to that one */
    uint16_t cpu;
    int64_t first_ts;
} Bundle;

static KernelEvent event_at(Bundle *bundle, uint64_t ticks, int32_t tid) {
    KernelEvent event = {clocks_global_ts(bundle->reader, bundle->clock, (int64_t)ticks + bundle->offset_ns), tid,
                         .cpu = bundle->cpu};
    bundle->first_ts = MIN(bundle->first_ts, event.ts);
    kernel_see_core(bundle->reader->kernel, bundle->cpu, event.ts);
    bundle->reader->event_count++;
    return event;
}

static void event_take(Bundle *bundle, Bytes message) {
    enum { TICKS = 1, TID, FLAGS = 5 };
    uint64_t numbers[FLAGS + 1] = {0};
    ProtoField body = {0};
    PROTO_EACH(field, message) {
        if (field.wire == WIRE_BYTES)
            body = field;
        else if (field.number <= FLAGS)
            numbers[field.number] = field.value;
    }
    KernelEvent event = event_at(bundle, numbers[TICKS], kernel_tid((int32_t)numbers[TID]));
    event.state = (numbers[FLAGS] & KERNEL_IN_INTERRUPT) != 0;
    bundle->reader->unknown_events += !tracepoint_event_take(bundle->reader, event, body);
}

/* A column for each field, with times as steps. The thread that leaves, or that wakes another, is the one on the core.
 */
static void compact_take(Bundle *bundle, Bytes compact) {
    enum { SWITCH_STEP = 1, STATE, TO_TID, NAME = 5, TO_NAME, WAKE_STEP, WOKEN_TID, WOKEN_NAME = 11, WAKE_FLAGS };
    Reader *reader = bundle->reader;
    ProtoRepeated columns[WAKE_FLAGS + 1];
    for (uint32_t i = 0; i < COUNT_OF(columns); i++) columns[i] = proto_repeated(compact, i, WIRE_VARINT);
    reader->names.count = 0;
    PROTO_EACH(field, compact) {
        if (field.number == NAME) *VEC_ADD(reader->pass->arena, &reader->names) = field.bytes;
    }
    for (int wakes = false; wakes <= true; wakes++)
        for (uint64_t ticks = 0, step, tid, name = UINT64_MAX, bits = 0;
             proto_repeated_next(&columns[wakes ? WAKE_STEP : SWITCH_STEP], &step) &&
             proto_repeated_next(&columns[wakes ? WOKEN_TID : TO_TID], &tid);) {
            proto_repeated_next(&columns[wakes ? WOKEN_NAME : TO_NAME], &name);
            proto_repeated_next(&columns[wakes ? WAKE_FLAGS : STATE], &bits);
            KernelEvent event =
                event_at(bundle, ticks += step, wakes && !(bits & KERNEL_IN_INTERRUPT) ? RUNNING_TID : NO_TID);
            Bytes text = name < reader->names.count ? reader->names.at[name] : (Bytes){0};
            if (wakes)
                kernel_add_wake(reader->kernel, event, (int32_t)tid, text);
            else
                kernel_add_switch(reader->kernel, event, kernel_state_of((int64_t)bits), (int32_t)tid, text);
        }
}

void ftrace_bundle_take(Reader *reader, Bytes message) {
    enum { CPU = 1, EVENT, LOST, COMPACT, CLOCK, OWN_NS, BOOT_NS, ERROR, LAST_READ_NS, LAST_END_NS, DESCRIPTOR };
    enum { CLOCK_IS_RAW = 4 };
    ProtoField fields[DESCRIPTOR + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    if (fields[CPU].value >= LIMIT_CORES) {
        pass_note(reader->pass, HEALTH_DAMAGED, 1, "a bundle of kernel events names no real core");
        return;
    }
    bool is_raw = fields[CLOCK].value == CLOCK_IS_RAW && !fields[BOOT_NS].number;
    Bundle bundle = {reader, is_raw ? CLOCK_ID_RAW : CLOCK_ID_BOOT,
                     (int64_t)(fields[BOOT_NS].value - fields[OWN_NS].value), (uint16_t)fields[CPU].value, INT64_MAX};
    PROTO_EACH(field, fields[DESCRIPTOR].number ? message : (Bytes){0}) {
        if (field.number == DESCRIPTOR) tracepoint_describe(reader, field.bytes);
    }
    PROTO_EACH(field, message) {
        if (field.number == ERROR)
            pass_note(reader->pass, HEALTH_DAMAGED, 1, "the recorder could not parse the kernel's buffer");
        if (field.number == EVENT) event_take(&bundle, field.bytes);
        if (field.number == COMPACT) compact_take(&bundle, field.bytes);
    }
    if (!fields[LOST].value || bundle.first_ts == INT64_MAX) return;
    uint64_t last_ns = MAX(fields[LAST_READ_NS].value, fields[LAST_END_NS].value);
    int64_t from_ts =
        last_ns ? MIN(clocks_global_ts(reader, bundle.clock, (int64_t)last_ns + bundle.offset_ns), bundle.first_ts)
                : bundle.first_ts;
    pass_note_loss(reader->pass, NONE, from_ts, bundle.first_ts, 1);
    kernel_add(reader->kernel,
               (KernelEvent){clock_shift(bundle.first_ts, -1), NO_TID, .kind = KERNEL_GAP, .cpu = bundle.cpu});
}
