#include "analysis/profile/profile.h"

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/requests/logical_stacks.h"
#include "analysis/slice_choice.h"
#include "analysis/tally.h"
#include "analysis/value_text.h"
#include "analysis/waits/lock_stats.h"
#include "analysis/waits/wall.h"
#include "model/spans.h"

Parts profile_parts(WeightKind weigh) {
    static const Parts parts[WEIGH_COUNT] = {
        PART(SAMPLES), PART(ALLOCATIONS), PART(EXCEPTIONS), PART(CONTENTION) | PART(WAIT), PART(SLICES), PART(WHY)};
    return parts[weigh];
}

static inline void profile_add(Profile *profile, uint32_t stack, int64_t weight) {
    weight = int_or(weight, 0);
    if (stack == NONE)
        profile->stackless += weight;
    else
        profile->self[stack] += weight;
    profile->total += weight;
    profile->rows++;
}

static Profile profile_empty(const StackTable *stacks, Unit unit) {
    return (Profile){stacks, .dur = NULL_INT, .scale = 1, .unit = unit};
}

static void lines_merge(Profile *profile) {
    int64_t *const amounts[] = {profile->self, profile->counts, profile->managed};
    for (uint32_t stack = 0; stack < profile->stacks->table.count; stack++) {
        uint32_t merged = stack_merged(profile->stacks, stack);
        for (size_t i = 0; merged != stack && i < COUNT_OF(amounts); i++)
            if (amounts[i]) amounts[i][merged] += amounts[i][stack], amounts[i][stack] = 0;
    }
}

static Profile weigh_samples(const AnalysisContext *context, const SampleChoice choice, bool keeps_lines) {
    const Trace *trace = context->trace;
    Profile profile = profile_empty(&trace->stack, choice.unit);
    Str managed = strings_find(&trace->strings, bytes_of("managed"));
    profile.kind = choice.kind;
    profile.scale = choice.scale;
    profile.self = ARENA_ARRAY(context->arena, int64_t, trace->stack.table.count);
    profile.counts = ARENA_ARRAY(context->arena, int64_t, trace->stack.table.count);
    if (!choice.kind) profile.managed = ARENA_ARRAY(context->arena, int64_t, trace->stack.table.count);
    EACH_CHOSEN_SAMPLE(row, choice) {
        uint32_t stack = choice.samples.stack_id[row];
        int64_t amount = sample_amount(&choice, row), count = sample_count_of(&choice.samples, row),
                dur = sample_dur(&choice, row);
        bool is_counted = choice.samples.sample_count[row] != NULL_INT;
        profile_add(&profile, stack, amount);
        int_accumulate(&profile.dur, dur);
        profile.count += count;
        profile.count_is_estimated |= !is_counted;
        if (is_counted || dur != NULL_INT)
            profile.squares += (double)amount * (double)(count == 1 ? amount : amount / count);
        *(stack == NONE ? &profile.stackless_count : &profile.counts[stack]) += count;
        if (choice.kind || choice.samples.kind[row] != managed) continue;
        profile.managed_total += amount;
        if (stack != NONE) profile.managed[stack] += amount;
    }
    if (!keeps_lines) lines_merge(&profile);
    return profile;
}

static const void *usual_samples_weigh(const AnalysisContext *context) {
    Profile *profile = ARENA_NEW(context->arena, Profile);
    *profile = weigh_samples(context, sample_choice_new(context, NULL), true);
    return profile;
}

static Profile weigh_usual_samples(const AnalysisContext *context, bool keeps_lines) {
    Profile profile = *(const Profile *)analysis_once(context, PART(SAMPLES), usual_samples_weigh);
    profile.stacks = &context->trace->stack;
    size_t count = profile.stacks->table.count;
    int64_t **const amounts[] = {&profile.self, &profile.counts, &profile.managed};
    for (size_t i = 0; i < COUNT_OF(amounts); i++)
        if (*amounts[i])
            *amounts[i] = memcpy(ARENA_ARRAY(context->arena, int64_t, count), *amounts[i], count * sizeof(int64_t));
    if (!keeps_lines) lines_merge(&profile);
    return profile;
}

