#include "analysis/compare/metrics.h"

#include <stdlib.h>
#include <strings.h>

#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/gc_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/dotnet/lock_stats.h"
#include "analysis/frames/series.h"
#include "analysis/profile/samples.h"
#include "analysis/sched/io_stats.h"
#include "analysis/sched/thread_stats.h"
#include "base/lines.h"
#include "base/sort.h"
#include "base/units.h"
#include "model/health.h"
#include "model/threads.h"

/* An allocation tick stands for 100 kB. */
static const MetricDecl decls[] = {{"allocated_bytes", UNIT_BYTES, 250e3, true},
                                   {"gc_count", UNIT_COUNT, 1, true},
                                   {"gc_pause_dur", UNIT_DUR, 2e6, true},
                                   {"gc_max_pause_dur", UNIT_DUR, 5e6},
                                   {"jit_count", UNIT_COUNT, 5},
                                   {"jit_dur", UNIT_DUR, 10e6},
                                   {"exceptions", UNIT_COUNT, 0, true},
                                   {"lock_dur", UNIT_DUR, 5e6, true},
                                   {"cpu_dur", UNIT_DUR, 5e6, true},
                                   {"managed_dur", UNIT_DUR, 20e6, true},
                                   {"cycles", UNIT_COUNT, 10e6, true},
                                   {"switches", UNIT_COUNT, 100, true},
                                   {"page_faults", UNIT_COUNT, 50, true},
                                   {"io_bytes", UNIT_BYTES, 65536, true},
                                   {"frame_p50_dur", UNIT_DUR, 0.1e6},
                                   {"frame_p95_dur", UNIT_DUR, 0.2e6},
                                   {"frame_p99_dur", UNIT_DUR, 0.5e6}};

const MetricDecl *metric_decl(const char *name) {
    for (size_t i = 0; i < COUNT_OF(decls); i++)
        if (strcmp(decls[i].name, name) == 0) return &decls[i];
    return NULL;
}

typedef struct {
    Arena *arena;
    const Inquiry *inquiry;
    Measurement *result;
} Gauging;

static void reading_add(Gauging gauging, const char *name, int64_t value) {
    if (value != NULL_INT) *VEC_ADD(gauging.arena, &gauging.result->readings) = (Reading){name, (double)value};
}

static int64_t column_sum(const Sheet *sheet, const char *column) {
    int64_t sum = NULL_INT;
    for (size_t row = 0; row < sheet->row_count; row++) int_accumulate(&sum, sheet_int(sheet, row, column));
    return sum;
}

static bool has_runtime(const Inquiry *inquiry) {
    const EventTypeTable *types = &inquiry->trace->event_type;
    for (uint32_t type = 0; type < types->table.count; type++)
        if (types->count[type] > 0 && scope_has_source(&inquiry->scope, types->source_id[type]) &&
            pattern_matches("*DotNETRuntime", trace_text(inquiry->trace, types->provider[type])))
            return true;
    return false;
}

static void reading_add_or_zero(Gauging gauging, const char *name, int64_t value, bool is_silent) {
    *VEC_ADD(gauging.arena, &gauging.result->readings) =
        (Reading){name, (double)int_or(value, 0), value == NULL_INT && is_silent};
}

/* Collections and allocation are switched on together, so either shows that the other's zero is a true one. */
static void runtime_measure(Gauging gauging) {
    const Inquiry *inquiry = gauging.inquiry;
    if (!has_runtime(inquiry)) return;
    const Sheet *collections = gc_stats_summary(inquiry), *compilations = jit_stats_summary(inquiry);
    int64_t bytes = column_sum(allocation_stats_summary(inquiry), "bytes"), max_dur = NULL_INT;
    for (size_t row = 0; row < collections->row_count; row++)
        max_dur = MAX(max_dur, sheet_int(collections, row, "max_dur"));
    reading_add(gauging, "allocated_bytes", bytes);
    if (bytes != NULL_INT || collections->row_count > 0) {
        reading_add_or_zero(gauging, "gc_count", column_sum(collections, "collections"), false);
        reading_add_or_zero(gauging, "gc_pause_dur", column_sum(collections, "pause_dur"), false);
        reading_add_or_zero(gauging, "gc_max_pause_dur", max_dur, false);
    }
    reading_add(gauging, "jit_count", column_sum(compilations, "compilations"));
    reading_add(gauging, "jit_dur", column_sum(compilations, "self_dur"));
    reading_add_or_zero(gauging, "exceptions", column_sum(exception_stats_summary(inquiry), "throws"), true);
    reading_add_or_zero(gauging, "lock_dur", column_sum(lock_stats_summary(inquiry), "wait_dur"), true);
}

