#include "analysis/compare/metrics.h"

#include <stdlib.h>
#include <strings.h>

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/gc_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/frames/series.h"
#include "analysis/health_text.h"
#include "analysis/profile/samples.h"
#include "analysis/requests/request_stats.h"
#include "analysis/sched/io_stats.h"
#include "analysis/sched/thread_stats.h"
#include "analysis/waits/lock_stats.h"
#include "analysis/waits/wait_stats.h"
#include "base/lines.h"
#include "base/sort.h"
#include "base/units.h"
#include "model/health.h"
#include "model/java.h"
#include "model/threads.h"

/* An allocation tick stands for 100 kB. */
static const MetricDecl decls[] = {{"allocated_bytes", UNIT_BYTES, 250e3, true, COST_ALLOCATION},
                                   {"gc_count", UNIT_COUNT, 1, true, COST_ALLOCATION},
                                   {"gc_pause_dur", UNIT_DUR, 2e6, true, COST_ALLOCATION},
                                   {"gc_max_pause_dur", UNIT_DUR, 5e6, false, COST_ALLOCATION},
                                   {"jit_count", UNIT_COUNT, 5, false, COST_JIT},
                                   {"jit_dur", UNIT_DUR, 10e6, false, COST_JIT},
                                   {"exceptions", UNIT_COUNT, 0, true, COST_THROWS},
                                   {"lock_dur", UNIT_DUR, 5e6, true, COST_LOCKS},
                                   {"socket_dur", UNIT_DUR, 50e6, true, COST_SOCKETS},
                                   {"cpu_dur", UNIT_DUR, 5e6, true, COST_CPU},
                                   {"managed_dur", UNIT_DUR, 20e6, true, COST_CPU},
                                   {"cycles", UNIT_COUNT, 10e6, true, COST_CPU},
                                   {"switches", UNIT_COUNT, 100, true, COST_WAITS, true},
                                   {"page_faults", UNIT_COUNT, 50, true, COST_FAULTS},
                                   {"io_bytes", UNIT_BYTES, 65536, true, COST_IO},
                                   {"frame_p50_dur", UNIT_DUR, 0.1e6, false, COST_FRAMES},
                                   {"frame_p95_dur", UNIT_DUR, 0.2e6, false, COST_FRAMES},
                                   {"frame_p99_dur", UNIT_DUR, 0.5e6, false, COST_FRAMES},
                                   {"request_failure_percent", UNIT_RATE, 0.5, false, COST_THROWS},
                                   {"request_p50_dur", UNIT_DUR, 1e6, false, COST_REQUESTS, .drift = 0.3},
                                   {"request_p95_dur", UNIT_DUR, 15e6, false, COST_REQUESTS, .drift = 0.5},
                                   {"request_p99_dur", UNIT_DUR, 30e6, false, COST_REQUESTS, .drift = 1}};

const MetricDecl *metric_decl(const char *name) {
    for (size_t i = 0; i < COUNT_OF(decls); i++) {
        Bytes rest = bytes_of(name);
        if (bytes_skip(&rest, decls[i].name) &&
            (decls[i].cost == COST_REQUESTS ? bytes_skip(&rest, ":") : rest.size == 0))
            return &decls[i];
    }
    return NULL;
}

const char *metric_route(const char *name) {
    const MetricDecl *decl = metric_decl(name);
    return decl && decl->cost == COST_REQUESTS ? name + strlen(decl->name) + 1 : NULL;
}

typedef struct {
    Arena *arena;
    const AnalysisContext *context;
    Measurement *result;
} MeasurementBuilder;

static void reading_add(MeasurementBuilder builder, const char *name, int64_t value) {
    if (value != NULL_INT) *VEC_ADD(builder.arena, &builder.result->readings) = (MetricValue){name, (double)value};
}

/* These two give NULL_INT for a tally that has nothing to add up. */
static int64_t count_of(Tally tally) { return tally.count > 0 ? tally.count : NULL_INT; }

static int64_t sum_of(Tally tally) {
    int64_t sum = NULL_INT;
    TALLY_EACH(group, tally) int_accumulate(&sum, group->sum);
    return sum;
}

static bool has_runtime(const AnalysisContext *context) {
    const EventTypeTable *types = &context->trace->event_type;
    for (uint32_t upid = 0; upid < context->trace->process.table.count; upid++)
        if (scope_has_process(&context->scope, upid) && process_is_java(context->trace, upid)) return true;
    for (uint32_t type = 0; type < types->table.count; type++)
        if (types->count[type] > 0 && scope_has_source(&context->scope, types->source_id[type]) &&
            pattern_matches("*DotNETRuntime", trace_text(context->trace, types->provider[type])))
            return true;
    return false;
}

