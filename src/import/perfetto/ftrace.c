/* A core's bundle of kernel events. */
#include "import/perfetto/reader.h"

/* The fields of FtraceEvent. */
enum {
    TICKS = 1,
    TID,
    PRINT,
    SWITCH,
    FLAGS,
    FREQUENCY = 11,
    FREQUENCY_LIMITS,
    IDLE,
    WAKEUP = 17,
    WAKING = 20,
    WAKEUP_NEW = 114,
    NEW_TASK = 235,
    RENAME,
    EXIT = 238
};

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
    bundle->reader->event_count++;
    return event;
}

/* `of` holds the fields of the event's own message, by number. */
static bool event_understand(Kernel *kernel, KernelEvent event, uint32_t kind, const ProtoField *of) {
    switch (kind) {
    case PRINT: kernel_add_marker(kernel, event.ts, event.tid, of[2].bytes); break;
    case SWITCH:
        kernel_name_task(kernel, event.tid = (int32_t)of[2].value, of[1].bytes);
        kernel_add_switch(kernel, event, kernel_state_of((int64_t)of[4].value), (int32_t)of[6].value, of[5].bytes);
        break;
    case WAKEUP:
    case WAKING:
    case WAKEUP_NEW: kernel_add_wake(kernel, event, (int32_t)of[2].value, of[1].bytes); break;
    case FREQUENCY: kernel_add_frequency(kernel, event.ts, (int64_t)of[2].value, (int64_t)of[1].value); break;
    case IDLE: kernel_add_idle(kernel, event.ts, (int64_t)of[2].value, (int64_t)of[1].value); break;
    case FREQUENCY_LIMITS:
        kernel_add_limits(kernel, event.ts, (int64_t)of[3].value, (double)of[1].value, (double)of[2].value);
        break;
    case NEW_TASK:
        kernel_add_birth(kernel, event, (int32_t)of[1].value, of[2].bytes, kernel_birth_of(of[3].value));
        break;
    case RENAME: kernel_name_task(kernel, (int32_t)of[1].value, of[3].bytes); break;
    case EXIT: kernel_add_exit(kernel, event, (int32_t)of[2].value); break;
    default: return false;
    }
    return true;
}

static void event_take(Bundle *bundle, Bytes message) {
    uint64_t numbers[FLAGS + 1] = {0};
    ProtoField body = {0}, of[8];
    PROTO_EACH(field, message) {
        if (field.wire == WIRE_BYTES)
            body = field;
        else if (field.number <= FLAGS)
            numbers[field.number] = field.value;
    }
    proto_pick(body.bytes, of, COUNT_OF(of));
    KernelEvent event = event_at(bundle, numbers[TICKS], (int32_t)numbers[TID]);
    if (numbers[FLAGS] & KERNEL_IN_INTERRUPT) event.tid = NO_TID;
    bundle->reader->unknown_events += !event_understand(bundle->reader->kernel, event, body.number, of);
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
    enum { CPU = 1, EVENT, LOST, COMPACT, CLOCK, OWN_NS, BOOT_NS, LAST_READ_NS = 9, LAST_END_NS, CLOCK_IS_RAW = 4 };
    ProtoField fields[LAST_END_NS + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    if (fields[CPU].value >= LIMIT_CORES) {
        pass_note(reader->pass, HEALTH_DAMAGED, 1, "a bundle of kernel events names no real core");
        return;
    }
    bool is_raw = fields[CLOCK].value == CLOCK_IS_RAW && !fields[BOOT_NS].number;
    Bundle bundle = {reader, is_raw ? CLOCK_ID_RAW : CLOCK_ID_BOOT,
                     (int64_t)(fields[BOOT_NS].value - fields[OWN_NS].value), (uint16_t)fields[CPU].value, INT64_MAX};
    PROTO_EACH(field, message) {
        if (field.number == EVENT) event_take(&bundle, field.bytes);
        if (field.number == COMPACT) compact_take(&bundle, field.bytes);
    }
    if (!fields[LOST].value || bundle.first_ts == INT64_MAX) return;
    uint64_t last_ns = MAX(fields[LAST_READ_NS].value, fields[LAST_END_NS].value);
    int64_t from_ts =
        last_ns ? MIN(clocks_global_ts(reader, bundle.clock, (int64_t)last_ns + bundle.offset_ns), bundle.first_ts)
                : bundle.first_ts;
    pass_lose(reader->pass, NONE, from_ts, bundle.first_ts, 1);
    kernel_add(reader->kernel, (KernelEvent){bundle.first_ts - 1, NO_TID, .kind = KERNEL_GAP, .cpu = bundle.cpu});
}
