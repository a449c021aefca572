#include "export/export.h"

#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
#include "analysis/slice_choice.h"
#include "model/spans.h"

void export_note(Export *export, const char *note) { *VEC_ADD(export->context.arena, &export->notes) = note; }

const char *export_stamp(const Export *export, bool at_end) {
    const AnalysisContext *context = &export->context;
    Origin origin = export->origin;
    origin.generation += !export->format->is_whole;
    origin.is_partial = scope_is_narrowed(&export->trace->scope) || export->weigh_given ||
                        profile_sample_kind(export->profile) || export->profile.type;
    return origin_stamp(context->arena, &origin, at_end ? sink_plain_size(export->sink) : 0);
}

const char *export_left_out(const Export *export) {
    SubjectCounts left = export->held;
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++) left.of[subject] -= export->written.of[subject];
    return subjects_list(export->context.arena, &left, ALL_SUBJECTS);
}

static void export_require_any(const Export *export) {
    const Trace *trace = export->trace;
    Arena *arena = export->context.arena;
    bool is_empty = true;
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        is_empty &= trace->source.event_count[source] == 0;
    if (is_empty || subjects_list(arena, &export->written, ALL_SUBJECTS)) return;
    const Subjects weighable = SUBJECT_BIT(SLICES) | SUBJECT_BIT(SAMPLES) | SUBJECT_BIT(ALLOCATIONS) |
                               SUBJECT_BIT(EXCEPTIONS) | SUBJECT_BIT(LOCK_WAITS);
    const char *held = export_left_out(export), *advice = "";
    if (held)
        advice = subjects_list(arena, &export->held, weighable)
                     ? export->held.of[SUBJECT_SAMPLES] > 0 && !export->format->of_stacks
                           ? "; try --to speedscope, pprof or folded"
                           : "; try pprof with another --weight, or --to perfetto"
                     : "; try --to perfetto";
    guard_raise(
        STATUS_INPUT,
        text_format(arena, "%s: %s nothing to write as %s%s%s%s", trace_text(trace, trace->source.path[0]),
                    scope_is_narrowed(&trace->scope) || export->profile.category ? "that part of it has" : "has",
                    export->format->name, held ? "; the trace has " : "; --pair makes slices of plain events",
                    held ? held : "", advice));
}

static void slices_take(Export *export, Subjects subjects) {
    SliceChoice choice = slice_choice_new(&export->context, (SliceFilter){.category = export->profile.category}, true);
    export->written = (SubjectCounts){0};
    EACH_CHOSEN_SLICE(row, choice) {
        Subject subject = subject_of_category(export->trace, choice.slices->category[row]);
        export->written.of[subject] += (subjects >> subject & 1) != 0;
    }
}

IndexVec samples_on_timeline(const Export *export) {
    IndexVec rows = samples_chosen(&export->context, profile_sample_kind(export->profile));
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (sample_is_timed(export->trace, rows.at[i])) rows.at[kept++] = rows.at[i];
    rows.count = kept;
    return rows;
}

void export_take(Export *export, Subjects subjects) {
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (subjects >> subject & 1) export->written.of[subject] = export->held.of[subject];
    if (export->profile.category) slices_take(export, subjects);
    if (subjects & SUBJECT_BIT(SAMPLES))
        export->written.of[SUBJECT_SAMPLES] = (int64_t)samples_on_timeline(export).count;
    export_require_any(export);
}

void export_take_weighed(Export *export, int64_t rows) {
    static const Subject subjects[WEIGH_COUNT] = {SUBJECT_SAMPLES, SUBJECT_ALLOCATIONS, SUBJECT_EXCEPTIONS,
                                                  SUBJECT_LOCK_WAITS, SUBJECT_SLICES};
    bool is_of_spans = export->profile.weigh == WEIGH_WALL && trace_has_only_spans(export->trace);
    export->written.of[is_of_spans ? SUBJECT_SLICES : subjects[export->profile.weigh]] = rows;
    if (export->profile.category) slices_take(export, ALL_SUBJECTS);
    export_require_any(export);
}
