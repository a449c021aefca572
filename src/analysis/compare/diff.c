/* From amounts on paths to items, and how much each one's change matters. */
#include "analysis/compare/diff.h"

#include <stdlib.h>

#include "analysis/compare/noise.h"
#include "analysis/compare/tolerance.h"
#include "analysis/profile/profile.h"

/* Of its size, what an unchanged item may differ by between two runs, apart from the chance in sampling. A disk or a
 * lock is far less steady than a processor, and a busy machine slows all code alike. */
static const double USUAL_DRIFT = 0.05, DRIFT_OF_WAITS = 1, MOST_COMMON_DRIFT = 0.25;

/* What a change of the whole of a topic counts for. A slice holds the functions that explain it; a throw, a
 * compilation or a module costs little; a wait may be for code that changed; a metric only sums up other changes. */
static const double topic_weights[TOPIC_COUNT] = {1, 0.5, 1, 1, 0.5, 0.05, 0.5, 0.12, 0.1};

/* How far the rest of the functions moved, if that was in the same direction. Where there is next to no rest, that
 * cannot be seen, and a time is given the benefit of some doubt. */
static double common_drift(const Topic *topic, const double *amounts) {
    const double unseen_drift = 0.1;
    double rests[SIDES] = {topic->wholes[BEFORE] - amounts[BEFORE], topic->wholes[AFTER] - amounts[AFTER]};
    if (topic_is_filled_by(topic, amounts)) return topic->units[BEFORE] == UNIT_DUR ? unseen_drift : 0;
    if (fmin(rests[BEFORE], rests[AFTER]) <= 0 || (rests[AFTER] > rests[BEFORE]) != (amounts[AFTER] > amounts[BEFORE]))
        return 0;
    return fmin(fmax(rests[BEFORE], rests[AFTER]) / fmin(rests[BEFORE], rests[AFTER]) - 1, MOST_COMMON_DRIFT);
}

/* `amounts` are the item's own, or its totals. */
static NoisyAmount amount_of(const Diff *diff, TopicId id, const Item *item, const double *amounts, size_t tests) {
    const Topic *topic = &diff->topics[id];
    NoisyAmount amount = {.drift = id == TOPIC_WAIT ? DRIFT_OF_WAITS : USUAL_DRIFT,
                          .common_drift = id == TOPIC_FUNCTION ? common_drift(topic, amounts) : 0,
                          .tests = tests};
    for (int side = BEFORE; side < SIDES; side++) {
        double runs = amount.runs[side] = (double)diff->runs[side].count,
               scale = topic_factor(diff, topic, side) * (double)topic->weight_scales[side] * runs,
               squares = item->name < topic->squares[side].count ? topic->squares[side].at[item->name] : 0;
        amount.means[side] = amounts[side];
        amount.spreads[side] = noise_spread(item->self[side], squares * scale * scale, runs);
        amount.sample_weights[side] = topic->row_weights[side] * scale;
    }
    return amount;
}

/* Threads that wait inside slices swell the whole. So a slice that comes often, and has changed by half, is set against
 * the length of the run if that is less. */
static double whole_for(const Item *item, double whole, double run_dur) {
    enum { OFTEN = 10 };
    bool is_sure = fmin(item->counts[BEFORE], item->counts[AFTER]) >= OFTEN &&
                   fmax(item->self[BEFORE], item->self[AFTER]) >= 1.5 * fmin(item->self[BEFORE], item->self[AFTER]);
    return is_sure && run_dur > 0 ? fmin(whole, run_dur) : whole;
}

/* A function under which nearly all runs says nothing of where a small change lies. */
static bool item_is_all(const Topic *topic, const Item *item) {
    return topic->row_weights[BEFORE] > 0 && topic_is_filled_by(topic, item->total) &&
           fabs(item->total[AFTER] - item->total[BEFORE]) <
               (MOST_COMMON_DRIFT + USUAL_DRIFT) * fmin(item->total[BEFORE], item->total[AFTER]);
}

