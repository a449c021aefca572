/* Context switches, plain and compact, ready events, and the hardware counters that ride on switches. */
#include <strings.h>

#include "import/etl/reader.h"
#include "model/readings.h"
#include "model/waits.h"

enum { WINDOWS_RUNNING = 2, WINDOWS_STANDBY = 3, WINDOWS_TERMINATED = 4, WINDOWS_WAITING = 5 };

static const char *const wait_reasons[] = {"Executive",
                                           "FreePage",
                                           "PageIn",
                                           "PoolAllocation",
                                           "DelayExecution",
                                           "Suspended",
                                           "UserRequest",
                                           "WrExecutive",
                                           "WrFreePage",
                                           "WrPageIn",
                                           "WrPoolAllocation",
                                           "WrDelayExecution",
                                           "WrSuspended",
                                           "WrUserRequest",
                                           "WrEventPair",
                                           "WrQueue",
                                           "WrLpcReceive",
                                           "WrLpcReply",
                                           "WrVirtualMemory",
                                           "WrPageOut",
                                           "WrRendezvous",
                                           "WrKeyedEvent",
                                           "WrTerminated",
                                           "WrProcessInSwap",
                                           "WrCpuRateControl",
                                           "WrCalloutStack",
                                           "WrKernel",
                                           "WrResource",
                                           "WrPushLock",
                                           "WrMutex",
                                           "WrQuantumEnd",
                                           "WrDispatchInt",
                                           "WrPreempted",
                                           "WrYieldExecution",
                                           "WrFastMutex",
                                           "WrGuardedMutex",
                                           "WrRundown",
                                           "WrAlertByThreadId",
                                           "WrDeferredPreempt",
                                           "WrPhysicalFault",
                                           "WrIoRing",
                                           "WrMdlCache",
                                           "WrRcu"};

Str switches_counter_name(Reader *reader, Bytes utf16) {
    static const char *const names[][2] = {{"TotalCycles", "cycles"},
                                           {"UnhaltedCoreCycles", "cycles"},
                                           {"UnhaltedCoreCyclesFixed", "cycles"},
                                           {"InstructionRetired", "instructions"},
                                           {"InstructionsRetiredFixed", "instructions"},
                                           {"TotalIssues", "instructions"},
                                           {"LLCMisses", "l3_misses"},
                                           {"CacheMisses", "l3_misses"},
                                           {"DcacheMisses", "l1_misses"},
                                           {"BranchInstructions", "branches"},
                                           {"BranchMispredictions", "branch_misses"}};
    Trace *trace = reader->pass->trace;
    Str name = strings_add_utf16(&trace->strings, utf16);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(trace_text(trace, name), names[i][0]) == 0) return trace_intern(trace, names[i][1]);
    return name;
}

void switches_learn_counters(Reader *reader, KernelEvent in) {
    Cursor c = cursor_of(in.record->payload);
    for (uint32_t i = 0, count = cursor_u32(&c); i < MIN(count, MOST_COUNTERS) && c.left > 0; i++) {
        Bytes name = cursor_utf16z(&c);
        reader->counter_names[i] = switches_counter_name(reader, name);
        /* Two that are the same to us must not be added up. */
        for (uint32_t k = 0; k < i; k++)
            if (reader->counter_names[k] == reader->counter_names[i])
                reader->counter_names[i] = strings_add_utf16(&reader->pass->trace->strings, name);
    }
}

/* A packet has one number for a wait reason or, from this on, a state. */
static unsigned wait_reason_count(const Logfile *logfile) {
    uint32_t build = logfile->os_build;
    return build < 9200 ? 37 : build < 17134 ? 39 : build < 20348 ? 40 : build < 22621 ? 42 : 43;
}

