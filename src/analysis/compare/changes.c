#include "analysis/compare/changes.h"

#include "analysis/compare/tolerance.h"
#include "analysis/profile/names.h"
#include "analysis/profile/profile.h"
#include "analysis/tally.h"
#include "analysis/value_text.h"
#include "base/sort.h"

static const char *const topic_names[TOPIC_COUNT] = {"function", "slice", "allocation", "heap",  "exception",
                                                     "method",   "wait",  "module",     "metric"};

static const char *name_of(const Diff *diff, Str name) { return strings_text(&diff->strings, name); }

#define CHANGE_CELLS_DECL(before, after, change, share, unit) \
    {before, unit}, {after, unit}, {change, unit, .is_change = true}, { share, UNIT_SHARE, .heading = "%", true }
#define CHANGE_CELLS(amounts, unit) \
    value_in_unit((amounts)[BEFORE], unit), value_in_unit((amounts)[AFTER], unit), \
        value_in_unit((amounts)[AFTER] - (amounts)[BEFORE], unit), \
        value_in_unit(((amounts)[AFTER] - (amounts)[BEFORE]) / (amounts)[BEFORE], UNIT_RATE)

ResultTable *changes_runs(const AnalysisContext *context, const Diff *diff) {
    static const ResultColumn columns[] = {
        {"side"},  {"path"}, {"os"}, {"arch"}, {"dur", UNIT_DUR}, {"scale", UNIT_RATE}, {"lost_events", UNIT_COUNT},
        {"losses"}};
    ResultTable *result = RESULT_NEW(context->arena, columns, SIZE_MAX);
    for (int side = BEFORE; side < SIDES; side++)
        VEC_EACH(const Measurement, run, diff->runs[side]) {
            RESULT_ADD(result, value_text(side == BEFORE ? "before" : "after"), value_text(run->path),
                       value_text(run->os), value_text(run->arch), value_int(run->dur),
                       value_real(side == BEFORE ? 1 : diff->scale), value_int(run->lost_events),
                       value_text(run->losses));
        }
    return result;
}

/* The last few callers from `main` on, outermost first; NULL if there are none. */
static const char *callers_text(Arena *arena, const Diff *diff, TopicId id, const Item *item) {
    enum { MOST_FRAMES = 5 };
    const StackTable *paths = &diff->topics[id].paths;
    uint32_t path = item->path_plus_1 - 1;
    IndexVec frames = {0};
    for (path = path == NONE ? NONE : paths->parent_id[path]; path != NONE && frames.count < MOST_FRAMES;
         path = strcmp(name_of(diff, paths->function[path]), "main") == 0 ? NONE : paths->parent_id[path])
        if (frames.count == 0 || paths->function[frames.at[frames.count - 1]] != paths->function[path])
            *VEC_ADD(arena, &frames) = path;
    Text text = {.arena = arena};
    text_add(&text, path == NONE ? "" : "… > ");
    for (size_t i = frames.count; i-- > 0;)
        text_addf(&text, "%s%s", function_short_name(arena, name_of(diff, paths->function[frames.at[i]])),
                  i ? " > " : "");
    return frames.count ? text_string(&text) : NULL;
}

typedef struct {
    int64_t key;
    TopicId topic;
    const Item *item;
} Change;

typedef VEC(Change) ChangeVec;

static ChangeVec changes_rank(Arena *arena, const Diff *diff) {
    ChangeVec changes = {0};
    for (TopicId id = 0; id < TOPIC_COUNT; id++)
        for (size_t i = 0; i < diff->topics[id].items.count; i++) {
            const Item *item = &diff->topics[id].items.at[i];
            /* What a service's users feel comes first, and of that the greatest change in all requests' time. */
            bool is_of_route = id == TOPIC_METRIC && metric_route(name_of(diff, item->name));
            double rank = is_of_route ? 1e9 + fmin(fabs(item_change(item)) * item->counts[AFTER], 1e18)
                                      : fmin(item->effect, 1) * 1e9;
            if (item->effect >= LEAST_EFFECT) *VEC_ADD(arena, &changes) = (Change){-llround(rank), id, item};
        }
    sort_records(arena, changes.at, changes.count, sizeof(Change));
    return changes;
}

