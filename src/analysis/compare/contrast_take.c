/* From one trace's tables to amounts on named paths. */
#include "analysis/compare/contrast.h"
#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/perf_names.h"
#include "analysis/profile/profile.h"
#include "analysis/profile/sites.h"

typedef struct {
    Contrast *contrast;
    Topic *topic;
    int side;
    const Inquiry *inquiry;
    const StackTable *stacks;
    uint32_t *paths_plus_1; /* by stack */
    IndexVec unmapped;
} Taker;

static Taker taker_new(Contrast *contrast, TopicId topic, int side, const Inquiry *inquiry, const StackTable *stacks,
                       Unit unit) {
    contrast->topics[topic].units[side] = unit;
    return (Taker){contrast, &contrast->topics[topic],
                   side,     inquiry,
                   stacks,   ARENA_ARRAY(inquiry->arena, uint32_t, stacks->table.count)};
}

static uint32_t path_extend(Taker *taker, uint32_t parent, const char *name) {
    Topic *topic = taker->topic;
    Str text = strings_add_text(&taker->contrast->strings, *name ? name : "[no name]");
    uint32_t *path = map_at(&topic->children, parent, text);
    if (*path != NONE) return *path;
    *path = stack_add(&topic->paths);
    topic->paths.parent_id[*path] = parent;
    topic->paths.function[*path] = text;
    for (int side = BEFORE; side < SIDES; side++)
        *VEC_ADD(taker->contrast->arena, &topic->self[side]) = *VEC_ADD(taker->contrast->arena, &topic->counts[side]) =
            0;
    return *path;
}

/* Addresses differ from run to run, so code with no name goes by its module. */
static const char *frame_name(const Taker *taker, uint32_t stack) {
    const Trace *trace = taker->inquiry->trace;
    if (taker->stacks != &trace->stack || site_is_named(trace, stack))
        return trace_text(trace, taker->stacks->function[stack]);
    return trace->stack.module[stack] ? trace_text(trace, trace->stack.module[stack]) : "[unknown]";
}

static uint32_t path_of(Taker *taker, uint32_t stack) {
    for (; stack != NONE && !taker->paths_plus_1[stack]; stack = taker->stacks->parent_id[stack])
        *VEC_ADD(taker->inquiry->arena, &taker->unmapped) = stack;
    uint32_t path = stack == NONE ? NONE : taker->paths_plus_1[stack] - 1;
    while (taker->unmapped.count > 0) {
        stack = taker->unmapped.at[--taker->unmapped.count];
        taker->paths_plus_1[stack] = 1 + (path = path_extend(taker, path, frame_name(taker, stack)));
    }
    return path;
}

static void amount_add(Taker *taker, uint32_t path, int64_t amount, int64_t count) {
    taker->topic->self[taker->side].at[path] += int_or(amount, 0);
    taker->topic->counts[taker->side].at[path] += count;
    taker->topic->is_recorded[taker->side] = true;
}

static void profile_take(Taker *taker, const Profile *profile) {
    for (uint32_t stack = 0; stack < profile->stacks->table.count; stack++)
        if (profile->self[stack] > 0) amount_add(taker, path_of(taker, stack), profile->self[stack], 0);
    if (profile->stackless > 0) amount_add(taker, path_extend(taker, NONE, "[no stack]"), profile->stackless, 0);
}

/* Samples of elapsed time are mostly of threads that wait. Those that only count become times, since two recordings may
 * sample at different rates. */
static void functions_take(Contrast *contrast, int side, Inquiry inquiry, bool weigh_given) {
    Profile profile = profile_in_time(&inquiry);
    if (profile.managed_total > 0 && !weigh_given) {
        inquiry.kind = "managed";
        profile = profile_in_time(&inquiry);
    }
    if (profile.rows == 0) return;
    Taker taker = taker_new(contrast, TOPIC_FUNCTION, side, &inquiry, profile.stacks, profile.unit);
    profile_take(&taker, &profile);
    taker.topic->weight_scales[side] = profile.scale;
    taker.topic->kinds[side] = profile.kind && profile.unit != UNIT_DUR && inquiry.weigh == WEIGH_SAMPLES
                                   ? arena_copy(contrast->arena, perf_name_base(profile.kind))
                                   : "";
    if (inquiry.weigh == WEIGH_BYTES) taker.topic->row_weights[side] = (double)profile.total / (double)profile.rows;
    if (inquiry.weigh == WEIGH_SAMPLES && profile.total > 0)
        taker.topic->row_weights[side] = profile.squares / (double)profile.total / (double)profile.scale;
}

