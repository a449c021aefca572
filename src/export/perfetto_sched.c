#include "export/perfetto_sched.h"

#include "export/protobuf.h"
#include "model/sched.h"

enum { PACKET_FTRACE = 1 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2 };
enum { EVENT_TS = 1, EVENT_TID = 2, EVENT_SWITCH = 4, EVENT_WAKING = 20 };
enum { SWITCH_FROM = 1, SWITCH_STATE = 4, SWITCH_TO = 5 };
enum { WAKING_THREAD = 1, WAKING_SUCCESS = 4, WAKING_CPU = 5 };
enum { USUAL_PRIORITY = 120 };

typedef struct {
    uint32_t sched_slice; /* the last one written, or NONE */
    int64_t end_ts;
} Core;

typedef struct {
    Export *export;
    const ExportTimeline *timeline;
    Text *out;
    uint32_t *first_cpus; /* by source: the cores of several machines are numbered on */
    VEC(Core) cores;
    size_t starts[4]; /* of the messages that are open */
} Writer;

static uint32_t source_of(const Trace *trace, uint32_t utid) {
    return trace->process.source_id[trace->thread.upid[utid]];
}

static uint32_t tid_of(const Writer *writer, uint32_t utid) {
    return utid == NONE || thread_is_idle(writer->export->trace, utid) ? 0 : writer->timeline->ids.tids[utid];
}

static void event_begin(Writer *writer, unsigned field, uint32_t cpu, int64_t ts, uint32_t utid) {
    Text *out = writer->out;
    writer->starts[0] = proto_begin(out, PERFETTO_PACKET);
    writer->starts[1] = proto_begin(out, PACKET_FTRACE);
    proto_uint(out, BUNDLE_CPU, cpu);
    writer->starts[2] = proto_begin(out, BUNDLE_EVENT);
    proto_uint(out, EVENT_TS, (uint64_t)MAX(ts - writer->timeline->origin_ts, 0));
    proto_uint(out, EVENT_TID, tid_of(writer, utid));
    writer->starts[3] = proto_begin(out, field);
}

static void event_end(Writer *writer) {
    for (size_t i = COUNT_OF(writer->starts); i-- > 0;) proto_end(writer->out, writer->starts[i]);
    sink_pause(writer->export->sink);
}

/* Its name, id and priority are three fields in a row. */
static void thread_write(const Writer *writer, unsigned field, uint32_t utid) {
    const Trace *trace = writer->export->trace;
    Str name = utid == NONE ? STR_NULL : thread_command(trace, utid);
    proto_bytes(writer->out, field, utid == NONE ? bytes_of("swapper") : strings_bytes(&trace->strings, name));
    proto_uint(writer->out, field + 1, tid_of(writer, utid));
    proto_uint(writer->out, field + 2, USUAL_PRIORITY);
}

/* `sched_slice` is the one that ends. Either it or `to_utid` may be NONE, for the idle thread. */
static void switch_write(Writer *writer, uint32_t cpu, int64_t ts, uint32_t sched_slice, uint32_t to_utid) {
    static const uint8_t state_bits[UINT8_MAX + 1] = {
        [STATE_ASLEEP] = 1, [STATE_BLOCKED] = 2, [STATE_STOPPED] = 4, [STATE_EXITED] = 16};
    const SchedTable *sched_slices = &writer->export->trace->sched;
    uint32_t from_utid = sched_slice == NONE ? NONE : sched_slices->utid[sched_slice];
    event_begin(writer, EVENT_SWITCH, cpu, ts, from_utid);
    thread_write(writer, SWITCH_FROM, from_utid);
    proto_uint(writer->out, SWITCH_STATE, sched_slice == NONE ? 0 : state_bits[sched_slices->end_state[sched_slice]]);
    thread_write(writer, SWITCH_TO, to_utid);
    event_end(writer);
}

