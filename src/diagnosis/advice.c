#include "diagnosis/advice.h"

const char *advice_for_cause(Cause cause) {
    static const char *const advice[CAUSE_COUNT] = {
        [CAUSE_CPU] = "If that is more than it should take, call it less often or give it less to do.",
        [CAUSE_ALLOC] = "Reuse the memory, or allocate less often.",
        [CAUSE_FAULTS] =
            "Keep the memory and use it again, so that its pages are touched for the first time only once.",
        [CAUSE_JIT] = "Compile ahead of time, or run less code at the start.",
        [CAUSE_EXCEPTION] = "Test for the usual failures, and keep exceptions for the rare ones.",
        [CAUSE_LOCK] = "Do less while the lock is held, or split it.",
        [CAUSE_SLEEP] = "Wait for the event itself, or do other work meanwhile.",
        [CAUSE_IO] = "Read and write in larger pieces, less often, or off this thread.",
        [CAUSE_WAIT] = "Ask for more at a time, or do other work while the answer comes.",
        [CAUSE_STARVATION] = "Await the task instead of blocking on it.",
        [CAUSE_SERIAL] = "Split that work among threads or processes, or let other work run beside it.",
        [CAUSE_NO_CORE] = "Run it on a quieter machine, or with a higher priority."};
    return cause < CAUSE_COUNT ? advice[cause] : NULL;
}

const char *advice_for(const Trace *trace, const Blame *blame) {
    enum { MANY_PROCESSES = 20 };
    const char *culprit = trace_text(trace, blame->culprit),
               *call = trace_text(trace, blame->call ? blame->call : blame->callee);
    bool is_module = blame->cause == CAUSE_CPU && blame->site == NONE && blame->stack != NONE;
    if (blame->started || ((!blame->culprit || blame->is_runtime_startup) && blame->process_count >= MANY_PROCESSES))
        return "Start fewer processes: do that work in this one, or give each of them more.";
    if (blame->is_runtime_startup)
        return "That is no fault of your code, and recording makes it longer. Give the program more work, to see where its own time goes.";
    if (blame_is_unexplained(blame) && blame->cause != CAUSE_CPU && blame->stack != NONE)
        return "None of your code is on the stack of those waits, as when it awaits a timer. The tree shows where they are.";
    if (blame_is_unexplained(blame)) return blame->cause == CAUSE_CPU ? ADVICE_RECORD_SAMPLES : ADVICE_RECORD_WAITS;
    if (blame->activity == ACTIVITY_IDLE)
        return "If it awaits one thing after another, start those that are independent together.";
    if (is_module && pattern_matches("python*,libpython*", culprit))
        return "Python names its functions from version 3.12 on, under `weft record`. Run it so to see which.";
    if (is_module)
        return "None of its callers is known as your code. `weft symbols` says which names are missing, and --own says whose they are.";
    if (blame->cause == CAUSE_IO && strstr(call, "sync")) return "Sync less often, or off this thread.";
    if (blame->cause == CAUSE_FAULTS && blame->waited_dur > blame->dur / 2)
        return "Read those pages ahead, or touch fewer of them.";
    if (blame->cause == CAUSE_LOCK && strstr(trace_text(trace, blame->callee), "take_gil"))
        return "That is Python's global lock. Use processes for work that computes.";
    return advice_for_cause(blame->cause);
}
