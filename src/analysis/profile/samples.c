#include "analysis/profile/samples.h"

#include "analysis/perf_names.h"
#include "base/lines.h"
#include "base/sort.h"
#include "model/clock.h"

SampleMeaning sample_meaning(const char *kind) {
    if (!kind || pattern_matches("managed,external", kind)) return (SampleMeaning){MEASURE_ELAPSED, UNIT_COUNT};
    if (pattern_matches("cpu,idle", kind)) return (SampleMeaning){MEASURE_CPU, UNIT_COUNT, true};
    Bytes base = perf_name_usual(kind);
    if (bytes_are(base, "count")) return (SampleMeaning){MEASURE_UNKNOWN, UNIT_COUNT};
    if (bytes_are(base, "cpu-clock") || bytes_are(base, "task-clock"))
        return (SampleMeaning){MEASURE_CPU, UNIT_DUR, true};
    if (bytes_are(base, "time") || bytes_cut_suffix(&base, "-time")) return (SampleMeaning){MEASURE_ELAPSED, UNIT_DUR};
    if (bytes_cut_suffix(&base, "space") || bytes_cut_suffix(&base, "bytes"))
        return (SampleMeaning){MEASURE_COUNTER, UNIT_BYTES};
    return (SampleMeaning){MEASURE_COUNTER, UNIT_AMOUNT, bytes_are(base, "cycles")};
}

IndexVec sample_kinds(const Inquiry *inquiry) {
    const SampleTable *samples = &inquiry->trace->sample;
    bool *is_listed = ARENA_ARRAY(inquiry->arena, bool, strings_count(&inquiry->trace->strings));
    IndexVec kinds = {0};
    const Str *column = samples->kind;
    for (uint32_t row = 0, count = samples->table.count; row < count; row++) {
        if (LIKELY(is_listed[column[row]]) || !scope_has(&inquiry->scope, samples->utid[row], samples->ts[row]))
            continue;
        is_listed[column[row]] = true;
        *VEC_ADD(inquiry->arena, &kinds) = column[row];
    }
    return kinds;
}

/* 0 for one that is not to be taken by itself. */
static int kind_rank(const char *kind, const char *asked) {
    if (asked)
        return strcmp(kind, asked) == 0
                   ? 2
                   : bytes_are(perf_name_base(kind), asked) || bytes_are(perf_name_usual(kind), asked);
    SampleMeaning meaning = sample_meaning(kind);
    if (meaning.measure == MEASURE_ELAPSED && meaning.unit == UNIT_COUNT) return 0;
    if (strcmp(kind, "idle") == 0) return 1;
    return strcmp(kind, "cpu") == 0 ? 5 : meaning.measure == MEASURE_CPU ? 4 : meaning.follows_cpu ? 3 : 2;
}

static size_t kind_count(const Inquiry *inquiry, Str kind) {
    const SampleTable *samples = &inquiry->trace->sample;
    size_t count = 0;
    for (uint32_t row = 0; row < samples->table.count; row++)
        count += sample_is_chosen(samples, &inquiry->scope, kind, row);
    return count;
}

Str samples_kind(const Inquiry *inquiry, const char **kind) {
    const char *asked = inquiry->kind ? inquiry->kind : inquiry->event;
    IndexVec kinds = sample_kinds(inquiry);
    Str best = STR_NULL;
    for (int i = 0, best_rank = 0; i < (int)kinds.count; i++) {
        int rank = kind_rank(trace_text(inquiry->trace, kinds.at[i]), asked);
        bool is_alike = best && rank == best_rank && (asked || rank > 2);
        if (rank > best_rank || (is_alike && kind_count(inquiry, kinds.at[i]) > kind_count(inquiry, best)))
            best = kinds.at[i], best_rank = rank;
    }
    *kind = best ? trace_text(inquiry->trace, best) : asked;
    return *kind ? best : NONE;
}

IndexVec samples_chosen(const Inquiry *inquiry, const char **kind) {
    const SampleTable samples = inquiry->trace->sample;
    Str taken = samples_kind(inquiry, kind);
    IndexVec rows = {0};
    VEC_RESERVE(inquiry->arena, &rows, samples.table.count);
    for (uint32_t row = 0; row < samples.table.count; row++) {
        rows.at[rows.count] = row;
        rows.count += sample_is_chosen(&samples, &inquiry->scope, taken, row);
    }
    return rows;
}

bool sample_is_timed(const Trace *trace, uint32_t row) {
    uint32_t upid = thread_process(trace, trace->sample.utid[row]);
    return upid == NONE ||
           strcmp(trace_text(trace, trace->source.clock[trace->process.source_id[upid]]), CLOCK_NONE) != 0;
}

int64_t sample_period(const Inquiry *inquiry, uint32_t like) {
    enum { ENOUGH_GAPS = 20000 };
    const Trace *trace = inquiry->trace;
    const SampleTable *samples = &trace->sample;
    if (samples->utid[like] == NONE) return 0;
    uint32_t source = trace->process.source_id[thread_process(trace, samples->utid[like])];
    Str kind = samples->kind[like], managed = strings_find(&trace->strings, bytes_of("managed")),
        external = strings_find(&trace->strings, bytes_of("external")),
        other = kind == managed    ? external
                : kind == external ? managed
                                   : strings_find(&trace->strings, bytes_of("idle"));
    bool by_core = samples->cpu[like] != NULL_U16;
    Map last = {.arena = inquiry->arena};
    IntVec gaps = {0};
    for (uint32_t row = 0; row < samples->table.count && gaps.count < ENOUGH_GAPS; row++) {
        uint32_t utid = samples->utid[row];
        if (utid == NONE || trace->process.source_id[trace->thread.upid[utid]] != source ||
            (samples->kind[row] != kind && samples->kind[row] != other))
            continue;
        uint32_t *before = map_at(&last, 0, by_core ? samples->cpu[row] : utid);
        if (*before != NONE) *VEC_ADD(inquiry->arena, &gaps) = samples->ts[row] - samples->ts[*before];
        *before = row;
    }
    sort_ints(inquiry->arena, gaps.at, gaps.count);
    return gaps.count ? sort_percentile(gaps.at, gaps.count, 50) : 0;
}