/* A packet names only the thread that leaves. The one that comes is the one that leaves in the core's next. */
void switches_learn_compact(Reader *reader, KernelEvent in) {
    enum { IDLE_SHORT, IDLE_LONG, LITE, FULL, TID_COUNT = 16 };
    const Logfile *logfile = &reader->logfiles[in.record->file];
    Cursor c = cursor_of(in.record->payload);
    uint64_t ticks = cursor_u64(&c) - logfile->zero_ticks;
    Bytes tids = cursor_bytes(&c, TID_COUNT * sizeof(uint32_t));
    cursor_skip(&c, TID_COUNT);
    while (c.left >= 2) {
        unsigned kind = *c.at & 3, reasons = wait_reason_count(logfile);
        uint64_t bits = cursor_uint(&c, kind == IDLE_SHORT ? 2 : kind == FULL ? 8 : 4);
        if (c.failed) break;
        ticks += kind == LITE ? bits >> 15 : (uint32_t)bits >> 2;
        CompactSwitch packet = {MIN(ticks, in.record->ticks), 0, NONE, in.record->cpu, WINDOWS_RUNNING};
        if (logfile_rules_out(logfile, packet.ticks))
            packet.ticks = in.record->ticks, pass_note(reader->pass, HEALTH_TIME_CLAMPED, 1, NULL);
        if (kind >= LITE) {
            unsigned why = (kind == LITE ? bits >> 9 : bits >> 36) & 63;
            packet.from_tid = load_u32(tids.at + ((kind == LITE ? bits >> 2 : bits >> 32) & 15) * sizeof(uint32_t));
            packet.state = (uint8_t)(why < reasons ? WINDOWS_WAITING : why - reasons);
            packet.reason = (uint8_t)why;
        }
        Core *core = reader_core(reader, packet.cpu);
        if (core->last_compact_plus_1) reader->compact.at[core->last_compact_plus_1 - 1].to_tid = packet.from_tid;
        *VEC_ADD(reader->pass->arena, &reader->compact) = packet;
        core->last_compact_plus_1 = (uint32_t)reader->compact.count;
    }
    if (c.failed) pass_note(reader->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
}

void switches_finish(Reader *reader) {
    sort_records(reader->pass->arena, reader->compact.at, reader->compact.count, sizeof(CompactSwitch));
}

static Str reason_name(Reader *reader, uint8_t reason) {
    Pass *pass = reader->pass;
    if (!reader->wait_reasons[reason])
        reader->wait_reasons[reason] =
            trace_intern(pass->trace, reason < COUNT_OF(wait_reasons) ? wait_reasons[reason]
                                                                      : text_format(pass->arena, "%d", reason));
    return reader->wait_reasons[reason];
}

/* The reason names a wait only in the state Waiting; in the others it is left over, or says why it was preempted. */
static void switch_apply(Reader *reader, Switch at, unsigned state, uint8_t reason) {
    enum { TRANSITION = 6, GATE_WAIT = 8, SWAPPED_OUT = 9 };
    reader_core(reader, at.cpu)->utid_plus_1 = at.to_utid + 1;
    if (!(reader->pass->parts & PART(SCHED))) return;
    at.from_state = state == WINDOWS_STANDBY                         ? STATE_STANDBY
                    : state == WINDOWS_TERMINATED                    ? STATE_EXITED
                    : state == WINDOWS_WAITING || state == GATE_WAIT ? STATE_ASLEEP
                    : state == TRANSITION || state == SWAPPED_OUT    ? STATE_BLOCKED
                                                                     : STATE_READY;
    at.wait_reason = state == WINDOWS_WAITING ? reason_name(reader, reason) : STR_NULL;
    sched_switch(&reader->sched, at);
}

void switches_catch_up(Reader *reader, uint64_t ticks) {
    for (; reader->next_compact < reader->compact.count; reader->next_compact++) {
        CompactSwitch packet = reader->compact.at[reader->next_compact];
        if (packet.ticks > ticks) return;
        int64_t ts = clock_ts(&reader->clock, packet.ticks);
        Switch at = {ts, machine_thread(reader, NONE, packet.from_tid, ts), .cpu = packet.cpu};
        at.to_utid = machine_thread(reader, NONE, packet.to_tid, ts);
        if (reader->pass->parts & PART(BASE)) clock_cover(reader->pass->trace, reader->pass->source, ts);
        switch_apply(reader, at, packet.state, packet.reason);
    }
}

/* They are running totals of the core, so the step from one switch to the next is the thread's own. */
static void counters_take(Reader *reader, KernelEvent in, uint32_t utid) {
    Pass *pass = reader->pass;
    Core *core = reader_core(reader, in.record->cpu);
    uint32_t count = (uint32_t)(in.record->extra.size / sizeof(uint64_t));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t total = load_u64(in.record->extra.at + i * sizeof total), before = core->counters[i];
        core->counters[i] = total;
        if (count != core->counter_count || core->utid_plus_1 != utid + 1 || total < before) continue;
        if (!reader->counter_names[i])
            reader->counter_names[i] = trace_intern(pass->trace, text_format(pass->arena, "counter_%u", i));
        readings_add(pass->trace, pass->source + in.record->file,
                     (CounterStep){core->switch_ts, in.event->ts - core->switch_ts, reader->counter_names[i],
                                   (double)(total - before), COUNTED_THREAD, in.record->cpu, utid});
    }
    core->counter_count = count;
    core->switch_ts = in.event->ts;
}

void switches_take(Reader *reader, KernelEvent in) {
    if (!kernel_has(in.type, in.record, AT_STATE)) {
        pass_note(reader->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
        return;
    }
    uint32_t from_utid = machine_thread(reader, NONE, (uint32_t)event_field(in, AT_OTHER_THREAD, NONE), in.event->ts);
    if (reader->pass->parts & PART(CONTENTION)) /* the stack is of the thread that comes, and so of its last wait */
        wait_stack_add(reader->pass->trace, in.event->ts - 1, in.event->utid, in.event->stack);
    if (reader->pass->parts & PART(COUNTERS)) counters_take(reader, in, from_utid);
    switch_apply(reader, (Switch){in.event->ts, from_utid, in.event->utid, .cpu = in.record->cpu},
                 (unsigned)event_field(in, AT_STATE, 0), (uint8_t)event_field(in, AT_REASON, 0));
}

void switches_take_ready(Reader *reader, KernelEvent in) {
    enum { FROM_DPC = 1 }; /* which only interrupted the thread that was running */
    uint32_t utid = machine_thread(reader, NONE, (uint32_t)event_field(in, AT_OTHER_THREAD, NONE), in.event->ts);
    if (reader->pass->parts & PART(SCHED))
        sched_wake(&reader->sched, in.event->ts, utid, event_field(in, AT_FLAGS, 0) & FROM_DPC ? NONE : in.event->utid);
}