ResultTable *profile_sample_intervals(const AnalysisContext *context, ProfileParams params, int64_t interval_ns) {
    const SampleTable *samples = &context->trace->sample;
    return intervals_result(context, interval_ns, 0, samples_chosen(context, profile_sample_kind(params)), samples->ts,
                            samples->weight, (ResultColumn){"weight", UNIT_COUNT});
}

/* A slice's stack is its name under those of the slices around it, and its weight is its self time. */
static Profile profile_of_slices(const AnalysisContext *context, const char *category) {
    Arena *arena = context->arena, *scratch = arena_new(arena);
    const SliceTable *slices = &context->trace->slice;
    SliceChoice choice = slice_choice_new(context, (SliceFilter){.category = category}, false);
    const int64_t *self_durs = slices_self_in_scope(context);
    StackTable *stacks = ARENA_NEW(arena, StackTable);
    stacks->table = (Table){&table_decls[TABLE_STACK], arena};
    uint32_t *stack_of = ARENA_ARRAY(scratch, uint32_t, slices->table.count);
    Map children = {.arena = scratch};
    IntVec self = {0}, counts = {0};
    Profile profile = profile_empty(stacks, UNIT_DUR);
    profile.is_of_slices = true;
    for (uint32_t row = 0; row < slices->table.count; row++) {
        uint32_t parent = stack_of[row] = slices->parent_id[row] == NONE ? NONE : stack_of[slices->parent_id[row]];
        if (!slice_is_chosen(&choice, row)) continue;
        uint32_t *stack = map_at(&children, parent, slices->name[row]);
        if (*stack == NONE) {
            *stack = stack_add(stacks);
            stacks->parent_id[*stack] = parent;
            stacks->function[*stack] = slices->name[row];
            *VEC_ADD(arena, &self) = *VEC_ADD(arena, &counts) = 0;
            profile.self = self.at;
            profile.counts = counts.at;
        }
        profile.counts[*stack]++;
        profile_add(&profile, stack_of[row] = *stack, self_durs[row]);
    }
    arena_free(scratch);
    profile.count = profile.rows;
    return profile;
}

Profile profile_totals(const AnalysisContext *context, ProfileParams params) {
    if (params.weigh != WEIGH_SLICES) return profile_new(context, params);
    SliceChoice choice = slice_choice_new(context, (SliceFilter){.category = params.category}, false);
    const int64_t *self_durs = slices_self_in_scope(context);
    Profile profile = profile_empty(NULL, UNIT_DUR);
    EACH_CHOSEN_SLICE(row, choice) profile.total += int_or(self_durs[row], 0), profile.rows++;
    profile.count = profile.rows;
    return profile;
}

Parts profile_usual_parts(const Trace *trace) { return trace_has_only_spans(trace) ? profile_parts(WEIGH_WALL) : 0; }

WeightKind profile_usual_weigh(const AnalysisContext *context, ProfileParams params) {
    if (profile_sample_kind(params) || sample_kinds(context).count > 0) return WEIGH_SAMPLES;
    SliceChoice choice = slice_choice_new(context, (SliceFilter){.category = params.category}, false);
    bool has_paths = !params.category && trace_has_only_spans(context->trace) && context->trace->span_node.table.count;
    EACH_CHOSEN_SLICE(row, choice) return has_paths ? WEIGH_WALL : WEIGH_SLICES;
    return WEIGH_SAMPLES;
}

static Profile weigh_wall(const AnalysisContext *context, bool keeps_lines) {
    Profile profile = context->scope.names_threads ||
                              (context->trace->request.table.count == 0 && context->trace->span.table.count == 0)
                          ? (Profile){0}
                          : profile_of_requests(context, keeps_lines);
    if (profile.rows > 0) return profile;
    profile = profile_empty(&context->trace->stack, UNIT_DUR);
    profile.self = ARENA_ARRAY(context->arena, int64_t, context->trace->stack.table.count);
    StackTimeVec times = wall_times(context);
    VEC_EACH(const StackTime, time, times) profile_add(&profile, time->stack, time->dur);
    profile.count = profile.rows;
    if (!keeps_lines) lines_merge(&profile);
    return profile;
}

