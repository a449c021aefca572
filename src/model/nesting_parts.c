/* All that a part needs of those before it are the slices that outlast them. Those are few, and so are all that they
 * lie in, so they are nested first, by themselves. */
#include "model/nesting_parts.h"

#include <stdatomic.h>

#include "base/pipeline.h"

enum { MOST_PARTS = 64, LEAST_PART_ROWS = 1 << 12, ROWS_FOR_A_LASTING = 16 };

typedef struct {
    uint32_t start, end;
    int64_t end_ts;   /* at which the next part starts */
    IndexVec lasting; /* its slices that end after that */
    Arena *arena;
    Map inherited_indexes; /* by a slice of an earlier part */
    VEC(struct ChildTime {
        uint32_t parent;
        int64_t dur;
    })
    inherited;
} TimePart;

typedef struct {
    SliceTable slices;
    const bool *pending;
    size_t track_count;
    TimePart *parts;
    atomic_bool *overlaps; /* by track */
} Nesting;

static inline int64_t end_of(const SliceTable *slices, uint32_t row) { return slices->ts[row] + slices->dur[row]; }

static void part_survey(void *context, size_t index) {
    const Nesting self = *(Nesting *)context;
    TimePart *part = &self.parts[index];
    for (uint32_t row = part->start; row < part->end; row++) {
        if (!self.pending[self.slices.track_id[row]]) continue;
        self.slices.self_dur[row] = self.slices.dur[row];
        if (UNLIKELY(end_of(&self.slices, row) > part->end_ts)) *VEC_ADD(part->arena, &part->lasting) = row;
    }
}

/* Returns the innermost slice that is under way as this one starts. `latest_plus_1` is by track. */
static inline uint32_t parent_find(const Nesting *self, uint32_t *latest_plus_1, uint32_t row) {
    const SliceTable *slices = &self->slices;
    uint32_t track = slices->track_id[row], parent = latest_plus_1[track] - 1;
    while (parent != NONE && end_of(slices, parent) <= slices->ts[row]) parent = slices->parent_id[parent];
    if (UNLIKELY(parent != NONE && end_of(slices, row) > end_of(slices, parent)))
        atomic_store_explicit(&self->overlaps[track], true, memory_order_relaxed);
    latest_plus_1[track] = row + 1;
    return parent;
}

static inline void parent_set(const SliceTable *slices, uint32_t row, uint32_t parent) {
    slices->parent_id[row] = parent;
    slices->depth[row] = parent == NONE ? 0 : slices->depth[parent] + 1;
}

static void part_nest(void *context, size_t index) {
    const Nesting self = *(Nesting *)context;
    TimePart *part = &self.parts[index];
    uint32_t *latest_plus_1 = arena_resize(part->arena, NULL, self.track_count, sizeof *latest_plus_1);
    memset(latest_plus_1, 0, self.track_count * sizeof *latest_plus_1);
    for (const TimePart *earlier = self.parts; earlier < part; earlier++)
        VEC_EACH(const uint32_t, row, earlier->lasting) latest_plus_1[self.slices.track_id[*row]] = *row + 1;
    for (uint32_t row = part->start, end = part->end; row < end; row++) {
        if (!self.pending[self.slices.track_id[row]]) continue;
        uint32_t parent = parent_find(&self, latest_plus_1, row);
        if (LIKELY(end_of(&self.slices, row) <= part->end_ts)) parent_set(&self.slices, row, parent);
        if (parent == NONE) continue;
        if (LIKELY(parent >= part->start)) {
            self.slices.self_dur[parent] -= self.slices.dur[row];
            continue;
        }
        uint32_t *known = map_at(&part->inherited_indexes, 0, parent);
        *known = MIN(*known, (uint32_t)part->inherited.count);
        struct ChildTime *time = VEC_AT(part->arena, &part->inherited, *known);
        *time = (struct ChildTime){parent, time->dur + self.slices.dur[row]};
    }
    arena_release(part->arena, latest_plus_1);
}

/* Returns false if they are so many that each part would go over much of the table again. */
static bool lasting_nest(Arena *arena, const Nesting *self, size_t part_count) {
    size_t count = 0;
    for (size_t i = 0; i < part_count; i++) count += self->parts[i].lasting.count;
    if (count > self->slices.table.count / ROWS_FOR_A_LASTING) return false;
    uint32_t *latest_plus_1 = ARENA_ARRAY(arena, uint32_t, self->track_count);
    for (size_t i = 0; i < part_count; i++)
        VEC_EACH(const uint32_t, row, self->parts[i].lasting)
            parent_set(&self->slices, *row, parent_find(self, latest_plus_1, *row));
    return true;
}

bool nesting_in_parts(Arena *scratch, Trace *trace, bool *pending) {
    const SliceTable *slices = &trace->slice;
    size_t rows = slices->table.count, count = MIN(rows / LEAST_PART_ROWS, MOST_PARTS),
           track_count = trace->track.table.count;
    if (count < 2) return true;
    Arena *arena = arena_new(scratch);
    Nesting self = {*slices, pending, track_count, ARENA_ARRAY(arena, TimePart, count),
                    ARENA_ARRAY(arena, atomic_bool, track_count)};
    for (size_t i = 0; i < count; i++) {
        uint32_t end = (uint32_t)(rows * (i + 1) / count);
        Arena *own = arena_new(arena);
        self.parts[i] = (TimePart){
            (uint32_t)(rows * i / count), end, end < rows ? slices->ts[end] : INT64_MAX, .arena = own, {own}};
    }
    pipeline_each(arena, trace->jobs, count, part_survey, &self);
    bool is_done = lasting_nest(arena, &self, count), any_left = !is_done;
    if (is_done) pipeline_each(arena, trace->jobs, count, part_nest, &self);
    for (size_t i = 0; i < count; i++)
        VEC_EACH(const struct ChildTime, time, self.parts[i].inherited) slices->self_dur[time->parent] -= time->dur;
    for (size_t track = 0; is_done && track < track_count; track++) any_left |= pending[track] = self.overlaps[track];
    arena_free(arena);
    return any_left;
}
