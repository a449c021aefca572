/* The samples in which `weft record` says what a thread waits for. */
#include "decode/files/wait_record.h"
#include "import/perf/reader.h"
#include "model/clock.h"
#include "model/threads.h"

bool wait_take(Reader *reader, Stamp stamp, uint32_t utid, uint32_t stack, Bytes raw) {
    Trace *trace = reader->trace;
    WaitRecord wait;
    if (!wait_record_read(raw, &wait)) return false;
    if (utid != NONE && (reader->pass->parts & PART(SCHED)) && stamp.cpu < LIMIT_CORES)
        kernel_add(reader->kernel,
                   (KernelEvent){stamp.ts, kernel_tid(stamp.tid), 0, KERNEL_ASLEEP, STATE_ASLEEP, stamp.cpu});
    if (utid == NONE || !(reader->pass->parts & PART(CONTENTION))) return true;
    WaitSampleTable *rows = &trace->wait_sample;
    uint32_t row = wait_sample_add(rows), source = reader->pass->source;
    rows->ts[row] = stamp.ts;
    rows->utid[row] = utid;
    rows->stack_id[row] = stack;
    rows->kind[row] = (uint8_t)cause_named(wait.cause);
    if (wait.call.size) rows->call[row] = strings_add(&trace->strings, wait.call);
    if (wait.object.size) rows->object[row] = strings_add(&trace->strings, wait.object);
    if (wait.address) rows->address[row] = (int64_t)wait.address;
    if (wait.deadline_ns > 0) rows->deadline_ts[row] = clock_shift(wait.deadline_ns, reader->offset_ns);
    if (wait.peer_kind == PEER_THREAD)
        rows->blocker_utid[row] = thread_find(trace, trace->thread.upid[utid], wait.peer, stamp.ts);
    if (wait.peer_kind == PEER_PROCESS) rows->peer_upid[row] = process_find(trace, source, wait.peer, stamp.ts);
    rows->peer_is_outside[row] =
        wait.peer_kind == PEER_OUTSIDE || (wait.peer_kind == PEER_PROCESS && rows->peer_upid[row] == NONE);
    return true;
}
