/* What lies on tracks, and call stacks. */
#pragma once

#include "model/schema/common.h"

typedef enum { FRAME_ENGINE, FRAME_GRAPHIC } FrameKind;

typedef enum {
    CAUSE_RUNNING,
    CAUSE_RUNNABLE,
    CAUSE_BLOCKED,
    CAUSE_GC,
    CAUSE_JIT,
    CAUSE_LOCK,
    CAUSE_IO,
    CAUSE_UNKNOWN,
    CAUSE_COUNT
} Cause;
#define CAUSE_NAMES "running", "runnable", "blocked", "gc", "jit", "lock", "io", "unknown"

// clang-format off
#define TRACK_COLUMNS(C) \
    COLUMN_ID(C) \
    C(TEXT, name, "What it holds.") \
    C(REF, utid, "The thread that it belongs to, or that began its async slices.", TABLE_THREAD) \
    COLUMN_UPID(C) \
    C(REF, parent_id, "The track whose overlapping slices it takes.", TABLE_TRACK) \
    C(U16, cpu, "The core, if it belongs to one.") \
    C(REF, source, NULL, TABLE_SOURCE)

#define THREAD_TRACK_COLUMNS(C) \
    C(REF, id, "The track.", TABLE_TRACK) \
    C(VIA, name, "What it holds.", .via = "id") \
    C(VIA, utid, "The thread.", .via = "id")

#define COUNTER_TRACK_COLUMNS(C) \
    C(REF, id, "The track.", TABLE_TRACK) \
    C(VIA, name, "What it measures.", .via = "id") \
    C(VIA, utid, "The thread, if it belongs to one.", .via = "id") \
    C(VIA, upid, "The process.", .via = "id")

