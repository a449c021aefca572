#include "analysis/sched/counter_stats.h"

#include "analysis/sched/core_counters.h"
#include "analysis/sched/counter_roles.h"
#include "analysis/tally.h"

enum { L1_MISS_CYCLES = 10, L2_MISS_CYCLES = 35, L3_MISS_CYCLES = 180, TLB_MISS_CYCLES = 30 };

static Value value_known(double real) { return isfinite(real) ? value_real(real) : value_null(); }

static void real_accumulate(double *sum, double amount) {
    if (!isnan(amount)) *sum = isnan(*sum) ? amount : *sum + amount;
}

static bool reading_is_in_scope(const AnalysisContext *context, uint32_t row) {
    const HwCounterTable *readings = &context->trace->hw_counter;
    return scope_meets(&context->scope, readings->ts[row], readings->dur[row]) &&
           (readings->utid[row] == NONE || scope_has_thread(&context->scope, readings->utid[row]));
}

int64_t counters_count(const AnalysisContext *context) {
    const HwCounterTable *readings = &context->trace->hw_counter;
    Map seen = {.arena = context->arena};
    for (uint32_t row = 0; row < readings->table.count; row++)
        if (reading_is_in_scope(context, row) && !isnan(readings->value[row]))
            *map_at(&seen, readings->scope[row], readings->name[row]) = row;
    return (int64_t)seen.count;
}

ResultTable *counter_stats_totals(const AnalysisContext *context) {
    static const ResultColumn columns[] = {{"total", UNIT_RATE},     {"mean", UNIT_RATE}, {"unit"},
                                           {"readings", UNIT_COUNT}, {"scope"},           {"name"}};
    const Trace *trace = context->trace;
    const HwCounterTable *readings = &trace->hw_counter;
    Tally tally = tally_new(context->arena);
    VEC(double) sums = {0};
    for (uint32_t row = 0; row < readings->table.count; row++) {
        if (!reading_is_in_scope(context, row)) continue;
        /* An amount is cut to the scope, and a level is weighed by its time. */
        int64_t whole_dur = MAX(readings->dur[row], 1),
                dur = MAX(scope_clip(&context->scope, readings->ts[row], whole_dur), 1);
        bool known = !isnan(readings->value[row]);
        const Group *group =
            tally_add(&tally, pair_key(readings->scope[row], readings->name[row]), known ? dur : NULL_INT, row);
        double *sum = VEC_AT(context->arena, &sums, group - tally.groups.at);
        if (known) *sum += readings->value[row] * ((double)dur / (readings->additive[row] ? (double)whole_dur : 1));
    }
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    TALLY_EACH(group, tally) {
        double sum = group->summed ? sums.at[group - tally.groups.at] : NAN;
        bool additive = readings->additive[group->max_row];
        RESULT_ADD(result, value_known(additive ? sum : NAN), value_known(additive ? NAN : sum / (double)group->sum),
                   trace_str(trace, readings->unit[group->max_row]), value_int(group->summed),
                   CELL(trace, hw_counter, scope, group->max_row), trace_str(trace, key_low(group->key)));
    }
    return result;
}

typedef struct {
    uint32_t row; /* of `core_counter`: the first that went into it */
    double amounts[ROLE_COUNT];
    double paired[ROLE_COUNT], paired_cycles[ROLE_COUNT]; /* where both were observed */
    double per_cycle[ROLE_COUNT];
} RoleSums;

typedef enum { BY_NOTHING, BY_THREAD, BY_INTERVAL, BY_CORE_AND_INTERVAL, BY_THREAD_AND_INTERVAL } Grouping;

typedef struct {
    const CoreCounterTable *shares;
    VEC(RoleSums) groups; /* in order of first sight */
} Grouped;

/* From the first reading to the last. */
static Span readings_span(const Trace *trace) {
    const HwCounterTable *readings = &trace->hw_counter;
    Span span = {readings->table.count ? readings->ts[0] : 0, INT64_MIN};
    for (uint32_t row = 0; row < readings->table.count; row++)
        span.end_ts = MAX(span.end_ts, readings->ts[row] + int_or(readings->dur[row], 0));
    return span;
}

