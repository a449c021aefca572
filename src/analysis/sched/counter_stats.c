#include "analysis/sched/counter_stats.h"

#include "analysis/sched/core_counters.h"
#include "analysis/sched/counter_roles.h"
#include "analysis/tally.h"

enum { L1_MISS_CYCLES = 10, L2_MISS_CYCLES = 35, L3_MISS_CYCLES = 180, TLB_MISS_CYCLES = 30 };

static Value value_known(double real) { return isfinite(real) ? value_real(real) : value_null(); }

static void real_accumulate(double *sum, double amount) {
    if (!isnan(amount)) *sum = isnan(*sum) ? amount : *sum + amount;
}

Sheet *counter_stats_totals(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {{"total", UNIT_RATE},     {"mean", UNIT_RATE}, {"unit"},
                                          {"readings", UNIT_COUNT}, {"scope"},           {"name"}};
    const Trace *trace = inquiry->trace;
    const HwCounterTable *readings = &trace->hw_counter;
    Tally tally = tally_new(inquiry->arena);
    VEC(double) sums = {0};
    for (uint32_t row = 0; row < readings->table.count; row++) {
        if (!scope_meets(&inquiry->scope, readings->ts[row], readings->dur[row]) ||
            (readings->utid[row] != NONE && !scope_has_thread(&inquiry->scope, readings->utid[row])))
            continue;
        /* An amount is cut to the scope, and a level is weighed by its time. */
        int64_t whole_dur = MAX(readings->dur[row], 1),
                dur = MAX(scope_clip(&inquiry->scope, readings->ts[row], whole_dur), 1);
        bool known = !isnan(readings->value[row]);
        const Group *group =
            tally_add(&tally, pair_key(readings->scope[row], readings->name[row]), known ? dur : NULL_INT, row);
        double *sum = VEC_AT(inquiry->arena, &sums, group - tally.groups.at);
        if (known) *sum += readings->value[row] * ((double)dur / (readings->additive[row] ? (double)whole_dur : 1));
    }
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    TALLY_EACH(group, tally) {
        double sum = group->summed ? sums.at[group - tally.groups.at] : NAN;
        bool additive = readings->additive[group->max_row];
        SHEET_ADD(sheet, value_known(additive ? sum : NAN), value_known(additive ? NAN : sum / (double)group->sum),
                  trace_str(trace, readings->unit[group->max_row]), value_int(group->summed),
                  cell_of(trace, TABLE_HW_COUNTER, "scope", group->max_row), trace_str(trace, key_low(group->key)));
    }
    return sheet;
}

typedef struct {
    uint32_t row; /* of `core_counter`: the first that went into it */
    double amounts[ROLE_COUNT];
} Metrics;

typedef enum { BY_NOTHING, BY_THREAD, BY_INTERVAL, BY_THREAD_AND_INTERVAL } Grouping;

typedef struct {
    const CoreCounterTable *shares;
    VEC(Metrics) groups; /* in order of first sight */
} Grouped;

static Grouped metrics_group(const Inquiry *inquiry, Grouping by) {
    const Trace *trace = inquiry->trace;
    const CoreCounterTable *shares = (const CoreCounterTable *)core_counters_tabulate(inquiry);
    Grouped grouped = {shares};
    Roles roles = roles_of(inquiry);
    Map indexes = {.arena = inquiry->arena};
    for (uint32_t row = 0, interval = 0; row < shares->table.count; row++) {
        uint32_t utid = shares->utid[row];
        Role role = role_of(&roles, shares->scope[row], shares->name[row]);
        interval += row > 0 && shares->ts[row] != shares->ts[row - 1];
        bool per_thread = by == BY_THREAD || by == BY_THREAD_AND_INTERVAL;
        if (role == ROLE_COUNT || (per_thread && shares->scope[row] > COUNTED_CPU) ||
            (by == BY_THREAD && utid == NONE) || (role < ROLE_MEMORY_READ && !scope_has_thread(&inquiry->scope, utid)))
            continue;
        uint32_t *index = map_at(&indexes, by >= BY_INTERVAL ? interval : 0,
                                 pair_key(per_thread ? utid : 0, by == BY_THREAD_AND_INTERVAL ? shares->cpu[row] : 0));
        if (*index == NONE) {
            *index = (uint32_t)grouped.groups.count;
            Metrics *metrics = VEC_ADD(inquiry->arena, &grouped.groups);
            metrics->row = row;
            for (size_t i = 0; i < ROLE_COUNT; i++) metrics->amounts[i] = NAN;
        }
        real_accumulate(&grouped.groups.at[*index].amounts[role],
                        shares->value[row] * role_scale(role, trace_text(trace, shares->name[row]),
                                                        trace_text(trace, shares->unit[row])));
    }
    return grouped;
}

static double real_or(double real, double otherwise) { return isnan(real) ? otherwise : real; }

/* What a level served, if that was not counted, is what missed the one before and did not miss it. */
static double served(const double *amounts, Role hits, Role missed_before, Role missed) {
    double rest = amounts[missed_before] - amounts[missed];
    return real_or(amounts[hits], rest < 0 ? 0 : rest);
}

