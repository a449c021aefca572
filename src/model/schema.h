/* Every table, in the order of the reference. Names and columns are public: add to them, never change them. */
#pragma once

#include "model/schema/core.h"
#include "model/schema/dotnet.h"
#include "model/schema/system.h"
#include "model/schema/timeline.h"
#include "model/table.h"

/* Tables are built in parts, each when it is first asked for. */
typedef enum {
    PART_BASE = 1 << 0, /* always */
    PART_EVENTS = 1 << 1,
    PART_STACKS = 1 << 2,
    PART_SAMPLES = 1 << 3,
    PART_SLICES = 1 << 4,
    PART_GC = 1 << 5,
    PART_JIT = 1 << 6,
    PART_EXCEPTIONS = 1 << 7,
    PART_ALLOCATIONS = 1 << 8,
    PART_CONTENTION = 1 << 9,
    PART_SCHED = 1 << 10,
    PART_IO = 1 << 11,
    PART_COUNTERS = 1 << 12,
    PART_TASKS = 1 << 13,
    /* The rest are made from other tables, not from the input. */
    PART_HEALTH = 1 << 16, /* all of it; each part adds its own rows as it is built */
    PART_SLICE_SUMMARY = 1 << 17,
    PART_FUNCTION_SUMMARY = 1 << 18,
    PART_FINDINGS = 1 << 19,
    PART_INTERVALS = 1 << 20, /* tables that are made for each length of interval, and are not in the trace */

    PART_WHY = 1 << 21, /* the same for each slice */
    PARTS_READ = PART_HEALTH - 1,
    /* For any of these an importer adds every stack of the source, so that stack ids do not depend on what was asked.
     */
    PARTS_WITH_STACKS =
        PART_STACKS | PART_EVENTS | PART_SAMPLES | PART_EXCEPTIONS | PART_ALLOCATIONS | PART_CONTENTION | PART_IO,
    PARTS_ANALYSED = PARTS_READ & ~PART_EVENTS,
} Part;

typedef uint32_t Parts;

