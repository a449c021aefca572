#include "diagnosis/blame_words.h"

#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "diagnosis/advice.h"
#include "model/java.h"

const char *site_phrase(const AnalysisContext *context, uint32_t site) {
    const Trace *trace = context->trace;
    if (site == NONE) return NULL;
    Location place = stack_location(trace, &trace->stack, site);
    const char *name = function_short_name(context->arena, trace_text(trace, site_label(trace, site))),
               *file = text_file_name(trace_text(trace, place.file));
    return !place.file  ? name
           : place.line ? text_format(context->arena, "%s (%s:%u)", name, file, place.line)
                        : text_format(context->arena, "%s (%s)", name, file);
}

/* A command line tells one of a build's processes from the rest. */
static const char *program_phrase(const AnalysisContext *context, const Blame *blame) {
    enum { MOST_WIDTH = 60 };
    const Trace *trace = context->trace;
    uint32_t upid = thread_process(trace, blame->utid);
    if (upid == NONE) return "the program";
    if (trace->process.pid[upid] == NULL_INT && !trace->process.name[upid])
        return thread_phrase(context->arena, trace, blame->utid);
    const char *name = trace->process.name[upid] ? trace_text(trace, trace->process.name[upid])
                                                 : process_label(context->arena, trace, upid);
    if (blame->process_count > 1) return text_format(context->arena, "%s (%zu processes)", name, blame->process_count);
    const char *arguments = trace_text(trace, trace->process.cmdline[upid]);
    cmdline_next_word(context->arena, &arguments);
    arguments += strspn(arguments, " ");
    if (!*arguments || blame->site != NONE || trace->process.parent_upid[upid] == NONE) return name;
    Bytes shown = text_prefix(bytes_of(arguments), MOST_WIDTH);
    return text_format(context->arena, "`%s %.*s%s`", name, (int)shown.size, shown.at,
                       arguments[shown.size] ? "…" : "");
}

const char *blame_who(const AnalysisContext *context, const Blame *blame, bool names_program) {
    const char *program = program_phrase(context, blame);
    if (!blame->culprit || (blame->site == NONE && blame->culprit == blame->program)) return program;
    const char *culprit = blame->is_runtime_startup ? "the .NET runtime's start-up"
                          : blame->site != NONE
                              ? site_phrase(context, blame->site)
                              : function_short_name(context->arena, trace_text(context->trace, blame->culprit));
    return names_program ? text_format(context->arena, "%s in %s", culprit, program) : culprit;
}

const char *blame_does(const Blame *blame) {
    bool waits = blame->waited_dur >= blame->dur / 4;
    if (blame->activity == ACTIVITY_IDLE)
        return blame->cause == CAUSE_SLEEP  ? "waits for timers"
               : blame->cause == CAUSE_WAIT ? "waits for events"
                                            : "is waking";
    switch (blame->cause) {
    case CAUSE_ALLOC: return "allocates and frees memory";
    case CAUSE_FAULTS: return blame->waited_dur > blame->dur / 2 ? "waits for pages" : "takes page faults";
    case CAUSE_JIT: return "waits for the compiler";
    case CAUSE_EXCEPTION: return "throws exceptions";
    case CAUSE_LOCK: return waits ? "waits for a lock" : "takes and releases locks";
    case CAUSE_STARVATION:
        return blame->activity == ACTIVITY_AWAITING ? "waits for the thread pool" : "blocks a thread of the pool";
    case CAUSE_SLEEP: return blame->activity == ACTIVITY_AWAITING ? "awaits a delay" : "sleeps";
    case CAUSE_IO:
        if (waits && !blame->object && blame->stack == NONE) return "waits uninterruptibly, as for a disk,";
        return waits ? "waits for the disk" : "reads or writes";
    case CAUSE_WAIT:
        if (blame->activity == ACTIVITY_AWAITING && blame->object_dur <= blame->dur / 2) return "awaits a task";
        return blame->started ? "waits for child processes" : "waits";
    case CAUSE_NO_CORE: return "waits for a core";
    default: return "runs";
    }
}

static const char *java_does(const Trace *trace, const Blame *blame) {
    JavaCall call = java_call_of(trace, blame->stack);
    if (blame->cause == CAUSE_ALLOC) return "allocates memory";
    if (blame->cause != CAUSE_WAIT || blame->activity == ACTIVITY_IDLE) return blame_does(blame);
    return call == JAVA_CALL_HTTP    ? "waits for an HTTP server"
           : call == JAVA_CALL_CHILD ? "waits for a child process"
           : call == JAVA_CALL_SOCKET ||
                   pattern_matches(SOCKET_READ_CALL "," SOCKET_WRITE_CALL, trace_text(trace, blame->call))
               ? "waits for a socket"
               : blame_does(blame);
}

