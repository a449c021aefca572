/* From one trace's tables to amounts on named paths. */
#include "analysis/compare/diff.h"
#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/heap/heap_stats.h"
#include "analysis/perf_names.h"
#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"

typedef struct {
    Diff *diff;
    Topic *topic;
    int side;
    const AnalysisContext *context;
    const StackTable *stacks;
    uint32_t *paths_plus_1; /* by stack */
    IndexVec unmapped;
    int64_t scale; /* of the amounts that it is given, as `weight_scales` */
} TopicBuilder;

static TopicBuilder taker_new(Diff *diff, TopicId topic, int side, const AnalysisContext *context,
                              const StackTable *stacks, Unit unit) {
    diff->topics[topic].units[side] = unit;
    return (TopicBuilder){diff,      &diff->topics[topic],
                          side,      context,
                          stacks,    ARENA_ARRAY(context->arena, uint32_t, stacks->table.count),
                          .scale = 1};
}

static uint32_t path_extend(TopicBuilder *builder, uint32_t parent, const char *name) {
    Topic *topic = builder->topic;
    Str text = strings_add_text(&builder->diff->strings, *name ? name : "[no name]");
    uint32_t *path = map_at(&topic->children, parent, text);
    if (*path != NONE) return *path;
    *path = stack_add(&topic->paths);
    topic->paths.parent_id[*path] = parent;
    topic->paths.function[*path] = text;
    for (int side = BEFORE; side < SIDES; side++)
        *VEC_ADD(builder->diff->arena, &topic->self[side]) = *VEC_ADD(builder->diff->arena, &topic->counts[side]) = 0;
    return *path;
}

/* Addresses differ from run to run, so code with no name goes by its module. Overloads go by their common name,
 * since each has its parameters only in a run that has sampled another. */
static const char *frame_name(const TopicBuilder *builder, uint32_t stack) {
    const Trace *trace = builder->context->trace;
    const char *function = trace_text(trace, builder->stacks->function[stack]);
    if (builder->stacks != &trace->stack) return function;
    Bytes common = function_without_overload(function);
    if (site_is_named(trace, stack))
        return function[common.size] ? arena_copy(builder->context->arena, common) : function;
    return trace->stack.module[stack] ? trace_text(trace, trace->stack.module[stack]) : "[unknown]";
}

static uint32_t path_of(TopicBuilder *builder, uint32_t stack) {
    for (; stack != NONE && !builder->paths_plus_1[stack]; stack = builder->stacks->parent_id[stack])
        *VEC_ADD(builder->context->arena, &builder->unmapped) = stack;
    uint32_t path = stack == NONE ? NONE : builder->paths_plus_1[stack] - 1;
    while (builder->unmapped.count > 0) {
        stack = builder->unmapped.at[--builder->unmapped.count];
        builder->paths_plus_1[stack] = 1 + (path = path_extend(builder, path, frame_name(builder, stack)));
    }
    return path;
}

static void amount_add(TopicBuilder *builder, uint32_t path, int64_t amount, int64_t count) {
    Topic *topic = builder->topic;
    topic->self[builder->side].at[path] += int_or(amount, 0) * (topic->weight_scales[builder->side] / builder->scale);
    topic->counts[builder->side].at[path] += count;
    topic->is_recorded[builder->side] = true;
    *VEC_AT(builder->diff->arena, &topic->run_amounts, topic->paths.function[path]) +=
        (double)int_or(amount, 0) / (double)builder->scale;
}

/* Runs of one side may keep fractions to different places. */
static void scale_set(TopicBuilder *builder, int64_t scale) {
    int64_t *kept = &builder->topic->weight_scales[builder->side];
    builder->scale = scale;
    if (scale <= *kept) return;
    VEC_EACH(int64_t, amount, builder->topic->self[builder->side]) *amount *= scale / *kept;
    *kept = scale;
}

static void row_weight_set(const TopicBuilder *builder, double weight) {
    double *kept = &builder->topic->row_weights[builder->side];
    *kept = fmax(*kept, weight);
}

static void profile_take(TopicBuilder *builder, const Profile *profile) {
    for (uint32_t stack = 0; stack < profile->stacks->table.count; stack++)
        if (profile->self[stack] > 0) amount_add(builder, path_of(builder, stack), profile->self[stack], 0);
    if (profile->stackless > 0) amount_add(builder, path_extend(builder, NONE, "[no stack]"), profile->stackless, 0);
}

/* Samples of elapsed time are mostly of threads that wait. Those that only count become times, since two recordings may
 * sample at different rates. */
static void functions_take(Diff *diff, int side, const AnalysisContext *context, ProfileParams params,
                           bool weigh_given) {
    Profile profile = profile_in_time(context, params);
    if (profile.managed_total > 0 && !weigh_given) {
        params.kind = "managed";
        profile = profile_in_time(context, params);
    }
    if (profile.rows == 0) return;
    const Topic *topic = &diff->topics[TOPIC_FUNCTION];
    const char *kind = profile.kind && profile.unit != UNIT_DUR && params.weigh == WEIGH_SAMPLES
                           ? arena_copy(diff->arena, perf_name_base(profile.kind))
                           : "";
    if (topic->is_recorded[side] &&
        ((topic->units[side] == UNIT_DUR) != (profile.unit == UNIT_DUR) || strcmp(topic->kinds[side], kind) != 0))
        diff->problem = "the samples of one side's runs measure different things";
    TopicBuilder builder = taker_new(diff, TOPIC_FUNCTION, side, context, profile.stacks, profile.unit);
    scale_set(&builder, profile.scale);
    profile_take(&builder, &profile);
    builder.topic->kinds[side] = kind;
    if (params.weigh == WEIGH_BYTES) row_weight_set(&builder, (double)profile.total / (double)profile.rows);
    if (params.weigh == WEIGH_SAMPLES && profile.total > 0)
        row_weight_set(&builder, profile.squares / (double)profile.total / (double)profile.scale);
}

