#include "server/level.h"

#include <float.h>

enum { FAN = 4, MOST_TIERS = 17, FAINTNESS = 64 };

/* Tier 0 is the bars themselves. */
typedef struct {
    size_t counts[MOST_TIERS], starts[MOST_TIERS], top;
} Tiers;

static Tiers tiers_of(const Level *level) {
    Tiers tiers = {{level->bars.count}};
    for (size_t start = 0; tiers.counts[tiers.top] > FAN; start += tiers.counts[tiers.top]) {
        tiers.counts[tiers.top + 1] = (tiers.counts[tiers.top] + FAN - 1) / FAN;
        tiers.starts[++tiers.top] = start;
    }
    return tiers;
}

static inline float bar_weight(const Level *level, const Bar *bar) {
    if (level->is_counter) return (float)MAX(MIN(bar->value, FLT_MAX), -FLT_MAX);
    float dur = (float)(bar->end_ts - bar->ts);
    return level->faint_name && bar->name == level->faint_name ? dur / FAINTNESS : dur;
}

static inline Bundle bundle_at(const Level *level, const Tiers *tiers, size_t tier, size_t index) {
    if (tier > 0) return level->bundles[tiers->starts[tier] + index];
    const Bar *bar = &level->bars.at[index];
    return (Bundle){
        bar->ts, bar->end_ts, (uint32_t)index, level->is_counter ? STR_NULL : bar->name, bar_weight(level, bar), -1};
}

/* One bar's weight is its length, or little if it is faint. */
static inline float busy_of(float busy_ns, float weight) { return busy_ns < 0 ? MAX(weight, 0) : busy_ns; }

static inline void bundle_join(Bundle *bundle, Bundle next) {
    bundle->busy_ns = busy_of(bundle->busy_ns, bundle->weight) + busy_of(next.busy_ns, next.weight);
    const Bundle *heavier = next.weight > bundle->weight ? &next : bundle;
    bundle->heaviest = heavier->heaviest;
    bundle->name = heavier->name;
    bundle->weight = heavier->weight;
    bundle->end_ts = MAX(bundle->end_ts, next.end_ts);
}

void level_finish(Arena *arena, Level *level) {
    Tiers tiers = tiers_of(level);
    if (tiers.top == 0) return;
    level->bundles = ARENA_ARRAY(arena, Bundle, tiers.starts[tiers.top] + tiers.counts[tiers.top]);
    for (size_t tier = 0; tier < tiers.top; tier++)
        for (size_t i = 0; i < tiers.counts[tier]; i++) {
            Bundle *parent = &level->bundles[tiers.starts[tier + 1] + i / FAN],
                   child = bundle_at(level, &tiers, tier, i);
            if (i % FAN == 0)
                *parent = child;
            else
                bundle_join(parent, child);
        }
}

typedef struct {
    const Level *level;
    Tiers tiers;
    Span window;
    int64_t grain_ns;
    int64_t origin_ts; /* the edge of a grain before the window */
    double grains_per_ns;
    int64_t open_until_ts; /* the last one found takes short ones that start before this */
    Arena *arena;
    BundleVec *found;
} Reduction;

/* Field by field: a copy of a whole bundle that was just put together would wait for each of its stores. */
static inline void bundle_take(Reduction *self, int64_t ts, int64_t end_ts, uint32_t heaviest, Str name, float weight,
                               float busy_ns) {
    bool is_short = end_ts - ts <= self->grain_ns;
    if (is_short && ts < self->open_until_ts) {
        Bundle *last = &self->found->at[self->found->count - 1];
        uint32_t mask = 0 - (uint32_t)(weight > last->weight); /* no branch could be foreseen */
        last->heaviest ^= (last->heaviest ^ heaviest) & mask;
        last->name ^= (last->name ^ name) & mask;
        last->busy_ns = busy_of(last->busy_ns, last->weight) + busy_of(busy_ns, weight);
        last->weight = MAX(weight, last->weight);
        last->end_ts = end_ts;
        return;
    }
    Bundle *added = VEC_ADD(self->arena, self->found);
    added->ts = ts, added->end_ts = end_ts, added->heaviest = heaviest, added->name = name, added->weight = weight,
    added->busy_ns = busy_ns;
    self->open_until_ts =
        is_short
            ? self->origin_ts + (1 + (int64_t)((double)(ts - self->origin_ts) * self->grains_per_ns)) * self->grain_ns
            : INT64_MIN;
}

static inline void bars_reduce(Reduction *self, size_t first) {
    for (size_t i = first; i < MIN(first + FAN, self->level->bars.count); i++) {
        const Bar *bar = &self->level->bars.at[i];
        if (bar->end_ts >= self->window.start_ts && bar->ts <= self->window.end_ts)
            bundle_take(self, bar->ts, bar->end_ts, (uint32_t)i, self->level->is_counter ? STR_NULL : bar->name,
                        bar_weight(self->level, bar), -1);
    }
}

static void tier_reduce(Reduction *self, size_t tier, size_t first) {
    const Bundle *bundles = self->level->bundles + self->tiers.starts[tier];
    for (size_t i = first; i < MIN(first + FAN, self->tiers.counts[tier]) && bundles[i].ts <= self->window.end_ts;
         i++) {
        const Bundle *bundle = &bundles[i];
        __builtin_prefetch(bundle + 3 * FAN);
        if (bundle->end_ts < self->window.start_ts) continue;
        if (bundle->end_ts - bundle->ts <= self->grain_ns)
            bundle_take(self, bundle->ts, bundle->end_ts, bundle->heaviest, bundle->name, bundle->weight,
                        bundle->busy_ns);
        else if (tier > 1)
            tier_reduce(self, tier - 1, i * FAN);
        else
            bars_reduce(self, i * FAN);
    }
}

/* Grains are counted from time 0 and not from the window, so that panning does not make bundles flicker. */
void level_reduce(const Level *level, Span window, int64_t grain_ns, Arena *arena, BundleVec *found) {
    Reduction reduction = {
        level,     tiers_of(level), window, grain_ns, (window.start_ts / grain_ns - 2) * grain_ns, 1 / (double)grain_ns,
        INT64_MIN, arena,           found};
    if (reduction.tiers.top > 0)
        tier_reduce(&reduction, reduction.tiers.top, 0);
    else
        bars_reduce(&reduction, 0);
}

uint32_t level_find(const Level *level, int64_t ts) {
    size_t low = 0;
    for (size_t high = level->bars.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (level->bars.at[middle].ts < ts)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}
