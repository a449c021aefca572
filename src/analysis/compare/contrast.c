/* From amounts on paths to items, and how much each one's change matters. */
#include "analysis/compare/contrast.h"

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
static void paths_choose(Arena *scratch, Contrast *contrast, TopicId id, const uint32_t *functions,
                         const uint32_t *indexes_plus_1) {
    Topic *topic = &contrast->topics[id];
    uint32_t count = topic->paths.table.count;
    double *below = ARENA_ARRAY(scratch, double, count);
    for (uint32_t path = count; path-- > 0;) {
        double own = (double)topic->self[AFTER].at[path] * topic_factor(contrast, topic, AFTER) -
                     (double)topic->self[BEFORE].at[path] * topic_factor(contrast, topic, BEFORE);
        if (topic->paths.parent_id[path] != NONE) below[topic->paths.parent_id[path]] += below[path] + own;
        uint32_t index = indexes_plus_1[functions[path]] - 1;
        if (index == NONE) continue;
        Item *item = &topic->items.at[index];
        double change = (item->by_total ? own + below[path] : own) * (item_change(item) < 0 ? -1 : 1);
        if (change > 0 && change >= item->path_change) item->path_change = change, item->path_plus_1 = path + 1;
    }
}

static void items_gather(Contrast *contrast, TopicId id) {
    Topic *topic = &contrast->topics[id];
    Arena *scratch = arena_new(contrast->arena);
    uint32_t count = topic->paths.table.count, *firsts = profile_function_ids(scratch, &topic->paths),
             *indexes_plus_1 = ARENA_ARRAY(scratch, uint32_t, count);
    for (int side = BEFORE; side < SIDES; side++) {
        int64_t *totals = ARENA_ARRAY(scratch, int64_t, count);
        profile_add_totals(scratch, &topic->paths, firsts, topic->self[side].at, totals);
        double scale = topic_factor(contrast, topic, side);
        for (uint32_t path = 0; path < count; path++) {
            if (id > TOPIC_SLICE && topic->counts[BEFORE].at[path] + topic->counts[AFTER].at[path] == 0)
                continue; /* a caller */
            uint32_t *index_plus_1 = &indexes_plus_1[firsts[path]];
            if (*index_plus_1 == 0) {
                *VEC_ADD(contrast->arena, &topic->items) = (Item){topic->paths.function[path], topic->units[side]};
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
        contrast->has_common |= (item->total[BEFORE] > 0 || item->counts[BEFORE] > 0) &&
                                (item->total[AFTER] > 0 || item->counts[AFTER] > 0) &&
                                strings_text(&contrast->strings, item->name)[0] != '[';
    }
    double run_dur = fmax((double)contrast->durs[BEFORE], (double)contrast->durs[AFTER] * contrast->scale);
    effects_find(topic, id, contrast->scale, id == TOPIC_SLICE ? run_dur : 0);
    paths_choose(scratch, contrast, id, firsts, indexes_plus_1);
    arena_free(scratch);
}

static void modules_gather(Contrast *contrast) {
    Topic *topic = &contrast->topics[TOPIC_MODULE];
    for (int side = BEFORE; side < SIDES; side++)
        topic->is_recorded[side] = contrast->runs[side].modules.count > 0 && contrast_is_alike(contrast);
    for (int side = AFTER; side >= BEFORE && topic_is_shared(topic); side--) {
        NameVec modules = contrast->runs[side].modules;
        for (size_t i = 0; i < modules.count; i++) {
            if (names_have(contrast->runs[!side].modules, modules.at[i])) continue;
            *VEC_ADD(contrast->arena, &topic->items) =
                (Item){strings_add_text(&contrast->strings, modules.at[i]),
                       UNIT_COUNT,
                       {side == BEFORE, side == AFTER},
                       .effect = topic_weights[TOPIC_MODULE] / (side == AFTER ? 1 : 2)};
        }
    }
}

static void metrics_gather(Contrast *contrast) {
    Topic *topic = &contrast->topics[TOPIC_METRIC];
    for (size_t i = 0; i < contrast->runs[BEFORE].readings.count; i++) {
        const Reading *before = &contrast->runs[BEFORE].readings.at[i],
                      *after = measurement_reading(&contrast->runs[AFTER], before->name);
        if (!after || (before->is_silent && after->is_silent)) continue;
        const MetricDecl *decl = metric_decl(before->name);
        Item item = {strings_add_text(&contrast->strings, before->name),
                     decl->unit,
                     {before->value, after->value * (decl->adds_up ? contrast->scale : 1)}};
        double most = fmax(item.self[BEFORE], item.self[AFTER]);
        if (most > 0)
            item.effect = topic_weights[TOPIC_METRIC] *
                          fmax(fabs(item_change(&item)) - decl->floor - USUAL_DRIFT * most, 0) / most;
        *VEC_ADD(contrast->arena, &topic->items) = item;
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
static double scale_of(const Contrast *contrast) {
    const Topic *functions = &contrast->topics[TOPIC_FUNCTION];
    double sizes[SIDES] = {(double)contrast->durs[BEFORE], (double)contrast->durs[AFTER]};
    for (int side = BEFORE; side < SIDES && (contrast->durs[BEFORE] == 0 || contrast->durs[AFTER] == 0); side++) {
        sizes[side] = 0;
        for (size_t path = 0; path < functions->self[side].count; path++)
            sizes[side] += (double)functions->self[side].at[path] / (double)functions->weight_scales[side];
    }
    return sizes[BEFORE] > 0 && sizes[AFTER] > 0 ? sizes[BEFORE] / sizes[AFTER] : 1;
}

void contrast_settle(Contrast *contrast, bool normalize) {
    Topic *functions = &contrast->topics[TOPIC_FUNCTION];
    contrast->scale = normalize ? scale_of(contrast) : 1;
    for (int side = BEFORE; side < SIDES; side++) /* counts compare with counts that have fractions */
        if (functions->units[side] == UNIT_COUNT && functions->units[!side] == UNIT_RATE)
            functions->units[side] = UNIT_RATE;
    if (functions->is_recorded[BEFORE] != functions->is_recorded[AFTER])
        contrast->problem = "only one of them has such samples";
    else if (topic_is_shared(functions) && (functions->units[BEFORE] != functions->units[AFTER] ||
                                            strcmp(functions->kinds[BEFORE], functions->kinds[AFTER]) != 0))
        contrast->problem = "their samples measure different things";
    if (contrast->problem) functions->is_recorded[AFTER] = false;
    for (TopicId id = 0; id < TOPIC_MODULE; id++)
        if (topic_is_shared(&contrast->topics[id])) items_gather(contrast, id);
    modules_gather(contrast);
    metrics_gather(contrast);
    for (TopicId id = 0; id < TOPIC_COUNT; id++) {
        Topic *topic = &contrast->topics[id];
        if (topic->items.count > 0)
            qsort(topic->items.at, topic->items.count, sizeof(Item),
                  id >= TOPIC_MODULE ? item_compare_effects : item_compare);
    }
}
