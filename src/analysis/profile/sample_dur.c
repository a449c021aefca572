#include "analysis/profile/sample_dur.h"

#include "analysis/intervals.h"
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

bool sample_is_timed(const Trace *trace, uint32_t row) {
    uint32_t upid = thread_process(trace, trace->sample.utid[row]);
    return upid == NONE ||
           strcmp(trace_text(trace, trace->source.clock[trace->process.source_id[upid]]), CLOCK_NONE) != 0;
}

/* A thread that sleeps has long gaps, which may be most. So only those near the shortest tenth are looked at. */
int64_t period_of_gaps(Arena *scratch, IntVec gaps) {
    if (gaps.count == 0) return 0;
    sort_ints(scratch, gaps.at, gaps.count);
    int64_t short_gap = sort_percentile(gaps.at, gaps.count, 10);
    return sort_percentile(gaps.at, MAX(sort_lower_bound(gaps.at, gaps.count, short_gap + short_gap / 2 + 1), 1), 50);
}

typedef enum {
    TIME_NONE,    /* it counts something else */
    TIME_WEIGHT,  /* its weight is its time */
    TIME_PERIOD,  /* its weight counts periods, whose length the gaps show */
    TIME_CYCLES,  /* its weight is cycles, whose rate the gaps show */
    TIME_TO_NEXT, /* it lasts until its thread's next sample */
} TimeRule;

/* The samples that one profiler took in one recording. */
typedef struct {
    TimeRule rule;
    bool weight_is_count, is_aggregated;
    bool states_cycles; /* some weight is over 1 */
    bool takes_rounds;  /* it samples all threads of a process together */
    IntVec gaps;
    IntVec rates; /* in cycles a microsecond */
    int64_t period_ns, rate;
} Sampler;

typedef struct {
    Trace *trace;
    Arena *arena;
    VEC(Sampler) samplers;
    Map indexes;  /* into `samplers`, by recording and kind */
    Map previous; /* by sampler, and thread or core: the latest row */
    Str managed, external, cpu, idle;
    uint64_t last_key; /* neighbours are mostly of one sampler */
    uint32_t last_index;
} SampleTimer;

static Sampler sampler_new(const Trace *trace, uint32_t row, uint32_t source) {
    const char *kind = trace_text(trace, trace->sample.kind[row]);
    SampleMeaning meaning = sample_meaning(kind);
    bool is_timed = sample_is_timed(trace, row), counts = meaning.unit == UNIT_COUNT;
    Sampler sampler = {.weight_is_count = counts && (meaning.measure != MEASURE_UNKNOWN || source == NONE ||
                                                     trace->source.weight_scale[source] == NULL_INT),
                       .is_aggregated =
                           pattern_matches("time,bytes,count", kind) ||
                           (source != NONE && strcmp(trace_text(trace, trace->source.format[source]), "pprof") == 0),
                       .takes_rounds = counts && meaning.measure == MEASURE_ELAPSED};
    if (meaning.unit == UNIT_DUR)
        sampler.rule = TIME_WEIGHT;
    else if (is_timed && (sampler.takes_rounds || trace->sample.lasts_to_next[row] == true))
        sampler.rule = TIME_TO_NEXT;
    else if (is_timed && meaning.follows_cpu)
        sampler.rule = counts ? TIME_PERIOD : TIME_CYCLES;
    return sampler;
}

static inline uint32_t sampler_index(SampleTimer *self, uint32_t row) {
    const Trace *trace = self->trace;
    uint32_t upid = thread_process(trace, trace->sample.utid[row]),
             source = upid == NONE ? NONE : trace->process.source_id[upid];
    Str kind = trace->sample.kind[row];
    kind = kind == self->external && self->managed ? self->managed : kind == self->idle && self->cpu ? self->cpu : kind;
    uint64_t key = pair_key(source, kind);
    if (LIKELY(key == self->last_key && self->samplers.count > 0)) return self->last_index;
    uint32_t *index = map_at(&self->indexes, 0, key);
    if (*index == NONE) {
        *index = (uint32_t)self->samplers.count;
        *VEC_ADD(self->arena, &self->samplers) = sampler_new(trace, row, source);
    }
    self->last_key = key;
    return self->last_index = *index;
}

