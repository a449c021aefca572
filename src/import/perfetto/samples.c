/* Samples from traced_perf, from Chrome's own profiler, and from any other as a StackSample. */
#include "base/units.h"
#include "import/perfetto/reader.h"
#include "model/threads.h"

static Sample sample_of(Timebase timebase, int64_t ts, uint32_t stack, uint64_t cpu) {
    return (Sample){ts, timebase.weight, NONE, stack, timebase.kind, (uint16_t)MIN(cpu, NULL_U16), .dur = timebase.dur};
}

/* `pid` is 0 if it is not known. */
static void sample_keep(Reader *reader, Sample sample, int32_t pid, int32_t tid) {
    span_cover(&reader->seen, sample.ts);
    reader->event_count++;
    if (tid > 0) kernel_see_task(reader->kernel, sample.ts, tid, pid, (Bytes){0}, SEEN_THEN);
    *VEC_ADD(reader->pass->arena, &reader->samples) = (WaitingSample){sample, tid};
}

void waiting_samples_add(Reader *reader) {
    kernel_resolve_tasks(reader->kernel);
    for (size_t i = 0; i < reader->samples.count; i++) {
        Sample sample = reader->samples.at[i].sample;
        if (sample.utid == NONE) sample.utid = kernel_thread(reader->kernel, reader->samples.at[i].tid, sample.ts);
        if (reader->pass->parts & PART(SAMPLES)) samples_add(reader->trace, sample);
    }
    arena_release(reader->pass->arena, reader->samples.at);
}

/* For a sample that has its thread. */
static void sample_keep_of(Reader *reader, Sample sample, uint32_t utid) {
    if ((sample.utid = utid) != NONE) thread_seen(reader->trace, utid, sample.ts, sample.ts);
    sample_keep(reader, sample, 0, NO_TID);
}

void perf_sample_take(Reader *reader, Bytes sample, int64_t ts) {
    enum { CPU = 1, PID, TID, STACK, LOST = 17, SKIPPED, NOTICE, NOT_IN_SCOPE = 4 };
    ProtoField fields[NOTICE + 1];
    proto_pick(sample, fields, COUNT_OF(fields));
    if (fields[LOST].number) pass_note_loss(reader->pass, NONE, ts, ts, (int64_t)MIN(fields[LOST].value, UINT32_MAX));
    if (fields[SKIPPED].number && fields[SKIPPED].value != NOT_IN_SCOPE)
        pass_note(reader->pass, HEALTH_EVENTS_LOST, 1, "the profiler could not take the stacks of some samples");
    if (fields[LOST].number || fields[SKIPPED].number || fields[NOTICE].number) return;
    Timebase timebase = reader->sequence->timebase;
    if (!timebase.kind) timebase = (Timebase){trace_intern(reader->trace, "cpu"), 1};
    sample_keep(reader, sample_of(timebase, ts, stack_of_id(reader, fields[STACK].value), fields[CPU].value),
                (int32_t)fields[PID].value, kernel_tid((int32_t)fields[TID].value));
}

/* A StackSample says in words alone whether its nanoseconds are of the wall clock, of a core, or of something else. The
 * ending of a kind tells the unit of its weight. */
