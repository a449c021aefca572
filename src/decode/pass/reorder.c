#include "decode/pass/reorder.h"

static size_t count_settled(const Event *events, size_t count, int64_t settled_ts) {
    while (count > 0 && events[count - 1].ts > settled_ts) count--;
    return count;
}

static void reorder_keep(Reorder *reorder, const Event *events, size_t count) {
    if (count == 0) return;
    VEC_RESERVE(reorder->pass->arena, &reorder->waiting, reorder->waiting.count + count);
    memcpy(reorder->waiting.at + reorder->waiting.count, events, count * sizeof *events);
    reorder->waiting.count += count;
}

void reorder_push(Reorder *reorder, const Event *events, size_t count, int64_t settled_ts) {
    Arena *arena = reorder->pass->arena;
    if (reorder->waiting.count > 0) {
        reorder_keep(reorder, events, count);
        count = reorder->waiting.count;
        /* Merging only when the backlog has doubled keeps the work linear, however little each batch settles. */
        if (settled_ts != INT64_MAX && count < 2 * reorder->kept) return;
        VEC_RESERVE(arena, &reorder->order, count);
        VEC_RESERVE(arena, &reorder->spare, count);
        sort_order(arena, events_sort_keys(reorder->waiting.at, count), reorder->order.at);
        for (size_t i = 0; i < count; i++) reorder->spare.at[i] = reorder->waiting.at[reorder->order.at[i]];
        events = reorder->spare.at;
        reorder->waiting.count = 0;
    }
    if (count == 0) return;
    size_t settled = count_settled(events, count, settled_ts);
    pass_deliver(reorder->pass, events, settled);
    reorder_keep(reorder, events + settled, count - settled);
    reorder->kept = count - settled;
}