static void slices_take(Diff *diff, int side, const AnalysisContext *context, const char *category) {
    Profile profile = profile_new(context, (ProfileParams){WEIGH_SLICES, .category = category});
    TopicBuilder builder = taker_new(diff, TOPIC_SLICE, side, context, profile.stacks, UNIT_DUR);
    for (uint32_t stack = 0; stack < profile.stacks->table.count; stack++)
        amount_add(&builder, path_of(&builder, stack), profile.self[stack], profile.counts[stack]);
}

/* Most rows repeat a few pairs of a stack and a type. */
static void typed_add(TopicBuilder *builder, Map *known, uint32_t stack, Str type, int64_t amount) {
    const Trace *trace = builder->context->trace;
    uint32_t *path = map_at(known, type, stack);
    if (*path == NONE)
        *path = path_extend(builder, path_of(builder, site_of_call(trace, stack)), trace_text(trace, type));
    amount_add(builder, *path, amount, 1);
}

static void runtime_take(Diff *diff, int side, const AnalysisContext *context, const Measurement *run) {
    const Trace *trace = context->trace;
    Map known = {context->arena};
    TopicBuilder builder = taker_new(diff, TOPIC_ALLOCATION, side, context, &trace->stack, UNIT_BYTES);
    IndexVec rows = allocations_chosen(context, ALL_ALLOCATIONS);
    double bytes = 0;
    for (size_t i = 0; i < rows.count; i++) {
        typed_add(&builder, &known, trace->allocation.stack_id[rows.at[i]], trace->allocation.type[rows.at[i]],
                  trace->allocation.bytes[rows.at[i]]);
        bytes += (double)int_or(trace->allocation.bytes[rows.at[i]], 0);
    }
    if (rows.count > 0) row_weight_set(&builder, bytes / (double)rows.count);

    map_clear(&known);
    builder = taker_new(diff, TOPIC_EXCEPTION, side, context, &trace->stack, UNIT_COUNT);
    builder.topic->is_recorded[side] |= measurement_reading(run, "exceptions") != NULL;
    builder.topic->row_weights[side] = 1;
    rows = throws_chosen(context, NULL);
    const uint32_t *origins = throw_origins(context);
    for (size_t i = 0; i < rows.count; i++)
        typed_add(&builder, &known, trace->exception.stack_id[origins[rows.at[i]]], trace->exception.type[rows.at[i]],
                  1);

    map_clear(&known);
    builder = taker_new(diff, TOPIC_METHOD, side, context, &trace->stack, UNIT_DUR);
    rows = compilations_chosen(context, ALL_COMPILATIONS);
    const int64_t *self_durs = compilations_self_durs(context, rows);
    for (size_t i = 0; i < rows.count; i++)
        typed_add(&builder, &known, NONE, trace->jit.method[rows.at[i]], self_durs[rows.at[i]]);
}

/* A process stands for its last snapshot. */
static void heap_take(Diff *diff, int side, const AnalysisContext *context) {
    const Trace *trace = context->trace;
    const HeapTypeTable *types = &trace->heap_type;
    const uint32_t *lasts = snapshots_last(context);
    TopicBuilder builder = taker_new(diff, TOPIC_HEAP, side, context, &(StackTable){0}, UNIT_BYTES);
    for (uint32_t row = 0; row < types->table.count; row++)
        if (lasts[trace->heap_snapshot.upid[types->snapshot_id[row]]] == types->snapshot_id[row])
            amount_add(&builder, path_extend(&builder, NONE, trace_text(trace, types->type[row])), types->bytes[row],
                       types->count[row]);
}

static void waits_take(Diff *diff, int side, const AnalysisContext *context, NamedWaitVec waits) {
    TopicBuilder builder = taker_new(diff, TOPIC_WAIT, side, context, &(StackTable){0}, UNIT_DUR);
    builder.topic->is_recorded[side] = true;
    VEC_EACH(const NamedWait, wait, waits) amount_add(&builder, path_extend(&builder, NONE, wait->name), wait->dur, 1);
}

Diff *diff_new(Arena *arena) {
    Diff *diff = ARENA_NEW(arena, Diff);
    diff->arena = arena;
    diff->scale = 1;
    strings_init(&diff->strings, arena);
    for (TopicId id = 0; id < TOPIC_COUNT; id++)
        diff->topics[id] = (Topic){{{&table_decls[TABLE_STACK], arena}}, {arena}, .weight_scales = {1, 1}};
    return diff;
}

void diff_add_run(Diff *diff, int side, const AnalysisContext *context, ProfileParams params, bool weigh_given,
                  const NamedWaitVec *waits) {
    Measurement run = *VEC_ADD(diff->arena, &diff->runs[side]) = measure_run(diff->arena, context);
    if (params.weigh != WEIGH_SLICES) functions_take(diff, side, context, params, weigh_given);
    slices_take(diff, side, context, params.category);
    runtime_take(diff, side, context, &run);
    heap_take(diff, side, context);
    Costs costs = costs_of_requests(diff->arena, context);
    costs_merge(diff->arena, &diff->request_costs[side], &costs);
    if (waits) waits_take(diff, side, context, *waits);
    for (Topic *topic = diff->topics; topic < diff->topics + TOPIC_COUNT; topic++)
        for (size_t name = 0; name < topic->run_amounts.count; name++) {
            *VEC_AT(diff->arena, &topic->squares[side], name) += pow(topic->run_amounts.at[name], 2);
            topic->run_amounts.at[name] = 0;
        }
}
