#include "analysis/profile/samples.h"

#include "base/sort.h"

static Str text_id(const Trace *trace, const char *text) { return strings_find(&trace->strings, bytes_of(text)); }

IndexVec samples_chosen(const Inquiry *inquiry, const char **kind) {
    const SampleTable *samples = &inquiry->trace->sample;
    IndexVec rows = rows_in_scope(inquiry, samples->utid, samples->ts, NULL, samples->table.count);
    Str cpu = text_id(inquiry->trace, "cpu"), managed = text_id(inquiry->trace, "managed"),
        external = text_id(inquiry->trace, "external");
    Str best = STR_NULL;
    for (size_t i = 0; i < rows.count && !inquiry->kind && !(cpu && best == cpu); i++) {
        Str found = samples->kind[rows.at[i]];
        if (found == cpu || (!best && found != managed && found != external)) best = found;
    }
    *kind = best ? trace_text(inquiry->trace, best) : inquiry->kind;
    if (!*kind) return rows;
    Str only = text_id(inquiry->trace, *kind);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (samples->kind[rows.at[i]] == only) rows.at[kept++] = rows.at[i];
    rows.count = kept;
    return rows;
}

Measure samples_measure(const char *kind) {
    if (!kind || inquiry_matches("managed,external", kind)) return MEASURE_ELAPSED;
    return inquiry_matches("cpu,idle", kind) ? MEASURE_CPU : MEASURE_COUNTER;
}

int64_t sample_period(const Inquiry *inquiry, uint32_t like) {
    enum { ENOUGH_GAPS = 20000 };
    const Trace *trace = inquiry->trace;
    const SampleTable *samples = &trace->sample;
    if (samples->utid[like] == NONE) return 0;
    uint32_t source = trace->process.source_id[thread_process(trace, samples->utid[like])];
    Str idle = strings_find(&trace->strings, bytes_of("idle"));
    bool by_core = samples->cpu[like] != NULL_U16;
    Map last = {.arena = inquiry->arena};
    IntVec gaps = {0};
    for (uint32_t row = 0; row < samples->table.count && gaps.count < ENOUGH_GAPS; row++) {
        uint32_t utid = samples->utid[row];
        if (utid == NONE || trace->process.source_id[trace->thread.upid[utid]] != source ||
            (by_core && samples->kind[row] != samples->kind[like] && samples->kind[row] != idle))
            continue;
        uint32_t *before = map_at(&last, 0, by_core ? samples->cpu[row] : utid);
        if (*before != NONE) *VEC_ADD(inquiry->arena, &gaps) = samples->ts[row] - samples->ts[*before];
        *before = row;
    }
    sort_ints(inquiry->arena, gaps.at, gaps.count);
    return gaps.count ? sort_percentile(gaps.at, gaps.count, 50) : 0;
}