#define COST(amounts, cycles) value_known((cycles) / (amounts)[ROLE_CYCLES])
#define METRIC_CELLS_DECL \
    {"cycles", UNIT_AMOUNT}, {"instructions", UNIT_AMOUNT, SHOW_DETAIL}, {"ipc", UNIT_RATE, .heading = "IPC"}, \
        {"l1_misses", UNIT_AMOUNT, .heading = "L1 miss"}, {"l1_cost", UNIT_SHARE, .heading = "~cost"}, \
        {"l2_misses", UNIT_AMOUNT, .heading = "L2 miss"}, {"l2_cost", UNIT_SHARE, .heading = "~cost"}, \
        {"l3_misses", UNIT_AMOUNT, .heading = "L3 miss"}, {"l3_cost", UNIT_SHARE, .heading = "~cost"}, \
        {"tlb_misses", UNIT_AMOUNT, .heading = "TLB miss"}, { \
        "tlb_cost", UNIT_SHARE, .heading = "~cost" \
    }
#define METRIC_CELLS(a) \
    value_known((a)[ROLE_CYCLES]), value_known((a)[ROLE_INSTRUCTIONS]), COST(a, (a)[ROLE_INSTRUCTIONS]), \
        value_known((a)[ROLE_L1_MISSES]), \
        COST(a, L1_MISS_CYCLES *served(a, ROLE_L2_HITS, ROLE_L1_MISSES, ROLE_L2_MISSES)), \
        value_known((a)[ROLE_L2_MISSES]), \
        COST(a, real_or((a)[ROLE_L2_COST], L2_MISS_CYCLES *served(a, ROLE_L3_HITS, ROLE_L2_MISSES, ROLE_L3_MISSES))), \
        value_known((a)[ROLE_L3_MISSES]), COST(a, real_or((a)[ROLE_L3_COST], L3_MISS_CYCLES *(a)[ROLE_L3_MISSES])), \
        value_known((a)[ROLE_TLB_MISSES]), COST(a, real_or((a)[ROLE_TLB_COST], TLB_MISS_CYCLES *(a)[ROLE_TLB_MISSES]))
#define TRAFFIC_CELLS_DECL \
    {"memory_read_bytes", UNIT_BYTES, .heading = "memory read"}, { \
        "memory_write_bytes", UNIT_BYTES, .heading = "written" \
    }
#define TRAFFIC_CELLS(a) value_rounded((a)[ROLE_MEMORY_READ]), value_rounded((a)[ROLE_MEMORY_WRITTEN])

static Value value_rounded(double real) { return fabs(real) < 9e18 ? value_int(llround(real)) : value_null(); }

static Span span_of(const CoreCounterTable *shares, uint32_t row) {
    return (Span){shares->ts[row], shares->ts[row] + shares->dur[row]};
}

Sheet *counter_stats_summary(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {METRIC_CELLS_DECL, TRAFFIC_CELLS_DECL};
    Grouped grouped = metrics_group(inquiry, BY_NOTHING);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, 1);
    if (grouped.groups.count > 0)
        SHEET_ADD(sheet, METRIC_CELLS(grouped.groups.at->amounts), TRAFFIC_CELLS(grouped.groups.at->amounts));
    return sheet;
}

Sheet *counter_stats_threads(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {NAMED_THREAD_CELLS_DECL, METRIC_CELLS_DECL};
    Grouped grouped = metrics_group(inquiry, BY_THREAD);
    IndexVec order = {0};
    int64_t *cycles = ARENA_ARRAY(inquiry->arena, int64_t, grouped.groups.count);
    for (uint32_t i = 0; i < grouped.groups.count; i++) {
        cycles[i] = value_rounded(grouped.groups.at[i].amounts[ROLE_CYCLES]).integer;
        *VEC_ADD(inquiry->arena, &order) = i;
    }
    rows_sort_descending(inquiry->arena, &order, cycles);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < order.count; i++) {
        const Metrics *metrics = &grouped.groups.at[order.at[i]];
        SHEET_ADD(sheet, NAMED_THREAD_CELLS(inquiry->trace, grouped.shares->utid[metrics->row]),
                  METRIC_CELLS(metrics->amounts));
    }
    return sheet;
}

Sheet *counter_stats_intervals(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {INTERVAL_CELLS_DECL, METRIC_CELLS_DECL, TRAFFIC_CELLS_DECL};
    Grouped grouped = metrics_group(inquiry, BY_INTERVAL);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < grouped.groups.count; i++) {
        const Metrics *metrics = &grouped.groups.at[i];
        SHEET_ADD(sheet, INTERVAL_CELLS(span_of(grouped.shares, metrics->row)), METRIC_CELLS(metrics->amounts),
                  TRAFFIC_CELLS(metrics->amounts));
    }
    return sheet;
}

Sheet *counter_stats_thread_intervals(const Inquiry *inquiry) {
    static const SheetColumn columns[] = {
        INTERVAL_CELLS_DECL, {"cpu", .heading = "core"}, NAMED_THREAD_CELLS_DECL, METRIC_CELLS_DECL};
    Grouped grouped = metrics_group(inquiry, BY_THREAD_AND_INTERVAL);
    Sheet *sheet = SHEET_NEW(inquiry->arena, columns, inquiry->limit);
    for (size_t i = 0; i < grouped.groups.count; i++) {
        const Metrics *metrics = &grouped.groups.at[i];
        uint16_t cpu = grouped.shares->cpu[metrics->row];
        SHEET_ADD(sheet, INTERVAL_CELLS(span_of(grouped.shares, metrics->row)), value_id(cpu == NULL_U16 ? NONE : cpu),
                  NAMED_THREAD_CELLS(inquiry->trace, grouped.shares->utid[metrics->row]),
                  METRIC_CELLS(metrics->amounts));
    }
    return sheet;
}