static uint32_t *cell_at(Map *cells, const CoreCounterTable *shares, uint32_t row) {
    return map_at(cells, shares->utid[row], pair_key(shares->place[row], shares->cpu[row]));
}

/* Notes the rows of cycles in the interval that starts with this row, by thread and place. Returns their scope, or
 * `scope` if there are none. */
static uint8_t cycles_index(Map *cells, const Roles *roles, const CoreCounterTable *shares, uint32_t first,
                            uint8_t scope) {
    map_clear(cells);
    for (uint32_t row = first; row < shares->table.count && shares->ts[row] == shares->ts[first]; row++)
        if (role_of(roles, shares->scope[row], shares->name[row]) == ROLE_CYCLES)
            *cell_at(cells, shares, row) = row, scope = shares->scope[row];
    return scope;
}

static RoleSums *sums_at(Arena *arena, Grouped *grouped, uint32_t *index, uint32_t row) {
    if (*index == NONE) {
        *index = (uint32_t)grouped->groups.count;
        RoleSums *sums = VEC_ADD(arena, &grouped->groups);
        *sums = (RoleSums){row};
        for (size_t i = 0; i < ROLE_COUNT; i++) sums->amounts[i] = NAN;
    }
    return &grouped->groups.at[*index];
}

/* Totals do not reach past the readings. A ratio to the cycles is
 * of the places and intervals in which both were observed; for a counter at another scope, of the totals. */
static Grouped metrics_group(const AnalysisContext *context, Grouping by, int64_t interval_ns) {
    const Trace *trace = context->trace;
    const CoreCounterTable *shares = (const CoreCounterTable *)core_counters_tabulate(context, interval_ns);
    Grouped grouped = {shares};
    Roles roles = roles_of(context);
    Map indexes = {.arena = context->arena}, cycle_rows = {.arena = context->arena};
    Span counted = readings_span(trace);
    bool per_thread = by == BY_THREAD || by == BY_THREAD_AND_INTERVAL;
    uint8_t scopes[ROLE_COUNT];
    memset(scopes, NULL_U8, sizeof scopes);
    for (uint32_t row = 0, interval = 0; row < shares->table.count; row++) {
        uint32_t utid = shares->utid[row];
        Role role = role_of(&roles, shares->scope[row], shares->name[row]);
        if (row == 0 || shares->ts[row] != shares->ts[row - 1])
            interval++, scopes[ROLE_CYCLES] = cycles_index(&cycle_rows, &roles, shares, row, scopes[ROLE_CYCLES]);
        if (role == ROLE_COUNT || ((per_thread || by > BY_INTERVAL) && shares->scope[row] > COUNTED_CPU) ||
            (by == BY_CORE_AND_INTERVAL && shares->cpu[row] == NULL_U16) || (by == BY_THREAD && utid == NONE) ||
            (role < ROLE_MEMORY_READ && !scope_has_thread(&context->scope, utid)))
            continue;
        scopes[role] = shares->scope[row];
        uint64_t key = pair_key(per_thread ? utid : 0, by > BY_INTERVAL ? shares->cpu[row] : 0);
        RoleSums *sums =
            sums_at(context->arena, &grouped, map_at(&indexes, by >= BY_INTERVAL ? interval : 0, key), row);
        bool scaled_up = by < BY_INTERVAL && shares->scope[row] != COUNTED_THREAD && shares->coverage[row] > 0;
        double weight =
            scaled_up ? (double)span_overlap(counted, shares->ts[row], shares->dur[row]) / (double)shares->dur[row] : 1;
        double amount = shares->value[row] * weight *
                        role_scale(role, trace_text(trace, shares->name[row]), trace_text(trace, shares->unit[row]));
        real_accumulate(&sums->amounts[role], amount);
        uint32_t cycles = *cell_at(&cycle_rows, shares, row);
        if (cycles != NONE) sums->paired[role] += amount, sums->paired_cycles[role] += shares->value[cycles] * weight;
    }
    for (size_t i = 0; i < grouped.groups.count; i++) {
        RoleSums *sums = &grouped.groups.at[i];
        for (Role role = 0; role < ROLE_COUNT; role++)
            sums->per_cycle[role] = scopes[role] == scopes[ROLE_CYCLES]
                                        ? sums->paired[role] / sums->paired_cycles[role]
                                        : sums->amounts[role] / sums->amounts[ROLE_CYCLES];
    }
    return grouped;
}