static Profile profile_of_all_frames(const AnalysisContext *context, ProfileParams params) {
    static const Unit units[WEIGH_COUNT] = {UNIT_COUNT, UNIT_BYTES, UNIT_COUNT, UNIT_DUR};
    const Trace *trace = context->trace;
    if (params.weigh == WEIGH_SLICES) return profile_of_slices(context, params.category);
    if (params.weigh == WEIGH_WALL) return weigh_wall(context, params.keeps_lines);
    if (params.weigh == WEIGH_SAMPLES && !profile_sample_kind(params))
        return weigh_usual_samples(context, params.keeps_lines);
    if (params.weigh == WEIGH_SAMPLES)
        return weigh_samples(context, sample_choice_new(context, profile_sample_kind(params)), params.keeps_lines);
    Profile profile = profile_empty(&trace->stack, units[params.weigh]);
    profile.self = ARENA_ARRAY(context->arena, int64_t, trace->stack.table.count);
    const AllocationTable *allocations = &trace->allocation;
    const ContentionTable *waits = params.weigh == WEIGH_LOCKS ? lock_waits_table(context) : NULL;
    IndexVec rows = params.weigh == WEIGH_BYTES
                        ? allocations_chosen(context, (AllocationFilter){params.type, params.kind})
                    : params.weigh == WEIGH_THROWS ? throws_chosen(context, params.type)
                                                   : lock_waits_chosen(context, waits);
    const uint32_t *origins = params.weigh == WEIGH_THROWS ? throw_origins(context) : NULL;
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (params.weigh == WEIGH_BYTES)
            profile_add(&profile, allocations->stack_id[row], allocations->bytes[row]);
        else if (origins)
            profile_add(&profile, trace->exception.stack_id[origins[row]], 1);
        else
            profile_add(&profile, waits->stack_id[row], scope_clip(&context->scope, waits->ts[row], waits->dur[row]));
    }
    if (params.weigh == WEIGH_BYTES && rows.count > 0) profile.kind = CELL(trace, allocation, kind, rows.at[0]).text;
    arena_release(context->arena, rows.at);
    profile.count = profile.rows;
    /* Parents come first, so a weight moves once. */
    for (uint32_t stack = 0; stack < trace->stack.table.count; stack++) {
        int64_t weight = profile.self[stack];
        profile.self[stack] = 0;
        if (weight) profile.self[site_of_call(trace, stack)] += weight;
    }
    if (!params.keeps_lines) lines_merge(&profile);
    return profile;
}

/* Leaves out the frames that `only_own` and `folds_inlined` say. A stack with none left keeps only its innermost. */
static Profile frames_keep(const AnalysisContext *context, Profile all, ProfileParams params) {
    Arena *arena = context->arena;
    const StackTable *from = all.stacks;
    uint32_t count = from->table.count, *kept_nodes = ARENA_ARRAY(arena, uint32_t, count);
    StackTable *stacks = ARENA_NEW(arena, StackTable);
    stacks->table = (Table){&table_decls[TABLE_STACK], arena};
    Profile reduced = all;
    reduced.stacks = stacks;
    const int64_t *const amounts[] = {all.self, all.counts, all.managed};
    int64_t **const kept[] = {&reduced.self, &reduced.counts, &reduced.managed};
    for (size_t i = 0; i < COUNT_OF(kept); i++) *kept[i] = amounts[i] ? ARENA_ARRAY(arena, int64_t, count) : NULL;
    Map nodes = {arena};
    for (uint32_t stack = 0; stack < count; stack++) {
        uint32_t parent = from->parent_id[stack] == NONE ? NONE : kept_nodes[from->parent_id[stack]],
                 node = kept_nodes[stack] = parent;
        bool is_kept = (!params.only_own || from->own[stack] == true) &&
                       !(params.folds_inlined && stack_is_inlined(context->trace, from, stack));
        if (is_kept || (parent == NONE && all.self[stack])) {
            Location place = params.keeps_lines ? stack_location(context->trace, from, stack) : (Location){0};
            uint32_t *line = map_at(&nodes, NONE - 2, pair_key(place.file, place.line));
            uint32_t line_id = *line = MIN(*line, stack),
                     *named = map_at(&nodes, NONE - 3, pair_key(from->function[stack], from->module[stack]));
            uint32_t name_id = *named = MIN(*named, stack), *found = map_at(&nodes, parent, pair_key(name_id, line_id));
            if (*found == NONE) {
                *found = stack_add(stacks);
                stacks->parent_id[*found] = parent;
                stacks->function[*found] = from->function[stack];
                stacks->module[*found] = from->module[stack];
                stacks->location_id[*found] = from->location_id[stack];
            }
            node = *found;
        }
        if (is_kept) kept_nodes[stack] = node;
        for (size_t i = 0; i < COUNT_OF(kept) && node != NONE; i++)
            if (amounts[i]) (*kept[i])[node] += amounts[i][stack];
    }
    return reduced;
}

