#include "analysis/waits/running.h"

#include "analysis/perf_names.h"
#include "analysis/profile/samples.h"
#include "base/sort.h"
#include "model/java.h"
#include "model/stacks.h"

/* What a sample can stand for. */
typedef enum { FOR_ITSELF, FOR_SYSTEM_CALLS, FOR_FAULTS, STAND_COUNT } StandsFor;

typedef struct {
    int64_t dur, covered_dur, left_dur;
    double weights[STAND_COUNT]; /* time, but for faults their number */
    double scales[STAND_COUNT];  /* from those to time */
    int64_t samples;
    uint32_t last_part_plus_1;
} SpanGroup;

typedef struct {
    StandsFor stands;
    double weight, covered_weight;
} PartWeights;

typedef struct {
    const AnalysisContext *context;
    Callees *callees;
    const Coverage *coverage;
    RunningSpanVec spans;
    size_t coverage_hint;
    Groups by_thread;
    uint32_t *next; /* by thread: its place in `by_thread` */
    VEC(SpanGroup) groups;
    Map indexes;
    RunningPartVec parts;
    VEC(PartWeights) weights; /* by part */
} Splitter;

static void spans_index(Splitter *self) {
    Arena *arena = self->context->arena;
    sort_records(arena, self->spans.at, self->spans.count, sizeof(RunningSpan));
    uint32_t *utids = ARENA_ARRAY(arena, uint32_t, self->spans.count);
    for (size_t i = 0; i < self->spans.count; i++) {
        const RunningSpan *span = &self->spans.at[i];
        SpanGroup *group = VEC_AT(arena, &self->groups, span->group);
        group->left_dur = group->dur += span_dur(span->span);
        if (self->coverage) group->covered_dur += coverage_within(self->coverage, span->span);
        utids[i] = span->utid;
    }
    self->by_thread = groups_of(arena, utids, NULL, self->spans.count, self->context->trace->thread.table.count);
}

static void spans_rewind(Splitter *self) {
    size_t count = self->context->trace->thread.table.count;
    self->next =
        memcpy(ARENA_ARRAY(self->context->arena, uint32_t, count), self->by_thread.starts, count * sizeof *self->next);
}

/* Times must not step back. Returns NONE for one that is in no span. */
static inline uint32_t group_at(Splitter *self, uint32_t utid, int64_t ts) {
    if (utid == NONE) return NONE;
    for (uint32_t *next = &self->next[utid]; *next < self->by_thread.starts[utid + 1]; ++*next) {
        const RunningSpan *span = &self->spans.at[self->by_thread.rows[*next]];
        if (ts < span->span.end_ts) return ts >= span->span.start_ts ? span->group : NONE;
    }
    return NONE;
}

static uint32_t part_add(Splitter *self, uint32_t group, uint32_t stack, bool is_fault) {
    Arena *arena = self->context->arena;
    StackMeaning meaning = callees_of(self->callees, stack);
    Cause cause = meaning.running_cause;
    if (is_fault && cause != CAUSE_ALLOC && !meaning_is_deep(meaning)) cause = CAUSE_FAULTS;
    *VEC_ADD(arena, &self->parts) = (RunningPart){group, stack, cause == CAUSE_NONE ? CAUSE_CPU : cause};
    *VEC_ADD(arena, &self->weights) = (PartWeights){is_fault                 ? FOR_FAULTS
                                                    : meaning.in_system_call ? FOR_SYSTEM_CALLS
                                                                             : FOR_ITSELF};
    return (uint32_t)self->parts.count - 1;
}

static inline void weight_add(Splitter *self, uint32_t group, uint32_t stack, int64_t ts, bool is_fault,
                              double weight) {
    uint32_t *index = map_at(&self->indexes, group, pair_key(is_fault, stack));
    if (UNLIKELY(*index == NONE)) *index = part_add(self, group, stack, is_fault);
    PartWeights *part = &self->weights.at[*index];
    part->weight += weight;
    if (self->coverage && coverage_has(self->coverage, ts, &self->coverage_hint)) part->covered_weight += weight;
    self->parts.at[*index].samples++;
    self->groups.at[group].weights[part->stands] += weight;
    self->groups.at[group].samples += !is_fault;
}

/* The kernel's samples of Java code have neither lines nor inlined calls. Those of a flight recording beside them do.
 */
typedef struct {
    Str kind; /* STR_NULL if there are none */
    uint32_t next;
    uint32_t *latest_plus_1; /* by thread */
} JavaSamples;

/* Returns the stack of the thread's latest such sample if that is recent and in the same method, and else the row's
 * own. */
static uint32_t stack_refine(const Trace *trace, JavaSamples *java, uint32_t row) {
    enum { MOST_AGE_NS = 50 * NS_PER_MS, MOST_INLINED = 32 };
    const SampleTable *samples = &trace->sample;
    for (; java->next < row; java->next++)
        if (samples->kind[java->next] == java->kind && samples->utid[java->next] != NONE)
            java->latest_plus_1[samples->utid[java->next]] = java->next + 1;
    uint32_t latest = java->latest_plus_1[samples->utid[row]] - 1, own = samples->stack_id[row];
    if (latest == NONE || own == NONE || samples->ts[row] - samples->ts[latest] > MOST_AGE_NS) return own;
    uint32_t frame = samples->stack_id[latest];
    for (int i = 0; frame != NONE && i < MOST_INLINED; i++, frame = trace->stack.parent_id[frame]) {
        if (trace->stack.function[frame] == trace->stack.function[own]) return samples->stack_id[latest];
        if (!stack_is_inlined(trace, &trace->stack, frame)) break;
    }
    return own;
}