#define SLICE_COLUMNS(C) \
    COLUMN_ID(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Its length; 0 for an instant.") \
    C(DUR, self_dur, "Its length less its children's.") \
    C(REF, track_id, "The track.", TABLE_TRACK) \
    C(VIA, utid, "The thread that it started on.", .via = "track_id") \
    C(TEXT, category, "The trace's own, or `zone`, `marker`, `activity`, `method`, `pair`, `benchmark`, `syscall`, `dpc`, `interrupt`, `clang_total`, `gc` or `jit`.") \
    C(TEXT, name, "Its name.") \
    C(U32, depth, "How many slices of its track it lies in.") \
    C(REF, parent_id, "The innermost of those.", TABLE_SLICE) \
    C(BOOL, repaired, "1 if its end was inferred or follows lost events, a time of it was moved, or its name or thread is not declared.") \
    C(REF, arg_set_id, "Its arguments, for `extract_arg`.", TABLE_ARG_SET)

/* A payload whose fields are arguments. `earlier` links to the rest of the set. */
#define ARG_SET_COLUMNS(C) \
    C(REF, type, NULL, TABLE_EVENT_TYPE) \
    C(INT, payload, NULL) \
    C(REF, earlier, NULL, TABLE_ARG_SET)

/* See definitions.h. */
#define DEFINITION_COLUMNS(C) \
    C(REF, source, NULL, TABLE_SOURCE) \
    C(INT, key, NULL) \
    C(INT, offset, NULL) \
    C(TEXT, text, NULL) \
    C(REF, earlier, NULL, TABLE_DEFINITION)

#define SLICE_SUMMARY_COLUMNS(C) \
    C(TEXT, name, "The slices' name.") \
    C(COUNT, count, "How many there are.") \
    C(DUR, total_dur, "The sum of their lengths.") \
    C(DUR, self_dur, "The same without their children.") \
    C(DUR, wall_dur, "The time in which at least one was under way.") \
    C(DUR, min_dur, "The shortest.") \
    C(DUR, p50_dur, "The median.") \
    C(DUR, p95_dur, "The 95th percentile.") \
    C(DUR, p99_dur, "The 99th percentile.") \
    C(DUR, max_dur, "The longest.") \
    C(DUR, outer_dur, "The sum of the lengths of those that lie in no other of the name.")

/* The slices of a thread's track that are known to have left that thread, as an activity does at an `await`. */
#define MOVED_SLICE_COLUMNS(C) C(REF, slice_id, NULL, TABLE_SLICE)

#define FLOW_COLUMNS(C) \
    C(REF, slice_out, "The slice that it leaves.", TABLE_SLICE) \
    C(REF, slice_in, "The slice that it reaches.", TABLE_SLICE)

#define COUNTER_COLUMNS(C) \
    C(TS, ts, "When it was read.") \
    C(REF, track_id, "The counter's track.", TABLE_TRACK) \
    C(REAL, value, "The reading.")

#define SAMPLE_COLUMNS(C) \
    C(TS, ts, "When it was taken.") \
    COLUMN_UTID(C) \
    COLUMN_CPU(C) \
    C(TEXT, kind, "`managed` or `external` (native code, or waiting) for elapsed time; `cpu` or " \
      "`idle` for CPU time; else the event or counter that took it, a pprof type, or `count` in folded stacks.") \
    C(COUNT, weight, "What it counts for: perf's period, or the count of a folded stack.") \
    COLUMN_STACK(C) \
    C(DUR, sampled_dur, "The time that it stands for. NULL if it counts something other than time or cycles.") \
    C(COUNT, sample_count, "How many samples it stands for, which in an aggregated profile is many. NULL if the " \
      "profile does not tell.") \
    C(BOOL, lasts_to_next, NULL)

#define STACK_COLUMNS(C) \
    COLUMN_ID(C) \
    C(REF, parent_id, "The frame that called it.", TABLE_STACK) \
    C(TEXT, function, "Its name; `module+offset` or an address where the trace has none.") \
    C(TEXT, module, "The file that holds it.")

#define FUNCTION_SUMMARY_COLUMNS(C) \
    C(TEXT, function, "Its name.") \
    C(TEXT, module, "The file that holds it.") \
    C(COUNT, self_samples, "Samples in which it is the innermost frame.") \
    C(COUNT, total_samples, "Samples with it anywhere on the stack, each counted once.")

#define FRAME_COLUMNS(C) \
    COLUMN_ID(C) \
    C(TS, ts, "Its start.") \
    C(DUR, dur, "Its length.") \
    C(ENUM, kind, "Whose frame it is.", .labels = LABELS("engine", "graphic")) \
    C(INT, number, "Its number; from 0 where the trace gives none.") \
    COLUMN_UPID(C) \
    C(REF, thread_id, NULL, TABLE_THREAD) \
    C(REF, slice_id, "The slice that it is, or starts with.", TABLE_SLICE)

#define WHY_COLUMNS(C) \
    C(ENUM, cause, "`running`, `runnable`, `blocked`, `gc`, `jit`, `lock`, `io` or `unknown`.", .labels = LABELS(CAUSE_NAMES)) \
    C(TEXT, detail, "In what, or because of whom.") \
    C(DUR, dur, "The shares of a slice add up to exactly its length.") \
    C(REF, other_utid, "The thread that had the core, held the lock or ended the wait.", TABLE_THREAD)

#define TASK_COLUMNS(C) \
    COLUMN_ID(C) \
    C(TEXT, name, "The task's name.") \
    C(TS, ts, "Its first start or end; NULL if it was waited for and never ran.") \
    C(DUR, dur, "Until its last.") \
    C(DUR, work_dur, "The sum of the zones that it ran in.") \
    C(DUR, wait_dur, "The part of `dur` outside those zones.") \
    C(DUR, delay_dur, "From the end of `critical_id` to its start.") \
    C(REF, critical_id, "The predecessor that ended last.", TABLE_TASK) \
    C(REF, utid, "The thread that it started on.", TABLE_THREAD) \
    COLUMN_UPID(C)

#define TASK_RUN_COLUMNS(C) \
    C(TS, ts, "When it started.") \
    C(REF, task_id, "The instance.", TABLE_TASK) \
    COLUMN_UTID(C) \
    C(REF, slice_id, "The zone of the task's name that starts with it, or else the thread's outermost at that time.", TABLE_SLICE)

#define TASK_EDGE_COLUMNS(C) \
    C(REF, from_id, "The task that must end first.", TABLE_TASK) \
    C(REF, to_id, "The task that waits for it.", TABLE_TASK)
// clang-format on