/* The time since the sampler's last sample on this core, or else on this thread. NULL_INT for the first. */
static int64_t gap_before(SampleTimer *self, uint32_t index, uint32_t row) {
    const SampleTable *samples = &self->trace->sample;
    bool by_core = samples->cpu[row] != NULL_U16 && self->samplers.at[index].rule != TIME_TO_NEXT;
    uint32_t *latest = map_at(&self->previous, index, by_core ? pair_key(1, samples->cpu[row]) : samples->utid[row]),
             before = *latest;
    *latest = row;
    return before == NONE ? NULL_INT : samples->ts[row] - samples->ts[before];
}

/* A core runs at 0.4 to 7 GHz, so a gap that gives another rate held a sleep. */
static void gap_learn(SampleTimer *self, uint32_t index, uint32_t row) {
    enum { LEAST_RATE = 400, MOST_RATE = 7000 };
    int64_t gap = gap_before(self, index, row);
    if (gap <= 0) return;
    Sampler *sampler = &self->samplers.at[index];
    *VEC_ADD(self->arena, &sampler->gaps) = gap;
    double rate = (double)self->trace->sample.weight[row] * NS_PER_US / (double)gap;
    if (sampler->rule == TIME_CYCLES && rate >= LEAST_RATE && rate <= MOST_RATE)
        *VEC_ADD(self->arena, &sampler->rates) = llround(rate);
}

/* Settles what each row says by itself, and learns the samplers' periods. Returns the rules that are left, as bits. */
static unsigned rows_survey(SampleTimer *self) {
    enum { ENOUGH_GAPS = 20000, USUAL_RATE = 3000 };
    const SampleTable samples = self->trace->sample;
    unsigned rules_left = 0;
    for (uint32_t row = 0; row < samples.table.count; row++) {
        uint32_t index = sampler_index(self, row);
        Sampler *sampler = &self->samplers.at[index];
        int64_t weight = MIN(samples.weight[row], TS_LIMIT);
        samples.lasts_to_next[row] = sampler->rule == TIME_TO_NEXT;
        if (samples.sample_count[row] == NULL_INT && (sampler->weight_is_count || !sampler->is_aggregated))
            samples.sample_count[row] = sampler->weight_is_count ? MAX(weight, 1) : 1;
        if (sampler->rule == TIME_WEIGHT) samples.sampled_dur[row] = MAX(weight, 0);
        if (samples.sampled_dur[row] != NULL_INT || sampler->rule == TIME_NONE) {
            samples.sampled_dur[row] = MIN(samples.sampled_dur[row], TS_LIMIT);
            continue;
        }
        sampler->states_cycles |= weight > 1;
        rules_left |= 1u << sampler->rule;
        if (sampler->gaps.count < ENOUGH_GAPS) gap_learn(self, index, row);
    }
    for (size_t i = 0; i < self->samplers.count; i++) {
        Sampler *sampler = &self->samplers.at[i];
        sampler->period_ns = MIN(period_of_gaps(self->arena, sampler->gaps), NS_PER_SECOND);
        sort_ints(self->arena, sampler->rates.at, sampler->rates.count);
        sampler->rate =
            sampler->rates.count ? sort_percentile(sampler->rates.at, sampler->rates.count, 75) : USUAL_RATE;
    }
    return rules_left;
}

/* Cycles cannot have taken longer than the time since the last sample. */
static void periods_give(SampleTimer *self) {
    const SampleTable samples = self->trace->sample;
    map_clear(&self->previous);
    for (uint32_t row = 0; row < samples.table.count; row++) {
        uint32_t index = sampler_index(self, row);
        const Sampler *sampler = &self->samplers.at[index];
        if (samples.sampled_dur[row] != NULL_INT || (sampler->rule != TIME_PERIOD && sampler->rule != TIME_CYCLES))
            continue;
        double weight = (double)MAX(samples.weight[row], 0), dur = weight * (double)sampler->period_ns;
        if (sampler->rule == TIME_CYCLES && sampler->states_cycles)
            dur = fmin(weight * NS_PER_US / (double)sampler->rate,
                       (double)int_or(gap_before(self, index, row), TS_LIMIT));
        else if (sampler->period_ns == 0)
            continue;
        samples.sampled_dur[row] = (int64_t)fmin(dur, (double)TS_LIMIT / 2);
    }
}

