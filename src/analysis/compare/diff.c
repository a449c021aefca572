/* From amounts on paths to items, and how much each one's change matters. */
#include "analysis/compare/diff.h"

#include <stdlib.h>

#include "analysis/profile/profile.h"

/* Of its size, what an unchanged item may differ by between two runs, apart from the chance in sampling. */
static const double USUAL_DRIFT = 0.05;

/* What a change of the whole of a topic counts for. A slice holds the functions that explain it; a throw, a
 * compilation or a module costs little; a metric only sums up other changes. */
static const double topic_weights[TOPIC_COUNT] = {1, 0.5, 1, 0.5, 0.05, 0.12, 0.1};

static double change_beyond_noise(const Topic *topic, const double *amounts, double scale) {
    double chance =
        3 *
        sqrt(fabs(amounts[BEFORE] * topic->row_weights[BEFORE] + amounts[AFTER] * topic->row_weights[AFTER] * scale));
    return fabs(amounts[AFTER] - amounts[BEFORE]) - chance - USUAL_DRIFT * fmin(amounts[BEFORE], amounts[AFTER]);
}

/* Threads that wait inside slices swell the whole. So a slice that comes often, and has changed by half, is set against
 * the length of the run if that is less. */
static double whole_for(const Item *item, double whole, double run_dur) {
    enum { OFTEN = 10 };
    bool is_sure = fmin(item->counts[BEFORE], item->counts[AFTER]) >= OFTEN &&
                   fmax(item->self[BEFORE], item->self[AFTER]) >= 1.5 * fmin(item->self[BEFORE], item->self[AFTER]);
    return is_sure && run_dur > 0 ? fmin(whole, run_dur) : whole;
}

/* A total counts only as far as the changes of all own amounts cannot explain it, or every caller would rank. */
static void effects_find(Topic *topic, TopicId id, double scale, double run_dur) {
    double wholes[SIDES] = {0}, explained[2] = {0}; /* falls, and rises */
    for (size_t i = 0; i < topic->items.count; i++) {
        const Item *item = &topic->items.at[i];
        for (int side = BEFORE; side < SIDES; side++) wholes[side] += item->self[side];
        if (change_beyond_noise(topic, item->self, scale) > 0)
            explained[item_change(item) > 0] += fabs(item_change(item));
    }
    double whole = fmax(wholes[BEFORE], wholes[AFTER]);
    for (size_t i = 0; i < topic->items.count && whole > 0; i++) {
        Item *item = &topic->items.at[i];
        double own = fmax(change_beyond_noise(topic, item->self, scale), 0),
               moved =
                   change_beyond_noise(topic, item->total, scale) - explained[item->total[AFTER] > item->total[BEFORE]];
        item->by_total = id <= TOPIC_SLICE && moved > own && topic_weights[id] * moved / whole >= LEAST_EFFECT;
        item->effect = topic_weights[id] * (item->by_total ? moved / whole : own / whole_for(item, whole, run_dur));
    }
}

/* `indexes_plus_1` has the item of each function. */
static void paths_choose(Arena *scratch, Diff *diff, TopicId id, const uint32_t *functions,
                         const uint32_t *indexes_plus_1) {
    Topic *topic = &diff->topics[id];
    uint32_t count = topic->paths.table.count;
    double *below = ARENA_ARRAY(scratch, double, count);
    for (uint32_t path = count; path-- > 0;) {
        double own = (double)topic->self[AFTER].at[path] * topic_factor(diff, topic, AFTER) -
                     (double)topic->self[BEFORE].at[path] * topic_factor(diff, topic, BEFORE);
        if (topic->paths.parent_id[path] != NONE) below[topic->paths.parent_id[path]] += below[path] + own;
        uint32_t index = indexes_plus_1[functions[path]] - 1;
        if (index == NONE) continue;
        Item *item = &topic->items.at[index];
        double change = (item->by_total ? own + below[path] : own) * (item_change(item) < 0 ? -1 : 1);
        if (change > 0 && change >= item->path_change) item->path_change = change, item->path_plus_1 = path + 1;
    }
}

static void items_gather(Diff *diff, TopicId id) {
    Topic *topic = &diff->topics[id];
    Arena *scratch = arena_new(diff->arena);
    uint32_t count = topic->paths.table.count, *firsts = profile_function_ids(scratch, &topic->paths),
             *indexes_plus_1 = ARENA_ARRAY(scratch, uint32_t, count);
    for (int side = BEFORE; side < SIDES; side++) {
        int64_t *totals = ARENA_ARRAY(scratch, int64_t, count);
        profile_add_totals(scratch, &topic->paths, firsts, topic->self[side].at, totals);
        double scale = topic_factor(diff, topic, side);
        for (uint32_t path = 0; path < count; path++) {
            if (id > TOPIC_SLICE && topic->counts[BEFORE].at[path] + topic->counts[AFTER].at[path] == 0)
                continue; /* a caller */
            uint32_t *index_plus_1 = &indexes_plus_1[firsts[path]];
            if (*index_plus_1 == 0) {
                *VEC_ADD(diff->arena, &topic->items) = (Item){topic->paths.function[path], topic->units[side]};
                *index_plus_1 = (uint32_t)topic->items.count;
            }
            Item *item = &topic->items.at[*index_plus_1 - 1];
            item->self[side] += (double)topic->self[side].at[path] * scale;
            item->counts[side] += (double)topic->counts[side].at[path] * scale;
            item->total[side] = (double)totals[firsts[path]] * scale;
        }
    }
    for (size_t i = 0; i < topic->items.count; i++) {
        const Item *item = &topic->items.at[i];
        diff->has_common |= (item->total[BEFORE] > 0 || item->counts[BEFORE] > 0) &&
                            (item->total[AFTER] > 0 || item->counts[AFTER] > 0) &&
                            strings_text(&diff->strings, item->name)[0] != '[';
    }
    double run_dur = fmax((double)diff->durs[BEFORE], (double)diff->durs[AFTER] * diff->scale);
    effects_find(topic, id, diff->scale, id == TOPIC_SLICE ? run_dur : 0);
    paths_choose(scratch, diff, id, firsts, indexes_plus_1);
    arena_free(scratch);
}