/* A total counts only as far as the changes of all own amounts cannot explain it, or every caller would rank. */
static void effects_find(Diff *diff, TopicId id) {
    const double least_doubtful_effect = 0.03, least_doubtful_change = 0.15, doubtful_share_of_noise = 0.65;
    Topic *topic = &diff->topics[id];
    VEC_EACH(const Item, item, topic->items) {
        for (int side = BEFORE; side < SIDES; side++) topic->wholes[side] += item->self[side];
    }
    double run_dur = fmax((double)diff->means[BEFORE].dur, (double)diff->means[AFTER].dur * diff->scale),
           whole = fmax(fmax(topic->wholes[BEFORE], topic->wholes[AFTER]), id == TOPIC_WAIT ? run_dur : 0),
           explained[2] = {0}; /* falls, and rises */
    size_t tests = 0;
    VEC_EACH(const Item, item, topic->items)
        tests += fmax(item->self[BEFORE], item->self[AFTER]) >= LEAST_EFFECT * whole;
    VEC_EACH(Item, item, topic->items) {
        double change = fabs(item_change(item));
        if (whole == 0 || change < whole_for(item, whole, id == TOPIC_SLICE ? run_dur : 0) * LEAST_EFFECT / 100)
            continue;
        NoisyAmount own = amount_of(diff, id, item, item->self, tests);
        item->effect = topic_weights[id] * noise_excess(&own) / whole_for(item, whole, id == TOPIC_SLICE ? run_dur : 0);
        if (item->effect > 0) explained[item_change(item) > 0] += change;
        item->is_doubtful =
            item->effect == 0 && change >= least_doubtful_effect * whole &&
            change >= (least_doubtful_change + own.common_drift) * fmin(item->self[BEFORE], item->self[AFTER]) &&
            own.sample_weights[BEFORE] > 0 && change >= doubtful_share_of_noise * noise_of_sampling(&own);
    }
    VEC_EACH(Item, item, topic->items) {
        if (id > TOPIC_SLICE || fabs(item->total[AFTER] - item->total[BEFORE]) <= LEAST_EFFECT * whole) continue;
        NoisyAmount total = amount_of(diff, id, item, item->total, tests);
        double moved = noise_excess(&total) - noise_of_sampling(&total) -
                       explained[item->total[AFTER] > item->total[BEFORE]],
               effect = topic_weights[id] * moved / whole;
        if ((item->by_total = effect > item->effect && effect >= LEAST_EFFECT && !item_is_all(topic, item)))
            item->effect = effect;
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
    effects_find(diff, id);
    paths_choose(scratch, diff, id, firsts, indexes_plus_1);
    arena_free(scratch);
}

static void modules_gather(Diff *diff) {
    Topic *topic = &diff->topics[TOPIC_MODULE];
    for (int side = BEFORE; side < SIDES; side++)
        topic->is_recorded[side] = diff->means[side].modules.count > 0 && diff_is_alike(diff);
    for (int side = AFTER; side >= BEFORE && topic_is_shared(topic); side--) {
        NameVec modules = diff->means[side].modules;
        for (size_t i = 0; i < modules.count; i++) {
            if (names_have(diff->means[!side].modules, modules.at[i])) continue;
            *VEC_ADD(diff->arena, &topic->items) =
                (Item){strings_add_text(&diff->strings, modules.at[i]),
                       UNIT_COUNT,
                       {side == BEFORE, side == AFTER},
                       .effect = topic_weights[TOPIC_MODULE] / (side == AFTER ? 1 : 2)};
        }
    }
}

/* A time that is little of the run matters little, however it changed. How often threads switch depends on what else
 * the machine does, so single runs say nothing by it. */
static double metric_effect(const Diff *diff, const MetricDecl *decl, const Item *item) {
    NoisyAmount amount = {.drift = fmax(decl->drift, USUAL_DRIFT), .tests = diff->means[BEFORE].readings.count};
    for (int side = BEFORE; side < SIDES; side++) {
        double squares = 0, scale = side == AFTER && decl->adds_up ? diff->scale : 1;
        VEC_EACH(const Measurement, run, diff->runs[side])
            squares += pow(measurement_reading(run, strings_text(&diff->strings, item->name))->value * scale, 2);
        amount.means[side] = item->self[side];
        amount.runs[side] = (double)diff->runs[side].count;
        amount.spreads[side] = noise_spread(item->self[side], squares, amount.runs[side]);
    }
    double most = fmax(item->self[BEFORE], item->self[AFTER]),
           least_change = decl->unit == UNIT_DUR && decl->adds_up ? LEAST_EFFECT * (double)diff->means[BEFORE].dur : 0;
    if (most <= 0 || fabs(item_change(item)) < least_change ||
        (decl->follows_load && fmin(amount.runs[BEFORE], amount.runs[AFTER]) < LEAST_RUNS))
        return 0;
    return (text_starts_with(decl->name, "request_") ? 1 : topic_weights[TOPIC_METRIC]) *
           fmax(noise_excess(&amount) - decl->floor, 0) / most;
}

static void metrics_gather(Diff *diff) {
    Topic *topic = &diff->topics[TOPIC_METRIC];
    VEC_EACH(const MetricValue, before, diff->means[BEFORE].readings) {
        const MetricValue *after = measurement_reading(&diff->means[AFTER], before->name);
        if (!after || (before->is_silent && after->is_silent) || (before->is_thin && after->is_thin)) continue;
        const MetricDecl *decl = metric_decl(before->name);
        Item item = {strings_add_text(&diff->strings, before->name),
                     decl->unit,
                     {before->value, after->value * (decl->adds_up ? diff->scale : 1)}};
        item.counts[BEFORE] = before->requests, item.counts[AFTER] = after->requests;
        item.effect = metric_effect(diff, decl, &item);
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
    double sizes[SIDES] = {(double)diff->means[BEFORE].dur, (double)diff->means[AFTER].dur};
    for (int side = BEFORE; side < SIDES && (diff->means[BEFORE].dur == 0 || diff->means[AFTER].dur == 0); side++) {
        sizes[side] = 0;
        for (size_t path = 0; path < functions->self[side].count; path++)
            sizes[side] += (double)functions->self[side].at[path] * topic_factor(diff, functions, side);
    }
    return sizes[BEFORE] > 0 && sizes[AFTER] > 0 ? sizes[BEFORE] / sizes[AFTER] : 1;
}

void diff_finish(Diff *diff, bool normalize) {
    Topic *functions = &diff->topics[TOPIC_FUNCTION];
    for (int side = BEFORE; side < SIDES; side++)
        diff->means[side] = measurements_mean(diff->arena, diff->runs[side].at, diff->runs[side].count);
    if (normalize) diff->scale = scale_of(diff);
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
