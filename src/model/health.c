#include "model/health.h"

#include "model/scope.h"

#define HEALTH_DECL(ID, ...) {__VA_ARGS__},
const HealthDecl health_decls[HEALTH_KIND_COUNT] = {HEALTH_KINDS(HEALTH_DECL)};

void health_note(Trace *trace, uint32_t source, HealthKind kind, int64_t count, const char *detail) {
    if (count <= 0) return;
    HealthCount *noted = VEC_AT(trace->arena, &trace->health_counts, (size_t)source * HEALTH_KIND_COUNT + kind);
    if (noted->count == 0) noted->detail = trace_intern(trace, detail);
    noted->count = kind == HEALTH_TRUNCATED ? 1 : noted->count + count; /* a file has only one end */
}

void health_note_once(Trace *trace, uint32_t source, HealthKind kind, Str subject, const char *detail) {
    enum { MOST_DETAILS = 5 };
    uint32_t *is_noted = map_at(&trace->noted_subjects, source, pair_key(kind, subject));
    if (*is_noted != NONE) return;
    *is_noted = true;
    health_note(trace, source, kind, 1, detail);
    HealthCount *noted = &trace->health_counts.at[(size_t)source * HEALTH_KIND_COUNT + kind];
    if (noted->count > 1 && noted->count <= MOST_DETAILS + 1)
        noted->detail = trace_intern(trace, text_format(trace->arena, "%s; %s", trace_text(trace, noted->detail),
                                                        noted->count <= MOST_DETAILS ? detail : "and more"));
}

void health_forget(Trace *trace, uint32_t source, HealthKind kind) {
    if (health_count(trace, source, kind) > 0)
        trace->health_counts.at[(size_t)source * HEALTH_KIND_COUNT + kind] = (HealthCount){0};
}

static bool has_negative_dur(const Table *table, uint32_t first_row) {
    for (uint32_t column = 0; column < table->decl->column_count; column++) {
        if (table->decl->columns[column].unit != UNIT_DUR) continue;
        const int64_t *durs = table_cells(table, column);
        for (uint32_t row = first_row; row < table->count; row++)
            if (int_or(durs[row], 0) < 0) return true;
    }
    return false;
}

void health_clear_negative_durs(Trace *trace, uint32_t source, TableId id, uint32_t first_row) {
    if (!has_negative_dur(trace_table(trace, id), first_row)) return;
    Table *table = trace_table_to_change(trace, id);
    uint32_t kept = first_row;
    for (uint32_t row = first_row; row < table->count; row++) {
        bool is_negative = false, is_dropped = false;
        for (uint32_t column = 0; column < table->decl->column_count; column++) {
            const ColumnDecl *decl = &table->decl->columns[column];
            char *cells = table_cells(table, column);
            size_t size = store_size(decl->store);
            if (size > 0) memmove(cells + kept * size, cells + row * size, size);
            int64_t *durs = decl->unit == UNIT_DUR ? table_cells(table, column) : NULL;
            if (!durs || int_or(durs[kept], 0) >= 0) continue;
            durs[kept] = NULL_INT;
            is_negative = true;
            is_dropped |= (decl->flags & NOT_NULL) != 0;
        }
        health_note(trace, source, HEALTH_NEGATIVE_DUR, is_negative, NULL);
        kept += !is_dropped;
    }
    table->count = kept;
}

uint32_t health_add_loss(Trace *trace, uint32_t source, int64_t from_ts, int64_t to_ts) {
    uint32_t row = loss_add(&trace->loss);
    trace->loss.ts[row] = from_ts;
    trace->loss.dur[row] = MAX(to_ts - from_ts, 0);
    trace->loss.source_id[row] = source;
    return row;
}

int64_t health_count(const Trace *trace, uint32_t source, HealthKind kind) {
    size_t index = (size_t)source * HEALTH_KIND_COUNT + kind;
    return index < trace->health_counts.count ? trace->health_counts.at[index].count : 0;
}

int64_t health_total(const Trace *trace, const Scope *scope, HealthKind kind) {
    int64_t total = 0;
    for (size_t i = kind; i < trace->health_counts.count; i += HEALTH_KIND_COUNT)
        if (scope_has_source(scope, (uint32_t)(i / HEALTH_KIND_COUNT))) total += trace->health_counts.at[i].count;
    return total;
}

bool health_hides(const Trace *trace, const Scope *scope, Parts parts) {
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++)
        if (health_decls[kind].severity == SEVERITY_LOSS && kind != HEALTH_TRUNCATED &&
            (health_decls[kind].affects & parts) && health_total(trace, scope, kind) > 0)
            return true;
    return false;
}