static void slices_take(Contrast *contrast, int side, Inquiry inquiry) {
    inquiry.weigh = WEIGH_SLICES;
    Profile profile = profile_new(&inquiry);
    Taker taker = taker_new(contrast, TOPIC_SLICE, side, &inquiry, profile.stacks, UNIT_DUR);
    for (uint32_t stack = 0; stack < profile.stacks->table.count; stack++)
        amount_add(&taker, path_of(&taker, stack), profile.self[stack], profile.counts[stack]);
}

/* Most rows repeat a few pairs of a stack and a type. */
static void typed_add(Taker *taker, Map *known, uint32_t stack, Str type, int64_t amount) {
    const Trace *trace = taker->inquiry->trace;
    uint32_t *path = map_at(known, type, stack);
    if (*path == NONE) *path = path_extend(taker, path_of(taker, site_of_call(trace, stack)), trace_text(trace, type));
    amount_add(taker, *path, amount, 1);
}

static void runtime_take(Contrast *contrast, int side, const Inquiry *inquiry) {
    const Trace *trace = inquiry->trace;
    Map known = {inquiry->arena};
    Taker taker = taker_new(contrast, TOPIC_ALLOCATION, side, inquiry, &trace->stack, UNIT_BYTES);
    IndexVec rows = allocations_chosen(inquiry);
    double bytes = 0;
    for (size_t i = 0; i < rows.count; i++) {
        typed_add(&taker, &known, trace->allocation.stack_id[rows.at[i]], trace->allocation.type[rows.at[i]],
                  trace->allocation.bytes[rows.at[i]]);
        bytes += (double)int_or(trace->allocation.bytes[rows.at[i]], 0);
    }
    if (rows.count > 0) taker.topic->row_weights[side] = bytes / (double)rows.count;

    map_clear(&known);
    taker = taker_new(contrast, TOPIC_EXCEPTION, side, inquiry, &trace->stack, UNIT_COUNT);
    taker.topic->is_recorded[side] = measurement_reading(&contrast->runs[side], "exceptions");
    taker.topic->row_weights[side] = 1;
    rows = throws_chosen(inquiry);
    for (size_t i = 0; i < rows.count; i++)
        typed_add(&taker, &known, trace->exception.stack_id[rows.at[i]], trace->exception.type[rows.at[i]], 1);

    map_clear(&known);
    taker = taker_new(contrast, TOPIC_METHOD, side, inquiry, &trace->stack, UNIT_DUR);
    rows = compilations_chosen(inquiry);
    const int64_t *self_durs = compilations_self_durs(inquiry, rows);
    for (size_t i = 0; i < rows.count; i++)
        typed_add(&taker, &known, NONE, trace->jit.method[rows.at[i]], self_durs[rows.at[i]]);
}

Contrast *contrast_new(Arena *arena) {
    Contrast *contrast = ARENA_NEW(arena, Contrast);
    contrast->arena = arena;
    strings_init(&contrast->strings, arena);
    for (TopicId id = 0; id < TOPIC_COUNT; id++)
        contrast->topics[id] = (Topic){{{&table_decls[TABLE_STACK], arena}}, {arena}, .weight_scales = {1, 1}};
    return contrast;
}

void contrast_take(Contrast *contrast, int side, const Inquiry *inquiry, bool weigh_given) {
    Inquiry plain = inquiry_new(inquiry->arena, inquiry->trace);
    contrast->runs[side] = measure_run(contrast->arena, inquiry);
    contrast->durs[side] = span_dur(scope_span(inquiry->trace));
    if (inquiry->weigh != WEIGH_SLICES) functions_take(contrast, side, *inquiry, weigh_given);
    plain.category = inquiry->category;
    slices_take(contrast, side, plain);
    runtime_take(contrast, side, &plain);
}