static void holder_add(const AnalysisContext *context, const Diagnosis *diagnosis, const Blames *blames,
                       const Blame *lock, Finding *finding) {
    const Trace *trace = context->trace;
    Callees callees = callees_new(context->arena, trace);
    const Blame *holder = blame_holders(context, &diagnosis->workload, &callees, blames, lock);
    Str name = thread_title(trace, lock->other_utid);
    bool is_named = name && name != thread_title(trace, lock->utid) && lock->other_dur > lock->waited_dur / 2;
    if (!holder) {
        evidence_text(finding, "holder_thread", is_named ? trace_text(trace, name) : NULL);
        return;
    }
    if (blames_are_deadlocked(lock, holder)) {
        evidence_text(finding, "deadlocked_with", blame_who(context, holder, false));
        finding->advice = "Take the locks in the same order everywhere.";
        return;
    }
    evidence_text(finding, "holder",
                  is_named ? text_format(context->arena, "its holder, %s,", trace_text(trace, name)) : "its holder");
    evidence_text(finding, "holder_does",
                  text_format(context->arena, "%s%s %s", blame_does(holder), holder->cause == CAUSE_CPU ? "" : " in",
                              blame_who(context, holder, false)));
}

static void waits_add(const AnalysisContext *context, const Blame *blame, Finding *finding) {
    const Trace *trace = context->trace;
    const char *object = trace_text(trace, blame->object), *call = trace_text(trace, blame->call);
    bool is_futex = strstr(call, "futex") || strcmp(call, PARK_CALL) == 0;
    if (text_starts_with(call, "sys_")) call += strlen("sys_");
    evidence_count(finding, "waits", blame->waits);
    if (blame->dur - blame->waited_dur > blame->dur / 10)
        evidence_dur(finding, "running_dur", blame->dur - blame->waited_dur);
    evidence_text(finding, "call",
                  blame->activity == ACTIVITY_AWAITING ? NULL
                  : is_futex || !*call
                      ? (blame->site != NONE && blame->cause != CAUSE_LOCK
                             ? text_or_null(function_short_name(context->arena, trace_text(trace, blame->callee)))
                             : NULL)
                      : call);
    if (blame->activity == ACTIVITY_AWAITING)
        evidence_text(finding, "target", blame->object_dur > blame->dur / 2 ? object : NULL);
    else if (blame->object_dur > blame->waited_dur / 2 && !text_starts_with(object, "lock 0x"))
        evidence_text(finding, "object",
                      text_starts_with(object, "pipe:")     ? "a pipe"
                      : text_starts_with(object, "socket:") ? "a socket"
                      : text_starts_with(object, "/dev/")   ? object
                                                            : text_file_name(object));
}

void finding_blame(const AnalysisContext *context, const Diagnosis *diagnosis, const Blames *blames, const Blame *blame,
                   Finding *finding) {
    const Trace *trace = context->trace;
    finding->cause = blame->cause;
    finding->culprit = text_or_null(trace_text(trace, blame->culprit ? blame->culprit : blame->program));
    if (blame->is_runtime_startup) finding->culprit = NULL;
    finding->site = blame->site;
    finding->stack = blame->stack;
    finding->utid = blame->utid;
    finding->advice = advice_for(trace, blame);
    evidence_text(finding, "who", blame_who(context, blame, trace->process.table.count > 1));
    evidence_text(finding, "does",
                  process_is_java(trace, thread_process(trace, blame->utid)) ? java_does(trace, blame)
                                                                             : blame_does(blame));
    if (blame->waiter_site != NONE && site_label(trace, blame->waiter_site) != blame->culprit &&
        strcmp(trace_text(trace, site_label(trace, blame->waiter_site)), "main") != 0)
        evidence_text(finding, "waiter", site_phrase(context, blame->waiter_site));
    if (blame->cause == CAUSE_NO_CORE && blame->other_dur >= blame->dur / 4) {
        finding->culprit = text_or_null(trace_text(trace, thread_command(trace, blame->other_utid)));
        evidence_text(finding, "rival", finding->culprit);
        evidence_share(finding, "rival_share", ratio_of(blame->other_dur, blame->dur));
    }
    if (blame->started) {
        evidence_text(finding, "started", trace_text(trace, blame->started));
        evidence_count(finding, "starts", blame->starts);
    } else if (blame->waits > 0 && blame->waited_dur >= blame->dur / 4 && blame->cause != CAUSE_ALLOC &&
               blame->uncounted_dur <= blame->waited_dur / 4) {
        if (blame->threads_dur > blame->dur + blame->dur / 5) evidence_dur(finding, "threads_dur", blame->threads_dur);
        waits_add(context, blame, finding);
        if (blame->cause == CAUSE_LOCK) holder_add(context, diagnosis, blames, blame, finding);
    } else if (blame->callee_dur >= blame->dur / 4) {
        evidence_text(finding, "callee", text_or_null(trace_text(trace, blame->callee)));
        evidence_share(finding, "callee_share", ratio_of(blame->callee_dur, blame->dur));
    }
}
