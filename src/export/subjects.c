#include "export/subjects.h"

#include "base/units.h"

Subject subject_of_category(const Trace *trace, Str category) {
    const char *text = trace_text(trace, category);
    if (strcmp(text, "marker") == 0) return SUBJECT_MARKERS;
    return strcmp(text, "gc") == 0 ? SUBJECT_GC : strcmp(text, "jit") == 0 ? SUBJECT_JIT : SUBJECT_SLICES;
}

SubjectCounts subjects_count(Arena *scratch, const Trace *trace) {
    SubjectCounts counts = {0};
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (subject_decls[subject].noun && subject_table(subject) != TABLE_SLICE)
            counts.of[subject] = row_scope_count(scratch, trace, subject_table(subject));
    counts.of[SUBJECT_READINGS] +=
        row_scope_count(scratch, trace, TABLE_HW_COUNTER) + row_scope_count(scratch, trace, TABLE_THREAD_POOL);
    const RowScope *scope = row_scope_new(scratch, trace, &trace->slice.table);
    Str category = STR_NULL;
    Subject subject = SUBJECT_SLICES;
    for (uint32_t row = 0; row < trace->slice.table.count; row++) {
        if (trace->slice.category[row] != category)
            subject = subject_of_category(trace, category = trace->slice.category[row]);
        counts.of[subject] += !scope || row_scope_has(scope, row);
    }
    return counts;
}

const char *subjects_list(Arena *arena, const SubjectCounts *counts, Subjects subjects) {
    Text list = {.arena = arena};
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if ((subjects >> subject & 1) && counts->of[subject] > 0)
            text_addf(&list, "%s%s %s%s", list.size ? ", " : "", label_count(counts->of[subject]).text,
                      subject_decls[subject].noun, plural(counts->of[subject]));
    return list.size ? text_string(&list) : NULL;
}
