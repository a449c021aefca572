/* Switches, wake-ups, system calls, interrupts and page faults of the Linux kernel. */
#include "decode/linux/kernel.h"
#include "import/ctf/reader.h"
#include "model/threads.h"

static uint32_t call_track(Reader *reader, uint32_t utid) {
    ThreadState *thread = reader_thread(reader, utid);
    if (!thread->calls.track_plus_1)
        thread->calls.track_plus_1 = 1 + slices_new_track(reader->pass->slices, reader->trace->thread.upid[utid], utid,
                                                          trace_intern(reader->trace, "System calls"));
    return thread->calls.track_plus_1 - 1;
}

/* Notes what the builder of slices would, for a begin or an end. */
static void edge_count(Reader *reader, KernelTrack *track, int64_t ts, int step) {
    if (UNLIKELY(track->last_ts != 0 && ts < track->last_ts))
        health_note(reader->trace, reader->pass->source, HEALTH_TIME_CLAMPED, 1, NULL);
    else
        track->last_ts = ts;
    track->open_count += (uint32_t)step;
}

/* An end with no begin is usual, and no repair: the call was under way when tracing began, or is a new thread's
 * `clone`. */
static void slice_end(Reader *reader, KernelTrack *track, const Event *event, bool has_result) {
    SliceBuilder *slices = reader->pass->slices;
    if (track->open_count > 0) edge_count(reader, track, event->ts, -1);
    uint32_t slice = track->track_plus_1 ? slices_innermost(slices, track->track_plus_1 - 1) : NONE;
    if (slice == NONE) return;
    slices_close(slices, slice, event->ts);
    pass_mark_if_lost(reader->pass, slice);
    if (has_result)
        reader->trace->slice.arg_set_id[slice] = slices_args(slices, reader->trace->slice.arg_set_id[slice], event);
}

static void take_switch(Reader *reader, Stream *stream, const Event *event) {
    enum { FROM_TID, FROM_NAME, FROM_STATE, TO_TID, TO_NAME };
    Trace *trace = reader->trace;
    Switch at = {event->ts, threads_find(reader, NULL_INT, stream_int(stream, FROM_TID), event->ts),
                 threads_find(reader, NULL_INT, stream_int(stream, TO_TID), event->ts), .cpu = event->cpu};
    if (at.from_utid == NONE || at.to_utid == NONE || at.cpu == NULL_U16) return;
    threads_name(reader, at.from_utid, stream_text(stream, FROM_NAME));
    threads_name(reader, at.to_utid, stream_text(stream, TO_NAME));
    thread_seen(trace, at.from_utid, at.ts, at.ts);
    thread_seen(trace, at.to_utid, at.ts, at.ts);
    Core *core = reader_core(reader, at.cpu);
    core->utid = at.to_utid;
    core->interrupt_depth = 0;
    ThreadState *from = reader_thread(reader, at.from_utid);
    at.from_state = kernel_state_of(stream_int(stream, FROM_STATE));
    if (at.from_state == STATE_EXITED_IF_EXITING) at.from_state = from->is_exiting ? STATE_EXITED : STATE_ASLEEP;
    if (at.from_state != STATE_READY) at.wait_reason = from->system_call;
    if (at.from_state == STATE_EXITED) {
        trace->thread.end_ts[at.from_utid] = MAX(trace->thread.end_ts[at.from_utid], at.ts);
        slice_end(reader, &from->calls, event, false);
    }
    if (reader->pass->parts & PART(SCHED)) sched_switch(&reader->sched, at);
}

/* A thread that an interrupt has merely interrupted is not the waker. */
static void take_wake(Reader *reader, Stream *stream, const Event *event) {
    enum { TID, NAME };
    uint32_t utid = threads_find(reader, NULL_INT, stream_int(stream, TID), event->ts);
    if (utid != NONE && !reader->trace->thread.name[utid]) threads_name(reader, utid, stream_text(stream, NAME));
    bool by_interrupt = event->cpu != NULL_U16 && reader_core(reader, event->cpu)->interrupt_depth > 0;
    if (reader->pass->parts & PART(SCHED))
        sched_wake(&reader->sched, event->ts, utid, by_interrupt || event->utid == utid ? NONE : event->utid);
}

