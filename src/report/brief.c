#include "report/brief.h"

void brief_narrow(Brief *brief, uint32_t upid) {
    if (upid == NONE || brief->context.trace->process.table.count <= 1) return;
    brief->upid = upid;
    brief->context = context_for_process(&brief->context, upid);
}

void brief_add_leader(Brief *brief, double share, const char *label) {
    if (share > 0) *VEC_ADD(brief->context.arena, &brief->leaders) = (Leader){share, *label ? label : "unknown"};
}
