#include "server/level.h"

#include <float.h>
#include <math.h>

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

static inline Bundle bundle_at(const Level *level, const Tiers *tiers, size_t tier, size_t index) {
    if (tier > 0) return level->bundles[tiers->starts[tier] + index];
    const Bar *bar = &level->bars.at[index];
    if (level->is_counter)
        return (Bundle){bar->ts, bar->end_ts, (uint32_t)index, STR_NULL,
                        (float)fmax(fmin(bar->value, FLT_MAX), -FLT_MAX)};
    float dur = (float)(bar->end_ts - bar->ts);
    return (Bundle){bar->ts, bar->end_ts, (uint32_t)index, bar->name,
                    bar->name && bar->name == level->faint_name ? dur / FAINTNESS : dur};
}

static inline void bundle_join(Bundle *bundle, Bundle next) {
    const Bundle *heavier = next.weight > bundle->weight ? &next : bundle;
    bundle->heaviest = heavier->heaviest;
    bundle->name = heavier->name;
    bundle->weight = heavier->weight;
    bundle->end_ts = MAX(bundle->end_ts, next.end_ts);
    bundle->is_several = true;
}

void level_seal(Arena *arena, Level *level) {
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

static inline void bundle_take(Reduction *self, const Bundle *bundle, bool is_short) {
    BundleVec *found = self->found;
    if (is_short && bundle->ts < self->open_until_ts) {
        bundle_join(&found->at[found->count - 1], *bundle);
        return;
    }
    *VEC_ADD(self->arena, found) = *bundle;
    self->open_until_ts =
        is_short ? self->origin_ts +
                       (1 + (int64_t)((double)(bundle->ts - self->origin_ts) * self->grains_per_ns)) * self->grain_ns
                 : INT64_MIN;
}

static void tier_reduce(Reduction *self, size_t tier, size_t first) {
    size_t end = MIN(first + FAN, self->tiers.counts[tier]);
    if (tier == 0) {
        for (size_t i = first; i < end; i++) {
            Bundle bar = bundle_at(self->level, &self->tiers, 0, i);
            if (bar.end_ts >= self->window.start_ts && bar.ts <= self->window.end_ts)
                bundle_take(self, &bar, bar.end_ts - bar.ts <= self->grain_ns);
        }
        return;
    }
    const Bundle *bundles = self->level->bundles + self->tiers.starts[tier];
    __builtin_prefetch(bundles + first + 2 * FAN);
    __builtin_prefetch(bundles + first + 2 * FAN + 2);
    for (size_t i = first; i < end && bundles[i].ts <= self->window.end_ts; i++) {
        if (bundles[i].end_ts < self->window.start_ts) continue;
        if (bundles[i].end_ts - bundles[i].ts <= self->grain_ns) {
            bundle_take(self, &bundles[i], true);
            continue;
        }
        tier_reduce(self, tier - 1, i * FAN);
    }
}

/* Grains are counted from time 0 and not from the window, so that panning does not make bundles flicker. */
void level_reduce(const Level *level, Span window, int64_t grain_ns, Arena *arena, BundleVec *found) {
    Reduction reduction = {
        level,     tiers_of(level), window, grain_ns, (window.start_ts / grain_ns - 2) * grain_ns, 1 / (double)grain_ns,
        INT64_MIN, arena,           found};
    tier_reduce(&reduction, reduction.tiers.top, 0);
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
