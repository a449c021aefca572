#include "analysis/slice_totals.h"

#include "base/pipeline.h"
#include "base/sort.h"

enum { UNIT_ROWS = 1 << 17 };

typedef struct {
    uint32_t *indexes_plus_1; /* by string */
    SliceStatsVec names;
} NameTotals;

typedef struct {
    const AnalysisContext *context;
    SliceChoice *choice;
    const int64_t *self_durs;
    Arena *arena; /* of `all` */
    NameTotals all;
} Totalling;

static void unit_total(const void *context, Worker *worker, size_t unit) {
    const Totalling self = *(const Totalling *)context;
    const SliceTable slices = *self.choice->slices;
    const Scope scope = self.choice->scope;
    NameTotals *own = worker->state;
    if (!own->indexes_plus_1)
        own->indexes_plus_1 = ARENA_ARRAY(worker->arena, uint32_t, strings_count(&self.context->trace->strings));
    VEC_EACH(const SliceStats, stats, own->names) own->indexes_plus_1[stats->name] = 0;
    own->names.count = 0;
    uint32_t end = (uint32_t)MIN((unit + 1) * UNIT_ROWS, slices.table.count);
    for (uint32_t row = (uint32_t)(unit * UNIT_ROWS); row < end; row++) {
        if (!slice_is_chosen(self.choice, row)) continue;
        uint32_t *index_plus_1 = &own->indexes_plus_1[slices.name[row]];
        if (UNLIKELY(*index_plus_1 == 0)) {
            *VEC_ADD(worker->arena, &own->names) =
                (SliceStats){slices.name[row], slices.category[row], .longest = row, .least_depth = NONE};
            *index_plus_1 = (uint32_t)own->names.count;
        }
        SliceStats *stats = &own->names.at[*index_plus_1 - 1];
        stats->count++;
        stats->total_dur += scope_clip(&scope, slices.ts[row], slices.dur[row]);
        stats->self_dur += self.self_durs[row];
        stats->least_depth = MIN(stats->least_depth, slices.depth[row]);
        stats->most_depth = MAX(stats->most_depth, slices.depth[row]);
        if (UNLIKELY(slices.dur[row] > stats->durs[MAX_DUR]))
            stats->durs[MAX_DUR] = slices.dur[row], stats->longest = row;
    }
}

static void unit_join(void *context, Worker *worker, UNUSED size_t unit) {
    Totalling *self = context;
    VEC_EACH(const SliceStats, more, ((NameTotals *)worker->state)->names) {
        uint32_t *index_plus_1 = &self->all.indexes_plus_1[more->name];
        if (*index_plus_1 == 0) {
            *VEC_ADD(self->arena, &self->all.names) = *more;
            *index_plus_1 = (uint32_t)self->all.names.count;
            continue;
        }
        SliceStats *stats = &self->all.names.at[*index_plus_1 - 1];
        stats->count += more->count;
        stats->total_dur += more->total_dur;
        stats->self_dur += more->self_dur;
        stats->least_depth = MIN(stats->least_depth, more->least_depth);
        stats->most_depth = MAX(stats->most_depth, more->most_depth);
        if (more->durs[MAX_DUR] > stats->durs[MAX_DUR])
            stats->durs[MAX_DUR] = more->durs[MAX_DUR], stats->longest = more->longest;
    }
}

SliceStatsVec slice_totals(const AnalysisContext *context, SliceChoice *choice) {
    Arena *scratch = arena_new(context->arena);
    Totalling self = {context,
                      choice,
                      slices_self_in_scope(context),
                      arena_new(context->arena),
                      {ARENA_ARRAY(scratch, uint32_t, strings_count(&context->trace->strings))}};
    pipeline_run(scratch, &(Pipeline){((size_t)choice->slices->table.count + UNIT_ROWS - 1) / UNIT_ROWS,
                                      slice_choice_jobs(choice), sizeof(NameTotals), &self, unit_total, unit_join});
    arena_free(scratch);
    return self.all.names;
}

const uint32_t *slice_names_index(Arena *arena, const Trace *trace, SliceStatsVec names) {
    uint32_t *indexes_plus_1 = ARENA_ARRAY(arena, uint32_t, strings_count(&trace->strings));
    for (uint32_t i = 0; i < names.count; i++) indexes_plus_1[names.at[i].name] = i + 1;
    return indexes_plus_1;
}

void slice_percentiles_find(const AnalysisContext *context, SliceChoice *choice, SliceStatsVec names) {
    static const double percents[PERCENTILE_COUNT] = {0, 50, 95, 99, 100};
    const SliceTable *slices = choice->slices;
    if (names.count == 0) return;
    Arena *scratch = arena_new(context->arena);
    const uint32_t *indexes_plus_1 = slice_names_index(scratch, context->trace, names);
    IndexVec rows = slices_of_names(scratch, choice, indexes_plus_1);
    int64_t **next = ARENA_ARRAY(scratch, int64_t *, names.count),
            *durs = arena_resize(scratch, NULL, rows.count, sizeof *durs);
    for (size_t i = 0; i < names.count; durs += names.at[i++].count) next[i] = durs;
    VEC_EACH(const uint32_t, row, rows) *next[indexes_plus_1[slices->name[*row]] - 1]++ = slices->dur[*row];
    for (size_t i = 0; i < names.count; i++)
        select_percentiles(scratch, next[i] - names.at[i].count, (size_t)names.at[i].count, percents, PERCENTILE_COUNT,
                           names.at[i].durs);
    arena_free(scratch);
}
