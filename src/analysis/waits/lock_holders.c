#include "analysis/waits/lock_holders.h"

#include "base/sort.h"
#include "model/threads.h"

static uint32_t *index_of(LockHolders *self, uint32_t contention) {
    const ContentionTable *waits = &self->trace->contention;
    return map_at(&self->indexes, thread_process(self->trace, waits->utid[contention]),
                  (uint64_t)waits->lock[contention]);
}

/* A wait starts while its owner has the lock, but for one of Java's, and ends when its own thread gets it. */
static void holders_index(LockHolders *self) {
    const ContentionTable *waits = &self->trace->contention;
    self->indexes.arena = self->arena;
    for (uint32_t row = 0; row < waits->table.count; row++) {
        uint32_t *index = index_of(self, row);
        if (*index == NONE) *index = (uint32_t)self->locks.count;
        ThreadSpanVec *moments = VEC_AT(self->arena, &self->locks, *index);
        if (waits->lock[row] == NULL_INT) continue;
        if (waits->owner_utid[row] != NONE && !waits->lock_type[row])
            *VEC_ADD(self->arena, moments) = (ThreadSpan){{waits->ts[row]}, waits->owner_utid[row]};
        if (waits->dur[row] != NULL_INT)
            *VEC_ADD(self->arena, moments) = (ThreadSpan){{waits->ts[row] + waits->dur[row]}, waits->utid[row]};
    }
    VEC_EACH(ThreadSpanVec, moments, self->locks)
        sort_records(self->arena, moments->at, moments->count, sizeof(ThreadSpan));
}

void holders_of_contention(LockHolders *self, uint32_t contention, Span part, Arena *arena, ThreadSpanVec *pieces) {
    enum { MOST_MOMENTS = 64 }; /* so that a long queue does not cost its square */
    const ContentionTable *waits = &self->trace->contention;
    if (!self->indexes.arena) holders_index(self);
    ThreadSpanVec moments = self->locks.at[*index_of(self, contention)];
    size_t first = 0;
    for (size_t high = moments.count; first < high;) {
        size_t middle = first + (high - first) / 2;
        if (moments.at[middle].span.start_ts <= part.start_ts)
            first = middle + 1;
        else
            high = middle;
    }
    ThreadSpan piece = {part, first > 0 && moments.at[first - 1].span.start_ts > waits->ts[contention]
                                  ? moments.at[first - 1].utid
                                  : waits->owner_utid[contention]};
    for (size_t i = first; i < moments.count && moments.at[i].span.start_ts < part.end_ts; i++) {
        ThreadSpan next = {{moments.at[i].span.start_ts, part.end_ts},
                           i - first < MOST_MOMENTS ? moments.at[i].utid : NONE};
        if (next.utid == waits->utid[contention] || (next.utid == piece.utid && next.utid != NONE)) continue;
        piece.span.end_ts = next.span.start_ts;
        if (span_dur(piece.span) > 0) *VEC_ADD(arena, pieces) = piece;
        if ((piece = next).utid == NONE) break;
    }
    *VEC_ADD(arena, pieces) = piece;
}

void holders_of_wait(LockHolders *self, uint32_t wait, Span part, Arena *arena, ThreadSpanVec *pieces) {
    const WaitTable *waits = &self->trace->wait;
    size_t first = pieces->count;
    if (waits->contention_id[wait] == NONE)
        *VEC_ADD(arena, pieces) = (ThreadSpan){part, NONE};
    else
        holders_of_contention(self, waits->contention_id[wait], part, arena, pieces);
    if (pieces->count == first + 1 && pieces->at[first].utid == NONE)
        pieces->at[first].utid = waits->blocker_utid[wait];
}
