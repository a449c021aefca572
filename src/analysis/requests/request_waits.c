#include "analysis/requests/request_waits.h"

#include "analysis/requests/operation_times.h"
#include "base/sort.h"

/* Gives each wait of a thread the request that the thread worked on. */
static void requests_link(Trace *trace, Arena *scratch) {
    const OperationRunTable *runs = &trace->operation_run;
    WaitTable *waits = &trace->wait;
    if (trace->request.table.count == 0) return;
    Groups by_thread = groups_of(scratch, runs->utid, NULL, runs->table.count, trace->thread.table.count);
    for (uint32_t row = 0; row < waits->table.count; row++) {
        uint32_t low = by_thread.starts[waits->utid[row]], high = by_thread.starts[waits->utid[row] + 1];
        while (high - low > 1) {
            uint32_t middle = low + (high - low) / 2;
            *(runs->ts[by_thread.rows[middle]] <= waits->ts[row] ? &low : &high) = middle;
        }
        uint32_t run = low < high ? by_thread.rows[low] : NONE;
        if (run != NONE && runs->ts[run] <= waits->ts[row] && waits->ts[row] < runs->ts[run] + runs->dur[run])
            waits->request_id[row] = trace->operation.request_id[runs->operation_id[run]];
    }
}

void request_waits_add(Trace *trace, Arena *scratch) {
    const TaskWaitTable *told = &trace->task_wait;
    WaitTable *waits = &trace->wait;
    requests_link(trace, scratch);
    for (uint32_t wait = 0; wait < told->table.count; wait++) {
        if (told->kind[wait] >= TASK_WAIT_BLOCKING) continue;
        uint32_t row = wait_add(waits), call = told->call_id[wait];
        waits->ts[row] = told->ts[wait];
        waits->dur[row] = told->dur[wait];
        waits->self_dur[row] = told->self_dur[wait];
        waits->utid[row] = told->utid[wait];
        waits->kind[row] = (uint8_t)task_wait_cause(trace, wait);
        waits->estimated[row] = false;
        waits->awaited[row] = true;
        waits->stack_id[row] = told->stack_id[wait];
        waits->request_id[row] = trace->operation.request_id[told->operation_id[wait]];
        if (call != NONE) waits->object[row] = trace->request.name[call];
    }
}