/* The weight of an event's samples, or the time that they stand for. */
static int64_t samples_weight(const Inquiry *whole, const char *event, bool as_time) {
    Inquiry inquiry = *whole;
    inquiry.kind = NULL;
    inquiry.event = event;
    const SampleChoice choice = sample_choice_new(&inquiry);
    int64_t sum = NULL_INT;
    EACH_CHOSEN_SAMPLE(row, choice) {
        if (!thread_is_idle(whole->trace, choice.samples.utid[row]))
            int_accumulate(&sum, as_time ? sample_dur(&choice, row) : choice.samples.weight[row]);
    }
    return sum;
}

static int64_t cpu_dur_of(const Inquiry *inquiry) {
    static const char *const events[] = {"cpu-clock", "task-clock", "cpu"};
    const int64_t *durs = thread_stats_cpu_durs(inquiry);
    int64_t dur = NULL_INT;
    for (uint32_t upid = 0; upid < inquiry->trace->process.table.count; upid++)
        if (scope_has_process(&inquiry->scope, upid)) int_accumulate(&dur, durs[upid]);
    for (size_t i = 0; i < COUNT_OF(events) && dur == NULL_INT; i++) dur = samples_weight(inquiry, events[i], true);
    return dur;
}

static int64_t switches_of(const Inquiry *inquiry) {
    const ThreadStateTable *states = &inquiry->trace->thread_state;
    int64_t count = 0;
    for (uint32_t row = 0; row < states->table.count; row++)
        count += states->state[row] == STATE_RUNNING && scope_has(&inquiry->scope, states->utid[row], states->ts[row]);
    return states->table.count > 0 ? count : samples_weight(inquiry, "context-switches", false);
}

/* Where the trace has such rows at all, none in scope is a true zero. */
static void system_measure(Gauging gauging) {
    const Inquiry *inquiry = gauging.inquiry;
    const Trace *trace = inquiry->trace;
    const PageFaultTable *faults = &trace->page_fault;
    reading_add(gauging, "cpu_dur", cpu_dur_of(inquiry));
    reading_add(gauging, "managed_dur", samples_weight(inquiry, "managed", true));
    reading_add(gauging, "cycles", samples_weight(inquiry, "cycles", false));
    reading_add(gauging, "switches", switches_of(inquiry));
    reading_add(gauging, "page_faults",
                faults->table.count > 0
                    ? (int64_t)rows_in_scope(inquiry, faults->utid, faults->ts, NULL, faults->table.count).count
                    : samples_weight(inquiry, "page-faults", false));
    if (trace->io.table.count > 0)
        reading_add(gauging, "io_bytes", int_or(column_sum(io_stats_summary(inquiry), "bytes"), 0));
}