/* A core is shown as idle wherever its thread is not known, or not in scope. */
static void sched_slices_write(Writer *writer) {
    const Trace *trace = writer->export->trace;
    const SchedTable *sched_slices = &trace->sched;
    IndexVec rows = rows_in_scope(&writer->export->context, sched_slices->utid, sched_slices->ts, sched_slices->dur,
                                  sched_slices->table.count);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i], utid = sched_slices->utid[row];
        if (tid_of(writer, utid) == 0 || sched_known_dur(sched_slices, row) == 0) continue;
        uint32_t cpu = writer->first_cpus[source_of(trace, utid)] + sched_slices->cpu[row];
        while (writer->cores.count <= cpu) *VEC_ADD(writer->out->arena, &writer->cores) = (Core){NONE};
        Core *core = &writer->cores.at[cpu];
        Span span = span_clip((Span){sched_slices->ts[row], sched_slices->ts[row] + sched_slices->dur[row]},
                              export_window(writer->export));
        if (core->sched_slice != NONE && core->end_ts < span.start_ts) {
            switch_write(writer, cpu, core->end_ts, core->sched_slice, NONE);
            core->sched_slice = NONE;
        }
        switch_write(writer, cpu, span.start_ts, core->sched_slice, utid);
        *core = (Core){row, span.end_ts};
    }
    for (uint32_t cpu = 0; cpu < writer->cores.count; cpu++)
        if (writer->cores.at[cpu].sched_slice != NONE)
            switch_write(writer, cpu, writer->cores.at[cpu].end_ts, writer->cores.at[cpu].sched_slice, NONE);
}

/* A thread that was woken just before it left its core to sleep is ready from then on, and is woken at that time. */
static void wakeups_write(Writer *writer) {
    const Trace *trace = writer->export->trace;
    const ThreadStateTable *states = &trace->thread_state;
    bool *is_up = ARENA_ARRAY(writer->out->arena, bool, trace->thread.table.count),
         *leaves_to_sleep = ARENA_ARRAY(writer->out->arena, bool, trace->thread.table.count);
    const SchedTable *sched_slices = &trace->sched;
    for (uint32_t row = 0, sched_slice = 0; row < states->table.count; row++) {
        for (; sched_slice < sched_slices->table.count && sched_slices->ts[sched_slice] < states->ts[row];
             sched_slice++)
            if (sched_slices->utid[sched_slice] != NONE && sched_slices->end_state[sched_slice] != NULL_U8)
                leaves_to_sleep[sched_slices->utid[sched_slice]] = sched_slices->end_state[sched_slice] > STATE_STANDBY;
        uint32_t utid = states->utid[row];
        bool wakes = (!is_up[utid] || leaves_to_sleep[utid]) && state_is_ready(states->state[row]);
        if (states->state[row] != STATE_RUNNING) leaves_to_sleep[utid] = false;
        is_up[utid] = states->state[row] <= STATE_STANDBY;
        if (!wakes || !scope_has(&writer->export->context.scope, utid, states->ts[row])) continue;
        uint32_t cpu = writer->first_cpus[source_of(trace, utid)] +
                       (states->home_cpu[row] == NULL_U16 ? 0 : states->home_cpu[row]);
        event_begin(writer, EVENT_WAKING, cpu, states->ts[row], states->waker_utid[row]);
        thread_write(writer, WAKING_THREAD, utid);
        proto_uint(writer->out, WAKING_SUCCESS, true);
        proto_uint(writer->out, WAKING_CPU, cpu);
        event_end(writer);
    }
}

void perfetto_sched_write(Export *export, const ExportTimeline *timeline) {
    const Trace *trace = export->trace;
    Writer writer = {export, timeline, &export->sink->text,
                     ARENA_ARRAY(export->context.arena, uint32_t, trace->source.table.count + 1)};
    for (uint32_t row = 0; row < trace->sched.table.count; row++) {
        if (trace->sched.utid[row] == NONE) continue;
        uint32_t *count = &writer.first_cpus[source_of(trace, trace->sched.utid[row]) + 1];
        *count = MAX(*count, trace->sched.cpu[row] + 1u);
    }
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        writer.first_cpus[source + 1] += writer.first_cpus[source];
    sched_slices_write(&writer);
    wakeups_write(&writer);
}