// clang-format off
#define TABLES(T) \
    T(source, Source, SOURCE, PART_BASE, "An input.") \
    T(trace_bounds, TraceBounds, TRACE_BOUNDS, PART_BASE, "The whole trace, in one row.") \
    T(health, Health, HEALTH, PART_HEALTH, "A kind of loss or repair in a source.") \
    T(loss, Loss, LOSS, PART_BASE, "A stretch in which events were lost.") \
    T(finding, Finding, FINDING, PART_FINDINGS, "Something that `weft report` found.") \
    T(finding_option, FindingOption, FINDING_OPTION, PART_FINDINGS, NULL) \
    T(process, Process, PROCESS, PART_BASE, "A process's lifetime.") \
    T(thread, Thread, THREAD, PART_BASE, "A thread's lifetime.") \
    T(module, Module, MODULE, PART_BASE, "An image loaded into a process.") \
    T(event_type, EventType, EVENT_TYPE, PART_BASE, "A kind of event in a source.") \
    T(event, Event, EVENT, PART_EVENTS, "A record of the input, known or not. `field(id, 'Name')` decodes a field.") \
    T(event_context, EventContext, EVENT_CONTEXT, PART_EVENTS, NULL) \
    T(gap, Gap, GAP, PART_EVENTS, NULL) \
    T(track, Track, TRACK, PART_SLICES, "A lane of slices or of readings.") \
    T(thread_track, ThreadTrack, THREAD_TRACK, PART_SLICES, "A track that belongs to a thread.") \
    T(counter_track, CounterTrack, COUNTER_TRACK, PART_SLICES, "A track of readings.") \
    T(slice, Slice, SLICE, PART_SLICES, "A timed region.") \
    T(arg_set, ArgSet, ARG_SET, PART_SLICES, NULL) \
    T(definition, Definition, DEFINITION, PART_SLICES, NULL) \
    T(slice_summary, SliceSummary, SLICE_SUMMARY, PART_SLICE_SUMMARY, "The slices of one name.") \
    T(moved_slice, MovedSlice, MOVED_SLICE, PART_SLICES, NULL) \
    T(flow, Flow, FLOW, PART_SLICES, "An arrow between slices.") \
    T(counter, Counter, COUNTER, PART_SLICES, "A reading of a counter.") \
    T(sample, Sample, SAMPLE, PART_SAMPLES, "A sample of a thread's call stack.") \
    T(stack, Stack, STACK, PART_STACKS, "A frame, under the frames that called it. `stack_text(id)` spells them out.") \
    T(function_summary, FunctionSummary, FUNCTION_SUMMARY, PART_FUNCTION_SUMMARY, "A function over the samples that `weft top` takes by default.") \
    T(gc, Gc, GC, PART_GC, "A garbage collection.") \
    T(gc_generation, GcGeneration, GC_GENERATION, PART_GC, "A generation at a collection.") \
    T(gc_pause, GcPause, GC_PAUSE, PART_GC, "A stop of the program for a collection.") \
    T(jit, Jit, JIT, PART_JIT, "A compilation.") \
    T(exception, Exception, EXCEPTION, PART_EXCEPTIONS, "A throw.") \
    T(exception_handler, ExceptionHandler, EXCEPTION_HANDLER, PART_EXCEPTIONS, "A block that ran because of a throw.") \
    T(allocation, Allocation, ALLOCATION, PART_ALLOCATIONS, "An allocation tick or sample.") \
    T(contention, Contention, CONTENTION, PART_CONTENTION, "A wait for a lock.") \
    T(lock_hold, LockHold, LOCK_HOLD, PART_CONTENTION, "A stretch in which a thread held a lock.") \
    T(thread_pool, ThreadPool, THREAD_POOL, PART_CONTENTION, "A change in the size of the .NET thread pool.") \
    T(sched, Sched, SCHED, PART_SCHED, "A thread's stay on a core.") \
    T(thread_state, ThreadState, THREAD_STATE, PART_SCHED, "A stretch that a thread spent in one state.") \
    T(page_fault, PageFault, PAGE_FAULT, PART_IO, "A page fault.") \
    T(io, Io, IO, PART_IO, "A disk or file operation.") \
    T(hw_counter, HwCounter, HW_COUNTER, PART_COUNTERS, "A hardware counter over an interval.") \
    T(core_interval, CoreInterval, CORE_INTERVAL, PART_INTERVALS, \
      "A thread on a core in an interval. Use it as `core_interval(interval_ns)`.") \
    T(core_counter, CoreCounter, CORE_COUNTER, PART_INTERVALS, \
      "A thread's share of a counter on a core in an interval. Use it as `core_counter(interval_ns)`.") \
    T(frame, Frame, FRAME, PART_SLICES, "A game frame.") \
    T(why, Why, WHY, PART_WHY, "A share of a slice's time. Use it as `why(slice_id)`.") \
    T(task, Task, TASK, PART_TASKS, "An instance of a task.") \
    T(task_run, TaskRun, TASK_RUN, PART_TASKS, "A start of a task, which may run in several pieces.") \
    T(task_edge, TaskEdge, TASK_EDGE, PART_TASKS, "A dependency between tasks.")
// clang-format on

#define TABLE_ID(name, Name, NAME, ...) TABLE_##NAME,
typedef enum { TABLES(TABLE_ID) TABLE_COUNT } TableId;
#undef TABLE_ID

TABLES(TABLE_DEFINE)

extern const TableDecl table_decls[TABLE_COUNT];

/* Whether it is public, and takes no argument. */
static inline bool table_is_plain(const TableDecl *decl) {
    return decl->help && !(decl->part & (PART_INTERVALS | PART_WHY));
}

/* The parts together with all that they are made from. */
Parts parts_closure(Parts parts);