Profile profile_new(const AnalysisContext *context, ProfileParams params) {
    Profile profile = profile_of_all_frames(context, params);
    return (params.only_own || params.folds_inlined) && params.weigh != WEIGH_SLICES
               ? frames_keep(context, profile, params)
               : profile;
}

Profile profile_in_time(const AnalysisContext *context, ProfileParams params) {
    Profile profile = profile_new(context, params);
    if (profile.unit != UNIT_COUNT || profile.dur == NULL_INT) return profile;
    SampleChoice choice = sample_choice_new(context, profile_sample_kind(params));
    choice.is_by_time = true;
    choice.unit = UNIT_DUR;
    return weigh_samples(context, choice, params.keeps_lines);
}

uint32_t *profile_function_ids(Arena *arena, const StackTable *stacks) {
    uint32_t *ids = ARENA_ARRAY(arena, uint32_t, stacks->table.count);
    Map firsts = {.arena = arena};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        uint32_t *first = map_at(&firsts, stacks->module[stack], stacks->function[stack]);
        ids[stack] = *first = MIN(*first, stack);
    }
    return ids;
}

uint32_t *profile_line_ids(const AnalysisContext *context, const StackTable *stacks) {
    uint32_t *ids = profile_function_ids(context->arena, stacks);
    Map firsts = {.arena = context->arena};
    for (uint32_t stack = 0; stack < stacks->table.count; stack++) {
        Location location = stack_location(context->trace, stacks, stack);
        uint32_t *first = map_at(&firsts, ids[stack], pair_key(location.file, location.line));
        ids[stack] = *first = MIN(*first, stack);
    }
    return ids;
}

TreeLinks family_of(Arena *arena, const uint32_t *parents, const IndexVec *order, uint32_t count) {
    TreeLinks family = {ARENA_ARRAY(arena, uint32_t, (size_t)count + 1), ARENA_ARRAY(arena, uint32_t, count)};
    memset(family.first_child, 0xff, ((size_t)count + 1) * sizeof(uint32_t));
    for (size_t i = order ? order->count : count; i-- > 0;) {
        uint32_t node = order ? order->at[i] : (uint32_t)i, parent = MIN(parents[node], count);
        family.next_sibling[node] = family.first_child[parent];
        family.first_child[parent] = node;
    }
    return family;
}

/* By function number. */
typedef struct {
    int64_t *self, *total, *managed;
    int64_t *self_samples, *total_samples; /* NULL unless the profile is of samples */
    IndexVec order;                        /* of those with any weight */
    bool *is_called;                       /* somewhere, and so not always inlined */
} Functions;

void profile_add_totals(Arena *arena, const StackTable *stacks, const uint32_t *ids, const int64_t *self,
                        int64_t *totals) {
    uint32_t count = stacks->table.count, *on_path = ARENA_ARRAY(arena, uint32_t, count);
    const uint32_t *parents = stacks->parent_id;
    int64_t *subtree = ARENA_ARRAY(arena, int64_t, count);
    for (uint32_t stack = count; stack-- > 0;) {
        subtree[stack] += self[stack];
        if (parents[stack] != NONE) subtree[parents[stack]] += subtree[stack];
    }
    TreeLinks family = family_of(arena, parents, NULL, count);
    for (uint32_t node = family.first_child[count]; node != NONE;) {
        if (on_path[ids[node]]++ == 0) totals[ids[node]] += subtree[node];
        uint32_t next = family.first_child[node];
        for (; next == NONE && node != NONE; node = parents[node]) {
            on_path[ids[node]]--;
            next = family.next_sibling[node];
        }
        node = next;
    }
}