static void reading_add_or_zero(MeasurementBuilder builder, const char *name, int64_t value) {
    *VEC_ADD(builder.arena, &builder.result->readings) =
        (MetricValue){name, (double)int_or(value, 0), value == NULL_INT};
}

/* Collections and allocation are switched on together, so either shows that the other's zero is a true one. */
static void runtime_measure(MeasurementBuilder builder) {
    const AnalysisContext *context = builder.context;
    if (!has_runtime(context)) return;
    GcTotalsVec collections = gc_totals(context, OWN_COLLECTIONS);
    Tally compilations = compilations_tally(context, ALL_COMPILATIONS, NULL);
    int64_t bytes = sum_of(allocations_by_process(context, ALL_ALLOCATIONS)), count = 0, pause_dur = 0, max_dur = 0;
    VEC_EACH(const GcTotals, gc, collections) {
        count += gc->count;
        pause_dur += int_or(gc->pause_dur, 0);
        max_dur = MAX(max_dur, percentile_of(gc->pauses, 100));
    }
    reading_add(builder, "allocated_bytes", bytes);
    if (bytes != NULL_INT || count > 0) {
        reading_add(builder, "gc_count", count);
        reading_add(builder, "gc_pause_dur", pause_dur);
        reading_add(builder, "gc_max_pause_dur", max_dur);
    }
    reading_add(builder, "jit_count", count_of(compilations));
    reading_add(builder, "jit_dur", sum_of(compilations));
    reading_add_or_zero(builder, "exceptions", count_of(throws_by_process(context, NULL)));
    reading_add_or_zero(builder, "lock_dur", sum_of(lock_waits_by_process(context)));
}

/* The weight of an event's samples, or the time that they stand for. */
static int64_t samples_weight(const AnalysisContext *context, const char *event, bool as_time) {
    const SampleChoice choice = sample_choice_new(context, event);
    int64_t sum = NULL_INT;
    EACH_CHOSEN_SAMPLE(row, choice) {
        if (!thread_is_idle(context->trace, choice.samples.utid[row]))
            int_accumulate(&sum, as_time ? sample_dur(&choice, row) : choice.samples.weight[row]);
    }
    return sum;
}

static int64_t cpu_dur_of(const AnalysisContext *context) {
    static const char *const events[] = {"cpu-clock", "task-clock", "cpu"};
    const int64_t *durs = thread_stats_cpu_durs(context);
    int64_t dur = NULL_INT;
    for (uint32_t upid = 0; upid < context->trace->process.table.count; upid++)
        if (scope_has_process(&context->scope, upid)) int_accumulate(&dur, durs[upid]);
    for (size_t i = 0; i < COUNT_OF(events) && dur == NULL_INT; i++) dur = samples_weight(context, events[i], true);
    return dur;
}

static int64_t switches_of(const AnalysisContext *context) {
    const ThreadStateTable *states = &context->trace->thread_state;
    int64_t count = 0;
    for (uint32_t row = 0; row < states->table.count; row++)
        count += states->state[row] == STATE_RUNNING && scope_has(&context->scope, states->utid[row], states->ts[row]);
    return states->table.count > 0 ? count : samples_weight(context, "context-switches", false);
}

static int64_t socket_dur_of(const AnalysisContext *context) {
    const WaitSampleTable *waits = &context->trace->wait_sample;
    Callees callees = callees_new(context->arena, context->trace);
    IndexVec rows = socket_waits_chosen(context, &callees);
    int64_t dur = 0;
    VEC_EACH(const uint32_t, row, rows)
        dur = MIN(dur + int_or(scope_clip(&context->scope, waits->ts[*row], waits->dur[*row]), 0), TS_LIMIT);
    return dur;
}

/* Where the trace has such rows at all, none in scope is a true zero. */
static void system_measure(MeasurementBuilder builder) {
    const AnalysisContext *context = builder.context;
    const Trace *trace = context->trace;
    const PageFaultTable *faults = &trace->page_fault;
    if (health_total(trace, &context->scope, HEALTH_PAUSED) > 0)
        return;                 /* its totals would tell how long the windows were */
    if (trace_is_java(trace)) { /* whose sampler finds nothing in a program that only waits */
        reading_add(builder, "cpu_dur", int_or(cpu_dur_of(context), 0));
        reading_add(builder, "socket_dur", socket_dur_of(context));
    } else {
        reading_add(builder, "cpu_dur", cpu_dur_of(context));
    }
    reading_add(builder, "managed_dur", samples_weight(context, "managed", true));
    reading_add(builder, "cycles", samples_weight(context, "cycles", false));
    reading_add(builder, "switches", switches_of(context));
    reading_add(builder, "page_faults",
                faults->table.count > 0 ? faults_tally(context, NULL).count
                                        : samples_weight(context, "page-faults", false));
    if (trace->io.table.count > 0) reading_add(builder, "io_bytes", int_or(io_totals(context, NULL).bytes, 0));
}