static Coverage losses_cover(const SampleTimer *self) {
    const LossTable *losses = &self->trace->loss;
    Span *spans = ARENA_ARRAY(self->arena, Span, losses->table.count);
    for (uint32_t row = 0; row < losses->table.count; row++)
        spans[row] = (Span){losses->ts[row], losses->ts[row] + MAX(losses->dur[row], 1)};
    return coverage_of(self->arena, spans, losses->table.count);
}

/* A long gap counts in full while the sampler itself was held up, as it is by a collection. It does not where the
 * thread was left out of its rounds, as one with no managed frames is, where events were lost, or where sampling was
 * off. */
static bool gap_is_unsampled(const Sampler *sampler, Span gap, uint32_t rounds, const Coverage *lost) {
    enum { MOST_ROUNDS = 3, LONG_PERIODS = 10, OFF_PERIODS = 200, OFF_SECONDS = 10 };
    int64_t dur = span_dur(gap);
    if (sampler->takes_rounds && rounds > MOST_ROUNDS && dur > MOST_ROUNDS * sampler->period_ns) return true;
    return dur > LONG_PERIODS * sampler->period_ns &&
           (coverage_within(lost, gap) > 0 ||
            (dur > OFF_PERIODS * sampler->period_ns && dur / NS_PER_SECOND >= OFF_SECONDS));
}

static void gaps_give(SampleTimer *self) {
    typedef struct {
        uint32_t row_plus_1, round;
    } Latest;
    const Trace *trace = self->trace;
    const SampleTable samples = trace->sample;
    Latest *latest = ARENA_ARRAY(self->arena, Latest, trace->thread.table.count);
    uint32_t *rounds = ARENA_ARRAY(self->arena, uint32_t, trace->process.table.count);
    Coverage lost = losses_cover(self);
    for (uint32_t row = 0; row < samples.table.count; row++) {
        if (!samples.lasts_to_next[row]) continue;
        uint32_t index = sampler_index(self, row);
        const Sampler *sampler = &self->samplers.at[index];
        bool is_open = samples.sampled_dur[row] == NULL_INT;
        if (is_open) samples.sampled_dur[row] = sampler->period_ns ? sampler->period_ns : NS_PER_MS;
        uint32_t utid = samples.utid[row];
        if (utid == NONE) continue;
        uint32_t *round = &rounds[trace->thread.upid[utid]], before = latest[utid].row_plus_1 - 1;
        if (before != NONE) {
            *round += *round == latest[utid].round; /* a thread that comes again starts the next round */
            Span gap = {samples.ts[before], samples.ts[row]};
            if (!gap_is_unsampled(sampler, gap, *round - latest[utid].round, &lost))
                samples.sampled_dur[before] = MIN(span_dur(gap), TS_LIMIT);
        }
        latest[utid] = (Latest){is_open ? row + 1 : 0, *round};
    }
}

void samples_fill_durs(Trace *trace) {
    if (trace->sample.table.is_borrowed) table_reserve(&trace->sample.table, 1);
    Arena *arena = arena_new(trace->arena);
    SampleTimer self = {trace,
                        arena,
                        .indexes.arena = arena,
                        .previous.arena = arena,
                        .managed = strings_find(&trace->strings, bytes_of("managed")),
                        strings_find(&trace->strings, bytes_of("external")),
                        strings_find(&trace->strings, bytes_of("cpu")),
                        strings_find(&trace->strings, bytes_of("idle"))};
    unsigned rules_left = rows_survey(&self);
    if (rules_left & (1u << TIME_PERIOD | 1u << TIME_CYCLES)) periods_give(&self);
    if (rules_left & 1u << TIME_TO_NEXT) gaps_give(&self);
    arena_free(arena);
}
