/* Every kind of loss and repair, declared once. */
#pragma once

#include "model/trace.h"

/* Name, severity, the parts whose figures it bears on, what it means for them, and what to do about it. */
// clang-format off
#define HEALTH_KINDS(H) \
    H(TRUNCATED, "truncated", SEVERITY_LOSS, PARTS_READ, "the trace is cut short", \
      "All that is whole was kept. Unless the program crashed, stop the recording before the process is killed, and copy the whole file.") \
    H(EVENTS_LOST, "events_lost", SEVERITY_LOSS, PARTS_READ, "events were lost while recording", \
      "Counts and totals are lower bounds. Unless the file is damaged, record with a larger buffer or fewer events.") \
    H(BUFFERS_LOST, "buffers_lost", SEVERITY_LOSS, PARTS_READ, "whole buffers were lost while recording", \
      "Counts and totals are lower bounds. Record with more buffers, or to a faster disk.") \
    H(CORES_CUT, "cores_cut", SEVERITY_LOSS, PARTS_READ, "cores lack some or all of their events", \
      "Counts and totals are lower bounds, and a thread may seem to wait while it ran on such a core. Copy the whole file.") \
    H(DAMAGED, "damaged", SEVERITY_LOSS, PARTS_READ, "damaged stretches of the file were skipped", \
      "Counts and totals are lower bounds.") \
    H(BAD_PAYLOAD, "bad_payload", SEVERITY_WARNING, PARTS_READ, "events are shorter than their layout", \
      "The missing fields are NULL.") \
    H(UNKNOWN_ID, "unknown_id", SEVERITY_WARNING, PARTS_READ, "references lead to nothing that the trace defines", \
      "The records were kept without the type, name, thread or stack that they refer to; a capture names it `unknown` and its id.") \
    H(TIME_CLAMPED, "time_clamped", SEVERITY_WARNING, PARTS_READ, "times were impossible", \
      "Each was moved to the nearest possible time.") \
    H(NEGATIVE_DUR, "negative_dur", SEVERITY_WARNING, PART(GC) | PART(JIT) | PART(EXCEPTIONS) | PART(CONTENTION) | PART(IO), "rows have a length below zero", \
      "Time runs backwards there, as in a damaged file. Those lengths are NULL, such a GC pause is left out, and totals lack them.") \
    H(UNKNOWN_CLOCK_RATE, "unknown_clock_rate", SEVERITY_WARNING, PARTS_READ, "the clock counts ticks of an unknown length", \
      "Each tick is shown as a nanosecond. Record with `trace-cmd record -C local`, or with `--tsc2nsec`.") \
    H(UNMATCHED_END, "unmatched_end", SEVERITY_WARNING, PART(SLICES), "slices end without having begun", \
      "They were ignored. Their begins came before the trace, were lost, or were on another thread.") \
    H(UNCLOSED_BEGIN, "unclosed_begin", SEVERITY_WARNING, PART(SLICES), "slices have no end", \
      "Each was closed with the slice around it, or at its track's last time, and is marked as repaired.") \
    H(BAD_EVENT, "bad_event", SEVERITY_LOSS, PARTS_READ, "events have no phase or no time", "They were skipped.") \
    H(SKIPPED_MACHINE, "skipped_machine", SEVERITY_LOSS, PARTS_READ, "packets were relayed from other machines", \
      "They were skipped, since their ids, cores and clocks are not the first machine's. Record each machine into a file of its own, and name all the files.") \
    H(WRONG_TRACK, "wrong_track", SEVERITY_LOSS, PART(SLICES), "events are on a track of another kind", \
      "They were skipped. A track has either slices or the readings of a counter, so give each a uuid of its own.") \
    H(DROPPED_RECORD, "dropped_record", SEVERITY_WARNING, PARTS_READ, "records are of an unknown kind", \
      "They were skipped. The file is damaged, or from a later writer.") \
    H(MISSING_SECTION, "missing_section", SEVERITY_WARNING, PART(SLICES), "frames are counted in the header and left out of the file", \
      "Engine frames were taken from the zones named BeginFrameTask.") \
    H(MISSING_PARENT, "missing_parent", SEVERITY_WARNING, PART(SLICES), "spans have a parent that is not in the trace", \
      "Each starts a tree of its own, and the time of a missing span looks like its parent's own. Load the files of all services together.") \
    H(CLOCK_SKEW, "clock_skew", SEVERITY_WARNING, PART(SLICES), "spans have a clock that disagrees with their caller's", \
      "Each was moved into its call with the spans below it, and is marked as repaired. Lengths are as recorded.") \
    H(DUPLICATE_SPAN, "duplicate_span", SEVERITY_INFO, 0, "spans were exported more than once", "Each was loaded once.") \
    H(GC_INCOMPLETE, "gc_incomplete", SEVERITY_WARNING, PART(GC), "collections are missing or were seen only in part", \
      "Pause totals cover what was seen.") \
    H(HEAP_INCOMPLETE, "heap_incomplete", SEVERITY_WARNING, PART(HEAP_HEALTH), "heap dumps are cut short or lost events", \
      "Their counts and own sizes are lower bounds, and retained sizes may be wrong either way. Record with a larger buffer, and until the collection ends.") \
    H(UNDEFINED_STACK_KEY, "undefined_stack_key", SEVERITY_WARNING, PART(STACKS), "stacks are keys that the trace never defines", \
      "Those stacks lack their kernel or their user part.") \
    H(TRUNCATED_STACKS, "truncated_stacks", SEVERITY_WARNING, PART(SAMPLES), "samples have stacks that lack their outer frames", \
      "They are under [truncated], so the totals of outer functions are lower bounds. For native code, record with `weft record --stack-size 56K` or `perf record --call-graph dwarf,65528`; or build with frame pointers and raise kernel.perf_event_max_stack.") \
    H(BROKEN_CHAIN, "broken_chain", SEVERITY_WARNING, PART(SCHED), "switches do not follow from the one before", \
      "The time before each is given to no thread. Switches were lost, or the trace was cut down to some processes.") \
    H(NO_OVERLAP, "no_overlap", SEVERITY_WARNING, PART(COUNTERS), "the counter log does not overlap the trace", \
      "Check that they are of one run.") \
    H(START_ASSUMED, "start_assumed", SEVERITY_INFO, PART(COUNTERS), "the counter log is taken to start with the trace", \
      "One of them has no wall time. Move the log with --clock-offset.") \
    H(COMMAND_FAILED, "command_failed", SEVERITY_INFO, 0, "the recorded command did not finish well", \
      "The trace shows what came before that.") \
    H(OTHER_MACHINE, "other_machine", SEVERITY_WARNING, PART(COUNTERS), "the counter log has more cores than the trace", \
      "Check that they are of one run.") \
    H(LOST_BEFORE_START, "lost_before_start", SEVERITY_INFO, 0, "events were lost before the trace starts", \
      "It is a snapshot, or its oldest buffers were overwritten.") \
    H(OPEN_AT_START, "open_at_start", SEVERITY_INFO, PART(SLICES), "slices began before the recording did", \
      "They are left out, since their lengths are not known.") \
    H(OPEN_AT_END, "open_at_end", SEVERITY_INFO, PART(SLICES), "slices are under way when the recording ends", \
      "Each lasts for as long as it was seen, and is marked as repaired.") \
    H(GC_AT_EDGE, "gc_at_edge", SEVERITY_INFO, PART(GC), "collections cross the start or the end of the recording", \
      "Pause totals cover what was seen.") \
    H(NO_PAIR_KEY, "no_pair_key", SEVERITY_WARNING, PART(SLICES), "events lack the field that --pair names", \
      "They were left out. `weft events` shows their fields.") \
    H(THROTTLED, "throttled", SEVERITY_INFO, PART(SAMPLES), "sampling was paused by the kernel", \
      "Code that ran then has too few samples. Record at a lower rate, or raise kernel.perf_event_max_sample_rate.") \
    H(SWITCHES_LEFT_OUT, "switches_left_out", SEVERITY_INFO, PART(SCHED), "times a thread's switches were left out for a while, to bound the size of the recording", \
      "Totals of running and waiting are lower bounds, and shares are of the time that was covered. Record for less long, or with a higher --rate.") \
    H(PAUSED, "paused", SEVERITY_INFO, PART(SCHED) | PART(SAMPLES) | PART(CONTENTION), "times requests, samples and switches were left out, so that a busy service pays little", \
      "Their totals are of the windows between, and a request that outlasts its window is not timed. Windows grow as the recording goes on.") \
    H(CLOCK_RATE_WRONG, "clock_rate_wrong", SEVERITY_INFO, 0, "chunks state a rate for their clock that does not fit their length", \
      "The rate was worked out from that length, so times differ from those of `jfr print`.") \
    H(BELOW_THRESHOLD, "below_threshold", SEVERITY_INFO, 0, "kinds of event were recorded only where they took long", \
      "Totals leave out the shorter ones. To see those, record with `weft record`, or lower the thresholds in Java's settings.") \
    H(VIRTUAL_THREADS, "virtual_threads", SEVERITY_INFO, PART(CONTENTION), "the program has virtual threads", \
      "Java does not record when those wait for a lock, a queue or a future of java.util.concurrent.") \
    H(THROWS_LEFT_OUT, "throws_left_out", SEVERITY_LOSS, PART(EXCEPTIONS), "exceptions were left out, since Java records only so many a second", \
      "Their counts are lower bounds. To record all, add jdk.JavaExceptionThrow#throttle=off to -XX:StartFlightRecording.") \
    H(THROWS_NOT_RECORDED, "throws_not_recorded", SEVERITY_INFO, PART(EXCEPTIONS), "exceptions were counted by the JVM, and not recorded", \
      "To see where they come from, add exceptions=all to -XX:StartFlightRecording.") \
    H(NEGATIVE_WEIGHT, "negative_weight", SEVERITY_WARNING, PART(SAMPLES), "weights are below zero", \
      "They were left out. If this is the difference of two profiles, give those to `weft diff`.") \
    H(ROUNDED_WEIGHT, "rounded_weight", SEVERITY_WARNING, PART(SAMPLES), "weights were rounded to whole numbers", \
      "Small shares may be far out. Multiply the weights in the file by 1,000.") \
    H(SKIPPED_LINE, "skipped_line", SEVERITY_LOSS, PARTS_READ, "lines could not be understood", \
      "They were skipped, so counts and totals are lower bounds.") \
    H(SKIPPED_TEXT, "skipped_text", SEVERITY_INFO, 0, "lines around the data hold none", "They were skipped.") \
    H(UNNAMED_FRAMES, "unnamed_frames", SEVERITY_INFO, PART(STACKS), "code addresses have no name", \
      "They are shown as addresses. .NET writes most names last, when a recording is stopped in good order; under perf, a JIT must write a perf-PID.map.") \
    H(MISSING_BINARY, "missing_binary", SEVERITY_INFO, PART(SLICES) | PART(STACKS), "programs or libraries were not found, or are of another build", \
      "Their functions are shown as module+offset. --symbols DIR says where else to look.") \
    H(STRIPPED_BINARY, "stripped_binary", SEVERITY_INFO, PART(SLICES) | PART(STACKS), "programs or libraries lack names for some of their code", \
      "That is shown as module+offset. Install their debug symbols, or give --symbols DIR.") \
    H(BAD_DRAWING, "bad_drawing", SEVERITY_LOSS, PART(SAMPLES), "runs of samples in an export are damaged, or do not fit its slices", \
      "They were left out. Open the trace that was exported.") \
    H(SKIPPED_BLOCK, "skipped_block", SEVERITY_INFO, 0, "blocks of an unknown kind were skipped", \
      "The format lets a writer add them.") \
    H(UNKNOWN_PACKET, "unknown_packet", SEVERITY_INFO, 0, "packets are of kinds that Weft does not read", "They were skipped.") \
    H(UNKNOWN_EVENT, "unknown_event", SEVERITY_INFO, 0, "kernel events are of kinds that Weft does not read", "They were skipped.") \
    H(NOT_RECORDED, "not_recorded", SEVERITY_INFO, 0, "recorders were not available", "The others went on.") \
    H(SKIPPED_FILE, "skipped_file", SEVERITY_INFO, 0, "files beside it are not traces", "They were skipped.") \
    H(DUPLICATE_FILE, "duplicate_file", SEVERITY_INFO, 0, "files beside it hold the same trace again", \
      "Each trace was loaded once. A file that you name is always loaded.") \
    H(UNREADABLE_FILE, "unreadable_file", SEVERITY_LOSS, PARTS_READ, "files beside it could not be read", \
      "The rest were loaded.")