static void frames_measure(Gauging gauging) {
    static const char *const names[] = {"frame_p50_dur", "frame_p95_dur", "frame_p99_dur"};
    static const double percents[] = {50, 95, 99};
    const Inquiry *inquiry = gauging.inquiry;
    SeriesVec leading = series_leading(inquiry);
    IntVec durs = {0};
    for (size_t i = 0; i < leading.count; i++)
        for (size_t k = 0; k < leading.at[i].rows.count; k++)
            *VEC_ADD(inquiry->arena, &durs) = inquiry->trace->frame.dur[leading.at[i].rows.at[k]];
    sort_ints(inquiry->arena, durs.at, durs.count);
    for (size_t i = 0; i < COUNT_OF(names) && durs.count > 0; i++)
        reading_add(gauging, names[i], sort_percentile(durs.at, durs.count, percents[i]));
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
static void modules_measure(Gauging gauging) {
    static const char of_one_run[] = "jit-*.dump,jitted-*.so,perf-*.map";
    const Trace *trace = gauging.inquiry->trace;
    for (uint32_t row = 0; row < trace->module.table.count; row++) {
        Bytes name = strings_bytes(&trace->strings, trace->module.name[row]);
        if (name.size > 0 && scope_has_process(&gauging.inquiry->scope, trace->module.upid[row]) &&
            !pattern_matches(of_one_run, trace_text(trace, trace->module.name[row])))
            *VEC_ADD(gauging.arena, &gauging.result->modules) = arena_copy(gauging.arena, name);
    }
    names_settle(&gauging.result->modules);
}

static const char *fact_of(Arena *arena, const Trace *trace, const Str *column) {
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        if (*trace_text(trace, column[source]))
            return arena_copy(arena, strings_bytes(&trace->strings, column[source]));
    return "unknown";
}

/* Without the system's version, which changes with each update. */
static void machine_measure(Gauging gauging) {
    const Trace *trace = gauging.inquiry->trace;
    Bytes os = bytes_of(fact_of(gauging.arena, trace, trace->source.os));
    gauging.result->os = arena_copy(gauging.arena, bytes_split(&os, ' '));
    gauging.result->arch = fact_of(gauging.arena, trace, trace->source.arch);
    if (strcmp(gauging.result->arch, "unknown") == 0 && trace->source.pointer_size[0] > 0)
        gauging.result->arch = trace->source.pointer_size[0] == 4 ? "32-bit" : "64-bit";
}

static void sources_measure(Gauging gauging) {
    const Trace *trace = gauging.inquiry->trace;
    const SourceTable *sources = &trace->source;
    NameVec formats = {0};
    for (uint32_t source = 0; source < sources->table.count; source++) {
        *VEC_ADD(gauging.inquiry->arena, &formats) = trace_text(trace, sources->format[source]);
        gauging.result->is_sequence |= source > 0 && sources->recording_id[source] == source &&
                                       sources->format[source] == sources->format[0] &&
                                       !recordings_overlap(trace, 0, source);
    }
    names_settle(&formats);
    Text text = {.arena = gauging.arena};
    for (size_t i = 0; i < formats.count; i++) text_addf(&text, "%s%s", i ? " + " : "", formats.at[i]);
    gauging.result->formats = text_string(&text);
}

static void losses_measure(Gauging gauging) {
    const Inquiry *inquiry = gauging.inquiry;
    Text losses = {.arena = gauging.arena};
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++) {
        int64_t count = health_total(inquiry->trace, &inquiry->scope, kind);
        if (count > 0 && (health_decls[kind].severity == SEVERITY_LOSS || kind == HEALTH_LOST_BEFORE_START))
            text_addf(&losses, "%s%s", losses.size ? ", and " : "", health_clause(inquiry->arena, kind, count));
    }
    gauging.result->lost_events = health_total(inquiry->trace, &inquiry->scope, HEALTH_EVENTS_LOST);
    gauging.result->losses = losses.size ? text_string(&losses) : NULL;
}

Measurement measure_run(Arena *arena, const Inquiry *inquiry) {
    Inquiry all = inquiry_new(arena_new(inquiry->arena), inquiry->trace);
    Measurement result = {fact_of(arena, inquiry->trace, inquiry->trace->source.path)};
    Gauging gauging = {arena, &all, &result};
    machine_measure(gauging);
    sources_measure(gauging);
    losses_measure(gauging);
    runtime_measure(gauging);
    system_measure(gauging);
    frames_measure(gauging);
    modules_measure(gauging);
    arena_free(all.arena);
    return result;
}

const Reading *measurement_reading(const Measurement *measurement, const char *name) {
    for (size_t i = 0; i < measurement->readings.count; i++)
        if (strcmp(measurement->readings.at[i].name, name) == 0) return &measurement->readings.at[i];
    return NULL;
}