static void modules_gather(Diff *diff) {
    Topic *topic = &diff->topics[TOPIC_MODULE];
    for (int side = BEFORE; side < SIDES; side++)
        topic->is_recorded[side] = diff->runs[side].modules.count > 0 && diff_is_alike(diff);
    for (int side = AFTER; side >= BEFORE && topic_is_shared(topic); side--) {
        NameVec modules = diff->runs[side].modules;
        for (size_t i = 0; i < modules.count; i++) {
            if (names_have(diff->runs[!side].modules, modules.at[i])) continue;
            *VEC_ADD(diff->arena, &topic->items) =
                (Item){strings_add_text(&diff->strings, modules.at[i]),
                       UNIT_COUNT,
                       {side == BEFORE, side == AFTER},
                       .effect = topic_weights[TOPIC_MODULE] / (side == AFTER ? 1 : 2)};
        }
    }
}

static void metrics_gather(Diff *diff) {
    Topic *topic = &diff->topics[TOPIC_METRIC];
    for (size_t i = 0; i < diff->runs[BEFORE].readings.count; i++) {
        const MetricValue *before = &diff->runs[BEFORE].readings.at[i],
                          *after = measurement_reading(&diff->runs[AFTER], before->name);
        if (!after || (before->is_silent && after->is_silent)) continue;
        const MetricDecl *decl = metric_decl(before->name);
        Item item = {strings_add_text(&diff->strings, before->name),
                     decl->unit,
                     {before->value, after->value * (decl->adds_up ? diff->scale : 1)}};
        double most = fmax(item.self[BEFORE], item.self[AFTER]);
        if (most > 0)
            item.effect = topic_weights[TOPIC_METRIC] *
                          fmax(fabs(item_change(&item)) - decl->floor - USUAL_DRIFT * most, 0) / most;
        *VEC_ADD(diff->arena, &topic->items) = item;
        topic->is_recorded[BEFORE] = topic->is_recorded[AFTER] = true;
    }
}

static int order_of(double a, double b) { return (a < b) - (a > b); }

static int item_compare(const void *first, const void *second) {
    const Item *a = first, *b = second;
    int order = order_of(fabs(item_change(a)), fabs(item_change(b)));
    if (order == 0)
        order = order_of(fabs(a->total[AFTER] - a->total[BEFORE]), fabs(b->total[AFTER] - b->total[BEFORE]));
    return order ? order : order_of(b->name, a->name);
}

static int item_compare_effects(const void *first, const void *second) {
    const Item *a = first, *b = second;
    return a->effect != b->effect ? order_of(a->effect, b->effect) : order_of(b->name, a->name);
}

/* Profiles that keep no times are scaled by their whole weight. */
static double scale_of(const Diff *diff) {
    const Topic *functions = &diff->topics[TOPIC_FUNCTION];
    double sizes[SIDES] = {(double)diff->durs[BEFORE], (double)diff->durs[AFTER]};
    for (int side = BEFORE; side < SIDES && (diff->durs[BEFORE] == 0 || diff->durs[AFTER] == 0); side++) {
        sizes[side] = 0;
        for (size_t path = 0; path < functions->self[side].count; path++)
            sizes[side] += (double)functions->self[side].at[path] / (double)functions->weight_scales[side];
    }
    return sizes[BEFORE] > 0 && sizes[AFTER] > 0 ? sizes[BEFORE] / sizes[AFTER] : 1;
}

void diff_finish(Diff *diff, bool normalize) {
    Topic *functions = &diff->topics[TOPIC_FUNCTION];
    diff->scale = normalize ? scale_of(diff) : 1;
    for (int side = BEFORE; side < SIDES; side++) /* counts compare with counts that have fractions */
        if (functions->units[side] == UNIT_COUNT && functions->units[!side] == UNIT_RATE)
            functions->units[side] = UNIT_RATE;
    if (functions->is_recorded[BEFORE] != functions->is_recorded[AFTER])
        diff->problem = "only one of them has such samples";
    else if (topic_is_shared(functions) && (functions->units[BEFORE] != functions->units[AFTER] ||
                                            strcmp(functions->kinds[BEFORE], functions->kinds[AFTER]) != 0))
        diff->problem = "their samples measure different things";
    if (diff->problem) functions->is_recorded[AFTER] = false;
    for (TopicId id = 0; id < TOPIC_MODULE; id++)
        if (topic_is_shared(&diff->topics[id])) items_gather(diff, id);
    modules_gather(diff);
    metrics_gather(diff);
    for (TopicId id = 0; id < TOPIC_COUNT; id++) {
        Topic *topic = &diff->topics[id];
        if (topic->items.count > 0)
            qsort(topic->items.at, topic->items.count, sizeof(Item),
                  id >= TOPIC_MODULE ? item_compare_effects : item_compare);
    }
}