static void take_call_entry(Reader *reader, Stream *stream, const Event *event) {
    if (event->utid == NONE) return;
    ThreadState *thread = reader_thread(reader, event->utid);
    Str name = thread->system_call = stream->class->label;
    if (reader->only_counts_slices && thread->calls.open_count > 0) {
        edge_count(reader, &thread->calls, event->ts, -1);
        health_note(reader->trace, reader->pass->source, HEALTH_UNCLOSED_BEGIN, 1, NULL);
    }
    if (reader->only_counts_slices) edge_count(reader, &thread->calls, event->ts, 1);
    if (!(reader->pass->parts & PART(SLICES)) || reader->only_counts_slices) return;
    SliceBuilder *slices = reader->pass->slices;
    uint32_t track = call_track(reader, event->utid), unended = slices_innermost(slices, track);
    if (unended != NONE) slices_repair(slices, unended, event->ts);
    if (!reader->call_category) reader->call_category = trace_intern(reader->trace, "syscall");
    slices_begin(slices, track, event->ts, (SliceLabel){reader->call_category, name, slices_args(slices, NONE, event)});
}

static void take_call_exit(Reader *reader, Stream *stream, const Event *event) {
    (void)stream;
    if (event->utid == NONE) return;
    ThreadState *thread = reader_thread(reader, event->utid);
    thread->system_call = STR_NULL;
    slice_end(reader, &thread->calls, event, true);
}