static void frames_measure(MeasurementBuilder builder) {
    static const char *const names[] = {"frame_p50_dur", "frame_p95_dur", "frame_p99_dur"};
    static const double percents[] = {50, 95, 99};
    const AnalysisContext *context = builder.context;
    SeriesVec leading = series_leading(context, NULL);
    IntVec durs = {0};
    for (size_t i = 0; i < leading.count; i++)
        for (size_t k = 0; k < leading.at[i].rows.count; k++)
            *VEC_ADD(context->arena, &durs) = context->trace->frame.dur[leading.at[i].rows.at[k]];
    sort_ints(context->arena, durs.at, durs.count);
    for (size_t i = 0; i < COUNT_OF(names) && durs.count > 0; i++)
        reading_add(builder, names[i], sort_percentile(durs.at, durs.count, percents[i]));
}

/* A route is one over all processes, and without its warm-up. */
static void requests_measure(MeasurementBuilder builder) {
    static const struct {
        int percent;
        size_t least_count;
    } percentiles[] = {{50, 10}, {95, 20}, {99, 100}};
    const AnalysisContext *context = builder.context;
    const RequestTable *requests = &context->trace->request;
    RouteVec routes = routes_of(context, DIRECTION_IN);
    Interner names = {context->arena};
    VEC(IntVec) durs = {0};
    int64_t count = 0, failures = 0;
    VEC_EACH(const Route, route, routes) {
        IntVec *own = VEC_AT(context->arena, &durs,
                             intern_add(&names, strings_bytes(&context->trace->strings, requests->name[route->row])));
        VEC_EACH(const uint32_t, row, route->steady) *VEC_ADD(context->arena, own) = requests->dur[*row];
        count += route->count, failures += route->failures;
    }
    MetricValueVec *readings = &builder.result->readings;
    if (count > 0)
        *VEC_ADD(builder.arena, readings) = (MetricValue){"request_failure_percent", 100 * ratio_of(failures, count)};
    for (size_t i = 0; i < durs.count; i++) {
        Text route = {.arena = context->arena};
        text_add_utf8(&route, names.items.at[i]);
        sort_ints(context->arena, durs.at[i].at, durs.at[i].count);
        for (size_t k = 0; k < COUNT_OF(percentiles) && durs.at[i].count > 0; k++)
            *VEC_ADD(builder.arena, readings) = (MetricValue){
                text_format(builder.arena, "request_p%d_dur:%s", percentiles[k].percent, text_string(&route)),
                (double)percentile_of(durs.at[i], percentiles[k].percent),
                .is_thin = durs.at[i].count < percentiles[k].least_count,
                .requests = (double)durs.at[i].count * (100 - percentiles[k].percent) / 100};
    }
}

