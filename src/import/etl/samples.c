/* What a core was busy with: timer and counter samples, DPCs and interrupts. */
#include "model/samples.h"
#include "import/etl/reader.h"
#include "model/threads.h"

void samples_learn_period(Reader *reader, KernelEvent in) {
    enum { SOURCE_TIMER = 0 };
    uint64_t source = event_field(in, AT_SOURCE, NONE), period = event_field(in, AT_ELAPSED, 0);
    Bytes name = kernel_name(in.type, in.record);
    if (source == SOURCE_TIMER && reader->sample_period_ns == 0) reader->sample_period_ns = (int64_t)period * 100;
    if (source != SOURCE_TIMER && name.size > 0) {
        Str counter = switches_counter_name(reader, name);
        *map_at(&reader->source_names, 0, source) = counter;
    }
}

/* A timer sample has no source, and is known by whether it was idle. */
static Str sample_kind(Reader *reader, uint64_t source, bool idle) {
    Pass *pass = reader->pass;
    uint32_t *name = map_at(&reader->source_names, idle, source);
    if (*name == NONE)
        *name = trace_intern(pass->trace, source != NONE ? text_format(pass->arena, "source_%d", (int)source)
                                          : idle         ? "idle"
                                                         : "cpu");
    return *name;
}

static void sample_count(Reader *reader, uint32_t utid, int64_t count) {
    int64_t period_ns = reader->sample_period_ns ? reader->sample_period_ns : NS_PER_MS, dur;
    thread_add_sampled_dur(reader->pass->trace, utid, __builtin_mul_overflow(count, period_ns, &dur) ? TS_LIMIT : dur);
}

bool samples_only_count(Reader *reader, const KernelType *type, const Record *record) {
    Trace *trace = reader->pass->trace;
    if (!(reader->pass->parts & PART(BASE))) return true;
    int64_t tid = (int64_t)kernel_field(type, record, AT_THREAD, NONE), ts = clock_ts(&reader->clock, record->ticks);
    uint32_t utid = reader->last_sampled_plus_1 - 1;
    if (utid == NONE || trace->thread.tid[utid] != tid) {
        utid = machine_thread_find(trace, reader->pass->source, tid, ts);
        if (utid >= reader->announced.count || !reader->announced.at[utid]) return false;
        reader->last_sampled_plus_1 = machine_thread_is_only(trace, utid) ? utid + 1 : 0;
    }
    thread_seen(trace, utid, ts, ts);
    sample_count(reader, utid, (int64_t)MAX(kernel_field(type, record, AT_COUNT, 1), 1));
    return true;
}

void samples_take(Reader *reader, KernelEvent in) {
    enum { IN_DPC_OR_INTERRUPT = 3 };
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    uint32_t utid = in.event->utid;
    if (utid == NONE) return;
    bool timer = in.type->kind == KERNEL_SAMPLE;
    int64_t count = (int64_t)MAX(event_field(in, AT_COUNT, 1), 1);
    if (timer && (pass->parts & PART(BASE))) sample_count(reader, utid, count);
    if (!pass_wants_rows(pass, PART(SAMPLES))) return;
    bool idle = timer && thread_is_idle(trace, utid) && !(event_field(in, AT_FLAGS, 0) & IN_DPC_OR_INTERRUPT);
    Str kind = sample_kind(reader, event_field(in, AT_SOURCE, NONE), idle);
    samples_add(trace, (Sample){in.event->ts, count, utid, in.event->stack, kind, in.record->cpu,
                                .dur = timer ? count * reader->sample_period_ns : 0});
}

/* "DPC ndis.sys", or just "DPC" for a routine in no known driver. */
static Str routine_label(Reader *reader, uint64_t routine, bool interrupt) {
    Pass *pass = reader->pass;
    uint32_t *label = map_at(&reader->routine_labels, interrupt, routine);
    if (*label != NONE) return *label;
    Str driver = STR_NULL;
    for (size_t i = 0; i < reader->drivers.count; i++)
        if (routine >= reader->drivers.at[i].start && routine < reader->drivers.at[i].end)
            driver = reader->drivers.at[i].name;
    *label = trace_intern(pass->trace, text_format(pass->arena, "%s%s%s", interrupt ? "Interrupt" : "DPC",
                                                   driver ? " " : "", trace_text(pass->trace, driver)));
    return *label;
}

/* The record is written at the end. */
void samples_take_interrupt(Reader *reader, KernelEvent in) {
    Pass *pass = reader->pass;
    Trace *trace = pass->trace;
    if (!kernel_has(in.type, in.record, AT_ADDRESS)) return;
    uint32_t idle = process_at(trace, pass->source, 0, in.event->ts);
    if (!pass_wants_rows(pass, PART(SLICES))) return;
    int64_t ts = event_start_ts(reader, in);
    SliceLabel label = {in.type->label,
                        routine_label(reader, event_field(in, AT_ADDRESS, 0), in.type->kind == KERNEL_INTERRUPT), NONE};
    slices_complete(pass->slices, slices_core_track(pass->slices, idle, in.record->cpu), ts, in.event->ts - ts, label);
}
