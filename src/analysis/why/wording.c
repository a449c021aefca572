/* Causes in words. A detail reads well after its cause's name, and a phrase after "was". */
#include <inttypes.h>

#include "analysis/dotnet/snapshot_collections.h"
#include "analysis/profile/names.h"
#include "analysis/why/split.h"
#include "model/java.h"
#include "model/threads.h"

const char *why_cause_name(WhyCause cause) {
    static const char *const names[WHY_CAUSE_COUNT] = {WHY_CAUSE_NAMES};
    return names[cause];
}

const char *why_cause_phrase(WhyCause cause) {
    static const char *const phrases[WHY_CAUSE_COUNT] = {
        "running",           "ready to run",    "blocked",          "stopped for collections", "compiling",
        "waiting for locks", "waiting for I/O", "of unknown cause", "in spans themselves"};
    return phrases[cause];
}

const char *explainer_thread_name(Explainer *explainer, Arena *arena, uint32_t utid) {
    const Trace *trace = explainer->history.context.trace;
    IndexVec same_tid_threads = history_same_tid_threads(&explainer->history, arena, utid);
    Str name = STR_NULL;
    for (size_t i = 0; i < same_tid_threads.count && !name; i++) name = trace->thread.name[same_tid_threads.at[i]];
    if (!name) name = trace->thread.role[utid];
    int64_t tid = trace->thread.tid[utid];
    if (tid == NULL_INT) return name ? trace_text(trace, name) : "a thread of unknown id";
    if (name) return text_format(arena, "%s (%" PRId64 ")", trace_text(trace, name), tid);
    Str process = trace->process.name[trace->thread.upid[utid]];
    return text_format(arena, "thread %" PRId64 "%s%s", tid, process ? " of " : "", trace_text(trace, process));
}

static void part_add(Text *text, const char *before, const char *part) {
    if (*part) text_addf(text, "%s%s%s", text->size ? ", " : "", before, part);
}

static void collection_add(const Trace *trace, uint32_t gc, Text *text) {
    const GcTable *gcs = &trace->gc;
    text_add(text, gc == NONE || gcs->number[gc] == NULL_INT
                       ? "a collection"
                       : text_format(text->arena, "collection %" PRId64, gcs->number[gc]));
    if (gc == NONE || gcs->generation[gc] == NULL_U8) return;
    text_addf(text, " (%s", generation_name(trace, gc));
    part_add(text, "",
             collection_is_for_snapshot(trace, gc) ? "for a heap snapshot" : trace_text(trace, gcs->reason[gc]));
    text_add_char(text, ')');
}

static void other_add(Split *split, Reason reason, Text *text) {
    const char *name = reason.other == NONE ? "" : explainer_thread_name(split->explainer, split->arena, reason.other);
    if (reason.cause != WHY_RUNNABLE)
        part_add(text, reason.cause == WHY_LOCK ? "held by " : "woken by ", name);
    else if (thread_is_idle(split->trace, reason.other))
        text_add(text, "while its core was idle");
    else
        part_add(text, "behind ", *name ? name : "threads that were not recorded");
}

const char *reason_text(Split *split, Reason reason) {
    const Trace *trace = split->trace;
    Text text = {.arena = split->arena};
    const char *place = function_short_name(split->arena, trace_text(trace, reason.place));
    if (reason.caller)
        place = text_format(split->arena, "%s under %s", place,
                            function_short_name(split->arena, trace_text(trace, reason.caller)));
    switch ((ReasonForm)reason.wording) {
    case REASON_OF_COLLECTION: collection_add(trace, reason.row, &text); return text_string(&text);
    case REASON_OF_OPERATION:
        return text_format(split->arena, "%s%s%s", reason.place ? place : "hard page fault", reason.row ? " of " : "",
                           trace_text(trace, reason.row));
    case REASON_OF_TASK: return text_format(split->arena, "waiting for the task %s", place);
    case REASON_OF_DISK_WAIT: text_add(&text, "uninterruptible, as for a disk"); break;
    case REASON_OF_STOP: text_add(&text, "stopped by a signal or a debugger"); break;
    case REASON_OF_NATIVE_CODE: text_add(&text, "outside managed code"); break;
    case REASON_OF_NO_CORE: text_add(&text, "not sampled on a core"); break;
    case REASON_OF_NO_THREAD: text_add(&text, "on no one thread"); break;
    default: break;
    }
    part_add(&text, reason.cause == WHY_JIT ? "" : "in ", place);
    other_add(split, reason, &text);
    return text_string(&text);
}

const char *share_phrase(Arena *arena, const Share *share) {
    static const char *const openings[WHY_CAUSE_COUNT] = {
        "running", "ready to run", "blocked", "stopped for", "compiling", "waiting for a lock", "waiting for I/O:", "",
        ""};
    const char *opening = openings[share->cause];
    if (share->span_count || text_starts_with(share->detail, "awaiting") || text_starts_with(share->detail, "queued"))
        return share->detail;
    if (!*share->detail) return *opening ? opening : "doing something that was not recorded";
    return text_format(arena, "%s%s%s", opening,
                       !*opening                                                                                ? ""
                       : text_starts_with(share->detail, "woken") || text_starts_with(share->detail, "waiting") ? ", "
                                                                                                                : " ",
                       share->detail);
}