ResultTable *changes_leading(const AnalysisContext *context, const Diff *diff) {
    static const ResultColumn columns[] = {{"unit", UNIT_NONE, SHOW_DETAIL},
                                           CHANGE_CELLS_DECL("before", "after", "change", "change_share", UNIT_OF_ROW),
                                           {"effect", UNIT_SHARE, SHOW_DETAIL},
                                           {"topic"},
                                           {"amount"},
                                           {"name", UNIT_FUNCTION},
                                           {"path", UNIT_NONE, SHOW_DETAIL}};
    ChangeVec changes = changes_rank(context->arena, diff);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < changes.count; i++) {
        const Item *item = changes.at[i].item;
        RESULT_ADD(result, value_text(unit_name(item->unit)), CHANGE_CELLS(item_amounts(item), item->unit),
                   value_real(item->effect), value_text(topic_names[changes.at[i].topic]),
                   value_text(changes.at[i].topic > TOPIC_SLICE ? NULL
                              : item->by_total                  ? "total"
                                                                : "self"),
                   value_text(name_of(diff, item->name)),
                   value_text(callers_text(context->arena, diff, changes.at[i].topic, item)));
    }
    return result;
}

ResultTable *changes_metrics(const AnalysisContext *context, const Diff *diff) {
    static const ResultColumn columns[] = {{"unit", UNIT_NONE, SHOW_DETAIL},
                                           CHANGE_CELLS_DECL("before", "after", "change", "change_share", UNIT_OF_ROW),
                                           {"metric"}};
    const Topic *topic = &diff->topics[TOPIC_METRIC];
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (const Item *item = topic->items.at; item && item < topic->items.at + topic->items.count; item++)
        RESULT_ADD(result, value_text(unit_name(item->unit)), CHANGE_CELLS(item->self, item->unit),
                   value_text(name_of(diff, item->name)));
    return result;
}

static bool item_is_same(const Item *item) {
    return item_change(item) == 0 && item->total[BEFORE] == item->total[AFTER] &&
           item->counts[BEFORE] == item->counts[AFTER];
}