static int name_compare(const void *a, const void *b) {
    return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static int name_compare_wholly(const void *a, const void *b) {
    int order = name_compare(a, b);
    return order ? order : strcmp(*(const char *const *)a, *(const char *const *)b);
}

void names_settle(NameVec *names) {
    if (names->count == 0) return;
    qsort(names->at, names->count, sizeof *names->at, name_compare_wholly);
    size_t kept = 1;
    for (size_t i = 1; i < names->count; i++)
        if (name_compare(&names->at[i], &names->at[kept - 1]) != 0) names->at[kept++] = names->at[i];
    names->count = kept;
}

bool names_have(NameVec settled, const char *name) {
    return settled.count > 0 && bsearch(&name, settled.at, settled.count, sizeof name, name_compare);
}

/* A JIT makes files that are named for the process, which no two runs share. */
static void modules_measure(MeasurementBuilder builder) {
    static const char of_one_run[] = "jit-*.dump,jitted-*.so,perf-*.map";
    const Trace *trace = builder.context->trace;
    for (uint32_t row = 0; row < trace->module.table.count; row++) {
        Bytes name = strings_bytes(&trace->strings, trace->module.name[row]);
        if (name.size > 0 && scope_has_process(&builder.context->scope, trace->module.upid[row]) &&
            !pattern_matches(of_one_run, trace_text(trace, trace->module.name[row])))
            *VEC_ADD(builder.arena, &builder.result->modules) = arena_copy(builder.arena, name);
    }
    names_settle(&builder.result->modules);
}

static const char *fact_of(Arena *arena, const Trace *trace, const Str *column) {
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        if (*trace_text(trace, column[source]))
            return arena_copy(arena, strings_bytes(&trace->strings, column[source]));
    return "unknown";
}

/* Without the system's version, which changes with each update. */
static void machine_measure(MeasurementBuilder builder) {
    const Trace *trace = builder.context->trace;
    Bytes os = bytes_of(fact_of(builder.arena, trace, trace->source.os));
    builder.result->os = arena_copy(builder.arena, bytes_split(&os, ' '));
    builder.result->arch = fact_of(builder.arena, trace, trace->source.arch);
    if (strcmp(builder.result->arch, "unknown") == 0 && trace->source.pointer_size[0] > 0)
        builder.result->arch = trace->source.pointer_size[0] == 4 ? "32-bit" : "64-bit";
}

static void sources_measure(MeasurementBuilder builder) {
    const Trace *trace = builder.context->trace;
    const SourceTable *sources = &trace->source;
    NameVec formats = {0};
    for (uint32_t source = 0; source < sources->table.count; source++) {
        *VEC_ADD(builder.context->arena, &formats) = trace_text(trace, sources->format[source]);
        builder.result->is_sequence |= source > 0 && sources->recording_id[source] == source &&
                                       sources->format[source] == sources->format[0] &&
                                       !recordings_overlap(trace, 0, source);
    }
    names_settle(&formats);
    Text text = {.arena = builder.arena};
    for (size_t i = 0; i < formats.count; i++) text_addf(&text, "%s%s", i ? " + " : "", formats.at[i]);
    builder.result->formats = text_string(&text);
}

static void losses_measure(MeasurementBuilder builder) {
    const AnalysisContext *context = builder.context;
    Text losses = {.arena = builder.arena};
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++) {
        int64_t count = health_total(context->trace, &context->scope, kind);
        if (count > 0 && (health_decls[kind].severity == SEVERITY_LOSS || kind == HEALTH_LOST_BEFORE_START))
            text_addf(&losses, "%s%s", losses.size ? ", and " : "", health_clause(context->arena, kind, count));
    }
    builder.result->lost_events = health_total(context->trace, &context->scope, HEALTH_EVENTS_LOST);
    builder.result->losses = losses.size ? text_string(&losses) : NULL;
}

Measurement measure_run(Arena *arena, const AnalysisContext *context) {
    AnalysisContext all = context_new(arena_new(context->arena), context->trace);
    Measurement result = {fact_of(arena, context->trace, context->trace->source.path)};
    MeasurementBuilder builder = {arena, &all, &result};
    result.dur = span_dur(scope_span(context->trace));
    machine_measure(builder);
    sources_measure(builder);
    losses_measure(builder);
    runtime_measure(builder);
    system_measure(builder);
    frames_measure(builder);
    requests_measure(builder);
    modules_measure(builder);
    arena_free(all.arena);
    return result;
}

Measurement measurements_mean(Arena *arena, const Measurement *runs, size_t count) {
    Measurement mean = {runs->path, runs->os, runs->arch, .formats = runs->formats};
    for (size_t i = 0; i < count; i++) {
        mean.dur += runs[i].dur / (int64_t)count;
        VEC_EACH(const char *const, module, runs[i].modules) *VEC_ADD(arena, &mean.modules) = *module;
    }
    names_settle(&mean.modules);
    VEC_EACH(const MetricValue, first, runs->readings) {
        MetricValue sum = {first->name, 0, true, .requests = first->requests};
        for (size_t i = 0; i < count; i++) {
            const MetricValue *reading = measurement_reading(&runs[i], first->name);
            sum.value += reading ? reading->value / (double)count : NAN;
            sum.is_silent &= reading && reading->is_silent;
            sum.is_thin |= reading && reading->is_thin;
        }
        if (!isnan(sum.value)) *VEC_ADD(arena, &mean.readings) = sum;
    }
    return mean;
}

const MetricValue *measurement_reading(const Measurement *measurement, const char *name) {
    for (size_t i = 0; i < measurement->readings.count; i++)
        if (strcmp(measurement->readings.at[i].name, name) == 0) return &measurement->readings.at[i];
    return NULL;
}