static double real_or(double real, double otherwise) { return isnan(real) ? otherwise : real; }

/* What a level served, if that was not counted, is what missed the one before and did not miss it. */
static double served(const double *amounts, Role hits, Role missed_before, Role missed) {
    double rest = amounts[missed_before] - amounts[missed];
    return real_or(amounts[hits], rest < 0 ? 0 : rest);
}

static CounterMetrics metrics_of(const RoleSums *sums) {
    const double *n = sums->amounts, *rate = sums->per_cycle;
    return (CounterMetrics){
        n[ROLE_CYCLES],
        n[ROLE_INSTRUCTIONS],
        rate[ROLE_INSTRUCTIONS],
        {n[ROLE_L1_MISSES], n[ROLE_L2_MISSES], n[ROLE_L3_MISSES], n[ROLE_TLB_MISSES]},
        {served(rate, ROLE_L2_HITS, ROLE_L1_MISSES, ROLE_L2_MISSES) * L1_MISS_CYCLES,
         real_or(rate[ROLE_L2_COST], served(rate, ROLE_L3_HITS, ROLE_L2_MISSES, ROLE_L3_MISSES) * L2_MISS_CYCLES),
         real_or(rate[ROLE_L3_COST], rate[ROLE_L3_MISSES] * L3_MISS_CYCLES),
         real_or(rate[ROLE_TLB_COST], rate[ROLE_TLB_MISSES] * TLB_MISS_CYCLES)},
        n[ROLE_MEMORY_READ],
        n[ROLE_MEMORY_WRITTEN]};
}

bool counter_metrics_find(const AnalysisContext *context, CounterMetrics *metrics) {
    Grouped grouped = metrics_group(context, BY_NOTHING, 0);
    if (grouped.groups.count > 0) *metrics = metrics_of(grouped.groups.at);
    return grouped.groups.count > 0;
}

int64_t counters_covered_dur(const AnalysisContext *context) {
    return span_dur(span_clip(readings_span(context->trace), scope_span(context->trace)));
}

#define METRIC_CELLS_DECL \
    {"cycles", UNIT_AMOUNT}, {"instructions", UNIT_AMOUNT, SHOW_DETAIL}, {"ipc", UNIT_RATE, .heading = "IPC"}, \
        {"l1_misses", UNIT_AMOUNT, .heading = "L1 miss"}, {"l1_cost", UNIT_SHARE, .heading = "~cost"}, \
        {"l2_misses", UNIT_AMOUNT, .heading = "L2 miss"}, {"l2_cost", UNIT_SHARE, .heading = "~cost"}, \
        {"l3_misses", UNIT_AMOUNT, .heading = "L3 miss"}, {"l3_cost", UNIT_SHARE, .heading = "~cost"}, \
        {"tlb_misses", UNIT_AMOUNT, .heading = "TLB miss"}, { \
        "tlb_cost", UNIT_SHARE, .heading = "~cost" \
    }
#define METRIC_CELLS(metrics) \
    value_known((metrics).cycles), value_known((metrics).instructions), value_known((metrics).ipc), \
        MISS_CELLS(metrics, CACHE_L1), MISS_CELLS(metrics, CACHE_L2), MISS_CELLS(metrics, CACHE_L3), \
        MISS_CELLS(metrics, CACHE_TLB)
#define MISS_CELLS(metrics, cache) value_known((metrics).misses[cache]), value_known((metrics).costs[cache])
#define TRAFFIC_CELLS_DECL \
    {"memory_read_bytes", UNIT_BYTES, .heading = "memory read"}, { \
        "memory_write_bytes", UNIT_BYTES, .heading = "written" \
    }
#define TRAFFIC_CELLS(metrics) value_rounded((metrics).read_bytes), value_rounded((metrics).written_bytes)