static const char *interrupt_name(Reader *reader, const Stream *stream) {
    enum { NAME, VECTOR };
    static const char *const soft_names[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                             "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    uint64_t vector = (uint64_t)stream_int(stream, VECTOR);
    Bytes name =
        stream->class->label ? strings_bytes(&reader->trace->strings, stream->class->label) : stream_text(stream, NAME);
    if (name.size > 0) return text_format(reader->arena, "IRQ %.*s", (int)name.size, name.at);
    return vector < COUNT_OF(soft_names) ? text_format(reader->arena, "Soft IRQ %s", soft_names[vector]) : "IRQ";
}

static void take_interrupt_entry(Reader *reader, Stream *stream, const Event *event) {
    Trace *trace = reader->trace;
    if (event->cpu == NULL_U16) return;
    uint32_t idle = threads_find(reader, 0, 0, event->ts);
    Core *core = reader_core(reader, event->cpu);
    core->interrupt_depth++;
    if (reader->only_counts_slices) edge_count(reader, &core->interrupts, event->ts, 1);
    if (!(reader->pass->parts & PART(SLICES)) || reader->only_counts_slices) return;
    SliceBuilder *slices = reader->pass->slices;
    if (!core->interrupts.track_plus_1)
        core->interrupts.track_plus_1 = 1 + slices_core_track(slices, trace->thread.upid[idle], event->cpu);
    if (!reader->interrupt_category) reader->interrupt_category = trace_intern(trace, "interrupt");
    Bytes handler = stream_text(stream, 0);
    uint32_t *name = map_at(&reader->labels, event->type,
                            handler.size ? strings_add(&trace->strings, handler) : (uint64_t)stream_int(stream, 1));
    if (*name == NONE) *name = trace_intern(trace, interrupt_name(reader, stream));
    slices_begin(slices, core->interrupts.track_plus_1 - 1, event->ts,
                 (SliceLabel){reader->interrupt_category, *name, slices_args(slices, NONE, event)});
}

static void take_interrupt_exit(Reader *reader, Stream *stream, const Event *event) {
    (void)stream;
    if (event->cpu == NULL_U16) return;
    Core *core = reader_core(reader, event->cpu);
    core->interrupt_depth -= core->interrupt_depth > 0;
    slice_end(reader, &core->interrupts, event, true);
}

/* The event comes before the kernel knows whether it must read from disk. */
static void take_fault(Reader *reader, Stream *stream, const Event *event) {
    PageFaultTable *faults = &reader->trace->page_fault;
    uint32_t row = page_fault_add(faults);
    faults->ts[row] = event->ts;
    faults->utid[row] = event->utid;
    faults->cpu[row] = event->cpu;
    faults->kind[row] = stream->class->label;
    faults->address[row] = stream_int(stream, 0);
}

static void track_finish(Reader *reader, KernelTrack *track) {
    for (; track->open_count > 0; edge_count(reader, track, reader->kernel_end_ts, -1))
        health_note(reader->trace, reader->pass->source, HEALTH_OPEN_AT_END, 1, NULL);
    uint32_t track_plus_1 = track->track_plus_1;
    for (uint32_t slice; track_plus_1 && (slice = slices_innermost(reader->pass->slices, track_plus_1 - 1)) != NONE;) {
        slices_close(reader->pass->slices, slice, reader->kernel_end_ts);
        reader->trace->slice.repaired[slice] = true;
        health_note(reader->trace, reader->pass->source, HEALTH_OPEN_AT_END, 1, NULL);
    }
}

void kernel_slices_finish(Reader *reader) {
    for (size_t utid = 0; utid < reader->threads.count; utid++) track_finish(reader, &reader->threads.at[utid].calls);
    for (size_t cpu = 0; cpu < reader->cores.count; cpu++) track_finish(reader, &reader->cores.at[cpu].interrupts);
}

#define CALLS (PART(SLICES) | PART(SCHED))

const Meaning kernel_meanings[] = {{"sched_switch",
                                    {"prev_tid|prev_pid", "prev_comm", "prev_state", "next_tid|next_pid", "next_comm"},
                                    PARTS_READ,
                                    take_switch},
                                   {"sched_waking", {"tid|pid", "comm"}, PARTS_READ, take_wake},
                                   {"sched_wakeup", {"tid|pid", "comm"}, PARTS_READ, take_wake},
                                   {"sched_wakeup_new", {"tid|pid", "comm"}, PARTS_READ, take_wake},
                                   {"syscall_entry_*", {0}, CALLS, take_call_entry},
                                   {"compat_syscall_entry_*", {0}, CALLS, take_call_entry},
                                   {"syscall_exit_*", {0}, CALLS, take_call_exit},
                                   {"compat_syscall_exit_*", {0}, CALLS, take_call_exit},
                                   {"exit_syscall", {0}, CALLS, take_call_exit},
                                   {"sys_exit", {0}, CALLS, take_call_exit},
                                   {"sys_*", {0}, CALLS, take_call_entry},
                                   {"compat_sys_*", {0}, CALLS, take_call_entry},
                                   {"irq_handler_entry", {"name"}, PARTS_READ, take_interrupt_entry},
                                   {"irq_softirq_entry", {NULL, "vec"}, PARTS_READ, take_interrupt_entry},
                                   {"softirq_entry", {NULL, "vec"}, PARTS_READ, take_interrupt_entry},
                                   {"x86_irq_vectors_*_entry", {0}, PARTS_READ, take_interrupt_entry},
                                   {"irq_handler_exit", {0}, PARTS_READ, take_interrupt_exit},
                                   {"irq_softirq_exit", {0}, PARTS_READ, take_interrupt_exit},
                                   {"softirq_exit", {0}, PARTS_READ, take_interrupt_exit},
                                   {"x86_irq_vectors_*_exit", {0}, PARTS_READ, take_interrupt_exit},
                                   {"x86_exceptions_page_fault_*", {"address"}, PART(IO), take_fault},
                                   {"page_fault_*", {"address"}, PART(IO), take_fault},
                                   {0}};
