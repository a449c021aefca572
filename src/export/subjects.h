/* The kinds of thing that a trace holds, by which an export tells what it wrote and what it left out. */
#pragma once

#include "analysis/context.h"

// clang-format off
#define SUBJECTS(S) \
    S(SLICES, "slice", SLICE) S(SAMPLES, "sample", SAMPLE) S(MARKERS, "marker", SLICE) S(GC, "GC slice", SLICE) \
    S(JIT, "compilation", SLICE) S(EXCEPTIONS, "exception", EXCEPTION) S(LOCK_WAITS, "lock wait", CONTENTION) \
    S(ALLOCATIONS, "allocation", ALLOCATION) S(FRAMES, "frame", FRAME) S(TASKS, "task", TASK) \
    S(DEPENDENCIES, "task edge", TASK_EDGE) S(FLOWS, "flow", FLOW) S(STATES, "thread state", THREAD_STATE) \
    S(STAYS, "core stay", SCHED) S(IO, "I/O operation", IO) S(FAULTS, "page fault", PAGE_FAULT) \
    S(READINGS, "counter reading", COUNTER)
// clang-format on

#define SUBJECT_ID(ID, ...) SUBJECT_##ID,
typedef enum { SUBJECTS(SUBJECT_ID) SUBJECT_COUNT } Subject;
#undef SUBJECT_ID

typedef uint32_t Subjects;
#define SUBJECT_BIT(ID) ((Subjects)1 << SUBJECT_##ID)

TableId subject_table(Subject subject);

/* By category: a slice, a marker, or the runtime's GC or JIT. */
Subject subject_of_category(const Trace *trace, Str category);

typedef struct {
    int64_t of[SUBJECT_COUNT];
} SubjectCounts;

/* In the trace's scope. */
SubjectCounts subjects_count(Arena *scratch, const Trace *trace);

/* "3 slices, 1 frame"; NULL if there is none of these. */
const char *subjects_list(Arena *arena, const SubjectCounts *counts, Subjects subjects);