/* Returns whether the samples leave out the kernel. */
static bool samples_take(Splitter *self) {
    AnalysisContext whole = *self->context;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    const SampleChoice choice = sample_choice_new(&whole, NULL);
    SampleMeaning meaning = sample_meaning(choice.kind);
    if (!meaning.follows_cpu && meaning.measure != MEASURE_ELAPSED) return false;
    const Trace *trace = self->context->trace;
    JavaSamples java = {trace_is_java(trace) && choice.kind && strcmp(choice.kind, "cpu") != 0
                            ? strings_find(&trace->strings, bytes_of("cpu"))
                            : STR_NULL};
    if (java.kind) java.latest_plus_1 = ARENA_ARRAY(self->context->arena, uint32_t, trace->thread.table.count);
    spans_rewind(self);
    EACH_CHOSEN_SAMPLE(row, choice) {
        uint32_t group = group_at(self, choice.samples.utid[row], choice.samples.ts[row]);
        if (group != NONE)
            weight_add(self, group, java.kind ? stack_refine(trace, &java, row) : choice.samples.stack_id[row],
                       choice.samples.ts[row], false, (double)MAX(choice.samples.sampled_dur[row], 1));
    }
    return meaning.unit == UNIT_DUR && perf_name_is_only(choice.kind, 'u');
}

static void faults_take(Splitter *self) {
    const PageFaultTable *faults = &self->context->trace->page_fault;
    spans_rewind(self);
    for (uint32_t row = 0; row < faults->table.count; row++) {
        uint32_t group = faults->stack_id[row] == NONE ? NONE : group_at(self, faults->utid[row], faults->ts[row]);
        if (group != NONE)
            weight_add(self, group, faults->stack_id[row], faults->ts[row], true,
                       (double)int_or(faults->count[row], 1));
    }
}

/* Time that was not sampled is the kernel's, unless it is so little that chance explains it. A fault takes from a
 * tenth of a microsecond to several, in a virtual machine. */
static void group_scale(SpanGroup *group, bool lacks_kernel) {
    enum { MOST_FAULT_NS = 4000, CHANCE_SAMPLES = 3 };
    const double *weights = group->weights;
    double sampled = weights[FOR_ITSELF] + weights[FOR_SYSTEM_CALLS],
           missing = lacks_kernel ? fmax((double)group->dur - sampled, 0) : 0,
           of_faults = fmin(missing, weights[FOR_FAULTS] * MOST_FAULT_NS),
           of_calls = weights[FOR_SYSTEM_CALLS] > 0 ? missing - of_faults : 0;
    if (of_calls * (double)group->samples < CHANCE_SAMPLES * sampled) of_calls = 0;
    if (of_faults > 0) group->scales[FOR_FAULTS] = of_faults / weights[FOR_FAULTS];
    if (sampled == 0) return;
    group->scales[FOR_ITSELF] = group->scales[FOR_SYSTEM_CALLS] = ((double)group->dur - of_faults - of_calls) / sampled;
    if (of_calls > 0) group->scales[FOR_SYSTEM_CALLS] += of_calls / weights[FOR_SYSTEM_CALLS];
}

RunningPartVec running_split(const AnalysisContext *context, Callees *callees, RunningSpanVec spans,
                             const Coverage *coverage) {
    Splitter self = {context, callees, coverage, spans, .indexes.arena = context->arena};
    if (spans.count == 0) return self.parts;
    spans_index(&self);
    bool lacks_kernel = samples_take(&self);
    if (lacks_kernel) faults_take(&self);
    VEC_EACH(SpanGroup, group, self.groups) group_scale(group, lacks_kernel);
    for (uint32_t i = 0; i < self.parts.count; i++) {
        RunningPart *part = &self.parts.at[i];
        SpanGroup *group = &self.groups.at[part->group];
        double weight = self.weights.at[i].weight, dur = weight * group->scales[self.weights.at[i].stands];
        group->left_dur -= part->dur = (int64_t)fmin(dur, (double)group->left_dur);
        part->covered_dur = (int64_t)((double)part->dur * self.weights.at[i].covered_weight / weight);
        if (group->samples > 0) group->last_part_plus_1 = i + 1;
    }
    for (uint32_t i = 0; i < self.groups.count; i++) {
        const SpanGroup *group = &self.groups.at[i];
        if (group->last_part_plus_1)
            self.parts.at[group->last_part_plus_1 - 1].dur += group->left_dur;
        else if (group->left_dur > 0)
            *VEC_ADD(context->arena, &self.parts) =
                (RunningPart){i, NONE, CAUSE_CPU, group->left_dur, MIN(group->covered_dur, group->left_dur)};
    }
    return self.parts;
}