static Functions functions_of(const AnalysisContext *context, const Profile *profile, bool by_total) {
    Arena *arena = context->arena;
    uint32_t count = profile->stacks->table.count, *ids = profile_function_ids(arena, profile->stacks);
    Functions functions = {ARENA_ARRAY(arena, int64_t, count), ARENA_ARRAY(arena, int64_t, count),
                           ARENA_ARRAY(arena, int64_t, count)};
    functions.is_called = ARENA_ARRAY(arena, bool, count);
    profile_add_totals(arena, profile->stacks, ids, profile->self, functions.total);
    if (profile->counts && !profile->is_of_slices) {
        functions.self_samples = ARENA_ARRAY(arena, int64_t, count);
        functions.total_samples = ARENA_ARRAY(arena, int64_t, count);
        profile_add_totals(arena, profile->stacks, ids, profile->counts, functions.total_samples);
    }
    for (uint32_t stack = 0; stack < count; stack++) {
        if (functions.self_samples) functions.self_samples[ids[stack]] += profile->counts[stack];
        functions.self[ids[stack]] += profile->self[stack];
        functions.is_called[ids[stack]] |= !stack_is_inlined(context->trace, profile->stacks, stack);
        if (profile->managed) functions.managed[ids[stack]] += profile->managed[stack];
        if (functions.total[stack] != 0) *VEC_ADD(arena, &functions.order) = stack;
    }
    rows_sort_descending(arena, &functions.order, by_total ? functions.self : functions.total);
    rows_sort_descending(arena, &functions.order, by_total ? functions.total : functions.self);
    return functions;
}

const char *profile_measure_name(const Profile *profile, WeightKind weigh) {
    static const char *const names[] = {"elapsed time", "CPU time", "a counter", NULL};
    return weigh == WEIGH_SAMPLES ? names[sample_meaning(profile->kind).measure] : NULL;
}

ResultTable *profile_summary(const AnalysisContext *context, ProfileParams params) {
    static const char *const weights[WEIGH_COUNT] = {"samples", "bytes", "throws", "locks", "slices", "wall"};
    Profile profile = profile_totals(context, params);
    const ResultColumn columns[] = {{"weight"},
                                    {"kind"},
                                    {"measures"},
                                    {"count", UNIT_COUNT},
                                    {"total", profile.unit},
                                    {"managed", profile.unit},
                                    {"without_stack", profile.unit},
                                    {"unit"},
                                    {"sampled_dur", UNIT_DUR},
                                    {"count_is_estimated", UNIT_BOOL}};
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    if (profile.rows > 0)
        RESULT_ADD(result, value_text(weights[params.weigh]), value_text(profile.kind),
                   value_text(profile_measure_name(&profile, params.weigh)), value_int(profile.count),
                   profile_value(&profile, profile.total),
                   value_int(profile.managed ? profile.managed_total : NULL_INT),
                   profile_value(&profile, profile.stackless), value_text(unit_name(profile.unit)),
                   value_int(profile.dur), value_int(profile.count_is_estimated));
    return result;
}

/* A .NET function's name says where it is from. */
static bool modules_tell(const AnalysisContext *context, const StackTable *stacks, IndexVec order) {
    const ProcessTable *processes = &context->trace->process;
    bool differ = false;
    for (size_t i = 1; i < MIN(order.count, context->limit); i++)
        differ |= stacks->module[order.at[i]] != stacks->module[order.at[0]];
    return differ && processes->table.count > 0 && !processes->runtime[0];
}

/* A name matches as it is stored, or as it was written. */
static void functions_keep_matching(const AnalysisContext *context, const StackTable *stacks, const char *pattern,
                                    IndexVec *ids) {
    if (!pattern) return;
    size_t kept = 0;
    VEC_EACH(const uint32_t, id, *ids) {
        const char *name = trace_text(context->trace, stacks->function[*id]);
        if (pattern_matches(pattern, name) || pattern_matches(pattern, function_as_written(context->arena, name)))
            ids->at[kept++] = *id;
    }
    ids->count = kept;
}

