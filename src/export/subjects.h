/* Counts what a trace holds by subject, so that an export can tell what it wrote and what it left out. */
#pragma once

#include "analysis/context.h"

typedef uint64_t Subjects;
#define SUBJECT_BIT(NAME) ((Subjects)1 << SUBJECT_##NAME)
#define ALL_SUBJECTS UINT64_MAX

static inline TableId subject_table(Subject subject) { return subject_decls[subject].table; }

/* Returns the subject of a slice: a plain slice, a marker, or the runtime's GC or JIT. */
Subject subject_of_category(const Trace *trace, Str category);

typedef struct {
    int64_t of[SUBJECT_COUNT];
} SubjectCounts;

/* Counts the rows that are in the trace's scope. */
SubjectCounts subjects_count(Arena *scratch, const Trace *trace);

/* Returns a text such as "3 slices, 1 frame", or NULL if there is none of these subjects. */
const char *subjects_list(Arena *arena, const SubjectCounts *counts, Subjects subjects);