static Timebase timebase_of_counter(Reader *reader, Bytes counter, Bytes profiler, ProtoField weight) {
    enum { NAME = 2, UNIT, UNIT_NAME, SCALE };
    enum { NANOSECONDS = 1, CYCLES, BYTES = 4 };
    static const char *const units[] = {"counter",     "time",         "cycles",           "instructions", "bytes",
                                        "page-faults", "cache-misses", "cache-references", "branch-misses"};
    ProtoField fields[SCALE + 1];
    proto_pick(counter, fields, COUNT_OF(fields));
    uint64_t unit = fields[UNIT].value < COUNT_OF(units) ? fields[UNIT].value : 0, amount;
    if (__builtin_mul_overflow(weight.value, MAX(fields[SCALE].value, 1), &amount)) amount = UINT64_MAX;
    Bytes name = fields[NAME].bytes;
    bool is_time = unit == NANOSECONDS || counter.size == 0, has_unit = weight.number && unit;
    Text *kind = &reader->name;
    kind->size = 0;
    if (is_time && bytes_find(name.size ? name : profiler, "wall")) {
        text_add(kind, has_unit ? "wall-time" : "external");
    } else if (is_time && !bytes_find(name, "off") &&
               (!name.size || bytes_find(name, "cpu") || bytes_find(name, "task"))) {
        text_add(kind, has_unit ? "cpu-clock" : "cpu");
    } else if (unit == CYCLES) {
        text_add(kind, has_unit ? "cycles" : "cpu");
    } else {
        text_add_bytes(kind, name.size ? name : fields[UNIT_NAME].bytes);
        if (kind->size == 0 ||
            (has_unit && (unit == NANOSECONDS || unit == BYTES) && !text_ends_with(text_string(kind), units[unit])))
            text_addf(kind, "%s%s", kind->size ? "-" : "", units[unit]);
    }
    return (Timebase){strings_add(&reader->trace->strings, text_bytes(kind)),
                      weight.number ? (int64_t)MIN(amount, TS_LIMIT) : 1};
}

/* A message that is either in the field, or interned with the id in the next. */
static Bytes inline_or_interned(Reader *reader, const ProtoField *field, Interned kind) {
    if (!field[1].value) return field->bytes;
    Bytes message = sequence_message(reader->sequence, kind, field[1].value);
    if (!message.at) pass_note(reader->pass, HEALTH_UNKNOWN_ID, 1, NULL);
    return message;
}

/* The samples of a process that name no thread, such as those of its fibers, go to one thread with no tid. */
void stack_sample_take(Reader *reader, Bytes message, int64_t ts) {
    enum { TASK = 1, EXECUTION = 3, FRAMES = 5, STACK, COUNTER = 9, WEIGHT = 11 };
    enum { PID = 2, TID, CPU = 2, PROFILER = 1, USUAL_COUNTER };
    ProtoField fields[WEIGHT + 1], task[TID + 1], execution[CPU + 1], defaults[USUAL_COUNTER + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    proto_pick(inline_or_interned(reader, &fields[TASK], INTERNED_TASK), task, COUNT_OF(task));
    proto_pick(inline_or_interned(reader, &fields[EXECUTION], INTERNED_EXECUTION), execution, COUNT_OF(execution));
    proto_pick(reader->sequence->stack_sample_defaults, defaults, COUNT_OF(defaults));
    Bytes counter = inline_or_interned(reader, &fields[COUNTER], INTERNED_TIMEBASE);
    Sample sample = sample_of(timebase_of_counter(reader, counter.at ? counter : defaults[USUAL_COUNTER].bytes,
                                                  defaults[PROFILER].bytes, fields[WEIGHT]),
                              ts,
                              fields[STACK].number ? stack_of_id(reader, fields[STACK].value)
                                                   : stack_of_inline_frames(reader, fields[FRAMES].bytes),
                              execution[CPU].number ? execution[CPU].value : NULL_U16);
    int32_t pid = (int32_t)task[PID].value;
    if (task[TID].number)
        sample_keep(reader, sample, pid, kernel_tid((int64_t)task[TID].value));
    else
        sample_keep_of(reader, sample,
                       task[PID].number ? owner_thread(reader, owner_process(reader, pid), NULL_INT) : NONE);
}

/* These are taken whether the thread runs or not. */
void streamed_samples_take(Reader *reader, Bytes samples) {
    enum { STACK = 1, STEP_US };
    Timebase timebase = {trace_intern(reader->trace, "external"), 1};
    ProtoRepeated stacks = proto_repeated(samples, STACK, WIRE_VARINT),
                  steps = proto_repeated(samples, STEP_US, WIRE_VARINT);
    for (uint64_t stack, step_us; proto_repeated_next(&steps, &step_us);) {
        int64_t ts = sequence_step_ts(reader, (int64_t)step_us);
        if (!proto_repeated_next(&stacks, &stack)) continue;
        if (ts == NULL_INT)
            pass_note(reader->pass, HEALTH_EVENTS_LOST, 1, "the times of some samples are not known");
        else
            sample_keep_of(reader, sample_of(timebase, ts, stack_of_id(reader, stack), NULL_U16),
                           reader->sequence->utid);
    }
}
