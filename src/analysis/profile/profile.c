#include "analysis/profile/profile.h"

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/lock_stats.h"
#include "analysis/intervals.h"
#include "analysis/profile/names.h"
#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/slice_choice.h"
#include "analysis/tally.h"
#include "model/value_text.h"

Parts profile_parts(Weigh weigh) {
    static const Parts parts[WEIGH_COUNT] = {PART_SAMPLES, PART_ALLOCATIONS, PART_EXCEPTIONS, PART_CONTENTION,
                                             PART_SLICES};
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

static Profile weigh_samples(const Inquiry *inquiry, const SampleChoice choice) {
    const Trace *trace = inquiry->trace;
    Profile profile = profile_empty(&trace->stack, choice.unit);
    Str managed = strings_find(&trace->strings, bytes_of("managed"));
    profile.kind = choice.kind;
    profile.scale = choice.scale;
    profile.self = ARENA_ARRAY(inquiry->arena, int64_t, trace->stack.table.count);
    profile.counts = ARENA_ARRAY(inquiry->arena, int64_t, trace->stack.table.count);
    if (!choice.kind) profile.managed = ARENA_ARRAY(inquiry->arena, int64_t, trace->stack.table.count);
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
    return profile;
}

Sheet *profile_sample_intervals(const Inquiry *inquiry) {
    const SampleTable *samples = &inquiry->trace->sample;
    const char *kind;
    return intervals_sheet(inquiry, 0, samples_chosen(inquiry, &kind), samples->ts, samples->weight,
                           (SheetColumn){"weight", UNIT_COUNT});
}

/* A slice's stack is its name under those of the slices around it, and its weight is its self time. */
static Profile profile_of_slices(const Inquiry *inquiry) {
    Arena *arena = inquiry->arena, *scratch = arena_new(arena);
    const SliceTable *slices = &inquiry->trace->slice;
    SliceChoice choice = slice_choice_new(inquiry, false);
    const int64_t *self_durs = slices_self_in_scope(inquiry);
    StackTable *stacks = ARENA_NEW(arena, StackTable);
    stacks->table = (Table){&table_decls[TABLE_STACK], arena};
    uint32_t *stack_of = ARENA_ARRAY(scratch, uint32_t, slices->table.count);
    Map children = {.arena = scratch};
    IntVec self = {0}, counts = {0};
    Profile profile = profile_empty(stacks, UNIT_DUR);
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

/* The total self time of the slices, with no stacks. */
static Profile slices_total(const Inquiry *inquiry) {
    SliceChoice choice = slice_choice_new(inquiry, false);
    const int64_t *self_durs = slices_self_in_scope(inquiry);
    Profile profile = profile_empty(NULL, UNIT_DUR);
    EACH_CHOSEN_SLICE(row, choice) { profile.total += int_or(self_durs[row], 0), profile.rows++; }
    profile.count = profile.rows;
    return profile;
}

Weigh profile_usual_weigh(const Inquiry *inquiry) {
    if (inquiry->kind || inquiry->event || sample_kinds(inquiry).count > 0) return WEIGH_SAMPLES;
    SliceChoice choice = slice_choice_new(inquiry, false);
    EACH_CHOSEN_SLICE(row, choice) { return WEIGH_SLICES; }
    return WEIGH_SAMPLES;
}

Profile profile_new(const Inquiry *inquiry) {
    static const Unit units[WEIGH_COUNT] = {UNIT_COUNT, UNIT_BYTES, UNIT_COUNT, UNIT_DUR};
    const Trace *trace = inquiry->trace;
    if (inquiry->weigh == WEIGH_SLICES) return profile_of_slices(inquiry);
    if (inquiry->weigh == WEIGH_SAMPLES) return weigh_samples(inquiry, sample_choice_new(inquiry));
    Profile profile = profile_empty(&trace->stack, units[inquiry->weigh]);
    profile.self = ARENA_ARRAY(inquiry->arena, int64_t, trace->stack.table.count);
    const AllocationTable *allocations = &trace->allocation;
    const ContentionTable *waits = &trace->contention;
    IndexVec rows = inquiry->weigh == WEIGH_BYTES    ? allocations_chosen(inquiry)
                    : inquiry->weigh == WEIGH_THROWS ? throws_chosen(inquiry)
                                                     : lock_waits_chosen(inquiry);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (inquiry->weigh == WEIGH_BYTES)
            profile_add(&profile, allocations->stack_id[row], allocations->bytes[row]);
        else if (inquiry->weigh == WEIGH_THROWS)
            profile_add(&profile, trace->exception.stack_id[row], 1);
        else
            profile_add(&profile, waits->stack_id[row], scope_clip(&inquiry->scope, waits->ts[row], waits->dur[row]));
    }
    if (inquiry->weigh == WEIGH_BYTES && rows.count > 0)
        profile.kind = cell_of(trace, TABLE_ALLOCATION, "kind", rows.at[0]).text;
    arena_release(inquiry->arena, rows.at);
    profile.count = profile.rows;
    /* Parents come first, so a weight moves once. */
    for (uint32_t stack = 0; stack < trace->stack.table.count; stack++) {
        int64_t weight = profile.self[stack];
        profile.self[stack] = 0;
        if (weight) profile.self[site_of_call(trace, stack)] += weight;
    }
    return profile;
}

Profile profile_in_time(const Inquiry *inquiry) {
    Profile profile = profile_new(inquiry);
    if (profile.unit != UNIT_COUNT || profile.dur == NULL_INT) return profile;
    SampleChoice choice = sample_choice_new(inquiry);
    choice.is_by_time = true;
    choice.unit = UNIT_DUR;
    return weigh_samples(inquiry, choice);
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

Family family_of(Arena *arena, const uint32_t *parents, const IndexVec *order, uint32_t count) {
    Family family = {ARENA_ARRAY(arena, uint32_t, (size_t)count + 1), ARENA_ARRAY(arena, uint32_t, count)};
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
    Family family = family_of(arena, parents, NULL, count);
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

static Functions functions_of(const Inquiry *inquiry, const Profile *profile) {
    Arena *arena = inquiry->arena;
    uint32_t count = profile->stacks->table.count, *ids = profile_function_ids(arena, profile->stacks);
    Functions functions = {ARENA_ARRAY(arena, int64_t, count), ARENA_ARRAY(arena, int64_t, count),
                           ARENA_ARRAY(arena, int64_t, count)};
    profile_add_totals(arena, profile->stacks, ids, profile->self, functions.total);
    if (inquiry->weigh == WEIGH_SAMPLES && profile->counts) {
        functions.self_samples = ARENA_ARRAY(arena, int64_t, count);
        functions.total_samples = ARENA_ARRAY(arena, int64_t, count);
        profile_add_totals(arena, profile->stacks, ids, profile->counts, functions.total_samples);
    }
    for (uint32_t stack = 0; stack < count; stack++) {
        if (functions.self_samples) functions.self_samples[ids[stack]] += profile->counts[stack];
        functions.self[ids[stack]] += profile->self[stack];
        if (profile->managed) functions.managed[ids[stack]] += profile->managed[stack];
        if (functions.total[stack] != 0) *VEC_ADD(arena, &functions.order) = stack;
    }
    rows_sort_descending(arena, &functions.order, inquiry->by_total ? functions.self : functions.total);
    rows_sort_descending(arena, &functions.order, inquiry->by_total ? functions.total : functions.self);
    return functions;
}

Sheet *profile_summary(const Inquiry *inquiry) {
    static const char *const weights[WEIGH_COUNT] = {"samples", "bytes", "throws", "locks", "slices"};
    Profile profile = inquiry->weigh == WEIGH_SLICES ? slices_total(inquiry) : profile_new(inquiry);
    const SheetColumn columns[] = {{"weight"},
                                   {"kind"},
                                   {"measures"},
                                   {"count", UNIT_COUNT},
                                   {"total", profile.unit},
                                   {"managed", profile.unit},
                                   {"without_stack", profile.unit},
                                   {"unit"},
                                   {"sampled_dur", UNIT_DUR},
                                   {"count_is_estimated", UNIT_BOOL}};
    static const char *const measures[] = {"elapsed time", "CPU time", "a counter", NULL};
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, 1);
    if (profile.rows > 0)
        SHEET_ADD(sheet, value_text(weights[inquiry->weigh]), value_text(profile.kind),
                  value_text(inquiry->weigh != WEIGH_SAMPLES ? NULL : measures[sample_meaning(profile.kind).measure]),
                  value_int(profile.count), profile_value(&profile, profile.total),
                  value_int(profile.managed ? profile.managed_total : NULL_INT),
                  profile_value(&profile, profile.stackless), value_text(unit_name(profile.unit)),
                  value_int(profile.dur), value_int(profile.count_is_estimated));
    return sheet;
}

/* A .NET function's name says where it is from. */
static bool modules_tell(const Inquiry *inquiry, const StackTable *stacks, IndexVec order) {
    const ProcessTable *processes = &inquiry->trace->process;
    bool differ = false;
    for (size_t i = 1; i < MIN(order.count, inquiry->limit); i++)
        differ |= stacks->module[order.at[i]] != stacks->module[order.at[0]];
    return differ && processes->table.count > 0 && !processes->runtime[0];
}

Sheet *profile_functions(const Inquiry *inquiry) {
    const Trace *trace = inquiry->trace;
    Profile profile = profile_new(inquiry);
    Functions functions = functions_of(inquiry, &profile);
    Show module_show = modules_tell(inquiry, profile.stacks, functions.order) ? SHOW_ALWAYS : SHOW_SEVERAL;
    const SheetColumn columns[] = {{"self", profile.unit},
                                   {"self_share", UNIT_SHARE, .heading = "%"},
                                   {"self_managed", profile.unit, .heading = "managed"},
                                   {"total", profile.unit},
                                   {"total_share", UNIT_SHARE, .heading = "%"},
                                   {"module", UNIT_NONE, module_show},
                                   {"function", UNIT_FUNCTION},
                                   {"self_samples", UNIT_COUNT, SHOW_DETAIL},
                                   {"total_samples", UNIT_COUNT, SHOW_DETAIL}};
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < functions.order.count; i++) {
        uint32_t id = functions.order.at[i];
        SHEET_ADD(sheet, profile_value(&profile, functions.self[id]), value_ratio(functions.self[id], profile.total),
                  value_int(profile.managed ? functions.managed[id] : NULL_INT),
                  profile_value(&profile, functions.total[id]), value_ratio(functions.total[id], profile.total),
                  trace_str(trace, profile.stacks->module[id]), trace_str(trace, profile.stacks->function[id]),
                  value_int(functions.self_samples ? functions.self_samples[id] : NULL_INT),
                  value_int(functions.self_samples ? functions.total_samples[id] : NULL_INT));
    }
    return sheet;
}

static Sheet *self_by(const Inquiry *inquiry, bool by_module) {
    const Trace *trace = inquiry->trace;
    Profile profile = profile_new(inquiry);
    const SheetColumn columns[] = {
        {"self", profile.unit}, {"self_share", UNIT_SHARE, .heading = "%"}, {by_module ? "module" : "name"}};
    int64_t *sums = ARENA_ARRAY(inquiry->arena, int64_t, strings_count(&trace->strings));
    bool *is_listed = ARENA_ARRAY(inquiry->arena, bool, strings_count(&trace->strings));
    IndexVec names = {0};
    for (uint32_t stack = 0; stack < profile.stacks->table.count; stack++) {
        if (!profile.self[stack] || (by_module && inquiry->weigh == WEIGH_SLICES)) continue;
        Str name = by_module                        ? profile.stacks->module[stack]
                   : inquiry->weigh == WEIGH_SLICES ? profile.stacks->function[stack]
                                                    : site_label(trace, stack);
        if (!is_listed[name]) is_listed[name] = true, *VEC_ADD(inquiry->arena, &names) = name;
        sums[name] += profile.self[stack];
    }
    rows_sort_descending(inquiry->arena, &names, sums);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < names.count; i++) {
        Str name = names.at[i];
        if (by_module && !name && names.count == 1) break;
        SHEET_ADD(sheet, profile_value(&profile, sums[name]), value_ratio(sums[name], profile.total),
                  by_module ? trace_str(trace, name)
                            : value_text(function_short_name(inquiry->arena, trace_text(trace, name))));
    }
    return sheet;
}

Sheet *profile_modules(const Inquiry *inquiry) { return self_by(inquiry, true); }

Sheet *profile_leaders(const Inquiry *inquiry) { return self_by(inquiry, false); }

void profile_tabulate(Trace *trace) {
    Inquiry inquiry = inquiry_new(arena_new(trace->arena), trace);
    Profile counts = {&trace->stack, ARENA_ARRAY(inquiry.arena, int64_t, trace->stack.table.count)};
    const SampleTable *samples = &trace->sample;
    for (uint32_t row = 0; row < samples->table.count; row++)
        if (scope_has(&inquiry.scope, samples->utid[row], samples->ts[row]))
            profile_add(&counts, samples->stack_id[row], samples->weight[row] ? sample_count_of(samples, row) : 0);
    Functions functions = functions_of(&inquiry, &counts);
    FunctionSummaryTable *rows = &trace->function_summary;
    for (size_t i = 0; i < functions.order.count; i++) {
        uint32_t id = functions.order.at[i], row = function_summary_add(rows);
        rows->function[row] = trace->stack.function[id];
        rows->module[row] = trace->stack.module[id];
        rows->self_samples[row] = functions.self[id];
        rows->total_samples[row] = functions.total[id];
    }
    arena_free(inquiry.arena);
}