static Value value_rounded(double real) { return fabs(real) < 9e18 ? value_int(llround(real)) : value_null(); }

static Span span_of(const CoreCounterTable *shares, uint32_t row) {
    return (Span){shares->ts[row], shares->ts[row] + shares->dur[row]};
}

ResultTable *counter_stats_summary(const AnalysisContext *context) {
    static const ResultColumn columns[] = {
        METRIC_CELLS_DECL, TRAFFIC_CELLS_DECL, {"coverage", UNIT_SHARE, SHOW_DETAIL}};
    CounterMetrics metrics;
    ResultTable *result = RESULT_NEW(context->arena, columns, 1);
    if (counter_metrics_find(context, &metrics))
        RESULT_ADD(result, METRIC_CELLS(metrics), TRAFFIC_CELLS(metrics),
                   value_ratio(counters_covered_dur(context), run_dur_of(context, NONE)));
    return result;
}

ResultTable *counter_stats_threads(const AnalysisContext *context) {
    static const ResultColumn columns[] = {NAMED_THREAD_CELLS_DECL, METRIC_CELLS_DECL};
    Grouped grouped = metrics_group(context, BY_THREAD, 0);
    int64_t *cycles = ARENA_ARRAY(context->arena, int64_t, grouped.groups.count);
    for (uint32_t i = 0; i < grouped.groups.count; i++)
        cycles[i] = value_rounded(grouped.groups.at[i].amounts[ROLE_CYCLES]).integer;
    IndexVec order = order_descending(context->arena, cycles, grouped.groups.count);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < order.count; i++) {
        const RoleSums *sums = &grouped.groups.at[order.at[i]];
        CounterMetrics metrics = metrics_of(sums);
        RESULT_ADD(result, NAMED_THREAD_CELLS(context->trace, grouped.shares->utid[sums->row]), METRIC_CELLS(metrics));
    }
    return result;
}

ResultTable *counter_stats_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {INTERVAL_CELLS_DECL, METRIC_CELLS_DECL, TRAFFIC_CELLS_DECL};
    Grouped grouped = metrics_group(context, BY_INTERVAL, interval_ns);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < grouped.groups.count; i++) {
        const RoleSums *sums = &grouped.groups.at[i];
        CounterMetrics metrics = metrics_of(sums);
        RESULT_ADD(result, INTERVAL_CELLS(span_of(grouped.shares, sums->row)), METRIC_CELLS(metrics),
                   TRAFFIC_CELLS(metrics));
    }
    return result;
}

ResultTable *counter_stats_thread_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {
        INTERVAL_CELLS_DECL, {"cpu", .heading = "core"}, NAMED_THREAD_CELLS_DECL, METRIC_CELLS_DECL};
    Grouped grouped = metrics_group(context, BY_THREAD_AND_INTERVAL, interval_ns);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < grouped.groups.count; i++) {
        const RoleSums *sums = &grouped.groups.at[i];
        CounterMetrics metrics = metrics_of(sums);
        uint16_t cpu = grouped.shares->cpu[sums->row];
        RESULT_ADD(result, INTERVAL_CELLS(span_of(grouped.shares, sums->row)), value_id(cpu == NULL_U16 ? NONE : cpu),
                   NAMED_THREAD_CELLS(context->trace, grouped.shares->utid[sums->row]), METRIC_CELLS(metrics));
    }
    return result;
}

ResultTable *counter_stats_core_intervals(const AnalysisContext *context, int64_t interval_ns) {
    static const ResultColumn columns[] = {INTERVAL_CELLS_DECL, {"cpu", .heading = "core"}, METRIC_CELLS_DECL};
    Grouped grouped = metrics_group(context, BY_CORE_AND_INTERVAL, interval_ns);
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    for (size_t i = 0; i < grouped.groups.count; i++) {
        const RoleSums *sums = &grouped.groups.at[i];
        CounterMetrics metrics = metrics_of(sums);
        RESULT_ADD(result, INTERVAL_CELLS(span_of(grouped.shares, sums->row)),
                   value_int(grouped.shares->cpu[sums->row]), METRIC_CELLS(metrics));
    }
    return result;
}