ResultTable *profile_functions(const AnalysisContext *context, ProfileParams params, bool by_total,
                               const char *pattern) {
    const Trace *trace = context->trace;
    Profile profile = profile_new(context, params);
    Functions functions = functions_of(context, &profile, by_total);
    ColumnShow module_show = modules_tell(context, profile.stacks, functions.order) ? SHOW_ALWAYS : SHOW_SEVERAL;
    const ResultColumn columns[] = {{"self", profile.unit},
                                    {"self_share", UNIT_SHARE, .heading = "%"},
                                    {"self_managed", profile.unit, .heading = "managed"},
                                    {"total", profile.unit},
                                    {"total_share", UNIT_SHARE, .heading = "%"},
                                    {"module", UNIT_NONE, module_show},
                                    {"function", UNIT_FUNCTION},
                                    {"self_samples", UNIT_COUNT, SHOW_DETAIL},
                                    {"total_samples", UNIT_COUNT, SHOW_DETAIL},
                                    {"inlined", UNIT_BOOL, SHOW_DETAIL}};
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    functions_keep_matching(context, profile.stacks, pattern, &functions.order);
    for (size_t i = 0; i < functions.order.count; i++) {
        uint32_t id = functions.order.at[i];
        RESULT_ADD(result, profile_value(&profile, functions.self[id]), value_ratio(functions.self[id], profile.total),
                   value_int(profile.managed ? functions.managed[id] : NULL_INT),
                   profile_value(&profile, functions.total[id]), value_ratio(functions.total[id], profile.total),
                   trace_str(trace, profile.stacks->module[id]), trace_str(trace, profile.stacks->function[id]),
                   value_int(functions.self_samples ? functions.self_samples[id] : NULL_INT),
                   value_int(functions.self_samples ? functions.total_samples[id] : NULL_INT),
                   value_int(!functions.is_called[id]));
    }
    return result;
}

static SelfWeightVec self_weights_by(const AnalysisContext *context, const Profile *profile, bool by_module) {
    const Trace *trace = context->trace;
    bool is_of_slices = profile->is_of_slices;
    int64_t *sums = ARENA_ARRAY(context->arena, int64_t, strings_count(&trace->strings));
    bool *is_listed = ARENA_ARRAY(context->arena, bool, strings_count(&trace->strings));
    IndexVec names = {0};
    for (uint32_t stack = 0; stack < profile->stacks->table.count; stack++) {
        if (!profile->self[stack] || (by_module && is_of_slices)) continue;
        Str name = by_module ? profile->stacks->module[stack] : frame_label(trace, profile->stacks, stack);
        if (!is_listed[name]) is_listed[name] = true, *VEC_ADD(context->arena, &names) = name;
        sums[name] += profile->self[stack];
    }
    rows_sort_descending(context->arena, &names, sums);
    SelfWeightVec weights = {0};
    for (size_t i = 0; i < names.count; i++)
        *VEC_ADD(context->arena, &weights) = (SelfWeight){names.at[i], sums[names.at[i]]};
    return weights;
}

SelfWeightVec profile_self_weights(const AnalysisContext *context, const Profile *profile) {
    return self_weights_by(context, profile, false);
}

ResultTable *profile_modules(const AnalysisContext *context, ProfileParams params) {
    Profile profile = profile_new(context, params);
    const ResultColumn columns[] = {{"self", profile.unit}, {"self_share", UNIT_SHARE, .heading = "%"}, {"module"}};
    SelfWeightVec weights = self_weights_by(context, &profile, true);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const SelfWeight, weight, weights) {
        if (weight->name || weights.count > 1)
            RESULT_ADD(result, profile_value(&profile, weight->self), value_ratio(weight->self, profile.total),
                       trace_str(context->trace, weight->name));
    }
    return result;
}

/* Fills `function_summary` from the samples in scope that are chosen by default. */
void profile_tabulate(Trace *trace) {
    AnalysisContext context = context_new(arena_new(trace->arena), trace);
    Profile counts = {&trace->stack, ARENA_ARRAY(context.arena, int64_t, trace->stack.table.count)};
    const SampleTable *samples = &trace->sample;
    const SampleChoice choice = sample_choice_new(&context, NULL);
    EACH_CHOSEN_SAMPLE(row, choice) {
        profile_add(&counts, samples->stack_id[row], samples->weight[row] ? sample_count_of(samples, row) : 0);
    }
    Functions functions = functions_of(&context, &counts, false);
    FunctionSummaryTable *rows = &trace->function_summary;
    for (size_t i = 0; i < functions.order.count; i++) {
        uint32_t id = functions.order.at[i], row = function_summary_add(rows);
        rows->function[row] = trace->stack.function[id];
        rows->module[row] = trace->stack.module[id];
        rows->self_samples[row] = functions.self[id];
        rows->total_samples[row] = functions.total[id];
    }
    arena_free(context.arena);
}