// clang-format on

#define HEALTH_ID(ID, ...) HEALTH_##ID,
typedef enum { HEALTH_KINDS(HEALTH_ID) HEALTH_KIND_COUNT } HealthKind;
#undef HEALTH_ID

typedef struct {
    const char *name;
    Severity severity;
    Parts affects;
    const char *meaning, *advice;
} HealthDecl;

extern const HealthDecl health_decls[HEALTH_KIND_COUNT];

/* `detail` may be NULL; that of the first note of a kind is kept. */
void health_note(Trace *trace, uint32_t source, HealthKind kind, int64_t count, const char *detail);

/* Counts each subject once, whichever pass meets it, and keeps the details of the first few. */
void health_note_once(Trace *trace, uint32_t source, HealthKind kind, Str subject, const char *detail);

void health_forget(Trace *trace, uint32_t source, HealthKind kind);

/* Makes NULL of each negative length in a table from `first_row` on, and notes the rows. A row whose length cannot be
 * NULL is dropped, so nothing may refer to the rows of such a table. */
void health_clear_negative_durs(Trace *trace, uint32_t source, TableId id, uint32_t first_row);

/* A stretch in which events were lost, with no thread, core or count yet. Returns its row of `loss`. */
uint32_t health_add_loss(Trace *trace, uint32_t source, int64_t from_ts, int64_t to_ts);

int64_t health_count(const Trace *trace, uint32_t source, HealthKind kind);

/* Over the sources in scope, as are the next two. */
int64_t health_total(const Trace *trace, const Scope *scope, HealthKind kind);

/* Whether something was lost that makes these parts' totals lower bounds. A trace that is only cut short is whole as
 * far as it goes. */
bool health_hides(const Trace *trace, const Scope *scope, Parts parts);
