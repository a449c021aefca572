#include "analysis/profile/samples.h"

#include "analysis/perf_names.h"
#include "base/lines.h"
#include "model/java.h"

static const void *kinds_find(const AnalysisContext *context) {
    const SampleTable *samples = &context->trace->sample;
    bool *is_listed = ARENA_ARRAY(context->arena, bool, strings_count(&context->trace->strings));
    IndexVec *kinds = ARENA_NEW(context->arena, IndexVec);
    const Str *column = samples->kind;
    for (uint32_t row = 0, count = samples->table.count; row < count; row++) {
        if (LIKELY(is_listed[column[row]]) || !sample_is_in_scope(samples, &context->scope, row)) continue;
        is_listed[column[row]] = true;
        *VEC_ADD(context->arena, kinds) = column[row];
    }
    return kinds;
}

IndexVec sample_kinds(const AnalysisContext *context) {
    return *(const IndexVec *)analysis_once(context, PART(SAMPLES), kinds_find);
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
    return meaning.measure == MEASURE_CPU ? 4 : meaning.follows_cpu ? 3 : 2;
}

static size_t kind_count(const AnalysisContext *context, Str kind) {
    const SampleTable *samples = &context->trace->sample;
    size_t count = 0;
    for (uint32_t row = 0; row < samples->table.count; row++)
        count += samples->kind[row] == kind && sample_is_in_scope(samples, &context->scope, row);
    return count;
}

SampleChoice sample_choice_new(const AnalysisContext *context, const char *asked) {
    const Trace *trace = context->trace;
    IndexVec kinds = sample_kinds(context);
    Str best = STR_NULL;
    for (int i = 0, best_rank = 0; i < (int)kinds.count; i++) {
        int rank = kind_rank(trace_text(context->trace, kinds.at[i]), asked);
        bool is_alike = best && rank == best_rank && (asked || rank > 2);
        if (rank > best_rank || (is_alike && kind_count(context, kinds.at[i]) > kind_count(context, best)))
            best = kinds.at[i], best_rank = rank;
    }
    bool is_java_waiting = !best && !asked && kinds.count == 1 && trace_is_java(trace) &&
                           strcmp(trace_text(trace, kinds.at[0]), "external") == 0;
    const char *kind = best              ? trace_text(trace, best)
                       : is_java_waiting ? "cpu"
                                         : asked; /* so that it is like its other runs */
    SampleMeaning meaning = sample_meaning(kind);
    SampleChoice choice = {trace, trace->sample, context->scope, kind ? best : NONE, kind, meaning.unit, .scale = 1};
    if (meaning.measure == MEASURE_UNKNOWN)
        for (uint32_t source = 0; source < trace->source.table.count; source++)
            choice.scale = MAX(choice.scale, trace->source.weight_scale[source]);
    else if (meaning.unit == UNIT_COUNT && trace->sample.table.count > 0)
        choice.is_by_time = memchr(trace->sample.lasts_to_next, true, trace->sample.table.count);
    if (choice.is_by_time) choice.unit = UNIT_DUR;
    if (choice.scale > 1) choice.unit = UNIT_RATE;
    return choice;
}

IndexVec samples_chosen(const AnalysisContext *context, const char *asked) {
    const SampleChoice choice = sample_choice_new(context, asked);
    IndexVec rows = {0};
    VEC_RESERVE(context->arena, &rows, choice.samples.table.count);
    for (uint32_t row = 0; row < choice.samples.table.count; row++) {
        rows.at[rows.count] = row;
        rows.count += sample_is_chosen(&choice, row);
    }
    return rows;
}