static ResultTable *nested_result(const AnalysisContext *context, const Diff *diff, TopicId id) {
    const Topic *topic = &diff->topics[id];
    Unit unit = topic->units[BEFORE];
    const ResultColumn columns[] = {
        {"unit", UNIT_NONE, SHOW_DETAIL},
        CHANGE_CELLS_DECL("self_before", "self_after", "self_change", "self_change_share", unit),
        {"total_before", unit, SHOW_DETAIL},
        {"total_after", unit, SHOW_DETAIL},
        {"total_change", unit, .is_change = true},
        {"total_change_share", UNIT_SHARE, .heading = "%", true},
        {"count_before", UNIT_COUNT, SHOW_DETAIL},
        {"count_after", UNIT_COUNT, SHOW_DETAIL},
        {id == TOPIC_SLICE ? "name" : "function", UNIT_FUNCTION}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (const Item *item = topic->items.at; item && item < topic->items.at + topic->items.count; item++)
        if (!item_is_same(item))
            RESULT_ADD(result, value_text(unit_name(unit)), CHANGE_CELLS(item->self, unit),
                       CHANGE_CELLS(item->total, unit),
                       value_in_unit(id == TOPIC_SLICE ? item->counts[BEFORE] : NAN, UNIT_COUNT),
                       value_in_unit(id == TOPIC_SLICE ? item->counts[AFTER] : NAN, UNIT_COUNT),
                       value_text(name_of(diff, item->name)));
    return result;
}

ResultTable *changes_functions(const AnalysisContext *context, const Diff *diff) {
    return nested_result(context, diff, TOPIC_FUNCTION);
}
ResultTable *changes_slices(const AnalysisContext *context, const Diff *diff) {
    return nested_result(context, diff, TOPIC_SLICE);
}

static ResultTable *flat_result(const AnalysisContext *context, const Diff *diff, TopicId id, Unit unit,
                                const char *noun) {
    const ResultColumn columns[] = {CHANGE_CELLS_DECL("before", "after", "change", "change_share", unit),
                                    {"count_before", UNIT_COUNT, SHOW_DETAIL},
                                    {"count_after", UNIT_COUNT, SHOW_DETAIL},
                                    {noun, id >= TOPIC_METHOD ? UNIT_FUNCTION : UNIT_NONE}};
    const Topic *topic = &diff->topics[id];
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (const Item *item = topic->items.at; item && item < topic->items.at + topic->items.count; item++)
        if (!item_is_same(item))
            RESULT_ADD(result, CHANGE_CELLS(item->self, unit), value_in_unit(item->counts[BEFORE], UNIT_COUNT),
                       value_in_unit(item->counts[AFTER], UNIT_COUNT), value_text(name_of(diff, item->name)));
    return result;
}

ResultTable *changes_allocations(const AnalysisContext *context, const Diff *diff) {
    return flat_result(context, diff, TOPIC_ALLOCATION, UNIT_BYTES, "type");
}
ResultTable *changes_heap(const AnalysisContext *context, const Diff *diff) {
    return flat_result(context, diff, TOPIC_HEAP, UNIT_BYTES, "type");
}
ResultTable *changes_exceptions(const AnalysisContext *context, const Diff *diff) {
    return flat_result(context, diff, TOPIC_EXCEPTION, UNIT_COUNT, "type");
}
ResultTable *changes_methods(const AnalysisContext *context, const Diff *diff) {
    return flat_result(context, diff, TOPIC_METHOD, UNIT_DUR, "method");
}

ResultTable *changes_waits(const AnalysisContext *context, const Diff *diff) {
    return flat_result(context, diff, TOPIC_WAIT, UNIT_DUR, "function");
}

ResultTable *changes_modules(const AnalysisContext *context, const Diff *diff) {
    static const ResultColumn columns[] = {{"change"}, {"module"}};
    const Topic *topic = &diff->topics[TOPIC_MODULE];
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (const Item *item = topic->items.at; item && item < topic->items.at + topic->items.count; item++)
        RESULT_ADD(result, value_text(item_change(item) > 0 ? "new" : "gone"), value_text(name_of(diff, item->name)));
    return result;
}

/* One module seldom comes alone, and the trace does not say which brought the others. */
static void modules_describe(const Diff *diff, const Item *first, Text *text) {
    enum { MOST_NAMED = 3 };
    const Topic *topic = &diff->topics[TOPIC_MODULE];
    size_t count = 1;
    while (first + count < topic->items.at + topic->items.count && item_change(&first[count]) == item_change(first))
        count++;
    text_addf(text, "The module%s ", plural((int64_t)count));
    for (size_t i = 0; i < MIN(count, (size_t)MOST_NAMED); i++)
        text_addf(text, "%s%s", i == 0 ? "" : i + 1 == count ? " and " : ", ", name_of(diff, first[i].name));
    if (count > MOST_NAMED) text_addf(text, " and %zu more", count - MOST_NAMED);
    text_addf(text, " %s %s loaded", count > 1 ? "are" : "is", item_change(first) > 0 ? "newly" : "no longer");
}

static void change_describe(const Diff *diff, Change change, Text *text) {
    static const char *const subjects[TOPIC_COUNT] = {"The self time of ",
                                                      "The self time of ",
                                                      "Allocation of ",
                                                      "The memory held in ",
                                                      "Throws of ",
                                                      "The time to compile ",
                                                      "The waits of ",
                                                      "",
                                                      ""};
    const Item *item = change.item;
    const char *name = name_of(diff, item->name);
    const double amount = item_change(item), *amounts = item_amounts(item);
    if (change.topic == TOPIC_MODULE) {
        modules_describe(diff, item, text);
        return;
    }
    bool is_typed = change.topic == TOPIC_ALLOCATION || change.topic == TOPIC_HEAP || change.topic == TOPIC_EXCEPTION;
    text_addf(text, "%s%s %s by %s, from %s to %s",
              item->by_total ? (item->unit == UNIT_DUR ? "The total time of " : "The total weight of ")
              : change.topic == TOPIC_FUNCTION && item->unit != UNIT_DUR ? "The own weight of "
                                                                         : subjects[change.topic],
              is_typed || change.topic == TOPIC_METRIC ? name : function_short_name(text->arena, name),
              amount > 0 ? "rose" : "fell", label_in_unit(fabs(amount), item->unit, false).text,
              label_in_unit(amounts[BEFORE], item->unit, false).text,
              label_in_unit(amounts[AFTER], item->unit, false).text);
    if (amounts[BEFORE] > 0) text_addf(text, " (%s)", label_in_unit(amount / amounts[BEFORE], UNIT_SHARE, true).text);
    const char *route = change.topic == TOPIC_METRIC ? metric_route(name) : NULL, *function,
               *blame = route && amount > 0 ? costs_blame(text->arena, &diff->request_costs[BEFORE],
                                                          &diff->request_costs[AFTER], COST_REQUESTS, route, &function)
                                            : NULL;
    if (blame) text_addf(text, ", %s", blame);
    const char *callers = callers_text(text->arena, diff, change.topic, item);
    double share = item->path_change / fabs(amount);
    if (callers && share > 0.5)
        text_addf(text, ", mostly under %s", callers);
    else if (callers)
        text_addf(text, ", on several paths: %s of it under %s", label_share(share).text, callers);
    if (change.topic == TOPIC_FUNCTION && item->unit == UNIT_DUR &&
        topic_is_filled_by(&diff->topics[TOPIC_FUNCTION], amounts) &&
        fabs(amount) < fmin(amounts[BEFORE], amounts[AFTER]) &&
        MIN(diff->runs[BEFORE].count, diff->runs[AFTER].count) < LEAST_RUNS)
        text_add(text,
                 ". That is nearly all the code, so the machine's load may explain it; several runs a side would tell");
}

/* Samples say little of a run that is mostly spent waiting, however few they are. */
static bool doubt_describe(const Diff *diff, Text *text) {
    enum { FEW_SAMPLES = 200 };
    const double least_share_of_run = 0.1;
    const Topic *topic = &diff->topics[TOPIC_FUNCTION];
    if (!topic_is_shared(topic) || topic->row_weights[BEFORE] == 0 || topic->row_weights[AFTER] == 0 ||
        (topic->units[BEFORE] == UNIT_DUR &&
         fmax(topic->wholes[BEFORE], topic->wholes[AFTER]) < least_share_of_run * (double)diff->means[BEFORE].dur))
        return false;
    const Item *doubtful = NULL;
    VEC_EACH(const Item, item, topic->items) {
        if (!doubtful && item->is_doubtful) doubtful = item;
    }
    int64_t counts[SIDES];
    for (int side = BEFORE; side < SIDES; side++)
        counts[side] = llround((doubtful ? doubtful->self : topic->wholes)[side] / topic->row_weights[side] /
                               topic_factor(diff, topic, side) / (double)topic->weight_scales[side]);
    if (!doubtful && MIN(counts[BEFORE], counts[AFTER]) >= FEW_SAMPLES) return false;
    text_addf(
        text,
        "There are too few samples to tell whether %s changed: %s before and %s after. Record for longer, or give several runs a side",
        doubtful ? function_short_name(text->arena, name_of(diff, doubtful->name)) : "anything",
        label_count(counts[BEFORE]).text, label_count(counts[AFTER]).text);
    return true;
}

static void calm_describe(const Diff *diff, Text *text) {
    const double least_share = 0.1;
    const Topic *topic = &diff->topics[TOPIC_FUNCTION];
    double share = topic_is_shared(topic) && topic->units[BEFORE] == UNIT_DUR &&
                           topic->wholes[BEFORE] > (double)diff->means[BEFORE].dur / 2
                       ? topic->wholes[AFTER] / topic->wholes[BEFORE] - 1
                       : 0;
    if (fabs(share) < least_share)
        text_add(text, "Nothing changed by more than noise, or a few percent of the whole");
    else
        text_addf(
            text,
            "Nothing changed by more than the rest did. All code together took %s %s, which the machine's load may explain%s",
            label_share(fabs(share)).text, share > 0 ? "longer" : "less time",
            MIN(diff->runs[BEFORE].count, diff->runs[AFTER].count) < LEAST_RUNS ? "; several runs a side would tell"
                                                                                : "");
}

const char *changes_sentence(const AnalysisContext *context, const Diff *diff) {
    ChangeVec changes = changes_rank(context->arena, diff);
    Text text = {.arena = context->arena};
    bool has_names = false, is_same = true;
    for (TopicId id = 0; id < TOPIC_COUNT; id++) {
        const Topic *topic = &diff->topics[id];
        has_names |= id < TOPIC_WAIT && topic->paths.table.count > 0;
        for (size_t i = 0; i < topic->items.count; i++) is_same &= item_is_same(&topic->items.at[i]);
    }
    if (!diff->has_common && !has_names && diff->topics[TOPIC_METRIC].items.count == 0)
        text_add(
            &text,
            "Neither trace has anything that is compared: functions, slices, types, methods or totals such as CPU time");
    else if (!diff->has_common && (has_names || !topic_is_shared(&diff->topics[TOPIC_METRIC])))
        text_addf(
            &text,
            "The two traces have nothing in common%s: no function, slice, type or method can be compared. Check that they are of one program, recorded in one way",
            topic_is_shared(&diff->topics[TOPIC_METRIC]) ? " but their totals" : "");
    else if (changes.count > 0)
        change_describe(diff, changes.at[0], &text);
    else if (is_same)
        text_add(&text, "Nothing changed");
    else if (!doubt_describe(diff, &text))
        calm_describe(diff, &text);
    text_add_char(&text, '.');
    return text_string(&text);
}

static const Topic *topic_of_stacks(const Diff *diff) {
    return &diff->topics[topic_is_shared(&diff->topics[TOPIC_FUNCTION]) ? TOPIC_FUNCTION : TOPIC_SLICE];
}

ResultTable *changes_tree(const AnalysisContext *context, const Diff *diff, double min_share) {
    const Topic *topic = topic_of_stacks(diff);
    Unit unit = topic->units[BEFORE];
    const ResultColumn columns[] = {{"depth", UNIT_NONE, SHOW_INDENT},
                                    CHANGE_CELLS_DECL("before", "after", "change", "change_share", unit),
                                    {"function", UNIT_FUNCTION}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    uint32_t count = topic_is_shared(topic) ? topic->paths.table.count : 0;
    const uint32_t *parents = topic->paths.parent_id;
    double(*totals)[SIDES] = arena_alloc(context->arena, count + 1, sizeof *totals); /* the last is of all */
    int64_t *sums = ARENA_ARRAY(context->arena, int64_t, count);
    IndexVec order = {0};
    for (uint32_t path = count; path-- > 0;) {
        for (int side = BEFORE; side < SIDES; side++) {
            totals[path][side] += (double)topic->self[side].at[path] * topic_factor(diff, topic, side);
            totals[MIN(parents[path], count)][side] += totals[path][side];
        }
        sums[path] = (int64_t)fmin(totals[path][BEFORE] + totals[path][AFTER], 0x1p62);
        *VEC_ADD(context->arena, &order) = path;
    }
    rows_sort_descending(context->arena, &order, sums);
    TreeLinks family = family_of(context->arena, parents, &order, count);
    double least = fmax(min_share * (totals[count][BEFORE] + totals[count][AFTER]), 1);
    for (uint32_t path = family.first_child[count], depth = 0; path != NONE;) {
        bool is_shown = (double)sums[path] >= least;
        if (is_shown)
            RESULT_ADD(result, value_int(depth), CHANGE_CELLS(totals[path], unit),
                       value_text(name_of(diff, topic->paths.function[path])));
        uint32_t next = is_shown ? family.first_child[path] : NONE;
        depth += next != NONE;
        while (next == NONE && path != NONE && (next = family.next_sibling[path]) == NONE)
            path = parents[path], depth--;
        path = next;
    }
    return result;
}

bool changes_write_folded(const Diff *diff, Text *text) {
    const Topic *topic = topic_of_stacks(diff);
    IndexVec frames = {0};
    for (uint32_t path = 0; path < topic->paths.table.count && topic_is_shared(topic); path++) {
        if (topic->self[BEFORE].at[path] <= 0 && topic->self[AFTER].at[path] <= 0) continue;
        stack_path_of(text->arena, &topic->paths, path, &frames);
        for (size_t i = frames.count; i-- > 0;) {
            folded_name_write(text, strings_bytes(&diff->strings, topic->paths.function[frames.at[i]]));
            text_add_char(text, i ? ';' : ' ');
        }
        for (int side = BEFORE; side < SIDES; side++) {
            double amount = (double)topic->self[side].at[path] * topic_factor(diff, topic, side);
            value_write_number(text, value_in_unit(amount, topic->units[side]));
            text_add_char(text, side == BEFORE ? ' ' : '\n');
        }
    }
    return topic_is_shared(topic);
}
